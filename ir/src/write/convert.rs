//! The conversions that dialect C does not make by itself.
//!
//! Between integers, strings and reals it takes a call, which is an instruction. A tuple becomes a
//! struct, so it is rebuilt field by field. What needs an instruction goes through a temporary.

use super::{Result, Writer};
use crate::*;

/// Writes a value.
pub(super) type Source<'s, 'a> = &'s dyn Fn(&mut Writer<'a>) -> Result;

pub(super) fn takes_call(from: Ctyp, to: Ctyp) -> bool {
    use Ctyp::{Fint, Lint, Real, String};
    matches!((from, to), (Fint(64) | String, Lint) | (Lint, Fint(64)) | (String, Real))
}

pub(super) fn conversion_name(cx: &Context, from: Ctyp, to: Ctyp) -> String {
    format!("{}->{}", cx.display(from), cx.display(to))
}

/// Whether every value that can be stored as a `to` converts by itself.
fn is_always_implicit(to: Ctyp) -> bool {
    use Ctyp::*;
    !matches!(to, Lint | Fint(_) | Real | Tup(_) | Vector(_) | Fvector(..) | List(_) | Ref(_))
}

impl<'a> Writer<'a> {
    /// The type to convert `value` from; `to` itself wherever that cannot matter.
    pub(super) fn source_type(&self, value: CvalId, to: Ctyp) -> Result<Ctyp> {
        if is_always_implicit(to) { Ok(to) } else { self.type_of(value) }
    }

    /// Whether the result of a call cannot go straight to its destination.
    pub(super) fn is_explicit(&self, from: Ctyp, to: Ctyp) -> bool {
        takes_call(from, to) || self.changes_tuple(from, to)
    }

    /// The right side of a store to a `to`.
    pub(super) fn stored(&mut self, from: Ctyp, to: Ctyp, source: Source<'_, 'a>) -> Result {
        if !takes_call(from, to) {
            return self.field(from, to, source);
        }
        let name = conversion_name(self.cx, from, to);
        let declared =
            self.cx.find_ident(&name).and_then(|name| self.declarations.signatures.get(&name));
        match declared {
            None => _ = self.conversions.insert((from, to)),
            Some(val) if val.external_name.is_none_or(|external| *self.cx[external].0 == name) => {}
            Some(_) => return Err(format!("the conversion `{name}`, whose name is taken")),
        }
        source(self.encoded(&name)?.put("(")).map(|()| _ = self.put(")"))
    }

    /// An argument for a parameter of the type `to`.
    pub(super) fn argument(&mut self, from: Ctyp, to: Ctyp, source: Source<'_, 'a>) -> Result {
        if takes_call(from, to) {
            let name = self.temporary(to, &|w| w.stored(from, to, source))?;
            return self.encoded(&name).map(drop);
        }
        self.field(from, to, source)
    }

    /// A field of a struct literal, where all but a tuple converts by itself.
    pub(super) fn field(&mut self, from: Ctyp, to: Ctyp, source: Source<'_, 'a>) -> Result {
        let cx = self.cx;
        if !self.changes_tuple(from, to) {
            return source(self);
        }
        let (Ctyp::Tup(own), Ctyp::Tup(elements)) = (from, to) else {
            return Err(format!("the conversion of {} to {}", cx.display(from), cx.display(to)));
        };
        let name = self.temporary(from, source)?;
        self.tuple(elements, |w, index, ty| {
            let element =
                |w: &mut Self| w.encoded(&name)?.put(".").tuple_field(from, index).map(drop);
            w.field(cx[cx[own][index]], ty, &element)
        })
        .map(drop)
    }

    #[inline]
    fn changes_tuple(&self, mut from: Ctyp, mut to: Ctyp) -> bool {
        use Ctyp::*;
        while let (
            Vector(a) | Fvector(_, a) | List(a) | Ref(a),
            Vector(b) | Fvector(_, b) | List(b) | Ref(b),
        ) = (from, to)
        {
            (from, to) = (self.cx[a], self.cx[b]);
        }
        matches!((from, to), (Tup(a), Tup(b)) if a != b)
    }

    /// Declares and fills a variable on lines before the current one, and gives its name.
    pub(super) fn temporary(&mut self, ty: Ctyp, source: Source<'_, 'a>) -> Result<String> {
        let (name, unfinished) = (self.fresh("jibe"), self.take_line());
        self.line().encoded(&name)?.put(" : ").ctyp(ty)?.end();
        source(self.line().encoded(&name)?.put(" = "))?;
        self.end();
        self.resume_line(&unfinished);
        Ok(name)
    }
}
