//! Reading, checking, printing and running a Jib file.

use std::fmt::Write;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use clap::ValueEnum;
use jibe::interp::{Engine, Model, Value};
use jibe::ir::{Context, ModuleId, parse, verify};

use crate::measure::{Work, best_times, heading, time_row};

/// Decodes so many times in each timed round, so that a row's milliseconds are µs for each call.
const DECODES: usize = 1000;

/// Who parses a file in a process of its own, so that its peak memory can be read.
#[derive(Clone, Copy, ValueEnum)]
pub enum Reader {
    Jibe,
    #[cfg(feature = "isla")]
    Isla,
}

impl Reader {
    pub fn read(self, text: &str) -> Result<()> {
        match self {
            Self::Jibe => parsed(text).map(drop),
            #[cfg(feature = "isla")]
            Self::Isla => crate::isla::parse(text),
        }
    }

    /// Beyond that of a run on a file with one line, which is mostly the benchmark's libraries.
    fn peak_megabytes(self, path: &Path) -> Result<f64> {
        let least = tempfile::NamedTempFile::new()?;
        std::fs::write(&least, "register zr : %bool")?;
        Ok(self.process_megabytes(path)? - self.process_megabytes(least.path())?)
    }

    fn process_megabytes(self, path: &Path) -> Result<f64> {
        let name = self.to_possible_value().context("no name")?;
        let mut time = Command::new("time");
        time.args(["-f", "%M"]).arg(std::env::current_exe()?);
        let output = time.args(["--only-read", name.get_name(), "--model"]).arg(path).output()?;
        ensure!(output.status.success(), "cannot read {}", path.display());
        Ok(String::from_utf8(output.stderr)?.trim().parse::<f64>()? * 1024.0 / 1e6)
    }
}

pub fn parsed(text: &str) -> Result<(Context, ModuleId)> {
    let mut cx = Context::default();
    let module = parse(&mut cx, text)?.module;
    Ok((cx, module))
}

/// Parsing, checking and printing; the last two include the first.
fn stages(text: &str) -> [Work<'_>; 3] {
    [
        Box::new(move || Reader::Jibe.read(text)),
        Box::new(move || parsed(text).and_then(|(cx, module)| Ok(verify(&cx, module)?))),
        Box::new(move || {
            let (cx, module) = parsed(text)?;
            Ok(write!(black_box(String::new()), "{}", cx.display(module).with_locations())?)
        }),
    ]
}

/// Repeats each function, with new names for it and for those of its locals that end in `_l#N`.
pub fn enlarged(text: &str, times: u32) -> String {
    let mut larger = text.to_owned();
    let is_own = |part: &&str| part.starts_with("fn ") || part.starts_with("val ");
    for copy in 1..times {
        for definition in text.split("\n\n").filter(is_own) {
            let renamed = definition.replacen(" z", &format!(" zcopy{copy}_"), 1);
            larger += "\n\n";
            larger += &renamed.replace("_lz3", &format!("_l{copy}z3"));
        }
    }
    larger
}

pub fn model(path: &Path) -> Result<()> {
    let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    let (larger, larger_file) = (enlarged(&text, 10), tempfile::NamedTempFile::new()?);
    std::fs::write(&larger_file, &larger)?;
    let growth = format!("{:.1} times the text", larger.len() as f64 / text.len() as f64);
    let memory_row = |work: &str, own: f64, peer: &str, peers: f64| {
        println!("| {work} | {own:.1} MB | {peer} | {peers:.1} MB | {:.2} |", peers / own);
    };

    heading("A Jib file");
    let mut works: Vec<_> = stages(&text).into_iter().chain(stages(&larger)).collect();
    #[cfg(feature = "isla")]
    works.push(Box::new(|| Reader::Isla.read(&text)));
    let seconds = best_times(&mut works)?;
    let peak = Reader::Jibe.peak_megabytes(path)?;
    time_row("parse and check", seconds[1], "the parse", seconds[0]);
    time_row("parse and print", seconds[2], "the parse", seconds[0]);
    for (index, stage) in ["parse", "parse and check", "parse and print"].into_iter().enumerate() {
        time_row(stage, seconds[index], &growth, seconds[index + 3]);
    }
    memory_row("parse", peak, &growth, Reader::Jibe.peak_megabytes(larger_file.path())?);
    #[cfg(feature = "isla")]
    {
        time_row("parse", seconds[0], "isla-lib", seconds[6]);
        memory_row("parse", peak, "isla-lib", Reader::Isla.peak_megabytes(path)?);
    }
    decodes(&text)
}

fn decodes(text: &str) -> Result<()> {
    let (cx, module) = parsed(text)?;
    let mut model = Model::new(cx, module)?;
    model.start()?;
    for (name, word) in [("lui", 0x1234_50B7_u32), ("addi", 0x0050_0093), ("mret", 0x3020_0073)] {
        let work = format!("{DECODES} decodes of `{name}`");
        let own: Work<'_> = Box::new(|| {
            let word = [Value::Bits(32, word.into())];
            Ok((0..DECODES).try_for_each(|_| model.call("decode", &word).map(drop))?)
        });
        #[cfg(feature = "isla")]
        crate::isla::with_decoder(text, |decode| {
            let peer = Box::new(|| (0..DECODES).try_for_each(|_| decode(word)));
            let seconds = best_times(&mut [own, peer])?;
            time_row(&work, seconds[0], "isla-lib", seconds[1]);
            Ok(())
        })?;
        #[cfg(not(feature = "isla"))]
        println!("| {work} | {:.2} ms | | | |", best_times(&mut [own])?[0] * 1e3);
    }
    Ok(())
}
