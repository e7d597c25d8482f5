//! Integer sums over packed bits.

use core::convert::Infallible;
use core::num::NonZero;

use crate::storage::{Native, Storage, Weight, each, keep_rolled, walk};
use crate::{Arithmetic, Baked, InputError, Packed, Row, Weights};

/// Whether that takes one instruction, as it does from Cortex-M3 up.
const COUNTS_LEADING_ZEROS: bool = cfg!(all(target_arch = "arm", target_has_atomic = "32"));

/// Calls `visit` with the position of each set bit of `word`, lowest first.
#[inline(always)]
pub(crate) fn each_one(mut word: u32, mut visit: impl FnMut(usize)) {
    if COUNTS_LEADING_ZEROS && word != 0 {
        word = word.reverse_bits();
        while let Some(left) = NonZero::new(word) {
            keep_rolled();
            visit(left.leading_zeros() as usize);
            word &= u32::MAX >> 1 >> left.leading_zeros();
        }
    }
    while let Some(left) = NonZero::new(word) {
        keep_rolled();
        visit(left.trailing_zeros() as usize);
        word &= word - 1;
    }
}

/// The same where many bits are set. With no instruction to find them, testing each is quicker.
#[inline(always)]
pub(crate) fn each_one_of_many(word: u32, mut visit: impl FnMut(usize)) {
    if COUNTS_LEADING_ZEROS || !cfg!(target_os = "none") {
        return each_one(word, visit);
    }
    each::<Native<32>>(
        32,
        #[inline(always)]
        |bit| {
            if word >> bit & 1 != 0 {
                visit(bit);
            }
        },
    );
}

/// `start` plus the weights of the set bits. Bits that have no weight are ignored.
#[inline(always)]
pub(crate) fn sum<S: Storage, W: Weight>(start: i32, words: &[u32], weights: &[S::Of<W>]) -> i32 {
    let (whole, last) = weights.as_chunks::<32>();
    let mut sum = start;
    let mut add = |word: u32, weights: &[S::Of<W>]| {
        each_one(
            word,
            #[inline(always)]
            |bit| sum = sum.wrapping_add(S::weight::<W>(weights, bit)),
        );
    };
    let Ok(()) = walk::<S, Infallible>(
        whole.len().min(words.len()),
        COUNTS_LEADING_ZEROS,
        #[inline(always)]
        |index| {
            if let (Some(&word), Some(weights)) = (words.get(index), whole.get(index)) {
                add(word, weights);
            }
            Ok(0)
        },
    );
    if let (Some(&word), [_, ..]) = (words.get(whole.len()), last) {
        add(word, last);
    }
    sum
}

/// A Winnow model on `32 * WORDS` bits, for weights that you bring yourself.
///
/// ```
/// let mut weights = [[0; 32]];
/// weights[0][..3].copy_from_slice(&[8, 1, 4]);
/// let model = infer_core::Winnow::new(weights, 8);
/// assert_eq!(model.sum(&[0b101]), 12);
/// assert!(model.is_positive(&[0b011]));
/// assert!(!model.is_positive(&[0b001]), "a sum equal to the threshold is negative");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Winnow<const WORDS: usize> {
    weights: [[i32; 32]; WORDS],
    threshold: i32,
}

impl<const WORDS: usize> Winnow<WORDS> {
    /// `weights[w][b]` belongs to bit `b` of word `w`. Sums are exact while the weights'
    /// magnitudes add up to less than 2^31, and wrap beyond that.
    pub const fn new(weights: [[i32; 32]; WORDS], threshold: i32) -> Self {
        Self { weights, threshold }
    }

    /// The summed weights of the set bits.
    #[inline(always)]
    pub fn sum(&self, words: &[u32; WORDS]) -> i32 {
        sum::<Native<WORDS>, i32>(0, words, self.weights.as_flattened())
    }

    /// Whether the sum is above the threshold.
    #[inline(always)]
    pub fn is_positive(&self, words: &[u32; WORDS]) -> bool {
        self.sum(words) > self.threshold
    }
}

/// Sums for every pattern of `BITS` neighbouring bits, 1 to 8: flash spent to make dense inputs
/// fast. `LEN` is `32.div_ceil(BITS) << BITS` for each word of input.
#[derive(Debug, Clone)]
pub struct Tables<const BITS: usize, const LEN: usize>([i32; LEN]);

impl<const BITS: usize, const LEN: usize> Tables<BITS, LEN> {
    const PER_WORD: usize = 32usize.div_ceil(BITS);

    /// Builds the tables for a model that has a weight for each of its binary inputs.
    #[expect(clippy::indexing_slicing, reason = "the indices are checked just above")]
    pub const fn new<A: Arithmetic, const UNROLL: usize>(model: &Baked<A, UNROLL>) -> Self {
        let mut sums = [0i32; LEN];
        let mut entry = 0;
        while entry < LEN {
            let (table, pattern) = (entry >> BITS, entry % (1 << BITS));
            // A pattern is its lowest bit plus a smaller pattern, which is already summed.
            if pattern != 0 {
                let bit = table % Self::PER_WORD * BITS + pattern.trailing_zeros() as usize;
                let input = table / Self::PER_WORD * 32 + bit;
                let used = bit < 32 && input < model.features.bits;
                let weight = match model.weights {
                    Weights::Narrow(weights) if used && input < weights.len() => {
                        weights[input] as i32
                    }
                    Weights::Wide(weights) if used && input < weights.len() => weights[input],
                    _ => 0,
                };
                sums[entry] = sums[entry & (entry - 1)].wrapping_add(weight);
            }
            entry += 1;
        }
        Self(sums)
    }

    /// `words` as a row whose bits are summed through these tables.
    #[inline(always)]
    pub fn row<'a>(&'a self, words: &'a [u32]) -> impl Row + 'a {
        Tabled(self, Packed(words))
    }
}

struct Tabled<'a, const BITS: usize, const LEN: usize>(&'a Tables<BITS, LEN>, Packed<'a>);

impl<const BITS: usize, const LEN: usize> Row for Tabled<'_, BITS, LEN> {
    #[inline(always)]
    fn fits(&self, inputs: usize, binary: bool) -> Result<(), InputError> {
        self.1.fits(inputs, binary)
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        self.1.reading(input)
    }

    #[inline(always)]
    fn is_set(&self, input: usize) -> bool {
        self.1.is_set(input)
    }

    #[inline(always)]
    fn bit_sum<S: Storage, W: Weight>(&self, mut sum: i32, _: &[S::Of<W>]) -> i32 {
        let per_word = Tables::<BITS, LEN>::PER_WORD;
        for (word, tables) in self.1.0.iter().zip(self.0.0.chunks_exact(per_word << BITS)) {
            if cfg!(target_arch = "riscv32") {
                // There the compiler would look up every word at once, and spill them to the stack.
                keep_rolled();
            }
            each::<Native<32>>(
                per_word,
                #[inline(always)]
                |table| {
                    let pattern = (word >> (table * BITS)) as usize % (1 << BITS);
                    let entry = tables.get((table << BITS) + pattern);
                    sum = sum.wrapping_add(entry.copied().unwrap_or(0));
                },
            );
        }
        sum
    }
}
