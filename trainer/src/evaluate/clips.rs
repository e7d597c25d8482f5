//! A few short stretches of test samples, and what a model makes of them, for the report to draw.

use crate::model::{Player, Readings, Saved, Windowing};
use crate::schema::UNLABELLED;

const MOST_CLIPS: usize = 4;
const MOST_READINGS: usize = 1 << 20;

/// Each sample's readings and class.
type Clip = Vec<(Vec<f32>, u8)>;

#[derive(Debug, Clone, Default)]
pub struct Clips {
    /// The samples in a clip.
    longest: usize,
    clips: Vec<Clip>,
    is_open: bool,
}

/// One clip, as a model heard it.
#[derive(Debug, Clone)]
pub struct Played {
    /// The channel that moves most, and its readings.
    pub channel: usize,
    pub readings: Vec<f32>,
    /// For each verdict: its last sample, that sample's class, and the verdict's.
    pub verdicts: Vec<(usize, u8, u8)>,
}

/// Of the channels that the model reads, the one that spans most of its range in training.
fn liveliest(windowing: &Windowing, clip: &Clip) -> usize {
    let span = |channel: usize, power: i8| {
        let readings: Vec<f32> = clip.iter().map(|sample| sample.0[channel]).collect();
        let (least, most) = crate::table::extremes(&readings);
        libm::scalbnf(most - least, power.into())
    };
    let scales = windowing.scales.iter();
    let spans = scales.flat_map(|scale| scale.inputs().map(|at| (span(at, scale.power), at)));
    spans.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |widest| widest.1)
}

impl Clips {
    pub fn new(windowing: &Windowing) -> Self {
        let longest = (windowing.window() + 15 * windowing.hop()).max(4 * windowing.window());
        Self {
            longest: longest.min(MOST_READINGS / usize::from(windowing.frame.channels)),
            ..Self::default()
        }
    }

    /// Keeps the sample if it goes on with a clip, or can start one of a class that has none.
    #[inline]
    pub fn offer(&mut self, sample: &[f32], class: u8, is_unseen: bool) {
        self.is_open &=
            is_unseen && self.clips.last().is_some_and(|clip| clip.len() < self.longest);
        let is_new = || class != UNLABELLED && self.clips.iter().all(|clip| clip[0].1 != class);
        if is_unseen && !self.is_open && self.clips.len() < MOST_CLIPS && is_new() {
            self.clips.push(Clip::new());
            self.is_open = true;
        }
        if let Some(clip) = self.clips.last_mut().filter(|_| self.is_open) {
            clip.push((sample.to_vec(), class));
        }
    }

    /// A recording has ended.
    pub fn end(&mut self) {
        self.is_open = false;
    }

    pub fn played(&self, saved: &Saved) -> Vec<Played> {
        let Some(windowing) = &saved.model.windows else { return Vec::new() };
        let play = |clip: &Clip| {
            let channel = liveliest(windowing, clip);
            let (mut player, mut verdicts) = (Player::new(saved), Vec::new());
            for (at, (sample, class)) in clip.iter().enumerate() {
                let mut answer = player.push(Readings::Floats(sample)).ok().flatten();
                if at + 1 == clip.len() {
                    answer = answer.or(player.finish().ok().flatten());
                }
                verdicts.extend(answer.map(|answer| (at, *class, answer.class)));
            }
            Played {
                channel,
                readings: clip.iter().map(|sample| sample.0[channel]).collect(),
                verdicts,
            }
        };
        self.clips.iter().map(play).collect()
    }
}
