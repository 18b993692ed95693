//! Copies one of the command's output pipes to its writer, on a thread of its own, as a writer may block.

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use tokio::sync::oneshot;

const CHUNK_BYTES: usize = 64 << 10;
/// The most that a pipe holds. More than this after the tree is gone comes from a process outside it.
const PIPE_BYTES: usize = 1 << 20;

pub struct Pump {
    /// A byte in this, or its closing, tells the thread that nothing more will be written.
    running: PipeWriter,
    done: oneshot::Receiver<()>,
}

impl Pump {
    /// Also returns both ends of the pipe that the command writes to.
    pub fn start(mut sink: Box<dyn Write + Send>) -> io::Result<(Pump, PipeReader, PipeWriter)> {
        let (output, input) = io::pipe()?;
        let reader = output.try_clone()?;
        let (stopped, running) = io::pipe()?;
        let (report_done, done) = oneshot::channel();
        std::thread::Builder::new().name("command-output".into()).spawn(move || {
            copy(output, &stopped, &mut sink);
            let _ = sink.flush();
            drop(sink);
            let _ = report_done.send(());
        })?;
        Ok((Pump { running, done }, reader, input))
    }

    /// Copies what is still in the pipe, and drops the writer.
    pub async fn drain(mut self) {
        // macOS marks a new pipe close-on-exec in a second step, so another run's process may hold it open.
        let _ = self.running.write_all(b"\n");
        let _ = self.done.await;
    }
}

fn copy(mut output: PipeReader, stopped: &PipeReader, sink: &mut dyn Write) {
    let mut chunk = vec![0; CHUNK_BYTES];
    let mut copied_since_stop = 0;
    while copied_since_stop < PIPE_BYTES {
        // In this order, a pipe seen empty was seen so after the stop.
        let mut ends = [stopped.as_fd(), output.as_fd()].map(|end| PollFd::new(end, PollFlags::POLLIN));
        match poll(&mut ends, PollTimeout::NONE) {
            Ok(_) => {}
            Err(Errno::EINTR) => continue,
            Err(_) => return,
        }
        let [is_stopped, has_output] = ends.map(|end| end.any().unwrap_or(true));
        if !has_output {
            return;
        }
        match output.read(&mut chunk) {
            Ok(0) => return,
            Ok(length) => {
                // A writer that fails must not change the command's result, so the pipe is emptied all the same.
                let _ = sink.write_all(&chunk[..length]);
                copied_since_stop += if is_stopped { length } else { 0 };
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(_) => return,
        }
    }
}
