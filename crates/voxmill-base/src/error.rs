//! The one error type.

use easy_ext::ext;
use std::fmt;

/// The result of anything in voxmill that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument's value or shape is not allowed.
    Value,
    /// An argument's type, or an array's element type, is not allowed.
    Type,
    /// An index lies outside an array.
    Index,
    /// An integer does not fit the element type that it meets.
    Overflow,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// A device is missing, lacks a feature or failed.
    Device,
    /// A kernel's source does not compile.
    Build,
    /// A file or folder does not exist.
    NotFound,
    /// The operating system could not read or write a file.
    Io,
    /// A file is damaged, or in a format that voxmill does not read.
    Format,
    /// An image must be cut into tiles, and a step cannot work on those.
    Tiling,
}

/// A failure, with a one-line message for people and a [`kind`](Error::kind) for programs.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    operation: Option<&'static str>,
    message: String,
    log: Option<Box<str>>,
}

impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// All that the compiler said, for an error of the kind [`ErrorKind::Build`].
    pub fn build_log(&self) -> Option<&str> {
        self.log.as_deref()
    }

    /// An error of that kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, operation: None, message: message.into(), log: None }
    }
}

/// Saying where an error arose.
#[ext(ErrorContext)]
pub impl Error {
    /// Keeps the compiler's output.
    fn with_log(self, log: impl Into<Box<str>>) -> Self {
        Self { log: Some(log.into()), ..self }
    }

    /// Memory has run out for something that grows with the image.
    fn shortage(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::OutOfMemory, format!("{what} (a pipeline can work in tiles)"))
    }

    /// Names the operation. The outermost one wins, since that is the one the user called.
    fn in_operation(self, operation: &'static str) -> Self {
        Self { operation: Some(operation), ..self }
    }

    /// Puts the file's name before the message.
    fn in_file(self, path: &std::path::Path) -> Self {
        Self::new(self.kind, format!("{}: {self}", crate::address::redacted(path).display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.operation {
            Some(operation) => write!(f, "{operation}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => {
                Self::new(ErrorKind::NotFound, "no such file or folder")
            }
            std::io::ErrorKind::OutOfMemory => Self::new(ErrorKind::OutOfMemory, error.to_string()),
            // PowerShell completes a folder's name like this.
            std::io::ErrorKind::InvalidFilename if cfg!(windows) => Self::new(
                ErrorKind::Io,
                format!("{error}. A path in quotes must not end in a backslash"),
            ),
            _ => Self::new(ErrorKind::Io, error.to_string()),
        }
    }
}

/// Builds an [`Error`]: `error!(Value, "sigma is {sigma}")`.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)+) => {
        return Err($crate::error!($($arguments)+))
    };
}
