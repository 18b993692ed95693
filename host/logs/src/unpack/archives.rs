//! Opens gzip, tar and zip. A damaged archive gives what can be read, with a warning.

use super::HEAD_BYTES;
use super::meter::is_bomb;
use super::{Error, IGNORED_FOLDERS, Nesting, Walk, unreadable};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use zip::ZipArchive;

const ZIP_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
const TAR_BLOCK_BYTES: u64 = 512;

#[derive(Clone, Copy)]
pub enum Format {
    Gzip,
    Tar,
    Zip,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Format> {
        if head.starts_with(b"\x1f\x8b\x08") {
            Some(Format::Gzip)
        } else if ZIP_SIGNATURES.iter().any(|signature| head.starts_with(signature)) {
            Some(Format::Zip)
        } else {
            matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")).then_some(Format::Tar)
        }
    }
}

/// Whether it is a zip that can be read in place, which a pipe cannot.
pub fn is_zip_file(file: &File) -> bool {
    let mut head = [0; 4];
    file.read_exact_at(&mut head, 0).is_ok() && matches!(Format::of(&head), Some(Format::Zip))
}

impl Walk<'_> {
    pub fn archive(
        &mut self,
        format: Format,
        name: &str,
        content: &mut (dyn Read + Send),
        nest: Nesting,
    ) -> Result<(), Error> {
        match format {
            Format::Gzip => {
                let mut unpacked = nest.meter.unpacked(name, flate2::read::MultiGzDecoder::new(content));
                self.stream(name.strip_suffix(".gz").unwrap_or(name), &mut unpacked, nest.inside(name)?)
            }
            Format::Tar => self.tar(name, content, nest.inside(name)?),
            Format::Zip => {
                // A zip's index is at its end. The copy has no name, so it cannot outlive the process.
                let mut copy = tempfile::tempfile().map_err(unreadable(name))?;
                io::copy(content, &mut copy).map_err(unreadable(name))?;
                self.zip(name, copy, nest)
            }
        }
    }

    pub fn zip(&mut self, name: &str, mut file: impl Read + Seek + Send, nest: Nesting) -> Result<(), Error> {
        let length = file.seek(io::SeekFrom::End(0)).map_err(unreadable(name))?;
        let mut file = BufReader::new(file);
        let mut archive = match ZipArchive::new(&mut file) {
            Ok(archive) => archive,
            Err(error) => {
                self.warnings
                    .push(format!("{name} is cut off or damaged ({error}); its entries were read up to there"));
                return self.zip_without_index(name, file, nest.inside(name)?);
            }
        };
        if is_bomb(length, archive.decompressed_size().map_or(0, |size| size.try_into().unwrap_or(u64::MAX))) {
            return Err(Error::TooLarge { name: name.to_owned() });
        }
        let mut entries: Vec<String> =
            archive.file_names().filter(|entry| is_wanted(entry)).map(str::to_owned).collect();
        entries.sort();
        let mut head = [ZIP_SIGNATURES[0], b"\n", shallow_first(&entries).as_bytes(), b"\n"].concat();
        head.truncate(HEAD_BYTES);
        if (self.wants_whole)(name, &head) {
            file.rewind().map_err(unreadable(name))?;
            return self.deliver(name, head, false, file);
        }
        self.count_files(entries.len())?;
        let inner = nest.inside(name)?;
        for entry in entries {
            let path = format!("{name}/{entry}");
            match archive.by_name(&entry) {
                Ok(content) if content.is_symlink() => {}
                Ok(content) => self.stream(&path, &mut nest.meter.unpacked(&path, content), inner)?,
                Err(error) => self.warnings.push(format!("skipped {path}: {error}; unpack it and pass the file")),
            }
        }
        Ok(())
    }

    /// Goes by the header before each entry, until one is missing or unreadable.
    fn zip_without_index(&mut self, name: &str, mut file: impl Read + Seek + Send, nest: Nesting) -> Result<(), Error> {
        file.rewind().map_err(unreadable(name))?;
        while let Ok(Some(content)) = zip::read::read_zipfile_from_stream(&mut file) {
            self.count_files(1)?;
            if is_wanted(content.name()) {
                let path = format!("{name}/{}", content.name());
                self.stream(&path, &mut nest.meter.unpacked(&path, content), nest)?;
            }
        }
        Ok(())
    }

    /// In the archive's own order, as it is read only once.
    fn tar(&mut self, name: &str, content: &mut (dyn Read + Send), nest: Nesting) -> Result<(), Error> {
        let mut long_name = None;
        let mut block = [0; TAR_BLOCK_BYTES as usize];
        while content.read_exact(&mut block).is_ok() {
            if block.iter().all(|&byte| byte == 0) {
                return Ok(());
            }
            let header = tar::Header::from_byte_slice(&block);
            let Ok(size) = header.entry_size() else { break };
            let mut entry = content.take(size);
            let kind = header.entry_type();
            if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
                let mut extension = Vec::new();
                entry.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut extension).map_err(unreadable(name))?;
                long_name = if kind.is_gnu_longname() { Some(extension) } else { pax_path(&extension) };
            } else {
                let path = long_name.take().unwrap_or_else(|| header.path_bytes().into_owned());
                let path = String::from_utf8_lossy(&path);
                let path = path.trim_end_matches('\0').trim_start_matches("./");
                if kind.is_file() && is_wanted(path) {
                    self.count_files(1)?;
                    self.stream(&format!("{name}/{path}"), &mut entry, nest)?;
                }
            }
            let unread = entry.limit().saturating_add(size.wrapping_neg() % TAR_BLOCK_BYTES);
            io::copy(&mut content.take(unread), &mut io::sink()).map_err(unreadable(name))?;
        }
        self.warnings.push(format!("{name} is cut off or damaged; its entries were read up to there"));
        Ok(())
    }
}

fn pax_path(extensions: &[u8]) -> Option<Vec<u8>> {
    let path = tar::PaxExtensions::new(extensions).flatten().find(|extension| extension.key_bytes() == b"path")?;
    Some(path.value_bytes().to_owned())
}

fn is_wanted(entry: &str) -> bool {
    !entry.ends_with('/') && !entry.split('/').any(|part| IGNORED_FOLDERS.contains(&part))
}

/// The names that tell what an archive is come first, in case there is no room for all.
fn shallow_first(entries: &[String]) -> String {
    let mut names: Vec<&str> = entries.iter().map(String::as_str).collect();
    names.sort_by_key(|name| name.matches('/').count());
    names.join("\n")
}
