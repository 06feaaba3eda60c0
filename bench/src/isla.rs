//! isla-lib, as a peer.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use isla_lib::bitvector::BV;
use isla_lib::bitvector::b64::B64;
use isla_lib::config::{ISAConfig, Tool};
use isla_lib::executor::{LocalFrame, TaskState, start_single};
use isla_lib::init::initialize_architecture;
use isla_lib::ir::{AssertionMode, Def, Symtab, Val};
use isla_lib::{ir_parser::IrParser, lexer::Lexer};

fn definitions(text: &str) -> Result<Vec<Def<String, B64>>> {
    IrParser::new().parse(Lexer::new(text)).map_err(|error| anyhow!("isla-lib: {error}"))
}

/// Parses, and interns the names, as Jibe's parser does.
pub fn parse(text: &str) -> Result<()> {
    std::hint::black_box(Symtab::new().intern_defs(&definitions(text)?));
    Ok(())
}

/// Sets the model up, and lends a function that decodes one word.
pub fn with_decoder(
    text: &str,
    work: impl FnOnce(&dyn Fn(u32) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let (definitions, mut symtab) = (definitions(text)?, Symtab::new());
    let mut interned = symtab.intern_defs(&definitions);
    let decode = symtab.get("zdecode").context("the model has no `decode`")?;
    let no_tool = || Tool { executable: Default::default(), options: Vec::new() };
    // A decoder reads none of this.
    let config = ISAConfig {
        pc: decode,
        ifetch_read_kind: decode,
        read_exclusives: Vec::new(),
        write_exclusives: Vec::new(),
        event_sets: Default::default(),
        assembler: no_tool(),
        objdump: no_tool(),
        linker: no_tool(),
        barriers: Default::default(),
        page_table_base: 0,
        page_size: 0,
        s2_page_table_base: 0,
        s2_page_size: 0,
        thread_base: 0,
        thread_top: 0,
        thread_stride: 0,
        symbolic_addr_base: 0,
        symbolic_addr_stride: 0,
        default_registers: Default::default(),
        reset_registers: Default::default(),
        register_renames: Default::default(),
        ignored_registers: Default::default(),
        probes: Default::default(),
    };
    let model = initialize_architecture(&mut interned, symtab, &config, AssertionMode::Optimistic);
    let (parameters, _, body) = model.shared_state.functions.get(&decode).context("no body")?;
    let state = TaskState::new();
    work(&|word| {
        let mut frame =
            LocalFrame::new(decode, parameters, Some(&[Val::Bits(B64::from_u32(word))]), body);
        let task = frame.add_lets(&model.lets).add_regs(&model.regs).task(0, &state);
        let decoded = AtomicBool::new(false);
        start_single(task, &model.shared_state, &decoded, &|_, _, result, _, _, decoded| {
            decoded.store(matches!(result, Ok((Val::Ctor(..), _))), Ordering::Relaxed);
        });
        ensure!(decoded.into_inner(), "isla-lib did not decode {word:#x}");
        Ok(())
    })
}
