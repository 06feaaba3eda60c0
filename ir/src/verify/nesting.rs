//! The rule that no type contains itself, nor too long a chain of others.
//!
//! Values are compared, shown and freed by recursion, so their types must bound their depth.

use hashbrown::HashMap;
use jibe_visit::Ir;

use super::{Problem, plain};
use crate::*;

/// The problem of each type definition that breaks the rule.
pub(super) fn check(cx: &Context, declarations: &Declarations) -> HashMap<IdentId, Problem> {
    let mut search = Search { cx, declarations, heights: HashMap::new(), problems: HashMap::new() };
    declarations.types.keys().for_each(|&name| _ = search.height(name, 0));
    search.problems
}

struct Search<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    /// Nothing for a definition that is still being searched.
    heights: HashMap<IdentId, Option<u32>>,
    problems: HashMap<IdentId, Problem>,
}

impl Search<'_> {
    /// The length of the longest chain of definitions from this one. A problem cuts the chain, so
    /// that the types around it are not reported too.
    fn height(&mut self, name: IdentId, depth: u32) -> u32 {
        let cx = self.cx;
        let Some(&(TypeDef::Struct(.., members) | TypeDef::Variant(.., members))) =
            self.declarations.types.get(&name)
        else {
            return 0;
        };
        match self.heights.get(&name) {
            Some(&Some(height)) => return height,
            Some(None) => return self.report(name, Problem::Recursive(plain(cx, name))),
            None if depth > MAX_NESTING => return self.report(name, Problem::TooDeep),
            None => _ = self.heights.insert(name, None),
        }
        let mut height = 1;
        for part in cx[members].iter().flat_map(|&(_, ty)| cx.walk(ty).ids::<Ctyp>()) {
            if let Ctyp::Struct(inner, _) | Ctyp::Variant(inner, _) = cx[part] {
                height = height.max(1 + self.height(inner, depth + 1));
            }
        }
        if height > MAX_NESTING {
            height = self.report(name, Problem::TooDeep);
        }
        self.heights.insert(name, Some(height));
        height
    }

    fn report(&mut self, name: IdentId, problem: Problem) -> u32 {
        self.problems.insert(name, problem);
        0
    }
}
