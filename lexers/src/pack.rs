//! Reading files into batches.

use std::io::{self, Cursor, Read};
use std::iter::{Enumerate, Peekable};

use jibe_kernel::{Buffer, DeviceRef, Result};

use crate::Language;
use crate::batch::{Batch, Extent, MARGIN, Owner, Tiling};
use crate::grammar::Grammar;
use crate::stream::Ending;

/// The mark of UTF-8, which is no part of the program.
pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// A source file to be read.
pub struct Input<'a> {
    /// Its rules.
    pub language: Language,
    /// Its bytes, or why it could not be opened.
    pub reader: io::Result<Box<dyn Read + Send + 'a>>,
}

impl<'a> Input<'a> {
    /// A file that is in memory.
    pub fn from_bytes(language: Language, bytes: &'a [u8]) -> Self {
        Self { language, reader: Ok(Box::new(bytes)) }
    }
}

/// A batch, and what the host keeps of it.
pub(crate) struct Packed {
    pub(crate) batch: Batch,
    /// With the margins.
    pub(crate) text: Vec<u8>,
    /// For each extent.
    pub(crate) endings: Vec<Ending>,
}

impl Packed {
    pub(crate) fn extents_with_bom(&self) -> impl Iterator<Item = &Extent> {
        self.batch.extents.iter().filter(|extent| starts_with_bom(&self.text, extent))
    }
}

fn starts_with_bom(text: &[u8], extent: &Extent) -> bool {
    extent.offset == 0 && text[MARGIN..][extent.bytes.clone()].starts_with(BOM)
}

/// Reads inputs in order, and uploads them a batch at a time.
pub(crate) struct Packer<'a, I: Iterator> {
    device: DeviceRef,
    tile_bytes: usize,
    capacity: usize,
    inputs: Peekable<Enumerate<I>>,
    unfinished: Option<OpenFile<'a>>,
}

struct OpenFile<'a> {
    number: usize,
    language: Language,
    offset: u64,
    reader: io::Result<Box<dyn Read + Send + 'a>>,
    /// The last bytes of the batch before, and those read ahead for its margin.
    history: Vec<u8>,
    read_ahead: Vec<u8>,
}

impl<'a, I: Iterator<Item = Input<'a>>> Packer<'a, I> {
    pub(crate) fn new(device: &DeviceRef, batch_bytes: usize, inputs: I) -> Self {
        let shape = device.shape();
        let tile_bytes = Tiling::of(shape).bytes as usize;
        let most = batch_bytes.min(shape.max_buffer_bytes.saturating_sub(2 * MARGIN));
        let capacity = (most / tile_bytes).max(1) * tile_bytes;
        Self {
            device: device.clone(),
            tile_bytes,
            capacity,
            inputs: inputs.enumerate().peekable(),
            unfinished: None,
        }
    }

    /// The next file, if it can share a batch of this grammar.
    fn next_file(&mut self, grammar: Option<Grammar>) -> Option<OpenFile<'a>> {
        let fits = |(_, input): &(usize, Input<'a>)| {
            grammar.is_none_or(|grammar| grammar == Grammar::of(input.language))
        };
        let (number, Input { language, reader }) = self.inputs.next_if(fits)?;
        Some(OpenFile {
            number,
            language,
            offset: 0,
            reader,
            history: Vec::new(),
            read_ahead: Vec::new(),
        })
    }

    fn pack(&mut self, first: OpenFile<'a>) -> Result<Packed> {
        let grammar = Grammar::of(first.language);
        // Pages that a short input never touches cost nothing.
        let mut text = Vec::with_capacity(self.capacity + 2 * MARGIN);
        text.extend_from_slice(&first.history);
        text.resize(MARGIN, 0);
        let (mut owners, mut extents, mut endings) = (Vec::new(), Vec::new(), Vec::new());
        let mut next = Some(first);
        while let Some(mut file) = next {
            let start = text.len() - MARGIN;
            let result = file.read(&mut text, self.capacity + MARGIN - start);
            let file_end = text.len() - MARGIN;
            let end = file_end.min(self.capacity);
            let has_raw_strings = file.language.has_raw_strings();
            owners.extend((start..end).step_by(self.tile_bytes).map(|tile| Owner {
                file_end: file_end as u32,
                starts_file: file.offset == 0 && tile == start,
                has_raw_strings,
            }));
            extents.push(Extent { file: file.number, offset: file.offset, bytes: start..end });

            if file_end > end {
                let (history, read_ahead) =
                    (text[end..MARGIN + end].to_vec(), text[MARGIN + end..].to_vec());
                let reader = result.and(file.reader);
                self.unfinished = Some(OpenFile {
                    offset: file.offset + (end - start) as u64,
                    reader,
                    history,
                    read_ahead,
                    ..file
                });
                endings.push(Ending::Continues);
                break;
            }
            endings.push(result.and(file.reader).map_or_else(Ending::Failed, |_| Ending::Complete));
            text.resize(MARGIN + owners.len() * self.tile_bytes, 0);
            next = if text.len() < MARGIN + self.capacity {
                self.next_file(Some(grammar))
            } else {
                None
            };
        }

        let length = owners.len() * self.tile_bytes;
        text.resize(length + 2 * MARGIN, 0);
        // The device sees each BOM as blanks.
        let marks = extents.iter().filter(|extent| starts_with_bom(&text, extent));
        let marks: Vec<_> = marks.map(|extent| MARGIN + extent.bytes.start).collect();
        marks.iter().for_each(|&mark| text[mark..][..BOM.len()].fill(b' '));
        let on_device = Buffer::from_bytes(&self.device, &text)?;
        marks.iter().for_each(|&mark| text[mark..][..BOM.len()].copy_from_slice(BOM));

        let (owners, is_continued) =
            (Buffer::from_slice(&self.device, &owners)?, self.unfinished.is_some());
        let batch = Batch {
            text: on_device,
            owners,
            grammar,
            extents,
            length: length as u32,
            is_continued,
        };
        Ok(Packed { batch, text, endings })
    }
}

impl<'a, I: Iterator<Item = Input<'a>>> Iterator for Packer<'a, I> {
    type Item = Result<Packed>;

    fn next(&mut self) -> Option<Result<Packed>> {
        let first = self.unfinished.take().or_else(|| self.next_file(None))?;
        Some(self.pack(first))
    }
}

impl OpenFile<'_> {
    /// Appends up to `limit` bytes.
    fn read(&mut self, text: &mut Vec<u8>, limit: usize) -> io::Result<()> {
        let rest: &mut dyn Read = match &mut self.reader {
            Ok(reader) => reader,
            Err(_) => &mut io::empty(),
        };
        Cursor::new(&self.read_ahead).chain(rest).take(limit as u64).read_to_end(text).map(drop)
    }
}
