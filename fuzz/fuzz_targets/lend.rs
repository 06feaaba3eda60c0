//! Whatever a kernel writes in a lent value, it comes back as a value or as an error. The input says
//! which words are overwritten.
#![no_main]

use jibe_interp::Interpreter;
use jibe_kernel::{Bits, Lend, Returned};

#[derive(Lend, Clone, Copy, PartialEq, Debug)]
enum Shape {
    Dot,
    Line(u8, bool),
    Area { width: u16, height: i64, shade: Option<Bits<5>> },
}

#[derive(Lend, Clone, PartialEq, Debug)]
enum Note {
    Silent,
    Spoken(#[lend(embed = "Vec<u8>")] String, #[lend(embed = "u32")] char),
    Drawn(#[lend(embed)] Vec<Shape>),
}

#[derive(Lend, Clone, PartialEq, Debug)]
struct Sheet {
    corners: [Shape; 2],
    #[lend(embed)]
    rows: Vec<Vec<i16>>,
    #[lend(embed)]
    notes: Vec<Option<Note>>,
    #[lend(embed = "(u64, u32)")]
    age: std::time::Duration,
}

fn sheet() -> Sheet {
    let area = Shape::Area { width: 3, height: -4, shade: Some(Bits::new(9)) };
    let notes =
        [Note::Silent, Note::Spoken("été".into(), 'é'), Note::Drawn(vec![area, Shape::Dot])];
    Sheet {
        corners: [Shape::Line(1, true), area],
        rows: vec![vec![1, -2, 3], vec![], vec![4]],
        notes: notes.into_iter().map(Some).chain([None]).collect(),
        age: std::time::Duration::from_millis(1500),
    }
}

fn encoding(sheet: &Sheet) -> Vec<u8> {
    sheet.lend(&Interpreter::default().into_device(), |loan| loan.bytes()).unwrap()
}

libfuzzer_sys::fuzz_target!(|writes: Vec<(u8, u32)>| {
    let (mut restored, mut buffer) = (sheet(), encoding(&sheet()));
    let words = buffer.as_chunks_mut().0;
    for &(index, word) in &writes {
        words[usize::from(index) % words.len()] = word.to_le_bytes();
    }
    let bytes = Returned::all(&buffer).part::<Sheet>(0);
    let decoded = Sheet::decode(bytes);
    if restored.check(bytes).is_ok() {
        restored.restore(bytes);
        assert_eq!(decoded.as_ref(), Ok(&restored), "{writes:?}");
    }
    if let Ok(value) = decoded {
        let again = encoding(&value);
        assert_eq!(Sheet::decode(Returned::all(&again).part::<Sheet>(0)), Ok(value), "{writes:?}");
    }
});
