//! The comment mask and `strip` on the interpreter and the processor, against the scalar oracles.
#![no_main]

use std::sync::LazyLock;

use jibe_backend_cpu::Processor;
use jibe_interp::Interpreter;
use jibe_kernel::{MaskWidth, Shape};
use jibe_lexers::{CommentLexer, Language, oracle};

/// Tiles and batches so small that a short input crosses every kind of edge.
static LEXERS: LazyLock<[CommentLexer; 4]> = LazyLock::new(|| {
    let shape = |group_size, mask_width, tile_words| Shape {
        group_size,
        run_length: 2,
        mask_width,
        tile_words,
        batch_bytes: if group_size == 1 { 1024 } else { 256 },
        ..Shape::CPU
    };
    let interpreter = |shape| Interpreter { shape, ..Interpreter::default() }.into_device();
    let processor = |shape| Processor { shape, ..Processor::default() }.open().unwrap();
    let devices = [
        interpreter(shape(2, MaskWidth::Bits32, 1)),
        interpreter(shape(2, MaskWidth::Bits64, 2)),
        processor(shape(1, MaskWidth::Bits32, 5)),
        processor(shape(3, MaskWidth::Bits64, 2)),
    ];
    devices.each_ref().map(CommentLexer::new)
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, bytes @ ..] = data else { return };
    let (lexer, language) =
        (&LEXERS[usize::from(choice & 3)], Language::ALL[usize::from(choice >> 2 & 3)]);
    // Coverage cannot follow the branches of a kernel, so help it to hard inputs.
    let seed = bytes.iter().fold(0u64, |seed, &byte| seed.rotate_left(7) ^ u64::from(byte));
    let generated =
        oracle::hard_source(&mut fastrand::Rng::with_seed(seed), usize::from(choice >> 4) * 48);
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
