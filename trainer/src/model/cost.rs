//! Upper estimates of a model's instructions, which `benches/device.py` holds to the emulator's.

use infer_core::After;
use infer_core::window::Step;
use serde::Serialize;

use super::{Body, Decoded, Dense, Network, Windowing};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Core {
    M0,
    M4f,
    Rv32,
}

/// How firmware calls an exported model.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub core: Core,
    /// Whether the readings are `i16`.
    pub is_short: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Cost {
    pub m0: usize,
    pub m4f: usize,
    pub rv32: usize,
}

/// How often something is done, and what it takes on each [`Core`].
type Item = (f64, [u16; 3]);

fn total(items: &[Item], core: Core) -> f64 {
    items.iter().map(|(count, each)| count * f64::from(each[core as usize])).sum()
}

/// The most ops or features that an export makes into straight-line code.
pub const MOST_UNROLLED: usize = 24;

/// The longest of a classifier's tables that an export makes into straight-line code.
pub fn most_unrolled(model: &Decoded) -> usize {
    /// After windows a verdict is rare, so its speed is worth less flash.
    const AFTER_WINDOWS: usize = 64;
    if model.windows.is_some() { AFTER_WINDOWS } else { infer_core::storage::MAX_UNROLL }
}

/// The count of a network's edges, if an export makes it into straight-line code.
pub fn straight_edges(model: &Decoded) -> Option<usize> {
    let fans = &model.network.as_ref()?.fans;
    let edges = fans.iter().map(Vec::len).sum();
    (fans.len() <= infer_core::network::MOST_UNROLLED && edges <= most_unrolled(model))
        .then_some(edges)
}

fn network_items(network: &Network) -> [Item; 5] {
    let edges = network.fans.iter().map(Vec::len).sum::<usize>();
    [
        (1.0, [50, 30, 30]),
        (network.starts.len() as f64, [22, 16, 16]),
        (network.scales.len() as f64, [30, 16, 16]),
        (network.fans.len() as f64, [60, 40, 42]),
        (edges as f64, [17, 12, 14]),
    ]
}

/// What every kind of model adds to its scorer and network. `held` has each rule's chance of
/// holding.
fn body_items(model: &Decoded, held: &[f64]) -> Vec<Item> {
    let mut items = Vec::new();
    match &model.body {
        Body::YesNo(_) => {}
        Body::Classes(fans) => items.extend(fans.iter().zip(held).flat_map(|(fan, &held)| {
            [(held, [30, 20, 20]), (held * fan.len() as f64, [17, 12, 14])]
        })),
        Body::Centres(centres) => {
            items.push(((centres.axes.len() + 1) as f64, [110, 70, 70]));
            items.push(((centres.places.len() + 2 * centres.count) as f64, [15, 10, 12]));
        }
    }
    match model.after {
        After::Nothing => {}
        After::Alarm(_) => items.push((1.0, [40, 40, 40])),
        After::Smoothing(_, classes) => items.push((f64::from(classes) + 1.0, [70, 45, 45])),
    }
    items
}

/// The most that a loaded model takes for one row or sample, with the probability.
pub fn worst_case(model: &Decoded) -> Cost {
    let (bits, terms) = (&model.bits, model.scorer().map_or(0, |scorer| scorer.term_inputs.len()));
    let optional = bits.optional.len();
    // With a blank, a dense block is summed a second time.
    let retried = if optional > 0 && terms == bits.inputs { terms } else { 0 };
    let (call, term) = if model.fixed || model.scorer().is_none() {
        ([400, 250, 250], [110, 70, 85])
    } else {
        ([11_000, 350, 9000], [330, 26, 260])
    };
    let limited: usize = model.limits.iter().map(|limit| limit.inputs().count()).sum();
    let reads = bits.inputs
        + terms
        + bits.rules.len()
        + model.network.as_ref().map_or(0, |network| network.fans.len());
    let named = if matches!(model.body, Body::Classes(_)) { model.classes() } else { 0 };
    let counts = [
        (1, call),
        (terms + retried, term),
        (bits.inputs, [18, 12, 12]),
        (optional * optional, [12, 8, 9]),
        (limited + reads * model.limits.len(), [60, 40, 40]),
        (bits.bit_inputs.len(), [45, 28, 32]),
        (bits.rules.len(), [110, 55, 75]),
        (named, [260, 160, 170]),
    ];
    let mut items: Vec<Item> = counts.map(|(count, each)| (count as f64, each)).into();
    // Tables in a file are read a byte at a time.
    let mut tables = body_items(model, &vec![1.0; bits.rules.len()]);
    tables.extend(model.network.iter().flat_map(network_items));
    items.extend(tables.into_iter().map(|(count, each)| (1.8 * count, each)));
    if let Some(windowing) = &model.windows {
        let folds = windowing.features.len() * (usize::from(windowing.frame.open) + 3);
        items.extend(
            [
                (windowing.ops.len() + 6 * windowing.scales.len(), [80, 55, 55]),
                (folds, [80, 55, 55]),
            ]
            .map(|(count, each)| (count as f64, each)),
        );
        items.push((
            f64::from(windowing.frame.channels) * (1 + windowing.limits.len()) as f64,
            [80, 50, 50],
        ));
    }
    let [m0, m4f, rv32] =
        [Core::M0, Core::M4f, Core::Rv32].map(|core| total(&items, core) as usize);
    Cost { m0, m4f, rv32 }
}

/// The mean that an export takes for the class of one row of its classifier. `shares` has each
/// bit's and rule's, in ten-thousandths.
pub fn of_verdict(model: &Decoded, shares: &[u16], Call { core, is_short }: Call) -> f64 {
    let bits = &model.bits;
    let share = |rule: usize| {
        shares.get(bits.bit_inputs.len() + rule).map_or(1.0, |&share| f64::from(share) / 1e4)
    };
    let held: Vec<f64> = (0..bits.rules.len()).map(share).collect();
    let mut tried = vec![1.0; held.len()];
    for (at, rule) in bits.rules.iter().enumerate() {
        tried[at + 1..][..rule.nested()].fill(held[at]);
    }
    let is_rolled = |count: usize| count > most_unrolled(model);
    let is_short = is_short && model.limits.is_empty();
    let (terms, term) = match model.scorer().map(|scorer| &scorer.dense) {
        None => (0, [0; 3]),
        Some(Dense::Float(_, terms)) => {
            (terms.len(), if is_short { [340, 24, 300] } else { [290, 8, 250] })
        }
        Some(Dense::Fixed(_, terms)) if is_short && !is_rolled(terms.len()) => {
            (terms.len(), [13, 9, 11])
        }
        Some(Dense::Fixed(_, terms)) => (terms.len(), [62, 38, 46]),
    };
    let test = match (is_rolled(bits.rules.len()), is_short) {
        (true, _) => [60, 38, 42],
        (_, true) => [6, 5, 5],
        _ => [14, 10, 10],
    };
    let bit = match () {
        () if bits.binary && bits.inputs > 32 && bits.listed(&bits.bit_inputs).is_empty() => {
            [18, 8, 15]
        }
        () if is_rolled(bits.bit_inputs.len()) => [30, 18, 22],
        () => [7, 5, 6],
    };
    let is_checked = !is_short && terms < bits.inputs && !(bits.binary && bits.inputs > 32);
    let is_soft = !model.fixed && model.scorer().is_some();
    let counts = [
        (1, if is_soft { [330, 24, 280] } else { [30, 22, 20] }),
        (terms, term),
        (
            if is_checked { bits.inputs } else { 0 },
            if is_rolled(bits.inputs) { [12, 9, 9] } else { [7, 5, 5] },
        ),
        (model.limits.len() * (4 + terms), [16, 12, 12]),
        (bits.bit_inputs.len(), bit),
    ];
    let mut items: Vec<Item> = counts.map(|(count, each)| (count as f64, each)).into();
    items.extend([(tried.iter().sum(), test), (held.iter().sum(), [3, 2, 2])]);
    items.extend(body_items(model, &held));
    match (&model.network, straight_edges(model)) {
        (Some(network), Some(edges)) => items.extend([
            (network.starts.len() as f64, [14, 10, 10]),
            (
                network.used_inputs().count() as f64,
                if is_short { [16, 12, 12] } else { [56, 38, 40] },
            ),
            (edges as f64, [8, 5, 6]),
        ]),
        (network, _) => items.extend(network.iter().flat_map(network_items)),
    }
    total(&items, core)
}

/// What a step takes in straight-line code.
pub fn of_step(step: Step, Call { core, is_short }: Call) -> f64 {
    let each: [u16; 3] = match (step, is_short) {
        (Step::Channel { .. }, true) => [12, 7, 9],
        (Step::Channel { .. }, false) => [36, 24, 28],
        (Step::Magnitude { .. }, true) => [28, 18, 22],
        (Step::Magnitude { .. }, false) => [66, 42, 50],
        (Step::Decimate { .. }, _) => [8, 7, 7],
        (Step::Resonate { .. }, _) => [21, 15, 20],
        (Step::Sum, _) => [3; 3],
        (Step::Min | Step::Max, _) => [5; 3],
    };
    each[core as usize].into()
}

/// The mean that an export takes for one sample, less its verdicts.
pub fn of_sample(windowing: &Windowing, call: Call) -> f64 {
    let call = Call { is_short: call.is_short && windowing.limits.is_empty(), ..call };
    let lookup = if windowing.ops.len() > MOST_UNROLLED {
        total(&[(1.0, [34, 24, 28])], call.core)
    } else {
        0.0
    };
    let of_op = |traced: super::Traced| {
        (of_step(traced.op.step(), call) + lookup) / f64::from(1u32 << traced.level.min(31))
    };
    let (frame, features) = (windowing.frame, windowing.features.len() as f64);
    let fold = if windowing.features.len() > MOST_UNROLLED { [64, 44, 48] } else { [20, 13, 15] };
    let block = f64::from(frame.block);
    let items = [
        (1.0, [20, 16, 16]),
        (if call.is_short { 0.0 } else { frame.channels.into() }, [7, 5, 5]),
        (windowing.limits.iter().map(|limit| limit.inputs().count() as f64).sum(), [60, 40, 40]),
        ((2.0 + f64::from(frame.open)) / block, [30, 22, 22]),
        (features * (f64::from(frame.open) + 0.5) / block, fold),
        (features / windowing.hop() as f64, [70, 40, 55]),
    ];
    windowing.traced().into_iter().map(of_op).sum::<f64>() + total(&items, call.core)
}

/// The mean that an export takes for each row or sample.
pub fn exported(model: &Decoded, shares: &[u16], call: Call) -> f64 {
    let Some(windowing) = &model.windows else { return of_verdict(model, shares, call) };
    of_sample(windowing, call)
        + of_verdict(model, shares, Call { is_short: true, ..call }) / windowing.hop() as f64
}
