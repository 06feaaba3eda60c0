//! Control flow at run time.

use jibe_ir::{Callee, Ctyp, Cval, InstrKind, Primitive};
use jibe_visit::Ir;

use super::{Val, Var, body, build, effect, emit};
use crate::{Parameter, Plain};

/// Runs `then` if the condition holds.
#[track_caller]
pub fn when(condition: Val<bool>, then: impl FnOnce()) {
    if_else(condition, then, || {});
}

/// Runs `then` if the condition holds, and `otherwise` if not.
#[track_caller]
pub fn if_else(condition: Val<bool>, then: impl FnOnce(), otherwise: impl FnOnce()) {
    let kind = InstrKind::If(condition.cval(), body(then), body(otherwise));
    emit(|b| b.push(kind));
}

/// Runs `round` once, and again for as long as it returns true.
///
/// The test is at the end because a driver that runs invocations in lockstep, as lavapipe does,
/// executes a round with no invocation active when a loop ends at its top.
#[track_caller]
pub fn repeat(round: impl FnOnce() -> Val<bool>) {
    let round = body(|| leave_if(!round()));
    emit(|b| b.push(InstrKind::Loop(round)));
}

/// Ends the innermost [`repeat`] or [`for_range`] at once, if the condition holds.
#[track_caller]
pub fn leave_if(condition: Val<bool>) {
    when(condition, || build(|b| b.push(InstrKind::Break)));
}

/// Runs `round` for each number from `start` up to, but not including, `end`.
#[track_caller]
pub fn for_range(
    start: impl Into<Val<u32>>,
    end: impl Into<Val<u32>>,
    round: impl FnOnce(Val<u32>),
) {
    let (start, end) = (start.into(), end.into());
    when(start.lt(end), || {
        let index = Var::new(start);
        repeat(|| {
            round(index.get());
            index.update(|index| index + 1);
            index.get().lt(end)
        });
    });
}

/// Fails the launch, with this message and this place, unless the condition holds.
#[track_caller]
pub fn assert(condition: Val<bool>, message: &str) {
    let message = build(|b| {
        let text = b.text(message);
        b.literal(jibe_ir::Literal::String(text), jibe_ir::Ctyp::String)
    });
    effect(Primitive::Assert, &[condition.cval(), message]);
}

/// Defines a Jib function beside the kernel, and returns the means to call it. Its body may use
/// only its own parameters.
pub fn function<A: Plain, R: Plain, const N: usize>(
    name: &str,
    define: impl FnOnce([Val<A>; N]) -> Val<R>,
) -> impl Fn([Val<A>; N]) -> Val<R> + Copy + 'static {
    let mut parameters = Vec::new();
    let declared = std::array::from_fn(|_| Val::declare(&mut parameters));
    let instrs = body(|| {
        let result = define(declared).cval();
        build(|b| b.push(InstrKind::Return(result)));
    });
    let result = R::ctyp();
    let callee = Callee::Function(build(|b| b.define_function(name, &parameters, result, instrs)));
    move |arguments| {
        let arguments = arguments.map(Val::cval);
        Val::new(build(|b| b.call(callee, &arguments, &[result]))[0])
    }
}

/// Calls a function [beside](crate::Kernel::beside) the kernel, which takes words and returns a
/// tuple of so many.
#[track_caller]
pub fn call_on_words(name: &str, arguments: &[Val<u32>], results: usize) -> Vec<Val<u32>> {
    let (word, arguments) = (u32::ctyp(), Vec::from_iter(arguments.iter().map(|it| it.cval())));
    let tuple = emit(|b| {
        let (callee, words) = (Callee::Function(b.ident(name)), b.list(vec![word; results]));
        let ty = b.add(Ctyp::Tup(words));
        b.call(callee, &arguments, &[ty])[0]
    });
    (0..results as u32).map(|index| Val::define(|_, _| Cval::TupleMember(tuple, index))).collect()
}
