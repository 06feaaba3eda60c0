//! A language as data.

use indexmap::IndexMap;

/// How the text of a language divides into tokens, and how an editor treats it.
///
/// Text is read line by line, and only the stack of states crosses lines. At each position the
/// first rule of the top state that matches wins.
#[derive(Clone, PartialEq, Debug)]
pub struct Definition {
    /// Its name in a [`Registry`](super::Registry).
    pub id: String,
    /// Of its files, each with the dot.
    pub extensions: Vec<String>,
    /// What ends every class but the empty one.
    pub token_postfix: String,
    /// The class of a character that no rule matches.
    pub default_token: String,
    /// Whether patterns and word lists take either case.
    pub ignore_case: bool,
    /// Whether patterns have JavaScript's `u` flag.
    pub unicode: bool,
    /// The state at the start of a file, if not the first.
    pub start: Option<String>,
    /// What a guard names as `@name`.
    pub word_lists: IndexMap<String, Vec<String>>,
    /// What a pattern names as `@name`.
    pub patterns: IndexMap<String, String>,
    /// What the class `@brackets` looks up.
    pub brackets: Vec<Bracket>,
    /// The rules of each state, in order.
    pub states: IndexMap<String, Vec<Rule>>,
    /// For an editor, in the shape of Monaco's `LanguageConfiguration`. No token depends on it.
    pub configuration: serde_json::Value,
}

/// A pair of brackets.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Bracket {
    /// The text of the first.
    pub open: String,
    /// The text of the second.
    pub close: String,
    /// The class of both.
    pub class: String,
}

/// An entry of a state.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Rule {
    /// A regular expression in JavaScript's syntax, and what its match does.
    Match(String, Action),
    /// The rules of the state with this name.
    Include(String),
}

/// What a match does.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Action {
    /// Gives the text a class, and perhaps changes the stack.
    Token(String, Option<Transition>),
    /// One action for each group of the pattern.
    Groups(Vec<Action>),
    /// The action of the first guard that holds, such as `@keywords` or `@default`.
    Cases(Vec<(String, Action)>),
}

/// A change to the stack. Arguments follow a state's name, each after a dot: `raw.$1`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Transition {
    /// Enters a state.
    Push(String),
    /// Enters the top state once more.
    PushSame,
    /// Replaces the top state.
    Switch(String),
    /// Leaves the top state.
    Pop,
    /// Leaves all states but the lowest.
    PopAll,
}

impl Definition {
    /// A definition with no states, and otherwise Monarch's defaults.
    pub fn new(id: &str) -> Self {
        let brackets = [
            ("{", "}", "delimiter.curly"),
            ("[", "]", "delimiter.square"),
            ("(", ")", "delimiter.parenthesis"),
            ("<", ">", "delimiter.angle"),
        ];
        Self {
            id: id.to_owned(),
            extensions: Vec::new(),
            token_postfix: format!(".{id}"),
            default_token: "source".to_owned(),
            ignore_case: false,
            unicode: false,
            start: None,
            word_lists: IndexMap::new(),
            patterns: IndexMap::new(),
            brackets: brackets.map(|(open, close, class)| Bracket::new(open, close, class)).into(),
            states: IndexMap::new(),
            configuration: serde_json::Value::Null,
        }
    }

    /// A copy to edit, under another id and postfix, with no file extensions.
    pub fn derive(&self, id: &str, token_postfix: &str) -> Self {
        let (id, token_postfix) = (id.to_owned(), token_postfix.to_owned());
        Self { id, token_postfix, extensions: Vec::new(), ..self.clone() }
    }

    /// Adds to a word list, which need not exist, the words that it lacks.
    pub fn add_words(&mut self, list: &str, words: impl IntoIterator<Item: Into<String>>) {
        let list = self.word_lists.entry(list.to_owned()).or_default();
        let all = list.drain(..).chain(words.into_iter().map(Into::into));
        *list = indexmap::IndexSet::<String>::from_iter(all).into_iter().collect();
    }

    /// Takes from a word list those of the words that it has.
    pub fn remove_words(&mut self, list: &str, words: impl IntoIterator<Item: Into<String>>) {
        let words = indexmap::IndexSet::<String>::from_iter(words.into_iter().map(Into::into));
        if let Some(list) = self.word_lists.get_mut(list) {
            list.retain(|word| !words.contains(word));
        }
    }

    /// The rules of a state, to insert into or replace. A new state has none.
    pub fn rules_mut(&mut self, state: &str) -> &mut Vec<Rule> {
        self.states.entry(state.to_owned()).or_default()
    }
}

impl Bracket {
    /// A pair with this class.
    pub fn new(open: &str, close: &str, class: &str) -> Self {
        Self { open: open.to_owned(), close: close.to_owned(), class: class.to_owned() }
    }
}

impl Rule {
    /// A rule. A class converts into the action that gives it, as does a class with a transition.
    pub fn new(pattern: &str, action: impl Into<Action>) -> Self {
        Self::Match(pattern.to_owned(), action.into())
    }
}

impl From<&str> for Action {
    fn from(class: &str) -> Self {
        Self::Token(class.to_owned(), None)
    }
}

impl From<(&str, Transition)> for Action {
    fn from((class, transition): (&str, Transition)) -> Self {
        Self::Token(class.to_owned(), Some(transition))
    }
}
