//! Whole models as machine code. `JIBE_SEEDS=0..5000` tries more random programs.

mod differential;
mod edges;
#[allow(dead_code)]
#[path = "../../../passes/tests/optimise/host.rs"]
mod host;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use jibe_backend_cpu::CompiledModel;
use jibe_interp::{Engine, Error, Model, Value};
use jibe_ir::{Context, ModuleId, parse};

use self::host::{Freedom, Host};

fn parsed(text: &str) -> (Context, ModuleId) {
    let mut cx = Context::default();
    let module = parse(&mut cx, text).unwrap().module;
    (cx, module)
}

fn engines(text: &str) -> (Model, CompiledModel) {
    let (cx, module) = parsed(text);
    let model = || Model::new(cx.clone(), module).unwrap();
    (model(), CompiledModel::new(model()).unwrap())
}

#[test]
fn random_programs_do_what_they_do_on_the_interpreter() {
    let seeds = std::env::var("JIBE_SEEDS").unwrap_or_else(|_| "0..100".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let problems = seeds.filter_map(|seed| differential::check_random_program(seed).err());
    let problems = Vec::from_iter(problems);
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn objects_are_shared_and_freed() {
    let (cx, module) = parsed(include_str!("objects.jib"));
    for seed in 0..6 {
        let host = Host::new(&cx, module, seed, Freedom::Full).with_settings();
        differential::check(&cx, module, &host).unwrap();
    }
}

/// A register file, a struct that is too large for words, and a table of arms that are put off.
#[test]
fn large_switches_and_structs() {
    let each = |count, text: &dyn Fn(usize) -> String| String::from_iter((0..count).map(text));
    let text = format!(
        "jib 1 {} struct Wide {{{} last: %i}} register wide: %struct Wide
        val get: (%i64) -> %bv8 fn get(n) {{ switch n {{ {} default {{ return 0xFF; }} }} }}
        val set: (%i64, %bv8) -> %unit fn set(n, v) {{ switch n {{ {} default {{}} }} return (); }}
        val execute: (%i64, %i) -> %i
        fn execute(n, x) {{
          var y: %i = x * wide.last;
          var v: %bv8;
          switch n {{ {} case 24 {{ goto L101; }} default {{ v = get(n); }} }}
          L100: y = y / 3; {}
          L101: y = y - 2;
          jump y > 9 goto L100;
          wide.last = y + @unsigned::<64>(v);
          return y;
        }}",
        each(20, &|n| format!("register r{n}: %bv8 ")),
        each(600, &|n| format!("f{n}: %bool, ")),
        each(19, &|n| format!("case {} {{ return r{n}; }}", n + 1)),
        each(20, &|n| format!("case {} {{ r{n} = v; }}", n + n / 10)),
        each(24, &|n| {
            let sums = each(15, &|term| format!("y = (y + x) / {};", (n + term) % 31));
            // A loop with two ways in.
            let (a, b) = (2 * n, 2 * n + 1);
            let tail = format!(
                "jump x < 0 goto L{b}; L{a}: y = y / 2; L{b}: y = y - 1; jump y > 9 goto L{a};"
            );
            format!("case {n} {{ set(n, 0x{n:02X}); {sums} v = get(n - 1); {tail} }}")
        }),
        each(15, &|_| "y = (y + 1) / 2;".to_owned()),
    );
    let (mut interpreted, mut compiled) = engines(&text);
    for (n, x) in (-1..26).chain(0..26).zip([3, i64::MAX, -8].into_iter().cycle()) {
        let arguments = [n, x].map(Value::Int);
        assert_eq!(compiled.call("execute", &arguments), interpreted.call("execute", &arguments));
        assert_eq!(compiled.register("wide.last"), interpreted.register("wide.last"));
    }
    assert_eq!(compiled.interpreted().count(), 0);
}

#[test]
fn endless_recursion_is_the_same_error() {
    let (mut interpreted, mut compiled) = engines(
        "jib 1 val down: (%i) -> %i
        fn down(n) { var m: %i; if n == 0 { return 0; } m = down(n - 1); return m + n; }",
    );
    for (depth, is_ok) in [(-1, false), (1_000_000, true), (1_000_001, false)] {
        let result = compiled.call("down", &[Value::Int(depth)]);
        assert_eq!(
            (&result, result.is_ok()),
            (&interpreted.call("down", &[Value::Int(depth)]), is_ok)
        );
    }
}

#[test]
fn a_host_may_change_its_mind_misbehave_and_panic() {
    let (_, mut compiled) = engines(
        "jib 1 register r: %bv8 val inner: (%bv8) -> %bv8 fn inner(x) { return x + r; }
        val outer: (%bv8) -> %bv8 fn outer(x) { x = inner(x); return x + x; }",
    );
    let (byte, register) = (|bits| Value::Bits(8, bits), compiled.find_register("r").unwrap());
    assert_eq!(compiled.call("outer", &[byte(1)]), Ok(byte(2)));
    assert!(matches!(compiled.call("outer", &[Value::Int(1)]), Err(Error::BadValue(_))));
    assert!(matches!(compiled.call("outer", &[]), Err(Error::BadValue(_))));

    compiled.state().set(register, Value::Bool(true));
    assert!(compiled.call("outer", &[byte(1)]).is_err());
    compiled.set_register("r", byte(2)).unwrap();
    assert_eq!(compiled.call("outer", &[byte(1)]), Ok(byte(6)));

    compiled.implement("inner", Arc::new(|_, _| panic!("in the host"))).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| compiled.call("outer", &[byte(1)]))).is_err());
    compiled.implement("inner", Arc::new(move |state, _| Ok(state.get(register)))).unwrap();
    assert_eq!(compiled.call("outer", &[byte(1)]), Ok(byte(4)));
}
