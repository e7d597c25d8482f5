//! Dates and times, read so that rows can be put in order, and their rate found.

use jiff::civil::Date;

const MONTHS: [&[u8; 3]; 12] = [
    b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec",
];
const OTHER_WORDS: [&[u8]; 18] = [
    b"t", b"z", b"utc", b"gmt", b"am", b"mon", b"tue", b"wed", b"thu", b"fri", b"sat", b"sun",
    b"st", b"nd", b"rd", b"th", b"cet", b"ces",
];

/// Seconds on some clock, if the day comes first, if the month does and if the year does.
/// An impossible reading is NaN.
pub type Instants = [f64; 3];

/// How to read a date such as 01/02/2024. It is the index among [`Instants`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

/// A date, a time of day, or both, in any usual spelling.
pub fn parse(cell: &[u8]) -> Option<Instants> {
    let (mut date, mut date_parts, mut month) = ([(0, 0); 3], 0, None);
    let (mut clock, mut clock_parts, mut fraction) = ([0; 3], 0, 0.0);
    let (mut zone, mut zone_sign, mut half_day) = (0, 0, None);
    let mut at = 0;
    while at < cell.len() {
        let run = |test: fn(&u8) -> bool| cell[at..].iter().take_while(|byte| test(byte)).count();
        let (digits, before) =
            (run(u8::is_ascii_digit), at.checked_sub(1).map_or(b' ', |at| cell[at]));
        if digits > 0 {
            let kept = digits.min(9);
            let value =
                cell[at..at + kept].iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
            let colon_follows = cell.get(at + digits) == Some(&b':');
            match before {
                b'+' | b'-' if clock_parts > 1 && zone_sign == 0 => {
                    zone_sign = if before == b'+' { 1 } else { -1 };
                    zone = if digits > 2 { value / 100 * 60 + value % 100 } else { value * 60 };
                }
                b':' if zone_sign != 0 => zone += value,
                b'.' | b',' | b':' if clock_parts == 3 => {
                    fraction = value as f64 / 10f64.powi(kept as i32)
                }
                _ if (colon_follows || before == b':') && digits <= 2 => {
                    *clock.get_mut(clock_parts)? = value;
                    clock_parts += 1;
                }
                _ if at == 0
                    && digits == 8
                    && matches!(cell.get(8), Some(b'T' | b'_' | b' ' | b'-')) =>
                {
                    (date, date_parts) =
                        ([(value / 10_000, 4), (value / 100 % 100, 2), (value % 100, 2)], 3);
                }
                _ if at == 9 && digits == 6 && date_parts == 3 => {
                    (clock, clock_parts) = ([value / 10_000, value / 100 % 100, value % 100], 3);
                }
                _ if digits <= 4 => {
                    *date.get_mut(date_parts)? = (value, digits);
                    date_parts += 1;
                }
                _ => return None,
            }
            at += digits;
        } else if cell[at].is_ascii_alphabetic() {
            let letters = run(u8::is_ascii_alphabetic);
            let is = |word: &[u8]| cell[at..at + letters.min(3)].eq_ignore_ascii_case(word);
            if is(b"am") || is(b"pm") {
                half_day = Some(i64::from(is(b"pm")));
            } else if let Some(index) = MONTHS.iter().position(|name| is(*name)) {
                month = Some(index as i64 + 1);
            } else if !OTHER_WORDS.iter().any(|word| is(word)) {
                return None;
            }
            at += letters;
        } else if b" -/.,:+[]_".contains(&cell[at]) {
            at += 1;
        } else {
            return None;
        }
    }
    let hour = half_day.map_or(clock[0], |half| clock[0] % 12 + 12 * half);
    let seconds = ((hour * 60 + clock[1] - zone_sign * zone) * 60 + clock[2]) as f64 + fraction;
    let days = match (&date[..date_parts], month) {
        ([], None) if clock_parts > 1 => [0.0; 3],
        // A system log gives no year.
        (&[(day, 1 | 2)], Some(month)) if clock_parts > 1 => {
            [days(2000, month, day) - days(2000, 1, 1); 3]
        }
        (&[(year, 4), (day, _)] | &[(day, _), (year, 2 | 4)], Some(month)) => {
            [days(year, month, day); 3]
        }
        (&[(year, 4), (month, _), (day, _)], None) => [days(year, month, day); 3],
        (&[(a, _), (b, _), (c, digits @ (2 | 4))], None) => {
            let may_lead_with_year = digits == 2 && cell.get(2) == Some(&b'-');
            [
                days(c, b, a),
                days(c, a, b),
                if may_lead_with_year { days(a, b, c) } else { f64::NAN },
            ]
        }
        _ => return None,
    };
    days.iter().any(|days| !days.is_nan()).then(|| days.map(|days| days * 86_400.0 + seconds))
}

/// Whether a clock that shows these seconds is one that starts again: it has no date, or no year.
pub fn lacks_year(seconds: f64) -> bool {
    seconds.abs() < 4e7
}

fn days(year: i64, month: i64, day: i64) -> f64 {
    let year = if year < 100 { year + 2000 } else { year };
    let date = Date::new(year as i16, month.min(99) as i8, day.min(99) as i8);
    date.map_or(f64::NAN, |date| (date.duration_since(Date::ZERO).as_hours() / 24) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        let expected = parse(b"2015-02-14 17:51:00").unwrap()[0];
        for cell in [
            "2015-02-14T17:51:00.000Z",
            "2015-02-14T23:21:00+05:30",
            "2015-02-14 12:51:00-0500",
            "14.02.2015 17:51",
            "2/14/2015 5:51 PM",
            "14 February 2015, 17:51",
            "Sat Feb 14 17:51:00 2015",
            "20150214_175100",
            "15-02-14 17:51",
        ] {
            assert!(parse(cell.as_bytes()).unwrap().contains(&expected), "{cell}");
        }
        for cell in ["1.5", "10-14", "M14860", "may", "1.2.3", "192.168.0.1"] {
            assert_eq!(parse(cell.as_bytes()), None, "{cell}");
        }
    }
}
