//! What the readers' targets share.

use trainer::dataset::Dataset;
use trainer::evaluate::{Feed, Needs};
use trainer::model::{Draft, Notes, Precision, Saved, round, wire};
use trainer::read::{Hints, Source};
use trainer::recording::{Files, Intake, Log};
use trainer::schema::{Form, Schema};

/// A model with no terms, of the first two classes.
fn model_of(schema: &Schema) -> Saved {
    let mut schema = schema.clone();
    schema.target.form = Form::YesNo;
    schema.target.classes.truncate(2);
    schema.target.members.retain(|&(_, class)| class < 2);
    let draft = Draft::probit(Vec::new(), &[0.0], Precision::Compact);
    let bare = wire::emit(&round(&draft, &schema, Default::default()).unwrap()).unwrap();
    let notes = Notes::new(schema);
    Saved::all(&wire::with_notes(&bare, &notes).unwrap()).unwrap().remove(0)
}

/// Reads a file as `fit` does and, if that gives a schema, as `eval` does.
pub fn read(file: Vec<u8>) {
    read_all(vec![file]);
}

/// The same for a file of each class.
pub fn read_all(contents: Vec<Vec<u8>>) {
    let source = |(bytes, name): (Vec<u8>, char)| Source::bytes(&name.to_string(), bytes);
    let given = vec![None; contents.len()];
    let sources = contents.into_iter().zip('a'..).map(source).collect();
    let files = Files { name: "fuzz".into(), sources, given, strays: Vec::new() };
    let (hints, intake) = (Hints::default(), Intake::default());
    let log = Log::read(&files, &hints, &intake);
    let Ok(data) = log.and_then(|log| Dataset::of_rows(log, &intake, true, false)) else { return };
    data.sample(100, 10_000, 1).unwrap().deal(4);
    let needs = Needs { labels: true, unlabelled: None };
    if let Ok(feed) = Feed::new(&files, &hints, &model_of(&data.schema), &needs) {
        let _ = feed.each(|_| (), |_, ()| Ok(()));
    }
}
