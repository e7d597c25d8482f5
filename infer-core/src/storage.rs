//! Where a model's tables live: as Rust constants, or as bytes inside a `model.bin`.
//! The kernels are generic over this, so both give the same bits.

use crate::format::Record;
use crate::sealed::Sealed;

/// The integer types that weights are stored in.
pub trait Weight: Record + Into<i32> {}

impl Weight for i16 {}
impl Weight for i32 {}

/// How table entries are held: [`Encoded`] or [`Native`].
pub trait Storage: Sealed {
    /// Whether the compiler knows the entries.
    const IS_CONSTANT: bool;
    /// Tables up to this long become straight-line code.
    const UNROLL: usize;
    /// One stored entry.
    type Of<T: Record>: Copy + 'static;
    /// The entry's value.
    fn read<T: Record>(stored: &Self::Of<T>) -> T;

    /// The entry at `index`, if there is one.
    #[inline(always)]
    fn get<T: Record>(table: &[Self::Of<T>], index: usize) -> Option<T> {
        Some(Self::read(table.get(index)?))
    }

    /// The weight at `index`; 0 past the end.
    #[inline(always)]
    fn weight<W: Weight>(table: &[Self::Of<W>], index: usize) -> i32 {
        Self::get::<W>(table, index).map_or(0, W::into)
    }
}

/// Entries are bytes of a model file.
#[derive(Debug, Clone, Copy)]
pub struct Encoded;

/// Entries are Rust constants. Tables of up to `UNROLL` entries (160 at most) are compiled to
/// straight-line code, in which the entries become immediate operands.
#[derive(Debug, Clone, Copy)]
pub struct Native<const UNROLL: usize>;

/// The longest table that can be unrolled.
pub const MAX_UNROLL: usize = 160;

impl Sealed for Encoded {}
impl<const UNROLL: usize> Sealed for Native<UNROLL> {}

impl Storage for Encoded {
    const IS_CONSTANT: bool = false;
    const UNROLL: usize = 0;
    type Of<T: Record> = T::Bytes;

    #[inline(always)]
    fn read<T: Record>(stored: &T::Bytes) -> T {
        T::decode(stored)
    }
}

impl<const UNROLL: usize> Storage for Native<UNROLL> {
    const IS_CONSTANT: bool = true;
    // Unoptimised, the copies would not fold, and would overflow a small flash.
    const UNROLL: usize = if cfg!(debug_assertions) { 0 } else { UNROLL };
    type Of<T: Record> = T;

    #[inline(always)]
    fn read<T: Record>(stored: &T) -> T {
        *stored
    }
}

/// Calls `visit` on the indices below `len`; it returns how many to skip next.
/// With `unroll`, and storage that allows it, there is no loop.
#[inline(always)]
pub(crate) fn walk<S: Storage, E>(
    len: usize,
    unroll: bool,
    mut visit: impl FnMut(usize) -> Result<usize, E>,
) -> Result<(), E> {
    let mut next = 0;
    if unroll && len <= S::UNROLL {
        macro_rules! steps {
            ($($tens:literal)*) => {$( steps!($tens: 0 1 2 3 4 5 6 7 8 9); )*};
            ($tens:literal: $($ones:literal)*) => {$({
                const INDEX: usize = [$tens, $ones][0] * 10 + $ones;
                if const { INDEX < S::UNROLL } && INDEX < len && next == INDEX {
                    next = INDEX + 1 + visit(INDEX)?;
                }
            })*};
        }
        steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        if len <= MAX_UNROLL {
            return Ok(());
        }
    }
    while next < len {
        keep_rolled();
        next += 1 + visit(next)?;
    }
    Ok(())
}

/// Stops the compiler from making four copies of the loop that calls this, which on these cores
/// costs flash and registers and saves next to nothing. It takes no instruction.
#[inline(always)]
pub(crate) fn keep_rolled() {
    if cfg!(target_os = "none") {
        core::hint::black_box(());
    }
}

/// Calls `visit` on every index below `len`, unrolled where the storage allows.
#[inline(always)]
pub(crate) fn each<S: Storage>(len: usize, mut visit: impl FnMut(usize)) {
    let Ok(()) = walk::<S, core::convert::Infallible>(
        len,
        true,
        #[inline(always)]
        |index| {
            visit(index);
            Ok(0)
        },
    );
}
