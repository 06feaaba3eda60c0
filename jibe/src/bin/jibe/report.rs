//! The output formats of `jibe mask`. A file arrives in pieces, and a comment may span many.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use jibe::lexers::{Ending, Mask, Piece};

use crate::arguments::Format;
use crate::sources::SourceFile;
use crate::terminal::{SourceWriter, shown};

type MaskedPiece<'a> = Piece<'a, Mask<&'a [u8]>>;

pub struct Report<W> {
    format: Format,
    out: W,
    source_writer: SourceWriter,
    /// Of a location, and of a comment.
    styles: [Style; 2],
    files_begun: usize,
    file: FileState,
}

#[derive(Default)]
struct FileState {
    /// What comes before each comment.
    prefix: String,
    comments_begun: usize,
    is_in_comment: bool,
    lines: LineCounter,
}

impl<W: Write> Report<W> {
    pub fn new(format: Format, out: W) -> Self {
        let styles = match AutoStream::choice(&io::stdout()) {
            ColorChoice::Never => [Style::new(); 2],
            _ => [AnsiColor::Magenta, AnsiColor::Green].map(AnsiColor::on_default),
        };
        Self {
            format,
            out,
            source_writer: SourceWriter::for_stdout(),
            styles,
            files_begun: 0,
            file: FileState::default(),
        }
    }

    pub fn piece(&mut self, file: &SourceFile, piece: &MaskedPiece<'_>) -> io::Result<()> {
        if piece.offset == 0 {
            self.begin_file(file)?;
        }
        match self.format {
            Format::Digits => write!(self.out, "{}", piece.output)?,
            _ => self.comments(piece)?,
        }
        match piece.ending {
            Ending::Continues => Ok(()),
            _ => self.end_file(piece.offset + piece.text.len() as u64),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        if let Format::Json = self.format {
            self.out.write_all(if self.files_begun == 0 { b"[]\n" } else { b"\n]\n" })?;
        }
        self.out.flush()
    }

    fn begin_file(&mut self, file: &SourceFile) -> io::Result<()> {
        self.files_begun += 1;
        let [location, _] = self.styles;
        self.file = FileState {
            prefix: format!("{location}{}{location:#}:", shown(&file.path)),
            ..FileState::default()
        };
        if let Format::Json = self.format {
            let opening = if self.files_begun == 1 { "[" } else { "," };
            // JSON lets the control characters from DEL on through, and a terminal would obey them.
            let path = serde_json::Value::from(file.path.to_string_lossy()).to_string();
            let escape = |c: char| {
                if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
            };
            let path: String = path.chars().map(escape).collect();
            write!(
                self.out,
                "{opening}\n{{\"path\":{path},\"language\":\"{}\",\"comments\":[",
                file.language
            )?;
        }
        Ok(())
    }

    fn end_file(&mut self, length: u64) -> io::Result<()> {
        self.end_comment(length)?;
        match self.format {
            Format::Digits => writeln!(self.out),
            Format::Json => write!(self.out, "],\"length\":{length}}}"),
            Format::Text | Format::Ranges => Ok(()),
        }
    }

    fn comments(&mut self, piece: &MaskedPiece<'_>) -> io::Result<()> {
        if !piece.output.starts_inside_comment() {
            self.end_comment(piece.offset)?;
        }
        for comment in piece.output.comments() {
            if !self.file.is_in_comment {
                self.begin_comment(piece, comment.start)?;
            }
            if let Format::Text = self.format {
                self.source_writer.write(&mut self.out, &piece.text[comment.clone()])?;
            }
            if comment.end < piece.text.len() {
                self.end_comment(piece.offset + comment.end as u64)?;
            }
        }
        if let (Format::Text, Ending::Continues) = (self.format, &piece.ending) {
            self.file.lines.advance(piece, piece.text.len());
        }
        Ok(())
    }

    fn begin_comment(&mut self, piece: &MaskedPiece<'_>, index: usize) -> io::Result<()> {
        let (file, start) = (&mut self.file, piece.offset + index as u64);
        file.is_in_comment = true;
        file.comments_begun += 1;
        let (mut first, mut second) = (itoa::Buffer::new(), itoa::Buffer::new());
        match self.format {
            Format::Text => {
                let (line, column) = file.lines.advance(piece, index);
                write_all(
                    &mut self.out,
                    [&file.prefix, first.format(line), ":", second.format(column), ": "],
                )?;
                self.styles[1].write_to(&mut self.out)
            }
            Format::Ranges => write_all(&mut self.out, [&file.prefix, first.format(start), "-"]),
            Format::Json => {
                let separator = if file.comments_begun == 1 { "" } else { "," };
                write_all(
                    &mut self.out,
                    [separator, "{\"start\":", first.format(start), ",\"end\":"],
                )
            }
            Format::Digits => Ok(()),
        }
    }

    fn end_comment(&mut self, end: u64) -> io::Result<()> {
        if !std::mem::take(&mut self.file.is_in_comment) {
            return Ok(());
        }
        match self.format {
            Format::Text => self.styles[1]
                .write_reset_to(&mut self.out)
                .and_then(|()| self.out.write_all(b"\n")),
            Format::Ranges => write_all(&mut self.out, [itoa::Buffer::new().format(end), "\n"]),
            Format::Json => write_all(&mut self.out, [itoa::Buffer::new().format(end), "}"]),
            Format::Digits => Ok(()),
        }
    }
}

/// With millions of comments, `write!` would take longer than the lexer.
fn write_all<const N: usize>(out: &mut impl Write, parts: [&str; N]) -> io::Result<()> {
    parts.iter().try_for_each(|part| out.write_all(part.as_bytes()))
}

/// Counts lines through a file. LF, CR LF and a lone CR each end one.
#[derive(Default)]
struct LineCounter {
    counted: u64,
    lines_before: u64,
    line_start: u64,
    /// Just past the last CR.
    after_cr: Option<u64>,
}

impl LineCounter {
    /// The line and the column, both from 1, of a byte of the piece that is not before the last.
    fn advance(&mut self, piece: &MaskedPiece<'_>, index: usize) -> (u64, u64) {
        let text = &piece.text[(self.counted - piece.offset) as usize..index];
        if self.counted == 0 && piece.text.starts_with("\u{feff}".as_bytes()) {
            self.line_start = 3;
        }
        if let Some(last) = memchr::memrchr2(b'\n', b'\r', text) {
            // Counting is much faster than finding each, and most files have no CR.
            let lone_crs =
                memchr::memchr_iter(b'\r', text).filter(|cr| text.get(cr + 1) != Some(&b'\n'));
            let ends = memchr::memchr_iter(b'\n', text).count() + lone_crs.count();
            let was_counted = text[0] == b'\n' && self.after_cr == Some(self.counted);
            self.lines_before += ends as u64 - u64::from(was_counted);
            self.line_start = self.counted + last as u64 + 1;
            self.after_cr = (text[last] == b'\r').then_some(self.line_start);
        }
        self.counted = piece.offset + index as u64;
        (self.lines_before + 1, self.counted - self.line_start + 1)
    }
}
