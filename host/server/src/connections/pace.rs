//! Gives up on a client that sends its body, or takes its answer, too slowly.

use axum::body::{Body, HttpBody};
use futures::{StreamExt, stream};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, Sleep, sleep, timeout};

const LONGEST_STALL: Duration = Duration::from_secs(30);
/// What each byte of a body earns, so that 500 bytes a second are enough.
const TIME_PER_BYTE: Duration = Duration::from_millis(2);
const WRITE_RETRY: Duration = Duration::from_secs(1);

/// Fails once waiting for it has used up the time that its bytes have earned.
pub fn body(body: Body) -> Body {
    if body.is_end_stream() {
        return body;
    }
    let paced = stream::try_unfold((body.into_data_stream(), LONGEST_STALL), |(mut chunks, credit)| async move {
        let began = Instant::now();
        let too_slow = |_| axum::Error::new("it arrived too slowly");
        let Some(chunk) = timeout(credit, chunks.next()).await.map_err(too_slow)?.transpose()? else { return Ok(None) };
        let earned = TIME_PER_BYTE * u32::try_from(chunk.len()).unwrap_or(u32::MAX);
        let credit = (credit.saturating_sub(began.elapsed()) + earned).min(LONGEST_STALL);
        Ok::<_, axum::Error>(Some((chunk, (chunks, credit))))
    });
    Body::from_stream(paced.fuse())
}

/// A write to it fails once the client has taken nothing for too long.
pub struct Socket {
    stream: TcpStream,
    /// Since when it is full, and the timer for the next try.
    stall: Option<(Instant, Pin<Box<Sleep>>)>,
}

impl Socket {
    pub fn new(stream: TcpStream) -> Socket {
        Socket { stream, stall: None }
    }

    /// The kernel reports room only once much of its buffer is free, which a slow reader may need minutes for.
    fn poll_write_stalled(&mut self, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let (since, retry) = self.stall.get_or_insert_with(|| (Instant::now(), Box::pin(sleep(WRITE_RETRY))));
        loop {
            ready!(retry.as_mut().poll(context));
            match nix::unistd::write(&self.stream, bytes) {
                Err(nix::Error::EAGAIN) if since.elapsed() < LONGEST_STALL => retry.set(sleep(WRITE_RETRY)),
                Err(error) => {
                    // Otherwise the kernel would go on offering the rest after the close.
                    let _ = self.stream.set_zero_linger();
                    return Poll::Ready(Err(error.into()));
                }
                Ok(count) => return Poll::Ready(Ok(count)),
            }
        }
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = match Pin::new(&mut self.stream).poll_write(context, bytes) {
            Poll::Ready(written) => written,
            Poll::Pending => ready!(self.poll_write_stalled(context, bytes)),
        };
        self.stall = None;
        Poll::Ready(written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}
