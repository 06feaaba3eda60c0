use super::{Answer, Operation};

const INEXACT: u64 = 1;
const UNDERFLOW: u64 = 2;
const OVERFLOW: u64 = 4;
const INVALID: u64 = 16;

fn apply(name: &str, arguments: &[u64]) -> Answer {
    Operation::named(name).unwrap().apply(arguments).unwrap()
}

#[test]
fn rounding_to_nearest_agrees_with_this_processor() {
    let mut rng = fastrand::Rng::with_seed(1);
    let canonical = |x: f64| if x.is_nan() { 0x7FF8 << 48 } else { x.to_bits() };
    for _ in 0..20_000 {
        // Few bits make for exact results, ties and subnormal numbers.
        let [a, b, c] = [(); 3].map(|()| rng.u64(..) >> rng.u32(..16) << rng.u32(..64));
        let [x, y, z] = [a, b, c].map(f64::from_bits);
        let cases: [(&str, &[u64], f64); 7] = [
            ("f64add", &[0, a, b], x + y),
            ("f64sub", &[0, a, b], x - y),
            ("f64mul", &[0, a, b], x * y),
            ("f64div", &[0, a, b], x / y),
            ("f64muladd", &[0, a, b, c], x.mul_add(y, z)),
            ("f64sqrt", &[0, a], x.sqrt()),
            ("f64roundToInt", &[0, a, 0], x.round_ties_even()),
        ];
        for (name, arguments, expected) in cases {
            assert_eq!(apply(name, arguments).bits, canonical(expected), "{name} {arguments:x?}");
        }
    }
}

#[test]
fn edge_cases_have_softfloats_flags() {
    let cases: &[(&str, &[u64], u64, u64)] = &[
        ("f16Add", &[1, 0x7BFF, 0x7BFF], 0x7BFF, OVERFLOW | INEXACT),
        ("f16Sub", &[2, 0x3C00, 0x3C00], 0x8000, 0),
        ("f16Sqrt", &[0, 0x4000], 0x3DA8, INEXACT),
        ("f16Sqrt", &[0, 0x8000], 0x8000, 0),
        ("f16MulAdd", &[0, 0x7C00, 0x0000, 0x7E00], 0x7E00, INVALID),
        // Both round to the least normal number. Only the first is tiny with 11 bits.
        ("f32ToF16", &[0, 0x387F_E000], 0x0400, UNDERFLOW | INEXACT),
        ("f32ToF16", &[0, 0x387F_F000], 0x0400, INEXACT),
        ("f32ToBF16", &[3, 0x3F80_0001], 0x3F81, INEXACT),
        ("f16ToUi32", &[1, 0xB800], 0, INEXACT),
        ("f16ToUi32", &[2, 0xB800], 0, INVALID),
        ("f16ToI32", &[0, 0xFE00], 0x7FFF_FFFF, INVALID),
        ("f16roundToInt", &[4, 0x4100, 1], 0x4200, INEXACT),
        ("f16roundToInt", &[0, 0x4100, 0], 0x4000, 0),
        ("f16Lt", &[0x7E00, 0], 0, INVALID),
        ("f16Lt_quiet", &[0x7E00, 0], 0, 0),
        ("f16Le_quiet", &[0x7D00, 0], 0, INVALID),
        ("f16Eq", &[0x8000, 0], 1, 0),
    ];
    for &(name, arguments, bits, flags) in cases {
        assert_eq!(apply(name, arguments), Answer { bits, flags }, "{name} {arguments:x?}");
    }
}

#[test]
fn a_reserved_mode_or_a_wrong_count_has_no_answer() {
    let add = Operation::named("f32add").unwrap();
    assert_eq!([add.apply(&[5, 0, 0]), add.apply(&[0, 0]), add.apply(&[])], [None; 3]);
}
