/// A fast allocator pays off, because the Neo4j driver allocates several times for each value of each row.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gdsrun::main()
}
