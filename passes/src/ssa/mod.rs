//! A dense view of one body in SSA form, which all the dataflow passes share.
//!
//! [`lift()`] makes it from Jib, and [`write()`] turns it back. In between, locals are gone: a
//! [`Value`] is defined once, and a [`Block`] takes parameters where others have phi nodes. Every
//! conversion is a node of its own, so a value has exactly the type that its user wants. Registers
//! and `let`s stay as memory, with loads and stores.
//!
//! Whoever changes the edges calls [`Body::tidy`], which restores the invariants that it lists.

mod copy;
mod lift;
mod liveness;
mod node;
mod sweep;
mod tidy;
mod types;
mod variables;
mod write;

use std::cell::OnceCell;
use std::rc::Rc;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use jibe_interp::Value as Constant;
use jibe_ir::{CtypId, LocationId};
use smallvec::SmallVec;

pub(crate) use self::copy::Copier;
pub use self::lift::lift;
pub use self::liveness::Liveness;
pub use self::node::{Edge, Exit, ExitKind, Kind, Node, Path, Value, Values};
pub(crate) use self::types::{default_value, is_lossless, negation};
pub(crate) use self::variables::{Definition, Variables};
pub use self::write::write;
use crate::analysis::{Block, Dominators, Graph};

/// A function or an initialiser.
#[derive(Clone, Default)]
pub struct Body {
    /// The parameters of [`Block::ENTRY`] are those of the function.
    pub blocks: PrimaryMap<Block, BlockData>,
    nodes: PrimaryMap<Value, Node>,
    constants: indexmap::IndexMap<(Constant, CtypId), Value, hashbrown::DefaultHashBuilder>,
    shape: OnceCell<Rc<Shape>>,
    /// Whether each node's [`is_safe`](Node::is_safe) has been worked out.
    pub(crate) is_analysed: bool,
    /// Whether lifting has folded an operator, so that the text is out of date.
    pub(crate) is_folded: bool,
}

/// A basic block.
#[derive(Clone, Debug)]
pub struct BlockData {
    /// Each edge that leads here has an argument for each.
    pub parameters: Values,
    /// In the order that they run. Constants are in no block.
    pub nodes: Vec<Value>,
    /// How it ends.
    pub exit: Exit,
    /// Where it stood in the text, which the order of blocks follows as far as it can.
    rank: Block,
}

/// The edges of a body, and what follows from them.
pub struct Shape {
    /// With a successor for each edge.
    pub graph: Graph<Block>,
    /// Its reverse.
    pub predecessors: Graph<Block>,
    /// From the entry.
    pub dominators: Dominators<Block>,
}

impl Shape {
    /// Whether some edge comes back here. Blocks must be in order.
    pub fn starts_cycle(&self, block: Block) -> bool {
        self.predecessors[block].last().is_some_and(|&from| from >= block)
    }
}

impl Body {
    /// Its shape, which is computed once for each [`Body::tidy`] that changes anything.
    pub fn shape(&self) -> Rc<Shape> {
        let compute = || {
            let graph = Graph::new(self.blocks.len(), |block| self.blocks[block].exit.targets());
            let predecessors = graph.reversed();
            let dominators = Dominators::new(&graph, &predecessors, Block::ENTRY);
            Rc::new(Shape { graph, predecessors, dominators })
        };
        self.shape.get_or_init(compute).clone()
    }

    /// Adds an empty block, which is to stand near `neighbour`.
    pub fn add_block(&mut self, neighbour: Block, exit: Exit) -> Block {
        let rank = self.blocks.get(neighbour).map_or(neighbour, |block| block.rank);
        self.blocks.push(BlockData { parameters: Values::new(), nodes: Vec::new(), exit, rank })
    }

    /// Adds a node, in no block yet.
    pub fn add(&mut self, node: Node) -> Value {
        self.nodes.push(node)
    }

    /// Adds a node at the end of a block.
    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.add(node);
        self.blocks[block].nodes.push(value);
        value
    }

    /// Adds a parameter to a block. The caller adds the arguments.
    pub fn add_parameter(&mut self, block: Block, ty: CtypId) -> Value {
        let value = self.add(Node::new(Kind::Parameter, ty, [], None));
        self.blocks[block].parameters.push(value);
        value
    }

    /// The one value for a constant without parts.
    pub fn constant(&mut self, constant: Constant, ty: CtypId) -> Value {
        let entry = self.constants.entry((constant, ty));
        let node = Node::new(Kind::Constant(entry.index() as u32), ty, [], None);
        *entry.or_insert_with(|| self.nodes.push(node))
    }

    /// What a value is, if it is a [`Kind::Constant`].
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        let Kind::Constant(index) = self[value].kind else { return None };
        Some(&self.constants.get_index(index as usize)?.0.0)
    }

    /// Makes `old` stand for `new`, until its uses are [resolved](Self::resolve_all).
    pub fn replace(&mut self, old: Value, new: Value) {
        let node = &mut self[old];
        (node.kind, node.operands) = (Kind::Alias, Values::from_elem(new, 1));
        let name = node.name;
        self[new].name = self[new].name.or(name);
    }

    /// What a value stands for.
    pub fn resolve(&mut self, value: Value) -> Value {
        let mut end = value;
        while self[end].kind == Kind::Alias {
            end = self[end].operands[0];
        }
        let mut link = value;
        while link != end {
            link = std::mem::replace(&mut self[link].operands[0], end);
        }
        end
    }

    /// Makes the operands of a node stand for themselves, and says whether any did not.
    pub(crate) fn resolve_operands(&mut self, value: Value) -> bool {
        let mut changed = false;
        for index in 0..self[value].operands.len() {
            let operand = self[value].operands[index];
            if self[operand].kind == Kind::Alias {
                (self[value].operands[index], changed) = (self.resolve(operand), true);
            }
        }
        changed
    }

    /// Removes every alias.
    pub fn resolve_all(&mut self) {
        let mut blocks = std::mem::take(&mut self.blocks);
        for block in blocks.values_mut() {
            block.nodes.retain(|&value| self[value].kind != Kind::Alias);
            block.nodes.iter().for_each(|&value| _ = self.resolve_operands(value));
            block.exit.uses_mut().for_each(|value| *value = self.resolve(*value));
        }
        self.blocks = blocks;
    }

    /// Removes the parameters that `keep` refuses, with their arguments.
    pub(crate) fn retain_parameters(&mut self, keep: impl Fn(&Self, Value) -> bool) -> bool {
        let mut dropped = SecondaryMap::<Block, Vec<bool>>::new();
        let mut changed = EntitySet::new();
        for block in self.blocks.keys().skip(1) {
            let is_dropped = self.blocks[block].parameters.iter().map(|&it| !keep(self, it));
            if is_dropped.clone().any(|is_dropped| is_dropped) {
                dropped[block] = is_dropped.collect();
                changed.insert(block);
            }
        }
        let retain = |values: &mut Values, block: Block| {
            let mut is_dropped = dropped[block].iter();
            values.retain(|_| is_dropped.next() != Some(&true));
        };
        for (block, data) in self.blocks.iter_mut().filter(|_| !changed.is_empty()) {
            retain(&mut data.parameters, block);
            data.exit.edges.iter_mut().for_each(|edge| retain(&mut edge.arguments, edge.target));
        }
        !changed.is_empty()
    }

    /// Gives an edge a block of its own, in which its arguments can be computed.
    pub(crate) fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let Exit { ref edges, location, .. } = self.blocks[from].exit;
        if edges.len() == 1 {
            return from;
        }
        let middle = self.add_block(from, Exit::goto(edges[index].clone(), location));
        self.blocks[from].exit.edges[index] = Edge::to(middle);
        middle
    }

    /// Gives a parameter a narrower type, and converts it for its users. The caller converts the
    /// arguments.
    pub(crate) fn narrow_parameter(&mut self, block: Block, index: usize, ty: CtypId) {
        let old = self.blocks[block].parameters[index];
        let new = self.add(Node { ty, ..self[old].clone() });
        (self[old].kind, self[old].operands) = (Kind::Convert, Values::from_elem(new, 1));
        self.blocks[block].parameters[index] = new;
        self.blocks[block].nodes.insert(0, old);
    }

    /// Replaces each use in a block. What `map` appends to the block comes just before that use.
    pub(crate) fn map_uses(
        &mut self,
        block: Block,
        mut map: impl FnMut(&mut Self, Value) -> Value,
    ) {
        for value in std::mem::take(&mut self.blocks[block].nodes) {
            for index in 0..self[value].operands.len() {
                self[value].operands[index] = map(self, self[value].operands[index]);
            }
            self.blocks[block].nodes.push(value);
        }
        let mut exit = std::mem::take(&mut self.blocks[block].exit);
        exit.uses_mut().for_each(|value| *value = map(self, *value));
        self.blocks[block].exit = exit;
    }

    /// The index of the edge that an exit takes if it tests this constant.
    pub fn edge_taken(&self, exit: &Exit, tested: &Constant) -> usize {
        if exit.kind == ExitKind::Branch {
            return usize::from(*tested != Constant::Bool(true));
        }
        exit.operands[1..]
            .iter()
            .take_while(|&&case| self.as_constant(case) != Some(tested))
            .count()
    }

    /// Each use of a value in a block.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let BlockData { nodes, exit, .. } = &self.blocks[block];
        nodes.iter().flat_map(|&value| self[value].operands.iter().copied()).chain(exit.uses())
    }

    /// How often each value is used.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = self.table(0);
        for block in self.blocks.keys() {
            self.uses(block).for_each(|value| counts[value] += 1);
        }
        counts
    }

    /// The block that defines each value, but for constants.
    pub fn homes(&self) -> SecondaryMap<Value, Option<Block>> {
        let mut homes = self.table(None);
        for (block, data) in &self.blocks {
            data.parameters.iter().chain(&data.nodes).for_each(|&value| homes[value] = Some(block));
        }
        homes
    }

    /// The nodes of all blocks.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(|block| block.nodes.iter().copied())
    }

    /// A map with room for every value.
    pub(crate) fn table<T: Clone>(&self, default: T) -> SecondaryMap<Value, T> {
        let mut table = SecondaryMap::with_default(default);
        table.resize(self.nodes.len());
        table
    }

    /// The location of the first thing in a block that has one.
    pub(crate) fn location(&self, block: Block) -> Option<LocationId> {
        let BlockData { nodes, exit, .. } = &self.blocks[block];
        nodes.iter().find_map(|&value| self[value].location).or(exit.location)
    }
}

impl std::ops::Index<Value> for Body {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl std::ops::IndexMut<Value> for Body {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value]
    }
}

/// The edges of an exit. Most have one or two.
pub type Edges = SmallVec<[Edge; 2]>;
