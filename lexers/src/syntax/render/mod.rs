//! Tokens for terminals, browsers and programs. Source text stays text in each.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{Grammar, Token, spans};

/// A text with its tokens.
#[derive(Clone, Copy)]
pub struct Highlighted<'a> {
    /// Any bytes.
    pub text: &'a [u8],
    /// What a tokenizer gave for them.
    pub tokens: &'a [Token],
    /// The tokenizer's grammar.
    pub grammar: &'a Grammar,
}

/// How the classes that start in some way look.
struct Style {
    prefixes: &'static [&'static str],
    css_class: &'static str,
    /// The parameters of a terminal's "select graphic rendition".
    ansi: &'static str,
}

/// The first that fits counts.
const STYLES: [Style; 9] = [
    Style {
        prefixes: &["invalid", "string.invalid", "string.escape.invalid"],
        css_class: "invalid",
        ansi: "4;31",
    },
    Style { prefixes: &["comment"], css_class: "comment", ansi: "90" },
    Style { prefixes: &["keyword.directive", "metatag"], css_class: "directive", ansi: "35" },
    Style { prefixes: &["keyword"], css_class: "keyword", ansi: "1;34" },
    Style { prefixes: &["string.escape", "regexp"], css_class: "escape", ansi: "36" },
    Style { prefixes: &["string"], css_class: "string", ansi: "32" },
    Style { prefixes: &["number", "constant"], css_class: "number", ansi: "33" },
    Style { prefixes: &["type", "predefined", "variable"], css_class: "type", ansi: "36" },
    Style { prefixes: &["annotation", "attribute", "tag"], css_class: "annotation", ansi: "35" },
];

impl Highlighted<'_> {
    /// With a terminal's colours, or without. Control characters are shown as escapes.
    pub fn write_ansi(&self, out: &mut impl Write, has_colour: bool) -> io::Result<()> {
        for (text, style) in self.styled() {
            match style.filter(|_| has_colour) {
                Some(style) => write!(out, "\x1B[{}m{text}\x1B[0m", style.ansi)?,
                None => out.write_all(text.as_bytes())?,
            }
        }
        Ok(())
    }

    /// A page that needs no other file, with line numbers, light or dark as the browser prefers.
    pub fn write_html(&self, out: &mut impl Write, title: &str) -> io::Result<()> {
        let title = harmless(title.as_bytes());
        let (title, css) = (escape_html(&title), include_str!("page.css"));
        write!(out, include_str!("head.html"), title = title, css = css)?;
        let mut lines = 0;
        let mut is_in_line = false;
        for (text, style) in self.styled() {
            for part in text.split_inclusive('\n') {
                if !is_in_line {
                    lines += 1;
                    write!(out, "<a id=L{lines} href=#L{lines} data-line={lines}></a>")?;
                }
                is_in_line = !part.ends_with('\n');
                let part = escape_html(part);
                match style {
                    Some(style) => write!(out, "<span class={}>{part}</span>", style.css_class)?,
                    None => out.write_all(part.as_bytes())?,
                }
            }
        }
        writeln!(out, "</pre>")
    }

    /// An array with the `offset`, `length` and `class` of each token, in bytes.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let quote = |class: &String| serde_json::Value::from(class.as_str()).to_string();
        let classes = Vec::from_iter(self.grammar.classes().iter().map(quote));
        out.write_all(b"[")?;
        for (bytes, class) in spans(self.tokens, self.text.len()) {
            let (offset, length, class) = (bytes.start, bytes.len(), &classes[class.index()]);
            let comma = if offset == 0 { "" } else { "," };
            write!(out, "{comma}\n{{\"offset\":{offset},\"length\":{length},\"class\":{class}}}")?;
        }
        out.write_all(b"\n]\n")
    }

    fn styled(&self) -> impl Iterator<Item = (Cow<'_, str>, Option<&'static Style>)> {
        let styles = Vec::from_iter(self.grammar.classes().iter().map(|class| {
            let starts = |prefix: &&str| {
                class
                    .strip_prefix(prefix)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            STYLES.iter().find(|style| style.prefixes.iter().any(starts))
        }));
        spans(self.tokens, self.text.len())
            .map(move |(bytes, class)| (harmless(&self.text[bytes]), styles[class.index()]))
    }
}

/// Valid UTF-8 with LF for each line end, and escapes for what commands a terminal or reorders text.
fn harmless(bytes: &[u8]) -> Cow<'_, str> {
    let is_harmful = |character: char| match character {
        '\n' | '\t' => false,
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    };
    let text = String::from_utf8_lossy(bytes);
    if !text.contains(is_harmful) {
        return text;
    }
    let mut escaped = String::new();
    for character in text.replace("\r\n", "\n").replace('\r', "\n").chars() {
        match is_harmful(character) {
            true => escaped.extend(character.escape_default()),
            false => escaped.push(character),
        }
    }
    escaped.into()
}

fn escape_html(text: &str) -> Cow<'_, str> {
    match text.contains(['&', '<', '>']) {
        true => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").into(),
        false => text.into(),
    }
}
