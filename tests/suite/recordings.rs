//! Many files and folders.

use serde_json::json;

use crate::support::{Folder, Random};

/// Sixty rows at one every `step` milliseconds, around `level`.
fn take(random: &mut Random, level: f32, step: usize) -> String {
    let line = |row| format!("{},{},{}\n", row * step, level + random.normal(), random.normal());
    "time_ms,x,y\n".to_owned() + &(0..60).map(line).collect::<String>()
}

/// Four takes of each of two classes, at the paths that `path` gives.
fn takes(path: impl Fn(&str, usize) -> String) -> Folder {
    let (folder, mut random) = (Folder::new(), Random::new(1));
    for (class, level) in [("idle", 0.0), ("shake", 3.0)] {
        (0..4).for_each(|at| folder.write(&path(class, at), take(&mut random, level, 10)));
    }
    folder
}

const ROWS: &str = "--window off --positive shake";

#[test]
fn classes_come_from_folders_names_or_the_command_line() {
    let by_folder = takes(|class, at| format!("d/{class}/{at}.csv"));
    let expected = by_folder.fit(&format!("d {ROWS}"));
    assert_eq!(expected["data"]["class_recordings"], json!([4, 4]));
    assert_eq!(
        (&expected["data"]["holdout"], &expected["data"]["rate"]["hertz"]),
        (&json!("recordings"), &json!(100.0))
    );
    assert_eq!(expected["inputs"][1]["name"], "y");
    let by_name = takes(|class, at| format!("d/{class}_{at}.csv"));
    let given = takes(|class, at| format!("{}/{at}.csv", class.len()));
    for model in [by_name.fit(&format!("d {ROWS}")), given.fit(&format!("idle=4 shake=5 {ROWS}"))] {
        assert_eq!((&model["terms"], &model["test"]), (&expected["terms"], &expected["test"]));
    }
    assert_eq!(by_name.json("eval m.bin d")["test"]["rows"], 480);
    assert_eq!(given.json("eval m.bin shake=5")["test"]["rows"], 240);
    given.refuses("eval m.bin 5", &["CLASS=PATH"]);
}

#[test]
fn columns_bind_by_name_and_a_file_that_lacks_one_is_named() {
    let folder = takes(|class, at| format!("d/{class}{at}.csv"));
    let expected = folder.fit(&format!("d {ROWS}"))["terms"].take();
    let original = String::from_utf8(folder.read("d/shake2.csv")).unwrap();
    let reversed = |line: &str| line.rsplit(',').collect::<Vec<_>>().join(";") + "\n";
    folder.write("d/shake2.csv", original.lines().map(reversed).collect::<String>());
    assert_eq!(folder.fit(&format!("d {ROWS}"))["terms"], expected);
    folder.write("d/shake2.csv", original.replacen(",y", ",z", 1));
    folder.refuses(&format!("fit d {ROWS} --out m.bin"), &["shake2.csv", "\"y\""]);
    folder.ok(&format!("fit d {ROWS} --ignore y,z --out m.bin"));
    folder.refuses(&format!("fit d {ROWS} --ignore y,z,w --out m.bin"), &["\"w\""]);
}

#[test]
fn strays_are_passed_over_and_named() {
    let folder = takes(|class, at| format!("d/{class}/{at}.csv"));
    folder.write("d/README.md", "# Takes\nRecorded on the bench, 100 Hz.\n");
    folder.write("d/labels.txt", "idle\nshake\n");
    folder.write("d/.hidden.csv", "junk");
    let data = folder.fit(&format!("d {ROWS}"))["data"].take();
    assert_eq!(
        (&data["rows"], &data["passed_over"]),
        (&json!(480), &json!(["d/README.md", "d/labels.txt"]))
    );
}

#[test]
fn a_two_valued_column_beside_names_is_a_question() {
    let folder = Folder::new();
    for (class, level) in [("idle", 0), ("shake", 5)] {
        let line = |row| format!("{}.5,{}\n", level + row % 3, row % 2);
        folder.write(
            &format!("{class}.csv"),
            "x,door\n".to_owned() + &(0..40).map(line).collect::<String>(),
        );
    }
    folder.refuses("fit idle.csv shake.csv --out m.bin", &["--target", "--classes-from"]);
    assert_eq!(
        folder.fit(&format!("idle.csv shake.csv --classes-from names {ROWS}"))["inputs"][1]["name"],
        "door"
    );
}

#[test]
fn a_pattern_groups_files() {
    let folder = takes(|class, at| format!("d/{class}/rig{at}-take.csv"));
    let data = folder.fit(&format!("d --group-pattern ^[^-]+ {ROWS}"))["data"].take();
    assert_eq!(
        (&data["holdout"]["groups"], &data["folds"]),
        (&json!("file name"), &json!("groups"))
    );
    let summary = folder.ok(&format!("fit d --group-pattern take {ROWS} --out m.bin"));
    assert!(
        summary.split_whitespace().collect::<Vec<_>>().join(" ").contains("recordings stand in"),
        "{summary}"
    );
}

#[test]
fn a_file_at_another_rate_is_refused_by_name() {
    let folder = takes(|class, at| format!("d/{class}/{at}.csv"));
    folder.write("d/idle/slow.csv", take(&mut Random::new(2), 0.0, 12));
    folder.refuses(&format!("fit d {ROWS} --out m.bin"), &["slow.csv", "83.33 Hz", "100 Hz"]);
}

#[cfg(unix)]
#[test]
fn a_symlink_loop_ends_and_deep_nesting_is_refused() {
    let folder = takes(|class, at| format!("d/{class}/{at}.csv"));
    std::os::unix::fs::symlink("..", folder.0.path().join("d/idle/again")).unwrap();
    assert_eq!(folder.fit(&format!("d {ROWS}"))["data"]["files"], 8);
    folder.write(&format!("d/{}x.csv", "deep/".repeat(20)), "x\n1\n");
    folder.refuses("fit d --out m.bin", &["folders deep, the limit"]);
}
