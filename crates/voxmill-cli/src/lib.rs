//! The `voxmill` command, as a library so that the Python package can install it too.

mod batch;
mod check;
mod devices;
mod files;
mod ops;
mod plate;
mod progress;
mod reading;
mod segment;
mod signals;
mod steps;

use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use voxmill::internal::DeviceInternals;
use voxmill::{Device, Result};

/// Prints a line. A closed pipe, as after `| head`, is no reason to stop or to panic.
macro_rules! say {
    ($($arguments:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stdout(), $($arguments)*);
    }};
}
use say;

/// Segment and measure microscope images, on a GPU or without one.
#[derive(Parser)]
#[command(name = "voxmill", bin_name = "voxmill", version)]
struct Arguments {
    /// gpu, cpu, opencl, or part of a device's name. By default VOXMILL_DEVICE, else the best GPU,
    /// else the CPU. Several, as in gpu:0,gpu:1 or gpu:all, share the tiles of a large image
    #[arg(long, global = true)]
    device: Option<String>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Segment(Box<segment::Arguments>),
    Run(Box<steps::Arguments>),
    /// Train a model for `segment` on your own outlines
    #[command(disable_help_flag = true)]
    Train {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
        arguments: Vec<OsString>,
    },
    Info(files::Info),
    Convert(files::Convert),
    /// List the devices, and say why there is no GPU if there is none
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    Check(check::Arguments),
    /// List the operations, or describe one
    Ops {
        /// The operation to describe, or the family to list
        name: Option<String>,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the script that completes this command in a shell
    ///
    /// For instance, in ~/.bashrc: source <(voxmill completions bash)
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs a command line that starts with the program's name, and gives the exit status: 1 for a
/// failure and 2 for wrong usage.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match Arguments::try_parse_from(arguments) {
        Ok(arguments) => dispatch(arguments).unwrap_or_else(|error| complain(&error)),
        Err(usage) => {
            let _ = usage.print();
            usage.exit_code() as u8
        }
    }
}

/// Runs `segment` or `run` from its command line, and leaves printing and signals to the caller.
pub fn run_batch(
    arguments: Vec<OsString>,
    devices: Vec<Device>,
    on_event: batch::OnEvent,
) -> Result<()> {
    match Arguments::try_parse_from(arguments).map_err(misuse)?.command {
        Command::Segment(own) => segment::run(*own, devices, on_event),
        Command::Run(own) => steps::run(*own, || Ok(devices), on_event),
        _ => voxmill_base::bail!(Value, "only segment and run are batches"),
    }
}

/// What `segment` does with these options, for an image that the caller holds.
pub fn segment_task(options: Vec<OsString>) -> Result<voxmill::internal::job::Segment> {
    let parsed = segment::WithoutFiles::try_parse_from(options).map_err(misuse)?;
    parsed.finding.task(parsed.time)
}

/// The first line of what a wrong command line would print.
fn misuse(usage: clap::Error) -> voxmill::Error {
    let text = usage.to_string();
    let first = text.lines().next().unwrap_or_default();
    voxmill_base::error!(Value, "{}", first.trim_start_matches("error: "))
}

fn dispatch(arguments: Arguments) -> Result<u8> {
    signals::watch()?;
    let devices = || match &arguments.device {
        Some(choice) => Device::select_several(choice),
        None => Ok(vec![Device::best()?]),
    };
    match arguments.command {
        Command::Segment(own) => {
            progress::shown(|on_event| segment::run(*own, devices()?, on_event))
        }
        Command::Run(own) => progress::shown(|on_event| steps::run(*own, devices, on_event)),
        // The Python package's command takes this one before it comes here.
        Command::Train { .. } => voxmill_base::bail!(
            Value,
            "training needs PyTorch: pip install 'voxmill[train]', and run python -m voxmill train"
        ),
        Command::Info(own) => files::info(&own).map(|()| 0),
        Command::Convert(own) => progress::shown(|on_event| files::convert(&own, on_event)),
        Command::Devices { json } => {
            devices::run(devices().map(|it| it[0].clone()), json).map(|()| 0)
        }
        Command::Check(own) => check::run(&own, arguments.device.as_deref()),
        Command::Ops { name, json } => ops::run(name.as_deref(), json).map(|()| 0),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "voxmill", &mut script);
            say!("{}", String::from_utf8_lossy(&script));
            Ok(0)
        }
    }
}

/// Reports a failure on one line, and gives its exit status.
fn complain(error: &voxmill::Error) -> u8 {
    eprintln!("voxmill: {}", error.to_string().replace(['\n', '\r'], " "));
    1
}
