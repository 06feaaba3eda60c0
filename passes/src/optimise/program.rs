//! The driver: every body of a module through a plan of steps, callees first.

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};
use jibe_interp::Value as Constant;
use jibe_ir::*;
use jibe_visit::Ir;

use super::facts::Facts;
use super::instances::Instances;
use super::summary::{Source, Summary};
use super::{Effects, Fact, Plan};
use crate::analysis::{CallGraph, Routine, callee_name, solve};
use crate::ssa::{self, Body, Kind};
use crate::{Interface, Optimiser, Watcher};

/// A body gets at most so many steps that change it, in one pass.
const MAX_CHANGES: usize = 200;

/// The module, as the steps see it.
pub(super) struct Program<'a> {
    pub(super) cx: &'a mut Context,
    pub(super) declarations: Declarations,
    pub(super) interface: &'a Interface,
    watcher: Option<Watcher<'a>>,
    pub(super) summaries: HashMap<IdentId, Summary>,
    /// That of a callee that may do anything.
    pub(super) unknown: Summary,
    pub(super) unwritten: HashSet<NameId>,
    /// The `let`s that the host may hold at values of its own, whatever is stored to them.
    pub(super) held: HashSet<NameId>,
    pub(super) constants: HashMap<NameId, Constant>,

    /// Those of the body that the steps are working on, if it has not changed since.
    pub(super) facts: Option<Facts>,

    pub(super) instances: Instances,

    /// The name of each step that changed a body, and how many may.
    changes: Vec<&'static str>,
    limit: u64,
}

/// Runs a plan on a module without `throw` or `try`, with at most `limit` changes, and names them.
pub(crate) fn run<'a>(
    cx: &'a mut Context,
    module: ModuleId,
    optimiser: Optimiser<'a>,
    plan: Plan<'_>,
    limit: u64,
) -> (ModuleId, Vec<&'static str>) {
    let mut program = Program::new(cx, module, optimiser, limit);
    let calls = CallGraph::of(program.cx, module);
    let mut written = HashMap::new();
    for component in in_order_of_need(program.cx, &calls) {
        let is_recursive = calls.graph.is_cyclic(&component);
        let bodies = program.lift_all(&calls, &component, is_recursive);
        for (cdef, mut body) in bodies {
            let definition = program.cx[cdef].kind;
            let changed = program.optimise(definition, &mut body, plan);
            written.extend(program.write_back(cdef, &body, changed).map(|new| (cdef, new)));
            match definition {
                CdefKind::Fundef(function) if program.runs_body(function.name) => {
                    program.finish(function.name, body, is_recursive)
                }
                _ => program.learn_globals(definition, &mut body),
            }
            while let Some(clone) = program.instances.deferred.pop() {
                program.finish_clone(clone);
            }
        }
    }
    let module = if written.is_empty() { module } else { program.assemble(module, &written) };
    (module, program.changes)
}

/// Callees first, and what an initialiser can call before any later initialiser.
fn in_order_of_need(cx: &Context, calls: &CallGraph) -> Vec<Vec<Routine>> {
    let mut first_need = SecondaryMap::with_default(usize::MAX);
    let is_initialiser = |&(_, &cdef): &(Routine, &CdefId)| {
        !matches!(cx[cdef].kind, CdefKind::Fundef(_) | CdefKind::Finish(..))
    };
    for (turn, (initialiser, _)) in calls.routines.iter().filter(is_initialiser).enumerate() {
        let mut pending = vec![initialiser];
        while let Some(routine) = pending.pop() {
            if first_need[routine] == usize::MAX {
                first_need[routine] = turn;
                pending.extend(&calls.graph[routine]);
            }
        }
    }
    let mut components = calls.graph.components();
    components.sort_by_key(|component| first_need[component[0]]);
    components
}

impl<'a> Program<'a> {
    fn new(
        cx: &'a mut Context,
        module: ModuleId,
        Optimiser { interface, watcher }: Optimiser<'a>,
        limit: u64,
    ) -> Self {
        let mut declarations = Declarations::of(cx, module);
        declarations.instantiate(cx, module);
        let all: fixedbitset::FixedBitSet = (0..=declarations.globals.len()).collect();
        let effects =
            Effects { reads: all.clone(), writes: all, is_observable: true, may_fail: true };
        let unknown = Summary { effects, result: Fact::Any, library: None, source: None };
        let (summaries, unwritten, held, constants, facts, instances, changes) = Default::default();
        let mut program = Self {
            cx,
            declarations,
            interface,
            watcher,
            summaries,
            unknown,
            unwritten,
            held,
            constants,
            facts,
            instances,
            changes,
            limit,
        };
        let mut seen = HashSet::new();
        for name in program
            .cx
            .all_instructions(module)
            .filter_map(|instr| callee_name(&program.cx[instr].kind))
        {
            if seen.insert(name)
                && let Some(summary) = program.summary_from_outside(name)
            {
                if let Some(val) =
                    program.declarations.signatures.get(&name).filter(|_| summary.library.is_some())
                {
                    program
                        .instances
                        .externs
                        .entry((val.external_name, val.parameters, val.result))
                        .or_insert(name);
                }
                program.summaries.insert(name, summary);
            }
        }
        program.unwritten = program.find_unwritten(module);
        program.held = program.find_held(module);
        program.count_clones();
        program
    }

    /// The bodies that can be lifted. If they call each other, it also finds their effects.
    fn lift_all(
        &mut self,
        calls: &CallGraph,
        component: &[Routine],
        is_recursive: bool,
    ) -> Vec<(CdefId, Body)> {
        let (mut bodies, mut names) = (Vec::new(), SecondaryMap::new());
        for &routine in component {
            let definition = self.cx[calls.routines[routine]].kind;
            let Some(body) = ssa::lift(self.cx, &self.declarations, definition) else { continue };
            if let CdefKind::Fundef(Function { name, .. }) = definition
                && is_recursive
                && self.runs_body(name)
            {
                let (effects, source) = (
                    Effects { may_fail: true, ..Effects::default() },
                    Source::new(self, body.clone(), true),
                );
                self.summaries.insert(
                    name,
                    Summary { effects, source: Some(source), ..self.unknown.clone() },
                );
                names[routine] = Some(name);
            }
            bodies.push((calls.routines[routine], body));
        }
        if is_recursive {
            let mut callers = HashMap::<Routine, Vec<Routine>>::new();
            for &caller in component {
                calls.graph[caller]
                    .iter()
                    .for_each(|&it| callers.entry(it).or_default().push(caller));
            }
            solve(component, |routine, worklist| {
                let Some(name) = names[routine] else { return };
                let Some(source) = &self.summaries[&name].source else { return };
                let effects = Effects { may_fail: true, ..Effects::of(self, &source.body) };
                if effects != self.summaries[&name].effects {
                    self.summaries.entry(name).and_modify(|summary| summary.effects = effects);
                    callers[&routine].iter().for_each(|&caller| worklist.push(caller));
                }
            });
        }
        bodies
    }

    /// Runs the steps until none has anything to do, and says whether any had.
    pub(super) fn optimise(
        &mut self,
        definition: CdefKind,
        body: &mut Body,
        plan: Plan<'_>,
    ) -> bool {
        self.facts = None;
        // The number of changes that each step last saw.
        let mut seen = vec![usize::MAX; plan.iter().map(|tier| tier.len()).sum()];
        let (mut changes, mut tier, mut first) = (0, 0, 0);
        while let Some(&steps) = plan.get(tier) {
            let before = changes;
            for (step, seen) in steps.iter().zip(&mut seen[first..]) {
                let may_run = changes < MAX_CHANGES && (self.changes.len() as u64) < self.limit;
                if may_run && std::mem::replace(seen, changes) != changes && (step.run)(self, body)
                {
                    changes += 1;
                    self.facts = None;
                    self.changes.push(step.name);
                    self.show(step.name, definition, body);
                }
            }
            (tier, first) =
                if changes == before { (tier + 1, first + steps.len()) } else { (0, 0) };
        }
        changes > 0
    }

    fn show(&mut self, step: &'static str, definition: CdefKind, body: &Body) {
        if let (Some(watcher), CdefKind::Fundef(function)) = (self.watcher, definition)
            && watcher.function == function.name
        {
            let kind = ssa::write(self.cx, &self.declarations, body.clone(), definition);
            let annotations = self.cx.list([]);
            let cdef = self.cx.add(Cdef { kind, annotations });
            (watcher.observe)(self.cx, step, cdef);
        }
    }

    /// The new definition, if a step changed it, or if the trip through SSA saves an operator, a variable or a copy.
    fn write_back(&mut self, cdef: CdefId, body: &Body, changed: bool) -> Option<CdefId> {
        let old = self.cx[cdef];
        (changed || (self.changes.len() as u64) < self.limit).then_some(())?;
        let kind = ssa::write(self.cx, &self.declarations, body.clone(), old.kind);
        let length = |kind: CdefKind| {
            let instrs = kind.body().into_iter().flat_map(|body| self.cx.instructions(body));
            instrs
                .filter(|&it| {
                    self.cx[it].kind.declared().is_some()
                        || !self.cx[it].kind.places(self.cx).is_empty()
                })
                .count()
        };
        (changed || body.is_folded || length(kind) < length(old.kind)).then_some(())?;
        let new = self.cx.add(Cdef { kind, ..old });
        self.changes.extend((!changed).then_some("ssa"));
        (!self.cx.equivalent(cdef, new)).then_some(new)
    }

    /// The facts of the body that the steps are working on. A step that leaves it alone puts them back.
    pub(super) fn take_facts(&mut self, body: &mut Body) -> Facts {
        self.facts.take().unwrap_or_else(|| Facts::of(self, body))
    }

    pub(super) fn result_of(&mut self, function: IdentId, body: &mut Body) -> Fact {
        let (ty, facts) =
            (self.cx[self.declarations.signatures[&function].result], self.take_facts(body));
        let result = facts.result(self.cx, body, ty);
        self.facts = Some(facts);
        if result == Fact::Never { Fact::Any } else { result }
    }

    /// Sums up an optimised function for its callers.
    pub(super) fn finish(&mut self, function: IdentId, mut body: Body, is_recursive: bool) {
        let result = self.result_of(function, &mut body);
        let calls_recursive = body.placed().any(|value| match body[value].kind {
            Kind::Call(callee, _) => {
                self.summary(callee).source.as_ref().is_some_and(|source| source.is_recursive)
            }
            _ => false,
        });
        // Inlining a clone that is not wholly unfolded would peel its recursion again and again.
        let is_recursive = calls_recursive && (is_recursive || self.is_instance(function));
        let (effects, source) = (Effects::of(self, &body), Source::new(self, body, is_recursive));
        let source = Source { can_inline: !is_recursive, ..source };
        self.summaries
            .insert(function, Summary { effects, result, library: None, source: Some(source) });
    }

    fn assemble(&mut self, module: ModuleId, written: &HashMap<CdefId, CdefId>) -> ModuleId {
        let mut added = HashMap::<IdentId, Vec<IdentId>>::new();
        self.instances
            .originals
            .iter()
            .for_each(|(&instance, &original)| added.entry(original).or_default().push(instance));
        let (mut definitions, mut declared, annotations) =
            (Vec::new(), HashSet::new(), self.cx.list([]));
        for &cdef in self.cx[module].clone().iter() {
            definitions.push(written.get(&cdef).copied().unwrap_or(cdef));
            let definition = self.cx[cdef].kind;
            let instances = match definition {
                CdefKind::Val(val) if declared.insert(val.name) => added.get(&val.name),
                CdefKind::Fundef(function) => added.get(&function.name),
                _ => None,
            };
            for kind in instances
                .map_or_else(Vec::new, |instances| self.instances_after(definition, instances))
            {
                definitions.push(self.cx.add(Cdef { kind, annotations }));
            }
        }
        self.cx.list(definitions)
    }

    pub(super) fn bool_type(&mut self) -> CtypId {
        self.cx.add(Ctyp::Bool)
    }
}
