//! Alarms in time, smoothing, and anomalies.

use infer_core::{AnomalyModel, LoadError, Model};

use crate::support::{Folder, Random, csv, number, text};

/// A log at 1 Hz whose first reading rises for the last `length` of every 1,000 rows.
fn log(seed: u64, rows: usize, length: usize) -> String {
    let (mut random, mut drift) = (Random::new(seed), 0.0);
    let row = |at: usize| {
        let is_event = at % 1000 >= 1000 - length;
        drift = 0.9 * drift + 0.3 * random.normal();
        (
            vec![drift + random.normal() + if is_event { 3.0 } else { 0.0 }, random.normal()],
            is_event,
        )
    };
    csv(&(0..rows).map(row).collect())
}

#[test]
fn a_budget_in_time_holds_on_a_new_log_and_each_event_raises_one_alarm() {
    let folder = Folder::with(log(1, 60_000, 60));
    let test = folder.fit("d.csv --rate 1 --false-alarm 1/hour --report r.html")["test"].take();
    assert!(number(&test["events"]) >= 10.0 && test["events_caught"] == test["events"], "{test}");
    assert!(String::from_utf8(folder.read("r.html")).unwrap().contains("false alarms an hour"));
    assert_eq!(Model::load(&folder.bare()).err(), Some(LoadError::WrongType));

    folder.write("new.csv", log(2, 100_000, 400));
    let test = folder.json("eval m.bin new.csv")["test"].take();
    assert!(
        number(&test["false_alarms"]) <= number(&test["hours"])
            && number(&test["median_delay"]) < 30.0,
        "{test}"
    );
    let printed = folder.ok("predict m.bin new.csv");
    let alarms = printed.lines().filter(|line| line.ends_with(",1")).count();
    assert!(printed.starts_with("class,score,probability,alarm\n"));
    assert_eq!(alarms as f64, number(&test["events_caught"]) + number(&test["false_alarms"]));
    assert!(number(&test["events_caught"]) >= 97.0, "{test}");
}

#[test]
fn a_log_that_is_too_short_is_told_a_budget_that_works() {
    let folder = Folder::with(log(3, 12_000, 60));
    folder.refuses("fit d.csv --false-alarm 1/day --out m.bin", &["--rate"]);
    let refusal = folder.run("fit d.csv --rate 1 --false-alarm 1/day --out m.bin").err;
    let budget = refusal.split("--false-alarm ").nth(1).unwrap().split(". ").next().unwrap();
    folder.fit(&format!("d.csv --rate 1 --false-alarm {budget}"));

    let more = refusal.split("Record about ").nth(1).unwrap().split(" hours").next().unwrap();
    folder.write("d.csv", log(3, 12_000 + 3600 * more.parse::<usize>().unwrap(), 60));
    folder.fit("d.csv --rate 1 --false-alarm 1/day --model probit --rules off");
}

#[test]
fn an_event_between_two_verdicts_counts_as_missed() {
    let folder = Folder::with(log(5, 100_000, 60));
    let held =
        folder.fit("d.csv --rate 1 --false-alarm 1/hour --window 70 --hop 70")["test"].take();
    let all = folder.json("eval m.bin d.csv")["test"].take();
    assert!((19.0..=20.0).contains(&number(&held["events"])), "{held}");
    assert!(number(&all["events"]) >= 99.0 && number(&all["events_caught"]) < 90.0, "{all}");
    assert!(number(&all["median_delay"]) >= 34.0, "{all}");
}

#[test]
fn smoothing_that_is_tuned_on_takes_of_one_class_still_follows_a_change() {
    let folder = Folder::new();
    folder.fit("@data/gestures --smooth auto");
    let samples = |class: &str| {
        let take = text(&format!("data/gestures/{class}/01.csv"));
        let line = |line: &str| format!("{},{class}\n", line.split_once(',').unwrap().1);
        take.lines().skip(1).map(line).collect::<String>()
    };
    folder.write("new.csv", format!("ax,ay,az,class\n{}{}", samples("shake"), samples("idle")));
    let test = folder.json("eval m.bin new.csv")["test"].take();
    assert!(number(&test["accuracy"]) > 0.85, "{test}");
}

#[test]
fn a_column_that_marks_faults_is_no_input_of_an_anomaly_model() {
    let folder = Folder::with(log(6, 3000, 60).replacen("label", "fault", 1));
    folder.refuses("fit d.csv --anomaly --out m.bin", &["fault", "--normal"]);
    assert_eq!(folder.fit("d.csv --normal 0")["inputs"].as_array().unwrap().len(), 2);
}

#[test]
fn smoothing_halves_the_flips_and_gains_accuracy() {
    let mut random = Random::new(4);
    let line = |at: usize| {
        let class = at / 50 % 3;
        let mut reading = |own: usize| random.normal() + if class == own { 2.0 } else { 0.0 };
        format!("{},{},k{class}\n", reading(0), reading(1))
    };
    let folder = Folder::with(format!("a,b,label\n{}", (0..6000).map(line).collect::<String>()));
    let judged = |flags: &str| {
        folder.fit(&format!("d.csv {flags}"));
        let printed = folder.ok("predict m.bin d.csv");
        let classes: Vec<&str> = printed.lines().map(|line| &line[..2]).collect();
        (
            classes.chunk_by(|a, b| a == b).count(),
            number(&folder.json("eval m.bin d.csv")["test"]["accuracy"]),
        )
    };
    let (raw, smooth) = (judged(""), judged("--smooth auto"));
    assert!(2 * smooth.0 < raw.0 && smooth.1 > raw.1 + 0.05, "{raw:?} {smooth:?}");
    folder.refuses("fit d.csv --positive k0 --smooth auto --out m.bin", &["named classes"]);
}

/// Two operating points, and a reading that never moves.
fn healthy(seed: u64, rows: usize) -> String {
    let mut random = Random::new(seed);
    let line = |_| {
        let load = if random.chance(0.5) { 10.0 } else { 0.0 };
        format!("{},{},12\n", load + random.normal(), 500.0 + 3.0 * load + random.normal())
    };
    format!("load,speed,volts\n{}", (0..rows).map(line).collect::<String>())
}

#[test]
fn an_anomaly_model_flags_a_hundredth_of_normal_rows_and_names_what_is_odd() {
    let folder = Folder::with(healthy(5, 4000));
    folder.refuses("fit d.csv --out m.bin", &["--anomaly"]);
    folder.write("new.csv", healthy(6, 20_000));
    let flagged = |flags: &str| {
        folder.fit(&format!("d.csv --anomaly {flags}"));
        folder
            .ok("predict m.bin new.csv")
            .lines()
            .filter(|line| line.starts_with("anomaly"))
            .count()
    };
    assert!(flagged("--false-alarm 0.005") <= 100);
    assert!((80..350).contains(&flagged("")));

    folder.write("odd.csv", "load,speed,volts\n0,530,12\n0,500,11\n0,1e30,12\n0,500,12\n");
    let printed = folder.ok("predict m.bin odd.csv --explain");
    let cells: Vec<Vec<&str>> =
        printed.lines().skip(1).map(|line| line.split(',').collect()).collect();
    assert!(cells.iter().map(|cells| (cells[0], cells[2])).eq([
        ("anomaly", ""),
        ("anomaly", ""),
        ("anomaly", ""),
        ("normal", "")
    ]));
    assert!(cells[1][3].starts_with("volts") && cells[2][3].starts_with("speed"), "{printed}");
    let bytes = folder.bare();
    assert_eq!(
        AnomalyModel::load(&bytes).unwrap().reasons::<1>(&[0.0, 500.0, 11.0]).unwrap()[0].input,
        2
    );
}

#[test]
fn windows_of_one_gesture_find_the_others_odd() {
    let test = Folder::new().fit("@data/gestures --normal wave")["test"].take();
    assert!(number(&test["auc"]) > 0.9, "{test}");
}

#[test]
fn rows_that_are_not_one_stream_in_order_are_refused_where_time_matters() {
    let rows = log(1, 9000, 60);
    let (header, rows) = rows.split_once('\n').unwrap();
    let stamped = |stamp: &dyn Fn(usize) -> String| {
        let lines = rows.lines().enumerate().map(|(at, row)| format!("{},{row}\n", stamp(at)));
        format!("machine,timestamp,{header}\n{}", lines.collect::<String>())
    };
    let folder = Folder::with(stamped(&|at| format!("M,{}", 1_700_000_000 + at)));
    folder.write("turns.csv", stamped(&|at| format!("M{},{}", at % 3, 1_700_000_000 + at / 3)));
    folder.write("back.csv", stamped(&|at| format!("M,{}", 1_700_000_000 - at)));
    for flags in ["--false-alarm 20/hour", "--window 8"] {
        folder.refuses(
            &format!("fit turns.csv --group machine {flags} --out n.bin"),
            &["take turns"],
        );
        folder.refuses(&format!("fit back.csv {flags} --out n.bin"), &["newest first"]);
        folder.fit(&format!("d.csv --model probit --rules off {flags}"));
        folder.refuses("eval m.bin back.csv", &["newest first"]);
    }
    folder.fit("turns.csv --group machine --model probit --rules off");
    folder.ok("eval m.bin back.csv");
}

#[test]
fn a_long_healthy_log_counts_for_more_than_one_row() {
    let folder = Folder::with(log(1, 20_000, 0));
    folder.write("new.csv", log(2, 40_000, 0));
    for flags in ["", "--window 16"] {
        folder.fit(&format!("d.csv --anomaly --features x0,x1 {flags}"));
        let test = folder.json("eval m.bin normal=new.csv")["test"].take();
        let interval = &test["intervals"]["false_alarm_rate"];
        assert!(number(&interval[0]) > 0.001 && number(&interval[1]) < 0.05, "{test}");
    }
}
