//! From a verified body to a [`Routine`].

use hashbrown::HashMap;
use jibe_ir::*;
use jibe_kernel::Failure;

use crate::code::{
    Code, FunctionId, Operand, Operands, Request, Root, Routine, RoutineId, Slot, Step,
};
use crate::observe::Outline;
use crate::slots::{self, Slots};
use crate::{Conversion, Register, Value, externs};

type Result<T> = std::result::Result<T, Failure>;

/// So many declarations can wait for the store that makes their default values needless.
const MAX_WAITING: usize = 16;

pub(crate) fn routine(code: &Code, id: RoutineId) -> Result<Routine> {
    let (definition, outline) = (code.cx[code.definition(id)].kind, Outline::default());
    let (steps, locations, constants, slots, defaults, waiting, temporaries) = Default::default();
    let routine = Routine { id, definition, steps, locations, constants, slot_count: 0, outline };
    let mut lowering = Lowering {
        code,
        routine,
        slots,
        defaults,
        waiting,
        temporaries,
        result_slot: None,
        used: 0,
        location: None,
        result: Ctyp::Unit,
    };
    if let CdefKind::Fundef(function) = definition {
        let cx = &code.cx;
        lowering.result = code
            .declarations
            .signatures
            .get(&function.name)
            .map_or(Ctyp::Unit, |val| cx[val.result]);
        cx[function.parameters].iter().for_each(|&name| lowering.slots.parameter(name));
        if let Some(name) = function.return_via {
            lowering.slots.local(name, lowering.result);
        }
    }
    lowering.body(
        definition.body().map(|body| code.cx.flatten(body, code.has_throws)).unwrap_or_default(),
    )?;
    Ok(lowering.routine)
}

struct Lowering<'a> {
    code: &'a Code,
    routine: Routine,
    slots: Slots,
    /// That of `return`, once it is used.
    result_slot: Option<Slot>,
    defaults: HashMap<Ctyp, Operand>,
    /// Locals that were declared, and whose default values are not stored yet.
    waiting: Vec<(Slot, Operand)>,
    /// Each instruction starts again with the first of these; `used` is how many it has taken.
    temporaries: Vec<Slot>,
    used: usize,
    location: Option<LocationId>,
    result: Ctyp,
}

/// An operand and its type.
type Typed = (Operand, Ctyp);

impl Lowering<'_> {
    fn body(&mut self, body: FlatBody) -> Result<()> {
        let (mut starts, mut declared) = (Vec::with_capacity(body.len() + 1), Vec::new());
        for (&(step, location), origin) in body.iter().zip(slots::origins(&body)) {
            self.slots.advance(starts.len(), origin);
            if origin.is_some() || self.waiting.len() == MAX_WAITING {
                self.store_defaults(|_| true);
            }
            starts.push(self.routine.steps.len());
            (self.location, self.used) = (location.or(self.location), 0);
            match step {
                Flat::Instr(instr) => self.instruction(instr)?,
                Flat::Jump(condition, target) => self.jump(condition, target)?,
                Flat::Forget(name) => self.slots.forget(name),
            }
            if let (true, Flat::Instr(instr)) = (self.code.is_observed, step) {
                let name = self.code.cx[instr].kind.declared();
                declared.extend(name.and_then(|name| self.slots.find(name)));
            }
        }
        starts.push(self.routine.steps.len());

        let mut prologue = Vec::new();
        for (slot, ty) in std::mem::take(&mut self.slots.read_unset) {
            prologue.push(Step::Copy(slot, self.default_of(ty)?));
        }
        starts.iter_mut().for_each(|start| *start += prologue.len());
        for step in &mut self.routine.steps {
            let place = |target: &mut usize| *target = starts[*target];
            match step {
                Step::Goto(target) | Step::JumpIf(_, _, target) => place(target),
                Step::Switch(_, cases) => cases.values_mut().for_each(place),
                _ => {}
            }
        }
        self.routine.locations.splice(..0, prologue.iter().map(|_| None));
        self.routine.steps.splice(..0, prologue);
        self.routine.slot_count = self.slots.count();

        // A verified function gets here only with an exception.
        self.default_of(self.result).map(|value| self.push(Step::Return(value)))?;
        if self.code.is_observed {
            self.routine.outline = Outline::new(self.code, &self.routine, &body, starts, &declared);
        }
        Ok(())
    }

    fn jump(&mut self, condition: Condition, target: usize) -> Result<()> {
        let cx = &self.code.cx;
        self.store_defaults(|_| true);
        let step = match condition {
            Condition::Always => Step::Goto(target),
            Condition::Is(value, expected) => match cx[value] {
                Cval::Call(Op::Not, operands) => {
                    Step::JumpIf(self.value(cx[operands][0])?.0, !expected, target)
                }
                _ => Step::JumpIf(self.value(value)?.0, expected, target),
            },
            // The jumps of one `switch` come together, and its last goes to the default.
            Condition::Equal(value, case) if let Some(case) = Value::of_constant(cx, cx[case]) => {
                if let Some(Step::Switch(_, cases)) = self.routine.steps.last_mut() {
                    cases.entry(case).or_insert(target);
                    return Ok(());
                }
                Step::Switch(self.value(value)?.0, Box::new([(case, target)].into()))
            }
            Condition::Equal(a, b) => {
                let operands = [self.value(a)?.0, self.value(b)?.0].into_iter().collect();
                Step::JumpIf(self.compute(|slot| Step::Apply(slot, Op::Eq, operands)), true, target)
            }
            Condition::Thrown => {
                Step::JumpIf(Operand::Register(Register::HAVE_EXCEPTION), true, target)
            }
        };
        self.push(step);
        Ok(())
    }

    fn instruction(&mut self, instr: InstrId) -> Result<()> {
        let cx = &self.code.cx;
        match cx[instr].kind {
            InstrKind::Decl(ty, name) => {
                let (slot, default) = (self.slots.local(name, cx[ty]), self.default_of(cx[ty])?);
                self.slots.note_store(slot);
                self.waiting.push((slot, default));
            }
            InstrKind::Init(ty, name, Init::Cval(value)) => {
                let (value, slot) = (self.value_as(value, cx[ty])?, self.slots.local(name, cx[ty]));
                self.assign(Root::Slot(slot), value);
            }
            InstrKind::Init(ty, name, Init::Static(literal)) => {
                let (value, slot) = (
                    self.node(Cval::Lit(literal, ty), cx[ty], &[])?,
                    self.slots.local(name, cx[ty]),
                );
                self.assign(Root::Slot(slot), value);
            }
            InstrKind::Reset(ty, name) => {
                let (root, value) = (self.root(name), self.default_of(cx[ty])?);
                self.assign(root, value);
            }
            InstrKind::Reinit(ty, name, value) => {
                let (value, root) = (self.value_as(value, cx[ty])?, self.root(name));
                self.assign(root, value);
            }
            InstrKind::Copy(place, value) => {
                self.value(value).and_then(|value| self.store(place, value))?
            }
            InstrKind::Funcall(call) => self.call(call)?,
            InstrKind::Return(value) => {
                self.value_as(value, self.result).map(|value| self.push(Step::Return(value)))?
            }
            InstrKind::End(name) => {
                let value = self.read(name);
                self.push(Step::Return(value));
            }
            InstrKind::Undefined(_) => {
                self.default_of(self.result).map(|value| self.push(Step::Return(value)))?
            }
            InstrKind::Throw(exception) => {
                let (exception, place) =
                    (self.value(exception)?.0, Value::string(cx.describe(cx[instr].location)));
                self.assign(Root::Register(Register::CURRENT_EXCEPTION), exception);
                for (register, value) in [
                    (Register::HAVE_EXCEPTION, Value::Bool(true)),
                    (Register::THROW_LOCATION, place),
                ] {
                    let value = self.constant(value);
                    self.assign(Root::Register(register), value);
                }
            }
            InstrKind::Exit(reason) => {
                self.push(Step::Fail(Box::new(Failure::Exit(cx[reason].0.to_string()))))
            }
            _ => self.push(Step::Fail(Box::new(Failure::Other(format!(
                "`{}` has no meaning here",
                cx.display(instr).to_string().trim()
            ))))),
        }
        Ok(())
    }

    fn call(&mut self, call: Call) -> Result<()> {
        let (code, cx) = (self.code, &self.code.cx);
        let places = call.destination.places(cx);
        let own_type =
            places.first().and_then(|&place| cx.type_of_place(place).ok()).unwrap_or(Ctyp::Unit);
        let (parameters, ty) = code.declarations.types_of_call(cx, call);
        let mut arguments = Operands::new();
        for (index, &argument) in cx[call.arguments].iter().enumerate() {
            let (value, from) = self.value(argument)?;
            let to = parameters.get(index).copied().flatten().unwrap_or(from);
            arguments.push(self.converted((value, from), to));
        }
        let result = match call.callee {
            Callee::Primitive(primitive) => {
                let element = own_type.buffer_element(cx);
                let sets = cx[call.arguments].iter().filter_map(|&set| ByteSet::from_cval(cx, set));
                let sets = sets.collect();
                self.compute(|result| {
                    Step::Request(Box::new(Request { primitive, arguments, result, element, sets }))
                })
            }
            Callee::Function(name) if code.declarations.constructors.contains_key(&name) => {
                self.compute(|slot| Step::Wrap(slot, name, arguments[0]))
            }
            _ if let Some(function) = code.callee(call.callee) => self.invoke(function, arguments),
            Callee::Function(name) | Callee::Extern(_, name) => {
                self.builtin(&cx[name].0, arguments, own_type)?
            }
        };
        if let (Destination::One(place), false) =
            (call.destination, call.callee == Callee::Primitive(Primitive::Classify))
        {
            return self.store(place, (result, ty.unwrap_or(own_type)));
        }
        let types = ty.and_then(|ty| code.declarations.parts(cx, ty)).unwrap_or_default();
        places.iter().enumerate().try_for_each(|(index, &place)| {
            let part = self.compute(|slot| Step::Part(slot, result, index));
            self.store(place, (part, types.get(index).map_or(own_type, |&ty| cx[ty])))
        })
    }

    fn invoke(&mut self, function: FunctionId, arguments: Operands) -> Operand {
        let (code, value) = (self.code, self.compute(|slot| Step::Call(slot, function, arguments)));
        let (name, external, _) = code.heading(function);
        let is_extern = external.is_some() || !code.declarations.functions.contains_key(&name);
        match code.result_check(function).filter(|_| is_extern) {
            // That extern is this very check.
            Some(Conversion::IntSize(64)) if code.host_name(function) == "%i->%i64" => value,
            Some(check) => self.compute(|slot| Step::Convert(slot, value, Box::new(check))),
            None => value,
        }
    }

    fn builtin(&mut self, name: &str, mut arguments: Operands, result: Ctyp) -> Result<Operand> {
        let builtin = Builtin::named(name);
        // The type says what to fill the vector with.
        if builtin == Some(Builtin::VectorInit) {
            arguments.push(match result {
                Ctyp::Vector(element) | Ctyp::Fvector(_, element) => {
                    self.default_of(self.code.cx[element])?
                }
                _ => return Ok(self.constant(Value::Bits(0, 0))),
            });
        }
        let native = builtin.map(externs::name_of).and_then(externs::find);
        let native = native.ok_or_else(|| externs::missing(name))?;
        let value = self.compute(|slot| Step::Native(slot, native, arguments));
        Ok(match (builtin, result) {
            (Some(Builtin::VectorInit), Ctyp::Fvector(_, element)) => {
                self.converted((value, Ctyp::Vector(element)), result)
            }
            _ => value,
        })
    }

    fn store(&mut self, place: ClexpId, value: Typed) -> Result<()> {
        let cx = &self.code.cx;
        let value = self.converted(value, cx.type_of_place(place).map_err(invalid)?);
        let (mut base, mut projections) = (cx[place], Vec::new());
        while let Clexp::Field(inner, ..) | Clexp::Tuple(inner, _) | Clexp::Addr(inner) = base {
            projections.push(std::mem::replace(&mut base, cx[inner]));
        }
        let (read, mut root) = match base {
            Clexp::Id(name, _) | Clexp::Rmw(_, name, _) if projections.is_empty() => {
                let root = self.root(name);
                self.assign(root, value);
                return Ok(());
            }
            Clexp::Id(name, _) => (self.read(name), self.root(name)),
            Clexp::Rmw(read, write, _) => {
                let (old, root) = (self.read(read), self.root(write));
                self.assign(root, old);
                (old, root)
            }
            _ => return Ok(()),
        };

        let (mut whole, mut path) = (read, Vec::new());
        for projection in projections.into_iter().rev() {
            match projection {
                Clexp::Field(record, field, _) => {
                    path.push(self.field_index(cx.type_of_place(record).map_err(invalid)?, field)?)
                }
                Clexp::Tuple(_, index) => path.push(index as usize),
                _ => {
                    if let Root::Through(reference) = root {
                        whole = self.compute(|slot| {
                            Step::Native(
                                slot,
                                externs::DEREFERENCE,
                                [reference].into_iter().collect(),
                            )
                        });
                    }
                    root = Root::Through(path.drain(..).fold(whole, |whole, index| {
                        self.compute(|slot| Step::Part(slot, whole, index))
                    }));
                }
            }
        }
        self.push(Step::Store(root, path.into(), value));
        Ok(())
    }

    /// Replaces the whole of a variable. A value that was just computed goes straight there.
    fn assign(&mut self, root: Root, value: Operand) {
        let Root::Slot(slot) = root else {
            return self.push(Step::Store(root, Box::default(), value));
        };
        self.slots.note_store(slot);
        self.waiting.retain(|&(waiting, _)| waiting != slot);
        let is_fresh =
            self.temporaries[..self.used].last().is_some_and(|&last| value == Operand::Slot(last));
        match self.routine.steps.last_mut().and_then(Step::result_mut) {
            Some(result) if is_fresh && value == Operand::Slot(*result) => *result = slot,
            _ => self.push(Step::Copy(slot, value)),
        }
    }

    fn value_as(&mut self, value: CvalId, ty: Ctyp) -> Result<Operand> {
        self.value(value).map(|value| self.converted(value, ty))
    }

    fn converted(&mut self, (value, from): Typed, to: Ctyp) -> Operand {
        self.code.conversion(from, to).map_or(value, |conversion| {
            self.compute(|slot| Step::Convert(slot, value, Box::new(conversion)))
        })
    }

    fn value(&mut self, value: CvalId) -> Result<Typed> {
        let cx = &self.code.cx;
        cx.fold_cval(value, |cval, operands: &[Typed]| {
            let types: smallvec::SmallVec<[_; 3]> = operands.iter().map(|&(_, ty)| ty).collect();
            let ty = cx.type_given(cval, &types).map_err(invalid)?;
            Ok((self.node(cval, ty, operands)?, ty))
        })
    }

    fn node(&mut self, cval: Cval, ty: Ctyp, operands: &[Typed]) -> Result<Operand> {
        let (code, cx) = (self.code, &self.code.cx);
        let plain = || operands.iter().map(|&(operand, _)| operand).collect::<Operands>();
        Ok(match (cval, operands) {
            (Cval::Id(name, _), _) => self.read(name),
            (Cval::Lit(Literal::Undefined, _), _) => self.default_of(ty)?,
            (Cval::Lit(Literal::Ref(name), _), _) => {
                self.constant(Value::Ref(code.register(name).ok_or(Failure::Undefined)?))
            }
            (Cval::Call(op, _), _) if let Ctyp::Fint(size) = ty => {
                self.compute(|slot| Step::ApplyWithin(slot, op, plain(), size))
            }
            (Cval::Call(op, _), _) => self.compute(|slot| Step::Apply(slot, op, plain())),
            (Cval::Tuple(..), _) if let Ctyp::List(element) = ty => {
                let elements = operands.iter().map(|&value| self.converted(value, cx[element]));
                let elements = elements.collect();
                self.compute(|slot| Step::Native(slot, externs::MAKE_LIST, elements))
            }
            (Cval::Tuple(..), _) => self.join(ty, operands.to_vec()),
            (Cval::Struct(fields, _), _) => {
                let mut ordered: Vec<_> = cx[fields].iter().zip(operands).collect();
                ordered
                    .sort_by_key(|((field, _), _)| code.declarations.field_index(cx, ty, *field));
                self.join(ty, ordered.into_iter().map(|(_, &operand)| operand).collect())
            }
            (Cval::TupleMember(_, index), &[(tuple, _)]) => {
                self.compute(|slot| Step::Part(slot, tuple, index as usize))
            }
            (Cval::Field(record, field, _), &[(operand, record_type)]) => {
                let undeclared = cx.undeclared_field(&code.declarations, record, field);
                let index = undeclared
                    .map_or_else(|| self.field_index(record_type, field), |(index, _)| Ok(index))?;
                self.compute(|slot| Step::Part(slot, operand, index))
            }
            (Cval::CtorKind(_, constructor, _), &[(union, _)]) => {
                self.compute(|slot| Step::IsNot(slot, constructor, union))
            }
            (Cval::CtorUnwrap(_, constructor, ..), &[(union, _)]) => {
                self.compute(|slot| Step::Unwrap(slot, constructor, union))
            }
            _ => self.constant(
                Value::of_constant(cx, cval)
                    .ok_or_else(|| invalid("a real literal is no number"))?,
            ),
        })
    }

    fn join(&mut self, ty: Ctyp, parts: Vec<Typed>) -> Operand {
        let (cx, types) =
            (&self.code.cx, self.code.declarations.parts(&self.code.cx, ty).unwrap_or_default());
        let convert = |(index, part): (usize, Typed)| {
            self.converted(part, types.get(index).map_or(part.1, |&ty| cx[ty]))
        };
        let parts = parts.into_iter().enumerate().map(convert).collect();
        self.compute(|slot| Step::Join(slot, parts))
    }

    fn field_index(&self, record: Ctyp, field: IdentId) -> Result<usize> {
        self.code
            .declarations
            .field_index(&self.code.cx, record, field)
            .ok_or_else(|| invalid("a field is unknown"))
    }

    fn default_of(&mut self, ty: Ctyp) -> Result<Operand> {
        if let Some(&known) = self.defaults.get(&ty) {
            return Ok(known);
        }
        let value = self.constant(self.code.default_value(ty)?);
        Ok(*self.defaults.entry(ty).or_insert(value))
    }

    fn constant(&mut self, value: Value) -> Operand {
        self.routine.constants.push(value);
        Operand::Constant(self.routine.constants.len() as u32 - 1)
    }

    fn read(&mut self, name: NameId) -> Operand {
        match self.root(name) {
            Root::Slot(slot) => {
                self.slots.note_read(slot);
                self.store_defaults(|waiting| waiting == slot);
                Operand::Slot(slot)
            }
            Root::Register(register) => Operand::Register(register),
            Root::Through(operand) => operand,
        }
    }

    fn root(&mut self, name: NameId) -> Root {
        let local = self.slots.find(name).map(Root::Slot);
        local.or_else(|| self.code.register(name).map(Root::Register)).unwrap_or_else(|| {
            // Only `return` is neither declared nor global.
            Root::Slot(*self.result_slot.get_or_insert_with(|| self.slots.unset(self.result)))
        })
    }

    fn store_defaults(&mut self, is_due: impl Fn(Slot) -> bool) {
        while let Some(index) = self.waiting.iter().position(|&(slot, _)| is_due(slot)) {
            let (slot, default) = self.waiting.swap_remove(index);
            self.push(Step::Copy(slot, default));
        }
    }

    /// Pushes a step that fills a temporary.
    fn compute(&mut self, step: impl FnOnce(Slot) -> Step) -> Operand {
        if self.used == self.temporaries.len() {
            self.temporaries.push(self.slots.temporary());
        }
        let slot = self.temporaries[self.used];
        self.used += 1;
        self.push(step(slot));
        Operand::Slot(slot)
    }

    fn push(&mut self, step: Step) {
        self.routine.steps.push(step);
        self.routine.locations.push(self.location);
    }
}

fn invalid(why: impl ToString) -> Failure {
    Failure::Other(why.to_string())
}
