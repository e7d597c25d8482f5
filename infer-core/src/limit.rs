//! Wild readings: a code such as −999 counts as missing, and a glitch as the limit that it passed.

use crate::format::{self, Record, Sections, Stage, record, tag};
use crate::sealed::Sealed;
use crate::self_test::Digest;
use crate::storage::{Encoded, Storage, keep_rolled};
use crate::{InputError, LoadError, Row, Test, soft};

record! {
    /// Replaces the finite readings that pass a test.
    pub struct Limit {
        input: u16,
        more: u8,
        test: u8,
        cut: f32,
    }
}

impl Limit {
    /// On `input` and the `more` that follow it: with [`Test::Is`], a reading of `cut` becomes
    /// missing; with [`Test::Above`] or [`Test::AtMost`], one beyond `cut` becomes `cut`.
    pub const fn new(input: u16, more: u8, test: Test, cut: f32) -> Self {
        Self { input, more, test: test as u8, cut }
    }

    /// The inputs that it applies to.
    #[inline(always)]
    pub const fn inputs(self) -> core::ops::RangeInclusive<usize> {
        self.input as usize..=self.input as usize + self.more as usize
    }

    /// The comparison.
    #[inline(always)]
    pub const fn test(self) -> Test {
        match self.test {
            test if test == Test::Is as u8 => Test::Is,
            test if test == Test::Above as u8 => Test::Above,
            _ => Test::AtMost,
        }
    }

    /// The code, or the limit.
    pub const fn cut(self) -> f32 {
        self.cut
    }

    /// What `reading` counts as.
    #[inline(always)]
    pub const fn apply(self, reading: f32) -> f32 {
        let (rank, cut) = (soft::rank(reading), soft::rank(self.cut));
        match self.test() {
            Test::Is if rank == cut => f32::NAN,
            Test::Above if rank > cut && soft::is_finite(reading) => self.cut,
            Test::AtMost if rank < cut && soft::is_finite(reading) => self.cut,
            _ => reading,
        }
    }
}

/// A model's limits, which most models lack.
pub struct Limits<'a, S: Storage>(pub(crate) &'a [S::Of<Limit>]);

impl<'a, S: Storage> Limits<'a, S> {
    /// Limits that apply in this order.
    pub const fn new(limits: &'a [S::Of<Limit>]) -> Self {
        Self(limits)
    }

    /// `row` with its wild readings replaced.
    #[inline(always)]
    pub fn on<R: Row + ?Sized>(self, row: &'a R) -> impl Row + 'a
    where
        S: 'a,
    {
        // A loaded model looks once, so that an ordinary row pays nothing more for each reading.
        let is_needed =
            S::IS_CONSTANT || !self.0.is_empty() && any_applies::<S>(self.0, &|at| row.reading(at));
        Tamed::<S, R> { limits: if is_needed { self.0 } else { &[] }, row }
    }
}

#[inline(never)]
fn any_applies<S: Storage>(limits: &[S::Of<Limit>], reading: &dyn Fn(usize) -> f32) -> bool {
    for limit in limits {
        let (mut input, last) = S::read::<Limit>(limit).inputs().into_inner();
        while input <= last {
            keep_rolled();
            let x = reading(input);
            if apply_rarely::<S>(core::slice::from_ref(limit), input, x).to_bits() != x.to_bits() {
                return true;
            }
            input += 1;
        }
    }
    false
}

#[inline(always)]
fn apply_all<S: Storage>(limits: &[S::Of<Limit>], input: usize, mut reading: f32) -> f32 {
    for limit in limits.iter().map(S::read::<Limit>) {
        if !S::IS_CONSTANT {
            keep_rolled();
        }
        if limit.inputs().contains(&input) {
            reading = limit.apply(reading);
        }
    }
    reading
}

#[inline(never)]
fn apply_rarely<S: Storage>(limits: &[S::Of<Limit>], input: usize, reading: f32) -> f32 {
    apply_all::<S>(limits, input, reading)
}

struct Tamed<'a, S: Storage, R: ?Sized> {
    limits: &'a [S::Of<Limit>],
    row: &'a R,
}

impl<S: Storage, R: Row + ?Sized> Row for Tamed<'_, S, R> {
    const IS_LIST: bool = R::IS_LIST;

    #[inline(always)]
    fn fits(&self, inputs: usize, binary: bool) -> Result<(), InputError> {
        self.row.fits(inputs, binary)
    }

    #[inline(always)]
    fn needs_check(&self) -> bool {
        self.row.needs_check() || !self.limits.is_empty()
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        match (self.limits, self.row.reading(input)) {
            ([], reading) => reading,
            (limits, reading) if S::IS_CONSTANT => apply_all::<S>(limits, input, reading),
            (limits, reading) => {
                core::hint::cold_path();
                apply_rarely::<S>(limits, input, reading)
            }
        }
    }

    #[inline(always)]
    fn with_floats<T>(&self, work: impl FnOnce(&[f32]) -> T) -> Option<T> {
        if self.limits.is_empty() { self.row.with_floats(work) } else { None }
    }

    #[inline(always)]
    fn shorts(&self) -> Option<&[i16]> {
        self.row.shorts().filter(|_| self.limits.is_empty())
    }

    // Bits have no limits.
    #[inline(always)]
    fn is_set(&self, input: usize) -> bool {
        self.row.is_set(input)
    }

    #[inline(always)]
    fn each_set(&self, count: usize, visit: impl FnMut(usize)) {
        self.row.each_set(count, visit);
    }

    #[inline(always)]
    fn bit_sum<T: Storage, W: crate::storage::Weight>(
        &self,
        sum: i32,
        weights: &[T::Of<W>],
    ) -> i32 {
        self.row.bit_sum::<T, W>(sum, weights)
    }
}

impl<'a> Stage<'a> for Limits<'a, Encoded> {
    const TAGS: u32 = 1 << tag::LIMITS;

    #[inline(always)]
    fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        // Any entry is safe to apply: the scorer checks what comes of it.
        format::table::<Limit>(sections.payload(tag::LIMITS)).map(Self).ok_or(LoadError::Malformed)
    }

    fn digest(&self) -> u32 {
        let mut digest = Digest::new();
        for limit in self.0.iter().map(Limit::decode) {
            for step in [0, 1] {
                digest.add(limit.apply(f32::from_bits(limit.cut.to_bits() ^ step)).to_bits());
            }
        }
        digest.finish()
    }
}

impl<S: Storage> Sealed for Limits<'_, S> {}

impl<S: Storage> Clone for Limits<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage> Copy for Limits<'_, S> {}
