//! A model as source code.

mod c_library;
mod names;
mod rust;

pub use c_library::c;
pub use names::rust_fields;
pub use rust::{Style, is_packed, rust};

/// Bytes as rows of hexadecimal literals, which Rust and C spell alike.
fn byte_rows(bytes: &[u8]) -> String {
    let row = |row: &[u8]| {
        format!("   {}\n", row.iter().map(|byte| format!(" {byte:#04x},")).collect::<String>())
    };
    bytes.chunks(16).map(row).collect()
}
