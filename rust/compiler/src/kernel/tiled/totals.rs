//! The variables of an inner loop that threads can carry apart and combine afterwards, within a block or across many.
//!
//! A thread's **state** is that of [`State`]: each reduction's variables and, unless it folds, the number of the iteration
//! that last assigned them.

use cortado_ir::{Axis, BinaryOp, Builder, Cond, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::lanes::Lane;
use super::speculation::{Source, Speculation};
use super::{Chain, Code, Members, Space};
use crate::analysis::{Combine, Reduction};
use crate::edit::{Uses, only_if, repeat};
use crate::kernel::State;
use crate::kernel::reduce::NEVER;

#[derive(Clone, Copy)]
enum Word {
    /// The position of a variable in its chain, and whether its reduction folds.
    Variable(usize, bool),
    /// A condition in the space: the iteration has assigned the reduction's variables.
    Ordinal(Value),
}

#[derive(Clone)]
pub struct Totals {
    state: State,
    words: Vec<Word>,
    /// The host condition under which the ordinals can be kept.
    pub guard: Value,
}

impl Totals {
    /// None unless every variable of the chain is a reduction that may be regrouped.
    pub fn of(space: &mut Space, uses: &Uses, chain: &Chain) -> Option<Totals> {
        let id = chain.innermost();
        let reductions =
            space.nest.reductions(id, uses).ok().filter(|all| !all.iter().any(|it| it.is_ordered(&space.nest)))?;
        let (mut words, mut conditions) = (Vec::new(), Vec::new());
        for reduction in &reductions {
            let folds = matches!(reduction.combine, Combine::Fold(_));
            let position = |param: &Value| chain.variables.iter().position(|it| it == param);
            let positions: Vec<_> = reduction.params.iter().map(position).collect::<Option<_>>()?;
            words.extend(positions.iter().map(|&at| Word::Variable(at, folds)));
            if !folds {
                let assigns = assigns(space, chain, reduction, chain.nexts[positions[0]], &mut FxHashMap::default())?;
                conditions.push(assigns);
                words.push(Word::Ordinal(assigns));
            }
        }
        let mut speculated = space.slice(&conditions, id, |value| space.is_computed(value, id))?;
        speculated.retain(|&value| !space.is_computed(value, id));
        Some(Totals { state: State::new(&space.nest, &reductions), words, guard: space.can_load(&speculated) })
    }

    /// Whether the order of the iterations makes no difference at all.
    pub fn only_folds(&self) -> bool {
        self.words.iter().all(|it| matches!(it, Word::Variable(_, true)))
    }

    pub fn types(&self) -> Vec<Type> {
        self.state.types()
    }

    pub fn neutral(&self, b: &mut Builder) -> Vec<Value> {
        self.state.neutral(b)
    }

    pub fn combine(&self, b: &mut Builder, left: &[Value], right: &[Value]) -> Vec<Value> {
        self.state.combine(b, left, right)
    }

    /// The state with these variables, which no iteration has assigned.
    pub fn state(&self, b: &mut Builder, variables: &[Value]) -> Vec<Value> {
        let word = |word: &Word| match *word {
            Word::Variable(at, _) => variables[at],
            Word::Ordinal(_) => b.i64(NEVER),
        };
        self.words.iter().map(word).collect()
    }

    pub fn variables(&self, state: &[Value]) -> Vec<Value> {
        let mut variables: Vec<_> = self
            .words
            .iter()
            .zip(state)
            .filter_map(|(word, &value)| match *word {
                Word::Variable(at, _) => Some((at, value)),
                Word::Ordinal(_) => None,
            })
            .collect();
        variables.sort_unstable();
        variables.into_iter().map(|it| it.1).collect()
    }

    /// What a thread starts from, where the loop starts from `first`. A best value must beat the first, which may be NaN.
    pub fn start(&self, b: &mut Builder, first: &[Value]) -> Vec<Value> {
        let both = self.state(b, first).into_iter().zip(self.neutral(b));
        let choose = |(word, (first, neutral)): (&Word, _)| {
            if matches!(word, Word::Variable(_, true)) { neutral } else { first }
        };
        self.words.iter().zip(both).map(choose).collect()
    }

    /// The state after the iteration that a lane has just run, which has left `next` in the variables.
    pub fn advance(
        &self,
        b: &mut Builder,
        space: &Space,
        chain: &Chain,
        lane: &Lane,
        [state, next]: [&[Value]; 2],
    ) -> Vec<Value> {
        let word = |(word, &before): (&Word, &Value)| match *word {
            Word::Variable(at, _) => next[at],
            Word::Ordinal(assigns) => {
                let assigns = Speculation::after(space, chain.innermost(), lane).value(b, assigns);
                let number = space.number(b, &chain.in_order(), &lane.point);
                let ordinal = b.op(Op::ZeroExtend, Type::I64, &[number]);
                b.select(assigns, ordinal, before)
            }
        };
        self.words.iter().zip(state).map(word).collect()
    }

    /// The variables after the loop, from those before it and the combination of every thread's state.
    pub fn finish(&self, b: &mut Builder, first: &[Value], total: &[Value]) -> Vec<Value> {
        let before = self.state(b, first);
        self.variables(&self.combine(b, &before, total))
    }
}

/// A condition, in no block, that a value of a variable's chain is no longer what the iteration started with.
fn assigns(
    space: &mut Space,
    chain: &Chain,
    reduction: &Reduction,
    value: Value,
    known: &mut FxHashMap<Value, Value>,
) -> Option<Value> {
    let (inst, home) = (space.nest.func[value].clone(), space.nest.shape.homes[value]);
    let found = match space.source(value, chain.innermost()) {
        _ if let Some(&found) = known.get(&value) => found,
        _ if value == reduction.params[0] => space.nest.host().bool(false),
        Source::Merge(chosen) if reduction.chain.contains(&value) => assigns(space, chain, reduction, chosen, known)?,
        Source::Arithmetic if inst.op == Op::Select => {
            let [yes, no] = [1, 2].map(|at| assigns(space, chain, reduction, inst.args[at], known));
            let nowhere = space.nest.func.add_block();
            let select = Builder::at(&mut space.nest.func, nowhere).select(inst.args[0], yes?, no?);
            space.nest.func[nowhere].insts.iter().for_each(|&new| space.nest.shape.homes[new] = home);
            select
        }
        _ if reduction.chain.contains(&value) => return None,
        _ => space.nest.host().bool(true),
    };
    known.insert(value, found);
    Some(found)
}

/// Where the blocks that share a point leave their states. These are host values.
#[derive(Clone)]
pub struct Partials {
    /// An `I32`: how many blocks share each point.
    pub splits: Value,
    /// A scratch array for each word of the state, with a row of all the points for each split.
    pub arrays: Vec<Value>,
}

impl Partials {
    /// `points` and `splits` are `I64`.
    pub fn new(space: &mut Space, totals: &Totals, points: Value, splits: Value) -> Partials {
        let mut b = space.nest.host();
        let length = b.mul(points, splits);
        let [length, splits] = [length, splits].map(|it| b.convert(Type::I32, it));
        let arrays = totals.types().into_iter().filter_map(Type::storage).map(|elem| space.new_scratch(elem, length));
        Partials { splits, arrays: arrays.collect() }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.arrays.iter().copied().chain([self.splits])
    }

    fn index(b: &mut Builder, space: &Space, split: Value, point: Value) -> Value {
        let points = space.total(b, &space.axes);
        let row = b.mul(split, points);
        b.add(row, point)
    }

    /// Leaves the state of a lane's point, if it is enabled.
    pub fn store(&self, b: &mut Builder, space: &Space, lane: &Lane, split: Value, state: &[Value]) {
        only_if(b, lane.enabled, |b| {
            let point = space.number(b, &space.axes, &lane.point);
            let index = Partials::index(b, space, split, point);
            self.arrays.iter().zip(state).for_each(|(&array, &value)| b.store(array, index, value));
        });
    }
}

/// The kernel that combines the partial states of each point, and runs the code before and after its one loop.
pub struct Merge {
    pub members: Members,
    pub totals: Totals,
    pub partials: Partials,
}

impl Merge {
    /// The splits whose loads a thread has in flight.
    pub const TOGETHER: i32 = 8;
}

impl Code for Merge {
    fn build(&self, b: &mut Builder, space: &Space) {
        let Merge { members, totals, partials } = self;
        let (seat, block, zero) = (members.seat(b), b.op(Op::BlockIndex(Axis::X), Type::I32, &[]), b.i32(0));
        let ((mut lane, point), neutral) = (seat.lane(b, space, block), totals.neutral(b));
        let end = b.select(lane.enabled, partials.splits, zero);
        let range = [seat.member, end, b.binary_with(BinaryOp::Mul, seat.size, Merge::TOGETHER.into())];
        let state = repeat(b, range, &neutral, |b, first, state| {
            (0..Merge::TOGETHER).fold(state.to_vec(), |state, nth| {
                let distance = b.binary_with(BinaryOp::Mul, seat.size, nth.into());
                let split = b.add(first, distance);
                let exists = b.compare(Cond::Lt, split, end);
                let split = b.select(exists, split, first);
                let index = Partials::index(b, space, split, point);
                let load = |(&array, &neutral): (&Value, &Value)| {
                    let loaded = b.op(Op::LoadConstant, b.func.ty(neutral), &[array, index]);
                    b.select(exists, loaded, neutral)
                };
                let partial: Vec<_> = partials.arrays.iter().zip(&neutral).map(load).collect();
                totals.combine(b, &state, &partial)
            })
        });
        let (total, is_first) = (seat.reduce(b, totals, state), seat.is_first(b));
        let runs = b.and(is_first, lane.enabled);
        lane.enabled = b.bool(true);
        only_if(b, runs, |b| {
            space.run_body(b, &mut [lane], &space.body, |b, lanes, inner| {
                let first = space.states(b, lanes, inner.id, false);
                let last = totals.finish(b, &first, &total);
                space.leave(b, lanes, inner.id, &last);
            });
        });
    }
}
