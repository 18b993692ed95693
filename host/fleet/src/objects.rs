//! An S3 bucket or a shared folder, through the object_store crate.

use crate::block_on;
use futures::{StreamExt, TryStreamExt, stream};
use glassbox_store::services::{Objects, UNREACHABLE};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, GetOptions, ObjectStoreExt, RetryConfig};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use url::Url;

const FILES_AT_ONCE: usize = 4;
/// Of one large file; each part takes 10 MiB of memory.
const PARTS_AT_ONCE: usize = 2;
/// Whoever can wait longer tries again, and a client is soon told to.
const RETRY_TIME: Duration = Duration::from_secs(2);

type Store = Arc<dyn object_store::ObjectStore>;

pub struct ObjectStore {
    store: Store,
    place: String,
}

impl ObjectStore {
    /// S3's address, region and keys come from the `AWS_*` variables. The error says what is wrong with the URL.
    pub fn new(url: &str) -> Result<ObjectStore, String> {
        let unknown = || "give s3://bucket/prefix or file:///folder".to_owned();
        let parsed = Url::parse(url).map_err(|_| unknown())?;
        let store: Store = match (parsed.scheme(), parsed.host_str()) {
            _ if !parsed.username().is_empty() || parsed.password().is_some() || parsed.query().is_some() => {
                return Err(
                    "it takes no login or options; set AWS_ACCESS_KEY_ID and the other AWS_* variables".to_owned()
                );
            }
            ("file", _) => {
                let folder = parsed.to_file_path().map_err(|()| unknown())?;
                let mut builder = std::fs::DirBuilder::new();
                let made = std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700).recursive(true).create(&folder);
                made.map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
                let local = LocalFileSystem::new_with_prefix(folder).map_err(|error| error.to_string())?;
                Arc::new(local.with_fsync(true).with_automatic_cleanup(true))
            }
            ("s3", Some(bucket)) => {
                let prefix = Path::from_url_path(parsed.path()).map_err(|error| error.to_string())?;
                Arc::new(PrefixStore::new(s3(bucket).map_err(|error| error.to_string())?, prefix))
            }
            _ => return Err(unknown()),
        };
        Ok(ObjectStore { store, place: url.trim_end_matches('/').to_owned() })
    }

    fn ask<T: Send + 'static, F>(&self, work: impl FnOnce(Store) -> F) -> io::Result<T>
    where
        F: Future<Output = io::Result<T>> + Send + 'static,
    {
        block_on(work(self.store.clone())).map_err(|error| {
            use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
            let (place, why) = (&self.place, glassbox_http::root_cause(&error));
            match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(NotFound { path, .. }) => io::Error::new(error.kind(), format!("{place} has no {path}")),
                Some(PermissionDenied { .. } | Unauthenticated { .. }) => io::Error::other(format!(
                    "{place} refused: {why}\n  check the AWS_* variables, and the key's rights to the bucket"
                )),
                Some(_) => io::Error::new(
                    UNREACHABLE,
                    format!(
                        "cannot reach {place}: {why}\n  try again; if it lasts, check GLASSBOX_OBJECT_STORE and AWS_*"
                    ),
                ),
                None => error,
            }
        })
    }
}

fn s3(bucket: &str) -> object_store::Result<impl object_store::ObjectStore> {
    glassbox_http::install_tls_provider();
    let retry = RetryConfig { max_retries: 3, retry_timeout: RETRY_TIME, ..RetryConfig::default() };
    let builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
    // Whoever names an http endpoint means it.
    let endpoints =
        [AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint].map(|key| builder.get_config_value(&key));
    let is_plain = endpoints.iter().flatten().any(|endpoint| endpoint.starts_with("http://"));
    builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp), is_plain.to_string()).build()
}

impl Objects for ObjectStore {
    fn put(&self, files: Vec<(String, PathBuf)>) -> io::Result<()> {
        self.ask(|store| {
            stream::iter(files).map(Ok).try_for_each_concurrent(FILES_AT_ONCE, move |(key, path)| {
                let mut object = BufWriter::new(store.clone(), key.into()).with_max_concurrency(PARTS_AT_ONCE);
                async move {
                    let mut file = tokio::io::BufReader::with_capacity(1 << 20, tokio::fs::File::open(path).await?);
                    tokio::io::copy_buf(&mut file, &mut object).await?;
                    object.shutdown().await
                }
            })
        })
    }

    fn read(&self, key: &str, range: Range<u64>) -> io::Result<(Vec<u8>, u64)> {
        let key = Path::from(key);
        self.ask(|store| async move {
            match store.get_opts(&key, GetOptions::new().with_range(Some(range))).await {
                Ok(found) => {
                    let length = found.meta.size;
                    Ok((found.bytes().await?.into(), length))
                }
                // An empty object has no range at all.
                Err(object_store::Error::Generic { .. }) if store.head(&key).await?.size == 0 => Ok((Vec::new(), 0)),
                Err(error) => Err(error.into()),
            }
        })
    }

    fn remove_folder(&self, folder: &str) -> io::Result<()> {
        let folder = Path::from(folder);
        self.ask(|store| async move {
            let keys = store.list(Some(&folder)).map_ok(|object| object.location).boxed();
            // Another replica may be removing them too.
            let is_gone =
                |removed: &_| std::future::ready(!matches!(removed, Err(object_store::Error::NotFound { .. })));
            Ok(store.delete_stream(keys).filter(is_gone).try_for_each(|_| async { Ok(()) }).await?)
        })
    }

    fn location(&self) -> String {
        self.place.clone()
    }
}
