//! The finder by itself, and the adapter through its protocol.

mod bad_input;
mod breakpoints;
mod client;
mod finder;
mod naive;
mod sources;
mod stepping;
mod values;
