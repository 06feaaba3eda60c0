//! Finding each tile's true state when raw strings are among the states.
//!
//! The tiles are the lowest level of a tree of *blocks*. Each level has a table of *exits*: the
//! state at the end of a block for each of the eight plain states at its start, and, for each raw
//! string, the state at the end of the block that it closes in. A raw string passes all other blocks
//! unchanged. The tables are built from the bottom up, and then the one true state goes down.

use jibe_kernel::*;

use super::{Paired, Pairing};
use crate::batch::{Batch, Text};
use crate::bits::only_if;
use crate::grammar::{State, Transition};
use crate::stages::Plan;
use crate::stages::lex::{Effect, Lexed};
use crate::stages::mend::follow_tile;

/// A block has 2 to this power blocks of the level below.
const FAN_OUT_BITS: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
struct Level {
    blocks: u32,
    /// A block is 2 to this power tiles.
    size_bits: u32,
}

impl Level {
    fn parent(self) -> Self {
        Self {
            blocks: self.blocks.div_ceil(1 << FAN_OUT_BITS),
            size_bits: self.size_bits + FAN_OUT_BITS,
        }
    }

    /// The length of its table: the plain states of each block, then the raw strings.
    fn entries(self, paired: &Paired) -> u32 {
        self.blocks * State::RAW + paired.ends.len()
    }
}

/// `(level, its exits, ends)`.
type Table = (Val<Level>, In<u32>, In<u32>);

pub(super) struct Chase<W: Word> {
    device: DeviceRef,
    plain_exits: Map<(In<Effect>, Out<[u32; State::RAW as usize]>)>,
    /// `(effects, positions of the openers, ends)`.
    raw_entries: Compact<(In<Effect>, In<u32>, In<u32>), u32>,
    /// `(text, the entries to fill, carries, pairing, exits)`.
    raw_exits: Map<(Text<W>, In<u32>, In<u32>, Pairing, Out<u32>)>,
    up: Map<(Table, Out<u32>)>,
    /// `(table, the states of the level above, states)`.
    down: Map<(Table, In<u32>, Out<u32>)>,
}

impl<W: Word> Chase<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        let tile_bytes = plan.tiling.bytes;
        let plain_exits =
            |tile, (effects, exits): (In<Effect>, Out<[u32; State::RAW as usize]>)| {
                let transition = Transition(effects.load(tile).parts().transition);
                exits.store(
                    tile,
                    Val::join(std::array::from_fn(|state| transition.apply(state as u32))),
                );
            };
        // The items are the tiles, and then the raw strings.
        let raw_entries = move |item: Val<u32>,
                                (effects, openers, ends): (In<Effect>, In<u32>, In<u32>),
                                emit: &dyn Fn(_)| {
            let tiles = effects.length();
            let of_tile = || {
                let count = only_if::<u32>(effects.load(item).parts().has_raw_openers, State::RAW);
                for_range(0, count, |state| emit(item * State::RAW + state));
            };
            let of_string = || {
                // A string that closes in the tile that it opens in is no tile's first state.
                let (number, is_needed) = (item - tiles, Var::new(true));
                let closes_in = ends.load(number) / tile_bytes;
                when(number.any(), || {
                    is_needed.set((openers.load(number - 1) / tile_bytes).ne(closes_in))
                });
                when(is_needed.get() & closes_in.lt(tiles), || emit(tiles * State::RAW + number));
            };
            if_else(item.lt(tiles), of_tile, of_string);
        };
        let raw_exits = move |job,
                              (text, entries, carries, pairing, exits): (
            Text<W>,
            In<u32>,
            In<u32>,
            Pairing,
            Out<u32>,
        )| {
            let entry = entries.load(job);
            let (tile, state) =
                decode(entry, text.tile_count(), |number| pairing.0.load(number) / tile_bytes);
            let start = (carries.load(tile), state);
            exits.store(
                entry,
                follow_tile(
                    plan,
                    &text.tile(plan.tiling, tile),
                    start,
                    Some(pairing),
                    |_, _, _| true.into(),
                ),
            );
        };
        let up = move |entry, (table, exits): (Table, Out<u32>)| {
            let (level, ends) = (table.0.parts(), table.2);
            let closes_in = |number| (ends.load(number) / tile_bytes) >> level.size_bits;
            let parents = ((level.blocks - 1) >> FAN_OUT_BITS) + 1;
            let (block, state) = decode(entry, parents, closes_in);
            let first = state.lt(State::RAW).select(block << FAN_OUT_BITS, block);
            exits.store(entry, cross_siblings(table, tile_bytes, first, state, |_, _| {}));
        };
        let down = move |parent: Val<u32>, (table, above, states): (Table, In<u32>, Out<u32>)| {
            let record = |block, state| states.store(block, state);
            let exit = cross_siblings(
                table,
                tile_bytes,
                parent << FAN_OUT_BITS,
                above.load(parent),
                record,
            );
            let blocks = table.0.parts().blocks;
            when(parent.eq((blocks - 1) >> FAN_OUT_BITS), || states.store(blocks, exit));
        };
        Self {
            device: device.clone(),
            plain_exits: Map::new(device, "plain_exits", plain_exits),
            raw_entries: Compact::new(device, "raw_entries", raw_entries),
            raw_exits: Map::new(device, "raw_exits", raw_exits),
            up: Map::new(device, "chase_up", up),
            down: Map::new(device, "chase_down", down),
        }
    }

    /// The state at the start of each tile, and then at the end of the last.
    pub(super) fn run(
        &self,
        batch: &Batch,
        lexed: &Lexed<W>,
        paired: &Paired,
        entry_state: u32,
    ) -> Result<Buffer<u32>> {
        let tiles = Level { blocks: batch.tile_count(), size_bits: 0 };
        let mut exits = Buffer::zeroed(&self.device, tiles.entries(paired))?;
        self.plain_exits.run(tiles.blocks, (&lexed.effects, &mut exits.view()?))?;
        let jobs = self.raw_entries.run(
            tiles.blocks + paired.ends.len(),
            (&lexed.effects, &paired.openers.values, &paired.ends),
        )?;
        self.raw_exits.run(
            jobs.total,
            (batch, &jobs.values, &lexed.carries, paired.arguments(), &mut exits),
        )?;
        self.states(tiles, &exits, paired, entry_state)
    }

    fn states(
        &self,
        level: Level,
        exits: &Buffer<u32>,
        paired: &Paired,
        entry_state: u32,
    ) -> Result<Buffer<u32>> {
        let (parent, table) = (level.parent(), (level, exits, &paired.ends));
        let above = if parent.blocks == 1 {
            Buffer::from_slice(&self.device, &[entry_state])?
        } else {
            let mut parent_exits = Buffer::undefined(&self.device, parent.entries(paired))?;
            self.up.run(parent_exits.len(), (table, &mut parent_exits))?;
            self.states(parent, &parent_exits, paired, entry_state)?
        };
        let mut states = Buffer::undefined(&self.device, level.blocks + 1)?;
        self.down.run(parent.blocks, (table, &above, &mut states))?;
        Ok(states)
    }
}

/// The block and the state that an entry of a table is for.
fn decode(
    entry: Val<u32>,
    blocks: Val<u32>,
    closes_in: impl FnOnce(Val<u32>) -> Val<u32>,
) -> (Val<u32>, Val<u32>) {
    let is_raw = entry.ge(blocks * State::RAW);
    let number = only_if::<u32>(is_raw, entry - blocks * State::RAW);
    (
        is_raw.select(closes_in(number), entry / State::RAW),
        is_raw.select(number + State::RAW, entry % State::RAW),
    )
}

/// Takes a state through the block `first` and its later siblings, and tells `each` on the way.
fn cross_siblings(
    (level, exits, ends): Table,
    tile_bytes: u32,
    first: Val<u32>,
    state: Val<u32>,
    each: impl FnOnce(Val<u32>, Val<u32>),
) -> Val<u32> {
    let (level, state) = (level.parts(), Var::<u32>::new(state));
    let end = ((first >> FAN_OUT_BITS) + 1) << FAN_OUT_BITS;
    for_range(first, end.min(level.blocks), |block| {
        each(block, state.get());
        let is_raw = state.get().ge(State::RAW);
        let number = only_if::<u32>(is_raw, state.get() - State::RAW);
        let passes = is_raw & ((ends.load(number) / tile_bytes) >> level.size_bits).gt(block);
        let entry: Val<u32> =
            is_raw.select(level.blocks * State::RAW + number, block * State::RAW + state.get());
        state.update(|state| passes.select(state, exits.load(entry)));
    });
    state.get()
}
