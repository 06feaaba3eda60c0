//! Each operator, conversion and extern that has instructions, at the edges of each layout.

use jibe_backend_cpu::CompiledModel;
use jibe_interp::{Engine, Model, Value};
use jibe_ir::{Context, Ctyp, Op, parse};
use num_bigint::BigInt;

use Ctyp::{Fbits, Fint, Lbits, Lint};

const INTEGERS: [Ctyp; 5] = [Fint(8), Fint(64), Fint(100), Fint(128), Lint];
const VECTORS: [Ctyp; 11] = [
    Fbits(0),
    Fbits(1),
    Fbits(8),
    Fbits(32),
    Fbits(33),
    Fbits(64),
    Fbits(65),
    Fbits(128),
    Fbits(200),
    Fbits(256),
    Lbits,
];

fn edges(ty: Ctyp) -> Vec<Value> {
    let power = |n: u32| BigInt::from(1) << n;
    let bits = |width: u32| {
        let mixed = power(width) * 0x5EED_1234_5678_9ABDu64 / u64::MAX;
        let all =
            [0.into(), 1.into(), 7.into(), 64.into(), power(width) / 2, power(width) - 1, mixed];
        all.map(|n: BigInt| Value::bits(width, n % power(width)))
    };
    let integers = |size: u32| {
        let small = [0, 1, -1, 2, -7, 8, 31, 63, 64, 65, 130].map(BigInt::from);
        let large = [7, 32, 63, 64, 99, 127, 130].map(|n| [power(n) - 1, power(n), -power(n)]);
        let all = small.into_iter().chain(large.into_iter().flatten());
        all.filter(move |n| (-power(size - 1)..power(size - 1)).contains(n)).map(Value::int)
    };
    match ty {
        Fbits(width) => bits(width).to_vec(),
        Lbits => [0, 8, 63, 64, 65].map(bits).concat(),
        Fint(size) => integers(size).collect(),
        _ => integers(200).collect(),
    }
}

/// Compares `fn f(a, b, ...) { body }` on the edge values, or on a sample of them.
fn check(declarations: &str, parameters: &[Ctyp], result: Ctyp, body: &str) {
    let mut cx = Context::default();
    let types = Vec::from_iter(parameters.iter().map(|&ty| cx.display(ty).to_string())).join(", ");
    let (names, result) =
        (["a", "b", "c", "d"][..parameters.len()].join(", "), cx.display(result).to_string());
    let text = format!(
        "jib 1 {declarations} val f: ({types}) -> {result} fn f({names}) {{ var r: {result}; r = {body}; return r; }}"
    );
    let text = text.replace("SIGNATURE", &format!("({types}) -> {result}"));
    let module = parse(&mut cx, &text).expect(&text).module;
    let mut interpreted = Model::new(cx.clone(), module).expect(&text);
    let mut compiled = CompiledModel::new(Model::new(cx, module).unwrap()).unwrap();

    let (values, mut rng) =
        (Vec::from_iter(parameters.iter().map(|&ty| edges(ty))), fastrand::Rng::with_seed(1));
    let count: usize = values.iter().map(Vec::len).product();
    for index in 0..count.min(1100) {
        let mut rest = if count > 1100 { rng.usize(..count) } else { index };
        let arguments = Vec::from_iter(values.iter().map(|all| {
            let value = all[rest % all.len()].clone();
            rest /= all.len();
            value
        }));
        assert_eq!(
            compiled.call("f", &arguments),
            interpreted.call("f", &arguments),
            "{text} on {arguments:?}"
        );
    }
    assert_eq!(compiled.interpreted().count(), 0, "{text}");
}

fn check_operator(op: Op, parameters: &[Ctyp], operands: &str) {
    let constants =
        std::iter::repeat_n(Fint(64), operands.matches(char::is_numeric).count().min(1));
    let mut types = parameters.to_vec();
    types.splice(1..1, constants);
    let Some(result) = op.result_type(&Context::default(), &types) else { return };
    let call = match op.spelling() {
        (name, Some(number)) => format!("@{name}::<{number}>({operands})"),
        (name, None) => format!("@{name}({operands})"),
    };
    check("", parameters, result, &call);
}

#[test]
fn operators_on_integers() {
    use Op::*;
    for a in INTEGERS {
        for b in INTEGERS {
            check("", &[a], b, "a");
            for op in [Eq, Ilt, Igteq, Iadd, Isub, Imul, Idiv, Irem] {
                check_operator(op, &[a, b], "a, b");
            }
        }
        [0, 5, 64, 100, 200].into_iter().for_each(|width| check_operator(ToBits(width), &[a], "a"));
    }
    for (op, divisor) in [Idiv, Irem].into_iter().flat_map(|op| [-1, 0, 8, -7].map(|n| (op, n))) {
        check_operator(op, &[Fint(64)], &format!("a, {divisor}"));
    }
    for operator in ["/", "%", "*", "-"] {
        check(
            "",
            &[Fbits(64); 2],
            Fint(128),
            &format!("@unsigned::<128>(a) {operator} @unsigned::<128>(b)"),
        );
    }
}

#[test]
fn operators_on_bit_vectors() {
    use Op::*;
    for a in VECTORS {
        check("", &[a], Lbits, "a");
        check("", &[Lbits], a, "a");
        let sized =
            [8, 64, 65, 128, 300].map(|n| [ZeroExtend(n), SignExtend(n), Unsigned(n), Signed(n)]);
        let plain =
            [Bvnot, Bvreverse, CountOnes, LeadingZeros, TrailingZeros, Replicate(0), Replicate(3)];
        plain.iter().chain(sized.as_flattened()).for_each(|&op| check_operator(op, &[a], "a"));
        for op in [Eq, Neq, Bvult, Bvule, Bvand, Bvor, Bvxor, Bvadd, Bvsub, Bvmul, Bvudiv, Bvurem] {
            check_operator(op, &[a, a], "a, b");
        }
        for b in [Fbits(0), Fbits(1), Fbits(8), Fbits(64), Fbits(65), Lbits] {
            [Concat, Bvshl, Bvlshr, Bvashr]
                .into_iter()
                .for_each(|op| check_operator(op, &[a, b], "a, b"));
            check_operator(SetSlice, &[a, Fint(64), b], "a, b, c");
            check_operator(SetSlice, &[a, b], "a, 61, b");
        }
        for op in [Bvaccess, Slice(0), Slice(8), Slice(64), Slice(130)] {
            check_operator(op, &[a, Lint], "a, b");
            check_operator(op, &[a], "a, 61");
        }
        for (operator, amount) in
            ["<<", ">>"].into_iter().flat_map(|it| ["0x05", "0x40", "0xF0"].map(|n| (it, n)))
        {
            check("", &[a], a, &format!("a {operator} {amount}"));
        }
    }
}

#[test]
fn externs() {
    // `n` is an integer, `s` one that is small enough for a size, and `v` a bit vector.
    let table = [
        ("nn n", "max_int min_int sub_nat emod_int ediv_int fmod_int fdiv_int add_int tdiv_int"),
        ("ns n", "shl_int shr_int"),
        ("n n", "neg_int abs_int %i->%i64"),
        ("s n", "pow2"),
        ("v n", "length sail_unsigned sail_signed"),
        ("s v", "zeros ones"),
        ("vv v", "add_bits append shift_bits_left shift_bits_right_arith"),
        ("vn v", "shiftl shiftr arith_shiftr add_bits_int sub_bits_int vector_access"),
        ("vs v", "zero_extend sign_extend sail_truncate"),
        ("sns v", "get_slice_int"),
        ("vss v", "slice vector_subrange"),
        ("vnv v", "vector_update"),
        ("vssv v", "vector_update_subrange"),
    ];
    for (shape, names) in table {
        let kinds = [
            (Lint, Lbits),
            (Fint(64), Fbits(8)),
            (Fint(128), Fbits(64)),
            (Lint, Fbits(65)),
            (Fint(64), Fbits(200)),
        ];
        for ((integer, vector), is_loose) in
            kinds.into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            let types = Vec::from_iter(shape.chars().filter_map(|sort| match sort {
                'n' => Some(integer),
                's' => Some(Fint(8)),
                'v' => Some(vector),
                _ => None,
            }));
            let (&result, parameters) = types.split_last().unwrap();
            let result = if is_loose && result.is_bits() { Lbits } else { result };
            let call = format!("g({})", ["a", "b", "c", "d"][..parameters.len()].join(", "));
            for name in names.split(' ') {
                check(&format!("val g: SIGNATURE = {name:?}"), parameters, result, &call);
            }
        }
    }
}
