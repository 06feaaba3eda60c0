//! Polymorphic structs and unions, with their type arguments put in.

use hashbrown::HashSet;
use jibe_visit::{Action::*, Ir};

use crate::*;

/// A few definitions can have exponentially many instances, so at most so many types are searched.
const MAX_TYPES: usize = 1 << 20;

impl Declarations {
    /// Makes [`Declarations::members`] give the members of each instance that a module can hold,
    /// in place of those of its definition.
    pub fn instantiate(&mut self, cx: &mut Context, module: ModuleId) {
        let is_polymorphic = |definition: &TypeDef| matches!(*definition, TypeDef::Struct(_, variables, _) | TypeDef::Variant(_, variables, _) if !cx[variables].is_empty());
        if !self.types.values().any(is_polymorphic) {
            return;
        }
        let mut pending: Vec<_> = cx.walk(module).ids::<Ctyp>().collect();
        let (mut seen, mut instances) = (HashSet::new(), super::IndexMap::default());
        while let Some(id) = pending.pop().filter(|_| seen.len() < MAX_TYPES) {
            match cx[id] {
                _ if !seen.insert(id) => {}
                Ctyp::Tup(elements) => pending.extend(cx[elements].iter()),
                Ctyp::Fvector(_, inner)
                | Ctyp::Vector(inner)
                | Ctyp::List(inner)
                | Ctyp::Ref(inner) => pending.push(inner),
                whole => {
                    let Some(mut members) = self.members(cx, whole).map(<[_]>::to_vec) else {
                        continue;
                    };
                    for (_, ty) in &mut members {
                        *ty = self.instance_within(cx, whole, *ty);
                        pending.push(*ty);
                    }
                    instances.insert(whole, cx.list(members));
                }
            }
        }
        self.instances = Some(instances);
    }

    /// Each type variable of the definition of `whole`, with the argument that `whole` has for it.
    pub(crate) fn type_arguments<'cx>(
        &self,
        cx: &'cx Context,
        whole: Ctyp,
    ) -> impl Iterator<Item = (IdentId, CtypId)> + use<'cx> {
        let (variables, arguments): (&[_], &[_]) = match whole {
            Ctyp::Struct(name, arguments) | Ctyp::Variant(name, arguments)
                if !cx[arguments].is_empty()
                    && let Some(
                        &(TypeDef::Struct(_, variables, _) | TypeDef::Variant(_, variables, _)),
                    ) = self.types.get(&name) =>
            {
                (&cx[variables], &cx[arguments])
            }
            _ => (&[], &[]),
        };
        variables.iter().copied().zip(arguments.iter().copied())
    }

    /// What a type in the definition of `whole` is for the arguments of `whole`.
    pub(crate) fn instance_within(&self, cx: &mut Context, whole: Ctyp, ty: CtypId) -> CtypId {
        let arguments: Vec<_> = self.type_arguments(cx, whole).collect();
        if arguments.is_empty() { ty } else { cx.visit(&mut Substitute(arguments), ty) }
    }
}

struct Substitute(Vec<(IdentId, CtypId)>);

impl Visitor for Substitute {
    fn ctyp(&mut self, cx: &mut Context, ty: CtypId) -> Action<Self, CtypId> {
        let Ctyp::Poly(variable) = cx[ty] else { return DoChildren };
        let argument = self.0.iter().find(|&&(own, _)| own == variable);
        argument.map_or(SkipChildren, |&(_, instance)| ChangeTo(instance))
    }
}
