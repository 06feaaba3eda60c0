//! What a type asks of its values: their default, and the check or change when one is stored.

use jibe_ir::{Ctyp, TypeDef};
use jibe_kernel::Failure;

use crate::code::Code;
use crate::{List, Parts, Real, Value};

/// Types are followed by recursion, which one that contains itself would never end.
const MAX_TYPE_DEPTH: u32 = 64;

/// What must be done to a value of one type to store it as another. Most pairs need nothing.
#[derive(Clone, Debug)]
pub(crate) enum Conversion {
    Width(u32),
    MostWidth(u32),
    IntSize(u32),
    ParseInt,
    ParseReal,
    /// Of a vector: the length that it must have, and what its elements need.
    Elements(Option<u32>, Option<Box<Conversion>>),
    Parts(Vec<Option<Conversion>>),
}

impl Code {
    pub(crate) fn conversion(&self, from: Ctyp, to: Ctyp) -> Option<Conversion> {
        self.nested_conversion(from, to, 0)
    }

    fn nested_conversion(&self, from: Ctyp, to: Ctyp, depth: u32) -> Option<Conversion> {
        use Ctyp::*;
        let inner = |from, to| self.nested_conversion(self.cx[from], self.cx[to], depth + 1);
        Some(match (from, to) {
            _ if from == to || depth > MAX_TYPE_DEPTH => return None,
            (Lbits | Sbits(_), Fbits(_) | Bit) => Conversion::Width(to.width()?),
            (Lbits, Sbits(most)) => Conversion::MostWidth(most),
            (Fint(own), Fint(size)) if own <= size => return None,
            (Lint | Fint(_), Fint(size)) => Conversion::IntSize(size),
            (String, Lint) => Conversion::ParseInt,
            (String, Real) => Conversion::ParseReal,
            (Vector(a) | Fvector(_, a), Fvector(length, b)) => {
                Conversion::Elements(Some(length), inner(a, b).map(Box::new))
            }
            (Vector(a) | Fvector(_, a), Vector(b)) => {
                Conversion::Elements(None, Some(Box::new(inner(a, b)?)))
            }
            (Tup(a), Tup(b)) => Conversion::Parts(
                self.cx[a].iter().zip(self.cx[b].iter()).map(|(&a, &b)| inner(a, b)).collect(),
            ),
            _ => return None,
        })
    }

    /// What a variable holds before it is written, and what `undefined` is.
    pub(crate) fn default_value(&self, ty: Ctyp) -> Result<Value, Failure> {
        self.nested_default(ty, 0)
    }

    fn nested_default(&self, ty: Ctyp, depth: u32) -> Result<Value, Failure> {
        if depth > MAX_TYPE_DEPTH {
            return Err(Failure::Other(format!(
                "a type nests deeper than the limit of {MAX_TYPE_DEPTH}"
            )));
        }
        let (cx, definition) = (&self.cx, |name| self.declarations.types.get(&name).copied());
        let inner = |ty| self.nested_default(cx[ty], depth + 1);
        Ok(match ty {
            Ctyp::Bool => Value::Bool(false),
            Ctyp::String => Value::string(""),
            Ctyp::Real => Value::Real(Real::default().into()),
            Ctyp::Constant(value) => Value::int(cx[value].0.clone()),
            Ctyp::Lint | Ctyp::Fint(_) => Value::Int(0),
            Ctyp::Float(size) => Value::bits(size, 0.into()),
            _ if ty.is_bits() => Value::bits(ty.width().unwrap_or(0), 0.into()),
            Ctyp::List(_) => Value::List(List::default()),
            Ctyp::Vector(_) => Value::parts([]),
            Ctyp::Fvector(length, element) => {
                Value::Parts(Parts::repeat(inner(element)?, length as usize))
            }
            Ctyp::Enum(name) if let Some(TypeDef::Enum(_, members)) = definition(name) => {
                cx[members].first().map_or(Value::Unit, |&member| Value::Member(member))
            }
            Ctyp::Variant(name, _)
                if let Some(TypeDef::Variant(.., constructors)) = definition(name) =>
            {
                match cx[constructors].first() {
                    Some(&(constructor, payload)) => Value::union(constructor, inner(payload)?),
                    None => Value::Unit,
                }
            }
            _ => match self.declarations.parts(cx, ty) {
                Some(parts) => {
                    Value::Parts(parts.into_iter().map(inner).collect::<Result<_, _>>()?)
                }
                None => Value::Unit,
            },
        })
    }
}

impl Conversion {
    pub(crate) fn apply(&self, value: &Value) -> Result<Value, Failure> {
        let fits = match (self, value) {
            (Self::Width(width), Value::Bits(own, _) | Value::WideBits(own, _)) => own == width,
            (Self::MostWidth(width), Value::Bits(own, _) | Value::WideBits(own, _)) => own <= width,
            (Self::IntSize(size), Value::Int(n)) => 64 - (n ^ (n >> 63)).leading_zeros() < *size,
            (Self::IntSize(size), Value::BigInt(n)) => {
                n.bits().max((!&**n).bits()) < (*size).into()
            }
            (Self::ParseInt, Value::String(text)) if let Ok(n) = text.parse() => {
                return Ok(Value::int(n));
            }
            (Self::ParseReal, Value::String(text)) if let Some(real) = Value::parse_real(text) => {
                return Ok(real);
            }
            (Self::Elements(length, each), Value::Parts(elements)) => {
                let fits = length.is_none_or(|length| length as usize == elements.len());
                if let (true, Some(each)) = (fits, each) {
                    return elements
                        .iter()
                        .map(|element| each.apply(element))
                        .collect::<Result<_, _>>()
                        .map(Value::Parts);
                }
                fits
            }
            (Self::Parts(each), Value::Parts(parts)) => {
                let convert = |(part, each): (&Value, &Option<Self>)| {
                    each.as_ref().map_or(Ok(part.clone()), |each| each.apply(part))
                };
                return parts
                    .iter()
                    .zip(each)
                    .map(convert)
                    .collect::<Result<_, _>>()
                    .map(Value::Parts);
            }
            _ => false,
        };
        if fits { Ok(value.clone()) } else { Err(self.failure()) }
    }

    #[cold]
    fn failure(&self) -> Failure {
        Failure::Other(match self {
            Self::Width(width) => {
                format!("a bit vector of another width was stored as a %bv{width}")
            }
            Self::MostWidth(width) => format!("a wider bit vector was stored as a %sbv{width}"),
            Self::IntSize(size) => format!("an integer does not fit a %i{size}"),
            Self::ParseInt | Self::ParseReal => "a string is not a number".to_owned(),
            Self::Elements(..) | Self::Parts(_) => {
                "a vector of another length was stored as a fixed one".to_owned()
            }
        })
    }
}
