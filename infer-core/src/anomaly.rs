//! Anomalies: how far a row lies from the nearest of some normal ones.

use crate::format::{Record, Sections, Stage, record, tag};
use crate::sealed::Sealed;
use crate::self_test::{self, Probe};
use crate::storage::{Encoded, Storage, keep_rolled};
use crate::{
    Classifier, Features, InputError, Level, LoadError, Outcome, Reason, Row, Scale, soft,
};

/// The most centres.
pub const CENTRES: usize = 64;
/// A place on an axis counts 2^−this of a standard deviation.
pub const PLACE_BITS: u32 = 4;
/// A scaled reading times its gain drops this many bits to be a place.
pub const GAIN_SHIFT: u32 = 12;
/// The distance between two levels of a category.
pub const LEVEL_DISTANCE: i32 = 2 << PLACE_BITS;
/// The highest distance.
const MOST_DISTANCE: i32 = 1 << 24;

record! {
    /// Gives one input's place.
    #[derive(Eq)]
    pub struct Axis {
        /// As a [`Scale`]'s.
        pub centre: i32,
        /// A scaled reading that is further than this from the centre is an anomaly by itself.
        pub reach: u16,
        /// As a [`Scale`]'s.
        pub power: i8,
        /// 0 for a category, whose place is the low byte of its level.
        pub gain: u8,
    }
}

impl Axis {
    const fn scale(self) -> Scale {
        Scale::new(0, 0, self.centre, self.power)
    }

    /// An input's place, and whether it is out of reach.
    #[inline(always)]
    pub fn place(self, row: &(impl Row + ?Sized), input: usize) -> (i32, bool) {
        let scaled = self.scale().apply(row, input);
        let place = match self.gain {
            0 => (scaled as i8).into(),
            gain => (scaled * i32::from(gain) + (1 << (GAIN_SHIFT - 1))) >> GAIN_SHIFT,
        };
        (place, scaled.unsigned_abs() > self.reach.into())
    }

    /// The distance from a place to a centre's.
    #[inline(always)]
    pub fn distance(self, place: i32, centre: i8) -> i32 {
        let apart = (place - i32::from(centre)).abs();
        if self.gain == 0 { apart.min(1) * LEVEL_DISTANCE } else { apart }
    }
}

/// An anomaly model with up to `MOST` centres.
pub struct Centres<'a, S: Storage, const MOST: usize = CENTRES> {
    /// The inputs.
    pub features: Features<'a, S>,
    threshold: i32,
    count: usize,
    axes: &'a [S::Of<Axis>],
    /// Input after input, each centre's place as an `i8`.
    places: &'a [u8],
}

/// An anomaly model's answer for one row. Its methods use only integer instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct AnomalyVerdict {
    distance: i32,
    nearest: u8,
    anomaly: bool,
}

impl AnomalyVerdict {
    /// Whether the score is above the model's threshold.
    #[inline]
    pub const fn is_anomaly(self) -> bool {
        self.anomaly
    }

    /// 1 for an anomaly, and 0 for normal.
    #[inline]
    pub const fn index(self) -> usize {
        self.anomaly as usize
    }

    /// The standard deviations from the nearest normal row, summed over the inputs.
    #[inline]
    pub const fn score(self) -> f32 {
        soft::to_f32(self.distance, PLACE_BITS as i32)
    }
}

impl Outcome for AnomalyVerdict {
    /// It has no probability, and gives 0 for one.
    #[inline]
    fn parts(self) -> (bool, f32, f32) {
        (self.anomaly, self.score(), 0.0)
    }

    #[inline]
    fn score(self) -> f32 {
        self.score()
    }
}

impl Level for AnomalyVerdict {
    #[inline(always)]
    fn level(self) -> i32 {
        self.distance.min(i16::MAX.into()) << (18 - PLACE_BITS)
    }
}

impl<'a, S: Storage, const MOST: usize> Centres<'a, S, MOST> {
    /// `count` centres, with an axis for each input. A distance above `threshold` is an anomaly.
    pub const fn new(
        features: Features<'a, S>,
        threshold: i32,
        count: usize,
        axes: &'a [S::Of<Axis>],
        places: &'a [u8],
    ) -> Self {
        Self { features, threshold, count, axes, places }
    }

    /// Calls `visit` with each input, its axis, its place, what it adds for being out of reach,
    /// and the centres' places.
    #[inline(always)]
    fn each_input(
        &self,
        row: &(impl Row + ?Sized),
        mut visit: impl FnMut(usize, Axis, i32, i32, &[u8]),
    ) {
        let mut rest = self.places;
        for (input, axis) in self.axes.iter().map(S::read::<Axis>).enumerate() {
            keep_rolled();
            let (place, is_far) = axis.place(row, input);
            let penalty = if is_far { self.threshold.clamp(0, MOST_DISTANCE) + 1 } else { 0 };
            visit(input, axis, place, penalty, rest.split_off(..self.count).unwrap_or(&[]));
        }
    }
}

impl<S: Storage, const MOST: usize> Sealed for Centres<'_, S, MOST> {}

impl<S: Storage, const MOST: usize> Classifier for Centres<'_, S, MOST> {
    type Verdict = AnomalyVerdict;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<AnomalyVerdict, InputError> {
        row.fits(self.features.inputs, self.features.binary)?;
        self.features.check(row)?;
        let (mut distances, mut penalties) = ([0; MOST], 0);
        self.each_input(row, |_, axis, place, penalty, centres| {
            penalties = MOST_DISTANCE.min(penalties + penalty);
            for (distance, &centre) in distances.iter_mut().zip(centres) {
                *distance += axis.distance(place, centre as i8);
            }
        });
        let all = distances.iter().copied().zip(0..).take(self.count).inspect(|_| keep_rolled());
        let (least, nearest) = all.min().unwrap_or((0, 0u16));
        let distance = MOST_DISTANCE.min(least + penalties);
        Ok(AnomalyVerdict { distance, nearest: nearest as u8, anomaly: distance > self.threshold })
    }

    /// Each input is a term, whose part is its distance from the nearest centre.
    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        let nearest = usize::from(self.classify(row)?.nearest);
        self.each_input(row, |input, axis, place, penalty, centres| {
            let distance =
                centres.get(nearest).map_or(0, |&centre| axis.distance(place, centre as i8));
            offer(Reason::new(input, input, soft::to_f32(distance + penalty, PLACE_BITS as i32)));
        });
        Ok(())
    }
}

impl<'a> Stage<'a> for Centres<'a, Encoded> {
    const TAGS: u32 = 1 << tag::HEAD | 1 << tag::OPTIONAL | 1 << tag::CENTRES;

    fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        let (&count, rest) =
            sections.payload(tag::CENTRES).split_first().ok_or(LoadError::WrongType)?;
        let view = || {
            let (head, count) = (&sections.head, usize::from(count));
            let features = Features::view(head, 0, |tag| sections.payload(tag))?;
            let (axes, places) =
                rest.split_at_checked(features.inputs.checked_mul(Axis::BYTES)?)?;
            let is_whole = Some(places.len()) == features.inputs.checked_mul(count);
            let model =
                Self::new(features, head.threshold as i32, count, Axis::split(axes).0, places);
            (features.is_sound() && is_whole && (1..=CENTRES).contains(&count)).then_some(model)
        };
        view().ok_or(LoadError::Malformed)
    }

    fn digest(&self) -> u32 {
        let typical = |input: usize, noise: i16| {
            Some(Axis::decode(self.axes.get(input)?).scale().probe(noise >> 3))
        };
        self_test::digest_of(self, |number| Probe {
            features: &self.features,
            typical: &typical,
            number,
        })
    }
}

impl<S: Storage, const MOST: usize> Clone for Centres<'_, S, MOST> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage, const MOST: usize> Copy for Centres<'_, S, MOST> {}

impl<S: Storage, const MOST: usize> core::fmt::Debug for Centres<'_, S, MOST> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Centres").field("inputs", &self.features.inputs).finish_non_exhaustive()
    }
}
