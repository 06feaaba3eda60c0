//! The optimiser: three sets of rules.

use std::convert::Infallible;

use jibe_visit::{Cache, Flags, Id, Interest, Ir, Rules, rules};

use super::ast::Columns;
use super::ir::Expr::{self, *};
use super::ir::Plan::{self, *};
use super::ir::Query;

pub type QueryRules = Rules<'static, Query, Reads>;

pub fn optimiser() -> QueryRules {
    simplify().and(push_down_filters()).and(prune_columns()).top_down()
}

pub fn simplify() -> QueryRules {
    rules!(|cx: &mut Query, _reads: &mut Reads| {
        add_numbers: Add(Number(a), Number(b)) => Number(a + b),
        compare_numbers: Less(Number(a), Number(b)) => Bool(a < b),
        and_true: And(x, Bool(true)) | And(Bool(true), x) => x,
    })
}

/// A test with `random()` in it stays where it is: elsewhere it would see other rows.
pub fn push_down_filters() -> QueryRules {
    rules!(|cx: &mut Query, reads: &mut Reads| {
        no_filter: Filter(input, []) => input,
        split: Filter(input, ref tests) if tests.iter().any(|&test| matches!(cx[test], And(..) | Bool(true)))
            => Filter(input, conjuncts(cx, tests)),
        merge_filters: Filter(Filter(input, ref inner), ref outer) if are_stable(cx, outer)
            => Filter(input, [&inner[..], outer].concat()),
        past_projection: Filter(Project(input, columns), tests) if are_stable(cx, &tests)
            => Project(Filter(input, tests), columns),
        into_scan: Filter(Scan { table, columns, ref filters }, ref tests)
            => Scan { table, columns, filters: [&filters[..], tests].concat() },
        into_join: Filter(Join { left, right, mut on, columns }, ref tests) if are_stable(cx, tests) => {
            let (left_columns, right_columns) = (cx.columns(left), cx.columns(right));
            let (mut lefts, mut rights) = (Vec::with_capacity(tests.len()), Vec::new());
            for &test in tests {
                match reads.of(cx, test) {
                    read if read.is_within(left_columns) => lefts.push(test),
                    read if read.is_within(right_columns) => rights.push(test),
                    _ => on.push(test),
                }
            }
            Join { left: filter(cx, left, lefts), right: filter(cx, right, rights), on, columns }
        },
        into_union: Filter(Union(inputs, columns), tests) if are_stable(cx, &tests) => {
            Union(inputs.into_iter().map(|input| cx.add(Filter(input, tests.clone()))).collect(), columns)
        },
        past_extension: Filter(Extension(operator, input), ref tests) if are_stable(cx, tests) => {
            let (before, after): (Vec<_>, _) =
                tests.iter().partition(|&&test| operator.commutes_with_filter(reads.of(cx, test)));
            before.first()?;
            Filter(Extension(operator, Filter(input, before)), after)
        },
    })
}

pub fn prune_columns() -> QueryRules {
    rules!(|cx: &mut Query, reads: &mut Reads| {
        no_projection: Project(input, ref kept) if cx.columns(input) == kept => input,
        merge_projections: Project(Project(input, _), kept) => Project(input, kept),
        narrow_scan: Project(Scan { table, filters, .. }, columns) => Scan { table, columns, filters },
        narrow_union: Project(Union(inputs, _), kept) => {
            Union(inputs.into_iter().map(|input| cx.add(Project(input, kept.clone()))).collect(), kept)
        },
        narrow_join: Project(Join { left, right, ref on, ref columns }, ref kept) => {
            let mut needed = kept.clone();
            on.iter().for_each(|&test| needed.add(reads.of(cx, test)));
            (!columns.is_within(&needed)).then_some(())?;
            let (on, kept, columns) = (on.clone(), kept.clone(), columns.intersection(&needed));
            let [lefts, rights] = [left, right].map(|side| cx.columns(side).intersection(&columns));
            Project(Join { left: Project(left, lefts), right: Project(right, rights), on, columns }, kept)
        },
        narrow_subquery: Exists(plan) if !cx.columns(plan).is_empty()
            => Exists(Project(plan, Columns::default())),
    })
}

fn filter(cx: &mut Query, input: Id<Plan>, tests: Vec<Id<Expr>>) -> Id<Plan> {
    if tests.is_empty() { input } else { cx.add(Filter(input, tests)) }
}

fn conjuncts(cx: &Query, tests: &[Id<Expr>]) -> Vec<Id<Expr>> {
    let (mut pending, mut conjuncts) = (Vec::from_iter(tests.iter().rev().copied()), Vec::new());
    while let Some(test) = pending.pop() {
        match cx[test] {
            And(a, b) => pending.extend([b, a]),
            Bool(true) => {}
            _ => conjuncts.push(test),
        }
    }
    conjuncts
}

/// The columns that each expression reads.
#[derive(Default)]
pub struct Reads(Cache<Columns>);

impl Reads {
    fn of(&mut self, cx: &Query, root: Id<Expr>) -> &Columns {
        let Ok(columns) = self.0.fold_up(cx, root, |expr, operands| {
            let mut columns =
                Columns::from_iter(if let Column(own) = cx[expr] { Some(own) } else { None });
            operands.iter().for_each(|operand| columns.add(operand));
            Ok::<_, Infallible>(columns)
        });
        columns
    }
}

fn are_stable(cx: &Query, tests: &[Id<Expr>]) -> bool {
    !tests.iter().any(|&test| cx.may_hold(test, Interest::flags(Flags::UNIQUE)))
}
