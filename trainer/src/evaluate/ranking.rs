//! Ranks the scores of two classes, in bounded memory.

/// Up to this many scores are ranked exactly. Beyond it they share bins, 512 to each power of two.
const MOST_EXACT: usize = 1 << 17;
const BIN_SHIFT: u32 = 14;
const SIGN: u32 = 1 << 31;

/// The negative and the positive rows that have one score.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub score: f32,
    pub counts: [usize; 2],
}

/// An integer in the same order as `score`.
#[inline]
pub fn rank(score: f32) -> u32 {
    let bits = (score + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

fn score_of(rank: u32) -> f32 {
    f32::from_bits(if rank & SIGN != 0 { rank ^ SIGN } else { !rank })
}

#[derive(Default)]
pub struct Ranking {
    /// Each row's rank and label.
    exact: Vec<(u32, bool)>,
    bins: Vec<[usize; 2]>,
}

impl Ranking {
    pub fn extend(&mut self, ranks: Vec<(u32, bool)>) {
        self.exact.extend(ranks);
        if self.exact.len() > MOST_EXACT || !self.bins.is_empty() {
            self.bins.resize(1 << (u32::BITS - BIN_SHIFT), [0; 2]);
            for (rank, label) in self.exact.drain(..) {
                self.bins[(rank >> BIN_SHIFT) as usize][usize::from(label)] += 1;
            }
        }
    }

    /// By rising score.
    pub fn points(mut self) -> Vec<Point> {
        self.exact.sort_unstable_by_key(|rank| rank.0);
        let exact = self.exact.chunk_by(|a, b| a.0 == b.0).map(|tied| {
            let positives = tied.iter().filter(|rank| rank.1).count();
            (tied[0].0, [tied.len() - positives, positives])
        });
        let filled = self.bins.iter().zip(0u32..).filter(|(counts, _)| **counts != [0; 2]);
        let binned = filled.map(|(&counts, bin)| (bin << BIN_SHIFT, counts));
        exact.chain(binned).map(|(rank, counts)| Point { score: score_of(rank), counts }).collect()
    }
}
