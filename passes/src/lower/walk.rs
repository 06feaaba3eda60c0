//! Walking a function: its blocks in order, and into its calls.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use jibe_interp::{Failure, Frame, Trap};
use jibe_ir::{Ctyp, IdentId, LocationId, NameId, NameKind};

use super::bits::Bits;
use super::datum::Datum;
use super::form::{Flaw, Form, PartsKind};
use super::inputs::Input;
use super::joins::{Arrival, Header, Loops, Slot, State};
use super::subject::Subject;
use super::symbols::{Symbol, Symbols};
use super::views::without;
use super::words::{Emitter, Flag, Word};
use super::{Detail, LowerError};
use crate::analysis::Block;
use crate::ssa::{Body, Edge, Exit, ExitKind, Value};

/// At most so many calls are open at once, and a walk takes at most so many steps.
const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 1 << 21;

/// Why a step has no datum.
pub(super) enum Halt {
    /// Every run that gets here has failed.
    Ended,
    /// Its result has no fixed form.
    Unfixed(Flaw),
    /// The walk cannot go on.
    Refused(Flaw),
}

pub(super) type Step<T> = Result<T, Halt>;

impl Halt {
    /// For a value that cannot be done without.
    pub(super) fn needed(self) -> Self {
        if let Self::Unfixed(flaw) = self { Self::Refused(flaw) } else { self }
    }
}

pub(super) struct Walk<'a> {
    pub(super) e: &'a Emitter,
    pub(super) symbols: &'a mut Symbols,
    pub(super) loops: &'a mut Loops,
    pub(super) subject: &'a Subject,
    /// The registers that the path has written.
    pub(super) state: State,
    /// Those that it has not, as far as they were needed.
    pub(super) initial: HashMap<usize, Datum>,
    pub(super) calls: Vec<Call>,
    /// The paths that have ended, each with its outcome.
    endings: Vec<Arrival>,
    /// The first value that might have failed, had it been computed.
    pub(super) unchecked: Option<Flaw>,
    /// A string in an exception that is no constant, and so is left out.
    pub(super) lost_message: Option<Flaw>,
    steps: usize,
}

/// An open call, and where it is.
pub(super) struct Call {
    function: IdentId,
    arguments: Vec<Datum>,
    pub(super) node: Option<Value>,
    /// The variable that is being computed.
    pub(super) name: Option<NameId>,
    location: Option<LocationId>,
}

/// What is known of a body while it is walked.
struct Progress<'a> {
    body: &'a Body,
    data: SecondaryMap<Value, Option<Datum>>,
    arrivals: SecondaryMap<Block, Vec<Arrival>>,
    headers: HashMap<Block, Header>,
    returns: Vec<Arrival>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        e: &'a Emitter,
        symbols: &'a mut Symbols,
        loops: &'a mut Loops,
        subject: &'a Subject,
    ) -> Self {
        let (state, initial, calls, endings) = Default::default();
        Self {
            e,
            symbols,
            loops,
            subject,
            state,
            initial,
            calls,
            endings,
            unchecked: None,
            lost_message: None,
            steps: 0,
        }
    }

    /// Calls the function, and gives a union of the ways in which that ends.
    pub(super) fn outcome(&mut self, input: &Input, detail: Detail) -> Result<Datum, LowerError> {
        if let Err(Halt::Unfixed(flaw) | Halt::Refused(flaw)) = self.run(input, detail) {
            return Err(flaw.to_error());
        }
        let endings = std::mem::take(&mut self.endings);
        let outcome = self.merge(endings, |_| None).and_then(|mut results| results.pop());
        Ok(outcome.unwrap_or_else(|| Datum::unit().wrapped(Symbol::NO_INPUT)))
    }

    fn run(&mut self, input: &Input, detail: Detail) -> Step<()> {
        self.end_if(self.e.not(input.is_valid), Symbol::NO_INPUT, Datum::unit(), ["", ""])?;
        let signature = self.subject.signature;
        let arguments = input.arguments.parts().map_or_else(Vec::new, |(_, parts)| parts);
        let result = self.call(signature.name, &arguments, signature.result)?;

        let [is_thrown, exception, place] =
            [NameKind::HaveException, NameKind::CurrentException, NameKind::ThrowLocation]
                .map(|kind| self.load(self.subject.implicit(kind)));
        let [thrown, returned] = self.e.branch(self.flag(&is_thrown)?);
        if let Some(block) = thrown {
            self.e.enter(block);
            let place = if place.form == Form::Text { place } else { self.text("") };
            let (details, exception) = ([self.text(""), place], self.e.view(&exception, detail));
            let is_message = |form: &Form| form.flaw().is_some_and(|flaw| flaw.is_text);
            let form = without(&exception.form, &is_message);
            self.lost_message = exception.form.flaw().cloned();
            self.end_with(Symbol::THROWS, Datum { form, ..exception }, &details)?;
        }
        self.e.enter(returned.ok_or(Halt::Ended)?);
        self.end_with(Symbol::RETURNS, self.e.view(&result, detail), &[])
    }

    /// Ends a path with a value, all of which is needed.
    fn end_with(&mut self, ending: Symbol, what: Datum, details: &[Datum]) -> Step<()> {
        self.fixed(&what).map_err(Halt::needed)?;
        self.end(ending, what, details);
        Ok(())
    }

    fn end(&mut self, ending: Symbol, what: Datum, details: &[Datum]) {
        let pair = [what, Datum::of_parts(PartsKind::Row, details)];
        let outcome = Datum::of_parts(PartsKind::Row, &pair).wrapped(ending);
        let slots = [(Slot::Parameter(0), outcome)].into();
        self.endings.push(Arrival { block: self.e.block(), slots });
    }

    fn end_if(
        &mut self,
        condition: Flag,
        ending: Symbol,
        what: Datum,
        details: [&str; 2],
    ) -> Step<()> {
        let [ends, goes_on] = self.e.branch(condition);
        if let Some(block) = ends {
            self.e.enter(block);
            let details = details.map(|text| self.text(text));
            self.end(ending, what, &details);
        }
        goes_on.map(|block| self.e.enter(block)).ok_or(Halt::Ended)
    }

    pub(super) fn fail_if(&mut self, condition: Flag, failure: Failure) -> Step<()> {
        let (kind, message) = match failure {
            _ if condition == Flag::Known(false) => return Ok(()),
            Failure::Assertion(message) => ("assertion failed".to_owned(), message),
            _ => (Trap::from(failure).to_string(), String::new()),
        };
        let (kind, place) = (self.text(kind), self.place());
        self.end_if(condition, Symbol::FAILS, kind, [&message, &place])
    }

    pub(super) fn fail<T>(&mut self, failure: Failure) -> Step<T> {
        self.fail_if(Flag::Known(true), failure).and(Err(Halt::Ended))
    }

    /// Ends a run that the interpreter would go on with.
    pub(super) fn give_up_if(&mut self, condition: Flag, problem: String) -> Step<()> {
        let problem = self.text(self.flaw(problem).error.to_string());
        self.end_if(condition, Symbol::GIVES_UP, problem, ["", ""])
    }

    pub(super) fn text(&mut self, text: impl AsRef<[u8]>) -> Datum {
        Datum::of_word(Form::Text, self.symbols.of(text).word())
    }

    /// Where the walk is in the source, wherever that was inlined.
    fn place(&self) -> String {
        let (cx, call) = (self.subject.cx(), self.calls.last());
        match call.and_then(|call| call.location) {
            None => {
                self.subject.spelling(call.map_or(self.subject.signature.name, |it| it.function))
            }
            location => cx.describe(location).split(", inlined at ").take(1).collect(),
        }
    }

    pub(super) fn flaw(&self, problem: String) -> Flaw {
        let frame = |call: &Call| Frame {
            function: self.subject.spelling(call.function),
            place: self.subject.cx().describe(call.location),
        };
        let calls = self.calls.iter().rev().map(frame).collect();
        Flaw { error: Rc::new(LowerError { problem, calls }), is_text: false }
    }

    /// What a message calls the value that is being computed.
    pub(super) fn value_name(&self) -> String {
        let name = self.calls.last().and_then(|call| call.name);
        name.map_or("a value".to_owned(), |name| self.subject.variable(name))
    }

    pub(super) fn no_width(&self, why: impl std::fmt::Display) -> Flaw {
        self.flaw(format!("{} cannot have a fixed width: {why}", self.value_name()))
    }

    pub(super) fn unfixed<T>(&self, why: impl std::fmt::Display) -> Step<T> {
        Err(Halt::Unfixed(self.no_width(why)))
    }

    pub(super) fn refuse<T>(&self, problem: String) -> Step<T> {
        Err(Halt::Refused(self.flaw(problem)))
    }

    /// Stands in for a value that is not computed.
    pub(super) fn skip(&mut self, flaw: Flaw, may_fail: bool) -> Datum {
        self.unchecked = self.unchecked.take().or(may_fail.then(|| flaw.clone()));
        Datum::zeros(Form::Unfixed(flaw))
    }

    /// Counts work towards the limit.
    pub(super) fn spend(&mut self, steps: usize) -> Step<()> {
        self.steps += steps;
        match self.steps + self.e.size() {
            ..=MAX_STEPS => Ok(()),
            _ => self.refuse(format!(
                "with its calls expanded, the function has more than {MAX_STEPS} operations"
            )),
        }
    }
}

/// Bodies.
impl Walk<'_> {
    pub(super) fn walk(
        &mut self,
        function: IdentId,
        body: &Body,
        arguments: &[Datum],
    ) -> Step<Datum> {
        let is_alike = |(a, b): (&Datum, &Datum)| {
            a.form == b.form
                && a.words.iter().map(|it| it.known()).eq(b.words.iter().map(|it| it.known()))
        };
        let is_again = |call: &Call| {
            call.function == function && call.arguments.iter().zip(arguments).all(is_alike)
        };
        let is_endless = self.calls.iter().any(is_again);
        if is_endless || self.calls.len() == MAX_DEPTH {
            let function = self.subject.spelling(function);
            let mut flaw = self.flaw(match is_endless {
                true => format!("{function} recurses, and no constant ends that"),
                false => format!("{function} is called within {MAX_DEPTH} other calls, the limit"),
            });
            Rc::make_mut(&mut flaw.error).calls.dedup();
            return Err(Halt::Refused(flaw));
        }
        let (node, name, location) = Default::default();
        self.calls.push(Call { function, arguments: arguments.to_vec(), node, name, location });
        let result = self.blocks(body, arguments);
        self.calls.pop();
        result
    }

    /// Tries a call that only makes a string. If that cannot be walked, it is skipped.
    pub(super) fn attempt(&mut self, call: impl FnOnce(&mut Self) -> Step<Datum>) -> Step<Datum> {
        let (before, start) = (self.e.block(), self.e.new_block());
        let (state, endings) = (self.state.clone(), self.endings.len());
        self.e.goto(start, &[]);
        self.e.enter(start);
        call(self).map_err(|halt| {
            let Halt::Refused(flaw) = halt else { return halt };
            self.e.enter(before);
            self.endings.truncate(endings);
            self.state = state;
            Halt::Unfixed(flaw)
        })
    }

    fn blocks(&mut self, body: &Body, arguments: &[Datum]) -> Step<Datum> {
        let (shape, (data, arrivals, headers, returns)) = (body.shape(), Default::default());
        let mut progress = Progress { body, data, arrivals, headers, returns };
        progress.arrivals[Block::ENTRY].push(self.arrival(arguments.iter().cloned()));
        for (block, contents) in &body.blocks {
            let arrivals = std::mem::take(&mut progress.arrivals[block]);
            self.spend(arrivals.len())?;
            self.move_to(None, body.location(block).filter(|_| !arrivals.is_empty()));
            let parameters = match shape.starts_cycle(block) {
                true => self.open_loop(body, block, arrivals).map(|(header, parameters)| {
                    progress.headers.insert(block, header);
                    parameters
                }),
                false => self.merge(arrivals, |index| body[contents.parameters[index]].name),
            };
            let Some(parameters) = parameters else { continue };
            for (&value, datum) in contents.parameters.iter().zip(parameters) {
                progress.data[value] = Some(datum);
            }
            if let Err(halt @ (Halt::Unfixed(_) | Halt::Refused(_))) =
                self.block(&mut progress, block)
            {
                return Err(halt.needed());
            }
        }
        let name = self.subject.result;
        let results = self.merge(progress.returns, |_| Some(name)).ok_or(Halt::Ended)?;
        Ok(results.into_iter().next().unwrap_or_else(|| Bits::zeros(0).into()))
    }

    /// A step without a location has that of the last one with one.
    pub(super) fn move_to(&mut self, name: Option<NameId>, location: Option<LocationId>) {
        if let Some(call) = self.calls.last_mut() {
            (call.name, call.location) = (name, location.or(call.location));
        }
    }

    fn block(&mut self, progress: &mut Progress<'_>, block: Block) -> Step<()> {
        let body = progress.body;
        for &value in &body.blocks[block].nodes {
            let node = &body[value];
            self.move_to(node.name, node.location);
            self.calls.last_mut().into_iter().for_each(|call| call.node = Some(value));
            let operands = self.data(progress, &node.operands)?;
            let datum = match self.node(body, node, &operands) {
                Err(Halt::Unfixed(flaw)) => {
                    let is_text = self.subject.cx()[node.ty] == Ctyp::String;
                    self.skip(Flaw { is_text, ..flaw }, self.may_fail(node))
                }
                other => other?,
            };
            self.spend(1 + datum.words.len() / 16)?;
            progress.data[value] = Some(datum);
        }
        let exit = &body.blocks[block].exit;
        self.move_to(None, exit.location);
        self.exit(progress, block, exit)
    }

    fn data(&mut self, progress: &Progress<'_>, values: &[Value]) -> Step<Vec<Datum>> {
        let datum = |&value: &Value| match progress.body[value].kind.floats() {
            true => Ok(self.literal(progress.body, value)),
            false => progress.data[value].clone().ok_or(Halt::Ended),
        };
        values.iter().map(datum).collect()
    }

    fn exit(&mut self, progress: &mut Progress<'_>, from: Block, exit: &Exit) -> Step<()> {
        let (operands, cx) = (self.data(progress, &exit.operands)?, self.subject.cx());
        let targets = match exit.kind {
            ExitKind::Goto => vec![Some(self.e.block())],
            ExitKind::Branch => self.e.branch(self.flag(&operands[0])?).into(),
            ExitKind::Switch => self.switch(&operands[0], &operands[1..], &exit.edges)?,
            ExitKind::Stop(reason) => return self.fail(Failure::Exit(cx[reason].0.to_string())),
            ExitKind::Return | ExitKind::Leave => {
                let result = operands.into_iter().next().or_else(|| self.no_result());
                progress.returns.push(self.arrival(result));
                return Ok(());
            }
        };
        let state = self.state.clone();
        for (block, Edge { target, arguments }) in targets.into_iter().zip(&exit.edges) {
            let Some(block) = block else { continue };
            self.e.enter(block);
            self.state = state.clone();
            let arguments = self.data(progress, arguments)?;
            let arrival = self.arrival(arguments);
            match *target > from {
                true => progress.arrivals[*target].push(arrival),
                false => {
                    self.close_loop(progress.body, *target, progress.headers.get(target), arrival)?
                }
            }
        }
        Ok(())
    }

    /// What `arbitrary` returns. Nobody reads it under an exception, so it takes no side on a width.
    fn no_result(&mut self) -> Option<Datum> {
        let ty = self.subject.result_of(self.calls.last()?.function)?;
        let flag = self.load(self.subject.implicit(NameKind::HaveException));
        (ty != Ctyp::Lbits || *flag.words != [Word::Known(1)]).then(|| self.default_of(ty))
    }

    /// The block for each edge, unless none can take it or an earlier one is the same.
    fn switch(
        &mut self,
        tested: &Datum,
        cases: &[Datum],
        edges: &[Edge],
    ) -> Step<Vec<Option<Block>>> {
        let e = self.e;
        self.fixed(tested)?;
        let form = cases
            .iter()
            .fold(tested.form.clone(), |form, case| form.join(&case.form, &|_, _| Form::Omitted));
        let [word @ Word::Computed(..)] = *e.coerce(tested, &form).words else {
            let mut rest = Some(e.block());
            let mut test = |case| {
                e.enter(rest?);
                let [taken, passed] = e.branch(e.same(tested, case));
                rest = passed;
                taken
            };
            let targets = Vec::from_iter(cases.iter().map(&mut test));
            return Ok(targets.into_iter().chain([rest]).collect());
        };
        let (mut blocks, mut targets) = (HashMap::new(), vec![None; edges.len()]);
        let mut block_of = |index: usize| {
            *blocks.entry(&edges[index]).or_insert_with(|| *targets[index].insert(e.new_block()))
        };
        let numbers = cases.iter().map(|case| e.coerce(case, &form).words[0].ones()).enumerate();
        let possible = numbers.filter(|&(_, number)| number & !word.ones() == 0);
        let mut arms = Vec::from_iter(possible.map(|(index, number)| (number, block_of(index))));
        arms.sort_by_key(|arm| arm.0);
        arms.dedup_by_key(|arm| arm.0);
        e.switch(word, &arms, block_of(cases.len()));
        Ok(targets)
    }
}
