//! C and C++, token by token.

use std::ops::Range;

pub(super) fn comments(source: &[u8], has_raw_strings: bool) -> Vec<Range<usize>> {
    let start = if source.starts_with(crate::pack::BOM) { crate::pack::BOM.len() } else { 0 };
    let mut text = Reader { source, at: start }.settled();
    let mut comments = Vec::new();
    text.skip_header_name();
    while let (start, Some(character)) = (text.at, text.peek()) {
        if text.take(b"//") {
            text.skip_while(|character| !is_newline(character));
            comments.push(start..text.at);
        } else if text.take(b"/*") {
            comments.push(start..text.skip_block_comment());
        } else if character.is_ascii_digit() {
            text.skip_number();
        } else if has_raw_strings && text.skip_raw_string() {
        } else if is_identifier(character) {
            text.skip_while(is_identifier);
        } else {
            text.advance();
            match character {
                b'"' | b'\'' => text.skip_literal(character),
                b'\n' | b'\r' => text.skip_header_name(),
                _ => {}
            }
        }
    }
    comments
}

/// A position that is never at a splice.
#[derive(Clone, Copy)]
struct Reader<'a> {
    source: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn settled(mut self) -> Self {
        while let [b'\\', rest @ ..] = &self.source[self.at..] {
            let blanks = rest.iter().take_while(|&&byte| is_blank(byte)).count();
            self.at += match rest[blanks..] {
                [b'\r', b'\n', ..] | [b'\n', b'\r', ..] => blanks + 3,
                [b'\r' | b'\n', ..] => blanks + 2,
                _ => break,
            };
        }
        self
    }

    fn peek(&self) -> Option<u8> {
        self.source.get(self.at).copied()
    }

    fn advance(&mut self) {
        self.jump(self.at + 1);
    }

    fn jump(&mut self, at: usize) {
        *self = Self { at: at.min(self.source.len()), ..*self }.settled();
    }

    fn take_if(&mut self, test: impl Fn(u8) -> bool) -> bool {
        let found = self.peek().is_some_and(test);
        if found {
            self.advance();
        }
        found
    }

    /// Takes all of `spelling`, or nothing.
    fn take(&mut self, spelling: &[u8]) -> bool {
        self.attempt(|text| {
            spelling.iter().all(|&expected| text.take_if(|found| found == expected))
        })
    }

    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> bool) -> bool {
        let mut ahead = *self;
        let found = read(&mut ahead);
        if found {
            *self = ahead;
        }
        found
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        while self.take_if(&test) {}
    }

    /// Returns the end of the comment, which lies before any splice that follows it.
    fn skip_block_comment(&mut self) -> usize {
        while let Some(character) = self.peek() {
            self.advance();
            if character == b'*' && self.peek() == Some(b'/') {
                let end = self.at + 1;
                self.advance();
                return end;
            }
        }
        self.at
    }

    fn skip_number(&mut self) {
        let is_word = |character: u8| character.is_ascii_alphanumeric() || character == b'_';
        while self.attempt(|text| {
            text.take_if(|e| b"eEpP".contains(&e)) && text.take_if(|sign| b"+-".contains(&sign))
        }) || self.attempt(|text| text.take(b"'") && text.take_if(is_word))
            || self.take_if(|character| {
                is_word(character) || character == b'.' || !character.is_ascii()
            })
        {}
    }

    fn skip_literal(&mut self, quote: u8) {
        loop {
            let is_escaped = self.take(b"\\");
            if !is_escaped && self.take(&[quote])
                || !self.take_if(|character| !is_newline(character))
            {
                return;
            }
        }
    }

    fn skip_raw_string(&mut self) -> bool {
        let prefixes: [&[u8]; 5] = [b"R", b"LR", b"uR", b"UR", b"u8R"];
        if !prefixes
            .iter()
            .any(|prefix| self.attempt(|text| text.take(prefix) && text.peek() == Some(b'"')))
        {
            return false;
        }
        let rest = &self.source[self.at + 1..];
        let is_allowed = |byte: &&u8| byte.is_ascii_graphic() && !b"()\\$@`".contains(byte);
        let length = rest.iter().take(16).take_while(is_allowed).count();
        let (skip, closer) = match rest.get(length) {
            Some(b'(') => (length + 1, [b")", &rest[..length], b"\""].concat()),
            _ => (0, b"\"".to_vec()),
        };
        let found = rest[skip..].windows(closer.len()).position(|window| window == closer);
        self.jump(found.map_or(usize::MAX, |found| self.at + 1 + skip + found + closer.len()));
        true
    }

    /// At the start of a line.
    fn skip_header_name(&mut self) {
        let word = |text: &mut Self, spellings: &[&[u8]]| {
            text.skip_while(is_blank);
            spellings.iter().any(|spelling| text.take(spelling))
        };
        let directives: [&[u8]; 3] = [b"include_next", b"include", b"import"];
        if self
            .attempt(|text| word(text, &[b"#"]) && word(text, &directives) && word(text, &[b"<"]))
        {
            self.skip_while(|character| character != b'>' && !is_newline(character));
        }
    }
}

pub(super) fn is_blank(byte: u8) -> bool {
    b" \t\x0B\x0C".contains(&byte)
}

fn is_newline(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$".contains(&byte) || !byte.is_ascii()
}
