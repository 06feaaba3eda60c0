//! `#[derive(Ir)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Error, Field, GenericArgument, Generics, Ident, PathArguments, Result,
};
use syn::{Type, Visibility, parse_quote};

use crate::all;

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let context = Context::new(input)?;
    let (storage, visitor) = (context.storage(), context.visitor());
    Ok(quote!(#storage #visitor))
}

struct Context<'a> {
    visibility: &'a Visibility,
    /// With its type arguments.
    ty: TokenStream,
    generics: Generics,
    sorts: Vec<Sort<'a>>,
}

/// One field of the context.
struct Sort<'a> {
    field: &'a Ident,
    leave: Ident,
    store: &'a Type,
    node: &'a Type,
    /// The `T` of a `List<T>`.
    item: Option<&'a Type>,
}

impl<'a> Context<'a> {
    fn new(input: &'a DeriveInput) -> Result<Self> {
        let fields = match &input.data {
            Data::Struct(data) if !data.fields.is_empty() => &data.fields,
            _ => {
                let message = "a context is a struct with one field for each sort";
                return Err(Error::new_spanned(&input.ident, message));
            }
        };
        let sorts = all(fields.iter().map(Sort::new))?;
        let spelling = |sort: &Sort| sort.node.to_token_stream().to_string();
        all(sorts.iter().enumerate().map(|(index, sort)| {
            let earlier = sorts[..index].iter().find(|it| spelling(it) == spelling(sort));
            earlier.map_or(Ok(()), |Sort { field, .. }| {
                Err(Error::new_spanned(sort.node, format!("`{field}` holds this sort already")))
            })
        }))?;

        let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
        let mut generics = input.generics.clone();
        for parameter in generics.type_params_mut() {
            parameter.bounds.push(parse_quote!('static));
            parameter.default = None;
        }
        Ok(Self { visibility: &input.vis, ty: quote!(#name #arguments), generics, sorts })
    }

    /// The arms of a `match` on a sort's number. The arenas catch an id that has a wrong one.
    fn by_sort(&self, arm: impl Fn(&Sort) -> TokenStream) -> TokenStream {
        let numbers = (0..self.sorts.len() as u32 - 1).map(|number| number.to_token_stream());
        let (numbers, arms) = (numbers.chain([quote!(_)]), self.sorts.iter().map(arm));
        quote!(match sort.0 { #(#numbers => #arms,)* })
    }

    fn storage(&self) -> TokenStream {
        let Self { ty: cx, generics: Generics { params, where_clause, .. }, .. } = self;
        let count = self.sorts.len() as u32;
        let with_sort = self.by_sort(|Sort { node, .. }| quote!(f.call::<#node>()));
        let each_sort = self.by_sort(
            |Sort { node, .. }| quote!(::jibe_visit::PerSort::<Self, #node>::call(f, self)),
        );
        let nodes = self.sorts.iter().map(|sort| sort.node);
        let holds = (0u32..).zip(&self.sorts).map(|(number, Sort { field, store, node, item, .. })| {
            let is_list = item.is_some();
            quote! {
                impl<#params> ::jibe_visit::Holds<#node> for #cx #where_clause {
                    const SORT: ::jibe_visit::Sort = ::jibe_visit::Sort(#number);
                    const IS_LIST: bool = #is_list;
                    type Store = #store;

                    #[inline]
                    fn store(&self) -> &Self::Store {
                        &self.#field
                    }

                    #[inline]
                    fn store_mut(&mut self) -> &mut Self::Store {
                        &mut self.#field
                    }
                }

                impl<#params> ::core::ops::Index<::jibe_visit::Id<#node>> for #cx #where_clause {
                    type Output = #node;

                    #[inline]
                    #[track_caller]
                    fn index(&self, id: ::jibe_visit::Id<#node>) -> &#node {
                        ::jibe_visit::Ir::get(self, id)
                    }
                }
            }
        });
        quote! {
            impl<#params> ::jibe_visit::Ir for #cx #where_clause {
                const SORTS: u32 = #count;

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn with_sort<__F: ::jibe_visit::SortFn<Self>>(sort: ::jibe_visit::Sort, f: __F) -> __F::Output {
                    #with_sort
                }
            }

            impl<__F: #(::jibe_visit::PerSort<Self, #nodes> +)*, #params> ::jibe_visit::EachSort<__F>
                for #cx #where_clause
            {
                fn with_own_sort(&mut self, sort: ::jibe_visit::Sort, f: &mut __F) {
                    #each_sort
                }
            }

            #(#holds)*
        }
    }

    fn visitor(&self) -> TokenStream {
        let Self { visibility, ty: cx, generics: Generics { params, where_clause, .. }, .. } = self;
        let params: Vec<_> = params.iter().collect();
        let names: Vec<_> = self.generics.type_params().map(|parameter| &parameter.ident).collect();
        let visitor = quote!(Visitor<#(#names,)* __Stop>);
        let defaults = self.sorts.iter().map(|sort| sort.default_hooks(cx));
        let joined = self.sorts.iter().map(|sort| sort.joined_hooks(cx));
        let with_hooks = self.by_sort(|Sort { field, leave, node, item, .. }| match item {
            Some(item) => quote!(f.list::<#item>(__V::#field, __V::#leave)),
            None => quote!(f.node::<#node>(__V::#field, __V::#leave)),
        });
        quote! {
            /// What a hook of a visitor returns.
            #[allow(dead_code)]
            #visibility type Action<#(#names,)* __V, __Subject, __Stop = ::core::convert::Infallible> =
                ::jibe_visit::Action<#cx, __V, __Subject, __Stop>;

            /// Two hooks for each sort, all of which change nothing by default. The visit can end
            /// early with a `Stop`.
            #[allow(unused_variables)]
            #visibility trait Visitor<#(#params,)* __Stop = ::core::convert::Infallible>: Sized #where_clause {
                /// Whether its answers depend only on the node, and not on where or when it occurs.
                /// A shared node is then visited once, and its replacement is shared too.
                const PURE: bool = false;

                /// The subtrees that it wants to see.
                #[inline]
                fn interest(&self) -> ::jibe_visit::Interest {
                    ::jibe_visit::Interest::ALL
                }

                /// Called around the children of a node of any sort. Feed a `Path` from here.
                #[inline]
                fn track(&mut self, event: ::jibe_visit::Event) {}

                #(#defaults)*
            }

            impl<#(#params,)* __V: #visitor, __Stop> ::jibe_visit::Dispatch<__V, __Stop> for #cx #where_clause {
                const PURE: bool = __V::PURE;

                #[inline]
                fn interest(visitor: &__V) -> ::jibe_visit::Interest {
                    visitor.interest()
                }

                #[inline]
                fn track(visitor: &mut __V, event: ::jibe_visit::Event) {
                    visitor.track(event);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn with_hooks<'a, __F>(sort: ::jibe_visit::Sort, f: __F) -> __F::Output
                where
                    __F: ::jibe_visit::HookFn<'a, Self, __V, __Stop>,
                    __V: 'a,
                    __Stop: 'a,
                {
                    #with_hooks
                }
            }

            impl<'v, #(#params,)* __A: #visitor, __B: #visitor, __Stop: 'v> #visitor
                for ::jibe_visit::Both<'v, #cx, __A, __B, __Stop> #where_clause
            {
                const PURE: bool = __A::PURE && __B::PURE;

                fn interest(&self) -> ::jibe_visit::Interest {
                    self.joint_interest()
                }

                fn track(&mut self, event: ::jibe_visit::Event) {
                    self.track_both(event);
                }

                #(#joined)*
            }
        }
    }
}

impl<'a> Sort<'a> {
    fn new(field: &'a Field) -> Result<Self> {
        let store =
            applied_type(&field.ty).filter(|(name, _)| *name == "Arena" || *name == "Interner");
        let (Some(name), Some((_, node))) = (&field.ident, store) else {
            let message = "expected `name: Arena<N>` or `name: Interner<N>`";
            return Err(Error::new_spanned(field, message));
        };
        if name == "interest" || name == "track" {
            return Err(Error::new_spanned(name, "`Visitor` has a method of this name already"));
        }
        let item = applied_type(node).filter(|(name, _)| *name == "List").map(|(_, item)| item);
        let leave = format_ident!("leave_{}", name.unraw());
        Ok(Self { field: name, leave, store: &field.ty, node, item })
    }

    fn signatures(&self, cx: &TokenStream) -> [TokenStream; 2] {
        let Self { field, leave, node, .. } = self;
        let id = quote_spanned!(node.span()=> ::jibe_visit::Id<#node>);
        let (parameter, subject) = match self.item {
            Some(item) => (quote!(suffix: &[#item]), quote!(::jibe_visit::Splice<#item>)),
            None => (quote!(id: #id), id.clone()),
        };
        [
            quote!(fn #field(&mut self, cx: &mut #cx, #parameter) -> ::jibe_visit::Action<#cx, Self, #subject, __Stop>),
            quote!(fn #leave(&mut self, cx: &mut #cx, id: #id) -> ::core::result::Result<#id, __Stop>),
        ]
    }

    fn default_hooks(&self, cx: &TokenStream) -> TokenStream {
        let [enter, leave] = self.signatures(cx);
        let doc = match self.item {
            Some(_) => "Called on every suffix of a list of this sort, the empty one too.",
            None => "Called on a node of this sort, before its children.",
        };
        quote! {
            #[doc = #doc]
            #[inline]
            #enter {
                ::jibe_visit::Action::DoChildren
            }

            /// Called with the result if its children were visited, and gives what takes its place.
            #[inline]
            #leave {
                ::core::result::Result::Ok(id)
            }
        }
    }

    fn joined_hooks(&self, cx: &TokenStream) -> TokenStream {
        let ([enter_signature, leave_signature], Self { field, leave, .. }) =
            (self.signatures(cx), self);
        let (enters, leaves) =
            (quote!((__A::#field, __B::#field)), quote!((__A::#leave, __B::#leave)));
        let (entered, left) = match self.item {
            Some(_) => (quote!(enter_suffix(self, cx, suffix, #enters)), quote!(leave_list)),
            None => (quote!(enter_node(self, cx, id, #enters, __A::#leave)), quote!(leave_node)),
        };
        quote! {
            #enter_signature {
                Self::#entered.unwrap_or_else(::jibe_visit::Action::Stop)
            }

            #leave_signature {
                Self::#left(self, cx, id, #leaves)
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
