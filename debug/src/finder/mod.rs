//! Finding the nearest place to stop, in any tree with spans and tags, as Truffle does.
//!
//! A node that begins (or ends) just where the query points is an *exact* match. Without one, the
//! *context* is the shortest node that contains that point, or else the next node, or else the
//! previous; and the result is the tagged node that is nearest to the point from there. A query
//! that points into no root has no result.
//!
//! ```
//! use jibe_debug::finder::{Anchor, Finder, Node, Query, Root, Span, Tags};
//! use jibe_ir::Position;
//!
//! const STATEMENT: Tags = Tags(1);
//! let line = |line| Position { line, column: 0 };
//! let lines = |first, last: u32| Span { start: line(first), end: line(last + 1) };
//! let statement = |n, value| Node { depth: 0, span: lines(n, n), tags: STATEMENT, value };
//!
//! let root = Root { span: lines(1, 5), nodes: vec![statement(2, "a"), statement(4, "b")] };
//! let finder = Finder::new(None, [root]);
//! let query = Query { line: 3, column: None, anchor: Anchor::Before, tags: STATEMENT };
//! assert_eq!(finder.find(query).map(|node| node.value), Some("b"));
//! ```

mod contexts;
mod tree;

use std::cmp::Reverse;
use std::ops::{BitOr, Range};
use std::sync::Arc;

use jibe_ir::Position;

use self::contexts::{Context, Contexts};
use self::tree::{Extent, Forest, NodeId, Offset};
use crate::Text;

/// A part of a source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Span {
    /// Its first character.
    pub start: Position,
    /// Just past its last.
    pub end: Position,
}

impl Span {
    /// Whether a character is in it.
    pub fn contains(self, position: Position) -> bool {
        self.start <= position && position < self.end
    }
}

/// A set of up to 32 tags, one in each bit.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Tags(pub u32);

impl Tags {
    /// Whether the two have a tag in common.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Tags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A function. Roots may overlap.
#[derive(Clone, Debug)]
pub struct Root<T> {
    /// It covers the nodes.
    pub span: Span,
    /// Each comes before its children, which lie within it, apart and in the order of the source.
    pub nodes: Vec<Node<T>>,
}

/// A part of a function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Node<T> {
    /// How many nodes it is within.
    pub depth: u32,
    /// Its text.
    pub span: Span,
    /// What it is.
    pub tags: Tags,
    /// Whatever its owner knows it by.
    pub value: T,
}

/// The end of a node at which a breakpoint stops.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Anchor {
    /// Its first character.
    Before,
    /// Its last.
    After,
}

/// Where a breakpoint was asked for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Query {
    /// From 1.
    pub line: u32,
    /// In bytes, from 0.
    pub column: Option<u32>,
    /// Which end of a node should be there.
    pub anchor: Anchor,
    /// The result has one of these.
    pub tags: Tags,
}

/// The index of one source. A query takes binary searches and a path through one tree.
pub struct Finder<T> {
    text: Option<Arc<Text>>,
    forest: Forest<T>,
    contexts: Contexts,
    /// Each node with its anchor point, the best match for a line first.
    by_start: Vec<(Offset, NodeId)>,
    by_last: Vec<(Reverse<Offset>, NodeId)>,
}

impl<T> Finder<T> {
    /// Without the text, a query is not lowered to the last line, nor to the end of its line.
    pub fn new(text: Option<Arc<Text>>, roots: impl IntoIterator<Item = Root<T>>) -> Self {
        let forest = Forest::new(roots, |span| extent(text.as_deref(), span));
        let mut by_start = Vec::from_iter(forest.extents().map(|(id, it)| (it.start, id)));
        let mut by_last = Vec::from_iter(forest.extents().map(|(id, it)| (Reverse(it.last()), id)));
        by_start.sort_unstable();
        by_last.sort_unstable();
        Self { text, contexts: Contexts::new(&forest), forest, by_start, by_last }
    }

    /// The node that a breakpoint moves to.
    pub fn find(&self, query: Query) -> Option<&Node<T>> {
        let line = self.text.as_ref().map_or(query.line, |text| query.line.min(text.line_count()));
        if line == 0 {
            return None;
        }
        let point = self.offset(line, query.column.unwrap_or(0));
        let asked =
            query.column.map_or_else(|| self.line_range(line), |_| point..point.saturating_add(1));
        let found = self.exact(query, asked.clone()).or_else(|| self.nearest(query, point, asked));
        Some(self.forest.node(found?))
    }

    /// The nodes that start on a line, from left to right and parents first.
    pub fn starting_on(&self, line: u32) -> impl Iterator<Item = &Node<T>> {
        self.starting_in(self.line_range(line)).map(|id| self.forest.node(id))
    }

    fn exact(&self, query: Query, asked: Range<Offset>) -> Option<NodeId> {
        let best = |anchored: &mut dyn Iterator<Item = NodeId>| {
            let mut tagged = anchored.filter(|&id| self.forest.has(id, query.tags));
            match query.column {
                None => tagged.next(),
                Some(_) => tagged.min_by_key(|&id| Reverse(self.forest.extent(id).length)),
            }
        };
        match query.anchor {
            Anchor::Before => best(&mut self.starting_in(asked)),
            Anchor::After => best(&mut self.ending_in(asked)),
        }
    }

    fn nearest(&self, query: Query, point: Offset, asked: Range<Offset>) -> Option<NodeId> {
        match self.contexts.of(point)? {
            Context::Contains(nest) => {
                let anchor = match query.anchor {
                    Anchor::Before => nest.extent.start,
                    Anchor::After => nest.extent.last(),
                };
                let node = if asked.contains(&anchor) { nest.outermost } else { nest.innermost };
                self.forest.nearest(node, point, query.tags)
            }
            Context::Next(nest) => self.forest.first(&[nest.outermost], query.tags),
            Context::Previous(nest) => self.forest.last(&[nest.outermost], query.tags),
        }
    }

    fn starting_in(&self, Range { start, end }: Range<Offset>) -> impl Iterator<Item = NodeId> {
        let first = self.by_start.partition_point(|&(offset, _)| offset < start);
        self.by_start[first..].iter().take_while(move |it| it.0 < end).map(|it| it.1)
    }

    fn ending_in(&self, Range { start, end }: Range<Offset>) -> impl Iterator<Item = NodeId> {
        let first = self.by_last.partition_point(|&(Reverse(offset), _)| offset >= end);
        self.by_last[first..].iter().take_while(move |it| it.0.0 >= start).map(|it| it.1)
    }

    fn line_range(&self, line: u32) -> Range<Offset> {
        self.offset(line, 0)..line.checked_add(1).map_or(Offset::MAX, |next| self.offset(next, 0))
    }

    fn offset(&self, line: u32, column: u32) -> Offset {
        offset(self.text.as_deref(), Position { line, column })
    }
}

/// Without a text, every line counts as longer than any column.
fn offset(text: Option<&Text>, position: Position) -> Offset {
    let on_grid = || Offset::from(position.line) << 32 | Offset::from(position.column);
    text.map_or_else(on_grid, |text| text.offset(position) as Offset)
}

fn extent(text: Option<&Text>, span: Span) -> Extent {
    let start = offset(text, span.start);
    Extent { start, length: offset(text, span.end).saturating_sub(start) }
}
