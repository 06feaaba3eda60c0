//! Tiles, batches and devices change no token.

use jibe::lexers::oracle::hard_source;
use jibe::lexers::syntax::{ClassId, Definition, LineState, Token, Tokenizer, spans};

use super::{parse, tokenizer};
use crate::support::{SMALL, TINY, cpu, interpreter, on_every_device};

#[test]
fn all_devices_agree_on_random_input() {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut files = Vec::from_iter((0..24).map(|index| hard_source(&mut rng, index * index)));
    files.push(std::iter::repeat_with(|| rng.u8(..)).take(2000).collect());
    files.push(format!("R\"end(\n{})end\" x", "/* \" )en\n".repeat(1200)).into());
    files.push(r#""""#.repeat(4500).into());
    let files = Vec::from_iter(files.iter().map(Vec::as_slice));

    let whole = tokenizer(&Definition::cuda());
    let expected = Vec::from_iter(files.iter().map(|file| whole.tokenize(file).unwrap()));
    let test = |device: &_| {
        let tokenizer = Tokenizer::new(device, whole.grammar()).unwrap();
        assert!(tokenizer.tokenize_all(&files).unwrap() == expected);
        let text = tokenizer.upload(&files[..12]).unwrap();
        assert!(tokenizer.tokenize_on_device(&text).unwrap().download().unwrap() == expected[..12]);
    };
    on_every_device(test);
    [cpu(TINY), cpu(SMALL), interpreter(TINY, 2)].iter().for_each(test);
}

#[test]
fn resuming_line_by_line_gives_the_classes_of_the_whole() {
    let cuda = tokenizer(&Definition::cuda());
    let classes = |tokens: &[Token], length| {
        Vec::from_iter(spans(tokens, length).flat_map(|(bytes, class)| bytes.map(move |_| class)))
    };
    let text = "R\"x(\n)\"\n)x\" /*\n\n*/ // \\\n\nint";
    let (mut state, mut by_line) = (LineState::default(), Vec::new());
    for line in text.split('\n') {
        by_line.extend(classes(&cuda.resume(&mut state, line.as_bytes()).unwrap(), line.len()));
        by_line.push(ClassId::EMPTY);
    }
    assert_eq!(
        by_line[..text.len()],
        classes(&cuda.tokenize(text.as_bytes()).unwrap(), text.len())
    );
    assert_eq!(state, LineState::default());
}

/// Backtracking would take 10¹³ steps on this line, and no guess about the pairs is ever confirmed.
#[test]
fn a_scan_that_fails_again_and_again_ends() {
    let rules = r#"{"tokenizer": {"r": [["a*b", "long"], ["a", "short"], ["cc", "pair"]]}}"#;
    let (tokenizer, run) = (tokenizer(&parse(rules)), 1 << 22);
    let text = format!("{0}\n{0}b{1}", "a".repeat(run), "c".repeat(run + 1));
    let tokens = tokenizer.tokenize(text.as_bytes()).unwrap();
    let found =
        spans(&tokens, text.len()).map(|(it, class)| (it.len(), &tokenizer.grammar()[class]));
    let expected =
        [(run, "short.t"), (1, ""), (run + 1, "long.t"), (run, "pair.t"), (1, "source.t")];
    assert_eq!(Vec::from_iter(found), expected);
}
