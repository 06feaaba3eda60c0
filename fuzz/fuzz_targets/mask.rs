//! The comment mask and `strip` on the interpreter, against the scalar oracles.
#![no_main]

use std::sync::LazyLock;

use jibe_interp::Interpreter;
use jibe_kernel::{MaskWidth, Shape};
use jibe_lexers::{CommentLexer, Language, oracle};

/// Tiles and batches so small that a short input crosses every kind of edge.
static LEXERS: LazyLock<[CommentLexer; 2]> = LazyLock::new(|| {
    [(MaskWidth::Bits32, 1), (MaskWidth::Bits64, 2)].map(|(mask_width, tile_words)| {
        let shape = Shape {
            group_size: 2,
            run_length: 2,
            mask_width,
            tile_words,
            batch_bytes: 256,
            ..Shape::CPU
        };
        CommentLexer::new(&Interpreter { shape, ..Interpreter::default() }.into_device())
    })
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, bytes @ ..] = data else { return };
    let (lexer, language) =
        (&LEXERS[usize::from(choice & 1)], Language::ALL[usize::from(choice >> 1 & 3)]);
    // The lexer has no branches on its input for coverage to follow, so help it to hard inputs.
    let seed = bytes.iter().fold(0u64, |seed, &byte| seed.rotate_left(7) ^ u64::from(byte));
    let generated =
        oracle::hard_source(&mut fastrand::Rng::with_seed(seed), usize::from(choice >> 3) * 16);
    let source = [bytes, &generated].concat();

    let shown = source.escape_ascii();
    let mask = lexer.mask(language, &source).map(|mask| mask.to_vec::<u8>());
    assert_eq!(mask, Ok(oracle::mask(language, &source)), "{language}: b\"{shown}\"");
    assert_eq!(
        lexer.strip(language, &source),
        Ok(oracle::strip(language, &source)),
        "{language}: b\"{shown}\""
    );
});
