//! Fitting one logical line to the width.

use std::borrow::Cow;
use std::fmt;

use pretty::{Arena, DocAllocator};

use super::{MAX_INDENT_DEPTH, expression};
use crate::{ClexpId, Context, Ctyp, CtypId, CvalId, IdentId, Literal, NameId, TextId};

pub(super) const INDENT: usize = 2;

/// A part of a line. Nodes are spelled one level at a time, which is what spares the recursion.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Token(Token),
    Node(Node),
    Several(Vec<Piece>),
}

#[derive(Clone, Debug)]
pub(super) enum Token {
    Text(Cow<'static, str>),
    /// A space, or a new line if its group does not fit.
    Space,
    /// Nothing, or a new line if its group does not fit.
    Break,
    /// Starts a group, whose new lines are indented.
    Open,
    /// Ends a group, with a last `Break` that is not indented.
    CloseWithBreak,
    Close,
}

macro_rules! nodes {
    ($($variant:ident($node:ty),)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Node { $($variant($node),)* }

        $(impl From<$node> for Piece {
            fn from(node: $node) -> Self {
                Self::Node(Node::$variant(node))
            }
        })*
    };
}

nodes! {
    Cval(CvalId), Clexp(ClexpId), CtypId(CtypId), Ctyp(Ctyp), Literal(Literal),
    Name(NameId), Ident(IdentId), Text(TextId),
}

impl From<Token> for Piece {
    fn from(token: Token) -> Self {
        Self::Token(token)
    }
}

impl From<&'static str> for Piece {
    fn from(text: &'static str) -> Self {
        Token::Text(text.into()).into()
    }
}

impl From<String> for Piece {
    fn from(text: String) -> Self {
        Token::Text(text.into()).into()
    }
}

impl<T: Into<Piece>> From<Option<T>> for Piece {
    fn from(piece: Option<T>) -> Self {
        piece.map_or(Self::Several(Vec::new()), Into::into)
    }
}

/// Several pieces in a row.
macro_rules! pieces {
    ($($piece:expr),* $(,)?) => { Piece::Several(vec![$(Piece::from($piece)),*]) };
}
pub(super) use pieces;

/// `(a, b, c)`, or one item a line.
pub(super) fn bracketed<T: Into<Piece>>(
    open: &'static str,
    items: impl IntoIterator<Item = T>,
    close: &'static str,
) -> Piece {
    let mut inside = Vec::new();
    for item in items {
        let separator =
            if inside.is_empty() { Token::Break.into() } else { pieces![",", Token::Space] };
        inside.extend([separator, item.into()]);
    }
    if inside.is_empty() {
        return pieces![open, close];
    }
    pieces![open, Token::Open, Piece::Several(inside), Token::CloseWithBreak, close]
}

/// Writes a line, indented by `indent` columns, without its end.
pub(super) fn write(
    cx: &Context,
    mut pending: Vec<Piece>,
    indent: usize,
    width: usize,
    out: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let arena = Arena::<()>::new();
    let mut current = arena.nil();
    let mut outer = Vec::new();
    // Groups past the depth limit are laid out as part of the group around them.
    let mut ignored = 0usize;
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Node(node) => pending.push(expression::spell(cx, node)),
            Piece::Several(pieces) => pending.extend(pieces.into_iter().rev()),
            Piece::Token(Token::Text(text)) => current += arena.text(text),
            Piece::Token(Token::Space) => current += arena.line(),
            Piece::Token(Token::Break) => current += arena.line_(),
            Piece::Token(Token::Open) if outer.len() == MAX_INDENT_DEPTH => ignored += 1,
            Piece::Token(Token::Open) => outer.push(std::mem::replace(&mut current, arena.nil())),
            Piece::Token(Token::Close | Token::CloseWithBreak) if ignored > 0 => ignored -= 1,
            Piece::Token(close @ (Token::Close | Token::CloseWithBreak)) => {
                let mut group = current.nest(INDENT as isize);
                if matches!(close, Token::CloseWithBreak) {
                    group += arena.line_();
                }
                current = outer.pop().unwrap_or_else(|| arena.nil()) + group.group();
            }
        }
    }
    (arena.text(" ".repeat(indent)) + current.nest(indent as isize)).render_fmt(width, out)
}
