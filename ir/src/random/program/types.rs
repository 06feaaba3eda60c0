//! Types, with what the generator knows beyond Jib's own.

use std::fmt;

use super::{Author, Value, joined};

/// The width of a `%bv`, or the length of a `%vec`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Size {
    Known(u32),
    /// The `n` of a generic function, which is at least 1.
    Generic,
    Any,
}

#[derive(Clone, PartialEq, Eq, Default)]
pub(super) enum Type {
    #[default]
    Unit,
    Bool,
    String,
    Int,
    Int64,
    Bit,
    Fixed(u32),
    Bits(Size),
    Enum,
    /// How the type is spelled, and its members.
    Struct(String, Vec<(String, Type)>),
    Union(String, Vec<(String, Type)>),
    Tuple(Vec<Type>),
    Array(u32, Box<Type>),
    Vector(Size, Box<Type>),
    List(Box<Type>),
    Ref(Box<Type>),
}

pub(super) const MEMBERS: [&str; 4] = ["Mode::M0", "Mode::M1", "Mode::M2", "Mode::M3"];

impl Type {
    pub(super) fn size(&self) -> Option<Size> {
        match *self {
            Self::Bit => Some(Size::Known(1)),
            Self::Fixed(size) | Self::Array(size, _) => Some(Size::Known(size)),
            Self::Bits(size) | Self::Vector(size, _) => Some(size),
            _ => None,
        }
    }

    /// The type that Sail's library takes in its place.
    pub(super) fn widened(&self) -> Self {
        match self {
            Self::Int64 => Self::Int,
            Self::Fixed(width) => Self::Bits(Size::Known(*width)),
            Self::Array(length, element) => Self::Vector(Size::Known(*length), element.clone()),
            _ => self.clone(),
        }
    }

    /// Whether every value of this type can be stored as a `to`.
    pub(super) fn fits(&self, to: &Self) -> bool {
        match (self.widened(), to.widened()) {
            _ if (self, to) == (&Self::Int, &Self::Int64) => false,
            (Self::Bits(_), Self::Bits(Size::Any)) => true,
            (Self::Bit, Self::Bits(size)) | (Self::Bits(size), Self::Bit) => size == Size::Known(1),
            (from, to) => from == to,
        }
    }

    /// Whether the default value is one that the generator could have made.
    pub(super) fn has_default(&self) -> bool {
        match self {
            Self::Bits(size) => *size == Size::Any,
            Self::Vector(..) | Self::Ref(_) => false,
            Self::Tuple(elements) => elements.iter().all(Self::has_default),
            _ => true,
        }
    }

    /// The type for one choice of `n`.
    pub(super) fn instance(&self, n: Size) -> Self {
        match self {
            Self::Bits(Size::Generic) => Self::Bits(n),
            Self::Vector(Size::Generic, element) => Self::Vector(n, element.clone()),
            Self::Tuple(elements) => {
                Self::Tuple(elements.iter().map(|ty| ty.instance(n)).collect())
            }
            _ => self.clone(),
        }
    }
}

impl Value {
    /// The fields of a struct, or the elements of a tuple.
    pub(super) fn fields(&self) -> Vec<Self> {
        let part =
            |name: &dyn fmt::Display, ty: &Type| Self::new(format!("{self}.{name}"), ty.clone());
        match &self.ty {
            Type::Struct(_, fields) => fields.iter().map(|(name, ty)| part(name, ty)).collect(),
            Type::Tuple(elements) => (0..).zip(elements).map(|(at, ty)| part(&at, ty)).collect(),
            _ => Vec::new(),
        }
    }

    /// Itself, its fields, and theirs.
    pub(super) fn with_parts(&self) -> Vec<Self> {
        [self.clone()].into_iter().chain(self.fields().iter().flat_map(Self::with_parts)).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => write!(f, "%unit"),
            Self::Bool => write!(f, "%bool"),
            Self::String => write!(f, "%string"),
            Self::Int => write!(f, "%i"),
            Self::Int64 => write!(f, "%i64"),
            Self::Bit => write!(f, "%bit"),
            Self::Fixed(width) => write!(f, "%bv{width}"),
            Self::Bits(_) => write!(f, "%bv"),
            Self::Enum => write!(f, "%enum Mode"),
            Self::Struct(name, _) => write!(f, "%struct {name}"),
            Self::Union(name, _) => write!(f, "%union {name}"),
            Self::Tuple(elements) => write!(f, "({})", joined(elements)),
            Self::Array(length, element) => write!(f, "%fvec({length}, {element})"),
            Self::Vector(_, element) => write!(f, "%vec({element})"),
            Self::List(element) => write!(f, "%list({element})"),
            Self::Ref(target) => write!(f, "&({target})"),
        }
    }
}

pub(super) fn exception() -> Type {
    let payloads = [("Stop", Type::Unit), ("Code", Type::Int), ("Fault", Type::Fixed(8))];
    Type::Union("exception".into(), payloads.map(|(name, ty)| (name.into(), ty)).into())
}

impl Author {
    pub(super) fn define_types(&mut self) {
        let widths = [0, 1, 2, 3, 5, 8, 8, 12, 16, 31, 32, 32, 33, 63, 64, 64, 65, 127, 128, 129];
        self.widths = (0..3).map(|_| self.pick(&widths)).collect();
        self.types += "enum Mode {M0, M1, M2, M3}\n";
        self.define_type(&exception());
        for _ in 0..self.rng.usize(2..6) {
            let (name, element) = (self.fresh("T"), self.member_type());
            let members = (0..self.rng.usize(1..4))
                .map(|index| (format!("{name}_{index}"), self.member_type()))
                .collect();
            let ty = match self.rng.u8(..7) {
                0 | 1 => Type::Struct(name, members),
                2 | 3 => Type::Union(name, members),
                4 => Type::Tuple(vec![element, self.member_type()]),
                5 => Type::Array(self.pick(&[1, 2, 4, 5, 32]), self.scalar_type().into()),
                _ => Type::List(element.into()),
            };
            self.define_type(&ty);
            self.compounds.push(ty);
        }
        if self.is_polymorphic {
            self.types += "union Option::<'a> {None: %unit, Some: 'a}\n";
            for payload in [self.scalar_type(), self.member_type()] {
                let name = format!("Option::<{payload}>");
                let constructors = vec![("None".into(), Type::Unit), ("Some".into(), payload)];
                self.compounds.push(Type::Union(name, constructors));
            }
        }
    }

    fn define_type(&mut self, ty: &Type) {
        if let Type::Struct(_, members) | Type::Union(_, members) = ty {
            let members = joined(members.iter().map(|(name, ty)| format!("{name}: {ty}")));
            self.types += &format!("{} {{{members}}}\n", &ty.to_string()[1..]);
        }
    }

    pub(super) fn width(&mut self) -> u32 {
        self.widths[self.rng.usize(..self.widths.len())]
    }

    pub(super) fn scalar_type(&mut self) -> Type {
        match self.rng.u8(..16) {
            0..=2 => Type::Int,
            3 | 4 => Type::Int64,
            5 | 6 => Type::Bool,
            7 => Type::Enum,
            8 => self.pick(&[Type::Bit, Type::String, Type::Unit]),
            9 => Type::Bits(Size::Any),
            _ => Type::Fixed(self.width()),
        }
    }

    /// One that has a default value.
    pub(super) fn member_type(&mut self) -> Type {
        let compound = self.rng.choice(&self.compounds).cloned();
        compound.filter(|_| self.one_in(3)).unwrap_or_else(|| self.scalar_type())
    }

    pub(super) fn any_type(&mut self) -> Type {
        let size = if self.body.n.is_some() { Size::Generic } else { Size::Known(self.width()) };
        match self.rng.u8(..16) {
            0..=2 => Type::Bits(size),
            3 => {
                let length = if size == Size::Generic { size } else { Size::Known(4) };
                Type::Vector(length, Type::Fixed(self.widths[0]).into())
            }
            4 if size == Size::Generic => Type::Tuple(vec![Type::Bits(size), Type::Int]),
            5 if let Some(register) = self.rng.choice(&self.registers) => {
                Type::Ref(register.ty.clone().into())
            }
            _ => self.member_type(),
        }
    }
}
