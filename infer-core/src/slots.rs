//! Model updates that survive a power cut, in two slots of memory-mapped NOR flash.
//!
//! ```text
//! slot: sequence u32 | its complement u32 | padding to 32 bytes | model.bin
//! ```
//!
//! An update goes into the slot that is not in use. Its sequence number is written last, once
//! the model has passed [`YesNoModel::accept`], and the newest slot that passes is the one that boots.

use core::marker::PhantomData;

use embedded_storage::nor_flash::NorFlash;

use crate::{Arithmetic, Float, LoadError, YesNoModel};

/// Bytes per flash write. The flash's `WRITE_SIZE` must divide it.
const PAGE: usize = 32;

/// Why an update was not installed. The model in use is untouched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum UpdateError<E> {
    /// The flash driver failed.
    Flash(E),
    /// The model does not fit in a slot.
    TooLarge,
    /// The model arrived, and was refused.
    Refused(LoadError),
}

/// A flash region, cut into two slots of whole erase sectors. `AsRef` must give the region's
/// bytes where they are mapped, since models are read in place.
#[derive(Debug)]
pub struct Slots<F, A = Float> {
    flash: F,
    fingerprint: u32,
    arithmetic: PhantomData<A>,
}

/// An update that is being received.
#[derive(Debug)]
pub struct Update<'a, F, A> {
    slots: &'a mut Slots<F, A>,
    slot: usize,
    sequence: u32,
    written: usize,
    pending: heapless::Vec<u8, PAGE>,
}

impl<F: NorFlash + AsRef<[u8]>, A: Arithmetic> Slots<F, A> {
    /// Slots for models with this input fingerprint.
    pub const fn new(flash: F, fingerprint: u32) -> Self {
        const { assert!(PAGE.is_multiple_of(F::WRITE_SIZE), "WRITE_SIZE must divide 32") };
        Self { flash, fingerprint, arithmetic: PhantomData }
    }

    /// The newest installed model, checked now. With `None`, use the baked one.
    pub fn newest(&self) -> Option<YesNoModel<'_, A>> {
        self.in_use().map(|(.., model)| model)
    }

    /// Erases the slot that is not in use, ready for a new model.
    ///
    /// # Errors
    /// The flash driver failed.
    pub fn begin(&mut self) -> Result<Update<'_, F, A>, UpdateError<F::Error>> {
        let (slot, sequence) = self
            .in_use()
            .map_or((0, 1), |(slot, sequence, _)| (1 - slot, sequence.saturating_add(1)));
        let (start, size) = (self.start(slot) as u32, self.start(1) as u32);
        self.flash.erase(start, start + size).map_err(UpdateError::Flash)?;
        Ok(Update { slots: self, slot, sequence, written: PAGE, pending: heapless::Vec::new() })
    }

    /// Gives the flash back.
    pub fn release(self) -> F {
        self.flash
    }

    fn start(&self, slot: usize) -> usize {
        slot * (self.flash.capacity() / 2 / F::ERASE_SIZE * F::ERASE_SIZE)
    }

    fn bytes(&self, slot: usize) -> &[u8] {
        self.flash.as_ref().get(self.start(slot)..self.start(slot + 1)).unwrap_or(&[])
    }

    fn model(&self, slot: usize) -> Result<YesNoModel<'_, A>, LoadError> {
        YesNoModel::accept(self.bytes(slot).get(PAGE..).unwrap_or(&[]), self.fingerprint)
    }

    fn sequence(&self, slot: usize) -> Option<u32> {
        let &[a, b, c, d, complement @ ..] = self.bytes(slot).first_chunk::<8>()?;
        let sequence = u32::from_le_bytes([a, b, c, d]);
        (sequence == !u32::from_le_bytes(complement)).then_some(sequence)
    }

    fn in_use(&self) -> Option<(usize, u32, YesNoModel<'_, A>)> {
        let newer = usize::from(self.sequence(1) > self.sequence(0));
        [newer, 1 - newer]
            .into_iter()
            .find_map(|slot| Some((slot, self.sequence(slot)?, self.model(slot).ok()?)))
    }
}

impl<F: NorFlash + AsRef<[u8]>, A: Arithmetic> Update<'_, F, A> {
    /// Appends a chunk of any length.
    ///
    /// # Errors
    /// The model has outgrown the slot, or the flash driver failed.
    pub fn write(&mut self, chunk: &[u8]) -> Result<(), UpdateError<F::Error>> {
        for &byte in chunk {
            self.pending.push(byte).map_err(|_| UpdateError::TooLarge)?;
            if self.pending.is_full() {
                self.flush(self.written)?;
                self.written += PAGE;
            }
        }
        Ok(())
    }

    /// Checks the model where it lies, and makes it the one that boots.
    ///
    /// # Errors
    /// As [`Update::write`], or the model was refused.
    pub fn commit(mut self) -> Result<(), UpdateError<F::Error>> {
        if !self.pending.is_empty() {
            self.flush(self.written)?;
        }
        self.slots.model(self.slot).map_err(UpdateError::Refused)?;
        let mark = u64::from(!self.sequence) << 32 | u64::from(self.sequence);
        self.pending = heapless::Vec::from_array(mark.to_le_bytes());
        self.flush(0)
    }

    fn flush(&mut self, offset: usize) -> Result<(), UpdateError<F::Error>> {
        if offset + PAGE > self.slots.start(1) || self.pending.resize(PAGE, 0xff).is_err() {
            return Err(UpdateError::TooLarge);
        }
        let address = (self.slots.start(self.slot) + offset) as u32;
        self.slots.flash.write(address, &self.pending).map_err(UpdateError::Flash)?;
        self.pending.clear();
        Ok(())
    }
}
