//! The objects that counted words point to.
//!
//! An object has a count of its owners, and is changed in place only while that is one. A call that
//! fails does not give up its shares, so a heap also knows all its objects, and frees them with
//! itself.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error};
use std::mem::offset_of;
use std::ptr::{self, NonNull};
use std::slice;

use hashbrown::HashMap;
use jibe_interp::Value;

use super::layout::Size;

/// A vector of more words is opaque: the interpreter's shares what its copies have in common.
pub(super) const MAX_VECTOR_WORDS: usize = 1 << 24;

/// A copy skips these, so a sparse memory stays sparse.
static ZERO_PAGE: [u64; 512] = [0; 512];

#[repr(C)]
struct Header {
    owners: u64,
    /// How many elements follow. An opaque object has none, so every index misses it.
    length: u64,
    /// Its position in [`Heap::objects`].
    position: u32,
    element: Size,
    /// That of an opaque object.
    value: Value,
}

/// Where compiled code finds these, in bytes.
pub(super) const OWNERS: i32 = offset_of!(Header, owners) as i32;
pub(super) const LENGTH: i32 = offset_of!(Header, length) as i32;
pub(super) const ELEMENTS: i32 = size_of::<Header>() as i32;

/// A pointer to an object, which has an owner for as long as the pointer is used. That is the one
/// rule of this module, and [`ownership`](super::ownership) keeps it for compiled code.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Object(NonNull<Header>);

impl Object {
    /// What a counted word points to.
    pub(super) fn at(word: u64) -> Option<Self> {
        NonNull::new(ptr::with_exposed_provenance_mut(word as usize)).map(Self)
    }

    pub(super) fn word(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    pub(super) fn opaque(&self) -> Option<&Value> {
        Some(&self.header().value).filter(|_| self.length() == 0)
    }

    pub(super) fn length(self) -> usize {
        self.header().length as usize
    }

    pub(super) fn words(&self) -> &[u64] {
        // SAFETY: so many words follow the header, and they were zeroed or written.
        unsafe { slice::from_raw_parts(self.0.add(1).cast().as_ptr(), self.word_count()) }
    }

    /// For an object that is still being made.
    pub(super) fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: as above, and nothing else points to a new object.
        unsafe { slice::from_raw_parts_mut(self.0.add(1).cast().as_ptr(), self.word_count()) }
    }

    pub(super) fn add_owners(self, count: u64) -> u64 {
        // SAFETY: the object is alive, and no reference to its count is.
        let owners = unsafe { &mut (*self.0.as_ptr()).owners };
        *owners = owners.wrapping_add(count);
        *owners
    }

    /// Copies the first element over the others.
    pub(super) fn fill(mut self) {
        let (element, length) = (self.header().element, self.length());
        let words = self.words_mut();
        // Zeros are there already, and take no memory until they are touched.
        let mut done = if words[..element.words()].iter().all(|&word| word == 0) {
            words.len()
        } else {
            element.words()
        };
        while done < words.len() {
            words.copy_within(..done.min(words.len() - done), done);
            done *= 2;
        }
        let first = &words[..element.words()];
        for child in first[element.plain.into()..].iter().filter_map(|&word| Self::at(word)) {
            child.add_owners(length as u64 - 1);
        }
    }

    fn children(&self) -> impl Iterator<Item = Self> {
        let element = self.header().element;
        let words = if element.counted == 0 { &[] } else { self.words() };
        let elements = words.chunks_exact(element.words().max(1));
        elements
            .flat_map(move |words| &words[element.plain.into()..])
            .filter_map(|&it| Self::at(it))
    }

    fn header(&self) -> &Header {
        // SAFETY: the object is alive.
        unsafe { self.0.as_ref() }
    }

    fn word_count(self) -> usize {
        self.length() * self.header().element.words()
    }
}

#[derive(Default)]
pub(super) struct Heap {
    objects: Vec<Object>,
    /// Those that have just lost their last owner. A list may be too long for recursion.
    dying: Vec<Object>,
}

impl Heap {
    /// An object with one owner, and at least one element, whose words are zero.
    pub(super) fn allocate(&mut self, length: usize, element: Size) -> Object {
        self.add(length, element, Value::Unit)
    }

    pub(super) fn opaque(&mut self, value: Value) -> Object {
        self.add(0, Size::default(), value)
    }

    fn add(&mut self, length: usize, element: Size, value: Value) -> Object {
        let (layout, position) = (memory_for(length * element.words()), self.objects.len() as u32);
        // SAFETY: the layout has room for a header.
        let memory = NonNull::new(unsafe { alloc_zeroed(layout) });
        let header = memory.unwrap_or_else(|| handle_alloc_error(layout)).cast();
        // SAFETY: the memory is new, and aligned for a header.
        unsafe {
            header.write(Header { owners: 1, length: length as u64, position, element, value })
        };
        self.objects.push(Object(header));
        Object(header)
    }

    /// Trades a share of an object that has other owners for a copy.
    pub(super) fn unshare(&mut self, shared: Object) -> Object {
        let mut copy = self.allocate(shared.length(), shared.header().element);
        for (own, page) in
            copy.words_mut().chunks_mut(ZERO_PAGE.len()).zip(shared.words().chunks(ZERO_PAGE.len()))
        {
            if page != ZERO_PAGE {
                own.copy_from_slice(page);
            }
        }
        copy.children().for_each(|child| _ = child.add_owners(1));
        self.release(shared);
        copy
    }

    /// Gives up a share.
    pub(super) fn release(&mut self, object: Object) {
        let is_dying = |object: &Object| object.add_owners(u64::MAX) == 0;
        let mut next = Some(object).filter(is_dying);
        while let Some(object) = next {
            self.dying.extend(object.children().filter(is_dying));
            let position = object.header().position;
            self.objects.swap_remove(position as usize);
            if let Some(moved) = self.objects.get(position as usize) {
                // SAFETY: the objects of the list are alive.
                unsafe { (*moved.0.as_ptr()).position = position };
            }
            free(object);
            next = self.dying.pop();
        }
    }

    pub(super) fn release_all(&mut self, counted: &[u64]) {
        counted.iter().filter_map(|&word| Object::at(word)).for_each(|object| self.release(object));
    }

    /// Whether each object has as many owners as there are pointers to it, here and in `roots`.
    pub(super) fn is_balanced(&self, roots: impl Iterator<Item = u64>) -> bool {
        let mut pointers = HashMap::<u64, u64>::new();
        let inner = self.objects.iter().flat_map(Object::children).map(Object::word);
        roots.chain(inner).for_each(|word| *pointers.entry(word).or_default() += 1);
        self.objects
            .iter()
            .all(|object| pointers.get(&object.word()) == Some(&object.header().owners))
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.objects.drain(..).for_each(free);
    }
}

fn memory_for(words: usize) -> Layout {
    // SAFETY: the alignment is a type's, and no object has more than `MAX_VECTOR_WORDS` words.
    unsafe {
        Layout::from_size_align_unchecked(size_of::<Header>() + 8 * words, align_of::<Header>())
    }
}

fn free(object: Object) {
    let layout = memory_for(object.word_count());
    // SAFETY: `Heap::add` allocated it with this layout, and it has left its heap's list.
    unsafe {
        object.0.drop_in_place();
        dealloc(object.0.as_ptr().cast(), layout);
    }
}
