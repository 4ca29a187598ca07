//! Replaces each `Grid.run` by a launch.
//!
//! The code of a thread is put inside loops over the blocks and their threads, so that range analysis can prove its
//! checks as it does a plain loop's. Nothing is asked about dependences: those are the author's affair.

mod shared_sizes;
mod thread;

use std::collections::BTreeSet;

use cortado_ir::{
    BinaryOp, Block, Builder, Cfg, Cond, Edge, Function, Geometry, GridOp, Loc, Op, Origins, Refusal, Terminator, Type,
    Value,
};
use cortado_plan::Entry;

use super::{Generator, Owner};
use crate::analysis::Nest;
use crate::edit::{OnDecline, call, call_or, instructions};
use crate::kernel::{Built, GridNest, PrivateArrays, Promises, SharedLayout};
use crate::refusals;
use thread::{check_operands, outline, prepare, wrap_in_loops};

/// Where the block's size is not a constant, a kernel is assembled for the least of these that holds it. The
/// assembler then keeps to the registers that such a block leaves a thread.
const BLOCK_LIMITS: [i64; 3] = [256, 512, 1024];

impl Generator {
    /// Comes before any other pass, since none knows that the code of a thread is not the host's.
    pub fn grids(&mut self, host: &mut Function) -> Result<(), Refusal> {
        let order = Cfg::new(host).order;
        let starts: Vec<_> = instructions(host, &order).filter(|it| host[it.1].op == Op::Grid(GridOp::Begin)).collect();
        for (begin, marker) in starts {
            let (loc, edges) = (self.source.user_loc(host[marker].loc), host[begin].end.edges().to_vec());
            let (mut thread, mut inputs) = outline(host, begin, &edges[0], edges[1].block);
            prepare(&mut thread);
            let sizings = shared_sizes::take_out(&mut thread);
            let launcher = self.grid(thread, loc).map_err(|refusal| {
                self.report(loc, "refused".to_owned(), [refusal.problem.clone()]);
                Refusal { loc: self.source.user_loc(refusal.loc), ..refusal }
            })?;
            host[begin].insts.clear();
            let mut b = Builder::at(host, begin);
            for sizing in sizings {
                let size = call(&mut b, &sizing, &inputs).expect("a sizing returns");
                inputs.extend(size);
            }
            if call_or(&mut b, &launcher, &inputs, OnDecline::Refuse).is_some() {
                b.effect(Op::EndFootprints, &[]);
                b.jump(edges[1].block, &[]);
            }
        }
        Ok(())
    }

    fn grid(&mut self, mut func: Function, loc: Loc) -> Result<Function, Refusal> {
        check_operands(&func)?;
        let (sizes, registers) = wrap_in_loops(&mut func, loc)?;
        let mut nest = Nest::new(func, &mut self.source).map_err(|_| refusals::grid::never_ends(loc))?;
        let inward = std::iter::successors(Some(nest.root), |&id| nest.shape.loops[id].children.first().copied());
        let levels: Vec<_> = inward.zip(registers).collect();
        let shared = SharedLayout::new(&mut nest, levels[levels.len() - 1].0)?;
        let PrivateArrays { all: private_arrays, guards: fits, .. } = PrivateArrays::of(&mut nest, false)?;
        let (proved_checks, proved) = nest.provable_checks();
        let (constant_loads, apart) = constant_loads(&mut nest);
        let promised = nest.host().and(proved, apart);
        self.report_grid(&nest, loc, &sizes, shared.bytes, proved_checks.len());

        let mut grid = GridNest { nest, levels, block: [sizes[3], sizes[4], sizes[5]], shared, private_arrays };
        let promises = Promises { proved_checks: &proved_checks, constant_loads: &constant_loads };
        let start = grid.nest.func.add_block();
        let fitting = self.require(&mut grid.nest.func, start, &fits, None);
        let mut at = grid.nest.declare_footprints(&[], fitting);
        let (mut ladder, always) = (Vec::new(), grid.nest.host().bool(true));
        for (kind, holds, promises) in [("grid", promised, Some(promises)), ("checked_grid", always, None)] {
            if grid.nest.func.bits(holds) != Some(0) && ladder.last().is_none_or(|&(guard, _)| guard != always) {
                let kernels = grid.build(promises, kind);
                ladder.extend(kernels.into_iter().map(|(guard, built)| (grid.nest.host().and(holds, guard), built)));
            }
        }
        for (guard, built) in ladder {
            let next = grid.nest.func.add_block();
            let mut b = Builder::at(&mut grid.nest.func, at);
            if guard != always {
                b.continue_if(guard, Edge::new(next, &[]));
            }
            let chosen = b.block;
            self.launch_exactly(&mut grid, chosen, &built, &sizes);
            at = next;
        }
        grid.nest.host().jump(start, &[]);
        Ok(grid.nest.func)
    }

    /// Builds from `at` the launch, and returns.
    fn launch_exactly(&mut self, grid: &mut GridNest, mut at: Block, built: &Built, sizes: &[Value]) {
        let mut b = Builder::at(&mut grid.nest.func, at);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let [blocks, threads] = [sizes[axis], sizes[3 + axis]].map(|size| b.convert(Type::I64, size));
            let high = b.binary_with(BinaryOp::Shl, blocks, 32);
            b.or(high, threads)
        });
        let area = b.mul(sizes[3], sizes[4]);
        let threads = b.mul(area, sizes[5]);
        let limits = b.func.int(threads).map_or(BLOCK_LIMITS.to_vec(), |threads| vec![threads]);
        for (number, &limit) in limits.iter().enumerate() {
            let next = grid.nest.func.add_block();
            let mut b = Builder::at(&mut grid.nest.func, at);
            if number + 1 < limits.len() {
                let fits = b.compare_with(Cond::Le, threads, limit);
                b.continue_if(fits, Edge::new(next, &[]));
            }
            b.finish(Terminator::Return(Default::default()));
            let (chosen, geometry) = (b.block, Geometry::Exact { max_threads: limit as u32 });
            let mut kernel = built.kernel.clone();
            kernel.geometry = geometry;
            let built = Built { kernel, inputs: built.inputs.clone(), may_spin: built.may_spin };
            let owner = Owner { loc: grid.nest.loc(), version: None };
            self.launch(&mut Builder::at(&mut grid.nest.func, chosen), owner, built, [x, y, z, grid.shared.bytes]);
            at = next;
        }
    }

    fn report_grid(&mut self, nest: &Nest, loc: Loc, sizes: &[Value], shared_bytes: Value, proved: usize) {
        let number = |value: Value| nest.func.int(value).map_or_else(|| "?".to_owned(), |it| it.to_string());
        let block = sizes[3..].iter().map(|&size| number(size)).collect::<Vec<_>>().join(" x ");
        let memory = (nest.func.int(shared_bytes) != Some(0)).then(|| match nest.func.int(shared_bytes) {
            Some(bytes) => format!("{bytes} bytes of shared memory"),
            None => "shared memory is sized at launch".to_owned(),
        });
        let checks = nest.checks().len();
        let checks = (checks > 0).then(|| format!("{proved} of {checks} checks are made once, at launch"));
        self.report(loc, format!("blocks of {block} threads"), memory.into_iter().chain(checks));
    }

    fn report(&mut self, loc: Loc, fate: String, details: impl IntoIterator<Item = String>) {
        self.grids.push(Entry::Line {
            subject: "grid",
            loc,
            fate,
            inside: details.into_iter().map(Entry::Detail).collect(),
        });
    }
}

/// The loads from arrays that the grid does not write, and a host condition that they are not ones it does.
fn constant_loads(nest: &mut Nest) -> (Vec<Value>, Value) {
    let origins = Origins::new(&nest.func, &nest.shape.cfg);
    let accesses = |is_wanted: fn(Op) -> bool| {
        let found = nest.instructions().filter(|it| is_wanted(nest.func[it.1].op));
        found.map(|(_, inst)| (inst, nest.func[inst].args[0])).collect::<Vec<_>>()
    };
    let stored = accesses(Op::is_store).into_iter().flat_map(|(_, array)| origins.of(array).iter().copied());
    let written: BTreeSet<_> = stored.filter(|&array| nest.is_invariant(array)).collect();
    let mut loads = accesses(|op| op == Op::Load);
    loads.retain(|&(_, array)| nest.is_invariant(array) && origins.of(array).iter().all(|it| !written.contains(it)));

    let mut b = nest.host();
    let mut apart = b.bool(true);
    for read in loads.iter().map(|it| it.1).collect::<BTreeSet<_>>() {
        for &other in &written {
            if b.func.ty(other) == b.func.ty(read) {
                let differs = b.compare(Cond::Ne, read, other);
                apart = b.and(apart, differs);
            }
        }
    }
    (loads.into_iter().map(|it| it.0).collect(), apart)
}
