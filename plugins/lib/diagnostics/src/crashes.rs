//! The words with which a runtime, a shell or the kernel tells that a program died or could not start.
//! Prose that only names a signal or the OOM killer does not count.

/// In lower case.
#[rustfmt::skip]
const CRASHES: &[&str] = &[
    "sanitizer: ", "sanitizer:deadlysignal", "warning: data race", "process terminating with default action of signal",
    "(core dumped)", "dumped core", "code=dumped", "segfault at ", "general protection fault", "trap invalid opcode",
    "stack smashing detected", "buffer overflow detected", "double free or corruption", "double free detected",
    "free(): invalid", "realloc(): invalid", "malloc(): ", "munmap_chunk(): ", "corrupted size vs. prev_size",
    "terminate called", "libc++abi: terminating", "libc++abi.dylib: terminating", "pure virtual method called",
    "out of memory: kill", "invoked oom-killer", "oom-kill:", "result 'oom-kill'", "killed by the oom killer",
    "heap out of memory", "runtime: out of memory", "lang.outofmemoryerror", "std::bad_alloc", "cannot allocate memory",
    "overflowed its stack", "panicked at ", "kernel panic", "fatal python error", "fatal exception",
    "a fatal error has been detected by the java runtime", "no space left on device", "app crashed", " to crashed",
    "task timed out after ",
];
const OPENINGS: &[&str] = &["panic: ", "fatal error: ", "unhandled exception", "exception in thread "];
/// As shells and `strsignal` word them.
#[rustfmt::skip]
const SIGNAL_DESCRIPTIONS: &[&str] = &[
    "segmentation fault", "killed", "aborted", "abort trap", "bus error", "illegal instruction", "floating point exception",
    "trace/breakpoint trap",
];
/// SIGTERM, SIGINT and SIGHUP ask a program to end, so they are no crash.
const FATAL_SIGNALS: &[&str] = &[
    "sigsegv", "sigabrt", "sigbus", "sigill", "sigfpe", "sigkill", "segv", "abrt", "kill", "4", "6", "7", "8", "9",
    "11",
];
#[rustfmt::skip]
const BEFORE_A_SIGNAL: &[&str] = &[
    "killed by ", "killed with ", "terminated by ", "terminated with ", "terminated due to ", "died with ", "died of ",
    "died from ", "exited on ", "exited with signal ", "exited due to ", "received ", "caught ", "got ", "fatal signal ",
    "crashed by ", "crashed with ", "was sent ", "failed with ", "code=killed, status=", "signal: ",
];
const SHELLS: &[&str] = &["sh", "bash", "-bash", "zsh", "dash", "ash", "ksh", "env"];
const SHELL_COMPLAINTS: &[&str] = &[
    "not found",
    "no such file",
    "permission denied",
    "bad interpreter",
    "syntax error",
    "cannot execute",
    "unbound variable",
];
const CANNOT_START: &[&str] =
    &["exec format error", "error while loading shared libraries", "is not recognized as an internal or external"];

pub fn is_crash(line: &str) -> bool {
    let lower = line.trim().to_ascii_lowercase();
    let is_undefined_behaviour =
        lower.split_once(": runtime error: ").is_some_and(|(place, _)| place.ends_with(|c: char| c.is_ascii_digit()));
    let has_failed_assert = lower.contains(": assertion `") && lower.ends_with("' failed.");
    let has_no_memory = lower.contains("memory allocation of ") && lower.ends_with(" bytes failed");
    let was_oom_killed = lower.split_once("oomkilled").is_some_and(|(_, rest)| !rest.contains("false"));
    CRASHES.iter().any(|words| lower.contains(words))
        || OPENINGS.iter().any(|words| lower.starts_with(words))
        || is_undefined_behaviour
        || has_failed_assert
        || has_no_memory
        || was_oom_killed
        || describes_signal(&lower)
        || names_signal(&lower)
}

/// `Killed`, `Abort trap: 6`, `run.sh: line 3: 71 Bus error  ./app`, `zsh: killed  ./app`, Go's `signal: killed`.
fn describes_signal(line: &str) -> bool {
    SIGNAL_DESCRIPTIONS.iter().filter_map(|words| line.split_once(words)).any(|(before, after)| {
        let is_alone = after.trim_start_matches([':', ' ']).bytes().all(|byte| byte.is_ascii_digit());
        let is_shells = before.ends_with("sh: ") || before.contains(": line ") || before.starts_with('[');
        (before.is_empty() || before.ends_with("] ")) && is_alone
            || is_shells && after.starts_with("  ")
            || before.ends_with("signal: ")
    }) || line.contains(": segmentation fault")
}

/// `terminated by signal 11`, `caught SIGSEGV`, Go's `SIGSEGV: segmentation violation`.
fn names_signal(line: &str) -> bool {
    let is_fatal = |text: &str, may_be_number: bool| {
        let word = text.trim_start_matches(['(', '\'', '"']).split(|c: char| !c.is_ascii_alphanumeric()).next();
        word.is_some_and(|word| FATAL_SIGNALS.contains(&word) && (may_be_number || word.starts_with("sig")))
    };
    let follows = |lead: &&str| {
        line.split(lead).skip(1).any(|rest| match rest.strip_prefix("signal ") {
            Some(rest) => is_fatal(rest, true),
            None => is_fatal(rest, lead.ends_with("signal ") || lead.ends_with('=')),
        })
    };
    BEFORE_A_SIGNAL.iter().any(follows) || is_fatal(line, false) && line.contains(": ")
}

/// What a shell, the loader or `exec` says when it cannot go on: `deploy.sh: line 7: HOST: unbound variable`.
pub fn is_shell_error(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    let complains = |(at, _): (usize, &str)| {
        let (speaker, said) = (lower[..at].rsplit(' ').next().unwrap_or_default(), &lower[at + 2..]);
        let is_shell = SHELLS.contains(&speaker.rsplit('/').next().unwrap_or_default());
        let is_script = is_shell || speaker.ends_with(".sh") || speaker.starts_with("./");
        let number = said.strip_prefix("line ").unwrap_or(said);
        let after_number = number.trim_start_matches(|c: char| c.is_ascii_digit());
        match after_number.strip_prefix(": ").filter(|_| after_number.len() < number.len()) {
            Some(said) if said.starts_with("warning: ") || said.contains(" terminated ") => false,
            Some(_) => is_script || speaker.starts_with('/') && said.starts_with("line "),
            None => is_shell && SHELL_COMPLAINTS.iter().any(|words| said.contains(words)),
        }
    };
    lower.match_indices(": ").any(complains) || CANNOT_START.iter().any(|words| lower.contains(words))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, classify};

    #[test]
    fn a_death_is_a_crash() {
        let lines = "\
==25231==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010
WARNING: ThreadSanitizer: data race (pid=9337)
sum.c:4:12: runtime error: signed integer overflow: 2147483647 + 1 cannot be represented in type 'int'
Segmentation fault
Segmentation fault: 11
Killed
Aborted (core dumped)
./run.sh: line 4:   812 Killed                  python train.py
./run.sh: line 4:   812 Bus error               ./app
zsh: illegal instruction  ./app
[ 8123.4] Out of memory: Killed process 4711 (node) total-vm:4194304kB
[ 8123.4] app[77]: segfault at 0 ip 000055 sp 00007f error 4 in app[55+1000]
shop.service: Main process exited, code=killed, status=9/KILL
      Reason:       OOMKilled
server process (PID 77) was terminated by signal 11: Segmentation fault
Worker (pid:9) was sent SIGKILL! Perhaps out of memory?
worker process 12 exited on signal 6
exec: signal: killed
SIGSEGV: segmentation violation
terminate called after throwing an instance of 'std::out_of_range'
libc++abi: terminating due to uncaught exception of type std::runtime_error: no config
free(): invalid pointer
*** stack smashing detected ***: terminated
app: cart.c:9: total: Assertion `count > 0' failed.
memory allocation of 8589934592 bytes failed";
        for line in lines.lines() {
            assert!(is_crash(line) && classify(line) == Kind::Crash, "{line}");
        }
    }

    #[test]
    fn talk_of_signals_and_memory_is_none() {
        let lines = "\
installed handlers for SIGSEGV and SIGABRT
received SIGTERM, shutting down
worker terminated by signal 15
received 9 orders
killed 3 idle connections
the upload was aborted by the client
\"OOMKilled\": false,
the cache evicts before it runs out of memory";
        lines.lines().for_each(|line| assert!(!is_crash(line), "{line}"));
    }

    #[test]
    fn a_shell_is_known_by_its_name_or_its_line_numbers() {
        let errors = "\
./deploy.sh: line 7: cd: /srv/app: Not a directory
/docker-entrypoint: line 12: [: -eq: unary operator expected
sh: 1: vite: not found
bash: ./build: /bin/bash^M: bad interpreter: No such file or directory
zsh: command not found: pnpm
exec /app/server: exec format error";
        errors.lines().for_each(|line| assert!(is_shell_error(line) && classify(line) == Kind::Error, "{line}"));
        let others = ["deploy.sh: uploading 3 files", "flush: 12: done", "a.sh: line 2: warning: setlocale: LC_ALL"];
        others.iter().for_each(|line| assert!(!is_shell_error(line), "{line}"));
    }
}
