//! Sets rows aside from training, so that they are as new to the model as the field's will be.

use anyhow::{Result, bail};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde::Serialize;

use super::units::{Contents, Level, Structure, Units, contents, count_classes};
use crate::schema::UNLABELLED;
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Unused,
    Train,
    Calibration,
    Test,
}

/// Which rows the test figures come from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Holdout {
    #[default]
    None,
    /// The same share of each class, at random.
    Stratified,
    /// The latest rows by this clock.
    Latest(String),
    /// Each class's latest, because the latest of all would lack a class or take all of one.
    LatestOfEachClass(String),
    /// Whole runs of each class, or its last rows where it has few, because of this input.
    Runs(String),
    Recordings,
    Groups(String),
    File(String),
}

/// The rows from the earliest to the latest, under each way to read the clock that is in doubt.
/// `None` is the files' own order.
pub struct Chronology {
    pub clock: String,
    pub orders: Vec<Option<Vec<u32>>>,
}

/// One choice of rows to set aside.
struct Draw<'a> {
    structure: &'a Structure,
    /// [`UNLABELLED`] for the rows that are not on offer.
    classes: Vec<u8>,
    counts: Vec<usize>,
    share: f64,
    seed: u64,
}

impl Structure {
    /// The classes of the rows that have `role`, with no label for the rest.
    pub fn classes_in(&self, roles: &[Role], role: Role) -> Vec<u8> {
        let class = |(&class, &has): (&u8, &Role)| if has == role { class } else { UNLABELLED };
        self.classes.iter().zip(roles).map(class).collect()
    }

    fn draw(&self, roles: &[Role], share: f64, seed: u64) -> Draw<'_> {
        let mut classes = self.classes_in(roles, Role::Train);
        if self.groups.is_none() {
            self.copies.iter().for_each(|&(copy, _)| classes[copy as usize] = UNLABELLED);
        }
        Draw {
            structure: self,
            counts: count_classes(&classes, self.class_count),
            classes,
            share,
            seed,
        }
    }

    fn assign(&self, roles: &mut [Role], mut chosen: Vec<bool>, level: Level, role: Role) {
        if level != Level::Groups {
            self.follow(&mut chosen);
        }
        let moved =
            roles.iter_mut().zip(chosen).filter(|(has, chosen)| *chosen && **has == Role::Train);
        moved.for_each(|(has, _)| *has = role);
    }

    /// Moves about `share` of each class's training rows to the test.
    pub fn hold_out(
        &self,
        roles: &mut [Role],
        chronology: Option<&Chronology>,
        share: f64,
        seed: u64,
    ) -> Result<Holdout> {
        let draw = self.draw(roles, share, seed);
        if (draw.counts.iter().sum::<usize>() as f64 * share).round() == 0.0 {
            return Ok(Holdout::None);
        }
        let units = self.units(&draw.classes);
        let (chosen, holdout) = match (units.level, chronology) {
            (Level::Groups, _) => {
                let by = self.groups.as_ref().map(|groups| groups.0.clone());
                (draw.whole_units(&units), Holdout::Groups(by.unwrap_or_default()))
            }
            (Level::Recordings, _) => (draw.whole_units(&units), Holdout::Recordings),
            (_, Some(chronology)) => draw.latest(chronology)?,
            (Level::Runs, None)
                if self.is_stream
                    && let Some(chosen) = draw.last_of_all(None) =>
            {
                (chosen, Holdout::Latest("their order".into()))
            }
            (Level::Runs, None) => {
                (draw.runs(), Holdout::Runs(self.alike.clone().unwrap_or_default()))
            }
            (Level::Rows, None) => (draw.at_random(), Holdout::Stratified),
        };
        self.assign(roles, chosen, units.level, Role::Test);
        Ok(holdout)
    }

    /// Moves about `share` of each class's training rows aside, to set a threshold on. Where
    /// neighbours are alike they are one long stretch, so that few of them lie beside fitted rows.
    pub fn calibrate(&self, roles: &mut [Role], share: f64, seed: u64) {
        let draw = self.draw(roles, share, !seed);
        let units = self.units(&draw.classes);
        let chosen = match units.level {
            Level::Groups | Level::Recordings => draw.whole_units(&units),
            // An alarm must meet each event with what led up to it.
            Level::Runs if self.is_stream => {
                draw.last_of_all(None).unwrap_or_else(|| draw.last_of_each(None, |_| true))
            }
            Level::Runs => draw.last_of_each(None, |_| true),
            Level::Rows => draw.at_random(),
        };
        self.assign(roles, chosen, units.level, Role::Calibration);
    }
}

impl Draw<'_> {
    /// At least one row of a class, but never all.
    fn quota(&self, count: usize) -> usize {
        ((count as f64 * self.share).round() as usize).max(1).min(count.saturating_sub(1))
    }

    fn quotas(&self) -> Vec<usize> {
        self.counts.iter().map(|&count| self.quota(count)).collect()
    }

    fn at_random(&self) -> Vec<bool> {
        let (mut left, mut wanted) = (self.counts.clone(), self.quotas());
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let is_drawn = |&class: &u8| {
            let class = usize::from(class);
            let Some(rows) = left.get_mut(class) else { return false };
            let is_drawn = random.random_range(0..*rows as u64) < wanted[class] as u64;
            *rows -= 1;
            wanted[class] -= usize::from(is_drawn);
            is_drawn
        };
        self.classes.iter().map(is_drawn).collect()
    }

    /// The offered rows, the latest first.
    fn backwards<'a>(&'a self, order: Option<&'a [u32]>) -> impl Iterator<Item = usize> + 'a {
        let rows = (0..self.classes.len())
            .rev()
            .map(move |at| order.map_or(at, |order| order[at] as usize));
        rows.filter(|&row| self.classes[row] != UNLABELLED)
    }

    fn last_of_each(&self, order: Option<&[u32]>, applies: impl Fn(usize) -> bool) -> Vec<bool> {
        let (mut chosen, mut wanted) = (vec![false; self.classes.len()], self.quotas());
        for row in self.backwards(order) {
            let class = usize::from(self.classes[row]);
            chosen[row] = wanted[class] > 0 && applies(class);
            wanted[class] -= usize::from(chosen[row]);
        }
        chosen
    }

    /// The latest rows of all, unless they would lack a class or take all of one.
    fn last_of_all(&self, order: Option<&[u32]>) -> Option<Vec<bool>> {
        let (mut chosen, mut taken) = (vec![false; self.classes.len()], vec![0; self.counts.len()]);
        for row in self.backwards(order).take(self.quota(self.counts.iter().sum())) {
            chosen[row] = true;
            taken[usize::from(self.classes[row])] += 1;
        }
        // A few rows from the edge of a run do not stand for their class, on either side.
        let is_shared = |(&taken, &count): (&usize, &usize)| {
            let scarce = self.quota(count).div_ceil(if self.structure.is_stream { 2 } else { 10 });
            count < 2 || taken >= scarce && count - taken >= scarce
        };
        taken.iter().zip(&self.counts).all(is_shared).then_some(chosen)
    }

    fn latest(&self, Chronology { clock, orders }: &Chronology) -> Result<(Vec<bool>, Holdout)> {
        let pick = |order: &Option<Vec<u32>>| match self.last_of_all(order.as_deref()) {
            Some(chosen) => (chosen, Holdout::Latest(clock.clone())),
            None => (
                self.last_of_each(order.as_deref(), |_| true),
                Holdout::LatestOfEachClass(clock.clone()),
            ),
        };
        let mut picks: Vec<_> = orders.iter().map(pick).collect();
        picks.dedup();
        if picks.len() > 1 {
            bail!(
                "the dates in column {} can be read in more than one way, \
                 which changes the latest rows; say which with --dates day-first, \
                 month-first or year-first",
                text::quoted(clock)
            );
        }
        Ok(picks.remove(0))
    }

    /// Every fifth run of each class, or its last fifth where it has few.
    fn runs(&self) -> Vec<bool> {
        let (ids, is_cut) = self.structure.runs(&self.classes);
        let mut units = contents(&ids, &self.classes);
        units.iter_mut().for_each(|unit| unit.retain(|entry| !is_cut[usize::from(entry.0)]));
        let (mut seen, mut order) = (vec![0.0; self.counts.len()], Vec::new());
        for (id, unit) in units.iter().enumerate() {
            let Some(&(class, _)) = unit.first() else { continue };
            let seen = &mut seen[usize::from(class)];
            *seen += 1.0;
            let is_due =
                (*seen * self.share + 1e-9).floor() > ((*seen - 1.0) * self.share + 1e-9).floor();
            order.push((!is_due, id));
        }
        order.sort_by_key(|&(is_spare, _)| is_spare);
        let taken = self.deal(&units, &order.iter().map(|unit| unit.1).collect::<Vec<_>>());
        let last = self.last_of_each(None, |class| is_cut[class]);
        ids.iter().zip(last).map(|(&id, is_last)| is_last || taken[id as usize]).collect()
    }

    fn whole_units(&self, units: &Units) -> Vec<bool> {
        let all = contents(&units.ids, &self.classes);
        let mut order: Vec<usize> = (0..all.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed));
        let taken = self.deal(&all, &order);
        units.ids.iter().map(|&id| taken[id as usize]).collect()
    }

    /// Takes units in `order` while they bring each class nearer to its share, and then the
    /// smallest one of any class that still has none. Every class keeps some rows.
    fn deal(&self, units: &[Contents], order: &[usize]) -> Vec<bool> {
        let (mut taken, mut rows) = (vec![false; units.len()], vec![0; self.counts.len()]);
        let leaves_some = |unit: &Contents, rows: &[usize]| {
            unit.iter().all(|&(class, more)| {
                rows[usize::from(class)] + more < self.counts[usize::from(class)]
            })
        };
        let mut take = |id: usize, rows: &mut [usize]| {
            taken[id] = true;
            units[id].iter().for_each(|&(class, more)| rows[usize::from(class)] += more);
        };
        for &id in order {
            let change = |&(class, more): &(u8, usize)| {
                let class = usize::from(class);
                let miss =
                    |rows: usize| (rows as f64 / self.counts[class] as f64 - self.share).powi(2);
                miss(rows[class] + more) - miss(rows[class])
            };
            if units[id].iter().map(change).sum::<f64>() < 0.0 && leaves_some(&units[id], &rows) {
                take(id, &mut rows);
            }
        }
        for class in 0..self.counts.len() {
            let has_it =
                |&&id: &&usize| units[id].iter().any(|entry| usize::from(entry.0) == class);
            let offers = order.iter().filter(|_| rows[class] == 0).filter(has_it);
            let size = |&&id: &&usize| units[id].iter().map(|entry| entry.1).sum::<usize>();
            if let Some(&id) = offers.filter(|&&id| leaves_some(&units[id], &rows)).min_by_key(size)
            {
                take(id, &mut rows);
            }
        }
        taken
    }
}
