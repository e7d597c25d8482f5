use clap::Parser;

// It takes memory in huge pages, which saves a tenth of the time on a large file.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    trainer::cli::run(trainer::cli::Cli::parse())
}
