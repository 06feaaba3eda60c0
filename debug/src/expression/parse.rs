//! From text to an [`Expression`].

use std::ops::Range;
use std::str::FromStr;

use super::operators::Binary;
use super::{Error, Expression, Kind, Result};

/// This also bounds the depth of every recursion over an expression.
pub(super) const MAX_TOKENS: usize = 200;
/// Reading a decimal number takes quadratic time.
pub(super) const MAX_BYTES: usize = 1 << 16;

const LONG_SYMBOLS: [&str; 9] = ["==", "!=", "<=", ">=", "<<", ">>", "&&", "||", ".."];

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { text, tokens: tokens(text)?, next: 0 };
        let mut expression = parser.binary(0)?;
        if parser.eat("=") {
            let value = parser.binary(0)?;
            expression = parser.since(0, Kind::Assign([expression, value].into()));
        }
        if parser.peek().is_empty() { Ok(expression) } else { Err(parser.expected("an operator")) }
    }
}

fn tokens(text: &str) -> Result<Vec<Range<usize>>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let length = match first {
            _ if tokens.len() == MAX_TOKENS || text.len() > MAX_BYTES => {
                return Err(Error::TooLong);
            }
            '"' | '`' => quoted_length(rest, first)?,
            _ if is_in_word(first) => rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()),
            _ if LONG_SYMBOLS.iter().any(|symbol| rest.starts_with(symbol)) => 2,
            _ => first.len_utf8(),
        };
        let start = text.len() - rest.len();
        tokens.push(start..start + length);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// Jib's own names have `$` and `#`.
fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_'?$#".contains(character)
}

fn quoted_length(text: &str, quote: char) -> Result<usize> {
    let mut is_escaped = false;
    let end = text.char_indices().skip(1).find(|&(_, character)| {
        let closes = character == quote && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        closes
    });
    let unclosed = || Error::Syntax { expected: "a closing quote", found: "the end".to_owned() };
    end.map(|(at, _)| at + 1).ok_or_else(unclosed)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Range<usize>>,
    next: usize,
}

impl<'a> Parser<'a> {
    fn binary(&mut self, weakest: u8) -> Result<Expression> {
        let (start, mut left) = (self.next, self.unary()?);
        while let Some((operator, strength)) =
            Binary::spelled(self.peek()).filter(|it| it.1 >= weakest)
        {
            self.next += 1;
            let right = self.binary(strength + 1)?;
            left = self.since(start, Kind::Binary(operator, [left, right].into()));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        let start = self.next;
        let wrap = match self.peek() {
            "!" | "~" => Kind::Not,
            "-" => Kind::Negate,
            _ => return self.postfix(),
        };
        self.next += 1;
        let operand = self.unary()?;
        Ok(self.since(start, wrap(operand.into())))
    }

    fn postfix(&mut self) -> Result<Expression> {
        let (start, mut whole) = (self.next, self.atom()?);
        loop {
            let kind = if !matches!(whole.kind, Kind::Number) && self.eat(".") {
                Kind::Field(whole.into(), self.name("the name of a field")?)
            } else if self.eat("[") {
                let index = self.binary(0)?;
                let kind = match self.eat("..") {
                    true => Kind::Slice([whole, index, self.binary(0)?].into()),
                    false => Kind::Index([whole, index].into()),
                };
                self.expect("]", "`]`").map(|()| kind)?
            } else {
                return Ok(whole);
            };
            whole = self.since(start, kind);
        }
    }

    fn atom(&mut self) -> Result<Expression> {
        let (start, token) = (self.next, self.peek());
        let kind = if self.eat("(") {
            match <[_; 1]>::try_from(self.arguments()?) {
                Ok([inner]) => return Ok(inner),
                Err(_) => Kind::Notation,
            }
        } else if matches!(token, "[" | "{") {
            self.skip_brackets().map(|()| Kind::Notation)?
        } else if token.starts_with(|it: char| it == '"' || it.is_ascii_digit()) {
            self.next += 1;
            if token.starts_with('"') { Kind::String } else { Kind::Number }
        } else {
            let name = self.name("a value")?;
            if self.eat("(") { Kind::Call(name, self.arguments()?) } else { Kind::Name(name) }
        };
        Ok(self.since(start, kind))
    }

    fn arguments(&mut self) -> Result<Vec<Expression>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",", "`,` or `)`")?;
            }
            arguments.push(self.binary(0)?);
        }
        Ok(arguments)
    }

    fn skip_brackets(&mut self) -> Result<()> {
        let mut depth = 0;
        loop {
            match self.peek() {
                "[" | "{" => depth += 1,
                "]" | "}" => depth -= 1,
                "" => return Err(self.expected("a closing bracket")),
                _ => {}
            }
            self.next += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn name(&mut self, expected: &'static str) -> Result<String> {
        let token = self.peek();
        if !token.starts_with(|it| it == '`' || is_in_word(it)) {
            return Err(self.expected(expected));
        }
        self.next += 1;
        Ok(token.trim_matches('`').to_owned())
    }

    /// It is empty at the end.
    fn peek(&self) -> &'a str {
        self.tokens.get(self.next).map_or("", |token| &self.text[token.clone()])
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str, expected: &'static str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(expected)) }
    }

    fn expected(&self, expected: &'static str) -> Error {
        let found = if self.peek().is_empty() {
            "the end".to_owned()
        } else {
            format!("`{}`", self.peek())
        };
        Error::Syntax { expected, found }
    }

    /// An expression of the tokens from `start` to here.
    fn since(&self, start: usize, kind: Kind) -> Expression {
        let text = &self.text[self.tokens[start].start..self.tokens[self.next - 1].end];
        Expression { text: text.to_owned(), kind }
    }
}
