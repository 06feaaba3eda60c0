//! Lexing any amount of text in bounded memory.
//!
//! The work is a chain of iterators over batches: pack and upload, lex, download. With a thread
//! for each link, reading and copying overlap the kernels.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::sync_channel;
use std::thread::Scope;

use jibe_kernel::Result;

use crate::batch::{Batch, MARGIN};
use crate::pack::Packed;
use crate::stages::{Draft, Resume};
use crate::{CommentLexer, DeviceMask, Extent};

/// A file, or the next part of one, with what the lexer made of it. Every input has at least one
/// piece, and they come in order.
pub struct Piece<'a, Output> {
    /// The number of the file among the inputs.
    pub file: usize,
    /// Where in the file this part starts.
    pub offset: u64,
    /// Its bytes.
    pub text: &'a [u8],
    /// Its mask, or its bytes without comments.
    pub output: Output,
    /// What comes after it.
    pub ending: Ending,
}

/// What comes after a [`Piece`].
#[derive(Debug)]
pub enum Ending {
    /// More of the same file.
    Continues,
    /// The end of the file.
    Complete,
    /// The rest of the file could not be read.
    Failed(io::Error),
}

impl Packed {
    /// Gives `sink` each piece, with the `output` of its extent.
    pub(crate) fn deliver<Output, E>(
        self,
        output: impl Fn(&Extent) -> Output,
        mut sink: impl FnMut(Piece<'_, Output>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.batch.extents.iter().zip(self.endings).try_for_each(|(extent, ending)| {
            let text = &self.text[MARGIN..][extent.bytes.clone()];
            sink(Piece {
                file: extent.file,
                offset: extent.offset,
                text,
                output: output(extent),
                ending,
            })
        })
    }
}

impl AsRef<Batch> for Packed {
    fn as_ref(&self) -> &Batch {
        &self.batch
    }
}

impl AsRef<Batch> for Batch {
    fn as_ref(&self) -> &Batch {
        self
    }
}

/// The masks of consecutive batches.
///
/// A batch that ends in a slash waits until a later one shows whether that opens a comment. Only a
/// run of splices as long as a batch makes more than one wait.
pub(crate) struct Masks<'a, B, I> {
    lexer: &'a CommentLexer,
    batches: I,
    resume: Resume,
    waiting: Vec<(B, Draft)>,
    ready: VecDeque<(B, DeviceMask)>,
}

impl<'a, B: AsRef<Batch>, I: Iterator<Item = Result<B>>> Masks<'a, B, I> {
    pub(crate) fn new(lexer: &'a CommentLexer, batches: I) -> Self {
        Self {
            lexer,
            batches,
            resume: Resume::default(),
            waiting: Vec::new(),
            ready: VecDeque::new(),
        }
    }

    fn advance(&mut self) -> Result<Option<(B, DeviceMask)>> {
        while self.ready.is_empty() {
            let Some(batch) = self.batches.next().transpose()? else {
                self.release(false)?;
                break;
            };
            let draft = self
                .lexer
                .stages(batch.as_ref().grammar)
                .draft(batch.as_ref(), &mut self.resume)?;
            if !self.waiting.is_empty() {
                let opening = draft.opening()?;
                if opening.opens_comment || !opening.is_silent {
                    self.release(opening.opens_comment)?;
                }
            }
            let must_wait = draft.ends_with_slash;
            self.waiting.push((batch, draft));
            if !must_wait {
                self.release(false)?;
            }
        }
        Ok(self.ready.pop_front())
    }

    fn release(&mut self, next_opens_comment: bool) -> Result<()> {
        for (batch, draft) in self.waiting.drain(..) {
            let mask = self.lexer.stages(batch.as_ref().grammar).complete(
                batch.as_ref(),
                draft,
                next_opens_comment,
            )?;
            self.ready.push_back((batch, mask));
        }
        Ok(())
    }
}

impl<B: AsRef<Batch>, I: Iterator<Item = Result<B>>> Iterator for Masks<'_, B, I> {
    type Item = Result<(B, DeviceMask)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}

/// Runs an iterator on a thread of its own, up to `lead` items ahead. It stops after an error, or once the
/// result is dropped.
pub(crate) fn ahead<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    lead: usize,
    items: impl Iterator<Item = Result<T>> + Send + 'scope,
) -> impl Iterator<Item = Result<T>> + Send + 'scope {
    let (sender, receiver) = sync_channel(lead - 1);
    scope.spawn(move || {
        for item in items {
            let has_failed = item.is_err();
            if sender.send(item).is_err() || has_failed {
                break;
            }
        }
    });
    receiver.into_iter()
}
