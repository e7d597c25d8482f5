//! Adam on batches of rows, with pruning as it goes.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::kernels::{self, Step};
use super::net::{BATCH, Batch, Layout};
use super::{Descent, Task, Trained};
use crate::fit::link::{self, TABLE};

const RATE: f32 = 0.02;
const WARM_UP_STEPS: f32 = 30.0;
/// The lasso, as a share of the ridge.
const LASSO: f32 = 0.03;
/// The weights are pruned this often, between these shares of the steps.
const PRUNINGS: usize = 10;
const PRUNING_SPAN: [f32; 2] = [0.25, 0.7];
/// Rules were chosen on these same rows, so beside them ramps would find nothing left to learn.
/// This share of the batches sees only the ramps, and as many only the rules.
const ALONE: f32 = 0.3;
/// A model that loses over half of its weights must learn to use both, so there that ends early.
const ALONE_UNTIL: f32 = 0.6;

impl Task<'_> {
    /// Turns a batch's outputs into the slopes of its mean loss.
    fn slopes(&self, batch: &mut Batch, layout: Layout) {
        /// A row that is far wrong pulls no harder than this.
        const MOST_PULL: f64 = 4.0;
        if self.outputs > 1 {
            kernels::softmax(&mut batch.outputs, layout.narrow(), self.outputs);
        }
        for (line, &row) in batch.outputs.chunks_exact_mut(layout.narrow()).zip(&batch.rows) {
            if self.outputs > 1 {
                line[usize::from(self.sample.classes[row])] -= 1.0;
            } else {
                let sign = self.sample.signs[row];
                line[0] = -sign * TABLE.at((sign * line[0]).into()).1.min(MOST_PULL) as f32;
            }
            line.iter_mut().for_each(|slope| *slope /= BATCH as f32);
        }
    }

    /// Random ramps, and each output at its class's share of the `rows`.
    fn start(&self, layout: Layout, rows: &[usize], random: &mut ChaCha8Rng) -> Vec<f32> {
        let (mut weights, inputs) = (vec![0.0; layout.len()], self.inputs.scales.len());
        let mut fill =
            |line: &mut [f32], size: f32| line.fill_with(|| size * random.random_range(-1.0..1.0));
        for input in 0..inputs {
            fill(
                &mut weights[layout.of_input(input)][layout.outputs..],
                1.5 / (inputs as f32).sqrt(),
            );
        }
        (0..layout.ramps).for_each(|ramp| fill(&mut weights[layout.of_ramp(ramp)], 0.3));
        let share = |class: usize| {
            let count =
                rows.iter().filter(|&&row| usize::from(self.sample.classes[row]) == class).count();
            (count as f64 + 0.5) / (rows.len() + 1) as f64
        };
        let prior = |class| match self.outputs {
            1 => link::quantile(share(1)),
            classes => libm::log2(share(class) * classes as f64),
        };
        let starts = weights[layout.starts()].iter_mut().zip(0..self.outputs);
        starts.for_each(|(start, class)| *start = prior(class) as f32);
        weights
    }
}

/// The bytes to prune to after this step, if it is time.
fn pruning_goal(step: usize, steps: usize, [from, to]: [usize; 2]) -> Option<usize> {
    let [first, last] = PRUNING_SPAN.map(|share| (steps as f32 * share) as usize);
    let done = (1..=PRUNINGS).find(|done| step == first + (last - first) * done / PRUNINGS)?;
    let to_go = (1.0 - done as f64 / PRUNINGS as f64).powi(2);
    (from > to).then(|| (to as f64 * libm::pow(from as f64 / to as f64, to_go)) as usize)
}

impl Trained<'_> {
    pub(super) fn descend(
        &mut self,
        rows: &[usize],
        Descent { steps, ridge, noise, .. }: Descent,
        most_bytes: usize,
    ) {
        /// Each batch takes its noise from a random place in a list that is this much longer.
        const SPARE_NOISE: u32 = 1 << 15;
        let (task, layout) = (self.task, self.layout);
        let mut random = ChaCha8Rng::seed_from_u64(task.seed);
        self.weights = task.start(layout, rows, &mut random);
        let mut kept = self.all_weights();
        let [mut gradients, mut means, mut squares] = [(); 3].map(|()| vec![0.0; layout.len()]);
        let (mut batch, mut order) = (Batch::new(layout), Vec::new());
        let reach = noise * 3f32.sqrt();
        let noise: Vec<f32> = (0..batch.readings.len() + SPARE_NOISE as usize)
            .map(|_| reach * random.random_range(-1.0..1.0))
            .collect();
        let (all_bytes, ridge) = (self.bytes_of(&kept), ridge / rows.len() as f32);
        let alone_until = match (layout.ramps, layout.rules) {
            (0, _) | (_, 0) => 0.0,
            _ if all_bytes / 2 > most_bytes => ALONE_UNTIL,
            _ => 1.0,
        };

        for step in 0..steps {
            let done = step as f32 / steps as f32;
            while order.len() < BATCH {
                order.extend(rows);
                order.shuffle(&mut random);
            }
            batch.fill(&task.inputs, &order.split_off(order.len() - BATCH));
            let noise = &noise[random.random_range(0..SPARE_NOISE) as usize..];
            batch.readings.iter_mut().zip(noise).for_each(|(reading, noise)| *reading += noise);
            [batch.ramp_say, batch.rule_say] = match random.random::<f32>() {
                draw if done < alone_until && draw < ALONE => [2.0, 0.0],
                draw if done < alone_until && draw < 2.0 * ALONE => [0.0, 2.0],
                _ => [1.0, 1.0],
            };
            batch.forward(&self.weights, &self.holding);
            task.slopes(&mut batch, layout);
            batch.backward(&self.weights, &self.holding, &mut gradients);

            let count = (step + 1) as f32;
            let rate = RATE * (count / WARM_UP_STEPS).min(2.0 * (1.0 - done)).min(1.0);
            let news = [0.1f32, 0.005].map(|least| least.max(count.recip()));
            let starts = layout.starts().start;
            for (span, ridge) in [(0..starts, ridge), (starts..layout.len(), 0.0)] {
                let moments = [&mut means[span.clone()], &mut squares[span.clone()]];
                let step = Step { rate, news, ridge, lasso: LASSO * ridge };
                kernels::adam(
                    step,
                    &mut self.weights[span.clone()],
                    &gradients[span.clone()],
                    moments,
                    &kept[span],
                );
            }
            if let Some(bytes) = pruning_goal(step, steps, [all_bytes, most_bytes]) {
                let worths: Vec<f32> = self.weights.iter().map(|weight| weight * weight).collect();
                kept = self.prune(&worths, &kept, bytes);
            }
        }
    }
}
