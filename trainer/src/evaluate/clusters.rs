//! How many independent rows some test rows are worth. Rows of one run, recording or group rise
//! and fall together, so an interval that counted each of them would be far too narrow.

use foldhash::HashMap;

/// With fewer clusters of a class than this, their likeness cannot be measured, and each counts
/// once.
const LEAST_CLUSTERS: f64 = 5.0;
/// A design effect under this is taken for chance.
const LEAST_EFFECT: f64 = 1.75;
/// Runs count as clusters when neighbours' scores correlate by more than this.
const ALIKE: f64 = 0.3;
/// A score further out says nothing more of its run.
const MOST_SCORE: f32 = 64.0;

/// An id for a row of a log whose length is not yet known. The stretches that share one grow longer
/// as they grow more, so a long enough log outlasts any likeness.
pub fn stretch(file: u32, row: usize) -> u32 {
    file << 16 | libm::cbrtf(row as f32) as u32
}

/// Neighbouring rows with one class and id.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cluster {
    id: u32,
    class: u8,
    rows: f64,
    right: f64,
    scores: f64,
    squares: f64,
    /// The squared differences between neighbours' scores.
    jumps: f64,
    last: f64,
}

impl Cluster {
    /// Adds a row to the last of `clusters`, or starts another.
    #[inline]
    pub fn push(clusters: &mut Vec<Self>, id: u32, class: u8, is_right: bool, score: f32) {
        let score = f64::from(score.clamp(-MOST_SCORE, MOST_SCORE));
        let right = f64::from(u8::from(is_right));
        let row = Self {
            id,
            class,
            rows: 1.0,
            right,
            scores: score,
            squares: score * score,
            jumps: 0.0,
            last: score,
        };
        match clusters.last_mut() {
            Some(last) if (last.id, last.class) == (id, class) => {
                last.jumps += (score - last.last).powi(2);
                last.add(&row);
            }
            _ => clusters.push(row),
        }
    }

    fn add(&mut self, later: &Self) {
        self.rows += later.rows;
        self.right += later.right;
        self.scores += later.scores;
        self.squares += later.squares;
        self.jumps += later.jumps;
        self.last = later.last;
    }
}

/// Sums over clusters, from which the spread of a value's mean follows.
#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    total: f64,
    squared_totals: f64,
    totals_by_rows: f64,
}

impl Moments {
    fn add(&mut self, total: f64, rows: f64) {
        self.total += total;
        self.squared_totals += total * total;
        self.totals_by_rows += total * rows;
    }

    /// The variance of the sum, over what it would be for independent rows.
    fn effect(&self, class: &Class, squares: f64) -> Option<f64> {
        let mean = self.total / class.rows;
        let between = self.squared_totals - 2.0 * mean * self.totals_by_rows
            + mean * mean * class.squared_rows;
        let within = squares - mean * self.total;
        (within > 1e-9 * squares)
            .then(|| between / within * class.clusters / (class.clusters - 1.0))
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Class {
    clusters: f64,
    rows: f64,
    squared_rows: f64,
    right: Moments,
    scores: Moments,
    squares: f64,
    jumps: f64,
    neighbours: f64,
}

impl Class {
    fn add(&mut self, cluster: &Cluster) {
        self.clusters += 1.0;
        self.rows += cluster.rows;
        self.squared_rows += cluster.rows * cluster.rows;
        self.right.add(cluster.right, cluster.rows);
        self.scores.add(cluster.scores, cluster.rows);
        self.squares += cluster.squares;
    }

    fn has_alike_neighbours(&self) -> bool {
        let variance = (self.squares - self.scores.total.powi(2) / self.rows) / self.rows;
        let correlation = 1.0 - self.jumps / self.neighbours / (2.0 * variance);
        variance > 1e-12 && correlation > ALIKE && correlation * self.neighbours.sqrt() > 3.5
    }

    /// How many of its rows are worth one independent row.
    fn effect(&self) -> f64 {
        let whole_clusters = self.squared_rows / self.rows;
        if self.clusters < LEAST_CLUSTERS {
            return whole_clusters;
        }
        let of_scores = self.scores.effect(self, self.squares).unwrap_or(whole_clusters);
        let effect = of_scores.max(self.right.effect(self, self.right.total).unwrap_or(0.0));
        // Student's t, near enough, for a spread that is itself measured on few clusters.
        let widening = (1.0 + 1.5 / (self.clusters - 1.0)).powi(2);
        if effect < LEAST_EFFECT { 1.0 } else { (effect * widening).min(whole_clusters) }
    }
}

/// What is known beforehand of the rows' independence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dependence {
    /// Runs count as clusters if their scores show it.
    Unknown,
    /// Runs do.
    InRuns,
    /// The rows that share an id do, wherever they lie.
    ById,
}

pub struct Clusters {
    dependence: Dependence,
    classes: Vec<Class>,
    open: Option<Cluster>,
    by_id: HashMap<(u32, u8), Cluster>,
}

impl Clusters {
    pub fn new(dependence: Dependence, classes: usize) -> Self {
        Self {
            dependence,
            classes: vec![Class::default(); classes],
            open: None,
            by_id: HashMap::default(),
        }
    }

    /// Takes the next rows' clusters.
    pub fn extend(&mut self, clusters: &[Cluster]) {
        for cluster in clusters {
            let class = &mut self.classes[usize::from(cluster.class)];
            class.jumps += cluster.jumps;
            class.neighbours += cluster.rows - 1.0;
            let key = (cluster.id, cluster.class);
            match &mut self.open {
                _ if self.dependence == Dependence::ById => {
                    self.by_id
                        .entry(key)
                        .and_modify(|known| known.add(cluster))
                        .or_insert(*cluster);
                }
                Some(open) if (open.id, open.class) == key => open.add(cluster),
                open => {
                    if let Some(closed) = open.replace(*cluster) {
                        self.classes[usize::from(closed.class)].add(&closed);
                    }
                }
            }
        }
    }

    /// For each class, how many of its rows are worth one independent row.
    pub fn effects(mut self) -> Vec<f64> {
        let mut rest: Vec<Cluster> = self.by_id.into_values().chain(self.open).collect();
        rest.sort_unstable_by_key(|cluster| (cluster.id, cluster.class));
        rest.iter().for_each(|cluster| self.classes[usize::from(cluster.class)].add(cluster));
        let is_clustered = self.dependence != Dependence::Unknown
            || self.classes.iter().any(Class::has_alike_neighbours);
        let effect =
            |class: &Class| if is_clustered && class.rows > 0.0 { class.effect() } else { 1.0 };
        self.classes.iter().map(effect).collect()
    }
}
