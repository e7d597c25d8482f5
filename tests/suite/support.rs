//! A scratch folder to run the command in, and data to give it.

use std::path::{Path, PathBuf};
use std::process::Command;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::Value;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn text(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

pub struct Folder(pub tempfile::TempDir);

pub struct Output {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `d.csv` in it.
    pub fn with(data: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write("d.csv", data);
        folder
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// A word that starts with `@` is a path in the repository.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trainer-under-test"));
        let word = |word: &str| word.strip_prefix('@').map_or(word.into(), repository);
        command.current_dir(self.0.path()).args(line.split_whitespace().map(word));
        command
    }

    pub fn run(&self, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { status: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(output.status, 0, "{line}: {}", output.err);
        output.out
    }

    /// The command must fail for bad data, with all these parts in its message.
    #[track_caller]
    pub fn refuses(&self, line: &str, parts: &[&str]) {
        let output = self.run(line);
        assert_eq!(output.status, 1, "{line}: {}", output.err);
        assert!(parts.iter().all(|part| output.err.contains(part)), "{line}: {}", output.err);
    }

    /// Fits into `m.bin`, and returns the primary model's summary.
    #[track_caller]
    pub fn fit(&self, flags: &str) -> Value {
        self.json(&format!("fit {flags} --out m.bin"))
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str::<Value>(&self.ok(&format!("{line} --json"))).unwrap()["models"][0]
            .take()
    }

    /// `m.bin` as `export --bin` writes it.
    pub fn bare(&self) -> Vec<u8> {
        self.ok("export m.bin --bin bare.bin");
        self.read("bare.bin")
    }

    pub fn probabilities(&self, data: &str) -> Vec<f64> {
        let lines = self.ok(&format!("predict m.bin {data}"));
        lines
            .lines()
            .skip(1)
            .filter(|line| *line != ",,")
            .map(|line| line.rsplit(',').next().unwrap().parse().unwrap())
            .collect()
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub struct Random(pub ChaCha8Rng);

pub type Rows = Vec<(Vec<f32>, bool)>;

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        self.0.random_bool(chance)
    }

    pub fn normal(&mut self) -> f32 {
        let (radius, angle): (f32, f32) = (1.0 - self.0.random::<f32>(), self.0.random());
        (-2.0 * radius.ln()).sqrt() * (std::f32::consts::TAU * angle).cos()
    }

    /// Rows from a true probit model.
    pub fn probit(&mut self, weights: &[f32], rows: usize) -> Rows {
        let row = |_| {
            let x: Vec<f32> = weights.iter().map(|_| self.normal()).collect();
            let label = dot(&x, weights) + self.normal() > 0.0;
            (x, label)
        };
        (0..rows).map(row).collect()
    }

    /// Runs of 40 like rows, whose first reading is `shift` higher in a positive run.
    pub fn runs(&mut self, runs: usize, shift: f32) -> Rows {
        let mut rows = Rows::new();
        for _ in 0..runs {
            let (mut centre, label) = ([(); 4].map(|()| self.normal()), self.chance(0.5));
            centre[0] += if label { shift } else { 0.0 };
            rows.extend((0..40).map(|_| (centre.map(|x| x + 0.1 * self.normal()).into(), label)));
        }
        rows
    }

    /// Rows of `columns` normal readings, labelled by `truth`.
    pub fn ruled(&mut self, columns: usize, rows: usize, truth: impl Fn(&[f32]) -> bool) -> Rows {
        let labelled = |(x, _): (Vec<f32>, bool)| (x.clone(), truth(&x));
        self.probit(&vec![0.0; columns], rows).into_iter().map(labelled).collect()
    }

    /// Rows of bits, labelled by `truth` and then flipped with chance `noise`.
    pub fn bits(
        &mut self,
        (count, share): (usize, f64),
        rows: usize,
        noise: f64,
        truth: impl Fn(&[f32]) -> bool,
    ) -> Rows {
        let row = |_| {
            let x: Vec<f32> = (0..count).map(|_| u8::from(self.chance(share)).into()).collect();
            let label = truth(&x) != self.chance(noise);
            (x, label)
        };
        (0..rows).map(row).collect()
    }
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn csv(rows: &Rows) -> String {
    let header: String = (0..rows[0].0.len()).map(|at| format!("x{at},")).collect();
    let line = |(x, label): &(Vec<f32>, bool)| {
        x.iter().map(|x| format!("{x},")).collect::<String>() + ["0\n", "1\n"][usize::from(*label)]
    };
    header + "label\n" + &rows.iter().map(line).collect::<String>()
}

pub fn packed(bits: &[f32]) -> Vec<u32> {
    bits.chunks(32)
        .map(|word| word.iter().rev().fold(0, |word, &bit| word << 1 | bit as u32))
        .collect()
}
