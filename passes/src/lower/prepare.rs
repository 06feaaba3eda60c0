//! From a model to the bodies that a walk of one function needs.

use hashbrown::{HashMap, HashSet};
use jibe_interp::{Library, Meaning, Setup, Value};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir};

use super::subject::{Effort, Global, Subject, Target};
use crate::analysis::callee_name;
use crate::optimise::{self, Plan};
use crate::tree::{Fresh, can_fail, define, rewrite_routines, unhide_globals, variables};
use crate::{Interface, Optimiser, remove_unreachable_definitions, sail, ssa};

/// The optimiser runs at most so often.
const MAX_TRIPS: usize = 4;

impl Subject {
    /// Cuts the module down to the function, and finds what its externs are and which registers it reads.
    pub(super) fn isolate(&mut self, setup: &Setup) {
        let (module, _, cx) = self.model.module();
        let (module, empty) = (sail::fix_exception(cx, module), cx.list([]));
        let kinds = Vec::from_iter(cx[module].iter().map(|&cdef| cx[cdef].kind));
        let mut seen = HashSet::new();
        let mut pending = vec![Callee::Function(self.signature.name)];
        let (functions, mut read) = (Declarations::of(cx, module).functions, HashSet::new());
        while let Some(callee @ (Callee::Function(name) | Callee::Extern(_, name))) = pending.pop()
        {
            if !seen.insert(name) || self.model.declarations().constructors.contains_key(&name) {
                continue;
            }
            if let Some(target) = self.target_outside(callee, name, setup) {
                self.outside.insert(name, target);
                continue;
            }
            let cx = self.model.context();
            for instr in functions.get(&name).into_iter().flat_map(|it| cx.instructions(it.body)) {
                let kind = &cx[instr].kind;
                read.extend(
                    kind.operands(cx).iter().flat_map(|&value| cx.walk(value).ids::<Name>()),
                );
                if let (InstrKind::Funcall(call), Some(_)) = (kind, callee_name(kind)) {
                    pending.push(call.callee);
                }
            }
        }

        let (mut kept, cx) = (Vec::new(), self.model.module().2);
        for kind in kinds {
            match kind {
                CdefKind::Register(name, ty, _) => {
                    self.registers.extend(read.contains(&name).then(|| self.indices[&name]));
                    kept.push(CdefKind::Register(name, ty, empty));
                }
                CdefKind::Let(_, bindings, _) => kept.extend(
                    cx[bindings].iter().map(|&(name, ty)| CdefKind::Register(name, ty, empty)),
                ),
                CdefKind::Type(TypeDef::Abstract(name, ty, _)) => {
                    kept.push(CdefKind::Type(TypeDef::Abstract(name, ty, None)))
                }
                CdefKind::Fundef(Function { name, .. })
                    if !seen.contains(&name) || self.outside.contains_key(&name) => {}
                CdefKind::Val(val) if !seen.contains(&val.name) => {}
                CdefKind::Type(_) | CdefKind::Val(_) | CdefKind::Fundef(_) => kept.push(kind),
                CdefKind::Startup(..) | CdefKind::Finish(..) | CdefKind::Pragma(..) => {}
            }
        }
        let definitions = Vec::from_iter(kept.into_iter().map(|kind| define(cx, kind)));
        self.module = cx.list(definitions);
        self.substitute_constants();
    }

    /// Nothing, if a call runs a body of the module.
    fn target_outside(&mut self, callee: Callee, name: IdentId, setup: &Setup) -> Option<Target> {
        let (cx, val) = (self.cx(), self.model.declarations().signatures.get(&name));
        let string = val.and_then(|val| val.external_name).map(|text| &*cx[text].0);
        let is_stub = setup.stubs.iter().any(|it| *it.0 == *cx[name].0 || Some(&*it.0) == string);
        Some(match self.model.meaning(callee) {
            Meaning::Body(_) => return None,
            Meaning::Library(library, string) => Target::Library(library, string),
            Meaning::Missing(failure) => Target::Unknown(failure.to_string()),
            Meaning::Host(stub) if is_stub && let Ok(value) = stub(self.model.world(), &[]) => {
                Target::Stub(value)
            }
            Meaning::Host(_) => Target::Unknown(format!("{} is the host's", self.spelling(name))),
        })
    }

    /// Puts in the stubs, and the registers that nothing writes, for the optimiser to fold.
    fn substitute_constants(&mut self) {
        let (module, cx) = (self.module, self.model.module().2);
        let mut fresh = Fresh::new(cx, module);
        let module = rewrite_routines(cx, module, |cx, routine, _| {
            fresh.enter([routine]);
            unhide_globals(cx, &mut fresh, routine)
        });
        let (mut written, mut used, mut stores_through) = (HashSet::new(), HashSet::new(), false);
        for kind in cx.all_instructions(module).map(|instr| &cx[instr].kind) {
            written.extend(kind.assigned(cx));
            used.extend(variables(cx, kind));
            stores_through |= kind.places(cx).iter().any(|&place| {
                cx.walk(place).ids::<Clexp>().any(|it| matches!(cx[it], Clexp::Addr(_)))
            });
        }
        let (declarations, mut constants) = (Declarations::of(cx, module), Constants::default());
        for Global { name, ty, value, .. } in &self.globals {
            if used.contains(name) && !written.contains(name) && !stores_through {
                constants
                    .globals
                    .extend(spell(cx, &declarations, value, *ty).map(|it| (*name, it)));
            }
        }
        for (&name, target) in &self.outside {
            if let (Target::Stub(value), Some(val)) = (target, declarations.signatures.get(&name)) {
                let ty = cx[val.result];
                constants.stubs.extend(spell(cx, &declarations, value, ty).map(|it| (name, it)));
            }
        }
        self.module = cx.visit(&mut constants, module);
    }

    /// Optimises the module, and lifts what is left of it.
    pub(super) fn prepare(&mut self) {
        let is_replaced = |target: &Target| !matches!(target, Target::Library(..));
        let replaced = self.outside.iter().filter(|it| is_replaced(it.1)).map(|it| *it.0);
        let interface = Interface {
            roots: Some([self.signature.name].into()),
            overridden: replaced.clone().collect(),
            touches: replaced.map(|name| (name, Vec::new())).collect(),
            ..Interface::default()
        };
        let plan: Plan<'_> = match self.effort {
            Effort::None => &[],
            Effort::WithoutTrees => optimise::WITHOUT_TREES,
            Effort::Full => optimise::EVERYTHING,
        };
        let cx = self.model.module().2;
        let mut module = sail::specialize_functions_for(cx, self.module, &interface);
        for _ in 0..MAX_TRIPS * usize::from(self.effort > Effort::None) {
            let (optimised, changes) =
                optimise::run(cx, module, Optimiser::new(&interface), plan, u64::MAX);
            module = remove_unreachable_definitions(cx, optimised, &interface);
            if changes.is_empty() {
                break;
            }
        }

        self.declarations = Declarations::of(cx, module);
        self.declarations.instantiate(cx, module);
        self.inside.clear();
        for (&name, val) in
            self.declarations.signatures.iter().filter(|it| !self.outside.contains_key(it.0))
        {
            let string = val.external_name.map_or(&*cx[name].0, |text| &*cx[text].0);
            let target = match (self.declarations.functions.get(&name), Library::find(string)) {
                (None, Some(library)) => Target::Library(library, string.into()),
                (function, _) => {
                    let body = function
                        .and_then(|&it| ssa::lift(cx, &self.declarations, CdefKind::Fundef(it)));
                    let problem = || {
                        format!(
                            "`{}` is polymorphic, or has what no model can run",
                            cx[name].0.escape_debug()
                        )
                    };
                    body.map_or_else(|| Target::Unknown(problem()), Target::Body)
                }
            };
            self.inside.insert(name, target);
        }
    }

    /// Goes back to the function as it was written.
    pub(super) fn unoptimise(&mut self) {
        self.effort = Effort::None;
        self.prepare();
    }
}

/// A scalar, or a struct of such, as a literal.
fn spell(cx: &mut Context, declarations: &Declarations, value: &Value, ty: Ctyp) -> Option<CvalId> {
    let Value::Parts(parts) = value else { return value.to_literal(cx, ty) };
    let fields = declarations.fields(cx, ty)?.to_vec();
    let scalar = |(&(name, ty), part): (_, &Value)| Some((name, part.to_literal(cx, cx[ty])?));
    let fields = fields.iter().zip(parts.iter()).map(scalar).collect::<Option<Vec<_>>>()?;
    let record = Cval::Struct(cx.list(fields), cx.add(ty));
    Some(cx.add(record))
}

#[derive(Default)]
struct Constants {
    globals: HashMap<NameId, CvalId>,
    stubs: HashMap<IdentId, CvalId>,
}

impl Visitor for Constants {
    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        let kind = cx[instr].kind;
        match (kind, callee_name(&kind).and_then(|name| self.stubs.get(&name))) {
            (InstrKind::Funcall(call), Some(&value))
                if let Destination::One(place) = call.destination
                    && !kind.operands(cx).iter().any(|&it| can_fail(cx, it)) =>
            {
                ChangeTo(cx.replacement(instr, InstrKind::Copy(place, value)))
            }
            _ => DoChildren,
        }
    }

    fn cval(&mut self, cx: &mut Context, cval: CvalId) -> Action<Self, CvalId> {
        match cx[cval] {
            Cval::Id(name, _) if let Some(&value) = self.globals.get(&name) => ChangeTo(value),
            _ => DoChildren,
        }
    }
}
