//! `DoubleAdder` and `DoubleAccumulator` keep their totals as bits in a `long`, which hides a reduction. So a variable
//! that only ever passes on the bits of doubles becomes a double.

use cortado_ir::{Block, Builder, Function, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn carry_doubles(func: &mut Function) {
    let members = carriers(func);
    let blocks: Vec<_> = func.blocks.keys().filter(|_| !members.is_empty()).collect();
    let mut replaced = FxHashMap::default();
    for (value, inst) in func.values.iter().filter(|(_, inst)| inst.op == Op::Bitcast) {
        replaced.extend(members.get(&inst.args[0]).map(|&member| (value, member)));
    }
    for &block in &blocks {
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|inst| !replaced.contains_key(inst));
        for param in func[block].params.clone().into_iter().filter(|param| members.contains(param)) {
            func[param].ty = Type::F64;
            replaced.insert(param, Builder::at(func, block).op(Op::Bitcast, Type::I64, &[param]));
        }
        func[block].insts.extend(insts);
    }
    let new: FxHashSet<_> = members.iter().map(|member| replaced[member]).collect();
    let replace = |value: Value| replaced.get(&value).copied().unwrap_or(value);
    for &block in &blocks {
        for inst in func[block].insts.clone().into_iter().filter(|inst| !new.contains(inst)) {
            func[inst].args.iter_mut().for_each(|arg| *arg = replace(*arg));
        }
        func[block].end.map_uses(replace);
    }
    blocks.into_iter().for_each(|block| pass_doubles(func, block, &members));
}

fn pass_doubles(func: &mut Function, block: Block, members: &FxHashSet<Value>) {
    let mut end = func[block].end.clone();
    for edge in end.edges_mut() {
        for (arg, param) in edge.args.iter_mut().zip(func[edge.block].params.clone()) {
            if members.contains(&param) {
                *arg = match func[*arg].op {
                    Op::Bitcast => func[*arg].args[0],
                    _ => Builder::at(func, block).op(Op::Bitcast, Type::F64, &[*arg]),
                };
            }
        }
    }
    func[block].end = end;
}

/// The groups of block parameters, passed to one another, that are made from a double, are turned back into one, and
/// take part in no other arithmetic.
fn carriers(func: &Function) -> FxHashSet<Value> {
    let is_variable = |value: Value| {
        func[value].op == Op::Param && func.ty(value) == Type::I64 && !func.params().contains(&value)
    };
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
