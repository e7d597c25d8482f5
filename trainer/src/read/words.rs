//! Cells that are not numbers.

use heck::ToSnakeCase;
use unicode_normalization::UnicodeNormalization;

use super::{Decimal, number};

pub fn is_missing(cell: &[u8]) -> bool {
    const SPELLINGS: [&str; 8] = ["", "?", "na", "n/a", "#n/a", "nan", "-nan", "null"];
    cell.len() <= 4 && SPELLINGS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
}

/// Whether a cell under a header could be its column's unit or type, and not a failed reading.
pub fn is_unit(cell: &str) -> bool {
    const UNITS: &str = "deg degc degf degree degrees celsius rad dps rpm rps sec secs seconds min \
        minutes hours hpa kpa mpa bar mbar psi ppm ppb lux lsb raw count counts volt volts \
        amp amps \
        watt watts khz mhz kwh mah dbm ohm ohms gauss percent pct unit units none bool int integer \
        float double real number numeric continuous discrete string text time date";
    let is_short = cell.chars().count() <= 2;
    let has_symbol =
        cell.contains(['(', '[', '/', '°', '%', '^', '²', '³', 'µ', 'μ', 'Ω', '*', '·']);
    let stem = cell.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('.');
    let is_listed = UNITS.split_whitespace().any(|unit| unit.eq_ignore_ascii_case(stem));
    let is_error = is_missing(cell.as_bytes()) || cell.starts_with('#');
    !is_error && (is_short || has_symbol || is_listed)
}

/// One spelling for each letter, whatever its case, width or way of adding an accent.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        text.to_lowercase()
    } else {
        text.nfkc().collect::<String>().to_lowercase()
    }
}

/// What two spellings of one value have in common: case, padding and a full stop go, and `1.0`
/// becomes `1`.
pub fn key(word: &str) -> String {
    let word = word.trim();
    match number::parse(word.as_bytes(), Decimal::Point) {
        // Long codes would lose digits, and `1e5` or `0x1A` may be a name.
        Some(number) if word.len() < 16 && !word.contains(char::is_alphabetic) => {
            (number + 0.0).to_string()
        }
        _ => {
            let bare = word.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphabetic));
            let key = folded(bare.unwrap_or(word));
            // Spreadsheets save truth values in the user's language.
            match &*key {
                "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero" | "waar" => "true".into(),
                "falsch" | "faux" | "falso" | "onwaar" => "false".into(),
                _ => key,
            }
        }
    }
}

/// Numbers in their order, and then words in theirs.
pub fn order(a: &str, b: &str) -> std::cmp::Ordering {
    let rank =
        |key: &str| key.parse().ok().filter(|x: &f64| x.is_finite()).unwrap_or(f64::INFINITY);
    rank(a).total_cmp(&rank(b)).then(a.cmp(b))
}

/// What two spellings of one column name have in common: its letters and digits.
pub fn name_key(name: &str) -> String {
    folded(name).replace(|c: char| !c.is_alphanumeric(), "")
}

/// Whether a column name has one of the `wanted` words in it.
pub fn has_word(name: &str, wanted: &[&str]) -> bool {
    name.to_snake_case().split('_').any(|word| wanted.contains(&word))
}

/// The truth value of a [`key`].
pub fn truth(key: &str) -> Option<bool> {
    match key {
        "1" | "y" | "yes" | "t" | "true" | "on" => Some(true),
        "0" | "n" | "no" | "f" | "false" | "off" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_level_share_a_key_and_other_levels_do_not() {
        assert!(
            [" Arrêt", "ARRE\u{302}T", "ａｒｒêｔ", "arrêt."]
                .iter()
                .all(|word| key(word) == "arrêt")
        );
        assert!(key("A+") != key("A") && key("1.50") == key("1.5"));
        assert_eq!(name_key("De\u{301}bit (m³)"), name_key("débit_m3"));
    }
}
