//! A quick way to read 32-bit numbers, which are most of the text of a large level.
//!
//! It does serde_json's arithmetic, so the result is the same, but it tests for overflow once in a
//! number, not at each digit. That also makes it quicker than `str::parse`.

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
pub(crate) fn decimal(text: &[u8]) -> Option<(f32, usize)> {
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
        places = append_digits(&mut significand, &text[end + 1..]);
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
