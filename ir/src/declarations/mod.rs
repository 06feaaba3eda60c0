//! A module's definitions, by name.

mod instances;

use jibe_visit::ListId;

use crate::*;

type IndexMap<K, V> = indexmap::IndexMap<K, V, hashbrown::DefaultHashBuilder>;
type CallTypes = smallvec::SmallVec<[Option<Ctyp>; 4]>;

/// What a module defines, in its order. Of two definitions of one name, the first counts.
#[derive(Clone, Default, Debug)]
pub struct Declarations {
    /// Type definitions.
    pub types: IndexMap<IdentId, TypeDef>,
    /// The union and the payload type of each constructor.
    pub constructors: IndexMap<IdentId, (IdentId, CtypId)>,
    /// The signatures of functions and externs.
    pub signatures: IndexMap<IdentId, Signature>,
    /// The functions that have a body.
    pub functions: IndexMap<IdentId, Function>,
    /// Registers and `let`s.
    pub globals: IndexMap<NameId, CtypId>,
    /// The members of each struct and union, after [`Declarations::instantiate`].
    instances: Option<IndexMap<Ctyp, ListId<(IdentId, CtypId)>>>,
}

impl Declarations {
    /// Indexes a module.
    pub fn of(cx: &Context, module: ModuleId) -> Self {
        let mut this = Self::default();
        cx[module].iter().for_each(|&cdef| this.add(cx, cx[cdef].kind));
        this
    }

    /// Indexes one more definition.
    pub fn add(&mut self, cx: &Context, definition: CdefKind) {
        match definition {
            CdefKind::Register(name, ty, _) => _ = self.globals.entry(name).or_insert(ty),
            CdefKind::Let(_, bindings, _) => {
                for &(name, ty) in cx[bindings].iter() {
                    self.globals.entry(name).or_insert(ty);
                }
            }
            CdefKind::Type(definition) => {
                self.types.entry(definition.name()).or_insert(definition);
                if let TypeDef::Variant(union, _, constructors) = definition {
                    for &(name, payload) in cx[constructors].iter() {
                        self.constructors.entry(name).or_insert((union, payload));
                    }
                }
            }
            CdefKind::Val(val) => _ = self.signatures.entry(val.name).or_insert(val),
            CdefKind::Fundef(fundef) => _ = self.functions.entry(fundef.name).or_insert(fundef),
            CdefKind::Startup(..) | CdefKind::Finish(..) | CdefKind::Pragma(..) => {}
        }
    }

    /// The parameters of a function that has both a signature and a body.
    pub fn parameters(&self, cx: &Context, function: IdentId) -> Option<Vec<Binding>> {
        let names = &cx[self.functions.get(&function)?.parameters];
        let types = &cx[self.signatures.get(&function)?.parameters];
        (names.len() == types.len())
            .then(|| names.iter().copied().zip(types.iter().copied()).collect())
    }

    /// The types that the arguments of a call convert to, where it has any, and that of its result
    /// unless the destination decides it.
    pub fn types_of_call(&self, cx: &Context, call: Call) -> (CallTypes, Option<Ctyp>) {
        let destination = || cx.type_of_place(*call.destination.places(cx).first()?).ok();
        let (name, result) = match call.callee {
            Callee::Primitive(_) => return Default::default(),
            Callee::Function(name) if let Some(&(_, declared)) = self.constructors.get(&name) => {
                let instance = || self.member(cx, destination()?, name);
                let payload = self.instances.as_ref().and_then(|_| instance()).unwrap_or(declared);
                return ([Some(cx[payload])].into_iter().collect(), None);
            }
            Callee::Function(name) => (name, None),
            Callee::Extern(result, name) => (name, Some(cx[result])),
        };
        if let Some(signature) = self.signatures.get(&name) {
            let parameters = cx[signature.parameters].iter().map(|&ty| Some(cx[ty]));
            return (parameters.collect(), Some(cx[signature.result]));
        }
        let parameters: &[_] = match (Builtin::named(&cx[name].0), destination()) {
            (Some(Builtin::Cons), list @ Some(Ctyp::List(element))) => &[Some(cx[element]), list],
            (
                Some(Builtin::VectorUpdate),
                vector @ Some(Ctyp::Vector(element) | Ctyp::Fvector(_, element)),
            ) => &[vector, None, Some(cx[element])],
            (Some(_), _) => &[],
            (None, _) => return (CallTypes::new(), result),
        };
        (parameters.into(), None)
    }

    /// The fields of `ty`, if it is a defined struct.
    pub fn fields<'cx>(&self, cx: &'cx Context, ty: Ctyp) -> Option<&'cx [(IdentId, CtypId)]> {
        self.members(cx, ty).filter(|_| matches!(ty, Ctyp::Struct(..)))
    }

    /// The fields of a defined struct, or the constructors of a defined union.
    pub fn members<'cx>(&self, cx: &'cx Context, ty: Ctyp) -> Option<&'cx [(IdentId, CtypId)]> {
        if let Some(instances) = &self.instances {
            return Some(&cx[*instances.get(&ty)?]);
        }
        let (Ctyp::Struct(name, _) | Ctyp::Variant(name, _)) = ty else { return None };
        match (ty, *self.types.get(&name)?) {
            (Ctyp::Struct(..), TypeDef::Struct(.., members))
            | (Ctyp::Variant(..), TypeDef::Variant(.., members)) => Some(&cx[members]),
            _ => None,
        }
    }

    /// The type of one of those.
    pub fn member(&self, cx: &Context, ty: Ctyp, name: IdentId) -> Option<CtypId> {
        self.members(cx, ty)?.iter().find(|member| member.0 == name).map(|member| member.1)
    }

    /// The position of a field in the struct `ty`.
    pub fn field_index(&self, cx: &Context, ty: Ctyp, field: IdentId) -> Option<usize> {
        self.fields(cx, ty)?.iter().position(|&(name, _)| name == field)
    }

    /// The type of one part of a tuple, a vector, a list or a defined struct.
    pub fn part(&self, cx: &Context, ty: Ctyp, index: usize) -> Option<CtypId> {
        match ty {
            Ctyp::Tup(elements) => cx[elements].get(index).copied(),
            Ctyp::Fvector(_, element) | Ctyp::Vector(element) | Ctyp::List(element) => {
                Some(element)
            }
            _ => Some(self.fields(cx, ty)?.get(index)?.1),
        }
    }

    /// The types of the parts of a tuple, a fixed vector or a defined struct, in order.
    pub fn parts(&self, cx: &Context, ty: Ctyp) -> Option<Vec<CtypId>> {
        match ty {
            Ctyp::Tup(elements) => Some(cx[elements].to_vec()),
            Ctyp::Fvector(length, element) => Some(vec![element; length as usize]),
            _ => Some(self.fields(cx, ty)?.iter().map(|&(_, ty)| ty).collect()),
        }
    }
}

impl Context {
    /// The `val`s and the body that a module has for a function.
    pub fn definitions_of(&self, module: ModuleId, name: IdentId) -> impl Iterator<Item = CdefId> {
        self[module].iter().copied().filter(move |&cdef| match self[cdef].kind {
            CdefKind::Val(val) => val.name == name,
            CdefKind::Fundef(function) => function.name == name,
            _ => false,
        })
    }

    /// The position and the value of a field of a struct literal whose struct is not defined.
    /// Sail emits such literals, only to take one field of them.
    pub fn undeclared_field(
        &self,
        declarations: &Declarations,
        record: CvalId,
        field: IdentId,
    ) -> Option<(usize, CvalId)> {
        let Cval::Struct(fields, ty) = self[record] else { return None };
        let index = self[fields].iter().position(|&(name, _)| name == field)?;
        declarations.fields(self, self[ty]).is_none().then(|| (index, self[fields][index].1))
    }
}
