//! A warpgroup's product gives PTX's layout of sums, and each wait or fence that is left out is noticed.

use cortado_ir::{LaunchShape, Module};
use cortado_simulator::kernel::{self, Violation};

const WORDS: usize = 2048;

#[repr(align(256))]
struct Aligned([i32; WORDS]);

const BULK: &str = "is_leader:bool = eq t, 0:i32
    branch is_leader, leader(), all()
    leader():
    grid.bulk.counter counters, 0:i32, 1:i32
    grid.bulk.fence
    grid.bulk.copy tile, 0:i32, a, 0:i32, 8192:i32, counters, 0:i32
    jump all()
    all():
    barrier
    grid.bulk.await counters, 0:i32, 0:i32";

/// Each thread copies four chunks.
fn by_threads() -> String {
    let copy = |nth| format!("at{nth}:i32 = add own, {}:i32\ngrid.copy tile, at{nth}, a, at{nth}, 16:i32\n", 512 * nth);
    (0..4).map(copy).collect::<String>() + "grid.commit\ngrid.await 0:i32\ngrid.bulk.fence\nbarrier"
}

/// Multiplies the second 32 bytes of 64 lines by those of the first 8, and has each thread store its four sums.
fn program(copying: &str) -> String {
    format!(
        "kernel k
        b0(a:int[], out:int[]):
        t:i32 = thread.x
        own:i32 = mul t, 4:i32
        tile:int[] = shared 0:i32, 2048:i32
        counters:long[] = shared 8192:i32, 1:i32
        {copying}
        sums:intx4 = grid.sums
        grid.products.begin
        grid.group.s8 sums, tile, 8:i32, 0:i32, tile, 8:i32, 0:i32, 1:bool
        grid.products.commit
        grid.products.await 0:i32
        v:intx4 = grid.sums.read sums
        v0:i32 = lane.0 v
        v1:i32 = lane.1 v
        v2:i32 = lane.2 v
        v3:i32 = lane.3 v
        store.vector out, own, v0, v1, v2, v3
        return"
    )
}

fn word(index: usize) -> i32 {
    (index as i32).wrapping_mul(0x2545_f491)
}

fn launch(text: &str) -> Result<[i32; WORDS], Violation> {
    let mut arrays = [Aligned(std::array::from_fn(word)), Aligned([0; WORDS])];
    let [a, out] = arrays.each_mut().map(|it| it.0.as_mut_ptr().expose_provenance() as u64);
    let (shape, args) = (LaunchShape { grid: [1; 3], block: [128, 1, 1] }, [a, WORDS as u64, out, WORDS as u64]);
    // SAFETY: each array has `WORDS` elements, and nothing else uses them during the call.
    let outcome = unsafe { kernel::run(&Module::parse(text).unwrap().kernels[0], shape, 8200, &args) };
    outcome.map(|()| arrays[1].0).map_err(|trap| trap.violation)
}

#[test]
fn the_factors_are_swizzled_and_each_thread_has_two_pairs_of_columns() {
    let byte = |line: usize, at: usize| {
        let offset = 128 * line + 16 * ((at / 16) ^ (line % 8)) + at % 16;
        i32::from(word(offset / 4).to_le_bytes()[offset % 4] as i8)
    };
    let sum = |at: usize| {
        let (thread, own) = (at / 4, at % 4);
        let (row, column) = (thread / 32 * 16 + thread % 32 / 4 + own / 2 * 8, thread % 4 * 2 + own % 2);
        (32..64).map(|at| byte(row, at) * byte(column, at)).sum()
    };
    for copying in [BULK, &by_threads()] {
        assert_eq!(launch(&program(copying)).unwrap()[..512], (0..512).map(sum).collect::<Vec<i32>>());
    }
}

#[test]
fn no_wait_and_no_fence_can_be_left_out() {
    let steps = ["fence", "await", "barrier", "begin", "commit"];
    for whole in [program(BULK), program(&by_threads())] {
        let lines: Vec<_> = whole.lines().collect();
        for at in (0..lines.len()).filter(|&at| steps.iter().any(|step| lines[at].contains(step))) {
            let outcome = launch(&[&lines[..at], &lines[at + 1..]].concat().join("\n"));
            assert!(
                matches!(outcome, Err(Violation::Asynchronous(_) | Violation::Hazard(..))),
                "without {}",
                lines[at]
            );
        }
    }
}

#[test]
fn a_factor_stays_until_its_product_has_been_awaited() {
    let early =
        program(BULK).replace("grid.products.await", "barrier\nstore tile, own, t\nbarrier\ngrid.products.await");
    assert!(matches!(launch(&early), Err(Violation::Asynchronous(_))));
}
