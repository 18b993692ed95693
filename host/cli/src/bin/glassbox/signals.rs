//! The signals that ask glassbox to stop.

use std::io;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub const HUNG_UP: u8 = 129;

pub struct Signals([(SignalKind, Signal); 3]);

impl Signals {
    /// From now on these signals no longer end the process by themselves.
    pub fn listen() -> io::Result<Signals> {
        let listen = |kind| io::Result::Ok((kind, signal(kind)?));
        Ok(Signals([listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?, listen(SignalKind::hangup())?]))
    }

    /// Waits for one, and returns the exit code that a shell would report for it.
    pub async fn next(&mut self) -> u8 {
        let [interrupt, terminate, hangup] = &mut self.0;
        let kind = tokio::select! {
            _ = interrupt.1.recv() => interrupt.0,
            _ = terminate.1.recv() => terminate.0,
            _ = hangup.1.recv() => hangup.0,
        };
        128 + kind.as_raw_value() as u8
    }
}
