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
        expect![],
    );
}

#[test]
fn each_reason_is_given() {
    check(
        r#"val f: (%bool) -> %bv
        fn f(wide) { var v: %bv = 0x1; if wide { v = 0x11; } return v at "a.sail":3:0-3:9; }"#,
        expect![],
    );
    check(
        r#"val f: (%bv8) -> %string fn f(x) { var text: %string; text = spell(x) at "a.sail":1:0-1:9; return text; }"#,
        expect![],
    );
    check(
        r#"val f: (%bv8) -> %i
        fn f(n) { var x: %i = 3; loop { if n == 0x00 { return x; } n = n - 0x01; x = x * x at "a.sail":4:0-4:9; } }"#,
        expect![],
    );
    check(
        r#"val f: (%bv8) -> %bv8
        fn f(x) { if x != 0x00 { x = f(x >> 0x1) at "a.sail":2:0-2:9; } return x + 0x01; }"#,
        expect![],
    );
    check(r#"val f: (%bv8, %i) -> %bv8 fn f(x, n) { return x at "a.sail":1:0-1:9; }"#, expect![]);
    check(
        r#"val f: (%bv8) -> %bv8 fn f(x) { x = device_id(()) at "a.sail":1:0-1:9; return x; }"#,
        expect![],
    );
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
