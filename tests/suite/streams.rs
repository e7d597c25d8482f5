//! Windows of samples.

use infer_core::{ClassModel, InputError, LoadError, Model, Stream};

use crate::support::{Folder, Random, number, text};

const GESTURES: &str = "@data/gestures";
const FIXED_WINDOW: &str = "@data/gestures --window 40 --hop 10 --model probit";

fn samples(take: &str) -> Vec<[i16; 3]> {
    let sample = |line: &str| {
        let cells: Vec<i16> = line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
        cells.try_into().unwrap()
    };
    text(&format!("data/gestures/{take}.csv")).lines().skip(1).map(sample).collect()
}

#[test]
fn a_folder_of_recordings_is_all_that_a_fit_needs() {
    let folder = Folder::new();
    let model = folder.fit(&format!("{GESTURES} --report r.html"));
    assert!(
        number(&model["test"]["accuracy"]) > 0.95 && number(&model["window"]) >= 16.0,
        "{model}"
    );
    assert_eq!((number(&model["rate"]), &model["data"]["holdout"]), (50.0, &"recordings".into()));
    assert!(folder.ok("inspect m.bin").contains(", energy near "));
    assert!(String::from_utf8(folder.read("r.html")).unwrap().contains("Test recordings"));
    let by_rows = folder.fit(&format!("{GESTURES} --window off"));
    assert!(by_rows["window"].is_null() && number(&by_rows["test"]["accuracy"]) < 0.9);
}

#[test]
fn the_device_gives_predicts_verdicts_however_the_samples_come() {
    let folder = Folder::new();
    let fingerprint = number(&folder.fit(FIXED_WINDOW)["fingerprint"]) as u32;
    let (bytes, take) = (folder.bare(), samples("wave/01"));
    let printed = folder.ok("predict m.bin @data/gestures/wave/01.csv");
    let cells = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        (cells[1].parse::<usize>().unwrap(), cells[3].parse::<f32>().unwrap())
    };
    let (rows, scores): (Vec<_>, Vec<_>) = printed.lines().skip(1).map(cells).unzip();
    assert!(printed.starts_with("file,row,class,") && rows.into_iter().eq((40..=250).step_by(10)));

    let mut stream = Stream::<ClassModel>::accept(&bytes, fingerprint).unwrap();
    let mut found = Vec::new();
    take.chunks(32)
        .for_each(|fifo| stream.push_all(fifo, |verdict| found.push(verdict.score())).unwrap());
    assert_eq!((&found, stream.reasons::<2>().len()), (&scores, 2));

    stream.reset();
    let with_bad_ones = |sample: &[i16; 3]| {
        assert_eq!(
            stream.push_readings(&[1.0, f32::NAN, 1.0]),
            Err(InputError::Missing { input: 1 })
        );
        assert_eq!(
            stream.push_readings(&[1.0, 1.0, f32::INFINITY]),
            Err(InputError::OutOfRange { input: 2 })
        );
        stream.push_row(sample.map(i32::from).as_slice()).unwrap().map(|verdict| verdict.score())
    };
    assert_eq!(take.iter().filter_map(with_bad_ones).collect::<Vec<_>>(), scores);
}

#[test]
fn a_short_take_is_one_window_with_its_last_sample_repeated() {
    let folder = Folder::new();
    folder.fit(FIXED_WINDOW);
    let (bytes, take) = (folder.bare(), samples("shake/02"));
    let mut stream = Stream::<ClassModel>::load(&bytes).unwrap();
    assert!(take[..25].iter().all(|sample| stream.push_i16(sample) == Ok(None)));
    let finished = stream.finish().unwrap();
    let padded = take[..25].iter().chain([&take[24]; 15]);
    assert_eq!(padded.map(|sample| stream.push_i16(sample).unwrap()).last(), Some(finished));
    assert!(finished.is_some() && stream.finish() == Ok(None));
}

/// No counter grows, so a stream that repeats itself can run for ever.
#[test]
fn saturated_samples_bring_the_state_back_to_where_it_was() {
    let folder = Folder::new();
    folder.fit(FIXED_WINDOW);
    let (bytes, mut words) = (folder.bare(), [0; 512]);
    let (stages, model) = infer_core::Stages::load::<ClassModel>(&bytes, None, &mut words).unwrap();
    let mut seen = std::collections::HashSet::new();
    let has_repeated = (0..200_000).any(|_| {
        for at in 0..40 {
            let reading = if at / 4 % 2 == 0 { i16::MAX } else { i16::MIN };
            stages.push(&model, &mut words, [reading; 3].as_slice()).unwrap();
        }
        assert!(
            words[2..usize::from(stages.parts().0.unwrap().frame().slots)]
                .iter()
                .all(|word| word.abs() < 1 << 24)
        );
        !seen.insert(words[..stages.words()].to_vec())
    });
    assert!(has_repeated);
}

#[test]
fn caps_hold_and_a_state_that_does_not_fit_is_refused() {
    let folder = Folder::new();
    let model = folder.fit(&format!("{FIXED_WINDOW} --max-ram 100 --max-bytes 300"));
    assert!(number(&model["ram_bytes"]) <= 100.0 && folder.bare().len() <= 300);
    let (bytes, needed) = (folder.bare(), number(&model["ram_bytes"]) as u32 / 4);
    assert_eq!(Stream::<ClassModel, 8>::load(&bytes).err(), Some(LoadError::TooLarge { needed }));
    assert_eq!(<ClassModel>::load(&bytes).err(), Some(LoadError::WrongType));

    let update = folder.json(&format!("fit {GESTURES} --like m.bin --seed 2 --out n.bin"));
    assert!(number(&update["ram_bytes"]) <= number(&model["ram_bytes"]));
    assert_eq!(
        [&update["fingerprint"], &update["window"]],
        [&model["fingerprint"], &model["window"]]
    );
    for flag in ["--max-ram", "--max-bytes", "--max-instructions"] {
        folder.refuses(&format!("fit {FIXED_WINDOW} {flag} 9 --out n.bin"), &[flag, "too small"]);
    }
    folder.fit(&format!("{FIXED_WINDOW} --positive shake"));
    assert_eq!(Model::load(&folder.bare()).err(), Some(LoadError::WrongType));
}

#[test]
fn a_gap_ends_a_recording_and_another_rate_is_refused() {
    let folder = Folder::new();
    folder.fit(FIXED_WINDOW);
    let log = |time: fn(usize) -> usize| {
        let line = |(at, [x, y, z]): (usize, [i16; 3])| format!("{},{x},{y},{z}\n", time(at));
        format!(
            "millis,ax,ay,az\n{}",
            samples("idle/01").into_iter().take(105).enumerate().map(line).collect::<String>()
        )
    };
    folder.write("gap.csv", log(|at| 20 * at + if at < 55 { 0 } else { 5000 }));
    let printed = folder.ok("predict m.bin gap.csv");
    assert!(
        printed
            .lines()
            .skip(1)
            .map(|line| line.split(',').nth(1).unwrap())
            .eq(["40", "50", "95", "105"])
    );
    folder.write("fast.csv", log(|at| 10 * at));
    folder.refuses("predict m.bin fast.csv", &["100 Hz", "50 Hz"]);
}

/// Takes of a swing along x and along y, and of a third class with `short` samples.
fn takes(short: usize, clock: &str) -> Folder {
    let (folder, mut random) = (Folder::new(), Random::new(1));
    for (class, length) in [(0, 300), (1, 300), (2, short)] {
        for take in 0..5 {
            let mut line = |at: usize| {
                let swing = |axis| if axis == class { 3.0 * (at as f32 / 3.0).sin() } else { 0.0 };
                let time = 9000 * (5 * class + take) + 20 * at;
                format!("{time},{},{}\n", swing(0) + random.normal(), swing(1) + random.normal())
            };
            let lines: String = (0..length).map(&mut line).collect();
            folder.write(&format!("d/k{class}/{take}.csv"), format!("{clock},a,b\n{lines}"));
        }
    }
    folder
}

#[test]
fn one_class_of_short_takes_does_not_force_a_tiny_window() {
    let model = takes(25, "millis").fit("d");
    assert!(number(&model["window"]) >= 16.0, "{}", model["window"]);
}

#[test]
fn a_recordings_clock_is_no_channel_whatever_its_name() {
    for clock in ["Zeit", "stamp2"] {
        let model = takes(300, clock).fit("d --window 32");
        assert_eq!(model["inputs"].as_array().unwrap().len(), 2, "{clock}");
    }
}
