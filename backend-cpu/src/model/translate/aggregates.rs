//! Structs, tuples and unions, which are only words side by side; and lists.

use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use jibe_interp::wrong_constructor;
use jibe_ir::{IdentId, Op};
use jibe_passes::ssa::Path;

use super::{Translator, Words};
use crate::model::heap::ELEMENTS;
use crate::model::layout::{Field, Kind, LayoutId, Size};
use crate::model::ownership::Mark;
use crate::model::slow::Operation;
use crate::select::Select;

impl Translator<'_> {
    pub(super) fn join(&mut self, parts: Vec<Words>, result: LayoutId) -> Words {
        match self.kind(result).clone() {
            Kind::Record(fields) if fields.len() == parts.len() => {
                let mut whole = Words::plain(result, []);
                for (part, field) in parts.into_iter().zip(fields.iter()) {
                    let part = self.coerce(part, field.layout);
                    whole.plain.extend(part.plain);
                    whole.counted.extend(part.counted);
                }
                whole
            }
            Kind::List(element) => {
                let empty = Words::object(result, self.word(0));
                parts.into_iter().rfold(empty, |tail, head| {
                    let head = self.coerce(head, element);
                    self.cons(&head, &tail)
                })
            }
            Kind::Vector(element) if !parts.is_empty() => self.vector_of(parts, element, result),
            _ => self.slow_call(Operation::Join, &parts, result),
        }
    }

    pub(super) fn part(&mut self, whole: &Words, index: u16, result: LayoutId) -> Words {
        match self.runtime.store.layouts.field(whole.layout, &[index]) {
            Some(field) => self.coerce(self.field(whole, field), result),
            None => self.slow_call(Operation::Part(index), std::slice::from_ref(whole), result),
        }
    }

    pub(super) fn update(&mut self, whole: &Words, path: Path, part: &Words) -> Words {
        let Some(field) = self.runtime.store.layouts.field(whole.layout, &path) else {
            return self.slow_call(
                Operation::Update(path),
                &[whole.clone(), part.clone()],
                whole.layout,
            );
        };
        let part = self.coerce(part.clone(), field.layout);
        overlaid(whole.clone(), field.start, &part)
    }

    pub(super) fn wrap(
        &mut self,
        constructor: IdentId,
        payload: &Words,
        result: LayoutId,
    ) -> Words {
        let Some((tag, field)) = self.variant(result, constructor) else {
            return self.slow_call(
                Operation::Wrap(constructor),
                std::slice::from_ref(payload),
                result,
            );
        };
        let (payload, zero) = (self.coerce(payload.clone(), field.layout), self.word(0));
        let mut union = self.words(result, &mut std::iter::repeat(zero));
        union.plain[0] = self.word(tag);
        overlaid(union, field.start, &payload)
    }

    pub(super) fn unwrap(
        &mut self,
        constructor: IdentId,
        union: &Words,
        result: LayoutId,
    ) -> Words {
        let Some((tag, field)) = self.variant(union.layout, constructor) else {
            return self.slow_call(
                Operation::Unwrap(constructor),
                std::slice::from_ref(union),
                result,
            );
        };
        let is_other = self.compare(IntCC::NotEqual, union.plain[0], tag);
        self.fail_if(is_other, wrong_constructor(self.runtime.store.model.context(), constructor));
        self.coerce(self.field(union, field), result)
    }

    pub(super) fn is_not(
        &mut self,
        constructor: IdentId,
        union: &Words,
        result: LayoutId,
    ) -> Words {
        let Some((tag, _)) = self.variant(union.layout, constructor) else {
            return self.slow_call(
                Operation::IsNot(constructor),
                std::slice::from_ref(union),
                result,
            );
        };
        let is_other = self.compare(IntCC::NotEqual, union.plain[0], tag);
        self.truth(is_other)
    }

    /// A constructor's tag, and where its payload lies.
    fn variant(&self, union: LayoutId, constructor: IdentId) -> Option<(u64, Field)> {
        let Kind::Union(members) = self.kind(union) else { return None };
        let tag = members.iter().position(|member| member.0 == constructor)?;
        Some((tag as u64, Field { layout: members[tag].1, start: Size::PLAIN }))
    }

    fn field(&self, whole: &Words, Field { layout, start }: Field) -> Words {
        let end = start + self.size(layout);
        Words {
            layout,
            plain: whole.plain[start.plain.into()..end.plain.into()].into(),
            counted: whole.counted[start.counted.into()..end.counted.into()].into(),
        }
    }

    pub(super) fn cons(&mut self, head: &Words, tail: &Words) -> Words {
        let (size, one) = (self.size(head.layout), self.word(1));
        let cell = self.allocate(one, size + Size::COUNTED, tail.layout);
        self.put(head, cell.counted[0], ELEMENTS);
        self.put(tail, cell.counted[0], ELEMENTS + 8 * size.words() as i32);
        self.keep(&cell);
        cell
    }

    pub(super) fn on_list(&mut self, op: Op, list: &Words) -> Option<Words> {
        let (&Kind::List(element), &[cell]) = (self.kind(list.layout), &list.counted[..]) else {
            return None;
        };
        let is_empty = self.compare(IntCC::Equal, cell, 0);
        let (layout, offset) = match op {
            Op::ListIsEmpty => return Some(self.truth(is_empty)),
            Op::ListHd => (element, 0),
            Op::ListTl => (list.layout, 8 * self.size(element).words() as i32),
            _ => return None,
        };
        self.slow_if(is_empty);
        Some(self.get(list, layout, cell, ELEMENTS + offset))
    }

    /// A value that lies inside the object of `container`.
    pub(super) fn get(
        &mut self,
        container: &Words,
        layout: LayoutId,
        address: Value,
        offset: i32,
    ) -> Words {
        let value = self.load(layout, address, offset);
        self.mark_all(&value, Mark::Share);
        self.keep(container);
        value
    }

    /// Writes a value where there was none.
    pub(super) fn put(&mut self, value: &Words, address: Value, offset: i32) {
        self.give(value);
        self.store(value, address, offset);
    }
}

fn overlaid(mut whole: Words, start: Size, part: &Words) -> Words {
    whole.plain[start.plain.into()..][..part.plain.len()].copy_from_slice(&part.plain);
    whole.counted[start.counted.into()..][..part.counted.len()].copy_from_slice(&part.counted);
    whole
}
