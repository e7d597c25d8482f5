//! What comes before the classifier: a log becomes rows, or windows of features.

use anyhow::{Result, bail, ensure};
use infer_core::Alarm;

use super::Request;
use crate::dataset::Dataset;
use crate::fit::{Options, Pace};
use crate::model::cost::{self, Call};
use crate::model::wire;
use crate::recording::{self, Intake, Log};
use crate::table::Frame;
use crate::windows::{self, Caps, Window, Windowed, Wish};

/// With no `--max-bytes`, a model with windows takes at most this, or this much for each class.
const WINDOWED_BYTES: [usize; 2] = [2048, 160];

pub struct Front {
    pub data: Dataset,
    pub windowed: Option<Windowed>,
    /// The request's, less what the other stages take.
    pub options: Options,
}

impl Front {
    pub fn new(log: Log, intake: &Intake, request: &Request) -> Result<Self> {
        let mut options = request.options.clone();
        if let (Some(earlier), Some(rate)) = (request.earlier_rate, &log.facts.rate) {
            ensure!(
                !recording::differ(earlier, rate.hertz),
                "--like: the earlier model's rate is {earlier} Hz, and these files' is {} Hz",
                rate.hertz
            );
        }
        let classes = log.schema().target.classes.len();
        let later_words = if options.smooth {
            classes + 1
        } else {
            usize::from(options.is_timed()) * Alarm::WORDS
        };
        let caps = Caps {
            bytes: options.max_bytes.unwrap_or(WINDOWED_BYTES[0].max(WINDOWED_BYTES[1] * classes)),
            ram: request.max_ram,
            later_bytes: usize::from(options.is_timed()) * wire::after::BYTES,
            later_ram: size_of::<i32>() * later_words,
            instructions: request.max_instructions,
            core: request.core(),
            fixed: options.fixed,
        };
        if let Some(most) = caps.ram.filter(|&most| most < caps.later_ram) {
            bail!(
                "--max-ram {most} is too small: the alarm or the smoothing alone takes {}",
                caps.later_ram
            );
        }
        if options.is_timed() {
            log.check_order()?;
        }
        let chosen = windows::choose(&log, intake, wish(request)?, caps, &options.missing_codes)?;
        options.reserved_bytes = caps.later_bytes;
        options.reserved_bytes +=
            usize::from(options.is_timed() || chosen.is_some()) * wire::after::TEST_BYTES;
        let Some((windowed, data)) = chosen else {
            if let Some(most) = caps.instructions {
                let call = Call { core: caps.core, is_short: options.fixed && is_short(&log)? };
                options.pace = Some(Pace { most, call, before: 0.0, hop: 1 });
            }
            let validates = options.tunes() || options.promise.is_some();
            return Ok(Self {
                data: Dataset::of_rows(log, intake, validates, options.is_timed())?,
                windowed: None,
                options,
            });
        };
        let (windowing, call) = (&windowed.windowing, Call { core: caps.core, is_short: true });
        let (before, hop) = (cost::of_sample(windowing, windowed.call), windowing.hop());
        options.pace = caps.instructions.map(|most| Pace { most, call, before, hop });
        options.max_bytes = Some(caps.bytes);
        options.reserved_bytes += wire::windows::bytes(windowing);
        Ok(Self { data, windowed: Some(windowed), options })
    }
}

/// A device learns only on rows that it is handed one by one.
fn wish(Request { wish, options, .. }: &Request) -> Result<Wish> {
    if !options.learnable {
        return Ok(*wish);
    }
    let has_windows = matches!(wish.window, Window::Auto | Window::Given(_)) || wish.hop.is_some();
    ensure!(
        !has_windows && !options.is_timed(),
        "--learnable is for single rows, so it cannot go with windows or a budget in time"
    );
    Ok(Wish { window: Window::Off, ..*wish })
}

/// Whether every reading is an `i16`.
fn is_short(log: &Log) -> Result<bool> {
    let mut is_short = true;
    let holds_shorts =
        |frame: &Frame, input| frame.numbers(input).iter().all(|&x| f32::from(x as i16) == x);
    log.each_frame(|_, frame| {
        is_short = is_short && (0..frame.inputs).all(|input| holds_shorts(frame, input))
    })?;
    Ok(is_short)
}
