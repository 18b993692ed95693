//! Starts `glassbox job` in a running pod, and lends its standard streams.
//!
//! An image with no glassbox that speaks our protocol gets this process's own binary.

use super::Job;
use super::network::{OPEN_NETWORK, check_closed};
use glassbox_capture::{JOB_PROTOCOL, Loss, Pod};
use glassbox_model::cut;
use kube::api::{AttachParams, AttachedProcess};
use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, ReadHalf, SimplexStream, WriteHalf};
use tokio::runtime::Handle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// Its arguments are the protocol, the binary's size, and those of `glassbox job`.
const SCRIPT: &str = r#"protocol=$1 size=$2; shift 2
mkdir -p "$HOME" && printf '[safe]\ndirectory = *\n' >"$HOME/.gitconfig" || exit
if glassbox job --speaks "$protocol" </dev/null >/dev/null 2>&1; then exec glassbox job "$@"; fi
printf lacks
head -c "$size" >glassbox && chmod +x glassbox && exec ./glassbox job "$@""#;
const LACKS_BINARY: &[u8; 5] = b"lacks";
const READY: &[u8; 5] = b"ready";
/// It stays readable when an upgrade has replaced the file. A system that lacks it has no binary that a pod could run.
const OWN_BINARY: &str = "/proc/self/exe";
const BUFFER_BYTES: usize = 256 << 10;
const LONGEST_COMPLAINT: usize = 600;
/// The cluster hears of a pod's end a few seconds after its streams have ended.
const LOOKS_FOR_CAUSE: u32 = 10;
const PAUSE: Duration = Duration::from_millis(500);

/// In the pod: tells the service that it may send the checkout.
pub async fn report_for_work(output: &mut impl Write, may_be_open: bool) -> Result<(), String> {
    if !may_be_open {
        check_closed().await?;
    }
    output.write_all(READY).map_err(|error| error.to_string())
}

struct Channel {
    job: Arc<Job>,
    runtime: Handle,
    /// Canceled when the process in the pod, or the connection, has ended.
    closed: CancellationToken,
    /// The start of its standard error.
    complaint: Mutex<Vec<u8>>,
}

pub async fn open(job: Arc<Job>, pod: &str, warnings: Vec<String>) -> Result<Pod, Loss> {
    let binary = tokio::fs::File::open(OWN_BINARY).await;
    let size = async { binary.as_ref().ok()?.metadata().await.ok() }.await.map_or(0, |about| about.len());
    let mut command = Vec::from(["sh", "-c", SCRIPT, "sh", JOB_PROTOCOL, &size.to_string()].map(String::from));
    let may_be_open = std::env::var(OPEN_NETWORK).is_ok_and(|value| ["1", "true"].contains(&value.trim()));
    command.extend(may_be_open.then(|| "--open-network".to_owned()));
    let params = AttachParams::default().stdin(true).max_stdin_buf_size(BUFFER_BYTES).max_stdout_buf_size(BUFFER_BYTES);
    let mut process = match job.api.exec(pod, command, &params).await {
        Ok(process) => process,
        Err(error) => {
            return Err(job
                .why_lost()
                .await
                .unwrap_or_else(|| format!("the Job's pod cannot be entered: {error}").into()));
        }
    };
    let (Some(mut input), Some(mut output), Some(errors)) = (process.stdin(), process.stdout(), process.stderr())
    else {
        return Err("the Job's pod cannot be entered: it has no streams".to_owned().into());
    };
    let closed = CancellationToken::new();
    let channel = Arc::new(Channel { job, runtime: Handle::current(), closed, complaint: Mutex::default() });
    tokio::spawn(channel.clone().hold(process, errors));

    let (mut word, mut remedy) = ([0; READY.len()], "");
    let greeted = async {
        output.read_exact(&mut word).await?;
        if word == *LACKS_BINARY {
            if binary.is_err() {
                return Err(io::Error::other("`job.image` needs a glassbox of the service's version on its PATH"));
            }
            remedy = "; `job.image` needs glibc and libgcc, or a glassbox of the service's version on its PATH";
            tokio::io::copy(&mut tokio::io::BufReader::with_capacity(BUFFER_BYTES, binary?), &mut input).await?;
            output.read_exact(&mut word).await?;
        }
        if word == *READY { Ok(()) } else { Err(io::Error::other("it answered in an unknown way")) }
    };
    match channel.closed.run_until_cancelled(greeted).await {
        Some(Ok(())) => {}
        Some(Err(error)) if error.kind() != ErrorKind::UnexpectedEof => {
            return Err(format!("glassbox did not start in the Job's pod: {error}{remedy}").into());
        }
        _ => return Err(channel.loss("did not start", remedy).await),
    }
    let (input, output) = (Box::new(Stream(input, channel.clone())), Box::new(Stream(output, channel.clone())));
    Ok(Pod { input, output, warnings, loss: Box::new(move || channel.runtime.block_on(channel.loss("ended", ""))) })
}

impl Channel {
    /// Dropping the process closes the connection, and so the input of `glassbox job`, which then ends its command.
    async fn hold(self: Arc<Channel>, _process: AttachedProcess, mut errors: impl AsyncRead + Unpin) {
        let _closes = self.closed.clone().drop_guard();
        let mut buffer = [0; LONGEST_COMPLAINT];
        while let Some(Ok(count @ 1..)) = self.job.end.run_until_cancelled(errors.read(&mut buffer)).await {
            let mut complaint = self.complaint();
            complaint.extend(&buffer[..count]);
            complaint.truncate(2 * LONGEST_COMPLAINT);
        }
    }

    fn complaint(&self) -> MutexGuard<'_, Vec<u8>> {
        self.complaint.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn loss(&self, what: &str, remedy: &str) -> Loss {
        let _ = timeout(PAUSE, self.closed.cancelled()).await;
        let complaint = String::from_utf8_lossy(&self.complaint()).split_whitespace().collect::<Vec<_>>().join(" ");
        for _ in 0..if complaint.is_empty() { LOOKS_FOR_CAUSE } else { 1 } {
            let seen = if self.job.loss.get().is_none() { self.job.why_lost().await } else { None };
            if let Some(loss) = self.job.loss.get().cloned().or(seen) {
                return loss;
            }
            self.job.end.run_until_cancelled(sleep(PAUSE)).await;
        }
        let why = match complaint.strip_prefix("error: ") {
            // glassbox itself has spoken, so it can run there.
            Some(own) => format!("glassbox {what} in the Job's pod: {}", cut(own, LONGEST_COMPLAINT)),
            None if complaint.is_empty() => {
                "glassbox was killed in the Job's pod, or the connection to it broke; if the pod ran out of memory, \
                 raise `permissions.limits.memoryMb`"
                    .to_owned()
            }
            None => format!("glassbox {what} in the Job's pod: {}{remedy}", cut(&complaint, LONGEST_COMPLAINT)),
        };
        why.into()
    }
}

struct Stream<T>(T, Arc<Channel>);

/// It ends when the process does, after what has arrived.
impl Read for Stream<ReadHalf<SimplexStream>> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.runtime.block_on(self.0.read(buffer))
    }
}

/// The library's own would wait for ever once the process has ended.
impl Write for Stream<WriteHalf<SimplexStream>> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.1.runtime.block_on(self.1.closed.run_until_cancelled(self.0.write(bytes)));
        written.unwrap_or_else(|| Err(ErrorKind::BrokenPipe.into()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
