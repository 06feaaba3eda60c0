//! Graphs in Graphviz's language. What they show of a module stays text.

mod calls;
mod control_flow;

use std::fmt::{self, Write};

pub use self::calls::call_graph;
pub use self::control_flow::control_flow_graph;

/// Graphviz limits both the length of a string and the width of a node, so longer lines are broken.
const MAX_COLUMNS: usize = 120;

const STYLE: &str = r##"  graph [fontname="Helvetica", labelloc=t, labeljust=l];
  node [shape=box, style="rounded,filled", fillcolor="#f6f8fa", color="#8c959f", fontname="Courier", fontsize=10];
  edge [color="#57606a", arrowsize=0.7, fontname="Courier", fontsize=9];"##;

/// Lines of text as the value of an attribute, flush left.
fn label(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.chars())));
        for (index, row) in lines.iter().flat_map(|line| line.chunks(MAX_COLUMNS)).enumerate() {
            if index > 0 {
                f.write_str("\"\n    + \"")?;
            }
            row.iter().try_for_each(|&character| match character {
                '"' | '\\' => write!(f, "\\{character}"),
                '&' => f.write_str("&amp;"),
                _ => f.write_char(character),
            })?;
            f.write_str("\\l")?;
        }
        f.write_char('"')
    })
}
