use std::sync::Arc;

use cortado_plan::{ArrayId, Command, Execution, LaunchArg, Part, Plan, Stop, Touch};

const COPY_KERNEL: &str = "
    kernel copy
    b0(from:int[], to:int[]):
        i:i32 = thread.x
        v:i32 = load from, i
        store to, i, v
        return";

fn start(host: &str, scalars: &[u64], arrays: &[u32]) -> Execution {
    let plan = Arc::new(Plan::parse(&format!("function host\n{host}{COPY_KERNEL}")).unwrap());
    let ids: Vec<_> = arrays.iter().map(|&id| Some(ArrayId(id))).collect();
    Execution::new(plan, scalars, &ids, &vec![32; arrays.iter().max().map_or(0, |&id| id as usize + 1)])
}

const OVERWRITE: &str = "
    b0(a:int[], b:int[]):
        discard b
        launch.0 32:i64, 1:i64, 1:i64, 0:i32, a, b
        return";

#[test]
fn an_overwritten_argument_is_not_uploaded() {
    let mut execution = start(OVERWRITE, &[], &[0, 1]);
    execution.advance(&mut Vec::new());
    let [a, b] = [0, 1].map(|id| execution.usage(ArrayId(id)));
    assert_eq!([a.needs_contents, a.written, b.needs_contents, b.written], [true, false, false, true]);
}

#[test]
fn an_overwritten_argument_that_is_also_the_input_is_uploaded() {
    let mut execution = start(OVERWRITE, &[], &[0, 0]);
    execution.advance(&mut Vec::new());
    assert!(execution.usage(ArrayId(0)).needs_contents);
}

#[test]
fn a_host_load_waits_for_one_read_of_its_neighbours_too() {
    let host = "
        b0(a:int[]):
            x:i32 = load a, 1:i32
            y:i32 = load a, 2:i32
            sum:i32 = add x, y
            return sum";
    let mut execution = start(host, &[], &[0]);
    assert_eq!(execution.advance(&mut Vec::new()), Stop::Read { array: ArrayId(0), offset: 0, bytes: 128 });
    execution.supply(&(0..32).flat_map(|i: i32| (i * 10).to_le_bytes()).collect::<Vec<_>>());
    assert_eq!(execution.advance(&mut Vec::new()), Stop::Returned { scalars: vec![30], arrays: vec![] });
}

#[test]
fn allocations_in_a_loop_are_freed_as_it_goes() {
    let host = "
        b0(a:int[], steps:i32):
            jump head(a, steps)
        head(now:int[], left:i32):
            more:bool = lt 0:i32, left
            branch more, body(), done()
        body():
            next:int[] = new 32:i32
            launch.0 32:i64, 1:i64, 1:i64, 0:i32, now, next
            fewer:i32 = sub left, 1:i32
            jump head(next, fewer)
        done():
            return now";
    let mut execution = start(host, &[1000], &[0]);
    let mut commands = Vec::new();
    while execution.advance(&mut commands) == Stop::Paused {}
    let (mut live, mut peak) = (0, 0);
    for command in &commands {
        live +=
            i32::from(matches!(command, Command::Allocate { .. })) - i32::from(matches!(command, Command::Free { .. }));
        peak = peak.max(live);
    }
    assert_eq!((live, peak), (1, 2));
}

#[test]
fn a_view_is_a_range_of_its_array_however_long_that_is() {
    let host = "
        b0(block:byte[]):
            from:int[] = view block, 4294967296:i64, 8:i32
            again:int[] = view block, 4294967296:i64, 8:i32
            to:int[] = view block, 5368709104:i64, 8:i32
            footprint from, 1:i64, 2:i64, 0:bool, 0:bool, 0:bool
            launch.0 32:i64, 1:i64, 1:i64, 0:i32, from, to
            same:bool = eq from, again
            cut:i32 = length to
            return same, cut";
    let plan = Arc::new(Plan::parse(&format!("function host\n{host}{COPY_KERNEL}")).unwrap());
    let (array, mut commands) = (ArrayId(0), Vec::new());
    let mut execution = Execution::new(plan, &[], &[Some(array)], &[5_i64 << 30]);
    execution.track(array);
    assert_eq!(execution.advance(&mut commands), Stop::Returned { scalars: vec![1, 4], arrays: Vec::new() });
    let [read, write, Command::Launch(launch)] = &commands[..] else { panic!("{commands:?}") };
    let (from, to) = (4 << 30, (5 << 30) - 16);
    assert_eq!(*read, Command::Touch { array, part: Part::Bytes(from + 4..from + 12), kind: Touch::Read });
    assert_eq!(*write, Command::Touch { array, part: Part::Bytes(to..to + 16), kind: Touch::Update });
    assert_eq!(launch.args[2..], [LaunchArg::Address(array, to), LaunchArg::Word(4)]);
}
