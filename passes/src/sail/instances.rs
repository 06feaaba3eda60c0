//! The instances of polymorphic definitions that a pass has asked for.

use hashbrown::HashMap;
use indexmap::IndexMap;
use jibe_ir::*;
use jibe_visit::{Holds, Id, Ir, ListId};

use crate::tree::{FreshIdents, spell_types};

/// A type argument with more parts than this stays polymorphic, which ends polymorphic recursion.
pub const MAX_TYPE_PARTS: usize = 64;

/// A module that needs more instances than this is left as it is.
pub const MAX_INSTANCES: usize = 10_000;

/// A polymorphic function, type or constructor, and its type arguments.
pub(super) type Instance = (IdentId, ListId<CtypId>);

pub(super) struct Instances {
    idents: FreshIdents,
    names: HashMap<Instance, IdentId>,
    /// Those that need a definition, with their names, in the order that they were asked for.
    wanted: IndexMap<Instance, IdentId>,
}

impl Instances {
    pub(super) fn new(declarations: &Declarations) -> Self {
        Self {
            idents: FreshIdents::new(declarations),
            names: HashMap::new(),
            wanted: IndexMap::new(),
        }
    }

    /// `f<%i, %bool>`, or the like if that is taken.
    pub(super) fn name(&mut self, cx: &mut Context, instance @ (name, types): Instance) -> IdentId {
        *self.names.entry(instance).or_insert_with(|| {
            let wanted = format!("{}<{}>", cx[name].0, spell_types(cx, &cx[types], ", "));
            self.idents.like(cx, &wanted)
        })
    }

    /// The name of an instance that is to be defined, unless it must stay polymorphic.
    pub(super) fn request(&mut self, cx: &mut Context, instance: Instance) -> Option<IdentId> {
        if !cx[instance.1].iter().all(|&ty| is_small_and_closed(cx, ty)) {
            return None;
        }
        let name = self.name(cx, instance);
        self.wanted.insert(instance, name);
        Some(name)
    }

    /// Puts the copies that `copy` makes of a definition after it, for each of its instances.
    /// `copy` may ask for more. There is no result if that passes [`MAX_INSTANCES`].
    pub(super) fn define(
        &mut self,
        cx: &mut Context,
        module: ModuleId,
        name_of: impl Fn(CdefKind) -> Option<IdentId>,
        mut copy: impl FnMut(&mut Self, &mut Context, CdefId, ListId<CtypId>, IdentId) -> CdefId,
    ) -> Option<ModuleId> {
        let mut groups: Vec<_> = cx[module].iter().map(|&cdef| vec![cdef]).collect();
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, &cdef) in cx[module].iter().enumerate() {
            positions.entry(name_of(cx[cdef].kind)).or_default().push(position);
        }
        for done in 0..=MAX_INSTANCES {
            let Some((&(original, types), &name)) = self.wanted.get_index(done) else {
                return Some(if done == 0 { module } else { cx.list(groups.concat()) });
            };
            for &position in positions.get(&Some(original)).into_iter().flatten() {
                let instance = copy(self, cx, groups[position][0], types, name);
                groups[position].push(instance);
            }
        }
        None
    }
}

fn is_small_and_closed(cx: &Context, ty: CtypId) -> bool {
    let mut parts = cx.walk(ty).ids::<Ctyp>().enumerate();
    parts.all(|(index, part)| index < MAX_TYPE_PARTS && !matches!(cx[part], Ctyp::Poly(_)))
}

/// Puts each of `types` in the place of its variable.
pub(super) fn substitute<N>(
    cx: &mut Context,
    root: Id<N>,
    variables: ListId<IdentId>,
    types: ListId<CtypId>,
) -> Id<N>
where
    Context: Holds<N>,
{
    let bound: HashMap<_, _> = cx[variables].iter().copied().zip(cx[types].to_vec()).collect();
    cx.transform_up::<Ctyp, N>(root, |cx, ty| match cx[ty] {
        Ctyp::Poly(variable) => bound.get(&variable).copied().unwrap_or(ty),
        _ => ty,
    })
}
