//! Adds up verdicts in bounded memory.

use super::Metrics;
use super::clusters::{Cluster, Clusters, Dependence};
use super::ranking::{self, Ranking};
use crate::model::Answer;
use crate::schema::{Form, Target};

/// An `f32` cannot come closer than about this to a probability of 1, so neither side may.
const LEAST_CHANCE: f32 = 1e-7;

/// Rows in one tenth of the range of probabilities: of the positive class, or of the one chosen.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tenth {
    pub rows: usize,
    /// The rows that were of that class.
    pub hits: usize,
    pub expected: f64,
}

/// Some rows' verdicts, in their order.
pub struct Scored {
    form: Form,
    classes: usize,
    /// By class and then by verdict, with refusals last.
    counts: Vec<usize>,
    /// Logarithms are dear, so the log-loss is this less the logarithm of a running product.
    loss: f64,
    likelihood: f64,
    tenths: [Tenth; 10],
    ranks: Vec<(u32, bool)>,
    clusters: Vec<Cluster>,
}

impl Scored {
    pub fn new(target: &Target) -> Self {
        let classes = target.classes.len();
        Self {
            form: target.form,
            classes,
            counts: vec![0; classes * (classes + 1)],
            loss: 0.0,
            likelihood: 1.0,
            tenths: Default::default(),
            ranks: Vec::new(),
            clusters: Vec::new(),
        }
    }

    /// Adds a row of `class` from the recording or group `id`. With no answer, the model refused
    /// it, which counts as the worst answer that it could have given.
    #[inline]
    pub fn add(&mut self, id: u32, class: u8, answer: Option<&Answer>) {
        let verdict = answer.map_or(self.classes, |answer| answer.class.into());
        self.counts[usize::from(class) * (self.classes + 1) + verdict] += 1;
        let is_right = verdict == usize::from(class);
        let score =
            answer.map_or(if class == 0 { f32::MAX } else { f32::MIN }, |answer| answer.score);
        Cluster::push(&mut self.clusters, id, class, is_right, score);
        if self.form != Form::Named {
            self.ranks.push((ranking::rank(score), class == 1));
        }
        self.likelihood *=
            f64::from(answer.map_or(0.0, |answer| answer.chance_of(class)).max(LEAST_CHANCE));
        if self.likelihood < 1e-290 {
            self.loss -= std::mem::replace(&mut self.likelihood, 1.0).ln();
        }
        if let Some(probability) = answer.and_then(|answer| answer.probability) {
            let tenth = &mut self.tenths[((probability * 10.0) as usize).min(9)];
            tenth.rows += 1;
            tenth.hits += usize::from(if self.form == Form::Named { is_right } else { class == 1 });
            tenth.expected += f64::from(probability);
        }
    }
}

pub struct Tally {
    total: Scored,
    ranking: Ranking,
    clusters: Clusters,
}

impl Tally {
    pub fn new(target: &Target, dependence: Dependence) -> Self {
        let clusters = Clusters::new(dependence, target.classes.len());
        Self { total: Scored::new(target), ranking: Ranking::default(), clusters }
    }

    /// Adds the next rows.
    pub fn add(&mut self, part: Scored) {
        let total = &mut self.total;
        total.counts.iter_mut().zip(part.counts).for_each(|(sum, count)| *sum += count);
        total.loss += part.loss - part.likelihood.ln();
        for (sum, tenth) in total.tenths.iter_mut().zip(part.tenths) {
            sum.rows += tenth.rows;
            sum.hits += tenth.hits;
            sum.expected += tenth.expected;
        }
        self.ranking.extend(part.ranks);
        self.clusters.extend(&part.clusters);
    }

    /// `None` for no rows.
    pub fn metrics(self) -> Option<Metrics> {
        let Scored { form, classes, counts, loss, tenths, .. } = self.total;
        counts.iter().any(|&count| count > 0).then(|| {
            let table = counts.chunks(classes + 1).map(Vec::from).collect();
            let loss = (form != Form::Anomaly).then_some(loss);
            Metrics::new(form, table, loss, &self.clusters.effects(), self.ranking.points(), tenths)
        })
    }
}
