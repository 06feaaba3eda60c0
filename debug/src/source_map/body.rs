//! The steps of one definition, each with its places in the sources.

use std::sync::Arc;

use hashbrown::HashMap;
use jibe_interp::{Model, RoutineId, Site};
use jibe_ir::{
    Callee, CdefId, CdefKind, Context, Cval, Flat, IdentId, InstrId, InstrKind, Offsets, Position,
};

use super::{SourceId, Spot, Statement};
use crate::Text;
use crate::finder::{Node, Root, Span};

/// The source that the user follows a run in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum View {
    /// Sail, but for the functions that have no locations.
    Sail,
    Jib,
}

/// The Jib text, and where its parts are.
pub(super) struct Listing<'a> {
    pub(super) text: Arc<Text>,
    pub(super) offsets: &'a Offsets,
    pub(super) instructions: HashMap<InstrId, usize>,
}

pub(crate) struct Body {
    pub(crate) routine: RoutineId,
    pub(crate) definition: CdefKind,
    /// By [`Site::index`].
    pub(crate) steps: Vec<Step>,
    pub(super) has_sail: bool,
    has_text: bool,
    text: Arc<Text>,
    /// The offset of the definition in that text.
    heading: Option<usize>,
}

pub(crate) struct Step {
    pub(crate) flat: Flat,
    /// The instruction that begins with it.
    pub(crate) instr: Option<InstrId>,
    /// That of the instruction, in the Jib text.
    offset: Option<usize>,
    pub(super) in_sail: Option<Spot>,
    /// The outermost Sail statement that begins with it, unless that is an operand of a call.
    pub(super) begins: Option<Spot>,
}

impl Body {
    /// Its steps have no places in Sail yet.
    pub(super) fn new(
        model: &Model,
        routine: RoutineId,
        cdef: CdefId,
        listing: &Listing<'_>,
    ) -> Self {
        let (flat_body, instrs) = model.flat_body(routine);
        let step = |((flat, _), instr): (_, Option<InstrId>)| {
            let offset = instr.and_then(|instr| listing.instructions.get(&instr).copied());
            Step { flat, instr, offset, in_sail: None, begins: None }
        };
        let steps = Vec::from_iter(flat_body.into_iter().zip(instrs).map(step));
        let heading = listing.offsets.of_definition(cdef);
        Self {
            routine,
            definition: model.context()[cdef].kind,
            has_sail: false,
            has_text: heading.is_some() || steps.iter().any(|step| step.offset.is_some()),
            steps,
            text: listing.text.clone(),
            heading,
        }
    }

    /// Each instruction is a statement. The root begins with the definition's heading.
    pub(super) fn root_in_text(&self) -> Option<Root<Statement>> {
        let mut nodes = Vec::<Node<_>>::with_capacity(self.steps.len());
        for (index, step) in self.steps.iter().enumerate() {
            let Some(Spot { span, .. }) = self.spot_in_text(step.offset) else { continue };
            if let Some(previous) = nodes.last_mut() {
                previous.span.end = previous.span.end.min(span.start);
            }
            let value = Statement { first: self.site(index), root: self.site(0) };
            nodes.push(Node { depth: 0, span, tags: Statement::ANY, value });
        }
        let (first, last) = (nodes.first()?.span, nodes.last()?.span);
        let start = self.heading.map_or(first.start, |offset| self.text.position(offset));
        Some(Root { span: Span { start, end: last.end }, nodes })
    }

    /// From an offset to the end of its line.
    fn spot_in_text(&self, offset: Option<usize>) -> Option<Spot> {
        let start = self.text.position(offset?);
        let end = Position { column: self.text.line(start.line).len() as u32, ..start };
        Some(Spot { source: SourceId::JIB, span: Span { start, end } })
    }

    pub(crate) fn site(&self, index: usize) -> Site {
        Site { routine: self.routine, index }
    }

    /// What a platform has added to the model is in no source.
    pub(crate) fn is_visible(&self) -> bool {
        self.has_text || self.has_sail
    }

    pub(crate) fn has_inlined_code(&self, cx: &Context) -> bool {
        let mut locations = self.steps.iter().filter_map(|step| cx[step.instr?].location);
        locations.any(|location| cx[location].inlined_at.is_some())
    }

    pub(crate) fn is_shown_in_sail(&self, view: View) -> bool {
        self.has_sail && (view == View::Sail || !self.has_text)
    }

    /// The statement that begins at a site, if stepping stops there.
    pub(crate) fn statement_at(&self, index: usize, view: View) -> Option<Spot> {
        let begins = self.steps.get(index)?.begins;
        if self.is_shown_in_sail(view) { begins } else { self.own_spot(index, view) }
    }

    /// An empty loop has none, and its heading serves.
    pub(crate) fn first_statement(&self, view: View) -> Option<Spot> {
        let first = (0..self.steps.len()).find_map(|index| self.statement_at(index, view));
        first.or_else(|| self.spot_in_text(self.heading))
    }

    pub(crate) fn own_spot(&self, index: usize, view: View) -> Option<Spot> {
        let step = self.steps.get(index)?;
        match self.is_shown_in_sail(view) {
            true => step.in_sail,
            false => self.spot_in_text(step.offset),
        }
    }

    /// That of a site, or else of the nearest one before it, or else of the first.
    pub(crate) fn spot_near(&self, index: usize, view: View) -> Option<Spot> {
        let earlier = (0..=index).rev().find_map(|index| self.own_spot(index, view));
        earlier.or_else(|| self.first_statement(view))
    }

    /// Sail gives an assertion the span of its whole block, and its condition the right one.
    pub(crate) fn condition_of_assertion(
        &self,
        cx: &Context,
        index: usize,
        view: View,
    ) -> Option<Spot> {
        let condition = *self.steps.get(index)?.kind(cx)?.operands(cx).first()?;
        let Cval::Id(name, _) = cx[condition] else { return None };
        let stores =
            |step: &Step| step.kind(cx).is_some_and(|it| it.assigned(cx).any(|it| it == name));
        let store = self.steps[..index].iter().rposition(stores)?;
        let (whole, part) = (self.own_spot(index, view)?, self.own_spot(store, view)?);
        (whole.source == part.source && whole.span.contains(part.span.start)).then_some(part)
    }

    pub(crate) fn name(&self, cx: &Context) -> String {
        self.definition.describe(cx).trim_matches('`').to_owned()
    }
}

impl Step {
    pub(crate) fn kind(&self, cx: &Context) -> Option<InstrKind> {
        self.instr.map(|instr| cx[instr].kind)
    }

    pub(crate) fn callee(&self, cx: &Context) -> Option<IdentId> {
        let InstrKind::Funcall(call) = self.kind(cx)? else { return None };
        match call.callee {
            Callee::Function(name) | Callee::Extern(_, name) => Some(name),
            Callee::Primitive(_) => None,
        }
    }
}
