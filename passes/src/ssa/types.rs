//! What the SSA form needs to know about types and operators.

use jibe_interp::Value as Constant;
use jibe_ir::{Context, Ctyp, CtypId, Declarations, Literal, Op, TypeDef};

use super::{Body, Kind, Node, Value};

/// Whether storing a `from` as a `to` always gives the very same value.
pub(crate) fn is_lossless(cx: &Context, from: Ctyp, to: Ctyp) -> bool {
    use Ctyp::*;
    let (mut next, mut pending) = (Some((from, to)), Vec::new());
    while let Some(pair) = next {
        match pair {
            (a, b) if a == b => {}
            (Fbits(_) | Bit | Sbits(_), Lbits) | (Fint(_), Lint) => {}
            (Fbits(1), Bit) | (Bit, Fbits(1)) => {}
            (Fbits(own), Sbits(most)) | (Fint(own), Fint(most)) if own <= most => {}
            (Fvector(m, a), Fvector(n, b)) if m == n => pending.push((a, b)),
            (Fvector(_, a) | Vector(a), Vector(b)) | (List(a), List(b)) => pending.push((a, b)),
            (Tup(a), Tup(b)) => pending.extend(cx[a].iter().copied().zip(cx[b].iter().copied())),
            _ => return false,
        }
        next = pending.pop().map(|(a, b)| (cx[a], cx[b]));
    }
    true
}

/// The comparison that is true exactly when `op` is false.
pub(crate) fn negation(op: Op) -> Option<Op> {
    let pairs = [(Op::Eq, Op::Neq), (Op::Ilt, Op::Igteq), (Op::Igt, Op::Ilteq)];
    pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|pair| pair.0 == op)
        .map(|pair| pair.1)
}

/// What a variable holds before it is written, if that has no parts.
pub(super) fn default_constant(
    cx: &Context,
    declarations: &Declarations,
    ty: CtypId,
) -> Option<Constant> {
    Some(match cx[ty] {
        Ctyp::Unit => Constant::Unit,
        Ctyp::Bool => Constant::Bool(false),
        Ctyp::String => Constant::string(""),
        Ctyp::Lint | Ctyp::Fint(_) => Constant::Int(0),
        bits if bits.is_bits() => Constant::bits(bits.width().unwrap_or(0), 0.into()),
        Ctyp::Enum(name) if let TypeDef::Enum(_, members) = *declarations.types.get(&name)? => {
            Constant::Member(*cx[members].first()?)
        }
        _ => return None,
    })
}

/// The same for any type, as a value.
pub(crate) fn default_value(
    cx: &Context,
    declarations: &Declarations,
    body: &mut Body,
    ty: CtypId,
) -> Value {
    match default_constant(cx, declarations, ty) {
        Some(constant) => body.constant(constant, ty),
        None => body.add(Node::new(Kind::Literal(Literal::Undefined), ty, [], None)),
    }
}

impl Body {
    /// The value that `value` is a lossless conversion of, or else `value`.
    pub fn unwidened(&self, cx: &Context, mut value: Value) -> Value {
        while let Node { kind: Kind::Convert, ty, ref operands, .. } = self[value]
            && is_lossless(cx, cx[self[operands[0]].ty], cx[ty])
        {
            value = operands[0];
        }
        value
    }
}
