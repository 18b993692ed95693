//! What the sample of a stream shows: which formats it holds, how its headers are laid out, and what its
//! numeric levels mean.

use crate::Format;
use crate::dissect::{Body, Dialect, Dissection, dissect};
use crate::header::{Layout, Tally};
use crate::prefix::Prefix;
use crate::scale::{Numbers, Scale};
use crate::structured::Fields;
use log_lines::Cue;

/// Of a longer sample, about this many lines are read, evenly spread.
const MAX_LINES: usize = 300;

/// How many of a sample's lines are of each kind. Stack traces count for nothing.
#[derive(Default)]
pub struct Survey {
    lines: usize,
    json: Share,
    logfmt: Share,
    headers: usize,
}

#[derive(Default)]
struct Share {
    well_formed: usize,
    /// With a level, or a time and a message.
    records: usize,
}

impl Survey {
    pub fn of(sample: &[u8]) -> Survey {
        let dialect = Dialect { layout: infer_layout(sample), ..Dialect::plain() };
        let (mut survey, mut fields) = (Survey::default(), Fields::default());
        each_line(sample, |line| {
            let Dissection { body, is_syslog, .. } = dissect(line, &dialect, &mut fields);
            survey.lines += 1;
            if let Body::Text(text) = &body {
                survey.headers += usize::from(is_syslog || text.header.is_some() || text.status(line).is_some());
            }
            let share = match fields.format {
                Some(Format::Json) => &mut survey.json,
                Some(Format::Logfmt) => &mut survey.logfmt,
                _ => return,
            };
            share.well_formed += 1;
            share.records += usize::from(matches!(body, Body::Fields));
        });
        survey
    }

    pub fn fit(&self, format: Format) -> Fit {
        let (records, well_formed) = match format {
            Format::Json => (self.json.records, self.json.well_formed),
            Format::Logfmt => (self.logfmt.records, self.logfmt.well_formed),
            Format::Text => (self.headers, self.lines),
        };
        let is_most = |count: usize| count > 0 && 2 * count >= self.lines;
        match (is_most(records), is_most(well_formed)) {
            (true, _) => Fit::Records,
            (false, true) => Fit::Syntax,
            (false, false) => Fit::None,
        }
    }
}

/// What at least half of a sample's lines have of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// They are log records; in text, they have a header.
    Records,
    Syntax,
    None,
}

pub fn infer_layout(sample: &[u8]) -> Layout {
    let mut tally = Tally::default();
    each_line(sample, |line| {
        let own = &line[Prefix::of(line).end..];
        if !own.starts_with(b"{") {
            tally.add(own);
        }
    });
    tally.layout()
}

pub fn infer_scale(sample: &[u8], format: Format) -> Scale {
    let (mut numbers, mut fields) = (Numbers::default(), Fields::default());
    each_line(sample, |line| {
        if fields.read(line, Prefix::of(line).end, format)
            && let Some(number) = fields.level_number(line)
        {
            numbers.add(number, fields.tells_of_trouble(line), line);
        }
    });
    numbers.scale()
}

/// The lines that could start a record, without their colours.
fn each_line(sample: &[u8], mut each: impl FnMut(&[u8])) {
    let step = memchr::memchr_iter(b'\n', sample).count().div_ceil(MAX_LINES) | 1;
    let (mut plain, mut start) = (Vec::new(), 0);
    for (index, end) in memchr::memchr_iter(b'\n', sample).chain([sample.len()]).enumerate() {
        if index % step == 0 {
            plain.clear();
            ansi::strip(&sample[start..end], &mut plain);
            if Cue::of(&plain[Prefix::of(&plain).end..]) == Cue::Plain {
                each(&plain);
            }
        }
        start = end + 1;
    }
}
