//! Sources that a release exported still compile, and give their recorded answers.

use infer_core::{Fixed, InputError, Learner, Model, Outcome};

use crate::support::{packed, text};

#[path = "../frozen/exports/bits_learned.rs"]
mod bits_learned;
#[path = "../frozen/exports/bits_tables.rs"]
mod bits_tables;
#[path = "../frozen/exports/probit_fixed.rs"]
mod probit_fixed;
#[path = "../frozen/exports/probit_learnable.rs"]
mod probit_learnable;
#[path = "../frozen/exports/winnow_rules.rs"]
mod winnow_rules;

fn readings(file: &str) -> Vec<Vec<f32>> {
    let reading = |cell: &str| match cell {
        "" => f32::NAN,
        "boost" | "no" => 0.0,
        "idle" | "yes" => 1.0,
        "run" => 2.0,
        number => number.parse().unwrap(),
    };
    let row = |line: &str| line.rsplit_once(',').unwrap().0.split(',').map(reading).collect();
    text(&format!("tests/frozen/{file}")).lines().skip(1).map(row).collect()
}

fn check<V: Outcome>(name: &str, rows: &str, predict: impl Fn(&[f32]) -> Result<V, InputError>) {
    let expected = text(&format!("tests/frozen/{name}.expected"));
    let rows = readings(rows);
    assert_eq!(rows.len(), 20);
    for (row, line) in rows.iter().zip(expected.lines().skip(1)) {
        let cells: Vec<f32> = line.split(',').take(3).map(|cell| cell.parse().unwrap()).collect();
        assert_eq!(predict(row).unwrap().parts(), (cells[0] == 1.0, cells[1], cells[2]), "{name}");
    }
}

#[test]
fn released_rust_exports_give_their_recorded_answers() {
    let five = |row: &[f32]| <[f32; 5]>::try_from(row).unwrap();
    check("probit-fixed", "mixed.csv", |row| probit_fixed::predict_readings(&five(row)));
    check("probit-learnable", "mixed.csv", |row| probit_learnable::predict_readings(&five(row)));
    check("winnow-rules", "mixed.csv", |row| winnow_rules::predict_readings(&five(row)));
    let words = |row: &[f32]| <[u32; 2]>::try_from(packed(row)).unwrap();
    check("bits-learned", "bits.csv", |row| bits_learned::predict(&words(row)));
    check("bits-learned", "bits.csv", |row| bits_tables::predict(&words(row)));
}

#[test]
fn released_exports_still_explain_learn_and_accept() {
    let row = &readings("mixed.csv")[0];
    assert_eq!(winnow_rules::MODEL.reasons::<3>(row).unwrap().len(), 3);
    let mut learner = Learner::<_>::new(probit_learnable::BYTES).unwrap();
    learner.learn(row, false).unwrap();
    assert!(Model::accept(learner.save(), probit_learnable::FINGERPRINT).is_ok());
    assert!(Learner::<_, Fixed>::new(bits_learned::BYTES).is_ok());
}
