//! Writes a kernel as PTX for sm_70 and up, computing exactly what [`cortado_ir::eval`] does.
//!
//! Registers are virtual and never reused: the driver's assembler allocates, schedules and removes dead code.
#![forbid(unsafe_code)]

/// Appends one instruction, given as for `format!`.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {
        $writer.instruction(format_args!($($format)*))
    };
}

mod arithmetic;
mod array;
mod atomic;
mod bases;
mod bit_tests;
mod control;
mod division;
mod float;
mod gate;
mod grid;
mod lines;
mod memory;
mod narrow;
mod operand;
mod reciprocal;
mod space;
mod thread;
mod writer;

use cortado_ir::{Geometry, Kernel, SourceMap};

use crate::writer::Writer;

/// The oldest target and version that have all that the kernel uses, so that the most cards and drivers accept it.
fn header(kernel: &Kernel) -> String {
    if is_for_hopper(kernel) {
        let version = if kernel.parameter_words() > cortado_ir::gate::MAX_PARAMETER_WORDS { "8.1" } else { "8.0" };
        return format!(".version {version}\n.target sm_90a\n.address_size 64\n");
    }
    let (major, minor) = kernel.newest_feature().map_or((7, 0), |feature| feature.capability);
    let version = match (major, minor) {
        (7, _) | (8, 0) | (9, 0) if kernel.parameter_words() > cortado_ir::gate::MAX_PARAMETER_WORDS => "8.1",
        (7, 0) => "6.0",
        (7, _) => "6.5",
        (8, 0) => "7.0",
        (9, 0) => "7.8",
        _ => "8.4",
    };
    format!(".version {version}\n.target sm_{major}{minor}\n.address_size 64\n")
}

fn is_for_hopper(kernel: &Kernel) -> bool {
    kernel.newest_feature().is_some_and(|feature| feature.is_specific)
}

/// A module whose one entry is named as the kernel is. Equal kernels give equal text, however their values are
/// numbered, because the driver's disk cache keys on it. `source` gives the instructions their Java lines.
///
/// # Panics
/// If the kernel is not valid IR, or holds an operation that belongs to host code.
pub fn module(kernel: &Kernel, source: &SourceMap) -> String {
    let mut writer = Writer::new(&kernel.function, source);
    let words = writer.load_parameters();
    writer.compute_opaque_masks();
    if let Geometry::Exact { .. } = kernel.geometry {
        writer.find_common_bases();
    }
    writer.blocks();

    let mut text = header(kernel) + &writer.lines.file_directives() + "\n";
    if writer.uses_shared_memory {
        let alignment = if is_for_hopper(kernel) { cortado_ir::warpgroup::SWIZZLE_BYTES } else { 16 };
        text += &format!(".extern .shared .align {alignment} .b8 {}[];\n\n", array::SHARED_MEMORY);
    }
    let has_gates = cortado_ir::gate::fits_after(words as usize);
    let names = (0..words).map(|word| format!("arg{word}")).chain(gate::parameters().filter(|_| has_gates));
    let parameters: Vec<_> = names.map(|name| format!("\n    .param .b64 {name}")).collect();
    text += &format!(".visible .entry {}({})\n", kernel.name, parameters.join(","));
    text += &format!(".maxntid {}, 1, 1\n", kernel.geometry.max_block_threads());
    if let Geometry::Blocks { resident, .. } = kernel.geometry {
        text += &format!(".minnctapersm {resident}\n");
    }
    let preamble = if has_gates { gate::preamble() } else { String::new() };
    text + &format!("{{\n{preamble}{}}}\n", writer.finish())
}
