//! Vectors, whose elements lie side by side in one object.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value};

use super::{Translator, Words};
use crate::model::heap::{ELEMENTS, LENGTH, OWNERS};
use crate::model::layout::{Kind, LayoutId, Size};
use crate::model::marshal::most_elements;
use crate::model::ownership::Mark;
use crate::model::runtime::Helper;
use crate::model::store::Static;
use crate::select::Select;

impl Translator<'_> {
    pub(super) fn allocate(&mut self, length: Value, element: Size, layout: LayoutId) -> Words {
        let [plain, counted] =
            [element.plain, element.counted].map(|count| self.word(count.into()));
        let object = self.helper(Helper::Allocate, &[length, plain, counted]);
        self.owned(layout, &mut [object].into_iter())
    }

    pub(super) fn vector_of(
        &mut self,
        elements: Vec<Words>,
        element: LayoutId,
        result: LayoutId,
    ) -> Words {
        let (length, size) = (self.word(elements.len() as u64), self.size(element));
        let vector = self.allocate(length, size, result);
        for (index, value) in elements.into_iter().enumerate() {
            let value = self.coerce(value, element);
            self.put(&value, vector.counted[0], ELEMENTS + (8 * index * size.words()) as i32);
        }
        self.keep(&vector);
        vector
    }

    pub(super) fn repeat(
        &mut self,
        length: Value,
        value: &Words,
        result: LayoutId,
    ) -> Option<Words> {
        let element = self.element_layout(result)?;
        let (value, size) = (self.coerce(value.clone(), element), self.size(element));
        let last = self.builder.ins().iadd_imm_s(length, -1);
        let is_opaque =
            self.compare(IntCC::UnsignedGreaterThanOrEqual, last, most_elements(size) as u64);
        self.slow_if(is_opaque);
        let vector = self.allocate(length, size, result);
        self.put(&value, vector.counted[0], ELEMENTS);
        self.helper(Helper::Fill, &vector.counted);
        self.keep(&vector);
        Some(vector)
    }

    pub(super) fn length(&mut self, vector: &Words) -> Option<Value> {
        self.element_layout(vector.layout)?;
        let length = self.load_word(vector.counted[0], LENGTH);
        let is_opaque = self.compare(IntCC::Equal, length, 0);
        self.slow_if(is_opaque);
        self.keep(vector);
        Some(length)
    }

    pub(super) fn element(&mut self, vector: &Words, index: Value) -> Option<Words> {
        let element = self.element_layout(vector.layout)?;
        self.slow_unless_in(vector, index);
        let address = self.address_in(vector.counted[0], element, index);
        Some(self.get(vector, element, address, ELEMENTS))
    }

    /// A vector with one element replaced, in place if nothing else has a share of it. If the result
    /// is about to be stored at `destination`, then that register gives up its share first.
    pub(super) fn with_element(
        &mut self,
        vector: &Words,
        index: Value,
        new: &Words,
        destination: Option<Static>,
    ) -> Option<Words> {
        let element = self.element_layout(vector.layout)?;
        let new = self.coerce(new.clone(), element);
        self.slow_unless_in(vector, index);
        self.keep(vector);
        Some(self.replace_element(vector, index, &new, destination))
    }

    /// The same for an index that is in range.
    pub(super) fn replace_element(
        &mut self,
        vector: &Words,
        index: Value,
        new: &Words,
        destination: Option<Static>,
    ) -> Words {
        let shared = destination.and_then(|place| self.take(place, vector.counted[0]));
        let object = self.unshared(shared.unwrap_or(vector.counted[0]));

        let address = self.address_in(object, new.layout, index);
        let old = self.load(new.layout, address, ELEMENTS);
        self.put(new, address, ELEMENTS);
        self.own(&old);
        self.mark(Mark::Keep(object));
        Words::object(vector.layout, object)
    }

    /// Trades a share of an object for the only one of an equal object.
    fn unshared(&mut self, object: Value) -> Value {
        self.mark(Mark::Give(object));
        let [copy, after] = [(); 2].map(|()| self.builder.create_block());
        let owners = self.load_word(object, OWNERS);
        let is_shared = self.compare(IntCC::NotEqual, owners, 1);
        self.builder.ins().brif(is_shared, copy, [], after, &[BlockArg::Value(object)]);
        self.builder.switch_to_block(copy);
        self.builder.set_cold_block(copy);
        let copied = self.helper(Helper::Unshare, &[object]);
        self.builder.ins().jump(after, &[BlockArg::Value(copied)]);
        let own = self.builder.append_block_param(after, I64);
        self.builder.switch_to_block(after);
        self.mark(Mark::Own(own));
        own
    }

    fn slow_unless_in(&mut self, vector: &Words, index: Value) {
        let length = self.load_word(vector.counted[0], LENGTH);
        let is_outside = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
        self.slow_if(is_outside);
    }

    /// That of an element, less the size of the header.
    fn address_in(&mut self, object: Value, element: LayoutId, index: Value) -> Value {
        let stride = self.word(8 * self.size(element).words() as u64);
        let offset = self.builder.ins().imul(index, stride);
        self.builder.ins().iadd(object, offset)
    }

    fn element_layout(&self, vector: LayoutId) -> Option<LayoutId> {
        if let Kind::Vector(element) = *self.kind(vector) { Some(element) } else { None }
    }
}
