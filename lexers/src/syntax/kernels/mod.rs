//! The kernels of a tokenizer: outlooks from right to left, tokens from left to right, and a
//! compaction. The first two are [`chain`]s.

mod chain;
mod look;
mod stack;
mod symbols;
mod walk;

use jibe_kernel::{Buffer, Compact, DeviceRef, Error, Failure, In, Map, Result, Val, for_range};

use self::chain::{Chain, Links};
pub use self::stack::{Frame, MAX_STATE_WORDS, frames_of, state_words};
use self::symbols::Interleaving;
pub use self::walk::{CLASS_SHIFT, STARTS_FILE};
use super::Grammar;
use super::grammar::Layout;

/// Longer spans would leave a batch with too few to share among threads.
const MAX_SPAN_TILES: u32 = 16;

/// What the kernels are built for.
#[derive(Clone, Copy)]
pub struct Plan {
    layout: Layout,
    tile_bytes: u32,
    interleaving: Interleaving,
    /// Whether an invocation is alone, so that a loop of its own holds up no other.
    branches_freely: bool,
}

/// A batch on the device.
pub struct Tiles {
    /// A tile for each extent, and then the arguments of the state that it starts in.
    text: Buffer<u32>,
    extents: Buffer<u32>,
}

pub struct Kernels {
    pub tile_bytes: u32,
    span_tiles: u32,
    interleaving: Interleaving,
    device: DeviceRef,
    tables: Buffer<u32>,
    /// What the chains guess.
    line_end: Vec<u32>,
    file_start: Vec<u32>,
    chain: Chain,
    look: Map<(Links, look::Buffers)>,
    walk: Map<(Links, walk::Buffers)>,
    gather: Compact<(In<u32>, In<u32>), u32>,
}

/// The tokens of a batch, on the device.
pub struct Ends {
    /// For each token, its class above [`CLASS_SHIFT`], and where in its tile it ends.
    pub tokens: Buffer<u32>,
    /// For each tile, how many tokens end in those before it; then the total.
    pub offsets: Buffer<u32>,
    /// The state after the last tile.
    pub exit: chain::Exit,
}

impl Kernels {
    pub fn new(device: &DeviceRef, grammar: &Grammar) -> Result<Self> {
        let (layout, tile_bytes) = (grammar.layout, device.shape().tile_words * 8);
        let chain = Chain::new(device);
        let span_tiles = device.shape().run_length.clamp(1, MAX_SPAN_TILES);
        let interleaving = Interleaving::new(device.shape(), span_tiles * tile_bytes);
        let branches_freely = device.shape().group_size == 1;
        let plan = Plan { layout, tile_bytes, interleaving, branches_freely };
        let file_start = state_words(grammar, &[Frame::default()]);
        let fresh = file_start.clone();
        let count = |tile: Val<u32>, (counts, _): (In<u32>, In<u32>)| counts.load(tile);
        Ok(Self {
            tile_bytes,
            span_tiles,
            interleaving,
            device: device.clone(),
            tables: Buffer::from_bytes(device, bytemuck::cast_slice(&grammar.tables))?,
            line_end: look::state_words(layout.line_end),
            file_start,
            look: chain.kernel("look", move |tile, state, buffers| {
                look::tile(plan, tile, state, buffers);
            }),
            walk: chain.kernel("walk", move |tile, state, buffers| {
                walk::tile(plan, &fresh, tile, state, buffers);
            }),
            chain,
            gather: Compact::counted(
                device,
                "tokens",
                count,
                move |tile, (counts, slots), emit| {
                    let first = tile * tile_bytes;
                    for_range(first, first + counts.load(tile), |slot| emit(slots.load(slot)));
                },
            ),
        })
    }

    pub fn upload(&self, text: &[u8], extents: &[u32]) -> Result<Tiles> {
        Ok(Tiles {
            text: Buffer::from_bytes(&self.device, text)?,
            extents: Buffer::from_bytes(&self.device, bytemuck::cast_slice(extents))?,
        })
    }

    /// Tokenizes from the state `seed`.
    pub fn run(&self, tiles: &Tiles, seed: &[u32]) -> Result<Ends> {
        match self.run_in_spans(tiles, seed, self.span_tiles) {
            // Text with many steps can pass a driver's limit on the rounds of an invocation.
            Err(Error::Failed { failure: Failure::LoopCutShort, .. }) => {
                self.run_in_spans(tiles, seed, 1)
            }
            result => result,
        }
    }

    fn run_in_spans(
        &self,
        Tiles { text, extents }: &Tiles,
        seed: &[u32],
        span_tiles: u32,
    ) -> Result<Ends> {
        let (device, tables, tiles) = (&self.device, &self.tables, extents.len());
        let words = self.interleaving.words_for(tiles * self.tile_bytes);
        let mut symbols = Buffer::undefined(device, words)?;
        let line_end = &self.line_end;
        self.chain.run(
            (tiles, span_tiles),
            line_end.len() as u32,
            line_end,
            line_end,
            |spans, links| self.look.run(spans, (links, (tables, text, tiles, &mut symbols))),
        )?;

        let mut slots = Buffer::undefined(device, tiles * self.tile_bytes)?;
        let mut counts = Buffer::undefined(device, tiles)?;
        let exit = self.chain.run(
            (tiles, span_tiles),
            MAX_STATE_WORDS,
            seed,
            &self.file_start,
            |spans, links| {
                let buffers = (tables, text, &symbols, extents, &mut slots, &mut counts);
                self.walk.run(spans, (links, buffers))
            },
        )?;

        let gathered = self.gather.run(tiles, (&counts, &slots))?;
        Ok(Ends { tokens: gathered.values, offsets: gathered.offsets, exit })
    }
}
