//! A module that a host program can call into.

use std::sync::Arc;
use std::time::Instant;

use hashbrown::HashSet;
use jibe_ir::*;
use jibe_kernel::Failure;

use crate::code::{Code, FunctionId, RoutineId};
use crate::deadline::Deadline;
use crate::machine::{Machine, Pause};
use crate::observe::Observation;
use crate::world::{Part, Target};
use crate::{
    Assumptions, Engine, Entry, Error, HostFunction, Origins, Refusal, Register, Setup, State,
    Trap, Value, World, externs,
};

/// Start-up ends with a call of this function, if the module has it.
pub const START_UP_FUNCTION: &str = "initialize_registers";

/// A module on the interpreter, with its state.
pub struct Model {
    /// An observed run shares it, so that the observer can have the model meanwhile.
    pub(crate) code: Arc<Code>,
    pub(crate) world: World,
    pub(crate) observation: Observation,
    warnings: Vec<Violation>,
    assumptions: Option<Assumptions>,
    spare_stack: Vec<Value>,
}

impl Model {
    /// Verifies a module. Its registers hold their default values until [`Model::start`].
    pub fn new(cx: Context, module: ModuleId) -> Result<Self, Error> {
        let (warnings, errors): (_, Vec<_>) =
            check(&cx, module).into_iter().partition(Violation::is_warning);
        if !errors.is_empty() {
            return Err(Violations(errors).into());
        }
        let code = Code::new(cx, module);
        Ok(Self {
            world: World::new(&code).map_err(Trap::from)?,
            assumptions: Assumptions::of(&code.cx, module),
            code: Arc::new(code),
            observation: Observation::default(),
            warnings,
            spare_stack: Vec::new(),
        })
    }

    /// For a module that was [marked](Origins::mark) and then optimised: its backtraces are those
    /// that it had before.
    pub fn with_origins(mut self, origins: Origins) -> Self {
        self.code_mut().origins = Some(origins);
        self
    }

    pub(crate) fn code_mut(&mut self) -> &mut Code {
        Arc::get_mut(&mut self.code).expect("only a run shares the code, and it borrows the model")
    }

    /// Makes the interpreter give up with [`Failure::OutOfTime`] soon after this time, for as long as
    /// the caller keeps it.
    pub fn set_deadline(&mut self, time: &Arc<Instant>) {
        self.world.deadline = Deadline::at(time);
    }

    /// What the verifier let pass with a warning.
    pub fn warnings(&self) -> &[Violation] {
        &self.warnings
    }

    /// The nodes of the module, whose names values refer to.
    pub fn context(&self) -> &Context {
        &self.code.cx
    }

    /// Its registers, memory and output streams.
    pub fn world(&mut self) -> &mut World {
        &mut self.world
    }

    /// Adds or overrides the function that has this name, and the externs that have this string.
    /// An optimised module may [refuse](crate::Refusal).
    pub fn define(
        &mut self,
        name: &str,
        function: impl Fn(&mut dyn State, &[Value]) -> Result<Value, Failure> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.implement(name, Arc::new(function))
    }

    /// Runs the bodies of the `let`s and registers in order, and then `initialize_registers`.
    pub fn start(&mut self) -> Result<(), Error> {
        self.start_with(Vec::new())
    }

    /// Starts with these `let`s, or fields of them, held at these values.
    pub(crate) fn start_with(&mut self, pinned: Vec<(Part, Value)>) -> Result<(), Error> {
        let code = &self.code;
        let is_given = |&(name, _): &Binding| {
            pinned
                .iter()
                .any(|(part, _)| part.path.is_empty() && Some(part.register) == code.register(name))
        };
        let initialisers = code.definitions().filter(|&(_, kind)| match kind {
            CdefKind::Fundef(_) | CdefKind::Finish(..) => false,
            // Its body may need an extern that nothing implements.
            CdefKind::Let(_, bindings, _) if !code.cx[bindings].is_empty() => {
                !code.cx[bindings].iter().all(is_given)
            }
            _ => kind.body().is_some(),
        });
        let initialisers = Vec::from_iter(initialisers);
        self.world.pinned = pinned;
        self.world.restore_pinned();
        let result = (initialisers.into_iter()).try_for_each(|(routine, _)| {
            self.run(routine, &[]).and_then(|_| self.catch_exception())
        });
        self.world.pinned.clear();
        result?;
        match self.signature(START_UP_FUNCTION) {
            Ok(_) => self.call(START_UP_FUNCTION, &[]).map(drop),
            Err(_) => Ok(()),
        }
    }

    /// The types of a function.
    pub fn signature(&self, function: &str) -> Result<Signature, Error> {
        Ok(self.code.declarations.signatures[self.function(function)?.0])
    }

    /// The externs that nothing implements and that a call of `roots`, or start-up, can reach.
    /// Without roots, every function is one.
    pub fn missing_externs(&self, roots: &[&str]) -> Result<Vec<&str>, Error> {
        let Code { cx, declarations, .. } = &*self.code;
        let roots: HashSet<_> = roots
            .iter()
            .map(|root| Ok(self.signature(root)?.name))
            .collect::<Result<_, Error>>()?;
        let is_root = |kind| !matches!(kind, CdefKind::Fundef(function) if !roots.is_empty() && !roots.contains(&function.name));
        let mut pending: Vec<_> = self
            .code
            .definitions()
            .filter(|&(_, kind)| is_root(kind))
            .filter_map(|(_, kind)| kind.body())
            .collect();
        let (mut seen, mut missing) = (HashSet::new(), Vec::new());
        while let Some(body) = pending.pop() {
            for instr in cx.instructions(body) {
                let InstrKind::Funcall(call) = cx[instr].kind else { continue };
                let Some(id) = self.code.callee(call.callee).filter(|id| seen.insert(id.0)) else {
                    continue;
                };
                match self.world.targets[id.0] {
                    Target::Missing => missing.push(self.code.host_name(id)),
                    Target::Routine(_) if !roots.is_empty() => pending.extend(
                        declarations
                            .functions
                            .get(&self.code.heading(id).0)
                            .map(|function| function.body),
                    ),
                    _ => {}
                }
            }
        }
        missing.sort_unstable();
        missing.dedup();
        Ok(missing)
    }

    pub(crate) fn run(&mut self, routine: RoutineId, arguments: &[Value]) -> Result<Value, Trap> {
        if let Some(mut observer) = self.observation.observer.take() {
            let result = self.run_observed(&mut *observer, routine, arguments);
            self.observation.observer = Some(observer);
            return result;
        }
        let stack = std::mem::take(&mut self.spare_stack);
        self.world.deadline.tick()?;
        let mut machine = Machine::new(&self.code, routine, arguments, stack)?;
        let value = match machine.run(&mut self.world) {
            Ok(Pause::Returned(value)) => value,
            Ok(Pause::Request(_)) => return Err(machine.trap(externs::outside_kernel())),
            Err(failure) => return Err(machine.trap(failure)),
        };
        self.spare_stack = machine.into_stack();
        Ok(value)
    }

    fn function(&self, name: &str) -> Result<FunctionId, Error> {
        let Code { cx, declarations, .. } = &*self.code;
        let nearest = || Nearest::among(cx, name, declarations.signatures.keys().copied());
        let found = cx.find_ident(name).and_then(|name| self.code.function(name));
        found.ok_or_else(|| Error::UnknownFunction(name.to_owned(), nearest()))
    }

    pub(crate) fn may_have_lost_functions(&self) -> bool {
        self.assumptions.as_ref().is_some_and(|assumed| assumed.roots.is_some())
    }

    /// What [`Model::define`] replaces for this name, if the host may.
    pub(crate) fn overridable(&self, name: &str) -> Result<Vec<FunctionId>, Error> {
        let Code { cx, declarations, .. } = &*self.code;
        let found = self.functions_named(name).map_err(|error| match error {
            Error::UnknownFunction(name, near)
                if self.may_have_lost_functions() && near.0.is_empty() =>
            {
                Refusal::Override(name).into()
            }
            other => other,
        })?;
        if let Some(assumed) = &self.assumptions {
            let mut names = found.iter().map(|&id| self.code.heading(id).0);
            names.try_for_each(|name| assumed.check_override(cx, declarations, name))?;
        }
        Ok(found)
    }

    pub(crate) fn functions_named(&self, name: &str) -> Result<Vec<FunctionId>, Error> {
        let (all, own) = (self.code.functions(), self.function(name));
        let found: Vec<_> =
            all.filter(|&id| own == Ok(id) || self.code.host_name(id) == name).collect();
        if found.is_empty() { own.map(|id| vec![id]) } else { Ok(found) }
    }

    /// What a path such as `mstatus.bits` names.
    pub fn part(&self, path: &str) -> Result<Part, Error> {
        self.assumptions.iter().try_for_each(|assumed| assumed.check_access(path))?;
        let Code { cx, declarations, globals, .. } = &*self.code;
        let source = |&name: &NameId| {
            if let NameKind::Source(ident) = cx[name].kind { Some(ident) } else { None }
        };
        let unknown = |name: &str, known: &mut dyn Iterator<Item = IdentId>| {
            Error::UnknownRegister(path.to_owned(), Nearest::among(cx, name, known))
        };
        let mut names = path.split('.');
        let first = names.next().unwrap_or_default();
        let index = (globals
            .keys()
            .position(|name| source(name).is_some_and(|ident| &*cx[ident].0 == first)))
        .ok_or_else(|| unknown(first, &mut globals.keys().filter_map(source)))?;
        names.try_fold(
            Part { register: Register(index as u32), path: Vec::new(), ty: globals[index] },
            |mut part, name| {
                let fields = declarations.fields(cx, part.ty).unwrap_or_default();
                let index = (fields.iter().position(|field| &*cx[field.0].0 == name))
                    .ok_or_else(|| unknown(name, &mut fields.iter().map(|field| field.0)))?;
                part.path.push(index);
                Ok(Part { ty: cx[fields[index].1], ..part })
            },
        )
    }
}

impl Engine for Model {
    fn find_function(&self, name: &str) -> Result<Entry, Error> {
        self.assumptions.iter().try_for_each(|assumed| assumed.check_call(name))?;
        Ok(Entry(self.function(name)?.0))
    }

    fn model(&self) -> &Model {
        self
    }

    fn enter(&mut self, function: Entry, arguments: &[Value]) -> Result<Value, Error> {
        let result = self.interpret(function, self.arguments_for(function, arguments)?)?;
        Ok(self.catch_exception().map(|()| result)?)
    }

    fn register(&self, path: &str) -> Result<Value, Error> {
        let part = self.part(path)?;
        Ok(part.within(self.world.get(part.register)))
    }

    fn set_register(&mut self, path: &str, value: Value) -> Result<(), Error> {
        let part = self.part(path)?;
        self.check_type(&value, part.ty).map(|()| self.world.write(&part, value))
    }

    fn find_register(&self, name: &str) -> Result<Register, Error> {
        Ok(self.part(name)?.register)
    }

    fn state(&mut self) -> &mut dyn State {
        &mut self.world
    }

    fn implement(&mut self, name: &str, function: HostFunction) -> Result<(), Error> {
        for id in self.overridable(name)? {
            self.world.targets[id.0] = Target::Host(function.clone());
        }
        Ok(())
    }

    fn begin_setup(&mut self, setup: &Setup) -> Result<(), Error> {
        setup.begin(self)
    }

    fn finish_setup(&mut self, setup: &Setup) -> Result<(), Error> {
        setup.finish(self)
    }
}

impl Model {
    pub(crate) fn check_count(
        &self,
        function: &str,
        expected: usize,
        found: usize,
    ) -> Result<(), Error> {
        if expected == found {
            Ok(())
        } else {
            Err(Error::BadValue(format!(
                "{function:?} takes {expected} arguments, and was given {found}"
            )))
        }
    }

    /// Only the outermost level; a wrong part fails where it is used.
    pub(crate) fn check_type(&self, value: &Value, ty: Ctyp) -> Result<(), Error> {
        let fits = match (value, self.code.default_value(ty).map_err(Trap::from)?) {
            (Value::Bits(width, _) | Value::WideBits(width, _), _) => {
                ty == Ctyp::Float(*width)
                    || (ty.is_bits() && self.code.fits(value, Ctyp::Lbits, ty))
            }
            (Value::Int(_) | Value::BigInt(_), _) => {
                ty.is_int() && self.code.fits(value, Ctyp::Lint, ty)
            }
            (_, default) => {
                std::mem::discriminant(value) == std::mem::discriminant(&default)
                    || matches!(ty, Ctyp::Ref(_))
            }
        };
        if fits || matches!(ty, Ctyp::Poly(_)) {
            Ok(())
        } else {
            Err(Error::BadValue(format!("{value:?} is no {}", self.code.cx.display(ty))))
        }
    }
}
