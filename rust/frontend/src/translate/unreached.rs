//! Code that cannot run on the device, and is refused only if it is reached.
//!
//! An obstacle *cuts* its path, which then ends in a refusal. Once the whole function is known, each cut moves back to
//! the first block from which it is inevitable, and translation starts again. So nothing is left of the code between.

mod fates;
mod flags;
mod locks;

use cortado_ir::{Block, Departure, Function, Refusal, SiteId, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Body;
use super::{Result, Stop, Translator};
use crate::{ClassId, Entry, Shape};
use fates::Fates;

/// A basic block of one inlined call. It means the same in every attempt.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    /// The number of the caller's place, and the position of the call.
    call: Option<(usize, u32)>,
    method: (ClassId, usize),
    block: usize,
}

/// A refusal in terms that hold from one attempt to the next.
#[derive(Clone)]
struct Cause {
    refusal: Refusal,
    /// Outermost first.
    frames: Vec<cortado_ir::Frame>,
    authors: Vec<cortado_ir::Author>,
    is_in_throw: bool,
}

/// What holds from one attempt to the next.
#[derive(Default)]
pub struct Findings {
    numbers: FxHashMap<Place, usize>,
    /// The places that lead only to an obstacle, by their numbers.
    hopeless: FxHashMap<usize, Cause>,
    flags: flags::Findings,
    specialises_all: bool,
}

impl Findings {
    pub fn new(entry: &Entry) -> Findings {
        Findings { specialises_all: entry.specialises_all, ..Findings::default() }
    }
}

struct Cut {
    block: Block,
    site: SiteId,
    refusal: Refusal,
    /// The path could only have ended in an exception.
    is_in_throw: bool,
}

#[derive(Default)]
pub struct Unreached {
    /// The number of each activation's current place.
    path: Vec<usize>,
    /// The number of each place that was translated, and the block in which its code begins.
    visits: Vec<(usize, Block)>,
    cuts: Vec<Cut>,
    guards: Vec<flags::Guard>,
    /// The comparisons by which a `switch` halves its cases.
    pub case_tests: FxHashSet<Value>,
    /// The recipe of each [`super::slot::Opaque::Deferred`].
    pub deferred: Vec<super::strings::Text>,
}

impl Translator<'_, '_> {
    /// Translates a basic block. Its path ends at whatever cannot run on the device.
    pub(super) fn run_block_or_refuse(&mut self, body: &Body, index: usize) -> Result<()> {
        let place = self.number_place(body, index);
        self.unreached.visits.push((place, self.block));
        if let Some(cause) = self.known.unreached.hopeless.get(&place).cloned() {
            self.cut_again(cause);
            return Ok(());
        }
        self.unreached.path.push(place);
        let outcome = self.unless_refused(|this| this.run_block(body, index));
        self.unreached.path.pop();
        match outcome {
            Err(Stop::PathEnded) => Ok(()),
            outcome => outcome,
        }
    }

    /// Translates something that is all on the current path. If it meets an obstacle, the path is cut where it began.
    pub(super) fn unless_refused<T>(&mut self, action: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (block, length, grid_depth) = (self.block, self.func[self.block].insts.len(), self.grid_depth);
        match action(self).map_err(|stop| self.locate(stop)) {
            Err(Stop::Refused(refusal)) if self.may_cut(&refusal) => {
                self.func[block].insts.truncate(length);
                (self.block, self.grid_depth) = (block, grid_depth);
                self.cut(*refusal, self.is_throwing());
                Err(Stop::PathEnded)
            }
            outcome => outcome,
        }
    }

    fn may_cut(&self, refusal: &Refusal) -> bool {
        let Some(current) = self.activations.last().filter(|_| !self.is_too_large()) else { return false };
        let flow = &current.body.flow;
        let block = flow.block_at(current.pc);
        if flow.blocks[block].is_doomed && block > 0 {
            return true;
        }
        // The agent would try the device again and again, and never name the option that is missing.
        let lacks_option = [Departure::Transcendentals, Departure::Libraries, Departure::DeviceApi]
            .iter()
            .any(|departure| refusal.advice == departure.advice());
        // A call into the JDK stands or falls as a whole, since the call is all that its author can change.
        !lacks_option && !current.body.is_library
    }

    fn is_too_large(&self) -> bool {
        self.instructions > crate::limits::INSTRUCTIONS
    }

    /// Whether one of the methods in progress can only end by throwing.
    pub(super) fn is_throwing(&self) -> bool {
        self.activations.iter().any(|call| call.body.flow.blocks[call.body.flow.block_at(call.pc)].is_doomed)
    }

    fn number_place(&mut self, body: &Body, block: usize) -> usize {
        let caller = self.activations.iter().rev().nth(1).map(|caller| caller.pc);
        let place = Place { call: self.unreached.path.last().copied().zip(caller), method: body.method.key(), block };
        let next = self.known.unreached.numbers.len();
        *self.known.unreached.numbers.entry(place).or_insert(next)
    }

    pub(super) fn cut(&mut self, refusal: Refusal, is_in_throw: bool) {
        let site = self.source.add_conditional_refusal(refusal.clone());
        self.ir().finish(Terminator::Refuse(site));
        self.unreached.cuts.push(Cut { block: self.block, site, refusal, is_in_throw });
    }

    fn cut_again(&mut self, Cause { mut refusal, frames, authors, is_in_throw }: Cause) {
        refusal.loc = cortado_ir::Loc::UNKNOWN;
        for (frame, author) in frames.into_iter().zip(authors) {
            self.source.set_author(frame.class.clone(), author);
            refusal.loc = self.source.loc(frame, refusal.loc);
        }
        self.cut(refusal, is_in_throw);
    }

    fn cause_of(&self, cut: &Cut) -> Cause {
        let mut frames: Vec<_> = self.source.frames(cut.refusal.loc).cloned().collect();
        frames.reverse();
        let authors = frames.iter().map(|frame| self.source.author(frame)).collect();
        Cause { refusal: cut.refusal.clone(), frames, authors, is_in_throw: cut.is_in_throw }
    }

    /// Refuses work that is certain to reach a cut, or starts again if less of it need be compiled.
    pub(super) fn settle_unreached(&mut self, outcome: Result<Shape>) -> Result<Shape> {
        let shape = match outcome.map_err(|stop| self.locate(stop)) {
            Err(refused @ Stop::Refused(_)) => return Err(self.retry_with_flags(refused)),
            outcome => outcome?,
        };
        if self.unreached.cuts.is_empty() && self.unreached.guards.is_empty() {
            return Ok(shape);
        }
        let fates = Fates::new(&self.func, &mut self.unreached.cuts);
        if let Some(at) = fates.certain_cut(&self.func, &self.unreached.cuts) {
            let refused = Stop::Refused(self.unreached.cuts[at].refusal.clone().into());
            return Err(self.retry_with_flags(refused));
        }
        // A flag may do away with an obstacle, so no cut moves until the flags are settled.
        if self.find_flags(&fates) || self.find_hopeless_places(&fates) { Err(Stop::Restart) } else { Ok(shape) }
    }

    /// Returns whether there are new ones. A place that was translated more than once must be hopeless every time.
    fn find_hopeless_places(&mut self, fates: &Fates) -> bool {
        let mut found = FxHashMap::<usize, Option<usize>>::default();
        for &(place, block) in self.unreached.visits.iter().filter(|visit| fates.cfg.position(visit.1).is_some()) {
            let cut = fates.inevitable_cut(&self.func, block).filter(|_| block != Function::ENTRY);
            found.entry(place).and_modify(|earlier| *earlier = earlier.and(cut)).or_insert(cut);
        }
        let before = self.known.unreached.hopeless.len();
        for (place, cut) in found.into_iter().filter_map(|(place, cut)| Some((place, cut?))) {
            let cause = self.cause_of(&self.unreached.cuts[cut]);
            self.known.unreached.hopeless.entry(place).or_insert(cause);
        }
        self.known.unreached.hopeless.len() > before
    }

    /// The refusals that the finished function may end in.
    pub(super) fn remaining_cuts(&self) -> crate::Cuts {
        let cuts = &self.unreached.cuts;
        crate::Cuts { exist: !cuts.is_empty(), unsupported: cuts.iter().find(|it| !it.is_in_throw).map(|it| it.site) }
    }
}
