//! One nondeterministic automaton over bytes, for all the rules of a language.

use std::collections::HashMap;
use std::ops::Index;

use super::super::Problem;
use super::super::grammar::{Argument, Opcode};

const MAX_NODES: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct NodeId(u32);

impl NodeId {
    pub const FAIL: Self = Self(0);
    pub const ACCEPT: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A node is *live* at a place in the text if a match can be completed from it there.
/// Every cycle reads a byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    Fail,
    Accept,
    Byte(Bytes, NodeId),
    /// The first if it is live, and else the second.
    Either(NodeId, NodeId),
    Ahead {
        body: NodeId,
        is_wanted: bool,
        next: NodeId,
    },
    /// What follows is no part of this match, so the node is always live.
    Commit(NodeId),
    /// A token that is not empty ends here. The number is that of the lookup for its class.
    Emit(u32, NodeId),
    Step(Step),
}

/// What tables cannot decide: anything to do with the stack, or with the text of a match.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Step {
    pub opcode: Opcode,
    pub operand: u32,
    pub argument: Argument,
    /// The step is live if this is.
    pub next: NodeId,
    /// In place of `next`, if a test holds.
    pub taken: NodeId,
    /// What must match after an argument.
    pub suffix: NodeId,
}

impl Step {
    pub fn new(opcode: Opcode, operand: u32, next: NodeId) -> Self {
        let (taken, suffix) = (NodeId::FAIL, NodeId::FAIL);
        Self { opcode, operand, argument: Argument::None, next, taken, suffix }
    }
}

impl Node {
    /// The nodes that it depends on at the same place in the text.
    pub fn neighbours(self) -> [NodeId; 2] {
        match self {
            Self::Fail | Self::Accept | Self::Byte(..) => [NodeId::FAIL; 2],
            Self::Either(first, second) => [first, second],
            Self::Ahead { body, next, .. } => [body, next],
            Self::Commit(next) | Self::Emit(_, next) | Self::Step(Step { next, .. }) => [next; 2],
        }
    }

    /// The nodes at which a walk can rest after it.
    pub fn rests(self) -> [NodeId; 3] {
        match self {
            Self::Byte(_, next) => [next; 3],
            Self::Step(step) => [step.next, step.taken, step.suffix],
            _ => [NodeId::FAIL; 3],
        }
    }
}

/// A set of bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Bytes([u128; 2]);

impl Bytes {
    pub const ALL: Self = Self([!0; 2]);
    pub const LINE_ENDS: Self = Self([1 << b'\n' | 1 << b'\r', 0]);
    pub const WORD: Self = Self([0x7FF_FFFE_87FF_FFFE_03FF_0000_0000_0000, 0]);

    pub fn with(mut self, first: u8, last: u8) -> Self {
        (first..=last).for_each(|byte| self.0[usize::from(byte >> 7)] |= 1 << (byte & 127));
        self
    }

    pub fn range(first: u8, last: u8) -> Self {
        Self::default().with(first, last)
    }

    pub fn without(self, other: Self) -> Self {
        Self([0, 1].map(|half| self.0[half] & !other.0[half]))
    }

    pub fn contains(self, byte: u8) -> bool {
        self.0[usize::from(byte >> 7)] >> (byte & 127) & 1 == 1
    }
}

/// Equal nodes are one node.
pub struct Graph {
    nodes: Vec<Node>,
    ids: HashMap<Node, NodeId>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { nodes: vec![Node::Fail, Node::Accept], ids: HashMap::new() }
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn check_size(&self) -> Result<(), Problem> {
        Problem::check_limit(self.len(), MAX_NODES, "nodes in its automaton")
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        match node {
            Node::Byte(bytes, next) if bytes == Bytes::default() || next == NodeId::FAIL => {
                NodeId::FAIL
            }
            Node::Either(NodeId::FAIL, only) | Node::Either(only, NodeId::FAIL) => only,
            _ => *self.ids.entry(node).or_insert_with(|| {
                self.nodes.push(node);
                NodeId(self.nodes.len() as u32 - 1)
            }),
        }
    }

    /// A node to point to now and [`define`](Self::define) later, which makes a cycle.
    pub fn reserve(&mut self) -> NodeId {
        self.nodes.push(Node::Fail);
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn define(&mut self, id: NodeId, node: Node) {
        self.nodes[id.index()] = node;
    }

    pub fn either(&mut self, first: NodeId, second: NodeId) -> NodeId {
        self.add(Node::Either(first, second))
    }

    pub fn step(&mut self, opcode: Opcode, operand: u32, next: NodeId) -> NodeId {
        self.add(Node::Step(Step::new(opcode, operand, next)))
    }

    /// Goes on if the next byte is in the set, or if it is not.
    pub fn peek(&mut self, bytes: Bytes, is_wanted: bool, next: NodeId) -> NodeId {
        let body = self.add(Node::Byte(bytes, NodeId::ACCEPT));
        self.add(Node::Ahead { body, is_wanted, next })
    }

    /// Any byte above ASCII and all continuation bytes after it, so that no text is invalid.
    pub fn wide_character(&mut self, next: NodeId) -> NodeId {
        let (continuation, rest) = (Bytes::range(0x80, 0xBF), self.reserve());
        let more = self.add(Node::Byte(continuation, rest));
        let done = self.peek(continuation, false, next);
        self.define(rest, Node::Either(more, done));
        self.add(Node::Byte(Bytes::range(0x80, 0xFF), rest))
    }

    /// What can be reached from the roots, each node after its neighbours.
    pub fn order(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.len()]);
        let (mut roots, mut stack) = (Vec::from_iter(roots), Vec::new());
        while let Some((id, is_leaving)) = stack.pop().or_else(|| Some((roots.pop()?, false))) {
            if is_leaving {
                order.push(id);
            } else if !std::mem::replace(&mut is_seen[id.index()], true) {
                stack.push((id, true));
                stack.extend(self[id].neighbours().map(|neighbour| (neighbour, false)));
                roots.extend(self[id].rests());
            }
        }
        order
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}
