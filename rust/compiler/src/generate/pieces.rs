//! Host code that runs a nest in pieces of its root's iterations, in Java's order.
//!
//! The whole loop's guards come first, so that it declines where it would have, before any piece has run.

use cortado_ir::{Block, Builder, Cond, Edge, Function, Op, PieceOp, Terminator, Type, Value};

use super::Generator;
use super::parallel::{connect, coverage, discard_covered};
use super::piece_loop::PieceLoop;
use super::windows::Piece;
use crate::analysis::Nest;
use crate::edit::{block_taking, has_op, instructions};
use crate::schedule::Schedule;

/// Which loops run in pieces.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Cuts {
    #[default]
    None,
    Roots,
    /// If one iteration of a root reaches too much, that runs on the host and the loops inside it are cut.
    InnerLoopsToo,
}

impl Generator {
    /// `None` unless this is a twin, and the schedule is that of a nest which can be cut.
    pub(super) fn in_pieces(&mut self, schedule: &Schedule) -> Option<Function> {
        let mut nest = schedule.nest_to_cut().filter(|_| self.cuts != Cuts::None)?.clone();
        let (piece, body) = self.piece(&nest, schedule)?;
        let instead = self.with_inner_loops_cut(schedule);
        let (start, trip) = (nest.func.add_block(), nest.trip(nest.root)?);
        let pieces = PieceLoop { piece, body, instead, count: trip.count };
        let (resume, at) = match schedule {
            Schedule::Parallel(whole) => {
                let counted = self.require(&mut nest.func, start, whole.count_is_known.as_slice(), None);
                let ((_, resume, mut at), guarded) =
                    (self.enter(&mut nest, counted, &whole.guards, None), nest.func.add_block());
                for (number, (mapping, _)) in whole.mappings.iter().enumerate() {
                    let next = (number + 1 < whole.mappings.len()).then(|| nest.func.add_block());
                    let (passed, covered) =
                        (self.require(&mut nest.func, at, &mapping.guards, next), coverage(&mut nest, mapping));
                    let passed = discard_covered(&covered, Builder::at(&mut nest.func, passed));
                    Builder::at(&mut nest.func, passed).jump(guarded, &[]);
                    at = next.unwrap_or(at);
                }
                (resume, guarded)
            }
            Schedule::Dependent(whole) => {
                let guarded = self.require(&mut nest.func, start, &whole.guards, None);
                let (_, resume, at) = self.enter(&mut nest, guarded, &[], None);
                (resume, at)
            }
            Schedule::Finder(whole) => {
                let guarded = self.require(&mut nest.func, start, &whole.guards, None);
                return Some(search(nest, [start, guarded], &pieces));
            }
            _ => return None,
        };
        let (done, last) = pieces.build(&mut nest, at, |_, _, after| after);
        Builder::at(&mut nest.func, done).jump(resume, &last);
        let ends = nest.func.bits(trip.ends) == Some(1);
        Some(connect(nest, start, ends))
    }

    /// With the host code that runs it.
    fn piece(&mut self, nest: &Nest, whole: &Schedule) -> Option<(Piece, Function)> {
        let state = &nest.func[nest.shape.header(nest.root)].params;
        if state.iter().any(|&it| nest.func.ty(it).is_array()) {
            return None;
        }
        let piece = Piece::of(nest, &mut self.source).filter(|piece| !piece.arrays.is_empty())?;
        let body = Nest::new(piece.body.clone(), &mut self.source).ok().filter(|it| it.is_regular(it.root))?;
        // Host code cannot reach into a window.
        if has_outside(&body, |op| matches!(op, Op::Load | Op::Store)) || has_op(&piece.reach, Op::is_store) {
            return None;
        }
        let (schedule, known) = (whole.for_piece(body, &mut self.source)?, self.kernels.len());
        let cuts = std::mem::take(&mut self.cuts);
        let body = self.generate(schedule);
        self.cuts = cuts;
        if !matches!(whole, Schedule::Parallel(_)) {
            self.kernels[known..].iter_mut().for_each(|kernel| kernel.version = whole.first_version());
        }
        Some((piece, body))
    }

    /// A function that does all that the nest's does, from its start.
    fn with_inner_loops_cut(&mut self, whole: &Schedule) -> Option<Function> {
        let nest = whole.nest_to_cut().filter(|_| self.cuts == Cuts::InnerLoopsToo)?;
        if matches!(whole, Schedule::Finder(_)) || has_outside(nest, |op| op.is_store() || op.runs_kernels()) {
            return None;
        }
        let (schedule, known) = (Schedule::with_root_on_host(nest, &mut self.source)?, self.kernels.len());
        let func = self.generate(schedule);
        self.kernels[known..].iter_mut().for_each(|kernel| kernel.version = whole.first_version());
        Some(func)
    }
}

/// Whether the code around a nest's loop has such an operation.
fn has_outside(nest: &Nest, is_wanted: impl Fn(Op) -> bool) -> bool {
    let mut all = instructions(&nest.func, &nest.shape.cfg.order);
    all.any(|(block, inst)| is_wanted(nest.func[inst].op) && !nest.shape.loops.contains(nest.root, block))
}

/// A finder stops at the first piece in which it finds something, so the rest of its arrays never move.
fn search(mut nest: Nest, [start, at]: [Block; 2], pieces: &PieceLoop) -> Function {
    let (found, number) = block_taking(&mut nest.func, [Type::I64]);
    let (done, _) = pieces.build(&mut nest, at, |b, [first, iterations]: [Value; 2], results| {
        let (goes_on, number) = (b.compare(Cond::Le, iterations, results[0]), b.add(first, results[0]));
        b.continue_if(goes_on, Edge::new(found, &[number]));
        Vec::new()
    });
    let mut b = Builder::at(&mut nest.func, done);
    b.finish(Terminator::Return([pieces.count][..].into()));
    b.block = found;
    b.effect(Op::Piece(PieceOp::End), &[]);
    b.finish(Terminator::Return(number.into()));
    nest.host().jump(start, &[]);
    nest.func
}
