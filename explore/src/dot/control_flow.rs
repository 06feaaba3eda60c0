//! The blocks of one function.

use std::fmt::{self, Write};

use cranelift_entity::EntityRef;
use jibe_ir::{Condition, Context, Declarations, Flat, IdentId, InstrKind, ModuleId};
use jibe_passes::analysis::{Block, ControlFlow, Graph};

use super::{STYLE, label};

const WIDTH: usize = 80;

/// A block with more edges into it gets a name, and each edge ends in a tag with that name. All the
/// cases of a decoder go to one block, and Graphviz would take many minutes over such long edges.
const MOST_EDGES_IN: usize = 8;

/// The control-flow graph of a function in a verified module, if it has a body.
pub fn control_flow_graph(cx: &Context, module: ModuleId, name: IdentId) -> Option<String> {
    let declarations = Declarations::of(cx, module);
    let flow = ControlFlow::of(cx, declarations.functions.get(&name)?.body, cx.has_throws(module));
    let parameters = declarations.parameters(cx, name)?.into_iter();
    let parameters =
        parameters.map(|(name, ty)| format!("{}: {}", cx.display(name), cx.display(ty)));
    let result = cx.display(declarations.signatures.get(&name)?.result);
    let heading =
        format!("fn {}({}) -> {result}", cx.display(name), Vec::from_iter(parameters).join(", "));
    Some(fmt::from_fn(|f| write_graph(f, cx, &flow, &heading)).to_string())
}

fn write_graph(f: &mut impl Write, cx: &Context, flow: &ControlFlow, heading: &str) -> fmt::Result {
    writeln!(f, "digraph control_flow {{\n{STYLE}")?;
    let reached = flow.graph.reachable([Block::ENTRY]);
    let live_edges = flow.graph.edges().filter(|&(from, _)| reached.contains(from));
    let sources = Graph::of_edges(flow.graph.vertices().len(), live_edges).reversed();
    let tag = |block: Block| {
        (sources[block].len() > MOST_EDGES_IN).then(|| format!("B{}", block.index()))
    };
    for block in flow.graph.vertices() {
        let (number, text) = (block.index(), text_of(cx, flow, block));
        let stops = |&(step, _): &(Flat, _)| matches!(step, Flat::Instr(it) if matches!(cx[it].kind, InstrKind::Exit(_)));
        let (text, look) = match &text[..] {
            _ if block == Block::ENTRY => (heading, r##", fillcolor="#ddf4ff""##),
            "" if !reached.contains(block) => continue,
            text if !reached.contains(block) => (text, ", style=dashed, fontcolor=gray50"),
            _ if block == flow.end() => ("(an exception leaves)", r##", fillcolor="#ffebe9""##),
            "" if tag(block).is_none() => ("", ", shape=point"),
            text if flow.steps(block).iter().any(stops) => (text, r##", fillcolor="#ffebe9""##),
            text if flow.graph[block].is_empty() => (text, r##", fillcolor="#dafbe1""##),
            text => (text, ""),
        };
        let title = tag(block).map_or(String::new(), |tag| tag + ":\n");
        writeln!(f, "  b{number} [label={}{look}];", label(&(title + text)))?;
        let successors = flow.graph[block].iter().filter(|_| reached.contains(block));
        for (&successor, look) in successors.zip(edge_looks(cx, flow, block)) {
            let mut target = format!("b{}", successor.index());
            if let Some(tag) = tag(successor) {
                target += &format!("_from_{number}");
                writeln!(f, "  {target} [label=\"{tag}\", shape=cds, style=filled];")?;
            }
            writeln!(f, "  b{number} -> {target}{look};")?;
        }
    }
    writeln!(f, "}}")
}

/// The instructions of a block, and then what it tests.
fn text_of(cx: &Context, flow: &ControlFlow, block: Block) -> String {
    let mut lines = Vec::from_iter(flow.steps(block).iter().filter_map(|&(step, _)| match step {
        Flat::Instr(instr) => Some(cx.display(instr).width(WIDTH).to_string()),
        _ => None,
    }));
    lines.extend(conditions(flow, block).next().and_then(|condition| match condition {
        Condition::Is(value, _) => Some(format!("if {}", cx.display(value).width(WIDTH))),
        Condition::Equal(value, _) => Some(format!("switch {}", cx.display(value).width(WIDTH))),
        Condition::Always | Condition::Thrown => None,
    }));
    lines.concat()
}

fn conditions(flow: &ControlFlow, block: Block) -> impl Iterator<Item = Condition> {
    flow.steps(block).iter().filter_map(|&(step, _)| {
        if let Flat::Jump(condition, _) = step { Some(condition) } else { None }
    })
}

/// The attributes of each edge that leaves a block, in the order of its successors.
fn edge_looks(cx: &Context, flow: &ControlFlow, block: Block) -> impl Iterator<Item = String> {
    let named = |text: &str, colour| {
        format!(" [label={}, color=\"{colour}\", fontcolor=\"{colour}\"]", label(text))
    };
    let truth =
        move |value| if value { named("true", "#1a7f37") } else { named("false", "#cf222e") };
    let mut looks = Vec::new();
    for condition in conditions(flow, block) {
        match condition {
            Condition::Is(_, value) => looks.extend([truth(value), truth(!value)]),
            Condition::Equal(_, case) => {
                looks.push(named(&cx.display(case).to_string(), "#0969da"))
            }
            Condition::Thrown => looks.push(named("thrown", "#9a6700")),
            Condition::Always if !looks.is_empty() => looks.push(named("default", "#0969da")),
            Condition::Always => {}
        }
    }
    looks.into_iter().chain(std::iter::repeat(String::new()))
}
