//! Vectors, rotations and colours: a list of numbers, or a table of named ones.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::entry::TableEntry;
use super::raw::{Form, Raw};
use super::reader::{Reader, exactly};
use super::scalar::{self, expected};
use super::table::{Member, Slot};
use super::tape::Token;
use crate::diagnostic::{Problem, code};
use crate::schema::authored::from_blender_axes;
use crate::schema::nested::KeyPath;
use crate::schema::property::Property;
use crate::schema::{Channels, Float, Type};

type Numbers = SmallVec<[f64; 4]>;

const AXES: [&str; 4] = ["x", "y", "z", "w"];
const CHANNELS: [&str; 4] = ["r", "g", "b", "a"];

impl<'a> Reader<'_, 'a> {
    pub(super) fn vector(
        &mut self,
        size: usize,
        number: &Float,
        blender_axes: bool,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let is_converted = blender_axes && raw.place.form == Form::Game;
        // The range holds in Blender's axes, and the game's Z is the opposite of Blender's Y.
        let mirrored = is_converted.then(|| {
            let [min, max] = [number.max, number.min].map(|end| end.map(|end| 0.0 - end));
            Float { min, max, ..number.clone() }
        });
        let range = |axis| mirrored.as_ref().filter(|_| axis == 2).unwrap_or(number);
        let numbers = match plain_numbers(range, raw).filter(|numbers| numbers.len() == size) {
            None => self.axes(size, raw, path).map(|items| self.numbers(range, &items, path))?,
            plain => plain,
        };
        let Some(mut numbers) = numbers else { return Ok(()) };
        if blender_axes && !is_converted {
            convert_axes(&mut numbers);
        }
        self.push_numbers(&numbers);
        Ok(())
    }

    pub(super) fn quaternion(
        &mut self,
        blender_axes: bool,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        /// The length of a rotation that was typed with two decimals is off by less than this.
        const TYPED_ROUGHLY: f64 = 0.02;
        /// A rotation this near to unit length is left as it is, so that it round-trips.
        const ROUNDING: f64 = 1e-6;

        let items = self.axes(4, raw, path)?;
        let any = Float { double: true, ..Float::default() };
        let Some(mut numbers) = self.numbers(|_| &any, &items, path) else { return Ok(()) };
        if blender_axes && raw.place.form == Form::Authored {
            // Blender lists `w` first, and glTF last.
            if !raw.is_table() {
                numbers.rotate_left(1);
            }
            convert_axes(&mut numbers);
        }
        let length = numbers.iter().map(|n| n * n).sum::<f64>().sqrt();
        if !length.is_normal() {
            return Err(Problem::error(code::OUT_OF_RANGE, format!("{raw} is not a rotation")));
        }
        if (length - 1.0).abs() > TYPED_ROUGHLY {
            let message = format!("the rotation has a length of {length:.3}; it was scaled to 1");
            self.report(Problem::warning(code::OUT_OF_RANGE, message), raw, path);
        }
        if (length - 1.0).abs() > ROUNDING {
            numbers.iter_mut().for_each(|n| *n /= length);
        }
        self.push_numbers(&numbers);
        Ok(())
    }

    /// Reads a colour, and writes it as a list unless it has another `form`.
    pub(super) fn color(
        &mut self,
        form: Option<Channels>,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        if let Some(form) = form.filter(|_| raw.place.form == Form::Game)
            && let Some(linear) =
                serde_json::from_str(raw.json).ok().and_then(|it| form.decode(&it))
        {
            self.push_color(form, linear);
            return Ok(());
        }
        let items =
            raw.items().map(Vec::from_iter).or_else(|| self.named_parts(&CHANNELS, raw, path));
        let items = items.filter(|items| matches!(items.len(), 3 | 4));
        let items =
            items.ok_or_else(|| expected("a colour: 3 or 4 numbers, in linear light", raw))?;
        let light = Float { min: Some(0.0), ..Float::default() };
        let Some(mut numbers) = self.numbers(|_| &light, &items, path) else { return Ok(()) };
        numbers.resize(4, 1.0);
        if numbers[3] > 1.0 {
            let message = format!("the alpha must be from 0 to 1, found {}", items[3]);
            return Err(Problem::error(code::OUT_OF_RANGE, message));
        }
        match form.zip(numbers.first_chunk()) {
            Some((form, &linear)) => self.push_color(form, linear),
            None => self.push_numbers(&numbers),
        }
        Ok(())
    }

    fn push_color(&mut self, form: Channels, linear: [f64; 4]) {
        if form == Channels::AnySpace {
            self.tokens().extend([Token::Variant, Token::Text(Channels::LINEAR_SPACE.into())]);
        }
        self.push(Token::Table(4));
        for (name, number) in Channels::NAMES.into_iter().zip(form.encode(linear)) {
            self.tokens().extend([Token::Text(name.into()), Token::Float(number)]);
        }
    }

    /// The parts of `[1, 2, 3]` or of `{"x": 1, "y": 2, "z": 3}`.
    pub(super) fn axes(
        &mut self,
        size: usize,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<Vec<Raw<'a>>, Problem> {
        let Some(names) = AXES.get(..size).filter(|_| raw.is_table()) else {
            return exactly(size, raw);
        };
        let items = self.named_parts(names, raw, path).filter(|items| items.len() == size);
        items.ok_or_else(|| expected(&format!("{size} numbers: {}", names.join(", ")), raw))
    }

    /// The members of a table that has the first few of `names` and skips none.
    pub(super) fn named_parts(
        &mut self,
        names: &[&str],
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Option<Vec<Raw<'a>>> {
        static ANY_NUMBER: LazyLock<Type> = LazyLock::new(f64::schema);

        let entries = TableEntry::all(raw, 0).unwrap_or_default();
        let mut members: Vec<_> =
            entries.iter().filter_map(|it| self.member(names, true, it, path)).collect();
        members.sort_by_key(Member::order);
        let groups = members.chunk_by(|a, b| a.slot == b.slot).enumerate();
        let winner = |(position, group): (usize, &[Member<'a>])| {
            if group.len() > 1 {
                let written = self.tokens().len();
                self.winning_value(&ANY_NUMBER, group, path);
                self.tokens().truncate(written);
            }
            (group[0].slot == Slot::field(position)).then_some(group[0].value)
        };
        groups.map(winner).collect()
    }

    /// Reads the numbers, each in the range for its position. If any is wrong, reports each such and returns `None`.
    fn numbers<'f>(
        &mut self,
        range: impl Fn(usize) -> &'f Float,
        items: &[Raw<'a>],
        path: KeyPath<'_>,
    ) -> Option<Numbers> {
        let read = |(index, &item)| {
            let report = |problem| self.report(problem, item, KeyPath::Index(&path, index));
            scalar::float(range(index), item).map_err(report).ok()
        };
        let numbers: Numbers = items.iter().enumerate().filter_map(read).collect();
        (numbers.len() == items.len()).then_some(numbers)
    }

    fn push_numbers(&mut self, numbers: &[f64]) {
        self.push(Token::List(numbers.len()));
        numbers.iter().for_each(|&number| self.push(Token::Float(number)));
    }
}

/// Reads a list of good numbers, as most vectors are, in one pass. It words no errors.
fn plain_numbers<'f>(range: impl Fn(usize) -> &'f Float, raw: Raw<'_>) -> Option<Numbers> {
    let (mut rest, mut numbers) = (raw.json.strip_prefix('[')?, Numbers::new());
    loop {
        let end = rest.bytes().position(|byte| matches!(byte, b',' | b']'))?;
        let item = raw.with_json(rest[..end].trim_ascii());
        numbers.push(scalar::float(range(numbers.len()), item).ok()?);
        rest = &rest[end + 1..];
        if rest.is_empty() {
            return Some(numbers);
        }
    }
}

fn convert_axes(numbers: &mut [f64]) {
    if let Some(xyz) = numbers.first_chunk_mut() {
        *xyz = from_blender_axes(*xyz);
    }
}
