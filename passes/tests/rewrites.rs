//! What the passes make of small functions. That they keep the meaning of any is tested in `jibe`.

use expect_test::{Expect, expect};
use jibe_ir::*;
use jibe_passes::{fold_constants, inline_calls, remove_dead_code};
use jibe_visit::Ir;

/// Runs a pass on `fn f(x: %bv8) -> %bv8`, and checks that a second run finds nothing to do.
fn check(
    pass: fn(&mut Context, ModuleId) -> ModuleId,
    build: impl FnOnce(&mut Builder, CtypId, CvalId) -> CvalId,
    expected: Expect,
) {
    let mut b = Builder::default();
    let byte = b.add(Ctyp::Fbits(8));
    b.function("f", [("x", byte)], byte, |b, [x]| build(b, byte, x));
    let (mut cx, module) = b.finish();
    let module = pass(&mut cx, module);
    assert_eq!(verify(&cx, module), Ok(()));
    expected.assert_eq(&cx.display(*cx[module].last().unwrap()).to_string());
    assert_eq!(pass(&mut cx, module), module);
}

#[test]
fn inlining_turns_an_early_return_into_a_jump_and_leaves_recursion() {
    let build = |b: &mut Builder, byte, x| {
        let callee = b.function("at_least_one", [("x", byte)], byte, |b, [x]| {
            let [zero, one] = [0, 1].map(|bits| b.bits(8, bits));
            let is_zero = b.op(Op::Eq, [x, zero]);
            b.when(is_zero, |b| b.push(InstrKind::Return(one)));
            x
        });
        let (raised, itself) = (b.call(Callee::Function(callee), &[x], &[byte]), b.ident("f"));
        b.call(Callee::Function(itself), &raised, &[byte])[0]
    };
    check(
        inline_calls,
        build,
        expect![[r#"
        fn f(x) {
          var _0: %bv8;
          {
            var _2: %bv8 = x;
            if _2 == 0x00 {
              _0 = 0x01;
              goto L0;
            }
            _0 = _2;
            L0:
          }
          var _1: %bv8;
          _1 = f(_0);
          return _1;
        }
    "#]],
    );
}

#[test]
fn folding_propagates_fixed_locals_and_keeps_failures() {
    let build = |b: &mut Builder, byte, x| {
        let [zero, large] = [0, 200].map(|bits| b.bits(8, bits));
        let sum = b.op(Op::Bvadd, [large, large]);
        let [wrapped, copy, changing] = [sum, x, zero].map(|value| b.local(byte, value));
        let (is_small, quotient) =
            (b.op(Op::Bvult, [wrapped, large]), b.op(Op::Bvudiv, [wrapped, zero]));
        b.when(is_small, |b| b.assign(changing, quotient));
        let same = b.op(Op::Bvor, [zero, copy]);
        b.op(Op::Bvmul, [same, changing])
    };
    check(
        fold_constants,
        build,
        expect![[r#"
        fn f(x) {
          var _0: %bv8 = 0x90;
          var _1: %bv8 = x;
          var _2: %bv8 = 0x00;
          {
            _2 = 0x90 / 0x00;
          }
          return x * _2;
        }
    "#]],
    );
}

#[test]
fn dead_code_goes_unless_it_can_fail() {
    let build = |b: &mut Builder, byte, x| {
        let (unused, quotient) = (b.local(byte, x), b.op(Op::Bvudiv, [x, x]));
        b.local(byte, quotient);
        b.repeat(|b| {
            let (doubled, is_less) = (b.op(Op::Bvadd, [unused, unused]), b.op(Op::Bvult, [x, x]));
            b.when(is_less, |b| b.assign(unused, doubled));
            b.push(InstrKind::Break);
            b.assign(x, x);
        });
        x
    };
    check(
        remove_dead_code,
        build,
        expect![[r#"
        fn f(x) {
          var _1: %bv8 = x / x;
          loop {
            break;
          }
          return x;
        }
    "#]],
    );
}
