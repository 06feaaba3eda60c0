//! `#[derive(Ir)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, GenericArgument, Ident, PathArguments, Result, Type};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(
            input,
            "a context is a struct with one field for each sort",
        ));
    };
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, "a context cannot be generic"));
    }
    let sorts = data.fields.iter().map(Sort::new).collect::<Result<Vec<_>>>()?;

    let (cx, visibility) = (&input.ident, &input.vis);
    let fields = sorts.iter().map(|sort| sort.field);
    let nodes = sorts.iter().map(|sort| sort.node);
    let variants: Vec<_> = sorts.iter().map(|sort| &sort.variant).collect();
    let variant_docs = sorts.iter().map(|sort| format!("Of the sort `{}`.", sort.field));
    let hooks = sorts.iter().map(|sort| sort.hook(cx));
    let dispatches = sorts.iter().map(Sort::dispatch);
    let holds = sorts.iter().map(|sort| sort.holds(cx));

    Ok(quote! {
        /// An id of any sort.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #visibility enum AnyId { #(#[doc = #variant_docs] #variants(::jibe_visit::Id<#nodes>),)* }

        /// What a hook of the visitor `V` returns.
        #visibility type Action<V, T, Stop = ::core::convert::Infallible> =
            ::jibe_visit::Action<#cx, V, T, Stop>;

        /// A hook for each sort; all default to `DoChildren`. The visit can end early with a `Stop`.
        #[allow(unused_variables)]
        #visibility trait Visitor<Stop = ::core::convert::Infallible>: Sized { #(#hooks)* }

        impl ::jibe_visit::Ir for #cx {
            type AnyId = AnyId;

            #[inline]
            fn with_sort<F: ::jibe_visit::SortFn<Self>>(id: AnyId, f: F) -> F::Output {
                match id { #(AnyId::#variants(id) => f.call(id),)* }
            }

            fn node_count(&self) -> usize {
                0 #(+ ::jibe_visit::Store::arena(&self.#fields).node_count())*
            }
        }

        impl<V: Visitor<Stop>, Stop> ::jibe_visit::Dispatch<V, Stop> for #cx {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn with_hook<'a, F>(id: AnyId, f: F) -> F::Output
            where
                F: ::jibe_visit::HookFn<'a, Self, V, Stop>,
                V: 'a,
                Stop: 'a,
            {
                match id { #(#dispatches,)* }
            }
        }

        #(#holds)*
    })
}

/// One field of the context.
struct Sort<'a> {
    field: &'a Ident,
    variant: Ident,
    node: &'a Type,
    /// The `T` of a `List<T>`.
    item: Option<&'a Type>,
}

impl<'a> Sort<'a> {
    fn new(field: &'a Field) -> Result<Self> {
        let (Some(name), Some((_, node))) = (&field.ident, applied_type(&field.ty)) else {
            return Err(Error::new_spanned(
                field,
                "expected `name: Arena<N>` or `name: Interner<N>`",
            ));
        };
        let item = applied_type(node).filter(|(name, _)| *name == "List").map(|(_, item)| item);
        let variant = format_ident!("{}", upper_camel_case(&name.unraw().to_string()));
        Ok(Self { field: name, variant, node, item })
    }

    fn hook(&self, cx: &Ident) -> TokenStream {
        let Self { field, node, .. } = self;
        let (doc, parameter, subject) = match self.item {
            Some(item) => (
                "Called on every suffix of a list of this sort, the empty one too.",
                quote!(suffix: &[#item]),
                quote!(::jibe_visit::Splice<#item>),
            ),
            None => (
                "Called on a node of this sort, before its children.",
                quote!(id: ::jibe_visit::Id<#node>),
                quote!(::jibe_visit::Id<#node>),
            ),
        };
        quote! {
            #[doc = #doc]
            #[inline]
            fn #field(&mut self, cx: &mut #cx, #parameter) -> Action<Self, #subject, Stop> {
                ::jibe_visit::Action::DoChildren
            }
        }
    }

    fn dispatch(&self) -> TokenStream {
        let Self { field, variant, node, .. } = self;
        let method = if self.item.is_some() { quote!(list) } else { quote!(node) };
        let call = quote!(f.#method(id, V::#field));
        quote_spanned!(node.span()=> AnyId::#variant(id) => #call)
    }

    fn holds(&self, cx: &Ident) -> TokenStream {
        let Self { field, variant, node, .. } = self;
        quote! {
            impl ::jibe_visit::Holds<#node> for #cx {
                #[inline]
                fn arena(&self) -> &::jibe_visit::Arena<#node> {
                    ::jibe_visit::Store::arena(&self.#field)
                }

                #[inline]
                fn store(&mut self, node: #node) -> ::jibe_visit::Id<#node> {
                    ::jibe_visit::Store::add(&mut self.#field, node)
                }

                #[inline]
                fn erase(id: ::jibe_visit::Id<#node>) -> AnyId {
                    AnyId::#variant(id)
                }

                #[inline]
                #[allow(unreachable_patterns)]
                fn recover(id: AnyId) -> ::core::option::Option<::jibe_visit::Id<#node>> {
                    match id {
                        AnyId::#variant(id) => ::core::option::Option::Some(id),
                        _ => ::core::option::Option::None,
                    }
                }
            }

            impl ::core::ops::Index<::jibe_visit::Id<#node>> for #cx {
                type Output = #node;

                #[inline]
                fn index(&self, id: ::jibe_visit::Id<#node>) -> &#node {
                    ::jibe_visit::Store::arena(&self.#field).get(id)
                }
            }
        }
    }
}

/// Splits `Name<Argument>`.
fn applied_type(ty: &Type) -> Option<(&Ident, &Type)> {
    let Type::Path(path) = ty else { return None };
    let segment = path.path.segments.last()?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    match arguments.args.first()? {
        GenericArgument::Type(argument) => Some((&segment.ident, argument)),
        _ => None,
    }
}

fn upper_camel_case(snake_case: &str) -> String {
    let capitalised = snake_case.split('_').flat_map(|word| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters)
    });
    capitalised.collect()
}
