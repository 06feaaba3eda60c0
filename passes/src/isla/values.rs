//! Taking a value apart into instructions, without changing which of its parts fails first.

use jibe_ir::*;
use jibe_visit::Ir;

use super::{Externs, widen};
use crate::tree::*;

/// Well within what text can nest.
const MAX_DEPTH: u32 = MAX_NESTING / 2;

/// Lowers one instruction.
pub(super) struct Lowering<'a> {
    pub(super) cx: &'a mut Context,
    fresh: &'a mut Fresh,
    pub(super) declarations: &'a Declarations,
    pub(super) externs: &'a mut Externs,
    pub(super) location: Option<LocationId>,
    pub(super) out: Vec<InstrKind>,
    /// What has been lowered and is not used yet. The first `settled` of these cannot fail.
    pub(super) waiting: Vec<Operand>,
    settled: usize,
}

/// A value that Isla can evaluate.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) value: CvalId,
    pub(super) ty: Ctyp,
    pub(super) depth: u32,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(
        cx: &'a mut Context,
        fresh: &'a mut Fresh,
        declarations: &'a Declarations,
        externs: &'a mut Externs,
        location: Option<LocationId>,
    ) -> Self {
        Self {
            cx,
            fresh,
            declarations,
            externs,
            location,
            out: Vec::new(),
            waiting: Vec::new(),
            settled: 0,
        }
    }

    pub(super) fn value(&mut self, root: CvalId) -> Option<Operand> {
        let mut open = vec![(root, 0)];
        while let Some((value, done)) = open.pop() {
            if let Some(operand) = self.cx[value].operand(self.cx, done) {
                open.extend([(value, done + 1), (operand, 0)]);
                continue;
            }
            let operands = self.take(done);
            let lowered = self.node(value, operands)?;
            self.waiting.push(lowered);
        }
        self.take(1).pop()
    }

    /// The last so many of the waiting operands.
    pub(super) fn take(&mut self, count: usize) -> Vec<Operand> {
        let first = self.waiting.len() - count;
        self.settled = self.settled.min(first);
        self.waiting.split_off(first)
    }

    fn node(&mut self, value: CvalId, mut operands: Vec<Operand>) -> Option<Operand> {
        let cval = self.cx[value];
        let types = Vec::from_iter(operands.iter().map(|operand| operand.ty));
        let ty = self.cx.type_given(cval, &types).ok()?;
        if operands.iter().any(|operand| operand.depth >= MAX_DEPTH) {
            operands.iter_mut().for_each(|operand| *operand = self.atom(*operand));
        }
        match cval {
            Cval::Lit(literal, _) => return self.literal(Operand { value, ty, depth: 1 }, literal),
            Cval::Call(op, _) if !self.keeps(op, &mut operands) => {
                self.settle(&mut operands);
                return self.operator(op, &operands, ty);
            }
            Cval::Tuple(..) if !matches!(ty, Ctyp::Tup(_)) && !operands.is_empty() => {
                return self.sequence(operands, ty);
            }
            Cval::Struct(fields, _) => {
                let field = |&(name, _): &_| self.declarations.member(self.cx, ty, name);
                let due = Vec::from_iter(self.cx[fields].iter().map(field));
                self.convert_fields(&mut operands, &due);
            }
            _ => {}
        }
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        let values = Vec::from_iter(operands.iter().map(|operand| operand.value));
        Some(Operand { value: with_operands(self.cx, value, values), ty, depth })
    }

    fn convert_fields(&mut self, fields: &mut [Operand], due: &[Option<CtypId>]) {
        for (index, to) in due.iter().enumerate() {
            let Some(to) = to.map(|to| self.cx[to]) else { continue };
            fields[index] = self.retyped(fields[index], to);
            if changes_number(fields[index].ty, to) {
                fields.iter_mut().for_each(|field| *field = self.unfailing(*field));
                fields[index] = self.local(fields[index], to);
            }
        }
    }

    /// Computes the operands that can fail now, unless their order cannot matter.
    pub(super) fn settle(&mut self, operands: &mut [Operand]) {
        if operands.iter().filter(|operand| can_fail(self.cx, operand.value)).count() > 1 {
            operands.iter_mut().for_each(|operand| *operand = self.unfailing(*operand));
        }
    }

    pub(super) fn unfailing(&mut self, operand: Operand) -> Operand {
        if store_can_fail(self.cx, operand.value, operand.ty) {
            self.local(operand, operand.ty)
        } else {
            operand
        }
    }

    /// A variable or a literal, which can be used twice.
    pub(super) fn atom(&mut self, operand: Operand) -> Operand {
        if operand.depth == 1 { operand } else { self.local(operand, operand.ty) }
    }

    /// A new local that holds `first`.
    pub(super) fn local(&mut self, first: Operand, ty: Ctyp) -> Operand {
        let (id, name) = (self.cx.add(ty), self.fresh.name(self.cx));
        let first = self.retyped(first, ty);
        self.emit(InstrKind::Init(id, name, Init::Cval(first.value)));
        Operand { value: self.cx.add(Cval::Id(name, id)), ty, depth: 1 }
    }

    /// A new local, and its place.
    pub(super) fn declare(&mut self, ty: Ctyp) -> (Operand, ClexpId) {
        let (id, name) = (self.cx.add(ty), self.fresh.name(self.cx));
        self.emit(InstrKind::Decl(id, name));
        let value = self.cx.add(Cval::Id(name, id));
        (Operand { value, ty, depth: 1 }, self.cx.add(Clexp::Id(name, id)))
    }

    /// Calls an extern of the library, which is declared with unbounded types.
    pub(super) fn library(
        &mut self,
        external: &str,
        arguments: &[Operand],
        result: Ctyp,
    ) -> Operand {
        let unbounded = |ty: Ctyp| match ty {
            _ if ty.is_int() => Ctyp::Lint,
            _ if ty.is_bits() => Ctyp::Lbits,
            _ => ty,
        };
        let parameters = Vec::from_iter(arguments.iter().map(|argument| unbounded(argument.ty)));
        self.call_extern(external, arguments, &parameters, [unbounded(result), result])
    }

    /// `declared` is the type that the `val` gives, and `result` that of the new local.
    pub(super) fn call_extern(
        &mut self,
        external: &str,
        arguments: &[Operand],
        parameters: &[Ctyp],
        [declared, result]: [Ctyp; 2],
    ) -> Operand {
        let callee = Callee::Function(self.externs.name(self.cx, external, parameters, declared));
        let convert = |(&argument, &to)| self.argument(argument, to);
        let arguments = Vec::from_iter(arguments.iter().zip(parameters).map(convert));
        let (local, place) = self.declare(result);
        self.emit_call(place, callee, &arguments);
        local
    }

    /// The writer converts a number before it computes the arguments to its left, so that must not
    /// fail.
    pub(super) fn argument(&mut self, argument: Operand, to: Ctyp) -> Operand {
        let argument = self.retyped(argument, to);
        let ty = self.cx.type_of(argument.value).unwrap_or(argument.ty);
        if changes_number(ty, to) && store_can_fail(self.cx, argument.value, to) {
            return self.local(argument, to);
        }
        argument
    }

    pub(super) fn emit_call(&mut self, place: ClexpId, callee: Callee, arguments: &[Operand]) {
        let (destination, type_arguments) = (Destination::One(place), self.cx.list([]));
        let arguments = self.cx.list(arguments.iter().map(|argument| argument.value));
        self.emit(InstrKind::Funcall(Call { destination, callee, type_arguments, arguments }));
    }

    /// What is waiting was computed earlier, so what can fail of it must go first.
    pub(super) fn emit(&mut self, kind: InstrKind) {
        for index in std::mem::replace(&mut self.settled, self.waiting.len())..self.waiting.len() {
            self.waiting[index] = self.unfailing(self.waiting[index]);
        }
        self.out.push(kind);
    }
}

/// Whether a conversion changes how Isla holds the value.
fn changes_number(from: Ctyp, to: Ctyp) -> bool {
    (to.is_int() || to == Ctyp::Real) && widen(from) != widen(to) && !matches!(from, Ctyp::Poly(_))
}

fn with_operands(cx: &mut Context, value: CvalId, operands: Vec<CvalId>) -> CvalId {
    let mut cval = cx[value];
    if operands.iter().enumerate().all(|(index, &it)| cval.operand(cx, index) == Some(it)) {
        return value;
    }
    match &mut cval {
        Cval::Id(..) | Cval::Member(..) | Cval::Lit(..) => {}
        Cval::Tuple(list, _) | Cval::Call(_, list) => *list = cx.list(operands),
        Cval::Struct(fields, _) => {
            let named = Vec::from_iter(cx[*fields].iter().map(|field| field.0).zip(operands));
            *fields = cx.list(named);
        }
        Cval::CtorKind(whole, ..)
        | Cval::CtorUnwrap(whole, ..)
        | Cval::TupleMember(whole, _)
        | Cval::Field(whole, ..) => *whole = operands[0],
    }
    cx.add(cval)
}
