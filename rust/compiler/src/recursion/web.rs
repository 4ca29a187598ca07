//! Splits each array value that may be in a [pool](super::pool) into an array, a start and a length.

use cortado_ir::{Block, Builder, Cfg, Cond, Function, Inst, Op, Recursion, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{all_procedures, continuation};
use crate::edit::{Uses, ValueMap, homes, keep};
use crate::optimise::live_blocks;

/// The array values that may be in a pool.
pub struct Web {
    /// For each, where it starts and its length. A start of zero means that it is an ordinary array after all.
    pub parts: FxHashMap<Value, [Value; 2]>,
    /// Those that are live on entry to each block.
    pub arriving: FxHashMap<Block, Vec<Value>>,
    /// Those that are live after each allocation.
    pub surviving: FxHashMap<Value, Vec<Value>>,
}

impl Web {
    pub fn new(func: &Function, cfg: &Cfg, uses: &Uses, members: &[Value]) -> Web {
        let (homes, mut arriving) = (homes(func, cfg), FxHashMap::<Block, Vec<Value>>::default());
        for &value in members {
            live_blocks(cfg, uses, value, homes[value])
                .into_iter()
                .for_each(|it| arriving.entry(it).or_default().push(value));
        }
        let mut surviving = FxHashMap::default();
        for &block in &cfg.order {
            let successors = func[block].end.edges().iter().filter_map(|edge| arriving.get(&edge.block));
            let mut live: FxHashSet<_> = successors.flatten().copied().chain(func[block].end.uses()).collect();
            for &inst in func[block].insts.iter().rev() {
                live.remove(&inst);
                if func[inst].op == Op::NewArray {
                    surviving.insert(inst, members.iter().copied().filter(|it| live.contains(it)).collect());
                }
                live.extend(&func[inst].args);
            }
        }
        Web { parts: FxHashMap::default(), arriving, surviving }
    }

    fn parts(&self, b: &mut Builder, array: Value) -> [Value; 2] {
        self.parts.get(&array).copied().unwrap_or_else(|| [b.i32(0), b.length(array)])
    }

    /// Gives each member its start and length, and has its uses go by them. Some values are left to be replaced.
    pub fn split(&mut self, func: &mut Function, cfg: &Cfg, recursions: &[Recursion], members: &[Value]) -> ValueMap {
        let (mut replaced, nowhere) = (ValueMap::default(), func.add_block());
        let mut positions = FxHashMap::<Block, Vec<usize>>::default();
        let mut results = FxHashSet::default();
        for procedure in all_procedures(recursions) {
            results.extend(procedure.calls.iter().map(|&call| continuation(func, call)));
        }
        for &block in &cfg.order {
            for (at, param) in func[block].params.clone().into_iter().enumerate().filter(|it| members.contains(&it.1)) {
                self.parts.insert(param, [(); 2].map(|()| func.add_param(block, Type::I32)));
                positions.entry(block).or_default().push(at);
            }
        }
        for &block in &cfg.order {
            let insts = std::mem::take(&mut func[block].insts);
            let b = &mut Builder::at(func, block);
            for inst in insts {
                let (op, args) = (b.func[inst].op, b.func[inst].args.clone());
                b.loc = b.func[inst].loc;
                match op {
                    Op::NewArray if members.contains(&inst) => {
                        self.parts.insert(inst, [b.func.add_param(nowhere, Type::I32), args[0]]);
                    }
                    _ if !args.iter().any(|arg| self.parts.contains_key(arg)) => {}
                    Op::Length => {
                        replaced.insert(inst, self.parts[&args[0]][1]);
                        continue;
                    }
                    Op::Select => {
                        let [yes, no] = [args[1], args[2]].map(|array| self.parts(b, array));
                        self.parts.insert(inst, [0, 1].map(|at| b.select(args[0], yes[at], no[at])));
                    }
                    Op::Compare(cond) => {
                        let [x, y] = [args[0], args[1]].map(|array| self.parts(b, array)[0]);
                        let [arrays, starts] = [(args[0], args[1]), (x, y)].map(|(x, y)| {
                            let inst = Inst { args: [x, y][..].into(), ..b.func[inst].clone() };
                            let value = b.func.values.push(inst);
                            keep(b, value);
                            value
                        });
                        replaced
                            .insert(inst, if cond == Cond::Eq { b.and(arrays, starts) } else { b.or(arrays, starts) });
                        continue;
                    }
                    _ => b.func[inst].args[1] = b.add(self.parts[&args[0]][0], args[1]),
                }
                keep(b, inst);
            }
            for side in 0..b.func[block].end.edges().len() {
                let edge = b.func[block].end.edges()[side].clone();
                for &at in positions.get(&edge.block).into_iter().flatten() {
                    let parts =
                        if results.contains(&edge.block) { [b.i32(0); 2] } else { self.parts(b, edge.args[at]) };
                    b.func[block].end.edges_mut()[side].args.extend(parts);
                }
            }
        }
        replaced
    }
}
