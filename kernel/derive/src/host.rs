//! The host's side of a type: its IR type, and its way to bytes and back.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;

use crate::declaration::{Case, Declaration, Field, Mode, Style};

pub(crate) fn implement(declaration: &Declaration) -> TokenStream {
    let host = Host { declaration, kernel: &declaration.kernel };
    let restoring = (!declaration.is_plain()).then(|| host.restoring());
    let items = [host.description(), host.encoding(), host.decoding()].into_iter().chain(restoring);
    declaration.implementation(quote!(Lend), items.collect())
}

struct Host<'a> {
    declaration: &'a Declaration,
    kernel: &'a syn::Path,
}

impl Host<'_> {
    fn description(&self) -> TokenStream {
        let Self { declaration, kernel } = self;
        let records = declaration.cases.iter().map(|case| {
            let types = case.sent().filter_map(Field::sent_type);
            quote!(#kernel::Extent::record(&[#(<#types as #kernel::Lend>::EXTENT),*]))
        });
        let cases = declaration.cases.iter().map(|case| {
            let (labels, types) =
                (case.sent().map(Field::label), case.sent().filter_map(Field::sent_type));
            let name = case.name.as_ref().map(|name| name.unraw().to_string()).unwrap_or_default();
            let is_named = case.style == Style::Named;
            quote!(#kernel::__private::Case {
                name: #name,
                is_named: #is_named,
                fields: ::std::vec![#((#labels, <#types as #kernel::Lend>::ir_type())),*],
            })
        });
        let (extent, ty) = if declaration.is_enum() {
            (
                quote!(#kernel::Extent::union(&[#(#records),*])),
                quote!(union_type::<Self>(|| ::std::vec![#(#cases),*])),
            )
        } else {
            (quote!(#(#records)*), quote!(record_type::<Self>(|| #(#cases)*)))
        };
        quote! {
            const EXTENT: #kernel::Extent = #extent;

            fn ir_type() -> #kernel::__private::CtypId {
                #kernel::__private::#ty
            }
        }
    }

    fn encoding(&self) -> TokenStream {
        let kernel = self.kernel;
        let sizes = self.each_case(|_, case| {
            let values = case.sent().map(|field| self.sent_value(field));
            quote!(0 #(+ #kernel::Lend::heap_bytes(#values))*)
        });
        let writes = self.each_case(|tag, case| {
            let tag =
                case.name.as_ref().map(|_| quote!(#kernel::__private::put(&#tag, bytes, 0, heap);));
            let values = case.sent().map(|field| self.sent_value(field));
            let offsets = case.sent().map(|field| case.offset(field, kernel));
            quote!(#tag #(#kernel::__private::put(#values, bytes, #offsets, heap);)*)
        });
        quote! {
            #[inline]
            fn heap_bytes(&self) -> usize {
                match self { #(#sizes)* }
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8], heap: &mut #kernel::HeapWriter<'_>) {
                bytes.fill(0);
                match self { #(#writes)* }
            }
        }
    }

    fn decoding(&self) -> TokenStream {
        let (Self { declaration, kernel }, tags) = (self, 0u32..);
        let values = declaration.cases.iter().map(|case| {
            if case.sent().count() < case.fields.len() {
                return quote!(Err(#kernel::Invalid::new("a field that is skipped would have no value")));
            }
            let value = case.with(quote!(Self), |field| {
                let (ty, bytes) = (&field.ty, self.bytes_of(case, field));
                let decoded = match &field.mode {
                    Mode::Proxy(proxy) => quote!(#kernel::__private::decode_by::<#proxy, #ty>(#bytes)),
                    _ => quote!(<#ty as #kernel::Lend>::decode(#bytes)),
                };
                self.within(case, field, decoded)
            });
            quote!(Ok(#value))
        });
        let body = match declaration.is_enum() {
            true => {
                quote!(match bytes.tag() { #(#tags => #values,)* tag => Err(#kernel::Invalid::tag(tag)) })
            }
            false => quote!(#(#values)*),
        };
        quote! {
            #[inline]
            fn decode(bytes: #kernel::Returned<'_>) -> ::core::result::Result<Self, #kernel::Invalid> {
                use ::core::result::Result::{Err, Ok};
                #body
            }
        }
    }

    /// Field by field, unless the kernel has put another variant in the place of this one.
    fn restoring(&self) -> TokenStream {
        let kernel = self.kernel;
        let [checks, restores] = [true, false].map(|is_check| {
            let arms = (0u32..).zip(&self.declaration.cases).map(|(tag, case)| {
                let (pattern, guard) = (case.pattern(quote!(Self)), case.name.as_ref().map(|_| quote!(if bytes.tag() == #tag)));
                let steps = case.sent().map(|field| {
                    let (Field { binding, ty, .. }, bytes) = (field, self.bytes_of(case, field));
                    match (&field.mode, is_check) {
                        (Mode::Proxy(proxy), true) => {
                            self.within(case, field, quote!(#kernel::__private::restored_by::<#proxy, #ty>(#binding, #bytes)))
                        }
                        (Mode::Proxy(proxy), false) => quote!(#kernel::__private::restore_by::<#proxy, #ty>(#binding, #bytes)),
                        (_, true) => self.within(case, field, quote!(#kernel::Lend::check(#binding, #bytes))),
                        (_, false) => quote!(#kernel::Lend::restore(#binding, #bytes)),
                    }
                });
                quote!(#pattern #guard => { #(#steps;)* })
            });
            Vec::from_iter(arms)
        });
        quote! {
            fn check(&self, bytes: #kernel::Returned<'_>) -> ::core::result::Result<(), #kernel::Invalid> {
                match self { #(#checks)* _ => _ = <Self as #kernel::Lend>::decode(bytes)?, }
                ::core::result::Result::Ok(())
            }

            fn restore(&mut self, bytes: #kernel::Returned<'_>) {
                match self { #(#restores)* _ => #kernel::__private::replace(self, bytes), }
            }
        }
    }

    /// The arms of a `match` on the value.
    fn each_case(&self, body: impl Fn(u32, &Case) -> TokenStream) -> Vec<TokenStream> {
        let arm = |(tag, case): (u32, &Case)| {
            let (pattern, body) = (case.pattern(quote!(Self)), body(tag, case));
            quote!(#pattern => { #body })
        };
        (0..).zip(&self.declaration.cases).map(arm).collect()
    }

    fn sent_value(&self, Field { binding, ty, mode, .. }: &Field) -> TokenStream {
        let kernel = self.kernel;
        match mode {
            Mode::Proxy(proxy) => quote!(&<#proxy as #kernel::Proxy<#ty>>::of(#binding)),
            _ => quote!(#binding),
        }
    }

    fn bytes_of(&self, case: &Case, field: &Field) -> TokenStream {
        let (ty, offset) = (field.sent_type(), case.offset(field, self.kernel));
        quote!(bytes.part::<#ty>(#offset))
    }

    /// The value of a result, whose error gets the field in its path.
    fn within(&self, case: &Case, field: &Field, result: TokenStream) -> TokenStream {
        let variant = case.name.iter().map(|name| name.unraw().to_string());
        let path = String::from_iter(variant.chain([field.label()]).map(|name| format!(".{name}")));
        quote!(#result.map_err(|invalid| invalid.within(#path))?)
    }
}
