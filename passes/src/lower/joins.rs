//! Where paths meet: after a test, and at the start of a loop.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jibe_ir::{Ctyp, NameId, NameKind};

use super::bits::Bits;
use super::datum::Datum;
use super::form::{Form, MAX_BITS};
use super::walk::{Halt, Step, Walk};
use super::words::{Word, low_mask};
use crate::analysis::Block;
use crate::ssa::{Body, Value};

/// A call gives up after so many rounds of its loops, since a device cannot be interrupted.
pub const MAX_ROUNDS: u32 = 1 << 24;

/// How often a form may widen round a loop. An integer that keeps growing has no bound.
const MAX_WIDENINGS: u32 = 12;
const MAX_INT_WIDENINGS: u32 = 3;

/// An integer that a round makes at most so many bits longer is taken for a sum, whose room is
/// checked as the loop runs.
const SUM_BITS: u32 = 4;

/// What holds a datum as control passes from block to block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Slot {
    Parameter(usize),
    Global(usize),
    /// How many rounds of loops are left.
    Rounds,
}

/// Any other slot than a parameter has its first value until it is here.
pub(super) type State = BTreeMap<Slot, Datum>;

/// A path that waits at the end of a block.
#[derive(Clone)]
pub(super) struct Arrival {
    pub(super) block: Block,
    pub(super) slots: State,
}

/// The start of a loop, with parameters for all the words of these slots.
pub(super) struct Header {
    block: Block,
    forms: BTreeMap<Slot, Form>,
    /// Those that already have room for what a round adds to them.
    widened: Vec<Slot>,
}

/// What earlier walks found that each loop needs: a form for each slot, and how often it widened.
/// A loop is known by the calls that lead to it.
#[derive(Default)]
pub(super) struct Loops {
    needs: HashMap<(Vec<Option<Value>>, Block), BTreeMap<Slot, (Form, u32)>>,
    has_widened: bool,
}

impl Loops {
    pub(super) fn take_widened(&mut self) -> bool {
        std::mem::take(&mut self.has_widened)
    }
}

/// With room in each integer for the sums of all the rounds that a call may have.
fn roomy(form: &Form) -> Form {
    match *form {
        Form::Int(size) => {
            Form::Int((size + MAX_ROUNDS.ilog2()).next_multiple_of(64).min(MAX_BITS))
        }
        _ => form.map(roomy),
    }
}

impl Walk<'_> {
    pub(super) fn arrival(&self, arguments: impl IntoIterator<Item = Datum>) -> Arrival {
        let mut slots = self.state.clone();
        slots.extend((0..).map(Slot::Parameter).zip(arguments));
        Arrival { block: self.e.block(), slots }
    }

    /// The form that holds the values of both, or the reason that there is none.
    pub(super) fn joined(&self, a: &Form, b: &Form) -> Form {
        a.join(b, &|a, b| {
            let (a, b) = (a.describe(), b.describe());
            Form::Unfixed(self.no_width(format_args!("it has {a} on one path, and {b} on another")))
        })
    }

    /// What a path has in a slot. It has no parameter where any would do, and no exception before it
    /// throws one.
    fn held(&mut self, slots: &State, slot: Slot) -> Option<Datum> {
        slots.get(&slot).cloned().or_else(|| match slot {
            Slot::Parameter(_) => None,
            Slot::Global(index) if index == self.subject.implicit(NameKind::CurrentException) => {
                None
            }
            Slot::Global(index) => Some(self.first_value(index)),
            Slot::Rounds => Some(Bits::of_word(Word::Known(MAX_ROUNDS)).into()),
        })
    }

    fn name_slot(&mut self, slot: Slot, parameter: impl Fn(usize) -> Option<NameId>) {
        let name = match slot {
            Slot::Parameter(index) => parameter(index),
            Slot::Global(index) => Some(self.subject.globals[index].name),
            Slot::Rounds => None,
        };
        self.move_to(name, None);
    }

    /// The forms that hold what each path has in these slots and in its own.
    fn forms(
        &mut self,
        arrivals: &[Arrival],
        least: BTreeMap<Slot, Form>,
        name: impl Fn(usize) -> Option<NameId>,
    ) -> BTreeMap<Slot, Form> {
        let mut forms = least;
        for (&slot, datum) in arrivals.iter().flat_map(|arrival| &arrival.slots) {
            forms.entry(slot).or_insert_with(|| datum.form.clone());
        }
        for (&slot, form) in &mut forms {
            self.name_slot(slot, &name);
            for arrival in arrivals {
                if let Some(datum) = self.held(&arrival.slots, slot) {
                    *form = self.joined(form, &datum.form);
                }
            }
        }
        forms
    }

    /// All the words of a path, in these forms. It ends in its own block.
    fn words_of(&mut self, arrival: &Arrival, forms: &BTreeMap<Slot, Form>) -> Vec<Word> {
        self.e.enter(arrival.block);
        let mut words = Vec::new();
        for (&slot, form) in forms {
            let datum = self.held(&arrival.slots, slot).unwrap_or_else(Datum::unit);
            words.extend_from_slice(&self.e.coerce(&datum, form).words);
        }
        words
    }

    /// Takes up a path in a block, and gives its parameters.
    fn resume(&mut self, block: Block, mut slots: State) -> Vec<Datum> {
        self.e.enter(block);
        self.state = slots.split_off(&Slot::Global(0));
        slots.into_values().collect()
    }

    fn resume_with(
        &mut self,
        block: Block,
        forms: &BTreeMap<Slot, Form>,
        words: Vec<Word>,
    ) -> Vec<Datum> {
        let mut words = words.into_iter();
        let slots = forms.iter().map(|(&slot, form)| {
            let words = words.by_ref().take(form.size().words()).collect();
            (slot, Datum { form: form.clone(), words })
        });
        self.resume(block, slots.collect())
    }

    /// Goes on where some paths meet, unless there is none, and gives the parameters.
    pub(super) fn merge(
        &mut self,
        mut arrivals: Vec<Arrival>,
        name: impl Fn(usize) -> Option<NameId>,
    ) -> Option<Vec<Datum>> {
        if arrivals.len() <= 1 {
            return arrivals.pop().map(|only| self.resume(only.block, only.slots));
        }
        let (forms, block) = (self.forms(&arrivals, BTreeMap::new(), name), self.e.new_block());
        let rows = Vec::from_iter(arrivals.iter().map(|arrival| self.words_of(arrival, &forms)));
        let mut words = rows[0].clone();
        let varies = |&column: &usize| rows.iter().any(|row| row[column] != rows[0][column]);
        let columns = Vec::from_iter((0..words.len()).filter(varies));
        for &column in &columns {
            let ones = rows.iter().fold(0, |ones, row| ones | row[column].ones());
            words[column] = self.e.parameter(block, ones);
        }
        for (arrival, row) in arrivals.iter().zip(&rows) {
            self.e.enter(arrival.block);
            self.e.goto(block, &Vec::from_iter(columns.iter().map(|&column| row[column])));
        }
        Some(self.resume_with(block, &forms, words))
    }

    fn loop_key(&self, start: Block) -> (Vec<Option<Value>>, Block) {
        (self.calls.iter().rev().skip(1).map(|call| call.node).collect(), start)
    }

    /// As [`Self::merge`], where more paths will come. In a loop with several entries, they may be
    /// the only ones.
    pub(super) fn open_loop(
        &mut self,
        body: &Body,
        start: Block,
        arrivals: Vec<Arrival>,
    ) -> Option<(Header, Vec<Datum>)> {
        let needs = self.loops.needs.get(&self.loop_key(start)).cloned();
        (needs.is_some() || !arrivals.is_empty()).then_some(())?;
        let (needs, parameters) = (needs.unwrap_or_default(), &body.blocks[start].parameters);
        let name = |index: usize| body[parameters[index]].name;

        let mut forms = self.forms(&arrivals, [(Slot::Rounds, Form::Bits(32))].into(), name);
        for (index, &parameter) in parameters.iter().enumerate() {
            if let Ctyp::Fint(size @ 1..=MAX_BITS) = self.subject.cx()[body[parameter].ty] {
                let slot = forms.entry(Slot::Parameter(index));
                slot.and_modify(|form| *form = self.joined(form, &Form::Int(size)));
            }
        }
        let widened = needs.keys().copied().collect();
        for (slot, (needed, _)) in needs {
            self.name_slot(slot, name);
            let form = forms.get(&slot).map(|form| self.joined(&needed, form));
            forms.insert(slot, form.unwrap_or(needed));
        }
        let (forms, block) = (self.forms(&arrivals, forms, name), self.e.new_block());
        for arrival in &arrivals {
            let words = self.words_of(arrival, &forms);
            self.e.goto(block, &words);
        }
        let widths = forms.values().flat_map(|form| form.widths(32));
        let words = widths.map(|width| self.e.parameter(block, low_mask(width))).collect();
        let parameters = self.resume_with(block, &forms, words);
        Some((Header { block, forms, widened }, parameters))
    }

    /// Takes a path back to the start of a loop, or notes the wider forms that it needs there.
    pub(super) fn close_loop(
        &mut self,
        body: &Body,
        start: Block,
        header: Option<&Header>,
        mut arrival: Arrival,
    ) -> Step<()> {
        let (empty, key) = (BTreeMap::new(), self.loop_key(start));
        let own = header.map_or(&empty, |header| &header.forms);
        let name = |index: usize| body[body.blocks[start].parameters[index]].name;
        let widened = header.map_or(&[][..], |header| &header.widened);
        if let Err(halt) = self.prepare_round(own, widened, &mut arrival, name) {
            return if matches!(halt, Halt::Ended) { Ok(()) } else { Err(halt) };
        }
        let forms = self.forms(std::slice::from_ref(&arrival), own.clone(), name);
        if let Some(header) = header.filter(|header| header.forms == forms) {
            let words = self.words_of(&arrival, &forms);
            self.e.go_back(header.block, &words);
            return Ok(());
        }

        let mut needs = self.loops.needs.remove(&key).unwrap_or_default();
        for (slot, form) in forms.into_iter().filter(|(slot, form)| own.get(slot) != Some(form)) {
            self.name_slot(slot, name);
            let (earlier, widenings) = needs.remove(&slot).unwrap_or((form.clone(), 0));
            // Another path may have widened it since the header was made.
            let is_new = own.get(&slot).is_none_or(|own| self.joined(own, &earlier) == *own);
            let most = if let Form::Int(_) = form { MAX_INT_WIDENINGS } else { MAX_WIDENINGS };
            let form = match widenings < most {
                true => self.joined(&earlier, &roomy(&form)),
                false => Form::Unfixed(self.no_width("it grows with each round of a loop")),
            };
            needs.insert(slot, (form, (widenings + u32::from(is_new)).max(1)));
        }
        self.loops.needs.insert(key, needs);
        self.loops.has_widened = true;
        Ok(())
    }

    /// Counts the round, and checks that each sum still fits the room that it was given.
    fn prepare_round(
        &mut self,
        forms: &BTreeMap<Slot, Form>,
        widened: &[Slot],
        arrival: &mut Arrival,
        name: impl Fn(usize) -> Option<NameId>,
    ) -> Step<()> {
        let e = self.e;
        let left = self.held(&arrival.slots, Slot::Rounds).map_or(Word::ZERO, |it| it.words[0]);
        let problem = format!("its loops take more than {MAX_ROUNDS} rounds");
        self.give_up_if(e.eq(left, Word::ZERO), problem)?;
        arrival.slots.insert(Slot::Rounds, Bits::of_word(e.sub(left, Word::Known(1))).into());
        for (&slot, datum) in &mut arrival.slots {
            if let (Some(&Form::Int(room)), Form::Int(size)) = (forms.get(&slot), &datum.form)
                && (room + 1..=room + SUM_BITS).contains(size)
                && widened.contains(&slot)
            {
                self.name_slot(slot, &name);
                let (narrow, fits) = e.narrowed(&self.int(datum)?, room);
                self.give_up_if(
                    e.not(fits),
                    format!("{} outgrows {room} bits", self.value_name()),
                )?;
                *datum = narrow.into();
            }
        }
        arrival.block = e.block();
        Ok(())
    }
}
