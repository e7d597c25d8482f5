//! Sparse integer sums of scaled readings, and ramps on those sums. Named classes and a yes/no
//! model's ramps are both made of it, in either arithmetic.
//!
//! ```text
//! sums:    outputs, and then ramps
//! sources: each input of each scale, and then each ramp
//! ```
//!
//! A source adds to some sums through its edges. An edge is one `i16` weight, whose low bits are
//! also the index of its sum.

use core::convert::Infallible;

use crate::format::{Record, record, table};
use crate::self_test::{Digest, PROBES, noise};
use crate::storage::{Encoded, Native, Storage, keep_rolled, walk};
use crate::{Row, soft};

record! {
    /// Brings some neighbouring inputs into the range of an `i16`.
    #[derive(Eq)]
    pub struct Scale {
        /// A typical reading times 2^`power`, which also stands in for a missing one.
        pub centre: i32,
        /// The first input.
        pub input: u16,
        /// How many of the following inputs share it.
        pub more: u8,
        /// −96 to 124.
        pub power: i8,
    }
}

/// The largest value of a source.
pub(crate) const MOST: i32 = i16::MAX as i32;

/// `value`, held to the range of an `i16`.
#[inline(always)]
pub(crate) fn saturated(value: i32) -> i32 {
    value.clamp(i16::MIN.into(), MOST)
}

impl Scale {
    /// A scale from its fields.
    pub const fn new(input: u16, more: u8, centre: i32, power: i8) -> Self {
        Self { centre, input, more, power }
    }

    /// The inputs that it applies to.
    #[inline(always)]
    pub const fn inputs(self) -> core::ops::Range<usize> {
        self.input as usize..self.input as usize + self.more as usize + 1
    }

    /// `reading * 2^power - centre`, held to an `i16`; 0 for a missing reading.
    #[inline(always)]
    pub fn apply(self, row: &(impl Row + ?Sized), input: usize) -> i32 {
        match row.scaled(input, self.power) {
            Some(scaled) => saturated(scaled.wrapping_sub(self.centre)),
            None => far(row, input),
        }
    }

    /// A reading about `noise / 8` from the centre, once scaled.
    pub(crate) fn probe(self, noise: i16) -> f32 {
        soft::to_f32(self.centre.wrapping_add(i32::from(noise >> 3)), self.power.into())
    }
}

#[inline(always)]
fn far(row: &(impl Row + ?Sized), input: usize) -> i32 {
    core::hint::cold_path();
    let is_negative = match crate::row::short(row, input) {
        Some(reading) => reading < 0,
        None if soft::is_nan(row.reading(input)) => return 0,
        None => row.reading(input).is_sign_negative(),
    };
    if is_negative { i16::MIN.into() } else { MOST }
}

record! {
    /// The counts that start a stored [`Network`].
    pub struct Shape {
        /// The sums that are not ramps.
        pub outputs: u8,
        /// All the sums.
        pub sums: u8,
        /// An output counts units of 2^−`shift`.
        pub shift: u8,
        /// The count of scales.
        pub scales: u16,
        /// The count of sources.
        pub sources: u32,
    }
}

/// A product of a source and an edge drops this many bits.
pub const PRODUCT_SHIFT: u32 = 8;
/// A sum starts at its stored start, shifted left by this.
pub const START_SHIFT: u32 = 8;
/// A ramp's value is its sum, shifted right by this and held between 0 and 32,767.
pub const RAMP_SHIFT: u32 = 7;
/// The largest `shift`.
pub const MAX_SHIFT: u8 = 20;
/// The most sums, unless a model has more classes than this.
pub const SUMS: usize = 64;

/// The most sources, or edges of one source, that become straight-line code.
pub const MOST_UNROLLED: usize = 32;

/// See [the module](self).
pub struct Network<'a, S: Storage> {
    pub(crate) outputs: u8,
    pub(crate) shift: u8,
    pub(crate) scales: &'a [S::Of<Scale>],
    pub(crate) starts: &'a [S::Of<i16>],
    /// How many edges each source has.
    counts: &'a [u8],
    edges: &'a [S::Of<i16>],
}

/// A source, as a walk through the network meets it.
pub(crate) struct Source<'a, S: Storage> {
    /// The input that it scales, or else the index of its sum.
    pub origin: Result<usize, usize>,
    pub value: i32,
    pub edges: &'a [S::Of<i16>],
}

/// The edges of the sources that a walk has yet to meet.
struct Fans<'a, S: Storage> {
    counts: &'a [u8],
    edges: &'a [S::Of<i16>],
}

impl<'a, S: Storage> Fans<'a, S> {
    #[inline(always)]
    fn next(&mut self) -> &'a [S::Of<i16>] {
        let count = self.counts.split_off_first().map_or(0, |&count| count.into());
        self.edges.split_off(..count).unwrap_or(&[])
    }
}

impl<'a, S: Storage> Network<'a, S> {
    /// Of a model that has none.
    pub const NONE: Self = Self::new(0, 0, &[], &[], &[], &[]);

    /// A network with a start for each sum, and a count of edges for each source.
    pub const fn new(
        outputs: u8,
        shift: u8,
        scales: &'a [S::Of<Scale>],
        starts: &'a [S::Of<i16>],
        counts: &'a [u8],
        edges: &'a [S::Of<i16>],
    ) -> Self {
        Self { outputs, shift, scales, starts, counts, edges }
    }

    /// The bits of an edge that are the index of its sum.
    #[inline(always)]
    fn mask(&self) -> usize {
        self.starts.len().next_power_of_two() - 1
    }

    #[inline(always)]
    fn ramps(&self) -> usize {
        self.starts.len().saturating_sub(self.outputs.into())
    }

    /// Whether it is compiled to straight-line code. The compiler cannot fold constants through
    /// the loop of a scale that inputs share.
    #[inline(always)]
    fn is_unrolled(&self) -> bool {
        let (sources, edges) = (self.counts.len(), self.edges.len());
        let is_small = S::UNROLL > 0 && edges <= S::UNROLL && sources <= MOST_UNROLLED;
        is_small && self.scales.len() + self.ramps() == sources
    }

    /// Calls `visit` on every index below `len`.
    #[inline(always)]
    fn each<const STEPS: usize>(&self, len: usize, mut visit: impl FnMut(usize)) {
        let Ok(()) = walk::<Native<STEPS>, Infallible>(
            len,
            self.is_unrolled(),
            #[inline(always)]
            |index| {
                visit(index);
                Ok(0)
            },
        );
    }

    /// Calls `add` with each edge's sum, and what `value` adds to it.
    #[inline(always)]
    fn spread(&self, value: i32, edges: &[S::Of<i16>], mut add: impl FnMut(usize, i32)) {
        let mask = self.mask();
        self.each::<MOST_UNROLLED>(
            edges.len(),
            #[inline(always)]
            |index| {
                let edge = S::weight::<i16>(edges, index);
                add(edge as usize & mask, (value * edge) >> PRODUCT_SHIFT);
            },
        );
    }

    /// Adds what `value` gives through these edges.
    #[inline(always)]
    pub(crate) fn feed(&self, value: i32, edges: &[S::Of<i16>], sums: &mut [i32]) {
        self.spread(
            value,
            edges,
            #[inline(always)]
            |index, part| {
                if let Some(sum) = sums.get_mut(index) {
                    *sum = sum.wrapping_add(part);
                }
            },
        );
    }

    /// Works out the sums, and shows `visit` each source on the way.
    #[inline(always)]
    pub(crate) fn walk(
        &self,
        scaled: impl Fn(Scale, usize) -> i32,
        sums: &mut [i32],
        mut visit: impl FnMut(Source<'a, S>),
    ) {
        for (sum, start) in sums.iter_mut().zip(self.starts) {
            if !self.is_unrolled() {
                keep_rolled();
            }
            *sum = i32::from(S::read::<i16>(start)) << START_SHIFT;
        }
        let mut fans = Fans::<S> { counts: self.counts, edges: self.edges };
        self.each::<MOST_UNROLLED>(
            self.scales.len(),
            #[inline(always)]
            |index| {
                let Some(scale) = S::get::<Scale>(self.scales, index) else { return };
                self.each::<1>(
                    scale.inputs().len(),
                    #[inline(always)]
                    |at| {
                        let (input, edges) = (scale.inputs().start + at, fans.next());
                        let value = if edges.is_empty() { 0 } else { scaled(scale, input) };
                        if self.is_unrolled() || value != 0 {
                            self.feed(value, edges, sums);
                        }
                        visit(Source { origin: Ok(input), value, edges });
                    },
                );
            },
        );
        self.each::<MOST_UNROLLED>(
            self.ramps(),
            #[inline(always)]
            |index| {
                let (ramp, edges) = (usize::from(self.outputs) + index, fans.next());
                let value = sums.get(ramp).map_or(0, |sum| (sum >> RAMP_SHIFT).clamp(0, MOST));
                if value != 0 {
                    self.feed(value, edges, sums);
                }
                visit(Source { origin: Err(ramp), value, edges });
            },
        );
    }

    /// Works out the sums for a row that has been checked.
    #[inline(always)]
    pub(crate) fn sum(&self, row: &(impl Row + ?Sized), sums: &mut [i32]) {
        self.walk(
            #[inline(always)]
            |scale, input| scale.apply(row, input),
            sums,
            |_| (),
        );
    }

    /// What `value` adds to the sum `target` through these edges.
    pub(crate) fn part(&self, value: i32, edges: &[S::Of<i16>], target: usize) -> i32 {
        let mut found = 0;
        self.spread(value, edges, |index, part| found = if index == target { part } else { found });
        found
    }

    /// Calls `visit` with each source's number, its input, its value and its edges. A ramp's
    /// input is the one that adds most to it in this row.
    #[inline(never)]
    pub(crate) fn explain<const N: usize>(
        &self,
        scaled: &dyn Fn(Scale, usize) -> i32,
        visit: &mut dyn FnMut(usize, usize, Source<'a, S>),
    ) {
        let (mut strongest, mut number) = ([(i32::MIN, 0u16); N], 0);
        self.walk(scaled, &mut [0; N], |source| {
            let input = match source.origin {
                Err(ramp) => strongest.get(ramp).map_or(0, |best| best.1.into()),
                Ok(input) => {
                    self.spread(source.value, source.edges, |index, part| {
                        strongest
                            .get_mut(index)
                            .into_iter()
                            .for_each(|best| *best = (*best).max((part, input as u16)));
                    });
                    input
                }
            };
            visit(number, input, source);
            number += 1;
        });
    }
}

impl<'a> Network<'a, Encoded> {
    /// The network in a section's payload, which is empty for none. Any that parses is safe to run.
    #[inline(never)]
    pub fn parse(payload: &'a [u8]) -> Option<Self> {
        let Some((shape, rest)) = payload.split_first_chunk() else {
            return payload.is_empty().then_some(Self::NONE);
        };
        let Shape { outputs, sums, shift, scales, sources } = Shape::decode(shape);
        let (scales, rest) =
            rest.split_at_checked(usize::from(scales).checked_mul(Scale::BYTES)?)?;
        let (starts, rest) = rest.split_at_checked(usize::from(sums) * i16::BYTES)?;
        let (counts, edges) = rest.split_at_checked(sources.try_into().ok()?)?;
        let (scales, starts) = (Scale::split(scales).0, i16::split(starts).0);
        let network = Self::new(outputs, shift, scales, starts, counts, table::<i16>(edges)?);
        ((1..=sums).contains(&outputs) && shift <= MAX_SHIFT).then_some(network)
    }

    /// What `finish` makes of the first output and the `shift` of a payload with at most [`SUMS`]
    /// sums. One copy serves every caller.
    #[inline(never)]
    pub(crate) fn first_output(
        payload: &[u8],
        scaled: &dyn Fn(Scale, usize) -> i32,
        finish: fn(i32, u8) -> i32,
    ) -> i32 {
        let Some(network) = Network::parse(payload) else { return 0 };
        let mut sums = [0; SUMS];
        network.walk(scaled, &mut sums, |_| ());
        finish(sums[0], network.shift)
    }

    /// A checksum of a payload's first output for probe rows; 0 for no network.
    pub(crate) fn digest(payload: &[u8]) -> u32 {
        let mut digest = Digest::new();
        for number in (0..PROBES).take_while(|_| !payload.is_empty()) {
            keep_rolled();
            let probe = |scale: Scale, input: usize| {
                let reading = scale.probe(noise(input as u32 * PROBES + number) as i16);
                scale.apply([reading].as_slice(), 0)
            };
            digest.add(Self::first_output(payload, &probe, |output, _| output) as u32);
        }
        digest.finish()
    }
}

impl<S: Storage> Clone for Network<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage> Copy for Network<'_, S> {}
