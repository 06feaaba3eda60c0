//! `#[derive(Node)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{DeriveInput, Error, GenericArgument, Ident, PathArguments, Result, Type};
use syn::{parse_quote, parse_quote_spanned};

use crate::all;
use crate::declaration::{Declaration, Field, mentions};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let declaration = Declaration::new(input)?;
    all(declaration.fields().map(|field| {
        match nests(field.ty, &input.ident) && !field.is_payload {
            true => Err(Error::new_spanned(
                field.ty,
                format!("a node names its children by id: write `Id<{}>`", input.ident),
            )),
            false => Ok(()),
        }
    }))?;
    let parts = [node, children, self_conversion, payload_checks].map(|part| part(&declaration));
    Ok(quote!(#(#parts)*))
}

fn node(declaration: &Declaration) -> TokenStream {
    let generic = declaration.fields().filter(|field| declaration.is_generic(field.ty));
    let generics =
        declaration.generics(generic.map(|&Field { ty, is_payload, .. }| match is_payload {
            true => parse_quote!(#ty: ::core::cmp::PartialEq + ::core::fmt::Debug + 'static),
            false => parse_quote!(#ty: ::jibe_visit::Node),
        }));
    let header = declaration.header(&generics, quote!(::jibe_visit::Node));
    let (own, tracked) = (quote!(Self), declaration.marks.tracked);
    let entered = declaration.fields().filter(|field| !field.is_payload).map(|field| field.ty);

    let is_like = declaration.matched(quote!(self), &own, |shape| {
        let others = shape.with(&own, |field| other(field).to_token_stream());
        let fields = shape.fields.iter().map(fields_alike);
        quote!(match other { #others => true #(&& #fields)*, _ => false })
    });
    let digest = declaration.matched(quote!(self), &own, |shape| {
        let digests =
            shape.fields.iter().map(|field @ Field { ty, binding, .. }| match field.is_payload {
                true => quote_spanned!(field.span()=> (&&&::jibe_visit::__private::Payload(#binding)).feed(state);),
                false => quote!(<#ty as ::jibe_visit::Node>::digest(#binding, state);),
            });
        quote!(#(#digests)*)
    });
    let variant = (declaration.shapes.len() > 1)
        .then(|| quote!(::core::hash::Hash::hash(&::core::mem::discriminant(self), state);));
    let flags = declaration.matched(quote!(self), &own, |shape| {
        let marked = declaration.marks.flags.iter().chain(&shape.marks.flags);
        let fields = shape.fields.iter().filter(|field| !field.is_payload && !field.is_side);
        let (types, bindings): (Vec<_>, Vec<_>) = fields.map(|it| (it.ty, &it.binding)).unzip();
        quote!(::jibe_visit::Flags::NONE #(| #marked)* #(| <#types as ::jibe_visit::Node>::flags(#bindings))*)
    });

    let (patterns, numbers) = (declaration.shapes.iter().map(|shape| shape.pattern(&own)), 0u32..);
    let numbers = numbers.take(declaration.shapes.len());
    let payload_traits = quote!(
        use ::jibe_visit::__private::{AsNode as _, ByAddress as _, ByEq as _, ByHash as _};
    );
    quote! {
        #header {
            const HAS_CHILDREN: bool = false #(|| <#entered as ::jibe_visit::Node>::HAS_CHILDREN)*;
            const TRACKED: bool = #tracked;

            #[inline]
            fn is_like(&self, other: &Self, likeness: ::jibe_visit::Likeness) -> bool {
                #payload_traits
                #is_like
            }

            #[inline]
            fn digest<__H: ::core::hash::Hasher>(&self, state: &mut __H) {
                #payload_traits
                #variant
                #digest
            }

            #[inline]
            fn variant(&self) -> ::core::option::Option<u32> {
                match self {
                    #(#patterns => ::core::option::Option::Some(#numbers),)*
                    _ => ::core::option::Option::None,
                }
            }

            #[inline]
            fn flags(&self) -> ::jibe_visit::Flags {
                #flags
            }
        }
    }
}

fn other(field: &Field) -> Ident {
    format_ident!("{}_of_other", field.binding, span = field.span())
}

fn fields_alike(field @ Field { ty, binding, .. }: &Field) -> TokenStream {
    let other = other(field);
    let likeness =
        if field.is_side { quote!(::jibe_visit::Likeness::Identical) } else { quote!(likeness) };
    let alike = match field.is_payload {
        true => {
            quote_spanned!(field.span()=> (&&&::jibe_visit::__private::Payload(#binding)).same(#other))
        }
        false => quote!(<#ty as ::jibe_visit::Node>::is_like(#binding, #other, #likeness)),
    };
    match field.is_side {
        true => quote!((likeness == ::jibe_visit::Likeness::Equivalent || #alike)),
        false => alike,
    }
}

fn children(declaration: &Declaration) -> TokenStream {
    let bounds = declaration.fields().filter(|field| !field.is_payload).map(|field @ Field { ty, .. }| {
        parse_quote_spanned!(field.span()=> #ty: ::jibe_visit::Children<__Cx>)
    });
    let mut generics = declaration.generics(bounds.chain([parse_quote!(Self: ::jibe_visit::Node)]));
    generics.params.push(parse_quote!(__Cx: ::jibe_visit::Ir));
    let header = declaration.header(&generics, quote!(::jibe_visit::Children<__Cx>));

    let for_each = declaration.matched(quote!(self), &quote!(Self), |shape| {
        let calls = shape.fields.iter().filter(|field| !field.is_payload).map(|field| {
            let binding = &field.binding;
            let call = quote!(::jibe_visit::Children::<__Cx>::for_each_child(#binding, f););
            if field.is_side { quote!(if __F::WANTS_SIDE_DATA { #call }) } else { call }
        });
        quote!(#(#calls)*)
    });
    let map = declaration.matched(quote!(self), &quote!(Self), |shape| {
        let entered = shape.fields.iter().filter(|field| !field.is_payload && !field.is_side);
        let bindings = entered.map(|field| &field.binding);
        quote!(#(::jibe_visit::Children::<__Cx>::map_children(#bindings, f)?;)*)
    });
    quote! {
        #header {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn for_each_child<__F: ::jibe_visit::ChildFn<__Cx>>(&self, f: &mut __F) {
                #for_each
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn map_children<__F: ::jibe_visit::ChildMap<__Cx>>(
                &mut self,
                f: &mut __F,
            ) -> ::core::result::Result<(), __F::Stop> {
                #map
                ::core::result::Result::Ok(())
            }
        }
    }
}

/// A part such as an operator is the same type in a node and in the ordinary tree that it mirrors.
fn self_conversion(declaration: &Declaration) -> TokenStream {
    let mut generics = declaration.generics([]);
    generics.params.push(parse_quote!(__Cx: ::jibe_visit::Ir));
    let header = declaration.header(&generics, quote!(::jibe_visit::Convert<__Cx, Self>));
    quote! {
        #header {
            fn import(tree: &Self, _: &mut ::jibe_visit::Importer<'_, __Cx>) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(::core::clone::Clone::clone(tree))
            }

            fn export(&self, _: &mut ::jibe_visit::Exporter<'_, __Cx>) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(::core::clone::Clone::clone(self))
            }
        }
    }
}

/// An id in a payload would be missed by every pass, and its node collected.
fn payload_checks(declaration: &Declaration) -> TokenStream {
    let is_checked = |field: &&Field| {
        let is_own = mentions(field.ty.to_token_stream(), &format_ident!("Self"));
        field.is_payload && !is_own && !declaration.is_generic(field.ty)
    };
    let checks = declaration.fields().filter(is_checked).map(|field @ Field { ty, .. }| {
        quote_spanned! {field.span()=>
            const _: () = {
                #[allow(unused_imports)]
                use ::jibe_visit::__private::Opaque as _;
                assert!(!::jibe_visit::__private::Probe::<#ty>::HOLDS_IDS, "a payload cannot hold ids; remove the mark, or mark it `side`");
            };
        }
    });
    quote!(#(#checks)*)
}

/// Whether `ty` has the type `name` in itself, and not behind an id.
fn nests(ty: &Type, name: &Ident) -> bool {
    match ty {
        Type::Array(array) => nests(&array.elem, name),
        Type::Slice(slice) => nests(&slice.elem, name),
        Type::Tuple(tuple) => tuple.elems.iter().any(|part| nests(part, name)),
        Type::Path(ty) if let Some(last) = ty.path.segments.last() => {
            let is_container =
                ["Box", "Rc", "Arc", "Vec", "Option"].iter().any(|it| last.ident == it);
            match &last.arguments {
                PathArguments::AngleBracketed(arguments) if is_container => (arguments.args.iter())
                    .any(|it| matches!(it, GenericArgument::Type(inner) if nests(inner, name))),
                _ => ty.path.segments.len() == 1 && (last.ident == *name || last.ident == "Self"),
            }
        }
        _ => false,
    }
}
