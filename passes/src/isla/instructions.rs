//! Stores, jumps and calls, in a flat body.

use jibe_ir::*;
use jibe_visit::Ir;

use super::values::{Lowering, Operand};
use crate::analysis::callee_name;

impl Lowering<'_> {
    /// Gives nothing if the instruction is to stay. `result` is the type that the body returns.
    pub(super) fn lower(mut self, kind: InstrKind, result: Option<Ctyp>) -> Option<Vec<InstrKind>> {
        self.instruction(kind, result)?;
        let out = std::mem::take(&mut self.out);
        // To Isla, a list that was only declared is poison.
        let initialise = |kind| match kind {
            InstrKind::Decl(ty, name) if matches!(self.cx[ty], Ctyp::List(_)) => {
                InstrKind::Init(ty, name, Init::Cval(self.empty_list(self.cx[ty]).value))
            }
            _ => kind,
        };
        Some(out.into_iter().map(initialise).collect())
    }

    fn instruction(&mut self, kind: InstrKind, result: Option<Ctyp>) -> Option<()> {
        let lowered = match kind {
            InstrKind::Init(ty, name, init) => {
                let value = match init {
                    Init::Cval(value) => value,
                    Init::Static(literal) => self.cx.add(Cval::Lit(literal, ty)),
                    Init::JsonKey(_) => return None,
                };
                let value = self.value_as(value, self.cx[ty])?;
                match self.last_call(value, self.cx[ty]) {
                    Some(call) => {
                        self.emit(InstrKind::Decl(ty, name));
                        let destination = Destination::One(self.cx.add(Clexp::Id(name, ty)));
                        InstrKind::Funcall(Call { destination, ..call })
                    }
                    None => InstrKind::Init(ty, name, Init::Cval(value.value)),
                }
            }
            InstrKind::Copy(place, value) => {
                let value = self.value(value)?;
                self.store(place, value)?
            }
            InstrKind::Reset(ty, name) | InstrKind::Reinit(ty, name, _) => {
                let undefined = self.cx.add(Cval::Lit(Literal::Undefined, ty));
                let value = kind.operands(self.cx).first().copied().unwrap_or(undefined);
                let place = self.cx.add(Clexp::Id(name, ty));
                return self.instruction(InstrKind::Copy(place, value), None);
            }
            InstrKind::Jump(condition, label) => {
                InstrKind::Jump(self.value(condition)?.value, label)
            }
            InstrKind::Return(value) => InstrKind::Return(self.value_as(value, result?)?.value),
            InstrKind::Funcall(call) => self.call(call)?,
            _ => kind,
        };
        self.emit(lowered);
        Some(())
    }

    fn value_as(&mut self, value: CvalId, ty: Ctyp) -> Option<Operand> {
        self.value(value).map(|value| self.retyped(value, ty))
    }

    fn store(&mut self, place: ClexpId, value: Operand) -> Option<InstrKind> {
        let ty = self.cx.type_of_place(place).ok()?;
        Some(match self.last_call(value, ty) {
            Some(call) => InstrKind::Funcall(Call { destination: Destination::One(place), ..call }),
            None => InstrKind::Copy(place, self.retyped(value, ty).value),
        })
    }

    /// Takes back the call that has just made `value`, if it can store to a `ty` just as well.
    fn last_call(&mut self, value: Operand, ty: Ctyp) -> Option<Call> {
        let [.., InstrKind::Decl(own, name), InstrKind::Funcall(call)] = self.out[..] else {
            return None;
        };
        let is_read = |&argument: &CvalId| self.cx.read_variables(argument).any(|it| it == name);
        let fits = value.ty == ty || (value.ty.is_bits() && ty == Ctyp::Lbits);
        if !fits
            || self.cx[value.value] != Cval::Id(name, own)
            || self.cx[call.arguments].iter().any(is_read)
        {
            return None;
        }
        self.out.truncate(self.out.len() - 2);
        Some(call)
    }

    fn call(&mut self, mut call: Call) -> Option<InstrKind> {
        let name = callee_name(&InstrKind::Funcall(call))?;
        let (parameters, result) = self.declarations.types_of_call(self.cx, call);
        let (values, widened) =
            (self.cx[call.arguments].to_vec(), self.externs.widened.get(&name).copied());
        for (index, &value) in values.iter().enumerate() {
            let mut argument = self.value(value)?;
            if let Some(to) = parameters.get(index).copied().flatten() {
                let due = widened.map_or(to, |it| self.cx[self.cx[it.parameters][index]]);
                argument = self.argument(argument, to);
                if due != to {
                    argument = self.unfailing(Operand { ty: to, ..argument });
                }
                argument = Operand { ty: due, ..self.argument(argument, due) };
            }
            self.waiting.push(argument);
        }
        let mut arguments = self.take(values.len());
        let Destination::One(place) = call.destination else { return None };
        let ty = self.cx.type_of_place(place).ok()?;
        let is_declared = self.declarations.signatures.contains_key(&name);
        let builtin = Builtin::named(&self.cx[name].0).filter(|_| !is_declared);
        if let Some(value) =
            builtin.and_then(|builtin| self.builtin(builtin, call, &mut arguments, ty))
        {
            return self.store(place, value);
        }
        if !arguments.iter().map(|argument| argument.value).eq(values) {
            call.arguments = self.cx.list(arguments.iter().map(|argument| argument.value));
        }
        if self
            .declarations
            .signatures
            .get(&name)
            .is_none_or(|it| self.cx[it.type_variables].is_empty())
        {
            call.type_arguments = self.cx.list([]);
        }
        // The result must still fit the type that was declared for it.
        if let Some(narrow) =
            result.filter(|&it| widened.is_some_and(|wide| self.cx[wide.result] != it))
        {
            call.callee = Callee::Function(name);
            if narrow != ty {
                let (local, own) = self.declare(narrow);
                self.emit(InstrKind::Funcall(Call { destination: Destination::One(own), ..call }));
                return Some(InstrKind::Copy(place, local.value));
            }
        }
        Some(InstrKind::Funcall(call))
    }

    /// The result, if an extern has to give it.
    fn builtin(
        &mut self,
        builtin: Builtin,
        call: Call,
        arguments: &mut [Operand],
        ty: Ctyp,
    ) -> Option<Operand> {
        match (builtin, &mut *arguments) {
            (Builtin::Cons, &mut [head, tail]) if !self.cx[call.type_arguments].is_empty() => {
                Some(self.cons(head, tail))
            }
            // Isla's own works only on a `%vec` that was just declared.
            (Builtin::VectorInit, &mut [length]) => self.new_vector(length, ty),
            (Builtin::UpdateBits, [_, index, _]) => {
                *index = self.retyped(*index, Ctyp::Fint(64));
                if index.ty == Ctyp::Fint(64) {
                    return None;
                }
                self.settle(arguments);
                Some(self.library("vector_update", arguments, ty))
            }
            _ => None,
        }
    }
}
