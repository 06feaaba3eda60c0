//! What the verifier reports.

use std::fmt;

use crate::*;

/// A broken rule. Names and types are spelled out, so that it outlives its context.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Problem {
    #[error("`{0}` is defined twice")]
    Redefined(String),
    #[error("unknown {kind} `{name}`")]
    Unknown { kind: &'static str, name: String },
    #[error("the function has no `val`")]
    NoSignature,
    #[error("expected {expected} {what}, found {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("expected {expected}, found {found}")]
    Mismatch { expected: String, found: String },
    #[error(transparent)]
    Type(#[from] TypeError),
    #[error("`{name}` is no {kind} of {ty}")]
    NotPartOf { kind: &'static str, name: String, ty: String },
    #[error("the literal does not fit {0}")]
    Literal(String),
    #[error("there is no loop around this instruction")]
    OutsideLoop,
    #[error("there is no function to return from")]
    OutsideFunction,
    #[error("`{0}` must be a constant")]
    NotConstant(String),
    #[error("two cases have the value `{0}`")]
    RepeatedCase(String),
    #[error("some invocations of a workgroup may not reach this `${0}`")]
    Divergent(&'static str),
}

impl Problem {
    pub(super) fn unknown(cx: &Context, kind: &'static str, name: impl Into<Printable>) -> Self {
        Self::Unknown { kind, name: cx.display(name).to_string() }
    }

    pub(super) fn mismatch(cx: &Context, expected: Ctyp, found: Ctyp) -> Self {
        let [expected, found] = [expected, found].map(|ty| cx.display(ty).to_string());
        Self::Mismatch { expected, found }
    }

    pub(super) fn not_part_of(cx: &Context, kind: &'static str, name: IdentId, ty: Ctyp) -> Self {
        Self::NotPartOf { kind, name: cx.display(name).to_string(), ty: cx.display(ty).to_string() }
    }

    pub(super) fn check_count(
        what: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }
}

/// A [`Problem`] and where it is.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Violation {
    /// What is wrong.
    pub problem: Problem,
    /// The instruction, unless the problem is with the definition itself.
    pub instr: Option<InstrId>,
    /// The definition and the source location, in words.
    pub place: String,
}

impl Violation {
    pub(super) fn new(
        cx: &Context,
        kind: CdefKind,
        instr: Option<InstrId>,
        problem: Problem,
    ) -> Self {
        let named = |name: Printable| format!("`{}`", cx.display(name));
        let mut place = match kind {
            CdefKind::Register(name, ..) => named(name.into()),
            CdefKind::Type(definition) => named(definition.name().into()),
            CdefKind::Val(Signature { name, .. })
            | CdefKind::Fundef(Function { name, .. })
            | CdefKind::Startup(name, _)
            | CdefKind::Finish(name, _) => named(name.into()),
            CdefKind::Let(number, ..) => format!("`let {number}`"),
            CdefKind::Pragma(..) => "a pragma".to_owned(),
        };
        if let Some(location) = instr.and_then(|instr| cx[instr].location) {
            place += &format!(" at {}", cx.describe(Some(location)));
        }
        Self { problem, instr, place }
    }
}

/// Everything that is wrong with a module, in its order; never empty.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub struct Violations(pub Vec<Violation>);

impl Violations {
    pub(super) fn check(violations: Vec<Violation>) -> Result<(), Self> {
        if violations.is_empty() { Ok(()) } else { Err(Self(violations)) }
    }
}

impl fmt::Display for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, Violation { problem, place, .. })| {
            write!(f, "{}in {place}: {problem}", if index == 0 { "" } else { "\n" })
        })
    }
}
