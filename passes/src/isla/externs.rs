//! The `val`s of the library's externs, as Isla needs them.

use hashbrown::{HashMap, HashSet};
use jibe_interp::{Assumptions, Library};
use jibe_ir::*;
use jibe_visit::{Ir, ListId};

use crate::tree::*;

/// The string, the parameters and the result.
type Key = (TextId, ListId<CtypId>, CtypId);

pub(super) struct Externs {
    idents: FreshIdents,
    known: HashMap<Key, Signature>,
    /// Those that were declared with a `%i64` where Isla takes or gives a `%i`, as they will be.
    pub(super) widened: HashMap<IdentId, Signature>,
    /// What each routine has asked for.
    wanted: Vec<Vec<Signature>>,
}

impl Externs {
    pub(super) fn of(cx: &mut Context, module: ModuleId, declarations: &Declarations) -> Self {
        let (known, widened, wanted) = Default::default();
        let mut this = Self { idents: FreshIdents::new(declarations), known, widened, wanted };
        for &cdef in cx[module].clone().iter() {
            let CdefKind::Val(signature @ Signature { name, external_name, .. }) = cx[cdef].kind
            else {
                continue;
            };
            let is_plain =
                cx[cx[cdef].annotations].is_empty() && !declarations.functions.contains_key(&name);
            let Some(external) =
                external_name.filter(|&it| is_plain && Library::find(&cx[it].0).is_some())
            else {
                continue;
            };
            let wide = with_unbounded_integers(cx, external, signature);
            this.widened.extend((wide != signature).then_some((name, wide)));
            this.known.entry((external, wide.parameters, wide.result)).or_insert(wide);
        }
        this
    }

    pub(super) fn enter_routine(&mut self) {
        self.wanted.push(Vec::new());
    }

    /// The name to call this extern by.
    pub(super) fn name(
        &mut self,
        cx: &mut Context,
        external: &str,
        parameters: &[Ctyp],
        result: Ctyp,
    ) -> IdentId {
        let parameters = Vec::from_iter(parameters.iter().map(|&ty| cx.add(ty)));
        let key @ (text, parameters, result) =
            (cx.text(external), cx.list(parameters), cx.add(result));
        let signature = *self.known.entry(key).or_insert_with(|| {
            let (name, type_variables) = (self.idents.like(cx, external), cx.list([]));
            Signature { name, type_variables, parameters, result, external_name: Some(text) }
        });
        self.wanted.last_mut().into_iter().for_each(|wanted| wanted.push(signature));
        signature.name
    }

    /// An extern that now stands for an operator is no longer the host's to replace.
    fn revoke_overrides(&self, cx: &mut Context, module: ModuleId) -> ModuleId {
        let Some(mut assumed) = Assumptions::of(cx, module) else { return module };
        self.wanted
            .iter()
            .flatten()
            .for_each(|val| _ = assumed.overridden.remove(&*cx[val.name].0));
        assumed.record(cx, module)
    }

    /// Puts each `val` that was asked for before its first use.
    pub(super) fn define(self, cx: &mut Context, module: ModuleId) -> ModuleId {
        let module = self.revoke_overrides(cx, module);
        let (mut cdefs, mut seen, mut wanted) =
            (Vec::new(), HashSet::new(), self.wanted.into_iter());
        for mut cdef in cx[module].clone().iter().copied() {
            if let CdefKind::Val(signature) = cx[cdef].kind {
                seen.insert(signature.name);
                let wide = self.widened.get(&signature.name).copied().unwrap_or(signature);
                cdef = with_kind(cx, cdef, CdefKind::Val(wide));
            } else if cx[cdef].kind.body().is_some() {
                let missing = wanted.next().into_iter().flatten().filter(|it| seen.insert(it.name));
                cdefs.extend(missing.map(|signature| define(cx, CdefKind::Val(signature))));
            }
            cdefs.push(cdef);
        }
        with_definitions(cx, module, cdefs)
    }
}

fn with_unbounded_integers(cx: &mut Context, external: TextId, signature: Signature) -> Signature {
    // These only pass some integers on, or are about `%i64`s. The result is last.
    let kept: &[usize] = match &*cx[external].0 {
        "%i64->%i" | "%i->%i64" | "shl_mach_int" | "shr_mach_int" => return signature,
        "cons" | "internal_pick" | "monomorphize" | "reg_deref" => return signature,
        "vector_access" | "vector_access_inc" | "vector_update" | "vector_update_inc" => &[2],
        "undefined_vector" | "vector_init" => &[1],
        _ => &[],
    };
    let mut types = [&cx[signature.parameters][..], &[signature.result]].concat();
    for (index, ty) in types.iter_mut().enumerate() {
        if cx[*ty] == Ctyp::Fint(64) && !kept.contains(&index) {
            *ty = cx.add(Ctyp::Lint);
        }
    }
    let result = types.pop().unwrap_or(signature.result);
    Signature { parameters: cx.list(types), result, ..signature }
}
