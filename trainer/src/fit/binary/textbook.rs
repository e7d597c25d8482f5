//! Plain maximum likelihood, with standard errors and a diagnosis when there is no maximum.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::{Fitted, separation};
use crate::dataset::{Role, wild};
use crate::design::{self, Design, Term};
use crate::fit::cholesky::Cholesky;
use crate::fit::newton::{Curvature, Ending, Metric, Problem, Rows, Solution};
use crate::fit::{Context, Training};
use crate::model::{Draft, Precision, describe};
use crate::schema::Schema;
use crate::table::Values;
use crate::text;

const MOST_TERMS: usize = 2000;
/// How far beyond a column's usual range, in multiples of it, a reading may lie.
const MOST_WIDTHS: f32 = 1e4;

/// One line of the table, in the column's own units.
#[derive(Debug, Clone, Serialize)]
pub struct Coefficient {
    pub name: String,
    pub estimate: f64,
    #[serde(flatten)]
    pub test: Option<WaldTest>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct WaldTest {
    pub std_error: f64,
    pub z: f64,
    pub p: f64,
}

pub fn coefficients(
    schema: &Schema,
    terms: &[Term],
    weights: &[f64],
    hessian: Option<&Cholesky>,
) -> Vec<Coefficient> {
    let line = |name: String, estimate: f64, variance: Option<f64>| {
        let test = variance.map(f64::sqrt).map(|std_error| {
            let z = estimate / std_error;
            WaldTest { std_error, z, p: libm::erfc(z.abs() * std::f64::consts::FRAC_1_SQRT_2) }
        });
        Coefficient { name, estimate, test }
    };
    // The score where every reading is 0, not at its centre.
    let origin: Vec<f64> =
        [1.0].into_iter().chain(terms.iter().map(|f| -f64::from(f.centre()) * f.scale())).collect();
    let intercept = line(
        "intercept".into(),
        crate::fit::cholesky::dot(&origin, weights),
        hessian.map(|h| h.variance(origin.clone())),
    );
    let others = terms.iter().zip(1..).map(|(term, at)| {
        let scale = term.scale();
        line(
            describe::coefficient(schema, term),
            weights[at] * scale,
            hessian.map(|h| h.variance_of(at) * scale * scale),
        )
    });
    [intercept].into_iter().chain(others).collect()
}

pub(super) fn fit(context: &Context) -> Result<Fitted> {
    let (data, sample, schema) = (context.data, &context.sample, &context.data.schema);
    let mut terms = design::textbook_terms(schema, &sample.frame);
    let is_swamped = |term: &&Term| match sample.frame.values(term.input()) {
        Values::Numbers(readings) => wild::has_reading_beyond(readings, MOST_WIDTHS),
        _ => false,
    };
    if let Some(swamped) = terms.iter().find(is_swamped) {
        bail!(
            "column {} has a reading so far from the rest that it swamps their precision; \
             name it with --missing, or leave out --penalty none",
            text::quoted(&schema.inputs[swamped.input()].name)
        );
    }
    ensure!(
        terms.len() <= MOST_TERMS,
        "--penalty none takes up to {MOST_TERMS} terms, and there are {}; use the default ridge",
        terms.len()
    );
    let (mut dropped, mut solution) = (Vec::new(), None);
    if !sample.is_whole() {
        solution = quick(context, &terms)?;
    }
    let solution = match solution {
        Some(solution) => solution,
        None => {
            dropped = drop_redundant(context, &mut terms)?;
            let rows = data.counts(Role::Train).iter().sum::<usize>() as f64;
            let (penalties, start) = (vec![0.0; terms.len() + 1], vec![0.0; terms.len() + 1]);
            let rows_of = Rows::Streamed(data, &terms);
            Problem {
                rows: rows_of,
                penalties: &penalties,
                curvature: Curvature::Double,
                tolerance: 1e-14 * rows,
                exact: true,
            }
            .minimise(start, None)?
        }
    };
    let (Ending::Converged, Metric::Factored(hessian)) = (solution.ending, &solution.metric) else {
        ensure!(
            solution.ending == Ending::Unbounded,
            "the probit fit did not converge; leave out --penalty none to use a ridge"
        );
        let columns = separation::partial(sample, &terms)
            .into_iter()
            .map(|term| text::quoted(&describe::coefficient(schema, term)));
        let by = Some(text::listed(columns, 5))
            .filter(|list| !list.is_empty())
            .unwrap_or("a combination of columns".into());
        bail!(
            "the classes are separated by {by}, so the likelihood has no finite maximum; \
             leave out --penalty none to fit with a ridge"
        );
    };
    let training = Training {
        method: format!("maximum likelihood, {} Newton steps", solution.steps),
        log_likelihood: Some(solution.log_likelihood),
        coefficients: coefficients(schema, &terms, &solution.weights, Some(hessian)),
        redundant: dropped.iter().map(|term| describe::coefficient(schema, term)).collect(),
        ..Training::default()
    };
    Ok(Fitted {
        draft: Draft::probit(terms, &solution.weights, Precision::Full),
        training,
        losses: Default::default(),
    })
}

/// For a large file: start from the sample's fit, and form the Hessian in `f32`. Gives up where
/// the columns are too alike for that precision.
fn quick(context: &Context, terms: &[Term]) -> Result<Option<Solution>> {
    let is_clear = |solution: &Solution| match &solution.metric {
        Metric::Factored(hessian) => hessian.novelty.iter().all(|&novelty| novelty > 0.01),
        _ => false,
    };
    let (design, signs) =
        (Design::new(&context.sample.frame, terms), context.sample.weighted_signs());
    let rows: f64 = signs.iter().map(|sign| f64::from(sign.abs())).sum();
    // A light ridge, because the sample may be separated where the file is not.
    let (light, none) = (vec![1.0; design.width()], vec![0.0; design.width()]);
    let problem = Problem {
        rows: Rows::Held(&design, &signs),
        penalties: &light,
        curvature: Curvature::Single,
        tolerance: 1e-5 * rows,
        exact: false,
    };
    let start = problem.minimise(none.clone(), None)?;
    if !is_clear(&start) {
        return Ok(None);
    }
    let problem = Problem {
        rows: Rows::Streamed(context.data, terms),
        penalties: &none,
        tolerance: 1e-9 * rows,
        exact: true,
        ..problem
    };
    let solution = problem.minimise(start.weights, Some(start.metric))?;
    Ok((solution.ending == Ending::Converged && is_clear(&solution)).then_some(solution))
}

/// Removes and returns the terms that the earlier ones explain, up to the readings' rounding.
fn drop_redundant(context: &Context, terms: &mut Vec<Term>) -> Result<Vec<Term>> {
    let zeros = vec![0.0; terms.len() + 1];
    let problem = Problem {
        rows: Rows::Streamed(context.data, terms),
        penalties: &zeros,
        curvature: Curvature::Double,
        tolerance: 0.0,
        exact: true,
    };
    let rounding = terms
        .iter()
        .map(|f| (f64::from(f.centre() * f32::EPSILON) * f.scale()).powi(2))
        .sum::<f64>();
    let least = (4.0 * rounding).clamp(1e-11, 1e-7);
    let factor = Cholesky::dropping(problem.pass(&zeros, Curvature::Double)?.curvature, least);
    let mut novelty = factor.novelty[1..].iter();
    Ok(terms.extract_if(.., |_| novelty.next().is_some_and(|&novelty| novelty < least)).collect())
}
