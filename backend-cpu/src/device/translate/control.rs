//! Instructions, and the control flow between them.

use cranelift_codegen::ir::{Block, InstBuilder};
use cranelift_frontend::Switch;
use jibe_ir::{BodyId, Case, CvalId, Init, InstrId, InstrKind, Label, Statement};
use jibe_kernel::{Failure, Result};

use super::Translator;
use crate::select::Select;

/// An instruction whose bodies are being translated.
pub(super) enum Construct {
    Block,
    /// An `if` or a `switch`: where each arm starts, and where they all go on.
    Choice {
        arms: Vec<Block>,
        merge: Block,
    },
    Loop {
        header: Block,
        after: Block,
    },
}

impl Translator<'_> {
    pub(super) fn body(&mut self, body: BodyId) -> Result<()> {
        let cx = self.cx;
        for statement in cx.statements(body) {
            match statement {
                Statement::Instr(instr) => {
                    self.location = cx[instr].location.or(self.location);
                    self.instruction(instr)?;
                    if cx[instr].kind.is_terminator() {
                        let unreachable = self.b.create_block();
                        self.enter(unreachable);
                    }
                }
                Statement::Arm(_, index) => self.open_arm(index),
                Statement::End(_) => self.close_construct(),
            }
        }
        self.fail(Failure::Other("the function ran off its end".to_owned()));
        Ok(())
    }

    fn instruction(&mut self, instr: InstrId) -> Result<()> {
        let cx = self.cx;
        match cx[instr].kind {
            InstrKind::Decl(ty, name) => {
                let zero = self.zero(cx[ty])?;
                self.declare(name, zero)?;
            }
            InstrKind::Init(ty, name, Init::Cval(value)) => {
                let value = self.value(value)?;
                self.declare(name, self.exactly(cx[ty], value)?)?;
            }
            InstrKind::Reset(ty, name) => {
                let zero = self.zero(cx[ty])?;
                self.assign(name, 0, zero)?;
            }
            InstrKind::Reinit(ty, name, value) => {
                let value = self.value(value)?;
                self.assign(name, 0, self.exactly(cx[ty], value)?)?;
            }
            InstrKind::Copy(place, value) => {
                let value = self.value(value)?;
                self.store(place, value)?;
            }
            InstrKind::Funcall(call) => self.call(call)?,
            InstrKind::Block(_) => self.constructs.push(Construct::Block),
            InstrKind::If(condition, ..) => {
                let (condition, arms) = (self.scalar(condition)?, self.open_choice(2));
                self.b.ins().brif(condition, arms[0], &[], arms[1], &[]);
            }
            InstrKind::Switch(value, cases, _) => self.switch(value, &cx[cases])?,
            InstrKind::Loop(_) => {
                let [header, after] = [(); 2].map(|()| self.b.create_block());
                self.b.ins().jump(header, &[]);
                self.b.switch_to_block(header);
                self.constructs.push(Construct::Loop { header, after });
            }
            kind @ (InstrKind::Break | InstrKind::Continue) => {
                let target = self.constructs.iter().rev().find_map(|open| match *open {
                    Construct::Loop { after, .. } if kind == InstrKind::Break => Some(after),
                    Construct::Loop { header, .. } => Some(header),
                    _ => None,
                });
                let target = target.ok_or_else(|| self.unsupported("a jump out of no loop"))?;
                self.b.ins().jump(target, &[]);
            }
            kind @ (InstrKind::Label(label) | InstrKind::Goto(label)) => {
                let block = self.label(label);
                self.b.ins().jump(block, &[]);
                if let InstrKind::Label(_) = kind {
                    self.b.switch_to_block(block);
                }
            }
            InstrKind::Jump(condition, label) => {
                let (condition, target) = (self.scalar(condition)?, self.label(label));
                let next = self.b.create_block();
                self.b.ins().brif(condition, target, &[], next, &[]);
                self.enter(next);
            }
            InstrKind::Return(value) => {
                self.value(value)?;
                self.end_invocation();
            }
            InstrKind::End(_) | InstrKind::Undefined(_) => self.end_invocation(),
            InstrKind::Exit(reason) => self.fail(Failure::Exit(cx[reason].0.to_string())),
            InstrKind::Clear(..) | InstrKind::Comment(_) => {}
            _ => {
                let text = cx.display(instr).to_string();
                let head = text.lines().next().unwrap_or_default();
                return Err(self.unsupported(format!("`{head}`")));
            }
        }
        Ok(())
    }

    fn switch(&mut self, value: CvalId, cases: &[Case]) -> Result<()> {
        let (value, arms) = (self.scalar(value)?, self.open_choice(cases.len() + 1));
        let mut switch = Switch::new();
        for (&(case, _), &arm) in cases.iter().zip(&arms) {
            let case = self.scalar(case)?;
            let case = self.constant(case).ok_or_else(|| self.unsupported("this case"))?.into();
            if !switch.entries().contains_key(&case) {
                switch.set_entry(case, arm);
            }
        }
        switch.emit(&mut self.b, value, arms[cases.len()]);
        Ok(())
    }

    fn open_choice(&mut self, count: usize) -> Vec<Block> {
        let arms: Vec<_> = (0..count).map(|_| self.b.create_block()).collect();
        self.constructs
            .push(Construct::Choice { arms: arms.clone(), merge: self.b.create_block() });
        arms
    }

    fn open_arm(&mut self, index: usize) {
        if let Some(&Construct::Choice { ref arms, merge }) = self.constructs.last() {
            let arm = arms[index];
            if index > 0 {
                self.b.ins().jump(merge, &[]);
            }
            self.enter(arm);
        }
    }

    fn close_construct(&mut self) {
        match self.constructs.pop() {
            Some(Construct::Choice { merge, .. }) => {
                self.b.ins().jump(merge, &[]);
                self.enter(merge);
            }
            Some(Construct::Loop { header, after }) => {
                self.b.ins().jump(header, &[]);
                self.b.seal_block(header);
                self.enter(after);
            }
            Some(Construct::Block) | None => {}
        }
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.b.create_block())
    }
}
