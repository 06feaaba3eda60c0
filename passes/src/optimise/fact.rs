//! What is known about a value.

use jibe_interp::Value as Constant;
use jibe_ir::{Context, Ctyp, IdentId};

use super::Range;

/// No wider bit vector, and no longer string, becomes a constant or gets a fixed type.
pub(super) const MAX_WIDTH: u32 = 4096;

/// A set of values.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Fact {
    /// None: no run gets here.
    Never,
    /// This one, which has no parts.
    Constant(Constant),
    /// Integers, more than one.
    Int(Range),
    /// Bit vectors of this width.
    Width(u32),
    /// Vectors of this length.
    Length(u32),
    /// Unions with this constructor.
    Built(IdentId),
    /// Any.
    Any,
}

impl Fact {
    pub(super) fn of_type(ty: Ctyp) -> Self {
        match ty {
            Ctyp::Unit => Self::Constant(Constant::Unit),
            Ctyp::Fint(size) => Self::int(Range::signed(size)),
            Ctyp::Fvector(length, _) => Self::Length(length),
            _ => ty.width().map_or(Self::Any, Self::width_of),
        }
    }

    pub(super) fn int(range: Range) -> Self {
        match i64::try_from(range.low) {
            Ok(only) if range.low == range.high => Self::Constant(Constant::Int(only)),
            _ if range == Range::ALL => Self::Any,
            _ => Self::Int(range),
        }
    }

    pub(super) fn bool(holds: bool) -> Self {
        Self::Constant(Constant::Bool(holds))
    }

    pub(super) fn width_of(width: u32) -> Self {
        if width == 0 { Self::Constant(Constant::Bits(0, 0)) } else { Self::Width(width) }
    }

    /// The one value, if there is just one.
    pub fn constant(&self) -> Option<&Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    /// A constant integer that can be a width or an index.
    pub(super) fn size(&self) -> Option<u32> {
        let Self::Constant(Constant::Int(size)) = *self else { return None };
        u32::try_from(size).ok().filter(|&size| size <= MAX_WIDTH)
    }

    /// For an integer.
    pub fn range(&self) -> Range {
        match *self {
            Self::Int(range) => range,
            Self::Constant(Constant::Int(only)) => Range::new(only.into(), only.into()),
            Self::Constant(Constant::BigInt(ref only)) => {
                i128::try_from(&**only).map_or(Range::ALL, |only| Range::new(only, only))
            }
            _ => Range::ALL,
        }
    }

    /// For a bit vector.
    pub fn width(&self) -> Option<u32> {
        match *self {
            Self::Width(width)
            | Self::Constant(Constant::Bits(width, _) | Constant::WideBits(width, _)) => {
                Some(width)
            }
            _ => None,
        }
    }

    /// A set that holds both.
    pub(super) fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Never, only) | (only, Self::Never) => only.clone(),
            _ if self == other => self.clone(),
            _ if let Some(width) = self.width().filter(|&it| other.width() == Some(it)) => {
                Self::Width(width)
            }
            _ => Self::int(self.range().hull(other.range())),
        }
    }

    /// What is left of it once a value is known to have a type.
    pub(super) fn within(self, ty: Ctyp) -> Self {
        match (&self, ty) {
            (_, Ctyp::Fint(_)) if !self.has_type(ty) => {
                let all = Fact::of_type(ty);
                self.range().meet(all.range()).map_or(all, Self::int)
            }
            (Self::Any, _) => Self::of_type(ty),
            _ if !self.has_type(ty) => Self::of_type(ty),
            _ => self,
        }
    }

    /// Whether the checks of a store to this type pass, those of its parts aside.
    pub(super) fn has_type(&self, ty: Ctyp) -> bool {
        match ty {
            Ctyp::Fint(size) => self.range().fits(size),
            Ctyp::Fbits(_) | Ctyp::Bit => self.width() == ty.width(),
            Ctyp::Sbits(most) => self.width().is_some_and(|width| width <= most),
            Ctyp::Fvector(length, _) => *self == Self::Length(length),
            _ => true,
        }
    }

    /// A smaller type than `ty` that holds all of it.
    pub fn narrow_type(&self, ty: Ctyp) -> Option<Ctyp> {
        match (ty, self) {
            (_, Self::Never) => None,
            (Ctyp::Lbits | Ctyp::Sbits(_), _) => {
                self.width().filter(|&it| it <= MAX_WIDTH).map(Ctyp::Fbits)
            }
            (Ctyp::Lint | Ctyp::Fint(65..), _) if self.range().fits(64) => Some(Ctyp::Fint(64)),
            (Ctyp::Lint, _) if self.range().fits(128) => Some(Ctyp::Fint(128)),
            (Ctyp::Vector(element), &Self::Length(length @ 1..=MAX_WIDTH)) => {
                Some(Ctyp::Fvector(length, element))
            }
            _ => None,
        }
    }
}

/// Whether the values of a type can be [constants](Fact::Constant).
pub(super) fn is_scalar(cx: &Context, ty: jibe_ir::CtypId) -> bool {
    use Ctyp::*;
    matches!(cx[ty], Unit | Bool | String | Lint | Fint(1..) | Enum(_)) || cx[ty].is_bits()
}
