//! What an optimiser took for granted about the host, kept in the module as pragmas:
//!
//! ```text
//! #jibe overrides plat_ram_size
//! #jibe keeps decode initialize_registers
//! #jibe fixed xlen_val
//! #jibe touches softfloat_f32add float_fflags float_result
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use jibe_ir::{Cdef, CdefId, CdefKind, Context, ModuleId, unescape};
use jibe_visit::Ir;

const PRAGMA: &str = "jibe";

/// The limits on the host of an optimised module. A [`Model`](crate::Model) holds its host to them.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Assumptions {
    /// The functions that it may call, unless that is all of them.
    pub roots: Option<BTreeSet<String>>,
    /// The registers and `let`s that it may neither read nor write.
    pub left_alone: BTreeSet<String>,
    /// The functions and pure externs that it may replace.
    pub overridden: BTreeSet<String>,
    /// The only registers that each of these externs and overrides may read or write.
    pub touches: BTreeMap<String, BTreeSet<String>>,
}

impl Assumptions {
    /// Those of a module; nothing if no pass has relied on any.
    pub fn of(cx: &Context, module: ModuleId) -> Option<Self> {
        let mut found: Option<Self> = None;
        for line in cx[module].iter().filter_map(|&cdef| line_of(cx, cdef)) {
            let this = found.get_or_insert_default();
            let decoded = |word| String::from_utf8_lossy(&unescape(word)).into_owned();
            let mut words = line.split_whitespace().map(decoded);
            match words.next().as_deref() {
                Some("overrides") => this.overridden.extend(words),
                Some("keeps") => this.roots.get_or_insert_default().extend(words),
                Some("fixed") => this.left_alone.extend(words),
                Some("touches") if let Some(function) = words.next() => {
                    this.touches.entry(function).or_default().extend(words)
                }
                _ => {}
            }
        }
        found
    }

    /// Adds them to those that a module has. It is the same module if they ask nothing more.
    pub fn record(self, cx: &mut Context, module: ModuleId) -> ModuleId {
        let earlier = Self::of(cx, module);
        let all = earlier.clone().into_iter().fold(self, Self::and);
        if earlier.as_ref() == Some(&all) {
            return module;
        }
        let (name, annotations) = (cx.text(PRAGMA), cx.list([]));
        let mut definitions = Vec::new();
        for line in all.lines() {
            let kind = CdefKind::Pragma(name, cx.text(&line));
            definitions.push(cx.add(Cdef { kind, annotations }));
        }
        definitions.extend(cx[module].iter().filter(|&&cdef| line_of(cx, cdef).is_none()));
        cx.list(definitions)
    }

    /// What leaves the host only the freedom that both do.
    fn and(mut self, other: Self) -> Self {
        self.roots = self.roots.into_iter().chain(other.roots).reduce(|a, b| &a & &b);
        self.left_alone.extend(other.left_alone);
        self.overridden = &self.overridden & &other.overridden;
        for (function, registers) in other.touches {
            let known = self.touches.entry(function).or_insert_with(|| registers.clone());
            *known = &*known & &registers;
        }
        self
    }

    /// The first is always there, and marks the module as optimised.
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![line("overrides", &self.overridden)];
        lines.extend(self.roots.iter().map(|roots| line("keeps", roots)));
        lines.extend((!self.left_alone.is_empty()).then(|| line("fixed", &self.left_alone)));
        for (function, registers) in &self.touches {
            lines.push(line("touches", [function].into_iter().chain(registers)));
        }
        lines
    }
}

fn line_of(cx: &Context, cdef: CdefId) -> Option<&str> {
    match cx[cdef].kind {
        CdefKind::Pragma(name, text) if &*cx[name].0 == PRAGMA => Some(&cx[text].0),
        _ => None,
    }
}

/// Escapes keep each name one word.
fn line<'a>(heading: &str, names: impl IntoIterator<Item = &'a String>) -> String {
    let mut line = heading.to_owned();
    for name in names {
        line.push(' ');
        for byte in name.bytes() {
            match byte.is_ascii_graphic() && byte != b'\\' {
                true => line.push(byte.into()),
                false => _ = write!(line, "\\x{byte:02x}"),
            }
        }
    }
    line
}
