//! Setting a model up from text, as every command does.

use jibe_ir::CdefKind;

use crate::{Engine, Error, Model};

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
    /// Starts a new model, in place of [`Model::start`].
    pub fn apply(&self, model: &mut Model) -> Result<(), Error> {
        for (name, text) in &self.stubs {
            for id in model.functions_named(name)? {
                let value = model
                    .parse(text, model.code.cx[model.code.declarations.signatures[id.0].result])?;
                model.redefine(id, move |_, _| Ok(value.clone()));
            }
        }
        let parse = |(path, text): &(String, String)| {
            model.part(path).and_then(|part| Ok((part.clone(), model.parse(text, part.ty)?)))
        };
        let settings: Vec<_> = self.settings.iter().map(parse).collect::<Result<_, _>>()?;
        let code = &model.code;
        let bindings = code.definitions().flat_map(|(_, kind)| {
            if let CdefKind::Let(_, bindings, _) = kind { &code.cx[bindings][..] } else { &[] }
        });
        let lets: Vec<_> = bindings.filter_map(|&(name, _)| code.register(name)).collect();
        model.pinned =
            settings.iter().filter(|(part, _)| lets.contains(&part.register)).cloned().collect();

        model.start()?;
        for call in &self.calls {
            let (function, arguments) = model.parse_call(call)?;
            model.call(function, &arguments)?;
        }
        settings.into_iter().for_each(|(part, value)| model.write(&part, value));
        Ok(())
    }
}
