//! Mistakes in how a grid's threads cooperate, and loops that are wrongly marked `@Parallel`. The simulator reports one
//! as a fault whose details are two locations.

use cranelift_entity::EntityRef;

use crate::{FaultKind, Loc, Site, SiteId, SourceMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// Two writes.
    WritesRace,
    /// A write and a read.
    ReadRaces,
    /// A copy and an access.
    CopyUnfinished,
    /// Two barriers.
    BarriersDiffer,
    /// A barrier and the branch at which other threads avoid it.
    BarrierSkipped,
    /// A warp operation and where other lanes wait.
    WarpDiverges,
    /// A tensor-core operation and the branch at which other lanes avoid it.
    WarpIncomplete,
    /// Writes of two iterations.
    WritesDepend,
    /// One iteration's write and another's read.
    ReadDepends,
}

impl Hazard {
    const ALL: [Hazard; 9] = [
        Hazard::WritesRace,
        Hazard::ReadRaces,
        Hazard::CopyUnfinished,
        Hazard::BarriersDiffer,
        Hazard::BarrierSkipped,
        Hazard::WarpDiverges,
        Hazard::WarpIncomplete,
        Hazard::WritesDepend,
        Hazard::ReadDepends,
    ];

    /// A site beyond any that a program has.
    pub fn site(self) -> SiteId {
        SiteId::from_u32(i32::MAX as u32 - self as u32)
    }

    fn describe(self, a: &str, b: &str) -> String {
        const UNORDERED: &str = "with no barrier between them";
        match self {
            Hazard::WritesRace => {
                format!("shared-memory race: one thread writes an element at {a} and another at {b}, {UNORDERED}")
            }
            Hazard::ReadRaces => format!(
                "shared-memory race: one thread writes an element at {a} and another reads it at {b}, {UNORDERED}"
            ),
            Hazard::CopyUnfinished => {
                format!("shared-memory race: the asynchronous copy at {a} has not been waited for by the access at {b}")
            }
            Hazard::BarriersDiffer => {
                format!("divergent barrier: some threads of a block wait at {a} and others at {b}")
            }
            Hazard::BarrierSkipped => {
                format!("divergent barrier: some threads of a block wait at {a} and others pass it by at {b}")
            }
            Hazard::WarpDiverges => {
                format!("divergent warp operation: some lanes of a warp wait at {a} and others at {b}")
            }
            Hazard::WarpIncomplete if a == b => format!("divergent warp operation: the call at {a} needs all 32 lanes"),
            Hazard::WarpIncomplete => {
                format!("divergent warp operation: the call at {a} needs all 32 lanes, and some pass it by at {b}")
            }
            Hazard::WritesDepend => {
                format!("false @Parallel: one iteration writes an element at {a} and another writes it at {b}")
            }
            Hazard::ReadDepends => {
                format!("false @Parallel: one iteration writes an element at {a} and another reads it at {b}")
            }
        }
    }
}

impl SourceMap {
    /// What a fault with these details stands for, be it at one of the program's sites or a hazard.
    pub fn fault(&self, site: SiteId, details: [i32; 2]) -> Option<Site> {
        let Some(hazard) = Hazard::ALL.into_iter().find(|it| it.site() == site) else {
            return self.site(site).cloned();
        };
        let [a, b] = details.map(|detail| self.user_loc(Loc::new(detail as usize)));
        let message = Some(vec![hazard.describe(&self.position(a), &self.position(b))]);
        Some(Site::Fault(FaultKind::Thrown { class: "java.lang.IllegalStateException".into(), message }, a))
    }
}
