//! Reading Jib: the four dialects of Sail's `.ir` text, and the readable form.
//!
//! Only declarations carry types in text, while every node has one. So a first pass reads the
//! definitions and skips their bodies, and a second reads the bodies and infers as it goes. A name
//! that nothing declares gets a type that fits anything, and is left for the verifier to report.

mod cursor;
mod escape;
mod readable;
mod readable_value;
mod sail;
mod scope;
mod types;

use std::ops::Range;

use hashbrown::HashMap;
use jibe_visit::{Ir, List};

use self::cursor::Cursor;
pub use self::cursor::MAX_NESTING;
use self::scope::Scope;
use crate::*;

/// A module, and where in the text its parts were.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The definitions.
    pub module: ModuleId,
    /// The form of the text.
    pub form: Form,
    /// For diagnostics.
    pub offsets: Offsets,
}

/// The byte at which each definition and instruction starts.
#[derive(Clone, Default, Debug)]
pub struct Offsets {
    /// Each with the start of its part of `instrs`.
    definitions: HashMap<CdefId, (u32, usize)>,
    /// In the order of [`Context::instructions`], which is that of the text.
    instrs: Vec<u32>,
}

impl Offsets {
    /// Where a violation is.
    pub fn of(&self, violation: &Violation) -> usize {
        let Some(&(start, first)) = self.definitions.get(&violation.cdef) else { return 0 };
        let instr = violation.position.and_then(|position| self.instrs.get(first + position));
        *instr.unwrap_or(&start) as usize
    }

    /// Where a definition is, if it was in the text.
    pub fn of_definition(&self, cdef: CdefId) -> Option<usize> {
        self.definitions.get(&cdef).map(|&(start, _)| start as usize)
    }

    /// Where each instruction of the text is.
    pub fn of_instructions(&self, cx: &Context) -> HashMap<InstrId, usize> {
        let mut offsets = HashMap::with_capacity(self.instrs.len());
        for (&cdef, &(_, first)) in &self.definitions {
            let instrs = cx[cdef].kind.body().into_iter().flat_map(|body| cx.instructions(body));
            offsets.extend(instrs.zip(self.instrs[first..].iter().map(|&start| start as usize)));
        }
        offsets
    }
}

/// Why a text is not Jib.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// The bytes that are.
    pub span: Range<usize>,
}

type Result<T> = std::result::Result<T, Box<SyntaxError>>;

/// The bytes that the inside of a string literal of the readable form stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    escape::bytes(text, true)
}

/// Reads a module in any form; the readable one starts with `jib`. It does not [`verify`] it.
pub fn parse(cx: &mut Context, text: &str) -> std::result::Result<Parsed, SyntaxError> {
    let none = cx.list([]);
    parse_beside(cx, none, text)
}

/// Reads more definitions for a module, which may use its names. The result has both.
pub fn parse_beside(
    cx: &mut Context,
    module: ModuleId,
    text: &str,
) -> std::result::Result<Parsed, SyntaxError> {
    let known = cx[module].to_vec();
    let mut parser = Parser::new(cx, text);
    match parser.module(known) {
        Ok(module) => Ok(Parsed { module, form: parser.form, offsets: parser.offsets }),
        Err(error) => Err(match parser.likely_mistake() {
            Some(hint) => SyntaxError { message: format!("{hint} ({})", error.message), ..*error },
            None => *error,
        }),
    }
}

/// A way to spell a module.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// Sail's `.ir` text, in any dialect.
    Sail,
    /// What [`Context::display`] prints.
    Readable,
}

const USUAL_VARIABLES: usize = 1024;

struct Parser<'cx, 'text> {
    cx: &'cx mut Context,
    text: Cursor<'text>,
    form: Form,
    /// Each identifier as it is written.
    idents: HashMap<&'text str, IdentId>,
    /// Each variable of the current body of Sail's text, as it is written.
    names: HashMap<&'text str, NameId>,
    /// Each type that is one word, such as `bv32`.
    plain_types: HashMap<&'text str, CtypId>,
    /// Each literal that is one word, such as `0x1F`. All its uses share a node.
    plain_literals: HashMap<&'text str, CvalId>,
    /// Room for the name being decoded.
    decoded: String,
    scope: Scope,
    offsets: Offsets,
    /// Sail's table of source files.
    files: Vec<TextId>,
    /// In the readable form, a location may leave out the file of the one before.
    last_file: Option<TextId>,
}

/// A definition whose body is still to be read.
struct Draft {
    cdef: Cdef,
    start: usize,
    body_start: Option<usize>,
}

impl<'cx, 'text> Parser<'cx, 'text> {
    fn new(cx: &'cx mut Context, text: &'text str) -> Self {
        let (idents, names, plain_types, plain_literals, offsets, files) = Default::default();
        Self {
            scope: Scope::new(cx),
            cx,
            text: Cursor::new(text),
            form: Form::Sail,
            idents,
            names,
            plain_types,
            plain_literals,
            decoded: String::new(),
            offsets,
            files,
            last_file: None,
        }
    }

    fn module(&mut self, mut definitions: Vec<CdefId>) -> Result<ModuleId> {
        if u32::try_from(self.text.whole().len()).is_err() {
            return Err(self.text.error("the text is longer than the limit of 4 GiB"));
        }
        if self.text.keyword("jib") {
            self.form = Form::Readable;
            self.version()?;
        } else if self.text.is_at_end() {
            return Err(self.text.error("this file is empty, so it is not Jib"));
        }
        let mut drafts = Vec::new();
        while !self.text.is_at_end() {
            let start = self.text.position();
            let draft = match self.form {
                Form::Sail => self.sail_definition(),
                Form::Readable => self.readable_definition().map(Some),
            };
            let Some((cdef, has_body)) = draft? else {
                continue;
            };
            let body_start = has_body.then(|| self.text.skip_braces()).transpose()?;
            drafts.push(Draft { cdef, start, body_start });
        }

        self.reserve();
        let known = Vec::from_iter(definitions.iter().map(|&cdef| self.cx[cdef].kind));
        let kinds = known.into_iter().chain(drafts.iter().map(|draft| draft.cdef.kind));
        self.scope.declare_definitions(self.cx, kinds);
        for draft in drafts {
            definitions.push(self.complete(draft)?);
        }
        Ok(self.cx.list(definitions))
    }

    /// Room that is never used costs no memory, while growing into it would copy every node.
    fn reserve(&mut self) {
        let instrs = self.text.instruction_estimate();
        self.offsets.instrs.reserve(instrs + instrs / 4);
        self.cx.reserve::<Instr>(instrs + instrs / 4);
        self.cx.reserve::<Cval>(instrs);
        self.cx.reserve::<Clexp>(instrs / 2);
        self.cx.reserve::<List<CvalId>>(instrs / 2);
        self.cx.reserve::<Name>(instrs / 2);
        self.cx.reserve::<Ident>(instrs / 2);
    }

    fn complete(&mut self, Draft { mut cdef, start, body_start }: Draft) -> Result<CdefId> {
        let first = self.offsets.instrs.len();
        if let Some(position) = body_start {
            self.text.seek(position);
            self.scope.enter(self.cx, cdef.kind);
            self.last_file = None;
            // Old dialects never reuse a name, and a small table stays in the cache.
            self.names.clear();
            self.names.shrink_to(USUAL_VARIABLES);
            let body = match self.form {
                Form::Sail => self.sail_body(),
                Form::Readable => self.readable_body(),
            };
            cdef.kind = cdef.kind.with_body(body?);
        }
        let cdef = self.cx.add(cdef);
        // An instruction is made after those in it, and a label after its whole body.
        self.offsets.instrs[first..].sort_unstable();
        self.offsets.definitions.insert(cdef, (start as u32, first));
        Ok(cdef)
    }

    /// What a text that failed as Sail's is instead.
    fn likely_mistake(&self) -> Option<String> {
        let (text, header) = (self.text.whole(), format!("jib {READABLE_VERSION}"));
        if self.form == Form::Readable || Cursor::new(text).is_at_end() {
            return None;
        }
        let marks = ["$include", "default Order", "function ", "scattered ", "overload "];
        if text.lines().any(|line| marks.iter().any(|mark| line.starts_with(mark))) {
            return Some(
                "this is Sail source, not Jib; compile it with isla-sail first".to_owned(),
            );
        }
        let is_readable = text.lines().any(|line| line.starts_with(&header))
            || parse(
                &mut Context::default(),
                &format!("{header}\n{}", text.trim_start_matches('\u{feff}')),
            )
            .is_ok();
        is_readable.then(|| format!("readable Jib must have `{header}` as its first line"))
    }

    fn instr(&mut self, start: usize, kind: InstrKind, location: Option<LocationId>) -> InstrId {
        self.offsets.instrs.push(start as u32);
        self.cx.add(Instr { kind, location })
    }

    fn ident(&mut self) -> Result<IdentId> {
        if self.form == Form::Readable && self.text.peek() == Some(b'`') {
            let spelling = self.text.quoted(b'`', true)?;
            return Ok(self.cx.ident(&spelling));
        }
        let word = self.text.word().ok_or_else(|| self.text.expected("a name"))?;
        Ok(self.intern(word))
    }

    fn intern(&mut self, word: &'text str) -> IdentId {
        *self.idents.entry(word).or_insert_with(|| match self.form {
            Form::Sail => self.cx.ident(zencode::decode(word, &mut self.decoded)),
            Form::Readable => self.cx.ident(word),
        })
    }

    fn string(&mut self) -> Result<TextId> {
        let text = self.text.quoted(b'"', self.form == Form::Readable)?;
        Ok(self.cx.text(&text))
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<smallvec::SmallVec<[T; 4]>> {
        self.text.descend()?;
        let mut items = smallvec::SmallVec::new();
        while !self.text.eat(close) {
            items.push(item(self)?);
            if !self.text.eat(",") {
                self.text.expect(close)?;
                break;
            }
        }
        self.text.ascend();
        Ok(items)
    }

    fn span(&mut self, file: TextId) -> Result<Location> {
        let start = self.text.line_and_column()?;
        self.text.expect("-")?;
        Ok(Location { file, start, end: self.text.line_and_column()?, inlined_at: None })
    }

    fn definition(&mut self, kind: CdefKind, annotations: &[Annotation]) -> Cdef {
        Cdef { kind, annotations: self.cx.list(annotations.iter().copied()) }
    }
}
