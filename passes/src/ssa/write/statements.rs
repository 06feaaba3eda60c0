//! The instructions for nodes and for the arguments of edges.

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};
use jibe_ir::*;
use jibe_visit::Ir;

use super::coalesce::Sharing;
use super::trees::Trees;
use crate::ssa::*;

pub(super) type Instrs = Vec<InstrId>;

pub(super) struct Speller<'a> {
    pub(super) cx: &'a mut Context,
    declarations: &'a Declarations,
    pub(super) body: &'a Body,
    pub(super) trees: &'a Trees,
    pub(super) sharing: &'a Sharing,
    /// Nothing in an initialiser.
    pub(super) result: Option<CtypId>,
    pub(super) location: Option<LocationId>,
    /// Of each leader whose variable is declared.
    names: SecondaryMap<Value, Option<NameId>>,
    /// What each leader would like to be called.
    hints: SecondaryMap<Value, Option<NameId>>,
    taken: HashSet<NameId>,
    generated: u32,
    /// A constant is spelled once.
    literals: HashMap<Value, CvalId>,
}

impl<'a> Speller<'a> {
    pub(super) fn new(
        cx: &'a mut Context,
        declarations: &'a Declarations,
        body: &'a Body,
        trees: &'a Trees,
        sharing: &'a Sharing,
        result: Option<CtypId>,
    ) -> Self {
        let mut hints = body.table(None);
        for value in
            body.blocks.values().flat_map(|block| block.parameters.iter().chain(&block.nodes))
        {
            let hint = &mut hints[sharing.leader(*value)];
            *hint = hint.or(body[*value].name);
        }
        let (names, (taken, literals)) = (body.table(None), Default::default());
        Self {
            cx,
            declarations,
            body,
            trees,
            sharing,
            result,
            location: None,
            names,
            hints,
            taken,
            generated: 0,
            literals,
        }
    }

    /// Whether a statement needs a variable for its result.
    pub(super) fn has_variable(&self, value: Value) -> bool {
        self.trees.uses[value] > 0
            || matches!(self.body[value].kind, Kind::Update(_) | Kind::Parameter)
            || self.sharing.leader(value) != value
    }

    /// Names the variable of a value.
    pub(super) fn declare(&mut self, value: Value) -> NameId {
        let leader = self.sharing.leader(value);
        let name = self.unused_name(self.hints[leader]);
        *self.names[leader].insert(name)
    }

    /// Declares the variable of a value, unless it has been.
    pub(super) fn declare_bare(&mut self, value: Value, out: &mut Instrs) {
        if self.names[self.sharing.leader(value)].is_none() {
            let name = self.declare(value);
            self.push(InstrKind::Decl(self.body[value].ty, name), out);
        }
    }

    fn unused_name(&mut self, mut hint: Option<NameId>) -> NameId {
        loop {
            if let Some(name) = hint
                && !self.declarations.globals.contains_key(&name)
                && self.taken.insert(name)
            {
                return name;
            }
            hint = Some(self.cx.name(NameKind::Generated(self.generated)));
            self.generated += 1;
        }
    }

    pub(super) fn statement(&mut self, value: Value, out: &mut Instrs) {
        let Node { kind, ty, ref operands, location, .. } = self.body[value];
        self.location = location;
        match kind {
            Kind::Store(global, path) => {
                let own_type = self.body[operands[0]].ty;
                let ty = self.global_type(global).unwrap_or(own_type);
                let place = self.place(Clexp::Id(global, ty), ty, &path);
                self.store(place, operands[0], out);
            }
            Kind::StoreThrough(path) => {
                let reference = self.body[operands[0]].ty;
                let target = if let Ctyp::Ref(target) = self.cx[reference] { target } else { ty };
                let variable = self.variable(operands[0], &[]);
                let place = self.place(Clexp::Addr(variable), target, &path);
                self.store(place, operands[1], out);
            }
            Kind::Update(path) => {
                self.copy(value, operands[0], out);
                let place = self.variable(value, &path);
                self.store(place, operands[1], out);
            }
            _ if !self.has_variable(value) => {
                let place = self.cx.add(Clexp::Void(ty));
                self.compute_into(place, value, out);
            }
            _ if self.is_call(value) => {
                self.declare_bare(value, out);
                let place = self.variable(value, &[]);
                self.compute_into(place, value, out);
            }
            _ => {
                let expression = self.computation(value);
                self.assign(value, expression, out);
            }
        }
    }

    /// The exception's union is the one global that has no declared type.
    fn global_type(&mut self, global: NameId) -> Option<CtypId> {
        let ty = match self.cx[global].kind {
            NameKind::Abstract(name) => match self.declarations.types.get(&name)? {
                &TypeDef::Abstract(_, ty, _) => return Some(ty),
                _ => return None,
            },
            NameKind::Source(_) | NameKind::Generated(_) => {
                return self.declarations.globals.get(&global).copied();
            }
            kind => NameKind::IMPLICIT.into_iter().find(|implicit| implicit.0 == kind)?.1,
        };
        Some(self.cx.add(ty))
    }

    pub(super) fn return_value(&mut self, value: Value, out: &mut Instrs) {
        let kind = match self.result {
            Some(ty) if self.trees.is_inner(self.body, value) && self.is_call(value) => {
                let name = self.cx.name(NameKind::Return);
                let place = self.cx.add(Clexp::Id(name, ty));
                self.compute_into(place, value, out);
                InstrKind::End(name)
            }
            _ => InstrKind::Return(self.expression(value)),
        };
        self.push(kind, out);
    }

    /// The copies of an edge whose two sides are different variables.
    pub(super) fn copies(&self, edge: &Edge) -> impl Iterator<Item = (Value, Value)> {
        let pairs = self.body.blocks[edge.target].parameters.iter().zip(&edge.arguments);
        let leaders =
            pairs.map(|(&to, &from)| (self.sharing.leader(to), self.sharing.leader(from)));
        leaders.filter(|(to, from)| to != from)
    }

    /// The copies happen at once. So a variable is written only when none is left to read it, and
    /// one of each cycle is saved first.
    pub(super) fn pass_arguments(&mut self, edge: &Edge, out: &mut Instrs) {
        let copies: Vec<_> = self.copies(edge).collect();
        let (mut left, mut readers) =
            (HashMap::<_, _>::from_iter(copies.iter().copied()), HashMap::<Value, u32>::new());
        copies.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
        for breaks_cycles in [false, true] {
            for &(first, _) in &copies {
                let is_read = readers.get(&first).is_some_and(|&readers| readers > 0);
                if !left.contains_key(&first) || (is_read && !breaks_cycles) {
                    continue;
                }
                let saved = is_read.then(|| {
                    let (ty, name, old) =
                        (self.body[first].ty, self.unused_name(None), self.expression(first));
                    self.push(InstrKind::Init(ty, name, Init::Cval(old)), out);
                    self.cx.add(Cval::Id(name, ty))
                });
                let mut to = first;
                while let Some(from) = left.remove(&to) {
                    let value =
                        saved.filter(|_| from == first).unwrap_or_else(|| self.expression(from));
                    self.assign(to, value, out);
                    if *readers.entry(from).and_modify(|readers| *readers -= 1).or_default() == 0 {
                        to = from;
                    }
                }
            }
        }
    }

    fn copy(&mut self, to: Value, from: Value, out: &mut Instrs) {
        if self.sharing.leader(to) != self.sharing.leader(from) {
            let expression = self.expression(from);
            self.assign(to, expression, out);
        }
    }

    fn assign(&mut self, to: Value, expression: CvalId, out: &mut Instrs) {
        let kind = match self.names[self.sharing.leader(to)] {
            Some(_) => InstrKind::Copy(self.variable(to, &[]), expression),
            None => InstrKind::Init(self.body[to].ty, self.declare(to), Init::Cval(expression)),
        };
        self.push(kind, out);
    }

    fn store(&mut self, place: ClexpId, value: Value, out: &mut Instrs) {
        if self.trees.is_inner(self.body, value) {
            return self.compute_into(place, value, out);
        }
        let expression = self.expression(value);
        self.push(InstrKind::Copy(place, expression), out);
    }

    /// The node that gives `value` its contents, once a store has made its conversion.
    fn source(&self, value: Value) -> Value {
        match (self.body[value].kind, &self.body[value].operands[..]) {
            (Kind::Convert, &[operand]) if self.trees.is_inner(self.body, operand) => operand,
            _ => value,
        }
    }

    fn is_call(&self, value: Value) -> bool {
        matches!(self.body[self.source(value)].kind, Kind::Call(..) | Kind::Wrap(_))
    }

    fn compute_into(&mut self, place: ClexpId, value: Value, out: &mut Instrs) {
        let Node { kind, ref operands, location, .. } = self.body[self.source(value)];
        let (callee, type_arguments) = match kind {
            Kind::Call(callee, type_arguments) => (callee, type_arguments),
            Kind::Wrap(constructor) => (Callee::Function(constructor), self.cx.list([])),
            _ => {
                let expression = self.computation(value);
                return self.push(InstrKind::Copy(place, expression), out);
            }
        };
        self.location = location.or(self.location);
        let (destination, arguments) = (Destination::One(place), self.expressions(operands));
        self.push(InstrKind::Funcall(Call { destination, callee, type_arguments, arguments }), out);
    }

    fn variable(&mut self, value: Value, path: &[u16]) -> ClexpId {
        let (name, ty) = (self.name(value), self.body[value].ty);
        self.place(Clexp::Id(name, ty), ty, path)
    }

    fn name(&mut self, value: Value) -> NameId {
        self.names[self.sharing.leader(value)].unwrap_or_else(|| self.declare(value))
    }

    fn place(&mut self, root: Clexp, mut ty: CtypId, path: &[u16]) -> ClexpId {
        path.iter().fold(self.cx.add(root), |whole, &index| {
            let field = self.field(ty, index);
            ty = self.declarations.part(self.cx, self.cx[ty], index.into()).unwrap_or(ty);
            self.cx.add(
                field.map_or(Clexp::Tuple(whole, index.into()), |it| Clexp::Field(whole, it, ty)),
            )
        })
    }

    fn field(&self, record: CtypId, index: u16) -> Option<IdentId> {
        Some(self.declarations.fields(self.cx, self.cx[record])?.get(usize::from(index))?.0)
    }

    pub(super) fn expression(&mut self, value: Value) -> CvalId {
        if self.trees.is_inner(self.body, value) {
            return self.computation(value);
        }
        let name = self.name(value);
        self.cx.add(Cval::Id(name, self.body[value].ty))
    }

    pub(super) fn negated(&mut self, value: Value) -> CvalId {
        if let Kind::Op(op) = self.body[value].kind
            && let Some(opposite) = negation(op).filter(|_| self.trees.is_inner(self.body, value))
        {
            let operands = self.expressions(&self.body[value].operands);
            return self.cx.add(Cval::Call(opposite, operands));
        }
        let operand = self.expression(value);
        self.cx.op(Op::Not, [operand])
    }

    fn expressions(&mut self, values: &[Value]) -> jibe_visit::ListId<CvalId> {
        let values: smallvec::SmallVec<[_; 4]> =
            values.iter().map(|&it| self.expression(it)).collect();
        self.cx.list(values)
    }

    /// What the node itself computes.
    fn computation(&mut self, value: Value) -> CvalId {
        let Node { kind, ty, ref operands, location, is_safe, .. } = self.body[value];
        if !is_safe || self.location.is_none() {
            self.location = location.or(self.location);
        }
        let cval = match kind {
            Kind::Op(Op::Not) => return self.negated(operands[0]),
            Kind::Op(op) => Cval::Call(op, self.expressions(operands)),
            Kind::Load(global) => Cval::Id(global, ty),
            Kind::Literal(Literal::Undefined) if let Ctyp::List(_) = self.cx[ty] => {
                Cval::Tuple(self.cx.list([]), ty)
            }
            Kind::Literal(literal) => Cval::Lit(literal, ty),
            Kind::Join => match self.declarations.fields(self.cx, self.cx[ty]).map(<[_]>::to_vec) {
                Some(fields) => {
                    let pairs = fields.into_iter().zip(operands);
                    let fields: Vec<_> =
                        pairs.map(|((name, _), &it)| (name, self.expression(it))).collect();
                    Cval::Struct(self.cx.list(fields), ty)
                }
                None => Cval::Tuple(self.expressions(operands), ty),
            },
            Kind::Part(index) => {
                let (whole, field) =
                    (self.expression(operands[0]), self.field(self.body[operands[0]].ty, index));
                field
                    .map_or(Cval::TupleMember(whole, index.into()), |it| Cval::Field(whole, it, ty))
            }
            Kind::Unwrap(name) => {
                Cval::CtorUnwrap(self.expression(operands[0]), name, self.cx.list([]), ty)
            }
            Kind::IsNot(name) => {
                Cval::CtorKind(self.expression(operands[0]), name, self.cx.list([]))
            }
            Kind::Constant(_) => return self.literal(value),
            // The store that it is the right side of converts it.
            _ => return self.expression(operands[0]),
        };
        self.cx.add(cval)
    }

    fn literal(&mut self, value: Value) -> CvalId {
        *self.literals.entry(value).or_insert_with(|| {
            let ty = self.cx[self.body[value].ty];
            let literal = self.body.as_constant(value).and_then(|it| it.to_literal(self.cx, ty));
            literal.unwrap_or_else(|| self.cx.literal(Literal::Undefined, ty))
        })
    }

    pub(super) fn push(&mut self, kind: InstrKind, out: &mut Instrs) {
        out.push(self.cx.add(Instr { kind, location: self.location }));
    }
}
