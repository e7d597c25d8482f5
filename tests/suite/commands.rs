//! The commands' manners, and the report.

use std::process::Stdio;

use crate::support::{Folder, Random, csv, number, repository, text};

#[test]
fn a_first_run_needs_no_data() {
    let folder = Folder::new();
    let output = folder.run("fit --out model.bin");
    assert!(
        output.err.contains("built-in")
            && output.out.contains("Unseen")
            && !output.out.contains('\x1b')
    );
    assert!(
        number(&folder.json("eval model.bin @trainer/builtin/votes_test.txt")["test"]["accuracy"])
            > 0.85
    );
    assert_eq!(
        folder.ok("predict model.bin @trainer/builtin/kidney.csv --model probit").lines().count(),
        31
    );
}

#[test]
fn no_output_overwrites_an_input() {
    let data = text("data/awkward/base.csv");
    let folder = Folder::with(&data);
    folder.fit("d.csv");
    for line in [
        "fit d.csv --out ./d.csv",
        "fit d.csv --out m.bin --report d.csv",
        "export m.bin --bin m.bin",
        "eval m.bin d.csv --report m.bin",
    ] {
        folder.refuses(line, &["would be overwritten"]);
    }
    let from_stdin = |out: &str| {
        let file = std::fs::File::open(folder.0.path().join("d.csv")).unwrap();
        folder.command(&format!("fit - --out {out}")).stdin(file).output().unwrap().status.code()
    };
    assert_eq!((from_stdin("d.csv"), from_stdin("n.bin")), (Some(1), Some(0)));
    assert!(
        folder.read("d.csv") == data.as_bytes() && folder.read("n.bin") == folder.read("m.bin")
    );
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 3);
}

#[test]
fn bad_usage_exits_with_2_and_a_closed_pipe_with_0() {
    let folder = Folder::new();
    for line in [
        "fit",
        "fit --out m.bin --alpha 1",
        "fit --out m.bin --target c2",
        "fit --out m.bin --holdout 1",
        "export m.bin",
    ] {
        assert_eq!(folder.run(line).status, 2, "{line}");
    }
    assert!(
        folder.ok("completions bash").contains("--false-alarm")
            && folder.ok("--version").starts_with("trainer")
    );
    folder.fit("@data/pump.csv --target fault --classic");
    let mut child = folder
        .command("predict m.bin @data/pump.csv")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn the_summary_fits_a_screen_for_a_thousand_columns() {
    let summary =
        Folder::with(csv(&Random::new(1).probit(&[0.1; 1000], 200))).ok("fit d.csv --out m.bin");
    assert!(
        summary.lines().count() <= 50 && summary.lines().all(|line| line.chars().count() <= 100),
        "{summary}"
    );
    assert!(summary.lines().last().unwrap().starts_with("Next: trainer "));
}

#[test]
fn the_report_shows_the_figures_of_the_json() {
    let folder = Folder::new();
    for command in ["fit @data/pump.csv --target fault --out m.bin", "eval m.bin @data/pump.csv"] {
        let model = folder.json(&format!("{command} --report r.html"));
        let (page, test) = (String::from_utf8(folder.read("r.html")).unwrap(), &model["test"]);
        let shown = |key: &str| {
            let cell = page
                .split(&format!("id=\"{}-{key}\"", model["kind"].as_str().unwrap()))
                .nth(1)
                .unwrap();
            cell.split(['>', '<'])
                .nth(1)
                .unwrap()
                .split('%')
                .next()
                .unwrap()
                .replace([',', ' '], "")
                .parse::<f64>()
                .unwrap()
        };
        for key in
            ["accuracy", "baseline", "balanced_accuracy", "recall", "false_alarm_rate", "precision"]
        {
            assert!((shown(key) - 100.0 * number(&test[key])).abs() <= 0.0501, "{key}");
        }
        assert!(
            ["auc", "log_loss"].iter().all(|key| (shown(key) - number(&test[key])).abs() <= 5e-4)
        );
        assert!(
            ["tn", "fp", "fn", "tp"]
                .iter()
                .all(|key| shown(key) == number(&test["confusion"][key]))
        );
        assert_eq!(shown("device_bytes"), number(&model["device_bytes"]));
        assert!(
            page.matches("<svg").count() == 5 && !page.contains("://") && !page.contains("NaN")
        );
    }
}

#[test]
fn metrics_agree_with_those_counted_from_predict() {
    let rows = Random::new(8).probit(&[1.0, 0.5], 400);
    let folder = Folder::with(csv(&rows));
    folder.fit("d.csv --model winnow");
    let (chances, metrics) =
        (folder.probabilities("d.csv"), folder.json("eval m.bin d.csv")["test"].take());
    let of_class =
        |class| chances.iter().zip(&rows).filter(move |(_, row)| row.1 == class).map(|(&p, _)| p);
    let wins: Vec<f64> = of_class(true)
        .flat_map(|a| of_class(false).map(move |b| f64::from(a > b) + f64::from(a == b) / 2.0))
        .collect();
    assert!((wins.iter().sum::<f64>() / wins.len() as f64 - number(&metrics["auc"])).abs() < 1e-9);
    let loss =
        -of_class(true).chain(of_class(false).map(|p| 1.0 - p)).map(f64::ln).sum::<f64>() / 400.0;
    assert!((loss - number(&metrics["log_loss"])).abs() < 1e-5);
    assert_eq!(
        of_class(true).filter(|&p| p > 0.5).count() as f64,
        number(&metrics["confusion"]["tp"])
    );
}

#[test]
fn names_and_labels_stay_text() {
    let folder = Folder::with(
        text("data/awkward/labtext.csv")
            .replace("fault", "<script>")
            .replace("ok", "=1+1")
            .replace("x,y", "@<img>,y"),
    );
    folder.fit("d.csv --positive <script> --report r.html");
    let (page, lines) = (
        String::from_utf8(folder.read("r.html")).unwrap(),
        folder.ok("predict m.bin d.csv --explain"),
    );
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"));
    assert!(
        lines.contains("\n'=1+1,")
            && lines.contains(",'@<img>")
            && !lines.contains("\n=")
            && !lines.contains(",@")
    );
}

#[test]
fn the_firmware_code_in_the_docs_is_the_example_that_is_compiled() {
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let sources = [
        "src/main.rs",
        "src/bin/gestures.rs",
        "update/src/lib.rs",
        "arduino/gestures.ino",
        "c/standalone.c",
        "src/bin/learn.rs",
        "c/main.c",
        "c/CMakeLists.txt",
    ];
    let compiled = sources.map(|file| squeezed(&text(&format!("firmware-example/{file}"))));
    let pages = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([repository("README.md")]);
    let mut checked = 0;
    for page in pages.filter_map(|path| std::fs::read_to_string(path).ok()) {
        let blocks =
            page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        for (_, code) in
            blocks.filter(|(language, _)| ["rust", "rust,ignore", "c", "cmake"].contains(language))
        {
            assert!(compiled.iter().any(|source| source.contains(&squeezed(code))), "{code}");
            checked += 1;
        }
    }
    assert!(checked >= 4);
}

#[test]
fn wide_characters_keep_a_table_in_line() {
    let folder = Folder::with(text("data/awkward/base.csv").replace("x,y", "温度センサ,y"));
    let summary = folder.ok("fit d.csv --out m.bin");
    let [header, row] = [1, 2].map(|line| summary.lines().nth(line).unwrap());
    // Each of the five characters is two cells wide.
    assert_eq!(header.chars().count() + 5, row.chars().count(), "{summary}");
}
