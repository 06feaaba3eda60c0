//! The externs that no test program reaches, and those at their edges.

use jibe_interp::{Engine, Model, Parts, State, Value};
use jibe_ir::{Context, parse};

/// Each line is a signature, a call, and its result or the start of its error.
const CASES: &str = r#"
(%i, %i) -> %i | ediv_int(-7, 2) | -4
(%i, %i) -> %i | emod_int(7, -2) | 1
(%i, %i) -> %i | fdiv_int(7, -2) | -4
(%i, %i) -> %i | fmod_int(7, -2) | -1
(%i, %i) -> %i | ediv_int(1, 0) | division by zero
(%i, %i) -> %i | pow_int(-3, 41) | -36472996377170786403
(%i) -> %i | pow2(100000000) | a number grew past the limit
(%i) -> %i64 | %i->%i64(9223372036854775808) | an integer does not fit a %i64
(%i) -> %i128 | monomorphize(170141183460469231731687303715884105727) | 170141183460469231731687303715884105727
(%i) -> %i128 | monomorphize(-170141183460469231731687303715884105728) | -170141183460469231731687303715884105728
(%i) -> %i128 | monomorphize(170141183460469231731687303715884105728) | an integer does not fit a %i128
(%i) -> %bv | zeros(99999999999) | a value is past the limit of 16777216 bits
(%bv, %i) -> %bv | zero_extend(0x1, 16777217) | a value is past the limit of 16777216 bits
(%i, %i) -> %vec(%i) | vector_init(4294967296, 7) | a value is past the limit of 4294967295 elements
(%bool) -> %bv | zero_if(false) | 0b1
(%i) -> %bv | ones(68) | 0xFFFFFFFFFFFFFFFFF
(%bv) -> %i | count_trailing_zeros(0x00) | 8
(%bv, %bv) -> %bv | mults_vec(0xFFFFFFFFFFFFFFFF, 0x0000000000000002) | 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFE
(%bv, %bv) -> %bv | shift_bits_right_arith(0x80, 0xFF) | 0xFF
(%bv) -> %bv | reverse_endianness(0x112233) | 0x332211
(%bv, %i) -> %bv | vector_access_inc(0x80, 0) | 0b1
(%bv, %i, %bv) -> %bv | vector_update_inc(0x00, 1, 0b1) | 0x40
(%bv, %i, %i) -> %bv | vector_subrange_inc(0xABC, 0, 7) | 0xAB
(%bv, %i, %i) -> %bv | slice_inc(0xABC, 4, 8) | 0xBC
(%bv, %i, %i, %bv) -> %bv | vector_update_subrange_inc(0xABC, 4, 7, 0x0) | 0xA0C
(%bv, %i, %i) -> %bv | vector_subrange(0xAB, 8, 1) | index out of range
(%vec(%i), %i) -> %i | vector_access([5, 6], 2) | index out of range
(%i, %i) -> %vec(%i) | vector_init(2, 7) | [7, 7]
(%i, %i) -> %i | undefined_range(3, 9) | 3
(%i, %string) -> %bool | valid_hex_bits(4, "0x1F") | false
(%i, %string) -> %bv | parse_hex_bits(12, "0x1f") | 0x01F
(%i) -> %string | hex_str_upper(-31) | "-0x1F"
(%real) -> %real | sqrt_real(2.25) | 3/2
(%real, %real) -> %real | div_real(1, 0) | division by zero
(%list(%i)) -> %i | internal_pick([]) | the list is empty
(%i, %bool, %bool) -> %unit | sail_barrier(1, true, true) | ()
(%unit) -> %i | get_time_ns() | nothing implements the extern "get_time_ns"
"#;

fn model(text: &str) -> Model {
    let mut cx = Context::default();
    let module = parse(&mut cx, text).unwrap().module;
    Model::new(cx, module).unwrap()
}

fn call(model: &mut Model, call: &str) -> String {
    let (function, arguments) = model.parse_call(call).unwrap();
    let ty = model.context()[model.signature(function).unwrap().result];
    model
        .call(function, &arguments)
        .map_or_else(|error| error.to_string(), |result| model.show(&result, ty))
}

#[test]
fn each_extern_has_its_meaning() {
    for case in CASES.trim().lines() {
        let [signature, text, expected] = case.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let mut model =
            model(&format!("jib 1 val `{}`: {signature}", text.split('(').next().unwrap()));
        let result = call(&mut model, text);
        assert!(
            result == expected || (expected.contains(' ') && result.starts_with(expected)),
            "{case}: {result}"
        );
    }
}

#[test]
fn memory_is_little_endian_and_zero_at_first() {
    let mut model = model(
        "jib 1 val read_mem: (%unit, %i, %bv64, %i) -> %bv val write_ram: (%i, %i, %unit, %bv64, %bv) -> %bool
        val emulator_write_tag: (%i, %bv64, %bool) -> %unit val emulator_read_tag: (%i, %bv64) -> %bool",
    );
    call(&mut model, "write_ram(64, 3, (), 0xFFF, 0x00BBAA)");
    assert_eq!(call(&mut model, "read_mem((), 64, 0xFFE, 4)"), "0x00BBAA00");
    assert_eq!(model.world().read_memory(0xFFF, 2), [0xAA, 0xBB]);
    call(&mut model, "emulator_write_tag(64, 8, true)");
    assert_eq!(
        ["8", "9"].map(|address| call(&mut model, &format!("emulator_read_tag(64, {address})"))),
        ["true", "false"]
    );
}

#[test]
fn a_write_to_a_huge_vector_leaves_its_copies_alone() {
    let zeros = Parts::repeat(Value::Int(0), u32::MAX as usize);
    let mut changed = zeros.clone();
    *changed.get_mut(4_000_000_000).unwrap() = Value::Int(1);
    assert_eq!(
        [&zeros, &changed].map(|vector| vector.get(4_000_000_000)),
        [Some(&Value::Int(0)), Some(&Value::Int(1))]
    );
    assert_eq!(zeros.get(u32::MAX as usize), None);
    for length in [0, 32, 33, 1024, 1025] {
        let counted: Parts = (0..length).map(Value::Int).collect();
        assert!(
            counted.iter().cloned().eq((0..length).map(Value::Int))
                && counted.get(length as usize).is_none()
        );
    }
}

#[test]
fn a_string_cannot_grow_without_end() {
    let mut model = model(
        r#"jib 1
        val join: (%string, %string) -> %string = "concat_str"
        val f: (%string) -> %string
        fn f(text) { loop { text = join(text, text); } }"#,
    );
    let error = call(&mut model, r#"f("a")"#);
    assert!(error.contains("past the limit of 268435456 bytes in a string"), "{error}");
}
