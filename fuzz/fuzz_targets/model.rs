//! Any bytes as a model file, with the length and the checksum repaired.

#![no_main]

use infer_core::{Arithmetic, Fixed, Float, Learner, Outcome, YesNoModel, format};
use trainer::model::Saved;
use trainer::summary::{ModelSummary, Summary, inspection};

fn exercise<A: Arithmetic>(file: &[u8]) {
    let Ok(model) = YesNoModel::<A>::load(file) else { return };
    let mut learner = Learner::<_, A>::new(file.to_vec());
    let _ = YesNoModel::<A>::accept(file, model.fingerprint);
    let _ = model.predict_bits(&vec![0xdead_beef; model.features.inputs.div_ceil(32)]);
    let _ = model.predict_row(&vec![i16::MIN; model.features.inputs][..]);

    let own = file.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).take(12);
    for (at, x) in own.chain([0.0, 1.0, -3.5, f32::MAX, f32::NAN]).enumerate() {
        let row = vec![x; model.features.inputs];
        if let Ok(verdict) = model.predict(&row) {
            let (_, score, probability) = verdict.parts();
            assert!(score.is_finite() && (0.0..=1.0).contains(&probability));
            model.reasons::<3>(&row).unwrap();
        }
        if let Ok(learner) = &mut learner {
            let _ = learner.learn(&row, at % 2 == 0);
        }
    }
    if let Ok(mut learner) = learner {
        YesNoModel::<A>::accept(learner.save(), model.fingerprint).expect("a saved state loads");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    if let Some(length) = file.get_mut(5..9) {
        length.copy_from_slice(&(bytes.len() as u32).to_le_bytes());
    }
    format::seal(&mut file);
    exercise::<Float>(&file);
    exercise::<Fixed>(&file);

    let Ok(mut models) = Saved::all(&file) else { return };
    // A few bytes can claim 65,536 inputs, and printing those would only slow the search.
    models.retain(|saved| saved.model.bits.inputs < 100);
    inspection(&Summary { models: models.iter().map(ModelSummary::new).collect() });
    for model in &models {
        let _ = (trainer::export::rust(model, Default::default()), trainer::export::c(model, "m"));
    }
});
