//! The part of Jib that Isla reads and evaluates rightly.
//!
//! ```text
//! y = @bvxor(a, b) << 0x3;   =>   var _0: %bv8; _0 = xor_bits(a, b); y = shiftl(_0, (3: %i));
//! ```
//!
//! Isla knows a value's type only at run time. So bit vectors of any type go to its externs as they
//! are, but an integer never converts by itself: operators take `%i64`s, and externs take `%i`s.
//! A local that was not declared is taken for a register.
//!
//! The module's own externs are left alone, whether Isla has them or not, and so is what Jib text
//! cannot spell in any way; [`write_sail`] names that.

mod externs;
mod instructions;
mod literals;
mod operators;
mod switch;
mod values;

use hashbrown::HashSet;
use jibe_ir::*;
use jibe_visit::Ir;

use self::externs::Externs;
use self::values::Lowering;
use crate::sail::{
    fix_exception, flatten_instrs, remove_tuples, sort_ctype_defs, specialize_variants,
};
use crate::tree::*;

/// Prepares a module for [`write_sail`]. Integers of more than 64 bits become `%i`s and `%sbv`s become
/// `%bv`s, and so no longer fail when they grow too large. Polymorphic definitions give way to their
/// instances.
pub fn lower_for_isla(cx: &mut Context, mut module: ModuleId) -> ModuleId {
    let passes = [
        fix_exception,
        specialize_variants,
        remove_polymorphic_definitions,
        switch::bisect_switches,
        flatten_instrs,
        declare_on_every_path,
        remove_tuples,
        lower_instructions,
        widen_types,
        flatten_instrs,
        sort_ctype_defs,
    ];
    for pass in passes {
        module = pass(cx, module);
    }
    module
}

fn remove_polymorphic_definitions(cx: &mut Context, module: ModuleId) -> ModuleId {
    let mut functions = HashSet::new();
    for (&name, signature) in &Declarations::of(cx, module).signatures {
        functions.extend((!cx[signature.type_variables].is_empty()).then_some(name));
    }
    let stays = |&cdef: &CdefId| match cx[cdef].kind {
        CdefKind::Val(Signature { name, .. }) | CdefKind::Fundef(Function { name, .. }) => {
            !functions.contains(&name)
        }
        CdefKind::Type(TypeDef::Struct(_, variables, _) | TypeDef::Variant(_, variables, _)) => {
            cx[variables].is_empty()
        }
        _ => true,
    };
    let rest = cx[module].iter().copied().filter(stays).collect();
    let rest = with_definitions(cx, module, rest);
    if_valid(cx, rest, module)
}

fn declare_on_every_path(cx: &mut Context, module: ModuleId) -> ModuleId {
    rewrite_distinct_bodies(cx, module, |cx, _, _, body| hoist_skipped_declarations(cx, body))
}

fn lower_instructions(cx: &mut Context, module: ModuleId) -> ModuleId {
    let mut declarations = Declarations::of(cx, module);
    declarations.instantiate(cx, module);
    let mut externs = Externs::of(cx, module, &declarations);
    let lowered = rewrite_distinct_bodies(cx, module, |cx, fresh, routine, body| {
        externs.enter_routine();
        let result = result_type(&declarations, routine).map(|ty| cx[ty]);
        let mut instrs = Vec::with_capacity(cx[body].len());
        for &instr in cx[body].clone().iter() {
            let Instr { kind, location } = cx[instr];
            let lowering = Lowering::new(cx, fresh, &declarations, &mut externs, location);
            let kinds = lowering.lower(kind, result);
            match kinds.filter(|kinds| kinds[..] != [kind]) {
                Some(kinds) => instrs.extend(replacements(cx, instr, kinds)),
                None => instrs.push(instr),
            }
        }
        if cx[body][..] == instrs { body } else { cx.list(instrs) }
    });
    let defined = externs.define(cx, lowered);
    // A type variable fits any type, but no extern does.
    if_valid(cx, defined, module)
}

fn widen_types(cx: &mut Context, module: ModuleId) -> ModuleId {
    let widened = cx.transform_up(module, |cx, ty: CtypId| cx.add(widen(cx[ty])));
    if_valid(cx, widened, module)
}

fn widen(ty: Ctyp) -> Ctyp {
    match ty {
        Ctyp::Fint(65..) => Ctyp::Lint,
        Ctyp::Sbits(_) => Ctyp::Lbits,
        _ => ty,
    }
}
