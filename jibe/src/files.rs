//! Reading the files that users bring.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use jibe_interp::Setup;

/// A file that is read whole has at most this many bytes, once it is decompressed.
pub const MAX_FILE_BYTES: u64 = 1_000_000_000;

/// All the bytes of a reader, unless they are more than [`MAX_FILE_BYTES`].
pub fn read_whole(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        let gigabytes = MAX_FILE_BYTES as f64 / 1e9;
        return Err(io::Error::other(format!("it is longer than the limit of {gigabytes} GB")));
    }
    Ok(bytes)
}

/// The files of this machine, for the debugger.
#[derive(Clone, Copy, Default, Debug)]
pub struct DiskFiles;

impl jibe_debug::Files for DiskFiles {
    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_whole(open_regular(path)?)
    }

    fn jib(&self, path: &Path) -> io::Result<String> {
        read_jib(open_regular(path)?)
    }

    fn setup(&self, path: &Path) -> io::Result<Setup> {
        parse_isla_config(&io::read_to_string(&*self.bytes(path)?)?).map_err(io::Error::other)
    }
}

/// A model can name any path as its source, and reading a pipe or a device might never end.
fn open_regular(path: &Path) -> io::Result<File> {
    match fs::metadata(path)?.is_file() {
        true => File::open(path),
        false => Err(io::Error::other("this is not a regular file")),
    }
}

/// The text of a Jib file in either form, which may be compressed with gzip.
pub fn read_jib(mut reader: impl Read) -> io::Result<String> {
    let magic = read_whole(reader.by_ref().take(2))?;
    let whole = magic.chain(reader);
    let bytes = match magic[..] {
        [0x1F, 0x8B] => read_whole(MultiGzDecoder::new(whole))?,
        _ => read_whole(whole)?,
    };
    String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        io::Error::other(format!("this is not Jib, which is ASCII or UTF-8 text; see byte {at}"))
    })
}

/// The `[registers.defaults]` and `[const_primops]` of one of Isla's configuration files.
pub fn parse_isla_config(text: &str) -> Result<Setup, toml::de::Error> {
    let config: toml::Table = text.trim_start_matches('\u{feff}').parse()?;
    let pairs = |table: Option<&toml::Value>| {
        let mut pairs = Vec::new();
        table.into_iter().for_each(|table| flatten("", table, &mut pairs));
        pairs
    };
    let defaults = config.get("registers").and_then(|registers| registers.get("defaults"));
    Ok(Setup {
        settings: pairs(defaults),
        stubs: pairs(config.get("const_primops")),
        calls: Vec::new(),
    })
}

/// A table within a table names the fields of a register.
fn flatten(path: &str, value: &toml::Value, pairs: &mut Vec<(String, String)>) {
    match value {
        toml::Value::Table(table) => {
            let dot = if path.is_empty() { "" } else { "." };
            table
                .iter()
                .for_each(|(key, value)| flatten(&format!("{path}{dot}{key}"), value, pairs));
        }
        other => pairs.push((path.to_owned(), notation(other))),
    }
}

/// A string holds a value as Isla spells it.
fn notation(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(notation)).join(", "))
        }
        other => other.to_string(),
    }
}
