//! Random programs that end, for comparing a module with what a pass makes of it.
//!
//! They are written as readable text, which is far shorter than building nodes. The generator knows
//! more than Jib's types say, such as the width of a `%bv` and the range of a counter, and so keeps
//! clear of failures, except where it *slips* on purpose.

mod bits;
mod control;
mod definition;
mod integer;
mod statement;
mod types;
mod value;

use std::ops::RangeInclusive;

use fastrand::Rng;
use indexmap::IndexMap;

use self::definition::{Body, Heading};
use self::types::Type;
use crate::{Context, ModuleId, parse};

/// A well-typed program with a `main` that prints much of what it computes. Every function ends,
/// whatever its arguments and the registers are. About one `main` in four fails.
///
/// Nothing implements its extern `host`; whoever runs the program should.
pub fn program(seed: u64) -> (Context, ModuleId) {
    let mut rng = Rng::with_seed(seed);
    let mut author = Author {
        exceptions: [Exceptions::None, Exceptions::Flags, Exceptions::Throws][rng.usize(..3)],
        is_careless: rng.u8(..5) < 2,
        rng,
        ..Author::default()
    };
    author.module();
    let declarations = author.externs.iter().map(|(rest, name)| format!("val {name}: {rest}\n"));
    let text = format!("jib 1\n{}{}{}", author.types, String::from_iter(declarations), author.out);
    let mut cx = Context::default();
    let parsed = parse(&mut cx, &text).unwrap_or_else(|error| panic!("{error}, in\n{text}"));
    (cx, parsed.module)
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Exceptions {
    #[default]
    None,
    /// As Sail compiles them.
    Flags,
    Throws,
}

#[derive(Default)]
struct Author {
    rng: Rng,
    exceptions: Exceptions,
    is_careless: bool,
    /// The text of the type definitions, and of all that follows the externs.
    types: String,
    out: String,
    /// The name of each extern, by the rest of its `val`.
    externs: IndexMap<String, String>,
    /// Few, so that values meet.
    widths: Vec<u32>,
    compounds: Vec<Type>,
    is_polymorphic: bool,
    registers: Vec<Value>,
    variables: Vec<Variable>,
    functions: Vec<Heading>,
    body: Body,
    names: u32,
}

/// An expression with no effect.
#[derive(Clone)]
struct Value {
    text: String,
    ty: Type,
}

#[derive(Clone)]
struct Variable {
    value: Value,
    access: Access,
}

#[derive(Clone, PartialEq, Eq)]
enum Access {
    Local,
    Register,
    ReadOnly,
    /// It is not written, and stays in this range.
    Within(RangeInclusive<i64>),
}

impl Value {
    fn new(text: impl Into<String>, ty: Type) -> Self {
        Self { text: text.into(), ty }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// Writes a line.
macro_rules! emit {
    ($author:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $author.out.extend([&line[..], "\n"]);
        $author.body.cost += $author.body.repeats;
    }};
}
use emit;

impl Author {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Whether to do something that may fail.
    fn slips(&mut self, rarity: u32) -> bool {
        self.is_careless && self.one_in(rarity)
    }

    /// Whether to write the next piece as Sail would, with externs and jumps.
    fn is_like_sail(&mut self) -> bool {
        self.rng.u8(..4) < self.body.likeness_to_sail
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn declare(&mut self, ty: &Type) -> Value {
        let name = self.fresh("v");
        emit!(self, "var {name}: {ty};");
        Value::new(name, ty.clone())
    }

    /// A new local that holds `value`, which converts by itself.
    fn local(&mut self, ty: &Type, value: &Value) -> Value {
        if self.is_like_sail() {
            let local = self.declare(ty);
            emit!(self, "{local} = {value};");
            return local;
        }
        let name = self.fresh("v");
        emit!(self, "var {name}: {ty} = {value};");
        Value::new(name, ty.clone())
    }

    fn convert(&mut self, value: Value, to: &Type) -> Value {
        match (&value.ty, to) {
            (from, _) if from == to => value,
            (Type::Int64, Type::Int) | (Type::Int, Type::Int64) if self.is_like_sail() => {
                let name = format!("{}->{to}", value.ty);
                self.call_exactly(&name, &[value], to)
            }
            _ => self.local(to, &value),
        }
    }

    /// Calls an extern that is declared at the widest types, as Sail's library is.
    fn library(&mut self, name: &str, arguments: &[&Value], result: &Type) -> Value {
        let parameters = Vec::from_iter(arguments.iter().map(|argument| argument.ty.widened()));
        let callee = self.declare_extern(name, &parameters, &result.widened());
        let is_explicit = self.is_like_sail();
        let arguments = arguments.iter().zip(&parameters).map(|(&argument, ty)| {
            if is_explicit { self.convert(argument.clone(), ty) } else { argument.clone() }
        });
        let arguments = Vec::from_iter(arguments);
        self.call(&callee, &arguments, &if is_explicit { result.widened() } else { result.clone() })
    }

    fn call_exactly(&mut self, name: &str, arguments: &[Value], result: &Type) -> Value {
        let parameters = Vec::from_iter(arguments.iter().map(|argument| argument.ty.clone()));
        let callee = self.declare_extern(name, &parameters, result);
        self.call(&callee, arguments, result)
    }

    fn call(&mut self, callee: &str, arguments: &[Value], result: &Type) -> Value {
        if *result == Type::Unit && !self.is_like_sail() {
            emit!(self, "{callee}({});", joined(arguments));
            return Value::new("()", Type::Unit);
        }
        let destination = self.declare(result);
        emit!(self, "{destination} = {callee}({});", joined(arguments));
        destination
    }

    fn declare_extern(&mut self, name: &str, parameters: &[Type], result: &Type) -> String {
        let rest = format!("({}) -> {result} = {name:?}", joined(parameters));
        let (plain, count) = (format!("`{name}`"), self.externs.len());
        let is_taken = self.externs.values().any(|taken| *taken == plain);
        let own = if is_taken { format!("`{name}_{count}`") } else { plain };
        self.externs.entry(rest).or_insert(own).clone()
    }
}

fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

fn operator(name: &str, operands: &[&Value], result: &Type) -> Value {
    Value::new(format!("@{name}({})", joined(operands)), result.clone())
}
