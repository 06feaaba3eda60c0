//! One logical line: its text, and where it may break to fit the width.

use std::fmt::{self, Write};

use pretty::{Arena, DocAllocator};

use super::{MAX_INDENT_DEPTH, expression, token};
use crate::*;

pub(super) const INDENT: usize = 2;

/// Spelling recurses this deep. What lies deeper is spelled later, as a line of its own.
const RECURSION_LIMIT: u32 = 24;

pub(super) struct Line<'cx> {
    pub(super) cx: &'cx Context,
    /// As it is when nothing breaks.
    pub(super) text: String,
    /// Each with its position in the text.
    marks: Vec<(usize, Mark)>,
    depth: u32,
    has_deferred: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// A space, or a new line if its group does not fit.
    Space,
    /// Nothing, or a new line if its group does not fit.
    Break,
    /// Starts a group, whose new lines are indented.
    Open,
    /// Ends a group, with a last `Break` that is not indented.
    CloseWithBreak,
    Close,
    Deferred(Fragment),
}

/// What can be a part of a line. A tuple is its elements in a row.
pub(super) trait Spell {
    fn spell(self, line: &mut Line<'_>);
}

impl<'cx> Line<'cx> {
    pub(super) fn new(cx: &'cx Context) -> Self {
        Self { cx, text: String::new(), marks: Vec::new(), depth: 0, has_deferred: false }
    }

    #[inline]
    pub(super) fn put(&mut self, part: impl Spell) {
        part.spell(self);
    }

    /// Writes the line, indented by `indent` columns and without its end, and empties it.
    pub(super) fn flush(
        &mut self,
        indent: usize,
        width: usize,
        out: &mut impl Write,
    ) -> fmt::Result {
        if self.has_deferred || (indent + self.text.len() > width && !self.marks.is_empty()) {
            return std::mem::replace(self, Self::new(self.cx)).lay_out(indent, width, out);
        }
        (0..indent / INDENT).try_for_each(|_| out.write_str("  "))?;
        out.write_str(&self.text)?;
        self.text.clear();
        self.marks.clear();
        Ok(())
    }

    fn lay_out(self, indent: usize, width: usize, out: &mut impl Write) -> fmt::Result {
        let arena = Arena::<()>::new();
        let (mut current, mut outer) = (arena.nil(), Vec::new());
        // Groups past the depth limit are laid out as part of the group around them.
        let mut ignored = 0usize;
        // Each line, with how many of its marks and bytes are done.
        let mut pending = vec![(self, 0, 0)];
        while let Some((line, marks_done, bytes_done)) = pending.last_mut() {
            let next = line.marks.get(*marks_done).copied();
            let position = next.map_or(line.text.len(), |(position, _)| position);
            current += arena.text(line.text[*bytes_done..position].to_owned());
            (*marks_done, *bytes_done) = (*marks_done + 1, position);
            match next.map(|(_, mark)| mark) {
                None => _ = pending.pop(),
                Some(Mark::Space) => {
                    *bytes_done += 1;
                    current += arena.line();
                }
                Some(Mark::Break) => current += arena.line_(),
                Some(Mark::Open) if outer.len() == MAX_INDENT_DEPTH => ignored += 1,
                Some(Mark::Open) => outer.push(std::mem::replace(&mut current, arena.nil())),
                Some(Mark::Close | Mark::CloseWithBreak) if ignored > 0 => ignored -= 1,
                Some(close @ (Mark::Close | Mark::CloseWithBreak)) => {
                    let last_break = matches!(close, Mark::CloseWithBreak).then(|| arena.line_());
                    let group = current.nest(INDENT as isize).append(last_break).group();
                    current = outer.pop().unwrap_or_else(|| arena.nil()) + group;
                }
                Some(Mark::Deferred(fragment)) => {
                    let mut inner = Line::new(line.cx);
                    inner.put(fragment);
                    pending.push((inner, 0, 0));
                }
            }
        }
        (arena.text(" ".repeat(indent)) + current.nest(indent as isize)).render_fmt(width, out)
    }
}

macro_rules! fragments {
    ($($variant:ident($node:ty),)*) => {
        /// A node that fits within a line.
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Fragment { $($variant($node),)* }

        $(impl From<$node> for Fragment {
            fn from(node: $node) -> Self {
                Self::$variant(node)
            }
        }

        impl Spell for $node {
            fn spell(self, line: &mut Line<'_>) {
                line.put(Fragment::$variant(self));
            }
        })*
    };
}

fragments! {
    Cval(CvalId), Clexp(ClexpId), CtypId(CtypId), Ctyp(Ctyp), Name(NameId), Ident(IdentId),
}

impl Spell for Fragment {
    fn spell(self, line: &mut Line<'_>) {
        if line.depth == RECURSION_LIMIT {
            line.has_deferred = true;
            return line.put(Mark::Deferred(self));
        }
        line.depth += 1;
        expression::spell(line, self);
        line.depth -= 1;
    }
}

impl Spell for Mark {
    fn spell(self, line: &mut Line<'_>) {
        line.marks.push((line.text.len(), self));
        line.text.extend(matches!(self, Self::Space).then_some(' '));
    }
}

impl Spell for &str {
    #[inline]
    fn spell(self, line: &mut Line<'_>) {
        line.text.push_str(self);
    }
}

impl Spell for u32 {
    fn spell(self, line: &mut Line<'_>) {
        line.put(itoa::Buffer::new().format(self));
    }
}

impl Spell for NumberId {
    fn spell(self, line: &mut Line<'_>) {
        match i64::try_from(&line.cx[self].0) {
            Ok(small) => line.put(itoa::Buffer::new().format(small)),
            Err(_) => _ = write!(line.text, "{}", line.cx[self].0),
        }
    }
}

impl Spell for TextId {
    fn spell(self, line: &mut Line<'_>) {
        token::quoted(&line.cx[self].0, '"', &mut line.text);
    }
}

impl Spell for Label {
    fn spell(self, line: &mut Line<'_>) {
        line.put(("L", self.0));
    }
}

impl<T: Spell> Spell for Option<T> {
    fn spell(self, line: &mut Line<'_>) {
        self.into_iter().for_each(|part| line.put(part));
    }
}

/// `(a, b, c)`, or one item a line.
pub(super) struct Bracketed<I>(pub(super) &'static str, pub(super) I, pub(super) &'static str);

impl<I: IntoIterator<Item: Spell>> Spell for Bracketed<I> {
    fn spell(self, line: &mut Line<'_>) {
        let Self(open, items, close) = self;
        let mut items = items.into_iter();
        let Some(first) = items.next() else { return line.put((open, close)) };
        line.put((open, Mark::Open, Mark::Break, first));
        items.for_each(|item| line.put((",", Mark::Space, item)));
        line.put((Mark::CloseWithBreak, close));
    }
}

macro_rules! rows {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        #[allow(non_snake_case)]
        impl<$first: Spell, $($rest: Spell),+> Spell for ($first, $($rest),+) {
            #[inline]
            fn spell(self, line: &mut Line<'_>) {
                let ($first, $($rest),+) = self;
                line.put($first);
                $(line.put($rest);)+
            }
        }
        rows!($($rest)+);
    };
}

rows!(A B C D E F G H);
