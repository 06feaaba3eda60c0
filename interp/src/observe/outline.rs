//! How the steps and slots of a routine answer to its flat body.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hashbrown::HashMap;
use jibe_ir::{CdefKind, Ctyp, Flat, FlatBody, InstrKind, NameId};

use super::Site;
use crate::code::{Code, Routine, Slot};
use crate::machine::Activation;
use crate::slots;

#[derive(Default)]
pub(crate) struct Outline {
    /// The first step of each site. A declaration has none of its own, and shares the next.
    pub(super) starts: Vec<usize>,
    pub(super) locals: Vec<Local>,
    /// By step. They change while a machine borrows the routine.
    pub(super) halts: Vec<AtomicBool>,
}

/// A parameter or a local variable. Its numbers are those of [sites](Site::index).
#[derive(Clone, Debug)]
pub struct Local {
    /// Its name in Jib.
    pub name: NameId,
    /// Its type.
    pub ty: Ctyp,
    /// A parameter has none.
    pub declaration: Option<usize>,
    /// Where it is stored to, in order.
    pub stores: Vec<usize>,
    /// The first site that is outside its block, or that a path reaches without declaring it.
    end: usize,
    pub(super) slot: Slot,
}

/// The position of a [`Local`] among those of its routine.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct LocalId(pub usize);

impl Local {
    /// Whether it has a value before this site. Elsewhere its slot may hold anything.
    pub fn is_set_at(&self, index: usize) -> bool {
        let is_stored = self.stores.first().is_some_and(|&first| first < index);
        self.declaration.is_none() || (is_stored && index < self.end)
    }
}

impl Outline {
    /// `starts` ends with the step that follows the body. `declared` has the slot of each declaration.
    pub(crate) fn new(
        code: &Code,
        routine: &Routine,
        body: &FlatBody,
        mut starts: Vec<usize>,
        declared: &[Slot],
    ) -> Self {
        starts.pop();
        let halts = routine.steps.iter().map(|_| AtomicBool::new(false)).collect();
        let mut locals = parameters(code, routine.definition);
        add_variables(code, body, declared, &mut locals);
        Self { starts, locals, halts }
    }

    #[inline]
    pub(super) fn halts_at(&self, step: usize) -> bool {
        self.halts[step].load(Relaxed)
    }

    pub(super) fn sites_starting_at(&self, step: usize) -> Range<usize> {
        self.starts.partition_point(|&start| start < step)
            ..self.starts.partition_point(|&start| start <= step)
    }
}

impl Activation<'_> {
    /// The site of the step that it took last.
    pub(super) fn last_site(&self) -> Site {
        let started = self.routine.outline.starts.partition_point(|&start| start < self.next_step);
        Site { routine: self.routine.id, index: started.saturating_sub(1) }
    }
}

fn parameters(code: &Code, definition: CdefKind) -> Vec<Local> {
    let CdefKind::Fundef(function) = definition else { return Vec::new() };
    let bindings = code.declarations.parameters(&code.cx, function.name).unwrap_or_default();
    let parameter = |(slot, (name, ty))| Local {
        name,
        ty: code.cx[ty],
        declaration: None,
        stores: Vec::new(),
        end: usize::MAX,
        slot: Slot(slot),
    };
    (0..).zip(bindings).map(parameter).collect()
}

fn add_variables(code: &Code, body: &FlatBody, declared: &[Slot], locals: &mut Vec<Local>) {
    let (cx, mut slots) = (&code.cx, declared.iter());
    // The locals that have each name, and those whose end is not yet known, innermost last.
    let (mut named, mut open) = (HashMap::<NameId, Vec<usize>>::new(), Vec::<usize>::new());
    for (index, (&(step, _), origin)) in body.iter().zip(slots::origins(body)).enumerate() {
        while origin.is_some()
            && let Some(skipped) = open.pop_if(|local| locals[*local].declaration > origin)
        {
            locals[skipped].end = locals[skipped].end.min(index);
        }
        let kind = match step {
            Flat::Instr(instr) => cx[instr].kind,
            Flat::Jump(..) => continue,
            Flat::Forget(name) => {
                if let Some(local) = named.get_mut(&name).and_then(Vec::pop) {
                    locals[local].end = locals[local].end.min(index);
                }
                continue;
            }
        };
        if let InstrKind::Decl(ty, name) | InstrKind::Init(ty, name, _) = kind
            && let Some(&slot) = slots.next()
        {
            named.entry(name).or_default().push(locals.len());
            open.push(locals.len());
            let stores = Vec::from_iter(matches!(kind, InstrKind::Init(..)).then_some(index));
            let (declaration, end) = (Some(index), usize::MAX);
            locals.push(Local { name, ty: cx[ty], declaration, stores, end, slot });
        }
        for &local in kind.assigned(cx).filter_map(|name| named.get(&name)?.last()) {
            locals[local].stores.push(index);
        }
    }
}
