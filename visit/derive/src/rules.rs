//! `rules!`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Arm, Attribute, Block, Error, Expr, ExprArray, ExprTuple, Ident, Macro, Pat, Result, Stmt,
    Token, Type, braced, parse_quote,
};

use crate::all;
use crate::pattern::{Matcher, alternatives, head, is_constructor};

pub(crate) struct Rules {
    capture: Option<Token![move]>,
    cx: Parameter,
    state: Parameter,
    rules: Vec<(Ident, Arm)>,
}

/// `name: &mut Type`.
struct Parameter(Ident, Type);

impl Parse for Parameter {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = input.parse()?;
        let _: (Token![:], Token![&], Token![mut]) =
            (input.parse()?, input.parse()?, input.parse()?);
        Ok(Self(name, input.parse()?))
    }
}

impl Parse for Rules {
    fn parse(input: ParseStream) -> Result<Self> {
        let (capture, _, cx) = (input.parse()?, input.parse::<Token![|]>()?, input.parse()?);
        let state = match input.parse::<Option<Token![,]>>()? {
            Some(_) => input.parse()?,
            None => parse_quote!(__state: &mut ()),
        };
        input.parse::<Token![|]>()?;
        let (arms, mut rules);
        braced!(arms in input);
        rules = Vec::new();
        while !arms.is_empty() {
            arms.call(Attribute::parse_outer)?;
            if !arms.peek2(Token![:]) || arms.peek2(Token![::]) {
                return Err(arms.error("a rule starts with its name: `name: pattern => result`"));
            }
            let (name, _) = (arms.parse()?, arms.parse::<Token![:]>()?);
            rules.push((name, arms.parse()?));
        }
        Ok(Self { capture, cx, state, rules })
    }
}

pub(crate) fn expand(rules: &Rules) -> Result<TokenStream> {
    let Rules { capture, cx: Parameter(cx, context), state: Parameter(state, state_type), .. } =
        rules;
    let id = Ident::new("id", Span::mixed_site());
    let calls = all(rules.rules.iter().enumerate().map(|(index, (name, arm))| {
        if rules.rules[..index].iter().any(|(earlier, _)| earlier == name) {
            return Err(Error::new_spanned(name, "an earlier rule has this name"));
        }
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, guarded.guard.to_token_stream()),
            pattern => (pattern, quote!(true)),
        };
        let (name, head) = (name.to_string(), head(pattern));
        let attempts = attempts(cx, &id, pattern, &guard, (*arm.body).clone())?;
        Ok(quote! {
            .rule_for(#name, |node| {
                #[allow(unreachable_patterns)]
                match node { #head => true, _ => false }
            }, #capture |#cx: &mut #context, #[allow(unused_variables)] #state: &mut #state_type, #id| {
                #(#attempts)*
                ::core::option::Option::None
            })
        })
    }))?;
    Ok(quote!({
        #[allow(unused_imports)]
        use ::jibe_visit::__private::{Inside as _, Repeats as _};
        <::jibe_visit::Rules<#context, #state_type> as ::core::default::Default>::default() #(#calls)*
    }))
}

/// A block for each alternative of the pattern, which returns if it matches.
fn attempts(
    cx: &Ident,
    id: &Ident,
    pattern: &Pat,
    guard: &TokenStream,
    mut result: Expr,
) -> Result<Vec<TokenStream>> {
    store(cx, &mut result, Stored::Anything);
    let fail = quote!(break 'attempt);
    let attempts = alternatives(pattern)?.into_iter().map(|pattern| {
        let matching = Matcher::statements(cx, id, pattern, &fail);
        quote! {
            #[allow(unused_labels, unreachable_code)]
            'attempt: {
                #matching
                if #guard {
                    return ::core::option::Option::Some(#result);
                }
            }
        }
    });
    Ok(attempts.collect())
}

/// What is stored if it turns out to be a node where an id is wanted.
#[derive(Clone, Copy, PartialEq)]
enum Stored {
    Anything,
    Constructors,
}

/// Stores each value that `expr` can end in, and the constructors in those.
fn store(cx: &Ident, expr: &mut Expr, stored: Stored) {
    let in_tail = |block: &mut Block| {
        if let Some(Stmt::Expr(tail, None)) = block.stmts.last_mut() {
            store(cx, tail, stored);
        }
    };
    let is_constructor = is_construction(expr);
    let parts: Vec<_> = match expr {
        Expr::Block(block) => return in_tail(&mut block.block),
        Expr::If(choice) => {
            in_tail(&mut choice.then_branch);
            return choice.else_branch.iter_mut().for_each(|(_, other)| store(cx, other, stored));
        }
        Expr::Match(choice) => {
            return choice.arms.iter_mut().for_each(|arm| store(cx, &mut arm.body, stored));
        }
        Expr::Macro(call) => return store_in_macro(cx, &mut call.mac),
        Expr::Return(_) => return,
        Expr::Call(call) if is_constructor => call.args.iter_mut().collect(),
        Expr::Struct(record) => record.fields.iter_mut().map(|field| &mut field.expr).collect(),
        Expr::Tuple(ExprTuple { elems, .. }) | Expr::Array(ExprArray { elems, .. }) => {
            elems.iter_mut().collect()
        }
        _ => Vec::new(),
    };
    parts.into_iter().for_each(|part| store(cx, part, Stored::Constructors));
    if is_constructor || stored == Stored::Anything {
        let build =
            quote_spanned!(expr.span()=> ::jibe_visit::__private::Build::build(#expr, &mut *#cx));
        *expr = Expr::Verbatim(build);
    }
}

fn store_in_macro(cx: &Ident, call: &mut Macro) {
    if call.path.is_ident("vec")
        && let Ok(mut items) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
    {
        items.iter_mut().for_each(|item| store(cx, item, Stored::Constructors));
        call.tokens = items.into_token_stream();
    }
}

fn is_construction(expr: &Expr) -> bool {
    match expr {
        Expr::Struct(_) => true,
        Expr::Call(call) => matches!(*call.func, Expr::Path(_)) && is_construction(&call.func),
        Expr::Path(path) => (path.path.segments.last())
            .is_some_and(|last| is_constructor(&last.ident) && last.ident != "None"),
        _ => false,
    }
}
