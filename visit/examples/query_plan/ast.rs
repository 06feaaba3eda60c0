//! The trees that a query engine already has, of `Box`es and `Vec`s.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Plan {
    /// The rows that pass all the filters, which may read any column of the table.
    Scan {
        table: Arc<str>,
        columns: Columns,
        filters: Vec<Expr>,
    },
    Filter(Box<Plan>, Expr),
    Project(Box<Plan>, Columns),
    Join {
        left: Box<Plan>,
        right: Box<Plan>,
        on: Expr,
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

/// A set of columns, as a sorted list.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Columns(Arc<[Column]>);

impl Columns {
    pub fn iter(&self) -> impl Iterator<Item = Column> {
        self.0.iter().copied()
    }

    pub fn has(&self, column: Column) -> bool {
        self.0.binary_search(&column).is_ok()
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.iter().all(|column| other.has(column))
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.iter().filter(|&column| other.has(column)).collect()
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        let mut columns = Vec::from_iter(columns);
        columns.sort_unstable();
        columns.dedup();
        Self(columns.into())
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
