//! Runs every recording through the device's own windows, and makes a row of each.

use anyhow::{Result, bail};

use super::pieces::Pieces;
use crate::dataset::{Dataset, Facts, Frames, Role, Structure};
use crate::evaluate::{Clips, Unheard};
use crate::model::{Windowing, describe};
use crate::recording::Log;
use crate::schema::{Form, Schema};
use crate::table::{Column, Frame};
use crate::text::quoted;

/// The most features that are held. Of a longer log, every so many stretches are kept.
const MOST_VALUES: usize = 12 << 20;
const STRETCH: usize = 256;
const FRAME_ROWS: usize = 4096;

/// The windows so far.
struct Rows<'a> {
    pieces: &'a Pieces,
    /// One stretch in this many is kept.
    thinning: usize,
    /// Each class's windows, kept or not.
    seen: [usize; 256],
    /// Each row's last piece.
    kept: Vec<usize>,
    /// Each row's recording, which a window that is left out also ends.
    runs: Vec<u32>,
    follows: bool,
    events: Unheard,
    unheard: Vec<u16>,
    columns: Vec<Vec<f32>>,
    frames: Vec<Frame>,
}

impl Rows<'_> {
    /// `is_pure` unless the window reaches back into rows of another role.
    fn add(&mut self, piece: usize, is_pure: bool, features: &[f32]) {
        let seen = &mut self.seen[usize::from(self.pieces.structure.classes[piece])];
        *seen += 1;
        let is_kept = is_pure && ((*seen - 1) / STRETCH).is_multiple_of(self.thinning);
        let unheard = self.events.verdict();
        if is_kept {
            self.unheard.push(unheard);
            self.kept.push(piece);
            self.runs.push(self.runs.last().map_or(0, |last| last + u32::from(!self.follows)));
            self.columns
                .iter_mut()
                .zip(features)
                .for_each(|(column, &feature)| column.push(feature));
            if self.columns[0].len() == FRAME_ROWS {
                self.end_frame();
            }
        }
        self.follows = is_kept;
    }

    fn end_frame(&mut self) {
        let rows = self.columns[0].len();
        let columns = self.columns.iter_mut().map(|column| Column::packed(std::mem::take(column)));
        self.frames.extend((rows > 0).then(|| Frame::dense(rows, columns.collect())));
    }
}

pub fn of(
    log: &Log,
    pieces: &Pieces,
    windowing: &Windowing,
    schema: &Schema,
    mut facts: Facts,
) -> Result<(Dataset, Clips)> {
    let width = windowing.features.len();
    let mut rows = Rows {
        pieces,
        thinning: (log.facts.rows / windowing.hop() * width.max(16)).div_ceil(MOST_VALUES).max(1),
        seen: [0; 256],
        kept: Vec::new(),
        runs: Vec::new(),
        follows: false,
        events: Unheard::default(),
        unheard: Vec::new(),
        columns: vec![Vec::new(); width],
        frames: Vec::new(),
    };
    let mut clips = Clips::new(windowing);
    let (mut words, mut features, mut sample) =
        (vec![0; windowing.stage().words()], Vec::new(), Vec::new());
    // The role of the latest labelled sample, and how many samples ago the recording had another.
    let (mut piece, mut role, mut unmixed) = (0, Role::Unused, usize::MAX);
    log.each_frame(|first, frame| {
        let channels: Vec<_> = (0..frame.inputs).map(|channel| frame.numbers(channel)).collect();
        for row in 0..frame.rows {
            let own = pieces.roles[piece];
            if own != Role::Unused
                && ![Role::Unused, own].contains(&std::mem::replace(&mut role, own))
            {
                unmixed = 0;
            }
            unmixed = unmixed.saturating_add(1);
            sample.clear();
            sample.extend(channels.iter().map(|channel| channel[row]));
            clips.offer(&sample, pieces.structure.classes[piece], role == Role::Test);
            rows.events.sample(pieces.structure.classes[piece]);
            if windowing.push(&mut words, Some(&sample), &mut features) == Ok(true) {
                rows.add(piece, unmixed >= windowing.window(), &features);
            }
            if first + row + 1 == pieces.starts[piece + 1] {
                if pieces.starts_recording(piece + 1) {
                    if windowing.finish(&mut words, &mut features) {
                        rows.add(piece, unmixed == usize::MAX, &features);
                    }
                    (role, unmixed, rows.follows) = (Role::Unused, usize::MAX, false);
                    clips.end();
                    rows.events.sample(0);
                }
                piece += 1;
            }
        }
    })?;
    rows.end_frame();

    let of_rows = |ids: &[u32]| rows.kept.iter().map(|&piece| ids[piece]).collect();
    let structure = Structure {
        classes: rows.kept.iter().map(|&piece| pieces.structure.classes[piece]).collect(),
        groups: pieces.structure.groups.as_ref().map(|(by, ids)| (by.clone(), of_rows(ids))),
        recordings: of_rows(&pieces.structure.recordings),
        class_count: pieces.structure.class_count,
        is_stream: true,
        unbroken: rows.runs,
        unheard: rows.unheard,
        ..Structure::default()
    };
    facts.hop = Some(windowing.hop());
    let rate = log.facts.rate.as_ref().map(|rate| rate.hertz);
    let roles = rows.kept.iter().map(|&piece| pieces.roles[piece]).collect();
    let data = Dataset::new(
        describe::feature_schema(windowing, schema, rate),
        facts,
        Frames::held(rows.frames),
        structure,
        roles,
    );
    let needed = if schema.target.form == Form::Anomaly { 1 } else { schema.target.classes.len() };
    if let Some(class) = data.counts(Role::Train)[..needed].iter().position(|&windows| windows == 0)
    {
        bail!(
            "no training window ends in the class {}; give a shorter --window or --hop, \
             or record more",
            quoted(&schema.target.classes[class])
        );
    }
    Ok((data, clips))
}
