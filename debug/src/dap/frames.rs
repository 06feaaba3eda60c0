//! The stack, and places as the client names them. The id of a frame is its depth.

use jibe_interp::{Depth, Site};
use jibe_ir::Position;
use serde_json::{Value as Json, json};

use super::protocol::{Answer, JIB_REFERENCE, Numbering, Refusal, StackTrace};
use super::session::Stopped;
use crate::debugger::{Reason, Stop};
use crate::exceptions::Filter;
use crate::source_map::{SourceId, SourceMap};

/// A response has at most so many, of a stack that may have a million.
const MAX_FRAMES: usize = 10_000;

impl Stopped<'_, '_> {
    pub(super) fn stack_trace(&self, request: &StackTrace) -> Answer {
        let map = self.debugger.map();
        let visible =
            || self.inspector.frames().filter(|(_, site)| map.body(site.routine).is_visible());
        let levels =
            request.levels.filter(|&levels| levels > 0).unwrap_or(MAX_FRAMES).min(MAX_FRAMES);
        let page = visible().skip(request.start_frame.unwrap_or(0)).take(levels);
        let frames = Vec::from_iter(page.map(|(depth, site)| self.frame(depth, site)));
        Ok(json!({"stackFrames": frames, "totalFrames": visible().count()}))
    }

    pub(super) fn exception_info(&self) -> Answer {
        let Stop { reason: Reason::Exception(filter), description, .. } = self.stop else {
            return Err(Refusal::NoException);
        };
        let mode = if *filter == Filter::Throw { "always" } else { "unhandled" };
        Ok(json!({"exceptionId": filter.name(), "description": description, "breakMode": mode}))
    }

    /// The innermost, if the client names none.
    pub(super) fn frame_with(&self, id: Option<usize>) -> Result<Depth, Refusal> {
        let frame = id.map_or(self.inspector.depth(), Depth);
        self.inspector
            .site(frame)
            .map(|_| frame)
            .ok_or_else(|| Refusal::Missing(format!("frame {}", frame.0)))
    }

    fn frame(&self, depth: Depth, site: Site) -> Json {
        let (map, cx) = (self.debugger.map(), self.inspector.model().context());
        let body = map.body(site.routine);
        let mut frame = json!({"id": depth.0, "name": body.name(cx), "line": 0, "column": 0});
        let spot = self.stop.spot.filter(|_| depth == self.inspector.depth());
        if let Some(spot) = spot.or_else(|| body.spot_near(site.index, self.debugger.view)) {
            let (line, column) = position(map, spot.source, spot.span.start, self.numbering);
            frame["source"] = source(map, spot.source);
            frame["line"] = line.into();
            frame["column"] = column.into();
        }
        frame
    }
}

/// A line and a column.
pub(super) fn position(
    map: &SourceMap,
    source: SourceId,
    position: Position,
    numbering: Numbering,
) -> (u32, u32) {
    (
        numbering.clients_line(position.line),
        numbering.clients_column(map.sources().column(source, position)),
    )
}

pub(super) fn source(map: &SourceMap, id: SourceId) -> Json {
    let (sources, path) = (map.sources(), map.sources().path(id));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut source = json!({"name": name, "path": path.to_string_lossy()});
    if sources.is_compressed(id) {
        source["sourceReference"] = JIB_REFERENCE.into();
    } else if sources.text(id).is_none() {
        source["origin"] = "not found".into();
    }
    source
}
