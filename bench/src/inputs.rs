//! Real source text.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jibe::lexers::Language;

/// The source files under a folder, in a seeded random order.
pub fn shuffled_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = ignore::WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).build().flatten();
    let mut paths: Vec<_> = entries
        .map(ignore::DirEntry::into_path)
        .filter(|path| Language::of_path(path).is_some() && path.is_file())
        .collect();
    ensure!(
        !paths.is_empty(),
        "{} has no source files; name another folder with --headers",
        folder.display()
    );
    fastrand::Rng::with_seed(1).shuffle(&mut paths);
    Ok(paths)
}

/// Files of `size` bytes in all. If the folder has less, they repeat.
pub fn headers(folder: &Path, size: usize) -> Result<Vec<Vec<u8>>> {
    let (mut files, mut left) = (Vec::new(), size);
    for path in shuffled_paths(folder)?.iter().cycle() {
        let mut file = std::fs::read(path)?;
        file.truncate(left);
        left -= file.len();
        files.push(file);
        if left == 0 {
            break;
        }
    }
    Ok(files)
}
