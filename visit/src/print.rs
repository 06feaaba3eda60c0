//! Any node as an indented tree.

use std::fmt;

use hashbrown::{HashMap, HashSet};

use crate::erased::write_label;
use crate::{AnyId, Event, Ir, Walk};

/// Indentation stops growing at this depth, so that the text is linear in the size of the tree.
const MAX_INDENT_DEPTH: usize = 32;

/// A node for `Display`: its `Debug` form with `_` for each child, and the children below it.
///
/// A shared node that has children is marked `#1=` where it first occurs, and is just `#1` after
/// that. From 32 levels down, a line starts with its depth.
pub struct Tree<'cx, Cx> {
    pub(crate) cx: &'cx Cx,
    pub(crate) root: AnyId,
}

impl<Cx: Ir> Tree<'_, Cx> {
    fn shared_branches(&self) -> HashSet<AnyId> {
        let (mut seen, mut shared) = (HashSet::new(), HashSet::new());
        let mut pending = vec![self.root];
        while let Some(id) = pending.pop() {
            let children = self.cx.children(id);
            if seen.insert(id) {
                pending.extend(children);
            } else if !children.is_empty() {
                shared.insert(id);
            }
        }
        shared
    }
}

impl<Cx: Ir> fmt::Display for Tree<'_, Cx> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shared, mut numbers) = (self.shared_branches(), HashMap::new());
        let (mut walk, mut depth) = (Walk::new(self.cx, self.root), 0);
        while let Some(event) = walk.next() {
            let Event::Enter(id) = event else {
                depth -= 1;
                continue;
            };
            write!(f, "{:1$}", "", 2 * depth.min(MAX_INDENT_DEPTH))?;
            if depth > MAX_INDENT_DEPTH {
                write!(f, "[{depth}] ")?;
            }
            depth += 1;
            if let Some(number) = numbers.get(&id) {
                writeln!(f, "#{number}")?;
                walk.skip_children();
                continue;
            }
            if shared.contains(&id) {
                numbers.insert(id, numbers.len() + 1);
                write!(f, "#{}=", numbers.len())?;
            }
            write_label(id, self.cx, f)?;
            writeln!(f)?;
        }
        Ok(())
    }
}
