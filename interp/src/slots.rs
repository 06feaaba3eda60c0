//! The slots of a routine while it is lowered, and which of them are sure to hold a value.
//!
//! A call does not clear its frame, which would cost a large function more than running it. So a
//! local that some path reads before storing to it must get its default value on entry.

use hashbrown::HashMap;
use jibe_ir::{Ctyp, Flat, FlatBody, NameId};

use crate::code::Slot;

#[derive(Default)]
pub(crate) struct Slots {
    visible: HashMap<NameId, Slot>,
    /// Of each slot: its type, and whether every path to the current step has stored to it.
    states: Vec<(Ctyp, bool)>,
    /// The slots that are sure to be set, each with the step that made it so, in order.
    stores: Vec<(usize, Slot)>,
    step: usize,
    /// The slots that need their default values on entry.
    pub(crate) read_unset: Vec<(Slot, Ctyp)>,
}

impl Slots {
    pub(crate) fn count(&self) -> usize {
        self.states.len()
    }

    pub(crate) fn find(&self, name: NameId) -> Option<Slot> {
        self.visible.get(&name).copied()
    }

    pub(crate) fn temporary(&mut self) -> Slot {
        self.add(Ctyp::Unit, true)
    }

    /// A slot that is set before the first step.
    pub(crate) fn parameter(&mut self, name: NameId) {
        let slot = self.temporary();
        self.visible.insert(name, slot);
    }

    pub(crate) fn unset(&mut self, ty: Ctyp) -> Slot {
        self.add(ty, false)
    }

    pub(crate) fn local(&mut self, name: NameId, ty: Ctyp) -> Slot {
        let slot = self.unset(ty);
        self.visible.insert(name, slot);
        slot
    }

    pub(crate) fn forget(&mut self, name: NameId) {
        self.visible.remove(&name);
    }

    /// Moves on to a step, which a path may reach having skipped all that follows `origin`.
    pub(crate) fn advance(&mut self, step: usize, origin: Option<usize>) {
        self.step = step;
        let Some(origin) = origin else { return };
        while let Some((_, Slot(index))) = self.stores.pop_if(|(step, _)| *step > origin) {
            self.states[index as usize].1 = false;
        }
    }

    pub(crate) fn note_store(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.states[slot.0 as usize].1, true) {
            self.stores.push((self.step, slot));
        }
    }

    pub(crate) fn note_read(&mut self, slot: Slot) {
        let (ty, is_set) = &mut self.states[slot.0 as usize];
        if !std::mem::replace(is_set, true) {
            self.read_unset.push((slot, *ty));
        }
    }

    fn add(&mut self, ty: Ctyp, is_set: bool) -> Slot {
        self.states.push((ty, is_set));
        Slot(self.states.len() as u32 - 1)
    }
}

/// For each step that is jumped to, the earliest step from which jumps lead there.
pub(crate) fn origins(body: &FlatBody) -> Vec<Option<usize>> {
    let mut sources = vec![None; body.len() + 1];
    for (source, &(step, _)) in body.iter().enumerate() {
        if let Flat::Jump(_, target) = step {
            sources[target].get_or_insert((source, source)).1 = source;
        }
    }
    let (mut origins, mut later) = (vec![None; sources.len()], Vec::new());
    for (target, sources) in sources.into_iter().enumerate().rev() {
        let Some((mut origin, last)) = sources else { continue };
        // A path that jumps into a loop comes round to its head.
        while let Some((_, into_loop)) = later.pop_if(|(inner, _)| *inner <= last) {
            origin = origin.min(into_loop);
        }
        later.push((target, origin));
        origins[target] = Some(origin);
    }
    origins
}
