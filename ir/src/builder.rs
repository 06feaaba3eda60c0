//! Writing Jib from Rust.

use std::ops::{Deref, DerefMut};

use jibe_visit::Ir;

use crate::*;

/// Builds a module from top to bottom. It derefs to its [`Context`], for types and values.
///
/// Nothing is checked here; run [`verify`] on the result. `jibe-kernel` adds Rust's types and
/// operators on top.
///
/// ```
/// use jibe_ir::{Builder, Ctyp, InstrKind, Op, verify};
/// use jibe_visit::Ir;
///
/// let mut b = Builder::default();
/// let word = b.add(Ctyp::Fbits(32));
/// b.function("bit_length", [("x", word)], word, |b, [x]| {
///     let [zero, one] = [0, 1].map(|n| b.bits(32, n));
///     let length = b.local(word, zero);
///     b.repeat(|b| {
///         let rest = b.op(Op::Bvlshr, [x, length]);
///         let done = b.op(Op::Eq, [rest, zero]);
///         b.when(done, |b| b.push(InstrKind::Break));
///         let longer = b.op(Op::Bvadd, [length, one]);
///         b.assign(length, longer);
///     });
///     length
/// });
/// let (cx, module) = b.finish();
/// assert_eq!(verify(&cx, module), Ok(()));
/// ```
#[derive(Default)]
pub struct Builder {
    cx: Context,
    definitions: Vec<CdefId>,
    /// The instructions of all open bodies, and where each body starts among them.
    instrs: Vec<InstrId>,
    body_starts: Vec<usize>,
    next_local: u32,
    location: Option<LocationId>,
}

impl Builder {
    /// A builder that adds to a context, and to a module of it if one is given.
    pub fn extending(cx: Context, module: Option<ModuleId>) -> Self {
        let definitions = module.map_or_else(Vec::new, |module| cx[module].to_vec());
        Self { cx, definitions, ..Self::default() }
    }

    /// The context and the module.
    pub fn finish(mut self) -> (Context, ModuleId) {
        let module = self.cx.list(self.definitions);
        (self.cx, module)
    }

    /// Adds a definition to the module.
    pub fn define(&mut self, kind: CdefKind) {
        self.define_annotated(kind, &[]);
    }

    /// Adds a definition that has attributes.
    pub fn define_annotated(&mut self, kind: CdefKind, annotations: &[Annotation]) {
        let annotations = self.cx.list(annotations.iter().copied());
        self.definitions.push(self.cx.add(Cdef { kind, annotations }));
    }

    /// Defines a function, which returns the value that `build` does.
    pub fn function<const N: usize>(
        &mut self,
        name: &str,
        parameters: [(&str, CtypId); N],
        result: CtypId,
        build: impl FnOnce(&mut Self, [CvalId; N]) -> CvalId,
    ) -> IdentId {
        let parameters = parameters.map(|(name, ty)| (self.source_name(name), ty));
        let arguments = parameters.map(|(name, ty)| self.add(Cval::Id(name, ty)));
        let body = self.body(|b| {
            let value = build(b, arguments);
            b.push(InstrKind::Return(value));
        });
        self.define_function(name, &parameters, result, body)
    }

    /// Defines a function with a finished body, and its signature.
    pub fn define_function(
        &mut self,
        name: &str,
        parameters: &[Binding],
        result: CtypId,
        body: BodyId,
    ) -> IdentId {
        let name = self.ident(name);
        let signature = Signature {
            name,
            type_variables: self.list([]),
            parameters: self.list(parameters.iter().map(|&(_, ty)| ty)),
            result,
            external_name: None,
        };
        self.define(CdefKind::Val(signature));
        let parameters = self.list(parameters.iter().map(|&(name, _)| name));
        self.define(CdefKind::Fundef(Function { name, return_via: None, parameters, body }));
        name
    }

    /// Gives the instructions that follow a location, or none.
    pub fn set_location(&mut self, location: Option<LocationId>) {
        self.location = location;
    }

    /// Gives the instructions that follow the location of a piece of Rust.
    pub fn locate(&mut self, rust: &std::panic::Location<'_>) {
        let file = self.text(rust.file());
        let start = Position { line: rust.line(), column: rust.column().saturating_sub(1) };
        self.location = Some(self.add(Location { file, start, end: start, inlined_at: None }));
    }

    /// Appends an instruction to the innermost open body.
    pub fn push(&mut self, kind: InstrKind) {
        self.instrs.push(self.cx.add(Instr { kind, location: self.location }));
    }

    /// Starts a nested body.
    pub fn open_body(&mut self) {
        self.body_starts.push(self.instrs.len());
    }

    /// Ends the innermost open body.
    pub fn close_body(&mut self) -> BodyId {
        let start = self.body_starts.pop().unwrap_or(0);
        self.cx.list(self.instrs.drain(start..))
    }

    /// The instructions that `build` pushes.
    pub fn body(&mut self, build: impl FnOnce(&mut Self)) -> BodyId {
        self.open_body();
        build(self);
        self.close_body()
    }

    /// A name that this builder has not given out before.
    pub fn fresh_name(&mut self) -> NameId {
        self.next_local += 1;
        self.cx.name(NameKind::Generated(self.next_local - 1))
    }

    /// Declares a local with a first value, and returns the value that reads it.
    pub fn local(&mut self, ty: CtypId, value: CvalId) -> CvalId {
        let name = self.fresh_name();
        self.push(InstrKind::Init(ty, name, Init::Cval(value)));
        self.add(Cval::Id(name, ty))
    }

    /// Stores to the variable that `variable` reads. Any other value has no place to store to,
    /// and the instruction is left for the verifier to refuse.
    pub fn assign(&mut self, variable: CvalId, value: CvalId) {
        let (name, ty) = match self[variable] {
            Cval::Id(name, ty) => (name, ty),
            _ => (self.source_name("not a variable"), self.add(Ctyp::Unit)),
        };
        let place = self.add(Clexp::Id(name, ty));
        self.push(InstrKind::Copy(place, value));
    }

    /// Calls, and returns one value for each of the `results` types.
    pub fn call(
        &mut self,
        callee: Callee,
        arguments: &[CvalId],
        results: &[CtypId],
    ) -> Vec<CvalId> {
        let (values, places): (Vec<_>, Vec<_>) =
            results.iter().map(|&ty| self.result_variable(ty)).unzip();
        let destination = match places[..] {
            [place] => Destination::One(place),
            _ => Destination::Several(self.list(places)),
        };
        let (type_arguments, arguments) = (self.list([]), self.list(arguments.iter().copied()));
        self.push(InstrKind::Funcall(Call { destination, callee, type_arguments, arguments }));
        values
    }

    fn result_variable(&mut self, ty: CtypId) -> (CvalId, ClexpId) {
        if self[ty] == Ctyp::Unit {
            return (self.unit(), self.add(Clexp::Void(ty)));
        }
        let name = self.fresh_name();
        self.push(InstrKind::Decl(ty, name));
        (self.add(Cval::Id(name, ty)), self.add(Clexp::Id(name, ty)))
    }

    /// `if condition { then }`.
    pub fn when(&mut self, condition: CvalId, then: impl FnOnce(&mut Self)) {
        let (then, otherwise) = (self.body(then), self.list([]));
        self.push(InstrKind::If(condition, then, otherwise));
    }

    /// `loop { body }`.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let body = self.body(body);
        self.push(InstrKind::Loop(body));
    }
}

impl Deref for Builder {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Context {
        &mut self.cx
    }
}
