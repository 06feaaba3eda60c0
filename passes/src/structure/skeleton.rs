//! The blocks of a body, with each cycle made a loop.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::HashMap;
use jibe_ir::*;
use jibe_visit::Ir;

use crate::analysis::{Block, ControlFlow, Dominators, Graph};

/// Names a [`Node`]. Those of blocks come first, in the order of the text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(u32);
entity_impl!(NodeId, "node");

pub(super) struct Skeleton {
    pub(super) nodes: PrimaryMap<NodeId, Node>,
}

#[derive(Default)]
pub(super) struct Node {
    pub(super) instrs: Vec<InstrId>,
    pub(super) kind: Kind,
    /// Of the jump that ends it.
    pub(super) location: Option<LocationId>,
    pub(super) edges: Vec<Edge>,
    /// How many edges lead here.
    pub(super) arrivals: u32,
    /// The innermost loop that holds it.
    pub(super) region: Option<NodeId>,
    /// How many blocks it dominates.
    pub(super) weight: usize,
    /// Its only instruction, if that is a small one that leaves the function or the program.
    pub(super) last_word: Option<InstrId>,
}

#[derive(Default)]
pub(super) enum Kind {
    /// It has at most one edge.
    #[default]
    Straight,
    /// The first edge is taken if the value is true.
    Branch(CvalId),
    /// It has an edge for each case, and then the default's.
    Switch(CvalId, Vec<CvalId>),
    /// Its edges lead to its entries. Those that would lead back to one go to this node instead.
    Loop(NodeId),
    /// The end of a loop's body, or of an initialiser.
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) target: NodeId,
    /// Which entry it is bound for, if it enters or repeats a loop that has several.
    pub(super) entry: Option<u32>,
}

impl Edge {
    fn to(target: NodeId) -> Self {
        Self { target, entry: None }
    }
}

impl Skeleton {
    pub(super) const ENTRY: NodeId = NodeId(0);

    /// Where loops would nest deeper than `most_loops`, each block is an entry of the innermost.
    pub(super) fn of(
        cx: &mut Context,
        body: BodyId,
        result: Option<CtypId>,
        has_throws: bool,
        most_loops: u32,
    ) -> Self {
        let flow = ControlFlow::of(cx, body, has_throws);
        let nodes = flow.graph.vertices().map(|block| read_block(cx, &flow, block, has_throws));
        let mut this = Self { nodes: nodes.collect() };
        let end = &mut this.nodes[NodeId::new(flow.end().index())];
        match result {
            Some(ty) => {
                let instr = cx.add(Instr { kind: InstrKind::Undefined(ty), location: None });
                (end.instrs, end.last_word) = (vec![instr], Some(instr));
            }
            None => end.kind = Kind::End,
        }
        this.skip_empty_blocks();

        let targets = |id| this.nodes[id].edges.iter().map(|edge| edge.target);
        let graph = Graph::new(this.nodes.len(), targets);
        let dominators = Dominators::new(&graph, &graph.reversed(), Self::ENTRY);
        let (mut reached, mut sources) = (Vec::new(), SecondaryMap::<NodeId, Vec<_>>::new());
        for (id, node) in this.nodes.iter_mut() {
            node.weight = dominators.span(id).len();
            if node.weight == 0 {
                node.edges.clear();
            } else if !matches!(node.kind, Kind::End) {
                reached.push(id);
            }
            node.edges
                .iter()
                .enumerate()
                .for_each(|(at, edge)| sources[edge.target].push((id, at)));
        }
        let mut regions = vec![(reached, 0)];
        while let Some((members, depth)) = regions.pop() {
            let inner = Region::of(&this, &members).loops(&this, &sources, depth >= most_loops);
            for (entries, members) in inner {
                this.add_loop(&entries, &members, &sources);
                regions.push((members, depth + 1));
            }
        }
        for edge in Vec::from_iter(this.nodes.values().flat_map(|node| node.edges.clone())) {
            this.nodes[edge.target].arrivals += 1;
        }
        this
    }

    fn skip_empty_blocks(&mut self) {
        let mut landings = SecondaryMap::<NodeId, Option<NodeId>>::new();
        for start in self.nodes.keys() {
            let (mut path, mut id) = (Vec::new(), start);
            // Each lands on itself for now, which ends a cycle of empty blocks.
            while landings[id].is_none() {
                landings[id] = Some(id);
                path.push(id);
                if let Node { kind: Kind::Straight, instrs, edges, .. } = &self.nodes[id]
                    && let ([], [only]) = (&instrs[..], &edges[..])
                {
                    id = only.target;
                }
            }
            path.into_iter().for_each(|passed| landings[passed] = landings[id]);
        }
        for edge in self.nodes.values_mut().flat_map(|node| &mut node.edges) {
            edge.target = landings[edge.target].unwrap_or(edge.target);
        }
    }

    fn add_loop(&mut self, entries: &[NodeId], members: &[NodeId], sources: &Sources) {
        let Node { region, location, .. } = self.nodes[entries[0]];
        let id = self.nodes.push(Node {
            kind: Kind::Loop(NodeId::new(self.nodes.len() + 1)),
            edges: entries.iter().copied().map(Edge::to).collect(),
            weight: members.len().max(self.nodes[entries[0]].weight),
            region,
            location,
            ..Node::default()
        });
        let end = self.nodes.push(Node { kind: Kind::End, region: Some(id), ..Node::default() });
        members.iter().for_each(|&member| self.nodes[member].region = Some(id));
        for (entry, &block) in (0..).zip(entries) {
            for &(source, at) in &sources[block] {
                let source = &mut self.nodes[source];
                let target = if source.region == Some(id) { end } else { id };
                source.edges[at] = Edge { target, entry: (entries.len() > 1).then_some(entry) };
            }
        }
    }
}

/// The edges that lead to each block, by their node and their position there.
type Sources = SecondaryMap<NodeId, Vec<(NodeId, usize)>>;

/// The strongly connected components of a region, each before all that it reaches.
struct Region {
    components: Vec<(Vec<NodeId>, bool)>,
    component_of: HashMap<NodeId, usize>,
    /// How many edges lead to each from the others.
    arrivals: Vec<u32>,
}

/// The components that only one exit of a loop leads to.
struct Tail {
    components: Vec<usize>,
    first: NodeId,
    goes_on: bool,
}

impl Region {
    fn of(skeleton: &Skeleton, members: &[NodeId]) -> Self {
        let numbers = HashMap::<_, _>::from_iter(members.iter().copied().zip((0..).map(NodeId)));
        let graph = Graph::new(members.len(), |number: NodeId| {
            let edges = skeleton.nodes[members[number.index()]].edges.iter();
            edges.filter_map(|edge| numbers.get(&edge.target).copied())
        });
        let components = graph.components().into_iter().rev().map(|component| {
            let mut blocks = Vec::from_iter(component.iter().map(|number| members[number.index()]));
            blocks.sort_unstable();
            (blocks, graph.is_cyclic(&component))
        });
        let components = Vec::from_iter(components);
        let numbered = components.iter().enumerate();
        let component_of =
            numbered.flat_map(|(at, it)| it.0.iter().map(move |&id| (id, at))).collect();
        let mut this = Self { components, component_of, arrivals: Vec::new() };
        let mut arrivals = vec![0; this.components.len()];
        for target in (0..arrivals.len()).flat_map(|component| this.exits(skeleton, component)) {
            this.component_of.get(&target).into_iter().for_each(|&other| arrivals[other] += 1);
        }
        this.arrivals = arrivals;
        this
    }

    fn exits(&self, skeleton: &Skeleton, component: usize) -> impl Iterator<Item = NodeId> {
        let edges = self.components[component].0.iter().flat_map(|&id| &skeleton.nodes[id].edges);
        edges
            .map(|edge| edge.target)
            .filter(move |it| self.component_of.get(it) != Some(&component))
    }

    /// The entries and the members of each outermost loop.
    fn loops(
        &self,
        skeleton: &Skeleton,
        sources: &Sources,
        is_last_level: bool,
    ) -> Vec<(Vec<NodeId>, Vec<NodeId>)> {
        let (mut loops, mut is_taken) = (Vec::new(), vec![false; self.components.len()]);
        for (component, (cycle, is_cyclic)) in self.components.iter().enumerate() {
            if !is_cyclic || is_taken[component] {
                continue;
            }
            let (mut entries, mut members) = (cycle.clone(), cycle.clone());
            if !is_last_level {
                let is_outside = |id| self.component_of.get(&id) != Some(&component);
                entries.retain(|&id| sources[id].iter().any(|&(source, _)| is_outside(source)));
                for taken in
                    self.tails_inside(skeleton, component).iter().flat_map(|it| &it.components)
                {
                    is_taken[*taken] = true;
                    members.extend(&self.components[*taken].0);
                }
            }
            loops.push((entries, members));
        }
        loops
    }

    /// What a person would write in the loop, before a `break` or a `return`, so that all the
    /// `break`s lead to one place.
    fn tails_inside(&self, skeleton: &Skeleton, component: usize) -> Vec<Tail> {
        let (mut tails, mut has_sequel) = (Vec::new(), false);
        let most = 16 + 4 * self.components[component].0.len();
        let region = skeleton.nodes[self.components[component].0[0]].region;
        for exit in self.exits(skeleton, component) {
            match self.tail(skeleton, exit, most) {
                Some(tail) => tails.push(tail),
                None => {
                    has_sequel |= skeleton.nodes[exit].region == region
                        && skeleton.nodes[exit].last_word.is_none()
                }
            }
        }
        if !has_sequel && tails.iter().filter(|tail| tail.goes_on).count() < 2 {
            tails.sort_by_key(|tail| (tail.goes_on, tail.first));
            tails.pop();
        }
        tails
    }

    fn tail(&self, skeleton: &Skeleton, first: NodeId, most: usize) -> Option<Tail> {
        let start = *self.component_of.get(&first).filter(|&&it| self.arrivals[it] == 1)?;
        let (mut components, mut size, mut done) = (vec![start], 0, 0);
        let (mut arrived, mut open_edges) = (HashMap::<usize, u32>::new(), 0);
        while let Some(&component) = components.get(done) {
            (done, size) = (done + 1, size + self.components[component].0.len());
            if size > most {
                return None;
            }
            for exit in self.exits(skeleton, component) {
                let counts = u32::from(skeleton.nodes[exit].last_word.is_none());
                open_edges += counts;
                if let Some(&next) = self.component_of.get(&exit) {
                    let count = arrived.entry(next).and_modify(|count| *count += 1).or_insert(1);
                    if *count == self.arrivals[next] {
                        open_edges -= counts * *count;
                        components.push(next);
                    }
                }
            }
        }
        Some(Tail { components, first, goes_on: open_edges > 0 })
    }
}

fn read_block(cx: &mut Context, flow: &ControlFlow, block: Block, has_throws: bool) -> Node {
    let (steps, successors) = (flow.steps(block), &flow.graph[block]);
    let edges = successors.iter().map(|next| Edge::to(NodeId::new(next.index()))).collect();
    let mut node = Node { edges, ..Node::default() };
    let mut steps = steps.iter().copied().peekable();
    while let Some((step, location)) = steps.next() {
        node.location = location;
        match step {
            Flat::Instr(mut instr) => {
                let kind = cx[instr].kind;
                let is_call =
                    matches!(kind, InstrKind::Funcall(Call { callee: Callee::Function(_), .. }));
                let throws = matches!(kind, InstrKind::Throw(_));
                let leaves = |(step, _): &(Flat, _)| {
                    (throws || matches!(step, Flat::Jump(Condition::Thrown, _)))
                        && successors[0] == flow.end()
                };
                if has_throws && (is_call || throws) {
                    // An exception leaves the body by itself, unless a `try` holds it back.
                    if steps.next_if(leaves).is_some() {
                        node.edges.remove(0);
                    } else {
                        let body = cx.list([instr]);
                        instr = cx.replacement(instr, InstrKind::TryBlock(body));
                    }
                }
                node.instrs.push(instr);
            }
            Flat::Jump(Condition::Is(value, truth), _) => {
                node.kind = Kind::Branch(value);
                if !truth {
                    node.edges.reverse();
                }
            }
            Flat::Jump(Condition::Thrown, _) => {
                let (flag, ty) = (cx.name(NameKind::HaveException), cx.add(Ctyp::Bool));
                node.kind = Kind::Branch(cx.add(Cval::Id(flag, ty)));
            }
            Flat::Jump(Condition::Equal(value, case), _) => match &mut node.kind {
                Kind::Switch(_, cases) => cases.push(case),
                // A `switch` without cases is flattened to a test of its value against itself.
                kind if value == case
                    && successors.iter().all(|&it| it == successors[0])
                    && successors.len() == 2 =>
                {
                    *kind = Kind::Switch(value, Vec::new());
                    node.edges.pop();
                }
                kind => *kind = Kind::Switch(value, vec![case]),
            },
            Flat::Jump(Condition::Always, _) | Flat::Forget(_) => {}
        }
    }
    let is_small = |instr: InstrId| {
        cx[instr].kind.operands(cx).iter().all(|&it| cx[it].operand(cx, 0).is_none())
    };
    if let ([], &[only]) = (&node.edges[..], &node.instrs[..]) {
        node.last_word = is_small(only).then_some(only);
    }
    node
}
