//! Laying the automata out in one buffer.

use super::super::grammar::{LETTER_SHIFT, Layout, Opcode, Start, entry};
use super::super::{DefinitionError, Grammar};
use super::graph::Node;
use super::outlooks::Outlooks;
use super::progress;
use super::states::Compiler;

pub fn write(compiler: Compiler) -> Result<Grammar, DefinitionError> {
    let outlooks = Outlooks::new(&compiler.graph, compiler.starts.as_flattened())?;
    progress::check(&compiler, &outlooks)?;
    let words = compiler.lookups.tables(compiler.definition.ignore_case)?;

    let width = outlooks.moves.len() as u32;
    let row = |node| outlooks.rest(node) as u32 * width;
    let mut tables = Vec::new();
    let mut append = |table: Vec<u32>| {
        tables.extend_from_slice(&table);
        (tables.len() - table.len()) as u32
    };

    append(transpose(&outlooks.moves, |entry| {
        let rest = entry & ((1 << entry::TARGET_BITS) - 1);
        if entry & entry::STEP == 0 { entry - rest + rest * width } else { entry }
    }));
    let earlier = append(transpose(&outlooks.earlier, |outlook| outlook));
    let bytes = (outlooks.kinds.iter().zip(words.letters))
        .map(|(&kind, letter)| (earlier + kind as u32 * width) | letter << LETTER_SHIFT);
    let steps = outlooks.steps.iter().flat_map(|&id| {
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
        starts: append(compiler.starts.as_flattened().iter().copied().map(row).collect()),
        line_end: outlooks.before_line_ends()[0],
    };
    let line_rows = compiler.starts.iter().map(|it| row(it[Start::Line as usize])).collect();
    let classes = compiler.lookups.class_names.into_iter().collect();
    Ok(Grammar { classes, tables, layout, line_rows })
}

fn transpose(rows: &[Vec<u32>], convert: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut columns = vec![0; rows.len() * rows[0].len()];
    for (index, row) in rows.iter().enumerate() {
        for (column, &value) in row.iter().enumerate() {
            columns[column * rows.len() + index] = convert(value);
        }
    }
    columns
}
