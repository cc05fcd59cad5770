//! Users' own kernels, in plain OpenCL C or in the CLIJ dialect.

pub(crate) mod argument;
mod build;
pub(crate) mod call;
mod check;
mod dialect;
mod geometry;
mod launch;
mod outline;
mod report;
mod rewrite;
mod survey;
mod tokens;
mod types;

pub use argument::Argument;
pub use call::{KernelCall, Profile};

use crate::internal::ErrorContext;
use build::Builds;
use outline::Outline;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use survey::Survey;
use tokens::{edited, is_name};
use voxmill_base::{Error, Result, bail};

/// A kernel in OpenCL C, plain or in the CLIJ dialect, for any OpenCL device.
///
/// It is built at its first call on a device, and the dialect again for other types or storages.
/// Arguments are checked against its real signature before every launch. Threads may share it.
#[derive(Clone)]
pub struct Kernel {
    text: Arc<Text>,
    builds: Arc<Builds>,
}

struct Text {
    name: String,
    /// What messages call the source.
    file: String,
    source: String,
    /// The source with other kernels blanked.
    own_part: String,
    /// `#define` lines.
    constants: String,
    survey: Survey,
}

impl Text {
    fn explain(&self, failure: Error) -> Error {
        report::explain(failure, &self.name, &self.file, &self.source)
    }
}

impl Kernel {
    /// The kernel called `name` in `source`.
    pub fn new(source: &str, name: &str) -> Result<Self> {
        Self::assemble(source, name, "<source>", String::new())
    }

    /// The same from a file, which build errors then name.
    pub fn from_file(path: impl AsRef<Path>, name: &str) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::from(cause).in_file(path))?;
        // The name goes through the compiler, which escapes anything else in its own way.
        let is_plain = |it: char| it.is_ascii_graphic() && !matches!(it, '"' | '\\') || it == ' ';
        let file =
            path.file_name().unwrap_or_default().to_string_lossy().replace(|it| !is_plain(it), "_");
        Self::assemble(&String::from_utf8_lossy(&bytes), name, &file, String::new())
    }

    /// The same kernel with a macro defined as any number or tokens.
    pub fn constant(&self, name: &str, value: impl fmt::Display) -> Result<Self> {
        let (text, value) = (&self.text, value.to_string());
        if !is_name(name) || value.contains(['\n', '\r', '\0']) || value.ends_with('\\') {
            bail!(
                Value,
                "constant {name:?} is {value:?}, and must have a C name and a value on one line"
            );
        }
        let constants = format!("{}#undef {name}\n#define {name} {value}\n", text.constants);
        Self::assemble(&text.source, &text.name, &text.file, constants)
    }

    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.text.name
    }

    /// Starts a launch.
    pub fn call(&self) -> KernelCall<'_> {
        KernelCall::new(self)
    }

    /// The source with every edit that a build may make.
    #[cfg(any(test, fuzzing))]
    pub fn rewritten(&self) -> String {
        let (source, name) = (&self.text.own_part, self.name());
        let outline = Outline::new(source);
        let edits =
            [rewrite::software_samplers(&outline), rewrite::thread_sizes(&outline, name, true)];
        edited(source, edits.concat())
    }

    fn assemble(source: &str, name: &str, file: &str, constants: String) -> Result<Self> {
        if !is_name(name) {
            bail!(Value, "a kernel's name is {name:?}, and must be a C name");
        }
        if source.contains('\0') {
            bail!(Value, "the source of kernel {name} holds a zero byte, so it is not text");
        }
        let source = source.trim_start_matches('\u{feff}').to_owned();
        let own_part = edited(&source, Outline::new(&source).blank_other_kernels(name));
        let survey = Survey::new(&Outline::new(&own_part), name, &constants);
        let text = Text {
            name: name.to_owned(),
            file: file.to_owned(),
            source,
            own_part,
            constants,
            survey,
        };
        Ok(Self { text: Arc::new(text), builds: Arc::default() })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({:?})", self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_scrap_of_source_makes_the_analysis_panic() {
        let pieces = [
            "kernel ",
            "void ",
            "k",
            "f",
            "(",
            ")",
            "{",
            "}",
            "[",
            "]",
            ";",
            ",",
            "=",
            "*",
            ".",
            "#define ",
            "\n",
            "\\\n",
            "\"",
            "'",
            "/*",
            "*/",
            "//",
            "µ",
            "IMAGE_a_TYPE ",
            "a",
            " ",
            "READ_IMAGE",
            "sampler_t ",
            "0.5",
            "__attribute__",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let source: String =
                (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let source = format!(
                "{}{source}",
                ["", "kernel void k(a){}", "kernel void f(){"][random.usize(..3)]
            );
            let rewritten = Kernel::new(&source, "k").unwrap().rewritten();
            assert_eq!(rewritten.matches('\n').count(), source.matches('\n').count(), "{source:?}");
        }
    }
}
