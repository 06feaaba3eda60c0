//! The spelling of types, values and places, one level at a time.

use jibe_visit::ListId;

use super::line::{Node, Piece, Token, bracketed, pieces};
use super::token;
use crate::*;

pub(super) fn spell(cx: &Context, node: Node) -> Piece {
    match node {
        Node::Cval(cval) => value(cx, cx[cval]),
        Node::Clexp(clexp) => place(cx[clexp]),
        Node::CtypId(ty) => ctyp(cx, cx[ty]),
        Node::Ctyp(ty) => ctyp(cx, ty),
        Node::Literal(constant) => literal(cx, constant),
        Node::Name(id) => name(cx[id]),
        Node::Ident(ident) => token::identifier(&cx[ident].0).into(),
        Node::Text(text) => token::string(&cx[text].0).into(),
    }
}

/// `::<T, U>`, or nothing.
pub(super) fn type_arguments(cx: &Context, types: ListId<CtypId>) -> Piece {
    (!cx[types].is_empty()).then(|| bracketed("::<", cx[types].iter().copied(), ">")).into()
}

/// `@slice::<8>` or `$load`.
pub(super) fn builtin(sigil: char, (name, number): (&str, Option<u32>)) -> Piece {
    pieces![format!("{sigil}{name}"), number.map(|number| format!("::<{number}>"))]
}

fn name(Name { kind, ssa }: Name) -> Piece {
    let base = match kind {
        NameKind::Source(ident) => ident.into(),
        NameKind::Generated(number) => format!("_{number}").into(),
        NameKind::Abstract(ident) => pieces!["@abstract(", ident, ")"],
        NameKind::HaveException => "@have_exception".into(),
        NameKind::CurrentException => "@current_exception".into(),
        NameKind::ThrowLocation => "@throw_location".into(),
        NameKind::Channel(Channel::Stdout) => "@stdout".into(),
        NameKind::Channel(Channel::Stderr) => "@stderr".into(),
        NameKind::MemoryWrites => "@memory_writes".into(),
        NameKind::Return => "@return".into(),
    };
    Piece::Several(vec![base, ssa.map(|number| format!("#{number}")).into()])
}

fn ctyp(cx: &Context, ty: Ctyp) -> Piece {
    match ty {
        Ctyp::Lint => "%i".into(),
        Ctyp::Fint(size) => format!("%i{size}").into(),
        Ctyp::Constant(value) => format!("%constant({})", cx[value].0).into(),
        Ctyp::Lbits => "%bv".into(),
        Ctyp::Sbits(width) => format!("%sbv{width}").into(),
        Ctyp::Fbits(width) => format!("%bv{width}").into(),
        Ctyp::Bit => "%bit".into(),
        Ctyp::Unit => "%unit".into(),
        Ctyp::Bool => "%bool".into(),
        Ctyp::String => "%string".into(),
        Ctyp::Real => "%real".into(),
        Ctyp::Float(size) => format!("%f{size}").into(),
        Ctyp::RoundingMode => "%rounding_mode".into(),
        Ctyp::Tup(elements) => bracketed("(", cx[elements].iter().copied(), ")"),
        Ctyp::Enum(name) => pieces!["%enum ", name],
        Ctyp::Struct(name, types) => pieces!["%struct ", name, type_arguments(cx, types)],
        Ctyp::Variant(name, types) => pieces!["%union ", name, type_arguments(cx, types)],
        Ctyp::Fvector(length, element) => pieces![format!("%fvec({length}, "), element, ")"],
        Ctyp::Vector(element) => pieces!["%vec(", element, ")"],
        Ctyp::List(element) => pieces!["%list(", element, ")"],
        Ctyp::Ref(target) => pieces!["&(", target, ")"],
        Ctyp::Poly(name) => pieces!["'", name],
        Ctyp::MemoryWrites => "%memory_writes".into(),
        Ctyp::Json => "%json".into(),
        Ctyp::JsonKey => "%json_key".into(),
    }
}

fn literal(cx: &Context, literal: Literal) -> Piece {
    match literal {
        Literal::Bits { width, value } => token::bits(width, &cx[value].0).into(),
        Literal::Bool(value) => value.to_string().into(),
        Literal::Unit => "()".into(),
        Literal::Int(value) => cx[value].0.to_string().into(),
        Literal::String(text) => text.into(),
        Literal::Real(text) => pieces!["real ", text],
        Literal::Enum(member) => pieces!["enum ", member],
        Literal::Ref(register) => pieces!["&", register],
        Literal::Undefined => "undefined".into(),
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

fn value(cx: &Context, cval: Cval) -> Piece {
    match cval {
        Cval::Id(name, _) => name.into(),
        Cval::Member(member, ty) => match cx[ty] {
            Ctyp::Enum(name) => pieces![name, "::", member],
            _ => pieces!["(", ty, ")::", member],
        },
        Cval::Lit(literal, ty) if usual_type(literal) == Some(cx[ty]) => literal.into(),
        Cval::Lit(literal, ty) => pieces!["(", literal, ": ", ty, ")"],
        Cval::Tuple(elements, ty) => match (cx[ty], &cx[elements][..]) {
            (Ctyp::Tup(_), &[only]) => pieces!["(", only, ",)"],
            (_, []) => pieces!["([]: ", ty, ")"],
            (Ctyp::Tup(_), elements) => bracketed("(", elements.iter().copied(), ")"),
            (_, elements) => bracketed("[", elements.iter().copied(), "]"),
        },
        Cval::Struct(fields, ty) => {
            let fields = cx[fields].iter().map(|&(field, value)| pieces![field, " = ", value]);
            pieces![ty, " ", bracketed("{", fields, "}")]
        }
        Cval::CtorKind(union, constructor, types) => {
            pieces![operand(cx, union), " isnt ", constructor, type_arguments(cx, types)]
        }
        Cval::CtorUnwrap(union, constructor, types, _) => {
            pieces![operand(cx, union), " as ", constructor, type_arguments(cx, types)]
        }
        Cval::TupleMember(tuple, index) => pieces![operand(cx, tuple), format!(".{index}")],
        Cval::Field(record, field, _) => pieces![operand(cx, record), ".", field],
        Cval::Call(op, operands) => match (symbol(op, cx[operands].len()), &cx[operands][..]) {
            (Some(symbol), &[only]) => pieces![symbol, operand(cx, only)],
            (Some(symbol), &[first, ref rest @ ..]) => {
                let rest =
                    rest.iter().map(|&next| pieces![Token::Space, symbol, " ", operand(cx, next)]);
                pieces![
                    Token::Open,
                    operand(cx, first),
                    Piece::Several(rest.collect()),
                    Token::Close
                ]
            }
            (_, operands) => {
                pieces![builtin('@', op.spelling()), bracketed("(", operands.iter().copied(), ")")]
            }
        },
    }
}

/// Operators have no precedence: one inside another is always in parentheses.
fn operand(cx: &Context, cval: CvalId) -> Piece {
    let is_compound = match cx[cval] {
        Cval::Call(op, operands) => symbol(op, cx[operands].len()).is_some(),
        Cval::CtorKind(..) | Cval::CtorUnwrap(..) => true,
        _ => false,
    };
    if is_compound { pieces!["(", cval, ")"] } else { cval.into() }
}

/// The prefix or infix symbol. Where two operators share one, the operands' type tells them apart.
fn symbol(op: Op, arity: usize) -> Option<&'static str> {
    Some(match (op, arity) {
        (Op::Not, 1) => "!",
        (Op::Bvnot, 1) => "~",
        (Op::Or, 2..) => "||",
        (Op::And, 2..) => "&&",
        (Op::Eq, 2) => "==",
        (Op::Neq, 2) => "!=",
        (Op::Ilt | Op::Bvult, 2) => "<",
        (Op::Ilteq | Op::Bvule, 2) => "<=",
        (Op::Igt, 2) => ">",
        (Op::Igteq, 2) => ">=",
        (Op::Iadd | Op::Bvadd, 2) => "+",
        (Op::Isub | Op::Bvsub, 2) => "-",
        (Op::Imul | Op::Bvmul, 2) => "*",
        (Op::Idiv | Op::Bvudiv, 2) => "/",
        (Op::Irem | Op::Bvurem, 2) => "%",
        (Op::Bvor, 2) => "|",
        (Op::Bvand, 2) => "&",
        (Op::Bvxor, 2) => "^",
        (Op::Bvshl, 2) => "<<",
        (Op::Bvlshr, 2) => ">>",
        (Op::Concat, 2) => "++",
        _ => return None,
    })
}

fn place(clexp: Clexp) -> Piece {
    match clexp {
        Clexp::Id(name, _) => name.into(),
        Clexp::Rmw(read, write, _) => pieces!["rmw(", read, ", ", write, ")"],
        Clexp::Field(record, field, _) => pieces![record, ".", field],
        Clexp::Addr(reference) => pieces![reference, ".*"],
        Clexp::Tuple(tuple, index) => pieces![tuple, format!(".{index}")],
        Clexp::Void(ty) => pieces!["void(", ty, ")"],
    }
}
