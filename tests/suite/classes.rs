//! Named classes, and ramps.

use infer_core::format::{self, tag};
use infer_core::{ClassModel, LoadError, Model};

use crate::support::{Folder, Random, csv, number, repository};

const NAMES: [&str; 4] = ["ball", "inner race", "=ok", "outer"];

/// Four classes that meet at slanted borders.
fn bearings(seed: u64, rows: usize) -> (String, Vec<Vec<f32>>) {
    let readings: Vec<Vec<f32>> =
        Random::new(seed).probit(&[0.0; 3], rows).into_iter().map(|row| row.0).collect();
    let line = |x: &Vec<f32>| {
        let class = usize::from(x[0] > x[1]) + 2 * usize::from(x[1].abs() + x[2] > 0.8);
        format!("{},{},{},{}\n", x[0], x[1], x[2], NAMES[class])
    };
    (format!("a,b,c,label\n{}", readings.iter().map(line).collect::<String>()), readings)
}

#[test]
fn both_models_learn_named_classes_within_a_cap() {
    let folder = Folder::with(bearings(1, 2000).0);
    for (flags, least) in
        [("--model probit", 0.96), ("--model winnow", 0.85), ("--max-bytes 200", 0.9)]
    {
        let model = folder.fit(&format!("d.csv {flags}"));
        assert!(number(&model["test"]["accuracy"]) > least, "{flags}: {}", model["test"]);
        assert_eq!(model["classes"].as_array().unwrap().len(), 4);
    }
    assert!(folder.bare().len() <= 200);
    let printed = folder.ok("eval m.bin d.csv --report r.html");
    assert!(printed.contains("actual inner race") && printed.contains("Confused"), "{printed}");
}

#[test]
fn predict_prints_the_devices_probabilities_and_they_sum_to_one() {
    let (data, rows) = bearings(2, 600);
    let folder = Folder::with(data);
    let fingerprint = number(&folder.fit("d.csv")["fingerprint"]) as u32;
    let (bytes, printed) = (folder.bare(), folder.ok("predict m.bin d.csv"));
    let model = <ClassModel>::accept(&bytes, fingerprint).unwrap();
    assert_eq!(
        printed.lines().next(),
        Some("class,score,probability,p_=ok,p_ball,p_inner race,p_outer")
    );
    for (row, line) in rows.iter().zip(printed.lines().skip(1)) {
        let verdict = model.predict(row).unwrap();
        let chances = line.split(',').skip(3).map(|cell| cell.parse::<f32>().unwrap());
        assert!(chances.eq(verdict.probabilities()) && !line.starts_with('='), "{line}");
        assert_eq!(verdict.probabilities_q24().sum::<u32>(), 1 << 24);
    }
    assert_eq!(Model::load(&bytes).err(), Some(LoadError::WrongType));
    assert_eq!(ClassModel::<3>::load(&bytes).map(drop).ok(), None);
}

#[test]
fn the_most_classes_give_a_model() {
    let mut random = Random::new(4);
    let centres = random.probit(&[0.0; 32], 255);
    let mut text = (0..32).map(|input| format!("x{input},")).collect::<String>() + "label\n";
    for (class, (centre, _)) in centres.iter().enumerate().cycle().take(8 * 255) {
        text.extend(centre.iter().map(|x| format!("{},", x + random.normal())));
        text += &format!("k{class}\n");
    }
    let model = Folder::with(text).fit("d.csv --model winnow --rules off");
    assert!(number(&model["device_bytes"]) > 100_000.0, "{}", model["device_bytes"]);
    assert!(number(&model["test"]["accuracy"]) > 0.3, "{}", model["test"]["accuracy"]);
}

#[test]
fn an_update_keeps_the_classes_or_is_refused() {
    let folder = Folder::with(bearings(3, 500).0);
    let old = folder.fit("d.csv")["fingerprint"].take();
    folder.write("new.csv", bearings(4, 500).0);
    assert_eq!(folder.json("fit new.csv --like m.bin --out n.bin")["fingerprint"], old);
    folder.write("other.csv", bearings(4, 500).0.replace("ball", "cage"));
    folder.refuses("fit other.csv --like m.bin --out n.bin", &["--like", "cage"]);
}

#[test]
fn flags_that_need_two_classes_say_so() {
    let folder = Folder::with(bearings(5, 200).0);
    for flag in ["--learnable", "--false-alarm 0.01", "--penalty none", "--classic"] {
        let name = flag.trim_end_matches(" 0.01");
        folder.refuses(&format!("fit d.csv {flag} --out m.bin"), &[name, "--positive"]);
    }
}

#[test]
fn bad_labels_are_joined_named_or_refused() {
    let data = bearings(6, 400).0.replacen("ball\n", " BALL \n", 30).replacen("outer", "outre", 1);
    let folder = Folder::with(data);
    let output = folder.run("fit d.csv --out m.bin");
    assert!(output.err.contains("\"outre\" is spelt almost as \"outer\""), "{}", output.err);
    assert!(output.err.contains("too few rows to test: \"outre\""), "{}", output.err);
    assert_eq!(folder.json("inspect m.bin")["classes"].as_array().unwrap().len(), 5);
    folder.refuses("fit d.csv --target a --out m.bin", &["\"a\""]);
    let many: String = (0..900).map(|row| format!("{},k{}\n", row % 7, row % 300)).collect();
    Folder::with(format!("x,label\n{many}")).refuses("fit d.csv --out m.bin", &["255"]);
}

fn has_ramps(folder: &Folder) -> bool {
    format::Sections::find(&folder.bare(), None).unwrap().has(tag::NETWORK)
}

#[test]
fn ramps_win_on_slanted_borders_and_stay_out_of_a_straight_one() {
    let slanted = |x: &[f32]| (x[0] + x[1] - x[2]).abs() + (x[0] - x[1] + x[3]).abs() > 2.6;
    let mut rows = Random::new(7).ruled(4, 2500, slanted);
    rows.iter_mut().for_each(|row| row.0[2] = 1e5 + 10.0 * row.0[2]);
    let folder = Folder::with(csv(&rows));
    let accuracy = |flags: &str| {
        number(&folder.fit(&format!("d.csv --max-bytes 512 {flags}"))["test"]["accuracy"])
    };
    let without = accuracy("--ramps off");
    assert!(!has_ramps(&folder));
    for flags in ["--arithmetic fixed", ""] {
        assert!(accuracy(flags) > without.max(0.9) + 0.05 && has_ramps(&folder), "{flags}");
    }
    assert!(Model::load(&folder.bare()).is_ok());
    assert!(folder.ok("inspect m.bin").contains("max(0, "));
    assert!(folder.ok("predict m.bin d.csv --explain").contains("ramp on x"));

    let first = folder.read("m.bin");
    let mut on_one_thread = folder.command("fit d.csv --max-bytes 512 --out m.bin");
    assert!(on_one_thread.env("RAYON_NUM_THREADS", "1").output().unwrap().status.success());
    assert_eq!(folder.read("m.bin"), first);

    for weights in [[1.0, -1.0, 0.5, 0.2], [0.0; 4]] {
        let folder = Folder::with(csv(&Random::new(8).probit(&weights, 2000)));
        folder.fit("d.csv");
        assert!(!has_ramps(&folder), "{weights:?}");
    }
}

#[test]
fn every_cap_from_the_stated_least_gives_a_model_within_it() {
    let (folder, takes) = (Folder::new(), repository("data/gestures"));
    for most in [74, 80, 140] {
        folder.fit(&format!("{} --window off --ramps off --max-bytes {most}", takes.display()));
        assert!(folder.bare().len() <= most);
    }
}
