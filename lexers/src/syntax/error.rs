//! What can be wrong with a definition.

use std::fmt;

/// A fault in a definition, and where it is.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{}{problem}", .place.as_ref().map_or(String::new(), |place| format!("{place}: ")))]
pub struct DefinitionError {
    /// The rule at fault, if it is one rule.
    pub place: Option<RulePlace>,
    /// What is wrong.
    pub problem: Problem,
}

/// A rule, where it was written.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct RulePlace {
    /// The name of its state.
    pub state: String,
    /// Its position there, from 0. People are shown one more.
    pub index: usize,
}

/// A kind of fault.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Problem {
    /// The text is not JSON in Monarch's shape, or the file cannot be read.
    #[error("{0}")]
    Malformed(String),
    /// A pattern, and why it is no regular expression.
    #[error("bad pattern /{0}/: {1}")]
    BadPattern(String, String),
    /// A kind of thing, and a name that none of that kind has.
    #[error("unknown {0} `{1}`")]
    Unknown(&'static str, String),
    /// A state is among its own rules.
    #[error("the state `{0}` includes itself")]
    IncludeCycle(String),
    /// The tokenizer would stay at one place for ever.
    #[error("the rule cannot advance: it matches no text, and is then tried again")]
    CannotAdvance,
    /// The actions of a rule do not fit the groups of its pattern.
    #[error("the pattern must be {0} groups in a row, one for each action, and no other group")]
    Groups(usize),
    /// Monarch has it, and Jibe does not.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A limit of the automata, and what it counts.
    #[error(
        "the definition needs more than {0} {1}; each pattern that can fail far from its start, \
         such as `<.*>`, may double them"
    )]
    TooComplex(usize, &'static str),
    /// A limit, and what it counts.
    #[error("the definition needs more than {0} {1}")]
    TooLarge(usize, &'static str),
}

impl Problem {
    pub(super) fn at(self, place: &RulePlace) -> DefinitionError {
        DefinitionError { place: Some(place.clone()), problem: self }
    }

    pub(super) fn unsupported(what: impl fmt::Display) -> Self {
        Self::Unsupported(what.to_string())
    }

    pub(super) fn check_limit(count: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        if count <= limit { Ok(()) } else { Err(Self::TooLarge(limit, what)) }
    }

    pub(super) fn check_growth(count: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        Self::check_limit(count, limit, what).map_err(|_| Self::TooComplex(limit, what))
    }
}

impl From<Problem> for DefinitionError {
    fn from(problem: Problem) -> Self {
        Self { place: None, problem }
    }
}

impl fmt::Display for RulePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "state `{}`, rule {}", self.state, self.index + 1)
    }
}
