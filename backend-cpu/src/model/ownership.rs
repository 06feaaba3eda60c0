//! Where compiled code takes and gives up its shares of objects.
//!
//! Translation only leaves [`Mark`]s, which say what happens to each counted word. This pass finds
//! where each word is live. A word that is *owned* moves at its last use, or else is released there;
//! any other use that wants a share adds one. So a vector that is not needed again is changed in
//! place, also inside a struct, since each word of that has a life of its own.
//!
//! A word that is loaded from a register is *lent*: it needs no share unless the register may be
//! overwritten while it is live. Constants are lent for ever. Paths that end in a failure release
//! nothing, and the heap is swept instead.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockCall, Function, Inst, InstBuilder, MemFlagsData, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::collections::BTreeSet;

use super::heap::OWNERS;

#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// The word is defined here, and comes with a share.
    Own(Value),
    /// It is defined here, and must take a share at once.
    Share(Value),
    /// It is loaded from a register here.
    Lend(Value),
    /// Its object is in use until here.
    Keep(Value),
    /// What follows takes a share of it.
    Give(Value),
    /// Registers may lose their shares here.
    Clobber,
}

#[derive(Default)]
pub(super) struct Marks {
    /// Each with the `nop` that holds its place.
    pub(super) by_block: SecondaryMap<Block, Vec<(Inst, Mark)>>,
    /// The blocks that end in a failure.
    pub(super) doomed: EntitySet<Block>,
}

/// Emits the release of a word that is not null.
pub(super) type Release<'a> = &'a dyn Fn(&mut FuncCursor<'_>, Value);

pub(super) fn count_shares(function: &mut Function, marks: &Marks, release: Release<'_>) {
    let all = || marks.by_block.values().flatten();
    if all().all(|(_, mark)| mark.defined().is_none() && mark.used().is_none()) {
        return all().for_each(|&(place, _)| function.layout.remove_inst(place));
    }
    let lives = Lives::of(function, marks);
    let mut editor = Editor { function, release };
    for block in Vec::from_iter(editor.function.layout.blocks()) {
        let (mut live, exit) = (lives.at_end(block), editor.function.layout.last_inst(block));
        live.retain(|&word| lives.owned.contains(word));
        if let Some(exit) = exit.filter(|_| !live.is_empty()) {
            editor.release_on_edges(exit, |target| {
                let is_dying = |word: &&Value| lives.at_start[target].binary_search(word).is_err();
                let dying = live.iter().filter(is_dying).copied();
                dying.filter(|_| !marks.doomed.contains(target)).collect()
            });
        }
        for &(place, mark) in marks.by_block[block].iter().rev() {
            let is_owned = |word| lives.owned.contains(word);
            match mark {
                Mark::Own(word) if !live.remove(&word) => editor.release(place, word),
                Mark::Share(word) | Mark::Lend(word) if live.remove(&word) => {
                    editor.retain(place, word)
                }
                Mark::Keep(word) if is_owned(word) && live.insert(word) => {
                    editor.release(place, word)
                }
                Mark::Give(word) if !is_owned(word) || !live.insert(word) => {
                    editor.retain(place, word)
                }
                _ => {}
            }
            editor.function.layout.remove_inst(place);
        }
    }
}

impl Mark {
    fn defined(self) -> Option<Value> {
        match self {
            Self::Own(word) | Self::Share(word) | Self::Lend(word) => Some(word),
            _ => None,
        }
    }

    fn used(self) -> Option<Value> {
        if let Self::Keep(word) | Self::Give(word) = self { Some(word) } else { None }
    }
}

struct Lives {
    graph: ControlFlowGraph,
    /// The block that defines each word, but for constants.
    homes: SecondaryMap<Value, Option<Block>>,
    /// In order.
    at_start: SecondaryMap<Block, Vec<Value>>,
    owned: EntitySet<Value>,
}

impl Lives {
    fn of(function: &Function, marks: &Marks) -> Self {
        let (mut homes, mut uses) = (SecondaryMap::<Value, Option<Block>>::new(), Vec::new());
        for (block, marks) in marks.by_block.iter() {
            marks.iter().filter_map(|it| it.1.defined()).for_each(|word| homes[word] = Some(block));
            uses.extend(marks.iter().filter_map(|(_, mark)| Some((mark.used()?, block))));
        }
        uses.sort_unstable();

        let graph = ControlFlowGraph::with_function(function);
        let (at_start, owned) = Default::default();
        uses.retain(|&(word, _)| homes[word].is_some());
        let mut lives = Self { graph, homes, at_start, owned };
        for (word, user) in uses {
            let mut pending = vec![user];
            while let Some(block) = pending.pop() {
                if lives.homes[word] != Some(block) && lives.at_start[block].last() != Some(&word) {
                    lives.at_start[block].push(word);
                    pending.extend(lives.graph.pred_iter(block).map(|edge| edge.block));
                }
            }
        }
        marks.by_block.iter().for_each(|(block, marks)| lives.find_owners(block, marks));
        lives
    }

    fn find_owners(&mut self, block: Block, marks: &[(Inst, Mark)]) {
        let mut live = if marks.is_empty() { BTreeSet::new() } else { self.at_end(block) };
        for &(_, mark) in marks.iter().rev() {
            match mark {
                Mark::Own(word) | Mark::Share(word) => _ = self.owned.insert(word),
                Mark::Clobber => live.iter().for_each(|&word| _ = self.owned.insert(word)),
                _ => {}
            }
            mark.defined().inspect(|word| _ = live.remove(word));
            live.extend(mark.used().filter(|&word| self.homes[word].is_some()));
        }
    }

    fn at_end(&self, block: Block) -> BTreeSet<Value> {
        self.graph.succ_iter(block).flat_map(|next| self.at_start[next].iter().copied()).collect()
    }
}

struct Editor<'a> {
    function: &'a mut Function,
    release: Release<'a>,
}

impl Editor<'_> {
    fn retain(&mut self, place: Inst, word: Value) {
        self.unless_null(place, word, |cursor| {
            let owners = cursor.ins().load(I64, MemFlagsData::trusted(), word, OWNERS);
            let more = cursor.ins().iadd_imm_u(owners, 1);
            cursor.ins().store(MemFlagsData::trusted(), more, word, OWNERS);
        });
    }

    fn release(&mut self, place: Inst, word: Value) {
        let release = self.release;
        self.unless_null(place, word, |cursor| release(cursor, word));
    }

    /// Puts code before `place`, out of line, since most words that are counted hold no object.
    fn unless_null(&mut self, place: Inst, word: Value, emit: impl FnOnce(&mut FuncCursor<'_>)) {
        let Some(before) = self.function.layout.inst_block(place) else { return };
        let [aside, after] = [(); 2].map(|()| self.function.dfg.make_block());
        self.function.layout.split_block(after, place);
        self.function.layout.append_block(aside);
        self.function.layout.set_cold(aside);
        if self.function.layout.is_cold(before) {
            self.function.layout.set_cold(after);
        }
        let mut cursor = FuncCursor::new(self.function).at_bottom(before);
        cursor.ins().brif(word, aside, [], after, []);
        cursor.goto_bottom(aside);
        emit(&mut cursor);
        cursor.ins().jump(after, []);
    }

    /// Gives each edge along which some words die a block, which releases them.
    fn release_on_edges(&mut self, exit: Inst, dying: impl Fn(Block) -> Vec<Value>) {
        let graph = &self.function.dfg;
        let edges =
            graph.insts[exit].branch_destination(&graph.jump_tables, &graph.exception_tables);
        for (index, edge) in Vec::from_iter(edges.iter().copied().enumerate()) {
            let pool = &self.function.dfg.value_lists;
            let (target, arguments) = (edge.block(pool), Vec::from_iter(edge.args(pool)));
            let words = dying(target);
            if words.is_empty() {
                continue;
            }
            let middle = self.function.dfg.make_block();
            self.function.layout.insert_block(middle, target);
            if self.function.layout.is_cold(target) {
                self.function.layout.set_cold(middle);
            }
            let jump =
                FuncCursor::new(self.function).at_bottom(middle).ins().jump(target, &arguments);
            words.into_iter().for_each(|word| self.release(jump, word));
            let graph = &mut self.function.dfg;
            graph.insts[exit]
                .branch_destination_mut(&mut graph.jump_tables, &mut graph.exception_tables)
                [index] = BlockCall::new(middle, [], &mut graph.value_lists);
        }
    }
}
