//! The optimiser: three sets of rules.

use std::convert::Infallible;

use jibe_visit::{Cache, Flags, Id, Interest, Ir, Rules, rules};

use super::ast::Columns;
use super::ir::Expr::{self, *};
use super::ir::Plan::*;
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
        no_filter: Filter(input, Bool(true)) => input,
    })
}

/// A condition with `random()` in it stays where it is: elsewhere it would see other rows.
pub fn push_down_filters() -> QueryRules {
    rules!(|cx: &mut Query, reads: &mut Reads| {
        split: Filter(input, And(a, b)) => Filter(Filter(input, a), b),
        past_projection: Filter(Project(input, columns), test) => Project(Filter(input, test), columns),
        into_scan: Filter(Scan { table, columns, mut filters }, test) => {
            filters.push(test);
            Scan { table, columns, filters }
        },
        into_join: Filter(Join { left, right, on, columns }, test) if is_stable(cx, test) => {
            let read = reads.of(cx, test);
            if read.is_within(cx.columns(left)) {
                Join { left: Filter(left, test), right, on, columns }
            } else if read.is_within(cx.columns(right)) {
                Join { left, right: Filter(right, test), on, columns }
            } else {
                Join { left, right, on: And(on, test), columns }
            }
        },
        into_union: Filter(Union(inputs, columns), test) if is_stable(cx, test) => {
            Union(inputs.into_iter().map(|input| cx.add(Filter(input, test))).collect(), columns)
        },
        past_extension: Filter(Extension(operator, input), test)
            if is_stable(cx, test) && operator.commutes_with_filter(&reads.of(cx, test))
            => Extension(operator, Filter(input, test)),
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
        narrow_join: Project(Join { left, right, on, ref columns }, kept) => {
            let read = reads.of(cx, on);
            let is_needed = |&column: &_| kept.has(column) || read.has(column);
            columns.iter().find(|column| !is_needed(column))?;
            let columns: Columns = columns.iter().filter(is_needed).collect();
            let [lefts, rights] = [left, right].map(|side| cx.columns(side).intersection(&columns));
            let (left, right) = (cx.add(Project(left, lefts)), cx.add(Project(right, rights)));
            Project(Join { left, right, on, columns }, kept)
        },
        narrow_subquery: Exists(plan) if cx.columns(plan).iter().next().is_some()
            => Exists(Project(plan, Columns::default())),
    })
}

/// The columns that each expression reads.
#[derive(Default)]
pub struct Reads(Cache<Columns>);

impl Reads {
    fn of(&mut self, cx: &Query, root: Id<Expr>) -> Columns {
        let Ok(columns) = self.0.fold_up(cx, root, |expr, operands| {
            Ok::<_, Infallible>(match (cx[expr], &*operands) {
                (Column(column), _) => Columns::from_iter([column]),
                (_, [left, right]) => left.union(right),
                _ => Columns::default(),
            })
        });
        columns
    }
}

fn is_stable(cx: &Query, expr: Id<Expr>) -> bool {
    !cx.may_hold(expr, Interest::flags(Flags::UNIQUE))
}
