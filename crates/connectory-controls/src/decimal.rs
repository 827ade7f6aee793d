//! A number's value, however it was written, and with no rounding.

use std::fmt;

/// `+070.0` and `7e1` are the same one, which is shown as `7e1`.
#[derive(PartialEq, Eq)]
pub(crate) struct Decimal {
    sign: &'static str,
    /// With no zero at either end, and so empty for zero itself.
    digits: String,
    exponent: i128,
}

impl Decimal {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let sign = if text.starts_with('-') { "-" } else { "" };
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let significant = digits.trim_end_matches('0');
        if significant.is_empty() {
            return Some(Self { sign: "", digits: String::new(), exponent: 0 });
        }
        let shift = whole.len() as i128 - significant.len() as i128;
        let exponent = i128::from(exponent.parse::<i64>().ok()?) + shift;
        Some(Self { sign, digits: significant.trim_start_matches('0').to_owned(), exponent })
    }

    /// Written out, if it is a whole number of at most `most_digits`.
    pub(crate) fn as_integer(&self, most_digits: usize) -> Option<String> {
        let Self { sign, digits, exponent } = self;
        let room = most_digits.checked_sub(digits.len())?;
        let zeros = usize::try_from(*exponent).ok().filter(|zeros| *zeros <= room)?;
        Some(format!("{sign}{digits:0>1}{}", "0".repeat(zeros)))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:0>1}e{}", self.sign, self.digits, self.exponent)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shape::tests::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_spelling_of_an_integer_is_that_integer(number: i32, zeros in 0..5usize) {
            let padding = "0".repeat(zeros);
            for text in [format!("{number}.0{padding}"), format!("{number:+09}{padding}E-{zeros}")] {
                let decimal = Decimal::parse(&text).unwrap();
                prop_assert_eq!(decimal.as_integer(10), Some(number.to_string()));
                prop_assert_eq!(decimal.to_string().parse(), Ok(f64::from(number)));
            }
            prop_assert_eq!(Decimal::parse(&format!("{number}.5")).unwrap().as_integer(20), None);
        }
    }
}
