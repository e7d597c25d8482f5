//! Slots on an `embedded-storage-async` driver.

use core::ops::Range;

use embedded_storage_async::nor_flash::NorFlash;

use super::{Check, Store, Transfer, UpdateError, driver::driver};

driver!(Waiting, NorFlash, await);

/// The async twin of [`Slots`](super::Slots).
#[derive(Debug)]
pub struct AsyncSlots<F>(Store<Waiting<F>>);

/// The async twin of [`Update`](super::Update).
#[derive(Debug)]
pub struct AsyncUpdate<'a, F>(Transfer<'a, Waiting<F>>);

impl<F: NorFlash> AsyncSlots<F> {
    /// As [`Slots::new`](super::Slots::new).
    pub fn new(flash: F, range: Range<u32>, check: Check) -> Result<Self, UpdateError<F::Error>> {
        Store::new(Waiting(flash), range, check).map(Self)
    }

    /// As [`Slots::newest`](super::Slots::newest).
    pub async fn newest<'b>(&mut self, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        self.0.newest(buffer).await
    }

    /// As [`Slots::begin`](super::Slots::begin).
    pub async fn begin<'a>(
        &'a mut self,
        buffer: &'a mut [u8],
    ) -> Result<AsyncUpdate<'a, F>, UpdateError<F::Error>> {
        self.0.begin(buffer).await.map(AsyncUpdate)
    }

    /// Gives the flash back.
    pub fn release(self) -> F {
        self.0.driver.0
    }
}

impl<F: NorFlash> AsyncUpdate<'_, F> {
    /// As [`Update::write`](super::Update::write). Cancelling it ends the update.
    pub async fn write(&mut self, chunk: &[u8]) -> Result<(), UpdateError<F::Error>> {
        self.0.write(chunk).await
    }

    /// As [`Update::commit`](super::Update::commit).
    pub async fn commit(self) -> Result<(), UpdateError<F::Error>> {
        self.0.commit().await
    }
}
