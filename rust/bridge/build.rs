//! Makes the Rust side of the protocol from its Java source, and keeps the library mapped after its class loader has
//! gone: one of its threads may still be on its way out.

use std::path::Path;
use std::{env, fs};

const SOURCES: &str = "../../java/src/main/java/dev/cortado";

/// The enums whose constants cross JNI: the file, the Java name, and the Rust type. A type with a path is another
/// crate's, and must have exactly the same variants, in any order. The others are defined here.
const ENUMS: [(&str, &str, &str); 12] = [
    ("GpuException", "Kind", "FailureKind"),
    ("GpuException", "Reason", "cortado_ir::Reason"),
    ("GpuProfile", "Kind", "cortado_runtime::ActivityKind"),
    ("internal/compile/Authors", "Author", "cortado_ir::Author"),
    ("internal/compile/Departure", "Departure", "cortado_ir::Departure"),
    ("internal/compile/DryRun", "Home", "cortado_plan::dry_run::Home"),
    ("internal/compile/Input", "Kind", "InputKind"),
    ("internal/compile/Linkage", "Question", "Question"),
    ("internal/compile/MathMode", "MathMode", "cortado_ir::Math"),
    ("internal/compile/Primitive", "Primitive", "cortado_ir::Elem"),
    ("internal/compile/Property", "Kind", "PropertyKind"),
    ("internal/compile/ShapeReader", "Tag", "ShapeTag"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let mut rust = constants(&read("internal/runtime/jni/Protocol"));
    for (file, java_name, rust_type) in ENUMS {
        rust += &java_enum(rust_type, &enum_constants(&read(file), java_name));
    }
    let out = env::var_os("OUT_DIR").expect("Cargo names a directory");
    fs::write(Path::new(&out).join("protocol.rs"), rust).expect("the protocol can be written");

    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}

fn read(class: &str) -> String {
    let path = format!("{SOURCES}/{class}.java");
    println!("cargo::rerun-if-changed={path}");
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path} cannot be read: {error}"))
}

fn constants(java: &str) -> String {
    let declarations = java.lines().filter_map(|line| line.trim().strip_prefix("public static final int "));
    declarations.map(|it| format!("pub const {}\n", it.replace(" =", ": i64 ="))).collect()
}

/// The names in order. Each must have a line to itself, so that none can be missed.
fn enum_constants(java: &str, name: &str) -> Vec<String> {
    let (_, body) = java.split_once(&format!("enum {name} {{")).unwrap_or_else(|| panic!("there is no enum {name}"));
    let mut names = Vec::new();
    for line in body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['/', '*'])) {
        let end = line.find(|c: char| !c.is_ascii_uppercase() && !c.is_ascii_digit() && c != '_').unwrap_or(line.len());
        let (constant, rest) = line.split_at(end);
        let after = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(rest, |(_, after)| after);
        assert!(!constant.is_empty() && ["", ",", ";"].contains(&after), "`{line}` is not one constant of {name}");
        names.push(constant.to_owned());
        if after != "," {
            break;
        }
    }
    names
}

fn java_enum(rust_type: &str, names: &[String]) -> String {
    let capitalised = |word: &str| word[..1].to_owned() + &word[1..].to_lowercase();
    let variants: Vec<String> = names.iter().map(|name| name.split('_').map(capitalised).collect()).collect();
    let all: String = variants.iter().map(|variant| format!("Self::{variant}, ")).collect();
    let arms: String = variants.iter().zip(0..).map(|(variant, at)| format!("Self::{variant} => {at}, ")).collect();
    let definition = match rust_type.contains("::") {
        true => String::new(),
        false => {
            format!("#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum {rust_type} {{ {} }}", variants.join(", "))
        }
    };
    format!(
        "{definition}
        impl JavaEnum for {rust_type} {{
            const VALUES: &[Self] = &[{all}];
            const NAMES: &[&str] = &{names:?};
            fn ordinal(self) -> u32 {{ match self {{ {arms} }} }}
        }}\n"
    )
}
