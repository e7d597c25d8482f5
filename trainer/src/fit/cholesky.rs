//! Solves with a Hessian, and notices columns that earlier ones already explain.

#[derive(Debug, Clone)]
pub struct Cholesky {
    size: usize,
    lower: Vec<f64>,
    /// For each column, the share of its variation that earlier columns leave unexplained.
    pub novelty: Vec<f64>,
}

/// A column with less novelty than this is given no weight.
const LEAST_NOVELTY: f64 = 1e-14;

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let sums = a
        .iter()
        .zip(b)
        .fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]));
    sums.iter().copied().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

impl Cholesky {
    /// Factors the matrix whose lower triangle is in the square `lower`.
    pub fn new(lower: Vec<f64>) -> Self {
        Self::dropping(lower, LEAST_NOVELTY)
    }

    /// Leaves out each column whose novelty is under `least`.
    pub fn dropping(mut lower: Vec<f64>, least: f64) -> Self {
        let (size, mut novelty) = (lower.len().isqrt(), Vec::new());
        for i in 0..size {
            let (above, row) = lower.split_at_mut(i * size);
            for (j, earlier) in above.chunks(size).enumerate() {
                row[j] = (row[j] - dot(&row[..j], earlier)) / earlier[j];
            }
            let left = row[i] - dot(&row[..i], row);
            novelty.push(if row[i] > 0.0 { left / row[i] } else { 0.0 });
            // Dividing by infinity takes the column out of every later step.
            row[i] = if novelty[i] >= least { left.sqrt() } else { f64::INFINITY };
        }
        Self { size, lower, novelty }
    }

    pub fn is_singular(&self) -> bool {
        self.novelty.iter().any(|&novelty| novelty < LEAST_NOVELTY)
    }

    fn forward(&self, vector: &mut [f64], from: usize) {
        for (i, row) in self.lower.chunks(self.size).enumerate().skip(from) {
            vector[i] = (vector[i] - dot(&row[from..i], &vector[from..])) / row[i];
        }
    }

    pub fn solve(&self, vector: &mut [f64]) {
        self.forward(vector, 0);
        for (i, row) in self.lower.chunks(self.size).enumerate().rev() {
            let solved = vector[i] / row[i];
            vector[i] = solved;
            vector[..i].iter_mut().zip(row).for_each(|(entry, factor)| *entry -= factor * solved);
        }
    }

    /// v' H⁻¹ v: the variance of that combination of the estimates.
    pub fn variance(&self, mut vector: Vec<f64>) -> f64 {
        let first = vector.iter().position(|&x| x != 0.0).unwrap_or(0);
        self.forward(&mut vector, first);
        dot(&vector, &vector)
    }

    /// The variance of one estimate.
    pub fn variance_of(&self, column: usize) -> f64 {
        self.variance((0..self.size).map(|at| f64::from(u8::from(at == column))).collect())
    }
}
