//! A value as words, and what can be done to one of any form.

use std::rc::Rc;

use super::bits::Bits;
use super::form::{Form, PartsKind, Union};
use super::integers::Int;
use super::symbols::Symbol;
use super::words::{Emitter, Flag, Word};

#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct Datum {
    pub(super) form: Form,
    pub(super) words: Rc<[Word]>,
}

impl From<Bits> for Datum {
    fn from(bits: Bits) -> Self {
        Self { form: Form::Bits(bits.width), words: bits.limbs[..].into() }
    }
}

impl From<Int> for Datum {
    fn from(Int(bits): Int) -> Self {
        Self { form: Form::Int(bits.width), words: bits.limbs[..].into() }
    }
}

impl Datum {
    pub(super) fn of_word(form: Form, word: Word) -> Self {
        Self { form, words: [word].into() }
    }

    pub(super) fn zeros(form: Form) -> Self {
        Self { words: vec![Word::ZERO; form.size().words()].into(), form }
    }

    pub(super) fn unit() -> Self {
        Self::of_parts(PartsKind::Unit, &[])
    }

    pub(super) fn of_parts(kind: PartsKind, parts: &[Self]) -> Self {
        let form = Form::parts(kind, parts.iter().map(|part| part.form.clone()).collect());
        Self { form, words: parts.iter().flat_map(|part| part.words.iter().copied()).collect() }
    }

    /// Nothing, unless it has parts.
    pub(super) fn parts(&self) -> Option<(PartsKind, Vec<Self>)> {
        let Form::Parts(parts) = &self.form else { return None };
        let mut words = self.words.iter().copied();
        let part = |form: &Form| Self {
            form: form.clone(),
            words: words.by_ref().take(form.size().words()).collect(),
        };
        Some((parts.kind.clone(), parts.forms.iter().map(part).collect()))
    }

    /// A union.
    pub(super) fn wrapped(&self, constructor: Symbol) -> Self {
        let union = Union::new([(constructor, self.form.clone())].into());
        let words = union.arrange(constructor.word(), &self.form, &self.words).into();
        Self { form: Form::Union(union.into()), words }
    }

    /// The payload that a union has if it is built with this constructor, unless it never is.
    pub(super) fn payload(&self, constructor: Symbol) -> Option<Self> {
        let Form::Union(union) = &self.form else { return None };
        let form = union.cases.get(&constructor)?.clone();
        Some(Self { words: union.places(&form).map(|place| self.words[place]).collect(), form })
    }

    /// A copy with the part at the end of a path replaced. Nothing if there is no such part.
    pub(super) fn updated(&self, path: &[u16], part: Self) -> Option<Self> {
        let Some((&index, rest)) = path.split_first() else { return Some(part) };
        let (kind, mut parts) = self.parts()?;
        let old = parts.get_mut(usize::from(index))?;
        *old = old.updated(rest, part).unwrap_or_else(|| old.clone());
        Some(Self::of_parts(kind, &parts))
    }
}

impl Emitter {
    pub(super) fn boolean(&self, flag: Flag) -> Datum {
        Datum::of_word(Form::Bool, self.to_word(flag))
    }

    /// Whether a union is built with this constructor.
    pub(super) fn is_built(&self, union: &Datum, constructor: Symbol) -> Flag {
        match &union.form {
            Form::Union(form) if form.cases.contains_key(&constructor) => match form.cases.len() {
                1 => Flag::Known(true),
                _ => self.eq(union.words[0], constructor.word()),
            },
            _ => Flag::Known(false),
        }
    }

    /// The same value in a form that is a [join](Form::join) of its own, or omits parts of it.
    pub(super) fn coerce(&self, datum: &Datum, form: &Form) -> Datum {
        let words = match (&datum.form, form) {
            (own, _) if own == form => datum.words.clone(),
            (Form::Reference(_), Form::Reference(_)) => datum.words.clone(),
            (&Form::Int(width), &Form::Int(size)) => {
                let bits = Bits { width, limbs: datum.words[..].into() };
                self.resize_signed(&bits, size).limbs[..].into()
            }
            (Form::Parts(own), Form::Parts(wanted)) if let Some((_, parts)) = datum.parts() => {
                let coerce = |(index, form)| {
                    let position = own.position_like(wanted, index).unwrap_or(index);
                    self.coerce(&parts[position], form).words.to_vec()
                };
                wanted.forms.iter().enumerate().flat_map(coerce).collect()
            }
            (Form::Union(own), Form::Union(wanted)) => self.coerce_union(datum, own, wanted).into(),
            _ => return Datum::zeros(form.clone()),
        };
        Datum { form: form.clone(), words }
    }

    fn coerce_union(&self, datum: &Datum, own: &Union, wanted: &Union) -> Vec<Word> {
        let (choices, numbers) = datum.words.split_at(1 + own.banks.choices);
        let padded = |words: &[Word], length| {
            Vec::from_iter(words.iter().copied().chain(std::iter::repeat(Word::ZERO)).take(length))
        };
        let (first, second) = (1 + wanted.banks.choices, wanted.banks.numbers);
        let mut words = [padded(choices, first), padded(numbers, second)].concat();
        // Most payloads stay where they are.
        for (&name, form) in &wanted.cases {
            let is_changed = own.cases.get(&name).is_some_and(|own| own != form);
            let Some(payload) = is_changed.then(|| datum.payload(name)).flatten() else { continue };
            let moved = wanted.arrange(words[0], form, &self.coerce(&payload, form).words);
            let is_built = self.is_built(datum, name);
            for (word, moved) in words.iter_mut().zip(moved) {
                *word = self.select(is_built, moved, *word);
            }
        }
        words
    }

    /// One of two values of the same form.
    pub(super) fn either(&self, condition: Flag, then: &Datum, otherwise: &Datum) -> Datum {
        let pairs = then.words.iter().zip(otherwise.words.iter());
        let words = pairs.map(|(&a, &b)| self.select(condition, a, b)).collect();
        Datum { form: then.form.clone(), words }
    }

    /// Whether two values are the same. Those whose forms have no join never are.
    pub(super) fn same(&self, a: &Datum, b: &Datum) -> Flag {
        let clashes = std::cell::Cell::new(false);
        let form = a.form.join(&b.form, &|_, _| {
            clashes.set(true);
            Form::Omitted
        });
        match (&a.form, &b.form, a.parts().zip(b.parts())) {
            _ if !clashes.get() => {
                self.equal(&self.coerce(a, &form).words, &self.coerce(b, &form).words)
            }
            _ if form == Form::Omitted => Flag::Known(false),
            (Form::Parts(left), Form::Parts(right), Some(((_, a), (_, b)))) => {
                let other = |index| &b[right.position_like(left, index).unwrap_or(index)];
                self.all(a.iter().enumerate().map(|(index, part)| self.same(part, other(index))))
            }
            (Form::Union(union), ..) => self.any(union.cases.keys().filter_map(|&name| {
                let payloads = self.same(&a.payload(name)?, &b.payload(name)?);
                Some(self.all([self.is_built(a, name), self.is_built(b, name), payloads]))
            })),
            _ => Flag::Known(false),
        }
    }

    /// The element at an index that is in range, of some that have the same form.
    pub(super) fn element(&self, mut elements: Vec<Datum>, index: Word) -> Option<Datum> {
        for bit in (0..32).map(|bit| Word::Known(1 << bit)) {
            if elements.len() <= 1 {
                break;
            }
            let is_odd = self.is_set(self.and(index, bit));
            let pairs = elements.chunks(2);
            elements =
                pairs.map(|pair| self.either(is_odd, &pair[pair.len() - 1], &pair[0])).collect();
        }
        elements.pop()
    }
}
