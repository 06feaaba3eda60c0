//! The loops around an invocation: over workgroups, over phases, and over a workgroup's invocations.
//!
//! Barriers split a kernel into *phases*. Each invocation in turn runs to its next barrier, and
//! since all reach the same one, the next phase resumes them all from there.
//!
//! ```text
//! for group in first..end:
//!     phase = 0
//!     do: for local in 0..size: next = resume(phase)
//!     while (phase = next) != 0
//! ```

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, Switch};
use jibe_kernel::{Error, Result};

use super::Translator;
use crate::select::Select;

/// The most that workgroup memory and the locals that outlive a barrier can come to.
const MAX_SCRATCH_BYTES: u64 = 32 << 20;

pub(super) struct Group {
    size: u32,
    scratch: Value,
    pub(super) id: Value,
    pub(super) local: Value,
    phase: Value,
    next_group: Block,
    /// Takes `local` and `phase`, if a workgroup has several invocations.
    next_invocation: Block,
    /// Picks among `phases`, if there are barriers.
    dispatch: Option<Block>,
    phases: Vec<Block>,
    /// Takes the phase that the invocation waits for, or 0 if it has returned.
    pause: Block,
}

impl Group {
    /// Opens the loops, and leaves the builder where an invocation starts.
    pub(super) fn open(
        b: &mut FunctionBuilder<'_>,
        size: u32,
        has_barriers: bool,
        scratch: Value,
        first: Value,
    ) -> Self {
        let [next_group, next_invocation, start, pause] = [(); 4].map(|()| b.create_block());
        let (zero, id) = (b.ins().iconst(I32, 0), b.append_block_param(next_group, I32));
        b.ins().jump(next_group, &[first.into()]);
        b.switch_to_block(next_group);
        let (mut local, mut phase) = (zero, zero);
        if size > 1 {
            [local, phase] = [(); 2].map(|()| b.append_block_param(next_invocation, I32));
            b.ins().jump(next_invocation, &[zero.into(); 2]);
            b.switch_to_block(next_invocation);
        }
        let dispatch = has_barriers.then(|| b.create_block());
        b.ins().jump(dispatch.unwrap_or(start), &[]);
        b.switch_to_block(start);
        b.append_block_param(pause, I32);
        let phases = vec![start];
        Self {
            size,
            scratch,
            id,
            local,
            phase,
            next_group,
            next_invocation,
            dispatch,
            phases,
            pause,
        }
    }
}

impl Translator<'_> {
    pub(super) fn close_group(&mut self, end: Value) {
        let Group { size, id, local, phase, next_group, next_invocation, pause, .. } = self.group;
        self.enter(pause);
        if size > 1 {
            let (next_phase, zero) = (self.b.block_params(pause)[0], self.number(I32, 0));
            let next = self.b.ins().iadd_imm_u(local, 1);
            let has_more = self.compare(IntCC::UnsignedLessThan, next, size.into());
            self.repeat_if(has_more, next_invocation, [next, phase]);
            self.repeat_if(next_phase, next_invocation, [zero, next_phase]);
        }
        let next = self.b.ins().iadd_imm_u(id, 1);
        let has_more = self.b.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.repeat_if(has_more, next_group, [next]);
        self.leave(0);

        if let Some(dispatch) = self.group.dispatch {
            self.enter(dispatch);
            let mut switch = Switch::new();
            (1..).zip(&self.group.phases[1..]).for_each(|(n, &block)| switch.set_entry(n, block));
            switch.emit(&mut self.b, phase, self.group.phases[0]);
        }
    }

    fn repeat_if<const N: usize>(&mut self, condition: Value, header: Block, with: [Value; N]) {
        let after = self.b.create_block();
        self.b.ins().brif(condition, header, &with.map(Into::into), after, &[]);
        self.enter(after);
    }

    pub(super) fn barrier(&mut self) {
        if self.group.dispatch.is_some() {
            let resumed = self.b.create_block();
            self.pause(self.group.phases.len());
            self.group.phases.push(resumed);
            self.b.switch_to_block(resumed);
        }
    }

    /// Ends the current block.
    pub(super) fn end_invocation(&mut self) {
        self.pause(0);
    }

    fn pause(&mut self, next_phase: usize) {
        let next_phase = self.number(I32, next_phase as u128);
        self.b.ins().jump(self.group.pause, &[next_phase.into()]);
    }

    /// The address of so many bytes that the workgroup shares.
    pub(super) fn workgroup_memory(&mut self, bytes: u64) -> Result<Value> {
        let start = self.reserve(bytes)?;
        Ok(self.b.ins().iadd_imm_u(self.group.scratch, i64::from(start)))
    }

    /// So many bytes for each invocation, which it keeps from phase to phase.
    pub(super) fn private_memory(&mut self, bytes: u32) -> Result<Private> {
        let start = self.reserve(u64::from(bytes) * u64::from(self.group.size))?;
        Ok(Private { start, stride: bytes })
    }

    pub(super) fn private_address(&mut self, Private { start, stride }: Private) -> Value {
        let local = self.resize(self.group.local, I64);
        let offset = self.b.ins().imul_imm_u(local, i64::from(stride));
        let own = self.b.ins().iadd(self.group.scratch, offset);
        self.b.ins().iadd_imm_u(own, i64::from(start))
    }

    fn reserve(&mut self, bytes: u64) -> Result<u32> {
        let start = self.convention.scratch_bytes.next_multiple_of(8);
        let end = u64::from(start) + bytes;
        Error::check_limit("bytes of workgroup memory", end, MAX_SCRATCH_BYTES)?;
        self.convention.scratch_bytes = end as u32;
        Ok(start)
    }
}

/// An array in the scratch memory, with an element for each invocation.
#[derive(Clone, Copy)]
pub(super) struct Private {
    start: u32,
    stride: u32,
}
