//! Compares a module with what passes make of it. The fuzz target `optimise` uses this too.

use std::fmt;

use fastrand::Rng;
use jibe_ir::{Context, Declarations, ModuleId, parse, random, write_sail};
use jibe_passes::{Interface, Optimiser, lower_for_isla, pipeline};

use crate::host::{Freedom, Host};
use crate::isla;

/// Stands for the passes of `-O` where a list of passes is due.
pub const OPTIMISE: &str = "-O";

const TO_ISLA: &str = "to-isla";

/// A module to try passes on.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub name: &'a str,
    pub cx: &'a Context,
    pub module: ModuleId,
}

/// What some passes did wrong.
pub struct Mismatch {
    pub subject: String,
    pub passes: String,
    pub problem: String,
    pub before: String,
    pub after: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, after `{}`: {}", self.subject, self.passes, self.problem)
    }
}

pub fn every_pass() -> impl Iterator<Item = String> {
    let interface = Interface::default();
    let catalog = Optimiser::new(&interface).catalog();
    Vec::from_iter(catalog.entries().map(|(name, _)| name.to_owned())).into_iter()
}

pub fn some_sequence(seed: u64) -> String {
    let (mut rng, names) = (Rng::with_seed(seed), Vec::from_iter(every_pass()));
    let count = rng.usize(2..7);
    Vec::from_iter((0..count).map(|_| &names[rng.usize(..names.len())][..])).join(", ")
}

pub fn usual_lists(seed: u64) -> Vec<String> {
    every_pass().chain([some_sequence(seed), some_sequence(!seed), OPTIMISE.to_owned()]).collect()
}

pub fn check_random_program(seed: u64, lists: &[String]) -> Result<(), Mismatch> {
    let (cx, module) = random::program(seed);
    Subject { name: &format!("seed-{seed}"), cx: &cx, module }.check_hosts(
        seed,
        Freedom::Full,
        lists,
    )
}

impl Subject<'_> {
    /// Tries each list with one of three hosts, and `-O` with all.
    pub fn check_hosts(
        self,
        seed: u64,
        freedom: Freedom,
        lists: &[String],
    ) -> Result<(), Mismatch> {
        let plain = Host::new(self.cx, self.module, seed, freedom);
        let meddling = plain.clone().with_settings();
        let particular = meddling.clone().with_some_interface(self.cx, self.module);
        let optimise = Vec::from_iter(lists.iter().filter(|&list| list == OPTIMISE).cloned());
        (0..).zip([plain, meddling, particular]).try_for_each(|(index, host)| {
            self.check(&host, if index == seed % 3 { lists } else { &optimise })
        })
    }

    pub fn check(self, host: &Host, lists: &[String]) -> Result<(), Mismatch> {
        let expected = (host.observe(self.cx, self.module))
            .map_err(|problem| self.mismatch("", problem, String::new()))?;
        lists.iter().try_for_each(|list| {
            let (cx, module) = self.transform(&host.interface, list)?;
            let (result, text) =
                (Subject { cx: &cx, module, ..self }, cx.display(module).to_string());
            let check = || {
                if module != self.module {
                    same("the run differs", &expected, &host.observe(&cx, module)?)?;
                }
                same("two runs of the passes differ", &text, &self.text_after(host, list)?)?;
                let (cx, module) = result.reread(&text)?;
                if list == OPTIMISE {
                    let again = Subject { cx: &cx, module, ..self }.text_after(host, list)?;
                    same("a second -O changes it", &text, &again)?;
                }
                if list == OPTIMISE || list.ends_with(TO_ISLA) {
                    let unlowered = if list == TO_ISLA { self } else { result };
                    let (cx, module) = unlowered.written_for_isla(&host.interface)?;
                    same("the run for Isla differs", &expected, &host.observe(&cx, module)?)?;
                }
                Ok(())
            };
            let problem = |problem: String| format!("{problem}\n  with {}", host.describe(self.cx));
            check().map_err(|why| self.mismatch(list, problem(why), text.clone()))
        })
    }

    /// Runs passes, and the verifier after each.
    pub fn transform(
        self,
        interface: &Interface,
        list: &str,
    ) -> Result<(Context, ModuleId), Mismatch> {
        let (optimiser, mut cx) = (Optimiser::new(interface), self.cx.clone());
        let passes = match list {
            OPTIMISE => optimiser.passes(),
            _ => optimiser.catalog().parse(list).unwrap(),
        };
        let (module, problem) = match pipeline(passes, true).run(&mut cx, self.module) {
            Ok((module, report)) if report.cycles.is_empty() => return Ok((cx, module)),
            Ok((module, report)) => (module, format!("it does not settle: {:?}", report.cycles)),
            Err(failure) => (failure.last_good, failure.to_string()),
        };
        Err(self.mismatch(list, problem, cx.display(module).to_string()))
    }

    /// What is read back from the text for Isla, which must be within its subset.
    pub fn written_for_isla(self, interface: &Interface) -> Result<(Context, ModuleId), String> {
        let (mut cx, lowered) = self.transform(interface, TO_ISLA).map_err(|it| it.problem)?;
        let again = lower_for_isla(&mut cx, lowered);
        if again != lowered {
            let [once, twice] = [lowered, again].map(|module| cx.display(module).to_string());
            same("a second `to-isla` changes it", &once, &twice)?;
            return Err("a second `to-isla` copies it".to_owned());
        }
        let text = write_sail(&cx, lowered).map_err(|error| error.to_string())?;
        isla::scan_text(&text)?;
        let (cx, module) = Subject { cx: &cx, ..self }.reread(&text)?;
        isla::scan_module(&cx, module, &Declarations::of(self.cx, self.module))?;
        Ok((cx, module))
    }

    fn text_after(self, host: &Host, list: &str) -> Result<String, String> {
        let (cx, module) = self.transform(&host.interface, list).map_err(|it| it.problem)?;
        Ok(cx.display(module).to_string())
    }

    /// Into a copy of the context, in which the host's names still hold.
    fn reread(self, text: &str) -> Result<(Context, ModuleId), String> {
        let mut cx = self.cx.clone();
        let parsed = parse(&mut cx, text).map_err(|error| format!("it does not parse: {error}"))?;
        Ok((cx, parsed.module))
    }

    fn mismatch(self, passes: &str, problem: String, after: String) -> Mismatch {
        let (subject, passes) = (self.name.to_owned(), passes.to_owned());
        Mismatch {
            subject,
            passes,
            problem,
            before: self.cx.display(self.module).to_string(),
            after,
        }
    }
}

fn same(problem: &str, expected: &str, found: &str) -> Result<(), String> {
    if expected == found {
        return Ok(());
    }
    let at = expected.lines().zip(found.lines()).take_while(|(a, b)| a == b).count();
    let [expected, found] = [expected, found].map(|text| text.lines().nth(at).unwrap_or("the end"));
    Err(format!("{problem} at line {}\n  expected: {expected}\n     found: {found}", at + 1))
}
