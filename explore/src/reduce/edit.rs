//! What the edits have in common.

use std::ops::Range;

use hashbrown::HashMap;
use jibe_ir::{BodyId, Context, InstrId, ModuleId};
use jibe_visit::Ir;

/// Finds its sites in a module that is fresh from the parser, where each instruction occurs once.
pub(super) type Edit = fn(&Context, ModuleId) -> Sites;

/// The places where one edit could apply, in the order of the text.
pub(super) struct Sites {
    pub(super) count: usize,
    /// Applies it at some of them.
    pub(super) apply: Box<dyn Fn(&mut Context, Range<usize>) -> ModuleId>,
}

impl Sites {
    pub(super) fn new<S: 'static>(
        sites: impl IntoIterator<Item = S>,
        apply: impl Fn(&mut Context, &[S]) -> ModuleId + 'static,
    ) -> Self {
        let sites = Vec::from_iter(sites);
        Self { count: sites.len(), apply: Box::new(move |cx, range| apply(cx, &sites[range])) }
    }
}

/// What stands in for some instructions.
pub(super) type Replacements = HashMap<InstrId, Vec<InstrId>>;

pub(super) fn replace(cx: &mut Context, module: ModuleId, with: &Replacements) -> ModuleId {
    cx.transform_down(module, |cx, body: BodyId| {
        if !cx[body].iter().any(|instr| with.contains_key(instr)) {
            return body;
        }
        let new = |instr| with.get(instr).map_or(std::slice::from_ref(instr), Vec::as_slice);
        let instrs = Vec::from_iter(cx[body].iter().flat_map(new).copied());
        cx.list(instrs)
    })
}

pub(super) fn delete(cx: &mut Context, module: ModuleId, instrs: &[InstrId]) -> ModuleId {
    replace(cx, module, &instrs.iter().map(|&instr| (instr, Vec::new())).collect())
}
