//! The report's plots of a model in time.

use maud::{Markup, html};

use super::chart::{Axis, Chart};
use crate::evaluate::{Events, Played};
use crate::summary::ModelSummary;
use crate::text;

pub fn sections(model: &ModelSummary) -> Markup {
    let Some((metrics, _)) = model.judged() else { return html! {} };
    let events = metrics.events.as_ref().filter(|events| events.events > 0 && events.hours > 0.0);
    html! {
        @if let Some(events) = events {
            h2 { "Alarms" }
            .pair { (trade_off(model.kind, events)) }
        }
        @if !metrics.played.is_empty() {
            h2 { "Test recordings" }
            .pair { @for played in &metrics.played { (recording(model, played)) } }
        }
    }
}

fn trade_off(kind: &str, events: &Events) -> Markup {
    let point = |false_alarms: usize, caught: usize| {
        [false_alarms as f64 / events.hours, caught as f64 / events.events as f64]
    };
    let widest = (4 * events.false_alarms).max(20) as f64 / events.hours;
    let chart = Chart {
        x: Axis::over("false alarms an hour", [0.0, widest]),
        y: Axis::shares("events caught", &[0.0, 0.25, 0.5, 0.75, 1.0]),
    };
    // Far down, an alarm that never ends catches nothing, and would bend the curve back.
    let curve = events.trade_off.iter().scan((0, 0), |most, setting| {
        *most = (setting.false_alarms.max(most.0), setting.caught.max(most.1));
        Some(point(most.0, most.1))
    });
    let marks = html! {
        (chart.line(kind, curve))
        (chart.dot(kind, point(events.false_alarms, events.events_caught), 5.0))
    };
    let caption = html! { "The most that other thresholds catch. The dot is the chosen one." };
    chart.figure(html! { "Events and false alarms" }, caption, marks)
}

fn recording(model: &ModelSummary, Played { channel, readings, verdicts }: &Played) -> Markup {
    /// A longer clip is drawn as the range of each few samples.
    const MOST_STEPS: usize = 340;
    let time = |sample: usize| sample as f64 / model.rate.unwrap_or(1.0);
    let (least, most) = crate::table::extremes(readings);
    let (low, span) = if least < most {
        (f64::from(least), f64::from(most) - f64::from(least))
    } else {
        (0.0, 1.0)
    };
    let chart = Chart {
        x: Axis::over(
            if model.rate.is_some() { "seconds" } else { "samples" },
            [0.0, time(readings.len())],
        ),
        y: Axis::over("reading", [low, low + 1.25 * span]),
    };
    let step = readings.len().div_ceil(MOST_STEPS);
    let ranges = readings
        .chunks(step)
        .map(crate::table::extremes)
        .enumerate()
        .filter(|(_, range)| range.0 <= range.1);
    let trace = ranges.flat_map(|(at, (least, most))| {
        [least, most].map(|reading| [time(at * step), reading.into()])
    });
    let name = |class: u8| {
        model
            .classes
            .get(usize::from(class))
            .map_or("unlabelled".into(), |name| text::shortened(name, 24))
    };
    let runs = |class: fn(&(usize, u8, u8)) -> u8| {
        let runs = verdicts.chunk_by(move |a, b| class(a) == class(b));
        text::listed(runs.map(|run| format!("{} × {}", name(class(&run[0])), run.len())), 8)
    };
    let marks = html! {
        (chart.line("trace", trace))
        @for &(sample, actual, verdict) in verdicts {
            @let outcome = if actual == verdict { "hit" } else { "miss" };
            (chart.dot(outcome, [time(sample), low + 1.15 * span], 4.0))
        }
    };
    let caption = html! {
        "Actual: " (runs(|verdict| verdict.1)) "." br;
        "Verdicts: " (runs(|verdict| verdict.2)) ". Red dots are wrong."
    };
    chart.figure(html! { (model.inputs[*channel].name) }, caption, marks)
}
