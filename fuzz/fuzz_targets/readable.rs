//! Any readable text gets an error, or is a module that prints and parses back to itself.
#![no_main]

use jibe_ir::{Context, parse};
use jibe_visit::Ir;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut cx = Context::default();
    let Ok(parsed) = parse(&mut cx, &format!("jib 1\n{}", text.trim_start_matches("jib 1"))) else {
        return;
    };
    let printed = cx.display(parsed.module).with_locations().to_string();
    match parse(&mut cx, &printed) {
        Ok(again) => assert!(cx.equal(parsed.module, again.module), "{printed}"),
        // A long `a + b + c` prints with parentheses, which count towards the limit.
        Err(error) => assert!(error.message.contains("nests deeper"), "{error}: {printed}"),
    }
});
