//! A type and its attributes, with every mistake in them.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, ExprLit, Generics, Ident, Lifetime, Lit, Member,
    Meta, Path, Token, Type, TypeParam, Visibility, WherePredicate, parse_quote,
};

pub(crate) struct Declaration {
    pub(crate) name: Ident,
    pub(crate) visibility: Visibility,
    /// With the bounds that each implementation needs.
    pub(crate) generics: Generics,
    /// The path of `jibe_kernel`.
    pub(crate) kernel: Path,
    /// A struct is one case without a name.
    pub(crate) cases: Vec<Case>,
}

pub(crate) struct Case {
    pub(crate) name: Option<Ident>,
    pub(crate) style: Style,
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Named,
    Numbered,
    Unit,
}

pub(crate) struct Field {
    pub(crate) member: Member,
    pub(crate) visibility: Visibility,
    pub(crate) ty: Type,
    pub(crate) mode: Mode,
    /// What a pattern calls it.
    pub(crate) binding: Ident,
}

pub(crate) enum Mode {
    Plain,
    Embed,
    Proxy(Box<Type>),
    Skip,
}

#[derive(Default)]
struct Mistakes(Option<Error>);

#[derive(Default)]
struct Options {
    kernel: Option<Path>,
    bounds: Vec<WherePredicate>,
    free: Vec<Ident>,
}

impl Declaration {
    pub(crate) fn read(input: DeriveInput) -> syn::Result<Self> {
        let mut mistakes = Mistakes::default();
        let Options { kernel, bounds, free } = mistakes.options(&input);
        let cases = match input.data {
            Data::Struct(data) => vec![mistakes.case(None, data.fields)],
            Data::Enum(data) => {
                if data.variants.is_empty() {
                    mistakes.note(&input.ident, "an enum without variants has no value to lend");
                }
                let read = |variant: syn::Variant| {
                    for key in mistakes.keys(&variant.attrs) {
                        mistakes.note(key, "a variant takes no options; put them on its fields");
                    }
                    mistakes.case(Some(variant.ident), variant.fields)
                };
                data.variants.into_iter().map(read).collect()
            }
            Data::Union(data) => {
                mistakes.note(
                    data.union_token,
                    "a `union` does not say which field it holds; use an enum",
                );
                Vec::new()
            }
        };
        mistakes.0.map_or(Ok(()), Err)?;

        let (kernel, generics) =
            (kernel.unwrap_or_else(|| parse_quote!(::jibe_kernel)), input.generics);
        let (name, visibility) = (input.ident, input.vis);
        let mut declaration = Self { name, visibility, generics, kernel, cases };
        let needs = declaration.needs(&free).into_iter().map(syn::parse2::<WherePredicate>);
        let needs = needs.collect::<syn::Result<Vec<_>>>()?;
        declaration.generics.make_where_clause().predicates.extend(needs.into_iter().chain(bounds));
        Ok(declaration)
    }

    /// The predicates that its fields call for.
    fn needs(&self, free: &[Ident]) -> Vec<TokenStream> {
        let (kernel, parameters) = (&self.kernel, self.generics.type_params().map(|it| &it.ident));
        let bounded = self.fields().map(|field| (field, Mentions::of(&field.ty)));
        let bounded =
            Vec::from_iter(bounded.filter(|(_, it)| !free.iter().any(|name| it.has(name))));
        let lifetimes = Vec::from_iter(bounded.iter().flat_map(|(_, it)| &it.lifetimes));
        // The compiler cannot choose between two predicates that differ only in a lifetime.
        let is_ambiguous = lifetimes.iter().any(|lifetime| *lifetime != lifetimes[0]);

        let mut needs = Vec::new();
        for (field, mentions) in &bounded {
            if is_ambiguous && matches!(field.mode, Mode::Embed) && !mentions.lifetimes.is_empty() {
                let own = self.generics.type_params().filter(|it| mentions.has(&it.ident));
                needs.extend(own.map(|TypeParam { ident, .. }| quote!(#ident: #kernel::Lend)));
            } else {
                needs.extend(field.bound(kernel));
            }
        }
        needs.extend(parameters.filter(|_| self.is_plain()).map(|name| quote!(#name: 'static)));
        needs
    }

    pub(crate) fn is_enum(&self) -> bool {
        self.cases[0].name.is_some()
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.cases.iter().flat_map(|case| &case.fields)
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.fields().all(|field| matches!(field.mode, Mode::Plain))
    }

    /// An implementation of a trait of `jibe_kernel`.
    pub(crate) fn implementation(&self, of: TokenStream, items: TokenStream) -> TokenStream {
        let (Self { name, kernel, .. }, (parameters, arguments, bounds)) =
            (self, self.generics.split_for_impl());
        quote! {
            #[automatically_derived]
            #[allow(unused_variables, unreachable_patterns)]
            impl #parameters #kernel::#of for #name #arguments #bounds { #items }
        }
    }
}

impl Case {
    pub(crate) fn sent(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.sent_type().is_some())
    }

    /// This case of the type at `path`, with a value or a pattern for each field.
    pub(crate) fn with(
        &self,
        path: impl ToTokens,
        value: impl FnMut(&Field) -> TokenStream,
    ) -> TokenStream {
        let (variant, members) = (self.name.iter(), self.fields.iter().map(|field| &field.member));
        let values = self.fields.iter().map(value);
        quote!(#path #(::#variant)* { #(#members: #values),* })
    }

    pub(crate) fn pattern(&self, path: impl ToTokens) -> TokenStream {
        self.with(path, |field| field.binding.to_token_stream())
    }

    /// The offset of a field that is sent, from the start of the whole value.
    pub(crate) fn offset(&self, field: &Field, kernel: &Path) -> TokenStream {
        let before = self.sent().take_while(|other| other.binding != field.binding);
        let types = before.chain([field]).filter_map(Field::sent_type);
        let payload =
            self.name.as_ref().map(|_| quote!(<Self as #kernel::Lend>::EXTENT.payload_offset() +));
        quote!(const { #payload #kernel::Extent::last_offset(&[#(<#types as #kernel::Lend>::EXTENT),*]) })
    }
}

impl Field {
    /// The type that goes to the device for it.
    pub(crate) fn sent_type(&self) -> Option<&Type> {
        match &self.mode {
            Mode::Plain | Mode::Embed => Some(&self.ty),
            Mode::Proxy(proxy) => Some(proxy),
            Mode::Skip => None,
        }
    }

    pub(crate) fn label(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }

    /// With the span of its type, so that the compiler blames that.
    fn bound(&self, kernel: &Path) -> Option<TokenStream> {
        let (ty, span) = (&self.ty, self.ty.span());
        let kernel = respanned(kernel, span);
        match &self.mode {
            Mode::Plain => Some(quote_spanned!(span=> #ty: #kernel::Plain)),
            Mode::Embed => Some(quote_spanned!(span=> #ty: #kernel::Lend)),
            Mode::Proxy(proxy) => Some(quote_spanned!(span=> #proxy: #kernel::Proxy<#ty>)),
            Mode::Skip => None,
        }
    }
}

impl Mistakes {
    fn options(&mut self, input: &DeriveInput) -> Options {
        let mut options = Options::default();
        for key in self.keys(&input.attrs) {
            match &*name_of(&key) {
                "ignore" if matches!(key, Meta::Path(_)) => {}
                "crate" if options.kernel.is_some() => self.note(key, "`crate` is given twice"),
                "crate" => options.kernel = self.quoted(&key, "a path", Path::parse),
                "bound" => {
                    let list = Punctuated::<WherePredicate, Token![,]>::parse_separated_nonempty;
                    options.bounds.extend(
                        self.quoted(&key, "a bound, such as `T: Copy`", list).into_iter().flatten(),
                    );
                }
                "free" => match self.quoted(&key, "the name of a type parameter", Ident::parse) {
                    Some(name) if options.free.contains(&name) => {
                        self.note(key, &format!("`{name}` is already free"))
                    }
                    Some(name) if input.generics.type_params().any(|it| it.ident == name) => {
                        options.free.push(name)
                    }
                    Some(name) => self
                        .note(key, &format!("`{name}` is no type parameter of `{}`", input.ident)),
                    None => {}
                },
                _ => self.note(
                    key,
                    "a type takes `bound = \"…\"`, `free = \"…\"`, `crate = \"…\"` and `ignore`",
                ),
            }
        }
        options
    }

    fn case(&mut self, name: Option<Ident>, fields: syn::Fields) -> Case {
        let style = match fields {
            syn::Fields::Named(_) => Style::Named,
            syn::Fields::Unnamed(_) => Style::Numbered,
            syn::Fields::Unit => Style::Unit,
        };
        let read = |(index, field): (usize, syn::Field)| Field {
            member: field.ident.map_or_else(|| index.into(), Member::Named),
            mode: self.mode(&field.attrs),
            binding: format_ident!("field_{index}", span = Span::mixed_site()),
            visibility: field.vis,
            ty: field.ty,
        };
        Case { name, style, fields: fields.into_iter().enumerate().map(read).collect() }
    }

    fn mode(&mut self, attributes: &[Attribute]) -> Mode {
        let mut mode = Mode::Plain;
        for key in self.keys(attributes) {
            let new = match (&*name_of(&key), &key) {
                ("ignore", Meta::Path(_)) => continue,
                ("skip", Meta::Path(_)) => Mode::Skip,
                ("embed", Meta::Path(_)) => Mode::Embed,
                ("embed", _) => self
                    .quoted(&key, "a type", Type::parse)
                    .map_or(Mode::Embed, |it| Mode::Proxy(it.into())),
                _ => {
                    self.note(
                        key,
                        "a field takes `embed`, `embed = \"Proxy\"`, `skip` and `ignore`",
                    );
                    continue;
                }
            };
            match (&mode, &new) {
                (Mode::Plain, _) => mode = new,
                (Mode::Skip, Mode::Skip) => self.note(key, "`skip` is given twice"),
                (Mode::Skip, _) | (_, Mode::Skip) => {
                    self.note(key, "a field is either skipped or embedded")
                }
                _ => self.note(key, "`embed` is given twice"),
            }
        }
        mode
    }

    fn keys(&mut self, attributes: &[Attribute]) -> Vec<Meta> {
        let own = attributes.iter().filter(|attribute| attribute.path().is_ident("lend"));
        let lists =
            own.map(|it| it.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
        lists.filter_map(|list| list.map_err(|error| self.add(error)).ok()).flatten().collect()
    }

    /// What the string of `key = "…"` holds.
    fn quoted<P: syn::parse::Parser>(
        &mut self,
        key: &Meta,
        what: &str,
        parser: P,
    ) -> Option<P::Output> {
        if let Meta::NameValue(pair) = key
            && let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = &pair.value
            && let Ok(value) = text.parse_with(parser)
        {
            return Some(value);
        }
        self.note(key, &format!("`{}` takes a string that holds {what}", name_of(key)));
        None
    }

    fn note(&mut self, place: impl ToTokens, message: &str) {
        self.add(Error::new_spanned(place, message));
    }

    fn add(&mut self, error: Error) {
        match &mut self.0 {
            Some(earlier) => earlier.combine(error),
            none => *none = Some(error),
        }
    }
}

fn name_of(key: &Meta) -> String {
    key.path().get_ident().map(Ident::to_string).unwrap_or_default()
}

fn respanned(path: &Path, span: Span) -> TokenStream {
    let tokens = path.to_token_stream().into_iter();
    tokens.map(|mut token| (token.set_span(span), token).1).collect()
}

/// What a type is written with.
#[derive(Default)]
struct Mentions<'a> {
    names: Vec<&'a Ident>,
    lifetimes: Vec<&'a Ident>,
}

impl<'a> Mentions<'a> {
    fn of(ty: &'a Type) -> Self {
        let mut mentions = Self::default();
        mentions.visit_type(ty);
        mentions
    }

    fn has(&self, name: &Ident) -> bool {
        self.names.contains(&name)
    }
}

impl<'a> Visit<'a> for Mentions<'a> {
    fn visit_ident(&mut self, name: &'a Ident) {
        self.names.push(name);
    }

    fn visit_lifetime(&mut self, lifetime: &'a Lifetime) {
        self.lifetimes.push(&lifetime.ident);
    }
}
