//! Values, which have no effects, and the places that they are stored to.

use jibe_visit::{Id, Ir, ListId, Node};
use num_bigint::BigInt;
use smallvec::SmallVec;

use crate::{Context, CtypId, IdentId, NameId, Op, TextId};

/// A pure expression. A trailing type is that of the whole expression.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum Cval {
    /// A variable.
    Id(NameId, CtypId),
    /// A member of an enum.
    Member(IdentId, CtypId),
    /// A literal.
    Lit(Literal, CtypId),
    /// A tuple, a fixed vector or a list, by its elements.
    Tuple(ListId<CvalId>, CtypId),
    /// A struct, by its fields.
    Struct(ListId<(IdentId, CvalId)>, CtypId),
    /// True when the value is **not** built with this constructor: Sail's "skip this case" test.
    CtorKind(CvalId, IdentId, ListId<CtypId>),
    /// The payload of a value that is built with this constructor.
    CtorUnwrap(CvalId, IdentId, ListId<CtypId>, CtypId),
    /// The element of a tuple at this index.
    TupleMember(CvalId, u32),
    /// The application of an operator.
    Call(Op, ListId<CvalId>),
    /// A field of a struct.
    Field(CvalId, IdentId, CtypId),
}

impl Cval {
    /// The value with this index among those that it is computed from.
    #[inline]
    pub fn operand(self, cx: &Context, index: usize) -> Option<CvalId> {
        match self {
            Self::Id(..) | Self::Member(..) | Self::Lit(..) => None,
            Self::Tuple(operands, _) | Self::Call(_, operands) => cx[operands].get(index).copied(),
            Self::Struct(fields, _) => cx[fields].get(index).map(|&(_, value)| value),
            Self::CtorKind(whole, ..)
            | Self::CtorUnwrap(whole, ..)
            | Self::TupleMember(whole, _)
            | Self::Field(whole, ..) => (index == 0).then_some(whole),
        }
    }
}

/// Names a [`Cval`].
pub type CvalId = Id<Cval>;

/// A constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum Literal {
    /// A bit vector.
    Bits {
        /// In bits.
        width: u32,
        /// Unsigned.
        value: NumberId,
    },
    /// A truth value.
    Bool(bool),
    /// `()`.
    Unit,
    /// An integer.
    Int(NumberId),
    /// A string.
    String(TextId),
    /// A rational, in decimal.
    Real(TextId),
    /// A member of an enum.
    Enum(IdentId),
    /// A reference to a register.
    Ref(NameId),
    /// Any value of the type.
    Undefined,
}

/// An integer of any size.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Node)]
#[node(payload)]
pub struct Number(pub BigInt);

/// Names a [`Number`].
pub type NumberId = Id<Number>;

/// A place. A trailing type is that of the whole place.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum Clexp {
    /// A variable.
    Id(NameId, CtypId),
    /// Reads the first name and writes the second, as a partial update does in SSA form.
    Rmw(NameId, NameId, CtypId),
    /// A field of a struct.
    Field(ClexpId, IdentId, CtypId),
    /// What a reference refers to.
    Addr(ClexpId),
    /// The element of a tuple at this index.
    Tuple(ClexpId, u32),
    /// Nowhere.
    Void(CtypId),
}

/// Names a [`Clexp`].
pub type ClexpId = Id<Clexp>;

impl Context {
    /// Computes a result for `root` from the results of its operands, innermost first, without
    /// recursion.
    pub fn fold_cval<T, E>(
        &self,
        root: CvalId,
        mut combine: impl FnMut(Cval, &[T]) -> Result<T, E>,
    ) -> Result<T, E> {
        // Each open value, and how many of its operands are done.
        let (mut open, mut results) = (SmallVec::<[_; 4]>::new(), SmallVec::<[T; 4]>::new());
        let (mut cval, mut done) = (self[root], 0);
        loop {
            if let Some(operand) = cval.operand(self, done) {
                open.push((cval, done + 1));
                (cval, done) = (self[operand], 0);
                continue;
            }
            let first = results.len() - done;
            let result = combine(cval, &results[first..])?;
            let Some(parent) = open.pop() else { return Ok(result) };
            results.truncate(first);
            results.push(result);
            (cval, done) = parent;
        }
    }

    /// The variable that a store to `place` changes, wholly or in part.
    pub fn written_variable(&self, mut place: ClexpId) -> Option<NameId> {
        loop {
            match self[place] {
                Clexp::Id(name, _) | Clexp::Rmw(_, name, _) => return Some(name),
                Clexp::Field(inner, ..) | Clexp::Tuple(inner, _) => place = inner,
                Clexp::Addr(_) | Clexp::Void(_) => return None,
            }
        }
    }

    /// The variables that `value` reads, once for each occurrence.
    pub fn read_variables(&self, value: CvalId) -> impl Iterator<Item = NameId> {
        self.walk(value).ids::<Cval>().filter_map(|cval| match self[cval] {
            Cval::Id(name, _) => Some(name),
            _ => None,
        })
    }
}
