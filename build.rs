fn main() {
    // The binary embeds these folders, and the compiler does not notice a file that is added to one.
    println!("cargo::rerun-if-changed=queries");
    println!("cargo::rerun-if-changed=templates/examples");
}
