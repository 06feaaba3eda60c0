//! The rules for instructions.

use std::cell::Cell;

use hashbrown::HashSet;
use indexmap::IndexMap;
use jibe_visit::ListId;
use smallvec::SmallVec;

use super::{MAX_ERRORS, Problem, flow, plain};
use crate::*;

pub(super) struct BodyChecker<'a> {
    pub(super) cx: &'a Context,
    pub(super) declarations: &'a Declarations,
    /// The visible locals, in the order of their declaration.
    locals: IndexMap<NameId, CtypId, hashbrown::DefaultHashBuilder>,
    /// How many locals were visible at the start of each open instruction.
    scopes: Vec<usize>,
    loop_depth: usize,
    labels: HashSet<Label>,
    result: Option<Ctyp>,
    /// A loose type of the current instruction, and the type that is due there.
    loose: Cell<Option<[Ctyp; 2]>>,
}

impl<'a> BodyChecker<'a> {
    /// The first problem of each instruction of a definition.
    pub(super) fn check(
        cx: &'a Context,
        declarations: &'a Declarations,
        definition: CdefKind,
    ) -> Vec<(Option<InstrId>, Problem)> {
        let Some(body) = definition.body() else { return Vec::new() };
        let (locals, scopes, labels, loose) = Default::default();
        let mut checker =
            Self { cx, declarations, locals, scopes, loop_depth: 0, labels, result: None, loose };
        let mut problems = Vec::new();

        if let CdefKind::Fundef(function) = definition {
            let Some(signature) = declarations.signatures.get(&function.name) else {
                return problems;
            };
            checker.result = Some(cx[signature.result]);
            let types = cx[signature.parameters].iter().copied();
            let parameters = cx[function.parameters].iter().copied().zip(types);
            for (name, ty) in
                parameters.chain(function.return_via.map(|name| (name, signature.result)))
            {
                problems.extend(checker.declare(name, ty).err().map(|problem| (None, problem)));
            }
        }
        for instr in cx.instructions(body) {
            if let InstrKind::Label(label) = cx[instr].kind
                && !checker.labels.insert(label)
            {
                problems.push((Some(instr), Problem::Redefined(format!("L{}", label.0))));
            }
        }
        for statement in cx.statements(body) {
            if problems.len() >= MAX_ERRORS
                && problems.last().is_some_and(|(_, problem)| !problem.is_warning())
            {
                break;
            }
            match statement {
                Statement::Instr(instr) => {
                    let error = checker.instruction(cx[instr].kind).err();
                    let problem = error.or(checker.loose.take().map(|types| {
                        let [found, expected] = types.map(|ty| cx.display(ty).to_string());
                        Problem::Loose { expected, found }
                    }));
                    problems.extend(problem.map(|problem| (Some(instr), problem)));
                }
                Statement::Arm(instr, 0) => {
                    checker.scopes.push(checker.locals.len());
                    checker.loop_depth += usize::from(matches!(cx[instr].kind, InstrKind::Loop(_)));
                }
                Statement::Arm(..) => checker.locals.truncate(*checker.scopes.last().unwrap_or(&0)),
                Statement::End(instr) => {
                    checker.locals.truncate(checker.scopes.pop().unwrap_or(0));
                    checker.loop_depth -= usize::from(matches!(cx[instr].kind, InstrKind::Loop(_)));
                }
            }
        }
        if checker.result.is_some()
            && problems.iter().all(|(_, problem)| problem.is_warning())
            && flow::can_run_off_end(cx, body)
        {
            problems.push((None, Problem::RunsOffEnd));
        }
        problems
    }

    fn instruction(&mut self, kind: InstrKind) -> Result<(), Problem> {
        let cx = self.cx;
        match kind {
            InstrKind::Decl(ty, name) => self.declare(name, ty),
            InstrKind::Init(ty, name, init) => {
                let value = match init {
                    Init::Cval(value) => self.store(value, cx[ty]),
                    Init::Static(literal) => self.literal(literal, cx[ty]),
                    Init::JsonKey(_) => self.convert(Ctyp::JsonKey, cx[ty]),
                };
                // Declared even so, or each use would be reported too.
                self.declare(name, ty).and(value)
            }
            InstrKind::Jump(condition, target) => {
                self.store(condition, Ctyp::Bool).and(self.target(target))
            }
            InstrKind::Goto(target) => self.target(target),
            InstrKind::Funcall(call) => self.call(call),
            InstrKind::Copy(place, value) => self.store(value, self.place(place)?),
            InstrKind::Clear(ty, name) | InstrKind::Reset(ty, name) => self.variable(name, cx[ty]),
            InstrKind::Reinit(ty, name, value) => {
                self.variable(name, cx[ty]).and(self.store(value, cx[ty]))
            }
            InstrKind::End(name) => {
                self.variable(name, self.result.ok_or(Problem::OutsideFunction)?)
            }
            InstrKind::Return(value) => {
                self.store(value, self.result.ok_or(Problem::OutsideFunction)?)
            }
            InstrKind::If(condition, ..) => self.store(condition, Ctyp::Bool),
            InstrKind::Throw(exception) => self.value(exception).map(drop),
            InstrKind::Break | InstrKind::Continue if self.loop_depth == 0 => {
                Err(Problem::OutsideLoop)
            }
            InstrKind::Switch(value, cases, _) => self.cases(self.value(value)?, cases),
            InstrKind::Label(_)
            | InstrKind::Undefined(_)
            | InstrKind::Exit(_)
            | InstrKind::Block(_)
            | InstrKind::TryBlock(_)
            | InstrKind::Comment(_)
            | InstrKind::Raw(_)
            | InstrKind::Loop(_)
            | InstrKind::Break
            | InstrKind::Continue => Ok(()),
        }
    }

    fn call(&self, call: Call) -> Result<(), Problem> {
        let cx = self.cx;
        let (mut arguments, mut results) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 1]>::new());
        for &value in cx[call.arguments].iter() {
            arguments.push(self.value(value)?);
        }
        for &place in call.destination.places(cx) {
            results.push(self.place(place)?);
        }
        let result = match call.callee {
            Callee::Function(name) | Callee::Extern(_, name)
                if !self.declarations.signatures.contains_key(&name)
                    && let Some(builtin) = Builtin::named(&cx[name].0) =>
            {
                let fits =
                    matches!(results[..], [result] if builtin.accepts(cx, &arguments, result));
                return if fits {
                    Ok(())
                } else {
                    Err(TypeError::operands(cx, &cx[name].0, &arguments).into())
                };
            }
            Callee::Primitive(primitive) => {
                return self.primitive(primitive, call, &arguments, &results);
            }
            Callee::Extern(result, name) => {
                if let Some(signature) = self.declarations.signatures.get(&name) {
                    let expected = cx[signature.parameters].len();
                    Problem::check_count("arguments", expected, arguments.len())?;
                }
                result
            }
            Callee::Function(name) if self.declarations.constructors.contains_key(&name) => {
                Problem::check_count("arguments", 1, arguments.len())?;
                Problem::check_count("results", 1, results.len())?;
                return self.convert(arguments[0], self.payload(results[0], name)?);
            }
            Callee::Function(name) => {
                let signature = (self.declarations.signatures.get(&name)).ok_or_else(|| {
                    let known = self
                        .declarations
                        .signatures
                        .keys()
                        .chain(self.declarations.constructors.keys());
                    Problem::unknown(cx, "function", name, known.copied())
                })?;
                let parameters = &cx[signature.parameters];
                Problem::check_count("arguments", parameters.len(), arguments.len())?;
                for (&argument, &parameter) in arguments.iter().zip(parameters.iter()) {
                    self.convert(argument, cx[parameter])?;
                    if matches!(
                        (argument, cx[parameter]),
                        (Ctyp::Lint, Ctyp::Fint(_)) | (Ctyp::Lbits, Ctyp::Fbits(_))
                    ) {
                        self.note_loose(argument, cx[parameter]);
                    }
                }
                signature.result
            }
        };
        let returned = match (call.destination, cx[result]) {
            (Destination::Several(_), Ctyp::Tup(elements)) => &cx[elements][..],
            _ => &[result],
        };
        Problem::check_count("results", returned.len(), results.len())?;
        returned.iter().zip(results).try_for_each(|(&from, to)| self.convert(cx[from], to))
    }

    pub(super) fn note_loose(&self, found: Ctyp, expected: Ctyp) {
        self.loose.set(Some([found, expected]));
    }

    fn primitive(
        &self,
        primitive: Primitive,
        call: Call,
        arguments: &[Ctyp],
        results: &[Ctyp],
    ) -> Result<(), Problem> {
        let cx = self.cx;
        if !primitive.accepts(cx, arguments, results) {
            return Err(TypeError::operands(cx, primitive.spelling().0, arguments).into());
        }
        let constants = match primitive {
            Primitive::Classify => &cx[call.arguments][2..],
            Primitive::Assert => &cx[call.arguments][1..],
            _ => &[],
        };
        constants.iter().try_for_each(|&value| self.constant(value).map(drop))
    }

    fn cases(&self, ty: Ctyp, cases: ListId<Case>) -> Result<(), Problem> {
        let mut seen = HashSet::new();
        for &(value, _) in self.cx[cases].iter() {
            self.store(value, ty)?;
            if !seen.insert(self.constant(value)?) {
                return Err(Problem::RepeatedCase(self.cx.display(value).to_string()));
            }
        }
        Ok(())
    }

    fn constant(&self, value: CvalId) -> Result<Literal, Problem> {
        match self.cx[value] {
            Cval::Lit(literal, _) if literal != Literal::Undefined => Ok(literal),
            Cval::Member(member, _) => Ok(Literal::Enum(member)),
            _ => Err(Problem::NotConstant(self.cx.display(value).to_string())),
        }
    }

    fn store(&self, value: CvalId, to: Ctyp) -> Result<(), Problem> {
        self.convert(self.value(value)?, to)
    }

    fn target(&self, label: Label) -> Result<(), Problem> {
        if self.labels.contains(&label) {
            return Ok(());
        }
        Err(Problem::Unknown {
            kind: "jump target",
            name: format!("L{}", label.0),
            nearest: Nearest::default(),
        })
    }

    fn declare(&mut self, name: NameId, ty: CtypId) -> Result<(), Problem> {
        match self.locals.insert(name, ty) {
            Some(_) => Err(Problem::Redefined(plain(self.cx, name))),
            None => Ok(()),
        }
    }

    pub(super) fn unknown_variable(&self, name: NameId) -> Problem {
        let cx = self.cx;
        let source = |name: &NameId| {
            if let NameKind::Source(ident) = cx[*name].kind { Some(ident) } else { None }
        };
        let members = self.declarations.types.values().flat_map(|definition| match *definition {
            TypeDef::Enum(_, members) => &cx[members][..],
            _ => &[],
        });
        // The latest locals are the likeliest.
        let known = self
            .locals
            .keys()
            .rev()
            .take(1000)
            .chain(self.declarations.globals.keys())
            .filter_map(source);
        let nearest = source(&name)
            .map(|ident| Nearest::among(cx, &cx[ident].0, known.chain(members.copied())));
        Problem::Unknown {
            kind: "variable",
            name: plain(cx, name),
            nearest: nearest.unwrap_or_default(),
        }
    }

    /// Checks that `name` is visible and has the type `used_as`.
    pub(super) fn variable(&self, name: NameId, used_as: Ctyp) -> Result<(), Problem> {
        let cx = self.cx;
        let declared = self.locals.get(&name).or_else(|| self.declarations.globals.get(&name));
        let declared = match (declared, cx[name].kind) {
            (Some(&ty), _) => Some(cx[ty]),
            (None, NameKind::Source(_) | NameKind::Generated(_)) => None,
            (None, NameKind::Abstract(ident)) => match self.declarations.types.get(&ident) {
                Some(&TypeDef::Abstract(_, ty, _)) => Some(cx[ty]),
                _ => None,
            },
            (None, NameKind::Return) => self.result,
            (None, NameKind::CurrentException) => {
                matches!(used_as, Ctyp::Variant(..)).then_some(used_as)
            }
            (None, kind) => NameKind::IMPLICIT
                .iter()
                .find(|implicit| implicit.0 == kind)
                .map(|implicit| implicit.1),
        };
        match declared {
            None => Err(self.unknown_variable(name)),
            Some(declared) if declared != used_as => Err(Problem::mismatch(cx, declared, used_as)),
            Some(_) => Ok(()),
        }
    }
}
