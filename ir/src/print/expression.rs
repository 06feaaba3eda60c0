//! The spelling of types, values and places.

use jibe_visit::{Ir, ListId};

use super::line::{Bracketed, Fragment, Line, Mark, Spell};
use super::token;
use crate::*;

pub(super) fn spell(line: &mut Line<'_>, fragment: Fragment) {
    let cx = line.cx;
    match fragment {
        Fragment::Cval(cval) => value(line, cx[cval]),
        Fragment::Clexp(clexp) => place(line, cx[clexp]),
        Fragment::CtypId(ty) => ctyp(line, cx[ty]),
        Fragment::Ctyp(ty) => ctyp(line, ty),
        Fragment::Name(id) => name(line, cx[id]),
        Fragment::Ident(ident) => token::identifier(&cx[ident].0, &mut line.text),
    }
}

/// `::<T, U>`, or nothing.
pub(super) fn type_arguments(cx: &Context, types: ListId<CtypId>) -> impl Spell {
    (!cx[types].is_empty()).then(|| Bracketed("::<", cx[types].iter().copied(), ">"))
}

/// `slice::<8>` or `load`.
pub(super) fn builtin((name, number): (&'static str, Option<u32>)) -> impl Spell {
    (name, number.map(|number| ("::<", number, ">")))
}

fn name(line: &mut Line<'_>, Name { kind, ssa }: Name) {
    match kind {
        NameKind::Source(ident) => line.put(ident),
        NameKind::Generated(number) => line.put(("_", number)),
        NameKind::Abstract(ident) => line.put(("@abstract(", ident, ")")),
        _ => line.put((
            "@",
            NameKind::BUILT_IN.iter().find(|known| known.1 == kind).map(|known| known.0),
        )),
    }
    line.put(ssa.map(|number| ("#", number)));
}

fn ctyp(line: &mut Line<'_>, ty: Ctyp) {
    let cx = line.cx;
    match ty {
        Ctyp::Lint => line.put("%i"),
        Ctyp::Fint(size) => line.put(("%i", size)),
        Ctyp::Constant(value) => line.put(("%constant(", value, ")")),
        Ctyp::Lbits => line.put("%bv"),
        Ctyp::Sbits(width) => line.put(("%sbv", width)),
        Ctyp::Fbits(width) => line.put(("%bv", width)),
        Ctyp::Bit => line.put("%bit"),
        Ctyp::Unit => line.put("%unit"),
        Ctyp::Bool => line.put("%bool"),
        Ctyp::String => line.put("%string"),
        Ctyp::Real => line.put("%real"),
        Ctyp::Float(size) => line.put(("%f", size)),
        Ctyp::RoundingMode => line.put("%rounding_mode"),
        Ctyp::Tup(elements) => line.put(Bracketed("(", cx[elements].iter().copied(), ")")),
        Ctyp::Enum(name) => line.put(("%enum ", name)),
        Ctyp::Struct(name, types) => line.put(("%struct ", name, type_arguments(cx, types))),
        Ctyp::Variant(name, types) => line.put(("%union ", name, type_arguments(cx, types))),
        Ctyp::Fvector(length, element) => line.put(("%fvec(", length, ", ", element, ")")),
        Ctyp::Vector(element) => line.put(("%vec(", element, ")")),
        Ctyp::List(element) => line.put(("%list(", element, ")")),
        Ctyp::Ref(target) => line.put(("&(", target, ")")),
        Ctyp::Poly(name) => line.put(("'", name)),
        Ctyp::MemoryWrites => line.put("%memory_writes"),
        Ctyp::Json => line.put("%json"),
        Ctyp::JsonKey => line.put("%json_key"),
    }
}

impl Spell for Literal {
    fn spell(self, line: &mut Line<'_>) {
        match self {
            Self::Bits { width, value } => line.put(&*spell_bits(width, &line.cx[value].0)),
            Self::Bool(value) => line.put(if value { "true" } else { "false" }),
            Self::Unit => line.put("()"),
            Self::Int(value) => line.put(value),
            Self::String(text) => line.put(text),
            Self::Real(text) => line.put(("real ", text)),
            Self::Enum(member) => line.put(("enum ", member)),
            Self::Ref(register) => line.put(("&", register)),
            Self::Undefined => line.put("undefined"),
        }
    }
}

/// The type that a literal has when none is written.
fn usual_type(literal: Literal) -> Option<Ctyp> {
    match literal {
        Literal::Bits { width, .. } => Some(Ctyp::Fbits(width)),
        Literal::Bool(_) => Some(Ctyp::Bool),
        Literal::Unit => Some(Ctyp::Unit),
        Literal::Int(_) => Some(Ctyp::Fint(64)),
        Literal::String(_) => Some(Ctyp::String),
        Literal::Real(_) => Some(Ctyp::Real),
        Literal::Enum(_) | Literal::Ref(_) | Literal::Undefined => None,
    }
}

fn value(line: &mut Line<'_>, cval: Cval) {
    let cx = line.cx;
    let all =
        |values: ListId<CvalId>, open, close| Bracketed(open, cx[values].iter().copied(), close);
    match cval {
        Cval::Id(name, _) => line.put(name),
        Cval::Member(member, ty) => match cx[ty] {
            Ctyp::Enum(name) => line.put((name, "::", member)),
            _ => line.put(("(", ty, ")::", member)),
        },
        Cval::Lit(literal, ty) if usual_type(literal) == Some(cx[ty]) => line.put(literal),
        Cval::Lit(literal, ty) => line.put(("(", literal, ": ", ty, ")")),
        Cval::Tuple(elements, ty) => match (cx[ty], &cx[elements][..]) {
            (Ctyp::Tup(types), values @ [_, ..]) if have_types(cx, values, &cx[types]) => {
                match values {
                    &[only] => line.put(("(", only, ",)")),
                    _ => line.put(all(elements, "(", ")")),
                }
            }
            (Ctyp::Fvector(length, element), values @ &[first, ..])
                if length as usize == values.len() && have_types(cx, &[first], &[element]) =>
            {
                line.put(all(elements, "[", "]"))
            }
            _ => line.put(("(", all(elements, "[", "]"), ": ", ty, ")")),
        },
        Cval::Struct(fields, ty) => {
            line.put((
                ty,
                Bracketed(
                    " {",
                    cx[fields].iter().map(|&(field, value)| (field, " = ", value)),
                    "}",
                ),
            ));
        }
        Cval::CtorKind(union, constructor, types) => {
            line.put((operand(cx, union), " isnt ", constructor, type_arguments(cx, types)))
        }
        Cval::CtorUnwrap(union, constructor, types, _) => {
            line.put((operand(cx, union), " as ", constructor, type_arguments(cx, types)))
        }
        Cval::TupleMember(tuple, index) => line.put((operand(cx, tuple), ".", index)),
        Cval::Field(record, field, _) => line.put((operand(cx, record), ".", field)),
        Cval::Call(op, operands) => match (symbol(cx, op, &cx[operands]), &cx[operands][..]) {
            (Some(symbol), &[only]) => line.put((symbol, operand(cx, only))),
            (Some(symbol), &[first, ref rest @ ..]) => {
                line.put((Mark::Open, operand(cx, first)));
                rest.iter()
                    .for_each(|&next| line.put((Mark::Space, symbol, " ", operand(cx, next))));
                line.put(Mark::Close);
            }
            _ => line.put(("@", builtin(op.spelling()), all(operands, "(", ")"))),
        },
    }
}

/// Whether the parser is sure to infer these types. A large value is not looked into, or a nest of
/// tuples would take quadratic time.
fn have_types(cx: &Context, values: &[CvalId], types: &[CtypId]) -> bool {
    const MOST_NODES: usize = 200;
    let has_type = |(&value, &ty): (&CvalId, &CtypId)| {
        let is_computed = matches!(cx[value], Cval::Call(..) | Cval::TupleMember(..));
        let is_large = is_computed && cx.walk(value).ids::<Cval>().nth(MOST_NODES).is_some();
        !is_large && cx.type_of(value) == Ok(cx[ty])
    };
    values.len() == types.len() && values.iter().zip(types).all(has_type)
}

/// Operators have no precedence: one inside another is always in parentheses.
fn operand(cx: &Context, cval: CvalId) -> impl Spell {
    let is_compound = match cx[cval] {
        Cval::Call(op, operands) => symbol(cx, op, &cx[operands]).is_some(),
        Cval::CtorKind(..) | Cval::CtorUnwrap(..) => true,
        _ => false,
    };
    (is_compound.then_some("("), cval, is_compound.then_some(")"))
}

/// The symbol for an operator, unless it would read back as another.
fn symbol(cx: &Context, op: Op, operands: &[CvalId]) -> Option<&'static str> {
    match (op, operands) {
        (Op::Not, [_]) => Some("!"),
        (Op::Bvnot, [_]) => Some("~"),
        // On bit vectors, these symbols are `<` and `<=` turned round.
        (Op::Igt | Op::Igteq, &[first, _]) if cx.reads_as_bits(first) => None,
        (Op::Or | Op::And, &[first, _, ..]) | (_, &[first, _]) => {
            let &(symbol, usual, of_bits) =
                Op::INFIX.iter().find(|&&(_, usual, of_bits)| op == usual || op == of_bits)?;
            (usual == of_bits || cx.reads_as_bits(first) == (op == of_bits)).then_some(symbol)
        }
        _ => None,
    }
}

fn place(line: &mut Line<'_>, clexp: Clexp) {
    match clexp {
        Clexp::Id(name, _) => line.put(name),
        Clexp::Rmw(read, write, _) => line.put(("rmw(", read, ", ", write, ")")),
        Clexp::Field(record, field, _) => line.put((record, ".", field)),
        Clexp::Addr(reference) => line.put((reference, ".*")),
        Clexp::Tuple(tuple, index) => line.put((tuple, ".", index)),
        Clexp::Void(ty) => line.put(("void(", ty, ")")),
    }
}
