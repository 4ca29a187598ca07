//! Programmatic dependent launch: in a graph, a kernel starts as soon as the blocks of the one before have left, and
//! waits by itself until their stores can be seen. That shortens the gap between the two.
//!
//! The wait is a kernel's first instruction. Its gates come next and may end the thread, so the assembler can move no
//! access to memory ahead of it, not even a constant load.

use cortado_ir::Kernel;

use crate::card::Card;

const CAPABILITY: (u32, u32) = (9, 0);
/// Older drivers cannot capture such a launch.
const DRIVER_VERSION: i32 = 12_030;
const PTX_VERSION: (u32, u32) = (7, 8);

/// It does nothing in any other launch. Letting the next kernel in sooner, with `launch_dependents`, gained nothing.
const PROLOGUE: &str = "    griddepcontrol.wait;\n";

pub(crate) fn suits(card: &Card, kernel: &Kernel) -> bool {
    card.info.compute_capability >= CAPABILITY
        && card.driver.version >= DRIVER_VERSION
        && cortado_ir::gate::fits_after(kernel.parameter_words())
}

/// Gives a module's one entry its prologue. `None` unless the text has the form that `cortado_ptx` writes.
pub(crate) fn with_prologue(ptx: &str) -> Option<String> {
    let (version, rest) = ptx.strip_prefix(".version ")?.split_once("\n.target sm_")?;
    let ((major, minor), (target, rest)) = (version.split_once('.')?, rest.split_once('\n')?);
    let (major, minor) = PTX_VERSION.max((major.parse().ok()?, minor.parse().ok()?));
    let least = CAPABILITY.0 * 10 + CAPABILITY.1;
    let target = if target.parse().is_ok_and(|own: u32| own < least) { &least.to_string() } else { target };
    let (head, body) = rest.split_at(rest.find(".visible .entry ")?);
    let (signature, body) = body.split_once("\n{\n")?;
    Some(format!(".version {major}.{minor}\n.target sm_{target}\n{head}{signature}\n{{\n{PROLOGUE}{body}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prologue_comes_first_and_the_header_only_rises() {
        let module = |header: &str, prologue: &str| {
            format!(
                "{header}\n.address_size 64\n\n.visible .entry k()\n.maxntid 32, 1, 1\n{{\n{prologue}    ret;\n}}\n"
            )
        };
        let newer = [".version 8.0\n.target sm_90a"; 2];
        for [before, after] in [[".version 6.0\n.target sm_70", ".version 7.8\n.target sm_90"], newer] {
            assert_eq!(with_prologue(&module(before, "")), Some(module(after, PROLOGUE)));
        }
    }
}
