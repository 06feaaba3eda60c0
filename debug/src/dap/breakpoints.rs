//! The requests about breakpoints. They may come before the launch, and are then armed with it.

use std::path::PathBuf;

use jibe_interp::Inspector;
use serde_json::{Value as Json, json};

use super::frames;
use super::protocol::*;
use super::session::Session;
use crate::breakpoints::{self, Breakpoint, Trigger, Unarmed, Wish};
use crate::debugger::Debugger;
use crate::exceptions::Filter;
use crate::rule::RuleText;
use crate::source_map::SourceId;

/// `breakpointLocations` looks at no more lines.
const MAX_LISTED_LINES: usize = 100_000;

impl Session {
    pub(super) fn set_breakpoints(
        &mut self,
        request: SetBreakpoints,
        inspector: Option<&mut Inspector<'_>>,
    ) -> Answer {
        let (file, numbering) = (self.path_of(&request.source)?, self.numbering);
        let bare = |line| SourceBreakpoint { line, column: None, rule: RuleText::default() };
        let asked = request
            .breakpoints
            .or(request.lines.map(|lines| lines.into_iter().map(bare).collect()));
        let wish = |SourceBreakpoint { line, column, rule }| {
            let (line, column) =
                (numbering.own_line(line), column.and_then(|it| numbering.own_column(it)));
            Wish { trigger: Trigger::Line { path: file.clone(), line, column }, rule }
        };
        let wishes = asked.into_iter().flatten().map(wish).collect();
        self.replace(
            |it| matches!(it, Trigger::Line { path, .. } if *path == file),
            wishes,
            inspector,
        )
    }

    pub(super) fn set_function_breakpoints(
        &mut self,
        request: SetFunctionBreakpoints,
        inspector: Option<&mut Inspector<'_>>,
    ) -> Answer {
        let wish =
            |FunctionBreakpoint { name, rule }| Wish { trigger: Trigger::Function(name), rule };
        let wishes = request.breakpoints.into_iter().map(wish).collect();
        self.replace(|it| matches!(it, Trigger::Function(_)), wishes, inspector)
    }

    pub(super) fn set_data_breakpoints(
        &mut self,
        request: SetDataBreakpoints,
        inspector: Option<&mut Inspector<'_>>,
    ) -> Answer {
        let wish =
            |DataBreakpoint { data_id, rule }| Wish { trigger: Trigger::Write(data_id), rule };
        let wishes = request.breakpoints.into_iter().map(wish).collect();
        self.replace(|it| matches!(it, Trigger::Write(_)), wishes, inspector)
    }

    /// A client that ignores the capabilities asks for `all`.
    pub(super) fn set_exception_breakpoints(
        &mut self,
        request: &SetExceptionBreakpoints,
    ) -> Answer {
        let is_named = |filter: Filter, name: &String| name == filter.name() || name == "all";
        let is_asked = |&filter: &Filter| request.filters.iter().any(|name| is_named(filter, name));
        self.breakpoints.filters = Filter::ALL.into_iter().filter(is_asked).collect();
        self.has_new_breakpoints = true;
        let report = |name| match Filter::ALL.into_iter().any(|filter| is_named(filter, name)) {
            true => json!({"verified": true}),
            false => json!({"verified": false, "message": format!("there is no filter {name:?}")}),
        };
        Ok(json!({"breakpoints": Vec::from_iter(request.filters.iter().map(report))}))
    }

    pub(super) fn data_breakpoint_info(
        &mut self,
        request: &DataBreakpointInfo,
        inspector: Option<&mut Inspector<'_>>,
    ) -> Answer {
        let inspector = inspector.ok_or(Refusal::NotLaunched)?;
        let (text, place) = match request.variables_reference.filter(|&it| it > 0) {
            Some(handle) => {
                let child = self.stopped(Some(inspector))?.child(handle, &request.name)?;
                (child.expression, Some(child.place))
            }
            None => (request.name.trim().to_owned(), None),
        };
        // A local may hide the register that has its name.
        let register = breakpoints::register_named(inspector, &text);
        Ok(match (register, place) {
            (_, Some(place)) if place.register().is_none() => {
                json!({"dataId": null, "description": Unarmed::NoRegister(text).to_string()})
            }
            (Err(why), _) => json!({"dataId": null, "description": why.to_string()}),
            (Ok(_), _) => {
                json!({"dataId": text, "description": text, "accessTypes": ["write"], "canPersist": true})
            }
        })
    }

    pub(super) fn breakpoint_locations(&mut self, request: &BreakpointLocations) -> Answer {
        let (path, numbering) = (self.path_of(&request.source)?, self.numbering);
        let found = self.debugger.as_mut().map(Debugger::map_mut).and_then(|map| {
            let source = map.sources_mut().identify(&path).ok()?;
            Some((source, &*map))
        });
        let Some((source, map)) = found else { return Ok(json!({"breakpoints": []})) };
        let first = (request.line, request.column.unwrap_or(0));
        let last =
            (request.end_line.unwrap_or(request.line), request.end_column.unwrap_or(u32::MAX));
        let starts = (first.0..=last.0)
            .take(MAX_LISTED_LINES)
            .flat_map(|line| map.starts_on(source, numbering.own_line(line)));
        let places = starts.map(|start| frames::position(map, source, start, numbering));
        let listed = places.filter(|place| (first..=last).contains(place));
        Ok(
            json!({"breakpoints": Vec::from_iter(listed.map(|(line, column)| json!({"line": line, "column": column})))}),
        )
    }

    pub(super) fn source(&mut self, request: &SourceText) -> Answer {
        let by_reference =
            Source { path: None, name: None, source_reference: request.source_reference };
        let path = self.path_of(request.source.as_ref().unwrap_or(&by_reference))?;
        let sources = self.debugger.as_mut().ok_or(Refusal::NotLaunched)?.map_mut().sources_mut();
        let text = sources.identify(&path).ok().and_then(|source| sources.text(source));
        Ok(
            json!({"content": String::from_utf8_lossy(text.ok_or(Refusal::SourceNotFound)?.bytes())}),
        )
    }

    pub(super) fn arm_pending_breakpoints(&mut self, inspector: &mut Inspector<'_>) {
        let Some(debugger) = &mut self.debugger else { return };
        for breakpoint in &mut self.breakpoints.all {
            arm(breakpoint, debugger, inspector);
            let changed = report(breakpoint, Some(debugger), self.numbering);
            self.sequels.push(("breakpoint", json!({"reason": "changed", "breakpoint": changed})));
        }
    }

    fn replace(
        &mut self,
        is_replaced: impl Fn(&Trigger) -> bool,
        wishes: Vec<Wish>,
        mut inspector: Option<&mut Inspector<'_>>,
    ) -> Answer {
        if wishes.len() > MAX_BREAKPOINTS {
            return Err(Refusal::TooManyBreakpoints);
        }
        self.has_new_breakpoints = true;
        let mut reports = Vec::new();
        for breakpoint in self.breakpoints.replace(is_replaced, wishes) {
            match (&mut self.debugger, &mut inspector) {
                (Some(debugger), Some(inspector)) => arm(breakpoint, debugger, inspector),
                (Some(_), None) => breakpoint.state = Err(Unarmed::Ended),
                (None, _) => {}
            }
            reports.push(report(breakpoint, self.debugger.as_ref(), self.numbering));
        }
        Ok(json!({"breakpoints": reports}))
    }

    fn path_of(&self, source: &Source) -> Result<PathBuf, Refusal> {
        let debugger =
            self.debugger.as_ref().filter(|_| source.source_reference == Some(JIB_REFERENCE));
        let jib = debugger.map(|it| it.map().sources().path(SourceId::JIB).to_owned());
        let path = jib.or_else(|| source.path.clone()).or_else(|| source.name.clone());
        path.ok_or_else(|| Refusal::Missing("`path` in the source".to_owned()))
    }
}

fn arm(breakpoint: &mut Breakpoint, debugger: &mut Debugger, inspector: &mut Inspector<'_>) {
    let view = debugger.view;
    breakpoint.state = breakpoint.wish.arm(inspector, debugger.map_mut(), view);
}

/// A breakpoint moves to a column only if it was asked for at one.
fn report(breakpoint: &Breakpoint, debugger: Option<&Debugger>, numbering: Numbering) -> Json {
    let mut report = json!({"id": breakpoint.id, "verified": breakpoint.state.is_ok()});
    match &breakpoint.state {
        Err(why) => {
            report["message"] = why.to_string().into();
            report["reason"] =
                if matches!(why, Unarmed::Pending) { "pending" } else { "failed" }.into();
        }
        Ok(armed) => {
            if let Some((landing, debugger)) = armed.target.landings().first().zip(debugger) {
                let (map, spot) = (debugger.map(), landing.spot);
                let (line, column) = frames::position(map, spot.source, spot.span.start, numbering);
                report["source"] = frames::source(map, spot.source);
                report["line"] = line.into();
                if let Trigger::Line { column: Some(_), .. } = breakpoint.wish.trigger {
                    report["column"] = column.into();
                }
            }
        }
    }
    report
}
