//! Turns a schedule into host code and kernels, and decides nothing.
//!
//! Each node becomes a function with the signature of the loops that it stands for, which its parent inlines. Kernels
//! are only drafted here, and finished if they are ever launched.

mod ahead;
mod dependent;
mod folds;
mod grid;
mod joins;
mod parallel;
mod piece_loop;
mod pieces;
mod primitives;
mod reach;
mod scripts;
mod search;
mod strips;
mod tiled;
mod updates;
mod windows;

use cortado_ir::{
    BinaryOp, Block, Builder, ChoiceId, Cond, Edge, Function, KernelId, Loc, Op, Refusal, SourceMap, Terminator, Type,
    Value,
};
use cortado_plan::cost::{Alternative, Choice};
use cortado_plan::{Entry, LazyKernel};
use cranelift_entity::EntityRef;

pub use self::joins::single_block;
pub use self::pieces::Cuts;
use crate::analysis::{Guard, Nest};
use crate::edit::{
    OnDecline, ValueMap, block_ending, call, load_if_present, may_decline, only_if, require_any, signature_of,
    substitute, tail_call,
};
use crate::kernel::{Built, MAX_ARRAYS};
use crate::normalise::scalar_promotion::Slot;
use crate::refusals;
use crate::schedule::{Host, Schedule, Sizes};

#[derive(Default)]
pub struct Generator {
    pub source: SourceMap,
    pub kernels: Vec<LazyKernel>,
    pub choices: Vec<Choice>,
    /// What the report says of the grids.
    pub grids: Vec<Entry>,
    /// For the first kernel with too many arrays, which is the one thing that scheduling cannot foresee.
    pub too_large: Option<Refusal>,
    /// `None` unless it is making a plan's twin.
    pub cuts: Cuts,
    pub ahead: ahead::Ahead,
    /// Whether launches may be joined.
    pub joins: bool,
}

/// Whose kernels are being launched.
#[derive(Clone, Copy)]
struct Owner {
    loc: Loc,
    version: Option<u32>,
}

impl Generator {
    /// `schedule` has no fatal refusal in it.
    pub fn generate(&mut self, schedule: Schedule) -> Function {
        match schedule {
            _ if let Some(in_pieces) = self.in_pieces(&schedule) => in_pieces,
            _ if let Some(generated) = self.take_ahead(&schedule) => generated,
            Schedule::Host(host) => self.host(*host),
            Schedule::FirstLegal(ways) => self.versions(ways, false),
            Schedule::Cheapest(ways) => self.versions(ways, true),
            Schedule::Guarded { nest, guards, body } => {
                let body = self.generate(*body);
                self.in_place_of(*nest, &guards, |b, args| tail_call(b, &body, &args, OnDecline::Refuse))
            }
            Schedule::Promoted { nest, slots, guards, body } => {
                let body = self.generate(*body);
                self.in_place_of(*nest, &guards, |b, args| load_and_store(b, args, &slots, &body))
            }
            Schedule::Search(search) => self.search(*search),
            Schedule::Finder(finder) => self.finder(*finder),
            Schedule::Parallel(parallel) => self.parallel(*parallel),
            Schedule::Noted(_, body) => self.generate(*body),
            Schedule::Dependent(dependent) => self.dependent(*dependent),
            Schedule::Sequential(sequential) => self.generate(sequential.body.expect("refused work is not generated")),
        }
    }

    fn host(&mut self, Host { mut func, parts, .. }: Host) -> Function {
        let mut replaced = ValueMap::default();
        parts.into_iter().for_each(|(gap, part)| gap.fill(&mut func, &self.generate(part), &mut replaced));
        let blocks: Vec<_> = func.blocks.keys().collect();
        substitute(&mut func, &blocks, &replaced);
        self.expand_primitives(&mut func);
        func
    }

    fn versions(&mut self, ways: Vec<(&'static str, Schedule)>, by_cost: bool) -> Function {
        let mut func = signature_of(ways[0].1.function());
        let (args, mut sizes, loc) = (func.params().to_vec(), Sizes::default(), ways[0].1.loc());
        let mut b = Builder::at(&mut func, Function::ENTRY);
        let known: Vec<_> = args.iter().copied().map(Some).collect();
        let weigh = |(label, way): &(&str, Schedule)| Alternative {
            label: label.to_string(),
            cost: way.cost(&mut b, &known, &mut sizes),
        };
        let alternatives: Vec<_> = ways.iter().filter(|_| by_cost).map(weigh).collect();
        // A twin takes a way that can be cut if there is one, whatever it costs.
        let is_whole: Vec<_> = ways.iter().map(|way| self.cuts != Cuts::None && !way.1.may_be_cut()).collect();
        let legal: Vec<_> = is_whole.iter().map(|&it| b.bool(!it || !is_whole.contains(&false))).collect();
        let mask = by_cost.then(|| self.choose(&mut b, Choice::new(loc, alternatives, None), &legal, &sizes.0));

        let last = ways.len() - 1;
        for (number, (_, way)) in ways.into_iter().enumerate() {
            let (way, next) = (self.generate(way), b.func.add_block());
            if let Some(mask) = mask.filter(|_| number < last) {
                continue_if_chosen(&mut b, mask, number, next);
            }
            tail_call(&mut b, &way, &args, if number < last { OnDecline::GoTo(next) } else { OnDecline::Decline });
            b.block = next;
            if !by_cost && !may_decline(&way) {
                break;
            }
        }
        func
    }

    /// What comes before a nest's loop, then the guards, and then what `build` makes of the parameters.
    fn in_place_of(&mut self, nest: Nest, guards: &[Guard], build: impl FnOnce(&mut Builder, Vec<Value>)) -> Function {
        let (before, args, mut func) = (nest.shape.preheader(nest.root), nest.func.params().to_vec(), nest.func);
        let passed = self.require(&mut func, before, guards, None);
        build(&mut Builder::at(&mut func, passed), args);
        func
    }

    /// Tests guards from `at` on, and gives the block reached if all hold. One that fails leads to `otherwise`, or
    /// declines.
    fn require(&mut self, func: &mut Function, at: Block, guards: &[Guard], otherwise: Option<Block>) -> Block {
        guards.iter().fold(at, |at, guard| {
            let decline = || block_ending(func, Terminator::Decline(self.source.add_refusal(guard.refusal.clone())));
            let failed = otherwise.unwrap_or_else(decline);
            require_any(func, at, &guard.any_of, failed)
        })
    }

    /// Asks the cost model, and gives its answer.
    fn choose(&mut self, b: &mut Builder, choice: Choice, legal: &[Value], sizes: &[Value]) -> Value {
        self.choices.push(choice);
        b.op(Op::Choose(ChoiceId::new(self.choices.len() - 1)), Type::I32, &[legal, sizes].concat())
    }

    /// Launches a kernel, which is named for its owner's method and then for what it was called so far.
    fn launch(&mut self, b: &mut Builder, owner: Owner, built: Built, shape: [Value; 4]) {
        let Built { mut kernel, inputs, may_spin } = built;
        if inputs.iter().filter(|&&input| b.func.ty(input).is_array()).count() > MAX_ARRAYS {
            self.too_large.get_or_insert_with(|| refusals::too_many_inputs(MAX_ARRAYS, owner.loc));
        }
        // A stream's loop is in a model, and is named after the method that runs the stream.
        let named = self.source.outside(owner.loc, |frame| frame.class.starts_with("dev.cortado.internal.models."));
        let frame = self.source.frames(named).next();
        let method = frame.map_or("", |frame| &frame.method).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let prefix = if method.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "loop" };
        kernel.name = format!("{prefix}{method}_{}", kernel.name);
        (kernel.loc, kernel.version) = (owner.loc, owner.version);
        let mut b = Builder { loc: owner.loc, ..Builder::at(b.func, b.block) };
        if may_spin {
            b.effect(Op::Confirm, &[]);
        }
        self.kernels.push(kernel);
        b.effect(Op::Launch(KernelId::new(self.kernels.len() - 1)), &[&shape[..], &inputs].concat());
    }
}

fn continue_if_chosen(b: &mut Builder, mask: Value, number: usize, otherwise: Block) {
    let bit = b.binary_with(BinaryOp::And, mask, 1 << number);
    let is_chosen = b.compare_with(Cond::Ne, bit, 0);
    b.continue_if(is_chosen, Edge::new(otherwise, &[]));
}

/// A slot that is out of bounds is left alone: its checks are still in the loop.
fn load_and_store(b: &mut Builder, mut args: Vec<Value>, slots: &[Slot], promoted: &Function) {
    let mut exist = Vec::new();
    for slot in slots {
        let (first, exists) = load_if_present(b, slot.array, slot.index);
        args.push(first);
        exist.push(exists);
    }
    let Some(mut results) = call(b, promoted, &args) else { return };
    for ((slot, exists), last) in slots.iter().zip(exist).zip(results.split_off(results.len() - slots.len())) {
        only_if(b, exists, |b| b.store(slot.array, slot.index, last));
    }
    b.finish(Terminator::Return(results.into()));
}
