//! Rust types beside those of a module.

use jibe::explore::sweep::Evaluator;
use jibe::interp::{Model, Setup};
use jibe::ir::{Context, ModuleId, parse};
use jibe::passes::lower::{Effort, Outcome, Subject};

use super::*;
use crate::support::{corpus, cpu};

fn parsed(text: &str) -> (Context, ModuleId) {
    let mut cx = Context::default();
    let module = parse(&mut cx, text).unwrap().module;
    (cx, module)
}

/// It doubles `wide` in the first element.
fn kernel(fields: &str) -> Source {
    let (mut cx, module) = parsed(&format!(
        "jib 1 struct Theirs {{{fields}}} val bump: (&(%vec(%struct Theirs))) -> %unit
        fn bump(all) {{
          var one: %struct Theirs;
          one = $load(all, 0x00000000);
          one.wide = one.wide + one.wide;
          $store(all, 0x00000000, one);
          return ();
        }}"
    ));
    Source { entry: cx.ident("bump"), cx, module, group_size: 1 }
}

#[test]
fn a_kernel_in_jib_has_its_own_order_of_fields() {
    on_every_device(|device| {
        let double =
            JibKernel::new(device, kernel("first: %bool, last: %bool, wide: %bv64")).unwrap();
        let values = |wide| {
            [
                Padded { first: true, wide, last: false },
                Padded { first: false, wide: 5, last: true },
            ]
        };
        let mut lent = values(1 << 40);
        double.lend_mut(1, &mut lent).unwrap();
        assert_eq!(lent, values(1 << 41));
        assert!(double.lend(1, &lent).unwrap_err().to_string().contains("only to read"));
        assert!(double.lend_mut(1, &mut []).unwrap_err().to_string().contains("out of range"));
    });
}

#[test]
fn a_mismatch_has_its_path_and_both_types() {
    for (fields, expected) in [
        ("first: %bool, wide: %bv64", "`Padded.last`: Rust has %bool, and the module has nothing"),
        (
            "first: %bool, last: %bool, wide: %bv32",
            "`Padded.wide`: Rust has %bv64, and the module has %bv32",
        ),
        (
            "first: %bool, last: %bool, wide: %bv64, more: %i",
            "`Padded.more`: Rust has nothing, and the module has %i",
        ),
    ] {
        let error =
            JibKernel::<Padded>::new(&cpu(jibe_kernel::Shape::CPU), kernel(fields)).err().unwrap();
        assert_eq!(error.to_string(), format!("the types differ at {expected}"));
    }
}

fn decoder(text: &str, setup: &Setup) -> Evaluator {
    let (cx, module) = parsed(text);
    Evaluator::new(
        Subject::new(Model::new(cx, module).unwrap(), setup, "decode", Effort::Full).unwrap(),
    )
    .unwrap()
}

#[test]
fn an_enum_receives_what_a_decoder_gives() {
    #[derive(Lend, PartialEq, Debug)]
    #[lend(crate = "jibe_kernel")]
    enum Instruction {
        Fadd(Bits<5>),
        Illegal(u32),
        Mul { destination: Bits<5> },
    }
    let setup = Setup { calls: vec!["init_model(\"\")".to_owned()], ..Setup::default() };
    let decode = decoder(include_str!("../../../../examples/today.ir"), &setup);
    on_every_device(|device| {
        let expected = [Instruction::Mul { destination: Bits::new(2) }, Instruction::Illegal(0x13)];
        assert_eq!(
            decode.receive(device, &[0x0220_8133u32, 0x13]).unwrap(),
            expected.map(Ok::<_, Outcome>)
        );
    });
    let error = decode.receive::<Shape>(&cpu(jibe_kernel::Shape::CPU), &[0u32]).unwrap_err();
    assert!(
        error.to_string().contains("`Shape.Dot`: Rust has %unit, and the module has nothing"),
        "{error}"
    );
}

#[test]
fn an_enum_takes_a_few_instructions_of_a_published_model() {
    #[derive(Lend, PartialEq, Debug)]
    #[lend(crate = "jibe_kernel")]
    enum Ast {
        Itype { immediate: Bits<12>, source: Bits<5>, destination: Bits<5>, operation: Operation },
        RiscvJal(Bits<21>, Bits<5>),
        Other,
    }
    #[derive(Lend, PartialEq, Debug)]
    #[lend(crate = "jibe_kernel")]
    enum Operation {
        RiscvXori,
        RiscvAddi,
        Other,
    }
    let Some(corpus) = corpus() else { return };
    let decode = decoder(
        &std::fs::read_to_string(corpus.join("isla-riscv32-2021.ir")).unwrap(),
        &Setup::default(),
    );
    let [source, destination] = [0, 1].map(Bits::new);
    let itype = |operation| Ast::Itype { immediate: Bits::new(5), source, destination, operation };
    let expected = [
        itype(Operation::RiscvAddi),
        itype(Operation::Other),
        Ast::RiscvJal(Bits::new(8), destination),
        Ast::Other,
    ];
    let words = [0x0050_0093u32, 0x0050_7093, 0x0080_00EF, 0x0000_0073];
    assert_eq!(
        decode.receive(&cpu(jibe_kernel::Shape::CPU), &words).unwrap(),
        expected.map(Ok::<_, Outcome>)
    );
}
