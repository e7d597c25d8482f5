//! The files of a fit, read once: their schema, their recordings and their rows.

use anyhow::{Context, Result, bail};
use regex_lite::Regex;
use serde::Serialize;

use super::reading::{Naming, Read, Table};
use super::{
    Cause, ClassesFrom, Files, Groups, Pace, Rate, Spans, Start, Store, classes, groups, rate,
};
use crate::read::time::DateOrder;
use crate::read::{Format, Hints, Layout, Mode, Raw};
use crate::schema::{
    self, Binding, Choices, Clock, Finder, LeftOut, Plan, Schema, Survey, Use, label,
};
use crate::table::Frame;
use crate::text::{listed, quoted};

/// The label's name where files and folders give the classes.
const CLASS_COLUMN: &str = "class";

/// How to read and split the data.
#[derive(Debug, Clone)]
pub struct Intake {
    pub choices: Choices,
    /// An earlier model's, to use in place of an inferred one.
    pub like: Option<Schema>,
    pub classes_from: Option<ClassesFrom>,
    pub group_pattern: Option<Regex>,
    pub rate: Option<f64>,
    pub holdout: f64,
    pub dates: Option<DateOrder>,
    pub memory: usize,
    pub seed: u64,
}

impl Default for Intake {
    fn default() -> Self {
        Self {
            choices: Choices::default(),
            like: None,
            classes_from: None,
            group_pattern: None,
            rate: None,
            holdout: 0.2,
            dates: None,
            memory: 256 << 20,
            seed: 1,
        }
    }
}

/// What the summary says of the files.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Facts {
    pub file: String,
    pub files: usize,
    /// What the folders held that is no data.
    pub passed_over: Vec<String>,
    pub recordings: usize,
    pub rate: Option<Rate>,
    pub rows: usize,
    pub title_lines: usize,
    pub left_out: Vec<LeftOut>,
    pub missing: Vec<(String, u64)>,
    /// With `--like`, each input that has levels which the earlier model lacks, and in how many
    /// rows.
    pub unseen: Vec<(String, u64)>,
}

pub struct Log {
    pub facts: Facts,
    pub binding: Binding,
    pub store: Store,
    pub starts: Vec<Start>,
    pub groups: Option<Groups>,
    pub clock: Option<Clock>,
    /// Any file whose clock runs backwards, by name.
    backwards: Option<(String, Pace)>,
}

impl Log {
    pub fn read(files: &Files, hints: &Hints, intake: &Intake) -> Result<Self> {
        let reader = files.open(hints)?;
        let name = if files.are_several() { files.name.clone() } else { reader.name.clone() };
        let first = reader.layout.clone();
        let choices = choices(&first, intake, files.are_several());
        let mut plan =
            Plan::new(&first, &choices, files.are_several()).context(reader.name.clone())?;
        let naming = naming(files, intake, &plan);
        let mut layout = first.clone();
        if naming.as_ref().is_some_and(|naming| naming.column == first.names.len()) {
            layout.names.push(CLASS_COLUMN.into());
            plan.modes.push(Mode::Word);
            plan.uses.push(Use::Open);
        }
        let table =
            Table { files, layout: &first, plan: &plan, naming: naming.as_ref(), intake, hints };
        let Read { survey, store, starts, cutter } = table.read(reader)?;
        let rate = match &plan.clock {
            Some(clock) => rate::of_files(&cutter.paces, clock, &files.sources)?,
            None => None,
        };
        let given_rate = intake.rate.map(|hertz| Rate { hertz, source: "by --rate".into() });
        let assemble = || {
            if survey.rows == 0 {
                bail!("there are no data rows below the header");
            }
            let column = label_column(&first, files, intake, &mut plan, &survey)?;
            let by_column = groups::by_column(&first.names, &mut plan, &survey, &store, column)?;
            let groups = match &intake.group_pattern {
                Some(pattern) => Some(groups::by_pattern(pattern, files, &starts)?),
                None => by_column,
            };
            let source = schema::Surveyed {
                layout: &layout,
                plan: &plan,
                survey: &survey,
                choices: &choices,
            };
            let inferred =
                source.infer(column, column == first.names.len(), intake.like.as_ref(), hints)?;
            let facts = Facts {
                file: name.clone(),
                files: files.sources.len(),
                passed_over: files.strays.clone(),
                recordings: starts.iter().filter(|start| start.cause != Cause::Gap).count(),
                rate: given_rate.or(rate),
                rows: survey.rows,
                title_lines: first.title_lines,
                left_out: inferred.left_out,
                missing: inferred.missing,
                unseen: inferred.unseen,
            };
            let binding =
                Binding::to_columns(inferred.schema, inferred.columns, column, first.format)?;
            let backwards = cutter.paces.into_iter().find(|(_, pace)| pace.is_newest_first());
            let backwards = backwards.map(|(file, pace)| (files.sources[file].name.clone(), pace));
            Ok(Self { facts, binding, store, starts, groups, clock: plan.clock.take(), backwards })
        };
        assemble().context(name.clone())
    }

    pub fn schema(&self) -> &Schema {
        &self.binding.schema
    }

    /// Refuses rows that are not one stream after another, each in the order of time.
    pub fn check_order(&self) -> Result<()> {
        if let Some(((file, pace), clock)) = self.backwards.as_ref().zip(self.clock.as_ref()) {
            rate::check_direction(pace, clock, file)?;
        }
        match &self.groups {
            Some(Groups { by, spans }) if spans.are_interleaved(self.facts.rows) => bail!(
                "the rows take turns by {0}, but windows, smoothing and alarms follow one stream \
                 at a time; sort the rows by {0}, and then by time",
                quoted(by)
            ),
            _ => Ok(()),
        }
    }

    /// The recordings, with an id each.
    pub fn recordings(&self, cut_at_gaps: bool) -> Spans {
        let starts = self.starts.iter().filter(|start| cut_at_gaps || start.cause != Cause::Gap);
        let starts: Vec<(usize, u32)> =
            starts.zip(0..).map(|(start, id)| (start.row, id)).collect();
        Spans { ids: starts.len(), starts }
    }

    /// Each class's count of rows, and of the recordings that have some.
    pub fn class_sizes(&self) -> Result<(Vec<usize>, Vec<usize>)> {
        let (mut rows, mut recordings, mut last_seen) = ([0; 256], [0; 256], [0; 256]);
        let starts = self.recordings(false).starts;
        let (mut row, mut begun) = (0, 0);
        self.store.fold(
            |raw| self.binding.labels(raw).classes,
            |classes| {
                for class in classes.into_iter().map(usize::from) {
                    begun += usize::from(starts.get(begun).is_some_and(|start| start.0 == row));
                    rows[class] += 1;
                    recordings[class] +=
                        usize::from(std::mem::replace(&mut last_seen[class], begun) != begun);
                    row += 1;
                }
            },
        )?;
        let count = self.schema().target.classes.len();
        Ok((rows[..count].into(), recordings[..count].into()))
    }

    /// A header and the first rows, as they were understood.
    pub fn first_rows(&self) -> Result<Vec<Vec<String>>> {
        const SHOWN_INPUTS: usize = 50;
        const SHOWN_ROWS: usize = 3;
        let Schema { target, inputs, .. } = self.schema();
        let read = |raw: &Raw| {
            (self.binding.labels(raw).classes, self.binding.readings(raw.clone()).frame)
        };
        let (classes, frame) = self.store.with(0, read)?;
        let inputs = || inputs.iter().take(SHOWN_INPUTS);
        let spelt = |row: usize| {
            let class =
                target.classes.get(usize::from(classes[row])).map_or("(blank)", String::as_str);
            let readings =
                inputs().zip(frame.row(row)).map(|(input, reading)| input.spell(reading));
            readings.chain([class.into()]).collect()
        };
        let header = inputs().map(|input| &input.name).chain([&target.column]).cloned().collect();
        Ok([header].into_iter().chain((0..frame.rows.min(SHOWN_ROWS)).map(spelt)).collect())
    }

    /// Every row's class.
    pub fn classes(&self) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        self.store.fold(|raw| self.binding.labels(raw).classes, |classes| all.extend(classes))?;
        Ok(all)
    }

    /// The same as runs, with the class for their id.
    pub fn label_runs(&self) -> Result<Spans> {
        let (mut starts, mut row) = (Vec::<(usize, u32)>::new(), 0);
        let add = |classes: Vec<u8>| {
            for run in classes.chunk_by(|a, b| a == b) {
                let is_new = starts.last().is_none_or(|last| last.1 != u32::from(run[0]));
                starts.extend(is_new.then_some((row, run[0].into())));
                row += run.len();
            }
        };
        self.store.fold(|raw| self.binding.labels(raw).classes, add)?;
        Ok(Spans { starts, ids: 256 })
    }

    /// Calls `visit` with each block's first row and its readings, in order.
    pub fn each_frame(&self, mut visit: impl FnMut(usize, &Frame)) -> Result<()> {
        for index in 0..self.store.len() {
            visit(
                self.store.starts[index],
                &self.store.with(index, |raw| self.binding.frame(raw.clone()))??,
            );
        }
        Ok(())
    }
}

/// The flags, with what an earlier model settles.
fn choices(layout: &Layout, intake: &Intake, several_files: bool) -> Choices {
    let mut choices = intake.choices.clone();
    if several_files && layout.format != Format::Svmlight {
        // Another file may have a column that the first lacks.
        let present = Finder::new(&layout.names).find_present(&choices.ignore);
        choices.ignore = present.into_iter().map(|at| layout.names[at].clone()).collect();
    }
    let Some(Schema { target, inputs, .. }) = &intake.like else { return choices };
    if layout.format != Format::Svmlight {
        choices.features = inputs.iter().map(|input| input.name.clone()).collect();
        let categories = inputs.iter().filter(|input| !input.kind.levels().is_empty());
        choices.categorical = categories.map(|input| input.name.clone()).collect();
    }
    if !target.from_names {
        choices.target.get_or_insert(target.column.clone());
    }
    if let Some(class) = target.blank {
        choices.unlabelled.get_or_insert(target.values_of(class)[0].into());
    }
    match target.form {
        schema::Form::YesNo => _ = choices.positive.get_or_insert(target.values_of(1).join(",")),
        schema::Form::Named => {}
        schema::Form::Anomaly => {
            choices.anomaly = true;
            let normal = target.against_rest.then(|| target.values_of(0).join(","));
            choices.normal = choices.normal.or(normal);
        }
    }
    choices
}

/// What the files' names say of their classes, if that may be needed.
fn naming(files: &Files, intake: &Intake, plan: &Plan) -> Option<Naming> {
    let all_given = files.given.iter().all(Option::is_some);
    let earlier = intake.like.as_ref().map(|like| &like.target);
    let by_names = all_given
        || intake.classes_from.is_some()
        || earlier.is_some_and(|target| target.from_names);
    let anomaly = intake.choices.anomaly
        || earlier.is_some_and(|target| target.form == schema::Form::Anomaly);
    let has_normal =
        intake.choices.normal.is_some() || earlier.is_some_and(|target| target.against_rest);
    let classes = match plan.target.filter(|_| !by_names && !plan.target_may_be_axis) {
        Some(column) => return Some(Naming { column, classes: files.given.clone() }),
        None if anomaly && !has_normal && !all_given => vec!["normal".into(); files.given.len()],
        None if files.are_several() || by_names => classes::for_fit(files, intake.classes_from),
        None => return None,
    };
    Some(Naming { column: plan.modes.len(), classes: classes.into_iter().map(Some).collect() })
}

/// Settles the label, now that every row has been seen. It is past the files' own columns where
/// their names give the classes.
fn label_column(
    first: &Layout,
    files: &Files,
    intake: &Intake,
    plan: &mut Plan,
    survey: &Survey,
) -> Result<usize> {
    let width = first.names.len();
    let is_axis =
        |&column: &usize| plan.target_may_be_axis && label::count_values(survey, column) > 2;
    let named = plan.target.filter(|column| !is_axis(column));
    if plan.modes.len() == width {
        return named.map_or_else(|| label::guess(&first.names, survey), Ok);
    }
    let is_told = intake.classes_from.is_some()
        || intake.like.is_some()
        || files.given.iter().any(Option::is_some);
    match named {
        Some(column) if !is_told && label::count_values(survey, column) == 2 => {
            plan.modes[width] = Mode::Skip;
            return Ok(column);
        }
        Some(column) if !plan.target_may_be_axis => plan.uses[column] = Use::Out("label"),
        _ => {}
    }
    let mut rivals = label::two_valued(survey, width);
    rivals.retain(|&column| plan.uses[column] != Use::Wanted && plan.group != Some(column));
    let needs_classes = !intake.choices.anomaly || intake.choices.normal.is_some();
    if !is_told && needs_classes && !rivals.is_empty() {
        bail!(
            "the label could be column {}, or the files' folders or names; \
             say which with --target, or with --classes-from folders or --classes-from names",
            listed(rivals.iter().map(|&column| quoted(&first.names[column])), 8)
        );
    }
    Ok(width)
}
