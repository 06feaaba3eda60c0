//! The macros of `jibe-visit`. They only save typing: each expands to public traits that can be
//! implemented by hand.

mod context;
mod declaration;
mod generate;
mod mirror;
mod node;
mod pattern;
mod rules;

use proc_macro::TokenStream;
use syn::parse::Parse;

/// Implements `Node` and `Children` for a struct or enum that is `Clone` and `Debug`. The children
/// are the ids in its fields, in the order of their declaration.
///
/// A field may be an `Id`, a number, a string, another `Node`, or an `Option`, `Vec`, `Box`, array,
/// tuple or map of those. Marks change that:
///
/// | `#[node(…)]` | on | means |
/// |---|---|---|
/// | `payload` | a field, or a type for all its fields | It holds no ids and is never entered. It is compared with `==`, or else by address if it is an `Arc`, and hashed with `Hash`, or else by its `Debug` text. |
/// | `side` | a field | Side data, such as a span: visitors do not enter it, and a change to it alone does not count towards a fixpoint. Add `payload` if it is no `Node`. |
/// | `unique` | a variant or a type | It equals only itself and is never hash-consed, as a call of `random()`. |
/// | `flags = FLAGS` | a variant or a type | It has these `Flags`, in which a visitor can declare an interest. |
/// | `tracked` | a type | `Ir::containing` finds such a node quickly. For names. |
#[proc_macro_derive(Node, attributes(node))]
pub fn derive_node(input: TokenStream) -> TokenStream {
    expand(input, node::derive)
}

/// Makes a struct of `Arena`s and `Interner`s the context of an IR. Its type parameters can stand
/// for payloads. Beside it, this declares:
///
/// - `trait Visitor`, with two hooks for each field: `expr` runs before the children of a node in
///   the field `expr`, and `leave_expr` after them. The first hook of a `List<T>` sees every suffix
///   of the list, the empty one too.
/// - `type Action`, what the first hook returns.
#[proc_macro_derive(Ir)]
pub fn derive_ir(input: TokenStream) -> TokenStream {
    expand(input, context::derive)
}

/// Pairs a node with an ordinary type that has the same variants and fields, for `Ir::import` and
/// `Ir::export`: `#[mirror(of = ast::Expr, context = Context)]`.
///
/// An `Id` stands for the ordinary type of its sort, or for a `Box`, `Rc` or `Arc` of that, and a
/// `ListId` for a `Vec`. A payload has the same type on both sides.
#[proc_macro_derive(Mirror, attributes(mirror))]
pub fn derive_mirror(input: TokenStream) -> TokenStream {
    expand(input, mirror::derive)
}

/// Implements `laws::Generate`. Side data gets its default value, and a field marked
/// `#[generate(with = f)]` gets `f(g)`, where `g` is a `&mut Gen`.
#[proc_macro_derive(Generate, attributes(generate))]
pub fn derive_generate(input: TokenStream) -> TokenStream {
    expand(input, generate::derive)
}

/// Builds `Rules` from named match arms.
///
/// ```text
/// rules!(|cx: &mut Context| {
///     add_zero: Add(x, Number(0)) | Add(Number(0), x) => x,
///     fold: Add(Number(a), Number(b)) if let Some(sum) = a.checked_add(b) => Number(sum),
///     cancel: Sub(x, x) => Number(0),
/// })
/// ```
///
/// - A nested pattern looks through an `Id`, and through a list, a `Vec`, a `String` or a pointer.
/// - A variable holds a clone of its field, or a reference if it is written `ref`. `x @ pattern`
///   binds the id, at the top too. A variable that occurs twice matches equivalent subtrees.
/// - The result, or each branch of it, is a node or an id. A constructor among the arguments of
///   another is stored for you, which ends the life of each `ref`. `?` makes the rule decline.
/// - Each rule is a closure of its own. Its outermost pattern is a variant or a struct, not a list.
/// - A second parameter, `state: &mut State`, is what `Rules::apply_with` is given.
#[proc_macro]
pub fn rules(input: TokenStream) -> TokenStream {
    expand(input, rules::expand)
}

fn expand<T: Parse>(
    input: TokenStream,
    expand: fn(&T) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let output = syn::parse(input).and_then(|input| expand(&input));
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// All the values, or all the errors, so that one build shows every mistake.
fn all<T>(results: impl IntoIterator<Item = syn::Result<T>>) -> syn::Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), None::<syn::Error>);
    for result in results {
        match (result, &mut errors) {
            (Ok(value), _) => values.push(value),
            (Err(error), Some(errors)) => errors.combine(error),
            (Err(error), None) => errors = Some(error),
        }
    }
    errors.map_or(Ok(values), Err)
}
