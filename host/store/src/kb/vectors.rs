//! One vector per entry, of the model that embedded it last.

use super::{Reader, Scope, Writer};
use crate::Result;
use crate::sql::params;
use serde::de::DeserializeOwned;

#[derive(Clone, Copy)]
pub struct StoredModel {
    number: i64,
    /// Its cosine between texts that have nothing in common.
    pub unrelated: f64,
}

pub struct Unembedded<T> {
    /// The first of them.
    pub entries: Vec<T>,
    pub total: u32,
}

impl Reader<'_> {
    pub fn model(&self, id: &str) -> Result<Option<StoredModel>> {
        let sql = "SELECT number, unrelated FROM kb_models WHERE id = ?";
        Ok(self.0.all(sql, &params![id], |row| Ok(StoredModel { number: row.get(0)?, unrelated: row.get(1)? }))?.pop())
    }

    /// The entries without a vector of this model, newest first.
    pub fn unembedded<T: DeserializeOwned>(
        &self,
        scope: Scope,
        model: StoredModel,
        limit: u32,
    ) -> Result<Unembedded<T>> {
        let [low, high] = scope.places();
        let ids: Vec<String> = self.0.column(
            "SELECT id FROM kb_entries WHERE place BETWEEN ? AND ?
             AND NOT EXISTS (SELECT 1 FROM kb_vectors WHERE kb_vectors.entry = seq AND model = ?) ORDER BY place DESC",
            &params![low, high, model.number],
        )?;
        let entries = ids.iter().take(limit as usize).filter_map(|id| self.entry(id).transpose());
        Ok(Unembedded { entries: entries.collect::<Result<_>>()?, total: ids.len() as u32 })
    }

    /// Ids with their cosine, best first.
    pub fn nearest(&self, scope: Scope, model: StoredModel, vector: &[f32], limit: u32) -> Result<Vec<(String, f64)>> {
        let [low, high] = scope.places();
        let sql = "SELECT id, vector FROM kb_entries CROSS JOIN kb_vectors
                   WHERE kb_vectors.entry = seq AND place BETWEEN ? AND ? AND model = ?";
        let wanted = quantized(vector);
        let length = dot(&wanted, &wanted).sqrt();
        let mut hits: Vec<(String, f64)> = self.0.all(sql, &params![low, high, model.number], |row| {
            let stored = row.get(1)?;
            Ok((row.get(0)?, dot(&wanted, stored) / (length * dot(stored, stored).sqrt()).max(1.0)))
        })?;
        hits.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        hits.truncate(limit as usize);
        Ok(hits)
    }
}

impl Writer<'_> {
    pub fn add_model(&mut self, id: &str, unrelated: f64) -> Result<StoredModel> {
        let sql = "INSERT INTO kb_models (id, unrelated) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET id = ?1 RETURNING number";
        Ok(StoredModel { number: self.0.scalar(sql, &params![id, unrelated])?, unrelated })
    }

    /// Does nothing if the entry no longer has the digest of the text that was embedded.
    pub fn put_vector(&mut self, id: &str, digest: &str, model: StoredModel, vector: &[f32]) -> Result<()> {
        self.put_quantized(id, digest, model, quantized(vector))
    }

    pub(crate) fn put_quantized(&mut self, id: &str, digest: &str, model: StoredModel, vector: Vec<u8>) -> Result<()> {
        let sql = "INSERT INTO kb_vectors SELECT seq, ?1, ?2 FROM kb_entries WHERE id = ?3 AND digest = ?4
                   ON CONFLICT (entry) DO UPDATE SET model = ?1, vector = ?2";
        self.0.execute(sql, &params![model.number, vector, id, digest]).map(drop)
    }
}

/// A byte a dimension is a quarter to store and to scan, and moves a cosine by less than 0.01.
fn quantized(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, number| largest.max(number.abs()));
    vector.iter().map(|number| ((number / largest * 127.0).round() as i8).cast_unsigned()).collect()
}

fn dot(a: &[u8], b: &[u8]) -> f64 {
    a.iter().zip(b).map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed())).sum::<i32>().into()
}
