use clap::Parser;

fn main() -> std::process::ExitCode {
    trainer::cli::run(trainer::cli::Cli::parse())
}
