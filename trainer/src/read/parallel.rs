//! Works on chunks in parallel, and finishes them in order.

use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::{Result, anyhow};

use super::chunks::{Chunk, Chunks};

/// More workers than this only queue for the file, and each holds a chunk in memory.
const MOST_WORKERS: usize = 8;

struct Sink<F> {
    finish: F,
    /// The number of the chunk to finish next.
    turn: usize,
    outcome: Result<()>,
}

/// Ends the other workers' wait for a turn that a panic would never pass on.
struct WakeOnExit<'a, F>(&'a Mutex<Sink<F>>, &'a Condvar);

impl<F> Drop for WakeOnExit<'_, F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let mut sink = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            sink.outcome = Err(anyhow!("a worker failed"));
            self.1.notify_all();
        }
    }
}

/// Runs `parse` on every chunk, on all cores, and `finish` on the results in order.
/// The first error in the file's order ends the work.
pub fn each_chunk<T>(
    chunks: &mut Chunks,
    parse: impl Fn(&mut Chunk) -> Result<T> + Sync,
    finish: impl FnMut(&Chunk, T) -> Result<()> + Send,
) -> Result<()> {
    let source = Mutex::new((chunks, 0..));
    let sink = Mutex::new(Sink { finish, turn: 0, outcome: Ok(()) });
    let turn_changed = Condvar::new();
    let work = || {
        let _wake = WakeOnExit(&sink, &turn_changed);
        let mut chunk = Chunk::default();
        loop {
            let (ticket, read) = {
                let (chunks, tickets) = &mut *source.lock().ok()?;
                (tickets.next()?, chunks.next(&mut chunk))
            };
            let parsed = match read {
                Ok(false) => return Some(()),
                read => read.and_then(|_| parse(&mut chunk)),
            };
            let waiting = |sink: &mut Sink<_>| sink.turn != ticket && sink.outcome.is_ok();
            let mut sink = turn_changed.wait_while(sink.lock().ok()?, waiting).ok()?;
            sink.outcome.as_ref().ok()?;
            sink.outcome = parsed.and_then(|parsed| (sink.finish)(&chunk, parsed));
            sink.turn += 1;
            turn_changed.notify_all();
            sink.outcome.as_ref().ok()?;
        }
    };
    rayon::broadcast(|worker| (worker.index() < MOST_WORKERS).then(work));
    sink.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}
