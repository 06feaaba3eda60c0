//! Any readable text gets an error, or is a module that prints and parses back: to itself, if it
//! verifies, since the operands' types decide what a symbol means.
#![no_main]

use jibe_ir::{Context, parse, verify};
use jibe_visit::Ir;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut cx = Context::default();
    let Ok(parsed) = parse(&mut cx, &format!("jib 1\n{}", text.trim_start_matches("jib 1"))) else {
        return;
    };
    let is_valid = verify(&cx, parsed.module).is_ok();
    let printed = cx.display(parsed.module).with_locations().to_string();
    let again = parse(&mut cx, &printed).expect(&printed);
    assert!(!is_valid || cx.equal(parsed.module, again.module), "{printed}");
});
