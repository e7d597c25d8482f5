//! Learning on the device.

use infer_core::format::{self, tag};
use infer_core::{Learner, Lesson, LoadError, Model};

use crate::support::{Folder, Random, Rows, csv, dot, packed, repository};

type Student = Learner<Vec<u8>>;

fn learner(rows: &Rows, flags: &str) -> Student {
    let folder = Folder::with(csv(rows));
    folder.fit(&format!("d.csv --learnable {flags}"));
    Learner::new(folder.bare()).unwrap()
}

fn accuracy(rows: &Rows, predict: impl Fn(&[f32]) -> bool) -> f64 {
    rows.iter().filter(|(x, label)| predict(x) == *label).count() as f64 / rows.len() as f64
}

/// The accuracy on `test` after learning from `rows`.
fn after(learner: &mut Student, rows: &Rows, test: &Rows) -> f64 {
    rows.iter().for_each(|(x, label)| _ = learner.learn(x, *label).unwrap());
    accuracy(test, |x| learner.predict(x).unwrap().is_positive())
}

#[test]
fn probit_follows_a_change_of_signs_and_holds_still_without_one() {
    for (seed, size) in [(0, 0.25), (1, 0.5), (2, 1.0), (3, 0.5), (4, 1.0)] {
        let mut random = Random::new(seed);
        let old: Vec<f32> = (0..16).map(|_| size * random.normal()).collect();
        let new: Vec<f32> =
            old.iter().zip([1.0, -1.0].repeat(8)).map(|(weight, sign)| weight * sign).collect();
        let (mut learner, test) =
            (learner(&random.probit(&old, 4000), "--model probit"), random.probit(&old, 20_000));
        let lost = after(&mut learner, &vec![], &test)
            - after(&mut learner, &random.probit(&old, 100_000), &test);
        let test = random.probit(&new, 20_000);
        let gap = accuracy(&test, |x| dot(x, &new) > 0.0)
            - after(&mut learner, &random.probit(&new, 1000), &test);

        assert!(lost < 0.015 && gap < 0.02, "seed {seed}: lost {lost}, gap {gap}");
    }
}

#[test]
fn winnow_relearns_another_disjunction_and_holds_still_without_one() {
    for (seed, share) in [(0, 0.1), (1, 0.16), (2, 0.16), (3, 0.25), (4, 0.05)] {
        let mut random = Random::new(seed);
        let mut rows = |first: usize, count, noise| {
            random.bits((64, share), count, noise, |x| x[first..first + 4].contains(&1.0))
        };
        let (mut learner, test) =
            (learner(&rows(0, 3000, 0.02), "--model winnow"), rows(0, 10_000, 0.0));
        let mut fresh = Learner::new(learner.save().to_vec()).unwrap();
        let lost = after(&mut learner, &vec![], &test)
            - after(&mut learner, &rows(0, 100_000, 0.02), &test);
        let (new, test) = (rows(40, 1000, 0.02), rows(40, 10_000, 0.0));
        let relearned = [&mut fresh, &mut learner].map(|learner| after(learner, &new, &test));

        assert!(
            lost < 0.015 && relearned.iter().all(|&share| share >= 0.98),
            "seed {seed}: {lost} {relearned:?}"
        );
    }
}

#[test]
fn winnow_on_numbers_keeps_its_accuracy_until_they_change() {
    for seed in 0..3 {
        let mut random = Random::new(seed);
        let old: Vec<f32> = (0..16).map(|_| random.normal()).collect();
        let (mut learner, test) =
            (learner(&random.probit(&old, 4000), "--model winnow"), random.probit(&old, 5000));
        let fitted = after(&mut learner, &vec![], &test);
        for rows in [100, 100_000] {
            assert!(
                fitted - after(&mut learner, &random.probit(&old, rows), &test) < 0.015,
                "seed {seed}"
            );
        }
        let new: Vec<f32> = old.iter().rev().copied().collect();
        let relearned = after(&mut learner, &random.probit(&new, 5000), &random.probit(&new, 5000));
        assert!(relearned > 0.8, "seed {seed}: {fitted} {relearned}");
    }
}

#[test]
fn a_state_whose_weights_could_overflow_is_refused() {
    for (name, wanted, offset) in [("probit", tag::WIDE_WEIGHTS, 0), ("winnow", tag::HEAD, 4)] {
        let mut bytes =
            std::fs::read(repository(&format!("tests/frozen/{name}-learnable.bin"))).unwrap();
        let (_, span) =
            format::sections(&bytes).flatten().find(|section| section.0 == wanted).unwrap();
        bytes[span.start + offset..][..4].copy_from_slice(&(3i32 << 29).to_le_bytes());
        format::seal(&mut bytes);
        assert!(Model::load(&bytes).is_ok());
        assert_eq!(Student::new(bytes).err(), Some(LoadError::Malformed));
    }
}

#[test]
fn one_wild_reading_changes_nothing() {
    let mut learner = learner(&Random::new(1).probit(&[1.0, -1.0], 500), "--model probit");
    let before = learner.save().to_vec();
    assert_eq!(learner.learn(&[1e30, 0.0], false), Ok(Lesson::Wild));
    assert!(learner.learn(&[f32::NAN, 0.0], false).is_err());
    assert_eq!(learner.save(), before);
}

#[test]
fn the_command_the_learner_and_the_packed_kernel_reach_the_same_bytes() {
    let mut random = Random::new(7);
    let folder = Folder::with(csv(&random.bits((50, 0.3), 800, 0.1, |x| x[0] == 1.0)));
    let field = random.bits((50, 0.3), 3000, 0.1, |x| x[49] == 0.0);
    folder.write("field.csv", csv(&field));
    folder.fit("d.csv --model winnow --rules off --learnable");
    let [mut plain, mut quick]: [Student; 2] =
        [(); 2].map(|()| Learner::new(folder.bare()).unwrap());
    let mut online = quick.online::<2>().unwrap();
    for (x, label) in &field {
        let words = [packed(x)[0], packed(x)[1] | u32::MAX << 18];
        assert_eq!(plain.learn(x, *label), Ok(online.learn(&words, *label)));
    }
    quick.absorb(&online).unwrap();
    folder.ok("learn m.bin field.csv --out learned.bin");
    folder.write("m.bin", folder.read("learned.bin"));
    assert!(plain.save() == folder.bare() && quick.save() == folder.bare());
    assert!(Model::accept(plain.save(), quick.model().unwrap().fingerprint).is_ok());
    assert!(folder.ok("inspect bare.bin").contains("changed by"));
}

#[test]
fn other_models_refuse_to_learn() {
    let folder = Folder::new();
    folder.fit("@data/awkward/base.csv");
    assert_eq!(Student::new(folder.bare()).err(), Some(LoadError::NotLearnable));
    folder.refuses("learn m.bin @data/awkward/base.csv --out l.bin", &["--learnable"]);
    assert_eq!(
        folder
            .run(
                "fit @data/awkward/base.csv --out m.bin --learnable --model probit \
                 --arithmetic fixed"
            )
            .status,
        2
    );
}

/// The same rows, with their labels in runs of 100.
fn in_runs(rows: Rows, count: usize) -> Rows {
    let (positive, negative): (Rows, Rows) = rows.into_iter().partition(|row| row.1);
    let runs = negative.chunks(100).zip(positive.chunks(100));
    runs.flat_map(|(a, b)| [a, b].concat()).take(count).collect()
}

#[test]
fn probit_follows_drift_when_labels_come_in_runs() {
    for (seed, size) in [(0, 0.25), (1, 0.5), (2, 1.0), (3, 0.5), (4, 1.0)] {
        let mut random = Random::new(seed);
        let old: Vec<f32> = (0..16).map(|_| size * random.normal()).collect();
        let new: Vec<f32> =
            old.iter().zip([1.0, -1.0].repeat(8)).map(|(weight, sign)| weight * sign).collect();
        let mut learner = learner(&random.probit(&old, 4000), "--model probit");
        let test = random.probit(&old, 20_000);
        let fitted = after(&mut learner, &vec![], &test);
        let lost =
            fitted - after(&mut learner, &in_runs(random.probit(&old, 110_000), 100_000), &test);
        let test = random.probit(&new, 20_000);
        let best = accuracy(&test, |x| dot(x, &new) > 0.0);
        let gap = best - after(&mut learner, &in_runs(random.probit(&new, 2000), 1000), &test);
        assert!(lost < 0.015 && gap < 0.02, "seed {seed}: lost {lost}, gap {gap}");
    }
}

#[test]
fn winnow_follows_drift_when_labels_come_in_runs() {
    for (seed, share) in (0..).zip([0.1, 0.16, 0.16, 0.25, 0.05]) {
        let mut random = Random::new(seed);
        let mut rows = |first: usize, count, noise| {
            random.bits((64, share), count, noise, |x| x[first..first + 4].contains(&1.0))
        };
        let mut learner = learner(&rows(0, 3000, 0.02), "--model winnow");
        let test = rows(0, 10_000, 0.0);
        let fitted = after(&mut learner, &vec![], &test);
        let lost = fitted - after(&mut learner, &in_runs(rows(0, 300_000, 0.02), 100_000), &test);
        let relearned =
            after(&mut learner, &in_runs(rows(40, 4000, 0.02), 1000), &rows(40, 10_000, 0.0));
        assert!(lost < 0.015 && relearned >= 0.98, "seed {seed}: lost {lost}, {relearned}");
    }
}

#[test]
fn a_long_stream_of_one_class_leaves_the_other_known() {
    let weights = [1.5, -1.0, 0.7, 0.0];
    for (seed, kind) in (0..).zip(["probit", "winnow"].repeat(2)) {
        let mut random = Random::new(seed);
        let (train, test) = (random.probit(&weights, 3000), random.probit(&weights, 10_000));
        let stream = random.probit(&weights, 10_000);
        let class = |rows: &Rows, label| {
            rows.iter().filter(|row| row.1 == label).cloned().collect::<Rows>()
        };
        let (mut learner, label) = (learner(&train, &format!("--model {kind}")), seed < 2);
        let fitted = after(&mut learner, &vec![], &class(&test, !label));
        let learned = after(&mut learner, &class(&stream, label), &class(&test, !label));
        assert!(fitted - learned < 0.03, "{kind}: {fitted} to {learned}");
    }
}

#[test]
fn rare_faults_that_come_in_runs_are_not_taken_for_drift() {
    for (seed, kind) in (0..).zip(["probit", "winnow"].repeat(2)) {
        let mut random = Random::new(seed);
        let mut log = |rows: usize| -> Rows {
            let row = |at: usize| {
                let is_fault = at % 1000 >= 970;
                let shift = if is_fault { 2.4 } else { 0.0 };
                (vec![random.normal() + shift, random.normal() + shift], is_fault)
            };
            (0..rows).map(row).collect()
        };
        let (mut learner, test) = (learner(&log(30_000), &format!("--model {kind}")), log(30_000));
        let lost = after(&mut learner, &vec![], &test) - after(&mut learner, &log(100_000), &test);
        assert!(lost < 0.003, "seed {seed}: {kind} lost {lost}");
    }
}
