//! Values as lists of scalars, which is how a back end holds them.

use std::ops::Range;

use hashbrown::HashMap;
use jibe_ir::{Clexp, ClexpId, Context, Ctyp, Declarations, IdentId, NameId};

use crate::{Error, Layout, Result};

/// The layouts of a module's types, each worked out once.
pub struct Layouts<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    known: HashMap<Ctyp, Layout>,
}

impl<'a> Layouts<'a> {
    /// For the types of one module.
    pub fn new(cx: &'a Context, declarations: &'a Declarations) -> Self {
        Self { cx, declarations, known: HashMap::new() }
    }

    /// As [`Layout::of`].
    pub fn of(&mut self, ty: Ctyp) -> Result<&Layout> {
        if !self.known.contains_key(&ty) {
            self.known.insert(ty, Layout::of(self.cx, self.declarations, ty)?);
        }
        Ok(&self.known[&ty])
    }

    /// Which scalars of a tuple, a fixed vector or a struct are those of one part.
    pub fn part(&mut self, whole: Ctyp, index: usize) -> Result<Range<usize>> {
        let cx = self.cx;
        let parts = self.declarations.parts(cx, whole).unwrap_or_default();
        let missing = || Error::Unsupported(format!("a part of {}", cx.display(whole)));
        let mut scalars = 0..0;
        for &part in parts.get(..=index).ok_or_else(missing)? {
            scalars = scalars.end..scalars.end + self.of(cx[part])?.leaves.len();
        }
        Ok(scalars)
    }

    /// Which scalars of a struct are those of one field.
    pub fn field(&mut self, record: Ctyp, field: IdentId) -> Result<Range<usize>> {
        let index = self.declarations.field_index(self.cx, record, field);
        self.part(record, index.unwrap_or(usize::MAX))
    }

    /// The variable that a store changes, if any, and the first of its scalars that do.
    pub fn place(&mut self, place: ClexpId) -> Result<Option<(NameId, usize)>> {
        let cx = self.cx;
        let unsupported = || Error::Unsupported(format!("a store to `{}`", cx.display(place)));
        let type_of = |whole| cx.type_of_place(whole).map_err(|_| unsupported());
        let (mut inner, mut first) = (place, 0);
        loop {
            let (whole, scalars) = match cx[inner] {
                Clexp::Void(_) => return Ok(None),
                Clexp::Id(name, _) => return Ok(Some((name, first))),
                Clexp::Tuple(tuple, index) => (tuple, self.part(type_of(tuple)?, index as usize)?),
                Clexp::Field(record, field, _) => (record, self.field(type_of(record)?, field)?),
                Clexp::Rmw(..) | Clexp::Addr(_) => return Err(unsupported()),
            };
            (inner, first) = (whole, first + scalars.start);
        }
    }
}
