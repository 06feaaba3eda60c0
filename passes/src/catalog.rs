//! The passes by name, and the pipeline of `-O`.

use jibe_ir::{CdefId, Context, IdentId, ModuleId, verify};
use jibe_visit::{Fault, List};

use crate::optimise::{self, EVERYTHING, STEPS, Step};
use crate::{
    Interface, fold_constants, inline_chosen, remove_dead_code, remove_unreachable_definitions,
    sail,
};

/// A pass over a module.
pub type Pass<'a> = jibe_visit::Pass<'a, Context, List<CdefId>>;

/// Such passes by name.
pub type Catalog<'a> = jibe_visit::Catalog<'a, Context, List<CdefId>>;

/// Such passes in order.
pub type Pipeline<'a> = jibe_visit::Pipeline<'a, Context, List<CdefId>>;

/// The name of a pass that needs no [`Interface`], the pass, and its line in the catalog.
pub(crate) type TreePass = (&'static str, fn(&mut Context, ModuleId) -> ModuleId, &'static str);

/// The same for a pass that needs one.
pub(crate) type HostPass =
    (&'static str, fn(&mut Context, ModuleId, &Interface) -> ModuleId, &'static str);

const HOST_PASSES: &[HostPass] = &[
    (
        "inline-all",
        |cx, module, interface| {
            inline_chosen(cx, module, |name| !interface.overridden.contains(&name))
        },
        "expands every call that is not recursive, and keeps the nesting",
    ),
    ("unreachable", remove_unreachable_definitions, "removes the definitions that no root reaches"),
];

const PASSES: &[TreePass] = &[
    ("fold-tree", fold_constants, "folds constants, and keeps the nesting"),
    ("sweep-tree", remove_dead_code, "removes unused locals, and keeps the nesting"),
    ("structure", crate::structure_control_flow, "turns jumps into `if`, `switch` and `loop`"),
    ("to-isla", crate::lower_for_isla, "leaves only what Isla reads and evaluates rightly"),
];

/// A fixpoint is given up after so many rounds. `-O` takes two or three on a real model.
const MAX_ROUNDS: u32 = 32;

/// Sees one function after each step that changes it within a pass, with the name of that step.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    /// The function.
    pub function: IdentId,
    /// It gets the function's definition, which is valid only during the call.
    pub observe: &'a dyn Fn(&Context, &'static str, CdefId),
}

/// Makes the passes for one host.
#[derive(Clone, Copy)]
pub struct Optimiser<'a> {
    /// What the host does.
    pub interface: &'a Interface,
    /// Who looks inside the passes.
    pub watcher: Option<Watcher<'a>>,
}

impl<'a> Optimiser<'a> {
    /// With no watcher.
    pub fn new(interface: &'a Interface) -> Self {
        Self { interface, watcher: None }
    }

    /// Every pass.
    pub fn catalog(self) -> Catalog<'a> {
        let all = (
            self.dataflow("optimise", EVERYTHING.to_vec()),
            "repeats all the steps below, callees first",
        );
        let none = (
            self.dataflow("ssa", Vec::new()),
            "goes into SSA form and out, which propagates copies",
        );
        let steps = STEPS
            .iter()
            .map(|step| (self.dataflow(step.name, vec![std::slice::from_ref(step)]), step.summary));
        let host = HOST_PASSES
            .iter()
            .chain(sail::HOST_PASSES)
            .map(|&(name, run, summary)| (self.for_host(name, run), summary));
        let tree = PASSES
            .iter()
            .chain(sail::PASSES)
            .map(|&(name, run, summary)| (Pass::new(name, run), summary));
        let passes = [all, none].into_iter().chain(steps).chain(host).chain(tree);
        passes.fold(Catalog::default(), |catalog, (pass, summary)| catalog.with(pass, summary))
    }

    /// The passes of `-O`. Running them again changes nothing.
    pub fn passes(self) -> Vec<Pass<'a>> {
        vec![Pass::fixpoint([
            self.for_host("specialize-functions", sail::specialize_functions_for),
            self.for_host("specialize-variants", sail::specialize_variants_for),
            self.for_host("unreachable", remove_unreachable_definitions),
            self.dataflow("optimise", EVERYTHING.to_vec()),
        ])]
    }

    fn for_host(
        self,
        name: &'static str,
        run: fn(&mut Context, ModuleId, &Interface) -> ModuleId,
    ) -> Pass<'a> {
        Pass::new(name, move |cx, module| {
            let result = run(cx, module, self.interface);
            self.recorded(cx, module, result)
        })
    }

    /// Each step that changes a function is one rewrite, for statistics and bisection.
    fn dataflow(self, name: &'static str, plan: Vec<&'static [Step]>) -> Pass<'a> {
        Pass::with_step(name, move |step, module| {
            let (explicit, limit) = (sail::fix_exception(step.cx, module), step.rewrites_left());
            let (result, changes) = optimise::run(step.cx, explicit, self, &plan, limit);
            changes.into_iter().for_each(|change| _ = step.may_rewrite(change));
            Ok(self.recorded(step.cx, module, result))
        })
    }

    fn recorded(self, cx: &mut Context, old: ModuleId, new: ModuleId) -> ModuleId {
        if new == old { old } else { self.interface.record(cx, new) }
    }
}

/// Runs passes on a verified module. Its dumps are readable Jib, and a failure names its function.
/// If `verify_each`, the verifier sees the result of each pass.
pub fn pipeline<'a>(passes: impl IntoIterator<Item = Pass<'a>>, verify_each: bool) -> Pipeline<'a> {
    let pipeline = Pipeline::new(passes)
        .rounds(MAX_ROUNDS)
        .printer(|cx, module| cx.display(module).to_string())
        .functions(|cx, cdef: CdefId| cx[cdef].kind.describe(cx).trim_matches('`').to_owned());
    if !verify_each {
        return pipeline;
    }
    pipeline.verifier(|cx, module| {
        verify(cx, module).map_err(|violations| Fault::at(cx, violations.0[0].cdef, violations))
    })
}
