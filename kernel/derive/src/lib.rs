//! The derive of `jibe-kernel`.

mod declaration;
mod host;
mod parts;

use proc_macro::TokenStream;

use self::declaration::Declaration;

/// Lets kernels work on a struct or an enum. Rust's own layout of it is never relied on.
///
/// It implements `Lend`, and declares a twin, `NAMEParts`, which has the same fields or variants
/// and is how a kernel takes a value apart. If no field is embedded or skipped, the type is also
/// `Plain`, and a kernel can hold it as a `Val`.
///
/// | `#[lend(…)]` | on | means |
/// |---|---|---|
/// | `embed` | a field | It has heap data, or host-only fields, and is lent with them. |
/// | `embed = "P"` | a field | It goes to the device as a `P`, which is a `Proxy` for it. |
/// | `skip` | a field | It stays on the host, as it is. |
/// | `ignore` | either | Nothing. In rust-cuda it keeps later attributes off a twin, and this twin gets none. |
/// | `bound = "T: Trait"` | the type | Adds predicates to each implementation. |
/// | `free = "T"` | the type | Leaves out the bounds on the fields that mention this parameter. |
/// | `crate = "path"` | the type | Where `jibe_kernel` is, such as `jibe::kernel`. |
#[proc_macro_derive(Lend, attributes(lend))]
pub fn derive_lend(input: TokenStream) -> TokenStream {
    let expansion = syn::parse(input).and_then(Declaration::read).map(|declaration| {
        [host::implement(&declaration), parts::implement(&declaration)].into_iter().collect()
    });
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
