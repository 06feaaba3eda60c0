//! The tests that need more than one crate: every device against the same expectations.

mod browser;
mod cases;
mod clang;
mod command;
mod compose;
mod debug;
mod failures;
mod graphs;
mod jib;
mod kernels;
mod languages;
mod lend;
mod machine;
mod mask;
mod opt;
mod page;
mod reduce;
mod support;
mod sweep;
