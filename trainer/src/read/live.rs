//! Text from a pipe that may pause, such as a serial port.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use super::source::Text;

/// The longest that a line waits for others to join it.
const PATIENCE: Duration = Duration::from_millis(30);
const PIECE_BYTES: usize = 64 << 10;
const PIECES_AHEAD: usize = 32;

/// Says [`ErrorKind::WouldBlock`], once, when text has waited long enough to be worked on.
pub struct Live {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
    deadline: Option<Instant>,
}

impl Live {
    pub fn new(mut text: Text) -> Self {
        let (sender, pieces) = sync_channel(PIECES_AHEAD);
        std::thread::spawn(move || {
            let mut buffer = vec![0; PIECE_BYTES];
            loop {
                let piece = text.read(&mut buffer).map(|count| buffer[..count].to_vec());
                let goes_on = piece.as_ref().is_ok_and(|piece| !piece.is_empty());
                if sender.send(piece).is_err() || !goes_on {
                    return;
                }
            }
        });
        Self { pieces, piece: Cursor::default(), deadline: None }
    }
}

impl Read for Live {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let count @ 1.. = self.piece.read(buffer)? {
            return Ok(count);
        }
        let wait = self.deadline.map_or(Duration::MAX, |at| at.duration_since(Instant::now()));
        match self.pieces.recv_timeout(wait) {
            Ok(piece) => self.piece = Cursor::new(piece?),
            Err(RecvTimeoutError::Disconnected) => return Ok(0),
            Err(RecvTimeoutError::Timeout) => {
                self.deadline = None;
                return Err(ErrorKind::WouldBlock.into());
            }
        }
        self.deadline.get_or_insert(Instant::now() + PATIENCE);
        self.piece.read(buffer)
    }
}
