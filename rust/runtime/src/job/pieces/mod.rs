//! A job in pieces: it runs its plan's twin, and moves windows of its large heap arrays; see [`cortado_plan::pieces`].
//!
//! The job's thread does all the copying on the host, so such a job has stored all that went through windows when it
//! returns. It stores each piece as that ends only if a dry run has shown that nothing can fail afterwards.

mod conveyor;
mod course;
mod held;
mod homes;
mod windows;

use std::collections::HashMap;

use cortado_plan::ArrayId;
use cortado_plan::pieces::Cutting;

pub(crate) use self::conveyor::Belts;
use self::conveyor::Conveyor;
pub(super) use self::course::Division;
use self::homes::Homes;
use self::windows::{Closed, OpenWindow};

pub(super) struct Pieces {
    cutting: Cutting,
    conveyor: Conveyor,
    homes: Homes,
    windows: HashMap<ArrayId, OpenWindow>,
    closed: Closed,
    /// The heap has been changed and memory has run out, so new arrays go in the host's.
    overflows: bool,
}
