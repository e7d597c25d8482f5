//! `trainer export`.

use std::path::Path;

use anyhow::Result;

use super::args::Export;
use crate::export::{self, Style};

use crate::{output, progress, text};

/// Makes the contents of the file at a path.
type Form<'a> = &'a dyn Fn(&Path) -> Result<Vec<u8>>;

pub fn run(args: &Export) -> Result<()> {
    let saved = args.model.open()?;
    let style = Style { table_bits: args.table_bits, compact: args.compact };
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let forms: [(_, Form); _] = [
        (&args.rust, &|_| Ok(export::rust(&saved, style)?.into())),
        (&args.c_standalone, &|path| Ok(export::c_standalone(&saved, &stem(path), style)?.into())),
        (&args.c, &|path| Ok(export::c(&saved, &stem(path))?.into())),
        (&args.bin, &|_| Ok(saved.bare.clone())),
    ];
    let wanted = || forms.iter().filter_map(|(path, form)| Some((path.as_deref()?, form)));
    let paths: Vec<&Path> = wanted().map(|(path, _)| path).collect();
    output::check(&paths, &[&args.model.path], args.overwrite.force)?;

    let contents = wanted().map(|(path, form)| form(path)).collect::<Result<Vec<_>>>()?;
    let files: Vec<_> = paths.iter().copied().zip(contents.iter().map(Vec::as_slice)).collect();
    output::write(&files)?;
    let (kind, size) = (saved.model.kind_name(), text::counted(saved.bare.len(), "byte"));
    for path in paths {
        progress::note(format_args!("wrote {}: the {kind} model, {size}", path.display()));
    }
    Ok(())
}
