//! List-directed output.

use alloc::vec;
use alloc::vec::Vec;

use super::edit_output::{self, integer_width, justified, precision};
use super::error::Result;
use super::format::{Edit, Style};
use super::modes::Modes;
use super::record::Records;
use crate::abi::{Category, Scalar};

fn real_width(size: usize) -> usize {
    let (digits, exponent) = precision(size);
    digits + exponent + 5
}

/// With an exponent, gfortran gives the parts of a complex number one more digit.
fn real(item: Scalar, more_digits: usize, modes: &Modes) -> Result<Vec<u8>> {
    let (digits, exponent) = precision(item.size);
    let (width, exponent) = (Some(real_width(item.size)), Some(exponent));
    let edit = Edit { style: Style::General, width, digits: Some(digits), exponent };
    let text = edit_output::real(item, edit, modes)?;
    if !text.contains(&b'E') {
        return Ok(text);
    }
    edit_output::real(
        item,
        Edit { style: Style::Scientific, digits: Some(digits - 1 + more_digits), ..edit },
        modes,
    )
}

/// An item in a field that is wide enough for any value of its type.
pub fn field(item: Scalar, modes: &Modes) -> Result<Vec<u8>> {
    Ok(match (item.category, modes.delimiter) {
        (Category::Integer, _) => {
            edit_output::integer(item, 10, integer_width(item.size), 1, modes)
        }
        (Category::Logical, _) => vec![if item.is_true() { b'T' } else { b'F' }],
        (Category::Real, _) => real(item, 0, modes)?,
        (Category::Complex, _) => {
            let [first, second] = item.parts().map(|part| real(part, 1, modes));
            let parts = [first?.trim_ascii(), second?.trim_ascii()].join(&modes.separator());
            justified([b"(", &parts[..], b")"].concat(), 2 * real_width(item.size / 2) + 3)
        }
        (_, Some(quote)) => {
            let pieces: Vec<_> = item.bytes().split(|&byte| byte == quote).collect();
            [&[quote], &pieces.join(&[quote; 2][..])[..], &[quote]].concat()
        }
        (_, None) => item.bytes().into(),
    })
}

#[derive(Default)]
pub struct ListOutput {
    after_bare_string: bool,
}

impl ListOutput {
    pub fn write(&mut self, item: Scalar, records: &mut Records) -> Result {
        let text = field(item, &records.modes)?;
        let bare = item.category == Category::Character && records.modes.delimiter.is_none();
        if records.is_external()
            && records.position > 0
            && records.position + text.len() >= records.limit()
        {
            records.advance()?;
        }
        if !(bare && self.after_bare_string) || records.position == 0 {
            records.put(b" ")?;
        }
        self.after_bare_string = bare;
        records.put(&text)
    }
}
