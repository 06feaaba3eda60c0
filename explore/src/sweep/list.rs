//! Finding the inputs of one row. The device marks them, with a bit for each index.

use std::ops::{ControlFlow, Range};

use jibe_kernel::*;
use jibe_passes::lower::{Lowered, Outcome};
use num_bigint::BigUint;

use super::evaluate::{call, kernel_for};
use super::pace::{Pacer, Slice};
use super::space::{Space, WINDOW_BITS};
use super::{Error, Options, Row};

/// The marks of a launch take an eighth as many bytes.
const MAX_COUNT: u32 = 1 << 26;

pub(super) fn list(
    lowered: &Lowered,
    space: &Space,
    row: &Row<Outcome>,
    device: &DeviceRef,
    options: &Options<'_>,
    mut found: impl FnMut(BigUint) -> ControlFlow<()>,
) -> Result<Option<Range<BigUint>>, Error> {
    let (wanted, spreader, group_size) =
        (row.key.clone(), space.spreader(), device.shape().group_size);
    let mark = move |(start, count, base, marks): (Val<u32>, Val<u32>, In<u32>, Out<u32>)| {
        let offset = group_id() * group_size + local_id();
        when(offset.lt(count), || {
            let result = call(&spreader.from(base)(start + offset), wanted.len());
            let matches = result.iter().zip(&wanted).map(|(word, &wanted)| word.eq(wanted));
            when(matches.fold(Val::from(true), |all, one| all & one), || {
                marks.atomic(Atomic::Or, offset >> 5, Val::from(1u32) << (offset & 31));
            });
        });
    };
    let kernel = kernel_for(lowered, device, "mark", mark);

    // The sweep that gave the row has covered these inputs in time.
    let options = Options { time_limit: std::time::Duration::MAX, ..options.clone() };
    let (mut pacer, mut left) = (Pacer::new(space, &options, lowered, MAX_COUNT), row.count);
    while let Some(window) = pacer.window() {
        let base = Buffer::from_slice(device, &space.base(&window))?;
        let (start, marks) = pacer.step(|Slice { start, count }| {
            let mut marks = Buffer::zeroed(device, count.div_ceil(32))?;
            kernel.launch(count.div_ceil(group_size), (start, count, &base, &mut marks))?;
            Ok(((window << WINDOW_BITS) + start, marks.to_vec()?))
        })?;
        for (first, word) in (0u32..).step_by(32).zip(marks).filter(|&(_, word)| word != 0) {
            for bit in (0..32).filter(|bit| word >> bit & 1 == 1) {
                left = left.saturating_sub(1);
                if found(space.input(&(&start + first + bit as u32))).is_break() || left == 0 {
                    return Ok(None);
                }
            }
        }
    }
    Ok(space.split_at(&pacer.next).1)
}
