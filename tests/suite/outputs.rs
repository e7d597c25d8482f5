//! What the commands may replace, and what `predict` prints for each row.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Folder, text};

fn fitted() -> Folder {
    let folder = Folder::with(text("data/captures/ab.csv"));
    folder.fit("d.csv --learnable");
    folder
}

#[test]
fn a_file_that_trainer_did_not_write_is_replaced_only_by_force() {
    let folder = fitted();
    for command in [
        "fit d.csv --out",
        "fit d.csv --out n.bin --report",
        "eval m.bin d.csv --report",
        "export m.bin --rust",
        "export m.bin --c",
        "learn m.bin d.csv --out",
    ] {
        folder.write("notes", "a day's work");
        folder.refuses(&format!("{command} notes"), &["--force"]);
        assert_eq!(folder.read("notes"), b"a day's work");
        folder.ok(&format!("{command} notes --force"));
        folder.ok(&format!("{command} notes"));
        folder.write("notes", "");
        folder.ok(&format!("{command} notes"));
    }
}

#[test]
fn a_model_that_is_read_is_never_replaced() {
    let folder = fitted();
    for command in ["learn m.bin d.csv", "fit d.csv --like m.bin"] {
        folder.refuses(&format!("{command} --out ./m.bin --force"), &["also an input"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn if_one_output_cannot_be_written_none_is_replaced() {
    let folder = fitted();
    let before = folder.read("m.bin");
    for report in ["/proc/r.html", "/dev/full"] {
        folder.refuses(&format!("fit d.csv --out m.bin --report {report}"), &["cannot write"]);
        assert_eq!(folder.read("m.bin"), before);
    }
}

#[test]
fn every_data_row_has_a_line() {
    let folder = fitted();
    let empties = |file: &str| {
        let output = folder.run(&format!("predict m.bin {file}"));
        (output.out.lines().skip(1).map(|line| line == ",,").collect::<Vec<_>>(), output.status)
    };
    assert_eq!(empties("@data/captures/blank_row.csv"), (vec![false, true, false], 0));
    assert_eq!(empties("@data/captures/first_row_bad.csv"), (vec![true, false, false], 1));
    folder.write("end.csv", "a,b\n1,2\n\n3,4\n,\n,\n");
    assert_eq!(empties("end.csv"), (vec![false, false], 0));
}

#[test]
fn a_live_pipe_is_answered_line_by_line() {
    let folder = fitted();
    let mut command = folder.command("predict m.bin -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().skip(1);
    writeln!(input, "a,b").unwrap();
    for (row, class) in [("-2,0", '0'), ("2,0", '1'), ("-3,0", '0')] {
        writeln!(input, "{row}").unwrap();
        assert!(lines.next().unwrap().unwrap().starts_with(class));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
