//! The CUDA tokenizer: on one core from host memory to host memory, and with its text on a device.

use std::hint::black_box;
use std::num::NonZero;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jibe::cpu::Processor;
use jibe::lexers::syntax::{Definition, Tokenizer};

use crate::inputs;
use crate::measure::{best_of, heading, speed_row, timed};

const FILES: usize = 1000;
const MOST_ON_DEVICE: usize = 512 << 20;
const LINE_BYTES: usize = 64 << 20;

pub fn on_one_core(headers: &Path) -> Result<()> {
    let cuda = Definition::cuda();
    let device = Processor { threads: NonZero::<usize>::MIN, ..Processor::default() }.open()?;
    let tokenizer = Tokenizer::new(&device, &cuda.compile()?)?;
    let speed = |files: &[&[u8]]| {
        let work = timed(|| Ok(_ = black_box(tokenizer.tokenize_all(files)?)));
        let bytes: usize = files.iter().map(|file| file.len()).sum();
        best_of(5, &mut [work]).map(|seconds| bytes as f64 / seconds[0])
    };

    let mut paths = inputs::shuffled_paths(headers)?;
    paths.truncate(FILES);
    let files = paths.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let (text, ordinary) =
        (files.concat(), speed(&Vec::from_iter(files.iter().map(Vec::as_slice)))?);

    let definition = tempfile::NamedTempFile::new()?;
    std::fs::write(&definition, cuda.to_json().to_string())?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/monarch.mjs");
    let mut node = Command::new("node");
    let output = node.args([script, "time"]).arg(definition.path()).args(&paths).output();
    let output = output.context("cannot run node")?;
    ensure!(output.status.success(), "Monarch failed; JIBE_MONACO must name `monaco-editor`");
    let seconds: f64 = String::from_utf8(output.stdout)?.trim().parse()?;

    heading(&format!("{} bytes of headers on {}", text.len(), device.name()));
    speed_row("headers", ordinary, "Monarch", text.len() as f64 / seconds);
    #[cfg(feature = "syntect")]
    speed_row("headers", ordinary, "syntect", syntects_speed(&files[..files.len().div_ceil(10)])?);
    // Without slashes and quotes, no comment or literal takes the rest of the line.
    let code = Vec::from_iter(text.iter().copied().filter(|byte| !b"\r\n/'\"".contains(byte)));
    for (work, opener) in [("code", ""), ("a comment", "/*"), ("an unclosed string", "\"")] {
        let line = opener.bytes().chain(code.iter().copied().cycle()).take(LINE_BYTES);
        let own = speed(&[&Vec::from_iter(line)])?;
        speed_row(&format!("a 64 MiB line of {work}"), own, "Jibe on the headers", ordinary);
    }
    Ok(())
}

/// Parsing alone, with no theme, by the C++ grammar that it comes with.
#[cfg(feature = "syntect")]
fn syntects_speed(files: &[Vec<u8>]) -> Result<f64> {
    use syntect::parsing::{ParseState, SyntaxSet};

    let syntaxes = SyntaxSet::load_defaults_newlines();
    let cpp = syntaxes.find_syntax_by_extension("cpp").context("syntect has no C++")?;
    let texts = Vec::from_iter(files.iter().map(|file| String::from_utf8_lossy(file)));
    let parse = || {
        for text in &texts {
            let mut state = ParseState::new(cpp);
            for line in text.split_inclusive('\n') {
                black_box(state.parse_line(line, &syntaxes)?);
            }
        }
        Ok(())
    };
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    Ok(bytes as f64 / best_of(3, &mut [timed(parse)])?[0])
}

/// Each result is checked against the processor's.
pub fn on_device(headers: &Path, size: usize) -> Result<()> {
    let grammar = Definition::cuda().compile()?;
    let device = jibe::vulkan::open(&Default::default())?;
    let own = Tokenizer::new(&device, &grammar)?;
    let processor = Tokenizer::new(&Processor::default().open()?, &grammar)?;
    let files = inputs::headers(headers, size.min(MOST_ON_DEVICE))?;
    let files = Vec::from_iter(files.iter().map(Vec::as_slice));
    let text = own.upload(&files)?;
    let tokens = own.tokenize_on_device(&text)?.download()?;
    ensure!(tokens == processor.tokenize_all(&files)?, "the devices give different tokens");

    let works = &mut [
        timed(|| Ok(own.tokenize_on_device(&text).and_then(|_tokens| device.finish())?)),
        timed(|| Ok(_ = black_box(own.tokenize_all(&files)?))),
        timed(|| Ok(_ = black_box(processor.tokenize_all(&files)?))),
    ];
    let bytes: usize = files.iter().map(|file| file.len()).sum();
    let speeds = Vec::from_iter(best_of(3, works)?.iter().map(|seconds| bytes as f64 / seconds));
    heading(&format!("{} MiB of headers on {}", bytes >> 20, device.name()));
    speed_row("on the device", speeds[0], "Jibe on all cores", speeds[2]);
    speed_row("from host to host", speeds[1], "Jibe on all cores", speeds[2]);
    Ok(())
}
