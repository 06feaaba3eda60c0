//! From verified Jib to [`Code`].

use hashbrown::HashMap;
use jibe_ir::*;
use jibe_kernel::{Error, Failure, Result};

use crate::Value;
use crate::code::{Code, Operand, Operands, Request, Routine, RoutineId, Slot, Step, Target};

/// Default values are built by recursion, which a struct that contains itself would never end.
const MAX_TYPE_DEPTH: u64 = 64;

/// Lowers every function; they keep the order of [`Declarations::functions`].
pub(crate) fn lower(cx: &Context, declarations: &Declarations) -> Result<Code> {
    let mut constants = Vec::new();
    let routines = declarations.functions.values().map(|&function| {
        let lowering = Lowering {
            cx,
            declarations,
            constants: &mut constants,
            routine: Routine { steps: Vec::new(), locations: Vec::new(), slot_count: 0 },
            slots: HashMap::new(),
            location: None,
            marks: Vec::new(),
            labels: HashMap::new(),
            open: Vec::new(),
            loops: Vec::new(),
        };
        lowering.function(function)
    });
    Ok(Code { routines: routines.collect::<Result<_>>()?, constants })
}

struct Lowering<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    constants: &'a mut Vec<Value>,
    routine: Routine,
    slots: HashMap<NameId, Slot>,
    location: Option<LocationId>,
    /// Until the end, a jump names an entry of this table, which names a step.
    marks: Vec<Target>,
    labels: HashMap<Label, Mark>,
    open: Vec<Open>,
    /// The start and the end of each loop around this point.
    loops: Vec<(Mark, Mark)>,
}

#[derive(Clone, Copy)]
struct Mark(usize);

/// An instruction whose bodies are being lowered.
struct Open {
    arms: Vec<Mark>,
    end: Mark,
}

impl Lowering<'_> {
    fn function(mut self, function: Function) -> Result<Routine> {
        let cx = self.cx;
        for &parameter in cx[function.parameters].iter() {
            self.slot(parameter);
        }
        for statement in cx.statements(function.body) {
            match statement {
                Statement::Instr(instr) => {
                    self.location = cx[instr].location;
                    self.instruction(instr)?;
                }
                Statement::Arm(_, index) => {
                    let Some(open) = self.open.last() else { continue };
                    let (start, end) = (open.arms[index], open.end);
                    if index > 0 {
                        self.push(Step::Goto(end.0));
                    }
                    self.place_mark(start);
                }
                Statement::End(instr) => {
                    let Some(open) = self.open.pop() else { continue };
                    if matches!(cx[instr].kind, InstrKind::Loop(_)) {
                        self.loops.pop();
                        self.push(Step::Goto(open.arms[0].0));
                    }
                    self.place_mark(open.end);
                }
            }
        }
        self.fail(Failure::Other("the function ran off its end".to_owned()));
        for step in &mut self.routine.steps {
            if let Step::Goto(target) | Step::JumpIf(_, _, target) = step {
                *target = self.marks[*target];
            }
        }
        Ok(self.routine)
    }

    fn instruction(&mut self, instr: InstrId) -> Result<()> {
        let cx = self.cx;
        match cx[instr].kind {
            InstrKind::Decl(ty, name) | InstrKind::Reset(ty, name) => {
                let (slot, value) = (self.slot(name), self.default_of(ty)?);
                self.push(Step::Copy(slot, value));
            }
            InstrKind::Init(_, name, Init::Cval(value)) | InstrKind::Reinit(_, name, value) => {
                let slot = self.slot(name);
                self.value_into(slot, value)?;
            }
            InstrKind::Init(ty, name, Init::Static(literal)) => {
                let (slot, value) = (self.slot(name), self.node(Cval::Lit(literal, ty), &[])?);
                self.push(Step::Copy(slot, value));
            }
            InstrKind::Copy(place, value) => {
                let value = self.value(value)?;
                self.store(place, value)?;
            }
            InstrKind::Funcall(call) => self.call(call)?,
            InstrKind::Jump(condition, label) => {
                let (condition, target) = (self.value(condition)?, self.label(label));
                self.push(Step::JumpIf(condition, true, target.0));
            }
            InstrKind::Goto(label) => {
                let target = self.label(label);
                self.push(Step::Goto(target.0));
            }
            InstrKind::Label(label) => {
                let mark = self.label(label);
                self.place_mark(mark);
            }
            InstrKind::If(condition, ..) => {
                let (condition, arms) = (self.value(condition)?, self.open_arms(2));
                self.push(Step::JumpIf(condition, false, arms[1].0));
            }
            InstrKind::Switch(value, cases, _) => {
                let (value, arms) = (self.value(value)?, self.open_arms(cx[cases].len() + 1));
                for (&(case, _), arm) in cx[cases].iter().zip(&arms) {
                    let operands = [value, self.value(case)?].into_iter().collect();
                    let matches = self.compute(|slot| Step::Apply(slot, Op::Eq, operands));
                    self.push(Step::JumpIf(matches, true, arm.0));
                }
                self.push(Step::Goto(arms[cx[cases].len()].0));
            }
            InstrKind::Block(_) => _ = self.open_arms(1),
            InstrKind::Loop(_) => {
                let start = self.open_arms(1)[0];
                self.loops.extend(self.open.last().map(|open| (start, open.end)));
            }
            kind @ (InstrKind::Break | InstrKind::Continue) => {
                if let Some(&(start, end)) = self.loops.last() {
                    self.push(Step::Goto(if kind == InstrKind::Break { end.0 } else { start.0 }));
                }
            }
            InstrKind::Return(value) => {
                let value = self.value(value)?;
                self.push(Step::Return(value));
            }
            InstrKind::End(name) => {
                let slot = self.slot(name);
                self.push(Step::Return(Operand::Slot(slot)));
            }
            InstrKind::Undefined(ty) => {
                let value = self.default_of(ty)?;
                self.push(Step::Return(value));
            }
            InstrKind::Exit(reason) => self.fail(Failure::Exit(cx[reason].0.to_string())),
            InstrKind::Clear(..) | InstrKind::Comment(_) => {}
            InstrKind::Init(..)
            | InstrKind::TryBlock(_)
            | InstrKind::Throw(_)
            | InstrKind::Raw(_) => {
                let text = cx.display(instr).to_string();
                return Err(Error::Unsupported(format!(
                    "`{}`",
                    text.lines().next().unwrap_or_default()
                )));
            }
        }
        Ok(())
    }

    fn call(&mut self, call: Call) -> Result<()> {
        let cx = self.cx;
        let arguments: Operands =
            cx[call.arguments].iter().map(|&value| self.value(value)).collect::<Result<_>>()?;
        let result = match call.callee {
            Callee::Primitive(primitive) => {
                let first_place = call.destination.places(cx).first();
                let element =
                    first_place.and_then(|&place| cx.type_of_place(place).ok()?.buffer_element(cx));
                let sets = cx[call.arguments]
                    .iter()
                    .filter_map(|&set| ByteSet::from_cval(cx, set))
                    .collect();
                self.compute(|result| {
                    Step::Request(Box::new(Request { primitive, arguments, result, element, sets }))
                })
            }
            Callee::Function(name) | Callee::Extern(_, name) => {
                let routine =
                    (self.declarations.functions.get_index_of(&name)).ok_or_else(|| {
                        Error::Unsupported(format!("a call of `{}`", cx.display(name)))
                    })?;
                self.compute(|slot| Step::Call(slot, RoutineId(routine), arguments))
            }
        };
        if let Destination::One(place) = call.destination
            && call.callee != Callee::Primitive(Primitive::Classify)
        {
            return self.store(place, result);
        }
        call.destination.places(cx).iter().enumerate().try_for_each(|(index, &place)| {
            let part = self.compute(|slot| Step::Part(slot, result, index));
            self.store(place, part)
        })
    }

    fn store(&mut self, mut place: ClexpId, value: Operand) -> Result<()> {
        let cx = self.cx;
        let mut path = Vec::new();
        let slot = loop {
            match cx[place] {
                Clexp::Void(_) => return Ok(()),
                Clexp::Id(name, _) => break self.local(name)?,
                Clexp::Rmw(read, write, _) => {
                    let (read, write) = (self.local(read)?, self.local(write)?);
                    self.push(Step::Copy(write, Operand::Slot(read)));
                    break write;
                }
                Clexp::Field(record, field, _) => {
                    path.push(self.field_index(cx.type_of_place(record).ok(), field)?);
                    place = record;
                }
                Clexp::Tuple(tuple, index) => {
                    path.push(index as usize);
                    place = tuple;
                }
                Clexp::Addr(_) => {
                    return Err(Error::Unsupported("a store through a reference".to_owned()));
                }
            }
        };
        path.reverse();
        self.push(if path.is_empty() {
            Step::Copy(slot, value)
        } else {
            Step::SetPart(slot, path.into(), value)
        });
        Ok(())
    }

    fn value_into(&mut self, slot: Slot, value: CvalId) -> Result<()> {
        let is_computed = matches!(self.cx[value], Cval::Call(..));
        let value = self.value(value)?;
        match self.routine.steps.last_mut() {
            Some(Step::Apply(result, ..)) if is_computed => *result = slot,
            _ => self.push(Step::Copy(slot, value)),
        }
        Ok(())
    }

    fn value(&mut self, value: CvalId) -> Result<Operand> {
        let cx = self.cx;
        cx.fold_cval(value, |cval, operands| self.node(cval, operands))
    }

    fn node(&mut self, cval: Cval, operands: &[Operand]) -> Result<Operand> {
        let cx = self.cx;
        Ok(match (cval, operands) {
            (Cval::Id(name, _), _) => Operand::Slot(self.local(name)?),
            (Cval::Lit(Literal::Undefined, ty), _) => self.default_of(ty)?,
            (Cval::Call(op, _), _) => self.compute(|slot| Step::Apply(slot, op, operands.into())),
            (Cval::Tuple(..), _) => self.compute(|slot| Step::Join(slot, operands.into())),
            (Cval::Struct(fields, ty), _) => {
                let mut ordered: Operands = operands.into();
                for (&(field, _), &operand) in cx[fields].iter().zip(operands) {
                    ordered[self.field_index(Some(cx[ty]), field)?] = operand;
                }
                self.compute(|slot| Step::Join(slot, ordered))
            }
            (Cval::TupleMember(_, index), &[tuple]) => {
                self.compute(|slot| Step::Part(slot, tuple, index as usize))
            }
            (Cval::Field(record, field, _), &[operand]) => {
                let index = self.field_index(cx.type_of(record).ok(), field)?;
                self.compute(|slot| Step::Part(slot, operand, index))
            }
            _ => {
                let unsupported =
                    || Error::Unsupported("a union, a real or a reference".to_owned());
                self.constant(Value::of_constant(cx, cval).ok_or_else(unsupported)?)
            }
        })
    }

    fn field_index(&self, record: Option<Ctyp>, field: IdentId) -> Result<usize> {
        (record.and_then(|record| self.declarations.field_index(self.cx, record, field)))
            .ok_or_else(|| Error::Unsupported(format!("the field `{}`", self.cx.display(field))))
    }

    fn default_of(&mut self, ty: CtypId) -> Result<Operand> {
        let value = self.default_value(self.cx[ty], 0)?;
        Ok(self.constant(value))
    }

    fn default_value(&self, ty: Ctyp, depth: u64) -> Result<Value> {
        let cx = self.cx;
        Error::check_limit("levels of nesting in a type", depth, MAX_TYPE_DEPTH)?;
        Ok(match ty {
            Ctyp::Unit | Ctyp::Ref(_) => Value::Unit,
            Ctyp::Bool => Value::Bool(false),
            Ctyp::String => Value::String(Default::default()),
            _ if ty.is_int() => Value::Int(0),
            _ if ty.is_bits() => Value::bits(ty.width().unwrap_or(0), 0.into()),
            _ => {
                let parts = (self.declarations.parts(cx, ty))
                    .ok_or_else(|| Error::Unsupported(format!("the type {}", cx.display(ty))))?;
                let parts = parts.into_iter().map(|part| self.default_value(cx[part], depth + 1));
                Value::parts(parts.collect::<Result<Vec<_>>>()?)
            }
        })
    }

    fn constant(&mut self, value: Value) -> Operand {
        self.constants.push(value);
        Operand::Constant(self.constants.len() as u32 - 1)
    }

    /// The slot of a name that is read or written, which must not be a global.
    fn local(&mut self, name: NameId) -> Result<Slot> {
        if self.slots.contains_key(&name) || self.cx[name].kind == NameKind::Return {
            return Ok(self.slot(name));
        }
        Err(Error::Unsupported(format!("the global `{}`", self.cx.display(name))))
    }

    fn slot(&mut self, name: NameId) -> Slot {
        let routine = &mut self.routine;
        *self.slots.entry(name).or_insert_with(|| new_slot(routine))
    }

    /// Pushes a step that fills a new temporary.
    fn compute(&mut self, step: impl FnOnce(Slot) -> Step) -> Operand {
        let slot = new_slot(&mut self.routine);
        self.push(step(slot));
        Operand::Slot(slot)
    }

    fn fail(&mut self, failure: Failure) {
        self.push(Step::Fail(Box::new(failure)));
    }

    fn push(&mut self, step: Step) {
        self.routine.steps.push(step);
        self.routine.locations.push(self.location);
    }

    fn open_arms(&mut self, count: usize) -> Vec<Mark> {
        let (arms, end): (Vec<_>, _) =
            ((0..count).map(|_| self.new_mark()).collect(), self.new_mark());
        self.open.push(Open { arms: arms.clone(), end });
        arms
    }

    fn label(&mut self, label: Label) -> Mark {
        let unused = self.new_mark();
        *self.labels.entry(label).or_insert(unused)
    }

    fn new_mark(&mut self) -> Mark {
        self.marks.push(0);
        Mark(self.marks.len() - 1)
    }

    fn place_mark(&mut self, mark: Mark) {
        self.marks[mark.0] = self.routine.steps.len();
    }
}

fn new_slot(routine: &mut Routine) -> Slot {
    routine.slot_count += 1;
    Slot(routine.slot_count as u32 - 1)
}
