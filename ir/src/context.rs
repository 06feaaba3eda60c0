//! The arenas of all of Jib's sorts, and shorthands for making common nodes.

use jibe_visit::{Arena, Interner, Ir, List};
use num_bigint::BigInt;

use crate::*;

/// Holds the nodes of any number of modules, and of any number of versions of each.
///
/// Types, names and payloads are hash-consed, so equal ones have equal ids. Values and instructions
/// are not: a pass that changes many of them would spend most of its time hashing.
#[derive(Clone, Default, Ir)]
pub struct Context {
    ident: Interner<Ident>,
    text: Interner<Text>,
    number: Interner<Number>,
    location: Interner<Location>,
    name: Interner<Name>,
    ctyp: Interner<Ctyp>,
    cval: Arena<Cval>,
    clexp: Arena<Clexp>,
    instr: Arena<Instr>,
    cdef: Arena<Cdef>,

    idents: Interner<List<IdentId>>,
    texts: Interner<List<TextId>>,
    names: Interner<List<NameId>>,
    ctyps: Interner<List<CtypId>>,
    members: Interner<List<(IdentId, CtypId)>>,
    bindings: Interner<List<Binding>>,
    annotations: Interner<List<Annotation>>,
    cvals: Arena<List<CvalId>>,
    fields: Arena<List<(IdentId, CvalId)>>,
    clexps: Arena<List<ClexpId>>,
    cases: Arena<List<Case>>,
    instrs: Arena<List<InstrId>>,
    cdefs: Arena<List<CdefId>>,
}

impl Context {
    /// An identifier.
    pub fn ident(&mut self, spelling: &str) -> IdentId {
        self.add(Ident(spelling.into()))
    }

    /// The identifier with this spelling, if any node has it.
    pub fn find_ident(&self, spelling: &str) -> Option<IdentId> {
        self.find(&Ident(spelling.into()))
    }

    /// A string.
    pub fn text(&mut self, text: &str) -> TextId {
        self.add(Text(text.into()))
    }

    /// An integer of any size.
    pub fn number(&mut self, value: impl Into<BigInt>) -> NumberId {
        self.add(Number(value.into()))
    }

    /// A name without an SSA number.
    pub fn name(&mut self, kind: NameKind) -> NameId {
        self.add(Name { kind, ssa: None })
    }

    /// A name from the source program.
    pub fn source_name(&mut self, spelling: &str) -> NameId {
        let ident = self.ident(spelling);
        self.name(NameKind::Source(ident))
    }

    /// `&(%vec(element))`, the type of a kernel's buffer.
    pub fn buffer_type(&mut self, element: CtypId) -> CtypId {
        let vector = self.add(Ctyp::Vector(element));
        self.add(Ctyp::Ref(vector))
    }

    /// A literal of the type `ty`.
    pub fn literal(&mut self, literal: Literal, ty: Ctyp) -> CvalId {
        let ty = self.add(ty);
        self.add(Cval::Lit(literal, ty))
    }

    /// A bit-vector literal.
    pub fn bits(&mut self, width: u32, value: impl Into<BigInt>) -> CvalId {
        let value = self.number(value);
        self.literal(Literal::Bits { width, value }, Ctyp::Fbits(width))
    }

    /// A `%i64` literal.
    pub fn int(&mut self, value: i64) -> CvalId {
        let value = self.number(value);
        self.literal(Literal::Int(value), Ctyp::Fint(64))
    }

    /// `true` or `false`.
    pub fn bool(&mut self, value: bool) -> CvalId {
        self.literal(Literal::Bool(value), Ctyp::Bool)
    }

    /// `()`.
    pub fn unit(&mut self) -> CvalId {
        self.literal(Literal::Unit, Ctyp::Unit)
    }

    /// The application of an operator.
    pub fn op(&mut self, op: Op, operands: impl IntoIterator<Item = CvalId>) -> CvalId {
        let operands = self.list(operands);
        self.add(Cval::Call(op, operands))
    }

    /// An instruction to stand in for `old`, whose location it inherits.
    pub fn replacement(&mut self, old: InstrId, kind: InstrKind) -> InstrId {
        self.add(Instr { kind, location: self[old].location })
    }

    /// The lowest number that no generated name under `root` has, nor any higher one.
    pub fn next_generated<N>(&self, root: jibe_visit::Id<N>) -> u32
    where
        Self: jibe_visit::Holds<N>,
    {
        let after = |name: NameId| match self[name].kind {
            NameKind::Generated(number) => number.saturating_add(1),
            _ => 0,
        };
        self.walk(root).ids::<Name>().map(after).max().unwrap_or(0)
    }
}
