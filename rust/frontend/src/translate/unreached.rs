//! Code that cannot run on the device, and is refused only if it is reached.

use cortado_ir::{Block, Refusal, Terminator};

use super::body::Body;
use super::{Result, Stop, Translator};
use crate::Shape;

/// What holds from one attempt to the next.
#[derive(Default)]
pub struct Findings {}

#[derive(Default)]
pub struct Unreached {}

impl Translator<'_, '_> {
    /// Translates a basic block. Its path ends at whatever cannot run on the device.
    pub(super) fn run_block_or_refuse(&mut self, body: &Body, index: usize) -> Result<()> {
        let start = (self.block, self.func[self.block].insts.len());
        match self.run_block(body, index).map_err(|stop| self.locate(stop)) {
            Ok(()) | Err(Stop::PathEnded) => {}
            Err(Stop::Refused(refusal)) if body.flow.blocks[index].is_doomed && index > 0 => {
                self.refuse_if_reached(start, *refusal)
            }
            Err(stop) => return Err(stop),
        }
        Ok(())
    }

    /// Code that only builds an exception, with a formatted message say, need not stop work that never gets there.
    fn refuse_if_reached(&mut self, (block, length): (Block, usize), refusal: Refusal) {
        self.func[block].insts.truncate(length);
        self.func[block].end = Terminator::Refuse(self.source.add_conditional_refusal(refusal));
    }

    pub(super) fn settle_unreached(&mut self, outcome: Result<Shape>) -> Result<Shape> {
        outcome
    }

    /// Enters or leaves the monitor of an object, or of a class if there is none.
    pub(super) fn lock(&mut self, _object: Option<&super::slot::Slot>) -> Result<()> {
        Err(self.refuse(super::Obstacle::Synchronized))
    }
}
