//! The passes of Sail's own compiler. Each works on the tree, and can be used alone.

mod exceptions;
mod instances;
mod sort_types;
mod specialize_functions;
mod specialize_variants;

pub use self::exceptions::fix_exception;
pub(crate) use self::exceptions::with_explicit_exceptions;
pub use self::instances::{MAX_INSTANCES, MAX_TYPE_PARTS};
pub use self::sort_types::sort_ctype_defs;
pub use self::specialize_functions::specialize_functions;
pub use self::specialize_variants::specialize_variants;
use crate::catalog::TreePass;

pub(crate) const PASSES: &[TreePass] = &[
    ("fix-exception", fix_exception, "turns `throw` and `try` into a flag and jumps"),
    ("specialize-functions", specialize_functions, "copies a function for its type arguments"),
    ("specialize-variants", specialize_variants, "copies a union or struct for its type arguments"),
    ("sort-ctype-defs", sort_ctype_defs, "defines types before their uses"),
];
