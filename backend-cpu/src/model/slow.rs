//! The slow path: whatever compiled code has no instructions for, by the interpreter's meaning.

use jibe_interp::{
    Conversion, Entry, Failure, HostFunction, Library, State, Trap, Value, apply, wrong_constructor,
};
use jibe_ir::{IdentId, Op};
use jibe_passes::ssa::Path;
use smallvec::SmallVec;

use super::layout::{Kind, LayoutId};
use super::store::Store;

/// One place where compiled code asks for a value.
pub(super) struct SlowCall {
    pub(super) operation: Operation,
    pub(super) operands: Box<[LayoutId]>,
    pub(super) result: LayoutId,
}

/// Those without a comment are as the [nodes](jibe_passes::ssa::Kind) of the same name.
pub(super) enum Operation {
    /// With no conversion, only the layout changes.
    Convert(Option<Conversion>),
    Op(Op),
    /// Of anything but a list.
    Join,
    Part(u16),
    Update(Path),
    Wrap(IdentId),
    Unwrap(IdentId),
    IsNot(IdentId),
    /// `(reference)`: the value of its register.
    Dereference,
    StoreThrough(Path),
    /// A call of an extern of the library, and the check of its result.
    Library(Library, Option<Conversion>),
    Host(HostFunction),
    /// A call of a function that is not compiled.
    Interpret(Entry),
    Fail(Failure),
}

impl Operation {
    pub(super) fn may_write_registers(&self) -> bool {
        matches!(self, Self::StoreThrough(_) | Self::Host(_) | Self::Interpret(_))
    }
}

impl SlowCall {
    /// The operands are in `words`, which then get the result.
    pub(super) fn run(&self, store: &mut Store, words: &mut [u64]) -> Result<(), Trap> {
        if let (&Operation::Op(op @ (Op::Eq | Op::Neq | Op::StringEq)), &[a, b]) =
            (&self.operation, &self.operands[..])
            && a == b
            && store.layouts[self.result].kind == Kind::Bool
        {
            words[0] = (store.marshal().are_equal(a, words) != (op == Op::Neq)).into();
            return Ok(());
        }
        let (mut operands, mut rest) = (SmallVec::<[Value; 5]>::new(), &*words);
        for &layout in &self.operands {
            operands.push(store.marshal().unpack(layout, rest));
            rest = &rest[store.layouts[layout].size.words()..];
        }
        let result = match self.operation {
            Operation::Interpret(function) => store.unload().interpret(function, &operands)?,
            _ => self.evaluate(store, &mut operands)?,
        };
        store.load()?;
        // Old models declare that a write of memory gives a unit.
        let result =
            if store.layouts[self.result].kind == Kind::Unit { Value::Unit } else { result };
        Ok(store.pack(self.result, &result, words)?)
    }

    fn evaluate(&self, store: &mut Store, operands: &mut [Value]) -> Result<Value, Failure> {
        use Operation::*;
        let converted = |value: Value, conversion: &Option<Conversion>| match conversion {
            Some(conversion) => conversion.apply(&value),
            None => Ok(value),
        };
        Ok(match (&self.operation, operands) {
            (Convert(conversion), [value]) => converted(std::mem::take(value), conversion)?,
            (&Op(op), operands) => apply(op, &borrowed(operands))?,
            (Join, parts) => Value::parts(parts.iter().cloned()),
            (&Part(index), [whole]) => part(whole, index)?,
            (Update(path), [whole, part]) => updated(std::mem::take(whole), path, part)?,
            (&Wrap(constructor), [payload]) => Value::union(constructor, payload.clone()),
            (Unwrap(constructor), [Value::Union(union)]) if union.0 == *constructor => {
                union.1.clone()
            }
            (&Unwrap(expected), _) => {
                return Err(wrong_constructor(store.model.context(), expected));
            }
            (&IsNot(constructor), operands) => {
                Value::Bool(!matches!(operands, [Value::Union(union)] if union.0 == constructor))
            }
            (Dereference, &mut [Value::Ref(register)]) => store.get(register),
            (StoreThrough(path), &mut [Value::Ref(register), ref part]) => {
                if path.is_empty() {
                    store.model.check_referent(register, part)?;
                }
                store.set(register, updated(store.get(register), path, part)?);
                Value::Unit
            }
            (Library(library, check), operands) => {
                converted(library.call(store.model.world(), &borrowed(operands))?, check)?
            }
            (Host(function), operands) => function(store, operands)?,
            (Fail(failure), _) => return Err(failure.clone()),
            _ => return Err(Failure::Undefined),
        })
    }
}

fn borrowed(values: &[Value]) -> SmallVec<[&Value; 5]> {
    values.iter().collect()
}

fn part(whole: &Value, index: u16) -> Result<Value, Failure> {
    let Value::Parts(parts) = whole else { return Err(Failure::Undefined) };
    parts.get(index.into()).cloned().ok_or(Failure::IndexOutOfRange)
}

fn updated(mut whole: Value, path: &Path, part: &Value) -> Result<Value, Failure> {
    let path = SmallVec::<[usize; 8]>::from_iter(path.iter().map(|&index| index.into()));
    *whole.part_mut(&path).ok_or(Failure::Undefined)? = part.clone();
    Ok(whole)
}
