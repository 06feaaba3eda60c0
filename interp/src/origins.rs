//! Backtraces that optimisation does not change.
//!
//! Each instruction gets a location that is only a number, which stands for its function and its
//! place. The inliner chains locations, so each link of a chain is then a frame of the module as it
//! was, whatever has been inlined, cloned or renamed since.

use jibe_ir::*;
use jibe_visit::{Action::*, Ir, List, Root};

use crate::code::Code;
use crate::{Frame, Trap};

const BACKTRACE_FRAMES: usize = 32;

/// What the locations of a marked module stand for. See [`Model::with_origins`](crate::Model).
pub struct Origins {
    /// The file of each mark, whose line is an index into `frames`.
    mark: TextId,
    frames: Vec<(CdefId, Option<LocationId>)>,
    /// Those ids must outlive the collections of a pipeline.
    _unmarked: Root<List<CdefId>>,
}

impl Origins {
    /// Marks a module without `throw`, whose meaning depends on its location.
    pub fn mark(cx: &mut Context, module: ModuleId) -> (ModuleId, Self) {
        let origins = Self { mark: cx.text("\0"), frames: Vec::new(), _unmarked: cx.root(module) };
        let mut marker = Marker { origins, current: None };
        (cx.visit(&mut marker, module), marker.origins)
    }

    fn frame(&self, link: Location) -> Option<(CdefId, Option<LocationId>)> {
        self.frames.get(link.start.line as usize).copied().filter(|_| link.file == self.mark)
    }
}

struct Marker {
    origins: Origins,
    /// The mark for the last of the frames.
    current: Option<LocationId>,
}

impl Marker {
    fn start_frame(&mut self, cx: &mut Context, cdef: CdefId, location: Option<LocationId>) {
        let Origins { mark, ref mut frames, .. } = self.origins;
        let start = Position { line: frames.len() as u32, column: 0 };
        self.current = Some(cx.add(Location { file: mark, start, end: start, inlined_at: None }));
        frames.push((cdef, location));
    }
}

impl Visitor for Marker {
    fn cdef(&mut self, cx: &mut Context, cdef: CdefId) -> Action<Self, CdefId> {
        if cx[cdef].kind.body().is_none() {
            return SkipChildren;
        }
        self.start_frame(cx, cdef, None);
        DoChildren
    }

    fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
        // As in the interpreter, a step without a location has that of the last step with one.
        let Instr { kind, location } = cx[instr];
        if let Some(&(cdef, last)) = self.origins.frames.last()
            && location.is_some_and(|own| Some(own) != last)
            && is_step(kind)
        {
            self.start_frame(cx, cdef, location);
        }
        if kind.arm(cx, 0).is_none() {
            return ChangeTo(cx.add(Instr { kind, location: self.current }));
        }
        let location = self.current;
        Action::<Self, _>::change_then(instr, move |_, cx, &nest| {
            Ok(cx.add(Instr { location, ..cx[nest] }))
        })
    }
}

fn is_step(kind: InstrKind) -> bool {
    use InstrKind::*;
    !matches!(kind, Clear(..) | Comment(_) | Label(_) | Block(_) | Loop(_) | TryBlock(_))
}

impl Code {
    /// The calls that are open within a definition, innermost first.
    pub(crate) fn frames(
        &self,
        definition: CdefKind,
        location: Option<LocationId>,
    ) -> impl Iterator<Item = (CdefKind, Option<LocationId>)> {
        let marked = self.origins.as_ref().zip(location);
        let marked = marked.filter(|&(origins, location)| self.cx[location].file == origins.mark);
        let inlined = marked.into_iter().flat_map(|(origins, location)| {
            self.cx.inlining_chain(location).filter_map(|link| origins.frame(link))
        });
        let own = marked.is_none().then_some((definition, location));
        inlined.map(|(cdef, location)| (self.cx[cdef].kind, location)).chain(own)
    }

    /// Adds those calls at the outer end of a backtrace.
    pub(crate) fn unwind(&self, trap: &mut Trap, definition: CdefKind, at: Option<LocationId>) {
        for (definition, location) in self.frames(definition, at) {
            if trap.backtrace.len() == BACKTRACE_FRAMES {
                trap.omitted_frames += 1;
                continue;
            }
            let (function, place) = (definition.describe(&self.cx), self.cx.describe(location));
            trap.backtrace.push(Frame { function, place });
        }
    }
}
