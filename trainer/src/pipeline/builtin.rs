//! The articles' data, for a first run with no file.

use std::io::Read;

use anyhow::Result;
use infer_core::format::Kind;

use super::Run;
use crate::dataset::Intake;
use crate::fit::Options;
use crate::progress;
use crate::read::{Hints, Reader};
use crate::schema::Choices;

const VOTES_TRAIN: &[u8] = include_bytes!("../../builtin/votes_train.txt");
const VOTES_TEST: &[u8] = include_bytes!("../../builtin/votes_test.txt");
const KIDNEY: &[u8] = include_bytes!("../../builtin/kidney.csv");

pub fn runs(intake: &Intake, options: &Options) -> Result<Vec<Run>> {
    progress::note(
        "note: no data file was given, so this uses the built-in data: Winnow on the 1984 House votes (c1 is 1 for a Republican), and probit on the kidney table",
    );
    let open = |name, bytes: &'static [u8]| Reader::new(name, bytes, &Hints::default());
    let fit = |kind, reader, test, target: &str, example: Vec<f32>| {
        let intake = Intake {
            choices: Choices { target: Some(target.into()), ..Choices::default() },
            ..intake.clone()
        };
        let mut run =
            Run::new(reader, test, &intake, &Options { kind: Some(kind), ..options.clone() })?;
        run.example = Some(example);
        anyhow::Ok(run)
    };
    let mut runs = Vec::new();
    if options.kind != Some(Kind::Probit) {
        let (train, test) = if intake.holdout > 0.0 {
            (open("built-in votes", VOTES_TRAIN)?, Some(open("the last votes", VOTES_TEST)?))
        } else {
            (Reader::new("built-in votes", VOTES_TRAIN.chain(VOTES_TEST), &Hints::default())?, None)
        };
        runs.push(fit(Kind::Winnow, train, test, "c1", [0.0, 1.0].repeat(8))?);
    }
    if options.kind != Some(Kind::Winnow) {
        runs.push(fit(
            Kind::Probit,
            open("built-in kidney table", KIDNEY)?,
            None,
            "died",
            vec![58.0, -1.0, 7.0],
        )?);
    }
    Ok(runs)
}
