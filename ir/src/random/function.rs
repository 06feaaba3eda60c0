//! Random functions of fixed widths, for comparing devices with the interpreter.

use std::fmt::Write;

use fastrand::Rng;

use crate::{Context, ModuleId, parse};

const MAX_WIDTH: u32 = 200;
/// The widths at which a value gets another limb.
const EDGES: [u32; 10] = [1, 2, 31, 32, 33, 63, 64, 65, 128, 129];

const LIBRARY: &str = r#"jib 1
enum Mode {M0, M1, M2}
union exception {Bad: %bv8, Worse: %unit}
val unsigned: (%bv) -> %i = "sail_unsigned"
val signed: (%bv) -> %i = "sail_signed"
val get_slice_int: (%i, %i, %i) -> %bv = "get_slice_int"
val set_slice_int: (%i, %i, %i, %bv) -> %i = "set_slice_int"
val pow2: (%i) -> %i = "pow2"
val slice_inc: (%bv, %i, %i) -> %bv = "slice_inc"
val reverse_endianness: (%bv) -> %bv = "reverse_endianness"
"#;
const ON_INTEGERS: [&str; 14] = [
    "add_int", "sub_int", "mult_int", "tdiv_int", "tmod_int", "ediv_int", "emod_int", "fdiv_int",
    "fmod_int", "max_int", "min_int", "sub_nat", "shl_int", "shr_int",
];
const WITH_INTEGER: [&str; 5] =
    ["shiftl", "shiftr", "arith_shiftr", "add_bits_int", "sub_bits_int"];

/// A module whose function `f` takes three bit vectors of 1 to 200 bits, and returns all that it
/// computes. It jumps anywhere, calls, throws and writes a register. It always ends, and may fail.
pub fn fixed_function(seed: u64) -> (Context, ModuleId) {
    let mut rng = Rng::with_seed(seed);
    let widths = [EDGES[rng.usize(..EDGES.len())], rng.u32(1..=64), rng.u32(1..=MAX_WIDTH)];
    let mut author = Author { rng, widths, text: LIBRARY.to_owned(), may_call: false };
    author.rng.shuffle(&mut author.widths);
    author.module();
    let mut cx = Context::default();
    let parsed =
        parse(&mut cx, &author.text).unwrap_or_else(|error| panic!("{error}, in\n{}", author.text));
    (cx, parsed.module)
}

/// The variables `x0` and `y0` have the first width, and so on. A *kind* is one of those numbers.
struct Author {
    rng: Rng,
    widths: [u32; 3],
    text: String,
    may_call: bool,
}

impl Author {
    fn line(&mut self, line: impl std::fmt::Display) {
        _ = writeln!(self.text, "{line}");
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn module(&mut self) {
        let [a, b, c] = self.widths.map(|width| format!("%bv{width}"));
        ON_INTEGERS
            .iter()
            .for_each(|name| self.line(format!("val {name}: (%i, %i) -> %i = {name:?}")));
        WITH_INTEGER
            .iter()
            .for_each(|name| self.line(format!("val {name}: (%bv, %i) -> %bv = {name:?}")));
        let first = self.literal(self.widths[0]);
        self.line(format!(
            r#"struct Pair {{left: {a}, right: {b}, mode: %enum Mode}}
            union Choice {{Empty: %unit, One: {c}, Both: %struct Pair, Number: %i}}
            val element: (%fvec(3, {b}), %i) -> {b} = "vector_access"
            val with_element: (%fvec(3, {b}), %i, {b}) -> %fvec(3, {b}) = "vector_update"
            register R: {a} {{ R = {first}; }}"#
        ));
        let state =
            format!("{a}, {b}, {c}, %bool, %i64, %struct Pair, %union Choice, %fvec(3, {b})");
        for (name, result, returned) in [
            ("g", c.clone(), "x2 ^ y2"),
            (
                "f",
                format!("({state})"),
                "((x0 ^ y0) ^ R, x1 - y1, x2 + y2, p, n, pair, choice, row)",
            ),
        ] {
            self.line(format!(
                "val {name}: ({a}, {b}, {c}) -> {result}
                fn {name}(x0, x1, x2) {{
                var y0: {a} = ~x0; var y1: {b} = @bvreverse(x1); var y2: {c} = x2 * x2;
                var p: %bool; var n: %i64; var fuel: %bv8 = 0x05;
                var pair: %struct Pair; var choice: %union Choice; var row: %fvec(3, {b});"
            ));
            let count = self.rng.u32(1..if self.may_call { 7 } else { 3 });
            (0..count).for_each(|label| self.block(label, count));
            self.line(format!("L{count}: return {returned}; }}"));
            self.may_call = true;
        }
    }

    fn block(&mut self, label: u32, count: u32) {
        self.line(format!("L{label}:"));
        for _ in 0..self.rng.u32(1..5) {
            let statement = self.statement();
            self.line(format!("{{ {statement} }}"));
        }
        let (condition, target) = (self.condition(), self.rng.u32(0..=count));
        let later = [(); 2].map(|()| self.rng.u32(label + 1..=count));
        let ending = match self.rng.u32(..10) {
            0 => format!(
                "if ({condition}) && p {{ var e: %union exception; e = Bad({}); throw e; }}",
                self.cut(8)
            ),
            1 => format!("if ({condition}) && p {{ exit \"match\"; }}"),
            2 => format!(
                "switch {} {{ case 0b01 {{ goto L{}; }} case 0b10 {{ goto L{}; }} default {{}} }}",
                self.cut(2),
                later[0],
                later[1]
            ),
            3 => format!(
                "switch pair.mode {{ case Mode::M1 {{ goto L{}; }} default {{}} }}",
                later[0]
            ),
            _ if target > label => format!("jump {condition} goto L{target};"),
            _ => format!(
                "if fuel != 0x00 {{ fuel = fuel - 0x01; jump {condition} goto L{target}; }}"
            ),
        };
        self.line(ending);
    }

    fn statement(&mut self) -> String {
        let kind = self.rng.usize(..3);
        let (width, to, value) = (self.widths[kind], self.variable(kind), self.value(kind, 2));
        let (index, second) = (self.index(3), self.value(1, 1));
        match self.rng.u32(..20) {
            0 => format!("p = {};", self.condition()),
            1 => format!("R = R + {};", self.value(0, 1)),
            2 => format!("pair.right = {second}; pair.mode = @ite({}, Mode::M1, Mode::M2);", self.condition()),
            3 => format!("pair.left = {}; choice = Both(pair);", self.value(0, 1)),
            4 => format!("if {} {{ choice = One({}); }}", self.condition(), self.value(2, 1)),
            5 => "if choice isnt One { if !(choice isnt Both) { pair = choice as Both; y1 = pair.right; } }
                else { y2 = choice as One; }".to_owned(),
            6 => format!("row = with_element(row, {index}, {second});"),
            7 => format!("y1 = element(row, {index});"),
            8 if self.may_call && self.rng.bool() => "try { y2 = g(y0, x1, y2); } if @have_exception { @have_exception = false; p = !p; }".to_owned(),
            8 if self.may_call => format!("y2 = g(x0, {second}, x2);"),
            9 => format!("n = @signed::<64>({}) / 3; n = n * 2;", self.cut(64)),
            10 => format!("{} {to} = get_slice_int({width}, i, {});", self.integer(), self.index(250)),
            11 => format!("{} {to} = get_slice_int({width}, i, 0); p = i < j;", self.integer()),
            12 => format!("{} choice = Number(i);", self.integer()),
            13 => format!("{to} = {}({value}, {});", self.pick(&WITH_INTEGER), self.index(width + 2)),
            14 => format!("{to} = reverse_endianness({value});"),
            15 => {
                let length = self.rng.u32(1..=width);
                let start = self.index(width - length + 1);
                format!("var part: %bv{length}; part = slice_inc({value}, {start}, {length}); {to} = @zero_extend::<{width}>(part);")
            }
            _ => format!("{to} = {value};"),
        }
    }

    /// Declares `i` and `j`.
    fn integer(&mut self) -> String {
        let mut text = "var i: %i; var j: %i;".to_owned();
        for name in ["i", "j"] {
            let (kind, reading) = (self.rng.usize(..3), self.pick(&["signed", "unsigned"]));
            _ = write!(text, "{name} = {reading}({});", self.value(kind, 1));
        }
        for _ in 0..self.rng.u32(1..3) {
            _ = match self.pick(&ON_INTEGERS) {
                name if name.starts_with("sh") => {
                    write!(text, "i = {name}(i, {});", self.index(40))
                }
                "sub_int" if self.rng.bool() => write!(text, "j = pow2({});", self.index(70)),
                "add_int" if self.rng.bool() => {
                    write!(text, "i = set_slice_int(5, i, {}, {});", self.index(70), self.cut(5))
                }
                name => write!(text, "if (j != 0) || p {{ i = {name}(i, j); }}"),
            };
        }
        text
    }

    /// An integer below `end`, or now and then not.
    fn index(&mut self, end: u32) -> String {
        match self.rng.u32(..12) {
            0 => format!("@signed::<64>({})", self.cut(end.ilog2() + 2)),
            1..5 => self.rng.u32(..end).to_string(),
            _ => format!("(@unsigned::<64>({}) % {end})", self.cut(end.ilog2() + 1)),
        }
    }

    fn variable(&mut self, kind: usize) -> String {
        format!("{}{kind}", self.pick(&["x", "y"]))
    }

    fn literal(&mut self, width: u32) -> String {
        let odds = [0.0, 0.05, 0.5, 0.95, 1.0][self.rng.usize(..5)];
        "0b".chars()
            .chain((0..width).map(|_| if self.rng.f64() < odds { '1' } else { '0' }))
            .collect()
    }

    /// Any variable, at this width.
    fn cut(&mut self, width: u32) -> String {
        let kind = self.rng.usize(..3);
        let (variable, own) = (self.variable(kind), self.widths[kind]);
        match own.checked_sub(width) {
            Some(spare) => format!("@slice::<{width}>({variable}, {})", self.rng.u32(..=spare)),
            None => format!("@{}_extend::<{width}>({variable})", self.pick(&["zero", "sign"])),
        }
    }

    fn condition(&mut self) -> String {
        let kind = self.rng.usize(..3);
        match self.rng.u32(..6) {
            0 => format!("{} == 0b1", self.cut(1)),
            1 => format!("(n > 0) != ({} == 0b10)", self.cut(2)),
            _ => format!(
                "{} {} {}",
                self.value(kind, 1),
                self.pick(&["<", "<=", "<", "!="]),
                self.value(kind, 0)
            ),
        }
    }

    fn value(&mut self, kind: usize, depth: u32) -> String {
        let width = self.widths[kind];
        let Some(depth) = depth.checked_sub(1) else {
            return match self.rng.u32(..8) {
                0 => self.literal(width),
                1 | 2 => self.cut(width),
                _ => self.variable(kind),
            };
        };
        let ([a, b], length) = ([(); 2].map(|()| self.value(kind, depth)), self.rng.u32(1..=width));
        let widened = |value: String, own: u32| match own < width {
            true => format!("@zero_extend::<{width}>({value})"),
            false => format!("@slice::<{width}>({value}, {})", own - width),
        };
        match self.rng.u32(..16) {
            0 => format!("({a} {} ({b} | {}))", self.pick(&["/", "%"]), self.literal(width)),
            1 => format!(
                "@{}({a}, {})",
                self.pick(&["bvshl", "bvlshr", "bvashr"]),
                self.cut(width.ilog2() + 1)
            ),
            2 => {
                format!("@{}({a}, {})", self.pick(&["bvshl", "bvlshr", "bvashr"]), self.cut(length))
            }
            3 => format!("@{}({a})", self.pick(&["bvnot", "bvreverse"])),
            4 => {
                let count = format!(
                    "@{}({a})",
                    self.pick(&["count_ones", "leading_zeros", "trailing_zeros"])
                );
                if width < 32 {
                    format!("@slice::<{width}>({count}, 0)")
                } else {
                    widened(count, 32)
                }
            }
            5 => widened(
                format!("@slice::<{length}>({a}, {})", self.index(width - length + 1)),
                length,
            ),
            6 => {
                format!("@set_slice({a}, {}, {})", self.index(width - length + 1), self.cut(length))
            }
            7 => widened(format!("({a} ++ {})", self.cut(length)), width + length),
            8 => widened(format!("@replicate::<3>({})", self.cut(length)), 3 * length),
            9 => format!("@ite(p, {a}, {b})"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "&", "|", "^"])),
        }
    }
}
