//! The decoders of published models, and one with today's shapes. The benchmarks sweep all 2^32 words.

use jibe::explore::sweep::{Comparison, Evaluator};
use jibe::interp::{Engine, Value};

use super::differential::interpret;
use super::*;
use crate::support::corpus;

const RV64: &str = "pyd-rv64-2023.ir";

fn published(file: &str) -> Option<String> {
    Some(std::fs::read_to_string(corpus()?.join(file)).unwrap())
}

fn pairs(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

fn matching(pattern: &str) -> Options<'static> {
    let inputs = Inputs { pattern: Some(pattern.parse().unwrap()), ..Inputs::default() };
    Options { inputs, ..Options::default() }
}

#[test]
fn the_compressed_decoder_has_its_known_counts() {
    let Some(text) = published("isla-riscv32-2021.ir") else { return };
    let subject = Subject::new(model(&text), &Setup::default(), "decodeCompressed", Effort::Full);
    let sweep = Sweep::new(subject.unwrap(), Detail::Constructor).unwrap();
    on_three_devices(|device| {
        assert_eq!(
            counts(&sweep, &sweep.run(device, &Options::default()).unwrap()).replace("C_", ""),
            "ILLEGAL 36563, JAL 2048, LW 2048, J 2048, SW 2048, BEQZ 2048, SWSP 2048, BNEZ 2048, \
             ADDI4SPN 2040, LI 1984, LWSP 1984, ADDI 1953, LUI 1890, SLLI 961, MV 961, ADD 961, \
             ANDI 512, SRLI 504, SRAI 504, SUB 64, XOR 64, OR 64, AND 64, ADDI16SP 63, JR 31, \
             JALR 31, NOP 1, EBREAK 1"
        );
    });
}

#[test]
fn each_decoder_gives_the_base_instructions_their_share() {
    for (file, function, stubs) in [
        ("isla-riscv32-2020.ir", "decode", &[][..]),
        ("isla-riscv32-2021.ir", "decode", &[]),
        ("isla-riscv64-2023.ir", "decode", &[]),
        (RV64, "ext_decode", &[("sys_enable_zfinx", "false")]),
    ] {
        let Some(text) = published(file) else { return };
        let setup = Setup { stubs: pairs(stubs), ..Setup::default() };
        let subject = Subject::new(model(&text), &setup, function, Effort::Full).unwrap();
        let sweep = Sweep::new(subject, Detail::Constructor).unwrap();
        // With rd and rs1 fixed, each has 2^-10 of its words.
        let options = matching("???????_?????_00011_???_00101_???????");
        on_fast_devices(|device| {
            let found = format!(" {},", counts(&sweep, &sweep.run(device, &options).unwrap()));
            let shares = [("UTYPE", 1 << 26), ("RISCV_JAL", 1 << 25), ("RISCV_JALR", 1 << 22)];
            let more = [("BTYPE", 6 << 22), ("ITYPE", 6 << 22), ("RTYPE", 10 << 15)];
            for (name, words) in shares.into_iter().chain(more) {
                assert!(
                    found.contains(&format!(" {name} {},", words >> 10)),
                    "{file}: {name}: {found}"
                );
            }
        });
    }
}

#[test]
fn the_failure_in_a_decoder_is_a_row() {
    let Some(text) = published(RV64) else { return };
    let settings =
        pairs(&[("misa", "0x8000000000000028"), ("mstatus", "0x2000"), ("cur_privilege", "User")]);
    let setup =
        Setup { stubs: pairs(&[("sys_enable_zfinx", "false")]), settings, calls: Vec::new() };
    let subject = Subject::new(model(&text), &setup, "ext_decode", Effort::Full).unwrap();
    let sweep = Sweep::new(subject, Detail::Constructor).unwrap();
    let tally = sweep.run(&cpu(Shape::CPU), &within(0, 1 << 16)).unwrap();
    let Outcome::Failed { place, .. } = &tally.rows[0].result else {
        panic!("{}", counts(&sweep, &tally))
    };
    assert!(place.contains(".sail:"), "{place}");

    let mut reference = model(&text);
    setup.apply(&mut reference).unwrap();
    let arguments = sweep.subject().arguments(&tally.rows[0].first).unwrap();
    assert!(reference.call("ext_decode", &arguments).unwrap_err().to_string().contains(place));
}

#[test]
fn a_recursive_guard_a_vector_and_a_throw_are_swept() {
    let text = include_str!("../../../../examples/today.ir");
    let setup = Setup { calls: vec![r#"init_model("")"#.to_owned()], ..Setup::default() };
    let sweep = Sweep::new(
        Subject::new(model(text), &setup, "decode", Effort::Full).unwrap(),
        Detail::Constructor,
    )
    .unwrap();
    on_three_devices(|device| {
        assert_eq!(
            counts(&sweep, &sweep.run(device, &within(0, 1 << 12)).unwrap()),
            "ILLEGAL 4001, MUL 32, throws Error_reserved at today.sail:27.17-27.41 32, FADD 31"
        );
    });
}

#[test]
fn two_years_of_a_decoder_are_equal_until_a_bit_changes() {
    let (Some(old), Some(new)) =
        (published("isla-riscv32-2020.ir"), published("isla-riscv32-2021.ir"))
    else {
        return;
    };
    let setup = Setup {
        settings: pairs(&[("misa", "0x40141125"), ("mstatus", "0x2000")]),
        ..Setup::default()
    };
    let compare = |new: &str| {
        let sides = [(&*old, Effort::WithoutTrees), (new, Effort::Full)];
        Comparison::new(
            sides
                .map(|(text, effort)| Subject::new(model(text), &setup, "decode", effort).unwrap()),
        )
        .unwrap()
    };
    // The first test of JALR's opcode in the decoder.
    let start = new.find("fn zencdec_backwards(").unwrap();
    let planted = new[..start].to_owned() + &new[start..].replacen("0b1100111", "0b1110111", 1);
    let (same, mut changed) = (compare(&new), compare(&planted));
    let options = matching("???????_0000?_0000?_???_0000?_???????");
    on_fast_devices(|device| {
        assert_eq!(same.run(device, &options).unwrap().first(), None);
        let tally = changed.run(device, &options).unwrap();
        assert_eq!(
            Vec::from_iter(tally.rows.iter().map(|row| (row.count, &row.first))),
            [(1024, &0x67u8.into()), (1024, &0x77u8.into())]
        );
    });
    let [left, right] = changed.difference_at(&0x67u8.into()).unwrap().unwrap();
    assert_eq!(changed.subjects()[0].show(&left), "RISCV_JALR(0x000, 0b00000, 0b00000)");
    assert_eq!(changed.subjects()[1].show(&right), "ILLEGAL(0x00000067)");
}

/// The benchmarks try a million.
#[test]
fn random_words_have_the_payloads_that_the_interpreter_gives() {
    let Some(text) = published("isla-riscv32-2021.ir") else { return };
    let setup = Setup {
        settings: pairs(&[("misa", "0x40141125"), ("mstatus", "0x2000")]),
        ..Setup::default()
    };
    let evaluator =
        Evaluator::new(Subject::new(model(&text), &setup, "decode", Effort::Full).unwrap())
            .unwrap();
    let (mut reference, mut rng) = (model(&text), fastrand::Rng::with_seed(1));
    setup.apply(&mut reference).unwrap();
    let words = Vec::from_iter((0..20_000).map(|_| rng.u32(..) | 3));
    let inputs = Vec::from_iter(words.iter().copied().map(BigUint::from));
    let decode = |word: u32| interpret(&mut reference, "decode", &[Value::Bits(32, word.into())]);
    let expected = Vec::from_iter(words.into_iter().map(decode));
    on_fast_devices(|device| {
        for (outcome, expected) in evaluator.run(device, &inputs).unwrap().iter().zip(&expected) {
            assert_eq!(evaluator.subject().show(outcome), *expected);
        }
    });
}
