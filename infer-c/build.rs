//! Writes `libinfer.a` with this crate's one object and nothing else.
//!
//! The archive that rustc would write also holds its own `sinf`, `sqrtf`, `memcpy` and more, which
//! then replace the application's. So this builds the crate again as a static library, keeps only
//! the object, and puts the archive where cargo would have.

use std::env;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};

const INNER: &str = "INFER_INNER_BUILD";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if env::var_os(INNER).is_some() || env::var_os("CLIPPY_ARGS").is_some() {
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let object = out.join("infer.o");
    let status = Command::new(env::var("CARGO")?)
        .args([
            "rustc",
            "--quiet",
            "--release",
            "--crate-type",
            "staticlib",
            "--target",
            &env::var("TARGET")?,
        ])
        .arg("--target-dir")
        .arg(out.join("inner"))
        .args(["--", &format!("--emit=link,obj={}", object.display())])
        .env(INNER, "")
        .status()?;
    assert!(status.success(), "the library did not build");

    let profile =
        out.ancestors().find(|folder| folder.ends_with("build")).and_then(|folder| folder.parent());
    let mut archive = File::create(profile.ok_or("no target folder")?.join("libinfer.a"))?;
    let member = NewArchiveMember::new(fs::read(object)?, &DEFAULT_OBJECT_READER, "infer.o".into());
    write_archive_to_stream(&mut archive, &[member], ArchiveKind::Gnu, false, None)?;
    for source in ["build.rs", "src", "../infer-core"] {
        println!("cargo::rerun-if-changed={source}");
    }
    Ok(())
}
