//! List-directed input, which also reads the values of a namelist.

use alloc::vec::Vec;

use super::edit_input::{self, bad};
use super::error::Result;
use super::modes::Modes;
use super::record::Records;
use crate::abi::{Category, Scalar};

#[derive(Default)]
pub struct ListInput {
    /// Comments count as blanks, and a name ends the values.
    in_namelist: bool,
    /// A value has been read, so a separator may follow.
    started: bool,
    /// A slash or a name has ended the values.
    stopped: bool,
    /// How many more items get `repeated`, after `r*c` or `r*`.
    repeats: usize,
    repeated: Option<Vec<u8>>,
}

/// Moves to the next character that is not blank, in this or a later record.
pub fn skip_blanks(records: &mut Records, in_namelist: bool) -> Result<u8> {
    loop {
        let rest = records.rest()?;
        let text = rest.trim_ascii_start();
        match (text.first().copied(), rest.len() - text.len()) {
            (Some(byte), blanks) if !(in_namelist && byte == b'!') => {
                records.position += blanks;
                return Ok(byte);
            }
            _ => records.advance()?,
        }
    }
}

/// Takes all up to the next `closing`, which is dropped, from this and later records.
fn take_through(records: &mut Records, closing: u8, text: &mut Vec<u8>) -> Result {
    loop {
        let rest = records.rest()?;
        let end = rest.iter().position(|&byte| byte == closing);
        text.extend(&rest[..end.unwrap_or(rest.len())]);
        match end {
            Some(end) => return Ok(records.position += end + 1),
            None => records.advance()?,
        }
    }
}

/// Whether text begins with what a namelist assigns to, such as `a(2)%b =`, or with `&end`.
fn starts_with_name(text: &[u8]) -> bool {
    let mut depth = 0;
    let name = text.iter().take_while(|&&byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth > 0 || byte.is_ascii_alphanumeric() || b"_%)".contains(&byte)
    });
    let after = text[name.count()..].trim_ascii_start();
    matches!(text, [b'&' | b'$', ..]) || text[0].is_ascii_alphabetic() && after.starts_with(b"=")
}

impl ListInput {
    pub fn for_namelist() -> Self {
        Self { in_namelist: true, ..Self::default() }
    }

    /// The constant at the position, without its quotes. `None` is a null value.
    fn constant(&self, category: Category, records: &mut Records) -> Result<Option<Vec<u8>>> {
        let (separator, mut text) = (records.modes.separator(), Vec::new());
        match records.rest()?.first() {
            Some(&quote @ (b'\'' | b'"')) if category == Category::Character => loop {
                records.position += 1;
                take_through(records, quote, &mut text)?;
                if records.rest()?.first() != Some(&quote) {
                    return Ok(Some(text));
                }
                text.push(quote);
            },
            Some(b'(') if category == Category::Complex => loop {
                let start = text.len().max(1);
                take_through(records, b')', &mut text)?;
                // Otherwise that closed a `NAN(…`.
                if !text[start..].contains(&b'(') {
                    break;
                }
            },
            _ => {
                let ends = |byte: u8| {
                    let comment = self.in_namelist && byte == b'!';
                    byte.is_ascii_whitespace() || byte == separator || byte == b'/' || comment
                };
                text.extend(records.rest()?.iter().take_while(|&&byte| !ends(byte)));
                records.position += text.len();
            }
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn next_value(&mut self, category: Category, records: &mut Records) -> Result<Option<Vec<u8>>> {
        if self.repeats > 0 {
            self.repeats -= 1;
            return Ok(self.repeated.clone());
        }
        if self.stopped {
            return Ok(None);
        }
        let mut next = skip_blanks(records, self.in_namelist)?;
        if core::mem::replace(&mut self.started, true) && next == records.modes.separator() {
            records.position += 1;
            next = skip_blanks(records, self.in_namelist)?;
        }
        let rest = records.rest()?;
        self.stopped = next == b'/' || self.in_namelist && starts_with_name(rest);
        if self.stopped {
            return Ok(None);
        }
        let digits = &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()];
        if digits.is_empty() || rest.get(digits.len()) != Some(&b'*') {
            return self.constant(category, records);
        }
        let count = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<usize>().ok());
        let Some(count @ 1..) = count else { return bad("a repeat count", digits) };
        records.position += digits.len() + 1;
        (self.repeats, self.repeated) = (count - 1, self.constant(category, records)?);
        Ok(self.repeated.clone())
    }

    pub fn read(&mut self, item: Scalar, records: &mut Records) -> Result {
        let Some(text) = self.next_value(item.category, records)? else { return Ok(()) };
        let modes = Modes { blanks_are_zeros: false, ..records.modes };
        let real = |item, text: &[u8]| match text.iter().any(u8::is_ascii_alphanumeric) {
            true => edit_input::real(item, text, 0, &modes),
            false => bad("a real number", text),
        };
        match item.category {
            Category::Integer => edit_input::integer(item, &text, 10, &modes),
            Category::Real => real(item, &text),
            Category::Logical => edit_input::logical(item, &text),
            Category::Complex => {
                let inner = text.strip_prefix(b"(").unwrap_or_default();
                match inner.split(|&byte| byte == modes.separator()).collect::<Vec<_>>()[..] {
                    [first, second] => {
                        real(item.parts()[0], first).and(real(item.parts()[1], second))
                    }
                    _ => bad("a complex number", &text),
                }
            }
            _ => Ok(item.set_text(&text)),
        }
    }
}
