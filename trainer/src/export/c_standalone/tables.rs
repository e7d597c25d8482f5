//! The tables and sizes that the kernels read.

use super::code::integer;
use crate::model::{Body, Decoded, Network};

/// The inside of an array's initialiser, which C does not let be empty.
pub fn rows(
    entries: impl IntoIterator<Item = impl ToString>,
    per_row: usize,
    none: &str,
) -> String {
    let entries: Vec<String> = entries.into_iter().map(|entry| entry.to_string()).collect();
    let rows: String =
        entries.chunks(per_row).map(|row| format!("    {},\n", row.join(", "))).collect();
    if rows.is_empty() { format!("    {none}\n") } else { rows }
}

fn of_network(network: &Network, body: &Body) -> [(&'static str, String); 6] {
    let of_rules = if let Body::Classes(fans) = body { fans.concat() } else { Vec::new() };
    let inputs = network.inputs().zip(&network.fans).filter(|(_, fan)| !fan.is_empty());
    let inputs = inputs.map(|((input, scale), fan)| {
        format!("{{{}, {input}, {}, {}}}", integer(scale.centre), scale.power, fan.len())
    });
    let ramps = network.fans[network.fans.len() - network.ramps()..]
        .iter()
        .map(|fan| format!("{{0, 0, 0, {}}}", fan.len()));
    [
        ("EDGES", rows([network.fans.concat(), of_rules].concat(), 12, "0")),
        ("STARTS", rows(&network.starts, 12, "0")),
        ("SOURCES", rows(inputs.chain(ramps), 4, "{0, 0, 0, 0}")),
        ("MASK", (network.starts.len().next_power_of_two() - 1).to_string()),
        ("SHIFT", network.shift.to_string()),
        ("CLASSES", network.outputs.to_string()),
    ]
}

/// `tables` has the bits and the entries of `--table-bits`.
pub fn all(model: &Decoded, tables: Option<(usize, usize)>) -> Vec<(&'static str, String)> {
    let cubic = |piece: &[f32; 4]| {
        format!("{{{}}}", piece.map(|factor| format!("{:#010x}u", factor.to_bits())).join(", "))
    };
    let quadratic =
        |(start, slope, bend): &(u32, u16, u16)| format!("{{{start}u, {slope}u, {bend}u}}");
    let mut values = vec![
        ("CUBICS", rows(infer_core::CUBICS.iter().map(cubic), 1, "")),
        ("QUADRATICS", rows(infer_core::QUADRATICS.iter().map(quadratic), 3, "")),
    ];
    values.extend(model.network.iter().flat_map(|network| of_network(network, &model.body)));
    match &model.body {
        Body::YesNo(scorer) => {
            let weights = &scorer.weights[..model.bits.bit_inputs.len()];
            values.push(("WEIGHT", if scorer.wide { "int32_t" } else { "int16_t" }.into()));
            values.push(("WEIGHTS", rows(weights, 12, "0")));
            let (bits, entries) = tables.unwrap_or((1, 0));
            let sum = |entry: usize| {
                let (table, per_word) = (entry >> bits, 32usize.div_ceil(bits));
                let set = (0..bits)
                    .filter(|bit| entry >> bit & 1 != 0)
                    .map(|bit| table % per_word * bits + bit);
                set.filter(|&bit| bit < 32)
                    .filter_map(|bit| weights.get(table / per_word * 32 + bit))
                    .sum::<i32>()
            };
            values.push(("TABLES", rows((0..entries).map(sum), 8, "0")));
        }
        Body::Classes(_) => {}
        Body::Centres(centres) => {
            let axes = centres.axes.iter().map(|axis| {
                format!(
                    "{{{}, {}u, {}, {}}}",
                    integer(axis.centre),
                    axis.reach,
                    axis.power,
                    axis.gain
                )
            });
            values.extend([
                ("AXES", rows(axes, 3, "")),
                ("PLACES", rows(&centres.places, 16, "")),
                ("CENTRES", centres.count.to_string()),
            ]);
        }
    }
    values
}
