//! From a verified body to its SSA form.

mod values;

use jibe_ir::*;
use jibe_visit::{IdMap, Ir};
use smallvec::SmallVec;

use super::types::default_constant;
use super::variables::{Held, Variable};
use super::*;
use crate::analysis::ControlFlow;

/// The SSA form of a definition in a module without `throw` or `try`.
///
/// It drops what is plainly unused, and folds what is plainly constant, before either takes room.
///
/// Nothing if it is polymorphic or calls what is, or has what only a kernel or Sail's C back end
/// can run, or a call with several results.
pub fn lift(cx: &mut Context, declarations: &Declarations, definition: CdefKind) -> Option<Body> {
    let flow = ControlFlow::of(cx, definition.body()?, false);
    let (body, variables, visible) = Default::default();
    let (block, location, result) = (Block::ENTRY, None, None);
    let mut lifter = Lifter { cx, declarations, body, variables, visible, block, location, result };
    lifter.body.nodes.reserve(flow.step_count() + flow.step_count() / 8);
    flow.graph.vertices().for_each(|block| _ = lifter.body.add_block(block, Exit::default()));
    if let CdefKind::Fundef(function) = definition {
        lifter.heading(function)?;
    }
    for block in flow.graph.vertices() {
        lifter.block = block;
        lifter.body.blocks[block].exit = lifter.steps(flow.steps(block), &flow.graph[block])?;
    }

    let Lifter { mut body, variables, .. } = lifter;
    variables.resolve(&mut body, Some(&mut |body, ty| default_value(cx, declarations, body, ty)));
    body.tidy();
    body.sweep_and_tidy(|node| !node.is_harmless());
    Some(body)
}

struct Lifter<'a> {
    cx: &'a mut Context,
    declarations: &'a Declarations,
    body: Body,
    variables: Variables,
    visible: IdMap<Name, Variable>,
    block: Block,
    location: Option<LocationId>,
    result: Option<CtypId>,
}

impl Lifter<'_> {
    fn heading(&mut self, function: Function) -> Option<()> {
        let signature = *self.declarations.signatures.get(&function.name)?;
        self.cx[signature.type_variables].is_empty().then_some(())?;
        self.result = Some(signature.result);
        for name in function.return_via.into_iter().chain([self.cx.name(NameKind::Return)]) {
            self.declare(name, signature.result);
        }
        for (name, ty) in self.declarations.parameters(self.cx, function.name)? {
            let (value, variable) =
                (self.body.add_parameter(Block::ENTRY, ty), self.declare(name, ty));
            self.body[value].name = Some(name);
            self.variables.write(&mut self.body, Block::ENTRY, variable, Held::Value(value));
        }
        Some(())
    }

    fn steps(&mut self, steps: &[(Flat, Option<LocationId>)], targets: &[Block]) -> Option<Exit> {
        let mut kind = if targets.is_empty() { ExitKind::Leave } else { ExitKind::Goto };
        let (mut operands, mut edges): (Values, Edges) =
            (Values::new(), targets.iter().copied().map(Edge::to).collect());
        for &(step, location) in steps {
            self.location = location;
            match step {
                Flat::Instr(instr) => match self.cx[instr].kind {
                    InstrKind::Return(value) => {
                        (kind, operands) =
                            (ExitKind::Return, one(self.value_as(value, self.result?)?));
                    }
                    InstrKind::End(name) => {
                        (kind, operands) = (ExitKind::Return, one(self.read(name, self.result?)));
                    }
                    InstrKind::Undefined(_) => kind = ExitKind::Leave,
                    InstrKind::Exit(reason) => kind = ExitKind::Stop(reason),
                    other => self.instruction(other)?,
                },
                Flat::Forget(name) => _ = self.visible.remove(name),
                Flat::Jump(Condition::Always, _) => {}
                Flat::Jump(Condition::Is(condition, expected), _) => {
                    (kind, operands) = (ExitKind::Branch, one(self.value(condition)?));
                    edges.swap(0, usize::from(!expected));
                }
                // A switch without cases compares its value with itself.
                Flat::Jump(Condition::Equal(value, case), _)
                    if value == case
                        && !matches!(self.cx[case], Cval::Lit(..) | Cval::Member(..)) =>
                {
                    self.value(value)?;
                    edges.truncate(1);
                }
                Flat::Jump(Condition::Equal(value, case), _) => {
                    if operands.is_empty() {
                        (kind, operands) = (ExitKind::Switch, one(self.value(value)?));
                    }
                    let case = self.value(case)?;
                    self.body.as_constant(case)?;
                    operands.push(case);
                }
                Flat::Jump(Condition::Thrown, _) => return None,
            }
        }
        let location = self.location.filter(|_| !steps.is_empty());
        (kind != ExitKind::Goto || edges.len() == 1).then_some(Exit {
            kind,
            operands,
            edges,
            location,
        })
    }

    fn instruction(&mut self, kind: InstrKind) -> Option<()> {
        if self.store_constant(kind).is_some() {
            return Some(());
        }
        let (name, ty, value) = match kind {
            InstrKind::Copy(place, value) => {
                return self.value(value).and_then(|it| self.store(place, it));
            }
            InstrKind::Funcall(call) => return self.call(call),
            InstrKind::Decl(ty, name) | InstrKind::Reset(ty, name) => {
                (name, ty, self.literal(Literal::Undefined, ty))
            }
            InstrKind::Init(ty, name, Init::Cval(value)) | InstrKind::Reinit(ty, name, value) => {
                (name, ty, self.value_as(value, ty)?)
            }
            InstrKind::Init(ty, name, Init::Static(literal)) => {
                (name, ty, self.literal(literal, ty))
            }
            _ => return None,
        };
        if kind.declared().is_some() {
            self.declare(name, ty);
        }
        self.assign(name, value);
        Some(())
    }

    /// Does an instruction that gives a local a constant, with no node for it or its operands.
    fn store_constant(&mut self, kind: InstrKind) -> Option<()> {
        let (variable, constant) = match kind {
            InstrKind::Decl(ty, name) => {
                let constant = default_constant(self.cx, self.declarations, ty)?;
                (self.declare(name, ty), constant)
            }
            InstrKind::Init(ty, name, Init::Cval(value)) => {
                let constant = self.evaluate(value, ty)?;
                (self.declare(name, ty), constant)
            }
            InstrKind::Copy(place, value) if let Clexp::Id(name, ty) = self.cx[place] => {
                (*self.visible.get(name)?, self.evaluate(value, ty)?)
            }
            _ => return None,
        };
        self.variables.write(&mut self.body, self.block, variable, Held::Constant(constant));
        Some(())
    }

    fn call(&mut self, call: Call) -> Option<()> {
        let (Destination::One(place), Callee::Function(name) | Callee::Extern(_, name)) =
            (call.destination, call.callee)
        else {
            return None;
        };
        let signature = self.declarations.signatures.get(&name);
        signature.is_none_or(|val| self.cx[val.type_variables].is_empty()).then_some(())?;
        let (parameters, result) = self.declarations.types_of_call(self.cx, call);
        let mut arguments = Values::new();
        for index in 0..self.cx[call.arguments].len() {
            let value = self.value(self.cx[call.arguments][index])?;
            let ty = parameters.get(index).copied().flatten().map(|ty| self.type_like(value, ty));
            arguments.push(ty.map_or(value, |ty| self.convert(value, ty)));
        }
        let ty = match signature {
            Some(signature) if result.is_some() => signature.result,
            _ => self.cx.add(result.or_else(|| self.cx.type_of_place(place).ok())?),
        };
        let kind = match call.callee {
            Callee::Function(_) if self.declarations.constructors.contains_key(&name) => {
                Kind::Wrap(name)
            }
            callee => Kind::Call(callee, call.type_arguments),
        };
        let value = self.emit(kind, ty, arguments);
        self.store(place, value)
    }

    fn store(&mut self, place: ClexpId, value: Value) -> Option<()> {
        let ty = self.type_like(value, self.cx.type_of_place(place).ok()?);
        let mut value = self.convert(value, ty);
        // The indices after the last `*`, and those before it. Both are gathered backwards.
        let (mut indices, mut beyond) = (SmallVec::<[u16; 4]>::new(), None);
        let mut base = self.cx[place];
        let (source, name, ty) = loop {
            base = self.cx[match base {
                Clexp::Id(name, ty) => break (name, name, ty),
                Clexp::Rmw(source, name, ty) => break (source, name, ty),
                Clexp::Void(_) => return beyond.is_none().then_some(()),
                Clexp::Addr(inner) if beyond.is_none() => {
                    beyond = Some(Path::new(&std::mem::take(&mut indices))?);
                    inner
                }
                Clexp::Addr(_) => return None,
                Clexp::Tuple(inner, index) => {
                    indices.insert(0, index.try_into().ok()?);
                    inner
                }
                Clexp::Field(inner, field, _) => {
                    indices.insert(0, self.field_index(self.cx.type_of_place(inner).ok()?, field)?);
                    inner
                }
            }];
        };
        let path = Path::new(&indices)?;
        if source != name && (beyond.is_some() || !path.is_empty()) {
            let whole = self.read(source, ty);
            self.assign(name, whole);
        }
        if let Some(beyond) = beyond {
            let whole = self.read(name, ty);
            let reference = path.iter().try_fold(whole, |whole, &index| self.part(whole, index))?;
            self.emit_effect(Kind::StoreThrough(beyond), [reference, value]);
        } else if self.visible.get(name).is_none() {
            self.emit_effect(Kind::Store(name, path), [value]);
        } else {
            if !path.is_empty() {
                let whole = self.read(name, ty);
                value = self.emit(Kind::Update(path), ty, [whole, value]);
            }
            self.assign(name, value);
        }
        Some(())
    }

    fn declare(&mut self, name: NameId, ty: CtypId) -> Variable {
        let variable = self.variables.declare(ty, self.worth_keeping(name));
        self.visible.insert(name, variable);
        variable
    }

    fn read(&mut self, name: NameId, ty: CtypId) -> Value {
        match self.visible.get(name) {
            Some(&variable) => self.variables.read(&mut self.body, self.block, variable),
            None => self.emit(Kind::Load(name), ty, []),
        }
    }

    fn assign(&mut self, name: NameId, value: Value) {
        let Some(&variable) = self.visible.get(name) else {
            return self.emit_effect(Kind::Store(name, Path::default()), [value]);
        };
        if self.body[value].name.is_none() && !self.body[value].kind.floats() {
            self.body[value].name = self.variables.name(variable);
        }
        self.variables.write(&mut self.body, self.block, variable, Held::Value(value));
    }

    /// The name, unless a compiler made it up.
    fn worth_keeping(&self, name: NameId) -> Option<NameId> {
        let NameKind::Source(ident) = self.cx[name].kind else { return None };
        let is_made_up =
            matches!(self.cx[ident].0.as_bytes(), [b'$', ..] | [b'g', b's' | b'a', b'#', ..]);
        (!is_made_up).then_some(name)
    }

    fn value_as(&mut self, value: CvalId, ty: CtypId) -> Option<Value> {
        self.value(value).map(|value| self.convert(value, ty))
    }

    fn convert(&mut self, value: Value, ty: CtypId) -> Value {
        let own = self.body[value].ty;
        if own == ty {
            return value;
        }
        if let (Kind::Literal(Literal::Undefined), Ctyp::List(_), Ctyp::List(_)) =
            (self.body[value].kind, self.cx[own], self.cx[ty])
        {
            return self.literal(Literal::Undefined, ty);
        }
        let converted = self.emit(Kind::Convert, ty, [value]);
        self.body[converted].is_safe = is_lossless(self.cx, self.cx[own], self.cx[ty]);
        converted
    }

    /// The id of a type that is often that of `value`, which saves hashing it.
    fn type_like(&mut self, value: Value, ty: Ctyp) -> CtypId {
        let likely = self.body[value].ty;
        if self.cx[likely] == ty { likely } else { self.cx.add(ty) }
    }

    fn emit_effect(&mut self, kind: Kind, operands: impl AsRef<[Value]>) {
        let unit = self.cx.add(Ctyp::Unit);
        self.emit(kind, unit, operands);
    }

    #[inline]
    fn emit(&mut self, kind: Kind, ty: CtypId, operands: impl AsRef<[Value]>) -> Value {
        let operands = Values::from_slice(operands.as_ref());
        self.body.append(self.block, Node { operands, ..Node::new(kind, ty, [], self.location) })
    }
}

fn one(value: Value) -> Values {
    Values::from_elem(value, 1)
}
