//! The table of figures.

use crate::evaluate::{Confusion, Interval, Metrics, Share};
use crate::text::{self, shortened};

/// One line of the table.
pub struct Figure {
    pub name: &'static str,
    /// Its key in the JSON.
    pub key: &'static str,
    pub shown: String,
}

/// The figures in the order to read them: recall and false alarms first when positives are rare.
pub fn figures(metrics: &Metrics, rare: bool, with_intervals: bool) -> Vec<Figure> {
    let share = |name, key, value: Share, interval: Interval| {
        let mut shown = value.map_or("-".into(), text::percent);
        if let Some([low, high]) =
            interval.filter(|[low, high]| with_intervals && high - low > 0.02)
        {
            shown += &format!(" ({:.0} to {:.0})", (100.0 * low).floor(), (100.0 * high).ceil());
        }
        Figure { name, key, shown }
    };
    let plain = |name, key, value: Option<f64>| Figure {
        name,
        key,
        shown: value.map_or("-".into(), |value| format!("{value:.3}")),
    };
    let intervals = &metrics.intervals;
    let mut figures = vec![
        share("Accuracy", "accuracy", Some(metrics.accuracy), intervals.accuracy),
        share("Majority baseline", "baseline", Some(metrics.baseline), None),
        share("Balanced accuracy", "balanced_accuracy", metrics.balanced_accuracy, None),
    ];
    if matches!(metrics.confusion, Confusion::YesNo { .. }) {
        let rates = [
            share("Recall", "recall", metrics.recall, intervals.recall),
            share(
                "False alarms",
                "false_alarm_rate",
                metrics.false_alarm_rate,
                intervals.false_alarm_rate,
            ),
            share("Precision", "precision", metrics.precision, intervals.precision),
        ];
        let at = if rare { 0 } else { figures.len() };
        figures.splice(at..at, rates);
        figures.push(plain("AUC", "auc", metrics.auc));
    }
    figures.extend(metrics.log_loss.map(|loss| plain("Log-loss", "log_loss", Some(loss))));
    figures
}

/// The pairs of classes that are most often taken for each other, with how often.
pub fn confused_pairs(classes: &[String], metrics: &Metrics) -> Vec<String> {
    const MOST: usize = 3;
    let table = &metrics.table();
    let pairs =
        (0..classes.len()).flat_map(|b| (0..b).map(move |a| (table[a][b] + table[b][a], a, b)));
    let mut pairs: Vec<_> = pairs.filter(|pair| pair.0 > 0).collect();
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.0));
    let spell = |&(count, a, b): &(usize, usize, usize)| {
        format!(
            "{} with {} ({})",
            shortened(&classes[a], 24),
            shortened(&classes[b], 24),
            text::count(count)
        )
    };
    pairs.iter().take(MOST).map(spell).collect()
}
