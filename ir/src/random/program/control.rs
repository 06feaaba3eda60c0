//! Control flow, both nested and as jumps.

use super::bits::bits_literal;
use super::integer::number;
use super::types::{MEMBERS, Type, exception};
use super::{Access, Author, Exceptions, Value, Variable, emit, operator};

/// No loop has more rounds.
const ROUNDS: i64 = 4;

impl Author {
    pub(super) fn control(&mut self, depth: u32) {
        match self.rng.u8(..15) {
            0..=3 => {
                let (condition, has_else) = (self.condition(1), self.rng.bool());
                let arm = |this: &mut Self| this.statements(3, depth);
                if has_else {
                    self.branch(&condition, arm, arm)
                } else {
                    self.when(&condition, arm)
                }
            }
            4..=6 => self.counted_loop(|this| this.statements(3, depth)),
            7 => self.switch(depth),
            8 => self.tangle(depth),
            9 => {
                let width = self.pick(&[8, 16, 32, 64]);
                let word = self.value(&Type::Fixed(width), 1);
                let word = self.local(&word.ty, &word);
                self.decoder(&word, width, |this| this.statements(1, 0));
            }
            10 => self.guarded_use(depth),
            11 | 12 if self.exceptions != Exceptions::None => {
                self.attempt(|this| {
                    this.statements(2, depth);
                    this.some_call();
                    this.departure();
                });
            }
            _ => {
                if let Some(union) = self.find(|ty| matches!(ty, Type::Union(..))) {
                    self.match_union(&union, |this, payload| {
                        let payload = this.local(&payload.ty, payload);
                        this.remember(&payload, Access::Local);
                        this.statements(2, depth);
                    });
                }
            }
        }
    }

    fn block(&mut self, heading: &str, fill: impl FnOnce(&mut Self)) {
        let outer = self.variables.len();
        emit!(self, "{heading} {{");
        fill(self);
        emit!(self, "}}");
        self.variables.truncate(outer);
    }

    /// Code that a jump may skip. Its locals stay visible, and some are used later even so.
    fn stretch(&mut self, fill: impl FnOnce(&mut Self)) {
        let outer = self.variables.len();
        fill(self);
        let (inner, leaks) = (self.variables.split_off(outer), self.one_in(3));
        let stays =
            |it: &Variable| leaks && it.access == Access::Local && it.value.ty.has_default();
        self.variables.extend(inner.into_iter().filter(stays));
    }

    pub(super) fn when(&mut self, condition: &Value, then: impl FnOnce(&mut Self)) {
        self.branch(condition, then, |_| {});
    }

    pub(super) fn branch(
        &mut self,
        condition: &Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        if !self.is_like_sail() {
            self.block(&format!("if {condition}"), then);
            return self.block("else", otherwise);
        }
        let [taken, end] = [(); 2].map(|()| self.fresh("L"));
        emit!(self, "jump {condition} goto {taken};");
        self.stretch(otherwise);
        emit!(self, "goto {end}; {taken}:");
        self.stretch(then);
        emit!(self, "{end}:");
    }

    pub(super) fn counted_loop(&mut self, fill: impl FnOnce(&mut Self)) {
        let ty = self.pick(&[Type::Int, Type::Int64]);
        let last =
            if self.rng.bool() { number(self.rng.i64(-1..ROUNDS)) } else { self.unsigned(2) };
        let (last, [zero, one]) = (self.local(&ty, &last), [0, 1].map(number));
        let (first, test, limit, step) = match self.one_in(4) {
            true => (&last, "lt", &zero, ["isub", "sub_int"]),
            false => (&zero, "gt", &last, ["iadd", "add_int"]),
        };
        let counter = self.local(&ty, first);
        let (one, [head, next, end]) = (self.convert(one, &ty), [(); 3].map(|()| self.fresh("L")));
        let is_flat = self.is_like_sail();
        let leave = if is_flat { format!("goto {end}") } else { "break".to_owned() };
        let round = |this: &mut Self| {
            let is_done = this.either([test, test], &[&counter, limit], &Type::Bool);
            match is_flat {
                true => emit!(this, "jump {is_done} goto {end};"),
                false => emit!(this, "if {is_done} {{ break; }}"),
            }
            let advance = |this: &mut Self| {
                let stepped = this.either(step, &[&counter, &one], &ty);
                emit!(this, "{counter} = {stepped};");
            };
            // A `continue` must not skip the step.
            let steps_first = !is_flat && this.rng.bool();
            let index = if steps_first { this.local(&ty, &counter) } else { counter.clone() };
            steps_first.then(|| advance(this));
            this.remember(&index, Access::Within(0..=ROUNDS - 1));
            let again = if steps_first { "continue".to_owned() } else { format!("goto {next}") };
            let outer = this.body.loop_exits.replace([leave, again]);
            this.repeated(fill);
            this.body.loop_exits = outer;
            if !steps_first {
                emit!(this, "{next}:");
                advance(this);
            }
        };
        if is_flat {
            emit!(self, "{head}:");
            self.stretch(round);
            emit!(self, "goto {head}; {end}:");
        } else {
            self.block("loop", round);
        }
    }

    fn repeated(&mut self, fill: impl FnOnce(&mut Self)) {
        self.body.repeats *= ROUNDS as u64;
        fill(self);
        self.body.repeats /= ROUNDS as u64;
    }

    /// Blocks that jump among each other at random, some into the middle of an `if` or a `loop`.
    fn tangle(&mut self, depth: u32) {
        let fuel = self.local(&Type::Int64, &number(2 * ROUNDS));
        let labels = Vec::from_iter((0..self.rng.usize(2..5)).map(|_| self.fresh("L")));
        let end = self.fresh("L");
        let jump = |this: &mut Self| {
            let (condition, target) = (this.condition(0), this.pick(&labels));
            emit!(this, "jump {condition} goto {target};");
        };
        jump(self);
        let outer = self.body.loop_exits.replace([(); 2].map(|()| format!("goto {end}")));
        for label in &labels {
            let piece = |this: &mut Self| {
                emit!(this, "{label}: jump {fuel} <= 0 goto {end}; {fuel} = {fuel} - 1;");
                this.repeated(|this| this.statements(2, depth.min(1)));
                jump(this);
            };
            match self.rng.u8(..6) {
                0 => self.block(&format!("if {fuel} > {ROUNDS}"), piece),
                1 => self.block("loop", piece),
                _ => self.stretch(piece),
            }
            if self.one_in(3) {
                emit!(self, "goto {};", self.pick(&labels));
            }
        }
        self.body.loop_exits = outer;
        emit!(self, "{end}:");
    }

    fn switch(&mut self, depth: u32) {
        let (selector, mut cases): (_, Vec<_>) = match self.rng.u8(..3) {
            0 => (self.value(&Type::Enum, 1), MEMBERS.map(String::from).into()),
            1 => (self.within(-2..=9), (-3..9).map(|case| number(case).text).collect()),
            _ => (self.low_bits(4), (0..16).map(|case| bits_literal(4, case).text).collect()),
        };
        self.rng.shuffle(&mut cases);
        cases.truncate(self.pick(&[0, 1, 2, 3, 4, 11]));
        let depth = if cases.len() > 3 { 0 } else { depth };
        emit!(self, "switch {selector} {{");
        for heading in cases.iter().map(|case| format!("case {case}")).chain(["default".into()]) {
            self.block(&heading, |this| this.statements(1, depth));
        }
        emit!(self, "}}");
    }

    /// Clauses that test fields of one word, and overlap. The first that matches runs.
    pub(super) fn decoder(&mut self, word: &Value, width: u32, clause: impl Fn(&mut Self)) {
        let fields = [(); 4].map(|()| (self.rng.u32(..=width - 3), self.rng.u32(1..=3)));
        let end = self.fresh("L");
        for _ in 0..self.rng.u32(3..10) {
            let (next, count) = (self.fresh("L"), self.rng.usize(1..4));
            let mut tests = Vec::new();
            for _ in 0..count {
                let (low, length) = self.pick(&fields);
                let pattern = bits_literal(length, self.rng.u8(..));
                let field = self.field_of(word, low, length);
                let pattern = self.convert(pattern, &field.ty);
                tests.push(self.either(["eq", "eq_bits"], &[&field, &pattern], &Type::Bool));
                if self.rng.bool() {
                    tests.drain(..).for_each(|test| emit!(self, "jump !{test} goto {next};"));
                }
            }
            if self.one_in(4) {
                tests.push(self.condition(1));
            }
            let all = tests.into_iter().reduce(|a, b| operator("and", &[&a, &b], &Type::Bool));
            all.iter().for_each(|all| emit!(self, "jump @not({all}) goto {next};"));
            self.stretch(&clause);
            emit!(self, "goto {end}; {next}:");
        }
        if self.slips(4) {
            emit!(self, "exit \"match\";");
        }
        emit!(self, "{end}:");
    }

    /// Uses an integer where only a test has bounded it.
    fn guarded_use(&mut self, depth: u32) {
        let any = self.fitting(&Type::Int, 1);
        let (any, high) = (self.local(&any.ty, &any), self.pick(&[0, 3, 7, 31, 64]));
        let above = self.either(["gteq", "gteq"], &[&any, &number(0)], &Type::Bool);
        self.when(&above, |this| {
            let below = this.either(["lt", "lt"], &[&any, &number(high + 1)], &Type::Bool);
            this.when(&below, |this| {
                this.remember(&any, Access::Within(0..=high));
                this.statements(3, depth);
            });
        });
    }

    pub(super) fn match_union(&mut self, union: &Value, arm: impl Fn(&mut Self, &Value)) {
        let Type::Union(_, constructors) = &union.ty else { return };
        let (end, count) = (self.fresh("L"), constructors.len() - usize::from(self.slips(20)));
        for (name, ty) in &constructors[..count] {
            let next = self.fresh("L");
            emit!(self, "jump {union} isnt {name} goto {next};");
            self.stretch(|this| arm(this, &Value::new(format!("({union} as {name})"), ty.clone())));
            emit!(self, "goto {end}; {next}:");
        }
        emit!(self, "exit \"match\"; {end}:");
    }

    /// Leaves a loop, the function or the program, if some condition holds.
    pub(super) fn departure(&mut self) {
        let condition = self.condition(1);
        self.when(&condition, |this| match (this.rng.u8(..4), this.body.loop_exits.clone()) {
            _ if this.slips(10) => emit!(this, "exit \"explicit\";"),
            (0 | 1, _) if this.may_throw() => this.throw(),
            (0..=2, Some(exits)) => emit!(this, "{};", this.pick(&exits)),
            _ if this.body.may_return_early => this.leave(),
            _ => {}
        });
    }

    pub(super) fn handler(&self) -> &str {
        self.body.handlers.last().map_or("", String::as_str)
    }

    fn throw(&mut self) {
        let (value, line) = (self.value(&exception(), 1), self.names);
        if self.exceptions == Exceptions::Throws {
            return emit!(self, "throw {value} at \"random.sail\":{line}:0-{line}:5;");
        }
        emit!(self, "@current_exception = {value}; @have_exception = true;");
        emit!(self, "@throw_location = \"line {line}\"; goto {};", self.handler());
    }

    /// Runs what may throw, and handles that.
    pub(super) fn attempt(&mut self, fill: impl FnOnce(&mut Self)) {
        let handler = self.fresh("L");
        self.body.handlers.push(handler.clone());
        if self.exceptions == Exceptions::Throws {
            self.block("try", fill);
        } else {
            self.stretch(fill);
            emit!(self, "{handler}:");
        }
        self.body.handlers.pop();
        // A jump on the flag right after a call would stand for that call's own test.
        self.block("if @have_exception", |this| {
            emit!(this, "@have_exception = false;");
            let caught = this.local(&exception(), &Value::new("@current_exception", exception()));
            this.show(&caught);
            this.remember(&caught, Access::Local);
            this.statements(1, 0);
        });
    }
}
