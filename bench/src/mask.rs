//! The comment mask through the library.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use jibe::lexers::{Batch, CommentLexer, DeviceMask, Input, Language, Mask, oracle};
use rayon::prelude::*;

use crate::measure::{Work, best_times, heading, speed_row, time_row};
use crate::shader::Harness;
use crate::{copy, inputs};

const LANGUAGES: [Language; 3] = [Language::C, Language::Cpp, Language::Vyre];

/// The copy shader gets at most this much, which fits one buffer of any GPU.
const MOST_COPIED: usize = 1 << 30;

/// More text is cut into files of this size, which the slow oracle can check side by side.
const LARGE_FILE: usize = 256 << 20;

pub fn on_device(headers: &Path, size: usize) -> Result<()> {
    let device = jibe::vulkan::open(&Default::default())?;
    let (lexer, harness) = (CommentLexer::new(&device), Harness::new(device.name())?);
    let files = inputs::headers(headers, size)?;
    let text = files.concat();
    let delimiters =
        oracle::dense_delimiters(&mut fastrand::Rng::with_seed(1), size.min(LARGE_FILE));
    let separate = Vec::from_iter(files.iter().map(Vec::as_slice));
    let joined = Vec::from_iter(text.chunks(LARGE_FILE));
    let dense = Vec::from_iter(joined.iter().map(|file| &delimiters[..file.len()]));

    let copied = size.min(MOST_COPIED).min(device.shape().max_buffer_bytes >> 20 << 20);
    let (copy, copy_shape) = copy::fastest(&harness, &text[..copied])?;
    heading(&format!("{} MiB on {}; the copy is {copy_shape}", size >> 20, device.name()));
    let peers = [
        (("copy shader", copied), copy),
        #[cfg(feature = "vyre")]
        (("vyre-libs' kernel", crate::vyre::INPUT_BYTES), crate::vyre::kernel(&harness, &text)?),
    ];
    let (peers, mut works): (Vec<_>, Vec<_>) = peers.into_iter().unzip();

    let (lexer, device, from_host) = (&lexer, &device, joined[0]);
    for language in LANGUAGES {
        works.truncate(peers.len());
        for files in [&joined, &separate, &dense] {
            let batches = checked_upload(lexer, language, files)?;
            works.push(Box::new(move || {
                Ok(lexer.mask_on_device(&batches).and_then(|_masks| device.finish())?)
            }));
        }
        works.push(Box::new(move || stream(lexer, language, from_host)));
        let sizes =
            peers.iter().map(|&(_, bytes)| bytes).chain([size, size, size, from_host.len()]);
        let speeds: Vec<_> = sizes
            .zip(best_times(&mut works)?)
            .map(|(bytes, seconds)| bytes as f64 / seconds)
            .collect();
        let (of_peers, &[real, separate, dense, end_to_end]) =
            speeds.split_last_chunk().expect("four were added");

        let rivals = if language == Language::Vyre { peers.len() } else { 1 };
        for (&(peer, _), &speed) in peers.iter().zip(of_peers).take(rivals) {
            speed_row(&format!("{language}, headers joined"), real, peer, speed);
        }
        speed_row(
            &format!("{language}, {} headers", files.len()),
            separate,
            peers[0].0,
            of_peers[0],
        );
        speed_row(&format!("{language}, dense delimiters"), dense, "Jibe on headers", real);
        speed_row(
            &format!("{language}, from host to host"),
            end_to_end,
            "Jibe on the device",
            real,
        );
    }
    Ok(())
}

/// Uploads files, and makes sure that what will be timed gives the oracle's result.
fn checked_upload(lexer: &CommentLexer, language: Language, files: &[&[u8]]) -> Result<Vec<Batch>> {
    let batches = lexer.upload(files.iter().map(|&file| (language, file)))?;
    let masks = lexer.mask_on_device(&batches)?;
    let masks = masks.iter().map(DeviceMask::download).collect::<Result<Vec<_>, _>>()?;
    let mut pieces = vec![Vec::new(); files.len()];
    for (batch, mask) in batches.iter().zip(&masks) {
        batch.extents().iter().for_each(|extent| pieces[extent.file].push(mask.of_extent(extent)));
    }
    let is_right = |(file, pieces): (&&[u8], Vec<Mask<&[u8]>>)| {
        let digits = Vec::from_iter(pieces.iter().map(Mask::to_vec::<u8>));
        digits.concat() == oracle::mask(language, file)
    };
    ensure!(files.par_iter().zip(pieces).all(is_right), "a mask is wrong");
    Ok(batches)
}

fn stream(lexer: &CommentLexer, language: Language, file: &[u8]) -> Result<()> {
    lexer.mask_each([Input::from_bytes(language, file)], |piece| {
        black_box(piece.output);
        Ok(())
    })
}

pub fn from_host(headers: &Path) -> Result<()> {
    let device = jibe::DeviceRequest::default().open()?;
    let lexer = CommentLexer::new(&device);
    heading(&format!("Library calls on C++ headers, on {}", device.name()));
    for kib in [4, 1 << 10, 16 << 10, 160 << 10] {
        let text = inputs::headers(headers, kib << 10)?.concat();
        let mut works = [
            work(|| lexer.mask(Language::Cpp, &text)),
            work(|| Ok(oracle::comments(Language::Cpp, &text))),
            work(|| lexer.strip(Language::Cpp, &text)),
            work(|| Ok(oracle::strip(Language::Cpp, &text))),
        ];
        for (call, seconds) in ["mask", "strip"].into_iter().zip(best_times(&mut works)?.chunks(2))
        {
            time_row(&format!("`{call}`, {kib} KiB"), seconds[0], "scalar oracle", seconds[1]);
        }
    }
    Ok(())
}

fn work<'a, T>(call: impl Fn() -> jibe::kernel::Result<T> + 'a) -> Work<'a> {
    Box::new(move || Ok(call().map(|result| drop(black_box(result)))?))
}
