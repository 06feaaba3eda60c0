//! A random host program, and all that it sees of a module.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};

use fastrand::Rng;
use jibe_interp::{Engine, Error, Model, Setup, Value};
use jibe_ir::*;
use jibe_passes::Interface;
use jibe_passes::analysis::{CallGraph, ControlFlow, Graph, Vertex};

/// How far a host can go and still be sure that its calls end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    /// It overrides no function, and but for `main` calls only those that reach no cycle.
    Careful,
    Full,
}

/// It names things by their spelling and makes values from their types, so it can do the same to
/// every version of a module.
#[derive(Clone)]
pub struct Host {
    pub interface: Interface,
    seed: u64,
    freedom: Freedom,
    calls: Vec<IdentId>,
    /// The registers and `let`s that it reads, and whether each is a register.
    globals: Vec<(NameId, bool)>,
    sets_globals: bool,
    /// The functions and externs that it implements.
    defines: Vec<IdentId>,
}

enum Event {
    Printed(Vec<u8>),
    Saw(String, Vec<Value>),
}

#[derive(Clone)]
struct Log(Sender<Event>);

impl Host {
    /// It calls `main`, and then each function twice.
    pub fn new(cx: &Context, module: ModuleId, seed: u64, freedom: Freedom) -> Self {
        let mut host = Self { seed, freedom, ..Self::of_main(cx, module) };
        let (calls, has_throws) = (CallGraph::of(cx, module), cx.has_throws(module));
        let loops = |body| !in_cycles(&ControlFlow::of(cx, body, has_throws).graph).is_empty();
        let looping =
            calls.routines.iter().filter(|(_, cdef)| cx[**cdef].kind.body().is_some_and(loops));
        let cyclic = looping.map(|(routine, _)| routine).chain(in_cycles(&calls.graph));
        let may_not_end = calls.graph.reversed().reachable(cyclic);
        let ends = |name| calls.function(name).is_some_and(|it| !may_not_end.contains(it));
        for name in monomorphic_functions(cx, module) {
            if freedom == Freedom::Full || ends(name) {
                host.calls.extend([name; 2]);
            }
        }
        host
    }

    /// It only calls `main`.
    pub fn of_main(cx: &Context, module: ModuleId) -> Self {
        let globals = cx[module].iter().flat_map(|&cdef| match cx[cdef].kind {
            CdefKind::Register(name, ..) => vec![(name, true)],
            CdefKind::Let(_, bindings, _) => cx[bindings].iter().map(|it| (it.0, false)).collect(),
            _ => Vec::new(),
        });
        Self {
            interface: Interface::default(),
            seed: 0,
            freedom: Freedom::Careful,
            calls: Vec::from_iter(cx.find_ident("main")),
            globals: globals.collect(),
            sets_globals: false,
            defines: Vec::from_iter(cx.find_ident("host")),
        }
    }

    /// It also sets registers and `let`s as `--set` does, and registers between its calls.
    pub fn with_settings(self) -> Self {
        Self { sets_globals: true, ..self }
    }

    pub fn with_some_interface(mut self, cx: &Context, module: ModuleId) -> Self {
        let mut rng = Rng::with_seed(self.seed);
        let alone = self.globals.extract_if(.., |_| rng.u8(..3) > 0);
        self.interface.left_alone = alone.map(|(name, _)| name).collect();
        if rng.u8(..3) > 0 {
            let others = self.calls.iter().copied().skip(1).filter(|_| rng.u8(..6) == 0);
            let roots = self.interface.roots.insert(others.chain([self.calls[0]]).collect());
            self.calls.retain(|name| roots.contains(name));
        }
        if self.freedom == Freedom::Full {
            let candidates =
                monomorphic_functions(cx, module).into_iter().chain(cx.find_ident("print_int"));
            self.interface.overridden = candidates.filter(|_| rng.u8(..6) == 0).collect();
            self.defines.extend(&self.interface.overridden);
        }
        for &function in &self.defines {
            if rng.bool() {
                let touched = self.globals.iter().filter(|global| global.1 && rng.bool());
                self.interface.touches.insert(function, touched.map(|global| global.0).collect());
            }
        }
        self
    }

    pub fn describe(&self, cx: &Context) -> String {
        let Interface { roots, left_alone, overridden, touches } = &self.interface;
        let functions =
            |names: Vec<&IdentId>| Vec::from_iter(names.into_iter().map(|&it| &cx[it].0));
        let globals =
            |names: Vec<&NameId>| Vec::from_iter(names.into_iter().map(|&it| spell(cx, it)));
        let touches =
            touches.iter().map(|(&name, all)| (&cx[name].0, globals(Vec::from_iter(all))));
        format!(
            "settings {}, roots {:?}, left alone {:?}, overridden {:?}, touches {:?}",
            self.sets_globals,
            roots.as_ref().map(|roots| functions(Vec::from_iter(roots))),
            globals(Vec::from_iter(left_alone)),
            functions(Vec::from_iter(overridden)),
            Vec::from_iter(touches),
        )
    }

    /// What is printed, returned and left in registers. `cx` is a descendant of the host's context.
    pub fn observe(&self, cx: &Context, module: ModuleId) -> Result<String, String> {
        let model = Model::new(cx.clone(), module).map_err(|error| error.to_string())?;
        self.watch(model, |model| Box::new(model), false)
    }

    /// The same on any engine, and with backtraces.
    #[allow(dead_code)]
    pub fn observe_in_full(
        &self,
        model: Model,
        engine: impl FnOnce(Model) -> Box<dyn Engine>,
    ) -> Result<String, String> {
        self.watch(model, engine, true)
    }

    fn watch(
        &self,
        mut model: Model,
        engine: impl FnOnce(Model) -> Box<dyn Engine>,
        sees_frames: bool,
    ) -> Result<String, String> {
        let ((sender, events), declarations) = (channel(), model.declarations().clone());
        let log = Log(sender);
        model.world().redirect(log.clone(), log.clone());
        let mut run = Run { host: self, engine: engine(model), declarations, log, sees_frames };
        run.all().map_err(|error| format!("the host cannot use it: {error}"))?;
        let line = |event| match event {
            Event::Printed(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            Event::Saw(what, values) => {
                format!("{what}{}\n", show_all(run.engine.model(), values.iter()))
            }
        };
        Ok(events.try_iter().map(line).collect())
    }
}

struct Run<'a> {
    host: &'a Host,
    engine: Box<dyn Engine>,
    declarations: Declarations,
    log: Log,
    sees_frames: bool,
}

impl Run<'_> {
    fn all(&mut self) -> Result<(), Error> {
        self.host.defines.iter().try_for_each(|&function| self.define(function))?;
        let text = |(name, ty, value)| (name, self.engine.model().show(&value, ty));
        let settings = self.settings(0).into_iter().map(text).collect();
        let setup = Setup { settings, ..Setup::default() };
        let started =
            self.engine.begin_setup(&setup).and_then(|()| self.engine.finish_setup(&setup));
        if !self.record("the start", started.map(|()| Value::Unit))? {
            return Ok(());
        }
        for (round, &function) in self.host.calls.iter().enumerate() {
            let name = self.engine.model().context()[function].0.to_string();
            let (types, mut rng) =
                (self.engine.model().signature(&name)?.parameters, self.rng(&name, round));
            // Generic functions mostly expect their widths to agree.
            let width = [1, 5, 8, 32, 64, 65][rng.usize(..6)];
            let types = self.engine.model().context()[types].iter();
            let arguments =
                types.map(|&ty| self.value(&mut rng, ty, width)).collect::<Option<Vec<_>>>();
            let Some(arguments) = arguments else { continue };
            self.log.saw(format!("calling {name}"), arguments.clone());
            let result = self.engine.call(&name, &arguments);
            self.record(&name, result)?;
            for (name, _, value) in self.settings(round + 1) {
                self.engine.set_register(&name, value)?;
            }
        }
        Ok(())
    }

    /// Whether it went well.
    fn record(&mut self, what: &str, result: Result<Value, Error>) -> Result<bool, Error> {
        let went_well = result.is_ok();
        match result {
            Ok(value) => self.log.saw(format!("{what} gives"), vec![value]),
            Err(Error::Trap(trap) | Error::ExitInSetup(trap)) => {
                // A message may name a constructor.
                let why = trap.failure.to_string();
                self.log.saw(
                    format!("{what} fails: {}", without_instance(why.trim_end_matches('`'))),
                    Vec::new(),
                );
                for frame in trap.backtrace.iter().filter(|_| self.sees_frames) {
                    self.log.saw(format!("{frame:?}"), Vec::new());
                }
            }
            Err(error) => return Err(error),
        }
        for &(global, _) in &self.host.globals {
            let name = spell(self.engine.model().context(), global);
            self.log.saw(format!("after {what}, {name} is"), vec![self.engine.register(&name)?]);
        }
        Ok(went_well)
    }

    /// New values for some globals. A `let` is set only before the start.
    fn settings(&self, round: usize) -> Vec<(String, Ctyp, Value)> {
        let setting = |&(global, is_register): &(NameId, bool)| {
            let (name, ty) = (
                spell(self.engine.model().context(), global),
                *self.declarations.globals.get(&global)?,
            );
            let mut rng = self.rng(&name, round);
            let is_set = self.host.sets_globals && (is_register || round == 0) && rng.u8(..3) == 0;
            let value = self.value(&mut rng, ty, 8).filter(|_| is_set)?;
            Some((name, self.engine.model().context()[ty], value))
        };
        self.host.globals.iter().filter_map(setting).collect()
    }

    /// The host's version reads its arguments and the registers that it touches, and writes those.
    fn define(&mut self, function: IdentId) -> Result<(), Error> {
        const ROUNDS: usize = 3;
        // A pass may remove what is never called.
        let Some(signature) = self.declarations.signatures.get(&function) else { return Ok(()) };
        let (cx, touches) =
            (self.engine.model().context(), self.host.interface.touches.get(&function));
        let name = cx[function].0.to_string();
        let values = |of: &str, ty| {
            let value = |round| self.value(&mut self.rng((&name, of), round), ty, 8);
            (0..ROUNDS).map(value).collect::<Option<Vec<_>>>()
        };
        let (results, mut writes) = (values("", signature.result), Vec::new());
        for &(global, is_register) in &self.host.globals {
            if is_register && touches.is_none_or(|touched| touched.contains(&global)) {
                let register = self.engine.find_register(&spell(cx, global))?;
                let new = values(&spell(cx, global), self.declarations.globals[&global]);
                writes.extend(new.map(|new| (register, new)));
            }
        }
        let (log, what, calls) =
            (self.log.clone(), format!("the host's {name} sees"), AtomicUsize::new(1));
        self.engine.implement(
            &name,
            Arc::new(move |state, arguments| {
                let round = calls.fetch_add(1, Ordering::Relaxed) % ROUNDS;
                let mut seen = arguments.to_vec();
                for (register, new) in &writes {
                    seen.push(state.get(*register));
                    state.set(*register, new[round].clone());
                }
                log.saw(what.clone(), seen);
                let results = results.as_ref().ok_or(jibe_interp::Failure::Undefined)?;
                Ok(results[round].clone())
            }),
        )
    }

    fn rng(&self, purpose: impl Hash, round: usize) -> Rng {
        let mut hasher = DefaultHasher::new();
        (self.host.seed, purpose, round).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }

    /// An integer is small, or too large to be a size, so that no call takes long.
    fn value(&self, rng: &mut Rng, ty: CtypId, width: u32) -> Option<Value> {
        let cx = self.engine.model().context();
        let all = |rng: &mut Rng, types: Vec<CtypId>| -> Option<Vec<_>> {
            types.into_iter().map(|ty| self.value(rng, ty, width)).collect()
        };
        Some(match cx[ty] {
            Ctyp::Unit => Value::Unit,
            Ctyp::Bool => Value::Bool(rng.bool()),
            Ctyp::String => Value::string(rng.choice(["", "a", "0x1F"])?),
            Ctyp::Lint if rng.u8(..8) == 0 => Value::int((rng.i128(..) >> rng.u32(..66)).into()),
            Ctyp::Lint | Ctyp::Fint(64) => {
                let edges = [rng.i64(-2..70), rng.i64(0..4), width.into(), i64::MAX, i64::MIN];
                Value::Int(edges[rng.usize(..5).min(rng.usize(..5))])
            }
            bits if bits.is_bits() => {
                let (width, any) = (bits.width().unwrap_or(width), rng.u128(..));
                let ones = u128::MAX.checked_shr(128 - width.min(128)).unwrap_or(0);
                Value::bits(width, (rng.choice([0, ones, any, any, any])? & ones).into())
            }
            Ctyp::Enum(name) if let TypeDef::Enum(_, members) = self.declarations.types[&name] => {
                Value::Member(*rng.choice(&cx[members][..])?)
            }
            Ctyp::List(element) => {
                Value::List(all(rng, vec![element; width as usize % 3])?.into_iter().collect())
            }
            Ctyp::Vector(element) => Value::parts(all(rng, vec![element; width as usize])?),
            union @ Ctyp::Variant(..) => {
                let &(constructor, payload) = rng.choice(self.declarations.members(cx, union)?)?;
                Value::union(constructor, self.value(rng, payload, width)?)
            }
            other => Value::parts(all(rng, self.declarations.parts(cx, other)?)?),
        })
    }
}

impl Log {
    fn saw(&self, what: String, values: Vec<Value>) {
        self.0.send(Event::Saw(what, values)).unwrap();
    }
}

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.send(Event::Printed(bytes.to_vec())).unwrap();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn spell(cx: &Context, global: NameId) -> String {
    match cx[global].kind {
        NameKind::Source(ident) => cx[ident].0.to_string(),
        _ => cx.display(global).to_string(),
    }
}

/// Specialising a union renames its constructors.
fn without_instance(name: &str) -> &str {
    name.split('<').next().unwrap_or_default()
}

/// Without types, since passes change those.
fn show_all<'a>(model: &Model, values: impl Iterator<Item = &'a Value>) -> String {
    let show = |value: &Value| match value {
        Value::Parts(parts) => format!(" ({})", show_all(model, parts.iter()).trim()),
        Value::List(list) => format!(" [{}]", show_all(model, list.iter()).trim()),
        Value::Union(union) => {
            let name = without_instance(&model.context()[union.0].0);
            format!(" {name}{}", show_all(model, [&union.1].into_iter()))
        }
        _ => format!(" {}", model.show(value, Ctyp::Unit)),
    };
    values.map(show).collect()
}

fn monomorphic_functions(cx: &Context, module: ModuleId) -> Vec<IdentId> {
    let Declarations { functions, signatures, .. } = Declarations::of(cx, module);
    let is_wanted =
        |name: &IdentId| cx[signatures[name].type_variables].is_empty() && cx[*name].0 != "main";
    functions.into_keys().filter(is_wanted).collect()
}

fn in_cycles<V: Vertex>(graph: &Graph<V>) -> Vec<V> {
    graph
        .components()
        .into_iter()
        .filter(|component| graph.is_cyclic(component))
        .flatten()
        .collect()
}
