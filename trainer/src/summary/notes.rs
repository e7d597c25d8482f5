//! Short statements about the data, each with a heading.

use crate::dataset::{Facts, Holdout, wild::Wild};
use crate::schema::{Form, Target};
use crate::text::{self, counted, listed, quoted, shortened};

fn name(name: &str) -> String {
    shortened(name, 32)
}

/// What the classes are counted in. With nothing fitted, they are those of the verdicts.
fn unit(facts: &Facts) -> &'static str {
    if facts.hop.is_some() && facts.train_rows == 0 { "window" } else { "row" }
}

fn label(facts: &Facts, target: &Target) -> String {
    let share = facts.classes[1] as f64 / facts.classes.iter().sum::<usize>().max(1) as f64;
    let rows = counted(facts.classes[1], unit(facts));
    format!(
        "{} is {} in {rows} ({})",
        name(&target.column),
        quoted(&target.classes[1]),
        text::percent(share)
    )
}

fn classes(facts: &Facts, target: &Target, most: usize) -> String {
    let describe = |(class, &rows): (usize, &usize)| {
        let recordings = facts.class_recordings.get(class).filter(|_| facts.log.recordings > 1);
        let recordings =
            recordings.map_or(String::new(), |&count| counted(count, "recording") + ", ");
        format!("{} ({recordings}{})", name(&target.classes[class]), counted(rows, unit(facts)))
    };
    listed(facts.classes.iter().enumerate().map(describe), 3 * most)
}

/// How the rows were split, and why.
fn split(facts: &Facts) -> String {
    let test = text::count(facts.test_rows);
    let mut parts = vec![format!("{} to fit", text::count(facts.train_rows))];
    if facts.calibration_rows > 0 {
        parts.push(format!("{} to set the threshold", text::count(facts.calibration_rows)));
    }
    parts.push(match &facts.holdout {
        Holdout::None => "none to test".into(),
        Holdout::Stratified => format!(
            "{test} at random to test, \
             since neighbouring rows are not alike"
        ),
        Holdout::Latest(clock) => format!("the latest {test} by {clock} to test"),
        Holdout::LatestOfEachClass(clock) => {
            format!(
                "each class's latest by {clock}, {test}, to test, \
                 since the latest of all would not test every class"
            )
        }
        Holdout::Runs(input) if input.is_empty() => format!(
            "{test} to test, \
             from the end of each class's samples"
        ),
        Holdout::Runs(input) => format!(
            "{test} in whole runs to test, \
             since neighbouring rows are alike in {}",
            name(input)
        ),
        Holdout::Recordings => format!(
            "{test} in whole recordings to test, \
             since a recording's rows are alike"
        ),
        Holdout::Groups(by) => format!("{test} in whole groups by {} to test", name(by)),
        Holdout::File(file) => format!("{test} from {file} to test"),
    });
    let mut told = parts.join(", ");
    match &facts.too_few_groups {
        Some(by) => {
            told += &format!(
                "; there are too few groups by {} to validate on, so {} stand in",
                name(by),
                facts.folds
            )
        }
        None if facts.folds != "rows" && !told.contains(facts.folds) => {
            told += &format!("; validated on whole {}", facts.folds)
        }
        None => {}
    }
    if facts.repeated_rows > 0 {
        told +=
            &format!("; equal rows stay on one side ({})", counted(facts.repeated_rows, "repeat"));
    }
    told
}

fn wild(Wild { name: input, value, counts_as, rows }: &Wild) -> String {
    let (input, value, rows) = (name(input), text::exact(*value), counted(*rows, "row"));
    match *counts_as {
        "missing" => format!("{value} in {input} counts as missing ({rows})"),
        _ => format!("{input} beyond {value} counts as {value} ({rows})"),
    }
}

pub fn data_notes(facts: &Facts, target: &Target, most: usize) -> Vec<(&'static str, String)> {
    let log = &facts.log;
    let skipped = [
        (facts.unlabelled_rows, "row", "with no label"),
        (facts.unscored_rows, "row", "that could not be scored"),
        (log.title_lines, "line", "above the data"),
    ];
    let skipped = skipped.iter().filter(|skip| skip.0 > 0);
    let skipped = skipped.map(|&(count, noun, why)| format!("{} {why}", counted(count, noun)));
    let strays = log.passed_over.iter().map(|file| format!("{file} (not data)"));
    let unseen = |(input, count): &(String, u64)| {
        let rows = counted(*count as usize, "row");
        format!("{rows} with a level of {} that counts as none of the known ones", name(input))
    };
    let blanks = |(input, count): &(String, u64)| {
        format!("{} in {}", counted(*count as usize, "blank"), name(input))
    };
    let left_out = log.left_out.iter().map(|out| format!("{} ({})", name(&out.name), out.reason));
    let rate =
        log.rate.iter().map(|rate| format!("{} Hz, {}", text::number(rate.hertz, 4), rate.source));

    let mut notes = Vec::new();
    if target.form == Form::YesNo {
        notes.push(("Label", label(facts, target)));
    }
    if target.form != Form::YesNo || target.from_names || log.files > 1 {
        notes.push(("Classes", classes(facts, target, most)));
    }
    notes.extend(
        (facts.train_rows > 0)
            .then(|| (if facts.hop.is_some() { "Windows" } else { "Rows" }, split(facts))),
    );
    notes.extend([
        ("Rate", rate.collect()),
        ("Unknown", listed(log.unseen.iter().map(unseen), most)),
        ("Skipped", listed(skipped.chain(strays), most)),
        ("Left out", listed(left_out, most)),
        ("Missing", listed(log.missing.iter().map(blanks), most)),
        ("Wild", listed(facts.wild.iter().map(wild), most)),
    ]);
    notes.retain(|(_, note)| !note.is_empty());
    notes
}
