//! The exceptions that faults stand for.

use cortado_ir::FaultKind;

/// The class, as `Class.getName` gives it, and the pieces of the message, between which the fault's details go. There
/// are no pieces if the message is null.
pub fn exception_of(kind: &FaultKind) -> (&str, Vec<&str>) {
    match kind {
        FaultKind::Null => ("java.lang.NullPointerException", vec![]),
        FaultKind::Index => {
            ("java.lang.ArrayIndexOutOfBoundsException", vec!["Index ", " out of bounds for length ", ""])
        }
        FaultKind::Division => ("java.lang.ArithmeticException", vec!["/ by zero"]),
        FaultKind::NegativeSize => ("java.lang.NegativeArraySizeException", vec!["", ""]),
        FaultKind::Initialiser(_) => ("java.lang.NoClassDefFoundError", vec![]),
        FaultKind::Thrown { class, message } => (class, message.iter().flatten().map(String::as_str).collect()),
    }
}
