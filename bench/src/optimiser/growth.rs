//! How the time grows with the size of a file, and of one function.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use jibe::ir::*;
use jibe::passes::analysis::Census;
use jibe::passes::{Interface, Optimiser, Pass, remove_unreachable_definitions};
use jibe::visit::Ir;

use super::passes_alone;
use crate::measure::best_of;
use crate::text::{enlarged, parsed};

const ROUNDS: usize = 3;

/// Callees of up to so many instructions keep their bodies, so that there is something to inline.
const SMALL_CALLEE: usize = 30;

type Module = (Context, ModuleId);

pub fn tenfold(text: &str, optimiser: Optimiser<'_>) -> Result<()> {
    let files = [parsed(text)?, parsed(&enlarged(text, 10))?];
    heading("A file with each function ten times", &files);
    row("`-O`", optimiser.passes(), &files)?;

    let functions = [largest_function(text, 1)?, largest_function(text, 10)?];
    heading("Its largest function with its body ten times, and its small callees", &functions);
    row("`-O`", optimiser.passes(), &functions)?;
    let catalog = optimiser.catalog();
    catalog.entries().try_for_each(|(name, _)| row(name, vec![catalog.get(name)?], &functions))
}

fn heading(title: &str, modules: &[Module; 2]) {
    let [small, large] =
        modules.each_ref().map(|(cx, module)| Census::of(cx, *module).instructions);
    println!(
        "\n## {title}\n\n| passes | {small} instructions | {large} instructions | growth, for {:.1} times the size |\n|---|---|---|---|",
        large as f64 / small as f64
    );
}

fn row(name: &str, passes: Vec<Pass<'_>>, modules: &[Module; 2]) -> Result<()> {
    let mut works =
        modules.each_ref().map(|(cx, module)| passes_alone(cx, *module, passes.clone()));
    let seconds = best_of(ROUNDS, &mut works)?;
    let [small, large] = [seconds[0] * 1e3, seconds[1] * 1e3];
    println!("| {name} | {small:.2} ms | {large:.2} ms | {:.1} |", large / small);
    Ok(())
}

fn largest_function(text: &str, copies: u32) -> Result<Module> {
    let (mut cx, module) = parsed(text)?;
    let size = |function: &Function| cx.instructions(function.body).count();
    let largest = Declarations::of(&cx, module).functions.into_values().max_by_key(size);
    let largest = largest.context("the file has no function")?;
    let is_small = |cdef: &CdefId| match cx[*cdef].kind {
        CdefKind::Fundef(function) => size(&function) <= SMALL_CALLEE,
        _ => true,
    };
    let mut definitions = Vec::from_iter(cx[module].iter().copied().filter(is_small));

    let (selector, ty) = (cx.source_name("which copy"), cx.add(Ctyp::Fint(64)));
    let selected = cx.add(Cval::Id(selector, ty));
    let body = repeated(&mut cx, largest.body, selected, copies);
    let (annotations, empty) = (cx.list([]), cx.list([]));
    let kinds =
        [CdefKind::Register(selector, ty, empty), CdefKind::Fundef(Function { body, ..largest })];
    definitions.extend(kinds.map(|kind| cx.add(Cdef { kind, annotations })));
    let module = cx.list(definitions);
    let interface = Interface { roots: Some([largest.name].into()), ..Interface::default() };
    let module = remove_unreachable_definitions(&mut cx, module, &interface);
    verify(&cx, module)?;
    Ok((cx, module))
}

/// Copies of a body with locals and labels of their own, and jumps that choose one of them.
fn repeated(cx: &mut Context, body: BodyId, selected: CvalId, copies: u32) -> BodyId {
    let locals = Vec::from_iter(cx.instructions(body).filter_map(|it| cx[it].kind.declared()));
    let labels = cx.instructions(body).filter_map(|instr| match cx[instr].kind {
        InstrKind::Label(Label(number)) => Some(number),
        _ => None,
    });
    let (start, mut numbers) = (labels.max().unwrap_or(0) + 1, cx.next_generated(body)..);
    let (mut choice, mut bodies) = (Vec::new(), Vec::new());
    for copy in 0..copies {
        let own = |Label(number)| Label(number + copy * (start + 1));
        let fresh = numbers.by_ref().map(|number| cx.name(NameKind::Generated(number)));
        let names: HashMap<_, _> = locals.iter().copied().zip(fresh).collect();
        let body = cx.transform_up(body, |_, name| names.get(&name).copied().unwrap_or(name));
        let body = cx.transform_up(body, |cx, instr: InstrId| match cx[instr].kind {
            InstrKind::Label(label) => cx.replacement(instr, InstrKind::Label(own(label))),
            InstrKind::Goto(label) => cx.replacement(instr, InstrKind::Goto(own(label))),
            InstrKind::Jump(test, label) => {
                cx.replacement(instr, InstrKind::Jump(test, own(label)))
            }
            _ => instr,
        });
        let number = cx.int(copy.into());
        let test = cx.op(Op::Eq, [selected, number]);
        let [jump, label] =
            [InstrKind::Jump(test, own(Label(start))), InstrKind::Label(own(Label(start)))]
                .map(|kind| cx.add(Instr { kind, location: None }));
        choice.push(jump);
        bodies.extend([label].iter().chain(cx[body].iter()));
    }
    cx.list([choice, bodies].concat())
}
