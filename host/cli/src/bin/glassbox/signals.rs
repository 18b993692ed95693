//! The signals that ask glassbox to stop.

use std::io::{self, Write};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

const HUNG_UP: u8 = 129;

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

    /// Waits for a second one that someone meant: a terminal that closes may hang up several times.
    pub async fn again(&mut self) {
        while self.next().await == HUNG_UP {}
    }

    /// It fires at the first.
    pub fn into_token(mut self) -> CancellationToken {
        let stop = CancellationToken::new();
        let asked = stop.clone();
        tokio::spawn(async move {
            self.next().await;
            asked.cancel();
        });
        stop
    }

    /// The first signal cancels `work`'s token, and the second drops `work`.
    pub async fn shut_down_gracefully(mut self, work: impl AsyncFnOnce(CancellationToken)) {
        let stop = CancellationToken::new();
        let asked_twice = async {
            self.next().await;
            // After a hang-up there is no terminal to write to.
            let _ = writeln!(io::stderr(), "Stopping. A second signal stops it at once.");
            stop.cancel();
            self.again().await;
        };
        tokio::select! {
            () = work(stop.clone()) => {}
            () = asked_twice => {}
        }
    }
}
