//! Any text gets an error, or is a module; one that verifies is refused or written as one
//! that verifies.
#![no_main]

use jibe_ir::{Context, parse, verify, write_sail};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut cx = Context::default();
    let Ok(parsed) = parse(&mut cx, text) else { return };
    if verify(&cx, parsed.module).is_ok()
        && let Ok(written) = write_sail(&cx, parsed.module)
    {
        let again = parse(&mut cx, &written).expect(&written);
        assert_eq!(verify(&cx, again.module), Ok(()), "{written}");
    }
});
