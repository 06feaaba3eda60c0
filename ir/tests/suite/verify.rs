//! The verifier.

use expect_test::expect;
use jibe_ir::*;
use jibe_visit::Ir;

use crate::for_random_seeds;

#[test]
fn random_jib_is_valid() {
    for_random_seeds(|seed| {
        let (cx, module) = random::module(seed);
        verify(&cx, module).unwrap_or_else(|violations| panic!("{violations}"));
        let (cx, module, _) = random::kernel(seed, 8);
        verify(&cx, module).unwrap_or_else(|violations| panic!("{violations}"));
    });
}

#[test]
fn every_broken_rule_is_reported_in_one_run() {
    let mut b = Builder::default();
    let [word, boolean] = [Ctyp::Fbits(32), Ctyp::Bool].map(|ty| b.add(ty));
    for _ in 0..2 {
        b.function("twice", [], boolean, |b, []| b.bool(true));
    }
    b.function("f", [("x", word)], word, |b, [x]| {
        let (yes, empty, missing) = (b.bool(true), b.list([]), b.ident("missing"));
        let mut inner = x;
        b.when(x, |b| inner = b.local(word, x));
        b.assign(x, inner);
        b.assign(x, yes);
        let sum = b.op(Op::Bvadd, [x, yes]);
        b.local(word, sum);
        let too_wide = b.bits(32, 1u64 << 32);
        b.local(word, too_wide);
        let (x_name, twice) = (b.source_name("x"), b.ident("twice"));
        let mistyped = b.add(Cval::Id(x_name, boolean));
        b.local(boolean, mistyped);
        let field = b.add(Cval::Field(x, missing, word));
        b.local(word, field);
        b.call(Callee::Function(missing), &[], &[word]);
        b.call(Callee::Function(twice), &[x], &[boolean]);
        b.call(Callee::Primitive(Primitive::Load), &[x, x], &[word]);
        let (unknown, fresh) = (b.add(Ctyp::Enum(missing)), b.fresh_name());
        let zero = b.bits(32, 0);
        let (repeated, variable) = (b.list([(zero, empty); 2]), b.list([(x, empty)]));
        for kind in [
            InstrKind::Decl(unknown, fresh),
            InstrKind::Decl(word, x_name),
            InstrKind::Goto(Label(1)),
            InstrKind::Label(Label(2)),
            InstrKind::Label(Label(2)),
            InstrKind::Switch(x, repeated, empty),
            InstrKind::Switch(x, variable, empty),
            InstrKind::Break,
        ] {
            b.push(kind);
        }
        yes
    });
    let (cx, module) = b.finish();
    expect![[r#"
        in `twice`: `twice` is defined twice
        in `f`: unknown type `missing`
        in `f`: `L2` is defined twice
        in `f`: expected %bool, found %bv32
        in `f`: unknown variable `_0`
        in `f`: expected %bv32, found %bool
        in `f`: `bvadd` does not apply to (%bv32, %bool)
        in `f`: the literal does not fit %bv32
        in `f`: expected %bv32, found %bool
        in `f`: `missing` is no field of %bv32
        in `f`: unknown function `missing`
        in `f`: expected 0 arguments, found 1
        in `f`: `load` does not apply to (%bv32, %bv32)
        in `f`: `x` is defined twice
        in `f`: unknown jump target `L1`
        in `f`: two cases have the value `0x00000000`
        in `f`: `x` must be a constant
        in `f`: there is no loop around this instruction
        in `f`: expected %bv32, found %bool"#]]
    .assert_eq(&verify(&cx, module).unwrap_err().to_string());
}

/// Whether a barrier is allowed in the kernel that `build` writes, given a uniform and a divergent
/// condition.
fn is_uniform(build: impl FnOnce(&mut Builder, CvalId, CvalId, &dyn Fn(&mut Builder))) -> bool {
    let mut b = Builder::default();
    let [unit, word] = [Ctyp::Unit, Ctyp::Fbits(32)].map(|ty| b.add(ty));
    let name = b.function("kernel", [("n", word)], unit, |b, [n]| {
        let ids = [Primitive::GroupId, Primitive::LocalId]
            .map(|id| b.call(Callee::Primitive(id), &[], &[word])[0]);
        let [uniform, divergent] = ids.map(|id| b.op(Op::Bvult, [id, n]));
        build(b, uniform, divergent, &|b| {
            _ = b.call(Callee::Primitive(Primitive::Barrier), &[], &[unit])
        });
        b.unit()
    });
    let (cx, module) = b.finish();
    assert_eq!(verify(&cx, module), Ok(()));
    verify_uniformity(&cx, module, name).is_ok()
}

#[test]
fn a_barrier_must_be_reached_by_the_whole_workgroup() {
    let leave = |b: &mut Builder| {
        let unit = b.unit();
        b.push(InstrKind::Return(unit));
    };
    let loop_until = |condition, barrier: &dyn Fn(&mut Builder), b: &mut Builder| {
        b.repeat(|b| {
            barrier(b);
            b.when(condition, |b| b.push(InstrKind::Break));
        });
    };
    assert!(is_uniform(|b, uniform, _, barrier| b.when(uniform, barrier)));
    assert!(!is_uniform(|b, _, divergent, barrier| b.when(divergent, barrier)));
    assert!(is_uniform(|b, uniform, _, barrier| loop_until(uniform, barrier, b)));
    assert!(!is_uniform(|b, _, divergent, barrier| loop_until(divergent, barrier, b)));
    assert!(is_uniform(|b, _, divergent, barrier| {
        loop_until(divergent, &|_| {}, b);
        barrier(b);
        b.when(divergent, leave);
    }));
    assert!(!is_uniform(|b, uniform, divergent, barrier| {
        b.when(uniform, |b| b.when(divergent, leave));
        barrier(b);
    }));
    assert!(!is_uniform(|b, uniform, divergent, barrier| {
        let boolean = b.add(Ctyp::Bool);
        let (flag, no) = (b.local(boolean, uniform), b.bool(false));
        b.when(divergent, |b| b.assign(flag, no));
        b.when(flag, barrier);
    }));
}
