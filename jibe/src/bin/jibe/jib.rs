//! `jibe check`, `jibe print` and `jibe run`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use jibe::explore::dot;
use jibe::interp::{Error, Failure, Setup};
use jibe::ir::{CdefKind, Context, Declarations, ModuleId, write_sail};
use jibe::visit::Ir;
use jibe::{Optimise, RunError, Runner, Streams};

use crate::arguments::{Device, Print, PrintFormat, Run, SetupOptions, When};
use crate::jib_file::JibFile;
use crate::terminal::{self, Diagnostics, shown};
use crate::{Stop, guest, output};

pub fn check(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    for path in paths {
        match check_one(path, diagnostics) {
            Err(Stop::Message(message)) => diagnostics.error(message),
            Err(Stop::Reported) => {}
            other => other?,
        }
    }
    Ok(())
}

fn check_one(path: &Path, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let (model, source) = JibFile::load(path, diagnostics)?.into_model(diagnostics)?;
    source.report(model.warnings(), diagnostics);
    let missing = model.missing_externs(&["main"]).or_else(|_| model.missing_externs(&[]))?;
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "{}: ok{}",
        source.name,
        if missing.is_empty() {
            ""
        } else {
            "; it can reach these externs, which nothing implements:"
        }
    )?;
    Ok(missing.iter().try_for_each(|name| writeln!(out, "  {}", name.escape_debug()))?)
}

pub fn print(options: &Print, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let mut file = JibFile::load(&options.file, diagnostics)?;
    let function = options.function.as_deref().map(|name| file.function(name)).transpose()?;
    let selected = match function {
        Some(name) => {
            let definitions = file.cx.definitions_of(file.module, name).collect::<Vec<_>>();
            file.cx.list(definitions)
        }
        None => file.module,
    };
    if options.list {
        let mut out = terminal::stdout();
        list(&file.cx, selected, &mut out)?;
        return Ok(out.flush()?);
    }
    let text = match options.format {
        PrintFormat::Readable => output::readable(&file.cx, selected, &options.layout, None),
        PrintFormat::Jib => {
            file.verify(diagnostics)?;
            write_sail(&file.cx, selected).map_err(Stop::because)?
        }
        PrintFormat::Dot if let Some(name) = function => {
            file.verify(diagnostics)?;
            dot::control_flow_graph(&file.cx, file.module, name).ok_or_else(|| {
                Stop::Message(format!("{:?} is an extern, and has no body", file.cx[name].0))
            })?
        }
        PrintFormat::Dot => dot::call_graph(&file.cx, file.module),
    };
    output::write(None, &text)
}

fn list(cx: &Context, module: ModuleId, out: &mut impl Write) -> io::Result<()> {
    let declarations = Declarations::of(cx, module);
    let one_line = |node| cx.display::<jibe::ir::Printable>(node).width(usize::MAX).to_string();
    for (kind, has_body) in [("fn", true), ("extern", false)] {
        for val in declarations
            .signatures
            .values()
            .filter(|val| declarations.functions.contains_key(&val.name) == has_body)
        {
            let parameters: Vec<_> =
                cx[val.parameters].iter().map(|&ty| one_line(ty.into())).collect();
            let external =
                val.external_name.map_or(String::new(), |name| format!(" = {:?}", cx[name].0));
            writeln!(
                out,
                "{kind} {}: ({}) -> {}{external}",
                cx.display(val.name),
                parameters.join(", "),
                one_line(val.result.into())
            )?;
        }
    }
    cx[module].iter().try_for_each(|&cdef| match cx[cdef].kind {
        CdefKind::Register(name, ty, _) => {
            writeln!(out, "register {}: {}", cx.display(name), one_line(ty.into()))
        }
        CdefKind::Let(_, bindings, _) => cx[bindings].iter().try_for_each(|&(name, ty)| {
            writeln!(out, "let {}: {}", cx.display(name), one_line(ty.into()))
        }),
        _ => Ok(()),
    })
}

pub fn run(options: &Run, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    if let Some(program) = &options.guest.elf {
        return guest::run(program, options, diagnostics);
    }
    let (model, _) = JibFile::load(&options.file, diagnostics)?.into_model(diagnostics)?;
    let setup = setup(&options.setup, |setup| Ok(setup.remove_unknown(&model)), diagnostics)?;
    let streams = if io::IsTerminal::is_terminal(&io::stdout()) {
        Streams::new(io::stdout(), io::stderr())
    } else {
        Streams::new(BufWriter::new(io::stdout()), io::stderr())
    };
    let words = &options.function[..];
    let call = words.split_first().map_or(("main", words), |(function, texts)| (function, texts));
    match runner(options).call(model, &setup, call, streams) {
        Ok(_) if words.is_empty() => Ok(()),
        Ok(shown) => Ok(writeln!(io::stdout(), "{shown}")?),
        Err(RunError::Job(Error::Trap(trap))) if trap.is_explicit_exit() => Ok(()),
        Err(RunError::Job(Error::Trap(trap))) if let Failure::Output(kind) = trap.failure => {
            Err(Stop::Output(kind.into()))
        }
        Err(RunError::Job(error)) => Err(error.into()),
        Err(RunError::Output(error)) => Err(Stop::Output(error)),
        Err(other) => Err(Stop::because(other)),
    }
}

pub fn runner(options: &Run) -> Runner {
    let optimise = match (options.optimise, options.device) {
        (Some(When::Always), _) => Optimise::Always,
        (Some(When::Never), _) => Optimise::Never,
        // The interpreter is the reference, so only a guest is worth an optimiser before it.
        (None, Device::Interp) if options.guest.elf.is_none() => Optimise::Never,
        (Some(When::Auto) | None, _) => Optimise::Auto,
    };
    Runner { device: options.device.into(), optimise }
}

/// What the command line gives comes after what the file does, and so wins.
pub fn setup(
    options: &SetupOptions,
    remove_unknown: impl FnOnce(&mut Setup) -> Result<Vec<String>, Stop>,
    diagnostics: &Diagnostics,
) -> Result<Setup, Stop> {
    let mut setup = Setup::default();
    if let Some(path) = &options.config {
        let failed =
            |error: &dyn std::fmt::Display| Stop::Message(format!("{}: {error}", shown(path)));
        let text = std::fs::File::open(path).and_then(jibe::read_whole);
        let text = String::from_utf8(text.map_err(|error| failed(&error))?);
        let text = text.map_err(|error| failed(&error))?;
        setup = jibe::parse_isla_config(&text).map_err(|error| failed(&error))?;
        for name in remove_unknown(&mut setup)? {
            diagnostics.warning(format_args!(
                "{}: the model has no {name:?}, so it is ignored",
                shown(path)
            ));
        }
    }
    setup.stubs.extend(options.stub.iter().cloned());
    setup.settings.extend(options.set.iter().cloned());
    Ok(Setup { calls: options.init.clone(), ..setup })
}
