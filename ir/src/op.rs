//! Operators: their names, type rules and effects. Their meaning is in `jibe-interp`.

use jibe_visit::Node;

use crate::{Context, Ctyp};

/// An operator. Those from [`Op::Imul`] on are Jibe's; in Sail they are externs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Node)]
pub enum Op {
    /// Boolean negation.
    Not,
    /// Whether any operand is true. All are evaluated.
    Or,
    /// Whether all operands are true. All are evaluated.
    And,
    /// The head of a list.
    ListHd,
    /// The tail of a list.
    ListTl,
    /// Whether a list is empty.
    ListIsEmpty,
    /// Equality.
    Eq,
    /// Inequality.
    Neq,
    /// The second operand if the first is true, else the third. All are evaluated.
    Ite,
    /// Equality of strings.
    StringEq,
    /// The element of a vector at this index.
    Index(u32),
    /// `<` on integers.
    Ilt,
    /// `<=` on integers.
    Ilteq,
    /// `>` on integers.
    Igt,
    /// `>=` on integers.
    Igteq,
    /// `+` on integers.
    Iadd,
    /// `-` on integers.
    Isub,
    /// A bit vector read as unsigned, as an integer of this size.
    Unsigned(u32),
    /// A bit vector read as two's complement, as an integer of this size.
    Signed(u32),
    /// Bitwise not.
    Bvnot,
    /// Bitwise or.
    Bvor,
    /// Bitwise and.
    Bvand,
    /// Bitwise exclusive or.
    Bvxor,
    /// Wrapping addition.
    Bvadd,
    /// Wrapping subtraction.
    Bvsub,
    /// `(v, i)`: bit `i` of `v`.
    Bvaccess,
    /// `(high, low)`: both, as one vector.
    Concat,
    /// Widens to this width with zeros.
    ZeroExtend(u32),
    /// Widens to this width with copies of the top bit.
    SignExtend(u32),
    /// `(v, i)`: so many bits, from bit `i` upward.
    Slice(u32),
    /// `(v, i, length)`: a slice of at most so many bits.
    Sslice(u32),
    /// `(v, i, x)`: `v` with `x` written from bit `i` upward.
    SetSlice,
    /// So many copies.
    Replicate(u32),
    /// `*` on integers.
    Imul,
    /// Integer division, rounding toward zero.
    Idiv,
    /// The remainder of [`Op::Idiv`].
    Irem,
    /// Wrapping multiplication.
    Bvmul,
    /// Unsigned division.
    Bvudiv,
    /// Unsigned remainder.
    Bvurem,
    /// Shifts left by an unsigned bit vector, which may exceed the width.
    Bvshl,
    /// Shifts zeros in from the left, by an unsigned bit vector that may exceed the width.
    Bvlshr,
    /// Shifts the top bit in from the left, by an unsigned bit vector that may exceed the width.
    Bvashr,
    /// Unsigned `<`.
    Bvult,
    /// Unsigned `<=`.
    Bvule,
    /// The bits in the opposite order.
    Bvreverse,
    /// How many bits are set, as a `%bv32`.
    CountOnes,
    /// How many zeros are above the highest one, as a `%bv32`: the width, if there is none.
    LeadingZeros,
    /// How many zeros are below the lowest one, as a `%bv32`: the width, if there is none.
    TrailingZeros,
    /// So many of the low bits of an integer, in two's complement.
    ToBits(u32),
}

impl Op {
    /// The infix symbols of the readable form, longest first, each with its meaning on integers or
    /// Booleans and on bit vectors.
    pub(crate) const INFIX: [(&'static str, Self, Self); 19] = {
        use Op::*;
        [
            ("||", Or, Or),
            ("&&", And, And),
            ("==", Eq, Eq),
            ("!=", Neq, Neq),
            ("<=", Ilteq, Bvule),
            (">=", Igteq, Igteq),
            ("<<", Bvshl, Bvshl),
            (">>", Bvlshr, Bvlshr),
            ("++", Concat, Concat),
            ("<", Ilt, Bvult),
            (">", Igt, Igt),
            ("+", Iadd, Bvadd),
            ("-", Isub, Bvsub),
            ("*", Imul, Bvmul),
            ("/", Idiv, Bvudiv),
            ("%", Irem, Bvurem),
            ("|", Bvor, Bvor),
            ("&", Bvand, Bvand),
            ("^", Bvxor, Bvxor),
        ]
    };

    /// Sail's operators, with `n` wherever one takes a number.
    fn sails(n: u32) -> [Self; 33] {
        use Op::*;
        [
            Not,
            Eq,
            Neq,
            Or,
            And,
            ListHd,
            ListTl,
            ListIsEmpty,
            Ite,
            StringEq,
            Index(n),
            Ilt,
            Ilteq,
            Igt,
            Igteq,
            Iadd,
            Isub,
            Unsigned(n),
            Signed(n),
            Bvnot,
            Bvor,
            Bvand,
            Bvxor,
            Bvadd,
            Bvsub,
            Bvaccess,
            Concat,
            ZeroExtend(n),
            SignExtend(n),
            Slice(n),
            Sslice(n),
            SetSlice,
            Replicate(n),
        ]
    }

    /// Whether Sail has it too.
    pub fn is_sails(self) -> bool {
        Self::sails(self.spelling().1.unwrap_or(0)).contains(&self)
    }

    /// The operator with this [`Op::spelling`].
    pub fn from_spelling(name: &str, number: Option<u32>) -> Option<Self> {
        use Op::*;
        let own = [
            Imul,
            Idiv,
            Irem,
            Bvmul,
            Bvudiv,
            Bvurem,
            Bvshl,
            Bvlshr,
            Bvashr,
            Bvult,
            Bvule,
            Bvreverse,
            CountOnes,
            LeadingZeros,
            TrailingZeros,
            ToBits(number.unwrap_or(0)),
        ];
        Self::sails(number.unwrap_or(0))
            .into_iter()
            .chain(own)
            .find(|op| op.spelling() == (name, number))
    }

    /// The name, as Jib text spells it after `@`, and the number that goes with it.
    pub fn spelling(self) -> (&'static str, Option<u32>) {
        let plain = |name| (name, None);
        match self {
            Self::Not => plain("not"),
            Self::Or => plain("or"),
            Self::And => plain("and"),
            Self::ListHd => plain("hd"),
            Self::ListTl => plain("tl"),
            Self::ListIsEmpty => plain("is_empty"),
            Self::Eq => plain("eq"),
            Self::Neq => plain("neq"),
            Self::Ite => plain("ite"),
            Self::StringEq => plain("string_eq"),
            Self::Index(index) => ("index", Some(index)),
            Self::Ilt => plain("lt"),
            Self::Ilteq => plain("lteq"),
            Self::Igt => plain("gt"),
            Self::Igteq => plain("gteq"),
            Self::Iadd => plain("iadd"),
            Self::Isub => plain("isub"),
            Self::Unsigned(size) => ("unsigned", Some(size)),
            Self::Signed(size) => ("signed", Some(size)),
            Self::Bvnot => plain("bvnot"),
            Self::Bvor => plain("bvor"),
            Self::Bvand => plain("bvand"),
            Self::Bvxor => plain("bvxor"),
            Self::Bvadd => plain("bvadd"),
            Self::Bvsub => plain("bvsub"),
            Self::Bvaccess => plain("bvaccess"),
            Self::Concat => plain("concat"),
            Self::ZeroExtend(width) => ("zero_extend", Some(width)),
            Self::SignExtend(width) => ("sign_extend", Some(width)),
            Self::Slice(width) => ("slice", Some(width)),
            Self::Sslice(width) => ("sslice", Some(width)),
            Self::SetSlice => plain("set_slice"),
            Self::Replicate(count) => ("replicate", Some(count)),
            Self::Imul => plain("imul"),
            Self::Idiv => plain("idiv"),
            Self::Irem => plain("irem"),
            Self::Bvmul => plain("bvmul"),
            Self::Bvudiv => plain("bvudiv"),
            Self::Bvurem => plain("bvurem"),
            Self::Bvshl => plain("bvshl"),
            Self::Bvlshr => plain("bvlshr"),
            Self::Bvashr => plain("bvashr"),
            Self::Bvult => plain("bvult"),
            Self::Bvule => plain("bvule"),
            Self::Bvreverse => plain("bvreverse"),
            Self::CountOnes => plain("count_ones"),
            Self::LeadingZeros => plain("leading_zeros"),
            Self::TrailingZeros => plain("trailing_zeros"),
            Self::ToBits(width) => ("to_bits", Some(width)),
        }
    }

    /// Whether some well-typed operands make it fail, so that it must run even if unused.
    pub fn can_fail(self) -> bool {
        use Op::*;
        matches!(self, ListHd | ListTl | Index(_) | Bvaccess | Slice(_) | Sslice(_) | SetSlice)
            || matches!(self, Idiv | Irem | Bvudiv | Bvurem)
            // The result may not fit an integer type of fixed size.
            || matches!(self, Iadd | Isub | Imul | Unsigned(_) | Signed(_))
    }

    /// Whether the result is a bit vector, whatever the operands are.
    pub(crate) fn makes_bits(self) -> bool {
        use Op::*;
        matches!(self, Bvnot | Bvor | Bvand | Bvxor | Bvadd | Bvsub | Bvmul | Bvudiv | Bvurem)
            || matches!(self, Bvshl | Bvlshr | Bvashr | Bvreverse | Bvaccess | Concat | SetSlice)
            || matches!(self, ZeroExtend(_) | SignExtend(_) | Slice(_) | Sslice(_) | Replicate(_))
            || matches!(self, CountOnes | LeadingZeros | TrailingZeros | ToBits(_))
    }

    /// The type of the result, or `None` if the operands do not fit.
    pub fn result_type(self, cx: &Context, operands: &[Ctyp]) -> Option<Ctyp> {
        use Ctyp::{Bool, Fbits, Fint, Fvector, Lbits, List, Sbits, Vector};
        use Op::*;
        let same_bits = |a: Ctyp, b: Ctyp| a.is_bits() && b.is_bits() && a.width() == b.width();
        let ints = |a: Ctyp, b: Ctyp| a.is_int() && b.is_int();
        let fits = |v: Ctyp, width: u32| v.is_bits() && v.width().is_none_or(|own| own <= width);
        let holds = |v: Ctyp, width: u32| v.is_bits() && v.width().is_none_or(|own| own >= width);
        Some(match (self, operands) {
            (Not, [Bool]) | (ListIsEmpty, [List(_)]) => Bool,
            (And | Or, [_, _, ..]) if operands.iter().all(|&ty| ty == Bool) => Bool,
            (ListHd, &[List(element)]) | (Index(_), &[Vector(element)]) => cx[element],
            (ListTl, &[list @ List(_)]) => list,
            (Eq | Neq, &[a, b]) if a == b || same_bits(a, b) || ints(a, b) => Bool,
            (Eq | Neq, &[a @ List(_), b]) if cx.converts(a, b) => Bool,
            (Ite, &[Bool, a, b]) if a == b => a,
            (StringEq, [Ctyp::String, Ctyp::String]) => Bool,
            (Index(index), &[Fvector(length, element)]) if index < length => cx[element],
            (Ilt | Ilteq | Igt | Igteq, &[a, b]) if ints(a, b) => Bool,
            (Iadd | Isub | Imul | Idiv | Irem, &[a @ (Fint(_) | Ctyp::Lint), b]) if a == b => a,
            (Iadd | Isub | Imul | Idiv | Irem, [Fint(_), Ctyp::Lint] | [Ctyp::Lint, Fint(_)]) => {
                Ctyp::Lint
            }
            (Unsigned(size) | Signed(size), &[v]) if fits(v, size) => Fint(size),
            (Bvnot | Bvreverse, &[v]) if v.is_bits() => v,
            (Bvor | Bvand | Bvxor | Bvadd | Bvsub | Bvmul | Bvudiv | Bvurem, &[a, b])
                if same_bits(a, b) =>
            {
                a
            }
            (Bvshl | Bvlshr | Bvashr, &[v, amount]) if v.is_bits() && amount.is_bits() => v,
            (Bvult | Bvule, &[a, b]) if same_bits(a, b) => Bool,
            (CountOnes | LeadingZeros | TrailingZeros, &[v]) if v.is_bits() => Fbits(32),
            (ToBits(width), &[n]) if n.is_int() => Fbits(width),
            (Bvaccess, &[v, i]) if v.is_bits() && i.is_int() => Fbits(1),
            (Concat, &[a, b]) if a.is_bits() && b.is_bits() => match a.width().zip(b.width()) {
                Some((high, low)) => Fbits(high.checked_add(low)?),
                None => Lbits,
            },
            (ZeroExtend(width) | SignExtend(width), &[v]) if fits(v, width) => Fbits(width),
            (Slice(width), &[v, i]) if holds(v, width) && i.is_int() => Fbits(width),
            (Sslice(width), &[v, i, length]) if v.is_bits() && ints(i, length) => Sbits(width),
            (SetSlice, &[v, i, x]) if v.is_bits() && i.is_int() && x.is_bits() => v,
            (Replicate(count), &[v]) => Fbits(v.width()?.checked_mul(count)?),
            _ => return None,
        })
    }
}
