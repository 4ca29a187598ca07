//! Stream-ordered allocation on a card without memory pools, against the fake driver of the packaging tests.
//!
//! The fake runs a stream's operations only while the stream is not paused, and unmaps memory as soon as it is freed.
//! So a block that is reused too early shows as wrong data, and one that is given back too early as a crash.

use std::path::Path;
use std::process::{self, Command};
use std::{fs, slice};

use cortado_cuda::CudaDevice;
use cortado_runtime::{Address, Device, Direction, Operation, PinnedMemory, Queue, Shared};
use libloading::Library;
use once_cell::sync::Lazy;
use parking_lot::{Mutex, MutexGuard};
use proptest::prelude::*;

const MIB: u64 = 1 << 20;
const CARD_BYTES: u64 = 512 * MIB;
const SPARE_BYTES: u64 = 64 * MIB;

/// Once it is loaded, its soname makes it the process's `libcuda.so.1`. The tests take turns at its one card.
static FAKE: Lazy<Mutex<Fake>> = Lazy::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/packaging/src/test/resources/driver.c");
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("libcuda-{}.so", process::id()));
    let flags = ["-shared", "-fPIC", "-pthread", "-Wl,-soname,libcuda.so.1", "-DPOOLS=0", "-DMEMORY_MIB=512", "-o"];
    assert!(Command::new("cc").args(flags).arg(&file).arg(source).status().unwrap().success());
    // SAFETY: the fake has no initialisers.
    let library = unsafe { Library::new(&file) }.unwrap();
    fs::remove_file(file).unwrap();
    Mutex::new(Fake(library))
});

struct Fake(Library);

impl Fake {
    fn pause(&self, queue: &dyn Queue, paused: bool) {
        // SAFETY: that is the function's type, and the stream is the fake's.
        unsafe { self.0.get::<unsafe extern "C" fn(u64, i32)>("fake_pause").unwrap()(queue.handle(), paused.into()) }
    }

    fn counter(&self, name: &str) -> u64 {
        // SAFETY: every counter has this type.
        unsafe { self.0.get::<unsafe extern "C" fn() -> u64>(format!("fake_{name}")).unwrap()() }
    }
}

/// The lock comes last, so that it is dropped after the device has given its memory back.
fn open() -> (CudaDevice, [Box<dyn Queue>; 3], MutexGuard<'static, Fake>) {
    let fake = FAKE.lock();
    let device = CudaDevice::open(0, None).unwrap();
    let queues = [(); 3].map(|()| device.new_queue().unwrap());
    (device, queues, fake)
}

fn allocate(queue: &dyn Queue, bytes: u64) -> Address {
    queue.allocate(bytes).unwrap().expect("there is room")
}

/// Allocates and frees at once, as for a temporary.
fn cycle(queue: &dyn Queue, bytes: u64) -> Address {
    let address = allocate(queue, bytes);
    // SAFETY: nothing uses it.
    unsafe { queue.free(address) };
    address
}

#[test]
fn a_busy_stream_reuses_its_own_temporary_without_waiting() {
    let (_device, [a, ..], fake) = &open();
    let (allocations, waits) = (fake.counter("allocation_count"), fake.counter("wait_count"));
    fake.pause(&**a, true);
    let first = cycle(&**a, 100 * MIB);
    assert!((0..1000).all(|less| cycle(&**a, 100 * MIB - less) == first));
    assert_eq!((fake.counter("allocation_count"), fake.counter("wait_count")), (allocations + 1, waits));
}

#[test]
fn another_stream_gets_a_block_only_once_its_free_has_run() {
    let (_device, [a, b, c], fake) = &open();
    fake.pause(&**a, true);
    fake.pause(&**b, true);
    let first = cycle(&**a, MIB);
    assert_ne!(cycle(&**b, MIB), first);
    fake.pause(&**a, false);
    assert_eq!(cycle(&**c, MIB), first);
}

#[test]
fn a_block_that_is_dropped_unused_still_waits_for_its_earlier_free() {
    let (_device, [a, b, c], fake) = &open();
    fake.pause(&**a, true);
    let first = cycle(&**a, MIB);
    assert_eq!(allocate(&**a, MIB), first);
    // SAFETY: nothing has used it since it was allocated.
    unsafe { b.free(first) };
    assert_ne!(cycle(&**b, MIB), first);
    assert_ne!(cycle(&**c, MIB), first);
}

#[test]
fn a_large_busy_block_is_shared_by_making_the_stream_wait() {
    let (device, [a, b, _], fake) = &open();
    let (waits, event) = (fake.counter("wait_count"), device.new_event().unwrap());
    fake.pause(&**a, true);
    assert_eq!(cycle(&**a, 100 * MIB), cycle(&**b, 100 * MIB));
    // SAFETY: the event outlives the queue's use of it.
    unsafe { b.issue(&Operation::Record(Shared(event.clone()))).unwrap() };
    assert_eq!((event.wait(Default::default()), fake.counter("wait_count")), (Ok(false), waits));
    fake.pause(&**a, false);
    assert_eq!(event.wait(Default::default()), Ok(true));
}

#[test]
fn changing_sizes_do_not_pile_up() {
    let (_device, [a, ..], fake) = &open();
    for bytes in (1..=100).map(|mib| mib * MIB) {
        cycle(&**a, bytes);
        assert!(fake.counter("allocated_bytes") <= bytes + SPARE_BYTES);
    }
}

#[test]
fn a_full_card_takes_back_what_another_executor_caches() {
    let (_device, [a, ..], fake) = &open();
    fake.pause(&**a, true);
    cycle(&**a, CARD_BYTES / 2);
    let other = CudaDevice::open(0, None).unwrap().new_queue().unwrap();
    let all = allocate(&*other, CARD_BYTES);
    assert_eq!(a.allocate(1), Ok(None));
    // SAFETY: nothing uses it.
    unsafe { other.free(all) };
    cycle(&**a, 1);
}

#[test]
fn trimming_and_closing_give_everything_back() {
    let (device, queues, fake) = open();
    cycle(&*queues[0], MIB);
    device.trim();
    assert_eq!(fake.counter("allocated_bytes"), 0);
    cycle(&*queues[0], MIB);
    drop((device, queues));
    assert_eq!(fake.counter("allocated_bytes"), 0);
}

#[derive(Clone, Debug)]
enum Step {
    /// Allocates a block, and writes the step's number at its start.
    Write(u64),
    /// Reads the stream's oldest block back, and frees it.
    Read,
    /// Allocates a block, and frees it unused on the next stream, as happens when a later allocation fails.
    Abandon(u64),
    Pause(bool),
    Trim,
}

fn step() -> impl Strategy<Value = Step> {
    let bytes = || prop::sample::select(vec![8, 4000, 4096, 30 * MIB, 33 * MIB, 70 * MIB, 200 * MIB]);
    prop_oneof![
        8 => bytes().prop_map(Step::Write),
        8 => Just(Step::Read),
        3 => bytes().prop_map(Step::Abandon),
        6 => any::<bool>().prop_map(Step::Pause),
        1 => Just(Step::Trim),
    ]
}

fn words(memory: &mut dyn PinnedMemory, count: usize) -> &mut [usize] {
    // SAFETY: the memory is aligned and has that many words, and no stream is running.
    unsafe { slice::from_raw_parts_mut(memory.start().cast(), count) }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_stream_reads_what_it_wrote(steps in prop::collection::vec((0..3usize, step()), 1..120)) {
        let (device, queues, fake) = &open();
        let [mut written, mut read] = [(); 2].map(|()| device.allocate_pinned(8 * steps.len()).unwrap());
        words(&mut *written, steps.len()).iter_mut().zip(0..).for_each(|(word, number)| *word = number);
        let slot = |memory: &dyn PinnedMemory, number: usize| memory.start() as Address + 8 * number as u64;
        let (mut live, mut numbers_read) = (Vec::<(usize, usize, Address, u64)>::new(), Vec::new());
        let mut peak = 0;
        // The reads at the end empty every stream.
        let last_reads = (0..3).flat_map(|stream| vec![(stream, Step::Read); steps.len()]);
        for (number, (stream, step)) in steps.iter().cloned().chain(last_reads).enumerate() {
            let queue = &*queues[stream];
            match step {
                Step::Write(bytes) | Step::Abandon(bytes) => {
                    // A block may be an eighth larger than what was asked for.
                    let needed = (live.iter().map(|block| block.3).sum::<u64>() + bytes) * 9 / 8 + MIB;
                    let Some(address) = queue.allocate(bytes).unwrap() else {
                        prop_assert!(needed > CARD_BYTES);
                        continue;
                    };
                    peak = needed.max(peak);
                    prop_assert!(fake.counter("allocated_bytes") <= peak + SPARE_BYTES);
                    if let Step::Write(_) = step {
                        let copy = copy_word(Direction::ToDevice, address, slot(&*written, number));
                        // SAFETY: the block is freed later on the same stream.
                        unsafe { queue.issue(&copy).unwrap() };
                        live.push((stream, number, address, bytes));
                    } else {
                        // SAFETY: nothing has used it.
                        unsafe { queues[(stream + 1) % 3].free(address) };
                    }
                }
                Step::Read => {
                    let Some(oldest) = live.iter().position(|block| block.0 == stream) else { continue };
                    let (_, number, address, _) = live.remove(oldest);
                    // SAFETY: only this stream has used the block.
                    unsafe {
                        queue.issue(&copy_word(Direction::ToHost, slot(&*read, number), address)).unwrap();
                        queue.free(address);
                    }
                    numbers_read.push(number);
                }
                Step::Pause(paused) => fake.pause(queue, paused),
                Step::Trim => device.trim(),
            }
        }
        device.trim();
        prop_assert_eq!(fake.counter("allocated_bytes"), 0);
        let read = words(&mut *read, steps.len());
        prop_assert_eq!(numbers_read.iter().map(|&number| read[number]).collect::<Vec<_>>(), numbers_read);
    }
}

fn copy_word(direction: Direction, to: Address, from: Address) -> Operation {
    Operation::Copy { direction, to, from, bytes: 8 }
}
