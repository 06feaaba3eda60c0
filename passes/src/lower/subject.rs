//! A function of a model that is set up, with all that it needs in SSA form.

use hashbrown::{HashMap, HashSet};
use jibe_interp::{Engine, Error, Frame, Library, Model, Register, Setup, Value};
use jibe_ir::*;
use num_bigint::BigUint;

use super::Outcome;
use super::joins::Loops;
use super::symbols::Symbols;
use super::walk::Walk;
use super::words::{Emitter, Flag};
use crate::ssa::{Body, Kind};

/// How much a function is optimised before it is lowered. Its results are the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Effort {
    /// Not at all.
    None,
    /// A decoder tries its patterns one after another.
    WithoutTrees,
    /// As `-O` does.
    #[default]
    Full,
}

/// A function to lower. Each call of it starts from the state that the set-up left.
pub struct Subject {
    pub(super) model: Model,
    pub(super) effort: Effort,
    pub(super) signature: Signature,
    pub(super) globals: Vec<Global>,
    pub(super) indices: HashMap<NameId, usize>,
    /// The name of what a result leaves out.
    pub(super) omitted: IdentId,
    /// `@return`.
    pub(super) result: NameId,
    /// The function and what it reaches, with no initialiser.
    pub(super) module: ModuleId,
    /// The externs and overrides in that.
    pub(super) outside: HashMap<IdentId, Target>,
    /// Of the optimised module.
    pub(super) declarations: Declarations,
    pub(super) inside: HashMap<IdentId, Target>,
    pub(super) registers: Vec<usize>,
}

pub(super) struct Global {
    pub(super) name: NameId,
    pub(super) spelling: String,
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
            let spelling = plain(model.context(), name);
            Global { name, spelling, register, ty, value: model.world()[register].clone() }
        });
        let globals = Vec::from_iter(globals);
        let indices = globals.iter().enumerate().map(|(index, it)| (it.name, index)).collect();
        let (module, _, cx) = model.module();
        let (omitted, result) = (cx.ident("_"), cx.name(NameKind::Return));
        let (outside, declarations, inside, registers) = Default::default();
        let mut this = Self {
            model,
            effort,
            signature,
            globals,
            indices,
            omitted,
            result,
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

    /// The type of the function's result.
    pub fn result_type(&self) -> Ctyp {
        self.cx()[self.signature.result]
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
            let Global { ref spelling, ty, ref value, .. } = self.globals[index];
            (spelling.clone(), self.model.show(value, ty))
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

    pub(super) fn global_named(&self, name: &str) -> Option<usize> {
        self.globals.iter().position(|global| global.spelling == name)
    }

    pub(super) fn variable(&self, name: NameId) -> String {
        match name == self.result {
            true => "the result".to_owned(),
            false => format!("`{}`", plain(self.cx(), name)),
        }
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

fn plain(cx: &Context, name: NameId) -> String {
    cx.display(name).to_string().trim_matches('`').to_owned()
}
