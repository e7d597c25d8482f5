//! One round of the search: propose terms, add those that gain most per byte, and refit.

use std::hash::BuildHasher;

use anyhow::Result;
use foldhash::HashSet;
use foldhash::fast::FixedState;
use infer_core::Test;

use super::Search;
use crate::design::{Condition, Term, rule_rows};
use crate::fit::cholesky::Cholesky;
use crate::fit::link;
use crate::fit::newton::Metric;
use crate::fit::ridge::Fit;
use crate::table::Bits;

const MOST_CONDITIONS: usize = 4;
/// How many of the strongest terms are tried as first conditions.
const SEEDS: usize = 12;
/// Two bits may matter only together, so that neither looks strong. Bits are tried down to this
/// rank.
const BIT_SEEDS: usize = 32;
/// How many rules a round tries to extend.
const PARENTS_PER_ROUND: usize = 48;
/// Beyond this many, the columns' own terms are held still while proposals are rated.
const MOST_BASE_TERMS: usize = 128;
/// A term must gain this much log-likelihood, doubled.
const LEAST_GAIN: f64 = 0.3;

/// The most terms that a round adds to those so far.
fn next_terms(so_far: usize) -> usize {
    1 + so_far / 4
}

/// The most rounds that cannot add more than `terms`.
pub fn rounds_within(terms: usize) -> usize {
    let totals = std::iter::successors(Some(1), |&so_far| Some(so_far + next_terms(so_far)));
    totals.take_while(|&total| total <= terms).count()
}

/// A rule that may be extended by one more condition.
struct Parent {
    conditions: Vec<Condition>,
    rows: Bits,
    /// The best gain when it was last tried.
    promise: f64,
}

pub struct Growth<'a> {
    pub fit: Fit<'a>,
    search: &'a Search<'a>,
    parents: Vec<Parent>,
    /// Those of the rules that it has.
    partitions: HashSet<u64>,
    added: usize,
}

struct Proposal {
    term: Term,
    learned: bool,
    gain: f64,
}

impl<'a> Growth<'a> {
    pub fn new(search: &'a Search<'a>, fit: Fit<'a>) -> Self {
        let strongest = fit.strongest();
        let ranked = strongest.iter().take(BIT_SEEDS).map(|&at| &fit.terms[at]).enumerate();
        let seeds: Vec<Term> = ranked
            .filter(|&(rank, term)| rank < SEEDS || matches!(term, Term::Bit(_)))
            .map(|(_, term)| term.clone())
            .collect();
        let mut growth =
            Self { fit, search, parents: Vec::new(), partitions: HashSet::default(), added: 0 };
        growth.add_parent(Vec::new());
        if growth.fit.terms.len() <= MOST_BASE_TERMS {
            growth.partitions =
                growth.fit.terms.iter().map(|term| growth.partition(term)).collect();
        }
        seeds.iter().for_each(|term| growth.add_parents_of(term));
        growth
    }

    /// A hash of how a term parts the training rows, which its opposite shares.
    fn partition(&self, term: &Term) -> u64 {
        let (frame, all) = (self.search.frame, &self.parents[0].rows);
        let rows = match term {
            Term::Slope { .. } => return 0,
            Term::Bit(input) => frame.rows_where(*input, |x| x > 0.5),
            Term::Rule(conditions) => rule_rows(conditions, frame),
        };
        let has_first = all.rows().next().is_some_and(|first| rows.get(first));
        let side = if has_first { rows.and(all) } else { all.clone().without(&rows) };
        FixedState::default().hash_one(&side.0)
    }

    fn add_parent(&mut self, conditions: Vec<Condition>) {
        if conditions.len() < MOST_CONDITIONS
            && self.parents.iter().all(|parent| parent.conditions != conditions)
        {
            let rows = rule_rows(&conditions, self.search.frame)
                .and(&Bits::matching(self.fit.signs, |sign| sign != 0.0));
            self.parents.push(Parent { conditions, rows, promise: f64::INFINITY });
        }
    }

    /// Both sides of a term's last condition are worth a closer look.
    fn add_parents_of(&mut self, term: &Term) {
        let Some(bins) = &self.search.bins else { return };
        let mut conditions = match *term {
            Term::Rule(ref conditions) => conditions.clone(),
            _ => match bins.nearest_cut(term.input(), term.centre()) {
                Some(cut) => vec![Condition::new(term.input(), Test::Above, cut)],
                None => return,
            },
        };
        self.add_parent(conditions.clone());
        if let Some(opposite) = conditions.pop().and_then(Condition::opposite) {
            self.add_parent([conditions, vec![opposite]].concat());
        }
    }

    fn propose_rules(&mut self, first: &[f64], second: &[f64]) -> Vec<Proposal> {
        let Some(bins) = &self.search.bins else { return Vec::new() };
        self.parents[1..].sort_by(|a, b| b.promise.total_cmp(&a.promise));
        let mut proposals = Vec::new();
        for (rank, parent) in self.parents.iter_mut().enumerate() {
            if rank >= PARENTS_PER_ROUND {
                // It comes up again in time, since the fit changes under it.
                parent.promise *= 1.3;
                continue;
            }
            let mut found =
                bins.best_conditions(&parent.rows, first, second, self.search.strengths.rules);
            found.sort_by(|a, b| b.0.total_cmp(&a.0));
            parent.promise = found.first().map_or(0.0, |best| best.0);
            for (gain, condition) in found.into_iter().take(if rank == 0 { 12 } else { 3 }) {
                let kept = parent.conditions.iter().filter(|old| {
                    (old.input, old.test) != (condition.input, condition.test)
                        || old.test == Test::IsNot
                });
                let term = Term::Rule(kept.copied().chain([condition]).collect());
                proposals.push(Proposal { term, learned: true, gain });
            }
        }
        proposals
    }

    fn propose_base(&self, first: &[f64], second: &[f64]) -> Vec<Proposal> {
        let Some((terms, design)) = &self.search.spare else { return Vec::new() };
        let gain = |(dot, square): (f64, f64)| dot * dot / (square + self.search.strengths.base);
        let gains = design.dots(first).into_iter().zip(design.squares(second)).skip(1).map(gain);
        let mut rated: Vec<(f64, &Term)> = gains.zip(*terms).collect();
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        let unused = rated.into_iter().filter(|(_, term)| !self.fit.terms.contains(term));
        unused
            .take(12 + self.added / 3)
            .map(|(gain, term)| Proposal { term: term.clone(), learned: false, gain })
            .collect()
    }

    /// Adds up to a quarter more terms. Returns whether any was worth its place.
    pub fn grow(&mut self) -> Result<bool> {
        let wanted = next_terms(self.added);
        let (mut first, mut second) =
            (self.fit.design.times(&self.fit.weights), self.fit.design.by_row());
        link::loss(&mut first, self.fit.signs, &mut second);
        let mut rules = self.propose_rules(&first, &second);
        rules.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let mut pool = self.propose_base(&first, &second);
        let most = pool.len() + 24 + 2 * wanted;
        // Under a ridge a rule's copy looks useful, so each way to part the rows is offered once.
        let mut offered = self.partitions.clone();
        let is_new = |rule: &Proposal| offered.insert(self.partition(&rule.term));
        pool.extend(rules.into_iter().filter(is_new).take(most - pool.len()));

        // Rate the pool exactly, on the loss's quadratic form, beside the terms already there.
        let is_narrow =
            self.fit.learned.iter().filter(|learned| !**learned).count() <= MOST_BASE_TERMS;
        let core: Vec<usize> = (0..self.fit.design.width())
            .filter(|&at| at == 0 || is_narrow || self.fit.learned[at - 1])
            .collect();
        let mut design = self.fit.design.select(core.iter().copied());
        pool.iter().for_each(|proposal| design.push(&proposal.term));
        let held = core[1..].iter().map(|&at| (&self.fit.terms[at - 1], self.fit.learned[at - 1]));
        let ridges = self
            .search
            .strengths
            .each(held.chain(pool.iter().map(|proposal| (&proposal.term, proposal.learned))));
        let (width, mut hessian) = (design.width(), design.gram::<f32>(&second));
        hessian
            .iter_mut()
            .step_by(width + 1)
            .zip(ridges)
            .for_each(|(entry, ridge)| *entry += ridge);
        let mut form = Quadratic::new(&hessian, design.dots(&first), core.len());

        let mut footprint = self.search.footprint.and(&self.fit.terms);
        let mut chosen: Vec<usize> = (0..core.len()).collect();
        while chosen.len() < core.len() + wanted {
            let worth = |at: usize| {
                let (gain, cost) = (form.gain(at), footprint.cost(&pool[at - core.len()].term));
                let fits = footprint.bytes() + cost <= self.search.most_bytes;
                (fits && gain > LEAST_GAIN)
                    .then(|| (gain / (cost.max(1) as f64).powf(self.search.byte_exponent), at))
            };
            let Some((_, best)) =
                (core.len()..width).filter_map(worth).max_by(|a, b| a.0.total_cmp(&b.0))
            else {
                break;
            };
            form.eliminate(best, core.len());
            chosen.push(best);
            let Proposal { term, learned, .. } = &pool[best - core.len()];
            footprint.add(term);
            self.add_parents_of(term);
            self.partitions.insert(self.partition(term));
            self.fit.push(term.clone(), *learned);
        }
        self.added += chosen.len() - core.len();
        let entries =
            chosen.iter().flat_map(|&i| chosen.iter().map(move |&j| i.max(j) * width + i.min(j)));
        let metric = is_narrow
            .then(|| Metric::Factored(Cholesky::new(entries.map(|at| hessian[at]).collect())));
        self.fit.refit(self.search.strengths, metric)?;
        Ok(chosen.len() > core.len())
    }
}

/// A quadratic loss, from which variables are eliminated as they join the model.
struct Quadratic {
    hessian: Vec<Vec<f64>>,
    gradient: Vec<f64>,
}

impl Quadratic {
    /// The first `fitted` variables are already at their best.
    fn new(lower: &[f64], mut gradient: Vec<f64>, fitted: usize) -> Self {
        let width = gradient.len();
        gradient[..fitted].fill(0.0);
        let row = |i: usize| (0..width).map(|j| lower[i.max(j) * width + i.min(j)]).collect();
        let mut form = Self { hessian: (0..width).map(row).collect(), gradient };
        (0..fitted).for_each(|at| form.eliminate(at, at));
        form
    }

    fn gain(&self, at: usize) -> f64 {
        if self.hessian[at][at] > 1e-6 {
            self.gradient[at].powi(2) / self.hessian[at][at]
        } else {
            0.0
        }
    }

    /// Only the variables from `from` on are kept up to date.
    fn eliminate(&mut self, at: usize, from: usize) {
        let (pivot, pulled) = (self.hessian[at].clone(), self.gradient[at]);
        for (row, gradient) in
            self.hessian.iter_mut().zip(&mut self.gradient).skip(from).filter(|_| pivot[at] > 1e-9)
        {
            let share = row[at] / pivot[at];
            row[from..]
                .iter_mut()
                .zip(&pivot[from..])
                .for_each(|(entry, pivot)| *entry -= share * pivot);
            *gradient -= share * pulled;
        }
    }
}
