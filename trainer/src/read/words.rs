//! Cells that are not numbers.

use std::borrow::Cow;

use super::{Decimal, number};

/// A cell as text: UTF-8, or else Windows-1252.
pub fn decode(cell: &[u8]) -> Cow<'_, str> {
    let text =
        str::from_utf8(cell).map_or_else(|_| encoding_rs::WINDOWS_1252.decode(cell).0, Cow::from);
    // Line breaks and terminal escapes have no place in a name.
    if text.contains(char::is_control) { text.replace(char::is_control, " ").into() } else { text }
}

pub fn is_missing(cell: &[u8]) -> bool {
    const SPELLINGS: [&str; 8] = ["", "?", "na", "n/a", "#n/a", "nan", "-nan", "null"];
    cell.len() <= 4 && SPELLINGS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
}

/// What two spellings of one value have in common: case and padding go, and `1.0` becomes `1`.
pub fn key(word: &str) -> String {
    let word = word.trim();
    match number::parse(word.as_bytes(), Decimal::Point) {
        // Long codes would lose digits, and `1e5` or `0x1A` may be a name.
        Some(number) if word.len() < 16 && !word.contains(char::is_alphabetic) => {
            (number + 0.0).to_string()
        }
        _ => word.to_lowercase(),
    }
}

/// What two spellings of one column name have in common: its letters and digits.
pub fn name_key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The truth value of a [`key`].
pub fn truth(key: &str) -> Option<bool> {
    match key {
        "1" | "y" | "yes" | "t" | "true" | "on" => Some(true),
        "0" | "n" | "no" | "f" | "false" | "off" => Some(false),
        _ => None,
    }
}

/// The start of `text`, in quotes, for a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, 48))
}

pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_none() {
        text.into()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

/// Up to `most` of `items`, and a count of the rest.
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().into()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
