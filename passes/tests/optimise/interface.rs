//! What the host says about itself decides what folds.

use expect_test::{Expect, expect};
use jibe_ir::{CdefKind, Context, parse};
use jibe_passes::{Interface, Optimiser, pipeline};

const MODEL: &str = r#"jib 1
    val softfloat: (%unit) -> %unit = "softfloat"
    register flags: %i64
    register mode: %i64 { mode = 2; }
    val early: () -> %i64
    fn early() { return width; }
    let (before: %i64) { before = early(); }
    let (width: %i64) { width = 8 * 4; }
    val f: () -> (%i64, %i64, %i64, %i64)
    fn f() { softfloat(()); var n: %i64; n = early(); return (flags, mode, before, n); }"#;

fn check(describe: impl FnOnce(&mut Context, &mut Interface), expected: Expect) {
    let (mut cx, mut interface) = (Context::default(), Interface::default());
    let module = parse(&mut cx, MODEL).unwrap().module;
    describe(&mut cx, &mut interface);
    let (module, _) =
        pipeline(Optimiser::new(&interface).passes(), true).run(&mut cx, module).unwrap();
    let function = cx[module].iter().rfind(|&&cdef| matches!(cx[cdef].kind, CdefKind::Fundef(_)));
    expected.assert_eq(&cx.display(*function.unwrap()).to_string());
}

fn fix_all(cx: &mut Context, interface: &mut Interface) {
    interface.left_alone =
        ["flags", "mode", "before", "width"].map(|name| cx.source_name(name)).into();
}

#[test]
fn by_default_nothing_folds() {
    check(
        |_, _| {},
        expect![[r#"
        fn f() {
          softfloat(());
          return (flags, mode, before, width);
        }
    "#]],
    );
}

#[test]
fn an_unknown_extern_may_write_any_register_and_a_let_is_unknown_before_it_is_set() {
    check(
        fix_all,
        expect![[r#"
        fn f() {
          softfloat(());
          return (flags, mode, before, 32);
        }
    "#]],
    );
}

#[test]
fn an_extern_touches_only_what_it_declares_and_an_override_stays_a_call() {
    let describe = |cx: &mut Context, interface: &mut Interface| {
        fix_all(cx, interface);
        let [softfloat, early] = ["softfloat", "early"].map(|name| cx.ident(name));
        interface.touches =
            [(softfloat, vec![cx.source_name("flags")]), (early, Vec::new())].into();
        interface.overridden = [early].into();
    };
    check(
        describe,
        expect![[r#"
        fn f() {
          softfloat(());
          var n: %i64;
          n = early();
          return (flags, 2, before, n);
        }
    "#]],
    );
}
