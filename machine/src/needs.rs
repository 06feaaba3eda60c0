//! What a platform does with a model, as data, and the changes to the module that follow.

use jibe_interp::{Assumptions, Error, Setup, Value};
use jibe_ir::*;
use jibe_visit::Ir;

/// A platform's use of a model, in the model's own decoded names.
#[derive(Clone, Default, Debug)]
pub struct Needs {
    /// The functions that it calls.
    pub roots: Vec<String>,
    /// The registers and `let`s that it reads or writes between calls.
    pub registers: Vec<String>,
    /// The functions and externs that it implements.
    pub implemented: Vec<Implemented>,
    /// Its settings.
    pub constants: Vec<Constant>,
    /// Readable Jib to add to the model, whose names it may use.
    pub definitions: String,
    /// The functions that must go on past their `exit()`, which only cuts a symbolic run short.
    pub exits_ignored_in: Vec<String>,
}

/// A function of the model that the platform implements.
#[derive(Clone, Debug)]
pub struct Implemented {
    /// Its name.
    pub function: String,
    /// The only registers that it reads or writes.
    pub touches: Vec<String>,
}

/// A function of the model that always gives one value.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its name.
    pub function: String,
    /// A value without parts.
    pub value: Value,
    /// The register that its own body reads. To set that register is to stub the function.
    pub register: Option<String>,
}

impl Needs {
    /// The module to make an engine of. Each constant becomes a body, which an optimiser can fold,
    /// and each implemented function loses its own. An optimised module may refuse.
    pub fn adapt(&self, cx: &mut Context, module: ModuleId) -> Result<ModuleId, Error> {
        let declarations = Declarations::of(cx, module);
        let assumptions = Assumptions::of(cx, module);
        let replaceable = |name: &String| {
            let found = cx.find_ident(name).and_then(|name| declarations.signatures.get(&name));
            let val = found.ok_or_else(|| {
                let nearest = Nearest::among(cx, name, declarations.signatures.keys().copied());
                Error::UnknownFunction(name.clone(), nearest)
            })?;
            assumptions.iter().try_for_each(|it| it.check_override(cx, &declarations, val.name))?;
            Ok(*val)
        };
        let names = self.constants.iter().map(|constant| &constant.function);
        let names = names.chain(self.implemented.iter().map(|it| &it.function));
        let replaced = names.map(replaceable).collect::<Result<Vec<Signature>, Error>>()?;

        let (originals, mut definitions) = (cx[module].to_vec(), Vec::new());
        for id in originals {
            let cdef = cx[id];
            match cdef.kind {
                CdefKind::Fundef(it) if replaced.iter().any(|val| val.name == it.name) => {}
                CdefKind::Fundef(it) if self.ignores_exits_in(&cx[it.name].0) => {
                    let kind = cdef.kind.with_body(without_exits(cx, it.body));
                    definitions.push(cx.add(Cdef { kind, ..cdef }));
                }
                _ => definitions.push(id),
            }
        }
        for (constant, &val) in self.constants.iter().zip(&replaced) {
            definitions.push(constant.definition(cx, val)?);
        }
        let adapted = cx.list(definitions);
        if self.definitions.is_empty() {
            return Ok(adapted);
        }
        let unfit = |why| Error::BadValue(format!("in the platform's definitions: {why}"));
        Ok(parse_beside(cx, adapted, &self.definitions).map_err(unfit)?.module)
    }

    /// A user's set-up, with a stub for each setting of a [register](Constant::register) that a
    /// constant has replaced.
    pub fn setup_from(&self, setup: &Setup) -> Setup {
        let implied = setup.settings.iter().filter_map(|(name, value)| {
            let constant = self.constants.iter().find(|it| it.register.as_ref() == Some(name))?;
            Some((constant.function.clone(), value.clone()))
        });
        Setup { stubs: implied.chain(setup.stubs.iter().cloned()).collect(), ..setup.clone() }
    }

    fn ignores_exits_in(&self, function: &str) -> bool {
        self.exits_ignored_in.iter().any(|name| name == function)
    }
}

impl Constant {
    fn definition(&self, cx: &mut Context, val: Signature) -> Result<CdefId, Error> {
        let Self { function, value, .. } = self;
        let literal = value.to_literal(cx, cx[val.result]).ok_or_else(|| {
            Error::BadValue(format!("for {function:?}: {value:?} has no literal"))
        })?;
        let returns = cx.add(Instr { kind: InstrKind::Return(literal), location: None });
        let parameters =
            (0..cx[val.parameters].len()).map(|n| cx.source_name(&format!("unused#{n}")));
        let parameters = Vec::from_iter(parameters);
        let (parameters, body) = (cx.list(parameters), cx.list([returns]));
        let kind =
            CdefKind::Fundef(Function { name: val.name, return_via: None, parameters, body });
        let annotations = cx.list([]);
        Ok(cx.add(Cdef { kind, annotations }))
    }
}

/// Sail's bodies are flat, so this looks at no nested instruction.
fn without_exits(cx: &mut Context, body: BodyId) -> BodyId {
    let is_exit = |instr: InstrId| match cx[instr].kind {
        InstrKind::Exit(reason) => &*cx[reason].0 == "explicit",
        InstrKind::Funcall(Call {
            callee: Callee::Function(name) | Callee::Extern(_, name),
            ..
        }) => Builtin::named(&cx[name].0) == Some(Builtin::Exit),
        _ => false,
    };
    let kept = Vec::from_iter(cx[body].iter().copied().filter(|&instr| !is_exit(instr)));
    cx.list(kept)
}
