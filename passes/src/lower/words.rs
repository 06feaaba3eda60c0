//! Writing code on 32-bit words and flags. What is known is folded, and takes no room.

use std::cell::{Cell, RefCell};

use jibe_interp::{Value as Constant, apply};
use jibe_ir::{Context, Ctyp, CtypId, Op};
use jibe_visit::Ir;

use crate::analysis::Block;
use crate::ssa::{Body, Edge, Exit, ExitKind, Kind, Node, Value};

/// A longer switch is searched by halves, since SPIR-V gets one test for each case.
const MAX_CASES: usize = 32;

/// A `%bv32`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Word {
    Known(u32),
    /// With the bits that it may have set.
    Computed(Value, u32),
}

/// A `%bool`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Flag {
    Known(bool),
    Computed(Value),
}

impl Word {
    pub(super) const ZERO: Self = Self::Known(0);

    pub(super) fn known(self) -> Option<u32> {
        if let Self::Known(word) = self { Some(word) } else { None }
    }

    /// The bits that it may have set, and so also a bound.
    pub(super) fn ones(self) -> u32 {
        let (Self::Known(ones) | Self::Computed(_, ones)) = self;
        ones
    }
}

/// So many ones, from the lowest bit.
pub(super) fn low_mask(width: u32) -> u32 {
    !u32::MAX.unbounded_shl(width)
}

/// The bits that a number up to `bound` may have set.
fn ones_up_to(bound: u64) -> u32 {
    low_mask(u64::BITS - bound.leading_zeros())
}

/// A body in the making. Its methods take `&self`, so that their calls nest as expressions do.
pub(super) struct Emitter {
    body: RefCell<Body>,
    block: Cell<Block>,
    has_loops: Cell<bool>,
    size: Cell<usize>,
    pub(super) word: CtypId,
    long: CtypId,
    flag: CtypId,
    index: CtypId,
}

impl Emitter {
    pub(super) fn new(cx: &mut Context) -> Self {
        let [word, long, flag, index] =
            [Ctyp::Fbits(32), Ctyp::Fbits(64), Ctyp::Bool, Ctyp::Fint(64)].map(|ty| cx.add(ty));
        let mut body = Body::default();
        let block = body.add_block(Block::ENTRY, Exit::default()).into();
        let (has_loops, size) = Default::default();
        Self { body: body.into(), block, has_loops, size, word, long, flag, index }
    }

    /// The body, which ends by returning these words as a tuple of the type `ty`.
    pub(super) fn finish(self, results: &[Word], ty: CtypId) -> Body {
        let results = Vec::from_iter(results.iter().map(|&word| self.value(word)));
        let tuple = self.append(Kind::Join, ty, &results);
        self.end(Exit::new(ExitKind::Return, [tuple], [], None));
        let mut body = self.body.into_inner();
        body.tidy();
        body.sweep_and_tidy(|_| false);
        body
    }

    /// How many operations it has written.
    pub(super) fn size(&self) -> usize {
        self.size.get()
    }

    pub(super) fn has_loops(&self) -> bool {
        self.has_loops.get()
    }

    fn value(&self, word: Word) -> Value {
        match word {
            Word::Known(word) => self.constant(Constant::Bits(32, word.into()), self.word),
            Word::Computed(value, _) => value,
        }
    }

    fn constant(&self, constant: Constant, ty: CtypId) -> Value {
        self.body.borrow_mut().constant(constant, ty)
    }

    fn append(&self, kind: Kind, ty: CtypId, operands: &[Value]) -> Value {
        self.size.update(|size| size + 1);
        let node = Node::new(kind, ty, operands.iter().copied(), None);
        self.body.borrow_mut().append(self.block(), node)
    }

    /// An operator whose result can have only `ones` set.
    fn compute<const N: usize>(&self, op: Op, operands: [Word; N], ones: u32) -> Word {
        if let Some(Constant::Bits(_, result)) = evaluate(op, operands) {
            return Word::Known(result as u32);
        }
        if ones == 0 {
            return Word::ZERO;
        }
        let operands = operands.map(|word| self.value(word));
        Word::Computed(self.append(Kind::Op(op), self.word, &operands), ones)
    }

    fn compare(&self, op: Op, a: Word, b: Word) -> Flag {
        Flag::Computed(self.append(Kind::Op(op), self.flag, &[self.value(a), self.value(b)]))
    }
}

fn evaluate<const N: usize>(op: Op, operands: [Word; N]) -> Option<Constant> {
    operands.iter().all(|word| word.known().is_some()).then_some(())?;
    apply(op, &operands.map(|word| Constant::Bits(32, word.ones().into())).each_ref()).ok()
}

/// Arithmetic. A shift by 32 or more gives zero.
impl Emitter {
    pub(super) fn and(&self, a: Word, b: Word) -> Word {
        match (a, b) {
            (word, Word::Known(mask)) | (Word::Known(mask), word) if word.ones() & !mask == 0 => {
                word
            }
            _ => self.compute(Op::Bvand, [a, b], a.ones() & b.ones()),
        }
    }

    pub(super) fn or(&self, a: Word, b: Word) -> Word {
        self.combine(Op::Bvor, a, b, a.ones() | b.ones())
    }

    pub(super) fn xor(&self, a: Word, b: Word) -> Word {
        self.combine(Op::Bvxor, a, b, a.ones() | b.ones())
    }

    pub(super) fn add(&self, a: Word, b: Word) -> Word {
        self.combine(Op::Bvadd, a, b, ones_up_to(u64::from(a.ones()) + u64::from(b.ones())))
    }

    /// An operator for which zero is neutral.
    fn combine(&self, op: Op, a: Word, b: Word, ones: u32) -> Word {
        match (a, b) {
            (word, Word::ZERO) | (Word::ZERO, word) => word,
            _ => self.compute(op, [a, b], ones),
        }
    }

    pub(super) fn sub(&self, a: Word, b: Word) -> Word {
        if b == Word::ZERO { a } else { self.compute(Op::Bvsub, [a, b], u32::MAX) }
    }

    pub(super) fn mul(&self, a: Word, b: Word) -> Word {
        self.compute(Op::Bvmul, [a, b], ones_up_to(u64::from(a.ones()) * u64::from(b.ones())))
    }

    /// The upper word of a product.
    pub(super) fn mul_high(&self, a: Word, b: Word) -> Word {
        match (u64::from(a.ones()) * u64::from(b.ones())) >> 32 {
            0 => Word::ZERO,
            _ => self.on_longs(Op::Bvmul, [a, Word::ZERO], [b, Word::ZERO])[1],
        }
    }

    /// `Bvudiv` or `Bvurem`, by what is not zero.
    pub(super) fn divide(&self, op: Op, a: Word, b: Word) -> Word {
        let bound = if op == Op::Bvurem { a.ones().min(b.ones()) } else { a.ones() };
        self.compute(op, [a, b], ones_up_to(bound.into()))
    }

    /// An operator on 64 bits, which come and go as a low and a high word.
    pub(super) fn on_longs(&self, op: Op, a: [Word; 2], b: [Word; 2]) -> [Word; 2] {
        let known = |[low, high]: [Word; 2]| {
            Some(Constant::Bits(64, u64::from(high.known()?) << 32 | u64::from(low.known()?)))
        };
        if let Some((a, b)) = known(a).zip(known(b))
            && let Ok(Constant::Bits(_, result)) = apply(op, &[&a, &b])
        {
            return [result, result >> 32].map(|half| Word::Known(half as u32));
        }
        let longs = [a, b].map(|[low, high]| {
            self.append(Kind::Op(Op::Concat), self.long, &[self.value(high), self.value(low)])
        });
        let result = self.append(Kind::Op(op), self.long, &longs);
        [0, 32].map(|start| {
            let operands = [result, self.constant(Constant::Int(start), self.index)];
            Word::Computed(self.append(Kind::Op(Op::Slice(32)), self.word, &operands), u32::MAX)
        })
    }

    pub(super) fn shl(&self, a: Word, amount: Word) -> Word {
        let ones = match amount {
            Word::ZERO => return a,
            Word::Known(amount) => a.ones().unbounded_shl(amount),
            _ => ones_up_to(u64::from(a.ones()) << amount.ones().min(32)),
        };
        self.compute(Op::Bvshl, [a, amount], ones)
    }

    pub(super) fn shr(&self, a: Word, amount: Word) -> Word {
        let ones = match amount {
            Word::ZERO => return a,
            Word::Known(amount) => a.ones().unbounded_shr(amount),
            _ => ones_up_to(a.ones().into()),
        };
        self.compute(Op::Bvlshr, [a, amount], ones)
    }

    /// `CountOnes`, `LeadingZeros` or `TrailingZeros`.
    pub(super) fn count(&self, op: Op, a: Word) -> Word {
        self.compute(op, [a], ones_up_to(32))
    }

    pub(super) fn reverse(&self, a: Word) -> Word {
        self.compute(Op::Bvreverse, [a], a.ones().reverse_bits())
    }

    pub(super) fn select(&self, condition: Flag, then: Word, otherwise: Word) -> Word {
        match condition {
            Flag::Computed(condition) if then != otherwise => {
                let operands = [condition, self.value(then), self.value(otherwise)];
                let chosen = self.append(Kind::Op(Op::Ite), self.word, &operands);
                Word::Computed(chosen, then.ones() | otherwise.ones())
            }
            Flag::Known(false) => otherwise,
            _ => then,
        }
    }

    /// 1 or 0.
    pub(super) fn to_word(&self, flag: Flag) -> Word {
        self.select(flag, Word::Known(1), Word::ZERO)
    }
}

/// Flags.
impl Emitter {
    pub(super) fn eq(&self, a: Word, b: Word) -> Flag {
        match (a, b) {
            _ if a == b => Flag::Known(true),
            (Word::Known(_), Word::Known(_)) => Flag::Known(false),
            (Word::Known(_), _) => self.eq(b, a),
            (_, Word::Known(wanted)) if wanted & !a.ones() != 0 => Flag::Known(false),
            (Word::Computed(value, _), Word::Known(wanted))
                if let Some((condition, arms)) = self.as_choice(value) =>
            {
                match arms.map(|arm| arm == u64::from(wanted)) {
                    [true, _] => condition,
                    [_, true] => self.not(condition),
                    _ => Flag::Known(false),
                }
            }
            _ => self.compare(Op::Eq, a, b),
        }
    }

    /// The condition and the arms of a choice between two constants.
    fn as_choice(&self, value: Value) -> Option<(Flag, [u64; 2])> {
        let body = self.body.borrow();
        let (Kind::Op(Op::Ite), &[condition, a, b]) = (body[value].kind, &body[value].operands[..])
        else {
            return None;
        };
        match (body.as_constant(a)?, body.as_constant(b)?) {
            (&Constant::Bits(_, a), &Constant::Bits(_, b)) => {
                Some((Flag::Computed(condition), [a, b]))
            }
            _ => None,
        }
    }

    /// Unsigned.
    pub(super) fn lt(&self, a: Word, b: Word) -> Flag {
        match (a, b) {
            (_, Word::Known(bound)) if a.ones() < bound => Flag::Known(true),
            (Word::Known(bound), _) if b.ones() <= bound => Flag::Known(false),
            _ if a == b || b == Word::ZERO => Flag::Known(false),
            _ => self.compare(Op::Bvult, a, b),
        }
    }

    pub(super) fn is_set(&self, word: Word) -> Flag {
        self.not(self.eq(word, Word::ZERO))
    }

    pub(super) fn not(&self, flag: Flag) -> Flag {
        match flag {
            Flag::Known(holds) => Flag::Known(!holds),
            Flag::Computed(value) => {
                let node = self.body.borrow()[value].clone();
                Flag::Computed(match node.kind {
                    Kind::Op(Op::Not) => node.operands[0],
                    _ => self.append(Kind::Op(Op::Not), self.flag, &[value]),
                })
            }
        }
    }

    pub(super) fn all(&self, flags: impl IntoIterator<Item = Flag>) -> Flag {
        self.connect(Op::And, true, flags)
    }

    pub(super) fn any(&self, flags: impl IntoIterator<Item = Flag>) -> Flag {
        self.connect(Op::Or, false, flags)
    }

    fn connect(&self, op: Op, neutral: bool, flags: impl IntoIterator<Item = Flag>) -> Flag {
        flags.into_iter().fold(Flag::Known(neutral), |a, b| match (a, b) {
            (Flag::Computed(a), Flag::Computed(b)) => {
                Flag::Computed(self.append(Kind::Op(op), self.flag, &[a, b]))
            }
            (Flag::Known(known), other) | (other, Flag::Known(known)) if known == neutral => other,
            _ => Flag::Known(!neutral),
        })
    }
}

/// Control flow.
impl Emitter {
    /// The block that is being written.
    pub(super) fn block(&self) -> Block {
        self.block.get()
    }

    pub(super) fn enter(&self, block: Block) {
        self.block.set(block);
    }

    pub(super) fn new_block(&self) -> Block {
        let mut body = self.body.borrow_mut();
        let last = body.blocks.next_key();
        body.add_block(last, Exit::default())
    }

    pub(super) fn parameter(&self, block: Block, ones: u32) -> Word {
        self.size.update(|size| size + 1);
        Word::Computed(self.body.borrow_mut().add_parameter(block, self.word), ones)
    }

    fn end(&self, exit: Exit) {
        self.body.borrow_mut().blocks[self.block()].exit = exit;
    }

    pub(super) fn goto(&self, target: Block, arguments: &[Word]) {
        let arguments = arguments.iter().map(|&word| self.value(word)).collect();
        self.end(Exit::goto(Edge { target, arguments }, None));
    }

    pub(super) fn go_back(&self, header: Block, arguments: &[Word]) {
        self.has_loops.set(true);
        self.goto(header, arguments);
    }

    /// The blocks for when it holds and for when it does not, unless that cannot be.
    pub(super) fn branch(&self, condition: Flag) -> [Option<Block>; 2] {
        match condition {
            Flag::Known(holds) => [holds, !holds].map(|is_taken| is_taken.then(|| self.block())),
            Flag::Computed(value) => {
                let arms = [self.new_block(), self.new_block()];
                self.end(Exit::new(ExitKind::Branch, [value], arms.map(Edge::to), None));
                arms.map(Some)
            }
        }
    }

    /// Goes to the block of the case that equals `word`, or else to `default`. The cases are in order.
    pub(super) fn switch(&self, word: Word, cases: &[(u32, Block)], default: Block) {
        if cases.len() > MAX_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let arms = self.branch(self.lt(word, Word::Known(high[0].0)));
            for (arm, cases) in arms.into_iter().zip([low, high]) {
                arm.inspect(|&arm| {
                    self.enter(arm);
                    self.switch(word, cases, default);
                });
            }
            return;
        }
        let operands = [word].into_iter().chain(cases.iter().map(|case| Word::Known(case.0)));
        let operands = Vec::from_iter(operands.map(|word| self.value(word)));
        let edges = cases.iter().map(|case| case.1).chain([default]).map(Edge::to);
        self.end(Exit::new(ExitKind::Switch, operands, edges, None));
    }

    /// Applies `round` to some words so many times, and at least once.
    pub(super) fn repeat(
        &self,
        times: u32,
        first: &[Word],
        round: impl FnOnce(&[Word]) -> Vec<Word>,
    ) -> Vec<Word> {
        let header = self.new_block();
        self.goto(header, &[first, &[Word::Known(times)]].concat());
        self.enter(header);
        let words = Vec::from_iter(first.iter().map(|_| self.parameter(header, u32::MAX)));
        let left = self.sub(self.parameter(header, u32::MAX), Word::Known(1));
        let next = round(&words);
        if let [Some(again), Some(done)] = self.branch(self.is_set(left)) {
            self.enter(again);
            self.go_back(header, &[&next[..], &[left]].concat());
            self.enter(done);
        }
        next
    }
}
