//! The rule that all invocations of a workgroup reach a barrier or a subgroup operation together.
//!
//! A variable or a *region* of code is *divergent* if invocations can disagree on its value, or on
//! whether it runs. Divergence starts at the divergent primitives and flows along a graph: from
//! operands to what they are stored in, from a condition to its arms, from a region to what it
//! nests and assigns, and from an early exit to the code that it skips.

use hashbrown::{HashMap, HashSet};

use super::{Problem, Violation, Violations};
use crate::*;

/// Checks a kernel whose calls are inlined. Its parameters are the same for all invocations.
pub fn verify_uniformity(
    cx: &Context,
    module: ModuleId,
    kernel: IdentId,
) -> Result<(), Violations> {
    let found = cx[module].iter().find_map(|&cdef| match cx[cdef].kind {
        CdefKind::Fundef(function) if function.name == kernel => Some((cdef, function)),
        _ => None,
    });
    let Some((cdef, kernel)) = found else { return Ok(()) };
    let mut graph = Graph::default();
    let mut region = graph.region(&[]);
    let mut open: Vec<Open> = Vec::new();
    let mut loops = Vec::new();
    let mut collectives = Vec::new();
    // Jumps can go anywhere, so a divergent one taints the whole function.
    let whole = region;

    for statement in cx.statements(kernel.body) {
        match statement {
            Statement::Instr(instr) => {
                let kind = &cx[instr].kind;
                let reads = kind.operands(cx).iter().flat_map(|&value| cx.read_variables(value));
                let mut inputs: Vec<_> = reads.map(Vertex::Variable).chain([region]).collect();
                if let InstrKind::Funcall(Call { callee: Callee::Primitive(primitive), .. }) = *kind
                {
                    inputs.extend(primitive.is_divergent().then_some(Vertex::Source));
                    collectives
                        .extend(primitive.is_collective().then_some((instr, primitive, region)));
                }
                let outcome = graph.region(&inputs);
                for name in kind.assigned(cx).chain(kind.declared()) {
                    graph.edge(outcome, Vertex::Variable(name));
                }
                match kind {
                    InstrKind::Jump(..) | InstrKind::Goto(_) => graph.edge(outcome, whole),
                    InstrKind::Break | InstrKind::Continue => {
                        loops.last().into_iter().for_each(|&body| graph.edge(outcome, body));
                    }
                    _ if kind.is_terminator() => {
                        open.last_mut().into_iter().for_each(|open| open.returns.push(outcome));
                    }
                    _ if kind.arm(cx, 0).is_some() => {
                        loops.extend(matches!(kind, InstrKind::Loop(_)).then_some(outcome));
                        open.push(Open { outer: region, arms: outcome, returns: Vec::new() });
                    }
                    _ => {}
                }
            }
            Statement::Arm(..) => region = open.last().map_or(region, |open| open.arms),
            Statement::End(instr) => {
                let Some(Open { outer, arms, returns }) = open.pop() else { continue };
                let returned = graph.region(&returns);
                if matches!(cx[instr].kind, InstrKind::Loop(_)) {
                    loops.pop();
                    graph.edge(returned, arms);
                }
                open.last_mut().into_iter().for_each(|open| open.returns.push(returned));
                region = graph.region(&[outer, returned]);
            }
        }
    }

    let divergent = graph.reachable(Vertex::Source);
    let problems = (collectives.into_iter().filter(|(.., region)| divergent.contains(region)))
        .map(|(instr, primitive, _)| (Some(instr), Problem::Divergent(primitive.spelling().0)));
    Violations::check(Violation::all(cx, cdef, problems.collect()).collect())
}

/// An instruction whose bodies are being read.
struct Open {
    outer: Vertex,
    arms: Vertex,
    /// The regions in it that leave the function.
    returns: Vec<Vertex>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Vertex {
    Source,
    Variable(NameId),
    Region(usize),
}

#[derive(Default)]
struct Graph {
    successors: HashMap<Vertex, Vec<Vertex>>,
    regions: usize,
}

impl Graph {
    /// A new region, which is divergent if any of `inputs` is.
    fn region(&mut self, inputs: &[Vertex]) -> Vertex {
        self.regions += 1;
        let region = Vertex::Region(self.regions);
        inputs.iter().for_each(|&input| self.edge(input, region));
        region
    }

    fn edge(&mut self, from: Vertex, to: Vertex) {
        self.successors.entry(from).or_default().push(to);
    }

    fn reachable(&self, start: Vertex) -> HashSet<Vertex> {
        let (mut reached, mut pending) = (HashSet::new(), vec![start]);
        while let Some(vertex) = pending.pop() {
            if reached.insert(vertex) {
                pending.extend(self.successors.get(&vertex).into_iter().flatten());
            }
        }
        reached
    }
}
