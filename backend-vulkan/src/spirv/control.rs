//! Instructions, and the structured control flow between them.

use jibe_ir::{
    Atomic, BodyId, Call, Callee, Context, CvalId, Init, InstrId, InstrKind, Op as JibOp, Statement,
};
use jibe_kernel::Scalar::{Bits32, Bool};
use jibe_kernel::{Error, Failure, Result};
use rspirv::spirv::{Op, Word};

use super::{Header, Translator};

/// SPIR-V's universal limit on the nesting of control flow.
const MAX_NESTING: u64 = 1023;

/// An instruction whose bodies are being translated.
pub(super) enum Construct {
    Block,
    /// An `if`, or a `switch` as a chain of them: the merge blocks of the selections that are open,
    /// the tests that are still to come, and the block that runs if the last test failed.
    Choice {
        merges: Vec<Word>,
        tests: std::vec::IntoIter<Word>,
        otherwise: Option<Word>,
    },
    Loop(Loop),
}

pub(super) struct Loop {
    header: Word,
    next_round: Word,
    merge: Word,
}

impl Translator<'_> {
    pub(super) fn body(&mut self, body: BodyId) -> Result<()> {
        let cx = self.cx;
        for statement in cx.statements(body) {
            match statement {
                Statement::Instr(instr) => {
                    self.location = cx[instr].location;
                    self.instruction(instr)?;
                }
                Statement::Arm(..) => self.next_arm()?,
                Statement::End(_) => self.close_construct(),
            }
        }
        if !cx[body].last().is_some_and(|&last| cx[last].kind.is_terminator()) {
            self.fail(Failure::Other("the function ran off its end".to_owned()));
        }
        self.mark_unwritten_buffers();
        Ok(())
    }

    fn instruction(&mut self, instr: InstrId) -> Result<()> {
        let cx = self.cx;
        match cx[instr].kind {
            InstrKind::Decl(ty, _) if cx[ty].buffer_element(cx).is_some() => {}
            InstrKind::Decl(ty, name) => self.declare(name, cx[ty], None)?,
            InstrKind::Init(ty, name, Init::Cval(value)) => {
                let value = self.value(value)?;
                self.declare(name, cx[ty], Some(value))?;
            }
            InstrKind::Copy(place, value) => {
                let value = self.value(value)?;
                self.store(place, &value)?;
            }
            InstrKind::Reset(ty, name) => {
                let zero = self.zero(cx[ty])?;
                self.assign(name, 0, &zero)?;
            }
            InstrKind::Reinit(ty, name, value) if cx.type_of(value) == Ok(cx[ty]) => {
                let value = self.value(value)?;
                self.assign(name, 0, &value)?;
            }
            InstrKind::Funcall(call) => self.call(call)?,
            InstrKind::Block(_) => self.constructs.push(Construct::Block),
            InstrKind::If(condition, ..) => {
                let condition = self.scalar(condition)?;
                self.open_choice(vec![condition]);
            }
            InstrKind::Switch(value, cases, _) => {
                let tests = self.case_tests(value, cx[cases].iter().map(|&(case, _)| case))?;
                self.open_choice(tests);
            }
            InstrKind::Loop(body) => {
                let opened = self.open_loop();
                // An invocation may not leave a loop in which the others wait for it.
                if !has_collective(cx, body) {
                    self.break_after_failure(&opened);
                }
                self.constructs.push(Construct::Loop(opened));
            }
            kind @ (InstrKind::Break | InstrKind::Continue) => {
                let innermost = self.innermost_loop();
                let target = innermost.map(|open| {
                    if kind == InstrKind::Break { open.merge } else { open.next_round }
                });
                self.asm.terminate(Op::Branch, target);
            }
            InstrKind::Return(_) | InstrKind::End(_) | InstrKind::Undefined(_) => self.leave(),
            InstrKind::Exit(reason) => self.fail(Failure::Exit(cx[reason].0.to_string())),
            InstrKind::Clear(..) | InstrKind::Comment(_) => {}
            _ => {
                let text = cx.display(instr).to_string();
                return Err(
                    self.unsupported(format!("`{}`", text.lines().next().unwrap_or_default()))
                );
            }
        }
        Ok(())
    }

    fn case_tests(
        &mut self,
        value: CvalId,
        cases: impl Iterator<Item = CvalId>,
    ) -> Result<Vec<Word>> {
        let value = self.value(value)?;
        let test = |case| {
            let operands = [value.clone(), self.value(case)?];
            Ok(self.apply(JibOp::Eq, jibe_ir::Ctyp::Bool, &operands)?[0])
        };
        cases.map(test).collect()
    }

    fn open_choice(&mut self, tests: Vec<Word>) {
        self.constructs.push(Construct::Choice {
            merges: Vec::new(),
            tests: tests.into_iter(),
            otherwise: None,
        });
    }

    fn next_arm(&mut self) -> Result<()> {
        let depth = self.constructs.len();
        let Some(Construct::Choice { merges, tests, otherwise }) = self.constructs.last_mut()
        else {
            return Ok(());
        };
        if let Some(otherwise) = otherwise.take() {
            self.asm.terminate(Op::Branch, merges.last().copied());
            self.asm.begin_block(otherwise);
        }
        if let Some(test) = tests.next() {
            let [then, failed, merge] = [(); 3].map(|()| self.asm.id());
            self.asm.selection_merge(merge);
            self.asm.terminate(Op::BranchConditional, [test, then, failed]);
            self.asm.begin_block(then);
            merges.push(merge);
            *otherwise = Some(failed);
        }
        Error::check_limit(
            "levels of nested control flow",
            (depth + merges.len()) as u64,
            MAX_NESTING,
        )
    }

    fn open_loop(&mut self) -> Loop {
        let [header, body, next_round, merge] = [(); 4].map(|()| self.asm.id());
        self.asm.terminate(Op::Branch, [header]);
        self.asm.begin_block(header);
        self.asm.loop_merge(header, next_round, merge);
        self.asm.terminate(Op::Branch, [body]);
        self.asm.begin_block(body);
        self.has_loop = true;
        Loop { header, next_round, merge }
    }

    fn close_construct(&mut self) {
        match self.constructs.pop() {
            Some(Construct::Choice { merges, .. }) => merges.into_iter().rev().for_each(|merge| {
                self.asm.terminate(Op::Branch, [merge]);
                self.asm.begin_block(merge);
            }),
            Some(Construct::Loop(open)) => self.close_loop(&open, None),
            Some(Construct::Block) | None => {}
        }
    }

    fn close_loop(&mut self, open: &Loop, goes_on: Option<Word>) {
        self.asm.terminate(Op::Branch, [open.next_round]);
        self.asm.begin_block(open.next_round);
        match goes_on {
            Some(condition) => {
                self.asm.terminate(Op::BranchConditional, [condition, open.header, open.merge])
            }
            None => self.asm.terminate(Op::Branch, [open.header]),
        }
        self.asm.begin_block(open.merge);
    }

    /// After a failure the values are wrong, and a loop might never end.
    ///
    /// This exit also avoids a fault of lavapipe 22, which keeps a variable's value for an
    /// invocation that left a loop before its neighbours only if the loop's exits disagree on it.
    /// Each loop tests against a bound of its own, or the test of an outer loop would settle it.
    fn break_after_failure(&mut self, open: &Loop) {
        let asm = &mut self.asm;
        let (site, one, bound) =
            (asm.op(Op::Load, Bits32, [self.failed_site]), asm.word(1), asm.word(!open.header));
        let below_site = asm.op(Op::ISub, Bits32, [site, one]);
        let (has_failed, goes_on) = (asm.op(Op::ULessThan, Bool, [below_site, bound]), asm.id());
        asm.terminate(Op::BranchConditional, [has_failed, open.merge, goes_on]);
        asm.begin_block(goes_on);
    }

    fn innermost_loop(&self) -> Option<&Loop> {
        self.constructs.iter().rev().find_map(|construct| match construct {
            Construct::Loop(open) => Some(open),
            _ => None,
        })
    }

    fn fail(&mut self, failure: Failure) {
        let never = self.asm.constant(Bool, 0);
        self.check(never, failure);
        self.leave();
    }

    /// Reports the first failure, if there was one, and returns.
    fn leave(&mut self) {
        if self.has_loop {
            self.check_loops_were_whole();
        }
        let (site, is_well) = self.failed_so_far();
        let [report, merge] = [(); 2].map(|()| self.asm.id());
        self.asm.selection_merge(merge);
        self.asm.terminate(Op::BranchConditional, [is_well, merge, report]);
        self.asm.begin_block(report);
        self.buffers[0].is_written = true;
        let (status, index) =
            (self.buffers[0].clone(), self.asm.push_constant(Header::StatusIndex as u32));
        self.atomic(Atomic::Max, &status, index, site);
        self.asm.terminate(Op::Branch, [merge]);
        self.asm.begin_block(merge);
        self.asm.terminate(Op::Return, []);
    }

    /// lavapipe 22 gives an invocation 65,535 rounds for all its loops together, and after that
    /// silently ends each loop after one. So a last, short loop tells whether any was cut.
    fn check_loops_were_whole(&mut self) {
        let (rounds, [zero, one]) =
            (self.asm.variable(Bits32), [0, 1].map(|word| self.asm.word(word)));
        let expected = self.asm.push_constant(Header::ProbeRounds as u32);
        self.asm.store(rounds, zero);
        let probe = self.open_loop();
        let before = self.asm.op(Op::Load, Bits32, [rounds]);
        let after = self.asm.op(Op::IAdd, Bits32, [before, one]);
        self.asm.store(rounds, after);
        let goes_on = self.asm.op(Op::ULessThan, Bool, [after, expected]);
        self.close_loop(&probe, Some(goes_on));
        let ran = self.asm.op(Op::Load, Bits32, [rounds]);
        let is_whole = self.asm.op(Op::IEqual, Bool, [ran, expected]);
        self.check(is_whole, Failure::LoopCutShort);
    }
}

fn has_collective(cx: &Context, body: BodyId) -> bool {
    cx.instructions(body).any(|instr| match cx[instr].kind {
        InstrKind::Funcall(Call { callee: Callee::Primitive(primitive), .. }) => {
            primitive.is_collective()
        }
        _ => false,
    })
}
