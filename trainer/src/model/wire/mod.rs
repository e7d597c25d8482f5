//! The bytes of a model file, which `docs/format.md` specifies. Each kind of section has a file
//! here, with its `emit` beside its `parse`.

mod container;
mod fingerprint;
mod learning;
mod limits;
mod names;
mod scorer;
mod size;

use anyhow::Result;
use container::Writer;
pub use container::{join, split};
pub use fingerprint::fingerprint;
use infer_core::LoadError;
use infer_core::format::{Sections, tag};
pub use names::Notes;
pub use size::{Footprint, is_dense};

use super::{Decoded, Device};

/// A file with this one model, and no names.
pub fn emit(model: &Decoded) -> Result<Vec<u8>> {
    let mut body = Writer::default();
    scorer::emit(model, &mut body);
    limits::emit(&model.limits, &mut body);
    learning::emit(model.scorer.learning.as_ref(), &mut body);
    let mut head = scorer::head(model);
    let draft = body.file(&head)?;
    let device = Device::load(&draft)?;
    head.digest = device.digest();
    // Any release runs such a model, and the first ones check a digest that depends on libm.
    if let Device::Float(float) = device
        && Sections::find(&draft, None)?.is_plain()
    {
        body.records(tag::SELF_TEST, &[head.digest]);
        head.digest = float.digest_with_phi();
    }
    body.file(&head)
}

/// The model in a file with one, checked by `infer-core`.
pub fn parse(file: &[u8]) -> Result<Decoded, LoadError> {
    let sections = Sections::find(file, None)?;
    let (bits, mut scorer) = scorer::parse(&sections)?;
    scorer.learning = learning::parse(&sections);
    let head = sections.head;
    Ok(Decoded {
        kind: head.kind,
        fixed: head.fixed,
        fingerprint: head.fingerprint,
        limits: limits::parse(&sections)?,
        bits,
        scorer,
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
