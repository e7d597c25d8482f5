//! One face for blocking and async flash drivers, so that the slots are written once.

pub(super) trait Driver {
    type Error;
    /// The larger of the read and the write size.
    const WORD: usize;
    const ERASE_SIZE: usize;

    fn capacity(&self) -> usize;
    async fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Self::Error>;
    async fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Self::Error>;
    async fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error>;
}

/// Declares `$wrapper` as the [`Driver`] of any `$flash`, whose calls end in `$wait` if they are
/// async.
macro_rules! driver {
    ($wrapper:ident, $flash:path $(, $wait:tt)?) => {
        #[derive(Debug)]
        struct $wrapper<F>(F);

        impl<F: $flash> super::Driver for $wrapper<F> {
            type Error = F::Error;
            const WORD: usize =
                if F::READ_SIZE > F::WRITE_SIZE { F::READ_SIZE } else { F::WRITE_SIZE };
            const ERASE_SIZE: usize = F::ERASE_SIZE;

            fn capacity(&self) -> usize {
                self.0.capacity()
            }

            async fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), F::Error> {
                self.0.read(address, bytes)$(.$wait)?
            }

            async fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), F::Error> {
                self.0.write(address, bytes)$(.$wait)?
            }

            async fn erase(&mut self, from: u32, to: u32) -> Result<(), F::Error> {
                self.0.erase(from, to)$(.$wait)?
            }
        }
    };
}
pub(super) use driver;
