//! Finding rules that would match no text for ever.

use super::super::grammar::{MAX_STALLS, Opcode, Start};
use super::super::{DefinitionError, Problem};
use super::graph::Node;
use super::moves::Moves;
use super::outlooks::Outlooks;
use super::states::Compiler;

/// Tries each state in each outlook. What hangs on an argument, or on the states below, is left to the
/// tokenizer's own count of stalls.
pub fn check(
    compiler: &Compiler,
    outlooks: &Outlooks,
    moves: &Moves,
) -> Result<(), DefinitionError> {
    for outlook in 0..outlooks.len() {
        // On an empty line, rules are tried only once.
        if outlooks.before_line_ends().contains(&(outlook as u32)) {
            continue;
        }
        for state in 0..compiler.starts.len() {
            for start in [Start::MidLine, Start::Line] {
                if let Some(rule) = endless_rule(compiler, moves, outlook, state, start) {
                    return Err(Problem::CannotAdvance.at(&compiler.places[rule]));
                }
            }
        }
    }
    Ok(())
}

fn endless_rule(
    compiler: &Compiler,
    moves: &Moves,
    outlook: usize,
    mut state: usize,
    start: Start,
) -> Option<usize> {
    let (mut below, mut stalls) = (Vec::new(), 0);
    let mut node = compiler.starts[state][start as usize];
    loop {
        let Node::Step(step) = compiler.graph[moves.step_from(node, outlook)?] else { return None };
        node = step.next;
        match step.opcode {
            Opcode::Push => below.push(std::mem::replace(&mut state, step.operand as usize)),
            Opcode::Switch => state = step.operand as usize,
            Opcode::Pop => state = below.pop()?,
            Opcode::Mark => {}
            Opcode::IsWord if !compiler.lookups.has_empty_word(step.operand) => {}
            Opcode::Resume if stalls == MAX_STALLS => return Some(step.operand as usize),
            Opcode::Resume => (node, stalls) = (compiler.starts[state][start as usize], stalls + 1),
            _ => return None,
        }
    }
}
