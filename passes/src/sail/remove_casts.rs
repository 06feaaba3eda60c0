//! Each conversion of a store as a call.
//!
//! ```text
//! var n: %i = 3;   =>   var n: %i; n = `%i64->%i`(3);
//! ```
//!
//! The conversions that Sail has an extern for call that. Any other gets a function that returns its
//! argument. Arguments and results of calls are left alone (see [`super::make_calls_precise`]), and
//! so are returns, the parts of literals, and polymorphic types.

use hashbrown::HashMap;
use jibe_ir::*;
use jibe_visit::Ir;

use super::with_explicit_exceptions;
use crate::tree::*;

/// Replaces each store that converts by a call of `from->to`, and defines that.
pub fn remove_casts(cx: &mut Context, module: ModuleId) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| {
        let declarations = Declarations::of(cx, module);
        let idents = FreshIdents::new(&declarations);
        let mut casts = Casts { declarations, idents, known: HashMap::new(), cdefs: Vec::new() };
        let mut fresh = Fresh::new(cx, module);
        for &cdef in cx[module].clone().iter() {
            let mut kind = cx[cdef].kind;
            if let Some(body) = kind.body() {
                fresh.enter([kind]);
                kind = kind
                    .with_body(expand_instrs(cx, body, |cx, it| casts.expand(cx, &mut fresh, it)));
            }
            casts.cdefs.push(with_kind(cx, cdef, kind));
        }
        with_definitions(cx, module, casts.cdefs)
    })
}

struct Casts {
    declarations: Declarations,
    idents: FreshIdents,
    known: HashMap<[CtypId; 2], IdentId>,
    /// The new module so far.
    cdefs: Vec<CdefId>,
}

impl Casts {
    fn expand(
        &mut self,
        cx: &mut Context,
        fresh: &mut Fresh,
        kind: InstrKind,
    ) -> Option<Vec<InstrKind>> {
        let (to, value) = match kind {
            InstrKind::Copy(place, value) => (cx.type_of_place(place).ok()?, value),
            InstrKind::Init(ty, _, Init::Cval(value)) | InstrKind::Reinit(ty, _, value) => {
                (cx[ty], value)
            }
            _ => return None,
        };
        let from = cx.type_of(value).ok().filter(|&from| from != to)?;
        let types @ [_, to] = [from, to].map(|ty| cx.add(ty));
        let callee = Callee::Function(self.function(cx, types)?);
        let (type_arguments, arguments) = (cx.list([]), cx.list([value]));
        let call = |place| {
            InstrKind::Funcall(Call {
                destination: Destination::One(place),
                callee,
                type_arguments,
                arguments,
            })
        };
        Some(match kind {
            // The value reads the global that the local will hide.
            InstrKind::Init(_, name, _) if cx.read_variables(value).any(|it| it == name) => {
                let temporary = fresh.name(cx);
                let (place, value) =
                    (cx.add(Clexp::Id(temporary, to)), cx.add(Cval::Id(temporary, to)));
                vec![
                    InstrKind::Decl(to, temporary),
                    call(place),
                    InstrKind::Init(to, name, Init::Cval(value)),
                ]
            }
            InstrKind::Init(_, name, _) => {
                vec![InstrKind::Decl(to, name), call(cx.add(Clexp::Id(name, to)))]
            }
            InstrKind::Reinit(_, name, _) => vec![call(cx.add(Clexp::Id(name, to)))],
            _ => vec![call(*kind.places(cx).first()?)],
        })
    }

    fn function(&mut self, cx: &mut Context, types @ [from, to]: [CtypId; 2]) -> Option<IdentId> {
        if let Some(&name) = self.known.get(&types) {
            return Some(name);
        }
        if is_polymorphic(cx, from) || is_polymorphic(cx, to) {
            return None;
        }
        let spelling = spell_types(cx, &types, "->");
        let is_extern =
            ["%i64->%i", "%i->%i64", "%string->%i", "%string->%real"].contains(&&*spelling);
        let mut val = Signature {
            name: cx.ident(&spelling),
            type_variables: cx.list([]),
            parameters: cx.list([from]),
            result: to,
            external_name: is_extern.then(|| cx.text(&spelling)),
        };
        if !is_extern || self.declarations.signatures.get(&val.name) != Some(&val) {
            val.name = self.idents.like(cx, &spelling);
        }
        // The module's own `val` may come only after this use, and a `val` may be repeated.
        if !is_extern || !self.cdefs.iter().any(|&cdef| cx[cdef].kind == CdefKind::Val(val)) {
            self.cdefs.push(define(cx, CdefKind::Val(val)));
        }
        if !is_extern {
            let x = cx.source_name("x");
            let kind = InstrKind::Return(cx.add(Cval::Id(x, from)));
            let instr = cx.add(Instr { kind, location: None });
            let (parameters, body) = (cx.list([x]), cx.list([instr]));
            let function = Function { name: val.name, return_via: None, parameters, body };
            self.cdefs.push(define(cx, CdefKind::Fundef(function)));
        }
        Some(*self.known.entry(types).or_insert(val.name))
    }
}
