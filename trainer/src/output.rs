//! Writes a command's files all whole or not at all, and never over something that may be needed.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};

use anyhow::{Context, Result, bail};
use same_file::Handle;
use tempfile::NamedTempFile;

/// Held while a temporary file has a name, so that Ctrl-C waits for it to go.
static WRITING: Mutex<()> = Mutex::new(());

/// Refuses outputs that cannot be written, or that are one of the `inputs` or each other. Unless
/// it is `forced`, an output replaces only an empty file or one that `trainer` wrote.
pub fn check(outputs: &[&Path], inputs: &[&Path], forced: bool) -> Result<()> {
    for (index, &output) in outputs.iter().enumerate() {
        let name = output.display();
        if output.is_dir() || output == Path::new("-") {
            bail!("cannot write {name}: give the name of a file");
        } else if !folder(output).is_dir() {
            bail!("cannot write {name}: there is no folder {}", folder(output).display());
        } else if handle(output).is_some_and(|written| {
            inputs.iter().filter_map(|input| handle(input)).any(|read| read == written)
        }) {
            bail!("{name} is also an input, and would be overwritten; choose another name");
        } else if outputs[..index].iter().any(|other| place(other) == place(output)) {
            bail!("{name} is named for two outputs; give each its own");
        } else if !forced
            && output.is_file()
            && !is_ours(output).with_context(|| format!("cannot read {name}"))?
        {
            bail!(
                "{name} exists and trainer did not write it, so it would be lost; \
                 choose another name, or replace it with --force"
            );
        }
    }
    Ok(())
}

fn handle(path: &Path) -> Option<Handle> {
    match path {
        _ if path == Path::new("-") => Handle::stdin().ok(),
        // Opening a pipe just to compare it could block.
        _ if path.is_file() => Handle::from_path(path).ok(),
        _ => None,
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where a path leads, whether or not there is a file yet.
fn place(path: &Path) -> PathBuf {
    let in_folder = || Some(folder(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path.into())
}

/// Whether a file is empty, or is a model, an export or a report.
fn is_ours(path: &Path) -> std::io::Result<bool> {
    const START: u64 = 16 << 10;
    let mut start = Vec::new();
    std::fs::File::open(path)?.take(START).read_to_end(&mut start)?;
    let text = String::from_utf8_lossy(&start);
    let first_line = text.lines().next().unwrap_or_default();
    let is_export =
        first_line.starts_with('/') && first_line.contains("written by `trainer export`");
    let is_report =
        text.starts_with("<!DOCTYPE html>") && text.contains("<p class=\"kicker\">Predicting ");
    Ok(start.is_empty() || start.starts_with(&infer_core::format::MAGIC) || is_export || is_report)
}

/// A finished file beside the one that it will replace.
fn stage(target: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    let mut file =
        tempfile::Builder::new().make_in(folder(target), |path| std::fs::File::create_new(path))?;
    if let Ok(existing) = target.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}

/// Nothing is replaced until every file has been written.
pub fn write(files: &[(&Path, &[u8])]) -> Result<()> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // A program that embeds this library may have a handler of its own, which then stays.
        let _ = ctrlc::set_handler(|| {
            let _written = WRITING.lock();
            std::process::exit(130)
        });
    });
    let failed = |path: &Path| format!("cannot write {}", path.display());
    let is_device = |file: &&(&Path, &[u8])| file.0.metadata().is_ok_and(|found| !found.is_file());
    let (devices, regular): (Vec<_>, Vec<_>) = files.iter().partition(is_device);
    for (path, bytes) in devices {
        std::fs::write(path, bytes).with_context(|| failed(path))?;
    }
    let _writing = WRITING.lock();
    let staged = regular
        .iter()
        .map(|(path, bytes)| stage(&place(path), bytes).with_context(|| failed(path)));
    for (file, (path, _)) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(regular) {
        file.persist(place(path)).map_err(|error| error.error).with_context(|| failed(path))?;
    }
    Ok(())
}
