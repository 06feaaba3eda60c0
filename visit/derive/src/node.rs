//! `#[derive(Node)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Result, parse_quote, parse_quote_spanned};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let shapes = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let name = &variant.ident;
                (quote!(Self::#name), &variant.fields)
            })
            .collect(),
        Data::Union(_) => return Err(Error::new_spanned(input, "a union cannot be a node")),
    };

    let all_payload = is_payload(&input.attrs)?;
    let mut child_types = Vec::new();
    let mut arms = Vec::new();
    for (path, fields) in shapes {
        let (mut bindings, mut calls) = (Vec::new(), Vec::new());
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            if all_payload || is_payload(&field.attrs)? {
                continue;
            }
            let binding = format_ident!("field_{index}");
            bindings.push(quote!(#member: #binding));
            calls.push(quote_spanned!(field.span()=> ::jibe_visit::Node::children(#binding, f)?;));
            child_types.push(&field.ty);
        }
        arms.push(quote!(#path { #(#bindings,)* .. } => { #(#calls)* }));
    }

    let mut generics = input.generics.clone();
    generics.params.push(parse_quote!(__Cx: ::jibe_visit::Ir));
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(Self: ::core::clone::Clone + ::core::cmp::PartialEq));
    for ty in &child_types {
        predicates.push(parse_quote_spanned!(ty.span()=> #ty: ::jibe_visit::Node<__Cx>));
    }
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (_, type_generics, _) = input.generics.split_for_impl();
    let name = &input.ident;

    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics ::jibe_visit::Node<__Cx> for #name #type_generics #where_clause {
            const HAS_CHILDREN: bool =
                false #(|| <#child_types as ::jibe_visit::Node<__Cx>>::HAS_CHILDREN)*;

            #[inline]
            fn children<__F: ::jibe_visit::ChildFn<__Cx>>(
                &mut self,
                f: &mut __F,
            ) -> ::core::result::Result<(), __F::Stop> {
                match self { #(#arms)* }
                ::core::result::Result::Ok(())
            }
        }
    })
}

fn is_payload(attributes: &[Attribute]) -> Result<bool> {
    let mut payload = false;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("node")) {
        attribute.parse_nested_meta(|meta| {
            payload = meta.path.is_ident("payload");
            if payload { Ok(()) } else { Err(meta.error("expected `payload`")) }
        })?;
    }
    Ok(payload)
}
