//! One download, with its time-outs and retries.

use super::MOST_REQUESTS;
use crate::zarr::{Answer, Part};
use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::Url;
use voxmill_base::{HostBytes, Result, bail, error, interrupt, lock};

const ATTEMPTS: u32 = 4;
/// It doubles with each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The most that a server's `Retry-After` can ask for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How long a server may stay silent, unless `VOXMILL_HTTP_TIMEOUT` says otherwise.
const TIMEOUT: Duration = Duration::from_secs(30);
/// How often a wait checks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);
/// From a server that ignores ranges, files up to this size are downloaded whole for each part.
const LARGEST_WITHOUT_RANGES: u64 = 8 << 20;

type Attempt<T> = std::result::Result<T, Failure>;

/// Why an attempt gave no file. No text here may quote the address, which can hold a secret.
enum Failure {
    Refused(StatusCode),
    /// Another attempt may succeed, after at least this pause.
    Transient(String, Duration),
    Permanent(String),
}

/// `advice` follows the message about a refusal. Only the status 404 means that a file is missing.
pub(super) fn get(url: &Url, name: &str, part: Part, advice: &str) -> Result<Answer> {
    let (agent, timeout, mut attempts) = (agent(), timeout()?, 0);
    loop {
        attempts += 1;
        let (agent, url) = (agent.clone(), url.clone());
        match interruptibly(move || attempt(&agent, &url, part, timeout))? {
            Ok(None) => return Ok(Answer::Missing),
            Ok(Some((bytes, version))) => {
                return Ok(Answer::Found { bytes: HostBytes::copy_of(&bytes)?, version });
            }
            Err(Failure::Refused(status)) => {
                let refusal = error!(Io, "the server refused to send {name} ({status}){advice}");
                return Ok(Answer::Refused(refusal));
            }
            Err(Failure::Permanent(cause)) => bail!(Io, "cannot download {name}: {cause}"),
            Err(Failure::Transient(cause, _)) if attempts == ATTEMPTS => {
                bail!(Io, "cannot download {name} in {ATTEMPTS} attempts: {cause}")
            }
            Err(Failure::Transient(_, asked)) => {
                pause(asked.clamp(FIRST_PAUSE * (1 << (attempts - 1)), LONGEST_PAUSE))?
            }
        }
    }
}

/// The bytes and the file's version, or `None` if the server has no such file.
fn attempt(
    agent: &Agent,
    url: &Url,
    part: Part,
    timeout: Duration,
) -> Attempt<Option<(Vec<u8>, String)>> {
    let limit = Some(timeout);
    let request = agent.get(url.as_str()).config().timeout_resolve(limit).timeout_connect(limit);
    let request = request.timeout_per_read(limit).timeout_per_write(limit).build();
    let request = match part {
        Part::Whole { .. } => request,
        Part::At { offset, len } => {
            let last = offset.saturating_add(len).saturating_sub(1);
            request.header("range", format!("bytes={offset}-{last}"))
        }
        Part::Last { len } => request.header("range", format!("bytes=-{len}")),
    };
    let mut response = request.call()?;
    let status = response.status();
    match status.as_u16() {
        200 | 206 => {
            let version = ["etag", "last-modified"].map(|it| header(&response, it).unwrap_or(""));
            let version = version.join(" ");
            body(&mut response, part).map(|bytes| Some((bytes, version)))
        }
        404 => {
            // A connection serves again only once the answer has been read.
            let _ = io::copy(&mut response.body_mut().as_reader().take(1 << 16), &mut io::sink());
            Ok(None)
        }
        401 | 403 => Err(Failure::Refused(status)),
        416 => Err(too_short()),
        408 | 429 | 500 | 502..=504 => {
            let asked = header(&response, "retry-after").and_then(|it| it.parse().ok());
            let asked = Duration::from_secs(asked.unwrap_or(0));
            Err(Failure::Transient(format!("the server answers {status}"), asked))
        }
        _ => Err(Failure::Permanent(match header(&response, "x-amz-bucket-region") {
            Some(region) => format!("the server answers {status}: set AWS_REGION to {region}"),
            None => format!("the server answers {status}"),
        })),
    }
}

/// The wanted part of what the server sends, which may be the whole file all the same.
fn body(response: &mut Response<Body>, part: Part) -> Attempt<Vec<u8>> {
    let permanent = |cause: &str| Failure::Permanent(cause.to_owned());
    let (is_partial, sent) = (response.status() == 206, content_range(response));
    let (most, excess) = match part {
        Part::Whole { most } => (most, "it is larger than the store's metadata allows"),
        Part::At { len, .. } | Part::Last { len } if is_partial => {
            (len, "more came than was asked for")
        }
        _ => (LARGEST_WITHOUT_RANGES, "the server sends no parts of files, which shards need"),
    };
    if response.body().content_length().is_some_and(|len| len > most) {
        return Err(permanent(excess));
    }
    let (reader, mut bytes) = (response.body_mut().as_reader(), Vec::new());
    reader.take(most.saturating_add(1)).read_to_end(&mut bytes).map_err(ureq::Error::from)?;
    let received = bytes.len() as u64;
    if received > most {
        return Err(permanent(excess));
    }
    let sent = if is_partial { sent } else { Some((0, received)) };
    let (start, total) =
        sent.ok_or_else(|| permanent("the server does not say which part it sends"))?;
    let wanted = part.within(total).ok_or_else(too_short)?;
    if wanted.start < start || wanted.end - start > received {
        return Err(permanent("the server sends another part than was asked for"));
    }
    bytes.truncate((wanted.end - start) as usize);
    bytes.drain(..(wanted.start - start) as usize);
    Ok(bytes)
}

/// Where a partial answer starts, and the length of the whole file.
fn content_range(response: &Response<Body>) -> Option<(u64, u64)> {
    let (range, total) =
        header(response, "content-range")?.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    // A server need not know the length.
    let total = total.parse().ok().or_else(|| last.parse::<u64>().ok()?.checked_add(1))?;
    Some((first.parse().ok()?, total))
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn too_short() -> Failure {
    Failure::Permanent("the file is truncated or damaged: it ends before its data does".to_owned())
}

impl From<ureq::Error> for Failure {
    fn from(cause: ureq::Error) -> Self {
        use ureq::Error::*;
        let transient = |cause: String| Self::Transient(cause, Duration::ZERO);
        match cause {
            Timeout(_) => transient("the server does not answer in time".to_owned()),
            // A certificate that is not trusted comes as invalid data.
            Io(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                Self::Permanent(cause.to_string())
            }
            Io(cause) => transient(cause.to_string()),
            HostNotFound | ConnectionFailed => transient(cause.to_string()),
            Rustls(_) | Tls(_) | TooManyRedirects | InvalidProxyUrl | ConnectProxyFailed(_) => {
                Self::Permanent(cause.to_string())
            }
            _ => Self::Permanent("the address or the server's answer is not valid".to_owned()),
        }
    }
}

/// A forked child must not speak on its parent's connections, and so gets its own.
fn agent() -> Agent {
    static AGENT: Mutex<Option<(u32, Agent)>> = Mutex::new(None);
    let (process, mut current) = (std::process::id(), lock(&AGENT));
    if let Some((_, agent)) = current.as_ref().filter(|it| it.0 == process) {
        return agent.clone();
    }
    #[allow(deprecated, reason = "the other provider, AWS-LC, takes minutes to build")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("voxmill/", env!("CARGO_PKG_VERSION")))
        .max_idle_connections(2 * MOST_REQUESTS)
        .max_idle_connections_per_host(2 * MOST_REQUESTS);
    current.insert((process, config.build().new_agent())).1.clone()
}

fn timeout() -> Result<Duration> {
    let Ok(text) = std::env::var("VOXMILL_HTTP_TIMEOUT") else { return Ok(TIMEOUT) };
    match text.parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => bail!(Value, "VOXMILL_HTTP_TIMEOUT is {text:?}, but must be 0.001 to 86400 seconds"),
    }
}

/// A wait on a socket cannot be cut short, so another thread does it, and Ctrl-C leaves that behind.
fn interruptibly<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Result<R> {
    interrupt::check()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => interrupt::check()?,
            Err(RecvTimeoutError::Disconnected) => bail!(Io, "the download failed"),
        }
    }
}

fn pause(time: Duration) -> Result<()> {
    let end = Instant::now() + time;
    while Instant::now() < end {
        interrupt::check()?;
        std::thread::sleep(POLL);
    }
    Ok(())
}
