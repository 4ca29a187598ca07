//! Makes Rust constants of those in `Protocol.java`, and keeps the library mapped after its class loader has gone:
//! one of its threads may still be on its way out.

use std::path::Path;
use std::{env, fs};

const PROTOCOL: &str = "../../java/src/main/java/dev/cortado/internal/runtime/jni/Protocol.java";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={PROTOCOL}");
    let java = fs::read_to_string(PROTOCOL).expect("the protocol can be read");
    let declarations = java.lines().filter_map(|line| line.trim().strip_prefix("public static final int "));
    let constants: String = declarations.map(|it| format!("pub const {}\n", it.replace(" =", ": i64 ="))).collect();
    let out = env::var_os("OUT_DIR").expect("Cargo names a directory");
    fs::write(Path::new(&out).join("protocol.rs"), constants).expect("the constants can be written");

    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
