//! How a kernel reaches the parts of a lent value.

use std::marker::PhantomData;

use jibe_ir::{Atomic, Binding};

use crate::trace::words::Words;
use crate::*;

/// Where a `T` lies in a lent value.
pub struct Place<T, A> {
    words: Out<u32>,
    /// In bytes.
    offset: Val<u32>,
    /// Whether it is an element of a slice, and so may share its word with others.
    is_packed: bool,
    /// Whether other invocations may be writing those others.
    is_contended: bool,
    of: PhantomData<(fn() -> T, A)>,
}

/// A lent value that a kernel reads. Its argument is a [`Loan`].
pub type Ref<T> = Place<T, ReadOnly>;
/// A lent value that a kernel may change. Its argument is a [`LoanMut`].
pub type Mut<T> = Place<T, Writable>;

/// What a kernel may do with a place.
pub trait Access: Copy + 'static {}

/// It may only read.
#[derive(Clone, Copy)]
pub enum ReadOnly {}
/// It may also write.
#[derive(Clone, Copy)]
pub enum Writable {}

impl Access for ReadOnly {}
impl Access for Writable {}

/// A struct or a tuple. See [`Place::fields`].
pub trait Fields: Lend {
    /// The same shape, with a [`Place`] for each field.
    type Places<A: Access>;

    /// Takes a place apart.
    fn fields<A: Access>(whole: Place<Self, A>) -> Self::Places<A>;
}

/// An enum. See [`Place::cases`].
pub trait Variants: Lend {
    /// The same variants, with a [`Place`] for each field.
    type Places<A: Access>;

    /// Builds the code for each variant, to run if the place holds that one.
    fn cases<A: Access>(whole: Place<Self, A>, each: impl FnMut(Self::Places<A>));
}

impl<T, A> Clone for Place<T, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, A> Copy for Place<T, A> {}

/// The part of a value at an offset in bytes.
#[track_caller]
pub fn place_at<Whole, T, A>(whole: Place<Whole, A>, offset: usize) -> Place<T, A> {
    whole.moved_to(whole.offset + offset as u32, false)
}

impl<T, A> Place<T, A> {
    fn moved_to<U, B>(self, offset: Val<u32>, is_packed: bool) -> Place<U, B> {
        Place {
            words: self.words,
            offset,
            is_packed,
            is_contended: self.is_contended,
            of: PhantomData,
        }
    }

    fn whole(parameters: &mut Vec<Binding>, is_contended: bool) -> Self {
        Self {
            words: Out::declare(parameters),
            offset: 0.into(),
            is_packed: false,
            is_contended,
            of: PhantomData,
        }
    }
}

impl<T: Fields, A: Access> Place<T, A> {
    /// The place of each field, by its name.
    #[track_caller]
    pub fn fields(self) -> T::Places<A> {
        T::fields(self)
    }
}

impl<T: Variants, A: Access> Place<T, A> {
    /// Runs `each` with the fields of the variant that it holds. A Rust `match` in it thus becomes
    /// one of the kernel.
    pub fn cases(self, each: impl FnMut(T::Places<A>)) {
        T::cases(self, each);
    }
}

impl<T: Elements, A: Access> Place<T, A> {
    /// How many elements it has.
    #[track_caller]
    pub fn length(self) -> Val<u32> {
        match T::FIXED_LENGTH {
            Some(length) => length.into(),
            None => place_at::<_, u32, _>(self, 4).get(),
        }
    }

    /// An element. An index out of range fails the launch.
    #[track_caller]
    pub fn at(self, index: impl Into<Val<u32>>) -> Place<T::Element, T::Access<A>> {
        let (index, size) = (index.into(), T::Element::EXTENT.size);
        assert(index.lt(self.length()), "the index is within its slice");
        let (first, stride) = match T::FIXED_LENGTH {
            Some(_) => (self.offset, size),
            None => (place_at::<_, u32, _>(self, 0).get(), T::Element::STRIDE),
        };
        self.moved_to(first + index * stride as u32, stride < size)
    }
}

impl<T: Plain, A> Place<T, A> {
    /// Its value.
    #[track_caller]
    pub fn get(self) -> Val<T> {
        let (first, mut words) = (self.offset >> 2, Vec::new());
        if self.is_packed {
            words.push(self.lane());
        }
        for index in words.len()..T::EXTENT.size / 4 {
            words.push(self.words.load(first + index as u32));
        }
        Words(words).read(0)
    }

    /// The bits of a packed element.
    #[track_caller]
    fn lane(self) -> Val<u32> {
        let index = self.offset >> 2;
        let word = if self.is_contended {
            self.words.atomic(Atomic::Or, index, 0)
        } else {
            self.words.load(index)
        };
        (word >> self.lane_start()) & ((1 << (8 * T::STRIDE)) - 1)
    }

    fn lane_start(self) -> Val<u32> {
        (self.offset & 3) << 3
    }
}

impl<T: Plain> Mut<T> {
    /// Changes it.
    #[track_caller]
    pub fn set(self, value: impl Into<Val<T>>) {
        let (first, Words(words)) = (self.offset >> 2, Words::of(value.into()));
        if self.is_packed {
            // To add the difference changes this lane alone, whatever happens to the others.
            self.words.atomic(Atomic::Add, first, (words[0] - self.lane()) << self.lane_start());
            return;
        }
        for (index, word) in (0..).zip(words) {
            self.words.store(first + index, word);
        }
    }

    /// Changes it to a function of its value.
    #[track_caller]
    pub fn update(self, f: impl FnOnce(Val<T>) -> Val<T>) {
        self.set(f(self.get()));
    }
}

impl Mut<u32> {
    /// Updates it indivisibly, and gives its old value.
    #[track_caller]
    pub fn atomic(self, op: Atomic, operand: impl Into<Val<u32>>) -> Val<u32> {
        self.words.atomic(op, self.offset >> 2, operand)
    }
}

impl<T: Lend + 'static> Parameter for Ref<T> {
    type Argument<'a> = &'a Loan<T>;

    fn declare(parameters: &mut Vec<Binding>) -> Self {
        Self::whole(parameters, false)
    }

    fn bind(loan: &&Loan<T>, arguments: &mut Vec<Argument>) -> Result<()> {
        In::bind(&&loan.words, arguments)
    }
}

impl<T: Lend + 'static> Parameter for Mut<T> {
    type Argument<'a> = &'a LoanMut<T>;

    fn declare(parameters: &mut Vec<Binding>) -> Self {
        Self::whole(parameters, true)
    }

    fn bind(loan: &&LoanMut<T>, arguments: &mut Vec<Argument>) -> Result<()> {
        Ref::bind(&loan.read_only(), arguments)
    }
}
