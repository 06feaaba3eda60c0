//! The interpreter proper. Its frames are data, so it can be suspended at any depth.

use jibe_ir::{Context, IdentId, LocationId};
use jibe_kernel::Failure;
use smallvec::SmallVec;

use crate::code::{Code, FunctionId, Operand, Request, Root, Routine, RoutineId, Slot, Step};
use crate::convert::within;
use crate::world::Target;
use crate::{Trap, Value, World, apply};

/// Calls nest at most this deep.
pub const MAX_CALL_DEPTH: usize = 1_000_000;
/// Their locals are at most this many.
const MAX_STACK_SLOTS: usize = 1 << 25;

/// The failure of a call, while so many are open, for which there is no room.
pub fn calls_too_deep(open: usize) -> Failure {
    Failure::Other(format!("calls nest too deep, at {open}; the recursion may be endless"))
}

/// The failure of taking the payload of a union as that of another constructor.
pub fn wrong_constructor(cx: &Context, expected: IdentId) -> Failure {
    Failure::Other(format!("the value is no `{}`", cx[expected].0))
}

/// One thread of execution.
pub(crate) struct Machine<'code> {
    code: &'code Code,
    /// The slots of all frames. Those above the current frame hold stale values, which is harmless
    /// since a routine sets each slot before it reads it.
    pub(crate) stack: Vec<Value>,
    pub(crate) current: Activation<'code>,
    /// Each with the slot that awaits its callee's result.
    pub(crate) callers: Vec<(Activation<'code>, Slot)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Activation<'code> {
    pub(crate) routine: &'code Routine,
    pub(crate) next_step: usize,
    /// Where its slots start in the stack.
    pub(crate) base: usize,
}

/// Why a machine stopped.
pub(crate) enum Pause<'code> {
    /// It can go on after [`Machine::answer`].
    Request(&'code Request),
    Returned(Value),
}

impl<'code> Machine<'code> {
    /// `stack` is any vector, for its memory.
    pub(crate) fn new(
        code: &'code Code,
        routine: RoutineId,
        arguments: &[Value],
        mut stack: Vec<Value>,
    ) -> Result<Self, Failure> {
        let routine = code.routine(routine)?;
        stack.resize(stack.len().max(routine.slot_count).max(arguments.len()), Value::Unit);
        stack[..arguments.len()].clone_from_slice(arguments);
        Ok(Self {
            code,
            stack,
            current: Activation { routine, next_step: 0, base: 0 },
            callers: Vec::new(),
        })
    }

    pub(crate) fn into_stack(self) -> Vec<Value> {
        self.stack
    }

    pub(crate) fn run(&mut self, world: &mut World) -> Result<Pause<'code>, Failure> {
        loop {
            if let Some(pause) = self.run_until(world, |_| false)? {
                return Ok(pause);
            }
        }
    }

    /// Gives nothing if it halted before a step. The loop is compiled anew for each test, so a run
    /// that never halts does not pay for one.
    pub(crate) fn run_until(
        &mut self,
        world: &mut World,
        mut halts: impl FnMut(&Self) -> bool,
    ) -> Result<Option<Pause<'code>>, Failure> {
        while !halts(self) {
            let step = &self.current.routine.steps[self.current.next_step];
            self.current.next_step += 1;
            let read = |operand| self.read(world, operand);
            let (slot, value) = match *step {
                Step::Copy(slot, value) => (slot, read(value).clone()),
                Step::Apply(slot, op, ref operands) => match operands[..] {
                    [a] => (slot, apply(op, &[read(a)])?),
                    [a, b] => (slot, apply(op, &[read(a), read(b)])?),
                    _ => (slot, apply(op, &self.read_all(world, operands))?),
                },
                Step::ApplyWithin(slot, op, ref operands, size) => {
                    (slot, within(apply(op, &self.read_all(world, operands))?, size)?)
                }
                Step::Native(slot, native, ref operands) => {
                    (slot, self.call_native(world, native, operands)?)
                }
                Step::Convert(slot, value, ref conversion) => {
                    (slot, conversion.apply(read(value))?)
                }
                Step::Join(slot, ref parts) => {
                    (slot, Value::parts(parts.iter().map(|&part| read(part).clone())))
                }
                Step::Part(slot, whole, index) => match read(whole) {
                    Value::Parts(parts) => {
                        (slot, parts.get(index).ok_or(Failure::IndexOutOfRange)?.clone())
                    }
                    _ => return Err(Failure::Undefined),
                },
                Step::Wrap(slot, constructor, payload) => {
                    (slot, Value::union(constructor, read(payload).clone()))
                }
                Step::Unwrap(slot, constructor, union) => match read(union) {
                    Value::Union(union) if union.0 == constructor => (slot, union.1.clone()),
                    _ => return Err(wrong_constructor(&self.code.cx, constructor)),
                },
                Step::IsNot(slot, constructor, union) => (
                    slot,
                    Value::Bool(
                        !matches!(read(union), Value::Union(union) if union.0 == constructor),
                    ),
                ),
                Step::Store(root, ref path, value) => {
                    let value = read(value).clone();
                    if let (Root::Through(reference), []) = (root, &path[..])
                        && let Value::Ref(register) = *read(reference)
                    {
                        self.code.check_referent(register, &value)?;
                    }
                    *self.part_mut(world, root, path)? = value;
                    if !world.pinned.is_empty() {
                        world.restore_pinned();
                    }
                    continue;
                }
                Step::Goto(target) => {
                    self.go(world, target)?;
                    continue;
                }
                Step::JumpIf(condition, expected, target) => {
                    if matches!(*read(condition), Value::Bool(found) if found == expected) {
                        self.go(world, target)?;
                    }
                    continue;
                }
                Step::Switch(value, ref cases) => {
                    if let Some(&target) = cases.get(read(value)) {
                        self.go(world, target)?;
                    }
                    continue;
                }
                Step::Call(slot, function, ref arguments) => {
                    match self.call(world, slot, function, arguments)? {
                        Some(value) => (slot, value),
                        None => continue,
                    }
                }
                Step::Request(ref request) => return Ok(Some(Pause::Request(request))),
                Step::Return(value) => {
                    let value = read(value).clone();
                    let Some((caller, slot)) = self.callers.pop() else {
                        return Ok(Some(Pause::Returned(value)));
                    };
                    self.current = caller;
                    (slot, value)
                }
                Step::Fail(ref failure) => return Err(Failure::clone(failure)),
            };
            *self.slot(slot) = value;
        }
        Ok(None)
    }

    #[inline]
    fn go(&mut self, world: &mut World, target: usize) -> Result<(), Failure> {
        let from = std::mem::replace(&mut self.current.next_step, target);
        if target < from { world.deadline.tick() } else { Ok(()) }
    }

    /// The result, or nothing if the callee is now the current frame.
    #[inline]
    fn call(
        &mut self,
        world: &mut World,
        result: Slot,
        function: FunctionId,
        arguments: &[Operand],
    ) -> Result<Option<Value>, Failure> {
        let routine = match world.targets[function.0] {
            Target::Native(native) => return self.call_native(world, native, arguments).map(Some),
            Target::Routine(routine) => self.code.routine(routine)?,
            Target::Host(_) | Target::Missing => {
                let arguments: Vec<_> =
                    self.read_all(world, arguments).into_iter().cloned().collect();
                return world.call_host(self.code, function, &arguments).map(Some);
            }
        };
        let base = self.current.base + self.current.routine.slot_count;
        if self.callers.len() == MAX_CALL_DEPTH || base > MAX_STACK_SLOTS {
            return Err(calls_too_deep(self.callers.len()));
        }
        world.deadline.tick()?;
        self.stack.resize(self.stack.len().max(base + routine.slot_count), Value::Unit);
        for (index, &argument) in arguments.iter().enumerate() {
            self.stack[base + index] = self.read(world, argument).clone();
        }
        self.callers.push((self.current, result));
        self.current = Activation { routine, next_step: 0, base };
        Ok(None)
    }

    #[inline]
    fn call_native(
        &self,
        world: &mut World,
        native: crate::externs::Native,
        arguments: &[Operand],
    ) -> Result<Value, Failure> {
        let World { registers, outside, .. } = world;
        let read = |operand| self.read_among(registers, operand);
        match *arguments {
            [a] => native(outside, registers, &[read(a)]),
            [a, b] => native(outside, registers, &[read(a), read(b)]),
            [a, b, c] => native(outside, registers, &[read(a), read(b), read(c)]),
            _ => native(
                outside,
                registers,
                &arguments.iter().map(|&operand| read(operand)).collect::<Vec<_>>(),
            ),
        }
        .map_err(|failure| *failure)
    }

    fn part_mut<'a>(
        &'a mut self,
        world: &'a mut World,
        root: Root,
        path: &[usize],
    ) -> Result<&'a mut Value, Failure> {
        let whole = match root {
            Root::Slot(slot) => self.slot(slot),
            Root::Register(register) => &mut world[register],
            Root::Through(reference) => match *self.read(world, reference) {
                Value::Ref(register) => &mut world[register],
                _ => return Err(Failure::Undefined),
            },
        };
        whole.part_mut(path).ok_or(Failure::Undefined)
    }

    /// Gives the result of the request that the machine paused at.
    pub(crate) fn answer(&mut self, request: &Request, result: Value) {
        *self.slot(request.result) = result;
    }

    /// Of the step that it ran last.
    pub(crate) fn location(&self) -> Option<LocationId> {
        self.current.location()
    }

    pub(crate) fn trap(&self, failure: Failure) -> Trap {
        let (mut trap, callers) = (failure.into(), self.callers.iter().rev());
        for call in [&self.current].into_iter().chain(callers.map(|(caller, _)| caller)) {
            self.code.unwind(&mut trap, call.routine.definition, call.location());
        }
        trap
    }

    pub(crate) fn read_all<'a>(
        &'a self,
        world: &'a World,
        operands: &[Operand],
    ) -> SmallVec<[&'a Value; 3]> {
        operands.iter().map(|&operand| self.read(world, operand)).collect()
    }

    #[inline]
    pub(crate) fn read<'a>(&'a self, world: &'a World, operand: Operand) -> &'a Value {
        self.read_among(&world.registers, operand)
    }

    #[inline]
    fn read_among<'a>(&'a self, registers: &'a [Value], operand: Operand) -> &'a Value {
        match operand {
            Operand::Slot(Slot(index)) => &self.stack[self.current.base + index as usize],
            Operand::Constant(index) => &self.current.routine.constants[index as usize],
            Operand::Register(register) => &registers[register.0 as usize],
        }
    }

    #[inline]
    fn slot(&mut self, Slot(index): Slot) -> &mut Value {
        &mut self.stack[self.current.base + index as usize]
    }
}

impl Activation<'_> {
    fn location(&self) -> Option<LocationId> {
        self.routine.locations[self.next_step.checked_sub(1)?]
    }
}
