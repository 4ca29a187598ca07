//! A thread to a point, for a nest that gains only from holding an element in a register.

use super::space::Layout;
use super::{Space, THREADS, Tiling};

pub fn tile(space: &mut Space) -> Option<Vec<Tiling>> {
    let (layout, is_long) =
        (Layout { tile: vec![THREADS], resident: 2, shared_bytes: 0, kind: "held" }, space.are_long(&[space.axes[0]]));
    space.holds_elements.then(|| {
        vec![space.kernel(&layout, is_long, |space, b, thread, origin| {
            let point = space.clamped_point(b, origin, &[thread]);
            let lane = space.lane(b, point, []);
            space.run_point(b, &mut [lane]);
        })]
    })
}
