//! Reading nested instructions in order, without recursion.

use crate::{BodyId, Context, InstrId};

/// A step of [`Statements`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Statement {
    /// An instruction. If it has nested bodies, they follow.
    Instr(InstrId),
    /// The start of the instruction's body with this index; see [`crate::InstrKind::arm`].
    Arm(InstrId, usize),
    /// The end of the instruction's last body.
    End(InstrId),
}

/// The instructions of a body and of all that it nests. See [`Context::statements`].
pub struct Statements<'cx> {
    cx: &'cx Context,
    rest: &'cx [InstrId],
    /// The instructions whose bodies are being read.
    open: Vec<Open<'cx>>,
}

struct Open<'cx> {
    instr: InstrId,
    next_arm: usize,
    after: &'cx [InstrId],
}

impl Context {
    /// Reads `body` from top to bottom.
    pub fn statements(&self, body: BodyId) -> Statements<'_> {
        Statements { cx: self, rest: &self[body], open: Vec::new() }
    }

    /// Every instruction in `body`, nested ones too, from top to bottom.
    pub fn instructions(&self, body: BodyId) -> impl Iterator<Item = InstrId> {
        self.statements(body).filter_map(|statement| match statement {
            Statement::Instr(instr) => Some(instr),
            Statement::Arm(..) | Statement::End(_) => None,
        })
    }
}

impl Iterator for Statements<'_> {
    type Item = Statement;

    #[inline(always)]
    fn next(&mut self) -> Option<Statement> {
        let cx = self.cx;
        if let Some(&instr) = self.rest.split_off_first() {
            if cx[instr].kind.arm(cx, 0).is_some() {
                self.open.push(Open { instr, next_arm: 0, after: std::mem::take(&mut self.rest) });
            }
            return Some(Statement::Instr(instr));
        }
        let open = self.open.last_mut()?;
        let (instr, index) = (open.instr, open.next_arm);
        if let Some(body) = cx[instr].kind.arm(cx, index) {
            open.next_arm += 1;
            self.rest = &cx[body];
            return Some(Statement::Arm(instr, index));
        }
        self.rest = self.open.pop()?.after;
        Some(Statement::End(instr))
    }
}
