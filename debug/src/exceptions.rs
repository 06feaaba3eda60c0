//! The ways for a run to go wrong that the user can ask to stop at.

use jibe_interp::{Failure, Inspector};
use jibe_ir::{Condition, Context, Cval, CvalId, Flat, InstrKind, NameId, NameKind, Op};

use crate::source_map::{Body, SourceMap};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Filter {
    Throw,
    Uncaught,
    Assert,
    Match,
    /// Any other failure, such as an index out of range.
    Error,
}

impl Filter {
    pub(crate) const ALL: [Self; 5] =
        [Self::Throw, Self::Uncaught, Self::Assert, Self::Match, Self::Error];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Throw => "throw",
            Self::Uncaught => "uncaught",
            Self::Assert => "assert",
            Self::Match => "match",
            Self::Error => "error",
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Throw => "Every throw",
            Self::Uncaught => "Uncaught exceptions",
            Self::Assert => "Failed assertions",
            Self::Match => "Failed matches",
            Self::Error => "Other failures",
        }
    }

    /// Sail's `exit()` is no failure.
    pub(crate) fn of(failure: &Failure) -> Option<Self> {
        match failure {
            Failure::Assertion(_) => Some(Self::Assert),
            Failure::Exit(reason) if reason == "match" => Some(Self::Match),
            Failure::Exit(reason) if reason == "explicit" => None,
            _ => Some(Self::Error),
        }
    }
}

/// Whether the exception that was just thrown will reach a handler. One that has no case for it
/// throws it anew.
pub(crate) fn will_be_handled(inspector: &Inspector<'_>, map: &SourceMap) -> bool {
    let cx = inspector.model().context();
    inspector.frames().any(|(_, site)| handles(cx, map.body(site.routine), site.index + 1))
}

/// Jib has no trace of `try`, so this follows the jumps that a pending exception takes.
fn handles(cx: &Context, body: &Body, mut index: usize) -> bool {
    let is_flag = |name: NameId| cx[name].kind == NameKind::HaveException;
    for _ in &body.steps {
        let Some(step) = body.steps.get(index) else { return false };
        index = match step.flat {
            Flat::Jump(Condition::Always | Condition::Thrown, target) => target,
            Flat::Jump(Condition::Is(value, expected), target) => match truth_if_pending(cx, value)
            {
                Some(truth) if truth == expected => target,
                Some(_) => index + 1,
                None => return true,
            },
            Flat::Jump(Condition::Equal(..), _) => return true,
            Flat::Instr(instr) => match cx[instr].kind {
                InstrKind::End(_) | InstrKind::Return(_) | InstrKind::Undefined(_) => return false,
                kind if kind.assigned(cx).any(is_flag) => return true,
                _ => index + 1,
            },
            Flat::Forget(_) => index + 1,
        };
    }
    false
}

fn truth_if_pending(cx: &Context, condition: CvalId) -> Option<bool> {
    let truth = cx.fold_cval(condition, |cval, operands: &[bool]| match (cval, operands) {
        (Cval::Id(name, _), _) if cx[name].kind == NameKind::HaveException => Ok(true),
        (Cval::Call(Op::Not, _), &[truth]) => Ok(!truth),
        _ => Err(()),
    });
    truth.ok()
}
