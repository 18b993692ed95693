//! `OK` is a claim: what a digest or a run says of inputs that fail quietly, succeed loudly, or cannot be understood.
//! How single logs end is tested in `plugins/lib/endings`.

mod digests;
mod runs;
mod time_limits;
