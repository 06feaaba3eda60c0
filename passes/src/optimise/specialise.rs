//! Cloning a function for the widths, lengths and constants that it is called with.
//!
//! ```text
//! y = rotate(wide_x, 7);   =>   y = `rotate@(%bv32, 7)`(x);
//! ```
//!
//! A clone is optimised at once, and then its result is narrowed too. A recursive function is
//! cloned for no constants but enum members and Booleans, which are few, so its unfolding ends.

use jibe_interp::Value as Constant;
use jibe_ir::{Callee, Ctyp, CtypId, IdentId};
use jibe_visit::Ir;

use super::facts::Facts;
use super::summary::Source;
use super::{Fact, Program};
use crate::analysis::Block;
use crate::ssa::*;

/// A function with no unbounded type is cloned for a constant only up to this size.
const MAX_SIZE_FOR_CONSTANTS: usize = 120;
/// A recursion may double a width for ever.
const MAX_RECURSIVE_WIDTH: u32 = 128;
/// The clones of one function are at most so many, and at most so large in all.
const MAX_CLONES: usize = 256;
const MAX_TOTAL_SIZE: usize = 20_000;

/// What a clone knows about one argument.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Argument {
    Plain,
    Narrow(CtypId),
    Known(Constant),
}

pub(super) fn specialise_calls(program: &mut Program<'_>, body: &mut Body) -> bool {
    let has_source = |value: Value| matches!(body[value].kind, Kind::Call(callee, _) if program.summary(callee).source.is_some());
    if !body.placed().any(has_source) {
        return false;
    }
    let (mut facts, mut changed) = (program.take_facts(body), false);
    for block in body.blocks.keys() {
        for value in std::mem::take(&mut body.blocks[block].nodes) {
            if facts.is_reached(block) {
                let first = body.blocks[block].nodes.len();
                changed |= redirect(program, body, &facts, block, value).is_some();
                // So that the narrow result of one call is known at the next.
                for index in (first..body.blocks[block].nodes.len()).filter(|_| changed) {
                    facts.work_out(program, body, body.blocks[block].nodes[index], block);
                }
                changed.then(|| facts.work_out(program, body, value, block));
            }
            body.blocks[block].nodes.push(value);
        }
    }
    program.facts = Some(facts);
    changed
}

/// Appends the call of a clone to the block, and makes `call` a conversion of its result.
fn redirect(
    program: &mut Program<'_>,
    body: &mut Body,
    facts: &Facts,
    block: Block,
    call: Value,
) -> Option<()> {
    let Kind::Call(callee @ (Callee::Function(name) | Callee::Extern(_, name)), none) =
        body[call].kind
    else {
        return None;
    };
    let Node { ty, operands, location, .. } = body[call].clone();
    let summary = program.summary(callee);
    let source = summary.source.clone()?;
    // A clone whose result is still wide was called before that could change.
    let narrows_result = summary.result.narrow_type(program.cx[ty]).is_some()
        && summary.result.constant().is_none()
        && !program.is_instance(name);
    let is_generic = operands
        .iter()
        .any(|&it| program.cx.may_hold(body[it].ty, jibe_visit::Interest::flags(Ctyp::UNBOUNDED)));
    let arguments: Vec<_> = (operands.iter().enumerate())
        .map(|(index, &value)| {
            let fact = facts.at(program.cx, body, value, block);
            let is_wanted =
                (is_generic || source.size <= MAX_SIZE_FOR_CONSTANTS) && source.is_used[index];
            describe(program, body, value, &fact, &source, is_wanted)
        })
        .collect();
    (narrows_result || arguments.iter().any(|argument| *argument != Argument::Plain))
        .then_some(())?;

    let clone = instance(program, name, &source, &arguments)?;
    let mut passed = Values::new();
    for (argument, &value) in arguments.iter().zip(&operands) {
        match *argument {
            Argument::Plain => passed.push(value),
            Argument::Narrow(ty) => {
                let narrow = body.unwidened(program.cx, value);
                let is_ready = body[narrow].ty == ty;
                passed.push(if is_ready {
                    narrow
                } else {
                    body.append(block, Node::new(Kind::Convert, ty, [value], location))
                });
            }
            Argument::Known(_) => {}
        }
    }
    let result = program.declarations.signatures[&clone].result;
    let new = body.append(
        block,
        Node::new(Kind::Call(Callee::Function(clone), none), result, passed, location),
    );
    (body[call].kind, body[call].operands) = (Kind::Convert, Values::from_elem(new, 1));
    body[new].name = body[call].name;
    Some(())
}

fn describe(
    program: &mut Program<'_>,
    body: &Body,
    value: Value,
    fact: &Fact,
    callee: &Source,
    wants_constant: bool,
) -> Argument {
    let (own, narrow) = (body[value].ty, body[body.unwidened(program.cx, value)].ty);
    let ty = program.cx[own];
    match fact.constant().filter(|_| wants_constant) {
        Some(constant @ (Constant::Bool(_) | Constant::Member(_))) => {
            Argument::Known(constant.clone())
        }
        Some(constant @ Constant::Int(_)) if !callee.is_recursive => {
            Argument::Known(constant.clone())
        }
        _ if callee.is_recursive && fact.width() > Some(MAX_RECURSIVE_WIDTH) => Argument::Plain,
        _ if matches!(ty, Ctyp::Fbits(_) | Ctyp::Bit | Ctyp::Fint(..=64)) => Argument::Plain,
        _ if narrow != own && !ty.is_int() && !ty.is_bits() => Argument::Narrow(narrow),
        _ => {
            fact.narrow_type(ty).map_or(Argument::Plain, |ty| Argument::Narrow(program.cx.add(ty)))
        }
    }
}

/// The clone for these arguments, unless the function has too many.
fn instance(
    program: &mut Program<'_>,
    function: IdentId,
    source: &Source,
    arguments: &[Argument],
) -> Option<IdentId> {
    let key = (function, arguments.to_vec());
    if let Some(&clone) = program.instances.clones.get(&key) {
        program.instances.called_early.insert(clone);
        return Some(clone);
    }
    let room = program.instances.room_for_clones.checked_sub(source.size)?;
    let clones = program.clone_count(function);
    (*clones < MAX_CLONES.min(MAX_TOTAL_SIZE / source.size.max(1))).then(|| *clones += 1)?;
    program.instances.room_for_clones = room;

    let (mut body, mut spellings) = (Body::clone(&source.body), Vec::new());
    for (index, argument) in arguments.iter().enumerate().rev() {
        let parameter = body.blocks[Block::ENTRY].parameters[index];
        spellings.push(match *argument {
            Argument::Plain => "_".to_owned(),
            Argument::Narrow(ty) => {
                body.narrow_parameter(Block::ENTRY, index, ty);
                program.cx.display(ty).width(usize::MAX).to_string()
            }
            Argument::Known(ref constant) => {
                let value = body.constant(constant.clone(), body[parameter].ty);
                body.replace(parameter, value);
                body.blocks[Block::ENTRY].parameters.remove(index);
                match constant {
                    Constant::Member(member) => program.cx[*member].0.to_string(),
                    Constant::Int(value) => value.to_string(),
                    other => (*other == Constant::Bool(true)).to_string(),
                }
            }
        });
    }
    spellings.reverse();
    body.tidy();
    let clone = program.instance_name(function, &spellings);
    program.instances.clones.insert(key, clone);
    program.add_clone(function, clone, body);
    Some(clone)
}

/// Makes a body return a type that holds all of its results.
pub(super) fn narrow_result(body: &mut Body, ty: CtypId) {
    for block in body.blocks.keys() {
        if let Exit { kind: ExitKind::Return, ref operands, location, .. } = body.blocks[block].exit
        {
            let conversion = Node::new(Kind::Convert, ty, operands.clone(), location);
            body.blocks[block].exit.operands[0] = body.append(block, conversion);
        }
    }
}
