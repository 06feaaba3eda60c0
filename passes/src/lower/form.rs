//! What is fixed about a value: which words it has, and what they mean.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::LowerError;
use super::bits::limb_count;
use super::symbols::Symbol;
use super::words::Word;

/// No bit vector and no integer has more bits.
pub const MAX_BITS: u32 = 4096;
/// No value has more words, or more parts.
pub const MAX_WORDS: usize = 1 << 14;

/// A type, as far as the values that get to one place need it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) enum Form {
    Bool,
    /// A word with the [`Symbol`] of a member of an enum.
    Member,
    /// The same for a string, which is one of the program's constants.
    Text,
    /// The same for a reference to one of these registers.
    Reference(Rc<[Symbol]>),
    Bits(u32),
    Int(u32),
    Parts(Rc<Parts>),
    Union(Rc<Union>),
    /// No words, since nobody asks for it.
    Omitted,
    /// No words, for this reason. It is an error only where the value is needed.
    Unfixed(Flaw),
}

/// One is as good as another, so all are equal.
#[derive(Clone, Debug)]
pub(super) struct Flaw {
    pub(super) error: Rc<LowerError>,
    /// Whether the value is a string.
    pub(super) is_text: bool,
}

impl Flaw {
    pub(super) fn to_error(&self) -> LowerError {
        LowerError::clone(&self.error)
    }
}

impl PartialEq for Flaw {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Flaw {}

/// Their words come one after another.
#[derive(PartialEq, Eq, Debug)]
pub(super) struct Parts {
    pub(super) kind: PartsKind,
    pub(super) forms: Vec<Form>,
    size: Size,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) enum PartsKind {
    Unit,
    /// A tuple or a vector.
    Row,
    List,
    /// A struct with these fields.
    Named(Rc<[Symbol]>),
}

/// The symbol of a constructor, then the *choices* of its payload, then its other words. The
/// payloads share both banks of words, and leave zeros in the rest. So equal values have equal
/// words, and the choices alone are a prefix.
#[derive(PartialEq, Eq, Debug)]
pub(super) struct Union {
    /// Those that the value may be built with.
    pub(super) cases: BTreeMap<Symbol, Form>,
    pub(super) banks: Size,
}

/// How many words are *choices*, which are Booleans and symbols, and how many are numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(super) struct Size {
    pub(super) choices: usize,
    pub(super) numbers: usize,
}

impl Size {
    pub(super) fn words(self) -> usize {
        self.choices + self.numbers
    }
}

impl Parts {
    /// The index of the part that has the name, or else the place, of one of `other`.
    pub(super) fn position_like(&self, other: &Self, index: usize) -> Option<usize> {
        match (&self.kind, &other.kind) {
            (PartsKind::Named(own), PartsKind::Named(names)) if own[index] != names[index] => {
                own.iter().position(|&name| name == names[index])
            }
            _ => Some(index),
        }
    }
}

impl Union {
    /// Where each word of a payload is.
    pub(super) fn places(&self, payload: &Form) -> impl Iterator<Item = usize> + use<> {
        let mut last = [self.banks.choices, 0];
        payload.choices().into_iter().map(move |is_choice| {
            last[usize::from(is_choice)] += 1;
            last[usize::from(is_choice)]
        })
    }

    fn words(&self) -> usize {
        1 + self.banks.words()
    }

    /// The words of a value.
    pub(super) fn arrange(&self, constructor: Word, payload: &Form, words: &[Word]) -> Vec<Word> {
        let mut arranged = vec![Word::ZERO; self.words()];
        arranged[0] = constructor;
        self.places(payload).zip(words).for_each(|(place, &word)| arranged[place] = word);
        arranged
    }

    pub(super) fn new(cases: BTreeMap<Symbol, Form>) -> Self {
        let banks = cases.values().map(Form::size).fold(Size::default(), |a, b| Size {
            choices: a.choices.max(b.choices),
            numbers: a.numbers.max(b.numbers),
        });
        Self { cases, banks }
    }
}

impl Form {
    pub(super) fn parts(kind: PartsKind, forms: Vec<Self>) -> Self {
        let size = forms.iter().map(Self::size).fold(Size::default(), |a, b| Size {
            choices: a.choices + b.choices,
            numbers: a.numbers + b.numbers,
        });
        Self::Parts(Parts { kind, forms, size }.into())
    }

    pub(super) fn union(cases: BTreeMap<Symbol, Self>) -> Self {
        Self::Union(Union::new(cases).into())
    }

    pub(super) fn size(&self) -> Size {
        match self {
            Self::Bool | Self::Member | Self::Text | Self::Reference(_) => {
                Size { choices: 1, numbers: 0 }
            }
            &(Self::Bits(width) | Self::Int(width)) => {
                Size { choices: 0, numbers: limb_count(width) }
            }
            Self::Parts(parts) => parts.size,
            Self::Union(union) => Size { choices: 1 + union.banks.choices, ..union.banks },
            Self::Omitted | Self::Unfixed(_) => Size::default(),
        }
    }

    /// For each word, whether it is a choice.
    pub(super) fn choices(&self) -> Vec<bool> {
        match self {
            Self::Parts(parts) => parts.forms.iter().flat_map(Self::choices).collect(),
            _ => {
                let size = self.size();
                (0..size.words()).map(|index| index < size.choices).collect()
            }
        }
    }

    /// For each word, how many of its bits are used, if a symbol takes `symbol_bits`.
    pub(super) fn widths(&self, symbol_bits: u32) -> Vec<u32> {
        match self {
            Self::Bool => vec![1],
            Self::Member | Self::Text | Self::Reference(_) => vec![symbol_bits],
            &(Self::Bits(width) | Self::Int(width)) => {
                (0..width).step_by(32).map(|start| (width - start).min(32)).collect()
            }
            Self::Parts(parts) => {
                parts.forms.iter().flat_map(|it| it.widths(symbol_bits)).collect()
            }
            Self::Union(union) => {
                let mut widths = vec![0; union.words()];
                widths[0] = symbol_bits;
                for form in union.cases.values() {
                    for (place, width) in union.places(form).zip(form.widths(symbol_bits)) {
                        widths[place] = widths[place].max(width);
                    }
                }
                widths
            }
            Self::Omitted | Self::Unfixed(_) => Vec::new(),
        }
    }

    /// The forms directly in it.
    pub(super) fn inner(&self) -> Vec<&Self> {
        match self {
            Self::Parts(parts) => parts.forms.iter().collect(),
            Self::Union(union) => union.cases.values().collect(),
            _ => Vec::new(),
        }
    }

    /// The same, with each of those replaced.
    pub(super) fn map(&self, mut f: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Parts(parts) => {
                Self::parts(parts.kind.clone(), parts.forms.iter().map(f).collect())
            }
            Self::Union(union) => {
                Self::union(union.cases.iter().map(|(&name, form)| (name, f(form))).collect())
            }
            _ => self.clone(),
        }
    }

    /// Why some part of it has no words.
    pub(super) fn flaw(&self) -> Option<&Flaw> {
        match self {
            Self::Unfixed(flaw) => Some(flaw),
            _ => self.inner().into_iter().find_map(Self::flaw),
        }
    }

    /// The least form that holds the values of both. `clash` gives that of two which have none.
    pub(super) fn join(&self, other: &Self, clash: &impl Fn(&Self, &Self) -> Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (unfixed @ Self::Unfixed(_), _) | (_, unfixed @ Self::Unfixed(_)) => unfixed.clone(),
            (&Self::Int(a), &Self::Int(b)) => Self::Int(a.max(b)),
            (Self::Reference(a), Self::Reference(b)) => {
                let more = b.iter().filter(|register| !a.contains(register));
                Self::Reference(a.iter().chain(more).copied().collect())
            }
            (Self::Parts(a), Self::Parts(b)) if a.forms.len() == b.forms.len() => {
                let join = |(index, form): (usize, &Self)| {
                    Some(form.join(&b.forms[b.position_like(a, index)?], clash))
                };
                let forms = a.forms.iter().enumerate().map(join).collect::<Option<_>>();
                forms.map_or_else(|| clash(self, other), |forms| Self::parts(a.kind.clone(), forms))
            }
            (Self::Union(a), Self::Union(b)) => {
                let mut cases = a.cases.clone();
                for (&name, form) in &b.cases {
                    let joined = cases.get(&name).map(|own| own.join(form, clash));
                    cases.insert(name, joined.unwrap_or_else(|| form.clone()));
                }
                Self::union(cases)
            }
            _ => clash(self, other),
        }
    }

    /// For messages.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Bits(width) => format!("{width} bits"),
            Self::Parts(parts) => format!("{} elements", parts.forms.len()),
            _ => "another kind of value".to_owned(),
        }
    }
}
