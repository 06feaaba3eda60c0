//! The requests that the adapter takes, and the envelope of its responses.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_derive::Deserialize;
use serde_json::{Value as Json, json};

use super::inbox::Malformed;
use crate::exceptions::Filter;
use crate::expression;
use crate::launch::LaunchError;
use crate::rule::RuleText;

/// A model has one.
pub(super) const THREAD: u32 = 1;
/// The `sourceReference` of a Jib text that an editor cannot open by itself.
pub(super) const JIB_REFERENCE: u64 = 1;
pub(super) const MAX_BREAKPOINTS: usize = 10_000;

#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("the message is no request: it needs the `type` \"request\", a `seq` and a `command`")]
    NoRequest,
    #[error("the request {0:?} is not supported")]
    Unknown(String),
    #[error("bad arguments: {0}")]
    Arguments(#[from] serde_json::Error),
    #[error("a request has at most {MAX_BREAKPOINTS} breakpoints")]
    TooManyBreakpoints,
    #[error("the `pathFormat` must be \"path\"")]
    PathFormat,
    #[error("no program has been launched")]
    NotLaunched,
    #[error("a program has been launched already")]
    AlreadyLaunched,
    #[error("the program is not stopped")]
    NotStopped,
    #[error("the program did not stop at an exception or a failure")]
    NoException,
    #[error("there is no {0}")]
    Missing(String),
    #[error("the source was not found; say where it is with `sourceMap`, or use `showJib`")]
    SourceNotFound,
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Expression(#[from] expression::Error),
}

/// The body of a response, or why there is none.
pub(super) type Answer = Result<Json, Refusal>;

/// As much of a request as the message has.
#[derive(Default)]
pub(super) struct Request {
    seq: Option<i64>,
    command: String,
    is_request: bool,
    arguments: Json,
}

impl Request {
    pub(super) fn new(message: &Json) -> Self {
        let mut arguments = Some(message["arguments"].clone()).filter(|it| !it.is_null());
        // Some clients write null for what they leave out.
        if let Some(Json::Object(fields)) = &mut arguments {
            fields.retain(|_, value| !value.is_null());
        }
        Self {
            seq: message["seq"].as_i64(),
            command: message["command"].as_str().unwrap_or_default().to_owned(),
            is_request: message["type"] == "request",
            arguments: arguments.unwrap_or_else(|| json!({})),
        }
    }

    pub(super) fn command(&self) -> Result<&str, Refusal> {
        let is_whole = self.is_request && self.seq.is_some() && !self.command.is_empty();
        is_whole.then_some(&*self.command).ok_or(Refusal::NoRequest)
    }

    pub(super) fn arguments<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        Ok(T::deserialize(&self.arguments)?)
    }

    pub(super) fn response(&self, answer: Answer) -> Json {
        let mut response = json!({
            "type": "response",
            "request_seq": self.seq.unwrap_or(0),
            "command": self.command,
            "success": answer.is_ok(),
        });
        response["body"] = answer.unwrap_or_else(|refusal| {
            response["message"] = refusal.to_string().into();
            let show_user = matches!(refusal, Refusal::Launch(_));
            json!({"error": {"id": 1, "format": refusal.to_string(), "showUser": show_user}})
        });
        response
    }
}

pub(super) fn capabilities() -> Json {
    let filter = |it: Filter| json!({"filter": it.name(), "label": it.label(), "default": it != Filter::Throw});
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsFunctionBreakpoints": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsDataBreakpoints": true,
        "supportsBreakpointLocationsRequest": true,
        "supportsEvaluateForHovers": true,
        "supportsSetVariable": true,
        "supportsSetExpression": true,
        "supportsExceptionInfoRequest": true,
        "supportsDelayedStackTraceLoading": true,
        "supportsTerminateRequest": true,
        "exceptionBreakpointFilters": Filter::ALL.map(filter),
    })
}

/// How the client counts. Within the debugger, lines count from 1 and columns from 0.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Numbering {
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
}

impl Numbering {
    pub(super) fn own_line(self, line: u32) -> u32 {
        line.saturating_add(1 - first(self.lines_start_at1))
    }

    pub(super) fn clients_line(self, line: u32) -> u32 {
        line.saturating_sub(1 - first(self.lines_start_at1))
    }

    /// A column before the first is none.
    pub(super) fn own_column(self, column: u32) -> Option<u32> {
        column.checked_sub(first(self.columns_start_at1))
    }

    pub(super) fn clients_column(self, column: u32) -> u32 {
        column.saturating_add(first(self.columns_start_at1))
    }
}

fn first(starts_at_1: Option<bool>) -> u32 {
    starts_at_1.unwrap_or(true).into()
}

/// Declares the arguments of requests, in the protocol's spelling.
macro_rules! arguments {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $ty:ty),* })*) => {$(
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$attribute])* pub(super) $field: $ty),*
        }
    )*};
}

arguments! {
    Initialize { path_format: Option<String>, #[serde(flatten)] numbering: Numbering }
    Source { path: Option<PathBuf>, name: Option<PathBuf>, source_reference: Option<u64> }
    SourceBreakpoint { line: u32, column: Option<u32>, #[serde(flatten)] rule: RuleText }
    FunctionBreakpoint { name: String, #[serde(flatten)] rule: RuleText }
    DataBreakpoint { data_id: String, #[serde(flatten)] rule: RuleText }

    SetBreakpoints { source: Source, breakpoints: Option<Vec<SourceBreakpoint>>, lines: Option<Vec<u32>> }
    SetFunctionBreakpoints { breakpoints: Vec<FunctionBreakpoint> }
    SetDataBreakpoints { breakpoints: Vec<DataBreakpoint> }
    SetExceptionBreakpoints { filters: Vec<String> }
    DataBreakpointInfo { variables_reference: Option<usize>, name: String }
    BreakpointLocations { source: Source, line: u32, column: Option<u32>, end_line: Option<u32>, end_column: Option<u32> }

    StackTrace { start_frame: Option<usize>, levels: Option<usize> }
    SourceText { source: Option<Source>, source_reference: Option<u64> }
    Scopes { frame_id: usize }
    Variables { variables_reference: usize, filter: Option<String>, start: Option<usize>, count: Option<usize> }
    SetVariable { variables_reference: usize, name: String, value: String }
    Evaluate { expression: String, frame_id: Option<usize>, context: Option<String> }
    SetExpression { expression: String, value: String, frame_id: Option<usize> }
}
