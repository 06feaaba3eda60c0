//! Who calls whom.
//!
//! A real model has a few helpers that everything calls, and hundreds of functions that call only
//! those. Their edges would hide all the others, so both kinds are listed instead.

use std::fmt::{self, Write};

use cranelift_entity::EntityRef;
use jibe_ir::{CdefKind, Context, ModuleId};
use jibe_passes::analysis::{CallGraph, Graph, Routine};

use super::{STYLE, label};

/// The edges to a function with more callers than this are not drawn.
const MOST_CALLERS: usize = 6;

/// More leaves of one caller than this share a box.
const MOST_LEAVES: usize = 3;

/// A list has this many names in each box.
const BOX_ROWS: usize = 50;

/// The calls between the functions and initialisers of a module. Externs are left out, and so
/// are the initialisers that have no edge.
pub fn call_graph(cx: &Context, module: ModuleId) -> String {
    let CallGraph { routines, graph, .. } = &CallGraph::of(cx, module);
    let callers = graph.reversed();
    let is_common = |routine: Routine| callers[routine].len() > MOST_CALLERS;
    let drawn = graph.edges().filter(|&(_, callee)| !is_common(callee));
    let drawn = Graph::of_edges(routines.len(), drawn);
    let name = |routine: Routine| {
        let kind = cx[routines[routine]].kind;
        let name = kind.describe(cx).trim_matches('`').to_owned();
        match kind {
            CdefKind::Fundef(_) if is_common(routine) => {
                format!("{name} ({} callers)", callers[routine].len())
            }
            CdefKind::Fundef(_) => name,
            _ => format!("{name} (initialiser)"),
        }
    };
    let is_function = |routine| matches!(cx[routines[routine]].kind, CdefKind::Fundef(_));
    fmt::from_fn(|f| write_graph(f, &drawn, name, is_common, is_function)).to_string()
}

fn write_graph(
    f: &mut impl Write,
    graph: &Graph<Routine>,
    name: impl Fn(Routine) -> String,
    is_common: impl Fn(Routine) -> bool,
    is_function: impl Fn(Routine) -> bool,
) -> fmt::Result {
    writeln!(f, "digraph calls {{\n{STYLE}")?;
    writeln!(f, "  graph [rankdir=LR, nodesep=0.08, ranksep=0.8, pack=16];")?;
    writeln!(f, "  node [height=0.22, margin=\"0.08,0.03\"];")?;
    let callers = graph.reversed();
    let names = |list: &[Routine]| Vec::from_iter(list.iter().map(|&it| name(it))).join("\n");
    let is_leaf = |routine: Routine| graph[routine].is_empty() && callers[routine].len() == 1;
    let leaves = Graph::new(graph.vertices().len(), |caller: Routine| {
        let leaves = Vec::from_iter(graph[caller].iter().copied().filter(|&it| is_leaf(it)));
        if leaves.len() > MOST_LEAVES { leaves } else { Vec::new() }
    });
    let is_boxed = |routine| is_leaf(routine) && !leaves[callers[routine][0]].is_empty();
    let (alone, connected): (Vec<_>, Vec<_>) =
        graph.vertices().partition(|&it| graph[it].is_empty() && callers[it].is_empty());

    for routine in connected.into_iter().filter(|&routine| !is_boxed(routine)) {
        let look = match callers[routine] {
            _ if is_common(routine) => COMMON,
            [] => r##", fillcolor="#ddf4ff""##,
            _ => "",
        };
        let number = routine.index();
        writeln!(f, "  f{number} [label={}{look}];", label(&name(routine)))?;
        for callee in graph[routine].iter().filter(|&&callee| !is_boxed(callee)) {
            writeln!(f, "  f{number} -> f{};", callee.index())?;
        }
        for list in leaves[routine].chunks(BOX_ROWS) {
            let first = list[0].index();
            writeln!(f, "  f{first} [label={}, style=filled];", label(&names(list)))?;
            writeln!(f, "  f{number} -> f{first} [penwidth=2];")?;
        }
    }
    let (common, rest): (Vec<_>, Vec<_>) =
        alone.into_iter().filter(|&it| is_function(it)).partition(|&it| is_common(it));
    for (title, all, look) in
        [("Called from many places:", common, COMMON), ("On their own:", rest, "")]
    {
        for list in all.chunks(BOX_ROWS) {
            let text = format!("{title}\n{}", names(list));
            writeln!(f, "  f{} [label={}, shape=note{look}];", list[0].index(), label(&text))?;
        }
    }
    writeln!(f, "}}")
}

const COMMON: &str = r##", fillcolor="#fff8c5""##;
