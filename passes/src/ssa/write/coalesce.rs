//! Which values share a variable.
//!
//! A parameter would like the variable of its arguments, and an update that of the value that it
//! updates, which makes it an update in place. They get it unless both are live at once.

use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashSet;
use jibe_ir::{Context, Ctyp};

use super::trees::Trees;
use crate::ssa::*;

/// For each value, the first of those that share its variable.
pub(super) struct Sharing(SecondaryMap<Value, Option<Value>>);

impl Sharing {
    pub(super) fn leader(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            value = next;
        }
        value
    }
}

pub(super) fn variables(cx: &Context, body: &Body, trees: &Trees) -> Sharing {
    let (wishes, mut sharing) = (wishes(cx, body, trees), Sharing(SecondaryMap::new()));
    if wishes.is_empty() {
        return sharing;
    }
    let mut wishful = EntitySet::new();
    wishful.extend(wishes.iter().flatten().copied());
    let mut conflicts = conflicts(body, trees, &wishful);
    let mut sizes = SecondaryMap::<Value, u32>::with_default(1);
    for wish in wishes {
        let [mut small, mut large] = wish.map(|value| sharing.leader(value));
        if small == large || conflicts[small].contains(&large) {
            continue;
        }
        if sizes[small] > sizes[large] {
            (small, large) = (large, small);
        }
        (sharing.0[small], sizes[large]) = (Some(large), sizes[large] + sizes[small]);
        for other in std::mem::take(&mut conflicts[small]) {
            conflicts[other].remove(&small);
            conflicts[other].insert(large);
            conflicts[large].insert(other);
        }
    }
    sharing
}

/// Updates come first, since their copies cost the most.
fn wishes(cx: &Context, body: &Body, trees: &Trees) -> Vec<[Value; 2]> {
    let updates = body.placed().filter_map(|value| {
        let Node { kind, ty, ref operands, .. } = body[value];
        let is_vector = matches!(cx[ty], Ctyp::Vector(_) | Ctyp::Fvector(..));
        let is_update =
            matches!(kind, Kind::Update(_)) || (is_vector && matches!(kind, Kind::Call(..)));
        Some([value, *operands.first().filter(|_| is_update)?])
    });
    let edges = body.blocks.values().flat_map(|block| &block.exit.edges);
    let copies = edges.flat_map(|edge| {
        body.blocks[edge.target]
            .parameters
            .iter()
            .zip(&edge.arguments)
            .map(|(&to, &from)| [from, to])
    });
    let can_share = |&[a, b]: &[Value; 2]| {
        body[a].ty == body[b].ty && !trees.is_inner(body, a) && !trees.is_inner(body, b)
    };
    updates.chain(copies).filter(can_share).collect()
}

/// Two values conflict if one is written while the other is live.
fn conflicts(
    body: &Body,
    trees: &Trees,
    tracked: &EntitySet<Value>,
) -> SecondaryMap<Value, HashSet<Value>> {
    let liveness = Liveness::of(body, |value| tracked.contains(value));
    let mut conflicts = SecondaryMap::<Value, HashSet<Value>>::new();
    let mut live = HashSet::new();
    let mut write = |live: &HashSet<Value>, written: Value| {
        for &other in live.iter().filter(|&&other| other != written) {
            conflicts[written].insert(other);
            conflicts[other].insert(written);
        }
    };
    let read = |live: &mut HashSet<Value>, value: Value| {
        trees.leaves(body, value, &mut |leaf| live.extend(tracked.contains(leaf).then_some(leaf)));
    };
    for (block, BlockData { parameters, exit, .. }) in &body.blocks {
        live.clear();
        exit.targets().for_each(|target| live.extend(liveness.at_start(target)));
        exit.uses().for_each(|value| read(&mut live, value));
        for value in trees.statements(body, block).rev() {
            if let (Kind::Update(_), &[whole, part]) = (body[value].kind, &body[value].operands[..])
            {
                // `y = x; y.f = part` reads the part after writing `y`.
                let was_live = live.contains(&whole);
                read(&mut live, part);
                _ = !was_live && live.remove(&whole);
            }
            if tracked.contains(value) {
                write(&live, value);
                live.remove(&value);
            }
            body[value].operands.iter().for_each(|&operand| read(&mut live, operand));
        }
        let parameters = parameters.iter().copied().filter(|&value| tracked.contains(value));
        live.extend(parameters.clone());
        parameters.for_each(|parameter| write(&live, parameter));
    }
    conflicts
}
