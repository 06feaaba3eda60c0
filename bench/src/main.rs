//! Jibe's benchmarks. Each row has Jibe, its peer from the same run, and their ratio.

mod command;
mod copy;
mod debugger;
mod highlight;
mod inputs;
#[cfg(feature = "isla")]
mod isla;
mod lend;
mod machine;
mod mask;
mod measure;
mod optimiser;
mod plans;
mod processor;
mod programs;
mod scalar;
mod shader;
mod sweep;
mod text;
mod visitors;
#[cfg(feature = "vyre")]
mod vyre;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Arguments {
    /// The groups to run [default: all]
    groups: Vec<Group>,
    /// A folder of real C and C++ headers
    #[arg(long, default_value = "/usr/include")]
    headers: PathBuf,
    /// How many MiB of input the `mask`, `tokens` and `processor` groups get; give a GPU 4096
    #[arg(long, default_value_t = 64)]
    mib: usize,
    /// The RISC-V model that the `text` group reads
    #[arg(long, default_value = "../shared/corpus/isla-riscv32-2020.ir")]
    model: PathBuf,
    /// The RISC-V model that the `visitors` group reads
    #[arg(long, default_value = "../shared/corpus/isla-riscv32-2021.ir")]
    visited_model: PathBuf,
    /// The folder of models that the `optimiser` and `machine` groups read
    #[arg(long, default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// A `jibe` whose interpreter has no hooks, for the `debugger` group to compare with
    #[arg(long, value_name = "JIBE")]
    without_hooks: Option<PathBuf>,
    #[arg(long, hide = true)]
    only_read: Option<text::Reader>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    /// The mask with its data on the device, beside a copy shader and vyre-libs' kernel
    Mask,
    /// The mask as machine code on one core and on all, beside a table DFA and a memchr skipper
    Processor,
    /// Library calls from host memory to host memory, beside the scalar oracle
    Library,
    /// The whole `jibe` command on real files, beside `grep`
    Command,
    /// The whole command on huge and hostile files: results, time, growth and memory
    Scale,
    /// The CUDA tokenizer on one core, beside Monarch and syntect, and on very long lines
    Highlight,
    /// The CUDA tokenizer with its text on the Vulkan device, beside the processor
    Tokens,
    /// Parsing, checking, printing and running a Jib file, beside isla-lib
    Text,
    /// Visitors on a Jib file, beside Sail's design on `Rc` trees
    Visitors,
    /// The query-plan example, beside DataFusion's `TreeNode`
    Plans,
    /// `-O` on real models and at ten times their size, and folding beside `mlir-opt-19`
    Optimiser,
    /// Lending Rust values, beside vulkano, encase and `memcpy`
    Lend,
    /// Programs that Sail compiled, beside its C back end
    Programs,
    /// The programs of `bench/guest` on each RISC-V model, beside sail-riscv's C emulator
    Machine,
    /// Each RISC-V decoder on all 2^32 words, checked against known counts, beside Sail's C
    Sweep,
    /// A million random words through two decoders, checked against the plain interpreter
    Payloads,
    /// The source map of a RISC-V model, and a run with breakpoints beside one without a debugger
    Debugger,
}

fn main() -> Result<()> {
    let Arguments { groups, headers, mib, model, visited_model, corpus, without_hooks, only_read } =
        Arguments::parse();
    if let Some(reader) = only_read {
        return reader.read(&std::fs::read_to_string(model)?);
    }
    for group in if groups.is_empty() { Group::value_variants() } else { &groups } {
        match group {
            Group::Mask => mask::on_device(&headers, mib << 20)?,
            Group::Processor => processor::beside_scalar_lexers(&headers, mib << 20)?,
            Group::Library => mask::from_host(&headers)?,
            Group::Command => command::real_files(&headers)?,
            Group::Scale => command::hostile_files()?,
            Group::Highlight => highlight::on_one_core(&headers)?,
            Group::Tokens => highlight::on_device(&headers, mib << 20)?,
            Group::Text => text::model(&model)?,
            Group::Visitors => visitors::model(&visited_model)?,
            Group::Plans => plans::to_a_fixpoint()?,
            Group::Optimiser => optimiser::all(&corpus)?,
            Group::Lend => lend::speeds()?,
            Group::Programs => programs::whole_commands(&corpus)?,
            Group::Sweep => sweep::decoders(&corpus)?,
            Group::Debugger => debugger::all(&corpus, without_hooks.as_deref())?,
            Group::Payloads => sweep::payloads(&corpus)?,
            Group::Machine => machine::guests(&corpus)?,
        }
    }
    Ok(())
}
