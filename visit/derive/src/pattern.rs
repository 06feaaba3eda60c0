//! A nested pattern as a series of plain tests, each of which looks through one id.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Ident, Pat, PatIdent, PatStruct, PatTupleStruct, Result, parse_quote};

/// A pattern has at most this many alternatives once its `|`s are multiplied out.
const MAX_ALTERNATIVES: usize = 256;

/// Patterns without `|` that together match what `pattern` does, in its order.
pub(crate) fn alternatives(pattern: &Pat) -> Result<Vec<Pat>> {
    let mut all = Vec::new();
    if let Pat::Or(or) = pattern {
        for case in &or.cases {
            all.extend(alternatives(case)?);
        }
        return Ok(all);
    }
    all.push(pattern.clone());
    for (index, part) in parts(&mut pattern.clone()).into_iter().enumerate() {
        let choices = alternatives(part)?;
        if all.len() * choices.len() > MAX_ALTERNATIVES {
            let message = format!("this pattern has more than {MAX_ALTERNATIVES} alternatives");
            return Err(Error::new_spanned(pattern, message));
        }
        let with = |mut whole: Pat, choice: &Pat| {
            *parts(&mut whole)[index] = choice.clone();
            whole
        };
        all =
            all.iter().flat_map(|whole| choices.iter().map(|it| with(whole.clone(), it))).collect();
    }
    Ok(all)
}

/// A pattern for the variants that `pattern` can match, whatever their fields.
pub(crate) fn head(pattern: &Pat) -> TokenStream {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => head(inner),
        Pat::Paren(paren) => head(&paren.pat),
        Pat::Or(or) => {
            let cases = or.cases.iter().map(head);
            quote!(#(#cases)|*)
        }
        Pat::Struct(PatStruct { path, .. }) | Pat::TupleStruct(PatTupleStruct { path, .. }) => {
            quote!(#path { .. })
        }
        _ => quote!(_),
    }
}

fn parts(pattern: &mut Pat) -> Vec<&mut Pat> {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => vec![inner],
        Pat::Paren(paren) => vec![&mut paren.pat],
        Pat::Slice(slice) => slice.elems.iter_mut().collect(),
        Pat::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter_mut().collect(),
        Pat::Struct(record) => {
            // A part may be replaced, so a shorthand must spell out its field.
            record.fields.iter_mut().for_each(|field| field.colon_token = Some(Default::default()));
            record.fields.iter_mut().map(|field| &mut *field.pat).collect()
        }
        _ => Vec::new(),
    }
}

/// The statements that match one alternative, or else run `fail`.
pub(crate) struct Matcher<'a> {
    cx: &'a Ident,
    fail: &'a TokenStream,
    tests: Vec<TokenStream>,
    /// Each with the reference to its field.
    variables: Vec<(PatIdent, Ident)>,
    /// These count as used.
    repeated: Vec<Ident>,
    references: usize,
}

impl<'a> Matcher<'a> {
    pub(crate) fn statements(
        cx: &'a Ident,
        id: &Ident,
        pattern: Pat,
        fail: &'a TokenStream,
    ) -> TokenStream {
        let (tests, variables, repeated) = Default::default();
        let mut matcher = Self { cx, fail, tests, variables, repeated, references: 0 };
        let root = matcher.reference();
        // The sort of the root is not known yet, so its first test cannot be chosen by its type.
        matcher.field(&root, pattern, Some(quote!(::jibe_visit::Ir::get(&*#cx, #id))));
        let Self { tests, variables, repeated, .. } = matcher;
        let bindings = variables.iter().map(
            |(PatIdent { by_ref, mutability, ident, .. }, field)| match by_ref {
                Some(_) => quote!(let #ident = #field;),
                None => quote!(let #mutability #ident = ::std::borrow::ToOwned::to_owned(#field);),
            },
        );
        quote!(let #root = &#id; #(#tests)* #(#bindings)* #(let _ = &#repeated;)*)
    }

    fn reference(&mut self) -> Ident {
        self.references += 1;
        format_ident!("__field_{}", self.references, span = Span::mixed_site())
    }

    fn field(&mut self, field: &Ident, pattern: Pat, contents: Option<TokenStream>) {
        let (cx, fail) = (self.cx, self.fail);
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => {}
            Pat::Paren(paren) => self.field(field, *paren.pat, contents),
            Pat::Ident(mut variable) if !is_constructor(&variable.ident) => {
                if let Some((_, inner)) = variable.subpat.take() {
                    self.field(field, *inner, contents);
                }
                match self.variables.iter().find(|(earlier, _)| earlier.ident == variable.ident) {
                    Some((PatIdent { ident, .. }, first)) => {
                        self.repeated.push(ident.clone());
                        self.tests.push(quote_spanned! {variable.span()=>
                            if !(&&&::jibe_visit::__private::Field(#first)).repeats(&*#cx, #field) { #fail }
                        });
                    }
                    None => self.variables.push((variable, field.clone())),
                }
            }
            mut shell => {
                let mut inner = Vec::new();
                for part in
                    parts(&mut shell).into_iter().filter(|part| !matches!(part, Pat::Rest(_)))
                {
                    let reference = self.reference();
                    let stand_in = match part {
                        Pat::Ident(PatIdent { subpat: Some((_, rest)), .. })
                            if matches!(**rest, Pat::Rest(_)) =>
                        {
                            parse_quote!(#reference @ ..)
                        }
                        _ => parse_quote!(#reference),
                    };
                    inner.push((reference, std::mem::replace(part, stand_in)));
                }
                let contents = contents.unwrap_or_else(|| {
                    quote_spanned!(shell.span()=> (&&&&::jibe_visit::__private::Field(#field)).inside(&*#cx))
                });
                self.tests.push(quote! {
                    #[allow(irrefutable_let_patterns)]
                    let #shell = #contents else { #fail };
                });
                inner.into_iter().for_each(|(reference, part)| self.field(&reference, part, None));
            }
        }
    }
}

/// By Rust's convention, since a macro cannot tell a unit variant from a variable.
pub(crate) fn is_constructor(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}
