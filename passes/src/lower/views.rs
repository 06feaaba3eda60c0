//! How much of a result is kept. What is omitted is never computed.

use super::datum::Datum;
use super::form::{Form, PartsKind};
use super::symbols::Symbol;
use super::words::Emitter;

/// What tells two results apart.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Detail {
    /// The constructor of a union, and all of any other value.
    #[default]
    Constructor,
    /// The constructors, enum members and Booleans, at any depth.
    Fields,
    /// Everything.
    Value,
}

impl Emitter {
    pub(super) fn view(&self, datum: &Datum, detail: Detail) -> Datum {
        match (detail, &datum.form) {
            (Detail::Constructor, form) => self.coerce(datum, &without_payloads(form)),
            (Detail::Fields, form @ (Form::Parts(_) | Form::Union(_))) => {
                let choices = datum.words.iter().zip(form.choices()).filter(|word| word.1);
                let form = without(form, &|it| it.size().choices == 0 && it.inner().is_empty());
                Datum { form, words: choices.map(|word| *word.0).collect() }
            }
            _ => datum.clone(),
        }
    }
}

fn without_payloads(form: &Form) -> Form {
    match form {
        Form::Union(_) => form.map(|_| Form::Omitted),
        _ => form.map(without_payloads),
    }
}

/// With the parts that `is_omitted` picks left out. A unit stays.
pub(super) fn without(form: &Form, is_omitted: &impl Fn(&Form) -> bool) -> Form {
    match form {
        Form::Parts(_) | Form::Union(_) => form.map(|inner| without(inner, is_omitted)),
        _ if is_omitted(form) => Form::Omitted,
        _ => form.clone(),
    }
}

/// An outcome is a union of endings, each with a pair: what it is, and the details that go with it.
fn map_endings(outcome: &Form, f: impl Fn(Symbol, &Form, &Form) -> [Form; 2]) -> Form {
    let Form::Union(endings) = outcome else { return outcome.clone() };
    let cases = endings.cases.iter().map(|(&ending, pair)| match pair.inner()[..] {
        [what, details] => (ending, Form::parts(PartsKind::Row, f(ending, what, details).into())),
        _ => (ending, pair.clone()),
    });
    Form::union(cases.collect())
}

/// What two outcomes must share to be the same. Messages and places change with any edit.
pub(super) fn essence(outcome: &Form) -> Form {
    map_endings(outcome, |_, what, _| [what.clone(), Form::Omitted])
}

/// What differences are counted by.
pub(super) fn kinds(outcome: &Form) -> Form {
    map_endings(outcome, |ending, what, details| {
        let what = without(&without_payloads(what), &|form| form.size().numbers > 0);
        [what, if ending == Symbol::GIVES_UP { details.clone() } else { Form::Omitted }]
    })
}
