//! What a compiler needs of a model. It takes over the calls of functions, and leaves names,
//! set-up, externs and the wording of errors here.

use jibe_ir::*;
use jibe_kernel::Failure;

use crate::code::FunctionId;
use crate::world::Target;
use crate::{
    Conversion, Entry, Error, HostFunction, Library, Model, Origins, Register, State, Trap, Value,
    externs,
};

/// What a call does.
#[derive(Clone)]
pub enum Meaning {
    /// It runs this function of the module.
    Body(Entry),
    /// It is the extern of Sail's library that has this string.
    Library(Library, Box<str>),
    /// The host has defined it.
    Host(HostFunction),
    /// Nothing implements it.
    Missing(Failure),
}

impl Model {
    /// The module, its index, and its nodes, to which more may be added.
    pub fn module(&mut self) -> (ModuleId, &Declarations, &mut Context) {
        let code = self.code_mut();
        (code.module, &code.declarations, &mut code.cx)
    }

    /// The index of the module.
    pub fn declarations(&self) -> &Declarations {
        &self.code.declarations
    }

    /// Its registers and memory, to read.
    pub fn state_now(&self) -> &dyn State {
        &self.world
    }

    /// Every register and `let`, with those that exceptions use.
    pub fn globals(&self) -> impl Iterator<Item = (Register, NameId, Ctyp)> {
        (0..).zip(&self.code.globals).map(|(index, (&name, &ty))| (Register(index), name, ty))
    }

    /// The types of a function.
    pub fn signature_of(&self, Entry(index): Entry) -> Signature {
        self.code.declarations.signatures[index]
    }

    /// What a call does now. [`Engine::implement`](crate::Engine) and a set-up change that.
    pub fn meaning(&self, callee: Callee) -> Meaning {
        let Some(id) = self.code.callee(callee) else {
            let (Callee::Function(name) | Callee::Extern(_, name)) = callee else {
                return Meaning::Missing(externs::outside_kernel());
            };
            let name = &*self.code.cx[name].0;
            return Meaning::of_library(
                Builtin::named(name).map_or(name, |it| externs::name_of(it)),
            );
        };
        match &self.world.targets[id.0] {
            Target::Routine(_) => Meaning::Body(Entry(id.0)),
            Target::Host(function) => Meaning::Host(function.clone()),
            Target::Native(_) | Target::Missing => Meaning::of_library(self.code.host_name(id)),
        }
    }

    /// What a variable holds before it is written.
    pub fn default_value(&self, ty: Ctyp) -> Result<Value, Failure> {
        self.code.default_value(ty)
    }

    /// What storing a value as another type does, if anything.
    pub fn conversion(&self, from: Ctyp, to: Ctyp) -> Option<Conversion> {
        self.code.conversion(from, to)
    }

    /// Whether a value can be stored through a reference to this register.
    pub fn check_referent(&self, register: Register, value: &Value) -> Result<(), Failure> {
        self.code.check_referent(register, value)
    }

    /// Interprets a call in the midst of a run: an exception that leaves it stays pending.
    pub fn interpret(&mut self, Entry(index): Entry, arguments: &[Value]) -> Result<Value, Trap> {
        let id = FunctionId(index);
        match self.world.targets[index] {
            Target::Routine(routine) => self.run(routine, arguments),
            _ => {
                let result = self.world.call_host(&self.code, id, arguments)?;
                Ok(self.code.result_check(id).map_or(Ok(result.clone()), |it| it.apply(&result))?)
            }
        }
    }

    /// The arguments that a function gets if a host calls it with these.
    pub fn arguments_for<'a>(
        &self,
        Entry(index): Entry,
        arguments: &'a [Value],
    ) -> Result<&'a [Value], Error> {
        let (cx, signature) = (&self.code.cx, &self.code.declarations.signatures[index]);
        let (function, parameters) = (&cx[signature.name].0, &cx[signature.parameters]);
        let takes_unit = matches!(parameters[..], [only] if cx[only] == Ctyp::Unit);
        let arguments = if arguments.is_empty() && takes_unit { &[Value::Unit] } else { arguments };
        self.check_count(function, parameters.len(), arguments.len())?;
        let mut typed = parameters.iter().zip(arguments);
        typed.try_for_each(|(&ty, value)| self.check_type(value, cx[ty])).map(|()| arguments)
    }

    /// Ends a host's call: an exception that is still pending becomes a failure.
    pub fn catch_exception(&mut self) -> Result<(), Trap> {
        if std::mem::replace(&mut self.world[Register::HAVE_EXCEPTION], Value::Bool(false))
            == Value::Bool(false)
        {
            return Ok(());
        }
        let [exception, place] = [Register::CURRENT_EXCEPTION, Register::THROW_LOCATION]
            .map(|register| self.show(&self.world[register], self.code.globals[register.index()]));
        let place = place.trim_matches('"');
        Err(Failure::Other(format!("uncaught exception {exception}, thrown at {place}")).into())
    }

    /// A version of the module in which each instruction has the place that a backtrace gives it.
    pub fn marked(&mut self, module: ModuleId) -> ModuleId {
        if self.code.origins.is_some() {
            return module;
        }
        let code = self.code_mut();
        let (marked, origins) = Origins::mark(&mut code.cx, module);
        code.origins = Some(origins);
        marked
    }

    /// How many calls of the module, as it was before it was optimised, are open at one place.
    pub fn frame_count(&self, definition: CdefKind, at: Option<LocationId>) -> usize {
        self.code.frames(definition, at).count()
    }

    /// Adds those calls at the outer end of a backtrace.
    pub fn unwind(&self, trap: &mut Trap, definition: CdefKind, at: Option<LocationId>) {
        self.code.unwind(trap, definition, at);
    }
}

impl Meaning {
    fn of_library(name: &str) -> Self {
        let found = Library::find(name).map(|library| Self::Library(library, name.into()));
        found.unwrap_or_else(|| Self::Missing(externs::missing(name)))
    }
}
