//! The rule that a function does not run off its end.

use crate::*;

/// Whether some path through an otherwise valid body gets past its end with no exception pending.
pub(super) fn can_run_off_end(cx: &Context, body: BodyId) -> bool {
    if cx[body].last().is_some_and(|&last| cx[last].kind.is_terminator()) {
        return false;
    }
    let steps = cx.flatten(body, false);
    let (end, mut is_reached, mut pending) = (steps.len(), vec![false; steps.len() + 1], vec![0]);
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_reached[index], true) || index == end {
            continue;
        }
        match steps[index].0 {
            Flat::Jump(Condition::Always, target) => pending.push(target),
            Flat::Jump(Condition::Thrown, target) if target == end => pending.push(index + 1),
            Flat::Jump(_, target) => pending.extend([target, index + 1]),
            // The next step goes to the handler.
            Flat::Instr(instr) if matches!(cx[instr].kind, InstrKind::Throw(_)) => {
                let is_handled = !matches!(steps[index + 1].0, Flat::Jump(_, to) if to == end);
                pending.extend(is_handled.then_some(index + 1));
            }
            Flat::Instr(instr) if cx[instr].kind.is_terminator() => {}
            Flat::Instr(_) | Flat::Forget(_) => pending.push(index + 1),
        }
    }
    is_reached[end]
}
