//! A probit with ramps: a [`Network`] whose one output is added to z.

use core::fmt;
use core::ops::Deref;

use crate::format::{Kind, Sections, Stage, tag};
use crate::network::{self, Network, Scale};
use crate::sealed::Sealed;
use crate::storage::{Encoded, Native, Storage};
use crate::{Arithmetic, Classifier, Fixed, InputError, LoadError, Reason, Row, Scorer, soft};

/// A [`Scorer`], whose fields it lends, and any ramps. They may have up to `SUMS` sums.
pub struct Ramped<'a, A: Arithmetic, S: Storage, const SUMS: usize, N = Network<'a, S>> {
    scorer: Scorer<'a, A, S>,
    network: N,
}

/// A [`Ramped`] that was loaded. Its network stays as bytes, which are empty for none, so that a
/// model without ramps spends no RAM or stack on them.
pub type LoadedRamped<'a, A> = Ramped<'a, A, Encoded, { network::SUMS }, &'a [u8]>;

impl<'a, A: Arithmetic, S: Storage, const SUMS: usize, N> Ramped<'a, A, S, SUMS, N> {
    /// `scorer`, with the output of `network` added to its z.
    pub const fn new(scorer: Scorer<'a, A, S>, network: N) -> Self {
        Self { scorer, network }
    }

    #[inline(always)]
    fn explain_with<R: Row + ?Sized>(
        &self,
        network: &Network<S>,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        let scorer = &self.scorer;
        scorer.explain(row, offer)?;
        let first = scorer.terms.len() + scorer.features.bits + scorer.features.rules.len();
        network.explain::<SUMS>(
            &|scale: Scale, input| scale.apply(row, input),
            &mut |number, input, source| {
                let part = network.part(source.value, source.edges, 0);
                offer(Reason::new(first + number, input, soft::to_f32(part, network.shift.into())));
            },
        );
        Ok(())
    }
}

/// An output that counts units of 2^−`shift`, in the units of a fixed-point z.
#[inline(always)]
fn as_z(output: i32, shift: u8) -> i32 {
    let by = Fixed::SHIFT.saturating_sub(shift);
    let most = i32::MAX >> by;
    output.min(most).max(-most) << by
}

impl<A: Arithmetic, S: Storage, const SUMS: usize, N> Sealed for Ramped<'_, A, S, SUMS, N> {}

impl<A: Arithmetic, const UNROLL: usize, const SUMS: usize> Classifier
    for Ramped<'_, A, Native<UNROLL>, SUMS>
{
    type Verdict = A::Verdict;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<A::Verdict, InputError> {
        let (verdict, mut sums) = (self.scorer.predict_row(row)?, [0; SUMS]);
        self.network.sum(row, &mut sums);
        let z = as_z(sums.first().copied().unwrap_or(0), self.network.shift);
        Ok(A::nudged(verdict, self.scorer.head, z))
    }

    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        self.explain_with(&self.network, row, offer)
    }
}

impl<A: Arithmetic> Classifier for LoadedRamped<'_, A> {
    type Verdict = A::Verdict;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<A::Verdict, InputError> {
        let verdict = self.scorer.predict_row(row)?;
        if self.network.is_empty() {
            return Ok(verdict);
        }
        let z = Network::first_output(self.network, &|scale, input| scale.apply(row, input), as_z);
        Ok(A::nudged(verdict, self.scorer.head, z))
    }

    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        self.explain_with(&Network::parse(self.network).unwrap_or(Network::NONE), row, offer)
    }
}

impl<'a, A: Arithmetic> Stage<'a> for LoadedRamped<'a, A> {
    const TAGS: u32 = Scorer::<A, Encoded>::TAGS | 1 << tag::NETWORK;

    #[inline(always)]
    fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        let scorer = Scorer::read(sections)?;
        let is_probit = sections.head.kind == Kind::Probit;
        let fits = |network: &Network<Encoded>| {
            network.outputs <= is_probit.into() && network.starts.len() <= network::SUMS
        };
        let network = sections.payload(tag::NETWORK);
        Network::parse(network).filter(fits).ok_or(LoadError::Malformed)?;
        Ok(Self { scorer, network })
    }

    fn digest(&self) -> u32 {
        self.scorer.digest() ^ Network::digest(self.network)
    }

    fn passes_as_released(&self, sections: &Sections) -> bool {
        self.scorer.passes_as_released(sections)
    }
}

impl<'a, A: Arithmetic, S: Storage, const SUMS: usize, N> Deref for Ramped<'a, A, S, SUMS, N> {
    type Target = Scorer<'a, A, S>;

    fn deref(&self) -> &Self::Target {
        &self.scorer
    }
}

impl<A: Arithmetic, S: Storage, const SUMS: usize, N: Copy> Clone for Ramped<'_, A, S, SUMS, N> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<A: Arithmetic, S: Storage, const SUMS: usize, N: Copy> Copy for Ramped<'_, A, S, SUMS, N> {}

impl<A: Arithmetic, S: Storage, const SUMS: usize, N> fmt::Debug for Ramped<'_, A, S, SUMS, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scorer.fmt(f)
    }
}
