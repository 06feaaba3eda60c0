//! The externs of Sail's library, by the string that a `val` gives for them.

mod bits;
mod library;
mod numbers;
mod printing;
mod state;
mod strings;

use jibe_ir::{Builtin, Ctyp, Op};
use jibe_kernel::Failure;

pub use self::library::{Library, Reach};
use crate::whole::{Bits, Trouble, Whole, ill_typed, integer};
use crate::world::Outside;
use crate::{List, Real, Value};

/// An extern: what it works on, the registers, and its arguments. The error is boxed so that the
/// result fits two machine registers.
pub(crate) type Native = fn(&mut Outside, &[Value], &[&Value]) -> Result<Value, Box<Failure>>;

pub(crate) const MAKE_LIST: Native =
    |_, _, elements| Ok(Value::List(elements.iter().copied().cloned().collect()));

pub(crate) const DEREFERENCE: Native = |_, registers, arguments| match arguments {
    [Value::Ref(register)] => Ok(registers[register.0 as usize].clone()),
    _ => Err(Box::new(Failure::Undefined)),
};

pub(crate) fn find(name: &str) -> Option<Native> {
    let groups = [
        numbers::find,
        bits::find,
        strings::find,
        printing::find,
        state::find,
        state::find_ignored,
    ];
    groups.iter().find_map(|find| find(name)).or((name == "reg_deref").then_some(DEREFERENCE))
}

/// The extern that does what a built-in does.
pub(crate) fn name_of(builtin: Builtin) -> &'static str {
    match builtin {
        Builtin::Assert => "sail_assert",
        Builtin::Exit => "sail_exit",
        Builtin::Assume => "sail_assume",
        Builtin::UpdateBits | Builtin::VectorUpdate => "vector_update",
        Builtin::VectorInit => "vector_init",
        Builtin::Cons => "cons",
    }
}

pub(crate) fn missing(name: &str) -> Failure {
    Failure::Other(format!(
        "nothing implements the extern {name:?}; give it a result with `--stub {}=VALUE`",
        name.escape_debug()
    ))
}

pub(crate) fn outside_kernel() -> Failure {
    Failure::Other("this primitive exists only in a kernel".to_owned())
}

/// Declares `find` for a table of externs. Each parameter names the function that reads it, and
/// each body sees `N`, the kind of integer that it runs on. A body may run twice, as [`Whole`] says,
/// so any effect comes last.
macro_rules! externs {
    ($outside:ident; $($($name:literal)|+ ($($parameter:ident: $reader:ident),*) => $body:expr;)*) => {
        pub(super) fn find(name: &str) -> Option<Native> {
            Some(match name {
                $($($name)|+ => {
                    #[inline]
                    #[allow(unused_variables)]
                    fn run<N: Whole>($outside: &mut Outside, arguments: &[&Value]) -> Result<Value, Trouble> {
                        let &[$($parameter),*] = arguments else { return Err(ill_typed()) };
                        $(let $parameter = $reader::<N>($parameter)?;)*
                        Ok($body)
                    }
                    |outside, _, arguments| {
                        crate::whole::first_that_fits(run::<i128>(outside, arguments), || run::<num_bigint::BigInt>(outside, arguments))
                    }
                })*
                _ => return None,
            })
        }
    };
}
use externs;

#[inline]
fn bits<N: Whole>(value: &Value) -> Result<Bits<N>, Trouble> {
    Bits::of(value)
}

/// An index, or the width of a part.
#[inline]
fn size<N: Whole>(value: &Value) -> Result<u32, Trouble> {
    integer::<N>(value)?.to_u32().ok_or_else(|| Failure::IndexOutOfRange.into())
}

/// The width of a new bit vector.
#[inline]
fn width<N: Whole>(value: &Value) -> Result<u32, Trouble> {
    at_most::<N>(value, Ctyp::MAX_SIZE, "bits in a bit vector")
}

/// The length of a new vector, whose equal elements take no memory.
fn length<N: Whole>(value: &Value) -> Result<u32, Trouble> {
    at_most::<N>(value, u32::MAX, "elements in a vector")
}

#[inline]
fn at_most<N: Whole>(value: &Value, limit: u32, what: &str) -> Result<u32, Trouble> {
    match integer::<N>(value)? > u64::from(limit).into() {
        true => Err(past_limit(limit, what)),
        false => size::<N>(value),
    }
}

#[cold]
fn past_limit(limit: u32, what: &str) -> Trouble {
    Failure::Other(format!("a value is past the limit of {limit} {what}")).into()
}

/// The readers that need no arithmetic.
macro_rules! readers {
    ($($name:ident: $ty:ty = $pattern:pat => $part:expr;)*) => {$(
        #[inline]
        #[allow(clippy::extra_unused_type_parameters, irrefutable_let_patterns)]
        fn $name<N>(value: &Value) -> Result<$ty, Trouble> {
            if let $pattern = value { Ok($part) } else { Err(ill_typed()) }
        }
    )*};
}

readers! {
    any: &Value = value => value;
    boolean: bool = Value::Bool(value) => *value;
    text: &[u8] = Value::String(text) => text;
    real: &Real = Value::Real(real) => real;
    list: &List = Value::List(list) => list;
}

/// What an operator gives.
#[inline]
fn op<N: Whole, const COUNT: usize>(op: Op, operands: [&Value; COUNT]) -> Result<Value, Trouble> {
    crate::ops::evaluate::<N>(op, &operands)
}
