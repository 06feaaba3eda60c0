//! From JavaScript's regular expressions to the syntax tree of `regex-syntax`.
//!
//! That crate has no look-ahead, so each becomes a group, whose name tells its [`Group`].

use regex_syntax::hir::{Capture, ClassUnicode, ClassUnicodeRange, Hir};

use super::super::{Definition, Problem};

const SPACES: &str =
    r"\t-\r \xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";
const EVERYTHING: &str = r"\x00-\x{10FFFF}";
const SURROGATES: std::ops::RangeInclusive<u32> = 0xD800..=0xDFFF;

/// What a group of the tree stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Numbered(usize),
    /// A look-ahead that must match, or must not.
    Ahead(bool),
    Plain,
}

impl Group {
    pub fn of(capture: &Capture) -> Self {
        match capture.name.as_deref().map(|name| name.split_at(1)) {
            Some(("g", number)) => number.parse().map_or(Self::Plain, Self::Numbered),
            Some(("a", _)) => Self::Ahead(true),
            Some(("n", _)) => Self::Ahead(false),
            _ => Self::Plain,
        }
    }
}

/// The tree, and how many numbered groups it has.
pub fn parse(pattern: &str, definition: &Definition) -> Result<(Hir, usize), Problem> {
    let Definition { unicode, ignore_case, .. } = *definition;
    let mut reader = Reader { pattern, rest: pattern, unicode, ignore_case, groups: 0 };
    let translated = reader.translate()?;
    let hir = regex_syntax::parse(&translated).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => reader.bad(error.kind()),
        regex_syntax::Error::Translate(error) => reader.bad(error.kind()),
        error => reader.bad(error),
    })?;
    Ok((hir, reader.groups))
}

struct Reader<'a> {
    pattern: &'a str,
    rest: &'a str,
    unicode: bool,
    ignore_case: bool,
    groups: usize,
}

enum Atom {
    Code(u32),
    Class(String),
}

impl Reader<'_> {
    fn translate(&mut self) -> Result<String, Problem> {
        let mut out = String::new();
        while let Some(character) = self.next() {
            let unique = out.len();
            out += &match character {
                '(' => self.group(unique)?,
                // The empty group keeps a common prefix from being factored out, which would
                // change the order in which matches are tried.
                '|' => format!("|(?<p{unique}>)"),
                ')' | '*' | '+' | '?' | '^' | '$' => character.to_string(),
                '.' => r"[^\x{2028}\x{2029}]".to_owned(),
                '[' => self.class()?,
                '{' if let Some(bounds) = self.bounds() => bounds,
                '\\' if self.eat("b") => r"(?-u:\b)".to_owned(),
                '\\' if self.eat("B") => format!(r"(?<n{unique}>(?-u:\b))"),
                '\\' if self.rest.starts_with(|it| matches!(it, '1'..='9'))
                    || self.rest.starts_with("k<") =>
                {
                    return Err(Problem::unsupported("a back-reference"));
                }
                _ => {
                    let atom = self.atom(character)?;
                    format!("[{}]", self.in_class(atom)?)
                }
            };
        }
        Ok(out)
    }

    fn group(&mut self, unique: usize) -> Result<String, Problem> {
        for (opener, kind) in [("?=", 'a'), ("?!", 'n')] {
            if self.eat(opener) {
                return Ok(format!("(?<{kind}{unique}>"));
            }
        }
        if self.eat("?:") {
            return Ok("(?:".to_owned());
        } else if self.eat("?<=") || self.eat("?<!") {
            return Err(Problem::unsupported("look-behind"));
        } else if self.eat("?<") {
            self.rest = self.rest.split_once('>').ok_or_else(|| self.bad("unclosed name"))?.1;
        }
        self.groups += 1;
        Ok(format!("(?<g{}>", self.groups))
    }

    /// Any other brace is itself.
    fn bounds(&mut self) -> Option<String> {
        let (bounds, rest) = self.rest.split_once('}')?;
        let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        (!least.is_empty() && is_digits(least) && is_digits(most)).then(|| {
            self.rest = rest;
            format!("{{{bounds}}}")
        })
    }

    fn class(&mut self) -> Result<String, Problem> {
        let negation = if self.eat("^") { "^" } else { "" };
        let mut items = format!("[^{EVERYTHING}]");
        while !self.eat("]") {
            let first = self.class_atom()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                items += &self.in_class(first)?;
                continue;
            }
            match (first, self.class_atom()?) {
                (Atom::Code(first), Atom::Code(last)) if first > last => {
                    return Err(self.bad("a range is out of order"));
                }
                (Atom::Code(first), Atom::Code(last)) => items += &self.range(first, last)?,
                (first, last) => {
                    items.extend([&self.in_class(first)?, r"\-", &self.in_class(last)?])
                }
            }
        }
        Ok(format!("[{negation}{items}]"))
    }

    fn class_atom(&mut self) -> Result<Atom, Problem> {
        let character = self.next().ok_or_else(|| self.bad("unclosed character class"))?;
        self.atom(character)
    }

    fn atom(&mut self, character: char) -> Result<Atom, Problem> {
        if character != '\\' {
            return Ok(Atom::Code(character.into()));
        }
        let escaped = self.next().ok_or_else(|| self.bad("it ends with a backslash"))?;
        let negation = if escaped.is_ascii_uppercase() { "^" } else { "" };
        let class = |items| Ok(Atom::Class(format!("[{negation}{items}]")));
        Ok(Atom::Code(match escaped {
            'd' | 'D' => return class("0-9"),
            'w' | 'W' => return class("0-9A-Za-z_"),
            's' | 'S' => return class(SPACES),
            'p' | 'P' if self.unicode => return Err(Problem::unsupported("a Unicode property")),
            '0'..='7' => {
                let more = self.rest.bytes().take(2).take_while(|it| matches!(it, b'0'..=b'7'));
                let digits = more.count().min(if escaped < '4' { 2 } else { 1 });
                let first = u32::from(escaped) - u32::from('0');
                first << (3 * digits) | self.number(digits, 8).unwrap_or(0)
            }
            'c' if self.rest.starts_with(|it: char| it.is_ascii_alphabetic()) => {
                self.next().map_or(0, u32::from) % 32
            }
            'x' if let Some(code) = self.number(2, 16) => code,
            'u' if self.unicode && self.eat("{") => {
                let code = self.rest.find('}').and_then(|digits| self.number(digits, 16));
                code.filter(|_| self.eat("}")).ok_or_else(|| self.bad("bad code point"))?
            }
            'u' if let Some(code) = self.number(4, 16) => self.pair_from(code).unwrap_or(code),
            _ => "btnvfr".find(escaped).map_or(escaped.into(), |index| 8 + index as u32),
        }))
    }

    /// The character of two escaped surrogates, of which the first has been read.
    fn pair_from(&mut self, first: u32) -> Option<u32> {
        let (second, rest) = self.rest.strip_prefix(r"\u")?.split_at_checked(4)?;
        let units = [first as u16, u16::from_str_radix(second, 16).ok()?];
        let whole = char::decode_utf16(units).next()?.ok().filter(|it| it.len_utf16() == 2)?;
        self.rest = rest;
        Some(whole.into())
    }

    fn in_class(&self, atom: Atom) -> Result<String, Problem> {
        match atom {
            Atom::Code(code) => self.range(code, code),
            Atom::Class(class) => Ok(class),
        }
    }

    /// JavaScript sees surrogates where Jibe sees the characters beyond them. Without `unicode`, it
    /// folds no case into ASCII or out of it.
    fn range(&self, first: u32, last: u32) -> Result<String, Problem> {
        let (low, high) = (*SURROGATES.start(), *SURROGATES.end());
        let has_surrogates = first <= high && last >= low;
        if has_surrogates && (first > low || last < high) {
            return Err(Problem::unsupported("half of a surrogate pair"));
        }
        let astral = (has_surrogates && !self.unicode).then_some((0x1_0000, char::MAX.into()));
        let parts = [(0, 0x7F), (0x80, low - 1), (high + 1, char::MAX.into())];
        let parts = parts.map(|(least, most)| (first.max(least), last.min(most)));
        let mut items = String::new();
        for (first, last) in parts.into_iter().chain(astral).filter(|(first, last)| first <= last) {
            let (Some(first), Some(last)) = (char::from_u32(first), char::from_u32(last)) else {
                continue;
            };
            let mut class = ClassUnicode::new([ClassUnicodeRange::new(first, last)]);
            if self.ignore_case {
                class.case_fold_simple();
            }
            let is_kept =
                |it: &&ClassUnicodeRange| self.unicode || it.start().is_ascii() == first.is_ascii();
            let spell = |it: &ClassUnicodeRange| {
                format!("{}-{}", it.start().escape_unicode(), it.end().escape_unicode())
            };
            items.extend(class.iter().filter(is_kept).map(spell));
        }
        Ok(items)
    }

    fn number(&mut self, digits: usize, radix: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(digits)?;
        let number =
            u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
        self.rest = rest;
        Some(number)
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn bad(&self, why: impl ToString) -> Problem {
        Problem::BadPattern(self.pattern.to_owned(), why.to_string())
    }
}
