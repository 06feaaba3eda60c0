//! From `%i`, `%bv` and `%vec` to fixed sizes, where that is proved.
//!
//! ```text
//! var a: %bv = x;  var b: %bv = y;  z = a + b;   =>   z = x + y;
//! ```
//!
//! A narrowed node is followed by a lossless conversion to its old type. Its users look through
//! that, and then it is dead.

use jibe_ir::{Callee, Ctyp, Op};
use jibe_visit::Ir;

use super::rewriter::Rewriter;
use super::{Fact, Program};
use crate::ssa::*;

pub(super) fn node(r: &mut Rewriter<'_, '_>, node: &Node, fact: &Fact) -> Option<Value> {
    match (node.kind, &node.operands[..]) {
        (Kind::Convert, &[operand]) => conversion(r, operand, node),
        (Kind::Op(op @ (Op::Iadd | Op::Isub | Op::Imul | Op::Idiv | Op::Irem)), &[a, b]) => {
            let all = fact.range().hull(r.fact(a).range()).hull(r.fact(b).range());
            let ty = Fact::int(all).narrow_type(r.program.cx[node.ty])?;
            let operands = [a, b].map(|operand| r.convert_to(operand, ty));
            r.op(op, operands)
        }
        (Kind::Op(Op::Ite), &[condition, a, b]) => {
            let ty = r.fact(a).join(&r.fact(b)).narrow_type(r.program.cx[node.ty])?;
            let [a, b] = [a, b].map(|operand| r.convert_to(operand, ty));
            r.op(Op::Ite, [condition, a, b])
        }
        (Kind::Op(op), operands) => {
            let narrowed: Values = operands.iter().map(|&operand| narrowest(r, operand)).collect();
            (narrowed != node.operands).then(|| r.op_on(op, &narrowed))?
        }
        (Kind::Call(callee, _), _) => library_call(r, callee, node, fact),
        _ => None,
    }
}

fn conversion(r: &mut Rewriter<'_, '_>, operand: Value, node: &Node) -> Option<Value> {
    let (inner, to) = (r.body.unwidened(r.program.cx, operand), r.program.cx[node.ty]);
    let from = r.ty(inner);
    if r.body[inner].ty == node.ty {
        return Some(inner);
    }
    // Only a `%bv` is checked when it is stored as a `%sbv`.
    let cx = &*r.program.cx;
    let is_checked_alike = || {
        is_lossless(cx, from, to)
            || !cx.walk(node.ty).ids::<Ctyp>().any(|ty| matches!(cx[ty], Ctyp::Sbits(_)))
    };
    if inner != operand && cx.converts(from, to) && is_checked_alike() {
        return Some(r.add(Kind::Convert, node.ty, [inner]));
    }
    // An operator on `%i64`s makes the same check.
    let (op @ (Op::Iadd | Op::Isub | Op::Imul), operands) = r.as_op(inner)? else { return None };
    (to == Ctyp::Fint(64)
        && from == Ctyp::Fint(128)
        && operands.iter().all(|&it| r.fact(it).has_type(to)))
    .then_some(())?;
    let operands = [operands[0], operands[1]].map(|operand| r.convert(operand, node.ty));
    r.op(op, operands)
}

/// The same value, at the smallest type that costs nothing, or that its width allows.
fn narrowest(r: &mut Rewriter<'_, '_>, value: Value) -> Value {
    let inner = r.body.unwidened(r.program.cx, value);
    let is_free = r.body[inner].kind.floats() || r.ty(inner).is_bits();
    match r.ty(inner) {
        ty @ (Ctyp::Lint | Ctyp::Lbits | Ctyp::Sbits(_))
            if is_free && let Some(narrow) = r.fact(inner).narrow_type(ty) =>
        {
            r.convert_to(inner, narrow)
        }
        _ => inner,
    }
}

/// A pure extern that stays a call is declared again, if that narrows its result or a vector.
fn library_call(
    r: &mut Rewriter<'_, '_>,
    callee: Callee,
    node: &Node,
    fact: &Fact,
) -> Option<Value> {
    let (library, name) = r.program.summary(callee).library.clone()?;
    library.is_pure().then_some(())?;
    let mut arguments: Values =
        node.operands.iter().map(|&operand| narrowest(r, operand)).collect();
    let result = match (&*name, r.ty(*arguments.first()?), &mut arguments[..]) {
        ("vector_access", Ctyp::Fvector(_, element), &mut [vector, _])
            if vector != node.operands[0] =>
        {
            r.program.cx[element]
        }
        ("vector_update", ty @ Ctyp::Fvector(_, element), [vector, _, new])
            if *vector != node.operands[0] =>
        {
            is_lossless(r.program.cx, r.ty(*new), r.program.cx[element]).then_some(())?;
            *new = r.convert(*new, element);
            ty
        }
        _ if matches!(r.program.cx[node.ty], Ctyp::Vector(_)) => return None,
        _ => fact.narrow_type(r.program.cx[node.ty])?,
    };
    is_lossless(r.program.cx, result, r.program.cx[node.ty]).then_some(())?;
    let (parameters, result) =
        (Vec::from_iter(arguments.iter().map(|&it| r.body[it].ty)), r.program.cx.add(result));
    let instance = r.program.redeclare(callee, &parameters, result)?;
    let kind = Kind::Call(Callee::Function(instance), r.program.cx.list([]));
    Some(r.add(kind, result, arguments))
}

/// Narrows the parameters of blocks. The conversions of their arguments are left for the rules.
pub(super) fn parameters(program: &mut Program<'_>, body: &mut Body) -> bool {
    let is_wide = |body: &Body, value: Value| {
        matches!(
            program.cx[body[value].ty],
            Ctyp::Lint | Ctyp::Fint(65..) | Ctyp::Lbits | Ctyp::Sbits(_) | Ctyp::Vector(_)
        )
    };
    if !body
        .blocks
        .values()
        .skip(1)
        .flat_map(|block| &block.parameters)
        .any(|&it| is_wide(body, it))
    {
        return false;
    }
    let (facts, mut changed) = (program.take_facts(body), false);
    for block in body.blocks.keys().skip(1) {
        for index in 0..body.blocks[block].parameters.len() {
            let old = body.blocks[block].parameters[index];
            if let Some(ty) = facts.defined(old).narrow_type(program.cx[body[old].ty]) {
                body.narrow_parameter(block, index, program.cx.add(ty));
                changed = true;
            }
        }
    }
    if !changed {
        program.facts = Some(facts);
        return false;
    }
    for block in body.blocks.keys() {
        for index in 0..body.blocks[block].exit.edges.len() {
            let (Edge { target, mut arguments }, mut middle) =
                (body.blocks[block].exit.edges[index].clone(), None);
            for (argument, parameter) in
                arguments.iter_mut().zip(body.blocks[target].parameters.clone())
            {
                if body[*argument].ty != body[parameter].ty {
                    let middle = *middle.get_or_insert_with(|| body.split_edge(block, index));
                    let location = body.blocks[block].exit.location;
                    *argument = body.append(
                        middle,
                        Node::new(Kind::Convert, body[parameter].ty, [*argument], location),
                    );
                }
            }
            middle.inspect(|&middle| body.blocks[middle].exit.edges[0].arguments = arguments);
        }
    }
    body.tidy();
    true
}
