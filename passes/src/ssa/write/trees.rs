//! Which nodes are statements, and which are parts of another's expression.
//!
//! A node moves down to its one use in the same block, unless that would reorder two things that
//! can fail or have an effect, or would move a load past a store. A statement has one location, so
//! at most one of its nodes can fail.

use cranelift_entity::{EntitySet, SecondaryMap};
use jibe_ir::{Callee, Context, Declarations};

use crate::analysis::Block;
use crate::ssa::*;

/// No expression nests deeper.
const MAX_DEPTH: u32 = 16;

pub(super) struct Trees {
    inner: EntitySet<Value>,
    pub(super) uses: SecondaryMap<Value, u32>,
}

impl Trees {
    /// It also drops what is plainly unused, and the conversions that Jib makes by itself, so `body`
    /// is no longer well typed.
    pub(super) fn new(cx: &Context, declarations: &Declarations, body: &mut Body) -> Self {
        let exposed = drop_implicit_conversions(cx, declarations, body);
        body.sweep(|node| !node.is_harmless());
        let uses = body.use_counts();
        let (trees, places) = (Self { inner: EntitySet::new(), uses }, body.table(None));
        let mut grower = Grower {
            declarations,
            body,
            trees,
            exposed,
            places,
            ordered: Vec::new(),
            root: Place::default(),
            can_fail: false,
        };
        body.blocks.keys().for_each(|block| grower.block(block));
        grower.trees
    }

    /// Whether the value is spelled where it is used.
    pub(super) fn is_inner(&self, body: &Body, value: Value) -> bool {
        self.inner.contains(value) || body[value].kind.floats()
    }

    pub(super) fn statements(
        &self,
        body: &Body,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Value> {
        body.blocks[block].nodes.iter().copied().filter(|&value| !self.inner.contains(value))
    }

    /// Reports the values with variables that the expression of `value` reads.
    pub(super) fn leaves(&self, body: &Body, value: Value, report: &mut impl FnMut(Value)) {
        if self.is_inner(body, value) {
            body[value].operands.iter().for_each(|&operand| self.leaves(body, operand, report));
        } else {
            report(value);
        }
    }
}

/// Whether a node's arguments and result convert, because it calls what has a `val`.
fn is_declared_call(declarations: &Declarations, kind: Kind) -> bool {
    matches!(kind, Kind::Call(Callee::Function(name) | Callee::Extern(_, name), _) if declarations.signatures.contains_key(&name))
}

/// Gives the values that are now stored as another type than their own.
fn drop_implicit_conversions(
    cx: &Context,
    declarations: &Declarations,
    body: &mut Body,
) -> EntitySet<Value> {
    let mut exposed = EntitySet::new();
    let mut narrow = |body: &Body, value: Value| {
        let narrow = body.unwidened(cx, value);
        _ = narrow != value && exposed.insert(narrow);
        narrow
    };
    for block in body.blocks.keys() {
        for value in std::mem::take(&mut body.blocks[block].nodes) {
            let (kind, len) = (body[value].kind, body[value].operands.len());
            body[value].is_safe |= body.unwidened(cx, value) != value;
            let first_stored = match kind {
                Kind::Join | Kind::Wrap(_) | Kind::Store(..) => 0,
                Kind::Update(_) | Kind::StoreThrough(_) => 1,
                _ if is_declared_call(declarations, kind) => 0,
                _ => len,
            };
            for index in first_stored..len {
                body[value].operands[index] = narrow(body, body[value].operands[index]);
            }
            if let Kind::StoreThrough(_) = kind {
                // A place starts with a variable.
                let Node { ref operands, location, .. } = body[value];
                let copy = Node::new(Kind::Convert, body[operands[0]].ty, [operands[0]], location);
                if body[operands[0]].kind.floats() {
                    body[value].operands[0] = body.append(block, copy);
                }
            }
            body.blocks[block].nodes.push(value);
        }
        let mut exit = std::mem::take(&mut body.blocks[block].exit);
        let tested = if exit.kind == ExitKind::Return { 0 } else { exit.operands.len() };
        exit.uses_mut().skip(tested).for_each(|value| *value = narrow(body, *value));
        body.blocks[block].exit = exit;
    }
    exposed
}

/// Where a node stands in its block.
#[derive(Clone, Copy, Default)]
struct Place {
    index: usize,
    /// How many nodes before it may write a global.
    writes: u32,
}

/// What a user can take as an operand, besides a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Variable,
    Expression,
    /// The right side of an assignment, which can also convert, or be a call.
    Assigned,
    /// The same, where the conversion is taken already.
    Converted,
}

struct Grower<'a> {
    declarations: &'a Declarations,
    body: &'a Body,
    trees: Trees,
    exposed: EntitySet<Value>,
    /// Of the nodes of the current block.
    places: SecondaryMap<Value, Option<Place>>,
    /// Those that can fail or have an effect, and come before the current statement.
    ordered: Vec<Value>,
    /// Where the current statement evaluates its operands.
    root: Place,
    /// Whether one of its nodes can fail.
    can_fail: bool,
}

impl Grower<'_> {
    fn block(&mut self, block: Block) {
        let BlockData { nodes, exit, .. } = &self.body.blocks[block];
        (self.root, self.can_fail) = (Place::default(), false);
        for &value in nodes {
            let Node { kind, is_safe, .. } = self.body[value];
            let writes = kind.may_write();
            self.ordered.extend((writes || !is_safe).then_some(value));
            self.places[value] = Some(self.root);
            self.root =
                Place { index: self.root.index + 1, writes: self.root.writes + u32::from(writes) };
        }
        match exit.kind {
            ExitKind::Branch => self.take(exit.operands[0], Slot::Expression, 0),
            ExitKind::Return => self.take(exit.operands[0], Slot::Assigned, 0),
            _ => {}
        }
        for &value in nodes.iter().rev() {
            if let Some(place) = self.places[value].take() {
                (self.root, self.can_fail) = (place, false);
                self.take_operands(value, 0);
            }
        }
    }

    fn take_operands(&mut self, user: Value, depth: u32) {
        self.ordered.pop_if(|&mut last| last == user);
        let Node { kind, ref operands, is_safe, .. } = self.body[user];
        self.can_fail |= !is_safe;
        for (index, &operand) in operands.iter().enumerate().rev() {
            let slot = match (kind, index) {
                (Kind::StoreThrough(_), 0) => Slot::Variable,
                (Kind::Store(..), _) | (Kind::Update(_), 1) => Slot::Assigned,
                (Kind::Convert, _) => Slot::Converted,
                _ => Slot::Expression,
            };
            self.take(operand, slot, depth);
        }
    }

    fn take(&mut self, value: Value, slot: Slot, depth: u32) {
        let Some(place) = self.places[value] else { return };
        let Node { kind, is_safe, .. } = self.body[value];
        let keeps_type = slot == Slot::Assigned && !self.exposed.contains(value);
        let is_adjacent = place.index + 1 == self.root.index;
        let keeps_order = is_safe || self.ordered.last() == Some(&value);
        let fits = match kind {
            Kind::Op(_) | Kind::Join | Kind::Part(_) | Kind::Unwrap(_) | Kind::IsNot(_) => {
                keeps_order
            }
            Kind::Load(_) => place.writes == self.root.writes,
            Kind::Convert => keeps_type && keeps_order,
            Kind::Call(..) if is_declared_call(self.declarations, kind) => {
                slot != Slot::Expression && is_adjacent
            }
            Kind::Call(..) | Kind::Wrap(_) => keeps_type && is_adjacent,
            _ => false,
        };
        let is_free = slot != Slot::Variable && self.trees.uses[value] == 1 && depth < MAX_DEPTH;
        if fits && is_free && (is_safe || !self.can_fail) {
            self.trees.inner.insert(value);
            self.places[value] = None;
            if is_adjacent {
                self.root = place;
            }
            self.take_operands(value, depth + 1);
        }
    }
}
