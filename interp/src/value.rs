//! Values at run time.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jibe_ir::{Context, Ctyp, Cval, CvalId, IdentId, Literal, Text};
use jibe_visit::Ir;
use num_bigint::BigInt;

use crate::{List, Parts, Register};

/// An exact rational.
pub type Real = num_rational::Ratio<BigInt>;

/// A value. Copies are cheap, and each value has one representation, so `==` is Jib's equality.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub enum Value {
    /// `()`.
    #[default]
    Unit,
    /// A truth value.
    Bool(bool),
    /// An integer that fits 64 bits.
    Int(i64),
    /// Any other integer.
    BigInt(Arc<BigInt>),
    /// A bit vector of at most 64 bits: the width, and the bits.
    Bits(u32, u64),
    /// Any other bit vector: the width, and the bits as an unsigned number.
    WideBits(u32, Arc<BigInt>),
    /// A string, which is any bytes.
    String(Arc<Vec<u8>>),
    /// A member of an enum.
    Member(IdentId),
    /// A tuple, a vector, or a struct with its fields in the order of its definition.
    Parts(Parts),
    /// A rational.
    Real(Arc<Real>),
    /// A constructor and its payload.
    Union(Arc<(IdentId, Value)>),
    /// A list.
    List(List),
    /// A reference to a register.
    Ref(Register),
    /// The buffer of a launch that has this number.
    Buffer(usize),
}

impl Value {
    /// An integer.
    pub fn int(value: BigInt) -> Self {
        i64::try_from(&value).map_or_else(|_| Self::BigInt(value.into()), Self::Int)
    }

    /// A bit vector, from a number that is not negative and fits the width.
    pub fn bits(width: u32, value: BigInt) -> Self {
        match u64::try_from(&value) {
            Ok(bits) if width <= 64 => Self::Bits(width, bits),
            _ => Self::WideBits(width, value.into()),
        }
    }

    /// A tuple, a vector or a struct.
    pub fn parts(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Parts(parts.into_iter().collect())
    }

    /// A string.
    pub fn string(bytes: impl Into<Vec<u8>>) -> Self {
        Self::String(Arc::new(bytes.into()))
    }

    /// A value of a union.
    pub fn union(constructor: IdentId, payload: Self) -> Self {
        Self::Union(Arc::new((constructor, payload)))
    }

    /// The part at the end of a path of indices.
    pub fn part_mut(&mut self, path: &[usize]) -> Option<&mut Self> {
        path.iter().try_fold(self, |whole, &index| {
            if let Self::Parts(parts) = whole { parts.get_mut(index) } else { None }
        })
    }

    /// `-2.5`, or `5/2`.
    pub(crate) fn parse_real(text: &str) -> Option<Self> {
        let Some((whole, fraction)) = text.split_once('.') else {
            return text.parse::<Real>().ok().map(Self::from);
        };
        let scale = BigInt::from(10).pow(fraction.len().try_into().ok()?);
        Some(Real::new([whole, fraction].concat().parse().ok()?, scale).into())
    }

    /// The value of a literal or an enum member.
    pub fn of_constant(cx: &Context, cval: Cval) -> Option<Self> {
        match cval {
            Cval::Member(member, _) => Some(Self::Member(member)),
            Cval::Lit(literal, _) => Self::of_literal(cx, literal),
            _ => None,
        }
    }

    pub(crate) fn of_literal(cx: &Context, literal: Literal) -> Option<Self> {
        Some(match literal {
            Literal::Bits { width, value } => Self::bits(width, cx[value].0.clone()),
            Literal::Bool(value) => Self::Bool(value),
            Literal::Unit => Self::Unit,
            Literal::Int(value) => Self::int(cx[value].0.clone()),
            Literal::String(text) => Self::string(cx[text].to_bytes()),
            Literal::Real(text) => Self::parse_real(&cx[text].0)?,
            Literal::Enum(member) => Self::Member(member),
            Literal::Ref(_) | Literal::Undefined => return None,
        })
    }

    /// The value as a literal of the type `ty`, unless it is a real or has parts.
    pub fn to_literal(&self, cx: &mut Context, ty: Ctyp) -> Option<CvalId> {
        let literal = match *self {
            Self::Unit => Literal::Unit,
            Self::Bool(value) => Literal::Bool(value),
            Self::String(ref bytes) => Literal::String(cx.add(Text::from_bytes(bytes))),
            Self::Member(member) if let Ctyp::Enum(_) = ty => {
                let ty = cx.add(ty);
                return Some(cx.add(Cval::Member(member, ty)));
            }
            Self::Member(member) => Literal::Enum(member),
            Self::Int(value) => Literal::Int(cx.number(value)),
            Self::BigInt(ref value) => Literal::Int(cx.number(BigInt::clone(value))),
            Self::Bits(width, value) => Literal::Bits { width, value: cx.number(value) },
            Self::WideBits(width, ref value) => {
                Literal::Bits { width, value: cx.number(BigInt::clone(value)) }
            }
            _ => return None,
        };
        Some(cx.literal(literal, ty))
    }
}

/// It leaves out parts, which no table has as keys.
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Bits(width, bits) => (width, bits).hash(state),
            Self::BigInt(value) | Self::WideBits(_, value) => value.hash(state),
            Self::String(bytes) => bytes.hash(state),
            Self::Member(member) => member.hash(state),
            _ => {}
        }
    }
}

impl From<Real> for Value {
    fn from(real: Real) -> Self {
        Self::Real(Arc::new(real))
    }
}
