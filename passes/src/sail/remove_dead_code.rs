//! Removing code that no path reaches, jumps to the next instruction, and unused labels.
//!
//! ```text
//! goto L1; L0: f(); goto L0; L1: return x; exit "match";   =>   return x;
//! ```
//!
//! Conditional jumps are left alone, and whatever follows an instruction that nests others counts
//! as reached. A declaration that is jumped over stays if its variable is used.

use std::convert::Infallible;

use cranelift_entity::{EntityRef, EntitySet};
use hashbrown::HashSet;
use jibe_ir::*;
use jibe_visit::Ir;

use super::with_explicit_exceptions;
use crate::analysis::Graph;
use crate::tree::*;

/// Tidies `goto`s and labels. Each of its three steps can make work only for the later ones.
pub fn remove_dead_code(cx: &mut Context, module: ModuleId) -> ModuleId {
    with_explicit_exceptions(cx, module, |cx, module| {
        rewrite_bodies(cx, module, |cx, _, _, body| {
            let body = remove_unreached(cx, body);
            let body = cx.visit(&mut PointlessGotos, body);
            remove_unused_labels(cx, body)
        })
    })
}

fn remove_unreached(cx: &mut Context, body: BodyId) -> BodyId {
    let outline = Outline::of(cx, body);
    let reached = reached(cx, &outline);
    if reached.iter().count() == outline.instrs.len() {
        return body;
    }
    let live = reached.iter().map(|position| &cx[outline.instrs[position].instr].kind);
    let used: HashSet<_> = live.flat_map(|kind| variables(cx, kind)).collect();
    filter_instrs(cx, body, |cx, position, instr| match cx[instr].kind {
        _ if reached.contains(Point::new(position)) => Some(instr),
        InstrKind::Decl(ty, name) | InstrKind::Init(ty, name, _) if used.contains(&name) => {
            Some(cx.replacement(instr, InstrKind::Decl(ty, name)))
        }
        _ => None,
    })
}

/// An instruction also counts as reached if one that it nests is.
fn reached(cx: &Context, outline: &Outline) -> EntitySet<Point> {
    let edges = outline.instrs.iter().flat_map(|(point, entry)| {
        let goes_on =
            entry.previous.filter(|&it| !cx[outline.instrs[it].instr].kind.is_terminator());
        let entered = entry.parent.filter(|_| entry.previous.is_none());
        let incoming = goes_on.or(entered).map(|from| (from, point));
        incoming
            .into_iter()
            .chain([entry.target, entry.parent].into_iter().flatten().map(move |to| (point, to)))
    });
    let graph = Graph::of_edges(outline.instrs.len(), Vec::from_iter(edges).into_iter());
    graph.reachable(outline.instrs.keys().take(1))
}

struct PointlessGotos;

impl Visitor for PointlessGotos {
    fn leave_instrs(&mut self, cx: &mut Context, body: BodyId) -> Result<BodyId, Infallible> {
        // Backwards, with the labels that control would fall through next.
        let (mut kept, mut ahead) = (Vec::new(), HashSet::new());
        for &instr in cx[body].iter().rev() {
            match cx[instr].kind {
                InstrKind::Goto(label) if ahead.contains(&label) => continue,
                InstrKind::Label(label) => _ = ahead.insert(label),
                _ => ahead = HashSet::new(),
            }
            kept.push(instr);
        }
        Ok(if kept.len() == cx[body].len() { body } else { cx.list(kept.into_iter().rev()) })
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        enter_bodies(cx, instr)
    }
}

fn remove_unused_labels(cx: &mut Context, body: BodyId) -> BodyId {
    let used: HashSet<_> =
        cx.instructions(body).filter_map(|it| jump_target(cx[it].kind)).collect();
    expand_instrs(cx, body, |_, kind| {
        matches!(kind, InstrKind::Label(label) if !used.contains(&label)).then(Vec::new)
    })
}
