//! Logs as devices and serial consoles write them.

use crate::support::{Folder, number};

type Cell = fn(usize) -> String;

fn is_positive(row: usize) -> bool {
    if row >= 240 { !row.is_multiple_of(6) } else { row.is_multiple_of(2) }
}

/// 300 rows of `first`, a reading and a label, of which 50 of the last 60 are positive.
fn log(header: &str, first: impl Fn(usize) -> String) -> String {
    let line =
        |row: usize| format!("{},{}.5,{}\n", first(row), row * 37 % 19, u8::from(is_positive(row)));
    format!("{header}\n{}", (0..300).map(line).collect::<String>())
}

#[test]
fn the_latest_rows_are_found_whatever_the_clock() {
    let clocks: [(&str, Cell); 5] = [
        ("millis", |row| (row % 200 * 50).to_string()),
        ("time", |row| format!("{}:{:02}:00", 9 + row % 200 / 60, row % 200 % 60)),
        ("day", |row| format!("{} 10:00", ["24-12-30", "24-12-31", "25-01-01"][row / 120])),
        ("when", |row| format!("{} 10:{:02}:00", ["Dec 31", "Jan 01"][row / 240], row % 240 / 4)),
        ("when", |row| format!("2025010{}_10{:02}00", 1 + row / 60, row % 60)),
    ];
    for (name, clock) in clocks {
        let model = Folder::with(log(&format!("{name},x,label"), clock)).fit("d.csv --classic");
        let table = &model["test"]["confusion"];
        assert_eq!(model["data"]["holdout"]["latest"], name, "{}", model["data"]["holdout"]);
        assert_eq!(number(&table["tp"]) + number(&table["fn"]), 50.0, "{}", clock(0));
    }
}

#[test]
fn a_header_that_lacks_a_name_is_refused_unless_the_rows_are_named() {
    let stamped = log("time,label", |row| format!("10:{:02}:{:02}", row / 60, row % 60));
    Folder::with(stamped).refuses("fit d.csv --out m.bin", &["line 2", "3 columns"]);
    for name in [|row| format!("\"car {row}\""), |row| format!("{}", row + 1)] as [Cell; 2] {
        assert_eq!(Folder::with(log("x,label", name)).fit("d.csv")["inputs"][0]["name"], "x");
    }
    let prefixed =
        log("10:00:00.000 -> v,x,label", |row| format!("10:00:00.{row:03} -> {}", row % 7));
    assert_eq!(Folder::with(prefixed).fit("d.csv")["inputs"][0]["name"], "v");
}

#[test]
fn stray_lines_are_an_error_until_they_are_skipped_and_counted() {
    let clean = log("colour,x,label", |row| ["#ff0000", "#00ff00", "blue"][row % 3].into());
    let folder = Folder::with(
        clean.replacen("\nblue", "\nW (12) i2c timeout\n#blue,1,0\nblue", 1) + "blue,3",
    );
    folder.refuses("fit d.csv --out m.bin", &["line 4", "i2c timeout", "--skip-ragged"]);
    let notes = folder.run("fit d.csv --out skipped.bin --skip-ragged").err;
    assert!(
        notes.contains("2 lines with too few") && notes.contains("1 line commented"),
        "{notes}"
    );
    folder.write("d.csv", clean);
    assert_eq!(number(&folder.fit("d.csv")["data"]["rows"]), 300.0);
    assert_eq!(folder.read("m.bin"), folder.read("skipped.bin"));
}

#[test]
fn a_code_that_is_otherwise_blank_is_an_input() {
    for code in ["E1", "1", "7"] {
        let error = |row: usize| if is_positive(row) { code } else { "" }.into();
        assert_eq!(
            number(&Folder::with(log("error,x,label", error)).fit("d.csv")["test"]["accuracy"]),
            1.0
        );
    }
}

#[test]
fn a_model_without_names_does_not_guess_at_levels_or_the_label() {
    let folder = Folder::with(log("code,x,label", |row| (1 + row % 2).to_string()));
    folder.fit("d.csv --categorical code");
    folder.bare();
    folder.refuses("predict bare.bin d.csv", &["no names", "index"]);
    folder.write("d.csv", log("y,x,z", |row| u8::from(row * 37 % 19 > 6).to_string()));
    folder.fit("d.csv");
    folder.bare();
    assert_eq!(folder.ok("predict bare.bin d.csv"), folder.ok("predict m.bin d.csv"));
}

#[test]
fn like_keeps_the_arithmetic_and_counts_unknown_levels() {
    let folder = Folder::with(log("mode,x,label", |row| ["a", "b"][row % 2].into()));
    folder.fit("d.csv --arithmetic fixed");
    folder.write("d.csv", log("mode,x,label", |row| ["a", "b", "c"][row % 3].into()));
    let model = folder.json("fit d.csv --like m.bin --out n.bin");
    assert_eq!(
        (&model["arithmetic"], number(&model["data"]["unseen"][0][1])),
        (&"fixed".into(), 100.0)
    );
}
