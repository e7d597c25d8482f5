//! Identifiers and comments made from users' text.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::schema::Input;

const RUST_KEYWORDS: &str = "abstract as async await become box break const continue crate \
    do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return self static struct super \
    trait true try type typeof unsafe unsized use virtual where while yield";

/// Lower-case ASCII words joined by underscores. `lead` goes first where a letter would not.
pub fn snake(text: &str, lead: &str) -> String {
    let signed = text.strip_prefix('-').map_or(text.to_owned(), |rest| format!("minus {rest}"));
    let words: String = deunicode::deunicode(&signed).to_snake_case().chars().take(40).collect();
    let words = words.trim_end_matches('_');
    if words.starts_with(|c: char| c.is_ascii_alphabetic()) {
        words.into()
    } else {
        format!("{lead}_{words}").trim_end_matches('_').into()
    }
}

pub fn camel(text: &str, lead: &str) -> String {
    snake(text, lead).to_upper_camel_case()
}

/// Hands out each name once, and numbers the repeats.
pub struct Unique {
    taken: HashSet<String>,
    copies: HashMap<String, usize>,
    joint: &'static str,
}

impl Unique {
    pub fn new(reserved: &str, joint: &'static str) -> Self {
        Self {
            taken: reserved.split_whitespace().map(String::from).collect(),
            copies: HashMap::new(),
            joint,
        }
    }

    pub fn take(&mut self, wanted: String) -> String {
        let (mut name, copies) = (wanted.clone(), self.copies.entry(wanted.clone()).or_insert(1));
        while !self.taken.insert(name.clone()) {
            *copies += 1;
            name = format!("{wanted}{}{copies}", self.joint);
        }
        name
    }
}

/// The field of `Inputs` for each input. A keyword gets an underscore after it.
pub fn rust_fields(inputs: &[Input]) -> Vec<String> {
    let mut unique = Unique::new("", "_");
    let field = |input: &Input| {
        let name = snake(&input.name, "input");
        let is_keyword = RUST_KEYWORDS.split_whitespace().any(|keyword| keyword == name);
        unique.take(if is_keyword { name + "_" } else { name })
    };
    inputs.iter().map(field).collect()
}

/// `text` for a comment in either language: nothing in it can end the comment or hide code.
pub fn comment(text: &str) -> String {
    let visible = |c: char| match c {
        '`' | '\\' => "'".into(),
        '"' | '\'' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    let text: String = crate::text::shortened(text, 160).chars().map(visible).collect();
    text.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ? ")
}
