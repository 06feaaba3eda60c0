//! The nodes of one rule: its pattern, and what its action does on the way.

use indexmap::IndexSet;
use regex_syntax::hir::{Hir, HirKind};

use super::super::grammar::Opcode;
use super::super::{Action, Problem, Transition};
use super::choice::{Choice, Guard, Scope};
use super::graph::{Bytes, Graph, Node, NodeId, Step};
use super::javascript::{self, Group};
use super::pattern::{Before, Builder, Context, Onward};
use super::states::{Compiler, Site};
use super::template::{ARGUMENT, expand};

/// How a state tries a rule.
#[derive(Clone, Copy)]
pub enum Entry {
    Plain(NodeId),
    /// Where the prefix matches, a step looks for the state's argument.
    WithArgument {
        prefix: NodeId,
        test: Step,
    },
}

impl Entry {
    pub fn or_else(self, graph: &mut Graph, others: NodeId) -> NodeId {
        let first = match self {
            Self::Plain(first) => first,
            Self::WithArgument { prefix, test } => {
                let next = graph.add(Node::Step(Step { next: others, ..test }));
                graph.add(Node::Ahead { body: prefix, is_wanted: true, next })
            }
        };
        graph.either(first, others)
    }
}

impl Compiler<'_> {
    /// `same_state` is where the next match starts if this one leaves the stack alone.
    pub fn rule(&mut self, site: &Site, state: &str, same_state: NodeId) -> Result<Entry, Problem> {
        let definition = self.definition;
        let pattern = site.pattern.strip_prefix('^').unwrap_or(site.pattern);
        let pattern = expand(definition, pattern, state)?;
        let (prefix, pattern) =
            pattern.split_once(ARGUMENT).map_or((None, &*pattern), |(it, rest)| (Some(it), rest));
        if prefix.is_some() && pattern.starts_with(['*', '+', '?']) {
            return Err(unsupported_argument());
        }
        let (hir, groups) = javascript::parse(pattern, definition)?;

        let rematch = match site.action {
            Action::Token(class, to) if class == "@rematch" => {
                Some(Action::Token("".into(), to.clone()))
            }
            _ => None,
        };
        let (actions, first_group) = match rematch.as_ref().unwrap_or(site.action) {
            Action::Groups(actions) => (&actions[..], 1),
            action => (std::slice::from_ref(action), 0),
        };
        let is_one_group = prefix.is_none()
            && matches!(hir.kind(), HirKind::Capture(it) if Group::of(it) == Group::Numbered(1));
        let mut scope = Scope { definition, state, is_one_group, group: 0, captured: None };
        let mut choices = Vec::new();
        for (group, action) in (first_group..).zip(actions) {
            scope.group = group;
            choices.push(scope.resolve(action)?);
        }
        let captured = scope.captured;

        let resume = self.graph.step(Opcode::Resume, site.number, NodeId::ACCEPT);
        let stays = choices.iter().all(Choice::is_lookup);
        let end =
            Onward::new(
                |it| if stays && it.before != Before::Nothing { same_state } else { resume },
            );

        let is_plain = captured.is_none() && rematch.is_none();
        let first = match (prefix, first_group) {
            (Some(prefix), 0) if is_plain && !pattern.contains(ARGUMENT) => {
                let end = self.act(&choices[0], end)?;
                return self.around_argument(prefix, &hir, end);
            }
            (Some(_), _) => return Err(unsupported_argument()),
            (None, 0) if rematch.is_some() => {
                if captured.is_some() {
                    return Err(Problem::unsupported("`@rematch` with the text of a group"));
                }
                let end = self.act(&choices[0], end)?;
                self.builder(&hir, None).ahead(&hir, true, end)?
            }
            (None, 0) => {
                let end = self.act(&choices[0], end)?;
                self.builder(&hir, captured).group(0, &hir, end)?
            }
            (None, _) if groups != choices.len() => return Err(Problem::Groups(choices.len())),
            (None, _) => self.groups(&hir, &choices, captured, end)?,
        };
        Ok(Entry::Plain(first.at(Context::START)))
    }

    fn builder(&mut self, hir: &Hir, captured: Option<usize>) -> Builder<'_> {
        let has_word_boundary = hir.properties().look_set().contains_word();
        Builder { graph: &mut self.graph, captured, has_word_boundary, fuel: &mut self.fuel }
    }

    fn groups(
        &mut self,
        hir: &Hir,
        choices: &[Choice],
        captured: Option<usize>,
        mut onward: Onward,
    ) -> Result<Onward, Problem> {
        let parts = match hir.kind() {
            HirKind::Concat(parts) => parts,
            _ => std::slice::from_ref(hir),
        };
        let mut left = choices.iter();
        for part in parts.iter().rev() {
            match part.kind() {
                HirKind::Capture(capture) if let Group::Numbered(_) = Group::of(capture) => {
                    let choice = left.next_back().ok_or(Problem::Groups(choices.len()))?;
                    onward = self.act(choice, Onward::new(|it| onward.at(it.afresh())))?;
                }
                HirKind::Capture(capture) if let Group::Ahead(_) = Group::of(capture) => {}
                HirKind::Look(_) => {}
                _ => return Err(Problem::Groups(choices.len())),
            }
            onward = self.builder(hir, captured).build(part, onward)?;
        }
        if left.len() == 0 { Ok(onward) } else { Err(Problem::Groups(choices.len())) }
    }

    /// A step compares the argument, and a loop then reads up to the mark that it left.
    fn around_argument(
        &mut self,
        prefix: &str,
        suffix: &Hir,
        end: Onward,
    ) -> Result<Entry, Problem> {
        let (prefix, _) =
            javascript::parse(prefix, self.definition).map_err(|_| unsupported_argument())?;
        let length = match prefix.kind() {
            HirKind::Empty => 0,
            HirKind::Literal(literal) => literal.0.len() as u32,
            _ => return Err(unsupported_argument()),
        };
        if matches!(suffix.kind(), HirKind::Alternation(_))
            || suffix.properties().look_set_prefix_any().contains_word()
        {
            return Err(unsupported_argument());
        }
        let accept = Onward::new(|_| NodeId::ACCEPT);
        let prefix = self.builder(&prefix, None).build(&prefix, accept)?.at(Context::START);
        let suffix = self.builder(suffix, None).build(suffix, end)?.at(Context::AFTER_OTHER);

        let skip = self.graph.reserve();
        let taken = self.graph.add(Node::Byte(Bytes::ALL, skip));
        let more = self
            .graph
            .add(Node::Step(Step { taken, ..Step::new(Opcode::IsBeforeMark, 0, suffix) }));
        self.graph.define(skip, Node::Commit(more));
        let test =
            Step { taken: skip, suffix, ..Step::new(Opcode::ArgumentAhead, length, NodeId::FAIL) };
        Ok(Entry::WithArgument { prefix, test })
    }

    /// What happens at the end of a token, in each context.
    fn act(&mut self, choice: &Choice, onward: Onward) -> Result<Onward, Problem> {
        let mut known = Vec::new();
        let mut failure = Ok(());
        let acted = Onward::new(|it| {
            let key = (it.has_advanced, onward.at(it));
            if let Some(&(_, node)) = known.iter().find(|(known, _)| *known == key) {
                return node;
            }
            let node = self.choose(choice, None, key.0, key.1).unwrap_or_else(|problem| {
                failure = Err(problem);
                NodeId::FAIL
            });
            known.push((key, node));
            node
        });
        failure.map(|()| acted)
    }

    /// The token is known to be `among` some words, if a guard has said so.
    fn choose(
        &mut self,
        choice: &Choice,
        among: Option<&IndexSet<String>>,
        has_text: bool,
        next: NodeId,
    ) -> Result<NodeId, Problem> {
        let next = match choice {
            Choice::Cases(cases, last) if !choice.is_lookup() => {
                let mut rest = self.choose(last, among, has_text, next)?;
                for (guard, is_wanted, choice) in cases.iter().rev() {
                    let among = match guard {
                        Guard::IsAmong(words) if *is_wanted => Some(words),
                        _ => among,
                    };
                    let chosen = self.choose(choice, among, has_text, next)?;
                    let (taken, next) = if *is_wanted { (chosen, rest) } else { (rest, chosen) };
                    rest = self.test(guard, taken, next)?;
                }
                return Ok(rest);
            }
            Choice::Token(_, Some(transition)) => self.transition(transition, next)?,
            _ => next,
        };
        if has_text { self.emit(choice, among, next) } else { Ok(next) }
    }

    fn test(&mut self, guard: &Guard, taken: NodeId, next: NodeId) -> Result<NodeId, Problem> {
        let step = match guard {
            Guard::Known(holds) => return Ok(if *holds { taken } else { next }),
            Guard::AtLineEnd => {
                let at_end = self.graph.peek(Bytes::LINE_ENDS, true, taken);
                return Ok(self.graph.either(at_end, next));
            }
            Guard::IsAmong(words) => {
                Step::new(Opcode::IsWord, self.lookups.membership(words)?, next)
            }
            Guard::CaptureIsArgument => Step::new(Opcode::CaptureIsArgument, 0, next),
        };
        Ok(self.graph.add(Node::Step(Step { taken, ..step })))
    }

    fn transition(&mut self, transition: &Transition, next: NodeId) -> Result<NodeId, Problem> {
        let (opcode, state) = match transition {
            Transition::Pop => return Ok(self.graph.step(Opcode::Pop, 0, next)),
            Transition::PopAll => return Ok(self.graph.step(Opcode::PopAll, 0, next)),
            Transition::PushSame => (Opcode::Push, &self.states[self.starts.len()].clone()),
            Transition::Push(state) => (Opcode::Push, state),
            Transition::Switch(state) => (Opcode::Switch, state),
        };
        let (state, argument) = self.state(state)?;
        Ok(self.graph.add(Node::Step(Step { argument, ..Step::new(opcode, state, next) })))
    }

    pub fn emit(
        &mut self,
        choice: &Choice,
        among: Option<&IndexSet<String>>,
        next: NodeId,
    ) -> Result<NodeId, Problem> {
        let definition = self.definition;
        let mut words = among.cloned().unwrap_or_default();
        let default = match among {
            Some(_) => String::new(),
            None => {
                choice.gather_words(definition, &mut words);
                choice.class(definition, None)?
            }
        };
        let class = |word: String| Ok((choice.class(definition, Some(&word))?, word));
        let classes = words.into_iter().map(class).collect::<Result<_, Problem>>()?;
        let lookup = self.lookups.classes(default, classes)?;
        Ok(self.graph.add(Node::Emit(lookup, next)))
    }
}

fn unsupported_argument() -> Problem {
    Problem::unsupported(
        "in a pattern, an argument from the text other than once after plain characters",
    )
}
