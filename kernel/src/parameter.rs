//! The parameters of kernels: values, buffers, and tuples of them.

use std::marker::PhantomData;
use std::ops::Deref;

use jibe_ir::{Atomic, Binding, ByteSet, CtypId, Cval, CvalId, Primitive};
use jibe_visit::Ir;

use crate::trace::{self, Operand, Val};
use crate::{Argument, Buffer, Data, Plain, Result, Word};

/// What a kernel's closure can take.
pub trait Parameter: Copy + 'static {
    /// What the host passes for it.
    type Argument<'a>;

    /// Adds it to the parameters of the function being built.
    fn declare(parameters: &mut Vec<Binding>) -> Self;

    /// Adds its argument to those of a launch.
    fn bind(argument: &Self::Argument<'_>, arguments: &mut Vec<Argument>) -> Result<()>;
}

/// A buffer that a kernel reads.
#[derive(Clone, Copy)]
pub struct In<T> {
    buffer: Operand,
    element: PhantomData<T>,
}

/// A buffer that a kernel writes, and may read.
#[derive(Clone, Copy)]
pub struct Out<T>(In<T>);

impl<T: Data> In<T> {
    fn buffer_type() -> CtypId {
        let element = T::ctyp();
        trace::build(|b| b.buffer_type(element))
    }

    fn new(buffer: CvalId) -> Self {
        Self { buffer: Operand::new(buffer), element: PhantomData }
    }

    /// How many elements it has.
    #[track_caller]
    pub fn length(self) -> Val<u32> {
        Val::primitive(Primitive::Length, &[self.buffer.cval()])
    }

    /// An element. An index out of range fails the launch.
    #[track_caller]
    pub fn load(self, index: impl Into<Val<u32>>) -> Val<T> {
        Val::primitive(Primitive::Load, &[self.buffer.cval(), index.into().cval()])
    }
}

impl<W: Word> In<[W; 8]> {
    /// Reads an element as `W::BITS` bytes, and gives for each set the mask of the bytes in it.
    #[track_caller]
    pub fn classify<const N: usize>(self, index: Val<u32>, sets: [ByteSet; N]) -> [Val<W>; N] {
        let mut arguments = vec![self.buffer.cval(), index.cval()];
        arguments.extend(sets.map(|set| trace::build(|b| set.to_cval(b))));
        let masks = trace::call_primitive(Primitive::Classify, &arguments, &[W::ctyp(); N]);
        std::array::from_fn(|index| Val::new(masks[index]))
    }
}

impl<T: Data> Out<T> {
    /// A buffer of `length` elements that the workgroup shares, and that is at first undefined.
    #[track_caller]
    pub fn workgroup_memory(length: u32) -> Self {
        let ty = In::<T>::buffer_type();
        Self(In::new(trace::call_primitive(Primitive::WorkgroupMemory(length), &[], &[ty])[0]))
    }

    /// Replaces an element. An index out of range fails the launch.
    #[track_caller]
    pub fn store(self, index: impl Into<Val<u32>>, value: impl Into<Val<T>>) {
        trace::effect(
            Primitive::Store,
            &[self.buffer.cval(), index.into().cval(), value.into().cval()],
        );
    }
}

impl Out<u32> {
    /// Updates an element indivisibly, and gives its old value.
    #[track_caller]
    pub fn atomic(
        self,
        op: Atomic,
        index: impl Into<Val<u32>>,
        operand: impl Into<Val<u32>>,
    ) -> Val<u32> {
        let arguments = [self.buffer.cval(), index.into().cval(), operand.into().cval()];
        Val::primitive(Primitive::Atomic(op), &arguments)
    }
}

impl<T> Deref for Out<T> {
    type Target = In<T>;

    fn deref(&self) -> &In<T> {
        &self.0
    }
}

fn declare(ty: CtypId, parameters: &mut Vec<Binding>) -> CvalId {
    trace::build(|b| {
        let name = b.fresh_name();
        parameters.push((name, ty));
        b.add(Cval::Id(name, ty))
    })
}

impl<T: Plain> Parameter for Val<T> {
    type Argument<'a> = T;

    fn declare(parameters: &mut Vec<Binding>) -> Self {
        Self::new(declare(T::ctyp(), parameters))
    }

    fn bind(value: &T, arguments: &mut Vec<Argument>) -> Result<()> {
        arguments.push(Argument::Value(value.to_bytes()));
        Ok(())
    }
}

impl<T: Data> Parameter for In<T> {
    type Argument<'a> = &'a Buffer<T>;

    fn declare(parameters: &mut Vec<Binding>) -> Self {
        Self::new(declare(Self::buffer_type(), parameters))
    }

    fn bind(buffer: &&Buffer<T>, arguments: &mut Vec<Argument>) -> Result<()> {
        arguments.push(buffer.argument());
        Ok(())
    }
}

impl<T: Data> Parameter for Out<T> {
    type Argument<'a> = &'a mut Buffer<T>;

    fn declare(parameters: &mut Vec<Binding>) -> Self {
        Self(In::declare(parameters))
    }

    fn bind(buffer: &&mut Buffer<T>, arguments: &mut Vec<Argument>) -> Result<()> {
        In::bind(&&**buffer, arguments)
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: Parameter, $($rest: Parameter),*> Parameter for ($first, $($rest),*) {
            type Argument<'a> = ($first::Argument<'a>, $($rest::Argument<'a>),*);

            fn declare(parameters: &mut Vec<Binding>) -> Self {
                ($first::declare(parameters), $($rest::declare(parameters)),*)
            }

            fn bind(tuple: &Self::Argument<'_>, arguments: &mut Vec<Argument>) -> Result<()> {
                let ($first, $($rest),*) = tuple;
                $first::bind($first, arguments)?;
                $($rest::bind($rest, arguments)?;)*
                Ok(())
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);
