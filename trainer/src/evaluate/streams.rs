//! The figures of a model that depends on the order of its rows.

use anyhow::Result;
use infer_core::After;
use serde::Serialize;

use super::clusters::{Dependence, stretch};
use super::tally::{Scored, Tally};
use super::{Feed, Metrics, Moment, Replay, Totals, Track};
use crate::dataset::{Dataset, Role};
use crate::model::{Answer, Player, Readings, Saved};
use crate::schema::{Form, Target, UNLABELLED};

/// How often the class changed from one verdict to the next, and how often it should have.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Flips {
    pub flips: usize,
    pub true_changes: usize,
}

/// Adds up verdicts in their order.
struct Timeline<'a> {
    target: &'a Target,
    after: After,
    tally: Tally,
    scored: Scored,
    count: usize,
    track: Track,
    unheard: usize,
    flips: Flips,
    /// The latest class and verdict.
    last: [u8; 2],
}

impl<'a> Timeline<'a> {
    fn new(saved: &'a Saved, dependence: Dependence) -> Self {
        let (target, after) = (&saved.schema().target, saved.model.after);
        let (tally, scored) = (Tally::new(target, dependence), Scored::new(target));
        Self {
            target,
            after,
            tally,
            scored,
            count: 0,
            track: Track::default(),
            unheard: 0,
            flips: Flips::default(),
            last: [0; 2],
        }
    }

    fn add(&mut self, id: u32, class: u8, is_first: bool, answer: Option<&Answer>) {
        const BATCH: usize = 1 << 16;
        if class != UNLABELLED {
            self.scored.add(id, class, answer);
        }
        self.count += 1;
        if self.count.is_multiple_of(BATCH) {
            self.tally.add(std::mem::replace(&mut self.scored, Scored::new(self.target)));
        }
        let Some(answer) = answer else { return };
        if matches!(self.after, After::Alarm(_)) {
            self.track.push(is_first, class, answer.level);
        }
        let [last_class, last_verdict] = std::mem::replace(&mut self.last, [class, answer.class]);
        self.flips.flips += usize::from(!is_first && last_verdict != answer.class);
        self.flips.true_changes += usize::from(!is_first && last_class != class);
    }

    /// `rate` is of verdicts, where it is known, and each is `hop` samples after the last.
    fn metrics(mut self, rate: Option<f64>, hop: usize) -> Option<Metrics> {
        const MOST_SHOWN: usize = 200;
        self.tally.add(self.scored);
        let mut metrics = self.tally.metrics()?;
        match (self.after, rate) {
            (After::Alarm(alarm), Some(rate)) => {
                let mut events = self.track.events(alarm, rate);
                events.events += self.unheard;
                // On average an event waits this long for its first verdict.
                let wait = (hop - 1) as f64 / 2.0 / (hop as f64 * rate);
                events.median_delay = events.median_delay.map(|delay| delay + wait);
                let most = MOST_SHOWN.max(2 * events.false_alarms);
                let settings = self
                    .track
                    .settings(alarm)
                    .into_iter()
                    .take_while(|setting| setting.false_alarms <= most);
                events.trade_off = settings.collect();
                metrics.events = Some(events);
            }
            _ if self.target.form == Form::Named => metrics.flips = Some(self.flips),
            _ => {}
        }
        Some(metrics)
    }
}

/// Calls `visit` in order with each row of `role`, its readings, and whether it follows a break.
pub fn each_in_order(
    data: &Dataset,
    player: &Player,
    role: Role,
    mut visit: impl FnMut(usize, Readings, bool),
) -> Result<()> {
    let mut last = None;
    for index in 0..data.frames.len() {
        let start = data.frames.span(index).start;
        player.device().each_row(
            &*data.frames.get(index)?,
            &data.rows(index, role),
            |row, readings| {
                let (row, run) = (start + row, data.structure.unbroken.get(start + row));
                let follows = last.replace((row + 1, run)) == Some((row, run));
                visit(row, readings, !follows);
            },
        );
    }
    Ok(())
}

pub(super) fn on_rows(
    data: &Dataset,
    saved: &Saved,
    role: Role,
    dependence: Dependence,
    ids: &[u32],
) -> Result<Option<Metrics>> {
    let mut timeline = Timeline::new(saved, dependence);
    let new_player = || Player::of_rows(saved.device(), saved.model.after);
    let mut player = new_player();
    each_in_order(data, &new_player(), role, |row, readings, is_first| {
        if is_first {
            _ = player.finish();
        }
        let answer = player.push(readings).ok().flatten();
        timeline.unheard += data.structure.unheard.get(row).map_or(0, |&count| usize::from(count));
        timeline.add(
            ids.get(row).copied().unwrap_or(0),
            data.structure.classes[row],
            is_first,
            answer.as_ref(),
        );
    })?;
    Ok(timeline.metrics(data.rows_a_second(), data.facts.hop.unwrap_or(1)))
}

pub(super) fn on_files(
    feed: Feed,
    models: &[Saved],
    groups: &[u32],
) -> Result<(Vec<Option<Metrics>>, Totals)> {
    let dependence = if groups.is_empty() { Dependence::InRuns } else { Dependence::ById };
    let mut all: Vec<_> =
        models.iter().map(|saved| (Replay::new(saved), Timeline::new(saved, dependence))).collect();
    let is_one_log = feed.is_one_log();
    let add = |timeline: &mut Timeline, moment: Moment| {
        let Moment { file, class, is_first, unheard, answer, .. } = moment;
        timeline.unheard += usize::from(unheard);
        let id = match groups.get(file) {
            Some(&group) => group,
            None if is_one_log => stretch(file as u32, timeline.count),
            None => file as u32,
        };
        timeline.add(id, class, is_first, answer.as_ref().map(|answer| &answer.0));
    };
    let totals = feed.each(
        |_| (),
        |rows, ()| {
            all.iter_mut().for_each(|(replay, timeline)| {
                replay.block(rows, &mut |moment| add(timeline, moment))
            });
            Ok(())
        },
    )?;
    let finish = |((mut replay, mut timeline), saved): ((Replay, Timeline), &Saved)| {
        replay.end(&mut |moment| add(&mut timeline, moment));
        let hop = saved.model.windows.as_ref().map_or(1, |windowing| windowing.hop());
        let metrics = timeline.metrics(saved.notes.rate.map(|rate| rate / hop as f64), hop)?;
        Some(Metrics { played: replay.clips.played(saved), ..metrics })
    };
    Ok((all.into_iter().zip(models).map(finish).collect(), totals))
}
