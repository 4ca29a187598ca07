//! `DoubleAdder` and `DoubleAccumulator` keep their totals as bits in a `long`, which hides a reduction. So a variable
//! that only ever passes on the bits of doubles becomes a double.

use cortado_ir::{Builder, Function, Op, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn carry_doubles(func: &mut Function) {
    let members = carriers(func);
    if members.is_empty() {
        return;
    }
    let casts = func.values.iter().filter(|(_, inst)| inst.op == Op::Bitcast && members.contains(&inst.args[0]));
    let replaced: FxHashMap<_, _> = casts.map(|(cast, inst)| (cast, inst.args[0])).collect();
    let replace = |value: Value| replaced.get(&value).copied().unwrap_or(value);
    members.iter().for_each(|&member| func[member].ty = Type::F64);
    func.values.values_mut().flat_map(|inst| &mut inst.args).for_each(|arg| *arg = replace(*arg));

    for block in func.blocks.keys() {
        func[block].insts.retain(|inst| !replaced.contains_key(inst));
        let mut end = func[block].end.clone();
        let mut ir = Builder::at(func, block);
        if let Terminator::Return(values) = &mut end {
            for value in values.iter_mut().filter(|value| members.contains(value)) {
                *value = ir.op(Op::Bitcast, Type::I64, &[*value]);
            }
        }
        end.map_uses(replace);
        for edge in end.edges_mut() {
            for (arg, param) in edge.args.iter_mut().zip(ir.func[edge.block].params.clone()) {
                if members.contains(&param) && !members.contains(arg) {
                    let is_cast = ir.func[*arg].op == Op::Bitcast;
                    *arg = if is_cast { ir.func[*arg].args[0] } else { ir.op(Op::Bitcast, Type::F64, &[*arg]) };
                }
            }
        }
        func[block].end = end;
    }
}

/// The groups of block parameters, passed to one another, that are made from a double, are turned back into one, and
/// take part in no other arithmetic.
fn carriers(func: &Function) -> FxHashSet<Value> {
    let is_variable =
        |value: Value| func[value].op == Op::Param && func.ty(value) == Type::I64 && !func.params().contains(&value);
    let mut neighbours = FxHashMap::<Value, Vec<Value>>::default();
    let (mut from_double, mut to_double, mut as_number) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for block in func.blocks.values() {
        for inst in block.insts.iter().map(|&inst| &func[inst]) {
            let uses = if inst.op == Op::Bitcast { &mut to_double } else { &mut as_number };
            uses.extend(inst.args.iter().copied().filter(|&arg| is_variable(arg)));
        }
        for (&arg, &param) in block.end.edges().iter().flat_map(|edge| edge.args.iter().zip(&func[edge.block].params)) {
            if is_variable(arg) {
                neighbours.entry(arg).or_default().push(param);
                neighbours.entry(param).or_default().push(arg);
            } else if func[arg].op == Op::Bitcast && is_variable(param) {
                from_double.push(param);
            }
        }
    }
    let (mut seen, mut members) = (FxHashSet::default(), FxHashSet::default());
    for start in from_double {
        let (mut group, mut unvisited) = (Vec::new(), vec![start]);
        while let Some(param) = unvisited.pop() {
            if seen.insert(param) {
                group.push(param);
                unvisited.extend(neighbours.get(&param).into_iter().flatten());
            }
        }
        if group.iter().any(|it| to_double.contains(it)) && !group.iter().any(|it| as_number.contains(it)) {
            members.extend(group);
        }
    }
    members
}
