//! Numbers, names and lists as people like to read them.

/// `value` to `digits` significant digits, with no trailing zeros.
pub fn number(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// The shortest spelling that reads back as `value`.
pub fn exact(value: f32) -> String {
    let mut text = String::new();
    push_exact(&mut text, value);
    text
}

pub fn push_exact(text: &mut String, value: f32) {
    let mut buffer = ryu::Buffer::new();
    let spelt = buffer.format(value);
    text.push_str(spelt.strip_suffix(".0").unwrap_or(spelt));
}

/// The `f64` that is spelt as `value` is.
pub fn widened(value: f32) -> f64 {
    ryu::Buffer::new().format(value).parse().unwrap_or(value.into())
}

pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.01 {
        format!("{:.2}%", 100.0 * share)
    } else {
        format!("{:.1}%", 100.0 * share)
    }
}

/// With commas between thousands.
pub fn count(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

/// "1 row", "2 rows".
pub fn counted(how_many: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

/// [`number`], with a sign even when it is positive.
pub fn signed(value: f64, digits: usize) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value, digits))
}

/// One word of a shell command.
pub fn shell_word(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=,:+".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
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

/// `text` in quotes, as one cell of a CSV file.
pub fn csv_cell(text: &str) -> String {
    let mut writer =
        csv_core::WriterBuilder::new().quote_style(csv_core::QuoteStyle::Always).build();
    let mut cell = vec![0; 2 * text.len() + 2];
    let (_, _, length) = writer.field(text.as_bytes(), &mut cell);
    let (_, closing) = writer.finish(&mut cell[length..]);
    String::from_utf8_lossy(&cell[..length + closing]).into()
}

/// `value` to two significant digits, and no less than it.
pub fn rounded_up(value: f64) -> f64 {
    let step = 10f64.powi(value.log10().floor() as i32 - 1);
    number((value / step).ceil() * step, 2).parse().unwrap_or(value)
}

/// A time, in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    let (unit, name) = match seconds {
        ..1.0 => (1e-3, "ms"),
        ..120.0 => (1.0, "s"),
        ..7200.0 => (60.0, "minutes"),
        _ => (3600.0, "hours"),
    };
    format!("{} {name}", number(seconds / unit, 3))
}
