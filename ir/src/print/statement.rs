//! The lines of definitions and instructions.

use std::fmt;

use jibe_visit::ListId;

use super::expression::{builtin, type_arguments};
use super::line::{self, INDENT, Piece, bracketed, pieces};
use super::{MAX_INDENT_DEPTH, token};
use crate::*;

/// The first line of a module names the version of the form.
const HEADER: &str = "jib 1";

pub(super) struct Printer<'a, 'f> {
    pub(super) cx: &'a Context,
    pub(super) width: usize,
    pub(super) locations: bool,
    pub(super) out: &'a mut fmt::Formatter<'f>,
    pub(super) depth: usize,
}

impl Printer<'_, '_> {
    pub(super) fn module(&mut self, module: ModuleId) -> fmt::Result {
        writeln!(self.out, "{HEADER}")?;
        self.cx[module].iter().try_for_each(|&cdef| {
            writeln!(self.out)?;
            self.definition(cdef)
        })
    }

    pub(super) fn definition(&mut self, cdef: CdefId) -> fmt::Result {
        let Cdef { kind, annotations } = self.cx[cdef];
        for &(key, value) in self.cx[annotations].iter() {
            self.line(pieces!["#[", key, " ", value, "]"])?;
        }
        let head = definition_head(self.cx, kind);
        match (kind, kind.body()) {
            (_, None) => self.line(head),
            (CdefKind::Register(..), Some(body)) if self.cx[body].is_empty() => self.line(head),
            (_, Some(body)) => {
                self.open(pieces![head, " {"])?;
                self.cx.statements(body).try_for_each(|statement| self.statement(statement))?;
                self.close("}".into())
            }
        }
    }

    pub(super) fn instruction(&mut self, instr: InstrId) -> fmt::Result {
        let cx = self.cx;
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
        let cx = self.cx;
        match statement {
            Statement::Instr(instr) => {
                let Instr { kind, location } = cx[instr];
                let (head, location) = (instruction_head(cx, kind), self.location(location));
                match kind {
                    InstrKind::Comment(text) => {
                        let text = token::escape(&cx[text].0, None);
                        self.line(pieces![location.map(|at| pieces![at, " "]), "// ", text])
                    }
                    InstrKind::Label(_) => self.line(pieces![head, spaced(location), ":"]),
                    _ if kind.arm(cx, 0).is_none() => {
                        self.line(pieces![head, spaced(location), ";"])
                    }
                    _ => self.open(pieces![head, location.map(|at| pieces![at, " "]), "{"]),
                }
            }
            Statement::Arm(instr, index) => match cx[instr].kind {
                InstrKind::If(_, _, otherwise) if index == 1 && !cx[otherwise].is_empty() => {
                    self.close("} else {".into())?;
                    self.depth += 1;
                    Ok(())
                }
                InstrKind::Switch(_, cases, _) => {
                    if index > 0 {
                        self.close("}".into())?;
                    }
                    self.open(match cx[cases].get(index) {
                        Some(&(value, _)) => pieces!["case ", value, " {"],
                        None => "default {".into(),
                    })
                }
                _ => Ok(()),
            },
            Statement::End(instr) => {
                if matches!(cx[instr].kind, InstrKind::Switch(..)) {
                    self.close("}".into())?;
                }
                self.close("}".into())
            }
        }
    }

    fn location(&self, location: Option<LocationId>) -> Option<Piece> {
        let chain = self.cx.inlining_chain(location.filter(|_| self.locations)?);
        let spans = chain.enumerate().map(|(index, Location { file, start, end, .. })| {
            let span = format!(":{}:{}-{}:{}", start.line, start.column, end.line, end.column);
            pieces![if index == 0 { "at " } else { " from " }, file, span]
        });
        Some(Piece::Several(spans.collect()))
    }

    fn open(&mut self, head: Piece) -> fmt::Result {
        self.line(head)?;
        self.depth += 1;
        Ok(())
    }

    fn close(&mut self, tail: Piece) -> fmt::Result {
        self.depth -= 1;
        self.line(tail)
    }

    fn line(&mut self, piece: Piece) -> fmt::Result {
        let indent = INDENT * self.depth.min(MAX_INDENT_DEPTH);
        line::write(self.cx, vec![piece], indent, self.width, self.out)?;
        writeln!(self.out)
    }
}

fn spaced(piece: Option<Piece>) -> Piece {
    piece.map(|piece| pieces![" ", piece]).into()
}

fn definition_head(cx: &Context, kind: CdefKind) -> Piece {
    let variables = |variables: ListId<IdentId>| {
        let names = cx[variables].iter().map(|&name| pieces!["'", name]);
        (!cx[variables].is_empty()).then(|| bracketed("::<", names, ">"))
    };
    let members = |members: ListId<(IdentId, CtypId)>| {
        bracketed(" {", cx[members].iter().map(|&(name, ty)| pieces![name, ": ", ty]), "}")
    };
    match kind {
        CdefKind::Register(name, ty, _) => pieces!["register ", name, ": ", ty],
        CdefKind::Type(TypeDef::Enum(name, members)) => {
            pieces!["enum ", name, bracketed(" {", cx[members].iter().copied(), "}")]
        }
        CdefKind::Type(TypeDef::Struct(name, types, fields)) => {
            pieces!["struct ", name, variables(types), members(fields)]
        }
        CdefKind::Type(TypeDef::Variant(name, types, constructors)) => {
            pieces!["union ", name, variables(types), members(constructors)]
        }
        CdefKind::Type(TypeDef::Abbrev(name, ty)) => pieces!["type ", name, " = ", ty],
        CdefKind::Type(TypeDef::Abstract(name, ty, _)) => pieces!["abstract ", name, ": ", ty],
        CdefKind::Let(number, bindings, _) => {
            let bindings = cx[bindings].iter().map(|&(name, ty)| pieces![name, ": ", ty]);
            pieces![format!("let {number} "), bracketed("(", bindings, ")")]
        }
        CdefKind::Val(Signature { name, type_variables, parameters, result, external_name }) => {
            let parameters = bracketed("(", cx[parameters].iter().copied(), ")");
            let external = external_name.map(|external| pieces![" = ", external]);
            pieces![
                "val ",
                name,
                variables(type_variables),
                ": ",
                parameters,
                " -> ",
                result,
                external
            ]
        }
        CdefKind::Fundef(Function { name, return_via, parameters, .. }) => {
            let parameters = bracketed("(", cx[parameters].iter().copied(), ")");
            pieces!["fn ", name, parameters, return_via.map(|name| pieces![" -> ", name])]
        }
        CdefKind::Startup(name, _) => pieces!["startup ", name],
        CdefKind::Finish(name, _) => pieces!["finish ", name],
        CdefKind::Pragma(name, text) => pieces!["pragma ", name, " ", text],
    }
}

/// An instruction up to its location.
fn instruction_head(cx: &Context, kind: InstrKind) -> Piece {
    let label = |Label(number)| format!("L{number}");
    match kind {
        InstrKind::Decl(ty, name) => pieces!["var ", name, ": ", ty],
        InstrKind::Init(ty, name, init) => {
            let value = match init {
                Init::Cval(value) => value.into(),
                Init::Static(literal) => pieces!["static ", literal],
                Init::JsonKey(path) => bracketed("json_key(", cx[path].iter().copied(), ")"),
            };
            pieces!["var ", name, ": ", ty, " = ", value]
        }
        InstrKind::Jump(condition, target) => pieces!["jump ", condition, " goto ", label(target)],
        InstrKind::Goto(target) => pieces!["goto ", label(target)],
        InstrKind::Label(own) => label(own).into(),
        InstrKind::Funcall(call) => function_call(cx, call),
        InstrKind::Copy(place, value) => pieces![place, " = ", value],
        InstrKind::Clear(ty, name) => pieces!["clear ", name, ": ", ty],
        InstrKind::Undefined(ty) => pieces!["arbitrary ", ty],
        InstrKind::Exit(reason) => pieces!["exit ", reason],
        InstrKind::End(name) => pieces!["end ", name],
        InstrKind::If(condition, ..) => pieces!["if ", condition, " "],
        InstrKind::Block(_) | InstrKind::Comment(_) => pieces![],
        InstrKind::TryBlock(_) => "try ".into(),
        InstrKind::Throw(exception) => pieces!["throw ", exception],
        InstrKind::Raw(text) => pieces!["raw ", text],
        InstrKind::Return(value) => pieces!["return ", value],
        InstrKind::Reset(ty, name) => pieces!["reset ", name, ": ", ty],
        InstrKind::Reinit(ty, name, value) => pieces!["reinit ", name, ": ", ty, " = ", value],
        InstrKind::Loop(_) => "loop ".into(),
        InstrKind::Break => "break".into(),
        InstrKind::Continue => "continue".into(),
        InstrKind::Switch(value, ..) => pieces!["switch ", value, " "],
    }
}

fn function_call(cx: &Context, call: Call) -> Piece {
    let destination = match call.destination {
        Destination::One(place) => match cx[place] {
            Clexp::Void(ty) if cx[ty] == Ctyp::Unit => pieces![],
            _ => pieces![place, " = "],
        },
        Destination::Several(places) => bracketed("(", cx[places].iter().copied(), ") = "),
    };
    let callee = match call.callee {
        Callee::Function(name) => name.into(),
        Callee::Extern(result, name) => pieces!["extern(", result, ") ", name],
        Callee::Primitive(primitive) => builtin('$', primitive.spelling()),
    };
    let arguments = bracketed("(", cx[call.arguments].iter().copied(), ")");
    pieces![destination, callee, type_arguments(cx, call.type_arguments), arguments]
}
