//! From places in Sail's sources and in the Jib text to the sites of a model, and back.

mod body;
mod sail;
mod sources;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use jibe_interp::{Model, RoutineId, Site};
use jibe_ir::{Offsets, Position};

use self::body::Listing;
pub(crate) use self::body::{Body, View};
pub use self::sources::{Search, SourceId, Sources};
use crate::Text;
use crate::finder::{Anchor, Finder, Query, Span, Tags};

/// The file that a model was parsed from.
pub struct JibText<'a> {
    /// Sail's sources are looked for beside it.
    pub path: PathBuf,
    /// All of it.
    pub text: String,
    /// As the parser gave them.
    pub offsets: &'a Offsets,
}

/// A span of one source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Spot {
    /// Which.
    pub source: SourceId,
    /// Where.
    pub span: Span,
}

/// A distinct span of a function, or an instruction of the Jib text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Statement {
    /// The lowest site that has this span or one within it.
    pub first: Site,
    /// The lowest of its root, which tells two inlined copies of a function apart.
    root: Site,
}

impl Statement {
    /// The tag of every statement.
    pub const ANY: Tags = Tags(1);
    /// The tag of those that are the span of a call.
    pub const CALL: Tags = Tags(2);
}

/// Where a breakpoint stops in one function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Landing {
    /// The statement.
    pub spot: Spot,
    /// Its first step.
    pub site: Site,
}

/// Why a breakpoint does not land.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Nowhere {
    /// No source of the model ends as this path does.
    #[error("the model has no code from a file named {0:?}")]
    UnknownSource(String),
    /// These sources all do.
    #[error("the model has several such files; give more of the path: {}", .0.join(", "))]
    AmbiguousSource(Vec<String>),
    /// The model's file of that name was found elsewhere, and is not the same.
    #[error("the model's file of this name is {}, which has another text; a source map can name this one", .0.display())]
    OtherText(PathBuf),
    /// The place is in no function.
    #[error("no function of the model has code at or around line {0}")]
    OutsideFunctions(u32),
}

/// The index of a model's sources.
pub struct SourceMap {
    sources: Sources,
    /// By [`SourceId`].
    finders: Vec<OnceCell<Finder<Statement>>>,
    bodies: IndexMap<RoutineId, Body>,
}

impl SourceMap {
    /// Indexes a model. Its Sail sources are read only when they are needed, and its own text is
    /// indexed by the first query in it.
    pub fn new(model: &Model, jib: JibText<'_>, search: Search) -> Self {
        let (cx, text) = (model.context(), Arc::new(Text::new(jib.text)));
        let mut sources = Sources::new(jib.path, text.clone(), search);
        let listing =
            Listing { text, offsets: jib.offsets, instructions: jib.offsets.of_instructions(cx) };
        let (mut bodies, mut roots) = (IndexMap::new(), HashMap::<_, Vec<_>>::new());
        for (routine, cdef) in model.routines() {
            let mut body = Body::new(model, routine, cdef, &listing);
            for (source, root) in sail::place(cx, &mut body, &mut sources) {
                roots.entry(source).or_default().push(root);
            }
            bodies.insert(routine, body);
        }
        let finder = |source| {
            roots.remove(&source).map_or_else(OnceCell::new, |it| Finder::new(None, it).into())
        };
        Self { finders: sources.ids().map(finder).collect(), sources, bodies }
    }

    /// The files.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The same, to [identify](Sources::identify) one.
    pub fn sources_mut(&mut self) -> &mut Sources {
        &mut self.sources
    }

    /// The statements of a source, for queries with other tags or the other anchor.
    pub fn finder(&self, source: SourceId) -> &Finder<Statement> {
        self.finders[source.index()].get_or_init(|| {
            let bodies = self.bodies().filter(|_| source == SourceId::JIB);
            Finder::new(None, bodies.filter_map(Body::root_in_text))
        })
    }

    /// Where a breakpoint lands, from left to right: in each function, at the earliest and outermost
    /// statement of the nearest line. A column is in UTF-16 units, from 0.
    pub fn locate(
        &self,
        source: SourceId,
        line: u32,
        column: Option<u32>,
    ) -> Result<Vec<Landing>, Nowhere> {
        let (finder, text) = (self.finder(source), self.sources.text(source));
        let clamped = text.map_or(line, |text| line.min(text.line_count()));
        let column = column.map(|units| text.map_or(units, |text| text.bytes_of(clamped, units)));
        let query = Query { line: clamped, column, anchor: Anchor::Before, tags: Statement::ANY };
        let under_heading = || {
            sail::lines_under_heading(text?, clamped).find_map(|it| finder.starting_on(it).next())
        };
        let found = finder.find(query).or_else(under_heading);
        let start = found.ok_or(Nowhere::OutsideFunctions(line))?.span.start;

        let mut roots = HashSet::new();
        let armed = finder.starting_on(start.line).filter(|node| {
            (column.is_none() || node.span.start == start) && roots.insert(node.value.root)
        });
        Ok(armed
            .map(|it| Landing { spot: Spot { source, span: it.span }, site: it.value.first })
            .collect())
    }

    /// The distinct starts of the statements of a line.
    pub(crate) fn starts_on(&self, source: SourceId, line: u32) -> Vec<Position> {
        let mut starts =
            Vec::from_iter(self.finder(source).starting_on(line).map(|it| it.span.start));
        starts.dedup();
        starts
    }

    /// The function and the instruction at a site, for people to read.
    pub fn describe(&self, model: &Model, site: Site) -> String {
        let (cx, body) = (model.context(), self.body(site.routine));
        let instr = body.steps.get(site.index).and_then(|step| step.instr);
        let text = instr.map(|it| cx.display(it).width(usize::MAX).to_string()).unwrap_or_default();
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        format!("in {}, at instruction {}: {first_line}", body.definition.describe(cx), site.index)
    }

    pub(crate) fn body(&self, routine: RoutineId) -> &Body {
        &self.bodies[&routine]
    }

    pub(crate) fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.bodies.values()
    }
}
