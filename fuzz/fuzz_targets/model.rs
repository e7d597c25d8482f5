//! Any bytes as a model file, with the length and the checksum repaired.

#![no_main]

use infer_core::format::Stage;
use infer_core::{
    AnomalyModel, Arithmetic, ClassModel, Classifier, Fixed, Float, Learner, Outcome, Stream,
    Streamed, YesNoModel, format,
};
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

fn stream<'a, M: Stage<'a> + Classifier<Verdict: Streamed>>(file: &'a [u8]) {
    let Ok(mut stream) = Stream::<M>::load(file) else { return };
    let own = file.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).take(40);
    for x in own.chain([0.0, f32::MAX, f32::NAN]) {
        for inputs in 1..8 {
            if let Ok(Some(verdict)) = stream.push_readings(&vec![x; inputs]) {
                let (_, score, probability) = verdict.parts();
                assert!(score.is_finite() && (0.0..=1.0).contains(&probability));
                stream.reasons::<3>();
            }
            let _ = stream.push_i16(&vec![x as i16; inputs]);
        }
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
    stream::<YesNoModel<Fixed>>(&file);
    stream::<ClassModel>(&file);
    stream::<AnomalyModel>(&file);

    let Ok(mut models) = Saved::all(&file) else { return };
    // A few bytes can claim 65,536 inputs, and printing those would only slow the search.
    models.retain(|saved| saved.model.readings() < 100);
    inspection(&Summary { models: models.iter().map(ModelSummary::new).collect() });
    for model in &models {
        let _ = trainer::export::c_standalone(model, "m", Default::default());
        let _ = (trainer::export::rust(model, Default::default()), trainer::export::c(model, "m"));
    }
});
