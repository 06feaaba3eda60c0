//! Names. Sail's text has one scope for each function, in which a local hides any global or enum
//! member that is spelled like it, so a local that would clash gets a fresh name.

use hashbrown::{HashMap, HashSet};
use jibe_visit::Ir;

use super::{Result, Writer};
use crate::*;

/// The locals of the body being written.
#[derive(Default)]
pub(super) struct Locals {
    declared: HashSet<NameId>,
    /// Of those that are visible.
    renamed: HashMap<NameId, String>,
    /// The globals and enum members that the body uses. Few bodies need to know.
    outer_names: Option<HashSet<IdentId>>,
}

impl Locals {
    /// Sail declares a local in about every other step; growing the table would rehash them.
    pub(super) fn with_room_for(steps: &FlatBody) -> Self {
        Self { declared: HashSet::with_capacity(steps.len() / 2), ..Self::default() }
    }
}

impl Writer<'_> {
    /// The fresh name of a new local of `steps`, if it needs one.
    pub(super) fn choose_name(
        &mut self,
        name: NameId,
        parameters: &[NameId],
        steps: &FlatBody,
    ) -> Option<String> {
        let Name { kind: NameKind::Source(ident), ssa: None } = self.cx[name] else {
            return Some(self.fresh("jibe"));
        };
        let clashes = !self.locals.declared.insert(name)
            || (self.outer_names.contains(&ident)
                && (self.locals.outer_names)
                    .get_or_insert_with(|| outer_names_used(self.cx, parameters, steps))
                    .contains(&ident));
        clashes.then(|| self.fresh(&self.cx[ident].0))
    }

    /// From here on, `name` is spelled so, or else as itself.
    pub(super) fn bind(&mut self, name: NameId, spelling: Option<String>) {
        match spelling {
            Some(spelling) => _ = self.locals.renamed.insert(name, spelling),
            None if self.locals.renamed.is_empty() => {}
            None => _ = self.locals.renamed.remove(&name),
        }
    }

    pub(super) fn is_renamed(&self, name: NameId) -> bool {
        self.locals.renamed.contains_key(&name)
    }

    /// A name that the module does not have, and that was not given out before.
    pub(super) fn fresh(&mut self, stem: &str) -> String {
        loop {
            self.fresh_names += 1;
            let name = format!("{stem}#{}_", self.fresh_names);
            if self.cx.find_ident(&name).is_none() {
                return name;
            }
        }
    }

    pub(super) fn encoded(&mut self, name: &str) -> Result<&mut Self> {
        encode(name, &mut self.out).map(|()| self)
    }

    pub(super) fn ident(&mut self, ident: IdentId) -> Result<&mut Self> {
        self.encoded(&self.cx[ident].0)
    }

    pub(super) fn member(&mut self, member: IdentId, ty: Ctyp) -> Result<&mut Self> {
        let name = self.cx.display(member);
        match ty {
            Ctyp::Enum(_) if self.hidden_members.contains(&member) => {
                Err(format!("the enum member `{name}`, which a global hides"))
            }
            Ctyp::Enum(_) => self.ident(member),
            _ => Err(format!("the member `{name}` of {}", self.cx.display(ty))),
        }
    }

    pub(super) fn name(&mut self, name: NameId) -> Result<&mut Self> {
        match self.locals.renamed.get(&name) {
            Some(spelling) => encode(spelling, &mut self.out).map(|()| self),
            None => self.own_name(name),
        }
    }

    /// A name as it is when no renamed local has it.
    pub(super) fn own_name(&mut self, name: NameId) -> Result<&mut Self> {
        match self.cx[name] {
            Name { kind: NameKind::Source(ident), ssa: None } => self.ident(ident),
            Name { kind: NameKind::Source(_) | NameKind::Generated(_), .. } => {
                self.encoded(&format!("jibe#{}", self.cx.display(name)))
            }
            Name { kind: NameKind::Return, .. } => Ok(self.put("return")),
            Name { kind: NameKind::HaveException, .. } => Ok(self.put("have_exception")),
            Name { kind: NameKind::CurrentException, .. } => Ok(self.put("current_exception")),
            Name { kind: NameKind::ThrowLocation, .. } => Ok(self.put("throw_location")),
            _ => Err(format!("`{}`", self.cx.display(name))),
        }
    }
}

fn encode(name: &str, out: &mut String) -> Result {
    zencode::encode(name, out).ok_or_else(|| format!("the name {name:?}"))
}

/// The spellings of a module's globals, and those of its enum members.
pub(super) fn outer_names(cx: &Context, declarations: &Declarations) -> [HashSet<IdentId>; 2] {
    let members = declarations.types.values().flat_map(|definition| match *definition {
        TypeDef::Enum(_, members) => &cx[members][..],
        _ => &[],
    });
    let globals = declarations.globals.keys().filter_map(|&name| spelling(cx, name));
    [globals.collect(), members.copied().collect()]
}

fn outer_names_used(cx: &Context, parameters: &[NameId], steps: &FlatBody) -> HashSet<IdentId> {
    let (mut visible, mut used) =
        (HashSet::<_>::from_iter(parameters.iter().copied()), HashSet::new());
    for &(step, _) in steps {
        let (values, kind): (&[_], _) = match step {
            Flat::Instr(instr) => (cx[instr].kind.operands(cx), Some(cx[instr].kind)),
            Flat::Jump(Condition::Is(value, _), _) => (&[value], None),
            Flat::Jump(Condition::Equal(a, b), _) => (&[a, b], None),
            Flat::Jump(..) => continue,
            Flat::Forget(name) => {
                visible.remove(&name);
                continue;
            }
        };
        let mut variables = Vec::new();
        for cval in values.iter().flat_map(|&value| cx.walk(value).ids::<Cval>()) {
            match cx[cval] {
                Cval::Id(name, _) => variables.push(name),
                Cval::Member(member, _) | Cval::Lit(Literal::Enum(member), _) => {
                    used.insert(member);
                }
                _ => {}
            }
        }
        if let Some(kind) = kind {
            variables.extend(kind.assigned(cx));
            variables
                .extend(kind.places(cx).iter().flat_map(|&place| cx.walk(place).ids::<Name>()));
            variables.extend(if let InstrKind::End(name) = kind { Some(name) } else { None });
        }
        let outer = variables.into_iter().filter(|name| !visible.contains(name));
        used.extend(outer.filter_map(|name| spelling(cx, name)));
        visible.extend(kind.and_then(|kind| kind.declared()));
    }
    used
}

fn spelling(cx: &Context, name: NameId) -> Option<IdentId> {
    if let Name { kind: NameKind::Source(ident), ssa: None } = cx[name] {
        Some(ident)
    } else {
        None
    }
}
