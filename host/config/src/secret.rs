use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use subtle::ConstantTimeEq;

/// A token or key. `Debug` hides it, but it serialises as it is, since it is saved that way.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(inline)]
pub struct Secret(#[schemars(with = "String")] SecretString);

impl Secret {
    /// Without the white space that comes with pasting.
    pub fn new(text: &str) -> Secret {
        Secret(text.trim().into())
    }

    /// 64 hex digits that hold 244 random bits.
    pub fn random() -> Secret {
        Secret::new(&[(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat())
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// In constant time, but for the length.
    pub fn matches(&self, offered: &str) -> bool {
        self.expose().as_bytes().ct_eq(offered.as_bytes()).into()
    }

    pub(crate) fn fits_a_header(&self) -> bool {
        self.expose().bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Secret) -> bool {
        self.matches(other.expose())
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.expose())
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Secret, D::Error> {
        // serde's own message would quote the value.
        let text = String::deserialize(deserializer).map_err(|_| serde::de::Error::custom("it must be a string"))?;
        Ok(Secret::new(&text))
    }
}
