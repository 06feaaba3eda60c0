//! The trees of one source, and the searches that go up and down them.

use std::ops::Index;

use super::{Node, Root, Span, Tags};

pub(super) type Offset = u64;

/// A span in offsets.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Extent {
    pub(super) start: Offset,
    pub(super) length: u64,
}

impl Extent {
    /// Its final character, or its start if it has none.
    pub(super) fn last(self) -> Offset {
        self.start + self.length.saturating_sub(1)
    }
}

/// Nodes are numbered as they are met.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct NodeId(u32);

#[derive(Clone, Copy)]
enum Parent {
    Root(usize),
    Node(NodeId),
}

pub(super) struct Links {
    extent: Extent,
    parent: Parent,
    children: Vec<NodeId>,
    last_descendant: NodeId,
    /// Its own, and those of its descendants.
    tags_below: Tags,
    /// Whether an ancestor or its root has a longer span.
    is_in_longer: bool,
}

pub(super) struct Forest<T> {
    nodes: Vec<Node<T>>,
    links: Vec<Links>,
    /// Each that has nodes, with its children.
    roots: Vec<(Extent, Vec<NodeId>)>,
}

impl<T> Index<NodeId> for Forest<T> {
    type Output = Links;

    fn index(&self, NodeId(index): NodeId) -> &Links {
        &self.links[index as usize]
    }
}

impl<T> Forest<T> {
    pub(super) fn new(
        roots: impl IntoIterator<Item = Root<T>>,
        measure: impl Fn(Span) -> Extent,
    ) -> Self {
        let mut forest = Self { nodes: Vec::new(), links: Vec::new(), roots: Vec::new() };
        let mut ancestors = Vec::new();
        for Root { span, nodes } in roots.into_iter().filter(|root| !root.nodes.is_empty()) {
            let root = Parent::Root(forest.roots.len());
            forest.roots.push((measure(span), Vec::new()));
            ancestors.clear();
            for node in nodes {
                ancestors.truncate(node.depth as usize);
                let parent = ancestors.last().copied().map_or(root, Parent::Node);
                ancestors.push(forest.add(parent, measure(node.span), node));
            }
        }
        for index in (0..forest.links.len()).rev() {
            let Links { parent, last_descendant, tags_below, .. } = forest.links[index];
            if let Parent::Node(NodeId(parent)) = parent {
                let parent = &mut forest.links[parent as usize];
                parent.last_descendant = parent.last_descendant.max(last_descendant);
                parent.tags_below = parent.tags_below | tags_below;
            }
        }
        forest
    }

    fn add(&mut self, parent: Parent, extent: Extent, node: Node<T>) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        let (around, siblings, is_in_longer) = match parent {
            Parent::Root(root) => (self.roots[root].0, &mut self.roots[root].1, false),
            Parent::Node(NodeId(index)) => {
                let links = &mut self.links[index as usize];
                (links.extent, &mut links.children, links.is_in_longer)
            }
        };
        siblings.push(id);
        self.links.push(Links {
            extent,
            parent,
            children: Vec::new(),
            last_descendant: id,
            tags_below: node.tags,
            is_in_longer: is_in_longer || around.length > extent.length,
        });
        self.nodes.push(node);
        id
    }

    pub(super) fn node(&self, NodeId(index): NodeId) -> &Node<T> {
        &self.nodes[index as usize]
    }

    pub(super) fn has(&self, id: NodeId, tags: Tags) -> bool {
        self.node(id).tags.meets(tags)
    }

    pub(super) fn extent(&self, id: NodeId) -> Extent {
        self[id].extent
    }

    pub(super) fn extents(&self) -> impl Iterator<Item = (NodeId, Extent)> {
        (0..).map(NodeId).zip(self.links.iter().map(|links| links.extent))
    }

    pub(super) fn root_extents(&self) -> impl Iterator<Item = Extent> {
        self.roots.iter().map(|&(extent, _)| extent)
    }

    /// Of two nodes with one span, whether the one that was met later counts as the outer.
    pub(super) fn encloses_earlier(&self, later: NodeId, earlier: NodeId) -> bool {
        later > self[earlier].last_descendant && self[later].is_in_longer
    }

    /// The first tagged node among these and their descendants, parents first.
    pub(super) fn first(&self, siblings: &[NodeId], tags: Tags) -> Option<NodeId> {
        self.descend(siblings, tags, |ids| ids.iter().find(|&&id| self[id].tags_below.meets(tags)))
    }

    /// The same from the right, and still parents first.
    pub(super) fn last(&self, siblings: &[NodeId], tags: Tags) -> Option<NodeId> {
        self.descend(siblings, tags, |ids| ids.iter().rfind(|&&id| self[id].tags_below.meets(tags)))
    }

    fn descend(
        &self,
        siblings: &[NodeId],
        tags: Tags,
        choose: impl Fn(&[NodeId]) -> Option<&NodeId>,
    ) -> Option<NodeId> {
        let mut id = *choose(siblings)?;
        while !self.has(id, tags) {
            id = *choose(&self[id].children)?;
        }
        Some(id)
    }

    /// The tagged node that is nearest to a point in `context`. It goes down as far as nodes contain
    /// the point, and then up to the root. So what a statement holds beats the statement.
    pub(super) fn nearest(&self, context: NodeId, point: Offset, tags: Tags) -> Option<NodeId> {
        let mut innermost = context;
        while let ([.., child], _) = self.split(Parent::Node(innermost), point)
            && point <= self[*child].extent.last()
        {
            if self[*child].extent.start == point && self.has(*child, tags) {
                return Some(*child);
            }
            innermost = *child;
        }
        let mut parent = Parent::Node(innermost);
        loop {
            let (before, after) = self.split(parent, point);
            if let Some(found) = self.first(after, tags).or_else(|| self.last(before, tags)) {
                return Some(found);
            }
            match parent {
                Parent::Node(id) if self.has(id, tags) => return Some(id),
                Parent::Node(id) => parent = self[id].parent,
                Parent::Root(_) => return None,
            }
        }
    }

    /// The children that start at the point or before it, and the others.
    fn split(&self, parent: Parent, point: Offset) -> (&[NodeId], &[NodeId]) {
        let children = match parent {
            Parent::Root(root) => &self.roots[root].1,
            Parent::Node(id) => &self[id].children,
        };
        children.split_at(children.partition_point(|&id| self[id].extent.start <= point))
    }
}
