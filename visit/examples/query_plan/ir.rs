//! The same trees as an IR of two sorts, each of which can hold the other.

use std::sync::Arc;

use jibe_visit::{Arena, Id, Interner, Ir, Mirror, Node};

use super::ast::{self, Column, Columns, Operator};

#[derive(Clone, Debug, Node, Mirror)]
#[mirror(of = ast::Plan, context = Query)]
pub enum Plan {
    Scan {
        table: Arc<str>,
        #[node(payload)]
        columns: Columns,
        filters: Vec<Id<Expr>>,
    },
    Filter(Id<Plan>, Vec<Id<Expr>>),
    Project(Id<Plan>, #[node(payload)] Columns),
    Join {
        left: Id<Plan>,
        right: Id<Plan>,
        on: Vec<Id<Expr>>,
        #[node(payload)]
        columns: Columns,
    },
    Union(Vec<Id<Plan>>, #[node(payload)] Columns),
    Extension(#[node(payload)] Arc<dyn Operator>, Id<Plan>),
}

#[derive(Clone, Copy, Debug, Node, Mirror)]
#[mirror(of = ast::Expr, context = Query)]
pub enum Expr {
    Column(Column),
    Number(f64),
    Bool(bool),
    #[node(unique)]
    Random,
    Add(Id<Expr>, Id<Expr>),
    Less(Id<Expr>, Id<Expr>),
    Equal(Id<Expr>, Id<Expr>),
    And(Id<Expr>, Id<Expr>),
    Exists(Id<Plan>),
}

#[derive(Clone, Default, Ir)]
pub struct Query {
    plan: Arena<Plan>,
    expr: Interner<Expr>,
}

impl Query {
    /// The columns that a plan yields.
    pub fn columns(&self, mut plan: Id<Plan>) -> &Columns {
        use Plan::*;
        loop {
            match &self[plan] {
                Filter(input, _) | Extension(_, input) => plan = *input,
                Project(_, columns) | Union(_, columns) => return columns,
                Scan { columns, .. } | Join { columns, .. } => return columns,
            }
        }
    }
}
