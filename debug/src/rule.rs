//! What a breakpoint does when it is reached: its condition, its hit count and its log message.

use std::cmp::Ordering;
use std::num::NonZero;

use crate::expression::{self, Evaluator, Expression};

/// The three as the user wrote them. An empty text is none.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug, serde_derive::Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RuleText {
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum RuleError {
    #[error("in the condition: {0}")]
    Condition(expression::Error),
    #[error("in the log message: {0}")]
    Message(expression::Error),
    #[error("the hit count {0:?} is none of `N`, `== N`, `>= N`, `> N`, `<= N`, `< N` and `% N`")]
    HitCount(String),
}

pub(crate) struct Rule {
    condition: Option<Expression>,
    hit_test: Option<HitTest>,
    message: Option<Vec<Piece>>,
}

enum HitTest {
    /// The count may compare with the number in any of these ways.
    Compare(&'static [Ordering], u64),
    Every(NonZero<u64>),
}

enum Piece {
    Text(String),
    Value(Expression),
}

pub(crate) enum Verdict {
    Pass,
    Stop,
    Log(String),
    /// The condition has no value, which the user should see.
    Trouble(RuleError),
}

impl Rule {
    pub(crate) fn new(text: &RuleText) -> Result<Self, RuleError> {
        let [condition, hit_test, message] =
            [&text.condition, &text.hit_condition, &text.log_message]
                .map(|text| text.as_deref().filter(|text| !text.trim().is_empty()));
        let hit_test =
            hit_test.map(|it| HitTest::new(it).ok_or_else(|| RuleError::HitCount(it.to_owned())));
        Ok(Self {
            condition: condition.map(str::parse).transpose().map_err(RuleError::Condition)?,
            hit_test: hit_test.transpose()?,
            message: message.map(pieces).transpose().map_err(RuleError::Message)?,
        })
    }

    pub(crate) fn reads_variables(&self) -> bool {
        self.condition.is_some() || self.message.is_some()
    }

    /// A hit counts only if the condition holds.
    pub(crate) fn judge(&self, hits: &mut u64, evaluator: &mut Evaluator<'_, '_>) -> Verdict {
        match self.condition.as_ref().map_or(Ok(true), |condition| evaluator.holds(condition)) {
            Ok(true) => *hits += 1,
            Ok(false) => return Verdict::Pass,
            Err(error) => return Verdict::Trouble(RuleError::Condition(error)),
        }
        let show = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(expression) => match evaluator.place(expression) {
                Ok(place) => place.summary(evaluator.inspector),
                Err(error) => format!("<{error}>"),
            },
        };
        match &self.message {
            _ if self.hit_test.as_ref().is_some_and(|test| !test.passes(*hits)) => Verdict::Pass,
            Some(pieces) => Verdict::Log(pieces.iter().map(show).collect()),
            None => Verdict::Stop,
        }
    }
}

impl HitTest {
    fn new(text: &str) -> Option<Self> {
        use Ordering::*;
        let (symbol, number) = text.split_at(text.find(|it: char| it.is_ascii_digit())?);
        let number = number.trim().parse().ok()?;
        let orderings: &[_] = match symbol.trim() {
            "%" => return NonZero::new(number).map(Self::Every),
            "" | "=" | "==" => &[Equal],
            ">" => &[Greater],
            ">=" => &[Greater, Equal],
            "<" => &[Less],
            "<=" => &[Less, Equal],
            _ => return None,
        };
        Some(Self::Compare(orderings, number))
    }

    fn passes(&self, hits: u64) -> bool {
        match *self {
            Self::Compare(orderings, number) => orderings.contains(&hits.cmp(&number)),
            Self::Every(period) => hits % period == 0,
        }
    }
}

/// Braces hold an expression. One that is never closed is text.
fn pieces(mut message: &str) -> Result<Vec<Piece>, expression::Error> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = message.split_once('{')
        && let Some((expression, rest)) = rest.split_once('}')
    {
        pieces.extend([Piece::Text(text.to_owned()), Piece::Value(expression.parse()?)]);
        message = rest;
    }
    pieces.push(Piece::Text(message.to_owned()));
    Ok(pieces)
}
