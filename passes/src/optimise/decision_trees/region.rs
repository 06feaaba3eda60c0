//! Regions: a test, and all that only it leads to, as far as nothing has an effect or can fail.
//!
//! Where paths join with different values, the region goes on once for each, so that a later test
//! of such a value is decided. A *state* is a block, and what each such value that is live stands
//! for. There are few, since a decoder's guard soon stops needing what it computed.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::analysis::Block;
use crate::optimise::Program;
use crate::optimise::fact::is_scalar;
use crate::optimise::facts::plain_fact;
use crate::optimise::transfer::transfer;
use crate::ssa::*;

/// No larger expression is computed again.
const MAX_EXPRESSION: u32 = 24;
/// A block with more states ends its region.
const MAX_STATES: usize = 16;

/// Values of a region, each with what it stands for.
pub(super) type Bindings = Vec<(Value, Value)>;

/// A block, and the index of one of its states.
pub(super) type State = (Block, usize);

/// What a state does.
pub(super) struct Test {
    pub(super) state: State,
    pub(super) kind: ExitKind,
    pub(super) operands: Values,
    pub(super) next: SmallVec<[State; 2]>,
}

#[derive(Default)]
pub(super) struct Region {
    /// The first is its root.
    pub(super) blocks: Vec<Block>,
    /// In order.
    pub(super) tests: Vec<Test>,
    /// The states of its blocks but the root, and of the blocks that it leads to.
    pub(super) states: HashMap<Block, IndexSet<Bindings>>,
}

pub(super) struct Regions {
    pub(super) all: Vec<Region>,
    /// The nodes that were made for states. They are in no block.
    pub(super) made: HashMap<(Kind, jibe_ir::CtypId, Values), Value>,
    /// Of the parameters of blocks, and what depends on them.
    liveness: Liveness,
    sizes: SecondaryMap<Value, u32>,
}

impl Regions {
    pub(super) fn of(program: &Program<'_>, body: &mut Body) -> Option<Self> {
        let mut varies = body.table(false);
        for BlockData { parameters, nodes, .. } in body.blocks.values().skip(1) {
            parameters.iter().for_each(|&value| varies[value] = true);
            nodes.iter().for_each(|&value| {
                varies[value] = body[value].operands.iter().any(|&it| varies[it])
            });
        }
        let (shape, liveness) = (body.shape(), Liveness::of(body, |value| varies[value])?);
        let mut this =
            Self { all: Vec::new(), made: HashMap::new(), liveness, sizes: body.table(0) };
        let mut region_of = SecondaryMap::<Block, Option<usize>>::new();
        for block in body.blocks.keys() {
            let mut above = shape.predecessors[block].iter().map(|&from| region_of[from]);
            let shared =
                above.next().flatten().filter(|&first| above.all(|other| other == Some(first)));
            if let Some(index) = shared.filter(|&index| this.can_join(program, body, index, block))
            {
                for (state, bindings) in
                    this.all[index].states[&block].clone().into_iter().enumerate()
                {
                    let bindings = this.evaluate(program, body, block, bindings);
                    this.follow(body, index, (block, state), &bindings);
                }
                region_of[block] = Some(index);
            } else if body.blocks[block].exit.edges.len() > 1 {
                region_of[block] = Some(this.all.len());
                this.all.push(Region::default());
                this.follow(body, this.all.len() - 1, (block, 0), &Vec::new());
            }
            region_of[block].inspect(|&index| this.all[index].blocks.push(block));
        }
        Some(this)
    }

    fn can_join(
        &mut self,
        program: &Program<'_>,
        body: &Body,
        region: usize,
        block: Block,
    ) -> bool {
        let (BlockData { parameters, nodes, exit, .. }, Some(states)) =
            (&body.blocks[block], self.all[region].states.get(&block))
        else {
            return false;
        };
        let largest =
            states.iter().flatten().map(|binding| self.sizes[binding.1]).max().unwrap_or(0);
        parameters.iter().for_each(|&parameter| self.sizes[parameter] = largest);
        let mut is_cheap = |&value: &Value| {
            let node = &body[value];
            self.sizes[value] =
                node.operands.iter().map(|&operand| self.sizes[operand]).sum::<u32>() + 1;
            // Its safety must not rest on a test that may now come after it.
            let operands: SmallVec<[_; 3]> =
                node.operands.iter().map(|&it| plain_fact(program.cx, body, it)).collect();
            let is_pure = match node.kind {
                Kind::Call(callee, _) => program.summary(callee).effects.is_pure(),
                kind => !matches!(kind, Kind::Store(..) | Kind::StoreThrough(_)),
            };
            is_pure
                && self.sizes[value] <= MAX_EXPRESSION
                && transfer(program, body, node, &operands).1
        };
        let can_join =
            !exit.edges.is_empty() && states.len() <= MAX_STATES && nodes.iter().all(&mut is_cheap);
        parameters
            .iter()
            .chain(nodes)
            .filter(|_| !can_join)
            .for_each(|&value| self.sizes[value] = 0);
        can_join
    }

    /// Adds the bindings of a block's nodes.
    fn evaluate(
        &mut self,
        program: &Program<'_>,
        body: &mut Body,
        block: Block,
        mut bindings: Bindings,
    ) -> Bindings {
        for value in body.blocks[block].nodes.clone() {
            let operands: Values =
                body[value].operands.iter().map(|&it| bound(&bindings, it)).collect();
            if operands == body[value].operands {
                continue;
            }
            let node = Node { operands, ..body[value].clone() };
            let facts: SmallVec<[_; 3]> =
                node.operands.iter().map(|&it| plain_fact(program.cx, body, it)).collect();
            let new = match transfer(program, body, &node, &facts).0.constant() {
                Some(constant) if is_scalar(program.cx, node.ty) => {
                    body.constant(constant.clone(), node.ty)
                }
                _ => {
                    let made = *self
                        .made
                        .entry((node.kind, node.ty, node.operands.clone()))
                        .or_insert_with(|| body.add(node));
                    self.sizes[made] = self.sizes[value];
                    made
                }
            };
            bindings.push((value, new));
        }
        bindings
    }

    /// Records the test of a state, and the states that it leads to.
    fn follow(&mut self, body: &Body, region: usize, state: State, bindings: &Bindings) {
        let (region, exit) = (&mut self.all[region], &body.blocks[state.0].exit);
        let operands: Values = exit.operands.iter().map(|&it| bound(bindings, it)).collect();
        let known = operands.first().and_then(|&tested| body.as_constant(tested));
        let edges = known.map_or(&exit.edges[..], |known| {
            std::slice::from_ref(&exit.edges[body.edge_taken(exit, known)])
        });
        let next = edges.iter().map(|&Edge { target, ref arguments }| {
            let passed = body.blocks[target]
                .parameters
                .iter()
                .zip(arguments)
                .map(|(&to, &from)| (to, bound(bindings, from)));
            let live = bindings
                .iter()
                .filter(|binding| self.liveness.at_start(target).contains(&binding.0));
            let mut bindings: Bindings = passed.chain(live.copied()).collect();
            bindings.sort_unstable();
            (target, region.states.entry(target).or_default().insert_full(bindings).0)
        });
        let next = next.collect();
        region.tests.push(Test { state, kind: exit.kind, operands, next });
    }
}

pub(super) fn bound(bindings: &Bindings, value: Value) -> Value {
    bindings.iter().find(|binding| binding.0 == value).map_or(value, |binding| binding.1)
}
