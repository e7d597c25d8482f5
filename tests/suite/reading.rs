//! Files as people save them.

use std::io::Write;

use crate::support::{Folder, Random, number};

/// A header and 120 rows, with dates, a category, a boolean and blanks.
fn cells() -> Vec<Vec<String>> {
    let mut random = Random::new(4);
    let row = |row: usize| {
        let (temp, load) = (20.0 + 5.0 * random.normal(), 1500.0 + 300.0 * random.normal());
        let label =
            if temp + 3.0 * random.normal() + (row % 3) as f32 > 22.0 { "yes" } else { "no" };
        let temp = if row % 17 == 5 { String::new() } else { format!("{temp:.2}") };
        let mode = ["idle", "run", "pré"][row % 3];
        format!(
            "2024-{:02}-{:02}|{temp}|{load:.1}|{mode}|{}|{label}",
            1 + row / 25,
            1 + row % 25,
            row % 5 < 2
        )
    };
    let lines =
        ["date|temp °C|load|mode|door|label".to_owned()].into_iter().chain((0..120).map(row));
    lines.map(|line| line.split('|').map(String::from).collect()).collect()
}

fn saved(separator: &str, change: impl Fn(usize, &str) -> String) -> String {
    let line = |row: &Vec<String>| {
        row.iter()
            .enumerate()
            .map(|(at, cell)| change(at, cell))
            .collect::<Vec<_>>()
            .join(separator)
            + "\n"
    };
    cells().iter().map(line).collect()
}

fn plain(separator: &str) -> String {
    saved(separator, |_, cell| cell.into())
}

fn dated(spell: fn(&str, &str, &str) -> String) -> String {
    saved(",", |at, cell| {
        if at == 0 && cell != "date" {
            spell(&cell[..4], &cell[5..7], &cell[8..])
        } else {
            cell.into()
        }
    })
}

fn workbook() -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "Notes").unwrap();
    let sheet = book.add_worksheet().write(0, 1, "Rig 4").unwrap();
    for (row, cells) in (2..).zip(cells()) {
        for (column, cell) in (1..).zip(cells).filter(|(_, cell)| !cell.is_empty()) {
            if let Ok(number) = cell.parse::<f64>() {
                sheet.write(row, column, number)
            } else {
                sheet.write(row, column, cell)
            }
            .unwrap();
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn one_table_saved_in_every_ordinary_way_gives_the_same_predictions() {
    let clean = plain(",");
    let (header, body) = clean.split_once('\n').unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(clean.as_bytes()).unwrap();
    let arff = "% log\n@RELATION r\n@attribute date date\n@attribute 'temp °C' \
        real\n@attribute load real\n@attribute mode {idle,run,pré}\n@attribute door \
        {true,false}\n@attribute label {no,yes}\n@data\n";
    let texts = [
        ("tabs", plain("\t")),
        ("decimal commas", saved(";", |_, cell| cell.replace('.', ","))),
        (
            "spaces",
            saved("   ", |_, cell| {
                if cell.is_empty() {
                    "NA".into()
                } else if cell.contains(' ') {
                    format!("'{cell}'")
                } else {
                    cell.into()
                }
            }),
        ),
        ("quotes", saved(",", |_, cell| format!("\"{cell}\""))),
        ("padding", saved(",", |_, cell| format!(" {cell} "))),
        ("upper case", clean.to_uppercase()),
        (
            "thousands",
            saved(",", |at, cell| {
                if at == 2 && cell.len() == 6 {
                    format!("\"{},{}\"", &cell[..1], &cell[1..])
                } else {
                    cell.into()
                }
            }),
        ),
        ("bom and crlf", format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        ("cr", clean.replace('\n', "\r")),
        ("empty rows", clean.replace("yes\n", "yes\n\n,,,,,\n# a comment\n")),
        ("trailing separator", clean.replace('\n', ",\n")),
        ("titles", format!("Pump log, rig 4\nRate,100\n\n{clean}")),
        ("padded title", format!("Pump log,,,,,\n{clean}")),
        ("units", format!("{header}\n,[°C],[N],,,\n{body}")),
        ("commented header", format!("# {clean}")),
        ("repeated header", clean.replace("2024-03-01", &format!("{header}\n2024-03-01"))),
        ("day first", dated(|year, month, day| format!("{day}.{month}.{year}"))),
        ("month first", dated(|year, month, day| format!("{month}/{day}/{year} 1:00 PM"))),
        ("arff", format!("{arff}{}% end\n", body.replace(",,", ",?,"))),
    ];
    let files = [
        ("utf-16", format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("windows-1252", clean.chars().map(|c| c as u8).collect()),
        ("gzip", gzip.finish().unwrap()),
        ("xlsx", workbook()),
    ];
    let reference = Folder::with(&clean);
    reference.fit("d.csv");
    let expected = reference.probabilities("d.csv");
    for (name, bytes) in
        texts.map(|(name, text)| (name, text.into_bytes())).into_iter().chain(files)
    {
        println!("{name}");
        let folder = Folder::with(&bytes);
        folder.fit("d.csv");
        reference.write("other", &bytes);
        assert!(
            folder.probabilities("d.csv") == expected
                && reference.probabilities("other") == expected,
            "{name}"
        );
    }
}

#[test]
fn bad_files_get_the_place_and_a_remedy() {
    let clean = plain(",");
    let edit =
        |row: &str| clean.replacen("2024-01-08", &format!("{row}\n2024-01-08"), 1).into_bytes();
    let shuffled_dates: String = (0..60)
        .map(|row| {
            format!(
                "{}/{}/2024,{},{}\n",
                1 + row * 7 % 12,
                1 + row * 5 % 11,
                row * 37 % 19,
                row % 2
            )
        })
        .collect();
    for (bytes, flags, parts) in [
        (edit("2024-01-07,20"), "", &["line 9", "\"load\"", "complete it"][..]),
        (edit("2024-01-07,1,2,run,true,no,7"), "", &["line 9", "7 columns"]),
        (
            edit("2024-01-07,ERR,2,run,true,no"),
            "",
            &["line 9", "temp °C", "\"ERR\"", "--categorical"],
        ),
        (edit("2024-01-07,1,2,\"run,true,no"), "", &["line 9", "never closed"]),
        (clean.clone().into(), "--target load", &["\"load\"", "measurement"]),
        (clean.clone().into(), "--target lable", &["did you mean \"label\""]),
        (clean.replace("label", "fault").into(), "", &["\"door\", \"fault\"", "--target"]),
        (Vec::new(), "", &["empty"]),
        (b",b,,0\n\xfe\xff".into(), "", &[]),
        (b"x,label\n".into(), "", &["no data rows"]),
        ((0..=255).collect(), "", &["binary"]),
        (b"x\tlabel\n1,234\t0\n2,500\t1\n".into(), "", &["line 2", "--decimal"]),
        (format!("day,x,label\n{shuffled_dates}").into(), "", &["\"day\"", "--dates"]),
        (b"1 3:1\n-1 4000000000:1\n".into(), "", &["line 2", "limit"]),
        (vec![b'a'; 17 << 20], "", &["16 MiB"]),
        ("1,".repeat(70_000).into(), "", &["columns, the limit"]),
    ] {
        Folder::with(bytes)
            .refuses(&format!("fit d.csv --out m.bin {flags}"), &[&["d.csv"], parts].concat());
    }
}

#[test]
fn ids_text_and_constants_are_left_out_and_unlabelled_rows_are_counted() {
    let row = |row: usize| {
        format!(
            "{row},S{},\"line one\nand, {row}\",5,{},{}\n",
            row * 31,
            row * 7 % 13,
            ["a", "b", "c", ""][row % 4]
        )
    };
    let folder = Folder::with(format!(
        "n,serial,note,gain,x,class\n{}",
        (0..60_000).map(row).collect::<String>()
    ));
    let model = folder.fit("d.csv --positive B --model probit --rules off");
    let names: Vec<&str> = model["data"]["left_out"]
        .as_array()
        .unwrap()
        .iter()
        .map(|out| out["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        (names, number(&model["data"]["unlabelled_rows"])),
        (vec!["n", "serial", "note", "gain"], 15_000.0)
    );
    assert_eq!(model["label"]["classes"][0], "not b");
    folder.refuses("fit d.csv --positive b --features note --out m.bin", &["4096 levels"]);
}

#[test]
fn svmlight_gives_what_the_same_table_does() {
    let rows = Random::new(9).bits((40, 0.2), 500, 0.05, |x| x[1] + x[39] > 0.0);
    let pairs = |x: &[f32]| {
        (1..=40).filter(|at| x[at - 1] == 1.0).map(|at| format!(" {at}:1")).collect::<String>()
    };
    let folder = Folder::with(crate::support::csv(&rows));
    folder.write(
        "d.svm",
        rows.iter()
            .map(|(x, label)| format!("{}{} # note\n", ["-1", "+1"][usize::from(*label)], pairs(x)))
            .collect::<String>(),
    );
    let [dense, sparse] = ["d.csv", "d.svm"].map(|file| {
        folder.fit(&format!("{file} --model winnow --rules off"));
        folder.probabilities(file)
    });
    assert_eq!(dense, sparse);
    assert!(folder.ok("predict m.bin d.svm").contains("\n+1,"));
}

#[test]
fn predict_binds_by_name_and_keeps_the_place_of_a_bad_row() {
    let folder = Folder::with(plain(","));
    folder.fit("d.csv");
    let first = folder.ok("predict m.bin d.csv").lines().nth(1).unwrap().to_owned();
    let row = &cells()[1];
    let good = format!("{},x,{},{},{}\n", row[4], row[3], row[2], row[1]);
    folder.write(
        "new.csv",
        format!(
            "Door,extra,MODE,load,temp \
             °C\n{good}0,x,turbo,1,2\n0,x,run,,2\n0,x,run,oops,2\n0,x\n{good}"
        ),
    );
    let output = folder.run("predict m.bin new.csv");
    let lines: Vec<&str> = output.out.lines().collect();
    assert_eq!(
        (output.status, lines[1], &lines[3..]),
        (1, &*first, &[",,", ",,", ",,", &*first][..])
    );
    assert!(
        lines[2] != ",,"
            && ["\"turbo\"", "line 4", "line 5", "line 6"]
                .iter()
                .all(|part| output.err.contains(part)),
        "{}",
        output.err
    );
}
