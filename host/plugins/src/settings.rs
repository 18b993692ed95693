//! Checks a plugin's settings against its JSON Schema.
//!
//! Invariant (no I/O): the schema is a stranger's, so a `$ref` to a file or URL is never followed.

use crate::error::excerpt;
use crate::{Error, Fault, Manifest};
use boon::{Compiler, ErrorKind, InstanceToken, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

const SCHEMA_URL: &str = "https://glassbox.invalid/settings.json";

pub(crate) fn check(manifest: &Manifest, settings: &Value) -> Result<(), Error> {
    let wrong = |key, problem: &str| Error::Setting { plugin: manifest.name.clone(), key, problem: excerpt(problem) };
    if manifest.config_schema.trim().is_empty() {
        let first = settings.as_object().and_then(|settings| settings.keys().next());
        return first.map_or(Ok(()), |key| Err(wrong(vec![key.clone()], "the plugin takes no settings")));
    }
    let unusable =
        |reason: String| Fault::BadAnswer(format!("its schema is unusable: {}", excerpt(&reason))).of(&manifest.name);
    let schema = serde_json::from_str(&manifest.config_schema).map_err(|error| unusable(error.to_string()))?;
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(SCHEMA_URL, schema).map_err(|error| unusable(format!("{error:#}")))?;
    let index = compiler.compile(SCHEMA_URL, &mut schemas).map_err(|error| unusable(format!("{error:#}")))?;
    schemas.validate(settings, index).map_err(|error| {
        let cause = first_cause(&error);
        wrong(key_of(cause), &cause.kind.to_string())
    })
}

fn first_cause<'e, 's, 'v>(error: &'e ValidationError<'s, 'v>) -> &'e ValidationError<'s, 'v> {
    error.causes.first().map_or(error, first_cause)
}

fn key_of(error: &ValidationError<'_, '_>) -> Vec<String> {
    let part = |token: &InstanceToken<'_>| match token {
        InstanceToken::Prop(name) => name.to_string(),
        InstanceToken::Item(index) => index.to_string(),
    };
    let mut key: Vec<String> = error.instance_location.tokens.iter().map(part).collect();
    if let ErrorKind::AdditionalProperties { got } = &error.kind {
        key.extend(got.first().map(ToString::to_string));
    }
    key
}
