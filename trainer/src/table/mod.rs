//! Containers for rows of numbers.

mod bits;
mod frame;
mod sparse;

pub use bits::{Bits, list_ones, listed_rows, ones, packed_rows, set_bits};
pub use frame::{Cells, Column, Frame, Values, extremes};
pub use sparse::Sparse;
