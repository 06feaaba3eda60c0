//! The expressions of conditions, log messages, watches and the console: a small part of Sail.

mod evaluate;
mod operators;
mod parse;

pub(crate) use self::evaluate::{Effects, Evaluator};
use self::operators::Binary;
use self::parse::{MAX_BYTES, MAX_TOKENS};

/// An expression, with its text.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    text: String,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Name(String),
    Number,
    String,
    /// A value in brackets, which only a type can give a meaning: `[1, 2]`, `{bits = 0x1}`, `(1, 2)`.
    Notation,
    /// Of a function or a constructor.
    Call(String, Vec<Expression>),
    Field(Box<Expression>, String),
    Index(Box<[Expression; 2]>),
    /// The bits, the highest index and the lowest.
    Slice(Box<[Expression; 3]>),
    Not(Box<Expression>),
    Negate(Box<Expression>),
    Binary(Binary, Box<[Expression; 2]>),
    Assign(Box<[Expression; 2]>),
}

/// Why an expression has no value.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("expected {expected}, and found {found}")]
    Syntax { expected: &'static str, found: String },
    #[error("an expression has at most {MAX_TOKENS} words and symbols, in {MAX_BYTES} bytes")]
    TooLong,
    #[error("nothing here is named {0:?}")]
    UnknownName(String),
    #[error("`{0}` has no part `{1}`")]
    NoSuchPart(String, String),
    #[error("`{0}` has no value here")]
    NoValue(String),
    #[error("`{0}` is not {1}")]
    Mistyped(String, &'static str),
    #[error("the type of `{0}` is not known; put it on the right of `==` or `=`")]
    Untyped(String),
    #[error("`{0}` would change the program's state, which is not allowed here")]
    Forbidden(String),
    #[error(transparent)]
    Failed(#[from] jibe_interp::Failure),
    #[error(transparent)]
    Model(#[from] jibe_interp::Error),
}

type Result<T> = std::result::Result<T, Error>;

impl Expression {
    fn mistyped(&self, expected: &'static str) -> Error {
        Error::Mistyped(self.text.clone(), expected)
    }
}
