//! Makes a function of each part of a wavefront's row, which runs one point or as much of it as is due.

use cortado_ir::{BinaryOp, Block, Builder, Cfg, Cond, Edge, Function, Op, Terminator, Type, Value, Values};

use super::{Early, Inputs, Lag, Part, Rows};
use crate::analysis::{Nest, Var};
use crate::edit::{
    ValueMap, always_take, block_like, block_taking, edges_into, load_if_present, only_if, promote, substitute,
};
use crate::kernel::script::{Expr, Script};
use crate::kernel::whole::Noted;
use crate::kernel::{Whole, from_word, to_word};
use crate::loops::{Counted, Induction, LoopId, inductions};
use crate::piece::{Piece, branch_on_checks};

/// A piece takes the row, the column, and by how many diagonals the wavefront is short of the point.
const PLACE: usize = 3;

pub(super) struct Points<'a> {
    pub whole: &'a Whole,
    pub rows: &'a Rows,
    pub inputs: &'a Inputs<'a>,
    pub noted: Noted,
    /// The variable that holds the point's rank in Java's order.
    pub ordinal: Value,
}

/// Computes the nest's values at one point.
struct Place<'a> {
    points: &'a Points<'a>,
    row: Value,
    /// The loop that it is in, and the `I64` number of its iteration.
    within: Option<(LoopId, Value)>,
    known: ValueMap,
}

impl Place<'_> {
    fn value(&mut self, b: &mut Builder, value: Value) -> Value {
        let (nest, rows) = (&*self.points.whole.nest, self.points.rows);
        if let Some(known) = self.known.get(&value).copied().or(nest.is_invariant(value).then_some(value)) {
            return known;
        }
        let (inst, id) =
            (&nest.func[value], nest.shape.loops.innermost(nest.shape.homes[value]).expect("it is in the nest"));
        let operands =
            rows.operands(nest, value).map(|all| all.into_iter().map(|it| self.value(b, it)).collect::<Values>());
        let built = match (operands, inst.op) {
            (None, _) => {
                let index = self.slot(b, value);
                let word = b.load(self.points.inputs.state, index);
                from_word(b, inst.ty, word)
            }
            (Some(operands), Op::Param) => {
                let number = match self.within {
                    _ if id == nest.root => self.row,
                    Some((own, number)) if own == id => number,
                    _ => self.count(b, id),
                };
                Induction { param: value, start: operands[0], step: operands[1] }.after(b, number)
            }
            (Some(operands), Op::Load) => load_if_present(b, operands[0], operands[1]).0,
            (Some(operands), op) => {
                Builder { func: b.func, block: b.block, loc: inst.loc, math: inst.math }.op(op, inst.ty, &operands)
            }
        };
        self.known.insert(value, built);
        built
    }

    fn count(&mut self, b: &mut Builder, id: LoopId) -> Value {
        let mut counted = self.points.whole.nest.counted[&id];
        [&mut counted.low, &mut counted.high].into_iter().for_each(|side| side.start = self.value(b, side.start));
        counted.trip(b).count
    }

    /// A loop's first column, and the one after its last.
    fn ends(&mut self, b: &mut Builder, id: LoopId) -> [Value; 2] {
        let (start, count) = (self.value(b, self.points.whole.nest.counted[&id].variable().start), self.count(b, id));
        let (first, count) =
            (b.binary_with(BinaryOp::Mul, start, self.points.rows.direction.into()), b.convert(Type::I32, count));
        [first, b.add(first, count)]
    }

    fn slot(&self, b: &mut Builder, value: Value) -> Value {
        let at = self.points.rows.state.iter().position(|&it| it == value).expect("it is part of the state");
        let before = b.binary_with(BinaryOp::Mul, self.points.inputs.rows, at as i64);
        b.add(before, self.row)
    }

    fn pass_on(&self, b: &mut Builder, original: Value, value: Value) {
        let (index, word) = (self.slot(b, original), to_word(b, value));
        b.store(self.points.inputs.state, index, word);
    }
}

impl<'a> Points<'a> {
    fn nest(&self) -> &Nest {
        &self.whole.nest
    }

    /// For each part, its first column in a row and the one after its last.
    pub fn ranges<'s>(&self, row: Expr<'s>) -> Vec<[Expr<'s>; 2]> {
        let (s, mut place) =
            (row.script(), Place { points: self, row: row.value(), within: None, known: ValueMap::default() });
        let range = |part: &Part| match part.beside.map(|id| s.build(|b| place.ends(b, id)).map(|it| s.wrap(it))) {
            Some(ends) if part.id.is_some() => ends,
            Some([first, _]) if part.is_first => [first - 1, first],
            Some([_, end]) => [end, end + 1],
            None => [s.int(0), s.int(1)],
        };
        self.rows.parts.iter().map(range).collect()
    }

    /// What a piece is given at its first call. It returns the same for the next.
    pub fn unbegun<'s>(&self, s: &'s Script, piece: &Piece) -> Vec<Expr<'s>> {
        piece.params()[PLACE..].iter().map(|&it| s.constant(piece.func.ty(it), 0)).collect()
    }

    pub fn pieces(&self, b: &Builder) -> Vec<Piece> {
        let mut bases = self.inputs.bases;
        let piece = |part: &Part| {
            let own =
                bases.split_off(..part.early.as_ref().map_or(0, |it| it.lags.len())).expect("each lag has a base");
            self.piece(b.func.clone(), part, own)
        };
        self.rows.parts.iter().map(piece).collect()
    }

    fn piece(&self, mut func: Function, part: &Part, bases: &[Value]) -> Piece {
        let (nest, (start, params)) = (self.nest(), block_taking(&mut func, [Type::I32; PLACE]));
        let (mut b, mut place) = (
            Builder::at(&mut func, start),
            Place { points: self, row: params[0], within: None, known: ValueMap::default() },
        );
        if let Some(id) = part.id {
            let first = place.ends(&mut b, id)[0];
            place.within = Some((id, b.sub(params[1], first)));
        }
        let entering = part.id.map_or(&part.entry.args[..], |id| &nest.func[nest.shape.header(id)].params);
        let args: Vec<_> = entering.iter().map(|&it| place.value(&mut b, it)).collect();
        let inputs: ValueMap =
            part.inputs(nest, &part.blocks).into_iter().map(|it| (it, place.value(&mut b, it))).collect();
        let element = part.held.first().map(|it| [0, 1].map(|at| place.value(&mut b, nest.func[it.inst].args[at])));
        let initial = element.map(|[array, index]| load_if_present(&mut b, array, index).0);
        let limit = part.early.as_ref().map(|early| self.limit(&mut b, &mut place, early, bases, params[2]));
        b.jump(part.entry.block, &args);
        let end = self.close(&mut func, part, &place);
        substitute(&mut func, &part.blocks, &inputs);
        func[Function::ENTRY].end = Terminator::Jump(Edge::new(start, &[]));
        let cfg = Cfg::new(&func);
        let region: Vec<_> = cfg.order.iter().copied().filter(|it| part.blocks.contains(it) || *it == end).collect();
        if let Some(([array, index], initial)) = element.zip(initial) {
            let last =
                promote(&mut func, &cfg, &region, &part.held.iter().map(|it| it.inst).collect::<Vec<_>>(), initial)
                    [&end];
            let mut b = Builder::at(&mut func, end);
            let [old, new] = [initial, last].map(|it| to_word(&mut b, it));
            let is_sure = part.held.iter().any(|it| it.writes() && part.always_runs(nest, it.block));
            let is_stored = if is_sure { b.bool(true) } else { b.compare(Cond::Ne, old, new) };
            crate::edit::before_end(&mut b, |b| only_if(b, is_stored, |b| b.store(array, index, last)));
        }
        let saved = part
            .early
            .as_ref()
            .zip(limit)
            .map_or_else(Vec::new, |(early, limit)| self.interrupt(&mut func, early.id, start, [limit, params[2]]));
        self.whole.prepare(&mut func);
        let blocks = Cfg::new(&func).order;
        branch_on_checks(&mut func, &blocks, |b, fields| {
            Script::within(b, |s| self.noted.note(s.wrap(self.ordinal).as_variable().get(), fields));
            b.finish(Terminator::Return(Values::new()));
        });
        for block in Cfg::new(&func)
            .order
            .into_iter()
            .filter(|&it| func[it].end == Terminator::Return(Values::new()))
            .collect::<Vec<_>>()
        {
            func[block].end = Terminator::Return(saved[..].into());
        }
        let mut piece = Piece::cut(func, start);
        // A check that an earlier point of the row has failed may be all that keeps an access within its array.
        self.whole.has_checks_in(nest.root).then(|| piece.skip_stray_accesses());
        piece
    }

    /// Has a part end in a block that passes on its state and returns, and gives that.
    fn close(&self, func: &mut Function, part: &Part, place: &Place) -> Block {
        let (nest, is_last) = (self.nest(), part.stop == self.nest().shape.header(self.nest().root));
        let passed = if is_last { &[][..] } else { &nest.func[part.stop].params };
        let (end, values) = block_like(func, passed);
        for &block in &part.blocks {
            edges_into(func, block, part.stop).for_each(|edge| *edge = Edge::new(end, &edge.args[..values.len()]));
        }
        part.id.into_iter().for_each(|id| always_take(func, part.stop, nest.counted[&id].stay));
        let mut b = Builder::at(func, end);
        let own = self
            .rows
            .state
            .iter()
            .filter(|&&it| part.id.is_none() && part.blocks.contains(&nest.shape.homes[it]))
            .map(|&it| (it, it));
        for (original, value) in
            passed.iter().copied().zip(values).filter(|it| self.rows.state.contains(&it.0)).chain(own)
        {
            place.pass_on(&mut b, original, value);
        }
        b.finish(Terminator::Return(Values::new()));
        end
    }

    /// How many iterations of an early loop need only what the wavefront has passed, when that is so far `behind`.
    fn limit(&self, b: &mut Builder, place: &mut Place, early: &Early, bases: &[Value], behind: Value) -> Value {
        let nest = self.nest();
        early.lags.iter().zip(bases).fold(b.i32(i32::MAX), |limit, (Lag { terms, falls, .. }, &base)| {
            let room = terms.iter().fold(b.sub(base, behind), |sum, &(var, factor)| {
                let value = match var {
                    Var::Counter(id) if id == nest.root => place.row,
                    Var::Counter(id) => place.within.filter(|it| it.0 == id).map_or(b.i32(0), |it| it.1),
                    Var::Value(_) if var == nest.identity(early.id) => {
                        place.value(b, nest.counted[&early.id].variable().start)
                    }
                    Var::Value(value) => place.value(b, value),
                };
                let term = b.binary_with(BinaryOp::Mul, value, factor.into());
                b.add(sum, term)
            });
            let zero = b.i32(0);
            let is_ready = b.compare(Cond::Lt, zero, room);
            if *falls { b.min(limit, room) } else { b.select(is_ready, limit, zero) }
        })
    }

    /// Has an early loop go on from where it had got to, and return at its limit unless the point is due. Gives the further
    /// parameters of `start` that hold its state.
    fn interrupt(&self, func: &mut Function, id: LoopId, start: Block, [limit, behind]: [Value; 2]) -> Vec<Value> {
        let (nest, header) = (self.nest(), self.nest().shape.header(id));
        let (preheader, known) = (nest.shape.preheader(id), inductions(&nest.func, &nest.shape, id));
        let (params, firsts) = (func[header].params.clone(), func[preheader].end.edges()[0].args.clone());
        let shape = crate::loops::Shape::new(func);
        let counted = Counted::at(func, &shape, shape.loops.innermost(header).expect("it heads a loop"), header)
            .expect("it is counted");
        let (mut saved, mut reached) = (vec![func.add_param(start, Type::I32)], Vec::new());
        let mut b = Builder::at(func, preheader);
        let (done, is_due, count) = (saved[0], b.compare_with(Cond::Eq, behind, 0), counted.trip(&mut b).count);
        let (count, is_new) = (b.convert(Type::I32, count), b.compare_with(Cond::Eq, done, 0));
        let fewer = b.min(count, limit);
        let end = b.select(is_due, count, fewer);
        for (at, (&param, &first)) in params.iter().zip(&firsts).enumerate() {
            b.func[preheader].end.edges_mut()[0].args[at] = if known.iter().any(|it| it.param == param) {
                let step = b.func[b.func[nest.shape.latch(id)].end.edges()[0].args[at]].args[1];
                Induction { param, start: first, step }.after(&mut b, done)
            } else {
                saved.push(b.func.add_param(start, b.func.ty(param)));
                reached.push(param);
                b.select(is_new, first, saved[saved.len() - 1])
            };
        }
        let counter = nest.shape.carry(func, id, done, |b, it| b.binary_with(BinaryOp::Add, it, 1));
        let edges = func[header].end.edges().to_vec();
        let pausing =
            crate::edit::block_ending(func, Terminator::Return([counter].into_iter().chain(reached).collect()));
        let ending = crate::edit::block_ending(
            func,
            Terminator::Branch(is_due, [edges[counted.leave()].clone(), Edge::new(pausing, &[])]),
        );
        let mut b = Builder::at(func, header);
        let more = b.compare(Cond::Lt, counter, end);
        b.branch(more, edges[counted.stay].clone(), Edge::new(ending, &[]));
        saved
    }
}
