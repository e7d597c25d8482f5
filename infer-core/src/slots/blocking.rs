//! Slots on an `embedded-storage` driver.

use core::ops::Range;
use core::task::{Context, Poll, Waker};

use embedded_storage::nor_flash::NorFlash;

use super::{Check, Store, Transfer, UpdateError, driver::driver};

driver!(Blocking, NorFlash);

/// A blocking driver never waits, so one poll is enough.
fn finished<T>(work: impl Future<Output = T>) -> T {
    let mut work = core::pin::pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

/// A range of flash, cut into two slots. Nothing outside it is touched.
#[derive(Debug)]
pub struct Slots<F>(Store<Blocking<F>>);

/// An update that is being received.
#[derive(Debug)]
pub struct Update<'a, F>(Transfer<'a, Blocking<F>>);

impl<F: NorFlash> Slots<F> {
    /// Slots in this `range` of the driver's addresses, for models that pass `check`.
    ///
    /// # Errors
    /// [`UpdateError::Range`].
    pub fn new(flash: F, range: Range<u32>, check: Check) -> Result<Self, UpdateError<F::Error>> {
        Store::new(Blocking(flash), range, check).map(Self)
    }

    /// Reads the newest installed model into `buffer`, and checks it. With `None`, use the baked
    /// one.
    pub fn newest<'b>(&mut self, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        finished(self.0.newest(buffer))
    }

    /// Erases the slot that is not in use, ready for a new model. Models are checked in `buffer`,
    /// which must be as long as the one for [`Slots::newest`].
    ///
    /// # Errors
    /// The flash driver failed.
    pub fn begin<'a>(
        &'a mut self,
        buffer: &'a mut [u8],
    ) -> Result<Update<'a, F>, UpdateError<F::Error>> {
        finished(self.0.begin(buffer)).map(Update)
    }

    /// Gives the flash back.
    pub fn release(self) -> F {
        self.0.driver.0
    }
}

impl<F: NorFlash> Update<'_, F> {
    /// Appends a chunk of any length.
    ///
    /// # Errors
    /// The model has outgrown the slot or the buffer, or the flash driver failed. Either ends
    /// the update.
    pub fn write(&mut self, chunk: &[u8]) -> Result<(), UpdateError<F::Error>> {
        finished(self.0.write(chunk))
    }

    /// Reads the model back, checks it, and makes it the one that boots.
    ///
    /// # Errors
    /// As [`Update::write`], or the model was refused.
    pub fn commit(self) -> Result<(), UpdateError<F::Error>> {
        finished(self.0.commit())
    }
}
