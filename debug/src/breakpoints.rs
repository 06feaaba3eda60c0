//! The breakpoints that the user has asked for, and what each of them watches.

use std::path::PathBuf;

use hashbrown::HashMap;
use jibe_interp::{Inspector, Model, Register, Site};
use jibe_ir::{CdefKind, Condition, Flat, IdentId, Nearest};

use crate::exceptions::Filter;
use crate::expression::{self, Effects, Evaluator};
use crate::place::Place;
use crate::rule::{Rule, RuleError, RuleText};
use crate::source_map::{Landing, Nowhere, SourceMap, Spot, View};

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, serde_derive::Serialize)]
pub(crate) struct BreakpointId(u64);

/// A breakpoint as it was asked for.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Wish {
    pub(crate) trigger: Trigger,
    pub(crate) rule: RuleText,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Trigger {
    /// The column is in UTF-16 units, from 0.
    Line {
        path: PathBuf,
        line: u32,
        column: Option<u32>,
    },
    Function(String),
    /// A register or a part of one, as an expression.
    Write(String),
}

pub(crate) struct Breakpoint {
    pub(crate) id: BreakpointId,
    pub(crate) wish: Wish,
    pub(crate) hits: u64,
    pub(crate) state: Result<Armed, Unarmed>,
}

pub(crate) struct Armed {
    pub(crate) rule: Rule,
    pub(crate) target: Target,
}

pub(crate) enum Target {
    Line(Vec<Landing>),
    /// The first site of each instance, or each call of an extern.
    Function(Vec<Landing>),
    Write(Place),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unarmed {
    #[error("no program has been launched yet")]
    Pending,
    #[error("the program has ended")]
    Ended,
    #[error(transparent)]
    Nowhere(#[from] Nowhere),
    #[error(transparent)]
    Rule(#[from] RuleError),
    #[error("the model has no function {0:?} with a body or a call{1}")]
    UnknownFunction(String, Nearest),
    #[error(transparent)]
    Expression(#[from] expression::Error),
    #[error("`{0}` is neither a register nor a part of one")]
    NoRegister(String),
}

#[derive(Default)]
pub(crate) struct Breakpoints {
    pub(crate) all: Vec<Breakpoint>,
    pub(crate) filters: Vec<Filter>,
    /// The positions in `all` of those that stop at each site, with the places that they show.
    by_site: HashMap<Site, Vec<(usize, Spot)>>,
    last_id: BreakpointId,
}

impl Breakpoints {
    /// Replaces some with others, which are yet to be armed. One that stays keeps its id and its count.
    pub(crate) fn replace(
        &mut self,
        is_replaced: impl Fn(&Trigger) -> bool,
        wishes: Vec<Wish>,
    ) -> &mut [Breakpoint] {
        let old = self.all.extract_if(.., |it| is_replaced(&it.wish.trigger));
        let mut old: HashMap<_, _> = old.map(|it| (it.wish, (it.id, it.hits))).collect();
        let kept = self.all.len();
        for wish in wishes {
            let (id, hits) = old.remove(&wish).unwrap_or_else(|| {
                self.last_id.0 += 1;
                (self.last_id, 0)
            });
            self.all.push(Breakpoint { id, wish, hits, state: Err(Unarmed::Pending) });
        }
        &mut self.all[kept..]
    }

    /// Has the interpreter report all that they need. This must follow any change.
    pub(crate) fn install(&mut self, inspector: &mut Inspector<'_>, map: &SourceMap) {
        let (mut registers, mut loop_ends) = (Vec::new(), Vec::new());
        self.by_site.clear();
        for (position, breakpoint) in self.all.iter().enumerate() {
            let Ok(Armed { target, .. }) = &breakpoint.state else { continue };
            for &Landing { site, spot } in target.landings() {
                self.by_site.entry(site).or_default().push((position, spot));
            }
            match target {
                Target::Write(place) => registers.extend(place.register()),
                Target::Function(landings) => {
                    let bodies = landings
                        .iter()
                        .filter(|it| it.site.index == 0)
                        .map(|it| map.body(it.site.routine));
                    let sites =
                        bodies.flat_map(|body| (0..body.steps.len()).map(|index| body.site(index)));
                    loop_ends.extend(sites.filter(|&site| jumps_to_start(map, site)));
                }
                Target::Line(_) => {}
            }
        }
        if self.filters.iter().any(|filter| matches!(filter, Filter::Throw | Filter::Uncaught)) {
            registers.extend([Register::CURRENT_EXCEPTION, Register::HAVE_EXCEPTION]);
        }
        registers.sort_unstable_by_key(|register| register.index());
        registers.dedup();
        inspector.watch(self.by_site.keys().copied().chain(loop_ends), registers);
    }

    pub(crate) fn at(&self, site: Site) -> &[(usize, Spot)] {
        self.by_site.get(&site).map_or(&[], Vec::as_slice)
    }
}

/// A body that begins with a loop comes to its first site again without being called again.
pub(crate) fn jumps_to_start(map: &SourceMap, site: Site) -> bool {
    matches!(map.body(site.routine).steps[site.index].flat, Flat::Jump(Condition::Always, 0))
}

impl Target {
    pub(crate) fn landings(&self) -> &[Landing] {
        match self {
            Self::Line(landings) | Self::Function(landings) => landings,
            Self::Write(_) => &[],
        }
    }
}

impl Wish {
    pub(crate) fn arm(
        &self,
        inspector: &mut Inspector<'_>,
        map: &mut SourceMap,
        view: View,
    ) -> Result<Armed, Unarmed> {
        let target = match self.trigger {
            Trigger::Line { ref path, line, column } => {
                let source = map.sources_mut().identify(path)?;
                Target::Line(map.locate(source, line, column)?)
            }
            Trigger::Function(ref name) => {
                Target::Function(entries(inspector.model(), map, name.trim(), view)?)
            }
            Trigger::Write(ref text) => Target::Write(register_named(inspector, text)?),
        };
        Ok(Armed { rule: Rule::new(&self.rule)?, target })
    }
}

pub(crate) fn register_named(inspector: &mut Inspector<'_>, text: &str) -> Result<Place, Unarmed> {
    let mut evaluator = Evaluator { inspector, variables: Vec::new(), effects: Effects::None };
    let place = evaluator.place(&text.parse()?)?;
    let register = place.register().filter(|&it| it != Register::CURRENT_EXCEPTION);
    register.map(|_| place).ok_or_else(|| Unarmed::NoRegister(text.to_owned()))
}

/// A name stands for each instance of a polymorphic function too, for each clone that the optimiser
/// made, and for both ways of a mapping.
fn entries(
    model: &Model,
    map: &SourceMap,
    name: &str,
    view: View,
) -> Result<Vec<Landing>, Unarmed> {
    let cx = model.context();
    let is_meant = |function: IdentId| {
        let rest = cx[function].0.strip_prefix(name).filter(|_| !name.is_empty());
        rest.is_some_and(|rest| {
            matches!(rest, "" | "_forwards" | "_backwards") || rest.starts_with(['<', '@'])
        })
    };
    let defined = map
        .bodies()
        .filter(|body| matches!(body.definition, CdefKind::Fundef(it) if is_meant(it.name)));
    let mut landings = Vec::from_iter(defined.filter_map(|body| {
        Some(Landing { spot: body.first_statement(view)?, site: body.site(0) })
    }));
    if landings.is_empty() {
        for body in map.bodies() {
            let calls = (0..body.steps.len())
                .filter(|&index| body.steps[index].callee(cx).is_some_and(is_meant));
            landings.extend(calls.filter_map(|index| {
                Some(Landing { spot: body.spot_near(index, view)?, site: body.site(index) })
            }));
        }
    }
    if landings.is_empty() {
        let known = model.declarations().signatures.keys().copied();
        return Err(Unarmed::UnknownFunction(name.to_owned(), Nearest::among(cx, name, known)));
    }
    Ok(landings)
}
