//! The values that flags take.

use clap::ValueEnum;
use infer_core::format::Kind;

use crate::fit::Penalty;
use crate::model::Promise;
use crate::windows::{Length, Window};

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Algorithm {
    Winnow,
    Probit,
}

impl From<Algorithm> for Kind {
    fn from(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Winnow => Self::Winnow,
            Algorithm::Probit => Self::Probit,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    Auto,
    Off,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Arithmetic {
    Float,
    Fixed,
}

fn number(text: &str, valid: impl Fn(f64) -> bool, expected: &str) -> Result<f64, String> {
    let value = match text.strip_suffix('%') {
        Some(percent) => percent.parse().map(|x: f64| x / 100.0),
        None => text.parse(),
    };
    value.ok().filter(|&value| valid(value)).ok_or(format!("expected {expected}"))
}

pub fn holdout(text: &str) -> Result<f64, String> {
    let expected = "a fraction from 0 up to but not including 1, such as 0.2";
    number(text, |x| (0.0..1.0).contains(&x), expected)
}

pub fn share(text: &str) -> Result<f64, String> {
    number(text, |x| x > 0.0 && x < 1.0, "a rate between 0 and 1, such as 0.01 or 1%")
}

pub fn probability(text: &str) -> Result<f64, String> {
    number(text, |x| x > 0.0 && x < 1.0, "a probability between 0 and 1, such as 0.8")
}

pub fn hertz(text: &str) -> Result<f64, String> {
    let bare = text.to_lowercase();
    let expected = "samples a second, such as 100";
    number(bare.trim_end_matches("hz").trim_end(), |x| (1e-9..1e12).contains(&x), expected)
}

pub fn alpha(text: &str) -> Result<f64, String> {
    number(text, |x| (1.001..=1000.0).contains(&x), "a factor above 1, from 1.001 to 1000")
}

pub fn penalty(text: &str) -> Result<Penalty, String> {
    let strength = match text {
        "auto" => return Ok(Penalty::Auto),
        "none" => 0.0,
        _ => number(text, |x| (0.0..=1e12).contains(&x), "auto, none, or a number from 0 to 1e12")?,
    };
    Ok(if strength == 0.0 { Penalty::None } else { Penalty::Fixed(strength) })
}

/// A share of rows, or a count in a time.
pub fn budget(text: &str) -> Result<Promise, String> {
    let expected = "a share of rows such as 0.01, or a count in time such as 2/hour or 1/day";
    let Some((count, unit)) = text.split_once('/') else {
        return number(text, |x| x > 0.0 && x < 1.0, expected).map(Promise::FalseAlarm);
    };
    let hours = match unit.trim().to_lowercase().as_str() {
        "min" | "minute" => 1.0 / 60.0,
        "h" | "hr" | "hour" => 1.0,
        "d" | "day" => 24.0,
        "week" => 168.0,
        "month" => 730.0,
        "year" => 8766.0,
        _ => return Err(format!("expected {expected}")),
    };
    number(count.trim(), |x| (1e-6..=1e5).contains(&x), expected)
        .map(|count| Promise::AlarmsAnHour(count / hours))
}

pub fn length(text: &str) -> Result<Length, String> {
    let expected = "a count of samples such as 128, or a time such as 2.5s or 500ms";
    let text = text.to_lowercase();
    let units = [("ms", 1e-3), ("s", 1.0), ("min", 60.0)];
    match units.into_iter().find_map(|(unit, seconds)| Some((text.strip_suffix(unit)?, seconds))) {
        Some((count, seconds)) => number(count.trim(), |x| x > 0.0 && x.is_finite(), expected)
            .map(|count| Length::Seconds(count * seconds)),
        None => text
            .parse()
            .ok()
            .filter(|&samples| samples > 0)
            .map(Length::Samples)
            .ok_or(format!("expected {expected}")),
    }
}

pub fn window(text: &str) -> Result<Window, String> {
    match text {
        "auto" => Ok(Window::Auto),
        "off" => Ok(Window::Off),
        _ => length(text).map(Window::Given).map_err(|why| why + ", auto or off"),
    }
}
