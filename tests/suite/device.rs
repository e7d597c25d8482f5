//! `infer-core`'s arithmetic, against references and against the trainer's own design matrix.

use infer_core::{
    Baked, Features, FixedModel, Float, FloatHead, InputError, Model, Packed, SetBits, Tables,
    Test, Weights, Winnow, phi,
};
use rand::RngExt;
use trainer::design::{Condition, Design, Term};
use trainer::model::{Draft, Encoding, Precision};
use trainer::schema::InputKind;
use trainer::table::{Column, Frame};

use crate::articles::encode;
use crate::support::{Folder, Random, csv, packed, text};

#[test]
fn phi_and_log_phi_match_the_fifty_digit_table() {
    let mut last = 0.0;
    for line in text("data/phi.csv").lines().skip(1) {
        let [z, cdf, log_cdf] =
            line.split(',').map(|cell| cell.parse::<f64>().unwrap()).collect::<Vec<_>>()[..]
        else {
            panic!()
        };
        let found = f64::from(phi(z as f32));
        assert!((found - cdf).abs() < 1e-7 && found >= last, "{z}");
        assert!(z < -12.0 || (found / cdf - 1.0).abs() < 2e-5, "{z}");
        assert!(
            (trainer::fit::link::exact(z).0 - log_cdf).abs() <= 1e-12 * log_cdf.abs() + 1e-300,
            "{z}"
        );
        last = found;
    }
    assert!((-150_000..60_000).map(|step| phi(step as f32 / 1e4)).is_sorted());
}

#[test]
fn the_device_computes_what_the_design_matrix_does() {
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let mut value =
            || if random.chance(0.1) { f32::NAN } else { random.0.random_range(-3..24) as f32 };
        let frame = Frame::dense(
            150,
            (0..4).map(|_| Column::Numbers((0..150).map(|_| value()).collect())).collect(),
        );
        let mut features: Vec<Term> = (0..seed as usize % 5)
            .map(|input| Term::Slope { input, centre: 9.5, scale: 0.1 })
            .collect();
        features.extend((0..24).map(|level| Term::when(3, Test::Is, level as f32)));
        for _ in 0..30 {
            let length = random.0.random_range(1..5);
            let mut condition = || {
                let test = [Test::Above, Test::AtMost, Test::Is, Test::IsNot, Test::Missing]
                    [random.0.random_range(0..5)];
                Condition::new(
                    random.0.random_range(0..4),
                    test,
                    random.0.random_range(-2..12) as f32,
                )
            };
            features.push(Term::Rule((0..length).map(|_| condition()).collect()));
        }
        let weights: Vec<f64> = (0..=features.len()).map(|_| random.normal().into()).collect();
        let expected = Design::new(&frame, &features).times(&weights);
        let mut schema = crate::articles::schema(InputKind::Number, 4);
        schema.inputs.iter_mut().for_each(|input| input.optional = true);
        let draft = Draft::probit(features, &weights, Precision::Full);
        let [float, fixed] = [false, true]
            .map(|fixed| encode(&draft, &schema, Encoding { fixed, learnable: false }));
        let (float, fixed) = (Model::load(&float).unwrap(), FixedModel::load(&fixed).unwrap());
        for (row, expected) in expected.iter().enumerate().take(150) {
            assert!(
                (f64::from(float.predict(&frame.row(row)).unwrap().score()) - expected).abs()
                    < 2e-5
            );
            assert!(
                (f64::from(fixed.predict(&frame.row(row)).unwrap().score()) - expected).abs()
                    < 3e-4
            );
        }
    }
}

#[test]
fn a_bad_reading_is_an_error_that_names_the_input() {
    let folder = Folder::new();
    for kind in ["probit", "winnow"] {
        folder.fit(&format!("@data/pump.csv --target fault --model {kind}"));
        let bytes = folder.bare();
        let model = Model::load(&bytes).unwrap();
        assert!(model.predict(&[0.0, 8_388_600.0, f32::NAN, 1.2, 2040.0]).is_ok());
        assert_eq!(
            model.predict(&[0.0, 8_388_600.0, 40.0, f32::NAN, 2040.0]),
            Err(InputError::Missing { input: 3 })
        );
        assert_eq!(
            model.predict(&[0.0, 8_388_600.0, f32::INFINITY, 1.2, 2040.0]),
            Err(InputError::OutOfRange { input: 2 })
        );
        assert_eq!(model.predict(&[0.0]), Err(InputError::Length { expected: 5 }));
        assert_eq!(model.predict_bits(&[0]), Err(InputError::NotBinary));
    }
}

#[test]
fn fixed_point_follows_float_or_refuses_however_far_out_a_reading_is() {
    let folder = Folder::new();
    let [float, fixed] = ["float", "fixed"].map(|arithmetic| {
        folder.fit(&format!(
            "@data/pump.csv --target fault --model probit --arithmetic {arithmetic}"
        ));
        folder.bare()
    });
    let (float, fixed) = (Model::load(&float).unwrap(), FixedModel::load(&fixed).unwrap());
    let usual = [1.0, 8_388_640.0, 50.0, 2.0, 2040.0];
    for (input, power) in (1..5).flat_map(|input| (0..127).map(move |power| (input, power))) {
        for sign in [-1.0, 1.0] {
            let mut row = usual;
            row[input] += sign * 2f32.powi(power);
            match fixed.predict(&row) {
                Ok(verdict) => {
                    assert!(
                        (verdict.probability() - float.predict(&row).unwrap().probability()).abs()
                            < 1e-4,
                        "{row:?}"
                    );
                    let whole = row.map(|x| x as i32);
                    assert!(power > 24 || fixed.predict_row(&whole[..]) == Ok(verdict));
                }
                Err(error) => assert!(
                    power > 4
                        && matches!(error, InputError::OutOfRange { .. } | InputError::Overflow),
                    "{row:?}"
                ),
            }
        }
    }
}

#[test]
fn every_form_of_a_binary_row_gets_the_same_verdict_and_reasons_add_up() {
    let rows = Random::new(3).bits((70, 0.3), 1500, 0.05, |x| x[0] * x[69] + x[33] > 0.0);
    let folder = Folder::with(csv(&rows));
    for flags in ["--model probit", "--model winnow", "--model winnow --classic"] {
        folder.fit(&format!("d.csv {flags}"));
        let (bytes, bias) =
            (folder.bare(), folder.json("inspect m.bin")["bias"].as_f64().unwrap() as f32);
        let model = Model::load(&bytes).unwrap();
        for (x, _) in &rows[..200] {
            let (verdict, mut words) = (model.predict(x).unwrap(), packed(x));
            words[2] |= u32::MAX << 6;
            assert_eq!(model.predict_bits(&words), Ok(verdict));
            assert_eq!(
                model.predict_row(&SetBits(
                    &(0..70).filter(|&bit| x[bit as usize] == 1.0).collect::<Vec<_>>()
                )),
                Ok(verdict)
            );
            let all = model.reasons_row::<400>(&Packed(&words)).unwrap();
            assert!(
                (bias + all.iter().map(|reason| reason.contribution).sum::<f32>()
                    - verdict.score())
                .abs()
                    < 1e-3
            );
            assert!(all.is_sorted_by(|a, b| a.contribution.abs() >= b.contribution.abs()));
            assert!(all.starts_with(&model.reasons::<3>(x).unwrap()));
        }
    }
}

#[test]
fn tables_give_the_sums_of_the_plain_loop() {
    let weights: Vec<i32> = (0..50).map(|bit| bit * bit % 97 - 40).collect();
    let plain = Winnow::new(
        [0, 32].map(|at| std::array::from_fn(|bit| weights.get(at + bit).copied().unwrap_or(0))),
        0,
    );
    let model: Baked<Float, 0> = Baked {
        head: FloatHead::Probit { bias: 0.0, threshold: 0.0 },
        fingerprint: 0,
        terms: &[],
        term_inputs: &[],
        features: Features {
            inputs: 50,
            binary: true,
            optional: &[],
            bits: 50,
            bit_inputs: &[],
            rules: &[],
        },
        weights: Weights::Wide(weights.leak()),
        shift: 0,
    };
    let (nibbles, sixes, mut random) =
        (Tables::<4, 256>::new(&model), Tables::<6, 768>::new(&model), Random::new(1));
    for _ in 0..2000 {
        let words: [u32; 2] = random.0.random();
        let verdicts =
            [model.predict_row(&nibbles.row(&words)), model.predict_row(&sixes.row(&words))];
        assert_eq!(verdicts.map(|verdict| verdict.unwrap().score()), [plain.sum(&words) as f32; 2]);
    }
}

#[test]
fn the_c_header_is_what_cbindgen_writes() {
    let folder = crate::support::repository("infer-c");
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap();
    let mut written = Vec::new();
    bindings.write(&mut written);
    let fresh = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("infer.h");
    std::fs::write(&fresh, &written).unwrap();
    let is_current = written == text("infer-c/include/infer.h").as_bytes();
    assert!(is_current, "infer-c/include/infer.h is out of date; copy {} over it", fresh.display());
}

#[test]
fn a_list_of_set_bits_must_rise_and_stay_in_range() {
    let bytes = std::fs::read(crate::support::repository("tests/frozen/bits-bare.bin")).unwrap();
    let model = Model::load(&bytes).unwrap();
    assert!(model.predict_row(&SetBits(&[3, 7])).is_ok());
    assert_eq!(model.predict_row(&SetBits(&[7, 3])), Err(InputError::Unsorted));
    assert_eq!(model.predict_row(&SetBits(&[3, 3])), Err(InputError::Unsorted));
    assert_eq!(model.predict_row(&SetBits(&[40])), Err(InputError::OutOfRange { input: 40 }));
}
