//! Cuts one iteration of a loop out as a function, which kernels and rewrites then call wherever they want it to run.

use cortado_ir::{Block, Builder, Cfg, Cond, Edge, Function, Op, Terminator, Type, Value, Values};

use crate::analysis::{Influence, Nest};
use crate::edit::{
    Uses, ValueMap, always_take, block_ending, block_like, block_taking, call, extract, instructions, keep, map_uses,
    only_if, reachable, remove, replace_with, split_block, substitute, when,
};
use crate::loops::{Counted, LoopId, Shape, inductions};
use crate::simplify::simplify;

/// A function that takes some values of the one that it was cut from, and then parameters of its own.
#[derive(Clone)]
pub struct Piece {
    pub func: Function,
    inputs: Vec<Value>,
}

impl Piece {
    /// Everything that `start` reaches, which takes that block's parameters. Loops that it does not need are left out.
    pub fn cut(mut func: Function, start: Block) -> Piece {
        let params = func[start].params.clone();
        let (nowhere, own) = block_like(&mut func, &params);
        func[Function::ENTRY] = Default::default();
        Builder::at(&mut func, Function::ENTRY).jump(start, &own);
        let region = Cfg::new(&func).order.split_off(1);
        let (mut func, mut inputs) = extract(&func, &region, &func[nowhere].params);
        inputs.drain(..own.len());
        func[Function::ENTRY].params.rotate_left(own.len());
        simplify(&mut func);
        while remove_dead_loop(&mut func) {
            simplify(&mut func);
        }
        Piece { func, inputs }
    }

    pub fn call(&self, b: &mut Builder, args: &[Value]) -> Vec<Value> {
        call(b, &self.func, &[&self.inputs, args].concat()).expect("a piece returns")
    }

    /// Its own parameters.
    pub fn params(&self) -> &[Value] {
        &self.func.params()[self.inputs.len()..]
    }

    pub fn instructions(&self) -> Vec<(Block, Value)> {
        instructions(&self.func, &Cfg::new(&self.func).order).collect()
    }

    /// Makes a load outside its array give zero, and such a store do nothing.
    pub fn skip_stray_accesses(&mut self) {
        let mut loaded = ValueMap::default();
        for (block, inst) in self.instructions().into_iter().rev() {
            let (op, ty) = (self.func[inst].op, self.func.ty(inst));
            if matches!(op, Op::Load | Op::Store) {
                replace_with(&mut self.func, block, inst, |b| {
                    let is_within = is_within(b, inst);
                    if op == Op::Store {
                        return only_if(b, is_within, |b| keep(b, inst));
                    }
                    let (zero, args) = (b.func.constant(ty, 0), b.func[inst].args.clone());
                    loaded.insert(inst, when(b, is_within, &[zero], |b| vec![b.load(args[0], args[1])])[0]);
                });
            }
        }
        let blocks: Vec<_> = self.func.blocks.keys().collect();
        substitute(&mut self.func, &blocks, &loaded);
    }

    /// Makes an access outside its array return at once, with some of its own parameters or else with zeros. Java has
    /// thrown by then, so this suits results that only later iterations use.
    pub fn return_at_stray_access(&mut self, params: Option<std::ops::Range<usize>>) {
        let mut ends = Cfg::new(&self.func).order.into_iter().map(|it| self.func[it].end.clone());
        let results = ends.rfind(|it| matches!(it, Terminator::Return(_))).expect("a piece returns");
        let zeros = results.operands().iter().map(|&it| self.func.constant(self.func.ty(it), 0)).collect();
        let results = params.map_or(zeros, |it| self.params()[it].into());
        let quit = Edge::new(block_ending(&mut self.func, Terminator::Return(results)), &[]);
        for (block, inst) in self.instructions().into_iter().rev() {
            if matches!(self.func[inst].op, Op::Load | Op::Store) {
                replace_with(&mut self.func, block, inst, |b| {
                    let is_within = is_within(b, inst);
                    b.continue_if(is_within, quit.clone());
                    keep(b, inst);
                });
            }
        }
    }
}

fn is_within(b: &mut Builder, access: Value) -> Value {
    let (array, index, zero) = (b.func[access].args[0], b.func[access].args[1], b.i32(0));
    let length = b.length(array);
    let length = b.max(length, zero);
    b.compare(Cond::LtUnsigned, index, length)
}

/// Skips one loop that has no effect and no result, and says whether it found one.
fn remove_dead_loop(func: &mut Function) -> bool {
    let shape = Shape::new(func);
    let uses = Uses::new(func, &shape.cfg);
    let skipping = shape.loops.all().find_map(|it| {
        let is_local = |value: Value| {
            !func[value].op.has_effect() && uses.of(value).iter().all(|user| it.blocks.contains(&user.0))
        };
        let exits: Vec<_> =
            shape.exits(func, it.id).into_iter().map(|(block, side)| &func[block].end.edges()[side]).collect();
        let exit = *exits.first().filter(|exit| exits.iter().all(|it| it == *exit))?;
        let is_dead = it.blocks.iter().flat_map(|&block| func[block].values()).all(is_local);
        (is_dead && exit.args.iter().all(|&arg| !shape.is_inside(it.id, arg)))
            .then(|| (shape.preheader(it.id), exit.clone()))
    });
    skipping.map(|(preheader, exit)| func[preheader].end = Terminator::Jump(exit)).is_some()
}

/// A copy of a function in which a counted loop, and perhaps some that are each alone in it, run one iteration each. Its
/// values and blocks keep their numbers, so it can be edited by what is known of the original.
pub struct Iteration {
    pub func: Function,
    /// Takes the `I64` number of the iteration for each of the loops, and then the variables.
    start: Block,
    /// Takes their next values.
    end: Block,
    levels: usize,
}

impl Iteration {
    /// It never leaves early.
    pub fn new(original: &Function, shape: &Shape, levels: &[LoopId]) -> Iteration {
        Iteration::within(original.clone(), original, shape, levels)
    }

    /// `func` is a copy of the original that has only been added to.
    pub fn within(mut func: Function, original: &Function, shape: &Shape, levels: &[LoopId]) -> Iteration {
        let root = levels[0];
        let ((start, numbers), end) = (block_taking(&mut func, vec![Type::I64; levels.len()]), func.add_block());
        let (known, mut args, mut nexts) = (inductions(original, shape, root), Vec::new(), Vec::new());
        for [param, _, next] in shape.carried(original, root) {
            args.push(match known.iter().find(|it| it.param == param) {
                Some(induction) => induction.after(&mut Builder::at(&mut func, start), numbers[0]),
                None => {
                    nexts.push(next);
                    func.add_param(end, original.ty(param));
                    func.add_param(start, original.ty(param))
                }
            });
        }
        Builder::at(&mut func, start).jump(shape.header(root), &args);
        Builder::at(&mut func, shape.latch(root)).jump(end, &nexts);
        shape.exits(original, root).into_iter().for_each(|(block, side)| always_take(&mut func, block, 1 - side));
        levels[1..]
            .iter()
            .zip(&numbers[1..])
            .for_each(|(&id, &number)| run_once(&mut func, original, shape, id, number));
        Iteration { func, start, end, levels: levels.len() }
    }

    pub fn of(nest: &Nest, levels: &[LoopId]) -> Iteration {
        Iteration::new(&nest.func, &nest.shape, levels)
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::from_iter(reachable(&self.func, self.start, |_| false));
        blocks.sort_unstable();
        blocks
    }

    pub fn without(mut self, insts: impl IntoIterator<Item = Value>) -> Iteration {
        let blocks = self.blocks();
        remove(&mut self.func, &blocks, insts);
        self
    }

    /// With no checks, and no stores but the private ones that the `unknown` does not reach.
    pub fn quiet(self, nest: &Nest, unknown: &Influence) -> Iteration {
        let accesses = nest.accesses();
        let stores = accesses.iter().filter(|it| it.writes() && (!it.shared.is_empty() || unknown.reaches(it.inst)));
        self.without(stores.map(|it| it.inst).chain(nest.checks().into_iter().map(|it| it.1)))
    }

    /// Makes some values further parameters, in place of what computes them.
    pub fn taking(mut self, given: &[Value]) -> Iteration {
        let own = given.iter().map(|&it| (it, self.func.add_param(self.start, self.func.ty(it)))).collect();
        let blocks = self.blocks();
        substitute(&mut self.func, &blocks, &own);
        self
    }

    /// Has `report` run where a check fails, with its site and details. The variables then stay as they were.
    pub fn reporting(mut self, report: impl FnOnce(&mut Builder, &[Value])) -> Iteration {
        let (blocks, params) = (self.blocks(), self.func[self.start].params.clone());
        let variables = &params[self.levels..][..self.func[self.end].params.len()];
        branch_on_checks(&mut self.func, &blocks, |b, fields| {
            report(b, fields);
            b.jump(self.end, variables);
        });
        self
    }

    /// The variables when it ends.
    pub fn nexts(&self) -> Vec<Value> {
        self.func[self.end].params.clone()
    }

    pub fn returning(mut self, results: &[Value]) -> Piece {
        self.func[self.end].end = Terminator::Return(results.into());
        Piece::cut(self.func, self.start)
    }

    /// It returns the variables.
    pub fn finish(self) -> Piece {
        let nexts = self.nexts();
        self.returning(&nexts)
    }

    /// It only makes some [`Nest::preloads`] of a loop, whether or not it would have come to them, and returns those.
    pub fn preloading(mut self, nest: &Nest, id: LoopId, loads: &[Value], is_safe: bool) -> Piece {
        fn hoist(func: &mut Function, nest: &Nest, id: LoopId, value: Value) {
            let (header, home) = (nest.shape.header(id), nest.shape.homes[value]);
            if nest.is_in_body(id, home) && !func[header].insts.contains(&value) {
                nest.func[value].args.iter().for_each(|&arg| hoist(func, nest, id, arg));
                func[header].insts.push(value);
            }
        }
        let header = nest.shape.header(id);
        loads.iter().for_each(|&load| hoist(&mut self.func, nest, id, load));
        self.func[header].end = Terminator::Return(loads.into());
        let effects = nest.instructions().map(|it| it.1).filter(|&it| nest.func[it].op.has_effect());
        let Iteration { func, start, .. } = self.without(effects);
        let mut piece = Piece::cut(func, start);
        if !is_safe || loads.iter().any(|&it| !nest.always_runs(id, nest.shape.homes[it])) {
            piece.skip_stray_accesses();
        }
        piece
    }
}

/// Has an inner loop start at the iteration of this number, and end after it.
fn run_once(func: &mut Function, original: &Function, shape: &Shape, id: LoopId, number: Value) {
    let (header, preheader, latch) = (shape.header(id), shape.preheader(id), shape.latch(id));
    let [(_, leave)] = shape.exits(original, id)[..] else { unreachable!("the loop is simple") };
    for induction in inductions(original, shape, id) {
        let at = original[header].params.iter().position(|&it| it == induction.param).expect("the header has it");
        func[preheader].end.edges_mut()[0].args[at] = induction.after(&mut Builder::at(func, preheader), number);
    }
    let passed: ValueMap = func[header].params.iter().copied().zip(func[latch].end.edges()[0].args.clone()).collect();
    func[latch].end = Terminator::Jump(func[header].end.edges()[leave].clone());
    always_take(func, header, 1 - leave);
    let onward = |it: Value| passed.get(&it).copied().unwrap_or(it);
    func[latch].end.map_uses(onward);
    let after = reachable(func, func[latch].end.edges()[0].block, |_| false);
    after.into_iter().for_each(|block| map_uses(func, block, onward));
}

/// Turns each check of some blocks into a branch. `fail` ends the block that is reached where one does not hold, and is
/// given its site and its details.
pub fn branch_on_checks(func: &mut Function, blocks: &[Block], fail: impl FnOnce(&mut Builder, &[Value])) {
    let is_check = |func: &Function, inst: Value| matches!(func[inst].op, Op::Check(_));
    if instructions(func, blocks).all(|it| !is_check(func, it.1)) {
        return;
    }
    let (failed, fields) = block_taking(func, vec![Type::I32; fault_fields(func)]);
    for &block in blocks {
        while let Some(at) = func[block].insts.iter().rposition(|&inst| is_check(func, inst)) {
            let passed = split_block(func, block, at + 1);
            let check = func[block].insts.remove(at);
            let (holds, fields) = check_fields(func, check, fields.len());
            Builder::at(func, block).branch(holds, Edge::new(passed, &[]), Edge::new(failed, &fields));
        }
    }
    fail(&mut Builder::at(func, failed), &fields);
}

/// How many values describe any fault of a function: the site, and the most details that a check has.
pub fn fault_fields(func: &Function) -> usize {
    func.values.values().filter(|inst| matches!(inst.op, Op::Check(_))).map(|inst| inst.args.len()).fold(3, usize::max)
}

/// Its condition, and then its site and its details, with zeros to make `count` in all.
pub fn check_fields(func: &mut Function, check: Value, count: usize) -> (Value, Values) {
    let (Op::Check(site), mut fields) = (func[check].op, func[check].args.clone()) else {
        unreachable!("{check} is a check")
    };
    let holds = std::mem::replace(&mut fields[0], func.constant(Type::I32, site.as_u32().into()));
    fields.resize(count, func.constant(Type::I32, 0));
    (holds, fields)
}

/// Puts in the place of a simple loop what `build` makes of its test, its `I64` count and its variables' first values. That
/// gives their last.
pub fn replace_loop(
    func: &mut Function,
    shape: &Shape,
    id: LoopId,
    build: impl FnOnce(&mut Builder, Counted, Value, &[Value]) -> Vec<Value>,
) {
    let header = shape.header(id);
    let (counted, known) =
        (Counted::at(func, shape, id, header).expect("the loop is counted"), inductions(func, shape, id));
    let (carried, mut b) = (shape.carried(func, id), Builder::at(func, shape.preheader(id)));
    let firsts: Vec<_> =
        carried.iter().filter(|it| known.iter().all(|own| own.param != it[0])).map(|it| it[1]).collect();
    let count = counted.trip(&mut b).count;
    let mut lasts = build(&mut b, counted, count, &firsts).into_iter();
    let last = |&[param, ..]: &[Value; 3]| match known.iter().find(|it| it.param == param) {
        Some(induction) => induction.after(&mut b, count),
        None => lasts.next().expect("each variable has a last value"),
    };
    let args: Vec<_> = carried.iter().map(last).collect();
    b.jump(header, &args);
    always_take(func, header, counted.leave());
}
