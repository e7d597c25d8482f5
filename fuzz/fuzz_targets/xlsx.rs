//! Any bytes as the sheet, strings and styles of a workbook, which a zero byte separates. They
//! are zipped here, so that checksums do not hide the parser.

#![no_main]

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

const FIXED: [(&str, &str); 3] = [
    (
        "_rels/.rels",
        r#"<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#,
    ),
    (
        "xl/workbook.xml",
        r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="s" r:id="a"/></sheets></workbook>"#,
    ),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/s.xml"/></Relationships>"#,
    ),
];
const FUZZED: [&str; 3] = ["xl/worksheets/s.xml", "xl/sharedStrings.xml", "xl/styles.xml"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut book = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let fixed = FIXED.map(|(name, text)| (name, text.as_bytes()));
    for (name, part) in fixed.into_iter().chain(FUZZED.into_iter().zip(bytes.split(|&b| b == 0))) {
        book.start_file(name, stored).unwrap();
        book.write_all(part).unwrap();
    }
    fuzz::read(book.finish().unwrap().into_inner());
    fuzz::read([b"PK\x03\x04", bytes].concat());
});
