//! Monarch's substitutions, as far as they can be made before the text is known.

use super::super::{Definition, Problem};

/// Stands for the argument that the top state took from the text.
pub const ARGUMENT: char = '\u{1}';

/// Stands for the text of the group that the rule captures.
pub const CAPTURE: char = '\u{2}';

/// Stands for `@@`, which starts no name.
const AT_SIGN: &str = "\u{3}";

/// Monarch expands named patterns so many times over.
const EXPANSIONS: usize = 5;
const MAX_PATTERN_BYTES: usize = 1 << 16;

/// What a `$` refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    /// `$#`.
    Text,
    /// `$1`.
    Group(usize),
    /// `$S1`.
    State(usize),
}

impl Reference {
    /// Reads one from the start of a text, and gives the rest too.
    pub fn read(text: &str) -> Option<(Self, &str)> {
        let text = text.strip_prefix('$')?;
        if let Some(rest) = text.strip_prefix('#') {
            return Some((Self::Text, rest));
        }
        let state = text.strip_prefix(['s', 'S']);
        let text = state.unwrap_or(text);
        let (digits, rest) =
            text.split_at(text.bytes().take(2).take_while(u8::is_ascii_digit).count());
        let number = digits.parse().ok()?;
        Some((if state.is_some() { Self::State(number) } else { Self::Group(number) }, rest))
    }
}

/// `$S0` is the whole name of a state, and the others are its parts.
pub fn state_part(state: &str, number: usize) -> &str {
    number.checked_sub(1).map_or(state, |index| state.split('.').nth(index).unwrap_or(""))
}

pub fn fold_case(definition: &Definition, text: &str) -> String {
    if definition.ignore_case { text.to_ascii_lowercase() } else { text.to_owned() }
}

/// A class, a state's name or the right side of a guard, with its references replaced.
pub fn substitute(
    definition: &Definition,
    template: &str,
    mut value: impl FnMut(Reference) -> Result<String, Problem>,
) -> Result<String, Problem> {
    replace(template, '$', |text| {
        Ok(if let Some(rest) = text.strip_prefix("$$") {
            Some(("$".to_owned(), rest))
        } else if let Some((name, rest)) = text.strip_prefix("$@").and_then(split_name) {
            Some((definition.patterns.get(name).cloned().unwrap_or_default(), rest))
        } else if let Some((reference, rest)) = Reference::read(text) {
            Some((fold_case(definition, &value(reference)?), rest))
        } else {
            None
        })
    })
}

/// A pattern with its named patterns and the parts of its state in place.
pub fn expand(definition: &Definition, pattern: &str, state: &str) -> Result<String, Problem> {
    let mut pattern = pattern.replace("@@", AT_SIGN);
    for _ in 0..EXPANSIONS {
        pattern = replace(&pattern, '@', |text| {
            let Some((name, rest)) = split_name(&text[1..]) else { return Ok(None) };
            match definition.patterns.get(name) {
                Some(named) if named.is_empty() => Ok(Some((String::new(), rest))),
                Some(named) => Ok(Some((format!("(?:{named})"), rest))),
                None => Err(Problem::Unknown("named pattern", name.to_owned())),
            }
        })?;
    }
    let escape = |character: char| match character.is_ascii_punctuation() {
        true => format!("\\{character}"),
        false => character.to_string(),
    };
    replace(&pattern.replace(AT_SIGN, "@"), '$', |text| match Reference::read(text) {
        Some((Reference::State(number), rest)) => {
            Ok(Some((state_part(state, number).chars().map(escape).collect(), rest)))
        }
        _ => Ok(None),
    })
}

/// At each `sign`, `read` may give a replacement and the text that is left.
fn replace<'a>(
    mut text: &'a str,
    sign: char,
    mut read: impl FnMut(&'a str) -> Result<Option<(String, &'a str)>, Problem>,
) -> Result<String, Problem> {
    let mut out = String::new();
    while let Some(start) = text.find(sign) {
        let (new, rest) = read(&text[start..])?.unwrap_or((sign.into(), &text[start + 1..]));
        out.extend([&text[..start], &new]);
        Problem::check_limit(out.len(), MAX_PATTERN_BYTES, "bytes in a pattern or a name")?;
        text = rest;
    }
    Ok(out + text)
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(is_word_byte).count();
    (length > 0).then(|| text.split_at(length))
}

pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}
