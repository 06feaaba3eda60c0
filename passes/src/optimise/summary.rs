//! What a caller knows about its callee.

use std::rc::Rc;

use jibe_interp::{Library, Reach};
use jibe_ir::{Builtin, Callee, IdentId, NameId};

use super::{Effects, Fact, Program, inline};
use crate::analysis::Block;
use crate::ssa::{Body, Kind, Node};

#[derive(Clone)]
pub(super) struct Summary {
    pub(super) effects: Effects,
    pub(super) result: Fact,
    /// If the interpreter's library implements it, under this string.
    pub(super) library: Option<(Library, Rc<str>)>,
    /// If its body is what runs.
    pub(super) source: Option<Source>,
}

/// A body that callers may copy.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) body: Rc<Body>,
    pub(super) size: usize,
    /// Of each parameter.
    pub(super) is_used: Rc<[bool]>,
    /// Whether it is on a cycle of calls, or is a clone that leads to one.
    pub(super) is_recursive: bool,
    /// Whether it is optimised, and not recursive.
    pub(super) can_inline: bool,
}

impl Source {
    pub(super) fn new(program: &Program<'_>, body: Body, is_recursive: bool) -> Self {
        let uses = body.use_counts();
        let is_used = body.blocks[Block::ENTRY].parameters.iter().map(|&it| uses[it] > 0).collect();
        let size = inline::size(program, &body);
        Self { body: Rc::new(body), size, is_used, is_recursive, can_inline: false }
    }
}

impl Program<'_> {
    pub(super) fn summary(&self, callee: Callee) -> &Summary {
        let (Callee::Function(name) | Callee::Extern(_, name)) = callee else {
            return &self.unknown;
        };
        self.summaries.get(&name).unwrap_or(&self.unknown)
    }

    /// The summary of what is not known to run a body of the module, unless it may do anything.
    pub(super) fn summary_from_outside(&self, name: IdentId) -> Option<Summary> {
        let (val, has_body) = (
            self.declarations.signatures.get(&name),
            self.declarations.functions.contains_key(&name),
        );
        let (external, own) = (val.and_then(|val| val.external_name), &*self.cx[name].0);
        let builtin = Builtin::named(own).filter(|_| val.is_none()).map(Library::name_of);
        let string = builtin.or(external.map(|text| &*self.cx[text].0)).unwrap_or(own);
        let library = Library::find(string).filter(|_| !has_body || external.is_some());

        let (mut effects, plain) =
            (Effects { may_fail: true, ..Effects::default() }, self.unknown.clone());
        if let Some(library) = library.filter(|_| !self.interface.overridden.contains(&name)) {
            effects.is_observable = library.reach == Reach::Outside;
            if library.reach == Reach::Registers {
                effects.reads = plain.effects.reads.clone();
            }
            return Some(Summary { effects, library: Some((library, string.into())), ..plain });
        }
        let touched =
            self.interface.touches.get(&name).filter(|_| !has_body && library.is_none())?;
        touched.iter().for_each(|&register| effects.reads.grow_and_insert(self.index_of(register)));
        (effects.writes, effects.is_observable) = (effects.reads.clone(), true);
        Some(Summary { effects, ..plain })
    }

    /// Whether a call of this function runs its body.
    pub(super) fn runs_body(&self, name: IdentId) -> bool {
        !self.interface.overridden.contains(&name) && self.summary_from_outside(name).is_none()
    }

    /// Whether nothing is lost if a node whose result is unused does not run.
    pub(super) fn is_removable(&self, node: &Node) -> bool {
        node.is_safe
            && match node.kind {
                Kind::Call(callee, _) => self.summary(callee).effects.is_silent(),
                kind => !matches!(kind, Kind::Store(..) | Kind::StoreThrough(_)),
            }
    }

    /// The bit of a global in [`Effects`]. Those that no definition declares share the last.
    pub(super) fn index_of(&self, global: NameId) -> usize {
        self.declarations.globals.get_index_of(&global).unwrap_or(self.declarations.globals.len())
    }

    pub(super) fn is_among(&self, global: NameId, set: &fixedbitset::FixedBitSet) -> bool {
        set.contains(self.index_of(global))
    }
}
