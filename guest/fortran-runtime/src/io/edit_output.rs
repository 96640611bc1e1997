//! Values to text, under an edit descriptor.

use alloc::vec::Vec;
use alloc::{format, vec};

use super::decimal::Decimal;
use super::error::{Result, error};
use super::format::{Edit, Style};
use super::modes::Modes;
use crate::abi::{Category, Scalar};

/// Right-justifies in `width`, or gives asterisks if it does not fit. A width of 0 takes any text.
pub fn justified(text: Vec<u8>, width: usize) -> Vec<u8> {
    match width.checked_sub(text.len()) {
        _ if width == 0 => text,
        Some(blanks) => [vec![b' '; blanks], text].concat(),
        None => vec![b'*'; width],
    }
}

fn sign(negative: bool, modes: &Modes) -> &'static str {
    match (negative, modes.plus_sign) {
        (true, _) => "-",
        (false, true) => "+",
        (false, false) => "",
    }
}

/// The digits that tell a real of this size from its neighbours, and those of its exponent.
pub fn precision(size: usize) -> (usize, usize) {
    if size == 4 { (9, 2) } else { (17, 3) }
}

/// The width of the most negative integer of this size.
pub fn integer_width(size: usize) -> usize {
    [4, 6, 11, 20][size.ilog2() as usize]
}

pub fn integer(item: Scalar, base: u32, width: usize, minimum: usize, modes: &Modes) -> Vec<u8> {
    let value = item.integer();
    let bits = value as u64 & u64::MAX >> (64 - 8 * item.size);
    let (sign, digits) = match base {
        _ if value == 0 && minimum == 0 => return vec![b' '; width.max(1)],
        2 => ("", format!("{bits:b}")),
        8 => ("", format!("{bits:o}")),
        16 => ("", format!("{bits:X}")),
        _ => (sign(value < 0, modes), format!("{}", value.unsigned_abs())),
    };
    let zeros = vec![b'0'; minimum.saturating_sub(digits.len())];
    justified([sign.as_bytes(), &zeros, digits.as_bytes()].concat(), width)
}

fn not_finite(value: f64, width: usize, modes: &Modes) -> Vec<u8> {
    if value.is_nan() {
        return justified(b"NaN".into(), width);
    }
    let sign = sign(value < 0.0, modes);
    let word = if width >= sign.len() + "Infinity".len() { "Infinity" } else { "Inf" };
    justified([sign, word].concat().into(), width)
}

/// A finite number on its way to text.
struct Real<'a> {
    value: f64,
    modes: &'a Modes,
}

impl Real<'_> {
    /// Writes digits with the point before the one at index `point`, then `suffix`. The zero
    /// before a leading point appears if there is room for it.
    fn compose(
        &self,
        decimal: &Decimal,
        point: i32,
        places: i32,
        suffix: &[u8],
        width: usize,
    ) -> Vec<u8> {
        let mut text = Vec::from(sign(self.value.is_sign_negative(), self.modes));
        let whole = if decimal.is_zero() { point.min(!suffix.is_empty() as i32) } else { point };
        let roomy = width > text.len() + 1 + places as usize + suffix.len();
        if whole <= 0 && (roomy || places == 0 || width == 0 && !suffix.is_empty()) {
            text.push(b'0');
        }
        text.extend((0..whole).map(|index| decimal.digit(index)));
        text.push(self.modes.decimal_mark());
        text.extend((point..point + places).map(|index| decimal.digit(index)));
        text.extend(suffix);
        justified(text, width)
    }

    fn fixed(&self, width: usize, places: i32, scale: i32) -> Vec<u8> {
        let decimal = Decimal::fixed(self.value, places + scale, self.modes.rounding);
        self.compose(&decimal, decimal.exponent + scale, places, b"", width)
    }

    fn exponential(&self, edit: Edit, width: usize, digits: i32) -> Result<Vec<u8>> {
        let (scale, rounding) = (self.modes.scale, self.modes.rounding);
        let thousands = |exponent: i32| (exponent - 1).rem_euclid(3) + 1;
        // How many digits stand before the point, and how many after it.
        let (mut point, places) = match edit.style {
            Style::Scientific => (1, digits),
            Style::Engineering => (thousands(Decimal::exact_exponent(self.value)), digits),
            _ if scale <= -digits || scale >= digits + 2 => {
                return error!("the scale factor {scale}P does not suit {digits} digits");
            }
            _ if scale > 0 => (scale, digits - scale + 1),
            _ => (scale, digits),
        };
        let decimal = Decimal::significant(self.value, point + places, rounding);
        if edit.style == Style::Engineering {
            point = thousands(decimal.exponent);
        }
        let exponent = if decimal.is_zero() { 0 } else { decimal.exponent - point };
        let letter = if let Style::Exponential(letter) = edit.style { letter as char } else { 'E' };
        let suffix = match edit.exponent {
            Some(count) => format!("{letter}{exponent:+00$}", count.min(100) + 1),
            None if width == 0 => format!("{letter}{exponent:+}"),
            None if exponent.abs() < 100 => format!("{letter}{exponent:+03}"),
            None => format!("{exponent:+}"),
        };
        if width > 0 && edit.exponent.is_some_and(|count| count > 0 && suffix.len() > count + 2) {
            return Ok(vec![b'*'; width]);
        }
        Ok(self.compose(&decimal, point, places, suffix.as_bytes(), width))
    }

    /// The G form of a number that needs no exponent, or `None`.
    fn general(&self, edit: Edit, width: usize, digits: i32) -> Option<Vec<u8>> {
        let decimal = Decimal::significant(self.value, digits.max(1), self.modes.rounding);
        let point = if decimal.is_zero() { 1 } else { decimal.exponent };
        if digits == 0 || !(0..=digits).contains(&point) {
            return None;
        }
        if width == 0 {
            let text = self.compose(&decimal, point, digits - point, b"", digits as usize + 4);
            return Some(text.trim_ascii_start().into());
        }
        let blanks = edit.exponent.map_or(4, |count| count + 2);
        Some(self.compose(&decimal, point, digits - point, &vec![b' '; blanks], width))
    }
}

pub fn real(item: Scalar, edit: Edit, modes: &Modes) -> Result<Vec<u8>> {
    let (enough, exponent) = precision(item.size);
    let width = edit.width.unwrap_or(enough + exponent + 5);
    let digits = edit.digits.unwrap_or(if edit.style == Style::Fixed && edit.width.is_some() {
        0
    } else {
        enough
    }) as i32;
    let real = Real { value: item.real(), modes };
    match edit.style {
        _ if !real.value.is_finite() => Ok(not_finite(real.value, width, modes)),
        Style::Fixed => Ok(real.fixed(width, digits, modes.scale)),
        Style::General => real
            .general(edit, width, digits)
            .map_or_else(|| real.exponential(edit, width, digits), Ok),
        _ => real.exponential(edit, width, digits),
    }
}

pub fn mismatch<T>(item: Scalar) -> Result<T> {
    let name = match item.category {
        Category::Integer => "an INTEGER",
        Category::Logical => "a LOGICAL",
        Category::Character => "a CHARACTER",
        _ => "a REAL",
    };
    error!("the format has an edit descriptor for another type where the list has {name} item")
}

/// The field for an item that is not complex.
pub fn field(item: Scalar, edit: Edit, modes: &Modes) -> Result<Vec<u8>> {
    let whole = |base, minimum| {
        integer(item, base, edit.width.unwrap_or(integer_width(item.size) + 1), minimum, modes)
    };
    match (edit.style, item.category) {
        // Old programs keep text in numeric variables.
        (Style::Text, _) | (Style::General, Category::Character) => {
            let width = edit.width.filter(|&width| width > 0).unwrap_or(item.size);
            Ok(justified(item.bytes()[..width.min(item.size)].into(), width))
        }
        (Style::General, Category::Integer) => Ok(whole(10, 1)),
        (Style::Integer(base @ 10), Category::Integer)
        | (Style::Integer(base @ (2 | 8 | 16)), _)
            if item.size.is_power_of_two() && item.size <= 8 =>
        {
            Ok(whole(base, edit.digits.unwrap_or(1)))
        }
        (Style::Logical | Style::General, Category::Logical) => {
            Ok(justified(vec![if item.is_true() { b'T' } else { b'F' }], edit.width.unwrap_or(2)))
        }
        (Style::Integer(_) | Style::Logical, _) => mismatch(item),
        (_, Category::Real) => real(item, edit, modes),
        _ => mismatch(item),
    }
}
