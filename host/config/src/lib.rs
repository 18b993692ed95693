//! The service's config file and provider keys.
