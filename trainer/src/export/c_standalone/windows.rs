//! A stream's state, and its ops as straight-line C.

use infer_core::window::{Feature, Measure, Step};

use super::code::{Code, Form, integer};
use crate::model::{Saved, Traced, Windowing};
use crate::schema::Input;

/// What a source's word becomes with a sample in this `form`.
fn tap(code: &mut Code, windowing: &Windowing, Traced { op, source, .. }: Traced, form: Form) {
    let (power, centre) = (source.power.to_string(), integer(source.centre));
    let value = match op.step() {
        Step::Magnitude { .. } => {
            let parts: Vec<String> =
                source.inputs().map(|input| form.call("scaled", input, &power)).collect();
            format!("@magnitude({}, {centre})", parts.join(", "))
        }
        _ => form.call("centred", source.input, &format!("{power}, {centre}")),
    };
    let optional = source
        .inputs()
        .filter(|&input| form == Form::Floats && windowing.optional.contains(&(input as u16)));
    let guards: String = optional.map(|input| format!("if (!@is_nan(x[{input}])) ")).collect();
    code.line(&format!("{guards}words[{}] = {value};", op.word()));
}

/// Runs the ops on the sources' words.
fn steps(code: &mut Code, windowing: &Windowing) {
    code.outer(
        "\n/* Takes the sample that the sources' words hold. \
         */\n#KERNEL int @repeat(@stream *stream, @verdict *verdict) {",
    );
    code.line("int32_t *words = stream->words, left = words[0] - 1, value = 0;");
    let (mut labels, mut settling, mut source) = (Vec::new(), Vec::new(), 0);
    for (at, op) in windowing.ops.iter().enumerate() {
        let word = format!("words[{}]", op.word());
        match op.step() {
            Step::Channel { .. } | Step::Magnitude { .. } => {
                source = op.word();
                code.line(&format!("value = {word};"));
            }
            Step::Decimate { by, level, skip } => {
                let end = (at + usize::from(skip)).min(windowing.ops.len() - 1);
                labels.push(end);
                code.line(&format!(
                    "{word} = @add({word}, value);\nif (left & {}) goto after_{end};",
                    (1u32 << level) - 1
                ));
                code.line(&format!("value = {word} >> {};\n{word} = 0;", by % 32));
            }
            Step::Resonate { gain, shift } => {
                code.line(&format!("@resonate(&{word}, value, {gain}, {});", shift % 32));
                settling.push(format!(
                    "{word} = words[{}] = 0, words[{}] = words[{source}];",
                    op.word() + 2,
                    op.word() + 1
                ));
            }
            Step::Sum => code.line(&format!("{word} = @add({word}, value);")),
            step @ (Step::Min | Step::Max) => {
                code.line(&format!(
                    "if (value {} {word}) {word} = value;",
                    if step == Step::Min { '<' } else { '>' }
                ));
                settling.push(format!("{word} = words[{source}];"));
            }
        }
        if labels.contains(&at) {
            code.outer(&format!("after_{at}:"));
        }
    }
    code.line(
        "(void)value;\nif (left < 0) { /* the filters start as if the first sample had \
         always been there */",
    );
    settling.iter().for_each(|line| code.line(&format!("    {line}")));
    code.line(&format!("    left = {};\n}}\nwords[0] = left;", windowing.frame.block - 1));
    code.line("return left == 0 ? @end_block(stream, verdict) : #WAIT;");
    code.outer("}");
}

fn pushes(windowing: &Windowing, prefix: &str) -> String {
    let (mut code, channels) = (Code::new(prefix), windowing.frame.channels.into());
    steps(&mut code, windowing);
    code.outer(
        "\n/* Takes one sample, and returns #OK at each hop and #WAIT between. \
         A sample that is refused is",
    );
    code.outer(
        " * left out, and the stream goes on. A NaN, where it is allowed, \
         repeats the last reading. */",
    );
    for form in [Form::Floats, Form::Shorts] {
        code.outer(&format!(
            "static inline int @push{}(@stream *stream, const {} *x, @verdict *verdict) {{",
            form.suffix(),
            form.element()
        ));
        if code.limit(&windowing.limits, channels, form, "@push(stream, tamed, verdict)") {
            code.line("int32_t *words = stream->words;");
            if form == Form::Floats {
                code.check(channels, &windowing.optional);
            }
            let sources = windowing.traced().into_iter().filter(|traced| {
                matches!(traced.op.step(), Step::Channel { .. } | Step::Magnitude { .. })
            });
            sources.for_each(|source| tap(&mut code, windowing, source, form));
            code.line("return @repeat(stream, verdict);");
        }
        code.outer(if form == Form::Floats { "}\n" } else { "}" });
    }
    code.text
}

/// What a block does to each feature, what a closing window does, and what readies the next block.
fn features(windowing: &Windowing, inputs: &[Input], prefix: &str) -> [Code; 3] {
    let [mut folds, mut closes, mut clears] = [(); 3].map(|()| Code::new(prefix));
    for (at, (feature, input)) in windowing.features.iter().zip(inputs).enumerate() {
        let (Feature { from, to, floor, .. }, shift) = (*feature, feature.shift % 32);
        let (word, slot) = (format!("words[{}]", feature.word()), format!("slots[{at}]"));
        let extreme = |beyond: char| {
            format!("position == {from} || {word} {beyond} {slot} ? (int16_t){word} : {slot}")
        };
        let (folded, cleared) = match feature.measure() {
            Measure::Mean | Measure::Energy => (
                format!("@total(position == {from} ? 0 : {slot}, {word} >> {shift})"),
                format!("&= {}", (1u32 << shift) - 1),
            ),
            Measure::Min => (extreme('<'), "= 32767".into()),
            Measure::Max => (extreme('>'), "= -32768".into()),
            Measure::Last => (word.clone(), String::new()),
        };
        folds.named(
            &format!(
                "    if (position >= {from} && position < {to}) {slot} = (int16_t)({folded});"
            ),
            &input.name,
        );
        let reading = if feature.measure() == Measure::Energy {
            format!("@logarithm((int32_t)closed[{at}] + {floor})")
        } else {
            format!("closed[{at}]")
        };
        closes.line(&format!("row[{at}] = {reading};"));
        if feature.measure() != Measure::Last {
            clears.line(&format!("{word} {cleared};"));
        }
    }
    [folds, closes, clears]
}

pub fn values(saved: &Saved, prefix: &str) -> Vec<(&'static str, String)> {
    let after = saved.model.after.words();
    let after_field =
        if after > 0 { format!("    int32_t after[{after}];\n") } else { String::new() };
    let Some(windowing) = &saved.model.windows else { return vec![("STATE", after_field)] };
    let (frame, count) = (windowing.frame, windowing.features.len());
    let [folds, closes, clears] = features(windowing, &saved.scored().inputs, prefix);
    let state = format!(
        "    int32_t words[{}], tick;\n{after_field}    int16_t open[{}][{count}];\n    int \
         is_full;\n",
        frame.slots, frame.open
    );
    vec![
        ("STATE", state),
        ("FOLDS", folds.text),
        ("CLOSES", closes.text),
        ("CLEARS", clears.text),
        ("FEATURE_COUNT", count.to_string()),
        ("BLOCK", frame.block.to_string()),
        ("BLOCKS", frame.blocks.to_string()),
        ("OPEN", frame.open.to_string()),
        ("HOP", frame.hop.to_string()),
        ("CYCLE", (u32::from(frame.open) * u32::from(frame.hop)).to_string()),
        ("AFTER", if after > 0 { "stream->after" } else { "0" }.into()),
        ("PUSHES", pushes(windowing, prefix)),
    ]
}
