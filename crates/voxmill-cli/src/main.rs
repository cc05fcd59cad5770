//! The `voxmill` program.

fn main() -> std::process::ExitCode {
    if let Ok(program) = std::env::current_exe() {
        voxmill::internal::check::set_command(vec![program.into()]);
    }
    voxmill_cli::run(std::env::args_os()).into()
}
