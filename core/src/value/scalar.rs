//! Booleans and numbers, however Blender or a person spells them.

use std::fmt::Display;
use std::time::Duration;

use super::raw::Raw;
use crate::diagnostic::{Problem, code};
use crate::document::decimal;
use crate::schema::{Float, Integer};

pub(super) fn expected(what: &str, found: Raw<'_>) -> Problem {
    Problem::error(code::WRONG_TYPE, format!("expected {what}, found {found}"))
}

pub(super) fn boolean(raw: Raw<'_>) -> Result<bool, Problem> {
    let is = |word: &str| raw.text().is_some_and(|text| text.trim().eq_ignore_ascii_case(word));
    match raw.json {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ if is("true") || number(raw) == Some(1.0) => Ok(true),
        _ if is("false") || number(raw) == Some(0.0) => Ok(false),
        _ => Err(expected("true or false", raw)),
    }
}

/// Reads a number, or text that is one. The result is infinite if it is too large for an `f64`.
pub(super) fn number(raw: Raw<'_>) -> Option<f64> {
    if !raw.json.starts_with('"') {
        return raw.json.parse().ok();
    }
    let text = raw.text()?;
    // Rust would read "NaN" and "inf" too.
    text.trim().parse().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit()))
}

pub(super) fn whole_number(raw: Raw<'_>) -> Option<i128> {
    let exact = raw.text().map_or_else(|| raw.json.parse(), |text| text.trim().parse()).ok();
    exact.or_else(|| number(raw).filter(|value| value.trunc() == *value).map(|value| value as i128))
}

pub(super) fn integer(range: &Integer, raw: Raw<'_>) -> Result<i128, Problem> {
    let value = whole_number(raw).ok_or_else(|| not_a_number("a whole number", raw))?;
    if value == 0 && range.nonzero {
        return Err(Problem::error(code::OUT_OF_RANGE, "must not be 0"));
    }
    if (range.min..=range.max).contains(&value) {
        return Ok(value);
    }
    // The far end of the Rust type means nothing to an artist, unless it is the end that was passed.
    let shown = |bound: i128, passed: bool| (passed || bound.abs() < 1 << 30).then_some(bound);
    let (min, max) = (shown(range.min, value < range.min), shown(range.max, value > range.max));
    Err(out_of_range(min, max, range.unit.as_deref(), raw))
}

pub(super) fn float(range: &Float, raw: Raw<'_>) -> Result<f64, Problem> {
    // Blender's 0.3 is 0.30000001192092896, which must not be above a maximum of 0.3.
    let round = |value: f64| if range.double { value } else { f64::from(value as f32) };
    let quick = if range.double { None } else { decimal(raw.json.as_bytes()) };
    let value = match quick {
        Some((value, length)) if length == raw.json.len() => value.into(),
        _ => round(number(raw).ok_or_else(|| not_a_number("a number", raw))?),
    };
    if !value.is_finite() {
        let bits = if range.double { 64 } else { 32 };
        let message = format!("{raw} is too large for {bits} bits");
        return Err(Problem::error(code::OUT_OF_RANGE, message));
    }
    if range.min.is_some_and(|min| value < round(min))
        || range.max.is_some_and(|max| value > round(max))
    {
        return Err(out_of_range(range.min, range.max, range.unit.as_deref(), raw));
    }
    Ok(value)
}

/// Reads a number of seconds, or the `{secs, nanos}` that serde writes.
pub(super) fn duration(range: &Float, raw: Raw<'_>) -> Result<Duration, Problem> {
    if raw.is_table()
        && let Ok(exact) = serde_json::from_str::<Duration>(raw.json)
    {
        let json = exact.as_secs_f64().to_string();
        return float(range, Raw { json: &json, place: raw.place }).map(|_| exact);
    }
    let too_long = |_| Problem::error(code::OUT_OF_RANGE, format!("{raw} is too long a time"));
    Duration::try_from_secs_f64(float(range, raw)?).map_err(too_long)
}

fn not_a_number(what: &str, raw: Raw<'_>) -> Problem {
    let problem = expected(what, raw);
    let text = raw.text().unwrap_or_default();
    if text.contains(',') && text.replace([',', '.', ' '], "").parse::<f64>().is_ok() {
        problem.help("a comma can mean decimals or thousands: write 1.5 or 1500, with no comma")
    } else {
        problem
    }
}

fn out_of_range<N: Display>(
    min: Option<N>,
    max: Option<N>,
    unit: Option<&str>,
    raw: Raw<'_>,
) -> Problem {
    let unit = unit.map(|unit| format!(" {unit}")).unwrap_or_default();
    let allowed = match (min, max) {
        (Some(min), Some(max)) => format!("from {min} to {max}{unit}"),
        (Some(min), None) => format!("at least {min}{unit}"),
        (None, Some(max)) => format!("at most {max}{unit}"),
        (None, None) => "finite".to_owned(),
    };
    Problem::error(code::OUT_OF_RANGE, format!("must be {allowed}, found {raw}"))
}
