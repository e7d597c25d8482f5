//! What is independent in a data set, and so must stay on one side of a split.

use crate::schema::UNLABELLED;

/// With fewer runs than this, a class is cut into stretches instead.
const LEAST_RUNS: usize = 5;
const STRETCHES: usize = 8;
const LEAST_GROUPS: usize = 2;
const LEAST_RECORDINGS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Level {
    /// Each row stands alone, but for its copies.
    #[default]
    Rows,
    /// Runs of one class, whose rows are alike.
    Runs,
    Recordings,
    Groups,
}

/// Rows that belong together share an id.
#[derive(Debug, Clone, Default)]
pub struct Units {
    pub level: Level,
    /// Empty where every row stands alone.
    pub ids: Vec<u32>,
}

/// What is known of how the rows were recorded.
#[derive(Debug, Clone, Default)]
pub struct Structure {
    pub classes: Vec<u8>,
    pub class_count: usize,
    /// What tells groups apart, and each row's.
    pub groups: Option<(String, Vec<u32>)>,
    /// Empty for a single recording.
    pub recordings: Vec<u32>,
    /// The input in which neighbouring rows are alike.
    pub alike: Option<String>,
    /// Whether the model depends on the rows' order, and so reaches back over the end of a run.
    pub is_stream: bool,
    /// In a stream, an id that changes wherever a row does not follow the one before it in time.
    pub unbroken: Vec<u32>,
    /// For windows, the events that have come and gone since the one before.
    pub unheard: Vec<u16>,
    /// Each row that repeats an earlier one, and that row.
    pub copies: Vec<(u32, u32)>,
}

/// The rows of each class in one unit.
pub type Contents = Vec<(u8, usize)>;

/// Each unit's contents. `classes` has [`UNLABELLED`] for the rows to leave out.
pub fn contents(ids: &[u32], classes: &[u8]) -> Vec<Contents> {
    let mut units = vec![Contents::new(); ids.iter().max().map_or(0, |&last| last as usize + 1)];
    for (&id, &class) in ids.iter().zip(classes).filter(|(_, class)| **class != UNLABELLED) {
        let unit = &mut units[id as usize];
        match unit.iter_mut().find(|entry| entry.0 == class) {
            Some(entry) => entry.1 += 1,
            None => unit.push((class, 1)),
        }
    }
    units
}

pub fn count_classes(classes: &[u8], class_count: usize) -> Vec<usize> {
    let mut counts = [0; 256];
    classes.iter().for_each(|&class| counts[usize::from(class)] += 1);
    counts[..class_count].into()
}

/// In how many units each class has rows.
pub fn spread(units: &[Contents], class_count: usize) -> Vec<usize> {
    let present: Vec<u8> = units.iter().flatten().map(|entry| entry.0).collect();
    count_classes(&present, class_count)
}

impl Structure {
    /// The largest units of which every class has enough, among the rows that `classes` labels.
    pub fn units(&self, classes: &[u8]) -> Units {
        let counts = count_classes(classes, self.class_count);
        let are_enough = |ids: &[u32], least: usize| {
            let spread = spread(&contents(ids, classes), self.class_count);
            !ids.is_empty()
                && spread.iter().zip(&counts).all(|(&units, &rows)| units >= least.min(rows))
        };
        let (level, mut ids) = match &self.groups {
            Some((_, ids)) if are_enough(ids, LEAST_GROUPS) => {
                return Units { level: Level::Groups, ids: ids.clone() };
            }
            _ if are_enough(&self.recordings, LEAST_RECORDINGS) => {
                (Level::Recordings, self.recordings.clone())
            }
            _ if self.alike.is_some() || self.is_stream => (Level::Runs, self.runs(classes).0),
            _ if self.copies.is_empty() => return Units::default(),
            _ => (Level::Rows, (0..classes.len() as u32).collect()),
        };
        self.follow(&mut ids);
        Units { level, ids }
    }

    /// Gives each copy what its first row has.
    pub fn follow<T: Copy>(&self, values: &mut [T]) {
        self.copies
            .iter()
            .for_each(|&(copy, first)| values[copy as usize] = values[first as usize]);
    }

    /// Each row's run, and the classes that have too few and are cut into stretches.
    pub fn runs(&self, classes: &[u8]) -> (Vec<u32>, Vec<bool>) {
        let (mut ids, mut last, mut starts) = (Vec::with_capacity(classes.len()), None, Vec::new());
        for (row, &class) in classes.iter().enumerate() {
            let place = Some((class, self.recordings.get(row)));
            if class != UNLABELLED && std::mem::replace(&mut last, place) != place {
                starts.push(class);
            }
            ids.push(starts.len().saturating_sub(1) as u32);
        }
        let runs = count_classes(&starts, self.class_count);
        let is_cut: Vec<bool> =
            runs.iter().map(|&runs| runs < LEAST_RUNS || self.is_stream).collect();
        let (counts, mut seen) =
            (count_classes(classes, self.class_count), vec![0; self.class_count]);
        for (id, class) in ids.iter_mut().zip(classes.iter().map(|&class| usize::from(class))) {
            if is_cut.get(class) == Some(&true) {
                *id = (starts.len() + class * STRETCHES + seen[class] * STRETCHES / counts[class])
                    as u32;
                seen[class] += 1;
            }
        }
        (ids, is_cut)
    }
}
