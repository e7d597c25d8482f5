//! Containers for rows of numbers.

mod bits;
mod frame;
mod sparse;

pub use bits::{Bits, ones, packed_rows, set_bits};
pub use frame::{Cells, Column, Frame, Values};
pub use sparse::Sparse;
