//! Laying the automata out in one buffer.

use super::super::grammar::{LETTER_SHIFT, Layout, Opcode, Start};
use super::super::{DefinitionError, Grammar, Problem};
use super::graph::Node;
use super::moves::Moves;
use super::outlooks::Outlooks;
use super::progress;
use super::states::Compiler;

pub fn write(compiler: Compiler) -> Result<Grammar, DefinitionError> {
    let starts = compiler.starts.as_flattened();
    let outlooks = Outlooks::new(&compiler.graph, starts)?;
    let mut moves = Moves::new(&outlooks, starts)?;
    progress::check(&compiler, &outlooks, &moves)?;
    let words = compiler.lookups.tables(compiler.definition.ignore_case)?;

    let (mut tables, width) = (std::mem::take(&mut moves.table), outlooks.len() as u32);
    let row = |node| moves.row(node);
    let mut append = |table: Vec<u32>| {
        tables.extend_from_slice(&table);
        (tables.len() - table.len()) as u32
    };

    let earlier = append(outlooks.earlier.concat());
    let last_row = earlier as usize + outlooks.earlier.len() * outlooks.len();
    Problem::check_growth(last_row, 1 << LETTER_SHIFT, "moves")?;
    let bytes = (outlooks.kinds.iter().zip(words.letters))
        .map(|(&kind, letter)| (earlier + kind as u32 * width) | letter << LETTER_SHIFT);
    let steps = moves.steps.iter().flat_map(|&id| {
        let Node::Step(step) = compiler.graph[id] else { unreachable!("only steps are listed") };
        let last = match step.opcode {
            Opcode::ArgumentAhead => row(step.suffix),
            _ => step.argument as u32,
        };
        [step.opcode as u32, step.operand, row(step.next), row(step.taken), last]
    });
    let layout = Layout {
        bytes: append(bytes.collect()),
        trie: append(words.trie),
        trie_nodes: words.nodes as u32,
        lookups: append(words.lookups),
        steps: append(steps.collect()),
        starts: append(starts.iter().copied().map(row).collect()),
        line_end: outlooks.before_line_ends()[0],
    };
    let line_rows = compiler.starts.iter().map(|it| row(it[Start::Line as usize])).collect();
    let classes = compiler.lookups.class_names.into_iter().collect();
    Ok(Grammar { classes, tables: tables.into(), layout, line_rows })
}
