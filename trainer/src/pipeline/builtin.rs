//! The articles' data, for a first run with no file.

use anyhow::Result;
use infer_core::format::Kind;

use super::{Request, Run};
use crate::progress;
use crate::read::Source;
use crate::recording::Files;

const VOTES_TRAIN: &[u8] = include_bytes!("../../builtin/votes_train.txt");
const VOTES_TEST: &[u8] = include_bytes!("../../builtin/votes_test.txt");
const KIDNEY: &[u8] = include_bytes!("../../builtin/kidney.csv");

pub fn runs(request: &Request) -> Result<Vec<Run>> {
    progress::note(
        "note: no data file was given, so this uses the built-in data: Winnow on the 1984 House \
         votes (c1 is 1 for a Republican), and probit on the kidney table",
    );
    let file = |name, parts: &[&[u8]]| Files::one(Source::bytes(name, parts.concat()));
    let fit = |kind, files: Files, test, target: &str, example: Vec<f32>| {
        let mut request = request.clone();
        request.intake.choices.target = Some(target.into());
        request.options.kind = Some(kind);
        let mut run = Run::new(&files, test, &request)?;
        run.example = Some(example);
        anyhow::Ok(run)
    };
    let mut runs = Vec::new();
    if request.options.wants(Kind::Winnow) {
        let (train, test) = if request.intake.holdout > 0.0 {
            (file("built-in votes", &[VOTES_TRAIN]), Some(file("the last votes", &[VOTES_TEST])))
        } else {
            (file("built-in votes", &[VOTES_TRAIN, VOTES_TEST]), None)
        };
        runs.push(fit(Kind::Winnow, train, test, "c1", [0.0, 1.0].repeat(8))?);
    }
    if request.options.wants(Kind::Probit) {
        let table = file("built-in kidney table", &[KIDNEY]);
        runs.push(fit(Kind::Probit, table, None, "died", vec![58.0, -1.0, 7.0])?);
    }
    Ok(runs)
}
