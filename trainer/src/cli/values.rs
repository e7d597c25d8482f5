//! The values that flags take.

use clap::ValueEnum;
use infer_core::format::Kind;

use crate::fit::Penalty;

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
