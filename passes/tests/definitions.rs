//! The passes that take more than a module: an interface, or a choice of calls.

use expect_test::expect;
use jibe_ir::{Context, InstrKind, ModuleId, parse, verify};
use jibe_passes::{
    Interface, MAX_INLINED_SIZE, inline_calls, inline_chosen, remove_unreachable_definitions,
};

fn parsed(text: &str) -> (Context, ModuleId) {
    let mut cx = Context::default();
    let module = parse(&mut cx, &format!("jib 1\n{text}")).unwrap().module;
    assert_eq!(verify(&cx, module), Ok(()));
    (cx, module)
}

/// The names of what is kept.
fn kept(cx: &mut Context, module: ModuleId, interface: &Interface) -> String {
    let result = remove_unreachable_definitions(cx, module, interface);
    assert_eq!(verify(cx, result), Ok(()));
    assert_eq!(remove_unreachable_definitions(cx, result, interface), result);
    let first_line = |&cdef| cx.display(cdef).to_string().lines().next().unwrap().to_owned() + "\n";
    cx[result].iter().map(first_line).collect()
}

#[test]
fn only_what_the_host_or_an_effect_needs_is_kept() {
    let (mut cx, module) = parsed(
        r#"
        union exception {Oops: %unit}
        enum Inner {A}
        pragma "tuplestruct" "zUsed za"
        struct Used {a: %enum Inner}
        pragma "mangled" "zSome zSomezIizK"
        union Unused {`Some<i>`: %i}
        pragma "other" "zUnused"
        val `%i64->%i`: (%i64) -> %i = "%i64->%i"
        register seen_by_host: %bool
        register mentioned: %struct Used
        register idle: %bool { idle = true; }
        let (constant: %i) { constant = `%i64->%i`(1); }
        let (failing: %i8) { failing = 300; }
        let (writing: %bool) { seen_by_host = true; }
        val main: () -> %unit
        val main: () -> %unit
        fn main() { `main@(1)`(); return (); }
        val `main@(1)`: () -> %unit
        fn `main@(1)`() { mentioned.a = Inner::A; return (); }
        val `main@(2)`: () -> %unit
        fn `main@(2)`() { `main@(2)`(); return (); }
        val overridden: () -> %unit
        val initialize_registers: () -> %unit
        val other: () -> %unit"#,
    );
    expect![[r#"
        union exception {Oops: %unit}
        enum Inner {A}
        pragma "tuplestruct" "zUsed za"
        struct Used {a: %enum Inner}
        pragma "other" "zUnused"
        val `%i64->%i`: (%i64) -> %i = "%i64->%i"
        register seen_by_host: %bool
        register mentioned: %struct Used
        register idle: %bool {
        let (constant: %i) {
        let (failing: %i8) {
        let (writing: %bool) {
        val main: () -> %unit
        fn main() {
        val `main@(1)`: () -> %unit
        fn `main@(1)`() {
        val overridden: () -> %unit
        val initialize_registers: () -> %unit
        val other: () -> %unit
    "#]]
    .assert_eq(&kept(&mut cx, module, &Interface::default()));

    let left_alone = ["mentioned", "idle", "constant", "failing", "writing"];
    let interface = Interface {
        roots: Some([cx.ident("main")].into()),
        left_alone: left_alone.map(|name| cx.source_name(name)).into(),
        overridden: [cx.ident("overridden")].into(),
        ..Interface::default()
    };
    expect![[r#"
        union exception {Oops: %unit}
        enum Inner {A}
        pragma "tuplestruct" "zUsed za"
        struct Used {a: %enum Inner}
        pragma "other" "zUnused"
        register seen_by_host: %bool
        register mentioned: %struct Used
        let (failing: %i8) {
        let (writing: %bool) {
        val main: () -> %unit
        fn main() {
        val `main@(1)`: () -> %unit
        fn `main@(1)`() {
        val overridden: () -> %unit
        val initialize_registers: () -> %unit
    "#]]
    .assert_eq(&kept(&mut cx, module, &interface));
}

#[test]
fn calls_still_heed_the_flag_once_the_last_throw_is_gone() {
    let (mut cx, module) = parsed(
        "val `f@()`: () -> %unit
        fn `f@()`() { throw (); }
        val f: () -> %unit
        fn f() { @have_exception = true; f(); return (); }",
    );
    let result = remove_unreachable_definitions(&mut cx, module, &Interface::default());
    expect![[r#"
        jib 1

        val f: () -> %unit

        fn f() {
          @have_exception = true;
          f();
          jump @have_exception goto L0;
          return ();
          L0:
          arbitrary %unit;
        }
    "#]]
    .assert_eq(&cx.display(result).to_string());
}

#[test]
fn only_chosen_calls_are_inlined() {
    let (mut cx, module) = parsed(
        "val f: () -> %unit
        fn f() { g(); return (); }
        val g: () -> %unit
        fn g() { f(); g(); return (); }",
    );
    let f = cx.ident("f");
    let result = inline_chosen(&mut cx, module, |name| name == f);
    expect![[r#"
        fn g() {
          {
            g();
            void(%unit) = ();
          }
          g();
          return ();
        }
    "#]]
    .assert_eq(&cx.display(*cx[result].last().unwrap()).to_string());
}

#[test]
fn calls_that_double_at_each_level_stop_at_the_limit() {
    let mut text = "val f0: () -> %unit fn f0() { return (); }".to_owned();
    for (inner, outer) in (0..40).zip(1..) {
        text += &format!(
            " val f{outer}: () -> %unit fn f{outer}() {{ f{inner}(); f{inner}(); return (); }}"
        );
    }
    let (mut cx, module) = parsed(&text);
    let result = inline_calls(&mut cx, module);
    assert!(
        (MAX_INLINED_SIZE / 2..=MAX_INLINED_SIZE).contains(&cx.all_instructions(result).count())
    );
    assert!(cx.all_instructions(result).any(|it| matches!(cx[it].kind, InstrKind::Funcall(_))));
    assert_eq!(inline_calls(&mut cx, result), result);
}
