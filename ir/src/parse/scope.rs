//! What names mean while a body is read, and the types that text leaves out.

use hashbrown::HashMap;
use jibe_visit::{Ir, ListId};

use crate::*;

pub(super) struct Scope {
    pub(super) declarations: Declarations,
    /// The enum of each member.
    members: HashMap<IdentId, CtypId>,
    globals: HashMap<NameId, Variable>,
    locals: HashMap<NameId, Variable>,
    /// The result type of the function being read.
    pub(super) result: CtypId,
    /// A type variable, which fits anything.
    pub(super) unknown: CtypId,
    pub(super) no_types: ListId<CtypId>,
}

/// All uses of a variable share its two nodes, which halves the size of a module.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub(super) ty: CtypId,
    value: Option<CvalId>,
    place: Option<ClexpId>,
}

impl Variable {
    fn new(ty: CtypId) -> Self {
        Self { ty, value: None, place: None }
    }
}

impl Scope {
    pub(super) fn new(cx: &mut Context) -> Self {
        let (name, (declarations, members, globals, locals)) = (cx.ident("?"), Default::default());
        let unknown = cx.add(Ctyp::Poly(name));
        Self {
            declarations,
            members,
            globals,
            locals,
            result: unknown,
            unknown,
            no_types: cx.list([]),
        }
    }

    pub(super) fn declare_definitions(
        &mut self,
        cx: &mut Context,
        definitions: impl Iterator<Item = CdefKind>,
    ) {
        definitions.for_each(|kind| self.declarations.add(cx, kind));
        let exception = Ctyp::Variant(cx.ident("exception"), self.no_types);
        let mut implicit = vec![(NameKind::CurrentException, exception)];
        implicit.extend(NameKind::IMPLICIT);
        for &definition in self.declarations.types.values() {
            match definition {
                TypeDef::Enum(name, members) => {
                    let ty = cx.add(Ctyp::Enum(name));
                    self.members.extend(cx[members].iter().map(|&member| (member, ty)));
                }
                TypeDef::Abstract(name, ty, _) => implicit.push((NameKind::Abstract(name), cx[ty])),
                _ => {}
            }
        }
        self.globals.extend(
            implicit.into_iter().map(|(kind, ty)| (cx.name(kind), Variable::new(cx.add(ty)))),
        );
        self.globals
            .extend(self.declarations.globals.iter().map(|(&name, &ty)| (name, Variable::new(ty))));
    }

    pub(super) fn enter(&mut self, cx: &mut Context, definition: CdefKind) {
        // Clearing a table that one huge function grew would cost as much for each small one.
        self.locals.clear();
        self.locals.shrink_to(super::USUAL_VARIABLES);
        self.result = cx.add(Ctyp::Unit);
        let CdefKind::Fundef(function) = definition else { return };
        let signature = self.declarations.signatures.get(&function.name).copied();
        self.result = signature.map_or(self.unknown, |signature| signature.result);
        for name in function.return_via.into_iter().chain([cx.name(NameKind::Return)]) {
            self.declare(name, self.result);
        }
        for (index, &name) in cx[function.parameters].iter().enumerate() {
            let ty = signature.and_then(|signature| cx[signature.parameters].get(index).copied());
            self.declare(name, ty.unwrap_or(self.unknown));
        }
    }

    /// Returns what the name meant before, for [`Self::restore`].
    pub(super) fn declare(&mut self, name: NameId, ty: CtypId) -> Option<Variable> {
        self.locals.insert(name, Variable::new(ty))
    }

    pub(super) fn restore(&mut self, name: NameId, meaning: Option<Variable>) {
        match meaning {
            Some(variable) => self.locals.insert(name, variable),
            None => self.locals.remove(&name),
        };
    }

    fn find(&mut self, name: NameId) -> Option<&mut Variable> {
        self.locals.get_mut(&name).or_else(|| self.globals.get_mut(&name))
    }

    pub(super) fn type_of(&mut self, name: NameId) -> CtypId {
        let unknown = self.unknown;
        self.find(name).map_or(unknown, |variable| variable.ty)
    }

    /// A variable, or failing that a member of an enum.
    pub(super) fn value(&mut self, cx: &mut Context, name: NameId) -> CvalId {
        if let Some(Variable { ty, value, .. }) = self.find(name) {
            return *value.get_or_insert_with(|| cx.add(Cval::Id(name, *ty)));
        }
        match cx[name].kind {
            NameKind::Source(ident) if let Some(&ty) = self.members.get(&ident) => {
                cx.add(Cval::Member(ident, ty))
            }
            _ => cx.add(Cval::Id(name, self.unknown)),
        }
    }

    pub(super) fn place(&mut self, cx: &mut Context, name: NameId) -> ClexpId {
        match self.find(name) {
            Some(Variable { ty, place, .. }) => {
                *place.get_or_insert_with(|| cx.add(Clexp::Id(name, *ty)))
            }
            None => cx.add(Clexp::Id(name, self.unknown)),
        }
    }

    pub(super) fn type_of_value(&self, cx: &mut Context, value: CvalId) -> CtypId {
        cx.type_of(value).map_or(self.unknown, |ty| cx.add(ty))
    }

    pub(super) fn field(&self, cx: &mut Context, record: CvalId, field: IdentId) -> CvalId {
        let ty = match (cx.undeclared_field(&self.declarations, record, field), cx.type_of(record))
        {
            (Some((_, value)), _) => self.type_of_value(cx, value),
            (_, Ok(record)) => self.member_type(cx, record, field),
            _ => self.unknown,
        };
        cx.add(Cval::Field(record, field, ty))
    }

    pub(super) fn field_place(&self, cx: &mut Context, record: ClexpId, field: IdentId) -> ClexpId {
        let ty = cx
            .type_of_place(record)
            .map_or(self.unknown, |record| self.member_type(cx, record, field));
        cx.add(Clexp::Field(record, field, ty))
    }

    pub(super) fn payload(
        &self,
        cx: &mut Context,
        union: CvalId,
        constructor: IdentId,
        types: ListId<CtypId>,
    ) -> CvalId {
        let ty = cx
            .type_of(union)
            .map_or(self.unknown, |union| self.member_type(cx, union, constructor));
        cx.add(Cval::CtorUnwrap(union, constructor, types, ty))
    }

    /// The type of a field or a payload, for the type arguments that `whole` has.
    fn member_type(&self, cx: &mut Context, whole: Ctyp, member: IdentId) -> CtypId {
        let declared = self.declarations.member(cx, whole, member);
        declared.map_or(self.unknown, |ty| self.declarations.instance_within(cx, whole, ty))
    }
}
