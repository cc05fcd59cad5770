//! Running cases in another process, which a driver may crash or hang without harm.

use super::{CASES, Fault, Listener};
use crate::{Device, Result};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use voxmill_base::{bail, interrupt};

/// It starts the lines that are ours, since drivers print too.
const MARK: &str = "voxmill-check: ";
/// For one case with all its compiling: in the short form, for which a user's work waits, and else.
const PATIENCE: [Duration; 2] = [Duration::from_secs(180), Duration::from_secs(900)];

static COMMAND: OnceLock<Vec<OsString>> = OnceLock::new();

/// Names the command line that starts `voxmill`. Without one, cases run in this process.
pub fn set_command(words: Vec<OsString>) {
    let _ = COMMAND.set(words);
}

fn greeting(device: &Device) -> String {
    format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), CASES.len(), [device.name(), &device.driver()])
}

/// The other process's side: a greeting, and then a line for each case.
pub fn serve(device: &Device, numbers: &[usize]) -> Result<()> {
    let send = |line: &str| writeln!(std::io::stdout(), "\n{MARK}{line}");
    send(&greeting(device))?;
    for case in numbers.iter().filter_map(|&number| CASES.get(number)) {
        send(&match case.fault_on(device)? {
            None => "ok".into(),
            Some(Fault { text, is_passing }) => format!("{is_passing} {text}"),
        })?;
    }
    Ok(())
}

/// Runs cases, with a new process after each crash. Gives those for which none could be started.
pub(super) fn run<'a>(
    device: &Device,
    mut numbers: &'a [usize],
    listener: &mut Listener,
) -> Result<&'a [usize]> {
    while !numbers.is_empty()
        && let Some(mut server) = Server::start(device, numbers)?
    {
        let mut is_alive = true;
        while is_alive && let Some(&number) = numbers.split_off_first() {
            let patience = PATIENCE[usize::from(!CASES[number].is_short)];
            let fault = match server.line(patience)? {
                Ok(line) => line.split_once(' ').map(|(is_passing, text)| Fault {
                    text: text.into(),
                    is_passing: is_passing == "true",
                }),
                Err(cause) => {
                    is_alive = false;
                    Some(server.end(cause, patience)?)
                }
            };
            if listener(&CASES[number], fault).is_break() {
                return Ok(&[]);
            }
        }
    }
    Ok(numbers)
}

struct Server {
    child: Child,
    lines: Receiver<String>,
}

impl Server {
    /// `None` unless a process of this version has found the same device.
    fn start(device: &Device, numbers: &[usize]) -> Result<Option<Self>> {
        let Some([program, words @ ..]) = COMMAND.get().map(Vec::as_slice) else { return Ok(None) };
        let place =
            Device::all().iter().filter(|it| it.is_opencl()).take_while(|&it| it != device).count();
        let numbers = Vec::from_iter(numbers.iter().map(usize::to_string)).join(",");
        let own = ["check", "--device", &format!("opencl:{place}"), "--serve", &numbers];
        let mut command = Command::new(program);
        command.args(words).args(own).stdin(Stdio::null()).stdout(Stdio::piped());
        // CREATE_NO_WINDOW, or a console would open over a program such as napari.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
        let Ok(mut child) = command.spawn() else { return Ok(None) };
        let (output, (sender, lines)) = (child.stdout.take(), channel());
        let server = Self { child, lines };
        std::thread::Builder::new().spawn(move || {
            let lines = output.into_iter().flat_map(|it| BufReader::new(it).split(b'\n'));
            for line in lines.map_while(std::io::Result::ok) {
                let line = String::from_utf8_lossy(&line);
                let _ = line.strip_prefix(MARK).map(|own| sender.send(own.trim_end().to_owned()));
            }
        })?;
        Ok((server.line(PATIENCE[0])? == Ok(greeting(device))).then_some(server))
    }

    fn line(&self, patience: Duration) -> Result<std::result::Result<String, RecvTimeoutError>> {
        let start = Instant::now();
        loop {
            let received = self.lines.recv_timeout(Duration::from_millis(50));
            interrupt::check()?;
            if received != Err(RecvTimeoutError::Timeout) || start.elapsed() > patience {
                return Ok(received);
            }
        }
    }

    /// Why it has fallen silent.
    fn end(&mut self, cause: RecvTimeoutError, patience: Duration) -> Result<Fault> {
        let text = match cause {
            RecvTimeoutError::Timeout => format!("no result came in {} s", patience.as_secs()),
            RecvTimeoutError::Disconnected => match self.child.wait()? {
                status if was_stopped(status) => bail!(Device, "the check was stopped ({status})"),
                status => format!("the driver crashed ({status})"),
            },
        };
        Ok(Fault { text, is_passing: false })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Whether the user or a scheduler has ended a process, which says nothing of the driver.
fn was_stopped(status: ExitStatus) -> bool {
    // SIGHUP, SIGINT, SIGKILL and SIGTERM; and Ctrl-C on Windows.
    #[cfg(unix)]
    return matches!(std::os::unix::process::ExitStatusExt::signal(&status), Some(1 | 2 | 9 | 15));
    #[cfg(not(unix))]
    return status.code() == Some(0xC000_013A_u32 as i32);
}
