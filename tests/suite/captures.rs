//! The shapes that people really log, in `data/captures`.

use serde_json::Value;

use crate::support::{Folder, number, text};

const PLAIN: &str = "--holdout 0 --model probit --rules off --penalty 1";

fn fit(file: &str, flags: &str) -> Value {
    Folder::new().fit(&format!("@data/captures/{file} {PLAIN} {flags}"))
}

fn sorted_probabilities(file: &str, flags: &str) -> Vec<f64> {
    let (folder, path) = (Folder::new(), format!("@data/captures/{file}"));
    folder.fit(&format!("{path} {PLAIN} {flags}"));
    let mut probabilities = folder.probabilities(&path);
    probabilities.sort_by(f64::total_cmp);
    probabilities
}

fn refuses(file: &str, parts: &[&str]) {
    Folder::new().refuses(&format!("fit @data/captures/{file} --out m.bin"), parts);
}

#[test]
fn a_capture_gives_the_predictions_of_its_clean_table() {
    for (file, flags, clean) in [
        ("plotter.txt", "", "clean.csv"),
        ("plotter_spaces.txt", "", "clean.csv"),
        ("plotter_counts.txt", "", "plotter_counts.clean.csv"),
        ("ide_prefix.txt", "", "clean.csv"),
        ("mqtt.jsonl", "", "clean.csv"),
        ("impulse", "--positive shake", "per_class.clean.csv"),
        ("per_class", "--positive shake", "per_class.clean.csv"),
        ("semicolon_end.txt", "", "semicolon_end.clean.csv"),
        ("wisdm.txt", "--ignore c1", "wisdm.clean.csv"),
        ("wisdm_stripped.csv", "--ignore c1", "wisdm.clean.csv"),
        ("nul_tail.csv", "", "clean.csv"),
        ("nul_middle.csv", "", "clean.csv"),
        ("quoted_header_again.csv", "", "clean.csv"),
        ("bom_again.csv", "", "clean.csv"),
        ("unavailable.csv", "--missing unavailable", "unavailable.clean.csv"),
        ("ovf.csv", "--missing ovf", "unavailable.clean.csv"),
        ("marker_label.csv", "--unlabelled ok --positive x", "clean.csv"),
        ("date_colon_ms.csv", "", "clean.csv"),
    ] {
        let (found, expected) =
            (sorted_probabilities(file, flags), sorted_probabilities(clean, ""));
        let is_close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-6);
        assert!(is_close && found.len() == expected.len(), "{file}");
    }
}

#[test]
fn the_serial_monitors_clock_decides_the_split() {
    let holdout = Folder::new().fit("@data/captures/ide_prefix.txt")["data"]["holdout"].to_string();
    assert!(holdout.contains("latest") && holdout.contains("terminal"), "{holdout}");
}

#[test]
fn what_cannot_be_read_is_named() {
    refuses("unavailable.csv", &["line 11", "--missing"]);
    refuses("long_home.csv", &["one reading a row"]);
    refuses("long_influx.csv", &["one reading a row"]);
    refuses("arff_level_case.arff", &["\"a\" and \"A\""]);
    refuses("svm_multi.svm", &["line 3", "several labels"]);
    Folder::with("[{\"a\": 1, \"label\": 0}]").refuses("fit d.csv --out m.bin", &["JSON"]);
}

#[test]
fn a_dressed_number_is_never_a_category() {
    for (before, after) in [("T=", ""), ("", " mV"), ("$", ""), ("", "%")] {
        let line = |row: usize| format!("{before}{}.5{after},{row}.25,{}\n", row % 9, row % 2);
        let folder =
            Folder::with("a,b,label\n".to_owned() + &(0..90).map(line).collect::<String>());
        let output = folder.run("fit d.csv --out m.bin --json");
        assert!(!output.out.contains("category"), "{before}{after}");
        assert!(output.status == 0 || output.err.contains("\"a\""), "{}", output.err);
    }
}

#[test]
fn arff_is_read_as_weka_reads_it() {
    let estimates = |file| {
        fit(file, "")["coefficients"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| number(&line["estimate"]))
            .collect::<Vec<_>>()
    };
    for file in ["arff_tab_data.arff", "arff_trailing_comment.arff"] {
        assert_eq!(estimates(file), estimates("arff_escaped_name.arff"), "{file}");
    }
    assert_eq!(fit("arff_escaped_name.arff", "")["inputs"][0]["name"], "pump's a");
    let input = &fit("arff_level_NA.arff", "")["inputs"][1];
    assert!(input["levels"].as_array().unwrap().len() == 4 && input["optional"] == false);
    assert_eq!(fit("arff_label_NA.arff", "--positive NA")["data"]["classes"][1], 40);
}

#[test]
fn a_workbook_is_read_as_it_shows() {
    assert_eq!(fit("hidden_big.xlsx", "")["data"]["rows"], 30);
    let merged = &fit("merged_down.xlsx", "")["data"];
    assert!(merged["unlabelled_rows"] == 0 && merged["missing"].as_array().unwrap().is_empty());
    let inputs = fit("mmss.xlsx", "")["inputs"].take();
    assert!(inputs.as_array().unwrap().iter().all(|input| input["kind"] == "number"), "{inputs}");
}

#[test]
fn the_model_keeps_its_spellings_of_missing() {
    let folder = Folder::with(text("data/captures/ovf.csv").replace("ovf", "-7"));
    folder.fit("d.csv --missing -7,ovf --model probit");
    folder.write("new.csv", "ax,ay,az\n-7,0,9\novf,0,9\n,0,9\n");
    let found = folder.probabilities("new.csv");
    assert!(found[0] == found[2] && found[1] == found[2]);
}
