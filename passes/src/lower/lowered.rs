//! A lowered function, and what the words of its results mean.

use std::fmt::Write;

use jibe_interp::Value;
use jibe_ir::{Builder, Context, Ctyp, Declarations, ModuleId};
use jibe_visit::Ir;

use super::bits::limb_count;
use super::datum::Datum;
use super::form::{Form, PartsKind};
use super::subject::Subject;
use super::symbols::{Symbol, Symbols};
use super::words::{Emitter, Word};
use super::{LowerError, Walked};
use crate::tree::rewrite_routines;
use crate::{Interface, Optimiser, optimise, ssa};

/// A function with a `%bv32` parameter for each word of its input, lowest first, which returns a
/// tuple of `%bv32`s. It has no call and no state, and cannot fail.
pub struct Lowered {
    /// The nodes.
    pub cx: Context,
    /// Its definition.
    pub module: ModuleId,
    /// How many bits an input has. Any above them are ignored.
    pub input_bits: u32,
    /// How many bits each word of a result uses.
    pub result_widths: Vec<u32>,
    /// Whether some inputs may take much longer than others.
    pub has_loops: bool,
    /// Why some value that nothing needs is not computed, if computing it might have failed.
    pub unchecked: Option<LowerError>,
    /// Why some string in an exception is left out, and so tells no two exceptions apart.
    pub lost_message: Option<LowerError>,
    form: Form,
    symbols: Symbols,
}

/// How a call ends. A part that its [detail](super::Detail) leaves out is the enum member `_`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Outcome {
    /// With a result.
    Returned(Value),
    /// With an exception that nothing caught.
    Threw {
        /// The exception.
        exception: Value,
        /// Where it was thrown, if that is known.
        place: String,
    },
    /// With a failure.
    Failed {
        /// What happened, with the message of an assertion if that is a constant.
        failure: String,
        /// Where, if that is known.
        place: String,
    },
    /// It met a limit that the interpreter does not have, so its result is unknown.
    GaveUp(String),
    /// The number stands for no arguments.
    NoInput,
}

impl Lowered {
    /// The name of the function.
    pub const FUNCTION: &str = "lowered";
    /// The first word of a result that is, or holds, an [`Outcome::GaveUp`].
    pub const GAVE_UP: u32 = Symbol::GIVES_UP.0;
    /// The first word of the result for a number that stands for no arguments.
    pub const NO_INPUT: u32 = Symbol::NO_INPUT.0;

    pub(super) fn new(cx: Context, e: Emitter, symbols: Symbols, walked: Walked) -> Self {
        let Walked { input_bits, result, unchecked, lost_message } = walked;
        let (has_loops, word) = (e.has_loops(), e.word);
        let mut b = Builder::extending(cx, None);
        let (words, empty) = (b.list(result.words.iter().map(|_| word)), b.list([]));
        let tuple = b.add(Ctyp::Tup(words));
        let parameters =
            Vec::from_iter((0..limb_count(input_bits)).map(|_| (b.fresh_name(), word)));
        b.define_function(Self::FUNCTION, &parameters, tuple, empty);
        let (mut cx, module) = b.finish();

        let (declarations, mut body) =
            (Declarations::of(&cx, module), Some(e.finish(&result.words, tuple)));
        let module = rewrite_routines(&mut cx, module, |cx, definition, _| {
            body.take().map_or(definition, |body| ssa::write(cx, &declarations, body, definition))
        });
        let host = Interface::default();
        let (module, _) =
            optimise::run(&mut cx, module, Optimiser::new(&host), optimise::ON_WORDS, u64::MAX);

        let symbol_bits = symbols.all().len().next_power_of_two().ilog2();
        let (result_widths, form) = (result.form.widths(symbol_bits), result.form.clone());
        let [unchecked, lost_message] =
            [unchecked, lost_message].map(|flaw| flaw.map(|it| it.to_error()));
        Self {
            cx,
            module,
            input_bits,
            result_widths,
            has_loops,
            unchecked,
            lost_message,
            form,
            symbols,
        }
    }

    /// How many words an input has.
    pub fn input_words(&self) -> usize {
        limb_count(self.input_bits)
    }

    /// What a result of [`lower`](super::lower) says. Nothing, if it cannot be one.
    pub fn outcome(&self, subject: &Subject, words: &[u32]) -> Option<Outcome> {
        self.read(subject, &self.datum(words)?)
    }

    /// The same for [`lower_comparison`](super::lower_comparison), if the functions differ.
    pub fn difference(&self, subjects: [&Subject; 2], words: &[u32]) -> Option<[Outcome; 2]> {
        let [verdict, left, right] = &self.datum(words)?.parts()?.1[..] else { return None };
        matches!(verdict.symbol()?, Symbol::FAILS | Symbol::GIVES_UP).then_some(())?;
        Some([self.read(subjects[0], left)?, self.read(subjects[1], right)?])
    }

    fn datum(&self, words: &[u32]) -> Option<Datum> {
        let words = (words.len() == self.result_widths.len()).then_some(words)?;
        Some(Datum {
            form: self.form.clone(),
            words: words.iter().copied().map(Word::Known).collect(),
        })
    }

    fn read(&self, subject: &Subject, outcome: &Datum) -> Option<Outcome> {
        let ending = outcome.symbol()?;
        let [what, details] = &outcome.payload(ending)?.parts()?.1[..] else { return None };
        let text =
            |datum: &Datum| datum.symbol().map(|it| self.symbols.text(it)).unwrap_or_default();
        let (message, place) = match details.parts().as_ref().map(|parts| &parts.1[..]) {
            Some([message, place]) => (text(message), text(place)),
            _ => Default::default(),
        };
        Some(match ending {
            Symbol::RETURNS => Outcome::Returned(what.to_value(&self.symbols, subject)?),
            Symbol::THROWS => {
                Outcome::Threw { exception: what.to_value(&self.symbols, subject)?, place }
            }
            Symbol::FAILS if message.is_empty() => Outcome::Failed { failure: text(what), place },
            Symbol::FAILS => {
                Outcome::Failed { failure: format!("{}: {message}", text(what)), place }
            }
            Symbol::GIVES_UP => Outcome::GaveUp(text(what)),
            _ => Outcome::NoInput,
        })
    }

    /// For a host that reads results itself: a line for each part, and then the symbols.
    pub fn describe_result(&self) -> String {
        let mut text = String::new();
        self.describe(&mut text, "", &self.form, &Vec::from_iter(0..self.result_widths.len()), 0);
        text.push_str("symbols:\n");
        for (number, spelling) in self.symbols.all().enumerate() {
            _ = writeln!(text, "  {number}: {spelling:?}");
        }
        text
    }

    fn describe(&self, out: &mut String, label: &str, form: &Form, words: &[usize], depth: usize) {
        let mut line = |what: &str, words: &[usize]| {
            let places = Vec::from_iter(words.iter().map(usize::to_string)).join(", ");
            let plural = if words.len() == 1 { "" } else { "s" };
            _ = writeln!(out, "{:1$}{label}word{plural} {places}: {what}", "", 2 * depth + 2);
        };
        match form {
            _ if words.is_empty() => {}
            Form::Bool => line("a Boolean", words),
            Form::Member => line("the symbol of an enum member", words),
            Form::Text => line("the symbol of a string", words),
            Form::Reference(_) => line("the symbol of a register", words),
            Form::Bits(width) => line(&format!("{width} bits"), words),
            Form::Int(size) => {
                line(&format!("an integer, in {size} bits of two's complement"), words)
            }
            Form::Parts(parts) => {
                let mut rest = words;
                for (index, part) in parts.forms.iter().enumerate() {
                    let label = match &parts.kind {
                        PartsKind::Named(names) => {
                            format!("{label}{} in ", self.symbols.text(names[index]).escape_debug())
                        }
                        _ => label.to_owned(),
                    };
                    let own = rest.split_off(..part.size().words()).unwrap_or_default();
                    self.describe(out, &label, part, own, depth);
                }
            }
            Form::Union(union) => {
                line("the symbol of one of these", &words[..1]);
                for (&name, payload) in &union.cases {
                    let spelling = self.symbols.text(name);
                    _ = writeln!(
                        out,
                        "{:1$}{2} ({3})",
                        "",
                        2 * depth + 4,
                        spelling.escape_debug(),
                        name.0
                    );
                    let own = Vec::from_iter(union.places(payload).map(|place| words[place]));
                    self.describe(out, "", payload, &own, depth + 2);
                }
            }
            Form::Omitted | Form::Unfixed(_) => {}
        }
    }
}
