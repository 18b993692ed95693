//! The questions that a user asks of a failed test, each answered by running it again.

mod answer;
mod base;
mod flaky;
mod probe;

pub use answer::Answer;

use crate::likeness::{Verdict, fails_alone, lacks_server};
use crate::order::Search;
use crate::{Error, Lab, Result};
use glassbox_capture::{Trial, Tried};
use glassbox_model::cut;
use glassbox_model::trial::Probe;

const DEFAULT_RUNS: u32 = 10;
const MOST_RUNS: u32 = 200;
const MOST_EXPRESSIONS: usize = 10;
const LONGEST_EXPRESSION: usize = 2_000;
const USAGE: &str = "ask `probe FILE:LINE EXPR…`, `order`, `flaky [N]` or `base [REF]`";

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Question {
    /// Its file is from the run's folder.
    Probe(Probe),
    Order,
    Flaky(u32),
    Base(Option<String>),
}

impl Question {
    /// From its name and its arguments.
    pub fn parse(name: &str, arguments: &[String]) -> Result<Question> {
        let invalid = |problem: String| Err(Error::Invalid(problem));
        match (name.trim().to_lowercase().as_str(), arguments) {
            ("probe", [place, expressions @ ..]) if !expressions.is_empty() => {
                let is_usable =
                    |text: &String| !text.trim().is_empty() && text.len() <= LONGEST_EXPRESSION && !text.contains('\0');
                let place =
                    glassbox_model::stack::place(place.trim()).map(|place| (place.path(), place.line)).or_else(|| {
                        place.trim().rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)))
                    });
                match place.filter(|(file, line)| !file.is_empty() && *line > 0) {
                    None => invalid("a probe's place is a file and a line, such as src/cart.js:12".to_owned()),
                    Some(_) if expressions.len() > MOST_EXPRESSIONS || !expressions.iter().all(is_usable) => invalid(
                        format!("give at most {MOST_EXPRESSIONS} expressions, each of 1 to {LONGEST_EXPRESSION} bytes"),
                    ),
                    Some((file, line)) => {
                        Ok(Question::Probe(Probe { file: file.to_owned(), line, expressions: expressions.to_vec() }))
                    }
                }
            }
            ("probe", _) => {
                invalid("a probe needs a place and an expression, such as: probe src/cart.js:12 total".to_owned())
            }
            ("order", []) => Ok(Question::Order),
            ("flaky", []) => Ok(Question::Flaky(DEFAULT_RUNS)),
            ("flaky", [runs]) => match runs.trim().parse() {
                Ok(runs @ 1..=MOST_RUNS) => Ok(Question::Flaky(runs)),
                _ => invalid(format!("{:?} is no number of runs; give 1 to {MOST_RUNS}", cut(runs, 40))),
            },
            ("base", [] | [_]) => Ok(Question::Base(arguments.first().map(|name| name.trim().to_owned()))),
            ("order" | "flaky" | "base", _) => invalid(format!("too many arguments; {USAGE}")),
            _ => invalid(format!("unknown question {:?}; {USAGE}", cut(name, 40))),
        }
    }
}

/// `subject` is the number of a test that failed.
pub fn ask(lab: &Lab<'_>, subject: u32, question: &Question) -> Result<Answer> {
    if !lab.trials.missing_variables.is_empty() {
        if !lab.trials.replay.has_whole_line() {
            let names = lab.trials.missing_variables.join(", ");
            return Err(Error::Invalid(format!(
                "the test was given {names}, and secrets are not stored; export what it needs, run it again, and then ask"
            )));
        }
        lab.needs_whole_line.set(true);
    }
    let now = if matches!(question, Question::Base(_)) { None } else { lab.wait_in_time(lab.trials.code())? };
    let mut answer = match question {
        Question::Probe(probe) => probe::ask(lab, subject, probe)?,
        Question::Order => order(lab, subject)?,
        Question::Flaky(runs) => flaky::ask(lab, subject, *runs)?,
        Question::Base(name) => base::ask(lab, subject, name.as_deref())?,
    };
    (answer.run_id, answer.test) = (lab.first.run.id.clone(), lab.test(subject).name.clone());
    if lab.needs_whole_line.get() {
        answer.notes.push("the whole command was run, as the test does not work without the rest of it".to_owned());
    }
    if now.as_deref().zip(lab.trials.replay.code.as_deref()).is_some_and(|(now, then)| now != then) {
        answer.notes.push("the code has changed since the run; this is about the code as it is now".to_owned());
    }
    Ok(answer)
}

fn order(lab: &Lab<'_>, subject: u32) -> Result<Answer> {
    if !lab.can_choose(lab.test(subject)) {
        let why = "`order` needs pytest, unittest, Jest, Vitest, Mocha or `node --test`; `flaky` tells whether the test fails alone";
        return Err(Error::Invalid(why.to_owned()));
    }
    Ok(match first_trial(lab, subject, |_| {})?.0 {
        Verdict::Passed => {
            let finding = Search::new(lab, subject, &[Verdict::Passed]).after_passing_alone(&[])?;
            let cut_short =
                (!finding.is_complete).then(|| "the time ran out; allow more with `wait_ms` or --timeout".to_owned());
            Answer { notes: Vec::from_iter(cut_short), ..Answer::new(finding.sentence) }
        }
        Verdict::Failed => Answer::new(format!(
            "{}; files and rows that other tests have left were not reset",
            fails_alone(lab, subject)
        )),
        Verdict::FailedOtherwise(error) => Answer::new(format!("fails alone too, but differently: {error}")),
        Verdict::NotRun(why) => Answer::not_run(why),
    })
}

/// Runs the subject alone. If it does not work without what the rest of the user's line provides, such as a server, it
/// is run again through that line, as are all later trials.
fn first_trial(lab: &Lab<'_>, subject: u32, adjust: impl Fn(&mut Trial)) -> Result<(Verdict, Tried)> {
    let run = || {
        let mut trial = lab.trial(&[subject], &[])?;
        adjust(&mut trial);
        lab.run(trial).map(|tried| (Verdict::of(lab, subject, &tried), tried))
    };
    let (verdict, tried) = run()?;
    // A confined command's files go with its sandbox.
    let may_lack = lacks_server(lab, &tried) || lab.trials.is_confined();
    if !may_lack
        || matches!(verdict, Verdict::Passed | Verdict::Failed)
        || lab.needs_whole_line.get()
        || !lab.trials.replay.has_whole_line()
    {
        return Ok((verdict, tried));
    }
    lab.needs_whole_line.set(true);
    run()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(words: &str) -> std::result::Result<Question, String> {
        let words = Vec::from_iter(words.split(' ').map(str::to_owned));
        Question::parse(&words[0], &words[1..]).map_err(|error| error.to_string())
    }

    #[test]
    fn questions_are_read_or_refused_with_a_remedy() {
        let probe =
            Probe { file: "src/a.ts".to_owned(), line: 12, expressions: vec!["a".to_owned(), "b.c".to_owned()] };
        assert_eq!(parse("probe src/a.ts:12 a b.c"), Ok(Question::Probe(probe.clone())));
        assert_eq!(parse("Probe src/a.ts:12:7 a b.c"), Ok(Question::Probe(probe)));
        assert_eq!([parse("flaky"), parse("flaky 3")], [Ok(Question::Flaky(10)), Ok(Question::Flaky(3))]);
        for (words, error) in [
            ("probe a.py:3", "needs a place and an expression"),
            ("probe a.py x", "such as src/cart.js:12"),
            ("probe a.py:0 x", "such as src/cart.js:12"),
            ("flaky 0", "give 1 to 200"),
            ("order 2", "too many arguments"),
            ("why", "unknown question \"why\""),
        ] {
            assert!(parse(words).unwrap_err().contains(error), "{words}");
        }
    }
}
