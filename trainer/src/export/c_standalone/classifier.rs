//! The function that classifies one row, for one form of readings.

use infer_core::After;
use infer_core::classes::RULE_VALUE;
use infer_core::network::{RAMP_SHIFT, START_SHIFT};

use super::code::{Code, Form, integer};
use super::scorer;
use crate::model::describe::{self, Described};
use crate::model::{Body, Centres, Decoded, Fan, Network, Saved};

/// Whether whole readings must become floats first.
pub fn needs_floats(model: &Decoded) -> bool {
    !model.limits.is_empty()
}

pub fn write(code: &mut Code, saved: &Saved, form: Form, table_bits: Option<usize>) {
    let (model, described) = (&saved.model, describe::terms(saved));
    code.outer(&format!(
        "\n#KERNEL int @classify{}(int32_t *after, const {} *x, @verdict *verdict) {{",
        form.suffix(),
        form.element()
    ));
    code.line("(void)after, (void)x;");
    if code.limit(&model.limits, model.bits.inputs, form, "@classify(after, tamed, verdict)") {
        if form == Form::Floats && !scorer::checks_by_its_sum(model) {
            code.check(model.bits.inputs, &model.bits.optional);
        }
        let level = match &model.body {
            Body::YesNo(own) => scorer::write(code, model, own, form, &described, table_bits),
            Body::Classes(fans) => classes(code, model, fans, form, &described),
            Body::Centres(own) => centres(code, own, form),
        };
        if let After::Alarm(alarm) = model.after {
            let [rest, cap, threshold, hold, quiet] =
                [alarm.rest, alarm.cap, alarm.threshold, alarm.hold, alarm.quiet as i32]
                    .map(integer);
            code.line(&format!(
                "verdict->alarm = after && @alarm(after, {level}, {rest}, \
                 {cap}, {}, {threshold}, {hold}, {quiet});",
                alarm.leak % 32
            ));
        }
        code.line("return #OK;");
    }
    code.outer("}");
}

/// Walks the tree of rules, with what `action` gives for each that holds.
pub fn rules(
    code: &mut Code,
    model: &Decoded,
    form: Form,
    described: &[Described],
    action: impl Fn(usize) -> String,
) {
    let (rules, mut open) = (&model.bits.rules, Vec::new());
    for (at, &rule) in rules.iter().enumerate() {
        let holds = form.holds(rule, model.bits.optional.contains(&(rule.input() as u16)));
        // Nested blocks would pass a compiler's limit on their depth.
        if rule.nested() == 0 {
            code.named(&format!("if ({holds}) {{ {} }}", action(at)), &described[at].name);
        } else {
            code.named(&format!("if (!({holds})) goto after_{at};"), &described[at].name);
            code.line(&action(at));
            open.push((at + rule.nested(), at));
        }
        open.extract_if(.., |open| open.0 == at)
            .for_each(|(_, start)| code.outer(&format!("after_{start}:;")));
    }
}

/// Declares `sums`, and works them out.
pub fn network(code: &mut Code, network: &Network, form: Form) {
    /// A network with more edges than this is walked from its tables.
    const MOST_WRITTEN_OUT: usize = 200;
    code.line("(void)@edges, (void)@starts, (void)@sources;");
    if network.fans.concat().len() <= MOST_WRITTEN_OUT {
        return straight_network(code, network, form);
    }
    let (sums, inputs) = (network.starts.len(), network.used_inputs().count());
    let read = |kind: &str, field: &str| format!("#READ({kind}, @sources[source].{field})");
    code.line(&format!("int32_t sums[{sums}];\nconst int16_t *edge = @edges;"));
    code.line(&format!(
        "for (int sum = 0; sum < {sums}; sum++) sums[sum] = \
         @shl(#READ(int16_t, @starts[sum]), {START_SHIFT});"
    ));
    let of_input = form.call(
        "centred",
        read("uint16_t", "input"),
        &format!("{}, {}", read("int8_t", "power"), read("int32_t", "centre")),
    );
    let of_ramp = format!(
        "@clamp(sums[source + {}] >> {RAMP_SHIFT}, 0, 32767)",
        network.outputs as isize - inputs as isize
    );
    for (from, to, value) in [(0, inputs, of_input), (inputs, inputs + network.ramps(), of_ramp)]
        .into_iter()
        .filter(|span| span.0 < span.1)
    {
        code.line(&format!("for (int source = {from}; source < {to}; source++) {{"));
        code.line(&format!(
            "    int32_t value = {value};\n    unsigned count = {};",
            read("uint8_t", "edges")
        ));
        code.line("    if (value != 0) @feed(sums, value, edge, count);\n    edge += count;\n}");
    }
}

/// Each ramp is finished before the next starts, behind a branch. Otherwise gcc works out every
/// product first, and holds them all on the stack.
fn straight_network(code: &mut Code, network: &Network, form: Form) {
    let starts: Vec<String> =
        network.starts.iter().map(|&start| (i32::from(start) << START_SHIFT).to_string()).collect();
    code.line(&format!("int32_t sums[] = {{{}}};", starts.join(", ")));
    let additions = |value: &str, fan: &[i16]| -> Vec<(usize, String)> {
        let line = |sum, edge| format!("sums[{sum}] = @through(sums[{sum}], {value}, {edge});");
        fan.iter()
            .zip(network.weights(fan))
            .map(|(edge, (sum, _))| (sum, line(sum, edge)))
            .collect()
    };
    let mut fans = network.fans.iter();
    let mut feeds = vec![Vec::new(); starts.len()];
    for ((input, scale), fan) in network.inputs().zip(&mut fans).filter(|pair| !pair.1.is_empty()) {
        let scale = format!("{}, {}", scale.power, integer(scale.centre));
        code.line(&format!("int32_t x{input} = {};", form.call("centred", input, &scale)));
        for (sum, line) in additions(&format!("x{input}"), fan) {
            feeds[sum].push(line);
        }
    }
    feeds[..network.outputs].iter().flatten().for_each(|line| code.line(line));
    for (ramp, fan) in (network.outputs..starts.len()).zip(fans).filter(|pair| !pair.1.is_empty()) {
        feeds[ramp].iter().for_each(|line| code.line(line));
        code.line(&format!("if (sums[{ramp}] > 0) {{"));
        code.line(&format!("    int32_t ramp = @clamp(sums[{ramp}] >> {RAMP_SHIFT}, 0, 32767);"));
        for (_, line) in additions("ramp", fan) {
            code.line(&format!("    {line}"));
        }
        code.line("}");
    }
}

fn classes(
    code: &mut Code,
    model: &Decoded,
    fans: &[Fan],
    form: Form,
    described: &[Described],
) -> String {
    let Some(own) = &model.network else { return String::new() };
    network(code, own, form);
    let ends = crate::model::wire::classes::ends(fans);
    let feed = |rule: usize| {
        let first = own.fans.concat().len() + usize::from(ends[rule]) - fans[rule].len();
        if fans[rule].is_empty() {
            String::new()
        } else {
            format!("@feed(sums, {RULE_VALUE}, &@edges[{first}], {});", fans[rule].len())
        }
    };
    rules(code, model, form, described, feed);
    let chosen = match model.after {
        After::Smoothing(own, _) => format!(
            "after ? @smooth(after, sums, best, {}, {}, {}) : best",
            own.cap, own.gain, own.margin
        ),
        _ => "best".into(),
    };
    code.line(&format!("int best = @best(sums);\n@choose(sums, best, {chosen}, verdict);"));
    String::new()
}

fn centres(
    code: &mut Code,
    Centres { threshold, count, axes, .. }: &Centres,
    form: Form,
) -> String {
    const MOST: i32 = 1 << 24;
    let scaled = form.call(
        "centred",
        "input",
        "#READ(int8_t, @axes[input].power), #READ(int32_t, @axes[input].centre)",
    );
    code.line(&format!("int32_t distances[{count}] = {{0}}, penalties = 0, distance = INT32_MAX;"));
    code.line(&format!("for (unsigned input = 0; input < {}; input++)", axes.len()));
    code.line(&format!(
        "    if (@measure(distances, input, \
         {scaled})) penalties = @clamp(penalties + {}, 0, \
         {MOST});",
        threshold.clamp(&0, &MOST) + 1
    ));
    code.line(&format!(
        "for (int at = 0; at < {count}; at++) distance = distances[at] < \
         distance ? distances[at] : distance;"
    ));
    code.line(&format!(
        "distance = @clamp(distance + penalties, 0, {MOST});\nverdict->index = distance > {};",
        integer(*threshold)
    ));
    code.line("verdict->score = @to_float(distance, 4);\nverdict->probability = 0.0f;");
    "@clamp(distance, 0, 32767) * 16384".into()
}
