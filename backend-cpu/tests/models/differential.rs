//! Compares compiled code with the interpreter. The fuzz target `cpu` uses this too.

use jibe_backend_cpu::CompiledModel;
use jibe_interp::{Engine, Model, Origins};
use jibe_ir::{Context, ModuleId, random};
use jibe_passes::{Optimiser, pipeline, sail};

use crate::host::{Freedom, Host};

pub fn check_random_program(seed: u64) -> Result<(), String> {
    let (cx, module) = random::program(seed);
    let host = Host::new(&cx, module, seed, Freedom::Full);
    let host = match seed % 3 {
        0 => host,
        1 => host.with_settings(),
        _ => host.with_settings().with_some_interface(&cx, module),
    };
    check(&cx, module, &host).map_err(|problem| format!("seed {seed}, {problem}"))
}

/// Output, results, registers, failures and backtraces must agree, with and without `-O`.
pub fn check(cx: &Context, module: ModuleId, host: &Host) -> Result<(), String> {
    let model = |cx, module| Model::new(cx, module).map_err(|error| error.to_string());
    let compiled = |model| Box::new(CompiledModel::new(model).unwrap()) as Box<dyn Engine>;
    let expected = host.observe_in_full(model(cx.clone(), module)?, |model| Box::new(model))?;
    same("as it is", &expected, &host.observe_in_full(model(cx.clone(), module)?, compiled)?)?;

    let mut cx = cx.clone();
    let explicit = sail::fix_exception(&mut cx, module);
    let (marked, origins) = Origins::mark(&mut cx, explicit);
    let mut passes = pipeline(Optimiser::new(&host.interface).passes(), false);
    let (optimised, _) = passes.run(&mut cx, marked).map_err(|error| error.to_string())?;
    let optimised = model(cx, optimised)?.with_origins(origins);
    same("after -O", &expected, &host.observe_in_full(optimised, compiled)?)
}

fn same(when: &str, expected: &str, found: &str) -> Result<(), String> {
    if expected == found {
        return Ok(());
    }
    let at = expected.lines().zip(found.lines()).take_while(|(a, b)| a == b).count();
    let before =
        Vec::from_iter(expected.lines().take(at)).into_iter().rfind(|it| it.starts_with("calling"));
    let [expected, found] = [expected, found].map(|text| text.lines().nth(at).unwrap_or("the end"));
    Err(format!(
        "{when}, {}:\n  expected: {expected}\n     found: {found}",
        before.unwrap_or("at the start")
    ))
}
