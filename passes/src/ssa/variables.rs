//! Into SSA: from variables that several blocks write, to parameters of blocks.
//!
//! This is Cytron's method: parameters go to the iterated dominance frontier of the writes, and one
//! walk of the dominator tree finds what each read sees. A variable that is written before it is
//! read has a *scope*, the block that dominates all its accesses, and needs no parameter outside
//! that. Without this, each flag of a decoder would get one at every later join. A value that
//! was copied has no such block, so it gets parameters only where it is live.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use jibe_interp::Value as Constant;
use jibe_ir::{CtypId, NameId};

use super::{Body, Kind, Node, Shape, Value};
use crate::analysis::Block;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variable(u32);
entity_impl!(Variable);

/// The reads and writes so far. Those of one block must come together, in order.
#[derive(Default)]
pub(crate) struct Variables {
    states: PrimaryMap<Variable, State>,
    accesses: Vec<Access>,
}

struct State {
    ty: CtypId,
    name: Option<NameId>,
    /// The block that touched it last, and what it holds there.
    current: Option<(Block, Held)>,
    /// Whether that is a write which is not among the accesses yet. Most never need to be.
    is_pending: bool,
    /// Whether any block reads it before writing it. Most of Sail's variables are not.
    crosses_blocks: bool,
}

/// Most constants are overwritten or folded without ever being needed as values.
pub(crate) enum Held {
    Value(Value),
    Constant(Constant),
}

impl Held {
    fn value(&self, body: &mut Body, ty: CtypId) -> Value {
        match self {
            Self::Value(value) => *value,
            Self::Constant(constant) => body.constant(constant.clone(), ty),
        }
    }
}

#[derive(Clone, Copy)]
struct Access {
    variable: Variable,
    block: Block,
    /// What is written, or the alias that waits for what is read.
    value: Value,
    is_write: bool,
}

impl Variables {
    pub(crate) fn declare(&mut self, ty: CtypId, name: Option<NameId>) -> Variable {
        self.states.push(State {
            ty,
            name,
            current: None,
            is_pending: false,
            crosses_blocks: false,
        })
    }

    pub(crate) fn name(&self, variable: Variable) -> Option<NameId> {
        self.states[variable].name
    }

    pub(crate) fn write(&mut self, body: &mut Body, block: Block, variable: Variable, held: Held) {
        if self.held(block, variable).is_none() {
            self.record_write(body, variable);
        }
        let state = &mut self.states[variable];
        (state.current, state.is_pending) = (Some((block, held)), true);
    }

    fn record_write(&mut self, body: &mut Body, variable: Variable) {
        let State { ty, current, is_pending, .. } = &mut self.states[variable];
        if let Some((block, held)) = current
            && std::mem::take(is_pending)
        {
            self.accesses.push(Access {
                variable,
                block: *block,
                value: held.value(body, *ty),
                is_write: true,
            });
        }
    }

    /// What a variable holds, if this block has touched it.
    pub(crate) fn held(&self, block: Block, variable: Variable) -> Option<&Held> {
        self.states[variable]
            .current
            .as_ref()
            .filter(|current| current.0 == block)
            .map(|current| &current.1)
    }

    pub(crate) fn read(&mut self, body: &mut Body, block: Block, variable: Variable) -> Value {
        if let Some(held) = self.held(block, variable) {
            return held.value(body, self.states[variable].ty);
        }
        self.record_write(body, variable);
        let state = &mut self.states[variable];
        let value = body.add(Node::new(Kind::Parameter, state.ty, [], None));
        (state.current, state.crosses_blocks) = (Some((block, Held::Value(value))), true);
        self.accesses.push(Access { variable, block, value, is_write: false });
        value
    }

    /// Makes each read an alias of what it sees. `unset` gives the value of a variable on a path
    /// that has no write; without it, there must be no such path.
    pub(crate) fn resolve(
        mut self,
        body: &mut Body,
        mut unset: Option<&mut dyn FnMut(&mut Body, CtypId) -> Value>,
    ) {
        self.accesses.retain(|access| self.states[access.variable].crosses_blocks);
        for variable in self.states.keys() {
            if self.states[variable].crosses_blocks {
                self.record_write(body, variable);
            }
        }
        if self.accesses.is_empty() {
            return;
        }
        body.shape.take();
        let shape = body.shape();
        let position = |access: &Access| shape.dominators.span(access.block).start;
        self.accesses.retain(|access| !shape.dominators.span(access.block).is_empty());
        self.accesses.sort_by_key(|access| (access.variable, position(access)));
        let joins = self.add_parameters(body, &shape, unset.is_none());
        self.accesses.sort_by_key(position);

        // For each variable, the writes that dominate the current block, and where each stops.
        let mut visible = SecondaryMap::<Variable, Vec<(u32, Value)>>::new();
        let mut accesses = self.accesses.iter().peekable();
        for &block in shape.dominators.preorder() {
            let span = shape.dominators.span(block);
            let mut see = |body: &mut Body, variable: Variable, written: Option<Value>| {
                let writes = &mut visible[variable];
                while writes.pop_if(|write| write.0 <= span.start).is_some() {}
                writes.extend(written.map(|value| (span.end, value)));
                match (writes.last(), &mut unset) {
                    (Some(write), _) => Some(write.1),
                    (None, unset) => Some(unset.as_mut()?(body, self.states[variable].ty)),
                }
            };
            joins[block].iter().for_each(|&(variable, value)| _ = see(body, variable, Some(value)));
            while let Some(access) = accesses.next_if(|access| access.block == block) {
                let seen = see(body, access.variable, access.is_write.then_some(access.value));
                if let Some(seen) = seen.filter(|_| !access.is_write) {
                    body.replace(access.value, seen);
                }
            }
            for (index, &target) in shape.graph[block].iter().enumerate() {
                for &(variable, parameter) in &joins[target] {
                    // Where nothing is written, nothing reads the parameter.
                    let argument = see(body, variable, None).unwrap_or_else(|| {
                        let undefined = Kind::Literal(jibe_ir::Literal::Undefined);
                        body.add(Node::new(undefined, body[parameter].ty, [], None))
                    });
                    body.blocks[block].exit.edges[index].arguments.push(argument);
                }
            }
        }
    }

    /// The accesses are sorted by variable, and then in the order of the dominator tree.
    fn add_parameters(
        &self,
        body: &mut Body,
        Shape { predecessors, dominators, .. }: &Shape,
        is_always_written: bool,
    ) -> SecondaryMap<Block, Vec<(Variable, Value)>> {
        let frontiers = dominators.frontiers(predecessors);
        let mut joins = SecondaryMap::<Block, Vec<(Variable, Value)>>::new();
        let mut pending = Vec::new();
        // The last variable that is written in each block, and the last that is live at its start.
        let [mut written, mut live] =
            [(); 2].map(|()| SecondaryMap::<Block, Option<Variable>>::new());
        for accesses in self.accesses.chunk_by(|a, b| a.variable == b.variable) {
            let (first, last) = (accesses[0], accesses[accesses.len() - 1]);
            let blocks = |are_writes| {
                accesses.iter().filter(move |it| it.is_write == are_writes).map(|it| it.block)
            };
            let has_scope = first.is_write && dominators.dominates(first.block, last.block);
            let (scope, variable) =
                (if has_scope { first.block } else { Block::ENTRY }, Some(first.variable));
            if is_always_written {
                blocks(true).for_each(|block| written[block] = variable);
                pending.extend(blocks(false));
                while let Some(block) = pending.pop() {
                    if std::mem::replace(&mut live[block], variable) != variable {
                        pending.extend(
                            predecessors[block].iter().filter(|&&from| written[from] != variable),
                        );
                    }
                }
            }
            pending.extend(blocks(true));
            pending.dedup();
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block] {
                    let has_one = joins[join].last().is_some_and(|last| last.0 == first.variable);
                    let may_be_read = !is_always_written || live[join] == variable;
                    if !has_one && may_be_read && join != scope && dominators.dominates(scope, join)
                    {
                        let State { ty, name, .. } = self.states[first.variable];
                        let parameter = body.add_parameter(join, ty);
                        body[parameter].name = name;
                        joins[join].push((first.variable, parameter));
                        pending.push(join);
                    }
                }
            }
        }
        joins
    }
}

/// A value that stands for `original` from the end of `block` on. It may be `original` itself.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub(crate) original: Value,
    pub(crate) block: Block,
    pub(crate) value: Value,
}

impl Body {
    /// Restores SSA form once some values have several definitions, one on each path to a use.
    pub(crate) fn merge_definitions(&mut self, mut definitions: Vec<Definition>) {
        let (mut variables, mut variable_of) = (Variables::default(), self.table(None));
        let mut homes = self.table(None);
        for &Definition { original, block, value } in &definitions {
            let Node { ty, name, .. } = self[original];
            variable_of[original].get_or_insert_with(|| variables.declare(ty, name));
            homes[value] = Some(block);
        }
        definitions.sort_by_key(|definition| definition.block);
        let mut definitions = definitions.into_iter().peekable();
        for block in self.blocks.keys() {
            self.map_uses(block, |body, value| match variable_of[value] {
                Some(variable) if homes[value] != Some(block) => {
                    variables.read(body, block, variable)
                }
                _ => value,
            });
            while let Some(Definition { original, value, .. }) =
                definitions.next_if(|it| it.block == block)
            {
                variable_of[original].inspect(|&variable| {
                    variables.write(self, block, variable, Held::Value(value))
                });
            }
        }
        variables.resolve(self, None);
    }
}
