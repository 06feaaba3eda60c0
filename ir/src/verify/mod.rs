//! The verifier. It holds a module to these rules:
//!
//! - A type, function or global is defined once; a `val` may be repeated as it is. Every function
//!   has a `val` with as many parameters, and every named type is defined.
//! - A variable is used only where it is visible, and at the type that it was declared with.
//!   A local does not hide another local.
//! - Operators and primitives get operands that fit. A literal fits its type. Fields, constructors
//!   and enum members belong to their types.
//! - What is stored, passed or returned converts to the type that receives it.
//! - A label is defined once in its function, and every jump has one. `break` and `continue` are
//!   inside a loop. The cases of a `switch` are distinct constants.
//!
//! [`verify_uniformity`] adds the rule for barriers.

mod body;
mod problem;
mod uniformity;
mod value;

use hashbrown::HashSet;
use jibe_visit::{Event, Ir};

use self::body::BodyChecker;
pub use self::problem::{Problem, Violation, Violations};
pub use self::uniformity::verify_uniformity;
use crate::*;

/// Checks a module, and reports everything that is wrong with it.
pub fn verify(cx: &Context, module: ModuleId) -> Result<(), Violations> {
    let declarations = Declarations::of(cx, module);
    let mut checker = ModuleChecker { cx, declarations: &declarations, seen: HashSet::new() };
    let mut violations = Vec::new();
    for &cdef in cx[module].iter() {
        let kind = cx[cdef].kind;
        let of_definition = checker.definition(kind).err().into_iter().chain(checker.types(cdef));
        let of_definition = of_definition.map(|problem| (None, problem));
        let problems = of_definition.chain(BodyChecker::check(cx, &declarations, kind));
        violations
            .extend(problems.map(|(instr, problem)| Violation::new(cx, kind, instr, problem)));
    }
    Violations::check(violations)
}

#[derive(PartialEq, Eq, Hash)]
enum Seen {
    Type(IdentId),
    Function(IdentId),
    Global(NameId),
    CheckedType(CtypId),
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
                self.once(Seen::Type(definition.name()), definition.name())
            }
            CdefKind::Val(val) if self.declarations.signatures.get(&val.name) != Some(&val) => {
                Err(Problem::Redefined(cx.display(val.name).to_string()))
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
        Err(Problem::Redefined(self.cx.display(name).to_string()))
    }

    /// The named types in a definition that nothing defines, each reported once in the module.
    fn types(&mut self, cdef: CdefId) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut walk = self.cx.walk(cdef);
        while let Some(event) = walk.next() {
            let Event::Enter(AnyId::Ctyp(ty)) = event else { continue };
            if !self.seen.insert(Seen::CheckedType(ty)) {
                walk.skip_children();
            } else if !self.is_defined(self.cx[ty]) {
                problems.push(Problem::unknown(self.cx, "type", ty));
            }
        }
        problems
    }

    fn is_defined(&self, ty: Ctyp) -> bool {
        let (Ctyp::Enum(name) | Ctyp::Struct(name, _) | Ctyp::Variant(name, _)) = ty else {
            return true;
        };
        match (ty, self.declarations.types.get(&name).copied()) {
            (Ctyp::Enum(_), Some(TypeDef::Enum(..))) => true,
            (Ctyp::Struct(_, arguments), Some(TypeDef::Struct(_, variables, _)))
            | (Ctyp::Variant(_, arguments), Some(TypeDef::Variant(_, variables, _))) => {
                self.cx[arguments].len() == self.cx[variables].len()
            }
            _ => false,
        }
    }
}
