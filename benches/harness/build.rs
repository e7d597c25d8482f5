fn main() {
    println!("cargo::rustc-link-arg=--entry=entry");
    println!("cargo::rustc-link-arg=--undefined=setup");
}
