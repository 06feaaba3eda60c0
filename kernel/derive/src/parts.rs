//! The kernel's side of a type: its twin, which has a type parameter for each field, and so holds
//! values or places alike.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use crate::declaration::{Case, Declaration, Field, Style};

pub(crate) fn implement(declaration: &Declaration) -> TokenStream {
    let twin = format_ident!("{}Parts", declaration.name);
    let values = declaration.is_plain().then(|| values(declaration, &twin));
    [definition(declaration, &twin), places(declaration, &twin)].into_iter().chain(values).collect()
}

fn definition(declaration: &Declaration, twin: &Ident) -> TokenStream {
    let Declaration { name, visibility, kernel, generics, cases } = declaration;
    let parameters = Vec::from_iter(
        (0..declaration.fields().count()).map(|index| format_ident!("Field{index}")),
    );
    let has_defaults = declaration.is_plain() && generics.params.is_empty();
    let defaults = declaration
        .fields()
        .map(|Field { ty, .. }| has_defaults.then(|| quote!(= #kernel::Val<#ty>)));
    let mut unused = parameters.iter();
    let bodies = cases.iter().map(|case| {
        let fields =
            case.fields.iter().zip(&mut unused).map(|(Field { member, visibility, .. }, ty)| {
                match case.style {
                    Style::Named => quote!(#visibility #member: #ty),
                    _ => quote!(#visibility #ty),
                }
            });
        let (variant, end) = (&case.name, case.name.is_none().then(|| quote!(;)));
        match case.style {
            Style::Named => quote!(#variant { #(#fields),* }),
            Style::Numbered => quote!(#variant (#(#fields),*) #end),
            Style::Unit => quote!(#variant #end),
        }
    });
    let (keyword, body) = match declaration.is_enum() {
        true => (quote!(enum), quote!({ #(#bodies),* })),
        false => (quote!(struct), quote!(#(#bodies)*)),
    };
    let summary = format!("The parts of a `{name}` in a kernel, as values or as places.");
    quote! {
        #[doc = #summary]
        #[derive(Clone, Copy)]
        #[allow(dead_code, missing_docs, nonstandard_style)]
        #visibility #keyword #twin<#(#parameters #defaults),*> #body
    }
}

fn places(declaration: &Declaration, twin: &Ident) -> TokenStream {
    let kernel = &declaration.kernel;
    let types = declaration.fields().map(|field| match field.sent_type() {
        Some(ty) => quote!(#kernel::Place<#ty, LentAccess>),
        None => quote!(()),
    });
    let build = |case: &Case| {
        case.with(twin, |field| match field.sent_type().map(|_| case.offset(field, kernel)) {
            Some(offset) => quote!(#kernel::__private::place_at(whole, #offset)),
            None => quote!(()),
        })
    };
    let (built, whole) =
        (declaration.cases.iter().map(build), quote!(whole: #kernel::Place<Self, LentAccess>));
    let (of, function) = if declaration.is_enum() {
        let tags = 0u32..;
        let function = quote! {
            fn cases<LentAccess: #kernel::Access>(#whole, mut each: impl FnMut(<Self as #kernel::Variants>::Places<LentAccess>)) {
                let tag = #kernel::__private::place_at::<_, u32, _>(whole, 0).get();
                #(#kernel::when(tag.eq(#tags), || each(#built));)*
            }
        };
        (quote!(Variants), function)
    } else {
        (
            quote!(Fields),
            quote!(fn fields<LentAccess: #kernel::Access>(#whole) -> Self::Places<LentAccess> { #(#built)* }),
        )
    };
    declaration.implementation(
        of,
        quote!(type Places<LentAccess: #kernel::Access> = #twin<#(#types),*>; #function),
    )
}

fn values(declaration: &Declaration, twin: &Ident) -> TokenStream {
    let Declaration { name, kernel, generics, cases, .. } = declaration;
    let types = declaration.fields().map(|field| &field.ty);
    let parts = quote!(#twin<#(#kernel::Val<#types>),*>);
    let patterns = cases.iter().map(|case| case.pattern(twin));
    let (of, split, joins) = if declaration.is_enum() {
        let (tags, built) = (
            0u32..,
            cases.iter().map(|case| {
                case.with(twin, |field| {
                    let offset = case.offset(field, kernel);
                    quote!(words.read(#offset))
                })
            }),
        );
        let split = quote! {
            fn cases(whole: #kernel::Val<Self>, mut each: impl FnMut(<Self as #kernel::Choice>::Parts)) {
                let words = #kernel::__private::Words::of(whole);
                #(#kernel::when(words.tag().eq(#tags), || each(#built));)*
            }
        };
        let joins = (0u32..).zip(cases).map(|(tag, case)| {
            let (offsets, bindings) = (case.sent().map(|it| case.offset(it, kernel)), case.sent().map(|it| &it.binding));
            quote!(#kernel::__private::Words::tagged::<Self>(#tag) #(.with(#offsets, #bindings))* .read(0))
        });
        (quote!(Choice), split, Vec::from_iter(joins))
    } else {
        let (mut indices, bindings) =
            (0usize.., cases[0].fields.iter().map(|field| &field.binding));
        let built = cases[0].with(twin, |_| {
            let index = indices.next();
            quote!(#kernel::__private::part(whole, #index))
        });
        let split = quote!(fn split(whole: #kernel::Val<Self>) -> Self::Parts { #built });
        (quote!(Aggregate), split, vec![quote!(#kernel::__private::join(&[#(#bindings.into()),*]))])
    };

    let plain = declaration.implementation(quote!(Plain), quote!());
    let parted = declaration.implementation(
        of.clone(),
        quote! {
            type Parts = #parts;
            #split
            fn join(parts: #parts) -> #kernel::Val<Self> {
                match parts { #(#patterns => #joins,)* }
            }
        },
    );
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #plain
        #parted
        #[automatically_derived]
        impl #parameters ::core::convert::From<#parts> for #kernel::Val<#name #arguments> #bounds {
            fn from(parts: #parts) -> Self {
                <#name #arguments as #kernel::#of>::join(parts)
            }
        }
    }
}
