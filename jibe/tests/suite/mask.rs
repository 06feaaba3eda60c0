//! The comment mask and `strip`, against written cases and the scalar oracles.

use std::io::{self, Read};

use fastrand::Rng;
use jibe::kernel::{DeviceRef, Error, Shape};
use jibe::lexers::{CommentLexer, Ending, Input, Language, oracle};
use jibe::vulkan::Options;

use crate::support::*;

type File = (Language, Vec<u8>);

/// Each case of `mask-cases.json`, under its own rules and under vyre's, with its digits.
fn written_cases() -> Vec<(File, Vec<u8>)> {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../mask-cases.json")).unwrap();
    let under = |rules: Option<Language>, mask: &'static str| {
        cases.iter().map(move |case| {
            let text = |key: &str| case[key].as_str().unwrap();
            let language = rules.unwrap_or_else(|| text("language").parse().unwrap());
            (
                (language, text("source").into()),
                text(mask).bytes().map(|digit| digit - b'0').collect(),
            )
        })
    };
    under(None, "mask").chain(under(Some(Language::Vyre), "vyre_mask")).collect()
}

fn inputs(files: &[File]) -> impl Iterator<Item = Input<'_>> {
    files.iter().map(|(language, source)| Input::from_bytes(*language, source))
}

/// Lexes the files together, and compares each mask and each stripped text with the oracle's.
fn check(lexer: &CommentLexer, files: &[File]) {
    let (mut masks, mut stripped) =
        (vec![Vec::<u8>::new(); files.len()], vec![Vec::<u8>::new(); files.len()]);
    let masking = lexer.mask_each(inputs(files), |piece| {
        masks[piece.file].extend(piece.output.to_vec::<u8>());
        Ok::<_, Error>(())
    });
    masking.unwrap();
    for ((language, source), mask) in files.iter().zip(masks) {
        assert_same(*language, source, &mask, &oracle::mask(*language, source));
    }
    let stripping = lexer.strip_each(inputs(files), |piece| {
        stripped[piece.file].extend(piece.output);
        Ok::<_, Error>(())
    });
    stripping.unwrap();
    for ((language, source), stripped) in files.iter().zip(stripped) {
        assert_same(*language, source, &stripped, &oracle::strip(*language, source));
    }
}

fn assert_same(language: Language, source: &[u8], found: &[u8], expected: &[u8]) {
    if found != expected {
        let at =
            found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
        let near = |bytes: &[u8]| {
            bytes
                .iter()
                .skip(at.saturating_sub(60))
                .take(80)
                .copied()
                .map(|byte| if byte < 3 { b'0' + byte } else { byte })
                .collect::<Vec<_>>()
                .escape_ascii()
                .to_string()
        };
        panic!(
            "{language}, byte {at} of {}\n  source {}\n   found {}\nexpected {}",
            source.len(),
            near(source),
            near(found),
            near(expected)
        );
    }
}

/// Seeded hard inputs; those of the C family come first, so that they share batches.
fn hard_files(seed: u64, count: usize, longest: usize) -> Vec<File> {
    let mut rng = Rng::with_seed(seed);
    let file = |index| {
        let language =
            if index * 4 >= count * 3 { Language::Vyre } else { Language::ALL[rng.usize(..3)] };
        let length = rng.usize(..longest);
        let mut source = oracle::hard_source(&mut rng, length);
        // A file that fills its last tile has no padding between it and the next.
        source.truncate(if rng.bool() { length } else { length / 192 * 192 });
        (language, source)
    };
    (0..count).map(file).collect()
}

#[test]
fn the_oracles_agree_with_the_written_cases() {
    for ((language, source), expected) in written_cases() {
        assert_same(language, &source, &oracle::mask(language, &source), &expected);
    }
}

#[test]
fn written_cases_hold_on_every_device() {
    on_every_device(|device| {
        let lexer = CommentLexer::new(device);
        for ((language, source), expected) in written_cases() {
            assert_same(
                language,
                &source,
                &lexer.mask(language, &source).unwrap().to_vec(),
                &expected,
            );
        }
    });
}

#[test]
fn written_cases_hold_astride_every_edge() {
    // Spaces change no state, so a case slides over a word's, a tile's and a batch's edge.
    let slide = |device: &DeviceRef, edge: usize| {
        let shifted = |((language, source), _): (File, _)| {
            (1..source.len())
                .map(move |cut| (language, [&b" ".repeat(edge - cut)[..], &source].concat()))
        };
        check(
            &CommentLexer::new(device),
            &written_cases().into_iter().flat_map(shifted).collect::<Vec<_>>(),
        );
    };
    slide(&interpreter(Shape { batch_bytes: 32, ..TINY }, 2), 32);
    slide(&cpu(SMALL), 64);
    slide(&cpu(Shape::CPU), 4096);
    on_vulkan(Options { shape: Some(SMALL), ..Options::default() }, |device| slide(device, 64));
    on_vulkan(Options::default(), |device| slide(device, 4096));
}

#[test]
fn cases_hold_amid_text_that_is_skimmed() {
    let suspects = [
        "R\\\n\r\"(\" // a )\" // b",
        "R\"x(\n a \n)x\" \"/*\" // a",
        "x = 1'0 + '\"'; // a",
        "\n#include <a/*b'c> // d",
        "\"a\\\\\" /* \\b \"\\\"*/ '\\''",
    ];
    let written = written_cases().into_iter().map(|(file, _)| file);
    let cases = written
        .filter(|(language, _)| *language != Language::Vyre)
        .chain(suspects.map(|source| (Language::Cpp, source.into())));
    // Each slides over the edge of a word and of a tile, and more tiles follow.
    let calm = b"(    ;\n".repeat(100);
    let placed = |(language, source): File| {
        let cuts = 0..=source.len().min(128);
        let starts = cuts.flat_map(|cut| [128 - cut, 256 - cut]);
        Vec::from_iter(starts.map(|start| (language, [&calm[..start], &source, &calm].concat())))
    };
    let lexer = CommentLexer::new(&cpu(Shape { tile_words: 4, ..Shape::CPU }));
    check(&lexer, &cases.flat_map(placed).collect::<Vec<_>>());
}

#[test]
fn hard_inputs_match_the_oracle_on_the_interpreter() {
    check(&CommentLexer::new(&interpreter(TINY, 2)), &hard_files(1, 300, 600));
    check(&CommentLexer::new(&interpreter(SMALL, 4)), &hard_files(2, 200, 3000));
    check(&CommentLexer::new(&interpreter(Shape::GPU, 32)), &hard_files(3, 40, 8000));
}

#[test]
fn hard_inputs_match_the_oracle_on_the_processor() {
    let narrow = Shape { group_size: 1, tile_words: 12, batch_bytes: 5000, ..TINY };
    // Many edges within each run of tiles, and many runs.
    let short = Shape { tile_words: 3, ..Shape::CPU };
    let shapes = [
        (Shape::CPU, 40_000),
        (narrow, 6000),
        (short, 8000),
        (Shape::GPU, 10_000),
        (SMALL, 3000),
        (TINY, 600),
    ];
    for (seed, (shape, longest)) in (10..).zip(shapes) {
        check(&CommentLexer::new(&cpu(shape)), &hard_files(seed, 1000, longest));
    }
}

#[test]
fn hard_inputs_match_the_oracle_on_vulkan() {
    let shapes = [
        (None, 40_000),
        (Some(Shape::GPU), 10_000),
        (Some(Shape { batch_bytes: 1 << 16, ..TINY }), 1000),
    ];
    for (seed, (shape, longest)) in (4..).zip(shapes) {
        on_vulkan(
            Options { shape, always_stage: shape.is_some(), ..Options::default() },
            |device| {
                check(&CommentLexer::new(device), &hard_files(seed, 1500, longest));
            },
        );
    }
}

/// Inputs on which a lexer that looks back, or searches from each opener, is quadratic or wrong.
fn long_runs(n: usize) -> Vec<File> {
    let around = |head: &str, unit: &str, tail: &str| [head, &unit.repeat(n), tail].concat();
    let distinct = (0..n).map(|i| {
        if i % 2 == 0 {
            format!("R\"{i}(// no){i}\";\n")
        } else {
            format!("/* R\"{i}( */ ){i}\"\"\n")
        }
    });
    let interleaved = (0..n).map(|i| format!("R\"{}( /*a*/ ){i}\" ", i + 1));
    let sources = [
        around("/*", "x", "*/ a"),
        around("\"", "\\", "\"// a \" // b"),
        around("\"\\", "\\", "\"// a \" // b"),
        around("/", "\\\n", "* a *\\\n/ b"),
        around("/", "\\\r\n", "a // b"),
        around("/* *", "\\ \n", "/ a"),
        around("// \\", " ", "\na\nb"),
        around("\\/**/", " ", "\na"),
        around("1", "a", "'b // c"),
        around("#", " ", "include <a//b> // c"),
        around("", "R\"(", "// a"),
        around("", "R\"(", ")\" // a"),
        around("R\"a(", ")\"", ")a\" // a"),
        distinct.collect(),
        interleaved.collect(),
    ];
    [Language::Cpp, Language::Vyre]
        .into_iter()
        .flat_map(|language| sources.clone().map(|source| (language, source.into_bytes())))
        .collect()
}

#[test]
fn long_runs_match_the_oracle() {
    check(&CommentLexer::new(&interpreter(TINY, 1)), &long_runs(301));
    // More than the 65,535 rounds after which lavapipe cuts a loop short, and several batches.
    let shape = Shape { group_size: 8, batch_bytes: 100_000, ..Shape::CPU };
    check(&CommentLexer::new(&cpu(Shape { group_size: 1, ..shape })), &long_runs(140_001));
    on_vulkan(Options { shape: Some(shape), ..Options::default() }, |device| {
        check(&CommentLexer::new(device), &long_runs(140_001));
    });
}

#[test]
fn a_comment_becomes_one_space_but_never_a_splice() {
    let lexer = CommentLexer::new(&interpreter(TINY, 1));
    for (source, expected) in [
        ("a/* b */c // d\ne", "a c  \ne"),
        ("a\\/**/b", "a\\ b"),
        ("a\\/**/\nb", "a\\ \\\n\nb"),
        ("a\\ /**/\t// c\r\nb", "a\\  \t \\\r\n\r\nb"),
        ("\u{feff}#include <a//b> // c", "\u{feff}#include <a//b>  "),
    ] {
        assert_eq!(
            lexer.strip(Language::C, source.as_bytes()).unwrap(),
            expected.as_bytes(),
            "{source:?}"
        );
    }
}

#[test]
fn masks_stay_on_the_device_and_expand_on_request() {
    let files = hard_files(9, 8, 500);
    on_every_device(|device| {
        let lexer = CommentLexer::new(device);
        let batches =
            lexer.upload(files.iter().map(|(language, source)| (*language, &source[..]))).unwrap();
        assert_eq!(batches.len(), 2, "one for each grammar");
        for (batch, mask) in batches.iter().zip(lexer.mask_on_device(&batches).unwrap()) {
            let words = lexer.digits_as_words(&mask).unwrap().to_vec().unwrap();
            let bytes = lexer.digits_as_bytes(&mask).unwrap().read_bytes(0..words.len()).unwrap();
            assert_eq!(words, mask.download().unwrap().to_vec::<u32>());
            for extent in batch.extents() {
                let (language, source) = &files[extent.file];
                assert_same(
                    *language,
                    source,
                    &bytes[extent.bytes.clone()],
                    &oracle::mask(*language, source),
                );
            }
        }
    });
}

#[test]
fn a_reader_that_fails_ends_only_its_own_file() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the disk is gone"))
        }
    }
    let open_comment = [b"/*".as_slice(), &[b'x'; 400]].concat();
    let broken = Input { language: Language::C, reader: Ok(Box::new(open_comment.chain(Broken))) };
    let mut seen = Vec::new();
    let lexer = CommentLexer::new(&interpreter(TINY, 1));
    let result = lexer.mask_each([broken, Input::from_bytes(Language::C, b"a//")], |piece| {
        match piece.ending {
            Ending::Continues => {}
            Ending::Complete => seen.push(piece.output.to_string()),
            Ending::Failed(error) => {
                seen.push(format!("{error} after {}", piece.offset as usize + piece.text.len()))
            }
        }
        Ok::<_, Error>(())
    });
    assert_eq!(result, Ok(()));
    assert_eq!(seen, ["the disk is gone after 402", "021"]);
}
