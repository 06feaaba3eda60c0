//! Language definitions, their tokenizers, and the commands that use them.

mod builtin;
mod command;
mod definitions;
mod devices;
mod monaco;

use std::ops::Range;

use jibe::kernel::Shape;
use jibe::lexers::syntax::{ClassId, Definition, Registry, Tokenizer, spans};

use crate::support::cpu;

fn tokenizer(definition: &Definition) -> Tokenizer {
    Tokenizer::new(&cpu(Shape::CPU), &definition.compile().unwrap()).unwrap()
}

fn parse(json: &str) -> Definition {
    Registry::default().parse("t", json).unwrap()
}

/// The text, with each token that has a class as `‹class text›`, less the postfix.
fn marked(tokenizer: &Tokenizer, text: &str) -> String {
    let tokens = tokenizer.tokenize(text.as_bytes()).unwrap();
    let mark = |(bytes, class): (Range<usize>, ClassId)| match tokenizer.grammar()[class]
        .rsplit_once('.')
    {
        Some((class, _)) => format!("‹{class} {}›", &text[bytes]),
        None => text[bytes].to_owned(),
    };
    spans(&tokens, text.len()).map(mark).collect()
}

/// The text of what [`marked`] gives.
fn unmarked(marked: &str) -> String {
    let text = |part: &str| {
        part.split_once('›').map_or(part.to_owned(), |(token, rest)| {
            format!("{}{rest}", token.split_once(' ').unwrap().1)
        })
    };
    marked.split('‹').map(text).collect()
}

fn check(tokenizer: &Tokenizer, expected: &str) {
    assert_eq!(marked(tokenizer, &unmarked(expected)), expected);
}
