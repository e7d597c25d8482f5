//! One alarm for each event, from a stream of scores.

use core::ops::Deref;

use crate::Outcome;
use crate::format::record;

record! {
    /// Follows the levels of a model's verdicts, and fires when they stay high.
    #[derive(Eq)]
    pub struct Alarm {
        /// The level of an ordinary verdict, from which the others here are counted.
        pub rest: i32,
        /// A higher level counts as this.
        pub cap: i32,
        /// It fires when the running level passes this.
        pub threshold: i32,
        /// An event that has fired lasts while the running level passes this.
        pub hold: i32,
        /// It can fire again once the running level has passed neither for this many verdicts.
        pub quiet: u32,
        /// The running level moves by 2^−`leak` of its distance from each new one.
        pub leak: u8,
    }
}

impl Alarm {
    /// The words of state that it needs.
    pub const WORDS: usize = 2;

    /// The running level after one more verdict.
    #[inline(always)]
    pub fn follow(self, running: i32, level: i32) -> i32 {
        let distance = level.wrapping_sub(self.rest).min(self.cap).wrapping_sub(running);
        running.wrapping_add(distance.wrapping_shr(self.leak.into()))
    }

    /// Takes a verdict's level, and says whether an alarm starts.
    #[inline(always)]
    pub fn step(self, words: &mut [i32], level: i32) -> bool {
        let [running, wait, ..] = words else { return false };
        *running = self.follow(*running, level);
        if *running > self.threshold {
            return core::mem::replace(wait, self.quiet as i32) == 0;
        }
        if *wait != 0 {
            *wait = if *running > self.hold { self.quiet as i32 } else { wait.wrapping_sub(1) };
        }
        false
    }
}

/// A verdict on a stream, whose methods it lends, and whether it starts an alarm.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Alarmed<V> {
    pub(crate) verdict: V,
    pub(crate) alarm: bool,
}

impl<V> Alarmed<V> {
    /// Whether an alarm starts here. Only a model fitted with a budget in time raises any.
    #[inline]
    pub const fn alarm(&self) -> bool {
        self.alarm
    }
}

impl<V> Deref for Alarmed<V> {
    type Target = V;

    #[inline]
    fn deref(&self) -> &V {
        &self.verdict
    }
}

impl<V: Outcome> Outcome for Alarmed<V> {
    #[inline]
    fn parts(self) -> (bool, f32, f32) {
        self.verdict.parts()
    }

    #[inline]
    fn score(self) -> f32 {
        self.verdict.score()
    }

    #[inline]
    fn index(self) -> usize {
        self.verdict.index()
    }

    #[inline]
    fn starts_alarm(self) -> bool {
        self.alarm
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_event_with_dips_raises_one_alarm_and_the_next_event_another() {
        let alarm =
            Alarm { rest: -100, cap: i32::MAX, threshold: 150, hold: 150, quiet: 5, leak: 1 };
        let event = [100, 100, 100, -100, -100].repeat(200);
        let levels = [&[-100, 100, -100, -100][..], &event, &[-100; 5], &event].concat();
        let mut words = [0; Alarm::WORDS];
        let starts = (0..levels.len()).filter(|&at| alarm.step(&mut words, levels[at]));
        assert!(starts.eq([5, 1011]));
    }
}
