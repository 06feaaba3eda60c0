//! Writing a file so that nobody ever sees half of it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Gives a file these contents, or leaves it as it was. A name that ends in `.gz` gets gzip.
///
/// A link is followed, and permissions stay. What cannot be replaced, such as a pipe or
/// `/dev/stdout`, is written to.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let write = |mut file: &File| {
        if path.extension().is_none_or(|extension| extension != "gz") {
            return file.write_all(contents);
        }
        let mut encoder = GzEncoder::new(file, Compression::default());
        encoder.write_all(contents).and_then(|()| encoder.try_finish())
    };
    // Opening it also refuses a file that is read-only, which a rename would not.
    let old = match File::options().append(true).open(path) {
        Ok(old) => Some((old.metadata()?, old)),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = match (&old, final_name(path)?) {
        (Some((metadata, old)), target) if !metadata.is_file() || target.is_none() => {
            return write(old);
        }
        (_, target) => target.ok_or(ErrorKind::NotFound)?,
    };
    let folder = target.parent().unwrap_or(&target);
    let new = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some((metadata, _)) = old {
        new.as_file().set_permissions(metadata.permissions())?;
    }
    write(new.as_file())?;
    new.as_file().sync_data()?;
    new.persist(&target).map(drop).map_err(|error| error.error)
}

/// Where links lead, whether or not a file is there; nothing if they lead to an open descriptor.
fn final_name(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        let Ok(target) = fs::read_link(&path) else { break };
        path = folder.join(target);
    }
    Ok(Some(path))
}
