//! A log cut into short pieces of one recording, group and class. Splits are made of these, so
//! that their memory does not grow with the samples.

use anyhow::Result;

use crate::dataset::{Facts, Role, Sample, Structure};
use crate::recording::{Intake, Log};
use crate::table::Frame;

const MOST_PIECES: usize = 1 << 16;
const FOLDS: usize = 4;

pub struct Pieces {
    /// Each one's first sample, and last the count of samples.
    pub starts: Vec<usize>,
    pub structure: Structure,
    pub roles: Vec<Role>,
    /// The fold of each training piece.
    pub folds: Vec<u8>,
}

impl Pieces {
    pub fn new(log: &Log, intake: &Intake, facts: &mut Facts) -> Result<Self> {
        let (samples, labels, recordings) =
            (log.facts.rows, log.label_runs()?, log.recordings(true));
        let spans = [&labels, &recordings]
            .into_iter()
            .chain(log.groups.as_ref().map(|groups| &groups.spans));
        let mut starts: Vec<usize> =
            spans.flat_map(|spans| &spans.starts).map(|start| start.0).collect();
        starts.extend((0..samples).step_by(samples.div_ceil(MOST_PIECES)));
        starts.sort_unstable();
        starts.dedup();
        let firsts = || starts.iter().copied();
        let structure = Structure {
            classes: labels.at(firsts()).into_iter().map(|class| class as u8).collect(),
            class_count: log.schema().target.classes.len(),
            groups: log
                .groups
                .as_ref()
                .map(|groups| (groups.by.clone(), groups.spans.at(firsts()))),
            recordings: recordings.at(firsts()),
            is_stream: true,
            ..Structure::default()
        };
        let roles = structure.split(log.schema().target.form, None, intake, facts)?;
        starts.push(samples);
        Ok(Self { folds: folds(&structure, &roles), starts, structure, roles })
    }

    pub fn len(&self) -> usize {
        self.roles.len()
    }

    pub fn starts_recording(&self, piece: usize) -> bool {
        piece == 0
            || self.structure.recordings.get(piece) != self.structure.recordings.get(piece - 1)
    }
}

fn folds(structure: &Structure, roles: &[Role]) -> Vec<u8> {
    let train: Vec<usize> = (0..roles.len()).filter(|&piece| roles[piece] == Role::Train).collect();
    let mut units = structure.units(&structure.classes_in(roles, Role::Train));
    units.ids = train.iter().map(|&piece| units.ids[piece]).collect();
    let classes = train.iter().map(|&piece| structure.classes[piece]).collect();
    let weights = vec![1.0; structure.class_count];
    let sample =
        Sample { frame: Frame::dense(0, Vec::new()), classes, signs: Vec::new(), weights, units };
    let mut folds = vec![0; roles.len()];
    train.into_iter().zip(sample.deal(FOLDS).folds).for_each(|(piece, fold)| folds[piece] = fold);
    folds
}
