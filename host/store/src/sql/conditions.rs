//! A `WHERE` clause of only those conditions that apply, so that their indexes are used.

use super::Value;
use glassbox_model::SHORTEST_PART_OF_AN_ID;

/// More would only make a statement too long for the database.
const MOST_WORDS: usize = 200;

#[derive(Default)]
pub struct Conditions<'a> {
    clauses: Vec<String>,
    pub params: Vec<Value<'a>>,
}

impl<'a> Conditions<'a> {
    /// `clause` has a plain `?` for each parameter.
    pub fn add(&mut self, clause: impl Into<String>, params: impl IntoIterator<Item = Value<'a>>) {
        self.clauses.push(clause.into());
        self.params.extend(params);
    }

    pub fn add_if(&mut self, clause: &str, param: Option<impl Into<Value<'a>>>) {
        param.into_iter().for_each(|param| self.add(clause, [param.into()]));
    }

    pub fn one_of(&mut self, column: &str, values: impl IntoIterator<Item = impl Into<Value<'a>>>) {
        let values = Vec::from_iter(values.into_iter().map(Into::into));
        let clause = format!("{column} IN ({})", vec!["?"; values.len()].join(", "));
        self.add(if values.is_empty() { "FALSE".to_owned() } else { clause }, values);
    }

    /// Any repository, unless some are given. Names are compared in any letter case.
    pub fn of_repos(&mut self, column: &str, repos: Option<&[impl AsRef<str>]>) {
        if let Some(repos) = repos {
            self.one_of(&format!("nocase({column})"), repos.iter().map(|repo| repo.as_ref().to_ascii_lowercase()));
        }
    }

    pub fn starts_with(&mut self, column: &str, start: &str) {
        // As a range, which an index answers.
        let start = start.to_ascii_lowercase();
        self.add(
            format!("{column} >= ? AND {column} < ?"),
            [start.clone().into(), format!("{start}\u{10FFFF}").into()],
        );
    }

    /// Each word is in the row's `folded`. `texts` is that without the row's id, where a short word would be found by
    /// chance. With `tags`, a word that starts with `#` may instead be the first of a tag.
    pub fn has_words(&mut self, words: &[&'a str], texts: &str, id: &str, tags: Option<&str>) {
        for &word in words.iter().take(MOST_WORDS) {
            let (mut clause, mut params) = ("instr(folded, ?) > 0".to_owned(), vec![Value::from(word)]);
            if word.chars().count() < SHORTEST_PART_OF_AN_ID {
                clause += &format!(" AND (instr({texts}, ?) > 0 OR ? = lower({id}))");
                params.extend([word.into(), word.into()]);
            }
            if let Some(tags) = tags.filter(|_| word.starts_with('#')) {
                clause += &format!(" OR instr({tags}, ?) > 0");
                params.push(format!("\n{word} ").into());
            }
            self.add(clause, params);
        }
    }

    /// With these after its own.
    pub fn params_and(&self, more: impl IntoIterator<Item = Value<'a>>) -> Vec<Value<'a>> {
        self.params.iter().cloned().chain(more).collect()
    }
}

impl std::fmt::Display for Conditions<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.clauses.is_empty() { out.write_str("TRUE") } else { write!(out, "({})", self.clauses.join(") AND (")) }
    }
}
