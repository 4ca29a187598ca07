//! Kernels written as IR text, run directly.

use cortado_ir::{LaunchShape, Module};
use cortado_simulator::kernel::{self, Violation};

const LENGTH: usize = 256;
const SHARED_BYTES: u32 = 256;

#[repr(align(256))]
struct Aligned([i32; LENGTH]);

/// Runs a body that has `a`, holding 0, 1, 2..., the same array as `alias`, and its thread's number `i`.
fn launch(blocks: u32, threads: u32, body: &str) -> Result<Vec<i32>, Violation> {
    let text = format!(
        "kernel k
         b0(a:int[], alias:int[]):
             t:i32 = thread.x
             b:i32 = block.x
             size:i32 = blocksize.x
             first:i32 = mul b, size
             i:i32 = add first, t
             {}
             return",
        body.replace(';', "\n")
    );
    let mut array = Aligned(std::array::from_fn(|index| index as i32));
    let address = array.0.as_mut_ptr().expose_provenance() as u64;
    let shape = LaunchShape { grid: [blocks, 1, 1], block: [threads, 1, 1] };
    let args = [address, LENGTH as u64, address, LENGTH as u64];
    // SAFETY: the array has `LENGTH` elements, and nothing else uses it during the call.
    let outcome = unsafe { kernel::run(&Module::parse(&text).unwrap().kernels[0], shape, SHARED_BYTES, &args) };
    outcome.map(|()| array.0.to_vec()).map_err(|trap| trap.violation)
}

#[test]
fn every_thread_runs_once() {
    let squares = launch(8, 32, "x:i32 = load.constant a, i; y:i32 = mul x, x; store a, i, y").unwrap();
    assert!(squares.iter().zip(0..).all(|(&square, n)| square == n * n));
    assert_eq!(launch(1000, 7, "atomic.add a, 0:i32, 1:i32").unwrap()[0], 7000);
}

#[test]
fn a_dependence_in_either_direction_gives_a_wrong_answer() {
    for (blocks, threads) in [(1, 32), (32, 1)] {
        let up = launch(blocks, threads, "j:i32 = add i, 1:i32; x:i32 = load a, i; store a, j, x").unwrap();
        assert_ne!(up[..33], [0; 33]);
        let down = launch(blocks, threads, "j:i32 = add i, 1:i32; x:i32 = load a, j; store a, i, x").unwrap();
        assert_ne!(down[..33], [32; 33]);
    }
}

#[test]
fn parameters_change_all_at_once() {
    let swaps = "jump head(1:i32, 2:i32, 0:i32)
        head(x:i32, y:i32, n:i32):; m:i32 = add n, 1:i32; more:bool = lt n, 3:i32; branch more, head(y, x, m), done()
        done():; store.vector a, 0:i32, x, y";
    assert_eq!(launch(1, 1, swaps).unwrap()[..2], [2, 1]);
}

#[test]
fn a_barrier_orders_shared_memory() {
    let reverse = "s:int[] = shared 0:i32, 64:i32; store s, t, i; barrier
        j:i32 = sub 63:i32, t; x:i32 = load s, j; store a, i, x";
    let expected: Vec<_> = (0..64).rev().chain((64..128).rev()).collect();
    assert_eq!(launch(2, 64, reverse).unwrap()[..128], expected);
    assert_ne!(launch(2, 64, &reverse.replace("barrier", "")).unwrap()[..128], expected);
}

#[test]
fn a_shuffle_stays_within_its_warp() {
    let found = launch(1, 64, "x:i32 = shuffle i, 30:i32; store a, i, x").unwrap();
    assert_eq!((&found[..4], &found[32..36]), (&[30, 31, 2, 3][..], &[62, 63, 34, 35][..]));
}

#[test]
fn narrow_elements_are_cut_when_stored_and_widened_when_loaded() {
    let bytes = "p:byte[] = private.4 4:i32; store.vector p, 0:i32, 1:i32, 511:i32, 128:i32, 4:i32
        v:bytex4 = load.vector p, 0:i32; x:i32 = lane.1 v; y:i32 = lane.2 v; store.vector a, 0:i32, x, y";
    assert_eq!(launch(1, 1, bytes).unwrap()[..2], [-1, -128]);
}

#[test]
fn arrays_are_compared_by_identity() {
    let compare = |test: &str| {
        let body = format!("s:int[] = shared 0:i32, 256:i32; c:bool = {test}; x:i32 = zext c; store a, 0:i32, x");
        launch(1, 1, &body).unwrap()[0]
    };
    assert_eq!(["eq a, alias", "eq a, s", "ne s, null:int[]"].map(compare), [1, 0, 1]);
}

#[test]
fn undefined_memory_is_not_zero() {
    for view in ["shared 0:i32, 1:i32", "private.1 1:i32"] {
        let body = format!("s:int[] = {view}; x:i32 = load s, 0:i32; store s, 0:i32, 0:i32; store a, i, x");
        assert!(!launch(3, 1, &body).unwrap().contains(&0));
    }
}

#[test]
fn polling_threads_let_every_other_block_run() {
    let wait = "setter:bool = eq i, 1234:i32; branch setter, set(), poll()
        set():; store a, 0:i32, 1:i32; return
        poll():; flag:i32 = load.volatile a, 0:i32; unset:bool = eq flag, 0:i32; branch unset, poll(), done()
        done():; atomic.add a, 1:i32, 1:i32";
    assert_eq!(launch(100, 32, wait).unwrap()[1], 3200);
}

#[test]
fn what_the_ir_leaves_undefined_is_a_trap() {
    let odd_threads = |op: &str| {
        format!("low:i32 = and t, 1:i32; odd:bool = ne low, 0:i32; branch odd, x(), y(); x():; {op}; jump y(); y():")
    };
    let cases = [
        ("store a, 256:i32, 0:i32", Violation::OutOfBounds { index: 256, count: 1, length: 256 }),
        ("x:i32 = load a, -1:i32", Violation::OutOfBounds { index: -1, count: 1, length: 256 }),
        ("x:i32 = load null:int[], 0:i32", Violation::OutOfBounds { index: 0, count: 1, length: -1 }),
        ("v:intx4 = load.vector a, 2:i32", Violation::Misaligned { index: 2, bytes: 16 }),
        ("s:long[] = shared 4:i32, 1:i32; store s, 0:i32, 0:i64", Violation::Misaligned { index: 0, bytes: 8 }),
        ("s:int[] = shared 0:i32, 99:i32; store s, 64:i32, t", Violation::BeyondStorage { end: 260, available: 256 }),
        ("p:int[] = private.2 3:i32; store p, 2:i32, t", Violation::BeyondStorage { end: 12, available: 8 }),
        ("p:int[] = private.2 2:i32; atomic.add p, 0:i32, t", Violation::PrivateAtomic),
        ("store alias, 5:i32, t; v:intx4 = load.vector a, 4:i32", Violation::StaleLoad { index: 4 }),
        ("n:int[] = new 1:i32", Violation::HostCode("new".into())),
        (&odd_threads("barrier"), Violation::DivergentBarrier),
        (&odd_threads("z:i32 = shuffle t, 1:i32"), Violation::DivergentShuffle),
    ];
    for (body, expected) in cases {
        assert_eq!(launch(1, 32, body), Err(expected), "{body}");
    }
    assert!(matches!(launch(1, 512, ""), Err(Violation::Shape(_))));
}
