//! A run as a person looks at it.
