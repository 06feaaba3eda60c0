//! Passes over Jib. Each takes a verified module and returns one that means the same, or the very
//! same module if it had nothing to do. Those in [`sail`] are visitors; most others share the
//! [`ssa`] form, and are reached through an [`Optimiser`].
//!
//! ```
//! use jibe_ir::{Context, parse};
//! use jibe_passes::{Interface, Optimiser, pipeline};
//!
//! let text = r#"jib 1
//!     val add_bits: (%bv, %bv) -> %bv = "add_bits"
//!     val add: (%bv32, %bv32) -> %bv32
//!     fn add(x, y) { var sum: %bv; sum = add_bits(x, y); return sum; }"#;
//! let mut cx = Context::default();
//! let module = parse(&mut cx, text)?.module;
//!
//! let host = Interface::default();
//! let (module, _report) = pipeline(Optimiser::new(&host).passes(), false).run(&mut cx, module)?;
//! assert!(cx.display(module).to_string().contains("return x + y;"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod analysis;
mod catalog;
mod dead_code;
mod expand_classify;
mod fold;
mod inline;
mod interface;
mod interface_names;
mod isla;
pub mod lower;
mod optimise;
pub mod sail;
pub mod ssa;
mod structure;
mod tree;
mod unreachable;

use jibe_ir::{verify, verify_uniformity};
use jibe_kernel::{Result, Source};

pub use self::catalog::{Catalog, Optimiser, Pass, Pipeline, Watcher, pipeline};
pub use self::dead_code::remove_dead_code;
pub use self::expand_classify::expand_classify;
pub use self::fold::fold_constants;
pub use self::inline::{MAX_INLINED_SIZE, inline_calls, inline_chosen};
pub use self::interface::Interface;
pub use self::interface_names::{Globals, InterfaceError, InterfaceNames};
pub use self::isla::lower_for_isla;
pub use self::structure::structure_control_flow;
pub use self::unreachable::remove_unreachable_definitions;

/// Brings a kernel to *core form*, which a back end translates one instruction at a time: a single
/// function, unless it recurses, with no jump, and with only operators and plain primitives.
pub fn to_core_form(kernel: Source) -> Result<Source> {
    to_core_form_for(kernel, Target::Spirv)
}

/// What core form is made for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// It has no bytes, so `$classify` becomes bit tricks.
    Spirv,
    /// It compares bytes side by side, so `$classify` stays.
    Processor,
}

/// As [`to_core_form`], for any target.
pub fn to_core_form_for(mut kernel: Source, target: Target) -> Result<Source> {
    let Source { ref mut cx, mut module, entry, .. } = kernel;
    verify(cx, module)?;

    module = inline_calls(cx, module);
    let interface = Interface { roots: Some([entry].into()), ..Interface::default() };
    module = remove_unreachable_definitions(cx, module, &interface);
    module = structure_control_flow(cx, module);
    module = match target {
        Target::Spirv => expand_classify(cx, module),
        Target::Processor => expand_classify::shorten_classify(cx, module),
    };
    module = fold_constants(cx, module);
    module = remove_dead_code(cx, module);

    kernel.module = module;
    debug_assert_eq!(verify(&kernel.cx, module), Ok(()));
    verify_uniformity(&kernel.cx, module, entry)?;
    Ok(kernel)
}
