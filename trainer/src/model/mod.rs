//! Models on the host: a fit's [`Draft`] is rounded to a [`Decoded`], which [`wire`] writes and
//! reads. A [`Device`] runs the written bytes through `infer-core`.

mod anchors;
mod decoded;
pub mod describe;
mod device;
mod draft;
mod fixed_term;
mod learnable;
mod promise;
mod rounding;
mod saved;
mod tree;
pub mod wire;

pub use anchors::set_anchors;
pub use decoded::{BitBlock, Decoded, Dense, Learning, LearningState, YesNo};
pub use device::{Answer, Device, Readings};
pub use draft::{Draft, Precision, Slope, Stats};
use infer_core::format::Kind;
pub use promise::Promise;
pub use rounding::{Encoding, round, smallest};
pub use saved::Saved;
pub use wire::{Footprint, Notes};

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Probit => "probit",
        Kind::Winnow => "winnow",
    }
}
