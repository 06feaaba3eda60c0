//! A panic in a user's code, as an error.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// A context only ever gains whole nodes, so it is fit for use after a panic.
pub(crate) fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        format!("panicked: {}", text.or(panic.downcast_ref().copied()).unwrap_or("no message"))
    })
}
