//! Random instructions.

use jibe_visit::Ir;

use super::{Dialect, Generator, KERNEL_INPUT_LENGTH};
use crate::*;

impl Generator {
    /// A scope.
    pub(super) fn body(&mut self, depth: u32) -> BodyId {
        self.scope(|this| this.instructions(depth))
    }

    fn scope(&mut self, fill: impl FnOnce(&mut Self)) -> BodyId {
        let outer = self.variables.len();
        self.b.open_body();
        fill(self);
        self.variables.truncate(outer);
        self.b.close_body()
    }

    pub(super) fn instructions(&mut self, depth: u32) {
        for _ in 0..self.rng.usize(..6) {
            self.relocate();
            let is_unusual = self.dialect == Dialect::Everything && self.rng.u8(..3) == 0;
            let kind =
                if is_unusual { self.unusual_instruction(depth) } else { self.instruction(depth) };
            kind.into_iter().for_each(|kind| self.b.push(kind));
        }
    }

    fn relocate(&mut self) {
        let mut location = None;
        for _ in 0..self.rng.usize(..3) {
            let [start, end] = [(); 2]
                .map(|()| Position { line: self.rng.u32(1..99), column: self.rng.u32(..80) });
            let file = self.b.text("model.sail");
            location = Some(self.b.add(Location { file, start, end, inlined_at: location }));
        }
        self.b.set_location(location);
    }

    /// An instruction that a kernel can have. Those that it needs first are pushed already.
    fn instruction(&mut self, depth: u32) -> Option<InstrKind> {
        let ([boolean, word], ty) =
            ([Ctyp::Bool, Ctyp::Fbits(32)].map(|ty| self.b.add(ty)), self.any_type());
        Some(match self.rng.u8(..if depth == 0 { 10 } else { 16 }) {
            0 => InstrKind::Decl(ty, self.declare(ty)),
            1..=3 => {
                let value = self.value(ty, 2);
                InstrKind::Init(ty, self.declare(ty), Init::Cval(value))
            }
            4..=6 => {
                let (place, ty) = self.place()?;
                InstrKind::Copy(place, self.value(ty, 2))
            }
            7 => {
                let signature = *self.rng.choice(self.definitions.signatures.values())?;
                let parameters = self.b[signature.parameters].to_vec();
                let arguments: Vec<_> =
                    parameters.into_iter().map(|ty| self.value(ty, 1)).collect();
                self.call(Callee::Function(signature.name), &arguments, signature.result);
                return None;
            }
            8 => {
                let (input, index) = (self.input?, self.value(word, 1));
                self.load(input, index);
                return None;
            }
            9 if self.loop_depth > 0 => {
                let exit = if self.rng.bool() { InstrKind::Break } else { InstrKind::Continue };
                InstrKind::If(
                    self.value(boolean, 2),
                    self.b.body(|b| b.push(exit)),
                    self.b.list([]),
                )
            }
            10 | 11 => {
                InstrKind::If(self.value(boolean, 2), self.body(depth - 1), self.body(depth - 1))
            }
            12 => InstrKind::Block(self.body(depth - 1)),
            13 => {
                let selector = self.low_bits(word);
                let cases: Vec<_> = (0..self.rng.u32(..3))
                    .map(|case| (self.b.bits(32, case), self.body(depth - 1)))
                    .collect();
                InstrKind::Switch(selector, self.b.list(cases), self.body(depth - 1))
            }
            14 | 15 => self.counted_loop(word, depth - 1),
            _ => return None,
        })
    }

    /// The counter is no variable that other instructions can draw, so the loop ends.
    fn counted_loop(&mut self, word: CtypId, depth: u32) -> InstrKind {
        let (rounds, [zero, one]) = (self.low_bits(word), [0, 1].map(|bits| self.b.bits(32, bits)));
        let left = self.b.local(word, rounds);
        let (is_done, fewer) = (self.b.op(Op::Eq, [left, zero]), self.b.op(Op::Bvsub, [left, one]));
        let tests_first = self.rng.bool();
        // Without a test at its top, a loop must not `continue`.
        let outer_depth = std::mem::replace(&mut self.loop_depth, tests_first.into());
        let body = self.scope(|this| {
            if !tests_first {
                this.instructions(depth);
            }
            this.b.when(is_done, |b| b.push(InstrKind::Break));
            this.b.assign(left, fewer);
            if tests_first {
                this.instructions(depth);
            }
        });
        self.loop_depth = outer_depth;
        InstrKind::Loop(body)
    }

    fn unusual_instruction(&mut self, depth: u32) -> Option<InstrKind> {
        let (ty, text, &(name, name_type)) =
            (self.any_type(), self.text(), self.rng.choice(&self.variables)?);
        Some(match self.rng.u8(..15) {
            0 => InstrKind::Init(ty, self.declare(ty), Init::Static(self.literal(ty))),
            1 => {
                let key = self.b.add(Ctyp::JsonKey);
                InstrKind::Init(key, self.declare(key), Init::JsonKey(self.b.list([text, text])))
            }
            2 | 3 => {
                let (label, boolean) = (Label(self.labels), self.b.add(Ctyp::Bool));
                self.labels += 1;
                let jump = if self.rng.bool() {
                    InstrKind::Goto(label)
                } else {
                    InstrKind::Jump(self.value(boolean, 1), label)
                };
                self.b.push(jump);
                self.instructions(depth / 2);
                InstrKind::Label(label)
            }
            4 => InstrKind::Clear(name_type, name),
            5 => InstrKind::Reset(name_type, name),
            6 => InstrKind::Reinit(name_type, name, self.value(name_type, 1)),
            7 => InstrKind::Undefined(ty),
            8 => [InstrKind::Exit(text), InstrKind::Comment(text), InstrKind::Raw(text)]
                [self.rng.usize(..3)],
            9 => InstrKind::End(self.variable(self.result?)?),
            10 => InstrKind::Return(self.value(self.result?, 1)),
            11 => InstrKind::TryBlock(self.body(depth / 2)),
            12 => InstrKind::Throw(self.value(ty, 1)),
            _ => {
                let (callee, argument) =
                    (Callee::Extern(ty, self.b.ident("host")), self.value(name_type, 1));
                let destination = match self.b[ty] {
                    Ctyp::Tup(elements) => {
                        let elements = self.b[elements].to_vec();
                        let places: Vec<_> =
                            elements.into_iter().map(|ty| self.b.add(Clexp::Void(ty))).collect();
                        Destination::Several(self.b.list(places))
                    }
                    _ => Destination::One(self.b.add(Clexp::Void(ty))),
                };
                let (type_arguments, arguments) =
                    (self.b.list([name_type]), self.b.list([argument]));
                InstrKind::Funcall(Call { destination, callee, type_arguments, arguments })
            }
        })
    }

    /// Loads the word of the input that the low bits of `index` name, into a new variable.
    pub(super) fn load(&mut self, input: CvalId, index: CvalId) {
        let (word, last) = (self.b.add(Ctyp::Fbits(32)), self.b.bits(32, KERNEL_INPUT_LENGTH - 1));
        let index = self.b.op(Op::Bvand, [index, last]);
        self.call(Callee::Primitive(Primitive::Load), &[input, index], word);
    }

    fn call(&mut self, callee: Callee, arguments: &[CvalId], result: CtypId) {
        let value = self.b.call(callee, arguments, &[result])[0];
        if let Cval::Id(name, ty) = self.b[value] {
            self.variables.push((name, ty));
        }
    }

    fn low_bits(&mut self, word: CtypId) -> CvalId {
        let operands = [self.value(word, 1), self.b.bits(32, 3)];
        self.b.op(Op::Bvand, operands)
    }

    fn declare(&mut self, ty: CtypId) -> NameId {
        let name = self.fresh_name();
        self.variables.push((name, ty));
        name
    }
}
