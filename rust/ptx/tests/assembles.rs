//! NVIDIA's assembler must accept every operation, on every type, with registers and with immediates.
//!
//! `./dev test` names the assembler in `PTXAS`. Without it the text is still written, but not assembled.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use cortado_ir::{AtomicOp, BinaryOp, Cond, Elem, Module, UnaryOp};

const SCALARS: [&str; 5] = ["bool", "i32", "i64", "f32", "f64"];
const PARAMS: &str = "xbool:bool, xi32:i32, xi64:i64, xf32:f32, xf64:f64";

/// Writes one kernel of all those snippets that are well typed, and gives their number.
fn assemble(name: &str, params: &str, snippets: impl IntoIterator<Item = String>) -> usize {
    let kernel = |body: &str| Module::parse(&format!("kernel {name}\nb0({params}):\n{body}\nreturn"));
    let valid: Vec<_> = snippets.into_iter().filter(|snippet| kernel(snippet).is_ok()).collect();
    let ptx = cortado_ptx::module(&kernel(&valid.join("\n")).unwrap().kernels[0], &Default::default());
    assert!(ptx.is_ascii() && ptx.matches(".ftz").count() == ptx.matches(".approx").count());
    let Some(ptxas) = std::env::var_os("PTXAS") else {
        eprintln!("PTXAS is not set: {name} was not assembled");
        return valid.len();
    };
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.ptx"));
    std::fs::write(&file, ptx).unwrap();
    let mut command = Command::new(ptxas);
    let output = command.args(["-arch", "sm_70", "-o"]).arg(file.with_extension("cubin")).arg(&file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    valid.len()
}

fn operands(ty: &str) -> Vec<String> {
    let constants = match ty {
        "bool" => &["0", "1"][..],
        "i32" => &["0", "-1", "-2147483648"],
        "i64" => &["0", "-1", "-9223372036854775808"],
        _ => &["NaN", "-0.0", "1e-40"],
    };
    constants.iter().map(|constant| format!("{constant}:{ty}")).chain([format!("x{ty}")]).collect()
}

fn with_each_result(expressions: Vec<String>) -> impl Iterator<Item = String> {
    expressions.into_iter().flat_map(|expression| SCALARS.map(|ty| format!("r:{ty} = {expression}")))
}

#[test]
fn every_unary_operation() {
    let names = UnaryOp::ALL.iter().map(|op| op.name()).chain(["fast sqrt", "convert", "zext", "bitcast"]);
    let all: Vec<_> = SCALARS.into_iter().flat_map(operands).collect();
    let expressions = names.flat_map(|name| all.iter().map(move |a| format!("{name} {a}"))).collect();
    assert!(assemble("unary", PARAMS, with_each_result(expressions)) > 180);
}

#[test]
fn every_binary_operation() {
    let names = BinaryOp::ALL.iter().map(|op| op.name()).chain(Cond::ALL.iter().map(|cond| cond.name()));
    let mut expressions = Vec::new();
    for name in names.chain(["fast add", "fast div", "shuffle", "select xbool,", "select 1:bool,", "fma xf32,"]) {
        for ty in SCALARS {
            let second = if ["shl", "shr", "ushr", "shuffle"].contains(&name) { "i32" } else { ty };
            for a in operands(ty) {
                expressions.extend(operands(second).iter().map(|b| format!("{name} {a}, {b}")));
            }
        }
    }
    assert!(assemble("binary", PARAMS, with_each_result(expressions)) > 1300);
}

#[test]
fn every_access_in_every_space() {
    for elem in Elem::ALL {
        let (name, ty) = (elem.java_name(), elem.value_type());
        let views = format!(
            "block:{name}[] = shared xi32, 64:i32
             own:{name}[] = private.32 xi32
             mixed:{name}[] = select xbool, block, global
             same:bool = ne mixed, null:{name}[]"
        );
        let mut snippets = Vec::new();
        for array in ["global", "block", "own", "mixed"] {
            let mut add = |access: String| snippets.push(format!("{views}\n{access}"));
            for (index, value) in [("xi32", format!("x{ty}")), ("16:i32", format!("300:{ty}"))] {
                for load in ["load", "load.constant", "load.volatile"] {
                    add(format!("v:{ty} = {load} {array}, {index}\nstore {array}, {index}, {value}"));
                }
                for op in AtomicOp::ALL.iter().filter(|_| array != "own") {
                    add(format!("atomic.{} {array}, {index}, {value}", op.name()));
                }
                for lanes in [2, 4, 8, 16] {
                    let mut text = format!("v:{name}x{lanes} = load.vector {array}, {index}\n");
                    writeln!(text, "last:{ty} = lane.{} v", lanes - 1).unwrap();
                    add(format!("{text}store.vector {array}, {index}, {value}{}", ", last".repeat(lanes - 1)));
                }
            }
        }
        assert!(assemble(&format!("{name}s"), &format!("{PARAMS}, global:{name}[]"), snippets) >= 32);
    }
}
