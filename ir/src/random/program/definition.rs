//! Registers, `let`s and functions.

use super::integer::number;
use super::types::{MEMBERS, Size, Type};
use super::{Access, Author, Exceptions, Value, emit, joined, operator};

/// What the callers of a function know of it.
#[derive(Clone, Default)]
pub(super) struct Heading {
    pub(super) name: String,
    pub(super) parameters: Vec<Type>,
    pub(super) result: Type,
    /// Its first parameter is the `n` of its types.
    pub(super) takes_n: bool,
    /// Its last parameter is how deep it recurses.
    pub(super) counts_down: bool,
    pub(super) throws: bool,
    /// It neither prints nor writes a register.
    pub(super) is_quiet: bool,
    pub(super) cost: u64,
}

/// The body being written.
#[derive(Default)]
pub(super) struct Body {
    pub(super) heading: Heading,
    /// From 0 to 4.
    pub(super) likeness_to_sail: u8,
    pub(super) n: Option<Value>,
    /// Where an exception goes: out of the function, and then to each open handler.
    pub(super) handlers: Vec<String>,
    /// The instructions that leave the innermost loop, and that start its next round.
    pub(super) loop_exits: Option<[String; 2]>,
    pub(super) may_return_early: bool,
    pub(super) hides_a_register: bool,
    /// How many instructions it may run so far, and how often the next one may run.
    pub(super) cost: u64,
    pub(super) repeats: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Decoder,
    RecursiveOverNumber,
    RecursiveOverEnum,
}

impl Author {
    pub(super) fn module(&mut self) {
        self.is_polymorphic = self.one_in(6);
        self.define_types();
        if self.is_polymorphic {
            emit!(self, "val choose::<'a>: (%bool, 'a, 'a) -> 'a");
            emit!(self, "fn choose(first, a, b) {{ if first {{ return a; }} return b; }}");
        }
        let width = self.width();
        emit!(self, "let (xlen: %i) {{ xlen = {width}; }}");
        self.remember(&Value::new("xlen", Type::Int), Access::Within(width.into()..=width.into()));
        (0..self.rng.usize(2..6)).for_each(|_| self.global());
        (0..self.rng.usize(2..7)).for_each(|_| self.function());
        self.global();
        self.main();
    }

    fn begin(&mut self, heading: Heading) -> usize {
        let (likeness_to_sail, handlers) = (self.pick(&[0, 2, 4]), vec![self.fresh("L")]);
        self.body = Body { heading, likeness_to_sail, handlers, repeats: 1, ..Body::default() };
        self.variables.len()
    }

    fn global(&mut self) {
        let outer = self.begin(Heading { is_quiet: true, ..Heading::default() });
        let is_register = !self.one_in(3);
        let global =
            Value::new(self.fresh(if is_register { "R" } else { "k" }), self.member_type());
        match is_register {
            true => emit!(self, "register {global}: {}", global.ty),
            false => emit!(self, "let ({global}: {})", global.ty),
        }
        if !is_register || self.rng.bool() {
            emit!(self, "{{");
            self.some_call();
            let value = self.operand(&global.ty, 1);
            emit!(self, "{global} = {value}; }}");
        }
        self.variables.truncate(outer);
        self.remember(&global, if is_register { Access::Register } else { Access::ReadOnly });
        self.registers.extend(is_register.then_some(global));
    }

    fn function(&mut self) {
        use Kind::*;
        let kind =
            self.pick(&[Plain, Plain, Plain, Decoder, RecursiveOverNumber, RecursiveOverEnum]);
        let is_generic = kind != Decoder && self.rng.bool();
        self.body.n = is_generic.then(|| Value::new("p0", Type::Int));
        let (takes_n, width) = (is_generic && self.one_in(3), self.pick(&[8, 16, 32]));
        let mut parameters = match kind {
            Decoder => vec![Type::Fixed(width)],
            _ if takes_n => vec![Type::Int],
            _ if is_generic => vec![Type::Bits(Size::Generic)],
            _ => vec![self.any_type()],
        };
        parameters.extend(Vec::from_iter((0..self.rng.usize(..3)).map(|_| self.any_type())));
        parameters.extend((kind == RecursiveOverNumber).then_some(Type::Int));
        parameters.extend((kind == RecursiveOverEnum).then_some(Type::Enum));
        let heading = Heading {
            name: self.fresh("f"),
            parameters,
            result: self.any_type(),
            takes_n,
            counts_down: kind == RecursiveOverNumber,
            throws: self.exceptions != Exceptions::None && self.rng.bool(),
            is_quiet: self.one_in(3),
            cost: 0,
        };
        self.define_function(heading, |this, parameters| {
            this.body.may_return_early = true;
            this.body.n = match takes_n {
                true => Some(parameters[0].clone()),
                false => is_generic.then(|| this.library("length", &[&parameters[0]], &Type::Int)),
            };
            for (index, parameter) in parameters.iter().enumerate() {
                let is_fixed = index == 0 || (index + 1 == parameters.len() && kind != Plain);
                this.remember(parameter, if is_fixed { Access::ReadOnly } else { Access::Local });
            }
            match (kind, parameters.last()) {
                (Decoder, _) => this.decoder(&parameters[0], width, Self::leave),
                (Plain, _) | (_, None) => this.statements(5, 2),
                (_, Some(measure)) => this.recursion(measure),
            }
        });
    }

    fn recursion(&mut self, measure: &Value) {
        self.body.repeats = 4;
        self.statements(2, 1);
        let heading = self.body.heading.clone();
        if measure.ty == Type::Enum {
            for pair in MEMBERS.windows(2) {
                let [own, next] = [pair[0], pair[1]].map(|member| Value::new(member, Type::Enum));
                let is_own = operator("eq", &[measure, &own], &Type::Bool);
                self.when(&is_own, |this| this.call_function(&heading, Some(next)));
            }
            return;
        }
        let goes_on = Value::new(format!("@and({measure} > 0, {measure} < 4)"), Type::Bool);
        self.when(&goes_on, |this| {
            let one = this.convert(number(1), &Type::Int);
            let less = this.either(["isub", "sub_int"], &[measure, &one], &Type::Int);
            this.call_function(&heading, Some(less));
            this.leave();
        });
    }

    fn main(&mut self) {
        let throws = self.exceptions != Exceptions::None && self.slips(3);
        let heading = Heading {
            name: "main".into(),
            parameters: vec![Type::Unit],
            throws,
            ..Heading::default()
        };
        self.define_function(heading, |this, _| {
            for callee in this.functions.clone() {
                this.statements(2, 1);
                let call = |this: &mut Self| match callee.throws && !throws {
                    true => this.attempt(|this| this.call_function(&callee, None)),
                    false => this.call_function(&callee, None),
                };
                call(this);
                if this.one_in(3) { this.counted_loop(call) } else { call(this) }
            }
        });
    }

    fn define_function(&mut self, heading: Heading, fill: impl FnOnce(&mut Self, &[Value])) {
        let (outer, Heading { name, parameters, result, .. }) =
            (self.begin(heading.clone()), &heading);
        let named = (0..).zip(parameters).map(|(at, ty)| Value::new(format!("p{at}"), ty.clone()));
        let named = Vec::from_iter(named);
        emit!(self, "val {name}: ({}) -> {result}", joined(parameters));
        emit!(self, "fn {name}({}) {{", joined(&named));
        fill(self, &named);
        for variable in self.variables.clone().split_off(outer) {
            self.one_in(2).then(|| self.show(&variable.value));
        }
        self.leave();
        if heading.throws && self.exceptions == Exceptions::Flags {
            emit!(self, "{}: arbitrary {result};", self.handler());
        }
        emit!(self, "}}");
        self.variables.truncate(outer);
        self.functions.push(Heading { cost: self.body.cost, ..heading });
    }

    /// Returns some value.
    pub(super) fn leave(&mut self) {
        let value = self.operand(&self.body.heading.result.clone(), 2);
        match self.is_like_sail() {
            true => emit!(self, "@return = {value}; end @return;"),
            false => emit!(self, "return {value};"),
        }
    }
}
