//! `#[derive(Mirror)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{DeriveInput, Error, Path, Result, Type, parse_quote};

use crate::declaration::{Declaration, Field};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let declaration = Declaration::new(input)?;
    let (tree, cx) = arguments(input)?;
    // A pattern or a constructor infers the type arguments.
    let names = tree.segments.iter().map(|segment| &segment.ident);
    let (own, leading_colon) = (quote!(Self), tree.leading_colon);
    let bare_tree = quote!(#leading_colon #(#names)::*);

    let convert = |subject, from: &TokenStream, to: &TokenStream, method: TokenStream| {
        declaration.matched(subject, from, |shape| {
            let conversions = shape.fields.iter().map(|field @ Field { ty, binding, .. }| {
                let converter = quote!(converter);
                match field.is_payload {
                    true => quote!(let #binding = ::core::option::Option::Some(::core::clone::Clone::clone(#binding));),
                    false => quote_spanned! {field.span()=>
                        let #binding = <#ty as ::jibe_visit::Convert<#cx, _>>::#method(#binding, #converter);
                    },
                }
            });
            let built = shape.with(to, |field @ Field { binding, .. }| quote_spanned!(field.span()=> #binding?));
            quote!(#(#conversions)* ::core::option::Option::Some(#built))
        })
    };
    let import = convert(quote!(tree), &bare_tree, &own, quote!(import));
    let export = convert(quote!(self), &own, &bare_tree, quote!(export));

    let generics = declaration.generics([parse_quote!(#tree: 'static)]);
    let mirror = declaration.header(&generics, quote!(::jibe_visit::Mirror));
    let conversion = declaration.header(&generics, quote!(::jibe_visit::Convert<#cx, #tree>));
    Ok(quote! {
        #mirror {
            type Context = #cx;
            type Tree = #tree;
        }

        #conversion {
            fn import<'t>(
                tree: &'t #tree,
                converter: &mut ::jibe_visit::Importer<'t, #cx>,
            ) -> ::core::option::Option<Self> {
                #import
            }

            fn export<'t>(
                &'t self,
                converter: &mut ::jibe_visit::Exporter<'t, #cx>,
            ) -> ::core::option::Option<#tree> {
                #export
            }
        }
    })
}

fn arguments(input: &DeriveInput) -> Result<(Path, Type)> {
    const USAGE: &str = "expected `#[mirror(of = OrdinaryType, context = Context)]`";
    let (mut tree, mut cx) = (None, None);
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("mirror")) {
        attribute.parse_nested_meta(|meta| {
            match meta.path.get_ident() {
                Some(key) if key == "of" => tree = Some(meta.value()?.parse()?),
                Some(key) if key == "context" => cx = Some(meta.value()?.parse()?),
                _ => return Err(meta.error(USAGE)),
            }
            Ok(())
        })?;
    }
    tree.zip(cx).ok_or_else(|| Error::new_spanned(&input.ident, USAGE))
}
