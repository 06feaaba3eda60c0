//! The interpreter proper. Its frames are data, so it can be suspended at any depth.

use std::sync::Arc;

use jibe_ir::LocationId;
use jibe_kernel::Failure;
use smallvec::SmallVec;

use crate::code::{Code, Operand, Request, RoutineId, Slot, Step};
use crate::{Value, apply};

/// Calls nest at most this deep.
const MAX_CALL_DEPTH: usize = 100_000;

/// One thread of execution.
pub(crate) struct Machine<'code> {
    code: &'code Code,
    /// The slots of all frames.
    stack: Vec<Value>,
    current: Frame,
    /// Each with the slot that awaits its callee's result.
    callers: Vec<(Frame, Slot)>,
}

#[derive(Clone, Copy)]
struct Frame {
    routine: RoutineId,
    next_step: usize,
    /// Where its slots start in the stack.
    base: usize,
}

/// Why a machine stopped.
pub(crate) enum Pause<'code> {
    /// It can go on after [`Machine::answer`].
    Request(&'code Request),
    Returned,
}

impl<'code> Machine<'code> {
    pub(crate) fn new(code: &'code Code, routine: RoutineId, arguments: &[Value]) -> Self {
        let mut stack = arguments.to_vec();
        stack.resize(code.routines[routine.0].slot_count, Value::Unit);
        Self { code, stack, current: Frame { routine, next_step: 0, base: 0 }, callers: Vec::new() }
    }

    pub(crate) fn run(&mut self) -> Result<Pause<'code>, Failure> {
        let code = self.code;
        loop {
            let step = &code.routines[self.current.routine.0].steps[self.current.next_step];
            self.current.next_step += 1;
            match *step {
                Step::Copy(slot, value) => *self.slot(slot) = self.read(value).clone(),
                Step::Apply(slot, op, ref operands) => {
                    *self.slot(slot) = match operands[..] {
                        [a] => apply(op, &[self.read(a)]),
                        [a, b] => apply(op, &[self.read(a), self.read(b)]),
                        _ => apply(op, &self.read_all(operands)),
                    }?;
                }
                Step::Join(slot, ref parts) => {
                    *self.slot(slot) =
                        Value::parts(parts.iter().map(|&part| self.read(part).clone()));
                }
                Step::Part(slot, whole, index) => {
                    let Value::Parts(parts) = self.read(whole) else {
                        return Err(Failure::Undefined);
                    };
                    *self.slot(slot) = parts.get(index).ok_or(Failure::IndexOutOfRange)?.clone();
                }
                Step::SetPart(slot, ref path, value) => {
                    let value = self.read(value).clone();
                    *path.iter().try_fold(self.slot(slot), |whole, &index| match whole {
                        Value::Parts(parts) => {
                            Arc::make_mut(parts).get_mut(index).ok_or(Failure::IndexOutOfRange)
                        }
                        _ => Err(Failure::Undefined),
                    })? = value;
                }
                Step::Goto(target) => self.current.next_step = target,
                Step::JumpIf(condition, expected, target) => {
                    if matches!(*self.read(condition), Value::Bool(found) if found == expected) {
                        self.current.next_step = target;
                    }
                }
                Step::Call(result, routine, ref arguments) => {
                    self.call(result, routine, arguments)?
                }
                Step::Request(ref request) => return Ok(Pause::Request(request)),
                Step::Return(value) => {
                    let value = self.read(value).clone();
                    let Some((caller, result)) = self.callers.pop() else {
                        return Ok(Pause::Returned);
                    };
                    self.stack.truncate(self.current.base);
                    self.current = caller;
                    *self.slot(result) = value;
                }
                Step::Fail(ref failure) => return Err(Failure::clone(failure)),
            }
        }
    }

    fn call(
        &mut self,
        result: Slot,
        routine: RoutineId,
        arguments: &[Operand],
    ) -> Result<(), Failure> {
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err(Failure::Other(format!(
                "calls nest deeper than the limit of {MAX_CALL_DEPTH}"
            )));
        }
        let base = self.stack.len();
        for &argument in arguments {
            self.stack.push(self.read(argument).clone());
        }
        self.stack.resize(base + self.code.routines[routine.0].slot_count, Value::Unit);
        self.callers.push((self.current, result));
        self.current = Frame { routine, next_step: 0, base };
        Ok(())
    }

    /// Gives the result of the request that the machine paused at.
    pub(crate) fn answer(&mut self, request: &Request, result: Value) {
        *self.slot(request.result) = result;
    }

    /// Of the step that it ran last.
    pub(crate) fn location(&self) -> Option<LocationId> {
        let Frame { routine, next_step, .. } = self.current;
        self.code.routines[routine.0].locations[next_step.checked_sub(1)?]
    }

    pub(crate) fn read_all(&self, operands: &[Operand]) -> SmallVec<[&Value; 3]> {
        operands.iter().map(|&operand| self.read(operand)).collect()
    }

    #[inline]
    fn read(&self, operand: Operand) -> &Value {
        match operand {
            Operand::Slot(Slot(index)) => &self.stack[self.current.base + index as usize],
            Operand::Constant(index) => &self.code.constants[index as usize],
        }
    }

    #[inline]
    fn slot(&mut self, Slot(index): Slot) -> &mut Value {
        &mut self.stack[self.current.base + index as usize]
    }
}
