//! An action as it is in one state: its guards read, and its references resolved.

use indexmap::IndexSet;

use super::super::{Action, Definition, Problem, Transition};
use super::template::{
    ARGUMENT, CAPTURE, Reference, fold_case, is_word_byte, state_part, substitute,
};

/// Stands for the token's own text in a class.
const TEXT: char = CAPTURE;

pub enum Choice {
    Token(String, Option<Transition>),
    /// The choice of the first guard that comes out as wanted, or else the last.
    Cases(Vec<(Guard, bool, Choice)>, Box<Choice>),
}

pub enum Guard {
    Known(bool),
    AtLineEnd,
    IsAmong(IndexSet<String>),
    CaptureIsArgument,
}

/// Where an action stands.
pub struct Scope<'a> {
    pub definition: &'a Definition,
    pub state: &'a str,
    /// The group that it is for, or 0 for the whole match.
    pub group: usize,
    /// Whether group 1 is all of the pattern.
    pub is_one_group: bool,
    /// The one group whose text the rule needs.
    pub captured: Option<usize>,
}

impl Scope<'_> {
    pub fn resolve(&mut self, action: &Action) -> Result<Choice, Problem> {
        match action {
            Action::Token(class, transition) => {
                let transition = match transition {
                    Some(Transition::Push(to)) => Some(Transition::Push(self.substitute(to)?)),
                    Some(Transition::Switch(to)) => Some(Transition::Switch(self.substitute(to)?)),
                    other => other.clone(),
                };
                Ok(Choice::Token(self.class(class)?, transition))
            }
            Action::Groups(_) => Err(Problem::unsupported("a list of actions inside an action")),
            Action::Cases(cases) => {
                let mut open = Vec::new();
                for (guard, action) in cases {
                    match self.guard(guard)? {
                        (Guard::Known(holds), is_wanted) if holds != is_wanted => {}
                        (Guard::Known(_), _) => {
                            return Ok(Choice::Cases(open, self.resolve(action)?.into()));
                        }
                        (guard, is_wanted) => open.push((guard, is_wanted, self.resolve(action)?)),
                    }
                }
                let default = Choice::Token(self.definition.default_token.clone(), None);
                Ok(Choice::Cases(open, default.into()))
            }
        }
    }

    fn class(&self, template: &str) -> Result<String, Problem> {
        if template == "@rematch" {
            return Err(Problem::unsupported("`@rematch` in a case or a group"));
        }
        substitute(self.definition, template, |reference| match reference {
            _ if self.is_own_text(reference) => Ok(TEXT.into()),
            Reference::State(number) if let Some(part) = self.fixed_part(number) => Ok(part.into()),
            _ => {
                Err(Problem::unsupported(format_args!("the class `{template}`, made of any text,")))
            }
        })
    }

    fn guard(&mut self, guard: &str) -> Result<(Guard, bool), Problem> {
        match guard {
            "@default" | "@" | "" => return Ok((Guard::Known(true), true)),
            "@eos" => return Ok((Guard::AtLineEnd, true)),
            _ => {}
        }
        let unsupported = || Problem::unsupported(format_args!("the guard `{guard}`"));
        let (subject, test) = Reference::read(guard).unwrap_or((Reference::Text, guard));
        let split = |operator| Some((operator, test.strip_prefix(operator)?));
        let (operator, operand) = ["@", "!@", "~", "!~", "==", "!="]
            .into_iter()
            .find_map(split)
            .unwrap_or((if test.is_empty() { "!=" } else { "~" }, test));
        let is_wanted = !operator.starts_with('!');
        let words = match operator {
            "@" | "!@" => (self.definition.word_lists.get(operand).cloned())
                .ok_or_else(|| Problem::Unknown("word list", operand.to_owned()))?,
            "==" | "!=" => {
                let operand = self.substitute(operand)?;
                if operand.contains([ARGUMENT, CAPTURE]) {
                    let subject = self.value(subject)?;
                    let guard = compare(&subject, &operand).ok_or_else(unsupported)?;
                    return Ok((guard, is_wanted));
                }
                vec![operand]
            }
            _ if operand.bytes().all(|byte| is_word_byte(&byte) || byte == b'|') => {
                operand.split('|').map(str::to_owned).collect()
            }
            _ => return Err(unsupported()),
        };
        let fold = |word: &str| fold_case(self.definition, word);
        let words = IndexSet::from_iter(words.iter().map(|word| fold(word)));
        match subject {
            _ if self.is_own_text(subject) => Ok((Guard::IsAmong(words), is_wanted)),
            Reference::State(number) if let Some(part) = self.fixed_part(number) => {
                Ok((Guard::Known(words.contains(&fold(part))), is_wanted))
            }
            _ => Err(unsupported()),
        }
    }

    fn substitute(&mut self, template: &str) -> Result<String, Problem> {
        substitute(self.definition, template, |reference| self.value(reference))
    }

    fn value(&mut self, reference: Reference) -> Result<String, Problem> {
        let group = match reference {
            Reference::State(number) => return Ok(state_part(self.state, number).to_owned()),
            Reference::Text => self.group,
            Reference::Group(number) => number,
        };
        if self.definition.ignore_case {
            Err(Problem::unsupported("with `ignoreCase`, an argument taken from the text"))
        } else if self.group > 0 && !(1..=self.group).contains(&group) {
            Err(Problem::unsupported("in a group's action, text that lies after the group"))
        } else if *self.captured.get_or_insert(group) != group {
            Err(Problem::unsupported("the text of two groups in one rule"))
        } else {
            Ok(CAPTURE.into())
        }
    }

    fn is_own_text(&self, reference: Reference) -> bool {
        [Reference::Text, Reference::Group(self.group)].contains(&reference)
            || (self.is_one_group && reference == Reference::Group(1))
    }

    fn fixed_part(&self, number: usize) -> Option<&str> {
        Some(state_part(self.state, number)).filter(|part| !part.contains(ARGUMENT))
    }
}

/// The test for two texts that differ only in that one ends with the capture, and one with the argument.
fn compare(left: &str, right: &str) -> Option<Guard> {
    let fits = |left: &str, right: &str| {
        Some(left.strip_suffix(CAPTURE)? == right.strip_suffix(ARGUMENT)?)
    };
    fits(left, right).or_else(|| fits(right, left))?.then_some(Guard::CaptureIsArgument)
}

impl Choice {
    /// Whether all that it does is to pick a class by the token's text.
    pub fn is_lookup(&self) -> bool {
        match self {
            Self::Token(_, transition) => transition.is_none(),
            Self::Cases(cases, last) => {
                let is_lookup = |(guard, _, choice): &(Guard, bool, Self)| {
                    matches!(guard, Guard::IsAmong(_)) && choice.is_lookup()
                };
                cases.iter().all(is_lookup) && last.is_lookup()
            }
        }
    }

    /// Adds the words that may have a class of their own.
    pub fn gather_words(&self, definition: &Definition, words: &mut IndexSet<String>) {
        match self {
            Self::Token(class, _) if class.starts_with("@brackets") => {
                let brackets = definition.brackets.iter().flat_map(|it| [&it.open, &it.close]);
                words.extend(brackets.map(|bracket| fold_case(definition, bracket)));
            }
            Self::Token(..) => {}
            Self::Cases(cases, last) => {
                for (guard, _, choice) in cases {
                    if let Guard::IsAmong(among) = guard {
                        words.extend(among.iter().cloned());
                    }
                    choice.gather_words(definition, words);
                }
                last.gather_words(definition, words);
            }
        }
    }

    /// The full name of the class of a word, or of any text that is none of the words.
    pub fn class(&self, definition: &Definition, word: Option<&str>) -> Result<String, Problem> {
        let class = match self {
            Self::Token(class, _) => class,
            Self::Cases(cases, last) => {
                let holds = |guard: &Guard| matches!((guard, word), (Guard::IsAmong(among), Some(word)) if among.contains(word));
                let case = cases.iter().find(|(guard, is_wanted, _)| holds(guard) == *is_wanted);
                return case.map_or(&**last, |(.., choice)| choice).class(definition, word);
            }
        };
        let class = match word {
            Some(word) => class.replace(TEXT, word),
            None if !class.contains(TEXT) => class.clone(),
            None => {
                return Err(Problem::unsupported("a class made of text that is in no word list"));
            }
        };
        let is_word = |bracket: &String| Some(&*fold_case(definition, bracket)) == word;
        let (class, rest) = match class.strip_prefix("@brackets") {
            None => (&class, ""),
            Some(rest) => (definition.brackets.iter())
                .find(|it| is_word(&it.open) || is_word(&it.close))
                .map_or((&definition.default_token, ""), |bracket| (&bracket.class, rest)),
        };
        let postfix = if class.is_empty() { "" } else { &definition.token_postfix };
        Ok(format!("{class}{postfix}{rest}").replace(['_', '&', '<', '>', '\'', '"'], "-"))
    }
}
