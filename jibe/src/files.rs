//! Reading the files that users bring.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use jibe_interp::Setup;

/// A Jib text has at most this many bytes, once it is decompressed.
pub const MAX_TEXT_BYTES: u64 = 2 << 30;

/// The text of a Jib file in either form, which may be compressed with gzip.
pub fn read_jib(mut reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    reader.by_ref().take(2).read_to_end(&mut bytes)?;
    if bytes == [0x1F, 0x8B] {
        let magic = std::mem::take(&mut bytes);
        MultiGzDecoder::new(magic.chain(reader))
            .take(MAX_TEXT_BYTES + 1)
            .read_to_end(&mut bytes)?;
    } else {
        reader.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(io::Error::other(format!(
            "the text is longer than the limit of {} GiB",
            MAX_TEXT_BYTES >> 30
        )));
    }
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
