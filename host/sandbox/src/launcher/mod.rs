//! The launcher: this executable, started again by a supervisor, with an empty environment.
//!
//! It makes the namespaces and forks their process 1, which builds the sandbox, confines itself and starts the command.
//! The launcher holds the command to its limits, and then ends as the command did, so the supervisor treats both alike.
//!
//! Invariant (last one out): process 1 stays while any other does, and none can outlive it.

mod as_root;
mod mounts;
mod network;
mod restrictions;
mod syscalls;
mod throwaway;
mod watch;

use crate::limits::ExceededLimit;
use crate::protocol::{self, BREACH_FILE, GO, LAUNCHER_NAME, PLAN_FILE, Plan, SOCKET_FILE};
use crate::sys;
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, fchdir, getegid, geteuid};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio, exit};
use std::sync::atomic::{AtomicBool, Ordering};
use watch::Watch;

/// As a shell has it, for a command that could not be run.
const NOT_RUN: i32 = 126;
const NAMESPACES_REMEDY: &str = "allow user namespaces: on Ubuntu give glassbox an AppArmor profile with `userns`; \
     in Docker add --security-opt for seccomp=unconfined, apparmor=unconfined and systempaths=unconfined";

/// Whether starting this executable again gives a launcher, rather than a second copy of the program.
static CAN_LAUNCH: AtomicBool = AtomicBool::new(false);

/// Belongs at the start of `main`, before any thread. If this process was started as a launcher, never returns.
pub fn launch_if_asked() {
    if std::env::args_os().next().is_some_and(|name| name == LAUNCHER_NAME) {
        if let Ok(host) = UnixStream::connect(SOCKET_FILE)
            && let Err(why) = launch(&host)
        {
            protocol::send_failure(&host, &why);
        }
        exit(NOT_RUN);
    }
    CAN_LAUNCH.store(true, Ordering::Relaxed);
}

pub(crate) fn can_launch() -> bool {
    CAN_LAUNCH.load(Ordering::Relaxed)
}

fn launch(host: &UnixStream) -> io::Result<()> {
    let mut plan: Plan = serde_json::from_slice(&fs::read(PLAN_FILE)?)?;
    prctl::set_name(&std::ffi::CString::new(LAUNCHER_NAME)?)?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    sys::ignore_interrupts();
    as_root::keep_private_files(&mut plan.mounts).map_err(cannot("hide root's private files"))?;
    enter_namespaces().map_err(cannot("make namespaces")).map_err(with_namespaces_remedy)?;
    // Filled now, as the disk may be full when there is something to say.
    fs::write(BREACH_FILE, [b' '; 64])?;
    let (breaches, processes) = (File::options().write(true).open(BREACH_FILE)?, File::open("/proc")?);
    let (to_process_one, to_launcher) = UnixStream::pair()?;
    let Some(process_one) = sys::fork_launcher()? else {
        drop((to_process_one, breaches, processes));
        return run_as_init(&plan, host, to_launcher);
    };
    drop(to_launcher);
    fchdir(processes)?;
    watch_the_command(&plan, (process_one, to_process_one), &breaches)
}

fn enter_namespaces() -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    let kinds = CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWPID;
    unshare(kinds | CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWIPC)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Process 1 sends the folders to watch, waits for the word to go on, and at last sends the command's status.
fn watch_the_command(plan: &Plan, (id, mut process_one): (Pid, UnixStream), breaches: &File) -> io::Result<()> {
    let mut places = Vec::new();
    while let (_, Some(place)) = sys::receive(&process_one)? {
        places.push(File::from(place));
    }
    let mut watch = Watch::new(plan, places).map_err(cannot("measure its folders"))?;
    // If process 1 has failed, it tells the host why.
    let _ = process_one.write_all(GO);
    let report = |breach: ExceededLimit, was_ended: bool| {
        let _ = breaches.write_all_at(&serde_json::to_vec(&(breach, was_ended)).unwrap_or_default(), 0);
    };
    let mut raw = [0; 4];
    loop {
        process_one.set_read_timeout(Some(watch.pause()))?;
        match process_one.read_exact(&mut raw) {
            Ok(()) => break,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(_) => exit(NOT_RUN),
        }
        if let Some(breach) = watch.check() {
            // The kernel ends all the others with it.
            kill(id, Signal::SIGKILL)?;
            report(breach, true);
            sys::wait_for_any_child();
            sys::exit_by_signal(Signal::SIGKILL as i32);
        }
    }
    if let Some(breach) = watch.last_check() {
        report(breach, false);
    }
    end_like_the_command(ExitStatus::from_raw(i32::from_ne_bytes(raw)))
}

fn end_like_the_command(status: ExitStatus) -> ! {
    match status.signal() {
        Some(number) => sys::exit_by_signal(number),
        None => exit(status.code().unwrap_or(NOT_RUN)),
    }
}

fn run_as_init(plan: &Plan, mut host: &UnixStream, mut launcher: UnixStream) -> io::Result<()> {
    let listeners = network::open(&plan.ports).map_err(cannot("set up its network"))?;
    watch::set_backstops(&plan.limits);
    mounts::build(plan)?.into_iter().try_for_each(|place| protocol::send_descriptor(&launcher, place))?;
    launcher.write_all(GO)?;
    launcher.read_exact(&mut [0])?;
    let handles = [plan.project.as_path(), "/".as_ref(), "/proc".as_ref(), "/proc/self/ns/mnt".as_ref()];
    let handles: Vec<File> = handles.into_iter().map(File::open).collect::<io::Result<_>>()?;
    std::env::set_current_dir(&plan.cwd).map_err(cannot(format!("enter {}", plan.cwd.display())))?;
    restrictions::apply(&plan.mounts)?;
    handles.into_iter().try_for_each(|handle| protocol::send_descriptor(host, handle))?;
    listeners.into_iter().try_for_each(|listener| protocol::send_descriptor(host, listener))?;

    host.read_exact(&mut [0])?;
    let host = host.try_clone()?;
    std::thread::Builder::new().spawn(move || network::serve_sockets(host))?;
    let command = shell(plan).spawn().inspect_err(|error| eprintln!("cannot start the shell: {error}"))?.id();
    while let Some((pid, status)) = sys::wait_for_any_child() {
        if pid == command {
            let _ = launcher.write_all(&status.to_ne_bytes());
        }
    }
    Ok(())
}

/// Bash where there is one, as that is the grammar which the policy reads.
fn shell(plan: &Plan) -> Command {
    let mut shell = Command::new(if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" });
    shell.args(["-c", "--", &plan.line]).env_clear().envs(plan.env.iter().cloned()).stdin(Stdio::null());
    sys::restore_interrupts_in(&mut shell);
    shell
}

fn cannot<E: Display>(action: impl Display) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("cannot {action}: {error}"))
}

fn with_namespaces_remedy(error: io::Error) -> io::Error {
    io::Error::other(format!("{error}\n  {NAMESPACES_REMEDY}"))
}
