//! Holding a host to what the optimiser assumed of it.

use jibe_ir::{Context, Declarations, IdentId};

use crate::{Assumptions, Library, Reach, START_UP_FUNCTION};

/// What a host may not do to an optimised module, since the result could be silently wrong.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Refusal {
    /// Replace this function or pure extern.
    #[error(
        "{0:?} cannot be overridden: this module is optimised, so its calls may be inlined or \
         folded; optimise the original with `--override {name}`",
        name = .0.escape_debug()
    )]
    Override(String),
    /// Read or write this register or `let`.
    #[error(
        "{0:?} cannot be read or set: this module is optimised with it fixed, so it may be folded; \
         optimise the original without `--fixed {name}`, or with `--except {name}`",
        name = .0.escape_debug()
    )]
    Access(String),
    /// Call this function.
    #[error(
        "{0:?} cannot be called: this module is optimised for other functions, so it may be gone \
         or fit only its callers; optimise the original with `--keep {name}`",
        name = .0.escape_debug()
    )]
    Call(String),
}

impl Assumptions {
    /// Whether the host may replace a function or an extern. An extern with an effect, or that
    /// nothing implements, is never folded, so it always may.
    pub fn check_override(
        &self,
        cx: &Context,
        declarations: &Declarations,
        function: IdentId,
    ) -> Result<(), Refusal> {
        let name = &*cx[function].0;
        let external = declarations.signatures.get(&function).and_then(|val| val.external_name);
        let host_name = external.map_or(name, |text| &cx[text].0);
        let is_known = declarations.functions.contains_key(&function)
            || Library::find(host_name).is_some_and(|library| library.reach != Reach::Outside);
        match is_known && !self.overridden.contains(name) {
            true => Err(Refusal::Override(host_name.to_owned())),
            false => Ok(()),
        }
    }

    /// Whether the host may read or write a register or a `let`, or a field of one.
    pub fn check_access(&self, path: &str) -> Result<(), Refusal> {
        let global = path.split('.').next().unwrap_or(path);
        match self.left_alone.contains(global) {
            true => Err(Refusal::Access(global.to_owned())),
            false => Ok(()),
        }
    }

    /// Whether the host may call a function.
    pub fn check_call(&self, function: &str) -> Result<(), Refusal> {
        match &self.roots {
            Some(roots) if !roots.contains(function) && function != START_UP_FUNCTION => {
                Err(Refusal::Call(function.to_owned()))
            }
            _ => Ok(()),
        }
    }
}
