//! Systems other than Linux: nothing can be confined, so no sandbox ever stands.

use crate::{Error, Outcome, Sandbox};
use glassbox_exec::Job;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

pub enum Built {}
pub enum Inside {}

pub fn launch_if_asked() {}

impl Sandbox {
    pub async fn build(&self, _: Job, _: CancellationToken) -> Result<Built, Error> {
        Err(Error::Unavailable("only Linux can confine it; run the service there, or in a container".to_owned()))
    }
}

impl Built {
    pub fn inside(&self) -> Option<&Arc<Inside>> {
        match *self {}
    }

    pub async fn run(self) -> Result<Outcome, Error> {
        match self {}
    }
}

impl Inside {
    pub fn project(&self) -> &OwnedFd {
        match *self {}
    }

    pub fn processes(&self) -> PathBuf {
        match *self {}
    }

    pub fn open(&self, _: &Path) -> io::Result<File> {
        match *self {}
    }

    pub fn socket(&self) -> io::Result<OwnedFd> {
        match *self {}
    }
}
