//! Offsets beside those of glslang, and the way to bytes and back.

use std::process::Command;

use jibe::ir::{Context, Declarations, parse};
use quickcheck::{Gen, QuickCheck};

use super::*;
use crate::support::{has_tool, interpreter};

/// The offsets of the scalars, and the size. The derive and the back ends must agree on those.
fn offsets<T: Plain>() -> (Vec<u32>, u32) {
    let layout = Layout::of_data::<T>().unwrap();
    assert_eq!(layout.extent(), T::EXTENT);
    (layout.leaves.iter().map(|leaf| leaf.offset).collect(), layout.size)
}

#[test]
fn offsets_that_others_got_wrong() {
    #[derive(Lend)]
    #[lend(crate = "jibe_kernel")]
    struct Inner(u32, u32, u64, u32, u32, u32);

    assert_eq!(offsets::<(Inner, u32)>(), (vec![0, 4, 8, 16, 20, 24, 32], 40));
    assert_eq!((Inner(0, 0, 0, 0, 0, 0), 9u32).to_bytes()[32], 9);
    assert_eq!(offsets::<[Padded; 2]>(), (vec![0, 8, 16, 24, 32, 40], 48));
    assert_eq!(offsets::<((u32, u32), u32)>(), (vec![0, 4, 8], 12));
    assert_eq!(offsets::<[u32; 4608]>().1, 4 * 4608);
    assert_eq!(offsets::<Option<(u8, f64)>>(), (vec![0, 8, 16], 24));
    assert_eq!(Some((7u8, 0f64)).to_bytes()[..12], [1, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0]);
    assert_eq!(offsets::<Shape>().1, 32);
}

#[test]
fn random_types_lie_as_glslang_has_them() {
    if !has_tool("the comparison with glslang", "glslangValidator") {
        return;
    }
    let (mut rng, mut jib, mut glsl) =
        (fastrand::Rng::with_seed(1), "jib 1\n".to_owned(), String::new());
    let mut types = [("%bool", "bool"), ("%bv32", "uint"), ("%bv64", "uint64_t")]
        .map(|(a, b)| (a.to_owned(), b.to_owned(), 1))
        .to_vec();
    while types.len() < 83 {
        let (name, mut own_jib, mut own_glsl, mut leaves) =
            (format!("S{}", types.len()), Vec::new(), String::new(), 0);
        for field in 0..rng.usize(1..5) {
            let most = if rng.bool() { 3 } else { types.len() };
            let ((ty, other, count), length) =
                (&types[rng.usize(..most)], rng.usize(..8).saturating_sub(4));
            own_jib.push(if length > 0 {
                format!("f{field}: %fvec({length}, {ty})")
            } else {
                format!("f{field}: {ty}")
            });
            own_glsl += &if length > 0 {
                format!("{other} f{field}[{length}];")
            } else {
                format!("{other} f{field};")
            };
            leaves += count * length.max(1);
        }
        if leaves < 60 {
            jib += &format!("struct {name} {{{}}}\n", own_jib.join(", "));
            glsl += &format!("struct {name} {{{own_glsl}}};\n");
            types.push((format!("%struct {name}"), name, leaves));
        }
    }
    let fields = |spell: fn(usize, &(String, String, usize)) -> String| {
        String::from_iter(types.iter().enumerate().map(|(n, ty)| spell(n, ty)))
    };
    jib += &format!(
        "struct All {{{} last: %bool}} register all: %struct All",
        fields(|n, ty| format!("a{n}: {}, ", ty.0))
    );
    let shader = format!(
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require\n{glsl}
        struct All {{ {} bool last; }}; layout(std430, binding = 0) buffer B {{ All whole; }};
        void main() {{ whole.last = true; }}",
        fields(|n, ty| format!("{} a{n};", ty.1))
    );

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.comp"), shader).unwrap();
    let options = ["-V", "-q", "--reflect-all-block-variables", "all.comp"];
    let output =
        Command::new("glslangValidator").args(options).current_dir(&folder).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    let mut expected =
        Vec::from_iter(report.lines().filter(|line| line.starts_with("whole.")).flat_map(|line| {
            let number =
                |key| Some(line.split_once(key)?.1.split(',').next()?.parse::<u32>().unwrap());
            let (offset, stride) =
                (number("offset ").unwrap(), number(" arrayStride ").unwrap_or(0));
            (0..number("size ").unwrap()).map(move |index| offset + index * stride)
        }));
    expected.sort_unstable();

    let mut cx = Context::default();
    let module = parse(&mut cx, &jib).unwrap().module;
    let declarations = Declarations::of(&cx, module);
    let layout = Layout::of(&cx, &declarations, cx[declarations.globals[0]]).unwrap();
    assert!(expected.len() > 500, "{report}");
    assert_eq!(Vec::from_iter(layout.leaves.iter().map(|leaf| leaf.offset)), expected);
}

#[test]
fn decoding_an_encoding_gives_the_value_back() {
    type Sample = (Vec<(Option<Vec<u8>>, Vec<i16>)>, Option<(bool, u64, i8)>, Vec<(u16, i64, u8)>);
    fn holds((nested, option, shapes): Sample) -> bool {
        let shape = |(width, height, byte): (u16, i64, u8)| match byte % 3 {
            0 => Shape::Dot,
            1 => Shape::Line(byte),
            _ => Shape::Area { width, height, shade: (byte > 99).then_some(width.into()) },
        };
        let value = (
            nested,
            option,
            Row { count: 1, first: 2, cells: shapes.into_iter().map(shape).collect() },
        );
        let bytes = value.lend(&interpreter(jibe_kernel::Shape::CPU, 1), Loan::bytes).unwrap();
        Lend::decode(Returned::all(&bytes)) == Ok(value)
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(12, 1))
        .tests(300)
        .quickcheck(holds as fn(_) -> _);
}
