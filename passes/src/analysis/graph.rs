//! Directed graphs over dense ids.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, EntitySet};

/// A dense id, such as a [`Block`](super::Block).
pub trait Vertex: EntityRef + ReservedValue {}

impl<V: EntityRef + ReservedValue> Vertex for V {}

/// The successors of each vertex, in one array. An edge may repeat.
#[derive(Clone, Debug)]
pub struct Graph<V> {
    /// Where each vertex's part of `targets` starts, and then where the last one ends.
    starts: Vec<u32>,
    targets: Vec<V>,
}

impl<V: Vertex> Graph<V> {
    /// A graph of so many vertices.
    pub fn new<I: IntoIterator<Item = V>>(len: usize, mut successors: impl FnMut(V) -> I) -> Self {
        let (mut starts, mut targets) = (Vec::with_capacity(len + 1), Vec::with_capacity(len));
        for index in 0..len {
            starts.push(targets.len() as u32);
            targets.extend(successors(V::new(index)));
        }
        starts.push(targets.len() as u32);
        Self { starts, targets }
    }

    /// A graph of so many vertices, from its edges. Those of one vertex keep their order.
    pub fn of_edges(len: usize, edges: impl Iterator<Item = (V, V)> + Clone) -> Self {
        let mut starts = vec![0; len + 2];
        edges.clone().for_each(|(from, _)| starts[from.index() + 2] += 1);
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut targets = vec![V::reserved_value(); starts[len + 1] as usize];
        for (from, to) in edges {
            let next = &mut starts[from.index() + 1];
            targets[*next as usize] = to;
            *next += 1;
        }
        starts.pop();
        Self { starts, targets }
    }

    /// Every vertex.
    pub fn vertices(
        &self,
    ) -> impl DoubleEndedIterator<Item = V> + ExactSizeIterator + Clone + use<V> {
        (0..self.starts.len() - 1).map(V::new)
    }

    /// Every edge.
    pub fn edges(&self) -> impl Iterator<Item = (V, V)> + Clone {
        self.vertices().flat_map(|from| self[from].iter().map(move |&to| (from, to)))
    }

    /// The graph of predecessors.
    pub fn reversed(&self) -> Self {
        Self::of_edges(self.vertices().len(), self.edges().map(|(from, to)| (to, from)))
    }

    /// What `root` reaches, each vertex before its successors except along an edge that closes a
    /// cycle. Of two successors that do not reach each other, the first comes first.
    pub fn reverse_postorder(&self, root: V) -> Vec<V> {
        let mut order = Vec::new();
        self.search(root, &mut EntitySet::new(), |_, _| {}, |left| order.push(left));
        order.reverse();
        order
    }

    /// What any of `roots` reaches.
    pub fn reachable(&self, roots: impl IntoIterator<Item = V>) -> EntitySet<V> {
        let mut seen = EntitySet::new();
        roots.into_iter().for_each(|root| self.search(root, &mut seen, |_, _| {}, |_| {}));
        seen
    }

    /// The strongly connected components, each after all that it reaches.
    pub fn components(&self) -> Vec<Vec<V>> {
        let (reversed, mut seen, mut order) = (self.reversed(), EntitySet::new(), Vec::new());
        for root in self.vertices().rev() {
            reversed.search(root, &mut seen, |_, _| {}, |left| order.push(left));
        }
        seen.clear();
        let components = order.into_iter().rev().filter_map(|root| {
            let mut component = Vec::new();
            self.search(root, &mut seen, |_, _| {}, |left| component.push(left));
            (!component.is_empty()).then_some(component)
        });
        components.collect()
    }

    /// Whether a strongly connected component has a cycle.
    pub fn is_cyclic(&self, component: &[V]) -> bool {
        !matches!(*component, [only] if !self[only].contains(&only))
    }

    /// A depth-first search, last successor first. `enter` also gets the vertex that it came from.
    pub(super) fn search(
        &self,
        root: V,
        seen: &mut EntitySet<V>,
        mut enter: impl FnMut(V, V),
        mut leave: impl FnMut(V),
    ) {
        if !seen.insert(root) {
            return;
        }
        enter(root, root);
        let mut open = vec![(root, self[root].iter())];
        while let Some(&mut (vertex, ref mut successors)) = open.last_mut() {
            if let Some(&next) = successors.rfind(|&&next| seen.insert(next)) {
                enter(next, vertex);
                open.push((next, self[next].iter()));
            } else {
                leave(vertex);
                open.pop();
            }
        }
    }
}

impl<V: Vertex> std::ops::Index<V> for Graph<V> {
    type Output = [V];

    fn index(&self, vertex: V) -> &[V] {
        let index = vertex.index();
        &self.targets[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}
