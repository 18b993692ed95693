//! The OpenAPI 3.0 document of a route table.

use super::failure::FailureBody;
use super::table::Route;
use crate::access::Need;
use axum::http::StatusCode;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

const JSON: &str = "application/json";

/// An argument or answer of a handler, which adds itself to the operation.
pub trait Describe {
    fn describe(operation: &mut Operation<'_>);
}

/// A type that is both sent and answered has two schemas, as a field with a default is required only in an answer.
struct Schemas {
    of_requests: SchemaGenerator,
    of_answers: SchemaGenerator,
    bodies: Map<String, Value>,
}

pub struct Operation<'a> {
    schemas: &'a mut Schemas,
    json: Value,
    /// Of the answers that are described next.
    pub status: StatusCode,
}

impl Operation<'_> {
    pub fn parameter(&mut self, place: &str, name: &str, is_required: bool, mut schema: Value) {
        let mut parameter = json!({"name": name, "in": place, "required": is_required});
        if let Some(fields) = schema.as_object_mut() {
            // A URL has no null.
            fields.shift_remove("nullable");
            if let Some(Value::Array(choices)) = fields.get_mut("enum") {
                choices.retain(|choice| !choice.is_null());
            }
            if let Some(description) = fields.shift_remove("description") {
                parameter["description"] = description;
            }
        }
        parameter["schema"] = schema;
        match &mut self.json["parameters"] {
            Value::Array(parameters) => parameters.push(parameter),
            none => *none = json!([parameter]),
        }
    }

    /// A parameter for each field of `T`.
    pub fn query<T: JsonSchema>(&mut self) {
        let schema = schema_of::<T>(&mut self.schemas.of_requests);
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            self.parameter("query", name, is_required, field.clone());
        }
        self.fails(StatusCode::BAD_REQUEST);
    }

    pub fn json_body<T: JsonSchema>(&mut self) {
        let (name, schema) = (format!("{}Input", T::schema_name()), schema_of::<T>(&mut self.schemas.of_requests));
        let is_required = schema["type"] != "object" || schema.get("required").is_some();
        self.body(JSON, is_required, json!({"$ref": format!("#/components/schemas/{name}")}));
        self.schemas.bodies.insert(name, schema);
    }

    pub fn body(&mut self, media_type: &str, is_required: bool, schema: Value) {
        self.json["requestBody"] = json!({"required": is_required, "content": {media_type: {"schema": schema}}});
        self.fails(StatusCode::BAD_REQUEST);
        self.fails(StatusCode::PAYLOAD_TOO_LARGE);
    }

    pub fn json_answer<T: JsonSchema>(&mut self) {
        let schema = schema_of::<T>(&mut self.schemas.of_answers);
        self.answer(JSON, schema);
    }

    pub fn answer(&mut self, media_type: &str, schema: Value) {
        let answer = &mut self.json["responses"][self.status.as_str()];
        answer["description"] = self.status.canonical_reason().into();
        answer["content"][media_type] = json!({"schema": schema});
    }

    pub fn fails(&mut self, status: StatusCode) {
        let success = std::mem::replace(&mut self.status, status);
        self.json_answer::<FailureBody>();
        self.status = success;
    }
}

pub fn document(routes: &[Route]) -> Value {
    let settings = SchemaSettings::openapi3();
    let of_requests = settings.clone().with(|settings| settings.inline_subschemas = true);
    let mut schemas = Schemas {
        of_requests: of_requests.with_transform(RecursiveTransform(without_default)).into_generator(),
        of_answers: settings.for_serialize().into_generator(),
        bodies: Map::new(),
    };
    let mut paths = json!({});
    for route in routes {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, &mut schemas);
    }
    let mut named = schemas.of_answers.take_definitions(true);
    super::enums::add_to(&mut named);
    named.extend(schemas.bodies);
    named.sort_keys();
    json!({
        "openapi": "3.0.3",
        "info": {
            "title": "glassbox",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Investigates repositories, runs their tests, and keeps reviewed diagnoses. MCP is at /mcp.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "schemas": named},
    })
}

fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let json = json!({"operationId": route.id, "summary": route.summary, "tags": [route.tag]});
    let mut operation = Operation { schemas, json, status: StatusCode::OK };
    for name in route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
        operation.parameter("path", name, true, json!({"type": "string"}));
    }
    (route.describe)(&mut operation);
    route.failures.iter().flat_map(|status| StatusCode::from_u16(*status)).for_each(|status| operation.fails(status));
    if let Some(Need { role, all_repos }) = route.need {
        let of = if all_repos { " for all repositories" } else { "" };
        operation.json["description"] = format!("Needs a token that may {}{of}.", role.name()).into();
        operation.fails(StatusCode::UNAUTHORIZED);
        operation.fails(StatusCode::FORBIDDEN);
        // Access is decided by the config, which may be broken.
        operation.fails(StatusCode::SERVICE_UNAVAILABLE);
    } else {
        operation.json["security"] = json!([]);
    }
    if let Some(answers) = operation.json["responses"].as_object_mut() {
        answers.sort_keys();
    }
    operation.json
}

/// openapi-typescript makes a field with a default a required one.
fn without_default(schema: &mut Schema) {
    schema.remove("default");
}

fn schema_of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Value {
    let mut schema: Schema = generator.subschema_for::<T>();
    generator.transforms_mut().for_each(|transform| transform.transform(&mut schema));
    schema.to_value()
}
