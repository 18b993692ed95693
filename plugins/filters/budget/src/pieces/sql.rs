//! An SQL statement: its text, its parameters and its result, a line each.

use super::{LONGEST_PIECE, Piece, parts};
use crate::weights::*;
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, key};
use std::ops::Range;

/// A longer list of columns is an ORM's, which selects them all.
const LONGEST_COLUMNS: usize = 80;

pub fn pieces(item: &Item) -> Vec<Piece> {
    let (text, mut pieces, mut start) = (&item.text, Vec::new(), 0);
    let mut add = |range: Range<usize>, weight: f32| {
        let offset = range.start;
        for (number, part) in parts(&text[range], LONGEST_PIECE).into_iter().enumerate() {
            let share = if number == 0 { 1.0 } else { PART.at(number as f32) };
            pieces.push(Piece { range: offset + part.start..offset + part.end, weight: weight * share });
        }
    };
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let end = start + line.len();
        match columns(line).filter(|_| number == 0) {
            Some(columns) => {
                add(0..columns.start, 1.0);
                add(columns.clone(), if item.attrs.has(key::FAILURE) { SPARE } else { NEVER });
                add(columns.end..end, 1.0);
            }
            None => add(start..end, if line.starts_with("with ") && number > 0 { SQL_PARAMETERS } else { 1.0 }),
        }
        start = end;
    }
    pieces
}

/// What a `SELECT` selects, if that is a long list of plain columns.
fn columns(statement: &str) -> Option<Range<usize>> {
    let lower = statement.to_ascii_lowercase();
    let columns = lower.starts_with("select ").then_some("select ".len())?..lower.find(" from ")?;
    Some(columns).filter(|columns| columns.len() > LONGEST_COLUMNS && !lower[columns.clone()].contains('('))
}
