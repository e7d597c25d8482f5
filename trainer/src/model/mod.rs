//! Models on the host: a fit's [`Draft`] is rounded to a [`Decoded`], which [`wire`] writes and
//! reads. A [`Device`] runs the written bytes through `infer-core`.

mod anchors;
pub mod cost;
mod decoded;
pub mod describe;
mod device;
mod draft;
mod fixed_term;
mod learnable;
mod network;
mod player;
mod promise;
mod rounding;
mod saved;
mod tree;
mod windowing;
pub mod wire;

pub use anchors::set_anchors;
pub use decoded::{BitBlock, Body, Centres, Decoded, Dense, Learning, LearningState, YesNo};
pub use device::{Answer, Device, Readings};
pub use draft::{ClassDraft, Draft, Mistakes, Precision, Slope, Stats};
use infer_core::format::Kind;
pub use network::{Fan, Network, NetworkDraft, UNIT, joined};
pub use player::Player;
pub use promise::Promise;
pub use rounding::{Encoding, of_centres, round, round_classes, smallest, smallest_of_classes};
pub use saved::Saved;
pub use windowing::{Traced, Windowing};
pub use wire::{Footprint, Notes};

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Probit => "probit",
        Kind::Winnow => "winnow",
    }
}
