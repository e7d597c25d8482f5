//! A yes/no model's sums, as straight-line C.

use infer_core::{Fixed, FixedTerm, FloatHead, IntegerHead, Link, Term};

use super::classifier;
use super::code::{Code, Form, float, integer};
use crate::model::describe::Described;
use crate::model::{Decoded, Dense, YesNo};

/// Whether any bad reading spoils the sum of the slopes, so that none needs a check before it.
pub fn checks_by_its_sum(model: &Decoded) -> bool {
    model.scorer().is_some_and(|scorer| scorer.term_inputs.len() == model.bits.inputs)
        && model.bits.optional.is_empty()
}

/// Whether the weights of the bits are a table, with one for every input.
pub fn weighs_every_bit(model: &Decoded) -> bool {
    model.bits.binary && model.bits.inputs > 32 && model.bits.bit_inputs.len() == model.bits.inputs
}

/// 2^−`shift`
fn unit(shift: u8) -> String {
    float(libm::scalbnf(1.0, -i32::from(shift)))
}

struct Writer<'a> {
    code: &'a mut Code,
    model: &'a Decoded,
    scorer: &'a YesNo,
    form: Form,
    described: &'a [Described<'a>],
}

/// Fills in the verdict, and returns its level for an alarm.
pub fn write(
    code: &mut Code,
    model: &Decoded,
    scorer: &YesNo,
    form: Form,
    described: &[Described],
    table_bits: Option<usize>,
) -> String {
    let mut writer = Writer { code, model, scorer, form, described };
    let winnow = scorer.integer_head().filter(|head| head.link.is_some());
    match &scorer.dense {
        _ if winnow.is_some() => {}
        Dense::Float(FloatHead::Probit { bias, .. }, terms) => writer.float_slopes(*bias, terms),
        Dense::Fixed(head, terms) => writer.fixed_slopes(head.bias, terms),
        Dense::Float(..) => {}
    }
    let has_weights = !scorer.weights.is_empty();
    if has_weights || winnow.is_some() {
        writer.weights(winnow.map_or(0, |head| head.bias), table_bits);
    }
    let ramps = model.network.as_ref().map(|network| {
        classifier::network(writer.code, network, form);
        let by = Fixed::SHIFT - network.shift;
        format!("@shl(@clamp(sums[0], -{0}, {0}), {by})", i32::MAX >> by)
    });
    let code = writer.code;
    let (index, score) = match (&scorer.dense, winnow) {
        (_, Some(IntegerHead { threshold, link: Some(Link { slope, offset, shift }), .. })) => {
            let z = format!("@link(sum, {}, {shift}, {})", integer(slope), integer(offset));
            code.line(&if model.fixed {
                format!("int32_t z = {z};")
            } else {
                format!("float z = @to_float({z}, {});", Fixed::SHIFT)
            });
            (format!("sum > {}", integer(threshold)), format!("@to_float(sum, {})", scorer.shift))
        }
        (Dense::Float(FloatHead::Probit { threshold, .. }, _), _) => {
            let parts = [
                has_weights.then(|| ("sum".into(), scorer.shift)),
                ramps.map(|ramps| (ramps, Fixed::SHIFT)),
            ];
            for (part, shift) in parts.into_iter().flatten() {
                code.line(&format!("z = @plus_times(z, @exact((float){part}), {});", unit(shift)));
            }
            (format!("z > {}", float(*threshold)), "z".into())
        }
        (Dense::Fixed(head, _) | Dense::Float(FloatHead::Winnow(head), _), _) => {
            let by = Fixed::SHIFT.saturating_sub(scorer.shift);
            if has_weights {
                code.line(&format!(
                    "if (@shl(sum, {by}) >> {by} != sum || @overflows(&z, \
                     @shl(sum, {by}))) return #OVERFLOW;"
                ));
            }
            if let Some(ramps) = ramps {
                code.line(&format!(
                    "if (@overflows(&z, {ramps})) z = sums[0] < 0 ? INT32_MIN : INT32_MAX;"
                ));
            }
            (format!("z > {}", integer(head.threshold)), format!("@to_float(z, {})", Fixed::SHIFT))
        }
    };
    code.line(&format!("verdict->index = {index};\nverdict->score = {score};"));
    if !model.fixed {
        code.line("verdict->probability = @phi(z);");
        return "@level(z)".into();
    }
    code.line(
        "verdict->probability_q24 = @phi(z);\nverdict->probability = \
         @to_float((int32_t)verdict->probability_q24, 24);",
    );
    "z >> 2".into()
}

impl Writer<'_> {
    /// Each slope's input, and the condition on which it counts.
    fn inputs(&self) -> Vec<(usize, String)> {
        let guard = |input: &u16| {
            let may_lack = self.form == Form::Floats && self.model.bits.optional.contains(input);
            (
                usize::from(*input),
                if may_lack { format!("if (!@is_nan(x[{input}])) ") } else { String::new() },
            )
        };
        self.scorer.term_inputs.iter().map(guard).collect()
    }

    fn float_slopes(&mut self, bias: f32, terms: &[Term]) {
        self.code.line(&format!("float z = {};", float(bias)));
        for (((input, guard), term), described) in
            self.inputs().into_iter().zip(terms).zip(self.described)
        {
            let line = format!(
                "{guard}z = @slope(z, {}, {}, {});",
                self.form.float(input),
                float(term.centre),
                float(term.weight)
            );
            self.code.named(&line, &described.name);
        }
        self.code.line("if (!@is_finite(z)) {");
        if self.form == Form::Floats && checks_by_its_sum(self.model) {
            // A volatile read keeps this rare path from holding on to the fast one's registers.
            let is_bad = "!@is_finite(((const volatile float *)x)[input])";
            self.code.line(&format!(
                "    for (int input = 0; input < {}; \
                 input++)\n        if ({is_bad}) return -1 - input;",
                terms.len()
            ));
        }
        self.code.line("    return #OVERFLOW;\n}");
    }

    fn fixed_slopes(&mut self, bias: i32, terms: &[FixedTerm]) {
        if self.form != Form::Floats && self.whole_slopes(bias, terms) {
            return;
        }
        self.code.line(&format!("int32_t z = {};", integer(bias)));
        if terms.is_empty() {
            return;
        }
        let is_narrow = self.form == Form::Floats
            && checks_by_its_sum(self.model)
            && terms.iter().all(|term| term.is_narrow());
        if is_narrow
            && terms.len() <= infer_core::storage::MAX_UNROLL
            && bias.unsigned_abs() < 1 << 30
        {
            self.code.line("uint32_t outside = 0;");
            for ((input, FixedTerm { centre, weight, scale, boost }), described) in
                terms.iter().enumerate().zip(self.described)
            {
                self.code.named(
                    &format!(
                        "z = @narrow(z, &outside, x[{input}], {scale}, \
                         {centre}, {weight}, {boost});"
                    ),
                    &described.name,
                );
            }
            self.code.line(&format!("if (outside >> 17) {{\n    z = {bias};"));
            self.slopes_from_a_table(terms);
            return self.code.line("}");
        }
        self.code.line("int status = #OK;");
        for (((input, guard), term), described) in
            self.inputs().into_iter().zip(terms).zip(self.described)
        {
            let FixedTerm { centre, weight, scale, boost } = term;
            let scaled = self.form.call("scaled", input, &scale.to_string());
            self.code.named(
                &format!("{guard}status = @term(&z, {scaled}, {centre}, {weight}, {boost});"),
                &described.name,
            );
            self.code.line(&format!(
                "if (status != #OK) return status < 0 ? -{} : #OVERFLOW;",
                input + 1
            ));
        }
    }

    /// The rare path of narrow terms, which is not worth the flash to write out.
    fn slopes_from_a_table(&mut self, terms: &[FixedTerm]) {
        self.code.line(
            "    static const struct { int32_t centre; int16_t weight; \
             int8_t power, boost; } terms[] #FLASH = {",
        );
        for FixedTerm { centre, weight, scale, boost } in terms {
            self.code.line(&format!("        {{{centre}, {weight}, {scale}, {boost}}},"));
        }
        self.code.line(&format!("    }};\n    for (int at = 0; at < {}; at++) {{", terms.len()));
        self.code.line(
            "        int32_t scaled = @scaled(((const volatile float *)x)[at], \
             #READ(int8_t, terms[at].power)), centre = #READ(int32_t, terms[at].centre);",
        );
        self.code.line(
            "        int status = @term(&z, scaled, centre, #READ(int16_t, \
             terms[at].weight), #READ(int8_t, terms[at].boost));",
        );
        self.code
            .line("        if (status != #OK) return status < 0 ? -1 - at : #OVERFLOW;\n    }");
    }

    /// One multiply a term, if no `i16` could then overflow. Says whether that is so.
    fn whole_slopes(&mut self, bias: i32, terms: &[FixedTerm]) -> bool {
        let is_plain = |term: &FixedTerm| {
            term.boost == 0 && term.centre & 0xffff == 0 && (0..=14).contains(&term.scale)
        };
        let most = |term: &FixedTerm| {
            ((1i64 << term.scale >> 1) + i64::from(term.centre >> 16).abs() + 1)
                * i64::from(term.weight).abs()
        };
        if !terms.iter().all(is_plain)
            || terms.iter().map(most).sum::<i64>() + i64::from(bias).abs() >= i32::MAX.into()
        {
            return false;
        }
        let at_centre = |term: &FixedTerm| (term.centre >> 16) * i32::from(term.weight);
        let start = bias - terms.iter().map(at_centre).sum::<i32>();
        self.code.line(&format!("int32_t z = {start};"));
        for (((input, _), term), described) in
            self.inputs().into_iter().zip(terms).zip(self.described)
        {
            let reading = self.form.call("scaled", input, "0");
            let line = format!("z += @times({reading}, {}) >> {};", term.weight, 16 - term.scale);
            self.code.named(&line, &described.name);
        }
        true
    }

    fn weights(&mut self, start: i32, table_bits: Option<usize>) {
        let (bits, weights) = (&self.model.bits, &self.scorer.weights);
        let described = &self.described[self.scorer.term_inputs.len()..];
        self.code.line(&format!("int32_t sum = {};", integer(start)));
        match (weighs_every_bit(self.model), self.form, table_bits) {
            (true, Form::Bits, Some(width)) => {
                let per_word = 32usize.div_ceil(width);
                self.code.line("const int32_t *table = @tables;");
                for table in 0..bits.inputs.div_ceil(32) * per_word {
                    let pattern = format!(
                        "x[{}] >> {} & {}u",
                        table / per_word,
                        table % per_word * width,
                        (1 << width) - 1
                    );
                    self.code.line(&format!("sum += @look_up(&table, {pattern}, {});", 1 << width));
                }
            }
            (true, Form::Bits, None) => {
                for (word, first) in (0..bits.inputs).step_by(32).enumerate() {
                    let used = u32::MAX >> (first + 32).saturating_sub(bits.inputs);
                    self.code.line(&format!(
                        "sum = @weigh(sum, x[{word}] & {used:#x}u, &@weights[{first}]);"
                    ));
                }
            }
            (true, form, _) => {
                let kind = if self.scorer.wide { "int32_t" } else { "int16_t" };
                self.code
                    .line(&format!("for (unsigned input = 0; input < {}; input++)", bits.inputs));
                self.code.line(&format!(
                    "    if ({}) sum += #READ({kind}, @weights[input]);",
                    form.is_set("input")
                ));
            }
            (false, form, _) => {
                for ((input, weight), described) in
                    bits.bit_inputs.iter().zip(weights).zip(described)
                {
                    self.code.named(
                        &format!("if ({}) sum += {weight};", form.is_set(input)),
                        &described.name,
                    );
                }
            }
        }
        let first = bits.bit_inputs.len();
        classifier::rules(self.code, self.model, self.form, &described[first..], |rule| {
            format!("sum += {};", weights[first + rule])
        });
    }
}
