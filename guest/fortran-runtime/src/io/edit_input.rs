//! Text to values.

use alloc::format;
use alloc::string::String;

use super::edit_output::mismatch;
use super::error::{Result, error, shown};
use super::format::{Edit, Style};
use super::modes::Modes;
use super::record::Records;
use crate::abi::{Category, Scalar};

pub fn bad<T>(what: &str, text: &[u8]) -> Result<T> {
    error!("'{}' is not {what}", shown(text.trim_ascii()))
}

/// A numeric field in upper case, its blanks dropped or made zeros.
fn compact(field: &[u8], modes: &Modes) -> String {
    let significant = |byte: &u8| match byte {
        b' ' | b'\t' => modes.blanks_are_zeros.then_some('0'),
        _ => Some(byte.to_ascii_uppercase().into()),
    };
    field.trim_ascii_start().iter().filter_map(significant).collect()
}

pub fn integer(item: Scalar, field: &[u8], base: u32, modes: &Modes) -> Result {
    let text = compact(field, modes);
    let bits = 8 * item.size as u32;
    // B, O and Z give the bits of an item, so they reach twice as far.
    let range = -(1 << (bits - 1))..1 << (bits - u32::from(base == 10));
    match if text.is_empty() { Ok(0) } else { i128::from_str_radix(&text, base) } {
        Ok(value) if range.contains(&value) => Ok(item.set_integer(value as i64)),
        Ok(_) => bad(&format!("in the range of INTEGER({})", item.size), field),
        Err(_) => bad("an integer", field),
    }
}

/// Rewrites a Fortran real as Rust reads it. Without a point it has `places` decimal places, and
/// without an exponent the scale factor applies.
fn normalize(text: &str, places: usize, modes: &Modes) -> Option<String> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let sign = &text[..text.len() - unsigned.len()];
    if unsigned.starts_with(['I', 'N']) {
        return Some(text.split('(').next()?.into());
    }
    let mark = char::from(modes.decimal_mark());
    let end = unsigned.find(|it: char| !it.is_ascii_digit() && it != mark);
    let (mantissa, exponent) = unsigned.split_at(end.unwrap_or(unsigned.len()));
    let exponent = match exponent {
        "" => -i64::from(modes.scale),
        _ if mantissa.is_empty() => return None,
        _ => exponent.strip_prefix(['E', 'D', 'Q']).unwrap_or(exponent).parse::<i32>().ok()?.into(),
    };
    Some(match mantissa.split_once(mark) {
        Some((whole, fraction)) => format!("{sign}0{whole}.{fraction}e{exponent}"),
        None => format!("{sign}0{mantissa}e{}", exponent - places as i64),
    })
}

pub fn real(item: Scalar, field: &[u8], places: usize, modes: &Modes) -> Result {
    let text = normalize(&compact(field, modes), places, modes).unwrap_or_default();
    let value = if item.size == 4 { text.parse::<f32>().map(f64::from) } else { text.parse() };
    value.map(|value| item.set_real(value)).or_else(|_| bad("a real number", field))
}

pub fn logical(item: Scalar, field: &[u8]) -> Result {
    let text = field.trim_ascii_start();
    match text.strip_prefix(b".").unwrap_or(text).first().map(u8::to_ascii_uppercase) {
        Some(letter @ (b'T' | b'F')) => Ok(item.set_integer((letter == b'T').into())),
        _ => bad("a logical value", field),
    }
}

/// Reads the field of an item that is not complex.
pub fn field(item: Scalar, edit: Edit, records: &mut Records) -> Result {
    let modes = records.modes;
    if edit.style == Style::Text
        || (edit.style, item.category) == (Style::General, Category::Character)
    {
        let width = edit.width.unwrap_or(item.size);
        let text = records.take(width)?;
        return Ok(item.set_text(text.get(width.saturating_sub(item.size)..).unwrap_or_default()));
    }
    let Some(width @ 1..) = edit.width else { return error!("a format for input needs widths") };
    // A comma ends a field early.
    let comma = records.rest()?.iter().take(width).position(|&byte| byte == modes.separator());
    let text = records.take(comma.unwrap_or(width))?;
    records.position += usize::from(comma.is_some());
    match (edit.style, item.category) {
        (Style::Integer(10) | Style::General, Category::Integer) => {
            integer(item, &text, 10, &modes)
        }
        (Style::Integer(base @ (2 | 8 | 16)), Category::Integer | Category::Real) => {
            integer(item, &text, base, &modes)
        }
        (Style::Logical | Style::General, Category::Logical) => logical(item, &text),
        (Style::Integer(_) | Style::Logical, _) => mismatch(item),
        (_, Category::Real) => real(item, &text, edit.digits.unwrap_or(0), &modes),
        _ => mismatch(item),
    }
}
