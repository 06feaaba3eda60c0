//! Structs, tuples, unions and short vectors are split into the scalars that they are made of.
//!
//! ```text
//! var p: %struct Pair;  p.a = x;  p.b = y;  return p.a;   =>   return x;
//! ```

use jibe_ir::{Callee, Ctyp, CtypId, Literal, Op};
use jibe_visit::Ir;

use super::rewriter::Rewriter;
use super::{Fact, Program};
use crate::ssa::*;

/// A larger aggregate is updated in place, and not rebuilt.
const MAX_PARTS: usize = 16;

pub(super) fn parts(r: &mut Rewriter<'_, '_>, node: &Node, _: &Fact) -> Option<Value> {
    let first = *node.operands.first()?;
    let (inner, parts) = (r.body[first].kind, &r.body[first].operands);
    match (node.kind, inner) {
        (Kind::Part(index), _) => known_part(r, first, index, node.ty),
        (Kind::Op(Op::Index(index)), Kind::Join) => parts.get(index as usize).copied(),
        (Kind::Unwrap(wanted), Kind::Wrap(own)) if wanted == own => Some(parts[0]),
        (Kind::Wrap(wanted), Kind::Unwrap(own))
            if wanted == own && r.body[parts[0]].ty == node.ty =>
        {
            Some(parts[0])
        }
        (Kind::Update(path), _) => {
            let types = part_types(r.program, node.ty)?;
            (types.len() == 1 || matches!(inner, Kind::Join | Kind::Literal(_))).then_some(())?;
            let part = |(index, ty)| match *path {
                [only] if only == index => Some(node.operands[1]),
                [own, ref rest @ ..] if own == index => {
                    let old = r.add(Kind::Part(index), ty, [first]);
                    Some(r.add(Kind::Update(Path::new(rest)?), ty, [old, node.operands[1]]))
                }
                _ => Some(r.add(Kind::Part(index), ty, [first])),
            };
            let parts: Values = (0..).zip(types).map(part).collect::<Option<_>>()?;
            Some(r.add(Kind::Join, node.ty, parts))
        }
        (Kind::Convert, Kind::Join) if matches!(r.program.cx[node.ty], Ctyp::Tup(_)) => {
            let pairs = parts.clone().into_iter().zip(part_types(r.program, node.ty)?);
            let parts: Values = pairs.map(|(part, ty)| r.convert(part, ty)).collect();
            Some(r.add(Kind::Join, node.ty, parts))
        }
        // All the parts of one value, in their own places.
        (Kind::Join, Kind::Part(0)) if r.body[parts[0]].ty == node.ty => {
            let is_own = |(index, &part): (u16, &Value)| {
                r.body[part].kind == Kind::Part(index) && r.body[part].operands == *parts
            };
            (0..).zip(&node.operands).all(is_own).then_some(parts[0])
        }
        (Kind::StoreThrough(path), Kind::Literal(Literal::Ref(register))) => {
            Some(r.add(Kind::Store(register, path), node.ty, [node.operands[1]]))
        }
        (Kind::Call(callee, _), _) if !matches!(inner, Kind::Literal(Literal::Ref(_))) => {
            short_vector(r, callee, node)
        }
        (Kind::Call(callee, _), Kind::Literal(Literal::Ref(register))) => {
            let (Ctyp::Ref(ty), (_, name)) =
                (r.ty(first), r.program.summary(callee).library.as_ref()?)
            else {
                return None;
            };
            (&**name == "reg_deref" && ty == node.ty).then(|| r.add(Kind::Load(register), ty, []))
        }
        _ => None,
    }
}

/// Sail builds a vector literal with one call for each element.
fn short_vector(r: &mut Rewriter<'_, '_>, callee: Callee, node: &Node) -> Option<Value> {
    let (_, name) = r.program.summary(callee).library.clone()?;
    let elements = |r: &Rewriter<'_, '_>, vector: Value| {
        let vector = &r.body[r.body.unwidened(r.program.cx, vector)];
        let is_literal =
            vector.kind == Kind::Join && matches!(r.program.cx[vector.ty], Ctyp::Fvector(..));
        (is_literal && vector.operands.len() <= MAX_PARTS).then(|| vector.operands.clone())
    };
    let fits = |r: &Rewriter<'_, '_>, value: Value, ty: CtypId| {
        is_lossless(r.program.cx, r.ty(value), r.program.cx[ty])
    };
    let (parts, element) = match (&*name, &node.operands[..], r.program.cx[node.ty]) {
        ("vector_access", &[vector, index], _) => {
            return elements(r, vector)?
                .get(r.fact(index).size()? as usize)
                .copied()
                .filter(|&it| fits(r, it, node.ty));
        }
        ("vector_init", &[length], Ctyp::Vector(element) | Ctyp::Fvector(_, element)) => {
            let length =
                r.fact(length).size().filter(|&length| (1..=MAX_PARTS as u32).contains(&length))?;
            let default = default_value(r.program.cx, &r.program.declarations, r.body, element);
            (Values::from_elem(default, length as usize), element)
        }
        (
            "vector_update",
            &[vector, index, new],
            Ctyp::Vector(element) | Ctyp::Fvector(_, element),
        ) => {
            let mut parts = elements(r, vector)?;
            *parts.get_mut(r.fact(index).size()? as usize)? = new;
            (parts, element)
        }
        _ => return None,
    };
    let ty = Ctyp::Fvector(parts.len() as u32, element);
    (is_lossless(r.program.cx, ty, r.program.cx[node.ty])
        && parts.iter().all(|&part| fits(r, part, element)))
    .then_some(())?;
    let (parts, ty): (Values, _) =
        (parts.into_iter().map(|part| r.convert(part, element)).collect(), r.program.cx.add(ty));
    Some(r.add(Kind::Join, ty, parts))
}

fn known_part(r: &mut Rewriter<'_, '_>, whole: Value, index: u16, ty: CtypId) -> Option<Value> {
    let Node { kind, operands, .. } = r.body[whole].clone();
    Some(match kind {
        Kind::Join => *operands.get(usize::from(index))?,
        Kind::Literal(Literal::Undefined) => {
            default_value(r.program.cx, &r.program.declarations, r.body, ty)
        }
        Kind::Update(path) if *path == [index] => operands[1],
        Kind::Update(path) if path[0] == index => {
            let old = r.add(Kind::Part(index), ty, [operands[0]]);
            r.add(Kind::Update(Path::new(&path[1..])?), ty, [old, operands[1]])
        }
        // Reading the old value instead would keep it alive, and cost a copy of it.
        Kind::Update(_) => {
            let is_other = |&value: &Value| matches!(r.body[value].kind, Kind::Update(path) if path[0] != index);
            let mut older = std::iter::successors(Some(whole), |value| {
                is_other(value).then(|| r.body[*value].operands[0])
            });
            let source = older.by_ref().take(4 * MAX_PARTS).last().filter(|it| !is_other(it))?;
            let is_plain = !matches!(r.body[source].kind, Kind::Update(path) if path.len() > 1);
            is_plain.then(|| known_part(r, source, index, ty))??
        }
        Kind::Convert if r.body.unwidened(r.program.cx, whole) != whole => {
            let own = r.program.declarations.part(r.program.cx, r.ty(operands[0]), index.into())?;
            r.add(Kind::Part(index), own, operands)
        }
        _ => return None,
    })
}

fn part_types(program: &Program<'_>, ty: CtypId) -> Option<Vec<CtypId>> {
    let is_record = matches!(program.cx[ty], Ctyp::Struct(..) | Ctyp::Tup(_));
    is_record
        .then(|| program.declarations.parts(program.cx, program.cx[ty]))?
        .filter(|parts| parts.len() <= MAX_PARTS)
}

/// Splits a parameter of a block if it is taken apart, and either always built or never used whole.
pub(super) fn parameters(program: &mut Program<'_>, body: &mut Body) -> bool {
    let mut all = body.blocks.values().skip(1).flat_map(|block| &block.parameters);
    if !all.any(|&it| matches!(program.cx[body[it].ty], Ctyp::Struct(..) | Ctyp::Tup(_))) {
        return false;
    }
    let [mut is_taken_apart, mut is_used_whole, mut is_opaque] =
        [(); 3].map(|()| body.table(false));
    for value in body.placed() {
        for (index, &operand) in body[value].operands.iter().enumerate() {
            let takes_apart =
                index == 0 && matches!(body[value].kind, Kind::Part(_) | Kind::Update(_));
            (if takes_apart { &mut is_taken_apart } else { &mut is_used_whole })[operand] = true;
        }
    }
    for exit in body.blocks.values().map(|block| &block.exit) {
        exit.operands.iter().for_each(|&operand| is_used_whole[operand] = true);
        for edge in &exit.edges {
            for (&parameter, &argument) in
                body.blocks[edge.target].parameters.iter().zip(&edge.arguments)
            {
                is_opaque[parameter] |=
                    !matches!(body[argument].kind, Kind::Join | Kind::Literal(_));
            }
        }
    }

    // For each block, the index and the types of the parts of each parameter that is split.
    let mut splits = cranelift_entity::SecondaryMap::<_, Vec<_>>::new();
    let mut joined = cranelift_entity::EntitySet::new();
    for block in body.blocks.keys().skip(1) {
        for (index, old) in body.blocks[block].parameters.clone().into_iter().enumerate() {
            let is_worth_it = is_taken_apart[old] && !(is_opaque[old] && is_used_whole[old]);
            let Some(types) = part_types(program, body[old].ty).filter(|_| is_worth_it) else {
                continue;
            };
            let parts = types.iter().map(|&ty| body.add_parameter(block, ty)).collect();
            (body[old].kind, body[old].operands) = (Kind::Join, parts);
            body.blocks[block].nodes.insert(0, old);
            joined.insert(old);
            splits[block].push((index, types));
        }
    }
    if joined.is_empty() {
        return false;
    }
    for block in body.blocks.keys() {
        for edge in 0..body.blocks[block].exit.edges.len() {
            let Edge { target, mut arguments } = body.blocks[block].exit.edges[edge].clone();
            if splits[target].is_empty() {
                continue;
            }
            let (middle, location) =
                (body.split_edge(block, edge), body.blocks[block].exit.location);
            for (index, types) in &splits[target] {
                for (part, &ty) in (0..).zip(types) {
                    arguments.push(body.append(
                        middle,
                        Node::new(Kind::Part(part), ty, [arguments[*index]], location),
                    ));
                }
            }
            body.blocks[middle].exit.edges[0].arguments = arguments;
        }
    }
    program.facts = None;
    body.retain_parameters(|_, parameter| !joined.contains(parameter));
    body.tidy();
    true
}
