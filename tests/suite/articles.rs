//! The two articles' runs, and Littlestone's bound.

use infer_core::Model;
use rand::RngExt;
use serde_json::Value;
use trainer::design::{Design, Term};
use trainer::fit::binary::classic::{self, Winnow};
use trainer::model::{Draft, Encoding, Precision, round, wire};
use trainer::schema::{Input, InputKind, Schema, Target};
use trainer::table::{Column, Frame};

use crate::support::{Random, number, text};

fn article(name: &str) -> Value {
    serde_json::from_str::<Value>(&text("data/articles.json")).unwrap()[name].take()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(number).collect()
}

fn table(path: &str, skip: usize) -> Vec<Vec<f32>> {
    text(path)
        .lines()
        .skip(skip)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect()
}

pub fn schema(kind: InputKind, count: usize) -> Schema {
    let input = |at| Input { name: format!("c{at}"), kind: kind.clone(), optional: false };
    Schema::new(Target::yes_no("y", "0", "1"), (0..count).map(input).collect())
}

pub fn encode(draft: &Draft, schema: &Schema, encoding: Encoding) -> Vec<u8> {
    wire::emit(&round(draft, schema, encoding).unwrap()).unwrap()
}

#[test]
fn the_winnow_article_is_reproduced() {
    let expected = article("winnow");
    let [train, test] =
        ["train", "test"].map(|part| table(&format!("trainer/builtin/votes_{part}.txt"), 0));
    let mut winnow = Winnow::new(16, 2.0);
    for row in expected["row_order_per_epoch"].as_array().unwrap().iter().flat_map(numbers) {
        let row = &train[row as usize];
        winnow.learn(
            &(0..16).filter(|&bit| row[bit as usize + 1] == 1.0).collect::<Vec<_>>(),
            row[0] == 1.0,
        );
    }
    assert_eq!(
        winnow.exponents().into_iter().map(f64::from).collect::<Vec<_>>(),
        numbers(&expected["log2_weights"])
    );

    let draft = winnow.draft((0..16).map(Term::Bit).collect(), [0.0, 1.0]);
    let bytes = encode(&draft, &schema(InputKind::Bit, 16), Encoding::default());
    let model = Model::load(&bytes).unwrap();
    let right = |rows: &[Vec<f32>]| {
        rows.iter()
            .filter(|row| model.predict(&row[1..]).unwrap().is_positive() == (row[0] == 1.0))
            .count()
    };
    assert_eq!((right(&train), right(&test)), (196, 29));
    assert_eq!(format!("{:.2}", model.predict_bits(&[0xaaaa]).unwrap().score()), "13.04");
}

#[test]
fn the_probit_article_is_reproduced() {
    let (expected, rows) = (article("probit"), table("trainer/builtin/kidney.csv", 1));
    let frame = Frame::dense(
        30,
        (0..3).map(|at| Column::Numbers(rows.iter().map(|row| row[at]).collect())).collect(),
    );
    let schema = schema(InputKind::Number, 3);
    let features = classic::probit_terms(&schema, &frame);
    let (design, mut signs) = (Design::new(&frame, &features), [0.0; 30]);
    numbers(&expected["train_rows"])
        .iter()
        .for_each(|&row| signs[row as usize] = 2.0 * rows[row as usize][3] - 1.0);
    let mut draws = numbers(&expected["uniform_draws"]).into_iter();
    let weights = classic::simplex(
        4,
        100,
        || draws.next().unwrap(),
        |weights| Ok(classic::squared_error(&design, &signs, weights)),
    )
    .unwrap();
    assert_eq!(
        weights.iter().map(|weight| (weight * 100.0).trunc() / 100.0).collect::<Vec<_>>(),
        numbers(&expected["printed_weights"])
    );

    let bytes =
        encode(&Draft::probit(features, &weights, Precision::Full), &schema, Encoding::default());
    let model = Model::load(&bytes).unwrap();
    let is_right =
        |row: &Vec<f32>| model.predict(&row[..3]).unwrap().is_positive() == (row[3] == 1.0);
    let right = |part: &str| {
        numbers(&expected[part]).iter().filter(|&&row| is_right(&rows[row as usize])).count()
    };
    assert_eq!((right("train_rows"), right("test_rows")), (24, 5));
}

#[test]
fn classic_winnow_stays_within_littlestones_bound() {
    for (bits, relevant) in [(64u32, 2), (1024, 5), (65_536, 3), (65_536, 10)] {
        let (mut random, mut winnow, mut mistakes) =
            (Random::new(bits.into()), Winnow::new(bits as usize, 2.0), 0);
        for index in 0..4000 {
            // Rows both sparse and dense enough to raise false alarms.
            let count = if index % 50 == 0 { bits } else { 30 };
            let mut set: Vec<u32> =
                (0..count).map(|_| random.0.random_range(relevant..bits)).collect();
            set.extend((0..relevant).filter(|_| random.chance(0.5 / f64::from(relevant))));
            set.sort_unstable();
            set.dedup();
            mistakes += u32::from(winnow.learn(&set, set[0] < relevant));
        }
        // Theorem 9 of Littlestone (1988), with alpha 2 and the threshold at half the bits.
        assert!(
            (1..=4 + 3 * relevant * bits.ilog2()).contains(&mistakes),
            "{bits} bits: {mistakes}"
        );
    }
}
