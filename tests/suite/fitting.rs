//! The fits against references, awkward data and known truths.

use serde_json::Value;

use crate::support::{Folder, Random, Rows, csv, number, text};

const PLAIN: &str = "--model probit --penalty none --holdout 0";

fn estimates(model: &Value) -> Vec<f64> {
    model["coefficients"].as_array().unwrap().iter().map(|line| number(&line["estimate"])).collect()
}

#[test]
fn the_mroz_table_matches_statsmodels_and_r() {
    let expected =
        &serde_json::from_str::<Value>(&text("data/probit-tables.json")).unwrap()["mroz"];
    let model = Folder::new().fit(&format!("@data/mroz.csv --target inlf {PLAIN}"));
    assert!((number(&model["log_likelihood"]) - number(&expected["log_likelihood"])).abs() < 1e-3);
    for (at, line) in expected["coefficients"].as_array().unwrap().iter().enumerate() {
        let (found, error) = (&model["coefficients"][at], number(&line["std_error"]));
        assert_eq!(found["name"], line["name"]);
        assert!((number(&found["estimate"]) - number(&line["estimate"])).abs() < 1e-4 * error);
        assert!((number(&found["std_error"]) / error - 1.0).abs() < 1e-4);
    }
}

#[test]
fn awkward_labels_and_scales_give_the_same_fit() {
    let folder = Folder::new();
    for (file, flags, expected) in [
        ("base", "", [-0.14301, 0.99024]),
        ("lab12", "--positive 2", [-0.14301, 0.99024]),
        ("labpm", "", [-0.14301, 0.99024]),
        ("labtext", "--positive fault", [-0.14301, 0.99024]),
        ("constant", "", [-0.14301, 0.99024]),
        ("collinear", "", [-0.14301, 0.99024]),
        ("strong", "", [0.03013, 0.97691]),
    ] {
        let found = estimates(&folder.fit(&format!("@data/awkward/{file}.csv {flags} {PLAIN}")));
        assert!(
            found.len() == 2 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5),
            "{file}: {found:?}"
        );
    }
    for flags in ["", PLAIN, "--model probit --arithmetic fixed"] {
        let [base, large, small] = ["base", "scale1e12", "scale1em12"].map(|file| {
            folder.fit(&format!("@data/awkward/{file}.csv {flags}"));
            folder.probabilities(&format!("@data/awkward/{file}.csv"))
        });
        assert!(
            (0..200).all(
                |row| (base[row] - large[row]).abs().max((base[row] - small[row]).abs()) < 2e-5
            ),
            "{flags}"
        );
    }
    assert_eq!(folder.fit(&format!("@data/awkward/sumcol.csv {PLAIN}"))["redundant"][0], "s");
    let blank = folder.fit("@data/awkward/nan.csv --holdout 0");
    assert_eq!(
        (number(&blank["train"]["rows"]), number(&blank["data"]["missing"][0][1])),
        (200.0, 1.0)
    );
}

#[test]
fn awkward_data_is_refused_with_its_cause() {
    for (file, parts) in [
        ("lab12", &["\"1\"", "\"2\"", "--positive"][..]),
        ("labtext", &["\"ok\"", "\"fault\"", "--positive"]),
        ("scale1e200", &["line 2", "\"x\"", "f32"]),
        ("inf", &["line 5", "\"x\"", "f32"]),
        ("offset1e12", &["\"x\"", "subtract the offset"]),
        ("oneclass", &["only one class"]),
    ] {
        Folder::new().refuses(&format!("fit @data/awkward/{file}.csv --out m.bin"), parts);
    }
}

#[test]
fn separation_is_finite_by_default_and_diagnosed_without_a_penalty() {
    let folder = Folder::new();
    for (file, by) in [
        ("data/awkward/perfect.csv", "\"x\""),
        ("data/awkward/quasi.csv", "\"f\""),
        ("data/awkward/wide.csv", "separated by"),
        ("trainer/builtin/kidney.csv --target died", "separated by"),
    ] {
        assert!(
            estimates(&folder.fit(&format!("@{file} --model probit")))
                .iter()
                .all(|x| x.abs() < 100.0)
        );
        let before = folder.read("m.bin");
        folder.refuses(&format!("fit @{file} {PLAIN} --out m.bin"), &["separated", by]);
        assert_eq!(folder.read("m.bin"), before);
    }
    assert!(
        folder
            .run("fit @data/awkward/perfect.csv --out m.bin")
            .err
            .contains("\"x\" alone predicts")
    );
}

#[test]
fn default_winnow_learns_a_protective_bit_and_an_all_zero_positive_row() {
    let folder = Folder::with(csv(&Random::new(1).bits((12, 0.2), 1500, 0.0, |x| x[3] == 0.0)));
    let model = folder.fit("d.csv --model winnow --rules off");
    assert_eq!(number(&model["test"]["accuracy"]), 1.0);
    assert!(model["winnowed"].as_array().unwrap().len() >= 6);
    assert!(
        infer_core::Model::load(&folder.bare()).unwrap().predict(&[0.0; 12]).unwrap().is_positive()
    );
}

#[test]
fn rules_find_an_interaction_and_respect_any_size() {
    let mut rows = Random::new(2).probit(&[0.0; 6], 4000);
    rows.iter_mut().for_each(|(x, label)| *label = x[0] > 0.6 && x[1] <= -0.2 || x[2] * x[3] > 1.0);
    let folder = Folder::with(csv(&rows));
    assert!(number(&folder.fit("d.csv --model probit --rules off")["test"]["accuracy"]) < 0.85);
    assert!(number(&folder.fit("d.csv")["test"]["accuracy"]) > 0.96);
    assert!(folder.ok("inspect m.bin").contains(" and x"));
    for kind in ["probit", "winnow", "probit --arithmetic fixed"] {
        for (most, least_accuracy) in [(75, 0.7), (256, 0.93)] {
            let model = folder.fit(&format!("d.csv --model {kind} --max-bytes {most}"));
            assert!(
                folder.bare().len() <= most && number(&model["test"]["accuracy"]) > least_accuracy,
                "{kind} {most}"
            );
        }
    }
    folder.refuses("fit d.csv --max-bytes 20 --out m.bin", &["smallest possible"]);
}

#[test]
fn rules_cost_under_half_a_point_on_linear_data_and_on_noise() {
    for weights in [[1.0, -0.7, 0.5, 0.3, 0.0, 0.0], [0.0; 6]] {
        let mut lost = 0.0;
        for seed in 0..6 {
            let mut random = Random::new(seed);
            let folder = Folder::with(csv(&random.probit(&weights, 300 << (seed % 3))));
            folder.write("t.csv", csv(&random.probit(&weights, 20_000)));
            let accuracy = |flags| {
                number(&folder.fit(&format!("d.csv --test t.csv {flags}"))["test"]["accuracy"])
            };
            lost += (accuracy("--model probit --rules off") - accuracy("")) / 6.0;
        }
        assert!(lost < 0.005, "{weights:?} {lost}");
    }
}

/// Over 200 data sets, how many break a promise of 1% errors in one class, and the mean share of
/// the other class that is got right. The promised class is standard normal, and the other lies 3
/// off.
fn promises(flag: &str, of_positives: bool) -> (usize, f64) {
    let tail = |z: f64| 0.5 * libm::erfc(z / 2f64.sqrt());
    let (mut broken, mut right) = (0, 0.0);
    for seed in 0..200 {
        let mut random = Random::new(seed);
        let row = |is_other| {
            (vec![random.normal() + 3.0 * f32::from(is_other)], is_other != of_positives)
        };
        let folder = Folder::with(csv(&(0..3600).map(|row| row % 6 == 0).map(row).collect()));
        let model = folder.fit(&format!("d.csv {PLAIN} {flag}"));
        let cut = (number(&model["threshold"]) - estimates(&model)[0]) / estimates(&model)[1];
        broken += usize::from(tail(cut) > 0.01);
        right += tail(cut - 3.0) / 200.0;
    }
    (broken, right)
}

#[test]
fn a_promise_is_kept_and_the_other_class_stays_near_the_best() {
    for (broken, right) in
        [promises("--false-alarm 0.01", false), promises("--min-recall 0.99", true)]
    {
        // 1,000 calibration rows allow four errors: a rate of 0.5%, at which the other gets 0.66.
        assert!(broken <= 12 && right > 0.63, "{broken} {right}");
    }
    let folder = Folder::new();
    folder.refuses("fit @data/mroz.csv --target inlf --false-alarm 0.01 --out m.bin", &["299"]);
    for flags in ["--model winnow", "--model probit --arithmetic fixed"] {
        let model =
            folder.fit(&format!("@data/pump.csv --target fault --false-alarm 0.01 {flags}"));
        assert!((0.002..0.01).contains(&number(&model["test"]["false_alarm_rate"])), "{flags}");
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_memory() {
    let folder = Folder::with(csv(&Random::new(5).probit(&[1.0, -0.5, 0.2, 0.0], 60_000)));
    for flags in ["", PLAIN, "--classic --epochs 2"] {
        let fit = |threads: &str, memory: &str| {
            let mut command =
                folder.command(&format!("fit d.csv --out m.bin --memory {memory} {flags}"));
            assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
            folder.read("m.bin")
        };
        assert!(fit("1", "256") == fit("5", "0"), "{flags}");
    }
}

#[test]
fn the_values_in_held_out_rows_change_no_weight() {
    let pump = text("data/pump.csv");
    let tamper = |(line, row): (usize, &str)| {
        if line > 16_000 {
            format!("{},run,8388000,1,9,{},{}\n", &row[..10], line * line % 99_991, line % 2)
        } else {
            format!("{row}\n")
        }
    };
    let [honest, tampered] =
        [pump.clone(), pump.lines().enumerate().map(tamper).collect()].map(|data| {
            let folder = Folder::with(data);
            let facts = &folder.fit("d.csv --target fault")["data"];
            assert_eq!(
                (number(&facts["rows"]), facts["holdout"]["latest"].as_str()),
                (20_000.0, Some("ts"))
            );
            folder.read("m.bin")
        });
    assert!(honest == tampered);
}

/// The test accuracy of a default fit on the first `train` rows.
fn accuracy_after(rows: &Rows, train: usize) -> f64 {
    let folder = Folder::with(csv(&rows[..train].to_vec()));
    folder.write("t.csv", csv(&rows[train..].to_vec()));
    number(&folder.fit("d.csv --test t.csv")["test"]["accuracy"])
}

#[test]
fn a_glitch_costs_the_default_nothing_and_is_named_without_a_penalty() {
    let mut rows = Random::new(3).probit(&[2.0; 8], 4000);
    let clean = accuracy_after(&rows, 2000);
    rows[5].0.fill(4_294_967_295.0);
    assert!(accuracy_after(&rows, 2000) > clean - 0.015);
    Folder::with(csv(&rows)).refuses(
        "fit d.csv --penalty none --holdout 0 --out m.bin",
        &["\"x0\"", "far from the rest"],
    );
}

#[test]
fn the_default_finds_a_small_difference_a_few_of_many_columns_and_an_exclusive_or() {
    let mut random = Random::new(4);
    let mut pair = random.probit(&[0.0, 4.0], 3000);
    pair.iter_mut().for_each(|(x, _)| *x = vec![100.0 * x[0], 100.0 * x[0] + 0.5 * x[1]]);
    assert!(accuracy_after(&pair, 2000) > 0.9);
    let few: Vec<f32> = (0..500).map(|at| if at < 4 { 2.0 } else { 0.0 }).collect();
    assert!(accuracy_after(&random.probit(&few, 700), 150) > 0.85);
    assert!(accuracy_after(&random.bits((30, 0.5), 3000, 0.0, |x| x[7] != x[20]), 2000) > 0.98);
}
