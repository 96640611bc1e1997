//! Formats: their syntax, and the walk through one that pairs items with edit descriptors.

use alloc::vec::Vec;

use super::error::{Result, error, shown};
use super::modes::Rounding;
use super::record::Records;
use super::unit::Direction;

/// The largest number in a format, which bounds the memory that one field takes.
const MAX_NUMBER: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// I, B, O and Z, with their base.
    Integer(u32),
    Fixed,
    /// E and D, with their letter.
    Exponential(u8),
    Scientific,
    Engineering,
    General,
    Logical,
    Text,
}

/// A data edit descriptor, such as `E12.4E3`.
#[derive(Clone, Copy)]
pub struct Edit {
    pub style: Style,
    pub width: Option<usize>,
    pub digits: Option<usize>,
    pub exponent: Option<usize>,
}

enum Item {
    Data {
        edit: Edit,
        repeat: usize,
    },
    Literal(Vec<u8>),
    Open {
        repeat: usize,
    },
    Close,
    NextRecord(usize),
    Colon,
    Tab(usize),
    Left(usize),
    Right(usize),
    Scale(i32),
    PlusSign(bool),
    BlanksAreZeros(bool),
    DecimalComma(bool),
    Round(Rounding),
    /// `$`, the old way to stay on the line.
    Stay,
}

struct Parser<'a> {
    text: &'a [u8],
    position: usize,
}

impl Parser<'_> {
    /// The next character that is not blank, in upper case.
    fn peek(&mut self) -> Option<u8> {
        let rest = &self.text[self.position..];
        self.position += rest.len() - rest.trim_ascii_start().len();
        self.text.get(self.position).map(u8::to_ascii_uppercase)
    }

    fn eat(&mut self, wanted: u8) -> bool {
        let found = self.peek() == Some(wanted);
        self.position += usize::from(found);
        found
    }

    fn number(&mut self) -> Option<usize> {
        let mut value = None;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            let tens = value.unwrap_or(0usize).saturating_mul(10).min(MAX_NUMBER);
            value = Some(tens + usize::from(digit - b'0'));
            self.position += 1;
        }
        value
    }

    fn quoted(&mut self, quote: u8) -> Option<Vec<u8>> {
        let mut literal = Vec::new();
        loop {
            let byte = *self.text.get(self.position)?;
            self.position += 1;
            if byte == quote {
                if self.text.get(self.position) != Some(&quote) {
                    return Some(literal);
                }
                self.position += 1;
            }
            literal.push(byte);
        }
    }

    fn edit(&mut self, style: Style, repeat: usize) -> Option<Item> {
        let width = self.number();
        let digits = if self.eat(b'.') { Some(self.number()?) } else { None };
        let takes_exponent = digits.is_some() && !matches!(style, Style::Integer(_) | Style::Fixed);
        let exponent = if takes_exponent && self.eat(b'E') { Some(self.number()?) } else { None };
        (repeat > 0).then_some(Item::Data { edit: Edit { style, width, digits, exponent }, repeat })
    }

    fn rounding(&mut self) -> Option<Rounding> {
        use Rounding::{Compatible, Down, Nearest, Up, Zero};
        let letters = b"UDZCNP".iter().zip([Up, Down, Zero, Compatible, Nearest, Nearest]);
        letters.into_iter().find(|&(&letter, _)| self.eat(letter)).map(|(_, rounding)| rounding)
    }

    /// `None` for an error. Commas between items are optional, as old programs expect.
    fn item(&mut self) -> Option<Item> {
        while self.eat(b',') {}
        let negative = self.eat(b'-');
        self.eat(b'+');
        let count = if self.eat(b'*') { Some(usize::MAX) } else { self.number() };
        let (repeat, letter) = (count.unwrap_or(1), self.peek()?);
        self.position += 1;
        Some(match letter {
            b'(' if repeat > 0 => Item::Open { repeat },
            b')' => Item::Close,
            b'\'' | b'"' => Item::Literal(self.quoted(letter)?),
            b'H' => {
                let literal = self.text[self.position..].get(..count?)?;
                self.position += literal.len();
                Item::Literal(literal.into())
            }
            b'/' => Item::NextRecord(repeat),
            b':' => Item::Colon,
            b'$' | b'\\' => Item::Stay,
            b'X' => Item::Right(repeat),
            b'P' => Item::Scale(count? as i32 * if negative { -1 } else { 1 }),
            b'T' if self.eat(b'L') => Item::Left(self.number()?),
            b'T' if self.eat(b'R') => Item::Right(self.number()?),
            b'T' => Item::Tab(self.number()?.checked_sub(1)?),
            b'S' => Item::PlusSign(!self.eat(b'S') && self.eat(b'P')),
            b'R' => Item::Round(self.rounding()?),
            b'B' if self.eat(b'N') => Item::BlanksAreZeros(false),
            b'B' if self.eat(b'Z') => Item::BlanksAreZeros(true),
            b'D' if self.eat(b'C') => Item::DecimalComma(true),
            b'D' if self.eat(b'P') => Item::DecimalComma(false),
            b'D' if self.eat(b'T') => return None,
            b'E' if self.eat(b'X') => return None,
            b'E' if self.eat(b'S') => self.edit(Style::Scientific, repeat)?,
            b'E' if self.eat(b'N') => self.edit(Style::Engineering, repeat)?,
            b'E' | b'D' => self.edit(Style::Exponential(letter), repeat)?,
            b'F' => self.edit(Style::Fixed, repeat)?,
            b'G' => self.edit(Style::General, repeat)?,
            b'I' => self.edit(Style::Integer(10), repeat)?,
            b'B' => self.edit(Style::Integer(2), repeat)?,
            b'O' => self.edit(Style::Integer(8), repeat)?,
            b'Z' => self.edit(Style::Integer(16), repeat)?,
            b'L' => self.edit(Style::Logical, repeat)?,
            b'A' => self.edit(Style::Text, repeat)?,
            _ => return None,
        })
    }
}

/// A group in progress.
struct Group {
    first: usize,
    rounds_left: usize,
}

pub struct Format {
    /// All between the outermost parentheses.
    items: Vec<Item>,
    /// Where to go on if items remain at the end: the last outermost group, or the start.
    reversion: usize,
    next: usize,
    groups: Vec<Group>,
    /// How many times the data edit descriptor at `next` has been used.
    uses: usize,
}

impl Format {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let mut parser = Parser { text, position: 0 };
        let (mut items, mut reversion) = (Vec::new(), 0);
        let mut depth = usize::from(parser.eat(b'('));
        while let Some(item) = (depth > 0).then(|| parser.item()).flatten() {
            match item {
                Item::Close if depth == 1 => {
                    return Ok(Self { items, reversion, next: 0, groups: Vec::new(), uses: 0 });
                }
                Item::Close => depth -= 1,
                Item::Open { .. } => {
                    reversion = if depth == 1 { items.len() } else { reversion };
                    depth += 1;
                }
                _ => {}
            }
            items.push(item);
        }
        let (text, column) = (shown(text.trim_ascii_end()), parser.position.max(1));
        error!("the format '{text}' is wrong or not supported at character {column}")
    }

    fn has_data_from(&self, index: usize) -> bool {
        self.items[index..].iter().any(|item| matches!(item, Item::Data { .. }))
    }

    /// Carries out all that comes before the next data edit descriptor, and returns that. With no
    /// item to transfer, it stops there, at a colon or at the end, and returns `None`.
    pub fn proceed(
        &mut self,
        records: &mut Records,
        direction: Direction,
        has_item: bool,
    ) -> Result<Option<Edit>> {
        loop {
            let Some(item) = self.items.get(self.next) else {
                if !has_item {
                    return Ok(None);
                }
                if !self.has_data_from(self.reversion) {
                    return error!("the format has no edit descriptor for an item");
                }
                records.advance()?;
                self.next = self.reversion;
                continue;
            };
            match *item {
                Item::Data { .. } | Item::Colon if !has_item => return Ok(None),
                Item::Data { edit, repeat } => {
                    self.uses = (self.uses + 1) % repeat;
                    self.next += usize::from(self.uses == 0);
                    return Ok(Some(edit));
                }
                Item::Open { repeat: usize::MAX } if !self.has_data_from(self.next) => {
                    return error!("an unlimited group has no data edit descriptor");
                }
                Item::Open { repeat } => {
                    self.groups.push(Group { first: self.next, rounds_left: repeat - 1 });
                }
                Item::Close => {
                    if let Some(group) = self.groups.pop().filter(|group| group.rounds_left > 0) {
                        self.next = group.first;
                        self.groups.push(Group { rounds_left: group.rounds_left - 1, ..group });
                    }
                }
                Item::Literal(ref text) if direction == Direction::Output => records.put(text)?,
                Item::Literal(_) => return error!("a format for input has a string in it"),
                Item::NextRecord(count) => (0..count).try_for_each(|_| records.advance())?,
                Item::Colon => {}
                Item::Tab(column) => records.position = column,
                Item::Left(count) => records.position = records.position.saturating_sub(count),
                Item::Right(count) => records.position = records.position.saturating_add(count),
                Item::Scale(scale) => records.modes.scale = scale,
                Item::PlusSign(on) => records.modes.plus_sign = on,
                Item::BlanksAreZeros(on) => records.modes.blanks_are_zeros = on,
                Item::DecimalComma(on) => records.modes.decimal_comma = on,
                Item::Round(rounding) => records.modes.rounding = rounding,
                Item::Stay => records.advancing &= direction == Direction::Input,
            }
            self.next += 1;
        }
    }
}
