//! The same rewrites on DataFusion's `TreeNode`, over the example's own `Box` trees.
//!
//! As in DataFusion's optimiser, each of the three sets is a walk of the plan and its subqueries,
//! and the walks repeat until none changes anything. The guard against stack overflow is off.

use datafusion_common::Result;
use datafusion_common::tree_node::TreeNodeRefContainer;
use datafusion_common::tree_node::{Transformed, TreeNode, TreeNodeContainer, TreeNodeRecursion};

use super::ast::{Columns, Expr, Expr::*, Plan, Plan::*};

pub fn optimise(mut plan: Plan) -> Result<Plan> {
    loop {
        let round = with_subqueries(plan, simplify)?
            .transform_data(|plan| with_subqueries(plan, |plan| repeat(plan, push_down_filter)))?
            .transform_data(|plan| with_subqueries(plan, |plan| repeat(plan, prune_columns)))?;
        plan = round.data;
        if !round.transformed {
            return Ok(plan);
        }
    }
}

type Rewrite<T> = Result<Transformed<T>>;

fn with_subqueries(plan: Plan, rule: fn(Plan) -> Rewrite<Plan>) -> Rewrite<Plan> {
    plan.transform_down(|plan| {
        rule(plan)?.transform_data(|plan| {
            map_expressions(plan, |expr| {
                expr.transform_down(|expr| match expr {
                    Exists(plan) => Ok(plan
                        .map_elements(|plan| with_subqueries(plan, rule))?
                        .update_data(Exists)),
                    other => Ok(Transformed::no(other)),
                })
            })
        })
    })
}

/// Applies a rule to one node for as long as it fires, which saves whole walks.
fn repeat(plan: Plan, rule: fn(Plan) -> Rewrite<Plan>) -> Rewrite<Plan> {
    let mut result = rule(plan)?;
    let fired = result.transformed;
    while result.transformed {
        result = rule(result.data)?;
    }
    Ok(Transformed::new_transformed(result.data, fired))
}

fn simplify(plan: Plan) -> Rewrite<Plan> {
    map_expressions(plan, |expr| {
        expr.transform_up(|expr| {
            Ok(Transformed::yes(match expr {
                Add(a, b) if let (&Number(a), &Number(b)) = (&*a, &*b) => Number(a + b),
                Less(a, b) if let (&Number(a), &Number(b)) = (&*a, &*b) => Bool(a < b),
                And(x, other) if matches!(*other, Bool(true)) => *x,
                And(other, x) if matches!(*other, Bool(true)) => *x,
                Exists(plan) if !columns(&plan).is_empty() => {
                    Exists(Box::new(Project(plan, Columns::default())))
                }
                other => return Ok(Transformed::no(other)),
            }))
        })
    })
}

fn push_down_filter(plan: Plan) -> Rewrite<Plan> {
    let Filter(input, tests) = plan else { return Ok(Transformed::no(plan)) };
    let filter = |input, tests: Vec<_>| {
        if tests.is_empty() { input } else { Box::new(Filter(input, tests)) }
    };
    if tests.is_empty() {
        return Ok(Transformed::yes(*input));
    }
    if tests.iter().any(|test| matches!(test, And(..) | Bool(true))) {
        return Ok(Transformed::yes(Filter(input, conjuncts(tests))));
    }
    Ok(Transformed::yes(match *input {
        Filter(input, mut inner) if are_stable(&tests)? => {
            inner.extend(tests);
            Filter(input, inner)
        }
        Project(input, columns) if are_stable(&tests)? => Project(filter(input, tests), columns),
        Scan { table, columns, mut filters } => {
            filters.extend(tests);
            Scan { table, columns, filters }
        }
        Join { left, right, mut on, columns: output } if are_stable(&tests)? => {
            let (mut lefts, mut rights) = (Vec::with_capacity(tests.len()), Vec::new());
            for test in tests {
                match reads(&test)? {
                    read if read.is_within(columns(&left)) => lefts.push(test),
                    read if read.is_within(columns(&right)) => rights.push(test),
                    _ => on.push(test),
                }
            }
            Join { left: filter(left, lefts), right: filter(right, rights), on, columns: output }
        }
        Union(inputs, columns) if are_stable(&tests)? => Union(
            inputs.into_iter().map(|it| Filter(Box::new(it), tests.clone())).collect(),
            columns,
        ),
        Extension(operator, input) if are_stable(&tests)? => {
            let (mut before, mut after) = (Vec::new(), Vec::new());
            for test in tests {
                let commutes = operator.commutes_with_filter(&reads(&test)?);
                if commutes { before.push(test) } else { after.push(test) }
            }
            let fired = !before.is_empty();
            let plan = Filter(Box::new(Extension(operator, filter(input, before))), after);
            return Ok(Transformed::new_transformed(plan, fired));
        }
        _ => return Ok(Transformed::no(Filter(input, tests))),
    }))
}

fn conjuncts(mut pending: Vec<Expr>) -> Vec<Expr> {
    let mut conjuncts = Vec::new();
    pending.reverse();
    while let Some(test) = pending.pop() {
        match test {
            And(a, b) => pending.extend([*b, *a]),
            Bool(true) => {}
            _ => conjuncts.push(test),
        }
    }
    conjuncts
}

fn prune_columns(plan: Plan) -> Rewrite<Plan> {
    let Project(input, kept) = plan else { return Ok(Transformed::no(plan)) };
    if *columns(&input) == kept {
        return Ok(Transformed::yes(*input));
    }
    let on = if let Join { on, .. } = &*input { &on[..] } else { &[] };
    let mut needed = kept.clone();
    on.iter().try_for_each(|test| reads(test).map(|read| needed.add(&read)))?;
    Ok(Transformed::yes(match *input {
        Project(input, _) => Project(input, kept),
        Scan { table, filters, .. } => Scan { table, columns: kept, filters },
        Union(inputs, _) => {
            Union(inputs.into_iter().map(|it| Project(Box::new(it), kept.clone())).collect(), kept)
        }
        Join { left, right, on, columns: output } if !output.is_within(&needed) => {
            let output = output.intersection(&needed);
            let [left, right] = [left, right].map(|side| {
                let own = columns(&side).intersection(&output);
                Box::new(Project(side, own))
            });
            Project(Box::new(Join { left, right, on, columns: output }), kept)
        }
        _ => return Ok(Transformed::no(Project(input, kept))),
    }))
}

fn columns(plan: &Plan) -> &Columns {
    match plan {
        Filter(input, _) | Extension(_, input) => columns(input),
        Project(_, columns) | Union(_, columns) | Scan { columns, .. } | Join { columns, .. } => {
            columns
        }
    }
}

fn reads(expr: &Expr) -> Result<Columns> {
    let mut columns = Columns::default();
    expr.apply(|expr| {
        if let Column(column) = expr {
            columns.add(&Columns::from_iter([*column]));
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(columns)
}

fn are_stable(tests: &[Expr]) -> Result<bool> {
    let is_random = |expr: &Expr| Ok(matches!(expr, Random));
    tests.iter().try_fold(true, |stable, test| Ok(stable && !test.exists(is_random)?))
}

fn map_expressions(plan: Plan, f: impl FnMut(Expr) -> Rewrite<Expr>) -> Rewrite<Plan> {
    Ok(match plan {
        Scan { table, columns, filters } => {
            filters.map_elements(f)?.update_data(|filters| Scan { table, columns, filters })
        }
        Filter(input, test) => test.map_elements(f)?.update_data(|test| Filter(input, test)),
        Join { left, right, on, columns } => {
            on.map_elements(f)?.update_data(|on| Join { left, right, on, columns })
        }
        other => Transformed::no(other),
    })
}

impl TreeNode for Plan {
    fn apply_children<'n, F: FnMut(&'n Self) -> Result<TreeNodeRecursion>>(
        &'n self,
        f: F,
    ) -> Result<TreeNodeRecursion> {
        match self {
            Scan { .. } => Ok(TreeNodeRecursion::Continue),
            Filter(input, _) | Project(input, _) | Extension(_, input) => input.apply_elements(f),
            Join { left, right, .. } => (left, right).apply_ref_elements(f),
            Union(inputs, _) => inputs.apply_elements(f),
        }
    }

    fn map_children<F: FnMut(Self) -> Rewrite<Self>>(self, f: F) -> Rewrite<Self> {
        Ok(match self {
            Scan { .. } => Transformed::no(self),
            Filter(input, test) => input.map_elements(f)?.update_data(|input| Filter(input, test)),
            Project(input, kept) => {
                input.map_elements(f)?.update_data(|input| Project(input, kept))
            }
            Join { left, right, on, columns } => (left, right)
                .map_elements(f)?
                .update_data(|(left, right)| Join { left, right, on, columns }),
            Union(inputs, kept) => {
                inputs.map_elements(f)?.update_data(|inputs| Union(inputs, kept))
            }
            Extension(op, input) => {
                input.map_elements(f)?.update_data(|input| Extension(op, input))
            }
        })
    }
}

impl TreeNode for Expr {
    fn apply_children<'n, F: FnMut(&'n Self) -> Result<TreeNodeRecursion>>(
        &'n self,
        f: F,
    ) -> Result<TreeNodeRecursion> {
        match self {
            Add(a, b) | Less(a, b) | Equal(a, b) | And(a, b) => (a, b).apply_ref_elements(f),
            _ => Ok(TreeNodeRecursion::Continue),
        }
    }

    fn map_children<F: FnMut(Self) -> Rewrite<Self>>(self, f: F) -> Rewrite<Self> {
        Ok(match self {
            Add(a, b) => (a, b).map_elements(f)?.update_data(|(a, b)| Add(a, b)),
            Less(a, b) => (a, b).map_elements(f)?.update_data(|(a, b)| Less(a, b)),
            Equal(a, b) => (a, b).map_elements(f)?.update_data(|(a, b)| Equal(a, b)),
            And(a, b) => (a, b).map_elements(f)?.update_data(|(a, b)| And(a, b)),
            leaf => Transformed::no(leaf),
        })
    }
}

/// `TreeNode` reuses a `Box` by leaving a default value in it for a moment.
macro_rules! containers {
    ($($node:ident = $default:expr),*) => {$(
        impl Default for $node {
            fn default() -> Self {
                $default
            }
        }

        impl<'a> TreeNodeContainer<'a, Self> for $node {
            fn apply_elements<F: FnMut(&'a Self) -> Result<TreeNodeRecursion>>(
                &'a self,
                mut f: F,
            ) -> Result<TreeNodeRecursion> {
                f(self)
            }

            fn map_elements<F: FnMut(Self) -> Rewrite<Self>>(self, mut f: F) -> Rewrite<Self> {
                f(self)
            }
        }
    )*};
}

containers!(Plan = Union(Vec::new(), Columns::default()), Expr = Random);
