//! Dominators, by the simple form of Lengauer and Tarjan's algorithm.
//!
//! The iterative algorithm is shorter, but quadratic on a decoder: a long chain of tests, each
//! with an edge to one exit.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Graph, Vertex};

/// The dominator tree of the vertices that a root reaches.
#[derive(Clone)]
pub struct Dominators<V: Vertex> {
    parents: SecondaryMap<V, PackedOption<V>>,
    children: Graph<V>,
    /// The positions of each subtree in `preorder`; empty for what is not reached.
    spans: SecondaryMap<V, (u32, u32)>,
    preorder: Vec<V>,
}

impl<V: Vertex> Dominators<V> {
    /// `predecessors` is the reverse of `graph`.
    pub fn new(graph: &Graph<V>, predecessors: &Graph<V>, root: V) -> Self {
        let (mut order, mut search_parents) = (Vec::new(), Vec::new());
        let mut numbers = SecondaryMap::<V, usize>::with_default(usize::MAX);
        let number = |vertex, from| {
            numbers[vertex] = order.len();
            order.push(vertex);
            search_parents.push(numbers[from]);
        };
        graph.search(root, &mut EntitySet::new(), number, |_| {});
        let immediate = immediate_dominators(&search_parents, |number| {
            let all = predecessors[order[number]].iter().map(|&vertex| numbers[vertex]);
            all.filter(|&number| number != usize::MAX)
        });

        let mut parents = SecondaryMap::<V, PackedOption<V>>::new();
        (1..order.len()).for_each(|it| parents[order[it]] = order[immediate[it]].into());
        let edges = graph.vertices().filter_map(|child| Some((parents[child].expand()?, child)));
        let children = Graph::of_edges(graph.vertices().len(), edges);

        let (mut preorder, mut pending) = (Vec::with_capacity(order.len()), vec![root]);
        let mut spans = SecondaryMap::<V, (u32, u32)>::new();
        while let Some(vertex) = pending.pop() {
            spans[vertex].0 = preorder.len() as u32;
            preorder.push(vertex);
            pending.extend(children[vertex].iter().rev());
        }
        for &vertex in preorder.iter().rev() {
            let last = children[vertex].last();
            spans[vertex].1 = last.map_or(spans[vertex].0 + 1, |&child| spans[child].1);
        }
        Self { parents, children, spans, preorder }
    }

    /// The post-dominators. Their root is one more vertex, which follows each that has no successor.
    pub fn post(graph: &Graph<V>) -> Self {
        let exit = V::new(graph.vertices().len());
        let ends = graph.vertices().filter(|&end| graph[end].is_empty()).map(|end| (end, exit));
        let forward = Graph::of_edges(exit.index() + 1, graph.edges().chain(ends));
        Self::new(&forward.reversed(), &forward, exit)
    }

    /// The immediate dominator.
    pub fn parent(&self, vertex: V) -> Option<V> {
        self.parents[vertex].expand()
    }

    /// What `vertex` immediately dominates, in the order of their ids.
    pub fn children(&self, vertex: V) -> &[V] {
        &self.children[vertex]
    }

    /// Whether every path from the root to `b` passes `a`. A vertex that is reached dominates itself.
    pub fn dominates(&self, a: V, b: V) -> bool {
        self.span(a).contains(&self.spans[b].0) && !self.span(b).is_empty()
    }

    /// The nearest vertex that dominates both.
    pub fn common(&self, mut a: V, b: V) -> V {
        while !self.dominates(a, b)
            && let Some(parent) = self.parent(a)
        {
            a = parent;
        }
        a
    }

    /// The vertices that are reached, each directly before all that it dominates.
    pub fn preorder(&self) -> &[V] {
        &self.preorder
    }

    /// The positions in [`Self::preorder`] of all that `vertex` dominates.
    pub fn span(&self, vertex: V) -> std::ops::Range<u32> {
        let (start, end) = self.spans[vertex];
        start..end
    }

    /// For each vertex, the joins at which its dominance ends.
    pub fn frontiers(&self, predecessors: &Graph<V>) -> Graph<V> {
        let (mut edges, mut last_join) = (Vec::new(), SecondaryMap::<V, PackedOption<V>>::new());
        for &join in &self.preorder {
            for &predecessor in predecessors[join].iter().filter(|&&it| !self.span(it).is_empty()) {
                let mut runner = Some(predecessor);
                while let Some(vertex) = runner
                    && runner != self.parent(join)
                    && last_join[vertex].expand() != Some(join)
                {
                    last_join[vertex] = join.into();
                    edges.push((vertex, join));
                    runner = self.parent(vertex);
                }
            }
        }
        Graph::of_edges(predecessors.vertices().len(), edges.iter().copied())
    }
}

/// Vertices are numbered in the order of a depth-first search, whose tree `parents` is.
fn immediate_dominators<I: Iterator<Item = usize>>(
    parents: &[usize],
    predecessors: impl Fn(usize) -> I,
) -> Vec<usize> {
    let identity = Vec::from_iter(0..parents.len());
    let (mut semi, mut best, mut immediate) = (identity.clone(), identity.clone(), identity);
    let (mut ancestors, mut path) = (parents.to_vec(), Vec::new());
    // Lists of the vertices that have each semidominator. The root is in none, so 0 ends them.
    let (mut first, mut next) = (vec![0; parents.len()], vec![0; parents.len()]);

    // The vertex with the least semidominator on the path up to the first that is not above `done`.
    let mut least = |semi: &[usize], done: usize, vertex: usize| {
        let mut top = vertex;
        while ancestors[top] > done {
            path.push(top);
            top = ancestors[top];
        }
        while let Some(below) = path.pop() {
            if semi[best[top]] < semi[best[below]] {
                best[below] = best[top];
            }
            (ancestors[below], top) = (ancestors[top], below);
        }
        best[vertex]
    };
    for vertex in (0..parents.len()).rev() {
        let mut waiting = first[vertex];
        while waiting != 0 {
            let lowest = least(&semi, vertex, waiting);
            immediate[waiting] = if semi[lowest] < vertex { lowest } else { vertex };
            waiting = next[waiting];
        }
        if vertex > 0 {
            for from in predecessors(vertex) {
                semi[vertex] = semi[vertex].min(semi[least(&semi, vertex, from)]);
            }
            next[vertex] = std::mem::replace(&mut first[semi[vertex]], vertex);
        }
    }
    for vertex in 1..parents.len() {
        if immediate[vertex] != semi[vertex] {
            immediate[vertex] = immediate[immediate[vertex]];
        }
    }
    immediate
}
