//! Launches the kernels that stand for [`Op::SortByKey`] and [`Op::RunningTotals`].

use cortado_ir::{BinaryOp, Builder, Cfg, Cond, Function, Op, Value};

use super::scripts::{READ, Scripted, UPDATE, new_array};
use super::{Generator, Owner};
use crate::classify::{Operation, Step};
use crate::edit::{ValueMap, instructions, only_if, replace, substitute};
use crate::kernel::collective::THREADS;
use crate::kernel::ordered::running;
use crate::kernel::pieces::divide_up;

impl Generator {
    pub(super) fn expand_primitives(&mut self, func: &mut Function) {
        let mut all: Vec<_> = instructions(func, &Cfg::new(func).order).map(|it| it.1).collect();
        all.retain(|&it| matches!(func[it].op, Op::SortByKey | Op::RunningTotals));
        for inst in all {
            let (op, args, owner) =
                (func[inst].op, func[inst].args.clone(), Owner { loc: func[inst].loc, version: None });
            let mut replaced = ValueMap::default();
            replace(func, inst, |b| match op {
                Op::SortByKey => {
                    let (length, width) = (b.length(args[0]), b.i32(1));
                    let count = b.sub(length, width);
                    replaced.insert(inst, self.sort(b, owner, [args[0], width, count, args[1]]));
                }
                _ => self.running_totals(b, owner, args[0], args[1]),
            });
            substitute(func, &func.blocks.keys().collect::<Vec<_>>(), &replaced);
        }
    }

    fn running_totals(&mut self, b: &mut Builder, owner: Owner, terms: Value, restarts: Value) {
        let ty = b.func.elem(terms).value_type();
        let (step, count) = (Step { operation: Operation::Add, total: ty, term: ty }, b.length(terms));
        if b.func.bits(restarts).is_none() {
            let (blocks, args) = (divide_up(b, count, THREADS), vec![(terms, UPDATE), (restarts, READ)]);
            let launch = Scripted { name: "segment_totals", blocks, resident: 2, shared_bytes: 0, args };
            return self.run(b, owner, launch, |s, args| running::add_segments(s, args[0], args[1]));
        }
        let tiles = divide_up(b, count, step.tile());
        let (length, has_several) = (b.binary_with(BinaryOp::Add, tiles, 1), b.compare_with(Cond::Ne, tiles, 1));
        let starts = new_array(b, step.total, length);
        only_if(b, has_several, |b| self.note_starts(b, owner, step, terms, starts));
        let args = vec![(terms, UPDATE), (starts, READ)];
        let launch = Scripted {
            name: "tile_totals",
            blocks: tiles,
            resident: 4,
            shared_bytes: running::shared_bytes(step),
            args,
        };
        self.run(b, owner, launch, move |s, args| running::add_tile(s, step, args[0], args[1]));
    }
}
