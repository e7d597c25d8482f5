//! Named classes: a [`Network`] with an output for each, and rules that add to those outputs.

use crate::format::{Record, Sections, Stage, entries, table, tag};
use crate::network::{Network, Scale};
use crate::sealed::Sealed;
use crate::self_test::{self, Probe};
use crate::softmax::{ClassVerdict, highest};
use crate::storage::{Encoded, Storage};
use crate::{Classifier, Features, InputError, LoadError, Reason, Row, Rule, soft};

/// The value of a rule that holds, as a source of the network.
pub const RULE_VALUE: i32 = 1 << 11;

/// A model of named classes, with room for `SUMS` classes and ramps in all.
pub struct Classes<'a, S: Storage, const SUMS: usize> {
    /// The inputs, and the rules on them.
    pub features: Features<'a, S>,
    network: Network<'a, S>,
    /// Where each rule's edges end.
    ends: &'a [S::Of<u16>],
    edges: &'a [S::Of<i16>],
}

impl<'a, S: Storage, const SUMS: usize> Classes<'a, S, SUMS> {
    /// The rules of `features` have `edges`, which end at `ends`.
    pub const fn new(
        features: Features<'a, S>,
        network: Network<'a, S>,
        ends: &'a [S::Of<u16>],
        edges: &'a [S::Of<i16>],
    ) -> Self {
        Self { features, network, ends, edges }
    }

    /// How many classes it has.
    pub const fn classes(&self) -> usize {
        self.network.outputs as usize
    }

    #[inline(always)]
    fn edges_of(&self, rule: usize) -> &'a [S::Of<i16>] {
        let end = |rule| S::get::<u16>(self.ends, rule).map_or(0, usize::from);
        self.edges.get(end(rule.wrapping_sub(1))..end(rule)).unwrap_or(&[])
    }
}

impl<S: Storage, const SUMS: usize> Sealed for Classes<'_, S, SUMS> {}

impl<S: Storage, const SUMS: usize> Classifier for Classes<'_, S, SUMS> {
    type Verdict = ClassVerdict<SUMS>;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<Self::Verdict, InputError> {
        let Self { features, network, .. } = self;
        row.fits(features.inputs, features.binary)?;
        features.check(row)?;
        let mut sums = [0; SUMS];
        network.sum(row, &mut sums);
        features.each_listed(row, |rule| network.feed(RULE_VALUE, self.edges_of(rule), &mut sums));
        let best = highest(sums.iter().take(self.classes()).copied());
        Ok(ClassVerdict { sums, classes: network.outputs, best, class: best, shift: network.shift })
    }

    /// A term's part is what it gives the class, less what it gives the runner-up.
    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        let (verdict, network) = (self.classify(row)?, &self.network);
        let best = verdict.index();
        let rivals = verdict.sums.iter().take(self.classes()).enumerate();
        let rival = highest(rivals.map(|(class, &sum)| if class == best { i32::MIN } else { sum }));
        let mut offer = |term, input, value, edges: &[S::Of<i16>]| {
            let lead = network.part(value, edges, best) - network.part(value, edges, rival.into());
            offer(Reason::new(term, input, soft::to_f32(lead, network.shift.into())));
        };
        let rules = self.features.rules.len();
        self.features.each_listed(row, |rule| {
            offer(rule, self.features.input(rule), RULE_VALUE, self.edges_of(rule))
        });
        network.explain::<SUMS>(
            &|scale: Scale, input| scale.apply(row, input),
            &mut |number, input, source| {
                offer(rules + number, input, source.value, source.edges);
            },
        );
        Ok(())
    }
}

impl<'a, const SUMS: usize> Stage<'a> for Classes<'a, Encoded, SUMS> {
    const TAGS: u32 = 1 << tag::HEAD
        | 1 << tag::OPTIONAL
        | 1 << tag::RULES
        | 1 << tag::NETWORK
        | 1 << tag::CLASSES;

    fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        let (&classes, rest) =
            sections.payload(tag::CLASSES).split_first().ok_or(LoadError::WrongType)?;
        let view = || {
            let rules = sections.payload(tag::RULES).len() / Rule::BYTES;
            let features = Features::view(&sections.head, rules, |tag| sections.payload(tag))?;
            let network = Network::parse(sections.payload(tag::NETWORK))?;
            let (ends, edges) = rest.split_at_checked(rules * u16::BYTES)?;
            let model = Self::new(features, network, u16::split(ends).0, table::<i16>(edges)?);
            (features.is_sound() && classes >= 2 && classes == network.outputs).then_some(model)
        };
        let model = view().ok_or(LoadError::Malformed)?;
        match model.network.starts.len() {
            needed if needed > SUMS => Err(LoadError::TooLarge { needed: needed as u32 }),
            _ => Ok(model),
        }
    }

    fn digest(&self) -> u32 {
        let typical = |input: usize, noise: i16| {
            let mut scales = entries::<Scale>(self.network.scales);
            Some(scales.find(|scale| scale.inputs().contains(&input))?.probe(noise))
        };
        self_test::digest_of(self, |number| Probe {
            features: &self.features,
            typical: &typical,
            number,
        })
    }
}

impl<S: Storage, const SUMS: usize> Clone for Classes<'_, S, SUMS> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage, const SUMS: usize> Copy for Classes<'_, S, SUMS> {}

impl<S: Storage, const SUMS: usize> core::fmt::Debug for Classes<'_, S, SUMS> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Classes")
            .field("inputs", &self.features.inputs)
            .field("classes", &self.classes())
            .finish_non_exhaustive()
    }
}
