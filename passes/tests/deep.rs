//! No pass recurses on the depth of a body, or takes quadratic time in it.

use jibe_ir::*;
use jibe_passes::{Interface, Optimiser, pipeline};
use jibe_visit::Ir;

/// Text cannot nest deeply, so the first instruction of `f` is repeated at each level.
const MODULE: &str = "jib 1
    union exception {Oops: %unit}
    val g: (%i) -> %i64
    fn g(x) { if x > 0 { throw (undefined: %union exception); } return 1; }
    val f: (%i64) -> %i64
    fn f(x) {
      if x > 0 {
        var alias: %i64 = x; alias = alias + 1; x = alias;
        var a: %i64; var b: %i64 = 1; a = b;
        var pair: (%i, %unit) = (x, ());
        x = g(a);
        return 1; return 2;
      }
      return x;
    }";

#[test]
fn passes_take_a_deep_nest() {
    let mut cx = Context::default();
    let module = parse(&mut cx, MODULE).unwrap().module;
    let mut cdefs = cx[module].to_vec();
    let last = cx[cdefs.pop().unwrap()];
    let [level, end] = cx[last.kind.body().unwrap()][..] else { panic!("two instructions") };
    let nest = (0..10_000).fold(level, |inner, _| {
        let body = cx.list([level, inner]);
        cx.replacement(level, InstrKind::TryBlock(body))
    });
    let kind = last.kind.with_body(cx.list([nest, end]));
    cdefs.push(cx.add(Cdef { kind, ..last }));
    let module = cx.list(cdefs);

    let interface = Interface::default();
    let catalog = Optimiser::new(&interface).catalog();
    for name in [
        "fix-early-return",
        "fix-exception",
        "make-calls-precise",
        "remove-casts",
        "unique-names",
        "flatten-instrs",
        "remove-dead-code",
        "remove-tuples",
        "remove-alias",
        "combine-variables",
        "inline-all",
        "optimise",
    ] {
        let passes = catalog.parse(name).unwrap();
        let (result, _) = pipeline(passes, true).run(&mut cx.clone(), module).unwrap();
        assert_ne!(result, module, "{name}");
    }
}
