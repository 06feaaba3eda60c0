//! The one loop that gives every pass its timing, dumps, verification and sweeping.

use std::time::Instant;

use hashbrown::HashSet;
use indexmap::IndexSet;

use super::pass::{Body, Work};
use super::{Analyses, Cycle, Failure, Fault, Pass, PassStatistics, Report, Rewrite, Step, Tools};
use crate::caught::caught;
use crate::collect::{Watermark, collect};
use crate::{AnyId, Event, Holds, Id, Path};

/// Fewer nodes than this are not worth a collection.
const LEAST_GARBAGE: usize = 10_000;

/// The part of a run that a pass can reach.
#[derive(Default)]
pub(super) struct Session {
    pub(super) pass: &'static str,
    /// Tells apart passes that share a name.
    pub(super) pass_address: usize,
    pub(super) analyses: Analyses,
    /// The nodes that each pass is known to leave alone.
    pub(super) idle: HashSet<(usize, AnyId)>,
    /// The passes whose rules have run out of fuel, and stay off for the rest of the run.
    pub(super) out_of_fuel: HashSet<usize>,
    pub(super) report: Report,
    /// With repeats, unlike the report.
    cycles: u64,
    limit: u64,
}

impl Session {
    pub(super) fn statistics(&mut self) -> &mut PassStatistics {
        self.report.passes.entry(self.pass).or_default()
    }

    pub(super) fn rewrites_left(&self) -> u64 {
        self.limit.saturating_sub(self.report.rewrites())
    }

    pub(super) fn add_cycle(&mut self, cycle: Cycle) {
        self.cycles += 1;
        if !self.report.cycles.contains(&cycle) {
            self.report.cycles.push(cycle);
        }
    }

    pub(super) fn grant(&mut self, what: Option<&'static str>) -> bool {
        let granted = self.rewrites_left() > 0;
        if granted {
            let number = self.report.rewrites() + 1;
            self.report.last_rewrite = Some(Rewrite { number, pass: self.pass, what });
        }
        granted
    }
}

struct Run<'r, 'a, Cx, N> {
    cx: &'r mut Cx,
    tools: &'r mut Tools<'a, Cx, N>,
    session: Session,
    /// The last good version.
    root: Id<N>,
    callers_nodes: Watermark,
    nodes_after_sweep: usize,
    /// The passes that have changed more than side data, in order.
    changes: Vec<&'static str>,
}

/// A fault, and the version that it is in.
type Result<N> = std::result::Result<(), (Fault, Id<N>)>;

pub(super) fn run<'a, Cx: Holds<N>, N>(
    passes: &[Pass<'a, Cx, N>],
    tools: &mut Tools<'a, Cx, N>,
    cx: &mut Cx,
    root: Id<N>,
) -> std::result::Result<(Id<N>, Report), Box<Failure<N>>> {
    let session = Session { limit: tools.limit, ..Session::default() };
    let (callers_nodes, nodes_after_sweep) = (Watermark::of(cx), cx.node_count());
    let mut run =
        Run { cx, tools, session, root, callers_nodes, nodes_after_sweep, changes: Vec::new() };
    let input = run.verify(root);
    let pass_ran = input.is_ok();
    let Err((fault, version)) = input.and_then(|()| run.sequence(passes)) else {
        return Ok((run.root, run.session.report));
    };
    Err(Box::new(Failure {
        pass: pass_ran.then_some(run.session.pass),
        function: fault.place.and_then(|place| run.function_around(place, version)),
        cause: fault.cause,
        last_good: run.root,
        report: run.session.report,
    }))
}

impl<'a, Cx: Holds<N>, N> Run<'_, 'a, Cx, N> {
    fn sequence(&mut self, passes: &[Pass<'a, Cx, N>]) -> Result<N> {
        passes.iter().try_for_each(|pass| self.pass(pass))
    }

    fn pass(&mut self, pass: &Pass<'a, Cx, N>) -> Result<N> {
        match &pass.body {
            Body::Single(work) => self.single(pass.name, &**work),
            Body::Sequence(passes) => self.sequence(passes),
            Body::Fixpoint(passes) => self.fixpoint(passes),
        }
    }

    /// Ends as soon as each pass has seen the current version. A circle is found as Brent finds
    /// one: by comparing with a version that is saved ever more rarely.
    fn fixpoint(&mut self, passes: &[Pass<'a, Cx, N>]) -> Result<N> {
        let (mut saved, mut changes_when_saved) = (self.cx.root(self.root), self.changes.len());
        let (mut quiet_passes, inner_cycles) = (0, self.session.cycles);
        for round in 1.. {
            for pass in passes {
                let changes = self.changes.len();
                self.pass(pass)?;
                quiet_passes = if self.changes.len() == changes { quiet_passes + 1 } else { 0 };
                if quiet_passes == passes.len() {
                    break;
                }
            }
            // Repeating what does not settle would cost a factor for each level of nesting.
            if quiet_passes == passes.len() || self.session.cycles > inner_cycles {
                break;
            }
            let names = || IndexSet::<_>::from_iter(self.changes[changes_when_saved..].to_vec());
            let cycle = if self.cx.equivalent(saved.id(), self.root) {
                Cycle::Passes(names().into_iter().collect())
            } else if round >= self.tools.rounds {
                Cycle::Unsettled { passes: names().into_iter().collect(), rounds: round }
            } else {
                if round.is_power_of_two() {
                    (saved, changes_when_saved) = (self.cx.root(self.root), self.changes.len());
                }
                continue;
            };
            self.session.add_cycle(cycle);
            break;
        }
        Ok(())
    }

    fn single(&mut self, name: &'static str, work: &Work<'a, Cx, N>) -> Result<N> {
        let (old, last_good) = (self.root, self.cx.root(self.root));
        (self.session.pass, self.session.pass_address) = (name, std::ptr::from_ref(work).addr());
        self.dump(old, None)?;

        let (start, nodes) = (Instant::now(), self.cx.node_count());
        let result = work(&mut Step::new(self.cx, &mut self.session, old));
        let changed = result.as_ref().is_ok_and(|&new| !self.cx.equivalent(old, new));
        let statistics = self.session.statistics();
        statistics.time += start.elapsed();
        statistics.runs += 1;
        statistics.changes += u64::from(changed);
        statistics.nodes += self.cx.node_count().saturating_sub(nodes);

        let new = result.map_err(|fault| (fault, old))?;
        self.dump(old, Some(new))?;
        (self.tools.observer)(self.cx, name, new);
        if new != old {
            self.verify(new)?;
        }
        self.root = new;
        self.changes.extend(changed.then_some(name));
        drop(last_good);
        self.sweep();
        Ok(())
    }

    fn dump(&mut self, old: Id<N>, new: Option<Id<N>>) -> Result<N> {
        let Tools { dumps, printer, .. } = self.tools;
        let print = |root| printer(self.cx, root);
        let written =
            dumps.iter_mut().try_for_each(|it| it.write(self.session.pass, old, new, print));
        written.map_err(|error| (format!("cannot write a dump: {error}").into(), old))
    }

    fn verify(&mut self, version: Id<N>) -> Result<N> {
        let Some(verifier) = &self.tools.verifier else { return Ok(()) };
        let start = Instant::now();
        let verdict =
            caught(|| verifier(self.cx, version)).unwrap_or_else(|panic| Err(panic.into()));
        self.session.report.verifying += start.elapsed();
        verdict.map_err(|fault| (fault, version))
    }

    /// Waits until the context has doubled, so that sweeping costs a constant for each node made.
    fn sweep(&mut self) {
        if self.cx.node_count() < 2 * self.nodes_after_sweep + LEAST_GARBAGE {
            return;
        }
        let (start, _root) = (Instant::now(), self.cx.root(self.root));
        collect(self.cx, &self.callers_nodes);
        self.nodes_after_sweep = self.cx.node_count();
        self.session.analyses.forget_dead(self.cx);
        self.session.idle.retain(|&(_, id)| crate::erased::is_alive(id, self.cx));
        self.session.report.sweeping += start.elapsed();
    }

    /// A shared node may be in several functions. One that the pass changed is the likely culprit.
    fn function_around(&self, place: AnyId, version: Id<N>) -> Option<String> {
        let name = |&id: &AnyId| (self.tools.namer)(self.cx, id);
        let search = |unchanged: &HashSet<AnyId>| {
            let (mut walk, mut path) = (self.cx.walk(version).distinct(), Path::default());
            while let Some(event) = walk.next() {
                path.track(event);
                match event {
                    Event::Enter(id) if id == place => return path.iter().rev().find_map(name),
                    Event::Enter(id) if unchanged.contains(&id) && name(&id).is_some() => {
                        walk.skip_children();
                    }
                    _ => {}
                }
            }
            None
        };
        let old = self.cx.walk(self.root).distinct().any_ids().collect();
        name(&place).or_else(|| search(&old)).or_else(|| search(&HashSet::new()))
    }
}
