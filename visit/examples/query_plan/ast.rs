//! The trees that a query engine already has, of `Box`es and `Vec`s.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

#[derive(Clone, Debug)]
pub enum Plan {
    /// The rows that pass all the filters, which may read any column of the table.
    Scan {
        table: Arc<str>,
        columns: Columns,
        filters: Vec<Expr>,
    },
    /// The rows that pass all the tests.
    Filter(Box<Plan>, Vec<Expr>),
    Project(Box<Plan>, Columns),
    Join {
        left: Box<Plan>,
        right: Box<Plan>,
        on: Vec<Expr>,
        columns: Columns,
    },
    /// The inputs have the same columns.
    Union(Vec<Plan>, Columns),
    /// It keeps the columns of its input.
    Extension(Arc<dyn Operator>, Box<Plan>),
}

#[derive(Clone, Debug)]
pub enum Expr {
    Column(Column),
    Number(f64),
    Bool(bool),
    Random,
    Add(Box<Expr>, Box<Expr>),
    Less(Box<Expr>, Box<Expr>),
    Equal(Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    /// A subquery, which reads no column from outside.
    Exists(Box<Plan>),
}

/// An operator that a user of the engine defines.
pub trait Operator: fmt::Debug + Send + Sync {
    /// Whether a filter on these columns may run before it as well as after.
    fn commutes_with_filter(&self, columns: &Columns) -> bool;
}

/// Keeps the first few rows of each group.
#[derive(Debug)]
pub struct TopOfEach(pub Columns);

impl Operator for TopOfEach {
    fn commutes_with_filter(&self, columns: &Columns) -> bool {
        columns.is_within(&self.0)
    }
}

/// Unique in its query.
pub type Column = u32;

/// A set of columns, with a bit for each. Its last word is not 0.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Columns(SmallVec<[u64; 2]>);

impl Columns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len() && self.0.iter().zip(&other.0).all(|(a, b)| a & !b == 0)
    }

    pub fn add(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(a, b)| *a |= b);
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let words = || self.0.iter().zip(&other.0).map(|(a, b)| a & b);
        Self(words().take(words().rposition(|word| word != 0).map_or(0, |last| last + 1)).collect())
    }
}

// The derived one would copy word by word.
impl Clone for Columns {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        let mut words = SmallVec::new();
        for column in columns {
            words.resize(words.len().max(column as usize / 64 + 1), 0);
            words[column as usize / 64] |= 1 << (column % 64);
        }
        Self(words)
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = (0..64 * self.0.len()).filter(|bit| self.0[bit / 64] >> (bit % 64) & 1 == 1);
        f.debug_set().entries(columns).finish()
    }
}
