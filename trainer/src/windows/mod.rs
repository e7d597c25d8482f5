//! From recordings of samples to rows of features: chooses the window and the features by
//! validation, and runs every recording through them.

mod bank;
mod cut;
mod pieces;
mod program;
mod rows;
mod selection;
mod sources;
mod takes;

use anyhow::{Result, bail, ensure};
use infer_core::window::{Frame, MAX_FEATURES, Measure, Windows};
use rayon::prelude::*;

use crate::dataset::{Dataset, Facts, wild};
use crate::evaluate::Clips;
use crate::model::cost::{self, Call, Core};
use crate::model::{Windowing, wire};
use crate::recording::{Intake, Log};
use crate::schema::{Form, InputKind, Schema};
use crate::{progress, text};
use bank::{Bank, Candidate};
pub use cut::{Length, MAX_WINDOW};
use pieces::Pieces;
use selection::Selection;
use sources::Source;
use takes::Takes;

const MAX_CHANNELS: usize = 64;
/// With no `--max-ram`: what a loaded `Stream` has room for by default.
const DEFAULT_RAM: usize = 2048;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Window {
    /// `Auto` where classes come from names, and otherwise `Off`.
    #[default]
    Unsaid,
    Off,
    Auto,
    Given(Length),
}

/// What the user has asked of the windows.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wish {
    pub window: Window,
    pub hop: Option<Length>,
    /// Whether `Auto` may not settle on single rows.
    pub is_needed: bool,
}

/// What the windows and the classifier may take together.
#[derive(Debug, Clone, Copy)]
pub struct Caps {
    pub bytes: usize,
    pub ram: Option<usize>,
    /// What later stages take of those two.
    pub later_bytes: usize,
    pub later_ram: usize,
    pub instructions: Option<usize>,
    pub core: Core,
    pub fixed: bool,
}

/// Windows, and a row for each.
pub struct Windowed {
    pub windowing: Windowing,
    /// Of the samples.
    pub schema: Schema,
    pub call: Call,
    /// Some samples that the model will not see.
    pub clips: Clips,
}

/// What every choice of features works from.
struct Search<'a> {
    schema: &'a Schema,
    takes: &'a Takes,
    sources: &'a [Source],
    caps: Caps,
    call: Call,
}

/// One window's features, and how they validated.
struct Outcome {
    windowing: Windowing,
    quality: f64,
}

/// `None` where the rows are to be classified one by one.
pub fn choose(
    log: &Log,
    intake: &Intake,
    wish: Wish,
    caps: Caps,
    codes: &[f32],
) -> Result<Option<(Windowed, Dataset)>> {
    let mut schema = log.schema().clone();
    let by_default = schema.target.from_names
        && (schema.target.form != Form::Anomaly || schema.target.against_rest);
    let numbers = schema.inputs.iter().filter(|input| input.kind == InputKind::Number).count();
    let is_needed = wish.is_needed || wish.hop.is_some();
    let has_channels = numbers > 0 && schema.inputs.len() <= MAX_CHANNELS;
    match wish.window {
        Window::Off => return Ok(None),
        Window::Unsaid if !by_default && !is_needed => return Ok(None),
        Window::Unsaid | Window::Auto if !has_channels && !is_needed => return Ok(None),
        _ => ensure!(
            has_channels,
            "windows need a channel of numbers, and at most {MAX_CHANNELS} channels in all; \
             choose some with --features"
        ),
    }
    match log.check_order() {
        Err(why) if !is_needed && !matches!(wish.window, Window::Given(_)) => {
            progress::note(format_args!("note: each row is classified alone, since {why}"));
            return Ok(None);
        }
        order => order?,
    }
    progress::stage("choosing features");
    let rate = log.facts.rate.as_ref().map(|rate| rate.hertz);
    let hop = wish.hop.map(|hop| hop.samples(rate, "--hop")).transpose()?;
    let given = if let Window::Given(length) = wish.window {
        Some(length.samples(rate, "--window")?)
    } else {
        None
    };

    let mut facts = Facts::of(log)?;
    let pieces = Pieces::new(log, intake, &mut facts)?;
    let mut takes = Takes::new(log, &pieces, given)?;
    schema.limits = takes.codes(&schema, wild::declared(&schema, codes));
    takes.apply(&mut schema, &mut facts);
    let sources = sources::all(&schema, &takes);
    let call = Call { core: caps.core, is_short: caps.fixed && takes.are_short() };
    let search = Search { schema: &schema, takes: &takes, sources: &sources, caps, call };
    let windowing = match given {
        Some(window) => search.run(cut::frame(window, hop))?.windowing,
        None => match search.best_window(hop, rate, is_needed)? {
            Some(windowing) => windowing,
            None => return Ok(None),
        },
    };
    drop(takes);
    for (name, asked, found) in
        [("window", given, windowing.window()), ("hop", hop, windowing.hop())]
    {
        if let Some(asked) = asked.filter(|&asked| asked != found) {
            progress::note(format_args!(
                "note: the {name} is {found} samples, not {asked}, \
                 so that it is a whole number of blocks"
            ));
        }
    }
    let (data, clips) = rows::of(log, &pieces, &windowing, &schema, facts)?;
    Ok(Some((Windowed { windowing, schema, call, clips }, data)))
}

impl Search<'_> {
    /// The shortest window that validates about as well as any.
    fn best_window(
        &self,
        hop: Option<usize>,
        rate: Option<f64>,
        is_needed: bool,
    ) -> Result<Option<Windowing>> {
        /// A longer window answers later, so it must gain this much quality.
        const WORTH_WAITING: f64 = 0.01;
        let lengths = self.takes.windows_to_try();
        if self.schema.target.form == Form::Anomaly {
            // Nothing can be validated with no fault to find, so this takes about a second.
            let wanted = rate.map_or(128.0, |rate| rate.clamp(32.0, 2048.0));
            let nearest = lengths
                .into_iter()
                .min_by_key(|&length| (100.0 * libm::log(length as f64 / wanted).abs()) as u32);
            return nearest
                .or(is_needed.then_some(1))
                .map(|window| Ok(self.run(cut::frame(window, hop))?.windowing))
                .transpose();
        } else if lengths.is_empty() && !is_needed {
            return Ok(None);
        }
        let tried: Vec<Result<Outcome>> = [vec![1], lengths]
            .concat()
            .into_par_iter()
            .map(|window| self.run(cut::frame(window, hop)))
            .collect();
        let best = tried.iter().flatten().map(|outcome| outcome.quality).fold(f64::MIN, f64::max);
        let is_close = |outcome: &Result<Outcome>| {
            outcome.as_ref().is_ok_and(|outcome| outcome.quality >= best - WORTH_WAITING)
        };
        let first_close = tried.iter().position(is_close);
        if let (Some(0) | None, false, Some(Err(why))) = (first_close, is_needed, tried.last()) {
            progress::note(format_args!("note: each row is classified alone, since {why}"));
        }
        match first_close {
            Some(0) | None if !is_needed => Ok(None),
            at => tried
                .into_iter()
                .nth(at.unwrap_or(0))
                .map(|outcome| Ok(outcome?.windowing))
                .transpose(),
        }
    }

    fn run(&self, frame: Frame) -> Result<Outcome> {
        let bank = Bank::new(self.takes, self.sources, frame);
        ensure!(
            !bank.classes.is_empty(),
            "no stretch of training samples is as long as the window, {}; give a shorter --window",
            text::counted(usize::from(frame.block) * usize::from(frame.blocks), "sample")
        );
        let build = |chosen: &[usize]| program::build(self.schema, self.sources, &bank, chosen);
        let fits = |chosen: &[usize]| {
            build(chosen).is_some_and(|windowing| self.excess(&windowing).is_none())
        };
        let Selection { chosen, quality } = match self.schema.target.form {
            Form::Anomaly => Selection { chosen: self.broad_choice(&bank, &fits), quality: 0.0 },
            _ => selection::forward(&bank, self.sources, self.call, &fits),
        };
        match build(&chosen).filter(|_| !chosen.is_empty()) {
            Some(windowing) => Ok(Outcome { windowing, quality }),
            None => bail!(
                build(&[0])
                    .and_then(|least| self.excess(&least))
                    .unwrap_or("no channel varies".into())
            ),
        }
    }

    /// With no fault to look for: each channel's level and range, and then its octaves from the
    /// top.
    fn broad_choice(&self, bank: &Bank, fits: &dyn Fn(&[usize]) -> bool) -> Vec<usize> {
        let priority = |candidate: &Candidate| match (candidate.measure, candidate.tone) {
            _ if candidate.span != [0, bank.frame.blocks]
                || self.sources[candidate.source].scale.more > 0 =>
            {
                None
            }
            (Measure::Last, _) => self.sources[candidate.source].is_code.then_some(0),
            (_, Some(tone)) => (tone.rank % 2 == 0 && tone.rank < 12).then_some(1 + tone.rank),
            _ => Some(0),
        };
        let mut ranked: Vec<_> = bank
            .candidates
            .iter()
            .zip(0..)
            .filter_map(|(candidate, at)| Some((priority(candidate)?, at)))
            .collect();
        ranked.sort_unstable();
        let mut chosen = Vec::new();
        for (_, at) in ranked {
            chosen.push(at);
            if chosen.len() > MAX_FEATURES || !fits(&chosen) {
                chosen.pop();
            }
        }
        chosen
    }

    /// Which cap these windows and a modest classifier on them would break, if any.
    fn excess(&self, windowing: &Windowing) -> Option<String> {
        const EMPTY_BYTES: usize = 64;
        let (caps, features, classes) =
            (self.caps, windowing.features.len(), self.schema.target.classes.len());
        let edges = features * classes.div_ceil(2).max(2);
        let of_classifier = match self.schema.target.form {
            Form::Anomaly => wire::centres::bytes(features, 8),
            _ => wire::network::INPUT * features + wire::network::EDGE * (edges + classes),
        };
        let bytes =
            EMPTY_BYTES + caps.later_bytes + wire::windows::bytes(windowing) + of_classifier;
        let ram = size_of::<i32>()
            * Windows::<infer_core::storage::Encoded>::words_for(windowing.frame, features)
            + caps.later_ram;
        let of_verdict =
            cost::of_step(infer_core::window::Step::Resonate { gain: 0, shift: 0 }, self.call)
                * (10 + 4 * features + edges) as f64;
        let instructions =
            cost::of_sample(windowing, self.call) + of_verdict / windowing.hop() as f64;
        let needs = [
            ("--max-bytes", bytes, caps.bytes),
            ("--max-ram", ram, caps.ram.unwrap_or(DEFAULT_RAM)),
            (
                "--max-instructions",
                instructions.ceil() as usize,
                caps.instructions.unwrap_or(usize::MAX),
            ),
        ];
        let (flag, needed, cap) = needs.into_iter().find(|(_, needed, cap)| needed > cap)?;
        Some(format!(
            "{flag} {cap} is too small: with this window and hop, one feature takes {needed}"
        ))
    }
}
