//! The definitions that specialisation adds: clones of functions, and externs declared again.
//!
//! Each is named after its original, as in `rotate@(%bv32, 7)`, and is placed after it.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use jibe_ir::*;
use jibe_visit::{Ir, ListId};

use super::specialise::{Argument, narrow_result};
use super::summary::{Source, Summary};
use super::{Effects, Program};
use crate::analysis::Block;
use crate::ssa::Body;

/// Clones are optimised as they are needed, by recursion, up to this depth.
const MAX_DEPTH: u32 = 24;

/// The operations that the clones of even the smallest module may have.
const LEAST_ROOM: usize = 20_000;

const MARK: &str = "@(";

/// What has been added so far.
#[derive(Default)]
pub(super) struct Instances {
    /// The clone of each function for each list of arguments.
    pub(super) clones: HashMap<(IdentId, Vec<Argument>), IdentId>,
    /// The pure extern with each string, parameters and result.
    pub(super) externs: HashMap<(Option<TextId>, ListId<CtypId>, CtypId), IdentId>,
    /// Each new `val`, and the old one that it comes from.
    pub(super) originals: IndexMap<IdentId, IdentId>,
    pub(super) clone_counts: HashMap<String, usize>,
    /// How many more operations all clones together may have.
    pub(super) room_for_clones: usize,
    /// The clones that something calls already, so that their types cannot change.
    pub(super) called_early: HashSet<IdentId>,
    /// How many clones are being optimised, and those that must wait.
    pub(super) depth: u32,
    pub(super) deferred: Vec<IdentId>,
}

impl Program<'_> {
    pub(super) fn is_instance(&self, function: IdentId) -> bool {
        self.cx[function].0.contains(MARK)
    }

    /// What the function is an instance of, or else its own name.
    fn stem(&self, function: IdentId) -> &str {
        let name = &*self.cx[function].0;
        name.split_once(MARK).map_or(name, |(stem, _)| stem)
    }

    /// Clones may double a module. One in which they have used half of their room gets no more, so
    /// that running the pass again and again ends soon.
    pub(super) fn count_clones(&mut self) {
        let (mut room, mut used) = (LEAST_ROOM, 0);
        for function in self.declarations.functions.values() {
            let size = self.cx.instructions(function.body).count();
            if self.is_instance(function.name) {
                *self
                    .instances
                    .clone_counts
                    .entry(self.stem(function.name).to_owned())
                    .or_default() += 1;
                used += size;
            } else {
                room += size;
            }
        }
        self.instances.room_for_clones = if used < room / 2 { room - used } else { 0 };
    }

    /// How many clones there are of the function's original.
    pub(super) fn clone_count(&mut self, function: IdentId) -> &mut usize {
        self.instances.clone_counts.entry(self.stem(function).to_owned()).or_default()
    }

    /// A name that no function has.
    pub(super) fn instance_name(&mut self, function: IdentId, arguments: &[String]) -> IdentId {
        let mut spelling = format!("{}{MARK}{})", self.cx[function].0, arguments.join(", "));
        loop {
            let name = self.cx.ident(&spelling);
            if !self.declarations.signatures.contains_key(&name)
                && !self.declarations.constructors.contains_key(&name)
            {
                return name;
            }
            spelling.push('\'');
        }
    }

    /// A `val` with these types for the same extern of the library.
    pub(super) fn redeclare(
        &mut self,
        callee: Callee,
        parameters: &[CtypId],
        result: CtypId,
    ) -> Option<IdentId> {
        let (Callee::Function(original) | Callee::Extern(_, original)) = callee else {
            return None;
        };
        let (old, summary) =
            (*self.declarations.signatures.get(&original)?, self.summary(callee).clone());
        let external_name = Some(self.cx.text(&summary.library.as_ref()?.1));
        let wanted = Signature {
            parameters: self.cx.list(parameters.iter().copied()),
            result,
            external_name,
            ..old
        };
        let key = (external_name, wanted.parameters, result);
        if let Some(&known) = self.instances.externs.get(&key) {
            return Some(known);
        }
        let spellings = parameters
            .iter()
            .chain([&result])
            .map(|&ty| self.cx.display(ty).width(usize::MAX).to_string());
        let spellings = Vec::from_iter(spellings);
        let stem = self.stem(original).to_owned();
        let stem = self.cx.ident(&stem);
        let name = self.instance_name(stem, &spellings);
        self.instances.externs.insert(key, name);
        self.add_instance(original, Signature { name, ..wanted }, summary);
        Some(name)
    }

    fn add_instance(&mut self, original: IdentId, signature: Signature, summary: Summary) {
        self.declarations.signatures.insert(signature.name, signature);
        self.summaries.insert(signature.name, summary);
        let first = self.instances.originals.get(&original).copied().unwrap_or(original);
        self.instances.originals.insert(signature.name, first);
    }

    /// Declares a clone and optimises it, now or later.
    pub(super) fn add_clone(&mut self, original: IdentId, name: IdentId, body: Body) {
        let parameters =
            self.cx.list(body.blocks[Block::ENTRY].parameters.iter().map(|&it| body[it].ty));
        let signature = Signature {
            name,
            parameters,
            external_name: None,
            ..self.declarations.signatures[&original]
        };
        let old = &self.summaries[&original];
        let source =
            Source::new(self, body, old.source.as_ref().is_some_and(|source| source.is_recursive));
        let effects = Effects::clone(&old.effects);
        self.add_instance(
            original,
            signature,
            Summary { effects, source: Some(source), ..self.unknown.clone() },
        );
        if self.instances.depth == MAX_DEPTH {
            self.instances.called_early.insert(name);
            return self.instances.deferred.push(name);
        }
        self.instances.depth += 1;
        self.finish_clone(name);
        self.instances.depth -= 1;
    }

    pub(super) fn finish_clone(&mut self, name: IdentId) {
        let Some(source) = &self.summaries[&name].source else { return };
        let (mut body, is_recursive) = (Body::clone(&source.body), source.is_recursive);
        let (parameters, empty) = (self.cx.list([]), self.cx.list([]));
        let definition =
            CdefKind::Fundef(Function { name, return_via: None, parameters, body: empty });
        self.optimise(definition, &mut body, super::EVERYTHING);

        let old = self.cx[self.declarations.signatures[&name].result];
        if !self.instances.called_early.contains(&name)
            && let Some(ty) = self.result_of(name, &mut body).narrow_type(old)
        {
            let ty = self.cx.add(ty);
            self.declarations.signatures[&name].result = ty;
            narrow_result(&mut body, ty);
            self.optimise(definition, &mut body, super::EVERYTHING);
        }
        self.finish(name, body, is_recursive);
    }

    /// The instances that were added after `definition`'s name, as definitions of its own kind.
    pub(super) fn instances_after(
        &mut self,
        definition: CdefKind,
        instances: &[IdentId],
    ) -> Vec<CdefKind> {
        let instance = |&name: &IdentId| match definition {
            CdefKind::Fundef(function) => {
                let body = Body::clone(&self.summaries[&name].source.as_ref()?.body);
                Some(crate::ssa::write(
                    self.cx,
                    &self.declarations,
                    body,
                    CdefKind::Fundef(Function { name, ..function }),
                ))
            }
            _ => Some(CdefKind::Val(self.declarations.signatures[&name])),
        };
        instances.iter().filter_map(instance).collect()
    }
}
