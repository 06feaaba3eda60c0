//! Where a step ends.

use jibe_interp::{Depth, Site};
use jibe_ir::Flat;

use crate::source_map::{Body, SourceId, Spot, View};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Motion {
    In,
    Over,
    Out,
}

/// What the run is on its way to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal {
    /// The first statement of the program.
    Entry,
    /// Any site that has a source.
    Pause,
    /// Any statement, since the call that a step began in is over.
    Statement,
    Step(Stride),
}

/// A step, and where it began.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stride {
    motion: Motion,
    depth: Depth,
    index: usize,
    line: Option<(SourceId, u32)>,
    /// Whether the call has been on another line since.
    has_left: bool,
}

impl Goal {
    pub(crate) fn step(motion: Motion, depth: Depth, site: Site, from: Option<Spot>) -> Self {
        Self::Step(Stride {
            motion,
            depth,
            index: site.index,
            line: from.map(line),
            has_left: false,
        })
    }

    /// The deepest call that it can be reached in.
    pub(crate) fn depth(self) -> Depth {
        match self {
            Self::Step(Stride { motion: Motion::Over, depth, .. }) => depth,
            Self::Step(Stride { motion: Motion::Out, depth, .. }) => Depth(depth.0 - 1),
            _ => Depth::ANY,
        }
    }

    /// The place to show, if the run has arrived.
    pub(crate) fn arrive(
        &mut self,
        body: &Body,
        index: usize,
        depth: Depth,
        view: View,
    ) -> Option<Spot> {
        let statement = body.statement_at(index, view);
        let anywhere = || statement.or_else(|| body.spot_near(index, view));
        match self {
            Self::Entry | Self::Statement => statement,
            Self::Pause => anywhere(),
            Self::Step(stride) if depth < stride.depth => {
                *self = Self::Statement;
                anywhere()
            }
            Self::Step(stride) if depth > stride.depth => {
                statement.filter(|_| stride.motion == Motion::In)
            }
            Self::Step(Stride { motion: Motion::Out, .. }) => None,
            Self::Step(_) if !body.is_shown_in_sail(view) => statement,
            Self::Step(stride) => stride.arrive_in_own_call(body, index, view),
        }
    }
}

impl Stride {
    /// It ends on another line, or on its own once a loop of several lines has come round.
    fn arrive_in_own_call(&mut self, body: &Body, index: usize, view: View) -> Option<Spot> {
        let is_elsewhere = |spot: Spot| Some(line(spot)) != self.line;
        let has_come_round = self.has_left && index <= self.index;
        let statement =
            body.statement_at(index, view).filter(|&it| is_elsewhere(it) || has_come_round);
        let is_test = matches!(body.steps[index].flat, Flat::Jump(..));
        self.has_left |= is_test && body.own_spot(index, view).is_some_and(is_elsewhere);
        statement
    }
}

fn line(spot: Spot) -> (SourceId, u32) {
    (spot.source, spot.span.start.line)
}
