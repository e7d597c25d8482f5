//! Writes a file whole or not at all, and never over one that the command reads.

use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, Once};

use anyhow::{Context, Result, bail};
use same_file::Handle;

/// Held while a temporary file has a name, so that Ctrl-C waits for it to go.
static WRITING: Mutex<()> = Mutex::new(());

/// Refuses outputs that cannot be written, or that are one of the `inputs` or each other.
pub fn check(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    // Opening a pipe just to compare it could block.
    let handle = |path: &Path| {
        if path == Path::new("-") {
            Handle::stdin().ok()
        } else {
            path.is_file().then(|| Handle::from_path(path).ok())?
        }
    };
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
        }
        let place = |path: &Path| {
            path.canonicalize()
                .or_else(|_| {
                    Ok::<_, std::io::Error>(
                        folder(path).canonicalize()?.join(path.file_name().unwrap_or_default()),
                    )
                })
                .ok()
        };
        if outputs[..index].iter().any(|other| place(other) == place(output)) {
            bail!("{name} is named for two outputs; give each its own");
        }
    }
    Ok(())
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // A program that embeds this library may have a handler of its own, which then stays.
        let _ = ctrlc::set_handler(|| {
            let _written = WRITING.lock();
            std::process::exit(130)
        });
    });
    let replace = || {
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return std::fs::write(path, bytes);
        }
        let (_writing, target) = (WRITING.lock(), path.canonicalize().unwrap_or(path.into()));
        let mut file = tempfile::Builder::new()
            .make_in(folder(&target), |path| std::fs::File::create_new(path))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
