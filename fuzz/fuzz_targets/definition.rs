//! Any JSON gets an error, or is a language that exports to itself and tokenizes any text, in tiles
//! of any size. The input is the JSON, a NUL, and the text.
#![no_main]

use jibe_interp::Interpreter;
use jibe_kernel::Shape;
use jibe_lexers::syntax::{Registry, Tokenizer, spans};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut halves = data.splitn(2, |&byte| byte == 0);
    let Some(Ok(json)) = halves.next().map(str::from_utf8) else { return };
    let text = halves.next().unwrap_or(data);
    let case = format!("{json:?}, b\"{}\"", text.escape_ascii());

    let registry = Registry::default();
    let Ok(definition) = registry.parse("fuzz", json) else { return };
    let Ok(grammar) = definition.compile() else { return };
    let exported = registry.parse("fuzz", &definition.to_json().to_string()).expect(&case);

    let tiny = Shape { run_length: 2, tile_words: 1, batch_bytes: 256, ..Shape::CPU };
    let [whole, tiled] = [(grammar, Shape::CPU), (exported.compile().expect(&case), tiny)].map(
        |(grammar, shape)| {
            let device = Interpreter { shape, ..Interpreter::default() }.into_device();
            let tokens = Tokenizer::new(&device, &grammar).and_then(|it| it.tokenize(text));
            let named = |(bytes, class)| (bytes, String::from(&grammar[class]));
            Vec::from_iter(spans(&tokens.expect(&case), text.len()).map(named))
        },
    );
    assert_eq!(whole, tiled, "{case}");
    assert!(whole.iter().all(|(bytes, _)| !bytes.is_empty()), "{case}");
});
