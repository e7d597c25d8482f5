//! A line on the terminal while work takes over a second; nothing when standard error is piped.

use std::io::IsTerminal;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar};

static STAGE: Mutex<(&str, Option<(u64, &str)>)> = Mutex::new(("", None));
static SPINNER: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::new_spinner);

/// Starts the thread that draws the line.
pub fn start() {
    if !std::io::stderr().is_terminal() {
        return;
    }
    let started = Instant::now();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(1));
        loop {
            let stage = STAGE.lock().unwrap_or_else(PoisonError::into_inner);
            if SPINNER.is_finished() {
                return;
            }
            let detail = stage
                .1
                .map_or(String::new(), |(count, unit)| format!(", {} {unit}", HumanCount(count)));
            SPINNER.set_message(format!("{}{detail} ({} s)", stage.0, started.elapsed().as_secs()));
            SPINNER.tick();
            drop(stage);
            std::thread::sleep(Duration::from_millis(100));
        }
    });
}

pub fn stage(name: &'static str) {
    *STAGE.lock().unwrap_or_else(PoisonError::into_inner) = (name, None);
}

pub fn detail(count: u64, unit: &'static str) {
    STAGE.lock().unwrap_or_else(PoisonError::into_inner).1 = Some((count, unit));
}

/// Prints a note on standard error, clear of the line.
pub fn note(text: impl std::fmt::Display) {
    use std::io::Write;
    // There is nowhere left to report a failure to write here.
    SPINNER.suspend(|| drop(writeln!(std::io::stderr(), "{text}")));
}

/// Removes the line for good.
pub fn finish() {
    let _drawing = STAGE.lock();
    SPINNER.finish_and_clear();
}
