//! The lines of definitions and instructions.

use std::fmt;

use jibe_visit::ListId;

use super::expression::{builtin, type_arguments};
use super::line::{Bracketed, INDENT, Line, Spell};
use super::{MAX_INDENT_DEPTH, token};
use crate::*;

pub(super) struct Printer<'a, 'f> {
    pub(super) line: Line<'a>,
    pub(super) width: usize,
    pub(super) locations: bool,
    pub(super) out: &'a mut fmt::Formatter<'f>,
    pub(super) depth: usize,
    /// The file of the definition's last location, which the next need not repeat.
    pub(super) file: Option<TextId>,
}

impl Printer<'_, '_> {
    pub(super) fn module(&mut self, module: ModuleId) -> fmt::Result {
        self.write(("jib ", READABLE_VERSION), None, "")?;
        self.line.cx[module]
            .iter()
            .try_for_each(|&cdef| writeln!(self.out).and_then(|()| self.definition(cdef)))
    }

    pub(super) fn definition(&mut self, cdef: CdefId) -> fmt::Result {
        let cx = self.line.cx;
        let Cdef { kind, annotations } = cx[cdef];
        cx[annotations]
            .iter()
            .try_for_each(|&(key, value)| self.write(("#[", key, " ", value), None, "]"))?;
        self.file = None;
        match kind
            .body()
            .filter(|&body| !(matches!(kind, CdefKind::Register(..)) && cx[body].is_empty()))
        {
            None => self.write(kind, None, ""),
            Some(body) => {
                self.open(kind, None)?;
                cx.statements(body).try_for_each(|statement| self.statement(statement))?;
                self.close()
            }
        }
    }

    pub(super) fn instruction(&mut self, instr: InstrId) -> fmt::Result {
        let cx = self.line.cx;
        self.statement(Statement::Instr(instr))?;
        let mut index = 0;
        while let Some(body) = cx[instr].kind.arm(cx, index) {
            self.statement(Statement::Arm(instr, index))?;
            cx.statements(body).try_for_each(|statement| self.statement(statement))?;
            index += 1;
        }
        if index > 0 { self.statement(Statement::End(instr)) } else { Ok(()) }
    }

    fn statement(&mut self, statement: Statement) -> fmt::Result {
        let cx = self.line.cx;
        match statement {
            Statement::Instr(instr) => {
                let Instr { kind, location } = cx[instr];
                match kind {
                    InstrKind::Comment(text) => {
                        let mut comment = "// ".to_owned();
                        token::escape(&cx[text].0, None, &mut comment);
                        self.write_without_head(location, &comment)
                    }
                    InstrKind::Block(_) => {
                        self.write_without_head(location, "{").map(|()| self.depth += 1)
                    }
                    InstrKind::Label(_) => self.write(kind, location, ":"),
                    _ if kind.arm(cx, 0).is_none() => self.write(kind, location, ";"),
                    _ => self.open(kind, location),
                }
            }
            Statement::Arm(instr, index) => match cx[instr].kind {
                InstrKind::If(_, _, otherwise) if index == 1 && !cx[otherwise].is_empty() => {
                    self.depth -= 1;
                    self.open("} else", None)
                }
                InstrKind::Switch(_, cases, _) => {
                    if index > 0 {
                        self.close()?;
                    }
                    match cx[cases].get(index) {
                        Some(&(value, _)) => self.open(("case ", value), None),
                        None => self.open("default", None),
                    }
                }
                _ => Ok(()),
            },
            Statement::End(instr) if matches!(cx[instr].kind, InstrKind::Switch(..)) => {
                self.close().and_then(|()| self.close())
            }
            Statement::End(_) => self.close(),
        }
    }

    fn open(&mut self, head: impl Spell, location: Option<LocationId>) -> fmt::Result {
        self.write(head, location, " {").map(|()| self.depth += 1)
    }

    fn close(&mut self) -> fmt::Result {
        self.depth -= 1;
        self.write("}", None, "")
    }

    /// A location does not count towards the width, or it would break up the code before it.
    fn write(&mut self, head: impl Spell, location: Option<LocationId>, end: &str) -> fmt::Result {
        self.line.put(head);
        self.line.flush(
            INDENT * self.depth.min(MAX_INDENT_DEPTH),
            self.width.saturating_sub(end.len()),
            self.out,
        )?;
        self.put_location(location, " at ");
        self.line.put((end, "\n"));
        self.line.flush(0, usize::MAX, self.out)
    }

    fn write_without_head(&mut self, location: Option<LocationId>, end: &str) -> fmt::Result {
        self.put_location(location, "at ");
        self.write((!self.line.text.is_empty()).then_some(" "), None, end)
    }

    fn put_location(&mut self, location: Option<LocationId>, mut keyword: &str) {
        let (cx, location) = (self.line.cx, location.filter(|_| self.locations));
        for Location { file, start, end, .. } in
            location.into_iter().flat_map(|location| cx.inlining_chain(location))
        {
            let new_file = (self.file.replace(file) != Some(file)).then_some((file, ":"));
            self.line.put((
                keyword,
                new_file,
                (start.line, ":", start.column),
                "-",
                (end.line, ":", end.column),
            ));
            keyword = " from ";
        }
    }
}

/// A definition, up to its body.
impl Spell for CdefKind {
    fn spell(self, line: &mut Line<'_>) {
        let cx = line.cx;
        let variables = |variables: ListId<IdentId>| {
            (!cx[variables].is_empty())
                .then(|| Bracketed("::<", cx[variables].iter().map(|&name| ("'", name)), ">"))
        };
        let members = |members: ListId<(IdentId, CtypId)>| {
            Bracketed(" {", cx[members].iter().map(|&(name, ty)| (name, ": ", ty)), "}")
        };
        match self {
            Self::Register(name, ty, _) => line.put(("register ", name, ": ", ty)),
            Self::Type(TypeDef::Enum(name, members)) => {
                line.put(("enum ", name, Bracketed(" {", cx[members].iter().copied(), "}")))
            }
            Self::Type(TypeDef::Struct(name, types, fields)) => {
                line.put(("struct ", name, variables(types), members(fields)))
            }
            Self::Type(TypeDef::Variant(name, types, cases)) => {
                line.put(("union ", name, variables(types), members(cases)))
            }
            Self::Type(TypeDef::Abbrev(name, ty)) => line.put(("type ", name, " = ", ty)),
            Self::Type(TypeDef::Abstract(name, ty, _)) => line.put(("abstract ", name, ": ", ty)),
            Self::Let(number, bindings, _) => {
                let bindings =
                    Bracketed("(", cx[bindings].iter().map(|&(name, ty)| (name, ": ", ty)), ")");
                line.put(("let ", (number > 0).then_some((number, " ")), bindings));
            }
            Self::Val(Signature { name, type_variables, parameters, result, external_name }) => {
                let parameters = Bracketed(": (", cx[parameters].iter().copied(), ") -> ");
                line.put((
                    "val ",
                    name,
                    variables(type_variables),
                    parameters,
                    result,
                    external_name.map(|name| (" = ", name)),
                ));
            }
            Self::Fundef(Function { name, return_via, parameters, .. }) => {
                line.put((
                    "fn ",
                    name,
                    Bracketed("(", cx[parameters].iter().copied(), ")"),
                    return_via.map(|name| (" -> ", name)),
                ));
            }
            Self::Startup(name, _) => line.put(("startup ", name)),
            Self::Finish(name, _) => line.put(("finish ", name)),
            Self::Pragma(name, text) => line.put(("pragma ", name, " ", text)),
        }
    }
}

/// An instruction, up to its location.
impl Spell for InstrKind {
    fn spell(self, line: &mut Line<'_>) {
        let cx = line.cx;
        match self {
            Self::Decl(ty, name) => line.put(("var ", name, ": ", ty)),
            Self::Init(ty, name, init) => {
                line.put(("var ", name, ": ", ty, " = "));
                match init {
                    Init::Cval(value) => line.put(value),
                    Init::Static(literal) => line.put(("static ", literal)),
                    Init::JsonKey(path) => {
                        line.put(Bracketed("json_key(", cx[path].iter().copied(), ")"))
                    }
                }
            }
            Self::Jump(condition, target) => line.put(("jump ", condition, " goto ", target)),
            Self::Goto(target) => line.put(("goto ", target)),
            Self::Label(label) => line.put(label),
            Self::Funcall(call) => line.put(call),
            Self::Copy(place, value) => line.put((place, " = ", value)),
            Self::Clear(ty, name) => line.put(("clear ", name, ": ", ty)),
            Self::Undefined(ty) => line.put(("arbitrary ", ty)),
            Self::Exit(reason) => line.put(("exit ", reason)),
            Self::End(name) => line.put(("end ", name)),
            Self::If(condition, ..) => line.put(("if ", condition)),
            Self::Block(_) | Self::Comment(_) => {}
            Self::TryBlock(_) => line.put("try"),
            Self::Throw(exception) => line.put(("throw ", exception)),
            Self::Raw(text) => line.put(("raw ", text)),
            Self::Return(value) => line.put(("return ", value)),
            Self::Reset(ty, name) => line.put(("reset ", name, ": ", ty)),
            Self::Reinit(ty, name, value) => line.put(("reinit ", name, ": ", ty, " = ", value)),
            Self::Loop(_) => line.put("loop"),
            Self::Break => line.put("break"),
            Self::Continue => line.put("continue"),
            Self::Switch(value, ..) => line.put(("switch ", value)),
        }
    }
}

impl Spell for Call {
    fn spell(self, line: &mut Line<'_>) {
        let cx = line.cx;
        match self.destination {
            Destination::One(place) if matches!(cx[place], Clexp::Void(ty) if cx[ty] == Ctyp::Unit) =>
                {}
            Destination::One(place) => line.put((place, " = ")),
            Destination::Several(places) => {
                line.put(Bracketed("(", cx[places].iter().copied(), ") = "))
            }
        }
        match self.callee {
            Callee::Function(name) => line.put(name),
            Callee::Extern(result, name) => line.put(("extern(", result, ") ", name)),
            Callee::Primitive(primitive) => line.put(("$", builtin(primitive.spelling()))),
        }
        line.put((
            type_arguments(cx, self.type_arguments),
            Bracketed("(", cx[self.arguments].iter().copied(), ")"),
        ));
    }
}
