//! vyre-libs' own comment-mask kernel, which is one invocation looping over the bytes.

use anyhow::{Result, anyhow, ensure};
use vyre_libs::parsing::c::preprocess::gpu_comment_strip_mask::gpu_comment_strip_mask;

use crate::measure::Work;
use crate::shader::Harness;

/// lavapipe 22 cuts its loop short after 65,535 bytes.
pub const INPUT_BYTES: usize = 60 << 10;

pub fn kernel<'a>(harness: &'a Harness, text: &[u8]) -> Result<Work<'a>> {
    let lowered = vyre_lower::lower_verified(&gpu_comment_strip_mask(INPUT_BYTES as u32))
        .map_err(|error| anyhow!("{error:?}"))?;
    let spirv = vyre_emit_spirv::emit(&lowered.descriptor).map_err(|error| anyhow!("{error:?}"))?;
    let (input, mask) =
        (harness.upload(&text[..INPUT_BYTES])?, harness.upload(&[0xFF; INPUT_BYTES * 4])?);
    let mut work = harness.dispatch(&spirv, [&input, &mask], [1, 1, 1])?;
    work()?;
    // Its digits are wrong after an escaped quote, so only its reaching the end is checked.
    ensure!(harness.download(&mask)?.iter().all(|&byte| byte <= 2), "vyre's kernel did not finish");
    Ok(work)
}
