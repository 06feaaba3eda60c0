//! The passes by name, and the pipeline of `-O`.

use jibe_ir::{CdefId, Context, IdentId, ModuleId, verify};
use jibe_visit::{Fault, List};

use crate::{Interface, fold_constants, inline_chosen, remove_dead_code, sail};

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

const HOST_PASSES: &[HostPass] = &[(
    "inline-all",
    |cx, module, interface| inline_chosen(cx, module, |name| !interface.overridden.contains(&name)),
    "expands every call that is not recursive, and keeps the nesting",
)];

const PASSES: &[TreePass] = &[
    ("fold-tree", fold_constants, "folds constants, and keeps the nesting"),
    ("sweep-tree", remove_dead_code, "removes unused locals, and keeps the nesting"),
    ("structure", crate::structure_control_flow, "turns jumps into `if`, `switch` and `loop`"),
    ("to-isla", crate::lower_for_isla, "leaves only what Isla reads and evaluates rightly"),
];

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
        let tree = PASSES.iter().chain(sail::PASSES);
        let catalog = tree.fold(Catalog::default(), |catalog, &(name, run, summary)| {
            catalog.with(Pass::new(name, run), summary)
        });
        HOST_PASSES.iter().chain(sail::HOST_PASSES).fold(
            catalog,
            |catalog, &(name, run, summary)| {
                catalog.with(
                    Pass::new(name, move |cx, module| run(cx, module, self.interface)),
                    summary,
                )
            },
        )
    }

    /// The passes of `-O`. Running them again changes nothing.
    pub fn passes(self) -> Vec<Pass<'a>> {
        vec![Pass::fixpoint([
            Pass::new("fold-tree", fold_constants),
            Pass::new("sweep-tree", remove_dead_code),
        ])]
    }
}

/// Runs passes on a verified module. Its dumps are readable Jib, and a failure names its function.
/// If `verify_each`, the verifier sees the result of each pass.
pub fn pipeline<'a>(passes: impl IntoIterator<Item = Pass<'a>>, verify_each: bool) -> Pipeline<'a> {
    let pipeline = Pipeline::new(passes)
        .printer(|cx, module| cx.display(module).to_string())
        .functions(|cx, cdef: CdefId| cx[cdef].kind.describe(cx).trim_matches('`').to_owned());
    if !verify_each {
        return pipeline;
    }
    pipeline.verifier(|cx, module| {
        verify(cx, module).map_err(|violations| Fault::at(cx, violations.0[0].cdef, violations))
    })
}
