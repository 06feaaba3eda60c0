//! From a verified body to its SSA form.

use jibe_interp::Value as Constant;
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

    /// A constant of this very type, or an operator on two that gives a small one.
    fn evaluate(&mut self, value: CvalId, ty: CtypId) -> Option<Constant> {
        let (cx, mut has_operator) = (&*self.cx, false);
        let leaf = |value: CvalId| match cx[value] {
            Cval::Id(name, ty) => {
                match self.variables.held(self.block, *self.visible.get(name)?)? {
                    Held::Constant(constant) => Some((constant.clone(), cx[ty])),
                    Held::Value(_) => None,
                }
            }
            cval @ (Cval::Lit(Literal::Bool(_) | Literal::Int(_) | Literal::Bits { .. }, ty)
            | Cval::Member(_, ty)) => Some((Constant::of_constant(cx, cval)?, cx[ty])),
            _ => None,
        };
        let (constant, own) = match cx[value] {
            Cval::Call(op, operands) if let [a, b] = cx[operands][..] => {
                let (a, b) = (leaf(a)?, leaf(b)?);
                let result =
                    (jibe_interp::apply(op, &[&a.0, &b.0]).ok()?, op.result_type(cx, &[a.1, b.1])?);
                has_operator = true;
                // Nothing else is sure to be small, and to fit its type.
                Some(result).filter(|result| {
                    matches!(
                        result,
                        (Constant::Bool(_) | Constant::Bits(..), _)
                            | (Constant::Int(_), Ctyp::Lint | Ctyp::Fint(64..))
                    )
                })?
            }
            _ => leaf(value)?,
        };
        let is_whole = own == cx[ty];
        self.body.is_folded |= is_whole && has_operator;
        is_whole.then_some(constant)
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

    fn value(&mut self, root: CvalId) -> Option<Value> {
        // Each open value, and how many of its operands are done.
        let (mut open, mut done) = (SmallVec::<[(Cval, usize); 4]>::new(), Values::new());
        let (mut cval, mut count) = (self.cx[root], 0);
        loop {
            if let Some(operand) = cval.operand(self.cx, count) {
                open.push((cval, count + 1));
                (cval, count) = (self.cx[operand], 0);
                continue;
            }
            let operands = Values::from_slice(&done[done.len() - count..]);
            done.truncate(done.len() - count);
            let value = self.node(cval, operands)?;
            let Some(parent) = open.pop() else { return Some(value) };
            done.push(value);
            (cval, count) = parent;
        }
    }

    fn node(&mut self, cval: Cval, mut operands: Values) -> Option<Value> {
        Some(match cval {
            Cval::Id(name, ty) => self.read(name, ty),
            Cval::Member(member, ty) => self.body.constant(Constant::Member(member), ty),
            Cval::Lit(literal, ty) => self.literal(literal, ty),
            Cval::Tuple(_, ty) => self.join(ty, operands),
            Cval::Struct(fields, ty) => {
                let record = self.cx[ty];
                if self.declarations.fields(self.cx, record).is_none() {
                    // Sail builds structs that it never defines, only to take one field of them.
                    let types = operands.iter().map(|&field| self.body[field].ty);
                    let tuple = Ctyp::Tup(self.cx.list(types));
                    let ty = self.cx.add(tuple);
                    return Some(self.emit(Kind::Join, ty, operands));
                }
                let names = self.cx[fields].iter().map(|field| self.field_index(record, field.0));
                let mut ordered: SmallVec<[_; 8]> = names.zip(operands).collect();
                ordered.sort_unstable();
                self.join(ty, ordered.into_iter().map(|(_, value)| value).collect())
            }
            Cval::Field(record, field, _) => {
                match self.cx.undeclared_field(self.declarations, record, field) {
                    Some((index, _)) => self.body[operands[0]].operands[index],
                    None => {
                        let index = self.field_index(self.cx[self.body[operands[0]].ty], field)?;
                        self.part(operands[0], index)?
                    }
                }
            }
            Cval::TupleMember(_, index) => self.part(operands[0], index.try_into().ok()?)?,
            Cval::CtorKind(_, constructor, _) => {
                let ty = self.cx.add(Ctyp::Bool);
                self.emit(Kind::IsNot(constructor), ty, operands)
            }
            Cval::CtorUnwrap(_, constructor, _, ty) => {
                self.emit(Kind::Unwrap(constructor), ty, operands)
            }
            Cval::Call(op, _) => {
                let mut types = SmallVec::<[_; 3]>::new();
                operands.iter().for_each(|&operand| types.push(self.cx[self.body[operand].ty]));
                let plain = op.result_type(self.cx, &types);
                let ty = self.type_like(
                    operands[0],
                    plain.or_else(|| self.cx.type_given(cval, &types).ok())?,
                );
                if plain.is_none() {
                    // Sail wrote the literal on the right with 64 bits.
                    let low = Op::Slice(self.cx[ty].width()?);
                    let operand = [self.body.as_constant(operands[1])?, &Constant::Int(0)];
                    operands[1] = self.body.constant(jibe_interp::apply(low, &operand).ok()?, ty);
                }
                match matches!(op, Op::Neq | Op::Ilteq | Op::Igteq).then(|| negation(op)).flatten()
                {
                    Some(opposite) => {
                        let opposite = self.emit(Kind::Op(opposite), ty, operands);
                        self.emit(Kind::Op(Op::Not), ty, [opposite])
                    }
                    None => self.emit(Kind::Op(op), ty, operands),
                }
            }
        })
    }

    fn literal(&mut self, literal: Literal, ty: CtypId) -> Value {
        match literal {
            Literal::Undefined => default_value(self.cx, self.declarations, &mut self.body, ty),
            Literal::Real(_) | Literal::Ref(_) => {
                self.body.add(Node::new(Kind::Literal(literal), ty, [], None))
            }
            _ => {
                let constant = Constant::of_constant(self.cx, Cval::Lit(literal, ty));
                self.body.constant(constant.unwrap_or_default(), ty)
            }
        }
    }

    fn join(&mut self, ty: CtypId, mut parts: Values) -> Value {
        for (index, part) in parts.iter_mut().enumerate() {
            let wanted = self.declarations.part(self.cx, self.cx[ty], index);
            *part = wanted.map_or(*part, |ty| self.convert(*part, ty));
        }
        self.emit(Kind::Join, ty, parts)
    }

    fn part(&mut self, whole: Value, index: u16) -> Option<Value> {
        let ty = self.declarations.part(self.cx, self.cx[self.body[whole].ty], index.into())?;
        Some(self.emit(Kind::Part(index), ty, [whole]))
    }

    fn field_index(&self, record: Ctyp, field: IdentId) -> Option<u16> {
        self.declarations.field_index(self.cx, record, field)?.try_into().ok()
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
