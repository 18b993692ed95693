//! The knowledge base: entries, review and retrieval.
