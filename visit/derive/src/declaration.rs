//! A node type and its `#[node(…)]` marks, as the derives read them.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Generics, Ident, Member, Result, Type};
use syn::{WherePredicate, parse_quote};

use crate::all;

pub(crate) struct Declaration<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) marks: Marks,
    /// The variants of an enum, or the one shape of a struct.
    pub(crate) shapes: Vec<Shape<'a>>,
}

pub(crate) struct Shape<'a> {
    variant: Option<&'a Ident>,
    pub(crate) marks: Marks,
    pub(crate) fields: Vec<Field<'a>>,
}

pub(crate) struct Field<'a> {
    pub(crate) member: Member,
    pub(crate) ty: &'a Type,
    pub(crate) attributes: &'a [Attribute],
    pub(crate) is_payload: bool,
    pub(crate) is_side: bool,
    /// What [`Shape::pattern`] binds it to.
    pub(crate) binding: Ident,
}

#[derive(Default)]
pub(crate) struct Marks {
    payload: bool,
    side: bool,
    pub(crate) tracked: bool,
    pub(crate) flags: Vec<Expr>,
}

impl<'a> Declaration<'a> {
    pub(crate) fn new(input: &'a DeriveInput) -> Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            return Err(Error::new_spanned(
                lifetime,
                "a node owns its data, so it has no lifetime",
            ));
        }
        let marks = Marks::new(&input.attrs, "a type", &["payload", "unique", "flags", "tracked"])?;
        let shape = |variant, attributes, fields: &'a syn::Fields| {
            let fields = fields.iter().zip(fields.members()).enumerate();
            let fields = fields.map(|(index, (field, member))| {
                let own = Marks::new(&field.attrs, "a field", &["payload", "side"])?;
                Ok(Field {
                    member,
                    ty: &field.ty,
                    attributes: &field.attrs,
                    is_payload: marks.payload || own.payload,
                    is_side: own.side,
                    binding: format_ident!("__field_{index}", span = field.ty.span()),
                })
            });
            let fields = all(fields)?;
            let mut marks = Marks::new(attributes, "a variant", &["unique", "flags"])?;
            if fields.iter().any(|field| field.is_side) {
                marks.flags.push(parse_quote!(::jibe_visit::Flags::LOOSE));
            }
            Ok(Shape { variant, marks, fields })
        };
        let shapes = match &input.data {
            Data::Struct(data) => vec![shape(None, &[], &data.fields)?],
            Data::Enum(data) => {
                all(data.variants.iter().map(|it| shape(Some(&it.ident), &it.attrs, &it.fields)))?
            }
            Data::Union(_) => return Err(Error::new_spanned(input, "a union cannot be a node")),
        };
        Ok(Self { input, marks, shapes })
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.shapes.iter().flat_map(|shape| &shape.fields)
    }

    pub(crate) fn is_generic(&self, ty: &Type) -> bool {
        let generics = &self.input.generics;
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let mut names = types.chain(generics.const_params().map(|parameter| &parameter.ident));
        names.any(|name| mentions(ty.to_token_stream(), name))
    }

    /// The type's own generics, with more bounds.
    pub(crate) fn generics(&self, bounds: impl IntoIterator<Item = WherePredicate>) -> Generics {
        let mut generics = self.input.generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: ::core::clone::Clone + ::core::fmt::Debug + 'static));
        predicates.extend(bounds);
        generics
    }

    /// `impl<…> Trait for Type<…> where …`.
    pub(crate) fn header(&self, generics: &Generics, implemented: TokenStream) -> TokenStream {
        let (parameters, _, where_clause) = generics.split_for_impl();
        let (name, (_, arguments, _)) = (&self.input.ident, self.input.generics.split_for_impl());
        quote! {
            #[automatically_derived]
            #[allow(unused_variables, unused_imports, unreachable_patterns, unreachable_code)]
            impl #parameters #implemented for #name #arguments #where_clause
        }
    }

    /// A `match` on `subject`, a reference to a `ty`, that binds the fields for `arm`.
    pub(crate) fn matched(
        &self,
        subject: TokenStream,
        ty: &TokenStream,
        arm: impl Fn(&Shape<'a>) -> TokenStream,
    ) -> TokenStream {
        if self.shapes.is_empty() {
            return quote!(match *#subject {});
        }
        let patterns = self.shapes.iter().map(|shape| shape.pattern(ty));
        let arms = self.shapes.iter().map(arm);
        quote!(match #subject { #(#patterns => { #arms })* })
    }
}

impl<'a> Shape<'a> {
    /// This variant of `ty`, with `part` for each field. It is a pattern or a constructor.
    pub(crate) fn with(
        &self,
        ty: &TokenStream,
        part: impl Fn(&Field<'a>) -> TokenStream,
    ) -> TokenStream {
        let variant = self.variant.iter();
        let (members, parts) =
            (self.fields.iter().map(|it| &it.member), self.fields.iter().map(part));
        quote!(#ty #(::#variant)* { #(#members: #parts,)* })
    }

    pub(crate) fn pattern(&self, ty: &TokenStream) -> TokenStream {
        self.with(ty, |field| field.binding.to_token_stream())
    }
}

impl Field<'_> {
    pub(crate) fn span(&self) -> Span {
        self.ty.span()
    }
}

impl Marks {
    fn new(attributes: &[Attribute], place: &str, allowed: &[&str]) -> Result<Self> {
        let mut marks = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("node")) {
            attribute.parse_nested_meta(|meta| {
                match allowed.iter().copied().find(|name| meta.path.is_ident(name)) {
                    Some("payload") => marks.payload = true,
                    Some("side") => marks.side = true,
                    Some("tracked") => marks.tracked = true,
                    Some("unique") => marks.flags.push(parse_quote!(::jibe_visit::Flags::UNIQUE)),
                    Some(_) => marks.flags.push(meta.value()?.parse()?),
                    None => {
                        let allowed = allowed.join("`, `");
                        return Err(meta.error(format!("the marks for {place} are `{allowed}`")));
                    }
                }
                Ok(())
            })?;
        }
        Ok(marks)
    }
}

pub(crate) fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
