//! Lines of C, and the ways in which a function can be handed its readings.

use infer_core::{Limit, Rule, Test};

use crate::export::names::comment;

pub struct Code {
    pub text: String,
    prefix: String,
}

/// What the readings `x` are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Floats,
    Shorts,
    Bits,
}

pub fn float(value: f32) -> String {
    format!("{value:?}f")
}

/// The lowest `int32_t` has no literal.
pub fn integer(value: i32) -> String {
    if value == i32::MIN { "INT32_MIN".into() } else { value.to_string() }
}

impl Form {
    pub fn suffix(self) -> &'static str {
        ["", "_i16", "_bits"][self as usize]
    }

    pub fn element(self) -> &'static str {
        ["float", "int16_t", "uint32_t"][self as usize]
    }

    fn short(self, input: impl std::fmt::Display) -> String {
        if self == Self::Bits {
            format!("(int16_t)@bit(x, {input})")
        } else {
            format!("x[{input}]")
        }
    }

    /// A call of the kernel `name`, in its form for these readings, on one of them.
    pub fn call(self, name: &str, input: impl std::fmt::Display, rest: &str) -> String {
        format!(
            "@{name}{}({}, {rest})",
            if self == Self::Floats { "" } else { "_i16" },
            self.short(input)
        )
    }

    pub fn float(self, input: usize) -> String {
        if self == Self::Floats {
            format!("x[{input}]")
        } else {
            format!("(float){}", self.short(input))
        }
    }

    pub fn is_set(self, input: impl std::fmt::Display) -> String {
        if self == Self::Floats {
            format!("@is_set(x[{input}])")
        } else {
            format!("{} > 0", self.short(input))
        }
    }

    /// Whether a rule's own condition holds, of readings that have been checked.
    pub fn holds(self, rule: Rule, is_optional: bool) -> String {
        let (input, (whole, is_whole)) = (rule.input(), rule.whole_cut());
        let operator = match rule.test().unwrap_or(Test::Missing) {
            Test::Missing if self == Self::Floats => return format!("@is_nan(x[{input}])"),
            Test::Missing => return "0".into(),
            Test::Above => ">",
            Test::AtMost => "<=",
            Test::Is => "==",
            Test::IsNot => "!=",
        };
        if self != Self::Floats {
            // A compiler warns of a comparison that cannot fail.
            let (least, most) = (i32::from(i16::MIN), i32::from(i16::MAX));
            let is_settled =
                !(least..=most).contains(&whole) || whole == most && matches!(operator, ">" | "<=");
            return match (operator, is_whole) {
                ("==" | "!=", false) => u8::from(operator == "!=").to_string(),
                _ if is_settled => u8::from(rule.holds(0.0)).to_string(),
                _ => format!("{} {operator} {whole}", self.short(input)),
            };
        }
        let bits = rule.cut().to_bits() as i32;
        let compared = match bits {
            1.. => format!("(int32_t)@bits(x[{input}]) {operator} {bits}"),
            _ => format!("@rank(x[{input}]) {operator} {}", -(bits & i32::MAX)),
        };
        if is_optional { format!("!@is_nan(x[{input}]) && {compared}") } else { compared }
    }
}

impl Code {
    pub fn new(prefix: &str) -> Self {
        Self { text: String::new(), prefix: prefix.into() }
    }

    /// A line as it stands, but with the header's prefix for `@` and its capitals for `#`.
    pub fn outer(&mut self, line: &str) {
        self.text += &line
            .replace('@', &format!("{}_", self.prefix))
            .replace('#', &format!("{}_", self.prefix.to_uppercase()));
        self.text.push('\n');
    }

    /// The same within a function, for each of some lines.
    pub fn line(&mut self, lines: &str) {
        lines.lines().for_each(|line| self.outer(&format!("    {line}")));
    }

    /// The same, with a user's words after it.
    pub fn named(&mut self, line: &str, name: &str) {
        self.line(line);
        self.text.pop();
        self.text += &format!(" /* {} */\n", comment(name));
    }

    /// Has `x` point to a copy of its `count` floats with `limits` applied, and hands any other
    /// form of readings to the function `with_floats` instead. Says whether `x` is still in use.
    pub fn limit(&mut self, limits: &[Limit], count: usize, form: Form, with_floats: &str) -> bool {
        if limits.is_empty() {
            return true;
        }
        self.line(&format!("float tamed[{count}];\nunsigned copied;"));
        if form != Form::Floats {
            self.line(&format!(
                "for (copied = 0; copied < {count}; copied++) tamed[copied] = @to_float({}, 0);",
                form.short("copied")
            ));
            self.line(&format!("return {with_floats};"));
            return false;
        }
        self.line(&format!(
            "for (copied = 0; copied < {count}; copied++) tamed[copied] = x[copied];\nx = tamed;"
        ));
        for (input, limit) in limits
            .iter()
            .flat_map(|limit| limit.inputs().map(move |input| (input, limit)))
            .filter(|entry| entry.0 < count)
        {
            let (rank, cut) =
                (format!("@rank(x[{input}])"), format!("@rank({})", float(limit.cut())));
            self.line(&match limit.test() {
                Test::Is => format!("if ({rank} == {cut}) tamed[{input}] = @float(0x7fc00000u);"),
                test => {
                    let beyond = if test == Test::Above { '>' } else { '<' };
                    format!(
                        "if ({rank} {beyond} {cut} && @is_finite(x[{input}])) tamed[{input}] = {};",
                        float(limit.cut())
                    )
                }
            });
        }
        true
    }

    /// Returns the status of the first of `count` floats that is infinite, or NaN and not
    /// `optional`.
    pub fn check(&mut self, count: usize, optional: &[u16]) {
        const MOST_WRITTEN_OUT: usize = 24;
        if optional.is_empty() && count > MOST_WRITTEN_OUT {
            return self.line(&format!(
                "for (int input = 0; input < {count}; \
                 input++)\n    if (!@is_finite(x[input])) return -1 - input;"
            ));
        }
        for input in 0..count {
            let may_lack = if optional.contains(&(input as u16)) {
                format!(" && !@is_nan(x[{input}])")
            } else {
                String::new()
            };
            self.line(&format!("if (!@is_finite(x[{input}]){may_lack}) return -{};", input + 1));
        }
    }
}
