//! The finder's steps as plainly as they can be said: no index, and every node looked at.

use std::cmp::Reverse;

use jibe_debug::finder::{Anchor, Query, Tags};

pub struct Root {
    pub start: usize,
    pub end: usize,
    /// Parents first.
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub depth: u32,
    pub start: usize,
    pub end: usize,
    pub tags: Tags,
}

impl Node {
    fn last(&self) -> usize {
        self.end.saturating_sub(1).max(self.start)
    }

    fn length(&self) -> usize {
        self.end - self.start
    }

    fn contains(&self, point: usize) -> bool {
        (self.start..=self.last()).contains(&point)
    }
}

/// A root and a node of it.
pub type Id = (usize, usize);

pub fn find(source: &str, roots: &[Root], query: Query) -> Option<Id> {
    let lines = Vec::from_iter(source.split_inclusive('\n'));
    let line = (query.line as usize).min(lines.len()).checked_sub(1)?;
    let line_start = lines[..line].concat().len();
    let column = (query.column.unwrap_or(0) as usize).min(lines[line].trim_end_matches('\n').len());
    let point = line_start + column;

    let all =
        || (0..roots.len()).flat_map(|root| (0..roots[root].nodes.len()).map(move |it| (root, it)));
    let node = |(root, index): Id| &roots[root].nodes[index];
    let is_anchored = |id: Id| {
        let anchor = if query.anchor == Anchor::Before { node(id).start } else { node(id).last() };
        let is_on_line = (line_start..line_start + lines[line].len()).contains(&anchor);
        if query.column.is_some() { anchor == point } else { is_on_line }
    };
    let exact = all().filter(|&id| node(id).tags.meets(query.tags) && is_anchored(id));
    let exact = match (query.column, query.anchor) {
        (None, Anchor::Before) => exact.min_by_key(|&id| node(id).start),
        (None, Anchor::After) => exact.min_by_key(|&id| Reverse(node(id).last())),
        (Some(_), _) => exact.min_by_key(|&id| Reverse(node(id).length())),
    };
    if exact.is_some() {
        return exact;
    }
    roots.iter().find(|root| !root.nodes.is_empty() && (root.start..root.end).contains(&point))?;

    let search = |root: usize| Search { root: &roots[root], point, tags: query.tags };
    let among_equals = |id: Id, wants_outer: bool| {
        let equal =
            all().filter(|&it| (node(it).start, node(it).end) == (node(id).start, node(id).end));
        let choose = |earlier: Id, later: Id| {
            let is_descendant =
                earlier.0 == later.0 && search(later.0).ancestors(later.1).contains(&earlier.1);
            let is_outer = !is_descendant && search(later.0).is_in_longer(later.1);
            if is_outer == wants_outer { later } else { earlier }
        };
        equal.reduce(choose).unwrap()
    };
    let containing =
        all().filter(|&id| node(id).contains(point)).min_by_key(|&id| node(id).length());
    if let Some(id) = containing {
        let (root, context) = among_equals(id, is_anchored(id));
        let upwards = [context].into_iter().chain(search(root).ancestors(context)).map(Some);
        return upwards
            .chain([None])
            .find_map(|parent| search(root).look(parent))
            .map(|it| (root, it));
    }
    let next = all().filter(|&id| node(id).start > point);
    if let Some(id) = next.min_by_key(|&id| (node(id).start, Reverse(node(id).length()))) {
        let (root, context) = among_equals(id, true);
        return search(root).first(context).map(|it| (root, it));
    }
    let previous = all().min_by_key(|&id| Reverse((node(id).last(), node(id).length())))?;
    let (root, context) = among_equals(previous, true);
    search(root).last(context).map(|it| (root, it))
}

struct Search<'a> {
    root: &'a Root,
    point: usize,
    tags: Tags,
}

impl Search<'_> {
    /// Nothing stands for the root.
    fn parent(&self, node: usize) -> Option<usize> {
        (0..node).rfind(|&it| self.root.nodes[it].depth < self.root.nodes[node].depth)
    }

    fn ancestors(&self, node: usize) -> Vec<usize> {
        std::iter::successors(self.parent(node), |&it| self.parent(it)).collect()
    }

    fn children(&self, parent: Option<usize>) -> Vec<usize> {
        (0..self.root.nodes.len()).filter(|&it| self.parent(it) == parent).collect()
    }

    fn is_in_longer(&self, node: usize) -> bool {
        let lengths = self.ancestors(node).into_iter().map(|it| self.root.nodes[it].length());
        lengths
            .chain([self.root.end - self.root.start])
            .any(|it| it > self.root.nodes[node].length())
    }

    fn tagged(&self, node: usize) -> Option<usize> {
        self.root.nodes[node].tags.meets(self.tags).then_some(node)
    }

    fn first(&self, node: usize) -> Option<usize> {
        self.tagged(node)
            .or_else(|| self.children(Some(node)).into_iter().find_map(|it| self.first(it)))
    }

    fn last(&self, node: usize) -> Option<usize> {
        self.tagged(node)
            .or_else(|| self.children(Some(node)).into_iter().rev().find_map(|it| self.last(it)))
    }

    fn look(&self, parent: Option<usize>) -> Option<usize> {
        let (children, nodes) = (self.children(parent), &self.root.nodes);
        let those = |test: &dyn Fn(&Node) -> bool| {
            Vec::from_iter(children.iter().copied().filter(|&it| test(&nodes[it])))
        };
        let starting =
            those(&|it| it.start == self.point).into_iter().find_map(|it| self.tagged(it));
        let within = |it| self.look(Some(it)).or(self.tagged(it));
        starting
            .or_else(|| those(&|it| it.contains(self.point)).into_iter().find_map(within))
            .or_else(|| {
                those(&|it| it.start > self.point).into_iter().find_map(|it| self.first(it))
            })
            .or_else(|| {
                those(&|it| it.last() < self.point).into_iter().rev().find_map(|it| self.last(it))
            })
    }
}
