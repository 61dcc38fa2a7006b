//! A quick way to read 32-bit numbers, which are most of the text of a large level.
//!
//! It does serde_json's arithmetic, so the result is the same, but it takes eight digits in one step
//! and tests for overflow only once.

/// A `u64` holds any number with this many digits.
const MOST_DIGITS: usize = 19;

/// An `f64` would round a longer whole number, which serde_json rounds only to an `f32`.
const MOST_WHOLE_DIGITS: usize = 15;

const POWERS_OF_TEN: [f64; MOST_DIGITS + 1] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19,
];

/// Reads a number such as `-12.375` from the start of `text`, and returns it with its length.
///
/// It gives `None` for a mistake, an exponent or too many digits, which are left to serde_json.
#[inline]
pub fn decimal(text: &[u8]) -> Option<(f32, usize)> {
    let is_negative = *text.first()? == b'-';
    let start = usize::from(is_negative);
    let mut significand = 0;
    let whole_digits = append_digits(&mut significand, &text[start..]);
    if !(1..=MOST_WHOLE_DIGITS).contains(&whole_digits) {
        return None;
    }
    // JSON allows no zero in front of other digits. Unlike `&&`, `&` needs no second branch.
    if (whole_digits > 1) & (text[start] == b'0') {
        return None;
    }
    // The zero of `0.5` takes no room in the significand.
    let significant_digits = if significand == 0 { 0 } else { whole_digits };
    let (mut end, mut places) = (start + whole_digits, 0);
    if text.get(end) == Some(&b'.') {
        places = append_eight_digits(&mut significand, &text[end + 1..]);
        places += append_digits(&mut significand, &text[end + 1 + places..]);
        end += 1 + places;
    }
    if text[end - 1] == b'.'
        || matches!(text.get(end), Some(b'e' | b'E'))
        || significant_digits + places > MOST_DIGITS
    {
        return None;
    }
    let size = (significand as f64 / POWERS_OF_TEN[places]) as f32;
    // Half of the numbers are negative, so a branch here would often be mispredicted.
    Some((std::hint::select_unpredictable(is_negative, -size, size), end))
}

/// Appends the digits at the start of `text` to `number`, and returns how many there were.
#[inline]
fn append_digits(number: &mut u64, text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(digit @ 0..=9) = text.get(count).map(|byte| byte.wrapping_sub(b'0')) {
        *number = number.wrapping_mul(10).wrapping_add(digit.into());
        count += 1;
    }
    count
}

/// As [`append_digits`], for exactly eight digits or none. Most of Blender's numbers have more.
#[inline]
fn append_eight_digits(number: &mut u64, text: &[u8]) -> usize {
    const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);
    let Some(&bytes) = text.first_chunk() else { return 0 };
    // A digit becomes its value here, and any other byte becomes 10 or more.
    let ones = u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0'));
    if (ones | ones.wrapping_add(EACH_BYTE * (0x80 - 10))) & (EACH_BYTE * 0x80) != 0 {
        return 0;
    }
    // Each step joins neighbours: digits to pairs, pairs to fours, and the two fours.
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let eight = (fours * 10_000 + (fours >> 32)) & 0xffff_ffff;
    *number = number.wrapping_mul(100_000_000).wrapping_add(eight);
    8
}

#[cfg(test)]
mod tests {
    use super::decimal;

    /// Blender writes each `f32` as the shortest text of its `f64`. Other tools write fewer digits.
    #[test]
    fn it_reads_what_serde_json_reads() {
        let mut read = 0;
        for bits in (0x3800_0000..0x5800_0000).step_by(26_843) {
            let exact = f32::from_bits(bits);
            let wide = f64::from(exact);
            for text in
                [format!("{wide}"), format!("-{wide}"), format!("{exact}"), format!("{wide:.22}")]
            {
                let Some((number, length)) = decimal(format!("{text},1").as_bytes()) else {
                    continue;
                };
                assert_eq!((number, length), (serde_json::from_str(&text).unwrap(), text.len()));
                assert_eq!(number.abs(), exact, "{text}");
                read += 1;
            }
        }
        assert!(read > 50_000, "only {read} were read");
    }
}
