//! Host code that launches the one kernel of a nest with dependences, and goes on from where its loop would have ended.

use std::sync::Arc;

use cortado_ir::{BinaryOp, Block, Builder, Cond, Edge, Function, Op, Terminator, Type, Value};
use cortado_plan::Access;
use cortado_plan::cost::{Alternative, Choice, Cost, Count, Demand};

use super::parallel::{connect, values_after};
use super::scripts::{READ, UPDATE, WRITE, new_array};
use super::{Generator, Owner, continue_if_chosen};
use crate::analysis::Nest;
use crate::edit::{Uses, ValueMap, block_ending, block_taking, substitute, when};
use crate::kernel::persistent::{self, Crew, Phase, Strip, unpack};
use crate::kernel::pieces::divide_up;
use crate::kernel::script::Script;
use crate::kernel::{FaultSink, Whole, collective, scan, wavefront};
use crate::loops::outline::take_out;
use crate::schedule::{Dependent, DependentForm, Method};

/// The iterations of its root after which a persistent kernel is launched anew, so that other work gets its turn and an
/// endless loop can be cancelled. The second is for a root with no loop inside.
const STRIP: [i64; 2] = [1 << 12, 1 << 18];
/// The most strips that the host launches without waiting to learn whether they are needed.
const BLIND_STRIPS: i64 = 64;

/// One form being launched.
struct Launching<'a> {
    whole: Whole,
    form: &'a DependentForm,
    owner: Owner,
    /// The `long[]` whose words from the second on say what the loop has left in its variables.
    results: Value,
}

impl Generator {
    pub(super) fn dependent(&mut self, dependent: Dependent) -> Function {
        let Dependent { mut nest, method, refusal, guards, private_arrays, provable_checks, forms, sizes, operations } =
            dependent;
        let (original, start, launched) = (Arc::new(nest.clone()), nest.func.add_block(), nest.func.add_block());
        let gap = matches!(method, Method::Persistent(..)).then(|| {
            take_out(&mut nest.func.clone(), &nest.shape, &Uses::new(&nest.func, &nest.shape.cfg), nest.root).gap
        });
        let passed = gap.as_ref().map_or_else(|| nest.carried_variables(nest.root), |it| it.results.clone());
        let mut rung = self.require(&mut nest.func, start, &guards, None);
        if provable_checks.is_some() {
            rung = nest.declare_footprints(&[], rung);
        }
        let mut b = Builder { loc: original.loc(), ..Builder::at(&mut nest.func, rung) };
        let [results, is_wrong] = [(Type::I64, passed.len() as i32 + 1), (Type::I32, 1)].map(|(ty, length)| {
            let length = b.i32(length);
            new_array(&mut b, ty, length)
        });
        b.effect(Op::Discard, &[results]);
        let alternatives =
            forms.iter().map(|it| Alternative { label: it.name.clone(), cost: it.cost.clone() }).collect();
        let legal: Vec<_> = forms.iter().map(|it| it.is_legal).collect();
        let mask = self.choose(&mut b, Choice::new(original.loc(), alternatives, Some(operations)), &legal, &sizes.0);
        for (number, form) in forms.iter().enumerate() {
            let next = b.func.add_block();
            if number + 1 < forms.len() {
                continue_if_chosen(&mut b, mask, number, next);
            }
            let proved = provable_checks.clone().filter(|_| form.is_unchecked).unwrap_or_default();
            let whole = Whole { nest: original.clone(), private_arrays: private_arrays.clone(), proved, sink: None };
            let launching =
                Launching { whole, form, owner: Owner { loc: original.loc(), version: Some(form.version) }, results };
            match &method {
                Method::Persistent(phases, blocks) => self.persistent(&mut b, &launching, phases, *blocks),
                Method::Scan(scan, counts) => self.scan(&mut b, &launching, scan, counts, is_wrong),
                Method::Wavefront(wavefront, extent) => self.wavefront(&mut b, &launching, wavefront, *extent),
            }
            b.jump(launched, &[]);
            b.block = next;
        }
        b.block = launched;
        b.effect(Op::EndFootprints, &[]);
        if matches!(&method, Method::Scan(scan, _) if scan.is_guessed()) {
            let (zero, declined) =
                (b.i32(0), block_ending(b.func, Terminator::Decline(self.source.add_refusal(refusal))));
            let word = b.load(is_wrong, zero);
            let is_right = b.compare(Cond::Eq, word, zero);
            b.continue_if(is_right, Edge::new(declined, &[]));
        }
        let (zero, mut replaced) = (b.i32(0), ValueMap::default());
        let Some(gap) = gap else {
            let (lasts, at) = (unpack(&mut b, &original, Op::LoadConstant, results, &passed), b.block);
            return resume(nest, [start, at], passed.into_iter().zip(lasts));
        };
        let exit = b.op(Op::LoadConstant, Type::I64, &[results, zero]);
        let returned =
            [vec![b.convert(Type::I32, exit)], unpack(&mut b, &original, Op::LoadConstant, results, &passed)].concat();
        gap.leave(&mut b, &returned, &mut replaced);
        nest.host().jump(start, &[]);
        let blocks: Vec<_> = nest.func.blocks.keys().collect();
        substitute(&mut nest.func, &blocks, &replaced);
        nest.func
    }

    /// `shape` is the number of blocks, as an `I32`, their threads, how many to leave registers for, and their shared bytes.
    fn launch_whole(
        &mut self,
        b: &mut Builder,
        launching: &Launching,
        (blocks, [threads, resident, shared_bytes]): (Value, [i32; 3]),
        own: Vec<(Value, Access)>,
        write: impl FnOnce(&mut Builder, &Whole, &[Value]) + Send + 'static,
    ) {
        let has_checks = launching.whole.proved.len() < launching.whole.nest.checks().len();
        let whole = Whole { sink: has_checks.then(|| FaultSink::of_plan(b)), ..launching.whole.clone() };
        let built = whole.kernel((b.func, &launching.form.name), [threads, resident], own, write);
        let shape = [b.convert(Type::I64, blocks), b.i64(1), b.i64(1), b.i32(shared_bytes)];
        self.launch(b, launching.owner, built, shape);
    }

    fn scan(&mut self, b: &mut Builder, launching: &Launching, scan: &scan::Scan, counts: &[Value], is_wrong: Value) {
        let tiles = divide_up(b, counts[0], scan.tile());
        let tiles = b.binary_with(BinaryOp::Max, tiles, 1);
        let tiles = b.convert(Type::I32, tiles);
        let length = scan.board_length(b, tiles);
        let is_wrong = if scan.is_guessed() { is_wrong } else { b.func.constant(b.func.ty(is_wrong), 0) };
        let arrays = [(new_array(b, Type::I64, length), UPDATE), (launching.results, WRITE), (is_wrong, WRITE)];
        let (own, scan, count) =
            (arrays.into_iter().chain(counts.iter().map(|&it| (it, READ))).collect(), scan.clone(), counts.len());
        let resident = if scan.items > 1 { 4 } else { 2 };
        self.launch_whole(
            b,
            launching,
            (tiles, [collective::THREADS, resident, scan.shared_bytes()]),
            own,
            move |b, whole, own| {
                scan.write(
                    b,
                    whole,
                    &scan::Inputs { board: own[0], results: own[1], is_wrong: own[2], counts: &own[3..][..count] },
                );
            },
        );
    }

    fn wavefront(
        &mut self,
        b: &mut Builder,
        launching: &Launching,
        wavefront: &wavefront::Wavefront,
        extent: [Value; 3],
    ) {
        let [blocks, meeting, state] = Script::within(b, |s| {
            let (rows, columns) = (s.wrap(extent[0]), s.wrap(extent[2]));
            let [down, across, each] = wavefront.tiles(rows.max(1), columns);
            [each * (down + across - 1), down + across + wavefront::DIAGONALS, rows * wavefront.rows.state.len() as i32]
                .map(|it| it.value())
        });
        let arrays = [(new_array(b, Type::I32, meeting), UPDATE), (new_array(b, Type::I64, state), UPDATE)];
        let bases = wavefront.rows.parts.iter().flat_map(|it| &it.early).flat_map(|it| &it.lags).map(|it| it.base);
        let own = arrays.into_iter().chain(extent.into_iter().chain(bases).map(|it| (it, READ))).collect();
        let (wavefront, threads) = (wavefront.clone(), wavefront.threads());
        self.launch_whole(
            b,
            launching,
            (blocks, [threads, (1024 / threads).min(16), 16]),
            own,
            move |b, whole, own| {
                let &[meeting, state, rows, first_column, columns, ref bases @ ..] = own else {
                    unreachable!("as they were passed")
                };
                wavefront.write(b, whole, &wavefront::Inputs { rows, first_column, columns, meeting, state, bases });
            },
        );
    }

    /// Launches it until its root has ended.
    fn persistent(&mut self, b: &mut Builder, launching: &Launching, phases: &[Phase], blocks: Value) {
        let (nest, crew) = (&*launching.whole.nest, launching.form.crew);
        let (null, words) = (
            b.func.constant(b.func.ty(launching.results), 0),
            nest.func[nest.shape.header(nest.root)].params.len() + 1,
        );
        let launch = |generator: &mut Generator, b: &mut Builder, [from, to, limit]: [Value; 3]| {
            let length = b.i32(crew.meeting_words());
            let (blocks, meeting) =
                if crew == Crew::Grid { (blocks, new_array(b, Type::I64, length)) } else { (b.i32(1), null) };
            let (own, phases) = (
                vec![(from, READ), (to, WRITE), (limit, READ), (launching.results, WRITE), (meeting, UPDATE)],
                phases.to_vec(),
            );
            generator.launch_whole(
                b,
                launching,
                (blocks, [crew.threads(), 1, crew.shared_bytes()]),
                own,
                move |b, whole, own| {
                    let strip = Strip { from: own[0], to: own[1], limit: own[2], results: own[3], meeting: own[4] };
                    persistent::write(b, whole, (crew, &phases), &strip);
                },
            );
        };
        if phases.iter().any(|it| it.id == nest.root) {
            let no_limit = b.i64(0);
            return launch(self, b, [null, null, no_limit]);
        }
        let (limit, count, waits) = self.strips(b, nest);
        let ((again, state), done, zero) =
            (block_taking(b.func, [b.func.ty(null), Type::I64]), b.func.add_block(), b.i32(0));
        b.jump(again, &[null, count]);
        b.block = again;
        let (left, length) = (b.sub(state[1], limit), b.i32(words as i32));
        let is_last = b.compare_with(Cond::Lt, left, 0);
        let may_go_on = b.not(is_last);
        let to = when(b, may_go_on, &[null], |b| vec![new_array(b, Type::I64, length)])[0];
        launch(self, b, [state[0], to, limit]);
        b.continue_if(may_go_on, Edge::new(done, &[]));
        b.continue_if(waits, Edge::new(again, &[to, left]));
        let status = b.load(to, zero);
        let is_unfinished = b.compare_with(Cond::Ne, status, 0);
        b.branch(is_unfinished, Edge::new(again, &[to, left]), Edge::new(done, &[]));
        b.block = done;
    }

    /// The iterations of a strip, the most that the root has, and whether the host waits after each strip to see if it was
    /// the last. A graph cannot wait, and so has no strips where it would have to.
    fn strips(&mut self, b: &mut Builder, nest: &Nest) -> (Value, Value, Value) {
        let (limit, endless) =
            (b.i64(STRIP[usize::from(nest.shape.loops[nest.root].children.is_empty())]), b.i64(i64::MAX - 1));
        let trip = nest.known_trip(nest.root).filter(|_| nest.is_regular(nest.root));
        let count = trip.map_or(endless, |it| {
            let is_exact = b.and(it.known, it.ends);
            b.select(is_exact, it.count, endless)
        });
        let most = b.binary_with(BinaryOp::Mul, limit, BLIND_STRIPS);
        let is_long = b.compare(Cond::Lt, most, count);
        let found = when(b, is_long, &[limit], |b| {
            let ways = [
                ("in strips", Cost::Wait),
                ("to its end", Cost::Repeat(Count::constant(10.0), Box::new(Demand::idle().into()))),
            ];
            let (alternatives, legal) =
                (ways.map(|(label, cost)| Alternative { label: label.to_owned(), cost }).into(), [b.bool(true); 2]);
            let mask = self.choose(b, Choice::new(nest.loc(), alternatives, None), &legal, &[]);
            let (bit, whole) = (b.binary_with(BinaryOp::And, mask, 1), b.i64(i64::MAX));
            let can_wait = b.compare_with(Cond::Ne, bit, 0);
            vec![b.select(can_wait, limit, whole)]
        });
        (found[0], count, is_long)
    }
}

/// Goes on from `at` with the root's header, as its last iteration leaves it, and has the nest begin at `start`.
fn resume(mut nest: Nest, [start, at]: [Block; 2], variables: impl Iterator<Item = (Value, Value)>) -> Function {
    let (header, count) =
        (nest.shape.header(nest.root), nest.known_trip(nest.root).expect("the root is counted").count);
    let mut values = values_after(&mut nest, at, count);
    values.extend(variables);
    let last: Vec<_> = nest.func[header].params.iter().map(|param| values[param]).collect();
    Builder::at(&mut nest.func, at).jump(header, &last);
    connect(nest, start, true)
}
