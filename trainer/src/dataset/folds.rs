//! Deals a sample's rows into folds for cross-validation.

use super::Sample;
use super::units::{Level, contents, count_classes, spread};

/// Enough that a file sorted by some column still puts all kinds of row in every fold.
const STRETCHES_PER_FOLD: usize = 16;
/// Short runs are joined until a class has about this many, so that few rows border another fold.
const MOST_RUNS: usize = 48;

/// Each row's fold, and the id of the rows that it is not independent of.
pub struct Dealt {
    pub count: usize,
    pub folds: Vec<u8>,
    pub clusters: Vec<u32>,
}

impl Sample {
    /// Up to `most` folds, and fewer where a class has too little to go round. Classes with a
    /// single row or unit are in every fold's training rows but one.
    pub fn deal(&self, most: usize) -> Dealt {
        let clusters = match self.units.level {
            Level::Runs => self.joined_runs(),
            _ if self.units.ids.is_empty() => (0..self.classes.len() as u32).collect(),
            _ => renumbered(&self.units.ids),
        };
        let units = contents(&clusters, &self.classes);
        let spread = spread(&units, self.weights.len());
        let least_shared = spread.iter().copied().filter(|&units| units > 1).min().unwrap_or(1);
        let count =
            most.min(least_shared.max(if spread.len() > 2 { 3 } else { 1 })).min(units.len());
        let of_cluster = match self.units.level {
            Level::Rows => self.in_stretches(&clusters, &spread, count),
            _ => self.balanced(&units, count),
        };
        Dealt {
            count,
            folds: clusters.iter().map(|&cluster| of_cluster[cluster as usize]).collect(),
            clusters,
        }
    }

    /// Even where neighbours do not look alike, stretches are safer than random rows.
    fn in_stretches(&self, clusters: &[u32], totals: &[usize], count: usize) -> Vec<u8> {
        let (mut folds, mut seen) = (Vec::new(), vec![0; totals.len()]);
        for (&cluster, &class) in clusters.iter().zip(&self.classes) {
            if cluster as usize == folds.len() {
                let class = usize::from(class);
                let pieces = (count * STRETCHES_PER_FOLD).min(totals[class]);
                folds.push((seen[class] * pieces / totals[class] % count) as u8);
                seen[class] += 1;
            }
        }
        folds
    }

    /// Each unit goes to the fold that has least of its classes so far.
    fn balanced(&self, units: &[Vec<(u8, usize)>], count: usize) -> Vec<u8> {
        let totals = count_classes(&self.classes, self.weights.len());
        let share = |&(class, rows): &(u8, usize)| {
            (usize::from(class), rows as f64 / totals[usize::from(class)] as f64)
        };
        let mut loads = vec![vec![0.0; totals.len()]; count];
        let fold_of = |unit: &Vec<(u8, usize)>| {
            let crowding = |load: &Vec<f64>| {
                let same: f64 =
                    unit.iter().map(share).map(|(class, share)| share * load[class]).sum();
                same + 1e-9 * load.iter().sum::<f64>()
            };
            let fold = (0..count)
                .min_by(|&a, &b| crowding(&loads[a]).total_cmp(&crowding(&loads[b])))
                .unwrap_or(0);
            unit.iter().map(share).for_each(|(class, share)| loads[fold][class] += share);
            fold as u8
        };
        units.iter().map(fold_of).collect()
    }

    /// Neighbouring runs are joined whatever their class. Holding out one class's rows from a
    /// period, while the other's stay, would count against any input that drifts.
    fn joined_runs(&self) -> Vec<u32> {
        let runs = renumbered(&self.units.ids);
        let totals = count_classes(&self.classes, self.weights.len());
        let (mut cluster_of, mut cluster, mut open) = (Vec::new(), 0, vec![0; totals.len()]);
        for unit in contents(&runs, &self.classes) {
            let (class, rows) = (usize::from(unit[0].0), unit[0].1);
            cluster_of.push(cluster);
            open[class] += rows;
            if open[class] * MOST_RUNS >= totals[class] {
                cluster += 1;
                open.fill(0);
            }
        }
        runs.iter().map(|&run| cluster_of[run as usize]).collect()
    }
}

/// The same ids, counted from 0 in the order in which they appear.
fn renumbered(ids: &[u32]) -> Vec<u32> {
    let mut known = foldhash::HashMap::default();
    let number = |&id: &u32| {
        let next = known.len() as u32;
        *known.entry(id).or_insert(next)
    };
    ids.iter().map(number).collect()
}
