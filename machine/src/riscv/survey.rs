//! Looking through a model by names and signatures, and noting what is used and what is missing.

use jibe_ir::{Context, Ctyp, Declarations, ModuleId, NameKind, Signature};

use crate::{Implemented, Needs};

pub(super) struct Survey<'cx> {
    pub(super) cx: &'cx Context,
    pub(super) declarations: Declarations,
    pub(super) needs: Needs,
    pub(super) missing: Vec<String>,
}

/// A family of types.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Sort {
    Unit,
    Bool,
    Int,
    /// Of a fixed width of at most 64.
    Bits,
    String,
}

impl Sort {
    pub(super) fn of(ty: Ctyp) -> Option<Self> {
        Some(match ty {
            Ctyp::Unit => Self::Unit,
            Ctyp::Bool => Self::Bool,
            Ctyp::Lint | Ctyp::Fint(64) => Self::Int,
            Ctyp::Fbits(1..=64) => Self::Bits,
            Ctyp::String => Self::String,
            _ => return None,
        })
    }
}

impl<'cx> Survey<'cx> {
    pub(super) fn new(cx: &'cx Context, module: ModuleId) -> Self {
        let declarations = Declarations::of(cx, module);
        Self { cx, declarations, needs: Needs::default(), missing: Vec::new() }
    }

    pub(super) fn signatures(&self) -> Vec<Signature> {
        self.declarations.signatures.values().copied().collect()
    }

    pub(super) fn name(&self, val: Signature) -> &'cx str {
        &self.cx[val.name].0
    }

    pub(super) fn has_body(&self, val: Signature) -> bool {
        self.declarations.functions.contains_key(&val.name)
    }

    /// The function of this name, if it takes these parameters.
    pub(super) fn function(&self, name: &str, parameters: &[Sort]) -> Option<Signature> {
        let val = *self.declarations.signatures.get(&self.cx.find_ident(name)?)?;
        let sorts = self.cx[val.parameters].iter().map(|&ty| Sort::of(self.cx[ty]));
        sorts.eq(parameters.iter().copied().map(Some)).then_some(val)
    }

    /// As [`Self::function`], if it also gives this result.
    pub(super) fn typed(&self, name: &str, parameters: &[Sort], result: Sort) -> Option<Signature> {
        self.function(name, parameters).filter(|val| Sort::of(self.cx[val.result]) == Some(result))
    }

    /// The type of a register or a `let`.
    pub(super) fn global(&self, name: &str) -> Option<Ctyp> {
        let kind = NameKind::Source(self.cx.find_ident(name)?);
        let found = self.declarations.globals.iter().find(|(id, _)| self.cx[**id].kind == kind);
        found.map(|(_, &ty)| self.cx[ty])
    }

    /// Whether the model has this function. If so, the platform calls it.
    pub(super) fn calls(&mut self, name: &str, parameters: &[Sort], result: Sort) -> bool {
        let is_there = self.typed(name, parameters, result).is_some();
        self.needs.roots.extend(is_there.then(|| name.to_owned()));
        is_there
    }

    /// The type of this register, if it is of this sort. The platform then reads or writes it.
    pub(super) fn accesses(&mut self, name: &str, sort: Sort) -> Option<Ctyp> {
        let ty = self.global(name).filter(|&ty| Sort::of(ty) == Some(sort))?;
        self.needs.registers.push(name.to_owned());
        Some(ty)
    }

    pub(super) fn implements(&mut self, val: Signature, touches: &[&str]) -> String {
        let function = self.name(val).to_owned();
        let touches = touches.iter().map(|&name| name.to_owned()).collect();
        self.needs.implemented.push(Implemented { function: function.clone(), touches });
        function
    }

    /// Notes `what` as missing unless it was found.
    pub(super) fn require<T>(&mut self, found: Option<T>, what: &str) -> Option<T> {
        if found.is_none() && !self.missing.iter().any(|known| known == what) {
            self.missing.push(what.to_owned());
        }
        found
    }
}
