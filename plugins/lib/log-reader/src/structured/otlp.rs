//! An OTLP batch has many records on one line. The worst of them speaks for it.

use super::{Field, Role, named_level};
use crate::{Span, level};
use glassbox_sdk::Level;
use std::cmp::Reverse;

/// Makes data of the other records' fields. Returns the stretch of numbers that the choice rests on.
pub fn keep_worst(line: &[u8], fields: &mut [Field]) -> Option<Span> {
    if &line[fields.first()?.key.clone()] != b"resourceLogs" {
        return None;
    }
    let is_record = |field: &Field| field.parent.is_some_and(|list| &line[fields[list].key.clone()] == b"logRecords");
    let ranked = fields.iter().filter(|field| matches!(field.role, Role::Level | Role::Severity)).filter_map(|field| {
        let value = &line[field.value.clone()];
        let level = named_level(value).or_else(|| Some(level::parse_number(value)?.min(24) as Level))?;
        Some((level, field.parent.filter(|&record| is_record(&fields[record]))?, field))
    });
    let (_, worst, _) = ranked.clone().min_by_key(|&(level, ..)| Reverse(level))?;
    let mut values = ranked.map(|(.., field)| field.value.clone());
    let ranking = values.next()?.start..values.next_back()?.end;

    let first = fields.iter().position(is_record)?;
    let is_outside = |&index: &usize| fields[index].parent.is_none_or(|parent| parent < worst);
    let end = (worst + 1..fields.len()).find(is_outside).unwrap_or(fields.len());
    for index in (first..worst).chain(end..fields.len()) {
        if !matches!(fields[index].role, Role::Noise | Role::Envelope) {
            fields[index].role = Role::Other;
        }
    }
    Some(ranking)
}
