//! Which values share a variable.
//!
//! A parameter would like the variable of its arguments, and an update that of the value that it
//! updates, which makes it an update in place. They get it unless both are live at once.

use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::{HashMap, HashSet};
use jibe_ir::{Context, Ctyp};
use smallvec::SmallVec;

use super::trees::Trees;
use crate::ssa::*;

/// Values that are live together in greater numbers are not weighed against each other.
const MAX_RIVALS: usize = 64;

/// Sets of values, each named by its leader.
#[derive(Default)]
pub(super) struct Sharing {
    parents: SecondaryMap<Value, Option<Value>>,
    followers: SecondaryMap<Value, u32>,
}

impl Sharing {
    pub(super) fn leader(&self, mut value: Value) -> Value {
        while let Some(next) = self.parents[value] {
            value = next;
        }
        value
    }

    /// Gives the leader that has become a follower, and the one that has not.
    fn unite(&mut self, values: [Value; 2]) -> [Value; 2] {
        let mut leaders = values.map(|value| self.leader(value));
        leaders.sort_by_key(|&leader| self.followers[leader]);
        let [small, large] = leaders;
        if small != large {
            self.parents[small] = Some(large);
            self.followers[large] += self.followers[small] + 1;
        }
        leaders
    }
}

pub(super) fn variables(cx: &Context, body: &Body, trees: &Trees) -> Sharing {
    let (wishes, mut sharing, mut wanted) =
        (wishes(cx, body, trees), Sharing::default(), Sharing::default());
    if wishes.is_empty() {
        return sharing;
    }
    wishes.iter().for_each(|&wish| _ = wanted.unite(wish));
    let mut rivals = Rivals { groups: body.table(None), ..Rivals::default() };
    wishes.iter().flatten().for_each(|&value| rivals.groups[value] = Some(wanted.leader(value)));
    let Some(liveness) = Liveness::of(body, |value| rivals.groups[value].is_some()) else {
        return sharing;
    };
    rivals.find_conflicts(body, trees, &liveness);

    let Rivals { mut conflicts, crowded, .. } = rivals;
    for wish in wishes.into_iter().filter(|wish| !crowded.contains(wanted.leader(wish[0]))) {
        let [a, b] = wish.map(|value| sharing.leader(value));
        if a == b || conflicts[a].contains(&b) {
            continue;
        }
        let [small, large] = sharing.unite(wish);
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
    let copies = body.passed().map(|(to, from, _)| [from, to]);
    let can_share = |&[a, b]: &[Value; 2]| {
        body[a].ty == body[b].ty && !trees.is_inner(body, a) && !trees.is_inner(body, b)
    };
    updates.chain(copies).filter(can_share).collect()
}

/// Two values conflict if one is written while the other is live. That matters only within a
/// *group*: the values that wishes connect.
#[derive(Default)]
struct Rivals {
    groups: SecondaryMap<Value, Option<Value>>,
    /// By group, at the current statement.
    live: HashMap<Value, SmallVec<[Value; 2]>>,
    conflicts: SecondaryMap<Value, HashSet<Value>>,
    /// The groups that have too many live at once.
    crowded: EntitySet<Value>,
}

impl Rivals {
    fn find_conflicts(&mut self, body: &Body, trees: &Trees, liveness: &Liveness) {
        for (block, BlockData { parameters, nodes, exit, .. }) in &body.blocks {
            if parameters.iter().chain(nodes).all(|&value| self.groups[value].is_none()) {
                continue;
            }
            self.live = HashMap::new();
            exit.targets()
                .flat_map(|target| liveness.at_start(target))
                .for_each(|&value| self.read(value));
            exit.uses().for_each(|value| trees.leaves(body, value, &mut |leaf| self.read(leaf)));
            for value in trees.statements(body, block).rev() {
                if let (Kind::Update(_), &[whole, part]) =
                    (body[value].kind, &body[value].operands[..])
                {
                    // `y = x; y.f = part` reads the part after writing `y`.
                    trees.leaves(body, part, &mut |leaf| {
                        _ = (leaf != whole).then(|| self.read(leaf))
                    });
                }
                self.write(value);
                body[value]
                    .operands
                    .iter()
                    .for_each(|&it| trees.leaves(body, it, &mut |leaf| self.read(leaf)));
            }
            parameters.iter().for_each(|&parameter| self.read(parameter));
            parameters.iter().for_each(|&parameter| self.write(parameter));
        }
    }

    fn read(&mut self, value: Value) {
        let Some(group) = self.groups[value] else { return };
        let live = self.live.entry(group).or_default();
        if live.contains(&value) {
            return;
        }
        if live.len() == MAX_RIVALS {
            self.crowded.insert(group);
        } else {
            live.push(value);
        }
    }

    fn write(&mut self, value: Value) {
        let Some(live) = self.groups[value].and_then(|group| self.live.get_mut(&group)) else {
            return;
        };
        live.retain(|other| *other != value);
        for &other in live.iter() {
            self.conflicts[value].insert(other);
            self.conflicts[other].insert(value);
        }
    }
}
