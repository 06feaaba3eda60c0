//! The check or the change of a value when it is stored as another type.

use std::sync::Arc;

use jibe_ir::Ctyp;
use jibe_kernel::Failure;

use crate::code::{Code, FunctionId};
use crate::defaults::MAX_TYPE_DEPTH;
use crate::{Register, Value};

/// What must be done to a value of one type to store it as another. Most pairs need nothing.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Conversion {
    /// A bit vector must have this width.
    Width(u32),
    /// It must be no wider than this.
    MostWidth(u32),
    /// An integer must fit so many bits.
    IntSize(u32),
    /// A string must spell an integer.
    ParseInt,
    /// A string must spell a rational.
    ParseReal,
    /// Of a vector: the length that it must have, and what its elements need.
    Elements(Option<u32>, Option<Arc<Conversion>>),
    /// Of a list.
    Items(Box<Conversion>),
    /// Of a tuple.
    Parts(Vec<Option<Conversion>>),
}

impl Code {
    pub(crate) fn conversion(&self, from: Ctyp, to: Ctyp) -> Option<Conversion> {
        self.nested_conversion(from, to, 0)
    }

    /// Externs compute on unbounded values, whatever their `val` says, and a host may give anything.
    pub(crate) fn result_check(&self, function: FunctionId) -> Option<Conversion> {
        match self.heading(function).2 {
            Ctyp::Fint(size) => Some(Conversion::IntSize(size)),
            result => result.width().map(Conversion::Width),
        }
    }

    /// A reference converts to one of a wider type, and its register does not.
    pub(crate) fn check_referent(&self, register: Register, value: &Value) -> Result<(), Failure> {
        let widest = match value {
            Value::Bits(..) | Value::WideBits(..) => Ctyp::Lbits,
            Value::Int(_) | Value::BigInt(_) => Ctyp::Lint,
            _ => return Ok(()),
        };
        let check = self.conversion(widest, self.globals[register.index()]);
        check.map_or(Ok(()), |check| check.apply(value).map(drop))
    }

    pub(crate) fn fits(&self, value: &Value, from: Ctyp, to: Ctyp) -> bool {
        self.conversion(from, to).is_none_or(|conversion| conversion.apply(value).is_ok())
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
                Conversion::Elements(Some(length), inner(a, b).map(Arc::new))
            }
            (Vector(a) | Fvector(_, a), Vector(b)) => {
                Conversion::Elements(None, Some(Arc::new(inner(a, b)?)))
            }
            (List(a), List(b)) => Conversion::Items(Box::new(inner(a, b)?)),
            (Tup(a), Tup(b)) => Conversion::Parts(
                self.cx[a].iter().zip(self.cx[b].iter()).map(|(&a, &b)| inner(a, b)).collect(),
            ),
            _ => return None,
        })
    }
}

/// An integer, if it fits so many bits.
#[inline]
pub(crate) fn within(value: Value, size: u32) -> Result<Value, Failure> {
    if fits_int(&value, size) { Ok(value) } else { Err(Conversion::IntSize(size).failure()) }
}

#[inline]
fn fits_int(value: &Value, size: u32) -> bool {
    match value {
        Value::Int(n) => 64 - (n ^ (n >> 63)).leading_zeros() < size,
        Value::BigInt(n) => n.bits().min((!&**n).bits()) < size.into(),
        _ => false,
    }
}

impl Conversion {
    /// The converted value.
    pub fn apply(&self, value: &Value) -> Result<Value, Failure> {
        let fits = match (self, value) {
            (Self::Width(width), Value::Bits(own, _) | Value::WideBits(own, _)) => own == width,
            (Self::MostWidth(width), Value::Bits(own, _) | Value::WideBits(own, _)) => own <= width,
            (Self::IntSize(size), _) => fits_int(value, *size),
            (Self::ParseInt, Value::String(text))
                if let Ok(n) = String::from_utf8_lossy(text).parse() =>
            {
                return Ok(Value::int(n));
            }
            (Self::ParseReal, Value::String(text))
                if let Some(real) = Value::parse_real(&String::from_utf8_lossy(text)) =>
            {
                return Ok(real);
            }
            (Self::Elements(length, each), Value::Parts(elements)) => {
                let fits = length.is_none_or(|length| length as usize == elements.len());
                match each {
                    Some(each) if fits && each.only_checks() => elements.check(each)?,
                    Some(each) if fits => {
                        let converted = elements.iter().map(|element| each.apply(element));
                        return converted.collect::<Result<_, _>>().map(Value::Parts);
                    }
                    _ => {}
                }
                fits
            }
            (Self::Items(each), Value::List(items)) => {
                let converted = items.iter().map(|item| each.apply(item));
                return converted.collect::<Result<_, _>>().map(Value::List);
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

    /// Whether it gives the value itself, if it gives any.
    fn only_checks(&self) -> bool {
        match self {
            Self::Width(_) | Self::MostWidth(_) | Self::IntSize(_) => true,
            Self::ParseInt | Self::ParseReal => false,
            Self::Elements(_, each) => each.as_deref().is_none_or(Self::only_checks),
            Self::Items(each) => each.only_checks(),
            Self::Parts(each) => each.iter().flatten().all(Self::only_checks),
        }
    }

    /// What goes wrong if the outermost level does not fit.
    #[cold]
    pub fn failure(&self) -> Failure {
        Failure::Other(match self {
            Self::Width(width) => {
                format!("a bit vector of another width was stored as a %bv{width}")
            }
            Self::MostWidth(width) => format!("a wider bit vector was stored as a %sbv{width}"),
            Self::IntSize(size) => format!("an integer does not fit a %i{size}"),
            Self::ParseInt | Self::ParseReal => "a string is not a number".to_owned(),
            Self::Elements(..) | Self::Items(_) | Self::Parts(_) => {
                "a vector of another length was stored as a fixed one".to_owned()
            }
        })
    }
}
