//! The logs that are followed while the command runs.

use crate::Result;
use crate::scratch::spool;
use futures::future::{BoxFuture, join_all};
use glassbox_docker::{ContainerFollower, Docker};
use glassbox_model::value::stream;
use glassbox_plugins::Roots;
use glassbox_sources::{Collected, FileFollower};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// A log that is being followed.
pub trait Source: Send {
    /// Reads what is left of it. A source that fails says so in its warnings.
    fn stop(self: Box<Self>) -> BoxFuture<'static, Followed>;
}

pub struct Followed {
    /// One of [`stream`].
    pub stream: &'static str,
    pub collected: Collected,
}

impl Followed {
    pub fn of_container(collected: Collected) -> Followed {
        Followed { stream: stream::CONTAINER, collected }
    }
}

impl Source for ContainerFollower {
    fn stop(self: Box<Self>) -> BoxFuture<'static, Followed> {
        Box::pin(async { Followed::of_container(ContainerFollower::stop(*self).await) })
    }
}

impl Source for FileFollower {
    fn stop(self: Box<Self>) -> BoxFuture<'static, Followed> {
        Box::pin(async { Followed { stream: stream::FILE, collected: FileFollower::stop(*self).await } })
    }
}

/// One that had ended before it could be followed.
impl Source for Followed {
    fn stop(self: Box<Self>) -> BoxFuture<'static, Followed> {
        Box::pin(async { *self })
    }
}

/// `wanted` are containers, Compose services or Compose projects.
pub async fn follow_containers(docker: &Docker, wanted: &[String], roots: &Roots) -> Result<Vec<Box<dyn Source>>> {
    let mut names = Vec::new();
    for wanted in wanted {
        // One that is unknown now may be started by the command; its follower reports if not.
        for name in docker.resolve(wanted).await.unwrap_or_else(|_| vec![wanted.clone()]) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    let mut sources = Vec::<Box<dyn Source>>::new();
    for (number, name) in names.into_iter().enumerate() {
        sources.push(match docker.follow(&name, spool(&roots.run, &format!("container-{number}"))?).await {
            Ok(follower) => Box::new(follower),
            Err(error) => {
                let collected =
                    Collected { warnings: vec![format!("container {name}: {error}")], name, ..Collected::default() };
                Box::new(Followed::of_container(collected))
            }
        });
    }
    Ok(sources)
}

pub fn follow_files(paths: &[PathBuf], roots: &Roots) -> Result<Vec<Box<dyn Source>>> {
    let paths = BTreeSet::from_iter(paths.iter().map(|path| roots.project.join(path)));
    let follow = |(number, path): (usize, &PathBuf)| {
        let spool = spool(&roots.run, &format!("file-{number}"))?;
        Ok(Box::new(FileFollower::start(path, roots.reach.clone(), spool)) as Box<dyn Source>)
    };
    paths.iter().enumerate().map(follow).collect()
}

pub async fn stop_all(sources: Vec<Box<dyn Source>>) -> Vec<Followed> {
    let mut followed = join_all(sources.into_iter().map(Source::stop)).await;
    let files = followed.iter_mut().filter(|source| source.stream == stream::FILE);
    shorten_names(&mut Vec::from_iter(files.map(|file| &mut file.collected)));
    followed
}

/// A source's name stands before each of its lines, so a file goes by as little of its path as tells it apart.
fn shorten_names(files: &mut [&mut Collected]) {
    let paths: Vec<PathBuf> = files.iter().map(|file| PathBuf::from(&file.name)).collect();
    for (file, path) in files.iter_mut().zip(&paths) {
        let parts: Vec<_> = path.components().collect();
        let mut endings = (0..parts.len()).rev().map(|start| parts[start..].iter().collect::<PathBuf>());
        if let Some(ending) = endings.find(|ending| paths.iter().filter(|other| other.ends_with(ending)).count() == 1) {
            file.name = ending.to_string_lossy().into_owned();
        }
    }
}
