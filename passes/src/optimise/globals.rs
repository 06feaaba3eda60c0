//! The registers and `let`s that are constants.
//!
//! One is if the host leaves it alone, only its own initialiser writes it, and that comes down to
//! storing a constant. It is known only to the code that is optimised after that initialiser,
//! which is none that an earlier one can call.

use hashbrown::HashSet;
use jibe_ir::*;
use jibe_visit::Ir;

use super::Program;
use crate::analysis::{Block, callee_name};
use crate::ssa::{self, Body, ExitKind, Kind};

fn defined_by(cx: &Context, definition: CdefKind) -> Vec<Binding> {
    match definition {
        CdefKind::Register(name, ty, _) => vec![(name, ty)],
        CdefKind::Let(_, bindings, _) => cx[bindings].to_vec(),
        _ => Vec::new(),
    }
}

impl Program<'_> {
    /// The globals that nothing but their own initialisers can write.
    pub(super) fn find_unwritten(&self, module: ModuleId) -> HashSet<NameId> {
        let (cx, mut unwritten) =
            (&*self.cx, HashSet::from_iter(self.interface.left_alone.iter().copied()));
        if unwritten.is_empty() {
            return unwritten;
        }
        let mut calls_unknown =
            !self.interface.overridden.iter().all(|it| self.interface.touches.contains_key(it));
        for definition in cx[module].iter().map(|&cdef| cx[cdef].kind) {
            let (own, Some(body)) = (defined_by(cx, definition), definition.body()) else {
                continue;
            };
            for kind in cx.instructions(body).map(|instr| &cx[instr].kind) {
                kind.assigned(cx)
                    .filter(|name| own.iter().all(|own| own.0 != *name))
                    .for_each(|name| _ = unwritten.remove(&name));
                calls_unknown |= callee_name(kind).is_some_and(|name| {
                    let Declarations { functions, constructors, .. } = &self.declarations;
                    !(self.summaries.contains_key(&name)
                        || functions.contains_key(&name)
                        || constructors.contains_key(&name))
                });
                if let InstrKind::Init(.., Init::Static(Literal::Ref(name))) = kind {
                    unwritten.remove(name);
                }
            }
            for cval in cx.walk(body).ids::<Cval>() {
                if let Cval::Lit(Literal::Ref(name), _) = cx[cval] {
                    unwritten.remove(&name);
                }
            }
        }
        self.interface.touches.values().flatten().for_each(|name| _ = unwritten.remove(name));
        for &cdef in cx[module].iter().filter(|_| calls_unknown) {
            if let CdefKind::Register(name, ..) = cx[cdef].kind {
                unwritten.remove(&name);
            }
        }
        unwritten
    }

    pub(super) fn find_held(&self, module: ModuleId) -> HashSet<NameId> {
        let lets = self.cx[module]
            .iter()
            .map(|&cdef| self.cx[cdef].kind)
            .filter(|kind| matches!(kind, CdefKind::Let(..)));
        let names =
            lets.flat_map(|definition| defined_by(self.cx, definition)).map(|(name, _)| name);
        names.filter(|name| !self.interface.left_alone.contains(name)).collect()
    }

    /// Notes the constants that an optimised initialiser leaves.
    pub(super) fn learn_globals(&mut self, definition: CdefKind, body: &mut Body) {
        if body.blocks[Block::ENTRY].exit.kind != ExitKind::Leave {
            return;
        }
        for (name, ty) in defined_by(self.cx, definition)
            .into_iter()
            .filter(|own| self.unwritten.contains(&own.0))
        {
            let last_store = body
                .placed()
                .filter(|&it| matches!(body[it].kind, Kind::Store(own, _) if own == name))
                .last();
            let value = match last_store {
                Some(store) => Some(body[store].operands[0]).filter(|&value| body[value].ty == ty),
                None => Some(ssa::default_value(self.cx, &self.declarations, body, ty)),
            };
            self.constants.extend(
                value
                    .and_then(|value| body.as_constant(value))
                    .map(|constant| (name, constant.clone())),
            );
        }
    }
}
