//! Bytes as text.

use std::borrow::Cow;

/// A cell as text: UTF-8, or else Windows-1252.
pub fn decode(cell: &[u8]) -> Cow<'_, str> {
    let text =
        str::from_utf8(cell).map_or_else(|_| encoding_rs::WINDOWS_1252.decode(cell).0, Cow::from);
    // Line breaks and terminal escapes have no place in a name.
    if text.contains(char::is_control) { text.replace(char::is_control, " ").into() } else { text }
}
