//! The comment mask as machine code, beside lexers that were written by hand.

use std::num::NonZero;
use std::path::Path;

use anyhow::{Result, ensure};
use jibe::cpu::Processor;
use jibe::lexers::{CommentLexer, Language, oracle};

use crate::inputs;
use crate::measure::{Work, best_times, heading, speed_row};
use crate::scalar::{Dfa, skip};

pub fn beside_scalar_lexers(headers: &Path, size: usize) -> Result<()> {
    let all_cores = Processor::default();
    let one_core = Processor { threads: NonZero::<usize>::MIN, ..all_cores };
    let lexers = [CommentLexer::new(&one_core.open()?), CommentLexer::new(&all_cores.open()?)];
    let real = inputs::headers(headers, size)?.concat();
    let dense = oracle::dense_delimiters(&mut fastrand::Rng::with_seed(1), size);
    let dfa = Dfa::new();

    heading(&format!("{} MiB in memory, on the processor", size >> 20));
    for (name, text) in [("headers", &real), ("dense delimiters", &dense)] {
        let mut works = vec![peer(text, |text, digits| dfa.mask(text, digits))?, peer(text, skip)?];
        let languages = [Language::Cpp, Language::C, Language::Vyre];
        for language in languages {
            let expected = oracle::mask(language, text);
            for lexer in &lexers {
                works.push(resident(lexer, language, text, &expected)?);
            }
        }
        let speeds = best_times(&mut works)?.into_iter().map(|seconds| size as f64 / seconds);
        let speeds = Vec::from_iter(speeds);
        let (&[table, skipper], own) = speeds.split_first_chunk().expect("two peers were added");
        for (language, &[one, all]) in languages.iter().zip(own.as_chunks().0) {
            let work = format!("{language}, {name}");
            speed_row(&format!("{work}, one core"), one, "table DFA", table);
            speed_row(&format!("{work}, one core"), one, "memchr skipper", skipper);
            speed_row(&format!("{work}, {} cores", all_cores.threads), all, "Jibe on one", one);
        }
    }
    Ok(())
}

fn peer<'a>(text: &'a [u8], mask: impl Fn(&[u8], &mut [u8]) + 'a) -> Result<Work<'a>> {
    let mut digits = vec![u8::MAX; text.len()];
    mask(text, &mut digits);
    ensure!(digits == oracle::mask(Language::Vyre, text), "a peer's mask is wrong");
    Ok(Box::new(move || {
        mask(text, std::hint::black_box(&mut digits));
        Ok(())
    }))
}

fn resident<'a>(
    lexer: &'a CommentLexer,
    language: Language,
    text: &[u8],
    expected: &[u8],
) -> Result<Work<'a>> {
    let (batches, mut digits) = (lexer.upload([(language, text)])?, Vec::<u8>::new());
    for (batch, mask) in batches.iter().zip(lexer.mask_on_device(&batches)?) {
        digits.extend(mask.download()?.of_extent(&batch.extents()[0]).to_vec::<u8>());
    }
    ensure!(digits == expected, "a mask is wrong");
    Ok(Box::new(move || Ok(lexer.mask_on_device(&batches).map(drop)?)))
}
