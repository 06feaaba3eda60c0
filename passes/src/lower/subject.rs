//! A function of a model that is set up, with all that it needs in SSA form.

use hashbrown::{HashMap, HashSet};
use jibe_interp::{Engine, Error, Frame, Library, Meaning, Model, Register, Setup, Value};
use jibe_ir::*;
use jibe_visit::{Action::*, Ir};
use num_bigint::BigUint;

use super::Outcome;
use super::joins::Loops;
use super::symbols::Symbols;
use super::walk::Walk;
use super::words::{Emitter, Flag};
use crate::analysis::callee_name;
use crate::optimise::{self, Plan};
use crate::ssa::{self, Body, Kind};
use crate::tree::{Fresh, define, rewrite_routines, unhide_globals, variables};
use crate::{Interface, Optimiser, remove_unreachable_definitions, sail};

/// The optimiser runs at most so often.
const MAX_TRIPS: usize = 4;

/// How much a function is optimised before it is lowered. Its results are the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Effort {
    /// Not at all.
    None,
    /// Without inlining, so that a message can name each call.
    KeepingCalls,
    /// A decoder tries its patterns one after another.
    WithoutTrees,
    /// As `-O` does.
    #[default]
    Full,
}

/// A function to lower. Each call of it starts from the state that the set-up left.
pub struct Subject {
    model: Model,
    effort: Effort,
    pub(super) signature: Signature,
    pub(super) globals: Vec<Global>,
    indices: HashMap<NameId, usize>,
    /// The name of what a result leaves out.
    pub(super) omitted: IdentId,
    /// The function and what it reaches, with no initialiser.
    module: ModuleId,
    /// The externs and overrides in that.
    outside: HashMap<IdentId, Target>,
    /// Of the optimised module.
    declarations: Declarations,
    inside: HashMap<IdentId, Target>,
    registers: Vec<usize>,
}

pub(super) struct Global {
    pub(super) name: NameId,
    pub(super) register: Register,
    pub(super) ty: Ctyp,
    pub(super) value: Value,
}

/// What a call does.
pub(super) enum Target {
    Body(Body),
    Library(Library, Box<str>),
    Stub(Value),
    /// Nothing that can be lowered, for this reason.
    Unknown(String),
}

impl Subject {
    /// Starts a new model with a set-up, and takes one of its functions.
    pub fn new(
        mut model: Model,
        setup: &Setup,
        function: &str,
        effort: Effort,
    ) -> Result<Self, Error> {
        let signature = model.signature_of(model.find_function(function)?);
        setup.apply(&mut model)?;
        let globals = Vec::from_iter(model.globals()).into_iter().map(|(register, name, ty)| {
            Global { name, register, ty, value: model.world()[register].clone() }
        });
        let globals = Vec::from_iter(globals);
        let indices = globals.iter().enumerate().map(|(index, it)| (it.name, index)).collect();
        let (module, _, cx) = model.module();
        let omitted = cx.ident("_");
        let (outside, declarations, inside, registers) = Default::default();
        let mut this = Self {
            model,
            effort,
            signature,
            globals,
            indices,
            omitted,
            module,
            outside,
            declarations,
            inside,
            registers,
        };
        this.isolate(setup);
        this.prepare();
        Ok(this)
    }

    /// The model, which can [show](Model::show) the values of a lowered function.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// An outcome of the function, on one line. A constructor whose payload is left out stands alone.
    pub fn show(&self, outcome: &Outcome) -> String {
        let show = |value: &Value, ty| match value {
            Value::Union(union) if union.1 == Value::Member(self.omitted) => {
                self.model.show(&Value::Member(union.0), ty)
            }
            _ => self.model.show(value, ty),
        };
        let at =
            |place: &str| if place.is_empty() { String::new() } else { format!(" at {place}") };
        match outcome {
            Outcome::Returned(value) => show(value, self.cx()[self.signature.result]),
            Outcome::Threw { exception, place } => {
                let ty = self.globals[self.implicit(NameKind::CurrentException)].ty;
                format!("throws {}{}", show(exception, ty), at(place))
            }
            Outcome::Failed { failure, place } => format!("{failure}{}", at(place)),
            Outcome::GaveUp(problem) => problem.clone(),
            Outcome::NoInput => "no input".to_owned(),
        }
    }

    /// `decode(%bv32)`.
    pub fn heading(&self) -> String {
        let cx = self.cx();
        let types = cx[self.signature.parameters].iter();
        let types = Vec::from_iter(types.map(|&ty| cx.display(ty).width(usize::MAX).to_string()));
        format!("`{}({})`", cx[self.signature.name].0.escape_debug(), types.join(", "))
    }

    /// The registers that the function can read, each with the value that it has.
    pub fn registers(&self) -> impl Iterator<Item = (String, String)> {
        self.registers.iter().map(|&index| {
            let Global { ty, ref value, .. } = self.globals[index];
            (self.plain_name(index), self.model.show(value, ty))
        })
    }

    /// The arguments that a number stands for, unless it is no input.
    pub fn arguments(&self, input: &BigUint) -> Option<Vec<Value>> {
        let (e, mut symbols) = (Emitter::new(&mut Context::default()), Symbols::default());
        let input =
            Walk::new(&e, &mut symbols, &mut Loops::default(), self).known_input(input).ok()?;
        let (_, arguments) =
            input.arguments.parts().filter(|_| input.is_valid == Flag::Known(true))?;
        arguments.iter().map(|argument| argument.to_value(&symbols, self)).collect()
    }

    /// Those arguments as text: `0x05, true`.
    pub fn show_arguments(&self, input: &BigUint) -> Option<String> {
        let typed =
            self.arguments(input)?.into_iter().zip(self.cx()[self.signature.parameters].iter());
        Some(
            Vec::from_iter(typed.map(|(value, &ty)| self.model.show(&value, self.cx()[ty])))
                .join(", "),
        )
    }
}

/// Making it ready.
impl Subject {
    /// Cuts the module down to the function, and finds what its externs are and which registers it reads.
    fn isolate(&mut self, setup: &Setup) {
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
    fn prepare(&mut self) {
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
            Effort::KeepingCalls => optimise::KEEPING_CALLS,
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

    pub(super) fn keep_calls(&mut self) {
        if self.effort > Effort::KeepingCalls {
            self.effort = Effort::KeepingCalls;
            self.prepare();
        }
    }
}

/// What a walk asks.
impl Subject {
    pub(super) fn cx(&self) -> &Context {
        self.model.context()
    }

    pub(super) fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    pub(super) fn target(&self, name: IdentId) -> Option<&Target> {
        self.outside.get(&name).or_else(|| self.inside.get(&name))
    }

    pub(super) fn result_of(&self, function: IdentId) -> Option<Ctyp> {
        Some(self.cx()[self.declarations.signatures.get(&function)?.result])
    }

    /// Whether a call can change a register, or throw.
    pub(super) fn may_write(&self, function: IdentId) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![function]);
        while let Some(name) = pending.pop() {
            let Some(Target::Body(body)) = self.target(name).filter(|_| seen.insert(name)) else {
                continue;
            };
            for value in body.placed() {
                match body[value].kind {
                    Kind::Store(..) | Kind::StoreThrough(_) => return true,
                    Kind::Call(Callee::Function(name) | Callee::Extern(_, name), _) => {
                        pending.push(name)
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// The verifier has seen that there is such a global.
    pub(super) fn global(&self, name: NameId) -> usize {
        self.indices.get(&name).copied().unwrap_or_default()
    }

    pub(super) fn implicit(&self, kind: NameKind) -> usize {
        self.globals.iter().position(|it| self.cx()[it.name].kind == kind).unwrap_or_default()
    }

    pub(super) fn plain_name(&self, global: usize) -> String {
        self.cx().display(self.globals[global].name).to_string().trim_matches('`').to_owned()
    }

    pub(super) fn global_named(&self, name: &str) -> Option<usize> {
        (0..self.globals.len()).find(|&global| self.plain_name(global) == name)
    }

    pub(super) fn variable(&self, name: NameId) -> String {
        format!("`{}`", self.cx().display(name).to_string().trim_matches('`'))
    }

    /// A clone goes by the name of its original.
    pub(super) fn spelling(&self, function: IdentId) -> String {
        let name = &self.cx()[function].0;
        format!("`{}`", name.split_once("@(").map_or(&**name, |it| it.0).escape_debug())
    }

    /// Where the function starts.
    pub(super) fn entrance(&self) -> Frame {
        let (cx, name) = (self.cx(), self.signature.name);
        let function = self.model.declarations().functions.get(&name);
        let instrs = function.into_iter().flat_map(|function| cx.instructions(function.body));
        let place = cx.describe(instrs.into_iter().find_map(|instr| cx[instr].location));
        Frame { function: self.spelling(name), place }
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
                    && !kind.operands(cx).iter().any(|&it| crate::tree::can_fail(cx, it)) =>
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
