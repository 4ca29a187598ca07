//! Host code for a loop that can leave early: the finder, the iterations before the one that it finds, and then that
//! one.

use cortado_ir::{Axis, Builder, Elem, Function, Op, Terminator, Type};
use cortado_plan::cost::{Alternative, Choice};

use super::parallel::{connect, values_after};
use super::{Generator, Owner};
use crate::edit::call;
use crate::kernel::{self, FaultSink, Level, PrivateArray, Spec, State};
use crate::schedule::{Finder, Search};

impl Generator {
    pub(super) fn search(&mut self, Search { mut nest, guards, finder, before }: Search) -> Function {
        let (finder, before) = (self.generate(finder), before.map(|it| self.generate(it)));
        let (start, is_known) = (nest.func.add_block(), nest.count_is_known());
        let counted = self.require(&mut nest.func, start, is_known.as_slice(), None);
        let (count, resume, running) = self.enter(&mut nest, counted, &guards, None);
        let mut args = nest.func.params().to_vec();
        let mut b = Builder::at(&mut nest.func, running);
        let Some(found) = call(&mut b, &finder, &args) else { return connect(nest, start, false) };
        let (limit, at) = (b.min(found[0], count), b.block);
        args.push(limit);
        let values = values_after(&mut nest, at, limit);
        let params = nest.func[nest.shape.header(nest.root)].params.clone();
        let mut b = Builder::at(&mut nest.func, at);
        let reached = match &before {
            Some(before) => call(&mut b, before, &args),
            None => Some(params.iter().map(|param| values[param]).collect()),
        };
        reached.into_iter().for_each(|reached| b.jump(resume, &reached));
        connect(nest, start, false)
    }

    /// Gives a function that returns the number of the first iteration to fail a check, or more than there are.
    pub(super) fn finder(&mut self, finder: Finder) -> Function {
        let Finder { mut nest, private_arrays, guards, version, sizes, cost, operations } = finder;
        let (accesses, count) = (nest.accesses(), nest.trip(nest.root).expect("the root is counted").count);
        let levels = vec![Level { id: nest.root, axis: Some(Axis::X), count }];
        let spec =
            Spec { levels, accesses: &accesses, private_arrays: &private_arrays, stops_early: true, ..Spec::default() };
        let (owner, state) = (Owner { loc: nest.loc(), version: Some(version) }, State::new(&nest, &[]));

        let start = nest.func.add_block();
        let at = self.require(&mut nest.func, start, &guards, None);
        let mut b = Builder::at(&mut nest.func, at);
        // There is nothing to choose, but the cost model keeps count of what it expects.
        let (only, legal) = (Alternative { label: "search".to_owned(), cost }, [b.bool(true)]);
        self.choose(&mut b, Choice::new(owner.loc, vec![only], Some(operations)), &legal, &sizes.0);
        let (one, mut shape) = (b.i32(1), spec.shape(&mut b, &state));
        let private_arrays = &PrivateArray::set_aside(&mut b, spec.private_arrays, &mut shape[..3]);
        let spec = Spec { private_arrays, ..spec };
        let record = b.op(Op::NewArray, Type::Array(Elem::Long), &[one]);
        let built = kernel::build(&nest, &spec, FaultSink::Search { record }, "search");
        let mut b = Builder { loc: owner.loc, ..Builder::at(&mut nest.func, at) };
        self.launch(&mut b, owner, built, shape);
        let first = FaultSink::first_stop(&mut b, record);
        b.finish(Terminator::Return([first][..].into()));
        nest.host().jump(start, &[]);
        nest.func
    }
}
