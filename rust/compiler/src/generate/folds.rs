//! Host code that applies terms to a variable in Java's order, by the kernels of [`crate::kernel::ordered`].

use std::sync::Arc;

use cortado_ir::{BinaryOp, Block, Builder, Cond, Function, Op, Type, Value};
use cortado_plan::Access;
use cortado_plan::cost::{Alternative, Choice, Count};

use super::parallel::Launching;
use super::scripts::{READ, Scripted, UPDATE, WRITE, new_array, scratch};
use super::{Generator, Owner, continue_if_chosen};
use crate::analysis::Nest;
use crate::classify::{Ordered, Step, Subject};
use crate::edit::for_each;
use crate::kernel::ordered::Term;
use crate::kernel::ordered::block::Folder;
use crate::kernel::ordered::device::{SPAN, STATE_NOTES, STRIDE, TILE_NOTES, Tiles};
use crate::kernel::pieces::divide_up;
use crate::kernel::script::{Expr, twin};
use crate::kernel::term_function;
use crate::schedule::{Folding, MAX_DIRECT_TERMS};

/// A float total of more terms than each of these gets one more chance to be predicted afresh.
const FURTHER_ROUNDS: [i64; 2] = [1 << 21, 1 << 24];

/// An ordered total that the root carries, and its host values.
pub struct Variable {
    pub param: Value,
    first: Value,
    /// An array of one element that is only ever written, so that it can lie in the host's memory.
    pub result: Value,
    /// Another, which takes the total from one strip of the loop to the next.
    pub carried: Value,
}

/// Where some of a loop's iterations lie among the rest, as `Bool`s.
#[derive(Clone, Copy)]
pub struct Strip {
    pub is_first: Value,
    pub is_last: Value,
}

/// How a kernel gets a term by its position, from some host values.
#[derive(Clone)]
pub enum Source {
    /// From the one array.
    Recorded,
    /// From the one array, which holds them as they are.
    Plain,
    /// By a [`term_function`], of which the last value is the number of the first term's iteration.
    Computed(Arc<Function>),
}

/// What the kernels of one fold are made from.
struct Fold {
    owner: Owner,
    step: Step,
    source: Source,
    /// The number of terms, and then the source's inputs.
    terms: Vec<(Value, Access)>,
    /// For [`starting_total`] and for [`publish`].
    start: [(Value, Access); 2],
    end: [(Value, Access); 2],
    /// For [`Tiles::starts`].
    starts: Option<Value>,
}

impl Source {
    fn term<'s>(&self, step: Step, inputs: &[Expr<'s>], position: Expr<'s>) -> Term<'s> {
        let (s, (last, others)) = (position.script(), inputs.split_last().expect("there are inputs"));
        match self {
            Source::Recorded => step.recorded(s, *last, position),
            Source::Plain => vec![last.at(position)],
            Source::Computed(function) => s.call(function, &[others, &[*last + position.to(Type::I64)]].concat()),
        }
    }
}

impl Variable {
    pub fn new(nest: &mut Nest, param: Value) -> Variable {
        let carried = nest.shape.carried(&nest.func, nest.root).into_iter().find(|it| it[0] == param);
        let (first, mut b) = (carried.expect("the root carries it")[1], nest.host());
        let (one, ty) = (b.i32(1), b.func.ty(param));
        let [result, carried] = [(); 2].map(|()| new_array(&mut b, ty, one));
        Variable { param, first, result, carried }
    }

    /// Its value after `count` iterations have been launched.
    pub fn last(&self, b: &mut Builder, count: Value) -> Value {
        let (zero, is_empty) = (b.i32(0), b.compare_with(Cond::Eq, count, 0));
        let reached = b.op(Op::LoadConstant, b.func.ty(self.first), &[self.result, zero]);
        b.select(is_empty, self.first, reached)
    }
}

impl Generator {
    /// For a loop that only gives terms. Builds from `at`, and gives the block in which to go on.
    pub(super) fn fold_directly(
        &mut self,
        nest: &mut Nest,
        at: Block,
        totals: &[Ordered],
        launching: &Launching,
    ) -> Block {
        let functions: Vec<_> = totals.iter().map(|total| term_function(nest, total)).collect();
        let (count, mut b) = (launching.spec.levels[0].count, Builder::at(&mut nest.func, at));
        let range = [b.i64(0), count, b.i64(MAX_DIRECT_TERMS)];
        for_each(&mut b, range, |b, start| {
            let left = b.sub(count, start);
            let (length, is_last) = (b.min(left, range[2]), b.compare(Cond::Le, left, range[2]));
            let (length, strip) =
                (b.convert(Type::I32, length), Strip { is_first: b.compare_with(Cond::Eq, start, 0), is_last });
            for (total, (function, inputs)) in totals.iter().zip(functions) {
                let (source, inputs) = (Source::Computed(Arc::new(function)), [inputs, vec![start]].concat());
                self.fold(b, launching, total, strip, length, (source, &inputs));
            }
        });
        b.block
    }

    /// Applies `count` terms, an `I32` that is not zero.
    pub(super) fn fold(
        &mut self,
        b: &mut Builder,
        launching: &Launching,
        total: &Ordered,
        strip: Strip,
        count: Value,
        (source, inputs): (Source, &[Value]),
    ) {
        let variable = launching.variables.iter().find(|it| total.subject == Subject::Variable(it.param));
        let (step, variable, ways) =
            (total.step, variable.expect("each total has its variable"), Folding::all(total.step));
        let null = b.func.constant(b.func.ty(variable.carried), 0);
        let [before, after] = [strip.is_first, strip.is_last].map(|is_end| b.select(is_end, null, variable.carried));
        let fold = Fold {
            owner: launching.owner,
            step,
            source,
            terms: [count].iter().chain(inputs).map(|&it| (it, READ)).collect(),
            start: [(variable.first, READ), (before, READ)],
            end: [(after, WRITE), (variable.result, WRITE)],
            starts: None,
        };

        let (tile, size, always) = (b.i32(step.tile()), b.convert(Type::I64, count), b.bool(true));
        let has_a_tile = b.compare(Cond::Le, tile, count);
        let legal: Vec<_> = ways.iter().map(|&it| if it == Folding::ByDevice { has_a_tile } else { always }).collect();
        let alternatives = ways
            .iter()
            .map(|it| Alternative { label: it.label().to_owned(), cost: it.cost(step, &Count::default()) })
            .collect();
        let (mask, done) =
            (self.choose(b, Choice::new(fold.owner.loc, alternatives, None), &legal, &[size]), b.func.add_block());
        for (number, &way) in ways.iter().enumerate() {
            let next = b.func.add_block();
            if number + 1 < ways.len() {
                continue_if_chosen(b, mask, number, next);
            }
            match way {
                Folding::ByDevice => self.fold_by_device(b, &fold),
                _ => self.fold_by_block(b, &fold, way == Folding::ByBlock),
            }
            b.jump(done, &[]);
            b.block = next;
        }
        b.block = done;
    }

    /// Leaves in `starts` the total at the start of each tile of an array of terms, which has more than one tile.
    pub(super) fn note_starts(&mut self, b: &mut Builder, owner: Owner, step: Step, terms: Value, starts: Value) {
        let (nothing, null, one) =
            (b.func.constant(step.term, step.identity()[0]), b.func.constant(b.func.ty(terms), 0), b.i32(1));
        let (terms, end) =
            (vec![(b.length(terms), READ), (terms, READ)], [(null, WRITE), (scratch(b, step.total, one), WRITE)]);
        let start = [(nothing, READ), (null, READ)];
        self.fold_by_device(b, &Fold { owner, step, source: Source::Plain, terms, start, end, starts: Some(starts) });
    }

    fn fold_by_block(&mut self, b: &mut Builder, fold: &Fold, summarises: bool) {
        let (step, source, name) = (fold.step, fold.source.clone(), if summarises { "fold" } else { "in_order" });
        let args = [&fold.start[..], &fold.terms, &fold.end].concat();
        let launch = Scripted { name, blocks: b.i32(1), resident: 1, shared_bytes: step.shared_bytes(), args };
        self.run(b, fold.owner, launch, move |s, args| {
            let [first, before, count, inputs @ .., after, result] = args else { unreachable!("as they were passed") };
            let total = s.var(starting_total(*first, *before));
            Folder::new(s, step, summarises).fold(total, *count, &|at| source.term(step, inputs, at));
            publish(total.get(), *after, *result);
        });
    }

    fn fold_by_device(&mut self, b: &mut Builder, fold: &Fold) {
        let (step, count) = (fold.step, fold.terms[0].0);
        let tiles = b.binary_with(BinaryOp::DivUnsigned, count, step.tile().into());
        let (spans, slots) = (divide_up(b, tiles, SPAN), b.binary_with(BinaryOp::Add, tiles, STRIDE.into()));
        let of_tiles = b.binary_with(BinaryOp::Mul, slots, TILE_NOTES.into());
        let notes = b.add(of_tiles, spans);
        let lengths = [
            b.binary_with(BinaryOp::Add, notes, STATE_NOTES.into()),
            b.binary_with(BinaryOp::Mul, slots, (4 * step.binades()).into()),
        ];
        let (notes, summaries) = (scratch(b, Type::F64, lengths[0]), scratch(b, twin(step.total), lengths[1]));

        let arrays = |access: [Access; 2]| [(notes, access[0]), (summaries, access[1])];
        let args = [&arrays([WRITE, Access::default()])[..], &fold.start].concat();
        let estimate = Scripted { name: "estimate", blocks: spans, resident: 4, shared_bytes: 128, args };
        self.run_on_tiles(b, fold, estimate, |tiles, own| tiles.estimate(starting_total(own[0], own[1])));

        let rounds = FURTHER_ROUNDS.iter().filter(|_| step.total == Type::F32).fold(b.i32(1), |rounds, &least| {
            let (is_short, more) = (b.compare_with(Cond::Le, count, least), b.binary_with(BinaryOp::Add, rounds, 1));
            b.select(is_short, rounds, more)
        });
        let range = [b.i32(0), rounds, b.i32(1)];
        for_each(b, range, |b, round| {
            let (shared_bytes, args) = (step.shared_bytes(), arrays([UPDATE, WRITE]).into());
            let summarise = Scripted { name: "summarise", blocks: spans, resident: 4, shared_bytes, args };
            self.run_on_tiles(b, fold, summarise, |tiles, _| tiles.summarise());
            let args = [&arrays([UPDATE, READ])[..], &fold.end, &[(b.sub(rounds, round), READ)]].concat();
            let walk = Scripted { name: "walk", blocks: b.i32(1), resident: 1, shared_bytes, args };
            self.run_on_tiles(b, fold, walk, |tiles, own| publish(tiles.walk(own[2].gt(1)), own[0], own[1]));
        });
    }

    /// The launch's arguments are the notes, the summaries, and those that `write` is given.
    fn run_on_tiles(
        &mut self,
        b: &mut Builder,
        fold: &Fold,
        mut launch: Scripted,
        write: for<'s> fn(&Tiles<'s, '_>, &[Expr<'s>]),
    ) {
        let (step, source, given) = (fold.step, fold.source.clone(), launch.args.len());
        launch.args.extend(fold.starts.filter(|_| launch.name == "walk").map(|it| (it, WRITE)));
        let own = launch.args.len();
        launch.args.extend(&fold.terms);
        self.run(b, fold.owner, launch, move |s, args| {
            let term = |at| source.term(step, &args[own + 1..], at);
            let starts = args[given..own].first().copied();
            write(
                &Tiles { s, step, count: args[own], term: &term, notes: args[0], summaries: args[1], starts },
                &args[2..given],
            );
        });
    }
}

/// `before` is null in the first strip.
fn starting_total<'s>(first: Expr<'s>, before: Expr<'s>) -> Expr<'s> {
    let (s, total) = (first.script(), first.script().var(first));
    s.when(before.length().gt(0), || total.set(before.at(0)));
    total.get()
}

/// `after` is null in the last strip.
fn publish<'s>(total: Expr<'s>, after: Expr<'s>, result: Expr<'s>) {
    let s = total.script();
    s.when(s.thread().is(0), || {
        result.set(0, total);
        s.when(after.length().gt(0), || after.set(0, total));
    });
}
