//! Writing dialect C of Sail's `.ir` text, in the layout of isla-sail, for Isla to read.
//!
//! Nested control flow becomes jumps, tuples become structs, and conversions between integer types
//! become calls. What has no spelling is refused by name.

mod body;
mod convert;
mod names;
mod value;

use std::fmt::Write;

use hashbrown::HashSet;
use indexmap::{IndexMap, IndexSet};
use jibe_visit::ListId;

use self::convert::conversion_name;
use crate::*;

/// A construct that Sail's text cannot spell.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("Jib text cannot spell {construct}, in {definition}; the readable form can")]
pub struct Unspellable {
    /// What it is.
    pub construct: String,
    /// Where it is.
    pub definition: String,
}

/// The construct that was refused.
type Result<T = ()> = std::result::Result<T, String>;

/// A verified module as dialect C.
pub fn write_sail(cx: &Context, module: ModuleId) -> std::result::Result<String, Unspellable> {
    let declarations = Declarations::of(cx, module);
    let (out, lines, locals, files, tuples, conversions) = Default::default();
    let [globals, members] = names::outer_names(cx, &declarations);
    let has_throws = cx.has_throws(module);
    let mut writer = Writer {
        cx,
        declarations: &declarations,
        has_throws,
        outer_names: &globals | &members,
        hidden_members: &globals & &members,
        out,
        lines,
        locals,
        fresh_names: 0,
        files,
        unknown_locations: 0,
        tuples,
        conversions,
    };
    let mut text = String::new();
    for &cdef in cx[module].iter() {
        let known = (writer.tuples.len(), writer.conversions.len());
        let known_files = writer.files.len();
        let written = writer.definition(cx[cdef]).and_then(|()| {
            writer.files[known_files..]
                .iter()
                .try_for_each(|&file| verbatim(&cx[file].0).map(drop))?;
            writer.define_helpers(known, &mut text)
        });
        written.map_err(|construct| Unspellable {
            construct,
            definition: cx[cdef].kind.describe(cx),
        })?;
    }
    text.push_str("files");
    writer.files.iter().for_each(|&file| _ = write!(text, " \"{}\"", cx[file].0));
    text.push_str("\n\n");
    Ok(text)
}

struct Writer<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    has_throws: bool,
    /// The spellings of all globals and enum members.
    outer_names: HashSet<IdentId>,
    /// The enum members that are spelled like a global.
    hidden_members: HashSet<IdentId>,
    /// The current definition.
    out: String,
    lines: body::Lines,
    locals: names::Locals,
    fresh_names: u32,
    /// In the order of their first use.
    files: IndexSet<TextId>,
    unknown_locations: u32,
    /// The struct that stands for each tuple type, inner ones first.
    tuples: IndexMap<ListId<CtypId>, String>,
    /// The conversions that were called, and that the module does not declare.
    conversions: IndexSet<(Ctyp, Ctyp)>,
}

impl Writer<'_> {
    fn definition(&mut self, Cdef { kind, annotations }: Cdef) -> Result {
        let cx = self.cx;
        match kind {
            CdefKind::Type(TypeDef::Enum(name, members)) => self
                .put("enum ")
                .ident(name)?
                .put(" {\n  ")
                .each(&cx[members], ",\n  ", |w, &member| w.ident(member).map(drop))?
                .put("\n}"),
            CdefKind::Type(
                definition @ (TypeDef::Struct(name, _, members)
                | TypeDef::Variant(name, _, members)),
            ) => {
                self.put(if matches!(definition, TypeDef::Struct(..)) {
                    "struct "
                } else {
                    "union "
                })
                .ident(name)?
                .put(" {\n  ");
                self.each(&cx[members], ",\n  ", |w, &(name, ty)| {
                    w.ident(name)?.put(": ").ctyp(cx[ty]).map(drop)
                })?
                .put("\n}")
            }
            CdefKind::Type(TypeDef::Abbrev(..)) => return Ok(()),
            CdefKind::Val(Signature { name, parameters, result, external_name, .. }) => {
                let is_abstract =
                    cx[annotations].iter().any(|&(key, _)| &*cx[key].0 == Cdef::ABSTRACT);
                self.put(if is_abstract { "abstract " } else { "val " }).ident(name)?;
                if let Some(external) = external_name {
                    self.put(" = \"").put(verbatim(&cx[external].0)?).put("\"");
                }
                self.put(" : (")
                    .arguments(&cx[parameters], "%unit", |w, &ty| w.ctyp(cx[ty]).map(drop))?
                    .put(") ->  ")
                    .ctyp(cx[result])?
            }
            CdefKind::Register(name, ty, body) => {
                self.put("register ").name(name)?.put(" : ").ctyp(cx[ty])?;
                if cx[body].is_empty() { self } else { self.initialiser(body)? }
            }
            CdefKind::Let(_, bindings, body) => {
                self.put("let (").each(&cx[bindings], ", ", |w, &(name, ty)| {
                    w.name(name)?.put(": ").ctyp(cx[ty]).map(drop)
                })?;
                self.put(")").initialiser(body)?
            }
            CdefKind::Fundef(function @ Function { name, return_via: None, .. }) => {
                let result = self
                    .declarations
                    .signatures
                    .get(&name)
                    .map_or(Ctyp::Unit, |val| cx[val.result]);
                self.put("fn ").ident(name)?.function(function, result)?
            }
            CdefKind::Pragma(name, _) if cx[name].0.contains(char::is_whitespace) => {
                return Err("a pragma whose name is several words".into());
            }
            CdefKind::Pragma(name, text) if !cx[text].0.contains(['\n', '\r']) => {
                self.put("#").put(&cx[name].0).put(" ").put(&cx[text].0)
            }
            CdefKind::Pragma(..) => return Err("a pragma of several lines".into()),
            CdefKind::Fundef(_) => return Err("a return through a name".into()),
            CdefKind::Type(TypeDef::Abstract(..)) => return Err("an abstract type".into()),
            CdefKind::Startup(..) | CdefKind::Finish(..) => {
                return Err("`startup` or `finish`".into());
            }
        }
        .put("\n\n");
        Ok(())
    }

    /// Moves the current definition to `text`, after the structs and conversions that it added.
    fn define_helpers(
        &mut self,
        (tuples, conversions): (usize, usize),
        text: &mut String,
    ) -> Result {
        let (cx, definition) = (self.cx, std::mem::take(&mut self.out));
        for (elements, name) in self.tuples[tuples..]
            .iter()
            .map(|(&elements, name)| (elements, name.clone()))
            .collect::<Vec<_>>()
        {
            let fields: Vec<_> = cx[elements]
                .iter()
                .enumerate()
                .map(|(index, &ty)| (format!("{name}{index}"), cx[ty]))
                .collect();
            self.put("#tuplestruct ").encoded(&name)?.put(" ").each(
                &fields,
                " ",
                |w, (field, _)| w.encoded(field).map(drop),
            )?;
            self.put("\n\nstruct ").encoded(&name)?.put(" {\n  ");
            self.each(&fields, ",\n  ", |w, (field, ty)| {
                w.encoded(field)?.put(": ").ctyp(*ty).map(drop)
            })?
            .put("\n}\n\n");
        }
        for (from, to) in Vec::from_iter(self.conversions[conversions..].iter().copied()) {
            let name = conversion_name(cx, from, to);
            self.put("val ")
                .encoded(&name)?
                .put(" = \"")
                .put(&name)
                .put("\" : (")
                .ctyp(from)?
                .put(") ->  ")
                .ctyp(to)?
                .put("\n\n");
        }
        text.extend([&self.out[..], &definition]);
        self.out = definition;
        self.out.clear();
        Ok(())
    }

    fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// No list in Jib text is empty.
    fn each<T>(
        &mut self,
        items: &[T],
        separator: &str,
        mut item: impl FnMut(&mut Self, &T) -> Result,
    ) -> Result<&mut Self> {
        if items.is_empty() {
            return Err("an empty list of members".into());
        }
        for (index, value) in items.iter().enumerate() {
            item(self.put(if index == 0 { "" } else { separator }), value)?;
        }
        Ok(self)
    }

    /// A function without parameters takes one unit.
    fn arguments<T>(
        &mut self,
        items: &[T],
        unit: &str,
        item: impl FnMut(&mut Self, &T) -> Result,
    ) -> Result<&mut Self> {
        if items.is_empty() { Ok(self.put(unit)) } else { self.each(items, ", ", item) }
    }
}

/// A text that goes between quotes without escapes.
fn verbatim(text: &str) -> Result<&str> {
    if text.contains('"') || text.ends_with('\\') {
        return Err(format!("the quote or the backslash in {text:?}"));
    }
    Ok(text)
}
