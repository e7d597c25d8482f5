//! A probit with ramps: a [`Network`] whose one output is added to z.

use core::ops::Deref;

use crate::format::{Kind, Sections, Stage, tag};
use crate::network::{self, Network, Scale};
use crate::sealed::Sealed;
use crate::storage::{Encoded, Native, Storage};
use crate::{Arithmetic, Classifier, Fixed, InputError, LoadError, Reason, Row, Scorer, soft};

/// A [`Scorer`], whose fields it lends, and any ramps. They may have up to `SUMS` sums.
pub struct Ramped<'a, A: Arithmetic, S: Storage, const SUMS: usize = { network::SUMS }> {
    scorer: Scorer<'a, A, S>,
    network: Network<'a, S>,
}

impl<'a, A: Arithmetic, S: Storage, const SUMS: usize> Ramped<'a, A, S, SUMS> {
    /// `scorer`, with the output of `network` added to its z.
    pub const fn new(scorer: Scorer<'a, A, S>, network: Network<'a, S>) -> Self {
        Self { scorer, network }
    }

    /// `verdict`, with the network's `output` added.
    #[inline(always)]
    fn add(&self, verdict: A::Verdict, output: i32) -> A::Verdict {
        let by = Fixed::SHIFT.saturating_sub(self.network.shift);
        let most = i32::MAX >> by;
        A::nudged(verdict, self.scorer.head, output.min(most).max(-most) << by)
    }

    #[inline(always)]
    fn explain_all<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        let Self { scorer, network } = self;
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

impl<A: Arithmetic, S: Storage, const SUMS: usize> Sealed for Ramped<'_, A, S, SUMS> {}

impl<A: Arithmetic, const UNROLL: usize, const SUMS: usize> Classifier
    for Ramped<'_, A, Native<UNROLL>, SUMS>
{
    type Verdict = A::Verdict;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<A::Verdict, InputError> {
        let (verdict, mut sums) = (self.scorer.predict_row(row)?, [0; SUMS]);
        self.network.sum(row, &mut sums);
        Ok(self.add(verdict, sums.first().copied().unwrap_or(0)))
    }

    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        self.explain_all(row, offer)
    }
}

impl<A: Arithmetic> Classifier for Ramped<'_, A, Encoded> {
    type Verdict = A::Verdict;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<A::Verdict, InputError> {
        let verdict = self.scorer.predict_row(row)?;
        if self.network.outputs == 0 {
            return Ok(verdict);
        }
        // A borrow of the field would hold the whole model in memory.
        let network = self.network;
        Ok(self.add(verdict, network.first_output(&|scale, input| scale.apply(row, input))))
    }

    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        self.explain_all(row, offer)
    }
}

impl<'a, A: Arithmetic> Stage<'a> for Ramped<'a, A, Encoded> {
    const TAGS: u32 = Scorer::<A, Encoded>::TAGS | 1 << tag::NETWORK;

    #[inline(always)]
    fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        let scorer = Scorer::read(sections)?;
        let is_probit = sections.head.kind == Kind::Probit;
        let fits = |network: &Network<Encoded>| {
            network.outputs <= is_probit.into() && network.starts.len() <= network::SUMS
        };
        let network = Network::parse(sections.payload(tag::NETWORK)).filter(fits);
        Ok(Self { scorer, network: network.ok_or(LoadError::Malformed)? })
    }

    fn digest(&self) -> u32 {
        self.scorer.digest() ^ self.network.digest()
    }

    fn passes_as_released(&self, sections: &Sections) -> bool {
        self.scorer.passes_as_released(sections)
    }
}

impl<'a, A: Arithmetic, S: Storage, const SUMS: usize> Deref for Ramped<'a, A, S, SUMS> {
    type Target = Scorer<'a, A, S>;

    fn deref(&self) -> &Self::Target {
        &self.scorer
    }
}

impl<A: Arithmetic, S: Storage, const SUMS: usize> Clone for Ramped<'_, A, S, SUMS> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<A: Arithmetic, S: Storage, const SUMS: usize> Copy for Ramped<'_, A, S, SUMS> {}

impl<A: Arithmetic, S: Storage, const SUMS: usize> core::fmt::Debug for Ramped<'_, A, S, SUMS> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.scorer.fmt(f)
    }
}
