//! How compiled code holds a value: as a few *plain* words, and then a few *counted* ones, each of
//! which is null or owns a share of an [object](super::heap).
//!
//! Copying and dropping thus need no types. Unused words are zero, so equal values of one layout
//! have equal plain words, and null in the same places.

use std::ops::{Add, Index};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashMap;
use jibe_interp::Model;
use jibe_ir::{Ctyp, IdentId, MAX_NESTING, TypeDef};

/// Each copy of a value is code, so one with more parts or words than this stays opaque.
const MAX_WEIGHT: u32 = 512;
const MAX_LIMB_BITS: u32 = 2048;

/// Names a [`Layout`]. Types with the same id need no code to convert, but for checks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct LayoutId(u32);
entity_impl!(LayoutId);

pub(super) struct Layout {
    pub(super) kind: Kind,
    pub(super) size: Size,
    weight: u32,
}

/// What the words mean.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Unit,
    /// 0 or 1.
    Bool,
    /// An integer of at most so many bits, in one or two words of two's complement.
    Int(u32),
    /// So many bits, lowest word first.
    Bits(u32),
    /// An integer that fits a word, and null; or zero, and an opaque object.
    AnyInt,
    /// At most 64 bits, their number, and null; or two zeros, and an opaque object.
    AnyBits,
    /// The position of a member.
    Member(Arc<[IdentId]>),
    /// One more than the position of a register, or zero for none.
    Ref,
    /// The words of each part. So a struct or a tuple is never an object.
    Record(Arc<[Field]>),
    /// The position of a constructor, and then the words of its payload.
    Union(Arc<[(IdentId, LayoutId)]>),
    /// An object with the elements; an opaque one if there are none, or too many.
    Vector(LayoutId),
    /// Null, or an object whose one element is the head's words and the tail.
    List(LayoutId),
    /// An object that holds the interpreter's value.
    Opaque,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub(super) layout: LayoutId,
    /// The words of the record before it.
    pub(super) start: Size,
}

/// How many words there are of each sort.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
#[repr(C)]
pub(super) struct Size {
    pub(super) plain: u16,
    pub(super) counted: u16,
}

impl Size {
    pub(super) const PLAIN: Self = Self { plain: 1, counted: 0 };
    pub(super) const COUNTED: Self = Self { plain: 0, counted: 1 };

    pub(super) fn words(self) -> usize {
        usize::from(self.plain + self.counted)
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { plain: self.plain + other.plain, counted: self.counted + other.counted }
    }
}

#[derive(Default)]
pub(super) struct Layouts {
    all: PrimaryMap<LayoutId, Layout>,
    by_kind: HashMap<Kind, LayoutId>,
    by_type: HashMap<Ctyp, LayoutId>,
}

impl Layouts {
    pub(super) fn of(&mut self, model: &Model, ty: Ctyp) -> LayoutId {
        self.nested(model, ty, 0)
    }

    fn nested(&mut self, model: &Model, ty: Ctyp, depth: u32) -> LayoutId {
        if let Some(&known) = self.by_type.get(&ty) {
            return known;
        }
        let kind = (depth <= MAX_NESTING).then(|| self.kind_of(model, ty, depth + 1)).flatten();
        let id = self.add(kind.unwrap_or(Kind::Opaque));
        *self.by_type.entry(ty).or_insert(id)
    }

    fn kind_of(&mut self, model: &Model, ty: Ctyp, depth: u32) -> Option<Kind> {
        let (cx, declarations) = (model.context(), model.declarations());
        Some(match ty {
            Ctyp::Unit => Kind::Unit,
            Ctyp::Bool => Kind::Bool,
            Ctyp::Fint(size @ ..=128) => Kind::Int(size),
            Ctyp::Bit => Kind::Bits(1),
            Ctyp::Fbits(width @ ..=MAX_LIMB_BITS) => Kind::Bits(width),
            _ if ty.is_int() => Kind::AnyInt,
            _ if ty.is_bits() => Kind::AnyBits,
            Ctyp::Ref(_) => Kind::Ref,
            Ctyp::Enum(name) => match *declarations.types.get(&name)? {
                TypeDef::Enum(_, members) if !cx[members].is_empty() => {
                    Kind::Member(cx[members][..].into())
                }
                _ => return None,
            },
            Ctyp::Fvector(_, element) | Ctyp::Vector(element) => {
                Kind::Vector(self.nested(model, cx[element], depth))
            }
            Ctyp::List(element) => Kind::List(self.nested(model, cx[element], depth)),
            Ctyp::Variant(..) => {
                let members = declarations.members(cx, ty).filter(|members| !members.is_empty())?;
                let lay_out = |&(name, payload)| (name, self.nested(model, cx[payload], depth));
                Kind::Union(members.iter().map(lay_out).collect())
            }
            _ => {
                let (mut fields, mut start, mut weight) = (Vec::new(), Size::default(), 0);
                for part in declarations.parts(cx, ty)? {
                    let layout = self.nested(model, cx[part], depth);
                    weight = Some(weight + self[layout].weight).filter(|&sum| sum <= MAX_WEIGHT)?;
                    fields.push(Field { layout, start });
                    start = start + self[layout].size;
                }
                Kind::Record(fields.into())
            }
        })
    }

    pub(super) fn add(&mut self, kind: Kind) -> LayoutId {
        if let Some(&known) = self.by_kind.get(&kind) {
            return known;
        }
        let (size, inner) = match kind {
            Kind::Unit => (Size::default(), 0),
            Kind::Bool | Kind::Member(_) | Kind::Ref => (Size::PLAIN, 0),
            Kind::Int(bits) | Kind::Bits(bits) => {
                (Size { plain: bits.div_ceil(64).max(1) as u16, counted: 0 }, 0)
            }
            Kind::AnyInt => (Size { plain: 1, counted: 1 }, 0),
            Kind::AnyBits => (Size { plain: 2, counted: 1 }, 0),
            Kind::Opaque => (Size::COUNTED, 0),
            Kind::Vector(element) | Kind::List(element) => (Size::COUNTED, self[element].weight),
            Kind::Record(ref fields) => (
                fields.iter().fold(Size::default(), |size, field| size + self[field.layout].size),
                fields.iter().map(|field| self[field.layout].weight).sum(),
            ),
            Kind::Union(ref members) => {
                let payloads = members.iter().map(|&(_, payload)| &self[payload]);
                let (size, weight) = payloads.fold((Size::default(), 0), |(most, weight), it| {
                    let (plain, counted) =
                        (most.plain.max(it.size.plain), most.counted.max(it.size.counted));
                    (Size { plain, counted }, it.weight.max(weight))
                });
                (Size::PLAIN + size, weight)
            }
        };
        let weight = (inner + 1).max(size.words() as u32);
        let id = self.all.push(Layout { kind: kind.clone(), size, weight });
        *self.by_kind.entry(kind).or_insert(id)
    }

    /// The part of a record at the end of a path, unless that leads through an opaque one.
    pub(super) fn field(&self, record: LayoutId, path: &[u16]) -> Option<Field> {
        path.iter().try_fold(Field { layout: record, start: Size::default() }, |outer, &index| {
            let Kind::Record(fields) = &self[outer.layout].kind else { return None };
            let Field { layout, start } = *fields.get(usize::from(index))?;
            Some(Field { layout, start: outer.start + start })
        })
    }
}

impl Index<LayoutId> for Layouts {
    type Output = Layout;

    fn index(&self, id: LayoutId) -> &Layout {
        &self.all[id]
    }
}
