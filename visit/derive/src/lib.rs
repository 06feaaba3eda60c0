//! The derive macros of `jibe-visit`. They only save typing: each expands to public traits that can
//! be implemented by hand.

mod context;
mod node;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Generates the traversal of a struct or enum: its fields, in the order of their declaration.
///
/// A field marked `#[node(payload)]` is carried along and never entered, so its type need not
/// implement `Node`. On the type itself, the mark applies to all fields.
#[proc_macro_derive(Node, attributes(node))]
pub fn derive_node(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    node::derive(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct of `Arena`s and `Interner`s the context of an IR. Beside it, this declares:
///
/// - `trait Visitor`, with a hook named after each field. The hook of a `List<T>` sees every
///   suffix of the list, the empty one too.
/// - `type Action`, what a hook returns.
/// - `enum AnyId`, with a variant named after each field.
#[proc_macro_derive(Ir)]
pub fn derive_ir(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    context::derive(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
