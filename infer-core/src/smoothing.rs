//! Steadies named classes over time.

use crate::format::record;
use crate::storage::keep_rolled;

record! {
    /// Keeps a running mean of each class's gap below the best, and changes the class only when
    /// another leads it by a margin. Gaps count 2^−[`Smoothing::GAP_BITS`]ths of a score.
    #[derive(Eq)]
    pub struct Smoothing {
        /// A wider gap counts as this.
        pub cap: u16,
        /// How far another class must lead.
        pub margin: u16,
        /// A mean moves by this many 256ths of its distance from each new gap.
        pub gain: u16,
    }
}

impl Smoothing {
    /// The fraction bits of a gap.
    pub const GAP_BITS: u32 = 10;

    /// Takes each class's gap, and returns the steady class. `words` has one more than there are
    /// classes: the class so far, counted from 1, and each one's mean.
    #[inline(always)]
    pub fn step(self, words: &mut [i32], gap: impl Fn(usize) -> u32) -> u8 {
        let Some((held, means)) = words.split_first_mut() else { return 0 };
        let mut best = (i32::MAX, 0);
        for (class, mean) in means.iter_mut().enumerate() {
            keep_rolled();
            let distance = (gap(class).min(self.cap.into()) as i32).wrapping_sub(*mean);
            *mean = mean.wrapping_add(distance.wrapping_mul(self.gain.into()) >> 8);
            let lead = if class as i32 + 1 == *held { self.margin.into() } else { 0 };
            best = best.min((mean.wrapping_sub(lead), class as u8));
        }
        *held = i32::from(best.1) + 1;
        best.1
    }
}
