//! Puts in the place of each phase the code with which a group shares it.

use cortado_ir::{Block, Builder, Function, Op, Terminator, Type, UnaryOp, Value};

use super::group::{Group, TEAM_COLUMNS, THREADS, variable};
use super::{Mode, Phase, Region};
use crate::analysis::Combine;
use crate::edit::{Uses, ValueMap, substitute};
use crate::kernel::script::{Expr, Script, Variables, WARP, values};
use crate::kernel::{ORDINAL_LIMIT, State};
use crate::loops::outline::take_out;
use crate::loops::{LoopId, Shape};
use crate::piece::{Iteration, Piece, branch_on_checks, replace_loop};

/// A loop of the function as it now is.
struct Current {
    shape: Shape,
    id: LoopId,
}

impl Current {
    fn at(func: &mut Function, header: Block) -> Current {
        let shape = Shape::new(func);
        Current { id: shape.loops.innermost(header).expect("it heads a loop"), shape }
    }

    fn iteration(&self, func: &Function) -> Iteration {
        Iteration::new(func, &self.shape, &[self.id])
    }

    /// Has `run` take a simple loop's variables through all its iterations, given their `I64` count.
    fn replace(&self, func: &mut Function, run: impl for<'s> FnOnce(Expr<'s>, Vec<Expr<'s>>) -> Vec<Expr<'s>>) {
        replace_loop(func, &self.shape, self.id, |b, _, count, firsts| {
            Script::within(b, |s| values(&run(s.wrap(count), s.wrap_all(firsts))))
        });
    }
}

impl Region<'_> {
    pub(super) fn lower_phase(&self, func: &mut Function, phase: &Phase, waits: bool) {
        let (nest, kit) = (&*self.whole.nest, self.kit);
        if let Mode::Teams { is_across, phases } = &phase.mode {
            let group = if *is_across { Group::Column } else { Group::Warp };
            Region { group, id: phase.id, ..*self }.lower(&mut Builder::at(func, Function::ENTRY), phases);
        }
        let current = Current::at(func, nest.shape.header(phase.id));
        let body = |given: &[Value]| {
            let report = |b: &mut Builder, fields: &[Value]| Script::within(b, |s| kit.fail(s, fields));
            current.iteration(func).taking(given).reporting(report).finish()
        };
        let (is_safe, start) = (!self.whole.has_checks_in(phase.id), |s: &Script| self.start(s, waits));
        match &phase.mode {
            Mode::Spread { together, preloads } => {
                let pieces = [current.iteration(func).preloading(nest, phase.id, preloads, is_safe), body(preloads)];
                current.replace(func, |count, first| {
                    start(count.script());
                    self.fold(phase, count, first, |share, tally| {
                        self.spread(count, share, tally, (&pieces, preloads), *together)
                    })
                });
            }
            Mode::Teams { is_across, .. } => {
                let body = body(&[]);
                current.replace(func, |count, first| {
                    start(count.script());
                    self.fold(phase, count, first, |share, tally| {
                        self.give_to_teams(count, share, tally, &body, *is_across)
                    })
                });
            }
            Mode::InOrder { inputs, .. } if inputs.is_empty() => self.run_alone(func, &current, phase, waits),
            Mode::InOrder { inputs, unknown } => {
                let mut ahead = current.iteration(func).quiet(nest, unknown).returning(inputs);
                (!is_safe).then(|| ahead.skip_stray_accesses());
                let pieces = [ahead, body(inputs)];
                current.replace(func, |count, first| {
                    start(count.script());
                    self.run_in_order(phase, count, first, (&pieces, inputs))
                });
            }
        }
    }

    fn start(&self, s: &Script, waits: bool) {
        waits.then(|| self.kit.barrier(s, self.group));
        self.rank_iteration(s.long(0));
    }

    fn rank_iteration(&self, number: Expr) {
        variable(number.script(), self.kit.rank[2]).set(number + 1);
    }

    /// What follows a phase of so many iterations ranks after them. Outside a team no fault follows another phase's.
    fn rank_after(&self, count: Expr) {
        let [outer, position, inner] = self.kit.rank.map(|it| variable(count.script(), it));
        inner.set(0);
        if self.group.is_team() {
            position.set(position.get() + count + 2);
        } else {
            [outer, position].into_iter().for_each(|it| it.set(0));
            variable(count.script(), self.kit.rank_limit).set(count.script().long(ORDINAL_LIMIT - 1));
        }
    }

    /// Gives the variables after a loop whose shares `run` takes.
    fn fold<'s>(
        &self,
        phase: &Phase,
        count: Expr<'s>,
        first: Vec<Expr<'s>>,
        run: impl FnOnce([Expr<'s>; 2], &Tally<'s, '_>) -> Expr<'s>,
    ) -> Vec<Expr<'s>> {
        let (s, nest) = (count.script(), &*self.whole.nest);
        let (state, variables) = (State::new(nest, &phase.reductions), nest.carried_variables(phase.id));
        let neutral = s.wrap_all(&s.build(|b| state.neutral(b)));
        let layout = Layout { phase, variables: &variables };
        let all = self.kit.share(s, (self.group, self.ends_with_faults(phase.id)), &state, |share| {
            let tally = Tally { state: Variables::new(&layout.state(&first, &neutral, true)), layout };
            let counts = run(share, &tally);
            tally.state.get().into_iter().zip(&neutral).map(|(own, &nothing)| counts.select(own, nothing)).collect()
        });
        self.rank_after(count);
        let before = layout.state(&first, &neutral, false);
        layout.variables(&s.wrap_all(&s.build(|b| state.combine(b, &values(&before), &values(&all)))))
    }

    /// Says whether the thread's tally counts.
    fn spread<'s>(
        &self,
        count: Expr<'s>,
        [share, shares]: [Expr<'s>; 2],
        tally: &Tally<'s, '_>,
        ([preload, body], loads): (&[Piece; 2], &[Value]),
        together: i32,
    ) -> Expr<'s> {
        let (s, group) = (count.script(), self.group);
        let (member, size) = (share * group.size() + group.member(s), shares * group.size());
        let (count, round) = (self.kit.is_alive(s, group).select(count, 0), (size * together).to(Type::I64));
        s.range(member.to(Type::I64), count, round, |first| {
            let left = (count - first).min(round).to(Type::I32);
            let turns: Vec<_> = (0..together)
                .map(|nth| (first + (size * nth).to(Type::I64), s.bool(nth == 0) | (size * nth).lt(left)))
                .collect();
            let load = |&(number, exists): &(Expr<'s>, Expr<'s>)| {
                s.if_so(exists, &s.zeros(loads), || s.run(preload, &[vec![number], tally.variables()].concat()))
            };
            for (&(number, exists), loaded) in turns.iter().zip(turns.iter().map(load).collect::<Vec<_>>()) {
                s.when(exists, || {
                    self.rank_iteration(number);
                    tally.advance(number, &s.run(body, &[vec![number], tally.variables(), loaded].concat()));
                });
            }
        });
        s.bool(true)
    }

    /// Says whether the thread's tally counts.
    fn give_to_teams<'s>(
        &self,
        count: Expr<'s>,
        [share, shares]: [Expr<'s>; 2],
        tally: &Tally<'s, '_>,
        body: &Piece,
        is_across: bool,
    ) -> Expr<'s> {
        let (s, kit) = (count.script(), self.kit);
        // A few rows go to different blocks. The teams across a block stay together, and so go round equally often.
        let (group, first, teams, column) = match is_across {
            true => (Group::Column, share * TEAM_COLUMNS, TEAM_COLUMNS, s.thread() % TEAM_COLUMNS),
            false => (Group::Warp, s.warp() * shares + share, THREADS / WARP, s.int(0)),
        };
        let zeros = s.op(Op::Unary(UnaryOp::LeadingZeros), Type::I32, &[count]);
        let room = zeros - ORDINAL_LIMIT.leading_zeros() as i32 - 1;
        variable(s, kit.rank_limit).set((s.long(1) << room) - 1);
        s.range(first.to(Type::I64), count, (shares * teams).to(Type::I64), |base| {
            let (number, exists) = (
                (base + column.to(Type::I64)).min(count - 1),
                s.bool(!is_across) | (base + column.to(Type::I64)).lt(count),
            );
            kit.rank
                .iter()
                .zip([number << room, s.long(0), s.long(0)])
                .for_each(|(&it, value)| variable(s, it).set(value));
            variable(s, kit.alive).set(exists.select(s.int(1), 0));
            let next = s.run(body, &[vec![number], tally.variables()].concat());
            s.when(exists, || tally.advance(number, &next));
        });
        kit.is_first(s, group)
    }

    /// The members compute a round's inputs into shared memory, and those of the next while the first member uses them.
    fn run_in_order<'s>(
        &self,
        phase: &Phase,
        count: Expr<'s>,
        first: Vec<Expr<'s>>,
        ([ahead, body], inputs): (&[Piece; 2], &[Value]),
    ) -> Vec<Expr<'s>> {
        let (s, kit, group) =
            (count.script(), self.kit, if self.group == Group::Grid { Group::Block } else { self.group });
        let (variables, slots, is_alive) = (Variables::new(&first), s.wrap(kit.slots), kit.is_alive(s, group));
        let zeros = s.zeros(inputs);
        let compute = |base: Expr<'s>| {
            let number = base + group.member(s).to(Type::I64);
            let found =
                s.if_so(is_alive & number.lt(count), &zeros, || s.run(ahead, &[&[number], &first[..]].concat()));
            found.into_iter().map(Expr::to_word).collect::<Vec<_>>()
        };
        s.when(s.bool(self.group != Group::Grid) | kit.is_in_first_block(s), || {
            let ready = Variables::new(&compute(s.long(0)));
            s.range(s.long(0), count, group.size(), |base| {
                (0..).zip(ready.get()).for_each(|(at, word)| slots.set(s.thread() + at * THREADS, word));
                kit.barrier(s, group);
                ready.set(&compute(base + group.size()));
                s.when(is_alive & kit.is_first(s, group), || {
                    s.range(s.int(0), (count - base).min(group.size()).to(Type::I32), 1, |member| {
                        let slot = s.thread() + member * group.stride();
                        let given = (0..).zip(&zeros).map(|(at, it)| slots.at(slot + at * THREADS).word_as(it.ty()));
                        variables.set(&s.run(
                            body,
                            &[vec![base + member.to(Type::I64)], variables.get(), given.collect()].concat(),
                        ));
                    });
                });
                kit.barrier(s, group);
            });
        });
        self.rank_after(s.long(1));
        kit.broadcast(s, self.group, &variables.get(), self.ends_with_faults(phase.id))
    }

    /// The first member runs the loop as it is written, and tells the others how it has ended.
    fn run_alone(&self, func: &mut Function, Current { shape, id }: &Current, phase: &Phase, waits: bool) {
        let (kit, known) = (self.kit, func.blocks.len());
        let gap = take_out(func, shape, &Uses::new(func, &shape.cfg), *id).gap;
        let zeros: Vec<_> = [Type::I32]
            .into_iter()
            .chain(gap.results.iter().map(|&it| func.ty(it)))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|ty| func.constant(ty, 0))
            .collect();
        let (ended, own) = crate::edit::block_like(func, &zeros);
        for block in func.blocks.keys().skip(known).filter(|&it| it != ended).collect::<Vec<_>>() {
            func[block].end = Terminator::Jump(cortado_ir::Edge::new(ended, func[block].end.operands()));
        }
        let mut replaced = ValueMap::default();
        branch_on_checks(func, &shape.loops[*id].blocks, |b, fields| {
            Script::within(b, |s| kit.fail(s, fields));
            let failed = b.i32(-1);
            b.jump(ended, &[&[failed], &zeros[1..]].concat());
        });
        crate::edit::before_end(&mut Builder::at(func, gap.preheader), |b| {
            let runs = Script::within(b, |s| {
                self.start(s, waits);
                (kit.is_alive(s, self.group) & kit.is_first(s, self.group)).value()
            });
            b.continue_if(runs, cortado_ir::Edge::new(ended, &zeros));
        });
        let mut b = Builder::at(func, ended);
        let returned = Script::within(&mut b, |s| {
            self.rank_after(s.long(1));
            let all = kit.broadcast(s, self.group, &s.wrap_all(&own), self.ends_with_faults(phase.id));
            s.when(s.bool(self.group.is_team()) & all[0].lt(0), || variable(s, kit.alive).set(0));
            values(&all)
        });
        let before = b.func.blocks.len();
        gap.leave(&mut b, &returned, &mut replaced);
        let inside = crate::edit::reachable(func, shape.header(*id), |it| it == ended);
        let outside: Vec<_> =
            func.blocks.keys().filter(|it| !inside.contains(it) || it.as_u32() as usize >= before).collect();
        substitute(func, &outside, &replaced);
    }
}

/// Where a loop's variables lie in the [`State`] of its reductions.
#[derive(Clone, Copy)]
struct Layout<'a> {
    phase: &'a Phase,
    variables: &'a [Value],
}

impl Layout<'_> {
    /// For each word of the state: how it is combined, and its variable's position unless it is an ordinal.
    fn words(self) -> impl Iterator<Item = (Combine, Option<usize>)> {
        self.phase.reductions.iter().flat_map(move |it| {
            let own = it.params.iter().map(move |param| self.variables.iter().position(|it| it == param));
            own.chain((!matches!(it.combine, Combine::Fold(_))).then_some(None)).map(|at| (it.combine, at))
        })
    }

    /// The state before any iteration. A thread's `share` of a fold starts from nothing.
    fn state<'s>(self, first: &[Expr<'s>], neutral: &[Expr<'s>], is_share: bool) -> Vec<Expr<'s>> {
        let word = |((combine, at), &nothing): ((Combine, Option<usize>), &Expr<'s>)| {
            at.filter(|_| !is_share || !matches!(combine, Combine::Fold(_))).map_or(nothing, |at| first[at])
        };
        self.words().zip(neutral).map(word).collect()
    }

    fn variables<'s>(self, state: &[Expr<'s>]) -> Vec<Expr<'s>> {
        let word = |at: usize| self.words().position(|it| it.1 == Some(at)).expect("each variable is a reduction");
        (0..self.variables.len()).map(|at| state[word(at)]).collect()
    }
}

/// A thread's share of a loop's reductions.
struct Tally<'s, 'a> {
    state: Variables<'s>,
    layout: Layout<'a>,
}

impl<'s> Tally<'s, '_> {
    fn variables(&self) -> Vec<Expr<'s>> {
        self.layout.variables(&self.state.get())
    }

    /// An iteration that assigns a reduction's variables to any effect changes the first of them.
    fn advance(&self, number: Expr<'s>, next: &[Expr<'s>]) {
        let mut changes = None;
        let word = |((combine, at), now): ((Combine, Option<usize>), Expr<'s>)| match at {
            Some(at) => {
                if !matches!(combine, Combine::Fold(_)) {
                    changes.get_or_insert_with(|| next[at].to_word().is_not(now.to_word()));
                }
                next[at]
            }
            None => changes.take().expect("an ordinal follows its variables").select(number, now),
        };
        self.state.set(&self.layout.words().zip(self.state.get()).map(word).collect::<Vec<_>>());
    }
}
