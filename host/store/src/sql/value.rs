//! The parameters of a statement and the columns of a row, in either database.

use crate::{Error, Result};
use serde::de::DeserializeOwned;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
}

impl Value<'_> {
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Null => Value::Null,
            Value::Bool(flag) => Value::Bool(flag),
            Value::Int(number) => Value::Int(number),
            Value::Real(number) => Value::Real(number),
            Value::Text(text) => Value::Text(text.into_owned().into()),
            Value::Blob(bytes) => Value::Blob(bytes.into_owned().into()),
        }
    }
}

macro_rules! into_value {
    ($($type:ty: $given:ident => $value:expr),* $(,)?) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($given: $type) -> Value<'a> {
                $value
            }
        }
    )*};
}

into_value! {
    bool: flag => Value::Bool(flag),
    i64: number => Value::Int(number),
    u32: number => Value::Int(number.into()),
    u64: number => Value::Int(number.try_into().unwrap_or(i64::MAX)),
    f64: number => Value::Real(number),
    &'a str: text => Value::Text(text.into()),
    &'a String: text => Value::Text(text.into()),
    String: text => Value::Text(text.into()),
    Cow<'a, str>: text => Value::Text(text),
    Vec<u8>: bytes => Value::Blob(bytes.into()),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(given: Option<T>) -> Value<'a> {
        given.map_or(Value::Null, Into::into)
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a>(pub &'a [Value<'a>]);

impl<'a> Row<'a> {
    pub(crate) fn get<T: Column<'a>>(self, index: usize) -> Result<T> {
        self.0.get(index).and_then(T::read).ok_or(Error::Mistyped)
    }

    pub(crate) fn json<T: DeserializeOwned>(self, index: usize) -> Result<T> {
        Ok(serde_json::from_str(self.get(index)?)?)
    }
}

pub trait Column<'a>: Sized {
    fn read(value: &'a Value<'a>) -> Option<Self>;
}

macro_rules! column {
    ($($type:ty { $($pattern:pat => $read:expr),+ })*) => {$(
        impl<'a> Column<'a> for $type {
            fn read(value: &'a Value<'a>) -> Option<$type> {
                match value {
                    $($pattern => Some($read),)+
                    _ => None,
                }
            }
        }
    )*};
}

column! {
    bool { Value::Bool(flag) => *flag, Value::Int(number) => *number != 0 }
    i64 { Value::Int(number) => *number }
    u64 { Value::Int(number) => (*number).try_into().ok()? }
    u32 { Value::Int(number) => (*number).try_into().ok()? }
    f64 { Value::Real(number) => *number }
    &'a str { Value::Text(text) => &**text }
    String { Value::Text(text) => text.to_string() }
    &'a [u8] { Value::Blob(bytes) => &**bytes }
}

impl<'a, T: Column<'a>> Column<'a> for Option<T> {
    fn read(value: &'a Value<'a>) -> Option<Option<T>> {
        if *value == Value::Null { Some(None) } else { T::read(value).map(Some) }
    }
}
