//! From a pattern's tree to nodes: Thompson's construction, from the last node to the first.
//!
//! Three things depend on the text that was read: `^`, `\b`, and the rule that a round of a loop
//! must not be empty. So each part is built for every [`Context`], and equal nodes merge.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};
use regex_syntax::utf8::Utf8Sequences;

use super::super::Problem;
use super::super::grammar::Opcode;
use super::graph::{Bytes, Graph, Node, NodeId};
use super::javascript::Group;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Before {
    /// Monarch matches on the rest of the line, so nothing lies before a match.
    Nothing,
    WordByte,
    OtherByte,
}

#[derive(Clone, Copy)]
pub struct Context {
    pub before: Before,
    /// Whether the token has a byte; in a loop, whether the round has.
    pub has_advanced: bool,
}

impl Context {
    pub const START: Self = Self { before: Before::Nothing, has_advanced: false };
    pub const AFTER_WORD: Self = Self { before: Before::WordByte, has_advanced: true };
    pub const AFTER_OTHER: Self = Self { before: Before::OtherByte, has_advanced: true };

    pub fn afresh(self) -> Self {
        Self { has_advanced: false, ..self }
    }
}

/// Where to go on, in each context.
#[derive(Clone, Copy)]
pub struct Onward([[NodeId; 2]; 3]);

impl Onward {
    pub fn new(mut node: impl FnMut(Context) -> NodeId) -> Self {
        Self(
            [Before::Nothing, Before::WordByte, Before::OtherByte].map(|before| {
                [false, true].map(|has_advanced| node(Context { before, has_advanced }))
            }),
        )
    }

    pub fn at(self, context: Context) -> NodeId {
        self.0[context.before as usize][usize::from(context.has_advanced)]
    }
}

pub struct Builder<'a> {
    pub graph: &'a mut Graph,
    /// The group whose edges are marked.
    pub captured: Option<usize>,
    pub has_word_boundary: bool,
    /// How many more parts may be built. Nested counts multiply, even where they add no node.
    pub fuel: &'a mut usize,
}

/// The [`Builder::fuel`] of a whole definition.
pub const MAX_PARTS: usize = 1 << 20;

impl Builder<'_> {
    pub fn build(&mut self, hir: &Hir, onward: Onward) -> Result<Onward, Problem> {
        self.graph.check_size()?;
        *self.fuel = self
            .fuel
            .checked_sub(1)
            .ok_or(Problem::TooLarge(MAX_PARTS, "parts in its patterns"))?;
        Ok(match hir.kind() {
            HirKind::Empty => onward,
            HirKind::Literal(literal) => literal.0.iter().rfold(onward, |onward, &byte| {
                let node = self.byte(Bytes::range(byte, byte), onward);
                Onward::new(|_| node)
            }),
            HirKind::Class(class) => {
                let node = match class {
                    Class::Unicode(class) => self.class(class, onward),
                    Class::Bytes(class) => self.class(
                        &class.to_unicode_class().unwrap_or_else(ClassUnicode::empty),
                        onward,
                    ),
                };
                Onward::new(|_| node)
            }
            HirKind::Look(look) => Onward::new(|it| self.look(*look, it.before, onward.at(it))),
            HirKind::Repetition(repetition) => self.repetition(repetition, onward)?,
            HirKind::Capture(capture) => match Group::of(capture) {
                Group::Ahead(is_wanted) => self.ahead(&capture.sub, is_wanted, onward)?,
                Group::Numbered(number) => self.group(number, &capture.sub, onward)?,
                Group::Plain => self.build(&capture.sub, onward)?,
            },
            HirKind::Concat(parts) => {
                parts.iter().try_rfold(onward, |onward, part| self.build(part, onward))?
            }
            HirKind::Alternation(branches) => {
                let mut rest = Onward::new(|_| NodeId::FAIL);
                for branch in branches.iter().rev() {
                    let branch = self.build(branch, onward)?;
                    rest = Onward::new(|it| self.graph.either(branch.at(it), rest.at(it)));
                }
                rest
            }
        })
    }

    /// Group 0 is the whole pattern.
    pub fn group(&mut self, number: usize, hir: &Hir, onward: Onward) -> Result<Onward, Problem> {
        if self.captured != Some(number) {
            return self.build(hir, onward);
        }
        let end = Onward::new(|it| self.graph.step(Opcode::Mark, 1, onward.at(it)));
        let body = self.build(hir, end)?;
        Ok(Onward::new(|it| self.graph.step(Opcode::Mark, 0, body.at(it))))
    }

    pub fn ahead(&mut self, hir: &Hir, is_wanted: bool, onward: Onward) -> Result<Onward, Problem> {
        if self.captured.is_some_and(|number| has_group(hir, number)) {
            return Err(Problem::unsupported("the text of a group in a look-ahead"));
        }
        let body = self.build(hir, Onward::new(|_| NodeId::ACCEPT))?;
        Ok(Onward::new(|it| {
            self.graph.add(Node::Ahead { body: body.at(it), is_wanted, next: onward.at(it) })
        }))
    }

    fn look(&mut self, look: Look, before: Before, next: NodeId) -> NodeId {
        match look {
            Look::Start if before == Before::Nothing => next,
            Look::End => self.graph.peek(Bytes::LINE_ENDS, true, next),
            Look::WordAscii => self.graph.peek(Bytes::WORD, before != Before::WordByte, next),
            _ => NodeId::FAIL,
        }
    }

    fn repetition(&mut self, repetition: &Repetition, exit: Onward) -> Result<Onward, Problem> {
        let rest = match repetition.max {
            Some(max) => (repetition.min..max)
                .try_fold(exit, |again, _| self.optional_round(repetition, again, exit))?,
            None => {
                let after_other = self.graph.reserve();
                let after_word =
                    if self.has_word_boundary { self.graph.reserve() } else { after_other };
                let head = |it: Context| match it.before {
                    Before::WordByte => after_word,
                    _ => after_other,
                };
                let round = self.optional_round(repetition, Onward::new(head), exit)?;
                for it in [Context::AFTER_WORD, Context::AFTER_OTHER] {
                    self.graph.define(head(it), Node::Either(round.at(it), NodeId::FAIL));
                }
                Onward::new(|it| if it.has_advanced { head(it) } else { round.at(it) })
            }
        };
        (0..repetition.min).try_fold(rest, |rest, _| self.build(&repetition.sub, rest))
    }

    fn optional_round(
        &mut self,
        repetition: &Repetition,
        again: Onward,
        exit: Onward,
    ) -> Result<Onward, Problem> {
        let again = Onward::new(|it| if it.has_advanced { again.at(it) } else { NodeId::FAIL });
        let body = self.build(&repetition.sub, again)?;
        Ok(Onward::new(|it| match (body.at(it.afresh()), exit.at(it)) {
            (round, exit) if repetition.greedy => self.graph.either(round, exit),
            (round, exit) => self.graph.either(exit, round),
        }))
    }

    fn class(&mut self, class: &ClassUnicode, onward: Onward) -> NodeId {
        let ascii = class
            .iter()
            .filter(|range| range.start().is_ascii())
            .fold(Bytes::default(), |bytes, range| {
                bytes.with(range.start() as u8, range.end().min('\x7F') as u8)
            });
        let (ascii, next) = (self.byte(ascii, onward), onward.at(Context::AFTER_OTHER));
        let mut wide = ClassUnicode::new([ClassUnicodeRange::new('\u{80}', char::MAX)]);
        // A class such as `[^"]` is told by what it lacks, so that it takes invalid UTF-8 too.
        let wide = if class.ranges().last().is_some_and(|range| range.end() == char::MAX) {
            wide.difference(class);
            let body = self.sequences(&wide, NodeId::ACCEPT);
            let next = self.graph.wide_character(next);
            self.graph.add(Node::Ahead { body, is_wanted: false, next })
        } else {
            wide.intersect(class);
            self.sequences(&wide, next)
        };
        self.graph.either(ascii, wide)
    }

    fn sequences(&mut self, class: &ClassUnicode, next: NodeId) -> NodeId {
        let sequences = class.iter().flat_map(|it| Utf8Sequences::new(it.start(), it.end()));
        sequences.fold(NodeId::FAIL, |others, sequence| {
            let first = sequence.as_slice().iter().rfold(next, |next, range| {
                self.graph.add(Node::Byte(Bytes::range(range.start, range.end), next))
            });
            self.graph.either(first, others)
        })
    }

    fn byte(&mut self, bytes: Bytes, onward: Onward) -> NodeId {
        let bytes = bytes.without(Bytes::LINE_ENDS);
        let [word, other] = [Context::AFTER_WORD, Context::AFTER_OTHER].map(|it| onward.at(it));
        if word == other {
            return self.graph.add(Node::Byte(bytes, other));
        }
        let others = bytes.without(Bytes::WORD);
        let word = self.graph.add(Node::Byte(bytes.without(others), word));
        let other = self.graph.add(Node::Byte(others, other));
        self.graph.either(word, other)
    }
}

fn has_group(hir: &Hir, number: usize) -> bool {
    matches!(hir.kind(), HirKind::Capture(it) if Group::of(it) == Group::Numbered(number))
        || hir.kind().subs().iter().any(|sub| has_group(sub, number))
}
