//! The values of expressions at a line, each time that the test reaches it.

use super::answer::Hits;
use super::{Answer, first_trial};
use crate::likeness::{Verdict, runs_of};
use crate::{Error, Lab, Result};
use glassbox_model::trial::{Hit, Probe};
use glassbox_model::{MILLISECOND, cut, key};
use std::path::Path;

/// The clocks of two processes, and a runner's rounding, differ by less.
const SLACK: u64 = 2 * MILLISECOND;
const LONGEST_EXPRESSION: usize = 80;

pub fn ask(lab: &Lab<'_>, subject: u32, asked: &Probe) -> Result<Answer> {
    let path = Path::new(&lab.first.run.cwd).join(&asked.file).canonicalize().ok();
    let Some((path, source)) = path.and_then(|path| lab.trials.source(&path).map(|source| (path, source))) else {
        let (file, root) = (cut(&asked.file, 200), lab.trials.root.display());
        return Err(Error::Invalid(format!(
            "{file} is no source file of at most 1 MiB in {root}; give its path from the run's folder"
        )));
    };
    let (file, lines) = (lab.relative(&path), source.lines().count());
    if asked.line as usize > lines {
        return Err(Error::Invalid(format!(
            "{file} has {lines} lines, and so no line {}; give one that holds code",
            asked.line
        )));
    }
    if !glassbox_capture::is_traced(&path) && !file.ends_with(".html") {
        return Err(Error::Invalid(format!(
            "{file} cannot be probed; a probe works in the user's own Python, JavaScript and TypeScript"
        )));
    }
    let probe = Probe { file: path.display().to_string(), ..asked.clone() };
    let (mut verdict, mut tried) = first_trial(lab, subject, |trial| trial.task.probe = Some(probe.clone()))?;
    let mut notes = Vec::new();
    let before = Vec::from_iter(lab.peers(subject).into_iter().take_while(|&test| test != subject));
    if verdict == Verdict::Passed && lab.can_choose(lab.test(subject)) && !before.is_empty() {
        let mut trial = lab.trial(&[subject], &before)?;
        trial.task.probe = Some(probe);
        if let Some(polluted) = lab.run(trial).ok().filter(|tried| Verdict::of(lab, subject, tried) == Verdict::Failed)
        {
            (verdict, tried) = (Verdict::Failed, polluted);
            notes.push("it passed alone, so these values are from a run after the tests before it".to_owned());
        }
    }

    let run = runs_of(lab, subject, &tried).into_iter().next().filter(|run| run.started > 0);
    let is_in_test = |hit: &&Hit| run.is_none_or(|run| (run.started - SLACK..=run.ended() + SLACK).contains(&hit.time));
    let (inside, outside): (Vec<_>, Vec<_>) = tried.seen.hits.iter().partition(is_in_test);
    let bound = tried.seen.attrs.all(key::PROBED_LINE).filter_map(|line| line.parse::<u32>().ok()).max();
    let place = format!("{file}:{}", bound.filter(|&line| line > 0).unwrap_or(asked.line));
    let times = |count: usize| match count {
        1 => "once".to_owned(),
        _ if tried.seen.attrs.has(key::HITS_CUT) => format!("at least {count} times"),
        _ => format!("{count} times"),
    };
    let mut answer = match (&verdict, bound) {
        (Verdict::NotRun(why), _) if tried.seen.hits.is_empty() => return Ok(Answer::not_run(why.clone())),
        _ if !inside.is_empty() => Answer::new(format!("{place} was reached {}", times(inside.len()))),
        _ if !outside.is_empty() => Answer::new(format!(
            "{place} was never reached during the test, but {} as it was set up or after it",
            times(outside.len())
        )),
        (_, Some(0)) => Answer::new(format!("{place} is never reached: no code is made of it")),
        (_, Some(_)) => Answer::new(format!("{place} was never reached")),
        (_, None) => {
            Answer::new(format!("{place} was never reached: no process of the command, and no page, loaded that file"))
        }
    };
    answer.notes = notes;
    answer.hits = folded(lab, asked, if inside.is_empty() { &outside } else { &inside });
    if bound.is_some_and(|line| line != asked.line && line > 0) {
        answer.notes.push(format!("no statement begins at line {}, so the probe stood at {place}", asked.line));
    }
    answer.notes.extend(match verdict {
        Verdict::Passed => Some("the test passed this time".to_owned()),
        Verdict::FailedOtherwise(error) => Some(format!("the test failed differently this time: {error}")),
        Verdict::NotRun(why) => Some(Answer::not_run(why).sentence),
        Verdict::Failed => None,
    });
    Ok(answer)
}

fn folded(lab: &Lab<'_>, probe: &Probe, hits: &[&Hit]) -> Vec<Hits> {
    let mut groups = Vec::<(usize, usize, &Hit)>::new();
    for (number, hit) in (1..).zip(hits) {
        match groups.iter_mut().find(|(_, _, first)| first.values == hit.values) {
            Some((_, count, _)) => *count += 1,
            None => groups.push((number, 1, hit)),
        }
    }
    let names = Vec::from_iter(
        probe.expressions.iter().map(|text| cut(&lab.trials.mask(text), LONGEST_EXPRESSION).into_owned()),
    );
    let entry = |(hit, count, first): (usize, usize, &Hit)| Hits {
        hit,
        count: (count > 1).then_some(count),
        values: names.iter().cloned().zip(first.values.iter().map(|value| value.as_str().into())).collect(),
    };
    groups.into_iter().map(entry).collect()
}
