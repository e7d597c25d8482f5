//! Inputs on which a careless fit would mislead.

use serde_json::Value;

use crate::support::{Folder, Random, Rows, csv, number};

fn interval_holds(model: &Value, accuracy: f64) -> bool {
    let interval = &model["test"]["intervals"]["accuracy"];
    (number(&interval[0])..=number(&interval[1])).contains(&accuracy)
}

/// The rows, with one more column in front.
fn with_column(name: &str, rows: &Rows, cell: impl Fn(usize) -> usize) -> String {
    let lead = |line: usize| line.checked_sub(1).map_or(name.into(), |row| cell(row).to_string());
    csv(rows).lines().enumerate().map(|(at, line)| format!("{},{line}\n", lead(at))).collect()
}

#[test]
fn runs_of_noise_are_found_to_be_noise() {
    for seed in 0..4 {
        let folder = Folder::with(csv(&Random::new(seed).runs(50, 0.0)));
        let model = folder.fit("d.csv");
        assert!(interval_holds(&model, 0.5), "seed {seed}: {}", model["test"]);
        let summary = folder.ok("fit d.csv --out m.bin").replace('\n', " ");
        assert!(summary.contains("whole runs") && summary.contains("no better than"), "{summary}");
    }
}

#[test]
fn on_runs_the_default_is_as_good_as_a_plain_probit() {
    let mut gap = 0.0;
    for seed in 0..4 {
        let mut random = Random::new(seed);
        let folder = Folder::with(csv(&random.runs(60, 1.5)));
        folder.write("new.csv", csv(&random.runs(400, 1.5)));
        let on_new = |flags| {
            number(&folder.fit(&format!("d.csv --test new.csv {flags}"))["test"]["accuracy"])
        };
        gap += (on_new("--model probit --rules off") - on_new("")) / 4.0;
    }
    assert!(gap < 0.01, "{gap}");
}

#[test]
fn a_table_that_is_merely_sorted_is_split_at_random() {
    let mut rows = Random::new(1).probit(&[1.0, 1.0], 600);
    rows.sort_by(|a, b| a.1.cmp(&b.1).then(a.0[0].total_cmp(&b.0[0])));
    let bits = |case: u32| (0..10).map(|bit| (case >> bit & 1) as f32).collect();
    let cases: Rows = (0..1024).map(|case| (bits(case), case.count_ones() > 4)).collect();
    for rows in [rows, cases] {
        assert_eq!(Folder::with(csv(&rows)).fit("d.csv")["data"]["holdout"], "stratified");
    }
}

#[test]
fn groups_stay_whole_and_are_no_input() {
    let rows = Random::new(2).runs(40, 0.0);
    // The rows of one machine lie all over the file.
    let scattered: Rows =
        (0..rows.len()).map(|row| rows[row % 40 * 40 + row / 40].clone()).collect();
    let model =
        Folder::with(with_column("rig", &scattered, |row| row % 40)).fit("d.csv --group rig");
    assert_eq!(model["data"]["holdout"]["groups"], "rig");
    assert!(model["inputs"][0]["name"] == "x0" && interval_holds(&model, 0.5));
}

#[test]
fn counters_and_ids_of_takes_are_left_out_but_wear_is_not() {
    let rows = Random::new(3).runs(30, 0.0);
    let first_input = |name, cell: fn(usize) -> usize| {
        Folder::with(with_column(name, &rows, cell)).fit("d.csv --classic")["inputs"][0]["name"]
            .take()
    };
    assert_eq!(first_input("n", |row| row + row / 7), "x0");
    assert_eq!(first_input("take", |row| row / 40), "x0");
    assert_eq!(first_input("subject", |row| row / 200), "x0");
    assert_eq!(first_input("wear", |row| row % 80 * 5 / 2), "wear");
}

#[test]
fn repeated_rows_stay_on_one_side() {
    let mut random = Random::new(4);
    let mut rows = random.ruled(4, 1500, |_| false);
    let faults = random.ruled(4, 50, |_| true);
    rows.extend(faults.iter().cycle().take(1000).cloned());
    let model = Folder::with(csv(&rows)).fit("d.csv");
    assert!(number(&model["test"]["auc"]) < 0.8 && model["data"]["repeated_rows"] == 950);
}

#[test]
fn both_classes_are_tested_when_one_follows_the_other() {
    let mut rows = Random::new(5).probit(&[2.0, 1.0], 100);
    rows.sort_by_key(|row| row.1);
    let model = Folder::with(with_column("time_ms", &rows, |row| 100 * row)).fit("d.csv");
    assert!(model["test"]["recall"].is_number() && model["test"]["false_alarm_rate"].is_number());
}

#[test]
fn a_promise_that_a_log_cannot_keep_is_refused_and_a_threshold_is_not() {
    let folder = Folder::with(csv(&Random::new(6).runs(120, 2.0)));
    let parts = ["count as one", "can support --false-alarm", "Record at least", "--threshold"];
    folder.refuses("fit d.csv --out m.bin --false-alarm 0.01", &parts);
    assert!(folder.fit("d.csv --threshold 0.8")["promise"].is_null());
    for line in folder.ok("predict m.bin d.csv").lines().skip(1) {
        let probability: f64 = line.rsplit(',').next().unwrap().parse().unwrap();
        assert!(line.starts_with('1') == (probability > 0.8) || (probability - 0.8).abs() < 1e-4);
    }
}

#[test]
fn a_promise_is_not_printed_beside_its_breach_in_silence() {
    let mut random = Random::new(7);
    let folder = Folder::with(csv(&random.probit(&[2.0], 4000)));
    folder.write("other.csv", csv(&random.probit(&[0.3], 1000)));
    let fitted = folder.ok("fit d.csv --test other.csv --false-alarm 0.02 --out m.bin");
    assert!(
        fitted.contains("contradict") && folder.ok("eval m.bin other.csv").contains("contradict")
    );
}

#[test]
fn a_flag_that_always_means_a_fault_is_named() {
    let rows = Random::new(8).bits((4, 0.03), 3000, 0.0, |x| x[1] + x[2] > 0.0);
    let warning = Folder::with(csv(&rows)).run("fit d.csv --out m.bin").err;
    assert!(warning.contains("\"x1\", \"x2\"") && !warning.contains("x0"), "{warning}");
}

#[test]
fn fixed_point_scores_two_like_sensors() {
    let mut random = Random::new(9);
    let row = |_| {
        let (level, drop) = (300.0 * random.normal(), 0.5 * random.normal());
        (vec![2000.0 + level, 2000.0 + level + drop], drop > 0.3)
    };
    let model = Folder::with(csv(&(0..2000).map(row).collect())).fit("d.csv --arithmetic fixed");
    assert!(model["fixed_point"]["refused_rows"] == 0 && number(&model["test"]["accuracy"]) > 0.98);
}

#[test]
fn a_wild_code_is_missing_in_the_fit_and_on_the_device() {
    let mut rows = Random::new(10).probit(&[1.0, 2.0], 3000);
    rows.iter_mut().step_by(700).for_each(|row| row.0[0] = -999.0);
    let folder = Folder::with(csv(&rows));
    folder.write("new.csv", "x0,x1\n-999,3\n,3\n");
    for arithmetic in ["float", "fixed"] {
        let summary = folder.ok(&format!("fit d.csv --out m.bin --arithmetic {arithmetic}"));
        assert!(summary.contains("-999 in x0 counts as missing"), "{summary}");
        let [coded, blank] = folder.probabilities("new.csv")[..] else { panic!() };
        assert!(coded == blank && coded > 0.99);
    }
}

#[test]
fn a_refused_row_counts_as_wrong() {
    let folder = Folder::with(csv(&Random::new(11).probit(&[3.0], 300)));
    folder.write("t.csv", "x0,label\n2,1\n-2,0\n,1\n,0\n");
    assert_eq!(folder.fit("d.csv --test t.csv")["test"]["accuracy"], 0.5);
}

#[test]
fn many_levels_that_decide_the_label_give_a_model() {
    let mut random = Random::new(12);
    let line = |row: usize| {
        let level = row * 7919 % 400;
        format!(
            "k{level},{},{}\n",
            random.normal(),
            u8::from(level.is_multiple_of(2) != random.chance(0.005))
        )
    };
    let model = Folder::with("unit,a,y\n".to_owned() + &(0..12_000).map(line).collect::<String>())
        .fit("d.csv");
    assert!(number(&model["test"]["accuracy"]) > 0.98);
}

#[test]
fn winnow_finds_a_rare_fault_that_one_cut_separates() {
    let mut rows = Random::new(13).ruled(4, 4000, |x| x[0] > 2.5);
    rows.iter_mut().filter(|row| row.1).for_each(|row| row.0[0] += 200.0);
    assert_eq!(Folder::with(csv(&rows)).fit("d.csv --model winnow")["test"]["recall"], 1.0);
}

#[test]
fn one_rule_takes_few_bytes() {
    let mut rows = Random::new(14).ruled(2, 1500, |_| false);
    for (x, label) in &mut rows {
        x.iter_mut().for_each(|x| *x = (*x * 4.0).round());
        *label = x[0] > 0.0 && x[1] <= 0.0;
    }
    let model = Folder::with(csv(&rows)).fit("d.csv");
    assert!(number(&model["device_bytes"]) < 100.0 && model["test"]["accuracy"] == 1.0, "{model}");
}

#[test]
fn winnow_stays_small_where_three_of_many_inputs_matter() {
    let weights = [[2.0; 3].as_slice(), &[0.0; 1000]].concat();
    let model =
        Folder::with(csv(&Random::new(15).probit(&weights, 500))).fit("d.csv --model winnow");
    assert!(number(&model["device_bytes"]) < 1500.0 && number(&model["test"]["accuracy"]) > 0.75);
}

#[test]
fn a_label_that_training_never_saw_is_an_error() {
    let line =
        |row: usize| format!("{},{}\n", row % 3 + row % 2, ["ok", "ball", "inner race"][row % 3]);
    let rows = "a,y\n".to_owned() + &(0..90).map(line).collect::<String>();
    let folder = Folder::with(&rows);
    folder.write("respelt.csv", rows.replace("inner race", "inner_race"));
    folder.fit("d.csv --positive ball --learnable");
    folder.refuses("learn m.bin respelt.csv --out l.bin", &["inner_race", "none of the labels"]);
}
