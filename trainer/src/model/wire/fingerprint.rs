//! The fingerprint, which firmware compares with an update's. It spells values in its own way,
//! so that a change to the readers cannot move it.

use infer_core::format::checksum;
use unicode_normalization::UnicodeNormalization;

use crate::schema::{Form, InputKind, Schema};

const END_OF_WORD: u8 = 0;
const END_OF_INPUT: u8 = 1;
/// Longer codes would lose digits as numbers.
const LONGEST_NUMBER: usize = 15;

/// Covers what firmware depends on: the inputs' names, order, kinds and category codes, the
/// label's name, and the classes in their order. `timing` is what a model on a stream adds.
pub fn fingerprint(schema: &Schema, timing: &[String]) -> u32 {
    let mut bytes = Vec::new();
    for input in &schema.inputs {
        let kind = match input.kind {
            InputKind::Number => "number",
            InputKind::Bit => "bit",
            InputKind::Category(_) => "category",
        };
        push_word(&mut bytes, &input.name);
        push_word(&mut bytes, kind);
        input.kind.levels().iter().for_each(|level| push_word(&mut bytes, &canonical(level)));
        bytes.push(END_OF_INPUT);
    }
    push_word(&mut bytes, &canonical(&schema.target.column));
    for class in &schema.target.classes {
        push_word(&mut bytes, &canonical_class(class, schema.target.form));
    }
    bytes.push(END_OF_INPUT);
    timing.iter().for_each(|fact| push_word(&mut bytes, fact));
    checksum(&bytes)
}

fn push_word(bytes: &mut Vec<u8>, word: &str) {
    bytes.extend(word.as_bytes());
    bytes.push(END_OF_WORD);
}

/// One log's TRUE is another's 1, and the order of the classes says which is positive.
fn canonical_class(class: &str, form: Form) -> String {
    match (form, canonical(class).as_str()) {
        (Form::YesNo, "true" | "yes" | "y") => "1".into(),
        (Form::YesNo, "false" | "no" | "n" | "-1") => "0".into(),
        (_, other) => other.into(),
    }
}

/// One spelling for a value, however a log writes it.
fn canonical(value: &str) -> String {
    let value = value.trim();
    let may_be_number = value.len() <= LONGEST_NUMBER && !value.contains(char::is_alphabetic);
    if may_be_number && let Ok(number) = value.parse::<f64>() {
        return (number + 0.0).to_string();
    }
    let without_stop = value.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphabetic));
    let folded = without_stop.unwrap_or(value).nfkc().collect::<String>().to_lowercase();
    match folded.as_str() {
        "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero" | "waar" => "true".into(),
        "falsch" | "faux" | "falso" | "onwaar" => "false".into(),
        _ => folded,
    }
}
