//! Files' rows through a model that depends on their order.

use super::{Clips, Rows, Unheard};
use crate::model::{Answer, Player, Readings, Saved};
use crate::schema::UNLABELLED;
use crate::table::Bits;

/// A verdict, or for a model with no windows a row that has none.
pub struct Moment<'a> {
    pub file: usize,
    /// Among the file's data rows, counted from 1.
    pub row: usize,
    pub class: u8,
    /// Whether it is its recording's first.
    pub is_first: bool,
    /// The events that have come and gone since the last one.
    pub unheard: u16,
    /// With what the classifier took.
    pub answer: Option<(Answer, Readings<'a>)>,
}

pub struct Replay<'a> {
    player: Player<'a>,
    pub clips: Clips,
    file: usize,
    row: usize,
    /// The latest row's.
    class: u8,
    is_first: bool,
    unheard: Unheard,
}

impl<'a> Replay<'a> {
    pub fn new(saved: &'a Saved) -> Self {
        let clips = saved.model.windows.as_ref().map(Clips::new).unwrap_or_default();
        let (player, unheard) = (Player::new(saved), Unheard::default());
        Self { player, clips, file: 0, row: 0, class: 0, is_first: true, unheard }
    }

    fn tell(
        &mut self,
        class: u8,
        answer: Option<Answer>,
        readings: Readings,
        visit: &mut impl FnMut(Moment),
    ) {
        if answer.is_some() || !self.player.has_windows() {
            let is_first = answer.is_some() && std::mem::take(&mut self.is_first);
            let readings = if self.player.has_windows() {
                Readings::Floats(&self.player.features)
            } else {
                readings
            };
            visit(Moment {
                file: self.file,
                row: self.row,
                class,
                is_first,
                unheard: self.unheard.verdict(),
                answer: answer.map(|answer| (answer, readings)),
            });
        }
    }

    /// Ends the current recording.
    pub fn end(&mut self, visit: &mut impl FnMut(Moment)) {
        if let Ok(Some(answer)) = self.player.finish() {
            self.tell(self.class, Some(answer), Readings::Floats(&[]), visit);
        }
        self.clips.end();
        self.unheard.sample(0);
        self.is_first = true;
    }

    pub fn block(&mut self, rows: &mut Rows, visit: &mut impl FnMut(Moment)) {
        let (sound, files, mut refused) = (rows.sound(), rows.file_of_each(), Vec::new());
        let (mut starts, mut empties) =
            (rows.starts.iter().peekable(), rows.empties.iter().peekable());
        let device = self.player.device();
        device.each_row_as(
            self.player.has_windows(),
            &rows.frame,
            &Bits::all(rows.frame.rows),
            |row, readings| {
                if starts.next_if_eq(&&row).is_some() {
                    self.end(visit);
                }
                if std::mem::replace(&mut self.file, files[row] as usize) != self.file {
                    self.row = 0;
                }
                let earlier = if row == 0 { rows.earlier_empties } else { 0 };
                for _ in 0..earlier
                    + std::iter::from_fn(|| empties.next_if(|&&next| next <= row)).count()
                {
                    self.row += 1;
                    self.tell(UNLABELLED, None, readings, visit);
                }
                (self.row, self.class) = (self.row + 1, rows.classes[row]);
                if !sound.get(row) {
                    return self.tell(UNLABELLED, None, readings, visit);
                }
                if let (true, Readings::Floats(sample)) = (self.player.has_windows(), readings) {
                    self.clips.offer(sample, self.class, true);
                }
                self.unheard.sample(self.class);
                let answer = self.player.push(readings);
                refused.extend(answer.as_ref().err().map(|&error| (row, error)));
                self.tell(self.class, answer.ok().flatten(), readings, visit);
            },
        );
        refused.into_iter().for_each(|(row, error)| rows.refuse(row, error));
    }
}
