//! Lending Rust values to kernels, on every device.

mod layouts;
mod matching;
mod restoring;

use std::time::Duration;

use jibe::kernel as jibe_kernel;
use jibe_kernel::*;

use crate::support::on_every_device;

/// Runs a kernel for so many indices on every device, from one value, and expects another.
fn check<T: Lend + Clone + PartialEq + std::fmt::Debug + 'static>(
    before: T,
    count: u32,
    body: fn(Val<u32>, Mut<T>),
    after: T,
) {
    on_every_device(|device| {
        let mut value = before.clone();
        value.lend_mut(device, |loan| Map::new(device, "test", body).run(count, loan)).unwrap();
        assert_eq!(value, after, "on {}", device.name());
    });
}

#[derive(Lend, Clone, Copy, PartialEq, Debug, Default)]
#[lend(crate = "jibe_kernel")]
struct Padded {
    first: bool,
    wide: u64,
    last: bool,
}

#[derive(Lend, Clone, Copy, PartialEq, Debug)]
#[lend(crate = "jibe_kernel")]
enum Shape {
    Dot,
    Line(u8),
    Area { width: u16, height: i64, shade: Option<f32> },
}

#[derive(Lend, Clone, PartialEq, Debug)]
#[lend(crate = "jibe_kernel")]
struct Row<T> {
    count: u32,
    first: u32,
    #[lend(embed)]
    cells: Vec<T>,
}

#[test]
fn the_kernel_sees_the_true_length_also_if_it_is_zero() {
    let row = |count, cells: &[u64]| Row { count, first: 7, cells: cells.to_vec() };
    let measure: fn(_, Mut<Row<u64>>) =
        |_, row| row.fields().count.set(row.fields().cells.length());
    check(row(9, &[]), 1, measure, row(0, &[]));
    check(row(9, &[1, 2, 3]), 1, measure, row(3, &[1, 2, 3]));
}

#[test]
fn a_bool_is_a_word_and_array_elements_have_their_padding() {
    let values = |flag: bool| {
        [1, 1 << 40].map(|wide| Padded { first: flag, wide: wide + u64::from(flag), last: !flag })
    };
    let flip: fn(_, Mut<[Padded; 2]>) = |index, all| {
        all.at(index).update(|one| {
            let PaddedParts { first, wide, last } = one.parts();
            PaddedParts { first: !first, wide: wide + 1, last: !last }.into()
        })
    };
    check(values(false), 2, flip, values(true));
}

#[test]
fn a_field_after_a_nested_struct_is_where_the_host_put_it() {
    type Wide = (((u32, u32), u64, [u32; 3]), u32);
    let wide = |last| (((1, 2), 3, [4, 5, 6]), last);
    check::<Wide>(
        wide(7),
        1,
        |_, it| it.fields().1.update(|last| last * it.fields().0.fields().2.at(2).get()),
        wide(42),
    );
    check(
        ((1, 2), 3),
        1,
        |_, it: Mut<((u32, u32), u32)>| {
            it.fields().1.update(|last| last + it.fields().0.get().parts().1)
        },
        ((1, 2), 5),
    );
}

#[test]
fn a_long_table_has_a_stride_of_four() {
    let table = |factor| std::array::from_fn::<_, 4608, _>(|index| factor * index as u32);
    check(table(1), 4608, |index, table| table.at(index).update(|n| n * 3), table(3));
}

#[test]
fn neighbours_write_packed_elements() {
    let bytes = |step: u8| Vec::from_iter((0..=250u8).map(|byte| byte.wrapping_add(step)));
    check(
        bytes(0),
        251,
        |index, all| all.at(index).update(|it| Val::from_bits(it.to_bits::<u32>() + 200)),
        bytes(200),
    );
    check(
        vec![-1i16, 2, -3],
        3,
        |index, all| all.at(index).update(|it| Val::from_bits(-it.to_bits::<u64>())),
        vec![1, -2, 3],
    );
}

#[test]
fn a_kernel_matches_on_variants_and_changes_them() {
    let area = |width, height, shade| Shape::Area { width, height, shade };
    let next: fn(_, Mut<Vec<Shape>>) = |index, shapes| {
        let place = shapes.at(index);
        place.get().cases(|shape| match shape {
            ShapeParts::Dot => place.set(Shape::Line(9)),
            ShapeParts::Line(length) => {
                let (width, height) = (Val::from_bits(length.to_bits::<u32>()), Val::from(-5i64));
                place.set(ShapeParts::Area { width, height, shade: Val::from(0.5f32).some() });
            }
            ShapeParts::Area { shade, .. } => when(shade.is(None), || place.set(Shape::Dot)),
        });
    };
    let before = vec![Shape::Dot, Shape::Line(3), area(1, 2, None), area(1, 2, Some(-0.0))];
    check(
        before,
        4,
        next,
        vec![Shape::Line(9), area(3, -5, Some(0.5)), Shape::Dot, area(1, 2, Some(0.0))],
    );
}

#[derive(Lend, Clone, PartialEq, Debug)]
#[lend(crate = "jibe_kernel", ignore)]
enum Job {
    Idle,
    Busy(#[lend(embed)] Option<Box<[Row<u8>]>>, #[lend(skip)] &'static str),
}

#[derive(Lend, Clone, PartialEq, Debug)]
#[lend(crate = "jibe_kernel")]
struct Unit;

#[derive(Lend, Clone, PartialEq, Debug)]
#[lend(crate = "jibe_kernel", free = "Note", bound = "Note: Clone")]
struct Everything<Note> {
    #[lend(embed = "Vec<u8>")]
    name: String,
    #[lend(skip)]
    note: Note,
    unit: Unit,
    #[lend(ignore)]
    #[doc = "It is sent all the same."]
    r#type: Bits<40>,
    #[lend(embed)]
    job: Job,
    #[lend(embed = "(u64, u32)")]
    time: Duration,
}

#[test]
fn proxies_nested_slices_and_skipped_fields() {
    let value = |name: &str, cell, bits, seconds| {
        let rows = [vec![], vec![1, cell]].map(|cells| Row { count: 0, first: 0, cells });
        let (job, time) = (Job::Busy(Some(rows.into()), "kept"), Duration::new(seconds, 5));
        Everything {
            name: name.to_owned(),
            note: [Duration::ZERO],
            unit: Unit,
            r#type: Bits::new(bits),
            job,
            time,
        }
    };
    let change: fn(_, Mut<Everything<_>>) = |_, all| {
        let EverythingParts { name, r#type, job, time, unit, .. } = all.fields();
        name.at(0).set(b'J');
        unit.set(Unit);
        r#type.update(|bits| Val::from_bits(bits.to_bits::<u64>() << 39));
        time.fields().0.update(|seconds| seconds + 1);
        job.cases(|job| {
            if let JobParts::Busy(rows, ()) = job {
                rows.cases(|rows| {
                    rows.into_iter().for_each(|rows| rows.at(1).fields().cells.at(1).set(99))
                });
            }
        });
    };
    check(value("jibe", 2, 3, 1), 1, change, value("Jibe", 99, 1 << 39, 2));
    check(Job::Idle, 1, |_, _| {}, Job::Idle);
}

#[derive(Lend)]
#[lend(crate = "jibe_kernel")]
struct Borrowed<'a> {
    #[lend(embed)]
    input: &'a [u16],
    #[lend(embed)]
    output: &'a mut [u64],
}

#[test]
fn borrowed_slices_are_lent_moved_and_lent_without_blocking() {
    on_every_device(|device| {
        let add = Map::new(device, "add", |index, both: Mut<Borrowed<'static>>| {
            let BorrowedParts { input, output } = both.fields();
            output.at(index).update(|sum| sum + input.at(index).get().to_bits());
        });
        let copy = Map::new(
            device,
            "copy",
            |index, (both, copies): (Ref<Borrowed<'static>>, Out<u64>)| {
                copies.store(index, both.fields().output.at(index).get());
            },
        );
        let (input, mut output) = (vec![1, 2], [10, 20]);
        let mut both = Borrowed { input: &input, output: &mut output };
        both.lend_mut(device, |loan| add.run(2, loan)).unwrap();
        std::thread::scope(|scope| {
            both.spawn_lend_mut(scope, device, |loan| add.run(2, loan)).join().unwrap()
        })
        .unwrap();

        let mut copies = Buffer::zeroed(device, 2).unwrap();
        std::thread::scope(|scope| {
            both.spawn_lend(scope, device, |loan| copy.run(2, (loan, &mut copies))).join().unwrap()
        })
        .unwrap();
        assert_eq!(copies.to_vec().unwrap(), [12, 24]);

        let mut resident =
            std::thread::scope(|scope| both.spawn_move_to(scope, device).join().unwrap()).unwrap();
        (0..3).for_each(|_| add.run(2, resident.loan()).unwrap());
        assert_eq!(resident.read().unwrap().output, [15, 30]);
    });
}

trait Measure {
    type Count;
}

#[derive(Clone, PartialEq, Debug)]
struct Metres;

impl Measure for Metres {
    type Count = u32;
}

#[derive(Lend, Clone, PartialEq, Debug)]
#[lend(crate = "jibe_kernel")]
struct Measured<U: Measure> {
    unit: std::marker::PhantomData<U>,
    nothing: (),
    count: U::Count,
}

#[derive(Lend, Clone, Copy, PartialEq, Debug)]
#[lend(crate = "jibe_kernel")]
#[allow(non_camel_case_types)]
enum Awkward {
    Parts,
    Places(u32),
    lower_case,
}

#[test]
fn markers_associated_types_and_any_names_are_derived() {
    let metres = |count| Measured::<Metres> { unit: std::marker::PhantomData, nothing: (), count };
    check(metres(2), 1, |_, it| it.fields().count.update(|count| count + 1), metres(3));
    check(metres(2), 1, |_, it| it.set(it.get()), metres(2));
    check(Awkward::Parts, 1, |_, it| it.set(AwkwardParts::lower_case), Awkward::lower_case);
}

#[derive(Lend)]
#[lend(crate = "jibe_kernel")]
struct Copying<'from, 'to, T: 'static> {
    #[lend(embed)]
    from: &'from [T],
    #[lend(embed)]
    again: &'static [T],
    #[lend(embed)]
    to: &'to mut [T],
}

#[test]
fn fields_may_borrow_for_different_lifetimes() {
    on_every_device(|device| {
        let add = Map::new(device, "add", |index, it: Mut<Copying<'static, 'static, u32>>| {
            let CopyingParts { from, again, to } = it.fields();
            to.at(index).set(from.at(index).get() + again.at(index).get());
        });
        let (from, mut to) = ([1, 2], [0; 2]);
        let mut copying = Copying { from: &from, again: &[10, 20], to: &mut to };
        copying.lend_mut(device, |loan| add.run(2, loan)).unwrap();
        assert_eq!(to, [11, 22]);
    });
}
