//! Setting a model up from text, as every command does.

use std::sync::Arc;

use jibe_ir::{CdefKind, Ctyp};

use crate::world::{Part, Target};
use crate::{Engine, Error, Model, Value};

/// How to bring a model to the state that a run starts from. Values are as [`Model::parse`] reads.
#[derive(Clone, Default, Debug)]
pub struct Setup {
    /// Functions and externs that return a constant, from the beginning.
    pub stubs: Vec<(String, String)>,
    /// Calls to make after the model's own start-up, such as `init_model("")`.
    pub calls: Vec<String>,
    /// Registers, or fields of them, to set after those calls; and `let`s, which hold from the
    /// beginning.
    pub settings: Vec<(String, String)>,
}

impl Setup {
    /// Removes the stubs and settings that name what the model lacks, and gives those names.
    /// One of Isla's configuration files serves many versions of a model.
    pub fn remove_unknown(&mut self, model: &Model) -> Vec<String> {
        // An optimiser that kept only some functions may have inlined the one that is missing.
        let is_lacking =
            |name: &str| model.functions_named(name).is_err() && !model.may_have_lost_functions();
        let stubs = self.stubs.extract_if(.., |(name, _)| is_lacking(name));
        let settings = self.settings.extract_if(.., |(path, _)| {
            matches!(model.part(path), Err(Error::UnknownRegister(..)))
        });
        settings.chain(stubs).map(|(name, _)| name).collect()
    }

    /// Starts a new model, in place of [`Model::start`].
    pub fn apply(&self, model: &mut Model) -> Result<(), Error> {
        self.begin(model).and_then(|()| self.finish(model))
    }

    pub(crate) fn begin(&self, model: &mut Model) -> Result<(), Error> {
        for (name, text) in &self.stubs {
            for id in model.overridable(name)? {
                let value = value_of(model, name, text, model.code.heading(id).2)?;
                model.world.targets[id.0] = Target::Host(Arc::new(move |_, _| Ok(value.clone())));
            }
        }
        let mut pinned = self.parsed_settings(model)?;
        let code = &model.code;
        let bindings = code.definitions().flat_map(|(_, kind)| {
            if let CdefKind::Let(_, bindings, _) = kind { &code.cx[bindings][..] } else { &[] }
        });
        let lets: Vec<_> = bindings.filter_map(|&(name, _)| code.register(name)).collect();
        pinned.retain(|(part, _)| lets.contains(&part.register));
        model.start_with(pinned).map_err(exit_is_failure)
    }

    pub(crate) fn finish(&self, model: &mut Model) -> Result<(), Error> {
        for call in &self.calls {
            let (function, arguments) = model.parse_call(call)?;
            model.call(function, &arguments).map_err(exit_is_failure)?;
        }
        for (part, value) in self.parsed_settings(model)? {
            model.world.write(&part, value);
        }
        Ok(())
    }

    fn parsed_settings(&self, model: &Model) -> Result<Vec<(Part, Value)>, Error> {
        let parse = |(path, text): &(String, String)| {
            let part = model.part(path)?;
            value_of(model, path, text, part.ty).map(|value| (part, value))
        };
        self.settings.iter().map(parse).collect()
    }
}

fn value_of(model: &Model, name: &str, text: &str, ty: Ctyp) -> Result<Value, Error> {
    model.parse(text, ty).map_err(|error| Error::BadValue(format!("for {name:?}: {error}")))
}

/// What was to run after the set-up never will, so this stop is no normal one.
fn exit_is_failure(error: Error) -> Error {
    match error {
        Error::Trap(trap) if trap.is_explicit_exit() => Error::ExitInSetup(trap),
        other => other,
    }
}
