//! The verifier. It holds a module to these rules:
//!
//! - A type, function or global is defined once; a `val` may be repeated as it is. Every function
//!   has a `val` with as many parameters, and every named type is defined.
//! - Enum members and constructors are unique in the module. No type contains itself.
//! - A variable is used only where it is visible, and at the type that it was declared with.
//!   A local does not hide another local.
//! - Operators and primitives get operands that fit. A literal fits its type. Fields, constructors
//!   and enum members belong to their types.
//! - What is stored, passed or returned converts to the type that receives it.
//! - A label is defined once in its function, and every jump has one. `break` and `continue` are
//!   inside a loop. The cases of a `switch` are distinct constants. No function runs off its end.
//!
//! [`verify_uniformity`] adds the rule for barriers.

mod body;
mod flow;
mod nesting;
mod problem;
mod uniformity;
mod value;

use hashbrown::HashSet;
use jibe_visit::{Event, Ir};

use self::body::BodyChecker;
pub(crate) use self::problem::plain;
pub use self::problem::{Nearest, Problem, Violation, Violations};
pub use self::uniformity::verify_uniformity;
use crate::*;

/// Checks a module, and reports every error in it.
pub fn verify(cx: &Context, module: ModuleId) -> Result<(), Violations> {
    Violations::check(check(cx, module))
}

/// The errors and the warnings of a module, in its order. It stops after a thousand.
pub fn check(cx: &Context, module: ModuleId) -> Vec<Violation> {
    let declarations = Declarations::of(cx, module);
    let mut checker = ModuleChecker { cx, declarations: &declarations, seen: HashSet::new() };
    let (mut violations, mut errors) = (Vec::new(), 0);
    let mut nested = nesting::check(cx, &declarations);
    for &cdef in cx[module].iter() {
        let kind = cx[cdef].kind;
        let mut problems: Vec<_> =
            checker.definition(kind).err().into_iter().map(|problem| (None, problem)).collect();
        if let CdefKind::Type(definition) = kind {
            problems.extend(nested.remove(&definition.name()).map(|problem| (None, problem)));
        }
        checker.types(cdef, &mut problems);
        problems.extend(BodyChecker::check(cx, &declarations, kind));
        errors += problems.iter().filter(|(_, problem)| !problem.is_warning()).count();
        violations.extend(Violation::all(cx, cdef, problems));
        if errors >= MAX_ERRORS {
            break;
        }
    }
    violations
}

/// Looking for near misses is slow, and nobody reads more.
const MAX_ERRORS: usize = 1000;

#[derive(PartialEq, Eq, Hash)]
enum Seen {
    Type(IdentId),
    Function(IdentId),
    Global(NameId),
    Field(IdentId, IdentId),
    Member(IdentId),
    Constructor(IdentId),
    DefinedType(CtypId),
}

struct ModuleChecker<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    seen: HashSet<Seen>,
}

impl ModuleChecker<'_> {
    fn definition(&mut self, kind: CdefKind) -> Result<(), Problem> {
        let cx = self.cx;
        match kind {
            CdefKind::Register(name, ..) => self.once(Seen::Global(name), name),
            CdefKind::Let(_, bindings, _) => {
                cx[bindings].iter().try_for_each(|&(name, _)| self.once(Seen::Global(name), name))
            }
            CdefKind::Type(definition) => {
                self.once(Seen::Type(definition.name()), definition.name())?;
                match definition {
                    TypeDef::Enum(_, members) => {
                        cx[members].iter().try_for_each(|&name| self.once(Seen::Member(name), name))
                    }
                    TypeDef::Struct(record, _, fields) => (cx[fields].iter())
                        .try_for_each(|&(name, _)| self.once(Seen::Field(record, name), name)),
                    TypeDef::Variant(.., constructors) => (cx[constructors].iter())
                        .try_for_each(|&(name, _)| self.once(Seen::Constructor(name), name)),
                    TypeDef::Abbrev(..) | TypeDef::Abstract(..) => Ok(()),
                }
            }
            CdefKind::Val(val) if self.declarations.signatures.get(&val.name) != Some(&val) => {
                Err(Problem::Redefined(plain(cx, val.name)))
            }
            CdefKind::Fundef(Function { name, parameters, .. }) => {
                self.once(Seen::Function(name), name)?;
                let signature =
                    self.declarations.signatures.get(&name).ok_or(Problem::NoSignature)?;
                Problem::check_count(
                    "parameters",
                    cx[signature.parameters].len(),
                    cx[parameters].len(),
                )
            }
            _ => Ok(()),
        }
    }

    fn once(&mut self, definition: Seen, name: impl Into<Printable>) -> Result<(), Problem> {
        if self.seen.insert(definition) {
            return Ok(());
        }
        Err(Problem::Redefined(plain(self.cx, name)))
    }

    /// Reports the named types that nothing defines, where a definition or a local declares one.
    fn types(&mut self, cdef: CdefId, problems: &mut Vec<(Option<InstrId>, Problem)>) {
        let cx = self.cx;
        let mut walk = cx.walk(cdef);
        while let Some(event) = walk.next() {
            let Event::Enter(id) = event else { continue };
            if let Some(ty) = cx.downcast(id) {
                problems.extend(self.ctyp(ty).map(|problem| (None, problem)));
            } else if cx.downcast::<jibe_visit::List<InstrId>>(id).is_none() {
                continue;
            }
            walk.skip_children();
        }
        for instr in cx[cdef].kind.body().into_iter().flat_map(|body| cx.instructions(body)) {
            if let InstrKind::Decl(ty, _) | InstrKind::Init(ty, ..) = cx[instr].kind {
                problems.extend(self.ctyp(ty).map(|problem| (Some(instr), problem)));
            }
        }
    }

    fn ctyp(&mut self, ty: CtypId) -> Option<Problem> {
        if self.seen.contains(&Seen::DefinedType(ty)) {
            return None;
        }
        let (cx, known) = (self.cx, self.declarations.types.keys().copied());
        let undefined = cx.walk(ty).ids::<Ctyp>().find_map(|part| self.undefined_name(cx[part]));
        self.seen.extend(undefined.is_none().then_some(Seen::DefinedType(ty)));
        undefined.map(|name| Problem::unknown(cx, "type", name, known))
    }

    fn undefined_name(&self, ty: Ctyp) -> Option<IdentId> {
        let (Ctyp::Enum(name) | Ctyp::Struct(name, _) | Ctyp::Variant(name, _)) = ty else {
            return None;
        };
        let is_defined = match (ty, self.declarations.types.get(&name).copied()) {
            (Ctyp::Enum(_), Some(TypeDef::Enum(..))) => true,
            (Ctyp::Struct(_, arguments), Some(TypeDef::Struct(_, variables, _)))
            | (Ctyp::Variant(_, arguments), Some(TypeDef::Variant(_, variables, _))) => {
                self.cx[arguments].len() == self.cx[variables].len()
            }
            _ => false,
        };
        (!is_defined).then_some(name)
    }
}
