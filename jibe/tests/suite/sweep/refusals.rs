//! Functions that cannot have fixed widths.

use expect_test::{Expect, expect};
use jibe::explore::sweep::Comparison;

use super::*;

fn check(text: &str, expected: Expect) {
    let library = r#"val zeros: (%i) -> %bv = "zeros"
        val spell: (%bv) -> %string = "string_of_bits"
        val ones: (%bv) -> %i = "count_leading_zeros"
        val device_id: (%unit) -> %bv8
    "#;
    let refusal =
        Sweep::new(subject(&(library.to_owned() + text)), Detail::Constructor).err().unwrap();
    expected.assert_eq(&refusal.to_string());
}

#[test]
fn a_refusal_names_the_value_its_place_and_the_calls_that_reach_it() {
    check(
        r#"val pad: (%i) -> %i
        fn pad(n) { var padding: %bv; padding = zeros(n) at "a.sail":2:4-2:9; n = ones(padding); return n; }
        val middle: (%bv8) -> %i
        fn middle(x) { var n: %i; n = pad(@unsigned::<64>(x)) at "a.sail":5:2-5:9; return n; }
        val f: (%bv8) -> %bool
        fn f(x) { var n: %i; n = middle(x) at "b.sail":8:0-8:9; return n > 3; }"#,
        expect![[r#"
            `padding` cannot have a fixed width: its size depends on the input
              in `pad` at a.sail:2:5
              in `middle` at a.sail:5:3
              in `f` at b.sail:8:1"#]],
    );
}

#[test]
fn each_reason_is_given() {
    check(
        r#"val f: (%bool) -> %bv
        fn f(wide) { var v: %bv = 0x1; if wide { v = 0x11; } return v at "a.sail":3:0-3:9; }"#,
        expect![[r#"
            the result cannot have a fixed width: it has 8 bits on one path, and 4 bits on another
              in `f` at a.sail:3:1"#]],
    );
    check(
        r#"val f: (%bv8) -> %string fn f(x) { var text: %string; text = spell(x) at "a.sail":1:0-1:9; return text; }"#,
        expect![[r#"
            `text` cannot have a fixed width: it is the %string that `string_of_bits` makes of what depends on the input
              in `f` at a.sail:1:1"#]],
    );
    check(
        r#"val f: (%bv8) -> %i
        fn f(n) { var x: %i = 3; loop { if n == 0x00 { return x; } n = n - 0x01; x = x * x at "a.sail":4:0-4:9; } }"#,
        expect![[r#"
            `x` cannot have a fixed width: it grows with each round of a loop
              in `f` at a.sail:4:1"#]],
    );
    check(
        r#"val f: (%bv8) -> %bv8
        fn f(x) { if x != 0x00 { x = f(x >> 0x1) at "a.sail":2:0-2:9; } return x + 0x01; }"#,
        expect![[r#"
            `f` recurses, and no constant ends that
              in `f` at a.sail:2:1"#]],
    );
    check(
        r#"val f: (%bv8, %i) -> %bv8 fn f(x, n) { return x at "a.sail":1:0-1:9; }"#,
        expect![[r#"
        the inputs of `f(%bv8, %i)` cannot be counted: they hold a %i, which has no fixed width
          in `f` at a.sail:1:1"#]],
    );
    check(
        r#"val f: (%bv8) -> %bv8 fn f(x) { x = device_id(()) at "a.sail":1:0-1:9; return x; }"#,
        expect![[r#"
            nothing implements the extern "device_id"; give it a result with `--stub device_id=VALUE`
              in `f` at a.sail:1:1"#]],
    );
}

#[test]
fn a_recursion_that_constants_end_is_unfolded_up_to_a_limit() {
    let calling = |depth| {
        subject(&format!(
            "val down: (%i64, %bv8) -> %bv8
            fn down(n, x) {{ if n > 0 {{ x = down(n - 1, x + x); }} return x; }}
            val f: (%bv8) -> %bv8
            fn f(x) {{ x = down({depth}, x); return x; }}"
        ))
    };
    let sweep = Sweep::new(calling(7), Detail::Value).unwrap();
    let tally = sweep.run(&cpu(Shape::CPU), &Options::default()).unwrap();
    assert_eq!(counts(&sweep, &tally), "0x00 128, 0x80 128");
    let refusal = Sweep::new(calling(1000), Detail::Value).err().unwrap();
    assert_eq!(refusal.problem, "`down` is called within 100 other calls, the limit");
}

#[test]
fn functions_of_different_inputs_are_not_compared() {
    let function = |members| {
        subject(&format!(
            "enum E {{{members}}} val f: (%enum E) -> %bool fn f(x) {{ return true; }}"
        ))
    };
    let refusal = Comparison::new([function("A, B"), function("A, C")]).err().unwrap();
    assert!(refusal.problem.starts_with("the functions do not take the same inputs"), "{refusal}");
}

/// A function that throws `Bad(value)` for half of its inputs.
fn throwing(union: &str, payload: &str, value: &str) -> Subject {
    subject(&format!(
        r#"union {union} {{Bad: {payload}, Other: %unit}}
        val spell: (%bv) -> %string = "string_of_bits"
        val f: (%bv8) -> %bv8
        fn f(x) {{
          var payload: {payload}; var thrown: %union {union};
          if (x & 0x01) == 0x01 {{ {value} thrown = Bad(payload); throw thrown; }}
          return x;
        }}"#
    ))
}

#[test]
fn exceptions_differ_by_their_whole_payloads() {
    for (union, payload, values) in [
        ("Problem", "%bv8", ["payload = x;", "payload = x + 0x01;"]),
        ("exception", "%bv", ["payload = x;", "payload = x + 0x01;"]),
        ("exception", "%string", [r#"payload = "a";"#, r#"payload = "b";"#]),
    ] {
        let comparison = Comparison::new(values.map(|value| throwing(union, payload, value)));
        let tally = comparison.unwrap().run(&cpu(Shape::CPU), &Options::default()).unwrap();
        assert_eq!(tally.rows.iter().map(|row| row.count).sum::<u64>(), 128, "{payload}");
    }
    let sweep = Sweep::new(throwing("exception", "%bv", "payload = x;"), Detail::Value).unwrap();
    assert_eq!(sweep.run(&cpu(Shape::CPU), &Options::default()).unwrap().rows.len(), 256);
}

#[test]
fn only_a_message_is_left_out_of_an_exception() {
    let message = || throwing("exception", "%string", "payload = spell(x);");
    assert!(Comparison::new([message(), message()]).unwrap().lowered().lost_message.is_some());

    let unfixed = || throwing("exception", "%bv", "payload = x; if x == 0x03 { payload = 0x1; }");
    let refusal = Comparison::new([unfixed(), unfixed()]).err().unwrap();
    assert!(refusal.problem.contains("cannot have a fixed width"), "{refusal}");
    assert!(Sweep::new(unfixed(), Detail::Value).is_err());
    assert!(Sweep::new(unfixed(), Detail::Constructor).is_ok());
}
