//! Who calls whom.

use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashMap;
use jibe_ir::{Callee, CdefId, CdefKind, Context, IdentId, InstrKind, ModuleId};

use super::Graph;

/// Names a definition that has instructions: a function or an initialiser.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Routine(u32);
entity_impl!(Routine, "routine");

/// The calls between the routines of a module.
pub struct CallGraph {
    /// In the module's order.
    pub routines: PrimaryMap<Routine, CdefId>,
    /// From each routine to each function with a body that it calls, once.
    pub graph: Graph<Routine>,
    functions: HashMap<IdentId, Routine>,
}

impl CallGraph {
    /// Reads every instruction once.
    pub fn of(cx: &Context, module: ModuleId) -> Self {
        let with_bodies = cx[module].iter().copied().filter(|&cdef| cx[cdef].kind.body().is_some());
        let routines: PrimaryMap<Routine, _> = with_bodies.collect();
        let functions = routines.iter().filter_map(|(routine, &cdef)| match cx[cdef].kind {
            CdefKind::Fundef(function) => Some((function.name, routine)),
            _ => None,
        });
        let functions: HashMap<_, _> = functions.collect();
        let graph = Graph::new(routines.len(), |routine| {
            let instrs =
                cx[routines[routine]].kind.body().into_iter().flat_map(|it| cx.instructions(it));
            let names = instrs.filter_map(|instr| callee_name(&cx[instr].kind));
            let mut callees: Vec<_> =
                names.filter_map(|name| functions.get(&name).copied()).collect();
            callees.sort_unstable();
            callees.dedup();
            callees
        });
        Self { routines, graph, functions }
    }

    /// The function of this name, if it has a body.
    pub fn function(&self, name: IdentId) -> Option<Routine> {
        self.functions.get(&name).copied()
    }
}

/// The function, constructor or extern that an instruction calls.
pub fn callee_name(kind: &InstrKind) -> Option<IdentId> {
    let InstrKind::Funcall(call) = kind else { return None };
    let (Callee::Function(name) | Callee::Extern(_, name)) = call.callee else { return None };
    Some(name)
}
