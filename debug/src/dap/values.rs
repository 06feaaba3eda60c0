//! Scopes, variables and expressions.

use jibe_interp::{Depth, Register, Value};
use jibe_ir::{CdefKind, NameId};
use serde_json::{Value as Json, json};

use super::protocol::*;
use super::session::Stopped;
use crate::expression::{self, Effects, Evaluator};
use crate::names::jib_name;
use crate::place::{EXCEPTION, Place};

/// A response has at most so many elements of a vector or a list.
const MAX_ELEMENTS: usize = 10_000;

/// What each `variablesReference` of this stop stands for. No number is given twice.
#[derive(Default)]
pub(super) struct Handles {
    expired: usize,
    containers: Vec<Container>,
}

/// The frame is where a new value for one of its variables is evaluated.
#[derive(Clone)]
enum Container {
    Scope(Depth, Scope),
    Value(Depth, Child),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Locals,
    Registers,
    Lets,
    Temporaries,
}

#[derive(Clone)]
pub(super) struct Child {
    name: String,
    /// What evaluates to it.
    pub(super) expression: String,
    pub(super) place: Place,
}

impl Handles {
    pub(super) fn expire(&mut self) {
        self.expired += std::mem::take(&mut self.containers).len();
    }

    fn add(&mut self, container: Container) -> usize {
        self.containers.push(container);
        self.expired + self.containers.len()
    }

    fn get(&self, handle: usize) -> Result<Container, Refusal> {
        let found =
            handle.checked_sub(self.expired + 1).and_then(|index| self.containers.get(index));
        found
            .cloned()
            .ok_or_else(|| Refusal::Missing(format!("`variablesReference` {handle} at this stop")))
    }
}

impl Container {
    fn frame(&self) -> Depth {
        let (Self::Scope(frame, _) | Self::Value(frame, _)) = *self;
        frame
    }
}

impl Child {
    fn named(name: String, place: Place) -> Self {
        Self { expression: name.clone(), name, place }
    }

    fn field(&self, (name, place): (String, Place)) -> Self {
        Self { expression: format!("{}.{name}", self.expression), name, place }
    }

    fn element(&self, index: usize, place: Place) -> Self {
        Self {
            name: format!("[{index}]"),
            expression: format!("{}[{index}]", self.expression),
            place,
        }
    }
}

impl<'run> Stopped<'_, 'run> {
    pub(super) fn scopes(&mut self, request: &Scopes) -> Answer {
        let frame = self.frame_with(Some(request.frame_id))?;
        let scopes = [
            (Scope::Locals, "Locals", "locals"),
            (Scope::Registers, "Registers", "registers"),
            (Scope::Lets, "Lets", "globals"),
            (Scope::Temporaries, "Temporaries", "temporaries"),
        ];
        let scopes = scopes.map(|(scope, name, hint)| {
            let handle = self.handles.add(Container::Scope(frame, scope));
            json!({"name": name, "presentationHint": hint, "variablesReference": handle, "expensive": false})
        });
        Ok(json!({"scopes": scopes}))
    }

    pub(super) fn variables(&mut self, request: &Variables) -> Answer {
        let container = self.handles.get(request.variables_reference)?;
        let (start, count) = (request.start.unwrap_or(0), request.count.filter(|&count| count > 0));
        let children = match (&container, request.filter.as_deref()) {
            (Container::Value(_, whole), filter)
                if let Some(length) = whole.place.length(self.inspector) =>
            {
                let count = if filter == Some("named") {
                    0
                } else {
                    count.unwrap_or(length).min(MAX_ELEMENTS)
                };
                (start..length).take(count).filter_map(|index| self.element(whole, index)).collect()
            }
            (_, Some("indexed")) => Vec::new(),
            _ => self
                .named_children(&container)
                .into_iter()
                .skip(start)
                .take(count.unwrap_or(usize::MAX))
                .collect(),
        };
        let variable = |child: Child| {
            let mut variable = self.present(container.frame(), child.clone(), "value");
            variable["name"] = child.name.into();
            variable["evaluateName"] = child.expression.into();
            variable
        };
        Ok(json!({"variables": Vec::from_iter(children.into_iter().map(variable))}))
    }

    pub(super) fn set_variable(&mut self, request: &SetVariable) -> Answer {
        let frame = self.handles.get(request.variables_reference)?.frame();
        let child = self.child(request.variables_reference, &request.name)?;
        self.set(frame, child, &request.value)
    }

    /// Only the console may assign, and the mouse may not even call.
    pub(super) fn evaluate(&mut self, request: &Evaluate) -> Answer {
        let effects = match request.context.as_deref() {
            Some("hover") => Effects::None,
            Some("repl") | None => Effects::Assignments,
            Some(_) => Effects::Calls,
        };
        let frame = self.frame_with(request.frame_id)?;
        let child = self.evaluated(frame, &request.expression, effects)?;
        Ok(self.present(frame, child, "result"))
    }

    pub(super) fn set_expression(&mut self, request: &SetExpression) -> Answer {
        let frame = self.frame_with(request.frame_id)?;
        let child = self.evaluated(frame, &request.expression, Effects::Calls)?;
        self.set(frame, child, &request.value)
    }

    pub(super) fn child(&mut self, handle: usize, name: &str) -> Result<Child, Refusal> {
        let container = self.handles.get(handle)?;
        let index = name.trim_matches(['[', ']']).parse();
        let found = match (&container, index) {
            (Container::Value(_, whole), Ok(index))
                if let Some(it) = self.element(whole, index) =>
            {
                Some(it)
            }
            _ => self.named_children(&container).into_iter().rfind(|child| child.name == name),
        };
        found.ok_or_else(|| Refusal::Missing(format!("variable {name:?} here")))
    }

    fn set(&mut self, frame: Depth, child: Child, value: &str) -> Answer {
        self.evaluator(frame, Effects::Calls).set(&child.place, &child.expression, value)?;
        Ok(self.present(frame, child, "value"))
    }

    fn evaluated(
        &mut self,
        frame: Depth,
        text: &str,
        effects: Effects,
    ) -> Result<Child, expression::Error> {
        let place = self.evaluator(frame, effects).place(&text.parse()?)?;
        place.read(self.inspector).ok_or_else(|| expression::Error::NoValue(text.to_owned()))?;
        Ok(Child::named(text.trim().to_owned(), place))
    }

    fn evaluator(&mut self, frame: Depth, effects: Effects) -> Evaluator<'_, 'run> {
        let variables = self.debugger.variables(self.inspector, frame);
        Evaluator { inspector: self.inspector, variables, effects }
    }

    /// What all responses say of a value. They differ in the key of its text.
    fn present(&mut self, frame: Depth, child: Child, key: &str) -> Json {
        let (place, cx) = (&child.place, self.inspector.model().context());
        let ty = cx.display(place.ty).width(usize::MAX).to_string();
        let mut shown =
            json!({key: place.summary(self.inspector), "type": ty, "variablesReference": 0});
        let length = place.length(self.inspector);
        if let Some(length) = length {
            shown["indexedVariables"] = length.into();
        }
        if length.unwrap_or_else(|| place.fields(self.inspector).len()) > 0 {
            shown["variablesReference"] = self.handles.add(Container::Value(frame, child)).into();
        }
        shown
    }

    fn element(&self, whole: &Child, index: usize) -> Option<Child> {
        Some(whole.element(index, whole.place.element(self.inspector.model(), index)?))
    }

    fn named_children(&mut self, container: &Container) -> Vec<Child> {
        match *container {
            Container::Value(_, ref whole) => whole
                .place
                .fields(self.inspector)
                .into_iter()
                .map(|field| whole.field(field))
                .collect(),
            Container::Scope(_, scope @ (Scope::Registers | Scope::Lets)) => self.globals(scope),
            Container::Scope(frame, scope) => {
                let variables = self.debugger.variables(self.inspector, frame).into_iter();
                let own = variables.filter(|it| it.is_temporary == (scope == Scope::Temporaries));
                let is_thrown =
                    *self.inspector.register(Register::HAVE_EXCEPTION) == Value::Bool(true);
                let thrown = (is_thrown && scope == Scope::Locals).then(|| {
                    Child::named(EXCEPTION.to_owned(), Place::of_exception(self.inspector.model()))
                });
                own.map(|it| Child::named(it.name, it.place)).chain(thrown).collect()
            }
        }
    }

    /// Those that the model's file declares.
    fn globals(&self, scope: Scope) -> Vec<Child> {
        let (model, cx) = (self.inspector.model(), self.inspector.model().context());
        let mut names = hashbrown::HashSet::<NameId>::new();
        for body in self.debugger.map().bodies() {
            match (body.definition, scope) {
                (CdefKind::Register(name, ..), Scope::Registers) => _ = names.insert(name),
                (CdefKind::Let(_, bindings, _), Scope::Lets) => {
                    names.extend(cx[bindings].iter().map(|it| it.0))
                }
                _ => {}
            }
        }
        let declared = model.globals().filter(|(_, name, _)| names.contains(name));
        let children = declared
            .map(|(it, name, ty)| Child::named(jib_name(cx, name), Place::of_register(it, ty)));
        // The platform's own have names that Sail cannot spell.
        children.filter(|child| !child.name.starts_with('#')).collect()
    }
}
