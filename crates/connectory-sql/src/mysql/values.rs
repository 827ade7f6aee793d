//! Between JSON and MySQL's encodings of a value.

use bytes::BufMut;
use mysql_common::constants::{ColumnType, StmtExecuteParamFlags};
use mysql_common::io::{BufMutExt, ParseBuf};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::columns::Shape;
use crate::rows::Json;

const NULL: u8 = 0xfb;
/// The most digits that a `DECIMAL` has in all, and after its point.
const DECIMAL_DIGITS: (usize, usize) = (65, 30);

/// A row of a prepared statement.
pub(super) fn write_binary_row(row: &[u8], shapes: &[Shape], json: &mut Json) -> Option<()> {
    let mut row = ParseBuf(row.get(1..)?);
    // The first two bits are reserved.
    let nulls = row.checked_eat((shapes.len() + 2).div_ceil(8))?;
    for (shape, bit) in shapes.iter().zip(2..) {
        if nulls[bit / 8] & (1 << (bit % 8)) == 0 {
            write_binary(*shape, &mut row, json)?;
        } else {
            json.raw("null");
        }
        json.raw(",");
    }
    Some(())
}

/// A row of a statement that the server cannot prepare.
pub(super) fn write_text_row(row: &[u8], shapes: &[Shape], json: &mut Json) -> Option<()> {
    let mut row = ParseBuf(row);
    for shape in shapes {
        if row.0.first() == Some(&NULL) {
            row.skip(1);
            json.raw("null");
        } else {
            write_text(*shape, row.checked_eat_lenenc_str()?, json);
        }
        json.raw(",");
    }
    Some(())
}

fn write_text(shape: Shape, text: &[u8], json: &mut Json) {
    match shape {
        Shape::Signed { .. } | Shape::Unsigned { .. } => json.digits(text),
        Shape::Float | Shape::Double => json.float(text),
        Shape::Bits => {
            json.unsigned(text.iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
        }
        Shape::Bytes => json.raw("\"0x").raw(hex::encode(text)).raw("\""),
        // MariaDB's JSON is text, whose check can be switched off.
        Shape::Json if serde_json::from_slice::<IgnoredAny>(text).is_ok() => json.raw(text),
        _ => json.text(text),
    };
}

fn write_binary(shape: Shape, row: &mut ParseBuf<'_>, json: &mut Json) -> Option<()> {
    match shape {
        Shape::Unsigned { bytes } => json.unsigned(little_endian(row.checked_eat(bytes)?)),
        Shape::Signed { bytes } => {
            let unused = 64 - 8 * bytes;
            json.signed((little_endian(row.checked_eat(bytes)?) << unused).cast_signed() >> unused)
        }
        // `Debug` gives the shortest digits that read back the same, with an exponent if need be.
        Shape::Float => json.float(format!("{:?}", row.checked_eat_f32_le()?).as_bytes()),
        Shape::Double => json.float(format!("{:?}", row.checked_eat_f64_le()?).as_bytes()),
        Shape::Date => write_date(&padded(row)?, json.raw("\"")).raw("\""),
        Shape::DateTime { decimals } => {
            let value = padded(row)?;
            write_date(&value, json.raw("\"")).raw(" ");
            write_clock(value[4].into(), &value[5..11], decimals, json).raw("\"")
        }
        Shape::Time { decimals } => {
            let value = padded(row)?;
            let hours = little_endian(&value[1..5]) * 24 + u64::from(value[5]);
            json.raw(if value[0] == 0 { "\"" } else { "\"-" });
            write_clock(hours, &value[6..], decimals, json).raw("\"")
        }
        Shape::Bits | Shape::Json | Shape::Bytes | Shape::Text => {
            write_text(shape, row.checked_eat_lenenc_str()?, json);
            json
        }
    };
    Some(())
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, byte| value << 8 | u64::from(*byte))
}

/// A date or time, whose last fields the server leaves out when they are zero.
fn padded(row: &mut ParseBuf<'_>) -> Option<[u8; 12]> {
    let (sent, mut value) = (row.checked_eat_u8_str()?, [0; 12]);
    value.get_mut(..sent.len())?.copy_from_slice(sent);
    Some(value)
}

fn write_date<'a>(value: &[u8; 12], json: &'a mut Json) -> &'a mut Json {
    let (year, month, day) = (little_endian(&value[..2]), value[2], value[3]);
    json.display(format_args!("{year:04}-{month:02}-{day:02}"))
}

/// `rest` is the minutes, the seconds, and four bytes of microseconds.
fn write_clock<'a>(hours: u64, rest: &[u8], decimals: u8, json: &'a mut Json) -> &'a mut Json {
    json.display(format_args!("{hours:02}:{:02}:{:02}", rest[0], rest[1]));
    let micros = little_endian(&rest[2..]);
    // An expression's column may not know its precision.
    let digits = match decimals {
        1..=6 => decimals.into(),
        _ if micros == 0 => return json,
        _ => 6,
    };
    json.raw(".").raw(&format!("{micros:06}")[..digits])
}

/// The argument of `COM_STMT_EXECUTE`. `mysql_common` could send a decimal only as a string, which
/// the server would compare as a float.
pub(super) fn execution(statement_id: u32, parameters: &[&Value]) -> Vec<u8> {
    let mut packet = Vec::with_capacity(64);
    packet.put_u32_le(statement_id);
    // No cursor, and one iteration.
    packet.put_slice(&[0, 1, 0, 0, 0]);
    if parameters.is_empty() {
        return packet;
    }
    for eight in parameters.chunks(8) {
        packet.put_u8(eight.iter().rfold(0, |bits, value| bits << 1 | u8::from(value.is_null())));
    }
    // Their types follow.
    packet.put_u8(1);
    let mut values = Vec::new();
    for parameter in parameters {
        let is_unsigned = parameter.is_u64() && !parameter.is_i64();
        packet.put_u8(bind(parameter, &mut values) as u8);
        packet.put_u8(if is_unsigned { StmtExecuteParamFlags::UNSIGNED.bits() } else { 0 });
    }
    packet.extend(values);
    packet
}

fn bind(value: &Value, out: &mut Vec<u8>) -> ColumnType {
    let signed = value.as_i64().or(value.as_bool().map(i64::from));
    if let Some(integer) = signed.map(i64::cast_unsigned).or(value.as_u64()) {
        out.put_u64_le(integer);
        return ColumnType::MYSQL_TYPE_LONGLONG;
    }
    match value {
        Value::Null => return ColumnType::MYSQL_TYPE_NULL,
        Value::Number(number) if is_decimal(number.as_str()) => {
            out.put_lenenc_str(number.as_str().as_bytes());
            return ColumnType::MYSQL_TYPE_NEWDECIMAL;
        }
        Value::Number(number) if number.is_f64() => {
            out.put_f64_le(number.as_f64().unwrap_or_default());
            return ColumnType::MYSQL_TYPE_DOUBLE;
        }
        Value::String(text) => out.put_lenenc_str(text.as_bytes()),
        json => out.put_lenenc_str(json.to_string().as_bytes()),
    }
    ColumnType::MYSQL_TYPE_VAR_STRING
}

fn is_decimal(number: &str) -> bool {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = whole.trim_start_matches('-').len() + fraction.len();
    !number.contains(['e', 'E']) && digits <= DECIMAL_DIGITS.0 && fraction.len() <= DECIMAL_DIGITS.1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::columns::Column;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_bytes_give_json_or_a_refusal(
            bytes in prop::collection::vec(prop_oneof![0_u8..14, any::<u8>()], 0..40),
            decimals in 0_u8..40,
        ) {
            Column::parse(&bytes, decimals % 2 == 0);
            for shape in [
                Shape::Signed { bytes: 2 }, Shape::Unsigned { bytes: 8 }, Shape::Float, Shape::Date,
                Shape::DateTime { decimals }, Shape::Time { decimals }, Shape::Bits, Shape::Json,
                Shape::Bytes, Shape::Text,
            ] {
                let mut json = Json::default();
                if write_binary_row(&bytes, &[shape], json.raw("[")).is_some() {
                    let text = String::from_utf8_lossy(&json.end_list().0).into_owned();
                    prop_assert!(serde_json::from_str::<Value>(&text).is_ok(), "{text}");
                }
            }
        }
    }
}
