//! Byte classification as bit tricks, for a target that cannot compare bytes side by side.
//!
//! The eight words of an element are transposed into eight *planes*: bit `i` of plane `k` is bit
//! `k` of byte `i`. A set of bytes is then a Boolean function of the planes, which one operator
//! evaluates for all bytes at once. All sets of a call share the planes and their subexpressions.
//!
//! A processor gathers a plane as fast as any other set, so it too uses planes for many sets.

use hashbrown::HashMap;
use jibe_ir::*;
use jibe_visit::{Action::*, Ir};

use crate::Target;

/// Replaces each `$classify` by a `$load` and bitwise operators.
pub fn expand_classify(cx: &mut Context, module: ModuleId) -> ModuleId {
    let mut expander = Expander { next_name: cx.next_generated(module), target: Target::Spirv };
    cx.visit(&mut expander, module)
}

/// Replaces each `$classify` of many sets by one of the eight planes, and bitwise operators.
pub(crate) fn shorten_classify(cx: &mut Context, module: ModuleId) -> ModuleId {
    let mut expander = Expander { next_name: cx.next_generated(module), target: Target::Processor };
    cx.visit(&mut expander, module)
}

/// On a processor, a set takes about 15 instructions by itself, and 4 from the planes.
const MOST_GATHERED_SETS: usize = 11;

struct Expander {
    next_name: u32,
    target: Target,
}

impl Visitor for Expander {
    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        match cx[instr].kind {
            InstrKind::Funcall(call) if call.callee == Callee::Primitive(Primitive::Classify) => {
                self.expand(cx, instr, call).map_or(SkipChildren, ChangeTo)
            }
            _ => DoChildren,
        }
    }

    fn cval(&mut self, _: &mut Context, _: CvalId) -> Action<Self, CvalId> {
        SkipChildren
    }
}

impl Expander {
    fn expand(&mut self, cx: &mut Context, instr: InstrId, call: Call) -> Option<InstrId> {
        let (arguments, places) =
            (cx[call.arguments].to_vec(), call.destination.places(cx).to_vec());
        let (address, sets) = arguments.split_at_checked(2)?;
        let element = cx.type_of(address[0]).ok()?.buffer_element(cx)?;
        let Ctyp::Fvector(8, word) = cx[element] else { return None };
        let width = cx[word].width()?;
        let target = self.target;
        let mut circuit = Circuit {
            cx,
            expander: self,
            call: instr,
            word,
            width,
            block: Vec::new(),
            tables: HashMap::new(),
        };

        let planes = match target {
            Target::Spirv => {
                let words = circuit.load(element, address);
                circuit.transpose(words)
            }
            Target::Processor if sets.len() > MOST_GATHERED_SETS => circuit.gather(call, address),
            Target::Processor => return None,
        };
        for (&set, place) in sets.iter().zip(places) {
            let mask = circuit.members(ByteSet::from_cval(circuit.cx, set)?, &planes);
            circuit.push(InstrKind::Copy(place, mask));
        }
        let block = circuit.block;
        let block = cx.list(block);
        Some(cx.replacement(instr, InstrKind::Block(block)))
    }
}

/// A function of up to four planes: bit `n` is its value where they spell the number `n`.
type TruthTable = u16;

/// The instructions that replace one call.
struct Circuit<'a> {
    cx: &'a mut Context,
    expander: &'a mut Expander,
    call: InstrId,
    word: CtypId,
    width: u32,
    block: Vec<InstrId>,
    /// The functions computed so far, by their highest plane.
    tables: HashMap<(CvalId, TruthTable), CvalId>,
}

impl Circuit<'_> {
    fn load(&mut self, element: CtypId, address: &[CvalId]) -> [CvalId; 8] {
        let name = self.fresh_name();
        let call = Call {
            destination: Destination::One(self.cx.add(Clexp::Id(name, element))),
            callee: Callee::Primitive(Primitive::Load),
            type_arguments: self.cx.list([]),
            arguments: self.cx.list(address.iter().copied()),
        };
        self.push(InstrKind::Decl(element, name));
        self.push(InstrKind::Funcall(call));
        let loaded = self.cx.add(Cval::Id(name, element));
        std::array::from_fn(|index| self.gate(Op::Index(index as u32), [loaded]))
    }

    fn gather(&mut self, call: Call, address: &[CvalId]) -> [CvalId; 8] {
        let (names, word) = ([(); 8].map(|()| self.fresh_name()), self.word);
        let places = names.map(|name| self.cx.add(Clexp::Id(name, word)));
        let plane =
            |bit: u8| (0..=u8::MAX).filter(|byte| byte >> bit & 1 == 1).collect::<ByteSet>();
        let sets = [0, 1, 2, 3, 4, 5, 6, 7].map(|bit| plane(bit).to_cval(self.cx));
        let destination = Destination::Several(self.cx.list(places));
        let arguments = self.cx.list(address.iter().copied().chain(sets));
        names.into_iter().for_each(|name| self.push(InstrKind::Decl(word, name)));
        self.push(InstrKind::Funcall(Call { destination, arguments, ..call }));
        names.map(|name| self.cx.add(Cval::Id(name, word)))
    }

    /// Each bit has an address: three digits pick its word, and the others its place in the word.
    /// At first that address is (byte, bit of the byte), and it must become (bit of the byte, byte).
    /// Each stage exchanges one digit of the word with one of the place.
    fn transpose(&mut self, mut words: [CvalId; 8]) -> [CvalId; 8] {
        let place_digits = self.width.ilog2();
        // The digit of the original address that each digit of the word's number now holds.
        let mut held = [place_digits, place_digits + 1, place_digits + 2];
        for place_digit in (0..place_digits).rev() {
            let word_digit = held.iter().position(|&digit| digit == place_digit + 3).unwrap_or(0);
            held[word_digit] = place_digit;
            for low in (0..8).filter(|index| index >> word_digit & 1 == 0) {
                let high = low | 1 << word_digit;
                [words[low], words[high]] = self.exchange(words[low], words[high], place_digit);
            }
        }
        let word_of_plane =
            |plane: usize| (0..3).map(|digit| (plane >> held[digit] & 1) << digit).sum::<usize>();
        std::array::from_fn(|plane| words[word_of_plane(plane)])
    }

    /// Swaps the bits of `low` whose place has this digit set with those of `high` that have not.
    fn exchange(&mut self, low: CvalId, high: CvalId, place_digit: u32) -> [CvalId; 2] {
        let clear = (0..self.width)
            .filter(|place| place >> place_digit & 1 == 0)
            .map(|place| 1u64 << place);
        let clear = self.cx.bits(self.width, clear.sum::<u64>());
        let distance = self.cx.bits(32, 1u32 << place_digit);
        let raised = self.gate(Op::Bvshl, [high, distance]);
        let lowered = self.gate(Op::Bvlshr, [low, distance]);
        [self.choose(clear, low, raised), self.choose(clear, lowered, high)]
    }

    /// The mask of the bytes in `set`: a sum of products of a high and a low nibble's function.
    fn members(&mut self, set: ByteSet, planes: &[CvalId; 8]) -> CvalId {
        let row = |high: u8| {
            (0..16).map(|low| TruthTable::from(set.contains(high << 4 | low)) << low).sum()
        };
        let rows: Vec<TruthTable> = (0..16).map(row).collect();
        let mut mask = self.cx.bits(self.width, 0);
        for (index, &lows) in rows.iter().enumerate() {
            if lows != 0 && !rows[..index].contains(&lows) {
                let highs = (0..16).map(|high| TruthTable::from(rows[high] == lows) << high).sum();
                let factors =
                    [self.function(highs, &planes[4..]), self.function(lows, &planes[..4])];
                let product = self.gate(Op::Bvand, factors);
                mask = self.gate(Op::Bvor, [mask, product]);
            }
        }
        mask
    }

    /// Evaluates a truth table by cases on its highest plane. The folder tidies up the constants.
    fn function(&mut self, table: TruthTable, planes: &[CvalId]) -> CvalId {
        let Some((&top, lower)) = planes.split_last() else {
            return self
                .cx
                .bits(self.width, if table == 0 { 0 } else { u64::MAX >> (64 - self.width) });
        };
        if let Some(&known) = self.tables.get(&(top, table)) {
            return known;
        }
        let half = 1 << lower.len();
        let all = (1 << half) - 1;
        let (if_set, if_clear) = (table >> half, table & all);
        let [when_set, when_clear] = [if_set, if_clear].map(|table| self.function(table, lower));
        let result = match (if_set, if_clear) {
            _ if if_set == if_clear => when_set,
            (_, 0) => self.gate(Op::Bvand, [top, when_set]),
            _ if if_set == all => self.gate(Op::Bvor, [top, when_clear]),
            _ if if_set == 0 || if_clear == all => {
                let clear = self.gate(Op::Bvnot, [top]);
                if if_set == 0 {
                    self.gate(Op::Bvand, [clear, when_clear])
                } else {
                    self.gate(Op::Bvor, [clear, when_set])
                }
            }
            _ => self.choose(top, when_set, when_clear),
        };
        self.tables.insert((top, table), result);
        result
    }

    /// The bits of `a` where `mask` is set, and of `b` elsewhere: one instruction on most GPUs.
    fn choose(&mut self, mask: CvalId, a: CvalId, b: CvalId) -> CvalId {
        let difference = self.cx.op(Op::Bvxor, [a, b]);
        let chosen = self.cx.op(Op::Bvand, [difference, mask]);
        self.gate(Op::Bvxor, [chosen, b])
    }

    fn gate<const N: usize>(&mut self, op: Op, operands: [CvalId; N]) -> CvalId {
        let (name, value) = (self.fresh_name(), self.cx.op(op, operands));
        self.push(InstrKind::Init(self.word, name, Init::Cval(value)));
        self.cx.add(Cval::Id(name, self.word))
    }

    fn push(&mut self, kind: InstrKind) {
        self.block.push(self.cx.replacement(self.call, kind));
    }

    fn fresh_name(&mut self) -> NameId {
        self.expander.next_name += 1;
        self.cx.name(NameKind::Generated(self.expander.next_name - 1))
    }
}
