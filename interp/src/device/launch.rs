//! Running the invocations of a launch, and answering their primitives.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use hashbrown::HashMap;
use jibe_ir::Primitive;
use jibe_kernel::{Argument, Error, Failure, Result};

use super::Lowered;
use super::memory::{Cells, Epoch, HostMemory, Invocation};
use super::view::{Codec, View};
use crate::{Value, World};
use smallvec::SmallVec;

use crate::code::{Code, Request};
use crate::machine::{Machine, Pause};

pub(super) fn run(kernel: &Lowered, groups: u32, arguments: &[Argument]) -> Result<()> {
    let cx = &kernel.code.cx;
    if arguments.len() != kernel.parameters.len() {
        return Err(Error::Arguments("their number is wrong"));
    }
    let epoch = new_epoch();
    let (mut buffers, mut values) = (Vec::new(), Vec::new());
    for (&(_, ty), argument) in kernel.parameters.iter().zip(arguments) {
        let codec = |ty| Codec::new(cx, &kernel.code.declarations, cx[ty]);
        values.push(match (cx[ty].buffer_element(cx), argument) {
            (None, Argument::Value(bytes)) => codec(ty)?.decode(bytes),
            (Some(element), &Argument::Buffer(ref memory, length)) => {
                let memory = View::of_memory(memory)
                    .ok_or(Error::Arguments("a buffer is from another device"))?;
                buffers.push(View { memory, codec: codec(element)?, length, epoch });
                Value::Buffer(buffers.len() - 1)
            }
            _ => return Err(Error::Arguments("a buffer and a value are mixed up")),
        });
    }

    let rng = Rng::with_seed(kernel.interpreter.seed);
    let world = World::new(&kernel.code).map_err(unsupported)?;
    let mut launch =
        Launch { kernel, world, arguments: values, buffers, shared: HashMap::new(), rng };
    launch.shuffled(groups).into_iter().try_for_each(|group| launch.run_group(group))
}

fn new_epoch() -> Epoch {
    static LAST: AtomicU64 = AtomicU64::new(0);
    Epoch(LAST.fetch_add(1, Ordering::Relaxed) + 1)
}

struct Launch<'a> {
    kernel: &'a Lowered,
    world: World,
    arguments: Vec<Value>,
    /// The parameters, then the memory of the current workgroup.
    buffers: Vec<View<'a>>,
    /// The buffer that each call for workgroup memory made.
    shared: HashMap<*const Request, usize>,
    rng: Rng,
}

impl<'a> Launch<'a> {
    /// Runs each invocation to its next collective primitive, answers them all, and so on.
    fn run_group(&mut self, group: u32) -> Result<()> {
        let &Lowered { group_size, ref code, entry, .. } = self.kernel;
        let machines =
            (0..group_size).map(|_| Machine::new(code, entry, &self.arguments, Vec::new()));
        let mut machines: Vec<_> = machines.collect::<Result<_, _>>().map_err(unsupported)?;
        let parameter_count = self.buffers.len();
        loop {
            let mut waiting_at = vec![None; machines.len()];
            for local in self.shuffled(group_size) {
                let machine = &mut machines[local as usize];
                let paused = self.run_invocation(machine, group, local);
                waiting_at[local as usize] =
                    paused.map_err(|failure| self.failed(machine, failure))?;
            }
            let Some((first, request)) =
                (0..).zip(&waiting_at).find_map(|(local, at)| Some((local, (*at)?)))
            else {
                break;
            };
            if !waiting_at.iter().all(|at| at.is_some_and(|at| std::ptr::eq(at, request))) {
                let failure =
                    Failure::Other("some invocations of the workgroup did not get here".to_owned());
                return Err(self.failed(&machines[first], failure));
            }
            if request.primitive == Primitive::Barrier {
                let epoch = new_epoch();
                self.buffers[parameter_count..].iter_mut().for_each(|view| view.epoch = epoch);
            }
            for subgroup in
                machines.chunks_mut(self.kernel.interpreter.subgroup_size.max(1) as usize)
            {
                answer_together(subgroup, &self.world, request);
            }
        }
        self.buffers.truncate(parameter_count);
        self.shared.clear();
        Ok(())
    }

    /// The collective primitive that the invocation stopped at, unless it returned.
    fn run_invocation(
        &mut self,
        machine: &mut Machine<'a>,
        group: u32,
        local: u32,
    ) -> Result<Option<&'a Request>, Failure> {
        let who = Invocation(group.wrapping_mul(self.kernel.group_size).wrapping_add(local));
        let word = |word: u32| Value::Bits(32, word.into());
        while let Pause::Request(request) = machine.run(&mut self.world)? {
            use Value::{Bits, Bool, Buffer};
            let arguments: SmallVec<[_; 3]> = machine
                .read_all(&self.world, &request.arguments)
                .into_iter()
                .take(3)
                .cloned()
                .collect();
            let result = match (request.primitive, &arguments[..]) {
                (primitive, _) if primitive.is_collective() => return Ok(Some(request)),
                (Primitive::GroupId, _) => word(group),
                (Primitive::LocalId, _) => word(local),
                (Primitive::WorkgroupMemory(length), _) => {
                    Buffer(self.workgroup_memory(request, length)?)
                }
                (Primitive::Length, &[Buffer(buffer)]) => word(self.buffers[buffer].length),
                (Primitive::Load, &[Buffer(buffer), Bits(_, index)]) => {
                    self.buffers[buffer].load(index, who)?
                }
                (Primitive::Classify, &[Buffer(buffer), Bits(_, index), ..]) => {
                    self.buffers[buffer].classify(index, &request.sets, who)?
                }
                (Primitive::Store, &[Buffer(buffer), Bits(_, index), ref value]) => {
                    self.buffers[buffer].store(index, value, who).map(|()| Value::Unit)?
                }
                (Primitive::Atomic(op), &[Buffer(buffer), Bits(_, index), Bits(_, operand)]) => {
                    word(self.buffers[buffer].atomic(op, index, operand as u32, who)?)
                }
                (Primitive::Assert, [Bool(true), _]) => Value::Unit,
                (Primitive::Assert, [_, Value::String(message)]) => {
                    return Err(Failure::Assertion(String::from_utf8_lossy(message).into_owned()));
                }
                _ => return Err(Failure::Undefined),
            };
            machine.answer(request, result);
        }
        Ok(None)
    }

    fn workgroup_memory(&mut self, request: &Request, length: u32) -> Result<usize, Failure> {
        let buffer = *self.shared.entry(request).or_insert(self.buffers.len());
        if buffer == self.buffers.len() {
            let Code { cx, declarations, .. } = &self.kernel.code;
            let element = cx[request.element.ok_or(Failure::Undefined)?];
            let codec = Codec::new(cx, declarations, element)
                .map_err(|error| Failure::Other(error.to_string()))?;
            let cells = Cells::undefined(length as usize * codec.layout.size as usize);
            self.buffers.push(View {
                memory: Arc::new(HostMemory(cells.into())),
                codec,
                length,
                epoch: new_epoch(),
            });
        }
        Ok(buffer)
    }

    fn shuffled(&mut self, count: u32) -> Vec<u32> {
        let mut order: Vec<_> = (0..count).collect();
        self.rng.shuffle(&mut order);
        order
    }

    fn failed(&self, machine: &Machine<'_>, failure: Failure) -> Error {
        let Lowered { name, code, .. } = self.kernel;
        Error::Failed { kernel: name.clone(), place: code.cx.describe(machine.location()), failure }
    }
}

fn answer_together(subgroup: &mut [Machine<'_>], world: &World, request: &Request) {
    let operands = subgroup.iter().flat_map(|machine| machine.read_all(world, &request.arguments));
    let sum = operands.fold(0u32, |sum, operand| match *operand {
        Value::Bool(holds) => sum + u32::from(holds),
        Value::Bits(_, bits) => sum.wrapping_add(bits as u32),
        _ => sum,
    });
    for (lane, machine) in subgroup.iter_mut().enumerate() {
        let result = match request.primitive {
            Primitive::SubgroupAny => Value::Bool(sum != 0),
            Primitive::SubgroupSum => Value::Bits(32, sum.into()),
            Primitive::SubgroupElect => Value::Bool(lane == 0),
            _ => Value::Unit,
        };
        machine.answer(request, result);
    }
}

fn unsupported(failure: Failure) -> Error {
    Error::Device(failure.to_string())
}
