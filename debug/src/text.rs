//! The lines of a source, and the two ways to count a column: Sail's bytes and an editor's UTF-16.

use std::ops::Range;

use jibe_ir::Position;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The bytes of a source. A line ends with LF, CR or both, and a byte-order mark is in no line.
#[derive(Clone, Debug)]
pub struct Text {
    bytes: Vec<u8>,
    /// Without their ends.
    lines: Vec<Range<usize>>,
}

impl Text {
    /// Finds the lines.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let (bytes, mut lines) = (bytes.into(), Vec::new());
        let mut start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        while start < bytes.len() {
            let length = memchr::memchr2(b'\n', b'\r', &bytes[start..]);
            let end = length.map_or(bytes.len(), |length| start + length);
            lines.push(start..end);
            start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        Self { bytes, lines }
    }

    /// All of it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// An empty text has none.
    pub fn line_count(&self) -> u32 {
        self.lines.len() as u32
    }

    /// A line without its end, counting from 1. It is empty if there is no such line.
    pub fn line(&self, line: u32) -> &[u8] {
        &self.bytes[self.range_of(line)]
    }

    /// The offset of a position, or of the end of its line if it is beyond that.
    pub fn offset(&self, Position { line, column }: Position) -> usize {
        let Range { start, end } = self.range_of(line);
        end.min(start + column as usize)
    }

    /// The position of an offset.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.lines.partition_point(|line| line.start <= offset).max(1) as u32;
        Position { line, column: offset.saturating_sub(self.range_of(line).start) as u32 }
    }

    /// How many UTF-16 units come before a position in its line.
    pub fn units_before(&self, Position { line, column }: Position) -> u32 {
        let line = self.line(line);
        let before = &line[..line.len().min(column as usize)];
        let units: u32 = characters(before).map(|size| size.units).sum();
        units + (column - before.len() as u32)
    }

    /// How many bytes the first UTF-16 units of a line take, or else the whole line.
    pub fn bytes_of(&self, line: u32, units: u32) -> u32 {
        let mut left = units;
        let fits = |size: &Size| left.checked_sub(size.units).map(|rest| left = rest).is_some();
        characters(self.line(line)).take_while(fits).map(|size| size.bytes).sum()
    }

    /// Whether the two differ only in how they were saved.
    pub(crate) fn reads_as(&self, other: &Self) -> bool {
        let lines = 1..=self.line_count().max(other.line_count());
        lines.into_iter().all(|n| self.line(n).trim_ascii_end() == other.line(n).trim_ascii_end())
    }

    fn range_of(&self, line: u32) -> Range<usize> {
        let found = line.checked_sub(1).and_then(|index| self.lines.get(index as usize));
        found.cloned().unwrap_or(self.bytes.len()..self.bytes.len())
    }
}

struct Size {
    bytes: u32,
    units: u32,
}

/// A byte that is not UTF-8 is one character, as in Latin-1.
fn characters(bytes: &[u8]) -> impl Iterator<Item = Size> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let size = |it: char| Size { bytes: it.len_utf8() as u32, units: it.len_utf16() as u32 };
        let stray = chunk.invalid().iter().map(|_| Size { bytes: 1, units: 1 });
        chunk.valid().chars().map(size).chain(stray)
    })
}
