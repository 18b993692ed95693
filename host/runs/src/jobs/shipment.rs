//! Packs what a sandbox would show, to lie at the same paths in a pod. It blocks.
//!
//! Invariant (no detour): links are packed as links, and a file is opened by a path that holds none.

use glassbox_sandbox::Sandbox;
use glassbox_sources::Reach;
use memchr::memmem;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use tar::{EntryType, Header};
use walkdir::{DirEntry, WalkDir};

pub struct Shipment<'a> {
    archive: tar::Builder<&'a mut dyn Write>,
    secrets: Sightings<'a>,
}

impl<'a> Shipment<'a> {
    pub fn new(out: &'a mut dyn Write, secrets: &'a [String]) -> Shipment<'a> {
        let unseen = secrets.iter().filter(|secret| !secret.is_empty()).collect();
        Shipment {
            archive: tar::Builder::new(out),
            secrets: Sightings { unseen, seen: Vec::new(), recent: Vec::new() },
        }
    }

    /// What cannot be read, or goes away meanwhile, is left out, as are pipes, sockets and devices.
    pub fn add_shown(&mut self, sandbox: &Sandbox) -> io::Result<()> {
        let (tops, anywhere) = (BTreeSet::from_iter(sandbox.shown()), Reach::within("/".into(), Vec::new()));
        for top in &tops {
            let is_apart = |path: &Path| tops.contains(path) || sandbox.hidden.iter().any(|hidden| hidden == path);
            let is_packed = |entry: &DirEntry| entry.depth() == 0 || !is_apart(entry.path());
            for entry in WalkDir::new(top).follow_root_links(false).into_iter().filter_entry(is_packed).flatten() {
                let (path, Ok(about)) = (entry.path(), entry.metadata()) else { continue };
                let mut header = Header::new_gnu();
                header.set_metadata(&about);
                if let Some((_, text)) = sandbox.replaced.iter().find(|(replaced, _)| replaced == path) {
                    self.add(header, path, text.len() as u64, text.as_bytes())?;
                } else if about.is_symlink() {
                    let Ok(target) = fs::read_link(path) else { continue };
                    self.archive.append_link(&mut header, from_root(path), target)?;
                } else if about.is_file() {
                    let located = anywhere.locate_without_links(path).ok().filter(|file| file.is_file());
                    let Some(file) = located.and_then(|file| File::open(&*file).ok()) else { continue };
                    self.add(header, path, file.metadata()?.len(), file)?;
                // A top may be a volume's own folder, whose mode the pod cannot set.
                } else if about.is_dir() && entry.depth() > 0 {
                    self.add(header, path, 0, io::empty())?;
                }
            }
        }
        Ok(())
    }

    /// Gives the secrets that the files hold.
    pub fn finish(self) -> io::Result<Vec<String>> {
        self.archive.into_inner().map(|_| self.secrets.seen)
    }

    fn add(&mut self, mut header: Header, path: &Path, length: u64, content: impl Read) -> io::Result<()> {
        header.set_size(length);
        if header.entry_type() != EntryType::Directory {
            header.set_entry_type(EntryType::Regular);
        }
        // A file that changes meanwhile must still have the length that its header gives.
        let content = content.chain(io::repeat(0)).take(length);
        self.archive.append_data(&mut header, from_root(path), Searched(content, &mut self.secrets))
    }
}

pub fn unpack(input: &mut dyn Read, into: &Path) -> io::Result<()> {
    tar::Archive::new(input).unpack(into)
}

fn from_root(path: &Path) -> &Path {
    path.strip_prefix("/").unwrap_or(path)
}

struct Sightings<'a> {
    unseen: Vec<&'a String>,
    seen: Vec<String>,
    /// The end of what was read, in which a secret may have begun.
    recent: Vec<u8>,
}

struct Searched<'a, 'secrets, R>(R, &'a mut Sightings<'secrets>);

impl<R: Read> Read for Searched<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, Sightings { unseen, seen, recent }) = (self.0.read(buffer)?, &mut *self.1);
        if let Some(longest) = unseen.iter().map(|secret| secret.len()).max() {
            recent.extend_from_slice(&buffer[..count]);
            seen.extend(unseen.extract_if(.., |secret| memmem::find(recent, secret.as_bytes()).is_some()).cloned());
            recent.drain(..recent.len().saturating_sub(longest));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn a_pod_gets_what_a_sandbox_shows_and_only_the_secrets_in_that() {
        let (top, pod) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (top, long_name) = (top.path().canonicalize().unwrap(), format!("base/app/{}", "n".repeat(200)));
        // Across the end of any buffer up to this size.
        let padded = format!("{}in-a-source", " ".repeat((64 << 10) - 3));
        let files = [
            ("base/key", "in-no-source"),
            ("base/app/hidden/key", "in-no-source"),
            ("base/app/.git/config", "in-no-source"),
            ("base/app/run.sh", &padded),
            (&long_name, "long"),
            ("packages/a", "a"),
        ];
        for (path, text) in files {
            fs::create_dir_all(top.join(path).parent().unwrap()).unwrap();
            fs::write(top.join(path), text).unwrap();
        }
        fs::set_permissions(top.join("base/app/run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
        symlink("..", top.join("base/app/out")).unwrap();
        let sandbox = Sandbox {
            hidden: vec![top.join("base"), top.join("base/app/hidden")],
            replaced: vec![(top.join("base/app/.git/config"), "clean".to_owned())],
            folders: vec![top.clone()],
            ..Sandbox::around(top.join("base/app"))
        };

        let (mut packed, secrets) = (Vec::new(), ["in-no-source", "in-a-source"].map(String::from));
        let mut shipment = Shipment::new(&mut packed, &secrets);
        shipment.add_shown(&sandbox).unwrap();
        assert_eq!(shipment.finish().unwrap(), ["in-a-source"]);
        assert_eq!(memmem::find(&packed, b"in-no-source"), None);

        unpack(&mut &packed[..], pod.path()).unwrap();
        let there = |path: &str| pod.path().join(from_root(&top)).join(path);
        let read = |path: &str| fs::read_to_string(there(path)).unwrap();
        assert_eq!([read("base/app/.git/config"), read(&long_name), read("packages/a")], ["clean", "long", "a"]);
        assert_eq!(there("base/app/run.sh").metadata().unwrap().permissions().mode() & 0o777, 0o755);
        assert_eq!(fs::read_link(there("base/app/out")).unwrap(), Path::new(".."));
    }
}
