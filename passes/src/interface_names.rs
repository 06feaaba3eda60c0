//! From the names that a user gives to an [`Interface`].

use indexmap::IndexSet;
use jibe_interp::{Assumptions, Refusal, START_UP_FUNCTION};
use jibe_ir::*;

use crate::Interface;
use crate::interface::source_ident;

/// An [`Interface`] in decoded names. An extern also goes by its string.
#[derive(Clone, Default, Debug)]
pub struct InterfaceNames {
    /// The functions that the host calls; all of them if there are none.
    pub roots: Vec<String>,
    /// The functions and externs that it replaces.
    pub overridden: Vec<String>,
    /// Registers and `let`s that it leaves alone.
    pub left_alone: Vec<String>,
    /// It also leaves alone all of these, but for the exceptions and what `touches` names.
    pub all_left_alone: Option<Globals>,
    /// Those exceptions.
    pub exceptions: Vec<String>,
    /// Its externs and overrides, each with the only registers that it reads or writes.
    pub touches: Vec<(String, Vec<String>)>,
}

/// A class of globals.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Globals {
    /// The `let`s.
    Lets,
    /// The `let`s and the registers.
    All,
}

/// Why names make no interface for a module.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum InterfaceError {
    /// No function or extern has this name.
    #[error("there is no function {0:?}{1}")]
    UnknownFunction(String, Nearest),
    /// No register or `let` has this name.
    #[error("there is no register or `let` {0:?}{1}")]
    UnknownGlobal(String, Nearest),
    /// The host is said both to use this global and to leave it alone.
    #[error("{0:?} is fixed, so the host cannot also use it")]
    FixedAndUsed(String),
    /// Registers are listed for this function, which is not the host's.
    #[error("{0:?} has a body, which says what it touches unless it is given to `--override`")]
    TouchesOfBody(String),
    /// An earlier optimisation has ruled it out.
    #[error(transparent)]
    Refused(#[from] Refusal),
}

impl InterfaceNames {
    /// The interface for a module. It starts from what is [recorded](Interface::recorded) there.
    pub fn resolve(&self, cx: &mut Context, module: ModuleId) -> Result<Interface, InterfaceError> {
        let mut interface = Interface::recorded(cx, module);
        let names = ModuleNames::of(cx, module);
        let earlier = Assumptions::of(cx, module);

        if !self.roots.is_empty() {
            let mut roots = IndexSet::new();
            for root in &self.roots {
                earlier.iter().try_for_each(|earlier| earlier.check_call(root))?;
                roots.extend(names.functions(root)?);
            }
            roots.extend(names.functions(START_UP_FUNCTION).unwrap_or_default());
            interface.roots = Some(roots);
        }
        for name in &self.overridden {
            for function in names.functions(name)? {
                if let Some(earlier) = &earlier {
                    earlier.check_override(cx, &names.declarations, function)?;
                }
                interface.overridden.insert(function);
            }
        }
        let mut used: Vec<_> = names.globals(&self.exceptions)?;
        for (name, registers) in &self.touches {
            let registers = names.globals(registers)?;
            for function in names.functions(name)? {
                let has_body = names.declarations.functions.contains_key(&function);
                if has_body && !interface.overridden.contains(&function) {
                    return Err(InterfaceError::TouchesOfBody(name.clone()));
                }
                interface.touches.entry(function).or_default().extend(&registers);
            }
        }
        used.extend(interface.touches.values().flatten());

        interface.left_alone.extend(names.globals(&self.left_alone)?);
        if let Some(&both) = used.iter().find(|&name| interface.left_alone.contains(name)) {
            return Err(InterfaceError::FixedAndUsed(cx.display(both).to_string()));
        }
        let class = self.all_left_alone.iter().flat_map(|&class| globals_of(cx, module, class));
        interface.left_alone.extend(class.filter(|name| !used.contains(name)));
        Ok(interface)
    }
}

fn globals_of(cx: &Context, module: ModuleId, class: Globals) -> impl Iterator<Item = NameId> {
    cx[module].iter().flat_map(move |&cdef| match cx[cdef].kind {
        CdefKind::Let(_, bindings, _) => cx[bindings].iter().map(|&(name, _)| name).collect(),
        CdefKind::Register(name, ..) if class == Globals::All => vec![name],
        _ => Vec::new(),
    })
}

struct ModuleNames<'cx> {
    cx: &'cx Context,
    module: ModuleId,
    declarations: Declarations,
}

impl<'cx> ModuleNames<'cx> {
    fn of(cx: &'cx Context, module: ModuleId) -> Self {
        Self { cx, module, declarations: Declarations::of(cx, module) }
    }

    /// The function of this name, and the externs that have this string.
    fn functions(&self, name: &str) -> Result<Vec<IdentId>, InterfaceError> {
        let Self { cx, module, declarations: Declarations { signatures, .. } } = self;
        let is_named = |val: &&Signature| {
            cx[val.name].0 == name || val.external_name.is_some_and(|text| &*cx[text].0 == name)
        };
        let mut found: Vec<_> = signatures.values().filter(is_named).map(|val| val.name).collect();
        if found.is_empty() {
            found.extend(cx.all_instructions(*module).find_map(|instr| match cx[instr].kind {
                InstrKind::Funcall(Call { callee: Callee::Extern(_, undeclared), .. }) => {
                    (cx[undeclared].0 == name).then_some(undeclared)
                }
                _ => None,
            }));
        }
        if found.is_empty() {
            let nearest = Nearest::among(cx, name, signatures.keys().copied());
            return Err(InterfaceError::UnknownFunction(name.to_owned(), nearest));
        }
        Ok(found)
    }

    fn globals(&self, names: &[String]) -> Result<Vec<NameId>, InterfaceError> {
        let cx = self.cx;
        let known = self.declarations.globals.keys();
        let known = known.filter_map(|&global| Some((global, source_ident(cx, global)?)));
        let find = |name: &String| {
            let found = known.clone().find(|&(_, ident)| cx[ident].0 == name);
            found.map(|(global, _)| global).ok_or_else(|| {
                let nearest = Nearest::among(cx, name, known.clone().map(|(_, ident)| ident));
                InterfaceError::UnknownGlobal(name.clone(), nearest)
            })
        };
        names.iter().map(find).collect()
    }
}
