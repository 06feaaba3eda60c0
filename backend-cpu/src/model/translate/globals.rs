//! Registers and `let`s, by name and through references.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_entity::EntityRef;
use jibe_interp::Conversion;
use jibe_ir::NameId;
use jibe_passes::ssa::{self, Body, Path};

use super::{Translator, Words};
use crate::model::layout::{Field, Kind, LayoutId, Size};
use crate::model::ownership::Mark;
use crate::model::slow::Operation;
use crate::model::store::{Global, Static};
use crate::select::Select;

impl Translator<'_> {
    pub(super) fn load_global(&mut self, name: NameId, result: LayoutId) -> Option<Words> {
        let value = self.lend(self.global(name)?);
        Some(self.coerce(value, result))
    }

    fn lend(&mut self, Global { layout, start }: Global) -> Words {
        let statics = self.statics();
        let value = self.load(layout, statics, start.offset());
        self.mark_all(&value, Mark::Lend);
        self.lent
            .extend((start.0 + value.plain.len()..).map(Static).zip(value.counted.iter().copied()));
        value
    }

    pub(super) fn store_global(
        &mut self,
        name: NameId,
        path: Path,
        value: &Words,
        unit: LayoutId,
    ) -> Option<Words> {
        let global = self.global(name)?;
        let (field, value) = match self.runtime.store.layouts.field(global.layout, &path) {
            Some(field) => (field, self.coerce(value.clone(), field.layout)),
            None => {
                let whole = self.lend(global);
                (
                    Field { layout: global.layout, start: Size::default() },
                    self.update(&whole, path, value),
                )
            }
        };
        let statics = self.statics();
        self.replace(global.layout, field.start, &value, statics, global.start.offset());
        Some(Words::plain(unit, []))
    }

    pub(super) fn store_through(
        &mut self,
        path: Path,
        operands: &[Words],
        unit: LayoutId,
    ) -> Words {
        self.with_slow_path(Operation::StoreThrough(path), operands, unit, |this| {
            let [reference, value] = operands else { return None };
            // A register of a fixed type may have such a layout, and then the value needs a check.
            let is_checked = !matches!(this.kind(value.layout), Kind::AnyInt | Kind::AnyBits);
            (path.is_empty() && is_checked).then_some(())?;
            let address = this.referent(reference, value.layout)?;
            this.replace(value.layout, Size::default(), value, address, 0);
            Some(Words::plain(unit, []))
        })
    }

    pub(super) fn dereference(&mut self, operands: &[Words], result: LayoutId) -> Words {
        self.with_slow_path(Operation::Dereference, operands, result, |this| {
            let address = this.referent(operands.first()?, result)?;
            let value = this.load(result, address, 0);
            this.mark_all(&value, Mark::Lend);
            Some(value)
        })
    }

    /// The address of a register, which must have this layout.
    fn referent(&mut self, reference: &Words, layout: LayoutId) -> Option<Value> {
        (*self.kind(reference.layout) == Kind::Ref).then_some(())?;
        let (statics, row) = (self.statics(), self.builder.ins().ishl_imm_u(reference.plain[0], 4));
        let row = self.builder.ins().iadd(statics, row);
        let [own, offset] =
            [0, 8].map(|column| self.load_word(row, Static::REFERENTS.offset() + column));
        let differs = self.compare(IntCC::NotEqual, own, layout.index() as u64);
        self.slow_if(differs);
        Some(self.builder.ins().iadd(statics, offset))
    }

    /// Overwrites a part of a register, which lies at an address.
    fn replace(
        &mut self,
        whole: LayoutId,
        start: Size,
        value: &Words,
        address: Value,
        offset: i32,
    ) {
        let offsets = |words: u16| (offset + 8 * i32::from(words)..).step_by(8);
        for (&word, offset) in value.plain.iter().zip(offsets(start.plain)) {
            self.store_word(word, address, offset);
        }
        if value.counted.is_empty() {
            return;
        }
        self.give(value);
        self.clobber();
        for (&word, offset) in
            value.counted.iter().zip(offsets(self.size(whole).plain + start.counted))
        {
            let old = self.load_word(address, offset);
            self.store_word(word, address, offset);
            self.mark(Mark::Own(old));
        }
    }

    /// The word of a register that the first of these nodes is at once stored in, if that is all of
    /// its result.
    pub(super) fn stored_next(&mut self, body: &Body, nodes: &[ssa::Value]) -> Option<Static> {
        let layout = self.layout(body[nodes[0]].ty);
        for pair in nodes.windows(2).take_while(|pair| body[pair[1]].operands[..] == pair[..1]) {
            match body[pair[1]].kind {
                ssa::Kind::Store(name, path) => {
                    let global = self.global(name)?;
                    let field = self.runtime.store.layouts.field(global.layout, &path)?;
                    let before = self.size(global.layout).plain + field.start.counted;
                    return (field.layout == layout)
                        .then_some(Static(global.start.0 + usize::from(before)));
                }
                ssa::Kind::Convert if self.keeps_length(body, nodes[0], pair[1]) => {}
                _ => break,
            }
        }
        None
    }

    /// Whether a conversion only checks for the length that a vector had before its update.
    pub(super) fn keeps_length(
        &self,
        body: &Body,
        update: ssa::Value,
        conversion: ssa::Value,
    ) -> bool {
        let (model, original) = (&self.runtime.store.model, body[update].operands.first());
        let (cx, to) = (model.context(), body[conversion].ty);
        let check = model.conversion(cx[body[update].ty], cx[to]);
        matches!(check, Some(Conversion::Elements(_, None)))
            && original.is_some_and(|&vector| body[body.unwidened(cx, vector)].ty == to)
    }

    /// Empties a word of a register. If that is known to have held `object`, it gives the register's
    /// share of it.
    pub(super) fn take(&mut self, place: Static, object: Value) -> Option<Value> {
        let is_held = self.lent.get(&place) == Some(&object);
        let (statics, null) = (self.statics(), self.word(0));
        self.clobber();
        let old = self.load_word(statics, place.offset());
        self.store_word(null, statics, place.offset());
        self.mark(Mark::Own(old));
        is_held.then_some(old)
    }

    pub(super) fn global(&self, name: NameId) -> Option<Global> {
        Some(self.runtime.store.global(self.runtime.store.register(name)?))
    }
}
