//! From left to right: one move for each byte, and now and then a step.

use jibe_kernel::*;

use super::super::MAX_ARGUMENT_BYTES;
use super::super::grammar::{
    LETTER_SHIFT, Layout, MAX_STALLS, Opcode, STARTS, STEP_WORDS, Start, TRIE_ROOT, entry,
};
use super::Plan;
use super::chain::State;
use super::look::BELOW_LETTER;
use super::stack::{MARKS, ROW, TRIE_NODE};
use super::symbols::Interleaving;

/// The tables, the text, the symbols, the extent of each tile, a slot for a token at each byte, and
/// the number of tokens of each tile.
pub type Buffers = (In<u32>, In<u32>, In<u32>, In<u32>, Out<u32>, Out<u32>);

/// An extent is the number of a tile's bytes that are text, and perhaps this flag.
pub const STARTS_FILE: u32 = 1 << 31;

pub const CLASS_SHIFT: u32 = 16;

#[derive(Clone, Copy)]
struct Walk {
    layout: Layout,
    tables: In<u32>,
    text: In<u32>,
    symbols: In<u32>,
    interleaving: Interleaving,
    /// Where the last tile ends.
    text_end: Val<u32>,
    state: State,
    position: Var<u32>,
    row: Var<u32>,
    trie_node: Var<u32>,
    /// Where the last match ended, and how many have ended there.
    stalls: (Var<u32>, Var<u32>),
}

pub fn tile(
    Plan { layout, tile_bytes, interleaving, branches_freely }: Plan,
    file_start: &[u32],
    tile: Val<u32>,
    state: State,
    (tables, text, symbols, extents, slots, counts): Buffers,
) {
    let (start, extent) = (tile * tile_bytes, extents.load(tile));
    let end = start + (extent & !STARTS_FILE);
    when(extent.ge(STARTS_FILE), || {
        (0u32..).zip(file_start).for_each(|(word, &value)| state.set(word, value));
    });
    let [position, row, trie_node] = [start, state.get(ROW), state.get(TRIE_NODE)].map(Var::new);
    let stalls = (Var::new(u32::MAX), Var::new(0));
    let text_end = extents.length() * tile_bytes;
    let walk = Walk {
        layout,
        tables,
        text,
        symbols,
        interleaving,
        text_end,
        state,
        position,
        row,
        trie_node,
        stalls,
    };

    let (slot, last_class) = (Var::new(start), Var::new(u32::MAX));
    let end_token = |lookup| {
        let class = walk.look_up(lookup);
        let own = slot.get() - class.eq(last_class.get()).to_word::<u32>();
        slots.store(own, (class << CLASS_SHIFT) | (position.get() - start));
        slot.set(own + 1);
        last_class.set(class);
        trie_node.set(TRIE_ROOT);
    };
    repeat(|| {
        let last = Var::new(0);
        repeat(|| {
            let (symbol, entry) = walk.next_move();
            let lookup = entry & entry::LOOKUP;
            when(lookup.any(), || end_token(lookup));
            last.set(entry);
            leave_if(entry.ge(entry::STEP));
            walk.read(symbol, entry);
            if branches_freely {
                when(trie_node.get().none() & position.get().lt(end), || walk.skip_run(end));
            }
            position.get().lt(end)
        });
        when(last.get().ge(entry::STEP), || {
            walk.step((last.get() - entry::STEP) >> entry::LOOKUP_BITS)
        });
        position.get().lt(end)
    });
    state.set(ROW, row.get());
    state.set(TRIE_NODE, trie_node.get());
    counts.store(tile, slot.get() - start);
}

impl Walk {
    fn symbol(self, position: Val<u32>) -> Val<u32> {
        self.symbols.load(self.interleaving.index(position))
    }

    /// The symbol of the next byte, and its entry.
    fn next_move(self) -> (Val<u32>, Val<u32>) {
        let symbol = self.symbol(self.position.get());
        (symbol, self.tables.load(self.row.get() + (symbol & BELOW_LETTER)))
    }

    fn read(self, symbol: Val<u32>, entry: Val<u32>) {
        let letter = (symbol >> LETTER_SHIFT) * self.layout.trie_nodes + self.layout.trie;
        self.trie_node.update(|node| self.tables.load(letter + node));
        self.row.set(entry >> entry::LOOKUP_BITS);
        self.position.update(|position| position + 1);
    }

    /// In a token that is no word, passes the bytes that change nothing, as in a comment.
    fn skip_run(self, end: Val<u32>) {
        let stay = self.row.get() << entry::LOOKUP_BITS;
        repeat(|| {
            leave_if(self.next_move().1.ne(stay));
            self.position.update(|position| position + 1);
            self.position.get().lt(end)
        });
    }

    fn look_up(self, lookup: Val<u32>) -> Val<u32> {
        self.tables
            .load(lookup * self.layout.trie_nodes + self.layout.lookups + self.trie_node.get())
    }

    fn step(self, number: Val<u32>) {
        let Self { state, position, .. } = self;
        let first = number * STEP_WORDS + self.layout.steps;
        let [opcode, operand, next, taken, last] =
            [0, 1, 2, 3, 4].map(|word| self.tables.load(first + word));
        let is = |wanted: Opcode| opcode.eq(wanted as u32);
        let branch = |holds: Val<bool>| self.row.set(holds.select::<u32>(taken, next));
        self.row.set(next);

        when(is(Opcode::Push) | is(Opcode::Switch), || {
            state.enter(is(Opcode::Push), operand, last)
        });
        when(is(Opcode::Pop) | is(Opcode::PopAll), || {
            // If this match is empty too, then the next will be the same.
            when(state.has_one_frame(), || self.stalls.1.set(MAX_STALLS));
            state.leave(is(Opcode::PopAll));
        });
        when(is(Opcode::Mark), || state.set(operand + MARKS, position.get()));
        when(is(Opcode::Resume), || self.resume());
        when(is(Opcode::IsWord), || branch(self.look_up(operand).any()));
        when(is(Opcode::IsBeforeMark), || {
            let is_before = position.get().lt(state.get(MARKS + 1));
            when(!is_before, || state.set(MARKS + 1, 0));
            branch(is_before);
        });
        when(is(Opcode::CaptureIsArgument), || {
            let (start, length) = state.capture();
            branch(self.is_argument_at(start, length.eq(state.top().length)));
        });
        when(is(Opcode::ArgumentAhead), || {
            let start = position.get() + operand;
            let end = start + state.top().length;
            let fits = end.gt(position.get()) & end.lt(self.text_end);
            when(self.is_argument_at(start, fits), || {
                let outlook = self.symbol(end) & BELOW_LETTER;
                when(self.tables.load(last + outlook).ne(entry::DEAD), || {
                    state.set(MARKS + 1, end);
                    self.row.set(taken);
                });
            });
        });
    }

    fn resume(self) {
        let (position, (place, count)) = (self.position.get(), self.stalls);
        count.update(|count| place.get().eq(position).select::<u32>(count + 1, 0));
        place.set(position);
        // Stale marks would keep two walks apart that have met.
        (0..2).for_each(|edge| self.state.set(MARKS + edge, 0));

        let follows_line = position.none() | self.is_line_end(position.max(1) - 1);
        let starts_line = follows_line & !self.is_line_end(position);
        let start = starts_line.select::<u32>(Start::Line as u32, Start::MidLine as u32);
        let start = count.get().gt(MAX_STALLS).select::<u32>(Start::Stalled as u32, start);
        self.row
            .set(self.tables.load(self.state.top().state * STARTS + start + self.layout.starts));
    }

    /// The text is read only if it `may_be` there.
    fn is_argument_at(self, start: Val<u32>, may_be: Val<bool>) -> Val<bool> {
        let top = self.state.top();
        let (is_equal, index) = (Var::new(may_be & top.length.le(MAX_ARGUMENT_BYTES)), Var::new(0));
        let goes_on = || is_equal.get() & index.get().lt(top.length);
        when(goes_on(), || {
            repeat(|| {
                is_equal.set(self.byte(start + index.get()).eq(self.byte(top.start + index.get())));
                index.update(|index| index + 1);
                goes_on()
            });
        });
        is_equal.get()
    }

    fn is_line_end(self, position: Val<u32>) -> Val<bool> {
        let byte = self.byte(position);
        byte.eq(u32::from(b'\n')) | byte.eq(u32::from(b'\r'))
    }

    fn byte(self, position: Val<u32>) -> Val<u32> {
        (self.text.load(position >> 2) >> ((position & 3) * 8)) & 0xFF
    }
}
