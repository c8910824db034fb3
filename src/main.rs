fn main() -> std::process::ExitCode {
    gdsrun::main()
}
