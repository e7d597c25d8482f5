//! The bytes of a model file, which `docs/format.md` specifies. Each kind of section has a file
//! here, with its `emit` beside its `parse`.

pub mod after;
pub mod centres;
pub mod classes;
mod container;
mod fingerprint;
mod learning;
mod limits;
mod names;
pub mod network;
mod scorer;
mod size;
pub mod windows;

use anyhow::Result;
use container::Writer;
pub use container::{join, split};
pub use fingerprint::fingerprint;
use infer_core::format::{Sections, tag};
use infer_core::{LoadError, Stages};
pub use names::Notes;
pub use size::{Footprint, is_dense};

use super::{Body, Decoded, Device};

/// A file with this one model, and no names.
pub fn emit(model: &Decoded) -> Result<Vec<u8>> {
    let mut body = Writer::default();
    match &model.body {
        Body::YesNo(sums) => scorer::emit(&model.bits, sums, &mut body),
        Body::Classes(fans) => {
            scorer::emit_bits(&model.bits, &[], &mut body);
            classes::emit(model.classes(), fans, &mut body);
        }
        Body::Centres(found) => {
            scorer::emit_bits(&model.bits, &[], &mut body);
            centres::emit(found, &mut body);
        }
    }
    network::emit(model.network.as_ref(), &mut body);
    limits::emit(&model.limits, &mut body);
    windows::emit(model.windows.as_ref(), &mut body);
    after::emit(model.after, &mut body);
    learning::emit(model.learning(), &mut body);
    let mut head = scorer::head(model);
    let draft = body.file(&head)?;
    let device = Device::load(&draft)?;
    let sections = Sections::find(&draft, None)?;
    // Any release runs a plain float model, and the first ones check a digest that depends on libm.
    let with_phi = || match device {
        Device::Float(float) if sections.is_plain() => Some(float.digest_with_phi()),
        _ => None,
    };
    let (digest, with_phi) = rayon::join(|| device.digest(), with_phi);
    head.digest = with_phi.unwrap_or(digest);
    if model.is_stream() {
        let stages = Stages::read(&sections)?;
        body.records(tag::STREAM_TEST, &[stages.digest(&mut vec![0; stages.words()])]);
    }
    if with_phi.is_some() {
        body.records(tag::SELF_TEST, &[digest]);
    }
    body.file(&head)
}

/// The model in a file with one, checked by `infer-core`.
pub fn parse(file: &[u8]) -> Result<Decoded, LoadError> {
    let sections = Sections::find(file, None)?;
    let after = Stages::read(&sections)?.parts().1;
    let (bits, body) = match Device::load(file)? {
        Device::Classes(_) => classes::parse(&sections)?,
        Device::Anomaly(_) => centres::parse(&sections)?,
        Device::Float(_) | Device::Fixed(_) => scorer::parse(&sections)?,
    };
    let head = sections.head;
    Ok(Decoded {
        kind: head.kind,
        fixed: head.fixed,
        fingerprint: head.fingerprint,
        limits: limits::parse(&sections)?,
        bits,
        network: network::parse(&sections)?,
        body,
        windows: windows::parse(&sections)?,
        after,
    })
}

/// A file with one model, and these names after it.
pub fn with_notes(bare: &[u8], notes: &Notes) -> Result<Vec<u8>> {
    let mut writer = Writer::from_file(bare);
    writer.section(tag::NAMES, &names::emit(notes)?);
    Ok(writer.finish())
}

/// The reverse of [`with_notes`].
pub fn without_notes(file: &[u8]) -> Result<(Vec<u8>, Option<Notes>), LoadError> {
    let (mut bare, mut notes) = (Writer::default(), None);
    for section in infer_core::format::sections(file) {
        match section? {
            (tag::NAMES, span) => notes = notes.or(Some(names::parse(&file[span])?)),
            (tag, span) => bare.section(tag, &file[span]),
        }
    }
    Ok((bare.finish(), notes))
}
