//! One node: its operands, and the file that knows its instructions.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use jibe_interp::{Conversion, Value as Constant};
use jibe_ir::{Ctyp, CtypId, Cval, Literal, Op};
use jibe_passes::ssa::{self, Body, Kind as NodeKind};

use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};
use crate::model::ownership::Mark;
use crate::model::slow::Operation;
use crate::select::Select;

impl Translator<'_> {
    /// The first of the nodes that are left of a block.
    pub(super) fn node(&mut self, body: &Body, nodes: &[ssa::Value]) -> Option<Words> {
        let node = &body[nodes[0]];
        let operands = node.operands.iter().map(|&operand| self.operand(body, operand));
        let (mut operands, result) = (operands.collect::<Option<Vec<_>>>()?, self.layout(node.ty));
        if let Some(vector) = self.vacated.remove(&nodes[0]) {
            operands[0] = vector;
        }
        Some(match (node.kind, &operands[..]) {
            (NodeKind::Convert, [value]) => self.convert(value, body[node.operands[0]].ty, node.ty),
            (NodeKind::Op(op), _) => self.operator(op, &operands, result),
            (NodeKind::Join, _) => self.join(operands, result),
            (NodeKind::Part(index), [whole]) => self.part(whole, index, result),
            (NodeKind::Update(path), [whole, part]) => self.update(whole, path, part),
            (NodeKind::Wrap(constructor), [payload]) => self.wrap(constructor, payload, result),
            (NodeKind::Unwrap(constructor), [union]) => self.unwrap(constructor, union, result),
            (NodeKind::IsNot(constructor), [union]) => self.is_not(constructor, union, result),
            (NodeKind::Load(name), []) => self.load_global(name, result)?,
            (NodeKind::Store(name, path), [value]) => {
                self.store_global(name, path, value, result)?
            }
            (NodeKind::StoreThrough(path), [_, _]) => self.store_through(path, &operands, result),
            (NodeKind::Call(callee, _), _) => {
                let destination = self.stored_next(body, nodes);
                self.call(callee, operands, node.ty, destination)?
            }
            _ => return None,
        })
    }

    pub(super) fn operand(&mut self, body: &Body, value: ssa::Value) -> Option<Words> {
        let (ssa::Node { kind, ty, .. }, store) = (&body[value], &self.runtime.store);
        let cx = store.model.context();
        let constant = match *kind {
            NodeKind::Constant(_) => body.as_constant(value)?.clone(),
            NodeKind::Literal(Literal::Undefined) => store.model.default_value(cx[*ty]).ok()?,
            NodeKind::Literal(Literal::Ref(name)) => Constant::Ref(store.register(name)?),
            NodeKind::Literal(literal) => Constant::of_constant(cx, Cval::Lit(literal, *ty))?,
            _ => return self.values.get(&value).cloned(),
        };
        let layout = self.layout(*ty);
        self.literal(&constant, layout)
    }

    pub(super) fn operands_as(
        &mut self,
        body: &Body,
        values: &[ssa::Value],
        layouts: &[LayoutId],
    ) -> Option<Vec<Words>> {
        let fit =
            |(&value, &layout)| self.operand(body, value).map(|words| self.coerce(words, layout));
        values.iter().zip(layouts).map(fit).collect()
    }

    pub(super) fn literal(&mut self, constant: &Constant, layout: LayoutId) -> Option<Words> {
        let words = self.runtime.constant(layout, constant)?;
        let words = Vec::from_iter(words.into_iter().map(|word| self.word(word)));
        Some(self.words(layout, &mut words.into_iter()))
    }

    fn convert(&mut self, value: &Words, from: CtypId, to: CtypId) -> Words {
        let (result, model) = (self.layout(to), &self.runtime.store.model);
        let (from, to) = (model.context()[from], model.context()[to]);
        let conversion = model.conversion(from, to);
        let operation = Operation::Convert(conversion.clone());
        self.with_slow_path(operation, std::slice::from_ref(value), result, |this| match conversion
        {
            None | Some(Conversion::IntSize(..=128) | Conversion::Width(..=64)) => {
                this.relay(value, result)
            }
            Some(Conversion::Elements(Some(length), None)) => {
                if !matches!(from, Ctyp::Fvector(..)) {
                    let own = this.length(value)?;
                    let differs = this.compare(IntCC::NotEqual, own, length.into());
                    this.slow_if(differs);
                }
                Some(value.clone())
            }
            _ => None,
        })
    }

    /// The same value in another layout.
    pub(super) fn coerce(&mut self, value: Words, layout: LayoutId) -> Words {
        let operands = [value];
        self.with_slow_path(Operation::Convert(None), &operands, layout, |this| {
            this.relay(&operands[0], layout)
        })
    }

    fn relay(&mut self, value: &Words, layout: LayoutId) -> Option<Words> {
        match self.kind(layout) {
            _ if value.layout == layout => Some(value.clone()),
            Kind::Int(_) | Kind::AnyInt => self.relay_integer(value, layout),
            Kind::Bits(_) | Kind::AnyBits => {
                self.loose(value).and_then(|bits| self.tighten(bits, layout))
            }
            _ => None,
        }
    }

    pub(super) fn operator(&mut self, op: Op, operands: &[Words], result: LayoutId) -> Words {
        self.with_slow_path(Operation::Op(op), operands, result, |this| {
            this.fast_operator(op, operands, result)
        })
    }

    pub(super) fn fast_operator(
        &mut self,
        op: Op,
        operands: &[Words],
        result: LayoutId,
    ) -> Option<Words> {
        match (op, self.kind(operands.first()?.layout), operands) {
            (Op::Ite, _, [condition, a, b]) if a.layout == b.layout => {
                Some(self.choose(condition, a, b))
            }
            (Op::Not, Kind::Bool, [a]) => {
                let flag = self.compare(IntCC::Equal, a.plain[0], 0);
                Some(self.truth(flag))
            }
            (Op::And | Op::Or, Kind::Bool, _) => {
                let words = operands
                    .iter()
                    .map(|it| it.plain.first().copied())
                    .collect::<Option<Vec<_>>>()?;
                let all = words.into_iter().reduce(|a, b| match op {
                    Op::And => self.builder.ins().band(a, b),
                    _ => self.builder.ins().bor(a, b),
                });
                Some(Words::plain(operands[0].layout, all))
            }
            (_, Kind::Int(_) | Kind::AnyInt, _) => self.on_integers(op, operands, result),
            (_, Kind::Bits(_) | Kind::AnyBits, _) => self.on_bit_vectors(op, operands, result),
            (Op::Eq | Op::Neq | Op::StringEq, _, [a, b]) => self.equality(op, a, b),
            (Op::Index(index), _, [vector]) => {
                let index = self.word(index.into());
                self.element(vector, index)
            }
            (_, _, [list]) => self.on_list(op, list),
            _ => None,
        }
    }

    fn choose(&mut self, condition: &Words, a: &Words, b: &Words) -> Words {
        let select = |(a, b)| self.builder.ins().select(condition.plain[0], a, b);
        let words = Vec::from_iter(a.all().zip(b.all()).map(select));
        let chosen = self.words(a.layout, &mut words.into_iter());
        self.mark_all(&chosen, Mark::Share);
        [a, b].into_iter().for_each(|it| self.keep(it));
        chosen
    }

    /// Only two different objects need a closer look.
    pub(super) fn equality(&mut self, op: Op, a: &Words, b: &Words) -> Option<Words> {
        (a.layout == b.layout).then_some(())?;
        for (&a, &b) in a.counted.iter().zip(&b.counted) {
            if self.constant(a) != Some(0) && self.constant(b) != Some(0) {
                let (least, differ) =
                    (self.builder.ins().umin(a, b), self.builder.ins().bxor(a, b));
                let both = self.builder.ins().umin(least, differ);
                self.slow_if(both);
            }
        }
        let mut difference = None;
        for (a, b) in a.all().zip(b.all()) {
            let own = self.builder.ins().bxor(a, b);
            difference =
                Some(difference.map_or(own, |earlier| self.builder.ins().bor(earlier, own)));
        }
        let condition = if op == Op::Neq { IntCC::NotEqual } else { IntCC::Equal };
        let flag = match (difference, &a.plain[..], &a.counted[..]) {
            (_, &[word], []) => self.builder.ins().icmp(condition, word, b.plain[0]),
            (Some(difference), ..) => self.compare(condition, difference, 0),
            (None, ..) => self.number(I8, (op != Op::Neq).into()),
        };
        [a, b].into_iter().for_each(|it| self.keep(it));
        Some(self.truth(flag))
    }
}
