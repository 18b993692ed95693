use super::meter::{FREE_BYTES, MAX_RATIO};
use super::{MAX_DEPTH, MAX_FILES};
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no file or folder \"{name}\"; check the path{}", relative_to(name))]
    Missing { name: String },
    #[error("cannot read \"{name}\": {source}; check that it is a file that this user may read")]
    Unreadable { name: String, source: io::Error },
    #[error("\"{name}\" lies more than {MAX_DEPTH} archives deep; unpack the outer ones and pass what they hold")]
    TooDeep { name: String },
    #[error("\"{name}\" holds more than {MAX_FILES} files; pass the files or the subfolder that matter")]
    TooManyFiles { name: String },
    #[error(
        "\"{name}\" unpacks to more than {} MiB plus {MAX_RATIO} times its size, like a decompression bomb; \
         if you trust it, unpack it and pass what it holds",
        FREE_BYTES >> 20
    )]
    TooLarge { name: String },
    /// The visitor's own error.
    #[error("could not take in \"{name}\": {source}")]
    Visit { name: String, source: io::Error },
}

fn relative_to(name: &str) -> String {
    let folder = std::env::current_dir().ok().filter(|_| !name.starts_with('/'));
    folder.map(|folder| format!(", which is relative to {}", folder.display())).unwrap_or_default()
}
