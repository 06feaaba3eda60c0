//! Which blocks go inside which.

use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::{IndexMap, IndexSet};
use jibe_ir::{CvalId, InstrId, LocationId};

use super::skeleton::{Edge, Kind, NodeId, Skeleton};

/// An arm of more blocks than this does not become an `else` if a shortcut can avoid that.
const LONG_ARM: usize = 6;

/// A structured body whose jumps are not yet instructions.
pub(super) struct Nest {
    pub(super) pieces: Vec<Piece>,
    pub(super) jumps: PrimaryMap<JumpId, Jump>,
}

pub(super) enum Piece {
    Instr(InstrId),
    Made(Made, Option<LocationId>),
}

pub(super) enum Made {
    Jump(JumpId),
    Set(Selector, u32),
    Break,
    Continue,
    If(CvalId, [Vec<Piece>; 2]),
    Switch(CvalId, Vec<CvalId>, Vec<Vec<Piece>>),
    /// An arm for each of these values, and one for any other.
    Select(Selector, Vec<u32>, Vec<Vec<Piece>>),
    Loop(Vec<Piece>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Selector {
    /// Which pending target control is bound for.
    Target,
    /// At which entry a loop goes on.
    Entry,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct JumpId(u32);
entity_impl!(JumpId);

/// How a jump is written depends on what comes after it.
pub(super) struct Jump {
    target: NodeId,
    pub(super) way: Way,
    /// Whether it leaves a loop.
    pub(super) breaks: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Way {
    Silently,
    Selecting(u32),
    Continuing,
    Copying(InstrId),
}

/// The targets that control may be bound for, at some point of the text.
#[derive(Default)]
struct Pending {
    /// How many jumps to each.
    counts: IndexMap<NodeId, u32>,
    ready: Vec<NodeId>,
    /// The jumps that have not had to say where they go.
    silent: Vec<JumpId>,
}

/// Arms nest about `most_arms` deep at most. That and the depth of loops bound the recursion.
pub(super) fn nest(skeleton: &Skeleton, most_arms: u32) -> Nest {
    let (jumps, numbers, loops) = Default::default();
    let mut nester = Nester { skeleton, most_arms, jumps, numbers, loops, location: None };
    let mut pieces = Vec::new();
    let mut pending = nester.node(Skeleton::ENTRY, &mut pieces, 0);
    nester.go_on(&mut pending, &mut pieces, 0, true);
    match pending.counts.first() {
        Some((&only, _)) if pending.counts.len() == 1 => {
            pieces.extend(skeleton.nodes[only].last_word.map(Piece::Instr))
        }
        _ => nester.take_shortcuts(&mut pending, None),
    }
    Nest { pieces, jumps: nester.jumps }
}

struct Nester<'a> {
    skeleton: &'a Skeleton,
    most_arms: u32,
    jumps: PrimaryMap<JumpId, Jump>,
    /// The values of [`Selector::Target`].
    numbers: IndexSet<NodeId>,
    /// Each open loop, and where its `break`s are bound for.
    loops: Vec<(NodeId, Pending)>,
    location: Option<LocationId>,
}

impl Nester<'_> {
    /// Writes what is ready, until nothing is. Guards that would be inside a guard go after it.
    fn go_on(&mut self, pending: &mut Pending, out: &mut Vec<Piece>, depth: u32, may_guard: bool) {
        while !pending.ready.is_empty() {
            if pending.counts.len() > 1 {
                self.take_shortcuts(pending, None);
            }
            match pending.ready[..] {
                [only] if pending.counts.len() == 1 => *pending = self.node(only, out, depth),
                [_, ..] if may_guard => self.guard(pending, out, depth),
                _ => return,
            }
        }
    }

    fn guard(&mut self, pending: &mut Pending, out: &mut Vec<Piece>, depth: u32) {
        self.select(pending);
        let mut ready = std::mem::take(&mut pending.ready);
        ready.sort_unstable();
        ready.iter().for_each(|id| _ = pending.counts.swap_remove(id));
        let tested = ready.len() - usize::from(pending.counts.is_empty());
        let values = ready[..tested].iter().map(|&id| self.number(id)).collect();
        let mut arms = Vec::from_iter((0..=tested).map(|_| Vec::new()));
        for (&id, arm) in ready.iter().zip(&mut arms) {
            let mut own = self.node(id, arm, depth + 1);
            self.go_on(&mut own, arm, depth + 1, false);
            self.merge(pending, own);
        }
        self.push(out, Made::Select(Selector::Target, values, arms));
    }

    fn node(&mut self, id: NodeId, out: &mut Vec<Piece>, depth: u32) -> Pending {
        let node = &self.skeleton.nodes[id];
        out.extend(node.instrs.iter().copied().map(Piece::Instr));
        self.location = node.location;
        match (&node.kind, &node.edges[..]) {
            (&Kind::Branch(condition), &[taken, other]) => {
                self.branch(condition, [taken, other], out, depth)
            }
            (Kind::Switch(value, cases), edges) => {
                let (arms, pending) = self.arms(edges, depth + 1);
                self.push(out, Made::Switch(*value, cases.clone(), arms));
                pending
            }
            (&Kind::Loop(end), entries) => self.repeat(id, end, entries, out, depth),
            (_, &[only]) => self.jump(only, out),
            _ => Pending::default(),
        }
    }

    /// The shorter arm goes first. If control never falls out of it, the other needs no `else`.
    fn branch(
        &mut self,
        condition: CvalId,
        edges: [Edge; 2],
        out: &mut Vec<Piece>,
        depth: u32,
    ) -> Pending {
        let lengths = edges.map(|Edge { target, .. }| {
            let node = &self.skeleton.nodes[target];
            (node.region == self.region()).then_some(if node.arrivals == 1 {
                node.weight
            } else {
                0
            })
        });
        let (short, long) = if lengths[0] < lengths[1] { (0, 1) } else { (1, 0) };
        let (mut arms, mut pending);
        arms = [Vec::new(), Vec::new()];
        (arms[short], pending) = self.arm(edges[short], depth + 1);
        let has_shortcut = |&jump: &JumpId| self.shortcut(jump).is_some();
        let are_silent = pending.counts.values().sum::<u32>() as usize == pending.silent.len();
        if lengths[long] > Some(LONG_ARM) && are_silent && pending.silent.iter().all(has_shortcut) {
            self.take_shortcuts(&mut pending, None);
        }
        if pending.counts.is_empty() {
            self.push(out, Made::If(condition, arms));
            return self.jump(edges[long], out);
        }
        let more;
        (arms[long], more) = self.arm(edges[long], depth + 1);
        self.merge(&mut pending, more);
        self.push(out, Made::If(condition, arms));
        pending
    }

    fn arms(&mut self, edges: &[Edge], depth: u32) -> (Vec<Vec<Piece>>, Pending) {
        let (mut arms, mut pending) = (Vec::new(), Pending::default());
        for &edge in edges {
            let (arm, more) = self.arm(edge, depth);
            arms.push(arm);
            self.merge(&mut pending, more);
        }
        (arms, pending)
    }

    fn arm(&mut self, edge: Edge, depth: u32) -> (Vec<Piece>, Pending) {
        let (mut arm, location) = (Vec::new(), self.location);
        let mut pending = self.jump(edge, &mut arm);
        if depth <= self.most_arms {
            self.go_on(&mut pending, &mut arm, depth, true);
        }
        self.location = location;
        (arm, pending)
    }

    fn jump(&mut self, Edge { target, entry }: Edge, out: &mut Vec<Piece>) -> Pending {
        entry.into_iter().for_each(|entry| self.push(out, Made::Set(Selector::Entry, entry)));
        let breaks = self.skeleton.nodes[target].region != self.region();
        let jump = self.jumps.push(Jump { target, way: Way::Silently, breaks });
        self.push(out, Made::Jump(jump));
        let mut pending = Pending { silent: vec![jump], ..Pending::default() };
        self.count(&mut pending, target, 1);
        if breaks {
            self.leave_loop(std::mem::take(&mut pending));
        }
        pending
    }

    fn repeat(
        &mut self,
        id: NodeId,
        end: NodeId,
        entries: &[Edge],
        out: &mut Vec<Piece>,
        depth: u32,
    ) -> Pending {
        let (mut body, location) = (Vec::new(), self.location);
        self.loops.push((id, Pending::default()));
        let mut pending = if let &[only] = entries {
            self.jump(only, &mut body)
        } else {
            let (arms, pending) = self.arms(entries, depth + 2);
            let values = (0..arms.len() as u32 - 1).collect();
            self.push(&mut body, Made::Select(Selector::Entry, values, arms));
            pending
        };
        self.go_on(&mut pending, &mut body, depth + 1, true);
        self.take_shortcuts(&mut pending, Some(end));
        let exits = self.loops.pop().map(|(_, exits)| exits).unwrap_or_default();
        self.location = location;
        self.push(out, Made::Loop(body));
        self.after_loop(exits, out)
    }

    /// Passes on the `break`s that are bound for the end of the enclosing loop, or beyond it.
    fn after_loop(&mut self, mut exits: Pending, out: &mut Vec<Piece>) -> Pending {
        if exits.counts.len() > 1 {
            self.take_shortcuts(&mut exits, None);
        }
        if exits.counts.len() > 1 {
            self.select(&mut exits);
        }
        let (nodes, region) = (&self.skeleton.nodes, self.region());
        let mut beyond = Pending::default();
        beyond.counts.extend(exits.counts.extract_if(.., |&id, _| nodes[id].region != region));
        exits.ready.retain(|&id| nodes[id].region == region);
        if !beyond.counts.is_empty() {
            beyond.silent = std::mem::take(&mut exits.silent);
            let leave = vec![Piece::Made(Made::Break, self.location)];
            // Listing those that stay names each target only once, however many loops it leaves.
            let values = Vec::from_iter(exits.counts.keys().map(|&id| self.number(id)));
            let arms = values.iter().map(|_| Vec::new()).chain([leave]).collect();
            self.push(out, Made::Select(Selector::Target, values, arms));
            self.leave_loop(beyond);
        }
        if let Some(&Kind::Loop(end)) = region.map(|id| &nodes[id].kind)
            && exits.counts.swap_remove(&end).is_some()
        {
            if exits.counts.is_empty() {
                return self.jump(Edge { target: end, entry: None }, out);
            }
            let arms = vec![vec![Piece::Made(Made::Continue, self.location)], Vec::new()];
            let values = vec![self.number(end)];
            self.push(out, Made::Select(Selector::Target, values, arms));
        }
        exits
    }

    fn leave_loop(&mut self, pending: Pending) {
        if let Some((id, mut exits)) = self.loops.pop() {
            self.merge(&mut exits, pending);
            self.loops.push((id, exits));
        }
    }

    fn shortcut(&self, jump: JumpId) -> Option<Way> {
        let Jump { target, breaks, .. } = self.jumps[jump];
        let node = &self.skeleton.nodes[target];
        let repeats = matches!(node.kind, Kind::End) && node.region.is_some() && !breaks;
        node.last_word.map(Way::Copying).or(repeats.then_some(Way::Continuing))
    }

    fn take_shortcuts(&mut self, pending: &mut Pending, spared: Option<NodeId>) {
        pending.silent.retain(|&jump| {
            let target = self.jumps[jump].target;
            let Some(way) = self.shortcut(jump).filter(|_| Some(target) != spared) else {
                return true;
            };
            self.jumps[jump] = Jump { target, way, breaks: false };
            pending.counts.swap_remove(&target);
            false
        });
        pending.ready.retain(|id| pending.counts.contains_key(id));
    }

    fn select(&mut self, pending: &mut Pending) {
        for jump in pending.silent.drain(..) {
            self.jumps[jump].way = Way::Selecting(self.number(self.jumps[jump].target));
        }
    }

    fn merge(&self, pending: &mut Pending, other: Pending) {
        other.counts.into_iter().for_each(|(target, count)| self.count(pending, target, count));
        pending.silent.extend(other.silent);
    }

    fn count(&self, pending: &mut Pending, target: NodeId, more: u32) {
        let (count, node) =
            (pending.counts.entry(target).or_default(), &self.skeleton.nodes[target]);
        *count += more;
        if *count == node.arrivals && !matches!(node.kind, Kind::End) {
            pending.ready.push(target);
        }
    }

    fn number(&mut self, target: NodeId) -> u32 {
        self.numbers.insert_full(target).0 as u32
    }

    fn region(&self) -> Option<NodeId> {
        self.loops.last().map(|&(id, _)| id)
    }

    fn push(&self, out: &mut Vec<Piece>, made: Made) {
        out.push(Piece::Made(made, self.location));
    }
}
