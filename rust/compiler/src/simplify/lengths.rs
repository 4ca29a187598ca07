//! Finds the length of a variable that is given one array after another, each as long as the one before.

use cortado_ir::{Cfg, Function, Op, Origins, Value};
use rustc_hash::FxHashSet;

use crate::edit::{Loops, ValueMap, homes, incoming, instructions, substitute};

/// Only for the arrays that belong to an iteration of a loop. Says whether it changed anything.
pub fn propagate_lengths(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let (homes, loops, origins) = (homes(func, &cfg), Loops::new(&cfg), Origins::new(func, &cfg));
    let is_temporary = |&origin: &Value| func[origin].op == Op::NewArray && loops.around(homes[origin]).count() > 1;
    let mut replaced = ValueMap::default();
    for (_, inst) in instructions(func, &cfg.order).filter(|it| func[it.1].op == Op::Length) {
        let array = func[inst].args[0];
        if !origins.of(array).iter().any(is_temporary) {
            continue;
        }
        let (mut work, mut seen, mut lengths) = (vec![array], FxHashSet::default(), FxHashSet::default());
        while let Some(array) = work.pop() {
            match (func[array].op, &func[array].args[..]) {
                _ if !seen.insert(array) => {}
                (Op::Param, _) if homes[array] != Function::ENTRY => {
                    work.extend(incoming(func, &cfg, homes[array], array).into_iter().map(|it| it.1));
                }
                (Op::Select, &[_, yes, no]) => work.extend([yes, no]),
                (Op::NewArray, &[length, ..]) if is_length_of_variable(func, length) => work.push(func[length].args[0]),
                (Op::NewArray, &[length, ..]) => _ = lengths.insert(Some(length)),
                _ => _ = lengths.insert(None),
            }
        }
        // Every array must have been made since the length was last computed.
        let is_current = |length: Value| {
            let is_later = |it: &Value| cfg.dominates(homes[length], homes[*it]) && homes[length] != homes[*it];
            func.bits(length).is_some() || seen.iter().filter(|&&it| func[it].op != Op::NewArray).all(is_later)
        };
        if let [Some(length)] = Vec::from_iter(lengths)[..] {
            replaced.extend(is_current(length).then_some((inst, length)));
        }
    }
    substitute(func, &cfg.order, &replaced);
    !replaced.is_empty()
}

fn is_length_of_variable(func: &Function, length: Value) -> bool {
    let is_variable =
        |array: &Value| matches!(func[*array].op, Op::Param | Op::Select) && !func.params().contains(array);
    func[length].op == Op::Length && is_variable(&func[length].args[0])
}
