//! The passes of Sail's own compiler. Each works on the tree, and can be used alone.

mod calls;
mod exceptions;
mod flatten_instrs;
mod instances;
mod merge_variables;
mod optimize_unit;
mod remove_casts;
mod remove_clear;
mod remove_dead_code;
mod remove_mutrec;
mod remove_tuples;
mod returns;
mod sort_types;
mod specialize_functions;
mod specialize_variants;
mod tuple_conversions;
mod unique_names;

pub use self::calls::{make_calls_precise, remove_functions_to_references};
pub use self::exceptions::fix_exception;
pub(crate) use self::exceptions::with_explicit_exceptions;
pub use self::flatten_instrs::flatten_instrs;
pub use self::instances::{MAX_INSTANCES, MAX_TYPE_PARTS};
pub use self::merge_variables::{combine_variables, remove_alias};
pub use self::optimize_unit::optimize_unit;
pub use self::remove_casts::remove_casts;
pub use self::remove_clear::remove_clear;
pub use self::remove_dead_code::remove_dead_code;
pub use self::remove_mutrec::{remove_mutrec, remove_mutrec_for};
pub use self::remove_tuples::remove_tuples;
pub use self::returns::{fix_early_return, remove_undefined};
pub use self::sort_types::sort_ctype_defs;
pub use self::specialize_functions::{specialize_functions, specialize_functions_for};
pub use self::specialize_variants::{specialize_variants, specialize_variants_for};
pub use self::unique_names::{unique_names, unique_per_function_ids};
use crate::catalog::{HostPass, TreePass};

#[rustfmt::skip]
pub(crate) const PASSES: &[TreePass] = &[
    ("fix-early-return", fix_early_return, "turns each return into a store and a jump to the end"),
    ("fix-exception", fix_exception, "turns `throw` and `try` into a flag and jumps"),
    ("make-calls-precise", make_calls_precise, "turns the conversions of calls into copies"),
    ("remove-casts", remove_casts, "turns each copy that converts into a call of `from->to`"),
    ("sort-ctype-defs", sort_ctype_defs, "defines types before their uses"),
    ("unique-names", unique_names, "gives the locals of a function distinct names"),
    ("unique-per-function-ids", unique_per_function_ids, "gives all locals distinct names"),
    ("optimize-unit", optimize_unit, "replaces unit variables by `()` and `void`"),
    ("flatten-instrs", flatten_instrs, "turns nested control flow into jumps"),
    ("remove-undefined", remove_undefined, "makes `arbitrary` return a default value"),
    ("remove-clear", remove_clear, "drops each `clear`"),
    ("remove-functions-to-references", remove_functions_to_references, "makes a call store to a temporary, not through a reference"),
    ("remove-dead-code", remove_dead_code, "drops unreached code, pointless `goto`s and unused labels"),
    ("remove-tuples", remove_tuples, "turns tuples into structs"),
    ("remove-alias", remove_alias, "edits a local in place, not in a copy that is copied back"),
    ("combine-variables", combine_variables, "merges a temporary into its one destination"),
];

/// Those that redirect calls, and so must know what the host overrides.
#[rustfmt::skip]
pub(crate) const HOST_PASSES: &[HostPass] = &[
    ("specialize-functions", specialize_functions_for, "copies a function for its type arguments"),
    ("specialize-variants", specialize_variants_for, "copies a union or struct for its type arguments"),
    ("remove-mutrec", remove_mutrec_for, "inlines within cycles of calls"),
];
