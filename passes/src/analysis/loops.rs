//! Natural loops. A loop is named by its *header*, which dominates all of it.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Dominators, Graph, Vertex};

/// The loops of a graph, and how they nest. A cycle with several entries is no loop.
#[derive(Clone)]
pub struct Loops<V: Vertex> {
    innermost: SecondaryMap<V, PackedOption<V>>,
    /// Of each header.
    outer: SecondaryMap<V, PackedOption<V>>,
}

impl<V: Vertex> Loops<V> {
    /// Finds inner loops first, by walking back from the edges that return to a header.
    pub fn new(predecessors: &Graph<V>, dominators: &Dominators<V>) -> Self {
        let mut loops = Self { innermost: SecondaryMap::new(), outer: SecondaryMap::new() };
        // Some header around each vertex that is in a loop, and is not its outermost header.
        let mut shortcuts = SecondaryMap::<V, PackedOption<V>>::new();
        let mut pending = Vec::new();
        for &header in dominators.preorder().iter().rev() {
            let inside = |vertex: V| {
                predecessors[vertex].iter().copied().filter(|&it| dominators.dominates(header, it))
            };
            pending.extend(inside(header));
            if !pending.is_empty() {
                loops.innermost[header] = header.into();
            }
            while let Some(mut vertex) = pending.pop() {
                while vertex != header {
                    if let Some(around) =
                        std::mem::replace(&mut shortcuts[vertex], header.into()).expand()
                    {
                        vertex = around;
                        continue;
                    }
                    let is_header = loops.is_header(vertex);
                    let link = if is_header { &mut loops.outer } else { &mut loops.innermost };
                    link[vertex] = header.into();
                    pending.extend(inside(vertex));
                    break;
                }
            }
        }
        loops
    }

    /// Whether a loop starts here.
    pub fn is_header(&self, vertex: V) -> bool {
        self.innermost[vertex].expand() == Some(vertex)
    }

    /// The headers of the loops that hold `vertex`, innermost first.
    pub fn around(&self, vertex: V) -> impl Iterator<Item = V> {
        std::iter::successors(self.innermost[vertex].expand(), |&inner| self.outer[inner].expand())
    }

    /// Whether the loop of `header` holds `vertex`.
    pub fn contains(&self, header: V, vertex: V) -> bool {
        self.around(vertex).any(|around| around == header)
    }
}
