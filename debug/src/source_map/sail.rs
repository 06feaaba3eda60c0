//! Recovering Sail's statements from the locations of a flat body.
//!
//! Each distinct span is a statement, and spans nest by containment. A function has a root for
//! each file that it draws on, and for each call that was inlined into it.

use std::cmp::Reverse;

use indexmap::IndexMap;
use jibe_ir::{Builtin, Context, Ctyp, Flat, InstrKind, Location, LocationId};

use super::body::Step;
use super::{Body, SourceId, Sources, Spot, Statement};
use crate::Text;
use crate::finder::{Node, Root, Span};

/// A span, and the sites that have it.
struct Draft {
    span: Span,
    /// Once the drafts are nested, this counts the sites of the spans within it too.
    first: usize,
    last_call: Option<usize>,
    depth: u32,
}

/// Gives the steps of a body their places, and makes its roots.
pub(super) fn place(
    cx: &Context,
    body: &mut Body,
    sources: &mut Sources,
) -> Vec<(SourceId, Root<Statement>)> {
    let mut calls_begin = vec![None; body.steps.len()];
    let mut roots = Vec::new();
    for ((source, _), mut drafts) in collect(cx, body, sources) {
        nest(&mut drafts);
        for &Draft { span, first, last_call, .. } in &drafts {
            body.steps[first].begins.get_or_insert(Spot { source, span });
            if let Some(call) = last_call.filter(|&call| is_in_source(cx, &body.steps[call])) {
                calls_begin[call] = Some(first);
            }
        }
        roots.extend(root(body, &drafts).map(|root| (source, root)));
    }
    body.has_sail = !roots.is_empty();
    pass_over_operands(body, &calls_begin);
    place_assignments(cx, body);
    roots
}

fn collect(
    cx: &Context,
    body: &mut Body,
    sources: &mut Sources,
) -> IndexMap<(SourceId, Option<LocationId>), Vec<Draft>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (index, step) in body.steps.iter_mut().enumerate() {
        let Some(location) = step.instr.and_then(|instr| cx[instr].location) else { continue };
        let last_call = step.callee(cx).map(|_| index);
        for Location { file, start, end, inlined_at } in cx.inlining_chain(location) {
            // An empty span is that of an `else` that nobody wrote.
            let Some(source) = sources.intern(cx, file).filter(|_| start < end) else { continue };
            let span = Span { start, end };
            step.in_sail.get_or_insert(Spot { source, span });
            let draft = Draft { span, first: index, last_call, depth: 0 };
            groups.entry((source, inlined_at)).or_default().push(draft);
        }
    }
    groups
}

/// Leaves one draft for each span, parents first.
fn nest(drafts: &mut Vec<Draft>) {
    drafts.sort_by_key(|draft| (draft.span.start, Reverse(draft.span.end)));
    drafts.dedup_by(|later, kept| {
        let is_same = later.span == kept.span;
        if is_same {
            kept.last_call = later.last_call.or(kept.last_call);
        }
        is_same
    });
    let (mut ancestors, mut parents) = (Vec::<usize>::new(), Vec::with_capacity(drafts.len()));
    for index in 0..drafts.len() {
        while ancestors.pop_if(|it| drafts[*it].span.end < drafts[index].span.end).is_some() {}
        drafts[index].depth = ancestors.len() as u32;
        parents.push(ancestors.last().copied());
        ancestors.push(index);
    }
    for (index, parent) in parents.into_iter().enumerate().rev() {
        if let Some(parent) = parent {
            drafts[parent].first = drafts[parent].first.min(drafts[index].first);
        }
    }
}

fn root(body: &Body, drafts: &[Draft]) -> Option<Root<Statement>> {
    let end = drafts.iter().map(|draft| draft.span.end).max()?;
    let root = body.site(drafts.iter().map(|draft| draft.first).min()?);
    let node = |&Draft { span, first, last_call, depth }| Node {
        depth,
        span,
        tags: last_call.map_or(Statement::ANY, |_| Statement::ANY | Statement::CALL),
        value: Statement { first: body.site(first), root },
    };
    Some(Root {
        span: Span { start: drafts[0].span.start, end },
        nodes: drafts.iter().map(node).collect(),
    })
}

/// Sail adds conversions such as `%i->%i64`, and gives an assertion the span of its whole block.
fn is_in_source(cx: &Context, call: &Step) -> bool {
    let name = call.callee(cx).map_or("", |name| &cx[name].0);
    !name.starts_with('%') && Builtin::named(name) != Some(Builtin::Assert)
}

/// A call over several lines is one step for the user, unless its operands have control flow.
fn pass_over_operands(body: &mut Body, calls_begin: &[Option<usize>]) {
    let mut statement_begins = usize::MAX;
    for (index, step) in body.steps.iter_mut().enumerate().rev() {
        statement_begins = match step.flat {
            Flat::Jump(..) => usize::MAX,
            _ => statement_begins.min(calls_begin[index].unwrap_or(usize::MAX)),
        };
        if index > statement_begins {
            step.begins = None;
        }
    }
}

/// Until 2023 an assignment has no location, but the declaration of its unit result follows it.
fn place_assignments(cx: &Context, body: &mut Body) {
    let is_unit_result = |declaration: &Step, copy: &Step| {
        matches!(declaration.kind(cx), Some(InstrKind::Decl(ty, _)) if cx[ty] == Ctyp::Unit)
            && matches!(copy.kind(cx), Some(InstrKind::Copy(..)))
    };
    for index in 2..body.steps.len() {
        if let [store, declaration, copy] = &mut body.steps[index - 2..=index]
            && store.in_sail.is_none()
            && is_unit_result(declaration, copy)
            && matches!(store.kind(cx), Some(InstrKind::Copy(..)))
        {
            store.in_sail = declaration.in_sail;
        }
    }
}

/// If a line begins a function, the lines that are indented under it. Jib has no span for a heading.
pub(super) fn lines_under_heading(text: &Text, heading: u32) -> impl Iterator<Item = u32> {
    let words = text.line(heading).split(u8::is_ascii_whitespace);
    let is_heading = words.take(2).any(|word| matches!(word, b"function" | b"mapping"))
        && !text.line(heading).starts_with(b"/");
    let goes_on =
        |line: &[u8]| line.first().is_none_or(|it| it.is_ascii_whitespace() || *it == b'{');
    (heading..text.line_count())
        .map(|line| line + 1)
        .take_while(move |&it| is_heading && goes_on(text.line(it)))
}
