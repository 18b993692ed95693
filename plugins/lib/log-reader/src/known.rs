//! The verdicts of the shapes that have been seen.

use crate::Span;
use crate::facts::{Decisive, Facts, MAX_DECISIVE, Verdict};
use crate::shape::{Anchor, Edges};
use log_lines::mix;
use log_templates::{hash, status_class};
use rustc_hash::FxHashMap;

/// When this many shapes are known, all are forgotten.
const MAX_SHAPES: usize = 28_000;

/// A line's verdict, and where its time and its correlation id are.
pub type Found = (Verdict, Option<usize>, Span);

#[derive(Clone, Copy)]
struct Known {
    verdict: Verdict,
    time: Option<Anchor>,
    correlation: Option<[Anchor; 2]>,
}

/// A value that changes the verdict, such as a numeric level or a status.
#[derive(Clone, Copy, Default)]
struct Probe {
    place: [Anchor; 2],
    is_status: bool,
}

#[derive(Clone, Copy)]
enum Entry {
    Known(Known),
    /// The verdict is filed under the shape and these values together.
    Depends {
        probes: [Probe; MAX_DECISIVE],
        count: u8,
    },
}

#[derive(Default)]
pub struct Shapes(FxHashMap<u64, Entry>);

impl Shapes {
    #[inline(always)]
    pub fn recall(&self, mut key: u64, edges: &Edges, text: &[u8]) -> Option<Found> {
        loop {
            match self.0.get(&key)? {
                Entry::Known(known) => {
                    let correlation = known.correlation.map_or(0..0, |place| edges.locate_span(place));
                    return Some((known.verdict, known.time.map(|anchor| edges.locate(anchor)), correlation));
                }
                Entry::Depends { probes, count } => {
                    key = Shapes::refine(key, edges, &probes[..usize::from(*count)], text)
                }
            }
        }
    }

    #[inline(always)]
    fn refine(shape: u64, edges: &Edges, probes: &[Probe], text: &[u8]) -> u64 {
        probes.iter().fold(shape, |key, probe| {
            let value = &text[edges.locate_span(probe.place)];
            mix(key, if probe.is_status { status_class(value).into() } else { hash(value) })
        })
    }

    pub fn remember(&mut self, shape: u64, edges: &Edges, facts: &Facts, text: &[u8]) {
        if self.0.len() >= MAX_SHAPES {
            self.0.clear();
        }
        let place = |span: &Span| [edges.anchor(span.start), edges.anchor(span.end)];
        let known = Entry::Known(Known {
            verdict: facts.verdict,
            time: facts.time.map(|start| edges.anchor(start)),
            correlation: facts.correlation.as_ref().map(place),
        });
        let (mut probes, mut count) = ([Probe::default(); MAX_DECISIVE], 0);
        for Decisive { span, is_status } in facts.decisive.iter().flatten().filter(|it| edges.overlaps_value(&it.span))
        {
            probes[usize::from(count)] = Probe { place: place(span), is_status: *is_status };
            count += 1;
        }
        let first = if count == 0 { known } else { Entry::Depends { probes, count } };
        if let Entry::Depends { probes, count } = *self.0.entry(shape).or_insert(first) {
            self.0.insert(Shapes::refine(shape, edges, &probes[..usize::from(count)], text), known);
        }
    }
}
