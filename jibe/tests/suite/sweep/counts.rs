//! What sweeps and comparisons count.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use jibe::explore::sweep::{Comparison, Error};
use jibe::kernel::Failure;

use super::*;
use crate::support::on_every_device;

#[test]
fn rows_have_their_count_first_input_and_cover() {
    let sweep =
        sweep_of("val f: (%bv70) -> %bv32 fn f(x) { return @count_ones(x & (x >> 0x03)); }");
    let function = |x: u128| (x & x >> 3).count_ones();
    // Across a window of indices, with bits fixed in each word.
    let (mask, value) = (0x21_0000_0002_0000_0104_u128, 0x20_0000_0002_0000_0100_u128);
    let range = 0x20_0000_0003_FFFF_F123_u128..0x20_0000_0006_0000_0F00;
    let near_ends =
        (range.start..0x20_0000_0004_0000_0000).chain(0x20_0000_0006_0000_0000..range.end);
    let mut expected = BTreeMap::<u32, Vec<u128>>::new();
    near_ends
        .filter(|x| x & mask == value)
        .for_each(|x| expected.entry(function(x)).or_default().push(x));

    let pattern = Some(format!("{value}/{mask}").parse().unwrap());
    let inputs = Inputs { start: range.start.into(), end: Some(range.end.into()), pattern };
    let options = Options { inputs, ..Options::default() };
    on_every_device(|device| {
        let tally = sweep.run(device, &options).unwrap();
        assert_eq!(tally.rows.len(), expected.len());
        for row in &tally.rows {
            let all = &expected[&function((&row.first).try_into().unwrap())];
            let mask = all.iter().fold((1 << 70) - 1, |mask, x| mask & !(x ^ all[0]));
            assert_eq!((row.count, &row.first), (all.len() as u64, &all[0].into()));
            assert_eq!(
                (&row.cover.mask, &row.cover.value),
                (&mask.into(), &(mask & all[0]).into())
            );
        }
        let (row, mut listed) = (&tally.rows[1], Vec::new());
        let found = |input: BigUint| {
            listed.push(u128::try_from(input).unwrap());
            ControlFlow::Continue(())
        };
        assert_eq!(sweep.list(row, device, &options, found), Ok(None));
        assert_eq!(listed, expected[&function(listed[0])]);
    });
}

#[test]
fn counts_add_up_across_ranges() {
    let sweep =
        sweep_of("val f: (%bv12, %bv8) -> %bv12 fn f(a, b) { return (a * (0x0 ++ b)) % 0x007; }");
    on_fast_devices(|device| {
        let mut sums = BTreeMap::<_, u64>::new();
        for bounds in [0, 1, 1000, 0x8_0001, 1 << 20].windows(2) {
            let tally = sweep.run(device, &within(bounds[0], bounds[1])).unwrap();
            tally.rows.iter().for_each(|row| {
                *sums.entry(sweep.subject().show(&row.result)).or_default() += row.count
            });
        }
        let whole = sweep.run(device, &Options::default()).unwrap();
        assert_eq!(
            sums,
            whole.rows.iter().map(|row| (sweep.subject().show(&row.result), row.count)).collect()
        );
        assert_eq!(
            sums["0x000"],
            (0..1 << 20).filter(|x| (((x >> 8) * (x & 0xFF)) & 0xFFF) % 7 == 0).count() as u64
        );
    });
}

#[test]
fn a_switch_may_have_more_cases_than_spirv_can_nest() {
    let case = |n: u32| format!("case 0x{:04X} {{ return 0x{:X}; }}", 3 * n, n % 3 + 1);
    let cases = String::from_iter((0..1500).rev().map(case));
    let sweep = sweep_of(&format!(
        "val f: (%bv16) -> %bv4 fn f(x) {{ switch x {{ {cases} default {{}} }} return 0x0; }}"
    ));
    on_fast_devices(|device| {
        let tally = sweep.run(device, &Options::default()).unwrap();
        assert_eq!(counts(&sweep, &tally), "0x0 64036, 0x1 500, 0x2 500, 0x3 500");
    });
}

const SHAPES: &str = "
    enum Size {Byte, Half, Word}
    union Access {Load: (%bv4, %enum Size, %bool), Fence: %unit}
    val f: (%enum Size, %bool, %bv4) -> %union Access
    fn f(size, is_signed, offset) {
      var access: %union Access;
      if offset == 0x0 { access = Fence(()); } else { access = Load((offset, size, is_signed && (size != Size::Word))); }
      return access;
    }";

#[test]
fn enums_and_unions_are_inputs_and_details_tell_results_apart() {
    on_three_devices(|device| {
        let tally = |text, detail| {
            let sweep = Sweep::new(subject(text), detail).unwrap();
            counts(&sweep, &sweep.run(device, &Options::default()).unwrap())
        };
        assert_eq!(tally(SHAPES, Detail::Constructor), "Load 90, Fence 6");
        assert_eq!(
            tally(SHAPES, Detail::Fields),
            "Load(_, Word, false) 30, Load(_, Byte, false) 15, Load(_, Byte, true) 15, \
             Load(_, Half, false) 15, Load(_, Half, true) 15, Fence(()) 6"
        );
        assert_eq!(tally(SHAPES, Detail::Value).matches("Load(0x").count(), 75);
        let of_union = SHAPES.split("val").next().unwrap().to_owned()
            + "val f: (%union Access) -> %union Access fn f(x) { return x; }";
        assert_eq!(tally(&of_union, Detail::Constructor), "Load 96, Fence 1");
    });
}

#[test]
fn a_failure_is_the_result_of_its_input_and_each_call_has_its_own_registers() {
    let sweep = sweep_of(
        r#"register count: %bv8 { count = 0x07; }
        val spell: (%bv) -> %string = "string_of_bits"
        val length: (%string) -> %i = "string_length"
        val zeros: (%i) -> %bv = "zeros"
        val message: (%bv8) -> %string
        fn message(x) {
          var text: %string; var n: %i;
          text = spell(x); n = length(text);
          if n > 3 { return "long"; }
          return text;
        }
        val f: (%bv8) -> %bv8
        fn f(x) {
          var text: %string; var unused: %bv;
          text = message(x);
          unused = zeros(@unsigned::<64>(x));
          sail_assert(x != 0x05, text) at "a.sail":3:2-3:9;
          sail_assert(x != 0x06, "six") at "a.sail":4:2-4:9;
          if x == 0x07 { exit "match" at "a.sail":5:2-5:9; }
          count = count + 0x01;
          return (count / (x | 0x00)) & count at "a.sail":6:2-6:9;
        }"#,
    );
    assert!(sweep.lowered().unchecked.is_some());
    on_three_devices(|device| {
        assert_eq!(
            counts(&sweep, &sweep.run(device, &Options::default()).unwrap()),
            "0x00 251, division by zero at a.sail:6:3 1, 0x08 1, assertion failed at a.sail:3:3 1, \
             assertion failed: six at a.sail:4:3 1, no pattern matched at a.sail:5:3 1"
        );
    });
}

/// Whether a sum over `n << shift` rounds is what it should be.
fn rounds(shift: u32) -> Sweep {
    sweep_of(&format!(
        "val f: (%bv8) -> %bool
        fn f(n) {{
          var left: %bv32 = @zero_extend::<32>(n) << 0x{shift:02X};
          var sum: %i = 0;
          loop {{ if left == 0x00000000 {{ break; }} left = left - 0x00000001; sum = sum + (3: %i); }}
          return sum == (@unsigned::<64>(n) * {});
        }}",
        3u64 << shift
    ))
}

#[test]
fn a_loop_that_the_driver_cuts_short_gives_the_right_count_or_an_error() {
    let (long, many) = (
        rounds(10),
        sweep_of(
            "val f: (%bv20) -> %bool
        fn f(x) {
          var i: %bv32 = @zero_extend::<32>(@slice::<1>(x, 0));
          loop { i = i + 0x00000001; if 0x00001000 < (i * 0x00000001) { break; } }
          return i == 0x00001001;
        }",
        ),
    );
    on_fast_devices(|device| {
        match long.run(device, &Options::default()) {
            Ok(tally) => assert_eq!(counts(&long, &tally), "true 256"),
            Err(Error::Device(jibe::kernel::Error::Failed {
                failure: Failure::LoopCutShort,
                ..
            })) => {
                assert!(device.name().contains("llvmpipe"))
            }
            Err(other) => panic!("{other}"),
        }
        // No one call is too long, though those of one invocation are.
        assert_eq!(counts(&many, &many.run(device, &within(0, 1 << 14)).unwrap()), "true 16384");
    });
}

#[test]
fn a_call_that_meets_a_limit_is_an_error_and_no_row() {
    let device = cpu(Shape::CPU);
    let endless =
        sweep_of("val f: (%bv32) -> %bool fn f(x) { loop { if x < 0x00000009 { return true; } } }");
    let error = endless.run(&device, &Options::default()).unwrap_err().to_string();
    assert!(error.contains("its loops take more than 16777216 rounds\n  in `f`"), "{error}");

    let doubling = sweep_of(
        "val f: (%bv8) -> %bool
        fn f(n) {
          var x: %i = 1;
          loop { if n == 0x00 { return x > 1000; } n = n - 0x01; x = x + x; }
        }",
    );
    assert_eq!(
        counts(&doubling, &doubling.run(&device, &within(0, 60)).unwrap()),
        "true 50, false 10"
    );
    let error = doubling.run(&device, &Options::default()).unwrap_err().to_string();
    assert!(error.contains("`x` outgrows 64 bits"), "{error}");
}

#[test]
fn more_than_65536_results_are_refused() {
    let sweep = sweep_of("val f: (%bv32) -> %bv64 fn f(x) { return (x << 0x0C) ++ ~x; }");
    on_fast_devices(|device| {
        assert_eq!(sweep.run(device, &within(7, 7 + 65_536)).unwrap().rows.len(), 65_536);
        assert_eq!(sweep.run(device, &within(7, 8 + 65_536)).unwrap_err(), Error::TooManyRows);
        assert_eq!(sweep.run(device, &Options::default()).unwrap_err(), Error::TooManyRows);
    });
}

#[test]
fn an_interrupt_leaves_right_counts_and_the_rest_of_the_range() {
    let (sweep, interrupted) = (
        sweep_of("val f: (%bv64) -> %bv1 fn f(x) { return @slice::<1>(x, 0); }"),
        AtomicBool::new(false),
    );
    on_three_devices(|device| {
        interrupted.store(false, Ordering::Relaxed);
        let progress = |_| interrupted.store(true, Ordering::Relaxed);
        let options = Options {
            interrupted: Some(&interrupted),
            progress: Some(&progress),
            ..within(4, 1 << 60)
        };
        let tally = sweep.run(device, &options).unwrap();
        assert_eq!(counts(&sweep, &tally), format!("0b0 {0}, 0b1 {0}", tally.inputs / 2));
        assert_eq!(tally.rest, Some((4 + tally.inputs).into()..(1u64 << 60).into()));
    });
}

/// The same function but for one input, with its names in another order and a payload of another width.
fn version(colours: &str, fields: &str, cases: &str, wide: &str, odd_one: &str) -> Subject {
    subject(&format!(
        r#"enum Colour {{{colours}}}
        struct Dot {{{fields}}}
        union Shape {{{cases}}}
        val f: (%enum Colour, %bv4) -> %union Shape
        fn f(colour, x) {{
          var shape: %union Shape;
          if x == 0x0 {{ exit "match" at "{wide}.sail":1:0-1:1; }}
          shape = Point(%struct Dot {{x = x, colour = @ite(x == {odd_one}, Colour::Red, colour)}});
          if x == 0xE {{ shape = Line({wide}); }}
          if x == 0xF {{ shape = Nothing(()); }}
          return shape;
        }}"#
    ))
}

#[test]
fn a_comparison_matches_by_name_and_finds_the_lowest_difference() {
    let old = || {
        version(
            "Red, Green, Blue",
            "x: %bv4, colour: %enum Colour",
            "Point: %struct Dot, Line: %bv4, Nothing: %unit",
            "0x1",
            "0x0",
        )
    };
    let new = |width, wide, odd_one| {
        let cases = format!("Nothing: %unit, Unused: %bv64, Line: %bv{width}, Point: %struct Dot");
        version("Blue, Red, Green", "colour: %enum Colour, x: %bv4", &cases, wide, odd_one)
    };
    let same = Comparison::new([old(), new(4, "0b0001", "0x0")]).unwrap();
    let mut other = Comparison::new([old(), new(8, "0x01", "0x9")]).unwrap();
    let show = |it: &Comparison, pair: &[Outcome; 2]| {
        [0, 1].map(|side| it.subjects()[side].show(&pair[side])).join(" / ")
    };
    on_three_devices(|device| {
        let tally = same.run(device, &Options::default()).unwrap();
        assert_eq!((tally.inputs, tally.first()), (48, None));
        let tally = other.run(device, &Options::default()).unwrap();
        let rows =
            Vec::from_iter(tally.rows.iter().map(|row| (show(&other, &row.result), row.count)));
        assert_eq!(rows, [("Line / Line".to_owned(), 3), ("Point / Point".to_owned(), 2)]);
        assert_eq!(tally.first(), Some(&0x0Eu8.into()));
    });
    let pair = other.difference_at(&0x19u8.into()).unwrap().unwrap();
    assert_eq!(
        show(&other, &pair),
        "Point({x = 0x9, colour = Green}) / Point({colour = Red, x = 0x9})"
    );
}
