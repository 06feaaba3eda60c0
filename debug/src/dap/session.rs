//! The life of a session: configuration, the run with its stops, and the end.

use std::sync::Arc;

use jibe_interp::{Depth, Event, Failure, Inspector};
use serde_json::{Value as Json, json};

use super::inbox::{Delivery, Inbox};
use super::outbox::{Category, Outbox};
use super::protocol::{self, Answer, Initialize, Numbering, Refusal, Request, THREAD};
use super::values::Handles;
use crate::Files;
use crate::breakpoints::Breakpoints;
use crate::debugger::{Debugger, Reason, Stop};
use crate::launch::{Debuggee, End, Launch, Loaded};
use crate::source_map::View;
use crate::stepping::{Goal, Motion};

pub(super) struct Session {
    inbox: Inbox,
    outbox: Outbox,
    files: Arc<dyn Files>,
    pub(super) numbering: Numbering,
    pub(super) breakpoints: Breakpoints,
    /// Whether the interpreter is yet to hear of a change to them.
    pub(super) has_new_breakpoints: bool,
    /// From the launch on.
    pub(super) debugger: Option<Debugger>,
    /// From the launch until the run.
    debuggee: Option<Debuggee>,
    pub(super) stop: Option<Stop>,
    pub(super) handles: Handles,
    /// The events that must follow the response that is being made.
    pub(super) sequels: Vec<(&'static str, Json)>,
    phase: Phase,
    stops_on_entry: bool,
    may_stop: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Configuring,
    Configured,
    /// The client wants the run to end.
    Terminating,
    Ended,
    Disconnected,
}

impl Session {
    pub(super) fn new(inbox: Inbox, outbox: Outbox, files: Arc<dyn Files>) -> Self {
        Self {
            inbox,
            outbox,
            files,
            numbering: Numbering::default(),
            breakpoints: Breakpoints::default(),
            has_new_breakpoints: false,
            debugger: None,
            debuggee: None,
            stop: None,
            handles: Handles::default(),
            sequels: Vec::new(),
            phase: Phase::Configuring,
            stops_on_entry: false,
            may_stop: true,
        }
    }

    /// Answers requests until there is something to run, or never will be.
    pub(super) fn configure(&mut self) -> Option<Debuggee> {
        while self.phase < Phase::Terminating {
            let mut debuggee = self.debuggee.take();
            if debuggee.is_some() && self.phase == Phase::Configured {
                return debuggee;
            }
            let mut inspector = debuggee.as_mut().map(|it| it.model.inspect());
            self.receive(self.inbox.wait(), inspector.as_mut());
            self.debuggee = self.debuggee.take().or(debuggee);
        }
        self.conclude(End::Done);
        None
    }

    /// Tells the interpreter what to report from now on.
    pub(super) fn prepare(&mut self, inspector: &mut Inspector<'_>) {
        let Some(debugger) = self.debugger.as_ref().filter(|_| self.may_stop) else { return };
        if std::mem::take(&mut self.has_new_breakpoints) {
            self.breakpoints.install(inspector, debugger.map());
        }
        inspector.trace(debugger.goal.map_or(Depth::NONE, Goal::depth));
    }

    /// The set-up is done, and the program is next.
    pub(super) fn begin(&mut self) {
        if let Some(debugger) = self.debugger.as_mut().filter(|_| self.stops_on_entry) {
            debugger.goal = Some(Goal::Entry);
            self.inbox.raise_interrupt();
        }
    }

    pub(super) fn notice(
        &mut self,
        event: Event<'_>,
        inspector: &mut Inspector<'_>,
    ) -> Result<(), Failure> {
        if self.inbox.take_interrupt() {
            while let Some(delivery) = self.is_running().then(|| self.inbox.poll()).flatten() {
                self.receive(delivery, Some(inspector));
            }
            self.prepare(inspector);
        }
        if self.is_running() && self.may_stop {
            self.judge(event, inspector);
        }
        while self.is_running() && self.stop.is_some() {
            self.receive(self.inbox.wait(), Some(inspector));
        }
        self.prepare(inspector);
        if self.is_running() {
            Ok(())
        } else {
            Err(Failure::Other("the debugger ended the run".to_owned()))
        }
    }

    /// Reports the end of the run, and answers requests until the client has gone.
    pub(super) fn conclude(&mut self, end: End) {
        if self.is_running() {
            match &end {
                End::Done => {}
                End::Result(value) => self.outbox.line(Category::Stdout, value),
                End::Failed(message) => {
                    self.outbox.line(Category::Stderr, &format!("error: {message}"))
                }
            }
            self.outbox
                .event("exited", json!({"exitCode": u8::from(matches!(end, End::Failed(_)))}));
        }
        if self.phase < Phase::Ended {
            self.outbox.event("terminated", json!({}));
            (self.phase, self.stop) = (Phase::Ended, None);
        }
        while self.phase != Phase::Disconnected {
            self.receive(self.inbox.wait(), None);
        }
    }

    fn is_running(&self) -> bool {
        self.phase == Phase::Configured
    }

    fn judge(&mut self, event: Event<'_>, inspector: &mut Inspector<'_>) {
        let Some(debugger) = &mut self.debugger else { return };
        self.stop = debugger.notice(event, inspector, &mut self.breakpoints);
        debugger.log.drain(..).for_each(|line| self.outbox.line(Category::Console, &line));
        if let Some(stop) = &self.stop {
            self.outbox.event("stopped", stopped(stop));
        }
    }

    fn receive(&mut self, delivery: Delivery, inspector: Option<&mut Inspector<'_>>) {
        let response = match delivery {
            Delivery::End => return self.phase = Phase::Disconnected,
            Delivery::Message(Err(malformed)) => Request::default().response(Err(malformed.into())),
            Delivery::Message(Ok(message)) => {
                let request = Request::new(&message);
                request.response(self.answer(&request, inspector))
            }
        };
        self.outbox.send(response);
        self.sequels.drain(..).for_each(|(name, body)| self.outbox.event(name, body));
        if self.outbox.has_failed() {
            self.phase = Phase::Disconnected;
        }
    }

    fn answer(&mut self, request: &Request, inspector: Option<&mut Inspector<'_>>) -> Answer {
        match request.command()? {
            "initialize" => self.initialize(request.arguments()?),
            "launch" => self.launch(&request.arguments()?),
            "configurationDone" => self.advance_to(Phase::Configured),
            "terminate" => self.advance_to(Phase::Terminating),
            "disconnect" => self.advance_to(Phase::Disconnected),
            "threads" => Ok(json!({"threads": [{"id": THREAD, "name": "model"}]})),

            "setBreakpoints" => self.set_breakpoints(request.arguments()?, inspector),
            "setFunctionBreakpoints" => {
                self.set_function_breakpoints(request.arguments()?, inspector)
            }
            "setDataBreakpoints" => self.set_data_breakpoints(request.arguments()?, inspector),
            "setExceptionBreakpoints" => self.set_exception_breakpoints(&request.arguments()?),
            "dataBreakpointInfo" => self.data_breakpoint_info(&request.arguments()?, inspector),
            "breakpointLocations" => self.breakpoint_locations(&request.arguments()?),
            "source" => self.source(&request.arguments()?),

            "pause" => self.pause(),
            "continue" => self.resume(None, inspector),
            "next" => self.resume(Some(Motion::Over), inspector),
            "stepIn" => self.resume(Some(Motion::In), inspector),
            "stepOut" => self.resume(Some(Motion::Out), inspector),

            "stackTrace" => self.stopped(inspector)?.stack_trace(&request.arguments()?),
            "exceptionInfo" => self.stopped(inspector)?.exception_info(),
            "scopes" => self.stopped(inspector)?.scopes(&request.arguments()?),
            "variables" => self.stopped(inspector)?.variables(&request.arguments()?),
            "setVariable" => self.stopped(inspector)?.set_variable(&request.arguments()?),
            "evaluate" => self.stopped(inspector)?.evaluate(&request.arguments()?),
            "setExpression" => self.stopped(inspector)?.set_expression(&request.arguments()?),
            other => Err(Refusal::Unknown(other.to_owned())),
        }
    }

    fn initialize(&mut self, Initialize { path_format, numbering }: Initialize) -> Answer {
        if path_format.is_some_and(|format| format != "path") {
            return Err(Refusal::PathFormat);
        }
        self.numbering = numbering;
        self.sequels.push(("initialized", json!({})));
        Ok(protocol::capabilities())
    }

    fn launch(&mut self, launch: &Launch) -> Answer {
        if self.debugger.is_some() {
            return Err(Refusal::AlreadyLaunched);
        }
        let Loaded { mut debuggee, map, warnings } = launch.load(&self.files)?;
        warnings.iter().for_each(|warning| self.outbox.line(Category::Console, warning));
        self.debugger =
            Some(Debugger::new(map, if launch.show_jib { View::Jib } else { View::Sail }));
        (self.stops_on_entry, self.may_stop) = (launch.stop_on_entry, !launch.no_debug);
        self.arm_pending_breakpoints(&mut debuggee.model.inspect());
        self.debuggee = Some(debuggee);
        Ok(json!({}))
    }

    fn advance_to(&mut self, phase: Phase) -> Answer {
        self.phase = self.phase.max(phase);
        Ok(json!({}))
    }

    fn pause(&mut self) -> Answer {
        let debugger = self.debugger.as_mut().ok_or(Refusal::NotLaunched)?;
        if self.stop.is_none() {
            debugger.goal = Some(Goal::Pause);
        }
        Ok(json!({}))
    }

    fn resume(&mut self, motion: Option<Motion>, inspector: Option<&mut Inspector<'_>>) -> Answer {
        let Stopped { debugger, stop, inspector, handles, .. } = self.stopped(inspector)?;
        let (depth, from) = (inspector.depth(), stop.spot);
        debugger.goal = motion
            .zip(inspector.site(depth))
            .map(|(motion, site)| Goal::step(motion, depth, site, from));
        handles.expire();
        self.stop = None;
        Ok(json!({"allThreadsContinued": true}))
    }

    pub(super) fn stopped<'a, 'run>(
        &'a mut self,
        inspector: Option<&'a mut Inspector<'run>>,
    ) -> Result<Stopped<'a, 'run>, Refusal> {
        let debugger = self.debugger.as_mut().ok_or(Refusal::NotLaunched)?;
        let (stop, inspector) = self.stop.as_ref().zip(inspector).ok_or(Refusal::NotStopped)?;
        Ok(Stopped {
            debugger,
            stop,
            inspector,
            handles: &mut self.handles,
            numbering: self.numbering,
        })
    }
}

/// What answers the requests about a run that waits.
pub(super) struct Stopped<'a, 'run> {
    pub(super) debugger: &'a mut Debugger,
    pub(super) stop: &'a Stop,
    pub(super) inspector: &'a mut Inspector<'run>,
    pub(super) handles: &'a mut Handles,
    pub(super) numbering: Numbering,
}

fn stopped(stop: &Stop) -> Json {
    let reason = match stop.reason {
        Reason::Entry => "entry",
        Reason::Step => "step",
        Reason::Pause => "pause",
        Reason::Line => "breakpoint",
        Reason::Function => "function breakpoint",
        Reason::Write => "data breakpoint",
        Reason::Exception(_) => "exception",
    };
    let mut body = json!({
        "reason": reason,
        "threadId": THREAD,
        "allThreadsStopped": true,
        "hitBreakpointIds": stop.breakpoints,
    });
    if let Some(description) = stop.description.as_deref() {
        body["description"] = description.into();
        body["text"] = description.into();
    }
    body
}
