//! `#[derive(Generate)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{DeriveInput, Error, Expr, Result, parse_quote};

use crate::all;
use crate::declaration::{Declaration, Field};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let declaration = Declaration::new(input)?;
    if declaration.shapes.is_empty() {
        return Err(Error::new_spanned(&input.ident, "an enum with no variants has no values"));
    }
    all(declaration.fields().map(generator))?;
    let generator = |field: &Field| generator(field).ok().flatten();
    let is_derived = |field: &&Field| generator(field).is_none();
    let (own, generate) = (quote!(Self), quote!(::jibe_visit::laws::Generate));

    let count = declaration.shapes.len();
    let choices = (0..count - 1).map(|index| index.to_token_stream()).chain([quote!(_)]);
    let values = declaration.shapes.iter().map(|shape| {
        shape.with(&own, |field @ Field { ty, .. }| {
            generator(field).unwrap_or_else(|| quote!(<#ty as #generate>::generate(g)))
        })
    });
    let simpler = declaration.matched(quote!(self), &own, |shape| {
        let steps = shape.fields.iter().filter(is_derived).map(|Field { ty, binding, .. }| {
            let value = shape.with(&own, |Field { binding: other, .. }| match other == binding {
                true => quote!(part),
                false => quote!(::core::clone::Clone::clone(#other)),
            });
            quote!(.chain(<#ty as #generate>::simpler(#binding).into_iter().map(|part| #value)))
        });
        quote!(::core::iter::empty::<Self>()#(#steps)*.collect())
    });

    let generic =
        declaration.fields().filter(is_derived).filter(|it| declaration.is_generic(it.ty));
    let generics =
        declaration.generics(generic.map(|Field { ty, .. }| parse_quote!(#ty: #generate)));
    let header = declaration.header(&generics, generate.clone());
    Ok(quote! {
        #header {
            fn generate(g: &mut ::jibe_visit::laws::Gen) -> Self {
                match ::jibe_visit::laws::below(g, #count) { #(#choices => #values,)* }
            }

            fn simpler(&self) -> ::std::vec::Vec<Self> {
                #simpler
            }
        }
    })
}

/// The value of a field that does not go through its own `Generate`.
fn generator(field: &Field) -> Result<Option<TokenStream>> {
    let mut value =
        field.is_side.then(|| quote_spanned!(field.span()=> ::core::default::Default::default()));
    for attribute in field.attributes.iter().filter(|it| it.path().is_ident("generate")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("with") {
                return Err(meta.error("expected `with = function`"));
            }
            let function: Expr = meta.value()?.parse()?;
            value = Some(quote!((#function)(&mut *g)));
            Ok(())
        })?;
    }
    Ok(value)
}
