//! JSON Lines, and Edge Impulse's recordings, as CSV.

use std::fmt;
use std::io::Write;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

const FORMS: &str = "give a flat object on each line (JSON Lines), Edge Impulse's form, or CSV";

/// An object's members in their order, with each value as it is spelt.
struct Members<'a>(Vec<(std::borrow::Cow<'a, str>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);
        struct InOrder;

        impl<'a> Visitor<'a> for InOrder {
            type Value = Members<'a>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Members<'a>, M::Error> {
                let mut members = Vec::with_capacity(16);
                while let Some((Key(key), value)) = map.next_entry()? {
                    members.push((key, value));
                }
                Ok(Members(members))
            }
        }
        deserializer.deserialize_map(InOrder)
    }
}

fn flat_object(line: &[u8]) -> Option<Members<'_>> {
    let members: Members = serde_json::from_slice(line).ok()?;
    members.0.iter().all(|(_, value)| !value.get().starts_with(['{', '['])).then_some(members)
}

/// Whether text that starts so is JSON, and not a table.
pub fn starts(text: &[u8]) -> bool {
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'['))
    )
}

pub fn is_row(line: &[u8]) -> bool {
    flat_object(line).is_some()
}

/// The keys of these lines, in the order of their first use, if most are flat objects.
pub fn keys(lines: &[&[u8]]) -> Option<Vec<String>> {
    let objects: Vec<Members> = lines.iter().filter_map(|line| flat_object(line)).collect();
    let mut seen = foldhash::HashSet::default();
    let all = objects.iter().flat_map(|object| &object.0).map(|(key, _)| key);
    let keys: Vec<String> = all.filter(|&key| seen.insert(key)).map(ToString::to_string).collect();
    (objects.len() * 2 > lines.len() && !keys.is_empty()).then_some(keys)
}

/// Writes the line's value for each key, with a blank where it has none. `None` for another line.
pub fn write_row(line: &[u8], keys: &[String], out: &mut Vec<u8>) -> Option<()> {
    let Members(members) = flat_object(line)?;
    for (at, key) in keys.iter().enumerate() {
        let in_place = members.get(at).filter(|member| member.0 == *key);
        let member = in_place.or_else(|| members.iter().find(|member| member.0 == *key));
        out.extend((at > 0).then_some(b','));
        match member.map_or("", |member| member.1.get()) {
            escaped if escaped.contains('\\') => {
                write_text(&serde_json::from_str::<String>(escaped).unwrap_or_default(), out)
            }
            plain => out.extend_from_slice(plain.as_bytes()),
        }
    }
    Some(())
}

/// Writes one quoted cell that holds no line break.
pub fn write_text(text: &str, out: &mut Vec<u8>) {
    out.extend(crate::text::csv_cell(&text.replace(char::is_control, " ")).as_bytes());
}

#[derive(Deserialize)]
struct Impulse {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    interval_ms: f64,
    sensors: Vec<Sensor>,
    values: Box<RawValue>,
}

#[derive(Deserialize)]
struct Sensor {
    name: String,
}

/// A recording in Edge Impulse's data acquisition format, with a column for its clock.
pub fn recording_to_csv(file: &[u8]) -> Result<Vec<u8>> {
    let Payload { interval_ms, sensors, values } = match serde_json::from_slice::<Impulse>(file) {
        Ok(impulse) => impulse.payload,
        Err(error) if memchr::memmem::find(file, b"\"interval_ms\"").is_some() => {
            bail!("this Edge Impulse JSON is damaged or cut short ({error})")
        }
        Err(_) if file.trim_ascii_start().starts_with(b"[") => {
            bail!("this is a JSON array; {FORMS}")
        }
        Err(_) => bail!("this JSON is nested, or spread over several lines; {FORMS}"),
    };
    let mut csv = b"timestamp_ms".to_vec();
    for sensor in &sensors {
        csv.push(b',');
        write_text(&sensor.name, &mut csv);
    }
    let Ok(samples) = serde_json::from_str::<Vec<&RawValue>>(values.get()) else {
        bail!("the values of this Edge Impulse JSON are not a list");
    };
    for (at, sample) in samples.iter().enumerate() {
        // With one sensor, a sample may be a bare number.
        let readings = serde_json::from_str::<Vec<&RawValue>>(sample.get()).unwrap_or(vec![sample]);
        let is_flat = readings.iter().all(|reading| !reading.get().starts_with(['{', '[', '"']));
        ensure!(
            is_flat && readings.len() == sensors.len(),
            "sample {} of this Edge Impulse JSON is not one number for each sensor",
            at + 1
        );
        write!(csv, "\n{}", at as f64 * interval_ms)?;
        readings.iter().try_for_each(|reading| write!(csv, ",{}", reading.get()))?;
    }
    Ok(csv)
}
