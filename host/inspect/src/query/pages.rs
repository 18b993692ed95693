//! What the browser showed: the DOM at a moment, and the screenshot at a failure.

use super::{Asked, Reply, tests};
use crate::{Error, Result};
use glassbox_budget::largest;
use glassbox_model::{Event, cut, key, kind};

/// The last snapshot taken by that moment, or else the first; with no moment, the page at the first failure.
pub fn dom(asked: &Asked<'_>) -> Result<Reply> {
    let (sealed, query) = (asked.sealed, asked.query);
    let names_test = query.test.is_some() || (query.at_ms.is_none() && sealed.run.tests.failed > 0);
    let test = names_test.then(|| tests::named(sealed, query.test.as_deref())).transpose()?;
    let snapshots: Vec<&Event> =
        sealed.events_of(kind::DOM).filter(|event| test.is_none() || event.test == test).collect();
    let offset = |event: &Event| sealed.offset_ms(event.time);
    let moment = query.at_ms.map_or(i64::MAX, |at| at.min(i64::MAX as u64) as i64);
    let position = snapshots.partition_point(|event| offset(event) <= moment).saturating_sub(1);
    let Some(snapshot) = snapshots.get(position) else {
        let when = query.at_ms.map_or(String::new(), |at| format!(" at {at}ms"));
        let id = &sealed.run.id;
        return Err(Error::Invalid(format!(
            "No snapshot{when} for run {id}. No page was recorded; only a run with a browser has one."
        )));
    };

    let mut heading =
        format!("{} at {} ms", cut(snapshot.attrs.get(key::URL).unwrap_or("the page"), 200), offset(snapshot));
    if let Some(test) = snapshot.test {
        heading += &format!(", in the test {:?}", cut(&sealed.tests[test as usize].name, 100));
    }
    heading += &snapshots
        .get(position + 1)
        .map_or("; the last snapshot".to_owned(), |next| format!("; the next snapshot is at {} ms", offset(next)));
    let lines: Vec<&str> = snapshot.text.lines().skip(query.offset).collect();
    let page = |count: usize| match lines.len() - count {
        0 => format!("{heading}\n{}", lines.join("\n")),
        left => format!(
            "{heading}\n{}\n… {left} more lines: ask again with offset {}",
            lines[..count].join("\n"),
            query.offset + count
        ),
    };
    let count = largest(lines.len(), |count| asked.budget.holds(&page(count)));
    Ok(Reply::Text(asked.budget.fit_text(&page(count.max(lines.len().min(1))))))
}

pub fn screenshot(asked: &Asked<'_>) -> Result<Reply> {
    let sealed = asked.sealed;
    let test = asked.query.test.as_deref().map(|name| tests::named(sealed, Some(name))).transpose()?;
    let candidates = sealed.details.screenshots.iter().filter(|screenshot| test.is_none() || screenshot.test == test);
    let screenshot = candidates.min_by_key(|screenshot| screenshot.test.is_none()).ok_or_else(|| {
        let id = &sealed.run.id;
        Error::Invalid(format!(
            "run {id} has no such screenshot: one is taken when a test fails with a page open; try the query type dom"
        ))
    })?;
    let bytes = sealed.screenshot(screenshot)?;
    Ok(Reply::Image { media_type: screenshot.media_type.clone(), bytes })
}
