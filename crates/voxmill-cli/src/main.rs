//! The `voxmill` program.

fn main() -> std::process::ExitCode {
    voxmill_cli::run(std::env::args_os()).into()
}
