//! The Jib files that tests read.

use std::io::Write;
use std::path::{Path, PathBuf};

use jibe_ir::{Context, ModuleId, parse};

/// A module, and the name of its file.
pub type Named = (String, Context, ModuleId);

/// What Sail made of the programs that were written for Jibe.
pub fn programs() -> impl Iterator<Item = Named> {
    modules_in(program_folder())
}

pub fn program_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../jibe/tests/programs")
}

/// The public models, if `JIBE_CORPUS` names their folder.
pub fn corpus() -> impl Iterator<Item = Named> {
    let folder = std::env::var_os("JIBE_CORPUS");
    if folder.is_none() {
        assert!(std::env::var_os("JIBE_NO_SKIP").is_none(), "JIBE_CORPUS is not set");
        _ = writeln!(std::io::stderr(), "SKIPPED the public models: JIBE_CORPUS is not set");
    }
    folder.map(PathBuf::from).into_iter().flat_map(modules_in)
}

fn modules_in(folder: PathBuf) -> impl Iterator<Item = Named> {
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ir"));
    paths.sort();
    paths.into_iter().map(|path| {
        let mut cx = Context::default();
        let module = parse(&mut cx, &std::fs::read_to_string(&path).unwrap()).unwrap().module;
        (path.file_stem().unwrap().to_string_lossy().into_owned(), cx, module)
    })
}
