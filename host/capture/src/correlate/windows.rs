use glassbox_model::Timestamp;

/// Bounds the work per look-up, whatever is in flight.
const MOST_VISITED: usize = 512;

/// Spans of time, to be asked which of them hold a moment.
pub struct Windows {
    /// By start.
    spans: Vec<Window>,
    /// `latest_end[i]` is the latest end among `spans[..=i]`.
    latest_end: Vec<Timestamp>,
}

#[derive(Clone, Copy)]
pub struct Window {
    pub start: Timestamp,
    pub end: Timestamp,
    pub index: usize,
}

impl Window {
    /// How far `time` lies outside.
    pub fn distance(&self, time: Timestamp) -> u64 {
        self.start.saturating_sub(time).max(time.saturating_sub(self.end))
    }
}

impl Windows {
    pub fn new(spans: impl Iterator<Item = Window>) -> Windows {
        let mut spans: Vec<Window> = spans.filter(|span| span.start > 0).collect();
        spans.sort_by_key(|span| span.start);
        let latest_end = spans.iter().scan(0, |latest, span| {
            *latest = span.end.max(*latest);
            Some(*latest)
        });
        Windows { latest_end: latest_end.collect(), spans }
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Those within `slack` of `time`, the latest to start first.
    pub fn at(&self, time: Timestamp, slack: u64) -> impl Iterator<Item = &Window> {
        let started = self.spans.partition_point(|span| span.start <= time.saturating_add(slack));
        let earliest = time.saturating_sub(slack);
        let may_be_open = (0..started).rev().take_while(move |&i| self.latest_end[i] >= earliest);
        may_be_open.take(MOST_VISITED).map(|i| &self.spans[i]).filter(move |span| span.end >= earliest)
    }
}
