//! What the verifier reports.

use std::fmt;

use hashbrown::HashMap;

use crate::*;

/// A broken rule. Names and types are spelled out, so that it outlives its context.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Problem {
    #[error("`{0}` is defined twice")]
    Redefined(String),
    #[error("unknown {kind} `{name}`{nearest}")]
    Unknown { kind: &'static str, name: String, nearest: Nearest },
    #[error("`{0}` contains itself, and Jib has no recursive types")]
    Recursive(String),
    #[error("type definitions nest deeper here than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("the function can run off its end")]
    RunsOffEnd,
    #[error("the function has no `val`")]
    NoSignature,
    #[error("expected {expected} {what}, found {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("expected {expected}, found {found}")]
    Mismatch { expected: String, found: String },
    #[error(transparent)]
    Type(#[from] TypeError),
    #[error("`{name}` is no {kind} of {ty}{nearest}")]
    NotPartOf { kind: &'static str, name: String, ty: String, nearest: Nearest },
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
    /// Only a warning: Sail emits it, and it has a meaning.
    #[error("a {found} is passed as a {expected}, and is converted")]
    Loose { expected: String, found: String },
}

impl Problem {
    pub(super) fn is_warning(&self) -> bool {
        matches!(self, Self::Loose { .. })
    }

    /// How the name that it is about may stand in the text, in either form.
    pub fn spellings(&self) -> Vec<String> {
        let (Self::Unknown { name, .. } | Self::NotPartOf { name, .. }) = self else {
            return Vec::new();
        };
        let mut encoded = String::new();
        let encoded = zencode::encode(name, &mut encoded).map(|()| encoded);
        encoded.into_iter().chain([name.clone()]).filter(|name| !name.is_empty()).collect()
    }

    pub(super) fn unknown(
        cx: &Context,
        kind: &'static str,
        name: IdentId,
        known: impl Iterator<Item = IdentId>,
    ) -> Self {
        Self::Unknown {
            kind,
            name: plain(cx, name),
            nearest: Nearest::among(cx, &cx[name].0, known),
        }
    }

    pub(super) fn mismatch(cx: &Context, expected: Ctyp, found: Ctyp) -> Self {
        let [expected, found] = [expected, found].map(|ty| cx.display(ty).to_string());
        Self::Mismatch { expected, found }
    }

    pub(super) fn not_part_of(
        cx: &Context,
        kind: &'static str,
        name: IdentId,
        ty: Ctyp,
        parts: impl Iterator<Item = IdentId>,
    ) -> Self {
        let nearest = Nearest::among(cx, &cx[name].0, parts);
        Self::NotPartOf { kind, name: plain(cx, name), ty: cx.display(ty).to_string(), nearest }
    }

    pub(super) fn check_count(
        what: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }
}

/// A name for a message, which has quotes of its own.
pub(crate) fn plain(cx: &Context, name: impl Into<Printable>) -> String {
    cx.display(name).to_string().trim_matches('`').to_owned()
}

/// The known names that are most like a wrong one. It displays as a suggestion, or as nothing.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Nearest(pub Vec<String>);

impl Nearest {
    /// Up to three of `known` that are a few edits from `wrong`.
    pub fn among(cx: &Context, wrong: &str, known: impl Iterator<Item = IdentId>) -> Self {
        let most = wrong.len().min(100) / 3 + 1;
        let candidates = known
            .filter(|&name| wrong.len() <= 100 && cx[name].0.len().abs_diff(wrong.len()) <= most);
        let scored = candidates.map(|name| (strsim::osa_distance(wrong, &cx[name].0), name));
        let mut near: Vec<_> =
            scored.filter(|&(distance, _)| (1..=most).contains(&distance)).collect();
        near.sort_by_key(|&(distance, _)| distance);
        Self(near.into_iter().take(3).map(|(_, name)| plain(cx, name)).collect())
    }
}

impl fmt::Display for Nearest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            Ok(())
        } else {
            write!(f, "; did you mean `{}`?", self.0.join("` or `"))
        }
    }
}

/// A [`Problem`] and where it is.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Violation {
    /// What is wrong.
    pub problem: Problem,
    /// The definition.
    pub cdef: CdefId,
    /// The instruction, unless the problem is with the definition itself.
    pub instr: Option<InstrId>,
    /// Where that instruction is among [`Context::instructions`] of the definition's body.
    pub position: Option<usize>,
    /// The definition and the source location, in words.
    pub place: String,
}

impl Violation {
    /// Places the problems of one definition.
    pub(super) fn all(
        cx: &Context,
        cdef: CdefId,
        problems: Vec<(Option<InstrId>, Problem)>,
    ) -> impl Iterator<Item = Self> {
        let body = cx[cdef].kind.body().filter(|_| !problems.is_empty());
        let positions: HashMap<_, _> =
            body.into_iter().flat_map(|body| cx.instructions(body)).zip(0..).collect();
        problems.into_iter().map(move |(instr, problem)| {
            let mut place = cx[cdef].kind.describe(cx);
            if let Some(location) = instr.and_then(|instr| cx[instr].location) {
                place += &format!(" at {}", cx.describe(Some(location)));
            }
            let position = instr.and_then(|instr| positions.get(&instr).copied());
            Self { problem, cdef, instr, position, place }
        })
    }

    /// Whether the module is valid all the same.
    pub fn is_warning(&self) -> bool {
        self.problem.is_warning()
    }
}

/// Every error in a module, in its order; never empty.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub struct Violations(pub Vec<Violation>);

impl Violations {
    pub(super) fn check(mut violations: Vec<Violation>) -> Result<(), Self> {
        violations.retain(|violation| !violation.is_warning());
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
