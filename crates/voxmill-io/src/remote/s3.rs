//! From a bucket and a key to a web address, by the environment variables that AWS defines.

use rusty_s3::{Credentials, S3Action, UrlStyle};
use std::time::Duration;
use url::Url;
use voxmill_base::{Result, error};

/// A signature must outlast all attempts at one request.
const SIGNED_FOR: Duration = Duration::from_secs(3600);

pub(crate) struct Bucket {
    bucket: rusty_s3::Bucket,
    /// Without them, requests are anonymous.
    credentials: Option<Credentials>,
}

impl Bucket {
    pub(super) fn named(name: &str) -> Result<Self> {
        let first_set = |names: [&str; 2]| {
            names.into_iter().filter_map(|it| std::env::var(it).ok()).find(|it| !it.is_empty())
        };
        let endpoint = first_set(["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]);
        let region = first_set(["AWS_REGION", "AWS_DEFAULT_REGION"]);
        Self::new(name, endpoint, region, Credentials::from_env().filter(|it| !it.key().is_empty()))
    }

    fn new(
        name: &str,
        endpoint: Option<String>,
        region: Option<String>,
        credentials: Option<Credentials>,
    ) -> Result<Self> {
        // Amazon's certificates do not cover a bucket with a dot in its name as a host.
        let is_host = endpoint.is_none()
            && name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let style = if is_host { UrlStyle::VirtualHost } else { UrlStyle::Path };
        let endpoint = endpoint.unwrap_or_else(|| match &region {
            Some(region) => format!("https://s3.{region}.amazonaws.com"),
            None => "https://s3.amazonaws.com".to_owned(),
        });
        let region = region.unwrap_or("us-east-1".to_owned());
        let bucket = Url::parse(&endpoint).ok().filter(|_| !name.is_empty());
        let bucket =
            bucket.and_then(|it| rusty_s3::Bucket::new(it, style, name.to_owned(), region).ok());
        let bucket = bucket.ok_or_else(|| {
            error!(Value, "needs a bucket's name, and any AWS_ENDPOINT_URL must start with http:// or https://")
        })?;
        Ok(Self { bucket, credentials })
    }

    pub(super) fn url_of(&self, key: &str) -> Url {
        self.bucket.get_object(self.credentials.as_ref(), key).sign(SIGNED_FOR)
    }

    /// What to add to the message about a refused request.
    pub(super) fn advice(&self) -> &'static str {
        match self.credentials {
            Some(_) => ": check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION",
            None => ": a private bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_follow_the_endpoint_and_the_region() {
        for (name, endpoint, region, wanted) in [
            ("lab", None, None, "https://lab.s3.amazonaws.com/a%20b/0"),
            ("lab", None, Some("eu-west-2"), "https://lab.s3.eu-west-2.amazonaws.com/a%20b/0"),
            ("my.lab", None, None, "https://s3.amazonaws.com/my.lab/a%20b/0"),
            ("lab", Some("http://127.0.0.1:9/s3"), None, "http://127.0.0.1:9/s3/lab/a%20b/0"),
        ] {
            let bucket = Bucket::new(name, endpoint.map(Into::into), region.map(Into::into), None);
            assert_eq!(bucket.unwrap().url_of("a b/0").as_str(), wanted);
        }
    }
}
