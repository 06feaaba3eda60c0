//! `jibe mask` and `jibe strip`.

use std::io::Write;

use jibe::lexers::{CommentLexer, Ending, Piece};

use crate::arguments::{Format, Input};
use crate::report::Report;
use crate::sources::{self, SourceFile};
use crate::terminal::{Diagnostics, SourceWriter, shown, stdout};
use crate::{Stop, devices};

pub fn mask(input: &Input, format: Format, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let (files, lexer) = prepare(input, diagnostics)?;
    let mut report = Report::new(format, stdout());
    lexer.mask_each(files.iter().map(SourceFile::open), |piece| {
        let file = &files[piece.file];
        let was_unreadable =
            piece.offset == 0 && piece.text.is_empty() && matches!(piece.ending, Ending::Failed(_));
        // Digits have no names, so each file needs its line.
        if !was_unreadable || matches!(format, Format::Digits) {
            report.piece(file, &piece)?;
        }
        account_for(file, &piece, diagnostics);
        Ok::<_, Stop>(())
    })?;
    Ok(report.finish()?)
}

pub fn strip(input: &Input, diagnostics: &mut Diagnostics) -> Result<(), Stop> {
    let (files, lexer) = prepare(input, diagnostics)?;
    let (mut out, writer) = (stdout(), SourceWriter::for_stdout());
    let mut is_mid_line = false;
    lexer.strip_each(files.iter().map(SourceFile::open), |piece| {
        if let Some(last) = piece.output.last() {
            // The last line of one file must not run into the first of the next.
            if piece.offset == 0 && is_mid_line {
                writeln!(out)?;
            }
            is_mid_line = *last != b'\n';
        }
        writer.write(&mut out, piece.output)?;
        account_for(&files[piece.file], &piece, diagnostics);
        Ok::<_, Stop>(())
    })?;
    Ok(out.flush()?)
}

fn prepare(
    input: &Input,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<SourceFile>, CommentLexer), Stop> {
    let files = sources::find(input, diagnostics);
    let total = files.iter().map(|file| file.size).sum();
    diagnostics.expect_bytes(total);
    let lexer = CommentLexer::new(&devices::open(input, total, diagnostics)?);
    Ok((files, lexer))
}

fn account_for<T>(file: &SourceFile, piece: &Piece<'_, T>, diagnostics: &mut Diagnostics) {
    diagnostics.advance(piece.text.len());
    if let Ending::Failed(error) = &piece.ending {
        diagnostics.error(format_args!("{}: {error}", shown(&file.path)));
    }
}
