//! What the readers' targets share.

use std::io::Cursor;

use trainer::dataset::{Dataset, Intake};
use trainer::evaluate::Stream;
use trainer::read::{Hints, Reader};

/// Reads a file as `fit` does and, if that gives a schema, as `eval` does.
pub fn read(file: Vec<u8>) {
    let open = || Reader::new("fuzz", Cursor::new(file.clone()), &Hints::default());
    let intake = Intake {
        choices: Default::default(),
        inputs: None,
        holdout: 0.2,
        dates: None,
        memory: 1 << 30,
        seed: 1,
    };
    let Ok(data) = open().and_then(|reader| Dataset::read(reader, &intake)) else { return };
    data.described().unwrap();
    data.sample(100, 10_000, 1).unwrap();
    if let Ok(stream) = Stream::new(open().unwrap(), data.schema(), true, true) {
        let _ = stream.each(|_| (), |_, ()| Ok(()));
    }
}
