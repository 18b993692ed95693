//! How much the folders that a command can write to have grown.
//!
//! Adding up their files is slow, and others use the same file systems. So a file system's growth only says when to
//! count, and a count goes on in slices between the other checks.

use crate::limits::Limits;
use nix::libc;
use nix::sys::statfs::{TMPFS_MAGIC, fstatfs};
use std::collections::HashSet;
use std::fs::{self, File, Metadata, OpenOptions, ReadDir};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Each file counts at least this, so that empty ones cannot use up a file system's inodes.
const SMALLEST_FILE: u64 = 4096;
const SLICE: Duration = Duration::from_millis(20);
/// Some file systems report their growth late, so there is a count after this long in any case.
const SHORTEST_REST: Duration = Duration::from_secs(2);
/// Keeps those counts to a small share of the time.
const REST_FOR_EACH_SLICE: Duration = Duration::from_millis(400);

pub struct Disk {
    places: Vec<Place>,
    /// The least growth that can break a limit.
    lowest_limit: u64,
    /// The file systems' growth since the last finished count began, and since the one under way did.
    uncounted: (u64, u64),
    count: Option<Count>,
    next_count: Instant,
}

struct Place {
    folder: File,
    device: u64,
    is_in_memory: bool,
    /// What the command may take of its file system, if that is less than the limit.
    room: Option<u64>,
    at_start: u64,
    growth: u64,
    /// What its file system held when last asked. None if an earlier place has the same one.
    system_used: Option<u64>,
}

#[derive(Default)]
pub struct Growth {
    pub all: u64,
    pub in_memory: u64,
}

/// Of one place after another.
struct Count {
    place: usize,
    sizes: Sizes,
    sum: u64,
    slices: u32,
}

impl Disk {
    pub fn new(folders: Vec<File>, limits: &Limits) -> io::Result<Disk> {
        let (mut places, mut seen, mut systems) = (Vec::new(), HashSet::new(), HashSet::new());
        let lowest_limit = limits.disk_bytes().min(limits.memory_bytes());
        for folder in folders {
            let about = folder.metadata()?;
            if seen.insert((about.dev(), about.ino())) {
                let system = fstatfs(&folder)?;
                let is_in_memory = system.filesystem_type() == TMPFS_MAGIC;
                let free = system.blocks_available() * system.block_size() as u64;
                let limit = if is_in_memory { lowest_limit } else { limits.disk_bytes() };
                places.push(Place {
                    device: about.dev(),
                    is_in_memory,
                    // Some file systems report no size.
                    room: (free > 0 && free < limit).then_some(free / 10 * 9),
                    at_start: Sizes::below(&folder).sum(),
                    growth: 0,
                    system_used: systems.insert(about.dev()).then(|| used_around(&folder)),
                    folder,
                });
            }
        }
        let lowest_limit = places.iter().filter_map(|place| place.room).fold(lowest_limit, u64::min);
        Ok(Disk { places, lowest_limit, uncounted: (0, 0), count: None, next_count: Instant::now() + SHORTEST_REST })
    }

    pub fn growth(&self) -> Growth {
        self.places.iter().fold(Growth::default(), |sum, place| Growth {
            all: sum.all + place.growth,
            in_memory: sum.in_memory + if place.is_in_memory { place.growth } else { 0 },
        })
    }

    pub fn lacks_room(&self) -> bool {
        let growth_on =
            |device| self.places.iter().filter(move |place| place.device == device).map(|place| place.growth);
        self.places.iter().any(|place| place.room.is_some_and(|room| growth_on(place.device).sum::<u64>() > room))
    }

    /// Whether so much has been written that a count is urgent.
    pub fn may_be_exceeded(&self) -> bool {
        self.uncounted.0 > self.lowest_limit / 16
    }

    pub fn measure_some(&mut self) {
        self.ask_the_file_systems();
        if self.count.is_none() && (self.may_be_exceeded() || Instant::now() >= self.next_count) {
            self.begin_count();
        }
        self.count_a_slice();
    }

    pub fn measure_if_grown(&mut self) {
        self.ask_the_file_systems();
        if self.growth().all + self.uncounted.0 > self.lowest_limit / 2 {
            self.begin_count();
            while self.count.is_some() {
                self.count_a_slice();
            }
        }
    }

    fn ask_the_file_systems(&mut self) {
        for Place { folder, system_used, .. } in &mut self.places {
            let Some(before) = system_used else { continue };
            let now = used_around(folder);
            let more = now.saturating_sub(std::mem::replace(before, now));
            self.uncounted = (self.uncounted.0 + more, self.uncounted.1 + more);
        }
    }

    fn begin_count(&mut self) {
        self.uncounted.1 = 0;
        self.count =
            self.places.first().map(|first| Count { place: 0, sizes: Sizes::below(&first.folder), sum: 0, slices: 0 });
    }

    fn count_a_slice(&mut self) {
        let Some(count) = &mut self.count else { return };
        count.slices += 1;
        let end = Instant::now() + SLICE;
        while Instant::now() < end {
            if let Some(size) = count.sizes.next() {
                count.sum += size;
                continue;
            }
            let place = &mut self.places[count.place];
            place.growth = std::mem::take(&mut count.sum).saturating_sub(place.at_start);
            count.place += 1;
            let Some(next) = self.places.get(count.place) else {
                self.next_count = Instant::now() + SHORTEST_REST.max(REST_FOR_EACH_SLICE * count.slices);
                (self.count, self.uncounted.0) = (None, self.uncounted.1);
                return;
            };
            count.sizes = Sizes::below(&next.folder);
        }
    }
}

/// By all users of the folder's file system.
fn used_around(folder: &File) -> u64 {
    fstatfs(folder).map_or(0, |system| {
        let blocks = system.blocks().saturating_sub(system.blocks_free());
        blocks * system.block_size() as u64 + system.files().saturating_sub(system.files_free()) * SMALLEST_FILE
    })
}

/// What it takes, which is little for a sparse file. Hard links share it.
pub fn size_of(file: &Metadata) -> u64 {
    let names = if file.is_dir() { 1 } else { file.nlink().max(1) };
    (file.blocks() * 512 / names).max(SMALLEST_FILE)
}

/// Of all that lies in a folder. It goes by descriptors, so that no path is too long and no link is followed.
struct Sizes(Vec<(Option<File>, PathBuf, ReadDir)>);

impl Sizes {
    fn below(folder: &File) -> Sizes {
        Sizes(Vec::from_iter(listing(folder).map(|(path, entries)| (None, path, entries))))
    }
}

impl Iterator for Sizes {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let (_, path, entries) = self.0.last_mut()?;
        let Some(Ok(entry)) = entries.next() else { return self.0.pop().map(|_| 0) };
        let Ok(about) = entry.metadata() else { return Some(0) };
        let flags = libc::O_DIRECTORY | libc::O_NOFOLLOW;
        if about.is_dir()
            && let Ok(inner) = OpenOptions::new().read(true).custom_flags(flags).open(path.join(entry.file_name()))
            && let Some((path, entries)) = listing(&inner)
        {
            self.0.push((Some(inner), path, entries));
        }
        Some(size_of(&about))
    }
}

/// The launcher's working directory is the machine's `/proc`, as the sandbox's does not list the launcher.
fn listing(folder: &File) -> Option<(PathBuf, ReadDir)> {
    let path = PathBuf::from(format!("self/fd/{}", folder.as_raw_fd()));
    fs::read_dir(&path).ok().map(|entries| (path, entries))
}
