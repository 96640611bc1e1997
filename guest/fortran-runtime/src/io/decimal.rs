//! The magnitude of a real number as decimal digits, correctly rounded.

use alloc::format;
use alloc::vec::Vec;

use super::modes::Rounding;

/// No double has more significant digits than this.
const EXACT_DIGITS: i32 = 767;

/// The value 0.`digits` × 10^`exponent`. The first digit is not 0, and zero has none.
pub struct Decimal {
    digits: Vec<u8>,
    pub exponent: i32,
}

impl Decimal {
    fn nearest(value: f64, count: i32) -> Self {
        if value == 0.0 {
            return Self { digits: Vec::new(), exponent: 0 };
        }
        let text = format!("{:.*e}", count.min(EXACT_DIGITS) as usize - 1, value.abs());
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        Self { digits, exponent: exponent.parse::<i32>().unwrap_or_default() + 1 }
    }

    /// Keeps `count` digits, which may be none or fewer, of a number that is exact.
    fn rounded(mut self, count: i32, rounding: Rounding, negative: bool) -> Self {
        let (first, odd) = (self.digit(count), self.digit(count - 1) % 2 == 1);
        let more = self.digits.iter().skip((count + 1).max(0) as usize).any(|&it| it != b'0');
        let away = match rounding {
            Rounding::Nearest => first > b'5' || first == b'5' && (more || odd),
            Rounding::Compatible => first >= b'5',
            Rounding::Zero => false,
            Rounding::Up | Rounding::Down => {
                (first > b'0' || more) && negative == (rounding == Rounding::Down)
            }
        };
        self.digits.truncate(count.max(0) as usize);
        if away {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => {
                    (self.digits, self.exponent) = (b"1".into(), self.exponent + 1 - count.min(0))
                }
            }
        }
        self
    }

    /// The exponent that a finite number has before any rounding.
    pub fn exact_exponent(value: f64) -> i32 {
        match Self::nearest(value, 17) {
            // It may have been rounded up to a power of ten.
            rough if rough.digits == b"10000000000000000" => Self::nearest(value, 40).exponent,
            rough => rough.exponent,
        }
    }

    /// Rounds a finite number to `count` significant digits.
    pub fn significant(value: f64, count: i32, rounding: Rounding) -> Self {
        if rounding == Rounding::Nearest && count > 0 {
            return Self::nearest(value, count);
        }
        Self::nearest(value, EXACT_DIGITS).rounded(count, rounding, value < 0.0)
    }

    /// Rounds a finite number to `places` digits after the point.
    pub fn fixed(value: f64, places: i32, rounding: Rounding) -> Self {
        Self::significant(value, Self::exact_exponent(value) + places, rounding)
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// A digit as a character, counted from the first. There are zeros on either side.
    pub fn digit(&self, index: i32) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or(b'0', |&it| it)
    }
}
