//! The tests that need more than one crate: every device against the same expectations.

mod cases;
mod clang;
mod command;
mod compose;
mod failures;
mod jib;
mod kernels;
mod mask;
mod support;
