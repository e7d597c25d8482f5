//! Model updates that survive a power cut, in two slots of NOR flash.
//!
//! ```text
//! slot: sequence u32 | its complement u32 | padding to 32 bytes | model.bin
//! ```
//!
//! An update goes into the slot that is not in use. Its sequence number is written last, once the
//! model has been read back and has passed its check, and the newest slot that passes is the one
//! that boots. Models are read into RAM, so the one in use goes on classifying meanwhile.

mod blocking;
mod driver;
#[cfg(feature = "embedded-storage-async")]
mod nonblocking;

use core::ops::Range;

pub use blocking::{Slots, Update};
use driver::Driver;
#[cfg(feature = "embedded-storage-async")]
pub use nonblocking::{AsyncSlots, AsyncUpdate};

use crate::LoadError;

/// Bytes per flash read and write. The flash's own sizes must divide it.
const PAGE: usize = 32;
const ERASED: u8 = 0xff;

/// Says whether this firmware takes a model, such as
/// `|bytes| Model::accept(bytes, FINGERPRINT).map(drop)`.
pub type Check = fn(&[u8]) -> Result<(), LoadError>;

/// Why an update was not installed. The model in use is untouched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum UpdateError<E> {
    /// The flash driver failed.
    Flash(E),
    /// The model does not fit in a slot, or in the buffer.
    TooLarge,
    /// The model arrived, and was refused.
    Refused(LoadError),
    /// The range is not an even number of whole erase sectors within the flash.
    Range,
    /// An earlier write failed. Begin again.
    Ended,
}

type Outcome<D> = Result<(), UpdateError<<D as Driver>::Error>>;

/// What the blocking and the async slots share.
#[derive(Debug)]
struct Store<D> {
    driver: D,
    start: u32,
    /// Of one slot.
    size: u32,
    check: Check,
}

/// An update on its way into a slot.
#[derive(Debug)]
struct Transfer<'a, D> {
    store: &'a mut Store<D>,
    buffer: &'a mut [u8],
    slot: u32,
    sequence: u32,
    written: usize,
    pending: heapless::Vec<u8, PAGE>,
    has_ended: bool,
}

impl<D: Driver> Store<D> {
    fn new(
        driver: D,
        Range { start, end }: Range<u32>,
        check: Check,
    ) -> Result<Self, UpdateError<D::Error>> {
        const {
            assert!(PAGE.is_multiple_of(D::WORD), "the flash's read and write sizes must divide 32")
        };
        let (size, sector) = (end.saturating_sub(start) / 2, D::ERASE_SIZE as u32);
        let is_whole = [start, end, size].iter().all(|edge| edge.is_multiple_of(sector));
        if size <= PAGE as u32 || !is_whole || u64::from(end) > driver.capacity() as u64 {
            return Err(UpdateError::Range);
        }
        Ok(Self { driver, start, size, check })
    }

    fn address(&self, slot: u32, offset: usize) -> u32 {
        self.start + slot * self.size + offset as u32
    }

    /// A slot that cannot be read, as one torn by a power cut may not be, has none.
    async fn sequence(&mut self, slot: u32) -> Option<u32> {
        let mut page = [0; PAGE];
        self.driver.read(self.address(slot, 0), &mut page).await.ok()?;
        let [a, b, c, d, complement @ ..] = *page.first_chunk::<8>()?;
        let sequence = u32::from_le_bytes([a, b, c, d]);
        (sequence == !u32::from_le_bytes(complement)).then_some(sequence)
    }

    /// Reads as much of a slot's model as fits in `buffer`, and checks it.
    async fn fetch(&mut self, slot: u32, buffer: &mut [u8]) -> Outcome<D> {
        for (part, offset) in buffer.chunks_mut(PAGE).zip((PAGE..).step_by(PAGE)) {
            let mut page = [ERASED; PAGE];
            if (offset + PAGE) as u32 <= self.size {
                self.driver
                    .read(self.address(slot, offset), &mut page)
                    .await
                    .map_err(UpdateError::Flash)?;
            }
            part.iter_mut().zip(page).for_each(|(byte, read)| *byte = read);
        }
        (self.check)(buffer).map_err(UpdateError::Refused)
    }

    /// The slot in use and its sequence number. Its model is left in `buffer`.
    async fn in_use(&mut self, buffer: &mut [u8]) -> Option<(u32, u32)> {
        let mut slots = [(self.sequence(0).await, 0), (self.sequence(1).await, 1)];
        if slots[1].0 > slots[0].0 {
            slots.reverse();
        }
        for (sequence, slot) in slots {
            if let Some(sequence) = sequence
                && self.fetch(slot, buffer).await.is_ok()
            {
                return Some((slot, sequence));
            }
        }
        None
    }

    async fn newest<'b>(&mut self, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        self.in_use(buffer).await?;
        Some(buffer)
    }

    async fn begin<'a>(
        &'a mut self,
        buffer: &'a mut [u8],
    ) -> Result<Transfer<'a, D>, UpdateError<D::Error>> {
        let slot = self.in_use(buffer).await.map_or(0, |(slot, _)| 1 - slot);
        let sequence = self.sequence(1 - slot).await.unwrap_or(0).saturating_add(1);
        self.driver
            .erase(self.address(slot, 0), self.address(slot + 1, 0))
            .await
            .map_err(UpdateError::Flash)?;
        Ok(Transfer {
            store: self,
            buffer,
            slot,
            sequence,
            written: 0,
            pending: heapless::Vec::new(),
            has_ended: false,
        })
    }
}

impl<D: Driver> Transfer<'_, D> {
    async fn write(&mut self, chunk: &[u8]) -> Outcome<D> {
        // It stays set if this fails or is cancelled, so that no word is ever written twice.
        if core::mem::replace(&mut self.has_ended, true) {
            return Err(UpdateError::Ended);
        } else if (self.written + self.pending.len()).saturating_add(chunk.len())
            > self.buffer.len()
        {
            return Err(UpdateError::TooLarge);
        }
        for &byte in chunk {
            _ = self.pending.push(byte);
            if self.pending.is_full() {
                self.flush(PAGE + self.written).await?;
                self.written += PAGE;
            }
        }
        self.has_ended = false;
        Ok(())
    }

    async fn commit(mut self) -> Outcome<D> {
        if self.has_ended {
            return Err(UpdateError::Ended);
        } else if !self.pending.is_empty() {
            self.flush(PAGE + self.written).await?;
        }
        self.store.fetch(self.slot, self.buffer).await?;
        let mark = u64::from(!self.sequence) << 32 | u64::from(self.sequence);
        self.pending = heapless::Vec::from_array(mark.to_le_bytes());
        self.flush(0).await
    }

    async fn flush(&mut self, offset: usize) -> Outcome<D> {
        /// Some drivers write only from a word's boundary.
        #[repr(align(4))]
        struct Aligned([u8; PAGE]);
        if (offset + PAGE) as u32 > self.store.size {
            return Err(UpdateError::TooLarge);
        }
        let mut page = Aligned([ERASED; PAGE]);
        page.0
            .iter_mut()
            .zip(core::mem::take(&mut self.pending))
            .for_each(|(byte, pending)| *byte = pending);
        let address = self.store.address(self.slot, offset);
        self.store.driver.write(address, &page.0).await.map_err(UpdateError::Flash)
    }
}
