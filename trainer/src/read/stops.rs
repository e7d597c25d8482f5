//! Finds the separators in a line, 64 bytes at a time.

use wide::u8x16;

use crate::table::list_ones;

pub struct Stops {
    bytes: [u8; 2],
    found: Vec<u32>,
}

impl Stops {
    pub fn new(separator: u8, newline: u8) -> Self {
        Self { bytes: [separator, newline], found: Vec::new() }
    }

    /// The positions of the separators from `start` on, and last that of the line's end.
    /// `text` must be a padded chunk.
    pub fn in_line(&mut self, text: &[u8], start: usize) -> &[u32] {
        let count = find(text, start, self.bytes, &mut self.found);
        &self.found[..count]
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn find(text: &[u8], mut start: usize, wanted: [u8; 2], found: &mut Vec<u32>) -> usize {
    let mut count = 0;
    loop {
        if found.len() < count + 64 {
            found.resize(2 * count + 64, 0);
        }
        let (mut stops, mut newlines) = (0, 0);
        for (index, &bytes) in text[start..start + 64].as_chunks::<16>().0.iter().enumerate() {
            let matching =
                |byte| u64::from(u8x16::from_array(bytes).simd_eq(u8x16::splat(byte)).to_bitmask());
            stops |= matching(wanted[0]) << (16 * index);
            newlines |= matching(wanted[1]) << (16 * index);
        }
        stops = (stops | newlines) & (newlines ^ newlines.wrapping_sub(1));
        count += list_ones(stops, start as u32, &mut found[count..]);
        if newlines != 0 {
            return count;
        }
        start += 64;
    }
}
