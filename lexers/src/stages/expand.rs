//! A mask at a byte or a word for each byte of text.

use jibe_kernel::*;

use crate::DeviceMask;

pub(crate) struct Expand {
    /// How many digits go in a word of the result.
    digits_per_word: u32,
    map: Map<(In<[u32; 2]>, Out<u32>)>,
}

impl Expand {
    pub(crate) fn new(device: &DeviceRef, digits_per_word: u32) -> Self {
        let expand = move |index: Val<u32>, (mask, digits): (In<[u32; 2]>, Out<u32>)| {
            let position = index * digits_per_word;
            let [inside, starts] =
                mask.load(position >> 5).parts().map(|bits| bits >> (position & 31));
            let digit = |lane: u32| (((inside >> lane) & 1) + ((starts >> lane) & 1)) << (lane * 8);
            digits
                .store(index, (1..digits_per_word).fold(digit(0), |word, lane| word | digit(lane)));
        };
        Self { digits_per_word, map: Map::new(device, "expand", expand) }
    }

    pub(crate) fn run(&self, mask: &DeviceMask) -> Result<Buffer<u32>> {
        let mut digits = Buffer::undefined(
            self.map.device(),
            mask.0.len().saturating_mul(32 / self.digits_per_word),
        )?;
        self.map.run(digits.len(), (&mask.0, &mut digits))?;
        Ok(digits)
    }
}
