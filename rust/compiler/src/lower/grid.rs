//! Replaces each `Grid.run` by a launch.
//!
//! The code of a thread is put inside loops over the blocks and their threads, so that range analysis can prove its
//! checks as it does a plain loop's. Nothing is asked about dependences: those are the author's affair.

use std::collections::BTreeSet;

use cortado_ir::{
    Axis, BinaryOp, Block, Builder, Cfg, Cond, Edge, Function, Geometry, GridOp, Kernel, Loc, Op, Origins,
};
use cortado_ir::{Refusal, Terminator, Type, Value};

use super::{Lowering, shared_sizes};
use crate::analysis::Nest;
use crate::edit::{ValueMap, block_ending, call, extract, instructions, reachable, repeat, substitute};
use crate::kernel::{Built, GridNest, PrivateArray, Promises, SharedLayout};
use crate::loops::Shape;
use crate::optimise::{Unrolling, copy_carried_arrays, flatten};
use crate::refusals;
use crate::simplify::simplify;

/// A tree reduction's rounds fit in this, and have subscripts that can be proved once they are written out.
const UNCOUNTED_INSTRUCTIONS: usize = 1000;
/// Where the block's size is not a constant, a kernel is assembled for the least of these that holds it. The
/// assembler then keeps to the registers that such a block leaves a thread.
const BLOCK_LIMITS: [i64; 3] = [256, 512, 1024];

impl Lowering {
    /// Comes before any other pass, since none knows that the code of a thread is not the host's.
    pub fn lower_grids(&mut self, host: &mut Function) -> Result<(), Refusal> {
        let order = Cfg::new(host).order;
        let starts: Vec<_> = instructions(host, &order).filter(|it| host[it.1].op == Op::Grid(GridOp::Begin)).collect();
        for (begin, marker) in starts {
            let (loc, edges) = (self.source.user_loc(host[marker].loc), host[begin].end.edges().to_vec());
            let (mut thread, mut inputs) = outline(host, begin, &edges[0], edges[1].block);
            prepare(&mut thread);
            let sizings = shared_sizes::take_out(&mut thread);
            let launcher = self.lower_grid(thread, loc).map_err(|refusal| {
                self.report.grid(loc, "refused", vec![refusal.problem.clone()]);
                Refusal { loc: self.source.user_loc(refusal.loc), ..refusal }
            })?;
            host[begin].insts.clear();
            let mut b = Builder::at(host, begin);
            for sizing in sizings {
                let size = call(&mut b, &sizing, &inputs).expect("a sizing returns");
                inputs.extend(size);
            }
            if call(&mut b, &launcher, &inputs).is_some() {
                b.jump(edges[1].block, &[]);
            }
        }
        Ok(())
    }

    /// A loop that launches a grid stays on the host, and so do the loops between it and the launch.
    pub(super) fn around_grids(&mut self, mut func: Function) -> Result<Function, Refusal> {
        let header = Shape::new(&mut func).loops.all().next().map(|it| it.header);
        self.lower_loops(&mut func, header).refusal.map_or(Ok(func), Err)
    }

    fn lower_grid(&mut self, mut func: Function, loc: Loc) -> Result<Function, Refusal> {
        check_operands(&func)?;
        let (sizes, registers) = wrap_in_loops(&mut func, loc)?;
        let mut nest = Nest::new(func, &mut self.source).map_err(|_| refusals::grid::never_ends(loc))?;
        let inward = std::iter::successors(Some(nest.root), |&id| nest.shape.loops[id].children.first().copied());
        let levels: Vec<_> = inward.zip(registers).collect();
        let shared = SharedLayout::new(&mut nest, levels[levels.len() - 1].0)?;
        let (private_arrays, fits) = PrivateArray::all(&mut nest)?;
        let (proved_checks, proved) = nest.provable_checks();
        let (constant_loads, apart) = constant_loads(&mut nest);
        let promised = nest.host().and(proved, apart);
        self.report_grid(&nest, loc, &sizes, shared.bytes, proved_checks.len());

        let mut grid = GridNest { nest, levels, block: [sizes[3], sizes[4], sizes[5]], shared, private_arrays };
        let promises = Promises { proved_checks: &proved_checks, constant_loads: &constant_loads };
        let start = grid.nest.func.add_block();
        let mut at = self.require(&mut grid.nest.func, start, &fits, None);
        let (mut ladder, always) = (Vec::new(), grid.nest.host().bool(true));
        for (kind, holds, promises) in [("grid", promised, Some(promises)), ("checked", always, None)] {
            if grid.nest.func.bits(holds) != Some(0) && ladder.last().is_none_or(|&(guard, _)| guard != always) {
                let name = self.kernel_name(&grid.nest, kind);
                let kernels = grid.build(promises, &name);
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
            self.launch_exactly(&mut grid, chosen, &built, &sizes)?;
            at = next;
        }
        grid.nest.host().jump(start, &[]);
        Ok(grid.nest.func)
    }

    /// Builds from `at` the launch, and returns.
    fn launch_exactly(
        &mut self,
        grid: &mut GridNest,
        mut at: Block,
        built: &Built,
        sizes: &[Value],
    ) -> Result<(), Refusal> {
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
            let kernel = Kernel { geometry, ..built.kernel.clone() };
            let built = Built { kernel, inputs: built.inputs.clone(), may_spin: built.may_spin };
            self.launch(&mut grid.nest, chosen, built, [x, y, z, grid.shared.bytes])?;
            at = next;
        }
        Ok(())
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
        self.report.grid(loc, &format!("blocks of {block} threads"), memory.into_iter().chain(checks).collect());
    }
}

/// The code of one thread as a function, and the host values that it takes.
fn outline(host: &mut Function, begin: Block, body: &Edge, after: Block) -> (Function, Vec<Value>) {
    let done = block_ending(host, Terminator::Return(Default::default()));
    host[begin].end = Terminator::Jump(body.clone());
    let mut region = reachable(host, begin, |block| block == after);
    for &block in &region {
        host[block].end.edges_mut().iter_mut().filter(|edge| edge.block == after).for_each(|edge| edge.block = done);
    }
    region.insert(done);
    let blocks: Vec<_> = Cfg::new(host).order.into_iter().filter(|block| region.contains(block)).collect();
    extract(host, &blocks, &[])
}

/// Writes out the loops that hide which array is which, or what a variable's range is.
fn prepare(thread: &mut Function) {
    simplify(thread);
    flatten(thread, Unrolling::OverArrays);
    copy_carried_arrays(thread);
    simplify(thread);
    flatten(thread, Unrolling::Uncounted { max_instructions: UNCOUNTED_INSTRUCTIONS });
}

/// Refuses an operation on memory that the hardware cannot apply it to.
fn check_operands(func: &Function) -> Result<(), Refusal> {
    let cfg = Cfg::new(func);
    let origins = Origins::new(func, &cfg);
    let is_all = |array: Value, op: Op| origins.of(array).iter().all(|&origin| func[origin].op == op);
    let is_shared = |array: Value| is_all(array, Op::Grid(GridOp::NewShared)) && !origins.of(array).is_empty();
    for inst in instructions(func, &cfg.order).map(|it| &func[it.1]) {
        if inst.op.is_for_the_runtime() {
            return Err(refusals::grid::library_call(inst.loc));
        }
        let Op::Grid(op) = inst.op else { continue };
        let refusal = match (op, &inst.args[..]) {
            (GridOp::Fetch(_), &[array, ..]) if origins.of(array).iter().any(|&it| func[it].op == Op::NewArray) => {
                refusals::grid::atomic_on_private
            }
            (_, &[tile, ..]) if (op.loads_matrices() || op == GridOp::Copy) && !is_shared(tile) => {
                refusals::grid::tile_not_shared
            }
            (GridOp::Copy, &[_, _, source, ..]) if !is_all(source, Op::Param) => refusals::grid::source_not_global,
            (GridOp::Copy | GridOp::AwaitCopies, &[.., count]) if func.int(count).is_none() => {
                refusals::grid::count_not_constant
            }
            _ => continue,
        };
        return Err(refusal(inst.loc));
    }
    Ok(())
}

/// Gives the numbers of blocks and of threads along each axis, and the register that each loop counts for.
fn wrap_in_loops(func: &mut Function, loc: Loc) -> Result<(Vec<Value>, Vec<Op>), Refusal> {
    let mut blocks = Cfg::new(func).order;
    let (body, done) = (func.add_block(), func.add_block());
    func[body].insts = std::mem::take(&mut func[Function::ENTRY].insts);
    func[body].end = std::mem::take(&mut func[Function::ENTRY].end);
    blocks[0] = body;
    let marker = func[body].insts.iter().position(|&inst| func[inst].op == Op::Grid(GridOp::Begin));
    let marker = func[body].insts.remove(marker.expect("a thread begins with its marker"));
    let sizes = func[marker].args.to_vec();

    let ends: Vec<_> = blocks.iter().copied().filter(|&block| func[block].end.edges().is_empty()).collect();
    if ends.is_empty() {
        return Err(refusals::grid::never_ends(loc));
    }
    for block in ends {
        let mut b = Builder::at(func, block);
        if let Terminator::Throw(site, details) = b.func[block].end {
            let never = b.bool(false);
            b.check(site, never, &details);
        }
        b.jump(done, &[]);
    }

    let registers = [Op::BlockIndex, Op::ThreadIndex].into_iter().flat_map(|op| Axis::ALL.iter().copied().map(op));
    let is_needed = |&(register, size): &(Op, Value)| register == Op::ThreadIndex(Axis::X) || func.int(size) != Some(1);
    let levels: Vec<_> = registers.zip(sizes.iter().copied()).filter(is_needed).collect();
    let mut counters = Vec::new();
    let mut b = Builder::at(func, Function::ENTRY);
    nest_loops(&mut b, &levels, &mut counters, [body, done], loc);
    b.finish(Terminator::Return(Default::default()));

    let zero = func.constant(Type::I32, 0);
    let counter = |(_, inst): (Block, Value)| {
        let level = levels.iter().position(|level| level.0 == func[inst].op);
        matches!(func[inst].op, Op::BlockIndex(_) | Op::ThreadIndex(_))
            .then(|| (inst, level.map_or(zero, |at| counters[at])))
    };
    let replaced: ValueMap = instructions(func, &blocks).filter_map(counter).collect();
    substitute(func, &blocks, &replaced);
    Ok((sizes, levels.into_iter().map(|level| level.0).collect()))
}

fn nest_loops(b: &mut Builder, levels: &[(Op, Value)], counters: &mut Vec<Value>, [body, done]: [Block; 2], loc: Loc) {
    let Some((&(_, size), inner)) = levels.split_first() else {
        b.jump(body, &[]);
        b.block = done;
        return;
    };
    let (before, range) = (b.block, [b.i32(0), size, b.i32(1)]);
    repeat(b, range, &[], |b, counter, _| {
        counters.push(counter);
        nest_loops(b, inner, counters, [body, done], loc);
        Vec::new()
    });
    let header = b.func[before].end.edges()[0].block;
    b.func[header].loc = loc;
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
