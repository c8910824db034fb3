fn main() {
    // The binary embeds this folder, and the compiler does not notice a file that is added to it.
    println!("cargo::rerun-if-changed=queries");
}
