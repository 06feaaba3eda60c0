//! Types before their uses.
//!
//! ```text
//! struct Pixel {colour: %enum Colour}          enum Colour {Red}
//! enum Colour {Red}                      =>    struct Pixel {colour: %enum Colour}
//! ```
//!
//! Only a type that is used too early moves, to just before its first use.

use hashbrown::HashMap;
use jibe_ir::*;

use crate::tree::{Mentions, Symbol, with_definitions};

/// Moves each enum, struct and union ahead of all the definitions that mention it.
pub fn sort_ctype_defs(cx: &mut Context, module: ModuleId) -> ModuleId {
    let cdefs = cx[module].to_vec();
    let type_name = |cx: &Context, cdef: CdefId| match cx[cdef].kind {
        CdefKind::Type(
            TypeDef::Enum(name, _) | TypeDef::Struct(name, ..) | TypeDef::Variant(name, ..),
        ) => Some(name),
        _ => None,
    };
    let mut unplaced: HashMap<_, _> =
        cdefs.iter().filter_map(|&cdef| Some((type_name(cx, cdef)?, cdef))).collect();
    let (mut sorted, mut open) = (Vec::new(), Vec::new());
    for cdef in cdefs {
        if type_name(cx, cdef).is_none_or(|name| unplaced.remove(&name).is_some()) {
            open.push((cdef, mentioned(cx, cdef, unplaced.is_empty())));
        }
        while let Some((user, symbols)) = open.last_mut() {
            match symbols.next() {
                Some(Symbol::Type(name)) if let Some(used) = unplaced.remove(&name) => {
                    open.push((used, mentioned(cx, used, unplaced.is_empty())));
                }
                Some(_) => {}
                None => {
                    sorted.push(*user);
                    open.pop();
                }
            }
        }
    }
    with_definitions(cx, module, sorted)
}

/// Nothing is searched once every type has its place.
fn mentioned(cx: &mut Context, cdef: CdefId, all_placed: bool) -> std::vec::IntoIter<Symbol> {
    let mut mentions = Mentions::default();
    if !all_placed {
        mentions.search(cx, cdef);
    }
    mentions.found.into_iter()
}
