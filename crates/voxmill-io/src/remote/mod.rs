//! Files on a web server or in an S3 bucket.

mod request;
mod s3;

use crate::zarr::{Answer, Part};
use rayon::ThreadPoolBuilder;
use s3::Bucket;
use std::path::Path;
use std::sync::Arc;
use url::Url;
use voxmill_base::address::redacted;
use voxmill_base::{Result, error, interrupt, threads};

/// The most requests that one call has under way.
pub(crate) const MOST_REQUESTS: usize = 16;

/// A file or a folder on a server.
#[derive(Clone)]
pub(crate) enum Remote {
    /// Its query goes with every request, since it may hold the permission.
    Web(Url),
    /// With the key.
    S3(Arc<Bucket>, String),
}

impl Remote {
    pub fn parse(address: &Path) -> Result<Self> {
        if let Some(rest) = redacted(address).to_string_lossy().strip_prefix("s3://") {
            let (name, key) = rest.split_once('/').unwrap_or((rest, ""));
            return Ok(Self::S3(Bucket::named(name)?.into(), key.to_owned()));
        }
        let url = Url::parse(&address.to_string_lossy());
        url.map(Self::Web).map_err(|cause| error!(Value, "is not a valid address: {cause}"))
    }

    /// What lies at a relative path.
    pub fn join(&self, inner: &str) -> Self {
        let parts = inner.split('/').filter(|part| !matches!(*part, "" | "."));
        match self {
            Self::Web(url) => {
                let mut url = url.clone();
                if let Ok(mut segments) = url.path_segments_mut() {
                    segments.pop_if_empty().extend(parts);
                }
                Self::Web(url)
            }
            Self::S3(bucket, key) => {
                let parts = [&**key].into_iter().filter(|key| !key.is_empty()).chain(parts);
                Self::S3(bucket.clone(), Vec::from_iter(parts).join("/"))
            }
        }
    }

    /// The folder around it, and its name there.
    pub fn split(&self) -> Option<(Self, &str)> {
        match self {
            Self::Web(url) => {
                let (path, name) = url.path().trim_end_matches('/').rsplit_once('/')?;
                let mut parent = url.clone();
                parent.set_path(path);
                Some((Self::Web(parent), name))
            }
            Self::S3(bucket, key) => {
                let (path, name) = key.rsplit_once('/').unwrap_or(("", key));
                Some((Self::S3(bucket.clone(), path.to_owned()), name))
            }
        }
    }

    /// Downloads a part of the file. Errors call it by `name`.
    pub fn get(&self, name: &str, part: Part) -> Result<Answer> {
        match self {
            Self::Web(url) => request::get(url, name, part, ""),
            Self::S3(bucket, key) => request::get(&bucket.url_of(key), name, part, bucket.advice()),
        }
    }
}

/// Runs `work` with rayon's parallel iterators bound to so many new threads. Waiting for a server
/// takes no core, so there can be more of them than cores.
pub(crate) fn concurrently<R: Send>(count: usize, work: impl FnOnce() -> R + Send) -> Result<R> {
    threads::parallel(|| {
        let builder = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|thread| {
            std::thread::Builder::new().spawn(interrupt::inherited(|| thread.run())).map(drop)
        });
        let pool = builder.build().map_err(|it| error!(Device, "cannot start threads: {it}"))?;
        Ok(pool.install(work))
    })?
}
