//! Values, which have no effects, and the places that they are stored to.

use jibe_visit::{Event, Id, Ir, ListId, Node};
use num_bigint::BigInt;

use crate::{AnyId, Context, CtypId, IdentId, NameId, Op, TextId};

/// A pure expression. A trailing type is that of the whole expression.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Node)]
pub enum Cval {
    /// A variable.
    Id(NameId, CtypId),
    /// A member of an enum.
    Member(IdentId, CtypId),
    /// A literal.
    Lit(Literal, CtypId),
    /// A tuple or a fixed vector, by its elements.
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
        let (mut results, mut firsts) = (Vec::new(), Vec::new());
        let mut walk = self.walk(root);
        while let Some(event) = walk.next() {
            match event {
                Event::Enter(AnyId::Cval(_)) => firsts.push(results.len()),
                Event::Enter(AnyId::Cvals(_) | AnyId::Fields(_)) => {}
                Event::Enter(_) => walk.skip_children(),
                Event::Leave(AnyId::Cval(cval)) if cval != root => {
                    let first = firsts.pop().unwrap_or(0);
                    let result = combine(self[cval], &results[first..])?;
                    results.truncate(first);
                    results.push(result);
                }
                Event::Leave(_) => {}
            }
        }
        combine(self[root], &results)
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
