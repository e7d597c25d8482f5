//! Columns that say when a row was logged.

use crate::read::{Layout, Mode, time, words};

use super::ids::steady_step;

const TIME_ABROAD: [&str; 12] = [
    "zeit",
    "tiempo",
    "temps",
    "tempo",
    "tijd",
    "tid",
    "czas",
    "aika",
    "время",
    "时间",
    "時間",
    "시간",
];

/// What orders the rows.
#[derive(Debug, Clone)]
pub struct Clock {
    pub name: String,
    /// `None` for a terminal's, which is no column.
    pub column: Option<usize>,
    /// Whether it starts again, at a reboot or at midnight, so that the file's order is the true
    /// one.
    pub restarts: bool,
    pub unit: Unit,
}

/// How many seconds a clock's unit has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Known(f64),
    /// With the unit's name.
    Guessed(f64, &'static str),
    Unknown,
}

impl Unit {
    pub fn seconds(self) -> Option<f64> {
        match self {
            Self::Known(seconds) | Self::Guessed(seconds, _) => Some(seconds),
            Self::Unknown => None,
        }
    }

    fn of(layout: &Layout, column: usize) -> Self {
        let (name, values) = (&layout.names[column], layout.sampled_numbers(column));
        let says = |wanted: &[&str]| {
            let key = words::name_key(name);
            words::has_word(name, wanted)
                || wanted.iter().any(|unit| key.strip_prefix('t') == Some(unit))
        };
        let mut steps: Vec<f64> =
            values.windows(2).map(|two| two[1] - two[0]).filter(|&step| step > 0.0).collect();
        steps.sort_by(f64::total_cmp);
        match steps.get(steps.len() / 2) {
            _ if values.is_empty() => Self::Known(1.0),
            _ if says(&["ms", "msec", "millis", "milliseconds"]) => Self::Known(1e-3),
            _ if says(&["us", "μs", "µs", "usec", "micros", "microseconds"]) => Self::Known(1e-6),
            _ if says(&["ns", "nanos", "nanoseconds"]) => Self::Known(1e-9),
            _ if says(&["s", "sec", "secs", "seconds"]) => Self::Known(1.0),
            _ if says(&["min", "minutes"]) => Self::Known(60.0),
            _ if says(&["h", "hours"]) => Self::Known(3600.0),
            _ if let Some(per_second) = epoch_unit(&values) => Self::Known(1.0 / per_second),
            _ if is_day_number(name, &values) || says(&["tick", "ticks"]) => Self::Unknown,
            None | Some(1.0) => Self::Unknown,
            Some(..1.5) => Self::Guessed(1.0, "seconds"),
            Some(..=5000.0) => Self::Guessed(1e-3, "milliseconds"),
            Some(..1e6) => Self::Guessed(1e-6, "microseconds"),
            Some(_) => Self::Guessed(1e-9, "nanoseconds"),
        }
    }
}

impl Clock {
    /// The best of these timestamp columns, or else a terminal's clock.
    pub(super) fn among(
        layout: &Layout,
        mut columns: impl Iterator<Item = usize> + Clone,
    ) -> Option<Self> {
        let Some(column) = columns.clone().find(|&at| has_date(layout, at)).or(columns.next())
        else {
            let name = "the terminal's clock".into();
            return layout.is_stamped().then_some(Self {
                name,
                column: None,
                restarts: true,
                unit: Unit::Known(1.0),
            });
        };
        let times: Vec<f64> =
            seconds(layout, column).chain(layout.sampled_numbers(column)).collect();
        Some(Self {
            name: layout.names[column].clone(),
            column: Some(column),
            restarts: !has_date(layout, column) && mostly_rises(&times, 1000),
            unit: Unit::of(layout, column),
        })
    }

    /// The clock among the columns that are not otherwise read.
    pub fn find(layout: &Layout, modes: &[Mode]) -> Option<Self> {
        let is_free = |&column: &usize| modes[column] == Mode::Skip && is_timestamp(layout, column);
        Self::among(layout, (0..modes.len()).filter(is_free))
    }
}

fn seconds(layout: &Layout, column: usize) -> impl Iterator<Item = f64> {
    layout.sampled(column).filter_map(|cell| Some(time::parse(cell.as_bytes())?[0]))
}

/// Whether it moves forward in at least one row of `every`, and seldom back.
fn mostly_rises(values: &[f64], every: usize) -> bool {
    let steps = |test: fn(&f64, &f64) -> bool| {
        values.windows(2).filter(|two| test(&two[0], &two[1])).count()
    };
    steps(f64::lt) * every > values.len() && steps(f64::gt) * 20 <= steps(f64::lt)
}

fn all_within(values: &[f64], from: f64, to: f64) -> bool {
    !values.is_empty() && values.iter().all(|x| (from..to).contains(x))
}

/// For Unix time, how many of its units a second has.
fn epoch_unit(values: &[f64]) -> Option<f64> {
    [1.0, 1e3, 1e6, 1e9].into_iter().find(|unit| all_within(values, 9e8 * unit, 4.2e9 * unit))
}

/// A spreadsheet's count of days, or 20240131.
fn is_day_number(name: &str, values: &[f64]) -> bool {
    words::name_key(name).contains("date")
        && (all_within(values, 2e4, 8e4) || all_within(values, 1.9e7, 2.2e7))
}

fn has_date(layout: &Layout, column: usize) -> bool {
    let values = layout.sampled_numbers(column);
    !seconds(layout, column).all(time::lacks_year)
        || epoch_unit(&values).is_some()
        || is_day_number(&layout.names[column], &values)
}

pub(super) fn is_timestamp(layout: &Layout, column: usize) -> bool {
    let cells = || layout.sampled(column).take(40);
    if cells().filter(|cell| time::parse(cell.as_bytes()).is_some()).count() * 2 > cells().count() {
        return true;
    }
    let (name, values) = (&layout.names[column], layout.sampled_numbers(column));
    let moves = values.windows(2).filter(|two| two[0] != two[1]).count();
    let ordered = moves >= 2 && (values.is_sorted() || values.iter().rev().is_sorted());
    let key = words::name_key(name);
    let names_a_moment = words::has_word(name, &["timestamp", "datetime"])
        || ["timestamp", "unixtime"].contains(&&*key);
    let is_dated = words::has_word(name, &["ts", "date", "epoch", "utc", "at"]);
    let is_timed =
        words::has_word(name, &["time", "uptime", "millis", "micros", "tick", "ticks", "elapsed"])
            || words::has_word(name, &TIME_ABROAD)
            || ["t", "ms", "us", "sec", "secs", "seconds", "tms", "tus"].contains(&&*key);
    let is_frequency = ["hz", "freq"].iter().any(|word| key.contains(word));
    !layout.has_header && rises_steadily(layout, column)
        || names_a_moment && !values.is_empty()
        || epoch_unit(&values).is_some() && !is_frequency && (ordered || is_dated || is_timed)
        || is_dated && (ordered || is_day_number(name, &values))
        || (is_timed || is_dated) && mostly_rises(&values, 4)
}

/// Whether it rises as a clock does, and not as a counter.
pub(super) fn rises_steadily(layout: &Layout, column: usize) -> bool {
    let step = steady_step(&layout.sampled_numbers(column));
    layout.names.len() > 2 && step.is_some_and(|step| step != 1.0)
}
