//! The passes that work on [SSA form](crate::ssa).
//!
//! A [`Step`] changes one body. A pass lifts each function, callees first, runs its steps on it,
//! and writes it back once. What the steps learn about a function is kept in its summary, for its
//! callers.
//!
//! Every step keeps what a run prints, returns and leaves in the registers, and how it fails. Only
//! the interpreter's limits on the depth of calls and the size of numbers may be met elsewhere.

mod aggregates;
mod algebra;
mod dead_code;
mod decision_trees;
mod effects;
mod fact;
mod facts;
mod globals;
mod guards;
mod inline;
mod instances;
mod narrow;
mod numbering;
mod operators;
mod program;
mod range;
mod registers;
mod rewriter;
mod selects;
mod specialise;
mod summary;
mod switches;
mod threading;
mod transfer;

use self::effects::Effects;
use self::fact::Fact;
use self::program::Program;
pub(crate) use self::program::run;
use self::range::Range;
use self::rewriter::rewrite;
use crate::ssa::Body;

/// A change to one body. It says whether it made any.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    run: fn(&mut Program<'_>, &mut Body) -> bool,
}

macro_rules! steps {
    ($($step:ident $name:literal $summary:literal => $run:expr;)*) => {
        $(const $step: Step = Step { name: $name, summary: $summary, run: $run };)*
        /// Each is also a pass of its own.
        pub(crate) const STEPS: &[Step] = &[$($step),*];
    };
}

steps! {
    FOLD "fold" "propagates constants and ranges, and removes the branches that they decide"
        => |program, body| rewrite(program, body, &[]);
    OPERATORS "operators" "turns calls of Sail's library into operators"
        => |program, body| rewrite(program, body, &[operators::library_call]);
    NARROW "narrow" "gives %i, %bv and %vec values the fixed sizes that they are proved to have"
        => |program, body| narrow::parameters(program, body) | rewrite(program, body, &[narrow::node]);
    ALGEBRA "algebra" "applies identities of operators"
        => |program, body| rewrite(program, body, &[algebra::identity]);
    AGGREGATES "split-aggregates" "splits structs, tuples, unions and short vectors into scalars"
        => |program, body| aggregates::parameters(program, body) | rewrite(program, body, &[aggregates::parts]);
    SIMPLIFY "simplify" "does the five passes above in one walk"
        => |program, body| {
            let rules = [operators::library_call, aggregates::parts, narrow::node, algebra::identity];
            rewrite(program, body, &rules) || narrow::parameters(program, body) | aggregates::parameters(program, body)
        };
    NUMBER_VALUES "number-values" "reuses what was computed before" => numbering::number_values;
    FORWARD_LOADS "forward-loads" "reuses the value that a register is known to hold" => registers::forward_loads;
    DEAD_STORES "dead-stores" "removes a store to a register that another hides" => registers::remove_dead_stores;
    DEAD_CODE "dead-code" "removes what no run can observe" => dead_code::remove_dead_code;
    THREAD_JUMPS "thread-jumps" "takes a jump past a test that it decides" => threading::thread_jumps;
    SWITCHES "switches" "turns comparisons of one value with constants into a switch" => switches::form_switches;
    SELECTS "selects" "turns a small choice between values into an expression" => selects::form_selects;
    DECISION_TREES "decision-trees" "turns a decoder's chain of tests into a tree" => decision_trees::build_trees;
    INLINE "inline" "expands the calls of small functions" => inline::inline_calls;
    SPECIALISE "specialise" "clones a function for the widths, lengths and constants of a call"
        => specialise::specialise_calls;
}

/// Steps in tiers. A tier runs only when those before it have nothing left to do.
pub(crate) type Plan<'a> = &'a [&'a [Step]];

/// All the steps, cheapest first.
pub(crate) const EVERYTHING: Plan<'static> = &[
    &[INLINE, SIMPLIFY, DEAD_CODE, THREAD_JUMPS],
    &[FORWARD_LOADS, NUMBER_VALUES, DEAD_STORES, SWITCHES],
    &[SPECIALISE],
    &[DECISION_TREES],
    &[SELECTS],
];

/// All but the decision trees.
pub(crate) const WITHOUT_TREES: Plan<'static> =
    &[EVERYTHING[0], EVERYTHING[1], &[SPECIALISE], &[SELECTS]];

/// Those that make no value of a new width, for a function that is [lowered](crate::lower).
pub(crate) const ON_WORDS: Plan<'static> =
    &[&[FOLD, DEAD_CODE, THREAD_JUMPS], &[NUMBER_VALUES, SWITCHES], &[SELECTS]];
