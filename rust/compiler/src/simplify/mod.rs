//! Clean-ups that keep a function's meaning, repeated until they find nothing more.

mod blocks;
mod dead;
mod floats;
mod lengths;
mod memory;
mod narrow_totals;
mod number;
mod params;
mod peephole;
mod selects;
mod sink;
mod throws;

use cortado_ir::{Cfg, Function};
pub use params::retain_params;
pub use sink::sink;
pub use throws::refusals_into_faults;

use crate::pass::{Pass, after};

/// More rounds would only tidy deeply nested conditions, and would cost compile time its linearity.
const MAX_ROUNDS: usize = 10;

/// Each narrow total that is widened costs a walk of the function.
const MAX_WIDENED_TOTALS: usize = 10;

/// Says whether it changed anything.
type Rewrite = fn(&mut Function, &Cfg) -> bool;

pub const PASSES: [Pass<Rewrite>; 6] = [
    ("trivial-params", params::remove_trivial),
    ("gvn", number::number_values),
    ("dce", dead::remove_dead),
    ("merge-blocks", blocks::merge_blocks),
    ("throws-to-checks", throws::turn_into_checks),
    ("if-convert", selects::convert_branches),
];

pub fn simplify(func: &mut Function) {
    after("unsimplified", func);
    let mut cfg = Cfg::new(func);
    let mut idle = 0;
    for (name, pass) in PASSES.iter().cycle().take(MAX_ROUNDS * PASSES.len()) {
        idle += 1;
        if pass(func, &cfg) {
            after(name, func);
            cfg = Cfg::new(func);
            idle = 0;
        } else if idle == PASSES.len() {
            break;
        }
    }
}

/// Takes out most of what [`simplify`] would, at a fraction of the cost.
pub fn tidy(func: &mut Function) {
    let cfg = Cfg::new(func);
    dead::remove_dead(func, &cfg);
    params::remove_trivial(func, &cfg);
    number::number_values(func, &cfg);
    let cfg = Cfg::new(func);
    dead::remove_dead(func, &cfg);
    blocks::merge_blocks(func, &cfg);
    after("tidy", func);
}

/// Lets the loops over an iteration's arrays be counted, and those arrays be given room.
pub fn settle_lengths(func: &mut Function) {
    if lengths::propagate_lengths(func) {
        simplify(func);
    }
}

/// Lets the first few narrow totals be reductions.
pub fn widen_totals(func: &mut Function) {
    let widened = (0..MAX_WIDENED_TOTALS).take_while(|_| narrow_totals::widen_one(func, &Cfg::new(func))).count();
    if widened > 0 {
        simplify(func);
    }
}
