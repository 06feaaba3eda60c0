//! The instructions of a body by position, with how they nest and where they jump.

use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashMap;
use jibe_ir::*;

/// A position in [`Context::instructions`]. An id could not serve, since it may occur twice.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Point(u32);
entity_impl!(Point, "point");

pub(crate) struct Outline {
    pub(crate) instrs: PrimaryMap<Point, Entry>,
}

pub(crate) struct Entry {
    pub(crate) instr: InstrId,
    /// The instruction that nests it.
    pub(crate) parent: Option<Point>,
    /// The one before it in its list.
    pub(crate) previous: Option<Point>,
    /// The first of its list.
    pub(crate) first: Point,
    /// The label that it jumps to, or the loop that it leaves or repeats.
    pub(crate) target: Option<Point>,
}

impl Outline {
    pub(crate) fn of(cx: &Context, body: BodyId) -> Self {
        let (mut instrs, mut labels) = (PrimaryMap::<Point, Entry>::new(), HashMap::new());
        let (mut parent, mut previous, mut loops) = (None, None, Vec::new());
        for statement in cx.statements(body) {
            match statement {
                Statement::Instr(instr) => {
                    let (kind, point) = (cx[instr].kind, instrs.next_key());
                    let first = previous.map_or(point, |it| instrs[it].first);
                    let is_loop_jump = matches!(kind, InstrKind::Break | InstrKind::Continue);
                    let target = loops.last().copied().filter(|_| is_loop_jump);
                    previous = Some(instrs.push(Entry { instr, parent, previous, first, target }));
                    match kind {
                        InstrKind::Label(label) => _ = labels.insert(label, point),
                        InstrKind::Loop(_) => loops.push(point),
                        _ => {}
                    }
                }
                Statement::Arm(_, 0) => parent = previous.take(),
                Statement::Arm(..) => previous = None,
                Statement::End(_) => {
                    loops.pop_if(|it| Some(*it) == parent);
                    (previous, parent) = (parent, parent.and_then(|it| instrs[it].parent));
                }
            }
        }
        for entry in instrs.values_mut() {
            if let Some(label) = jump_target(cx[entry.instr].kind) {
                entry.target = labels.get(&label).copied();
            }
        }
        Self { instrs }
    }
}

/// The label of a `goto` or a `jump`.
pub(crate) fn jump_target(kind: InstrKind) -> Option<Label> {
    let (InstrKind::Goto(label) | InstrKind::Jump(_, label)) = kind else { return None };
    Some(label)
}
