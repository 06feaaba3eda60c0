//! Matching a Rust type to a type of a module that was written in Jib or in Sail.
//!
//! Names match if they do without regard to case and underscores, so `RiscvAddi` is `RISCV_ADDI`.
//! Fields match by name, in any order, or by position if either side is a tuple.

use jibe_ir::{Context, Ctyp, CtypId, Declarations, IdentId, ModuleId, TypeDef};

use crate::{Extent, Lend, trace};

/// A variant of this name, without fields, receives the constructors that its enum lacks.
const OTHER: &str = "Other";

/// The IR type of a Rust type, with the definitions that it needs.
pub struct IrType {
    /// The nodes.
    pub cx: Context,
    /// The definitions.
    pub module: ModuleId,
    /// The type.
    pub ty: CtypId,
    declarations: Declarations,
}

/// Where each part of a module's value lies in the bytes of a Rust value.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Pairing {
    /// A Boolean or a number, in so many bytes from an offset.
    Scalar(usize, Extent),
    /// In the module's order.
    Parts(Vec<Pairing>),
    /// The offset of a tag. Then each of the module's constructors or members, with the tag for it,
    /// and its payload unless that is dropped.
    Cases(usize, Vec<(IdentId, u32, Option<Pairing>)>),
}

/// The first place where two types differ.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("the types differ at `{path}`: Rust has {rust}, and the module has {jib}")]
pub struct Mismatch {
    /// From the name of the Rust type.
    pub path: String,
    /// A type, or "nothing".
    pub rust: String,
    /// The same.
    pub jib: String,
}

impl IrType {
    /// That of `T`.
    pub fn of<T: Lend>() -> Self {
        let (cx, module, ty) = trace::trace(T::ir_type);
        Self { declarations: Declarations::of(&cx, module), cx, module, ty }
    }

    /// Matches it to a type of another module.
    pub fn pair(
        &self,
        cx: &Context,
        declarations: &Declarations,
        ty: Ctyp,
    ) -> Result<Pairing, Mismatch> {
        let rust = Side { cx: &self.cx, declarations: &self.declarations };
        let name = match self.cx[self.ty] {
            Ctyp::Struct(name, _) | Ctyp::Variant(name, _) | Ctyp::Enum(name) => &self.cx[name].0,
            _ => "value",
        };
        Matcher { rust, jib: Side { cx, declarations } }.pair(self.cx[self.ty], ty, 0, name)
    }
}

#[derive(Clone, Copy)]
struct Side<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
}

/// A field, or a constructor with its payload.
#[derive(Clone, Copy)]
struct Member {
    name: Option<IdentId>,
    ty: Ctyp,
}

impl<'a> Side<'a> {
    fn parts(self, ty: Ctyp) -> Option<Vec<Member>> {
        let Self { cx, declarations } = self;
        // Sail's structs for tuples have such names.
        let is_tuple = matches!(ty, Ctyp::Struct(name, _) if cx[name].0.starts_with("tuple#"));
        Some(match declarations.fields(cx, ty).filter(|_| !is_tuple) {
            Some(fields) => {
                fields.iter().map(|&(name, ty)| Member { name: Some(name), ty: cx[ty] }).collect()
            }
            None if ty == Ctyp::Unit => Vec::new(),
            None => declarations
                .parts(cx, ty)?
                .into_iter()
                .map(|ty| Member { name: None, ty: cx[ty] })
                .collect(),
        })
    }

    fn cases(self, ty: Ctyp) -> Option<Vec<Member>> {
        let Self { cx, declarations } = self;
        match ty {
            Ctyp::Variant(..) => {
                let members = declarations.members(cx, ty)?.iter();
                Some(members.map(|&(name, ty)| Member { name: Some(name), ty: cx[ty] }).collect())
            }
            Ctyp::Enum(name)
                if let TypeDef::Enum(_, members) = *declarations.types.get(&name)? =>
            {
                Some(
                    cx[members]
                        .iter()
                        .map(|&name| Member { name: Some(name), ty: Ctyp::Unit })
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// Without the enum that a Rust variant is in, or the instance that a constructor is of.
    fn name(self, member: Member) -> &'a str {
        let full = member.name.map_or("", |name| &self.cx[name].0);
        let own = full.rsplit_once("::").map_or(full, |(_, own)| own);
        own.split('<').next().unwrap_or(own)
    }

    /// The position of the member with this name, or else with one that is spelled like it.
    fn find(self, members: &[Member], name: &str) -> Option<usize> {
        let letters = |name: &str| name.replace('_', "").to_lowercase();
        let exact = members.iter().position(|&member| self.name(member) == name);
        exact.or_else(|| {
            members.iter().position(|&member| letters(self.name(member)) == letters(name))
        })
    }

    fn show(self, ty: Option<Ctyp>) -> String {
        ty.map_or("nothing".to_owned(), |ty| self.cx.display(ty).to_string())
    }
}

/// It follows the Rust type, which bounds its depth.
struct Matcher<'a> {
    rust: Side<'a>,
    jib: Side<'a>,
}

impl Matcher<'_> {
    fn pair(
        &self,
        own: Ctyp,
        theirs: Ctyp,
        offset: usize,
        path: &str,
    ) -> Result<Pairing, Mismatch> {
        let Self { rust, jib } = *self;
        if let Some((cases, their_cases)) = rust.cases(own).zip(jib.cases(theirs)) {
            return self.pair_cases(own, &cases, &their_cases, offset, path);
        }
        match (own, theirs) {
            (Ctyp::Bool, Ctyp::Bool) | (Ctyp::Fbits(1), Ctyp::Bit) => {}
            (Ctyp::Fbits(a), Ctyp::Fbits(b)) | (Ctyp::Fint(a), Ctyp::Fint(b)) if a == b => {}
            (Ctyp::Fvector(a, _), Ctyp::Fvector(b, _)) if a != b => {
                return Err(self.differ(path, Some(own), Some(theirs)));
            }
            _ => {
                return match (rust.parts(own), jib.parts(theirs)) {
                    (Some(parts), Some(their_parts)) => {
                        self.pair_parts(&parts, &their_parts, offset, path)
                    }
                    // A newtype, or a variant with one named field.
                    (Some(parts), None) if let [only] = parts[..] => {
                        self.pair(only.ty, theirs, offset, path)
                    }
                    _ => Err(self.differ(path, Some(own), Some(theirs))),
                };
            }
        }
        Ok(Pairing::Scalar(offset, self.extent(own)))
    }

    fn pair_parts(
        &self,
        own: &[Member],
        theirs: &[Member],
        start: usize,
        path: &str,
    ) -> Result<Pairing, Mismatch> {
        let by_name = own.iter().chain(theirs).all(|member| member.name.is_some());
        let path_to = |side: Side<'_>, member: Member, index: usize| match member.name {
            Some(_) => format!("{path}.{}", side.name(member)),
            None => format!("{path}.{index}"),
        };
        let (mut paired, mut extent) = (vec![None; theirs.len()], Extent::EMPTY);
        for (index, &member) in own.iter().enumerate() {
            let (path, offset) =
                (path_to(self.rust, member, index), start + extent.append(self.extent(member.ty)));
            let position =
                if by_name { self.jib.find(theirs, self.rust.name(member)) } else { Some(index) };
            let position = position.filter(|&position| paired.get(position) == Some(&None));
            let position = position.ok_or_else(|| self.differ(&path, Some(member.ty), None))?;
            paired[position] = Some(self.pair(member.ty, theirs[position].ty, offset, &path)?);
        }
        let parts =
            paired.into_iter().zip(theirs).enumerate().map(|(index, (pairing, &member))| {
                pairing.ok_or_else(|| {
                    self.differ(&path_to(self.jib, member, index), None, Some(member.ty))
                })
            });
        parts.collect::<Result<_, _>>().map(Pairing::Parts)
    }

    fn pair_cases(
        &self,
        whole: Ctyp,
        own: &[Member],
        theirs: &[Member],
        offset: usize,
        path: &str,
    ) -> Result<Pairing, Mismatch> {
        let (mut paired, mut other) = (vec![None; theirs.len()], None);
        for (tag, &case) in (0..).zip(own) {
            let name = self.rust.name(case);
            let (path, start) =
                (format!("{path}.{name}"), offset + self.extent(whole).payload_offset());
            match self.jib.find(theirs, name).filter(|&position| paired[position].is_none()) {
                Some(position) => {
                    paired[position] =
                        Some((tag, Some(self.pair(case.ty, theirs[position].ty, start, &path)?)))
                }
                None if name == OTHER && case.ty == Ctyp::Unit => other = Some((tag, None)),
                None => return Err(self.differ(&path, Some(case.ty), None)),
            }
        }
        let cases = paired.into_iter().zip(theirs).map(|(found, &case)| {
            let missing =
                || self.differ(&format!("{path}.{}", self.jib.name(case)), None, Some(case.ty));
            let (name, (tag, payload)) =
                case.name.zip(found.or(other.clone())).ok_or_else(missing)?;
            Ok((name, tag, payload))
        });
        cases.collect::<Result<_, _>>().map(|cases| Pairing::Cases(offset, cases))
    }

    fn extent(&self, own: Ctyp) -> Extent {
        Extent::of(self.rust.cx, self.rust.declarations, own)
    }

    fn differ(&self, path: &str, rust: Option<Ctyp>, jib: Option<Ctyp>) -> Mismatch {
        Mismatch {
            path: path.escape_debug().to_string(),
            rust: self.rust.show(rust),
            jib: self.jib.show(jib),
        }
    }
}
