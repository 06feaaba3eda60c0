//! Finding the rewrite that changes what a command does.

use std::io;

use jibe_ir::{Context, ModuleId};
use jibe_passes::Pipeline;
use jibe_visit::Rewrite;

use crate::TestCommand;

/// Why no rewrite was found.
#[derive(Debug, thiserror::Error)]
pub enum BisectError {
    /// The command cannot tell the result from the input.
    #[error("the command has the same status and output before and after the passes")]
    NoDifference,
    /// Even the input cannot be given to it.
    #[error("{0}")]
    Unwritable(String),
    /// It does not always do the same on the same text.
    #[error("the command gives different results on the same input")]
    Unsteady,
    /// It could not be run.
    #[error(transparent)]
    Command(#[from] io::Error),
}

/// The rewrite after which `command` ends otherwise than on the input, or else prints something
/// else to standard output. A module that the pipeline fails on, or that `text_of` cannot write,
/// counts as changed.
pub fn bisect(
    pipeline: &mut Pipeline<'_>,
    cx: &mut Context,
    module: ModuleId,
    command: &mut TestCommand,
    text_of: impl Fn(&mut Context, ModuleId) -> Result<String, String>,
) -> Result<Rewrite, BisectError> {
    let before = command.run(&text_of(cx, module).map_err(BisectError::Unwritable)?)?;
    let result = pipeline.run(cx, module).ok().and_then(|(result, _)| text_of(cx, result).ok());
    let after = result.map(|text| command.run(&text)).transpose()?;
    let same_status = after.filter(|after| after.status == before.status);
    if same_status.as_ref().is_some_and(|after| after.stdout == before.stdout) {
        return Err(BisectError::NoDifference);
    }
    let mut trouble = None;
    let found = pipeline.bisect(cx, module, |cx, version| {
        let Some(text) = text_of(cx, version).ok().filter(|_| trouble.is_none()) else {
            return false;
        };
        command.run(&text).map_err(|error| trouble = Some(error)).is_ok_and(|outcome| {
            outcome.status == before.status
                && (same_status.is_none() || outcome.stdout == before.stdout)
        })
    });
    trouble.map_or(found.ok_or(BisectError::Unsteady), |error| Err(error.into()))
}
