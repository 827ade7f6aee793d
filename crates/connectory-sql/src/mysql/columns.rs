//! The columns of a MySQL result.

use std::borrow::Cow;

use mysql_common::constants::{ColumnFlags, ColumnType};
use mysql_common::io::ParseBuf;

const BINARY_CHARACTER_SET: u16 = 63;

/// How the values of a column are sent and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Signed { bytes: usize },
    Unsigned { bytes: usize },
    Float,
    Double,
    Date,
    DateTime { decimals: u8 },
    Time { decimals: u8 },
    Bits,
    Json,
    Bytes,
    Text,
}

pub(super) struct Column {
    pub name: String,
    pub type_name: Cow<'static, str>,
    pub shape: Shape,
}

impl Column {
    /// `mysql_common` does not read the field in which MariaDB names its own types.
    pub(super) fn parse(payload: &[u8], names_types: bool) -> Option<Self> {
        let mut payload = ParseBuf(payload);
        let [_catalog, _schema, _table, _source_table, name, _source_name] =
            [(); 6].map(|()| payload.checked_eat_lenenc_str());
        let mut extended =
            ParseBuf(if names_types { payload.checked_eat_lenenc_str()? } else { &[] });
        let own_name = extended.checked_eat_u8().and_then(|_| extended.checked_eat_lenenc_str());
        payload.checked_eat_lenenc_int()?;
        let is_binary = payload.checked_eat_u16_le()? == BINARY_CHARACTER_SET;
        payload.checked_eat_u32_le()?;
        let kind = ColumnType::try_from(payload.checked_eat_u8()?).ok();
        let flags = ColumnFlags::from_bits_truncate(payload.checked_eat_u16_le()?);
        let (type_name, shape) = describe(kind, flags, is_binary, payload.checked_eat_u8()?);
        let (type_name, shape) = match (own_name, shape) {
            (Some(b"json"), _) => ("json".into(), Shape::Json),
            (Some(name), _) => (String::from_utf8_lossy(name).into_owned().into(), shape),
            (_, Shape::Unsigned { .. }) if kind != Some(ColumnType::MYSQL_TYPE_YEAR) => {
                (format!("{type_name} unsigned").into(), shape)
            }
            _ => (type_name.into(), shape),
        };
        Some(Self { name: String::from_utf8_lossy(name?).into_owned(), type_name, shape })
    }
}

fn describe(
    kind: Option<ColumnType>,
    flags: ColumnFlags,
    is_binary: bool,
    decimals: u8,
) -> (&'static str, Shape) {
    use ColumnType as T;
    let integer = |bytes| match flags.contains(ColumnFlags::UNSIGNED_FLAG) {
        true => Shape::Unsigned { bytes },
        false => Shape::Signed { bytes },
    };
    let string =
        |text, binary| if is_binary { (binary, Shape::Bytes) } else { (text, Shape::Text) };
    let Some(kind) = kind else { return string("unknown", "unknown") };
    match kind {
        T::MYSQL_TYPE_TINY => ("tinyint", integer(1)),
        T::MYSQL_TYPE_SHORT => ("smallint", integer(2)),
        T::MYSQL_TYPE_YEAR => ("year", integer(2)),
        T::MYSQL_TYPE_INT24 => ("mediumint", integer(4)),
        T::MYSQL_TYPE_LONG => ("int", integer(4)),
        T::MYSQL_TYPE_LONGLONG => ("bigint", integer(8)),
        T::MYSQL_TYPE_FLOAT => ("float", Shape::Float),
        T::MYSQL_TYPE_DOUBLE => ("double", Shape::Double),
        T::MYSQL_TYPE_DECIMAL | T::MYSQL_TYPE_NEWDECIMAL => ("decimal", Shape::Text),
        T::MYSQL_TYPE_DATE | T::MYSQL_TYPE_NEWDATE => ("date", Shape::Date),
        T::MYSQL_TYPE_DATETIME => ("datetime", Shape::DateTime { decimals }),
        T::MYSQL_TYPE_TIMESTAMP => ("timestamp", Shape::DateTime { decimals }),
        T::MYSQL_TYPE_TIME => ("time", Shape::Time { decimals }),
        T::MYSQL_TYPE_BIT => ("bit", Shape::Bits),
        T::MYSQL_TYPE_JSON => ("json", Shape::Json),
        T::MYSQL_TYPE_NULL => ("null", Shape::Text),
        T::MYSQL_TYPE_GEOMETRY => ("geometry", Shape::Bytes),
        T::MYSQL_TYPE_VECTOR => ("vector", Shape::Bytes),
        _ if flags.contains(ColumnFlags::ENUM_FLAG) => ("enum", Shape::Text),
        _ if flags.contains(ColumnFlags::SET_FLAG) => ("set", Shape::Text),
        T::MYSQL_TYPE_STRING => string("char", "binary"),
        T::MYSQL_TYPE_VARCHAR | T::MYSQL_TYPE_VAR_STRING => string("varchar", "varbinary"),
        _ => string("text", "blob"),
    }
}
