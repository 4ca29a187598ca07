use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

use cortado_ir::Reason;
use cortado_plan::cost::Card;
use cortado_plan::dry_run::{self, Argument, Home, Surroundings};
use cortado_plan::{ArrayId, Launch, Plan};

const COPY_KERNEL: &str = "
    kernel copy
    b0(from:int[], to:int[]):
        i:i32 = thread.x
        v:i32 = load from, i
        store to, i, v
        return";

/// Every element of every heap array is 3.
struct Threes;

impl Surroundings for Threes {
    type Error = Infallible;

    fn card(&self) -> Card {
        Card::H100
    }

    fn memory_limit(&self) -> u64 {
        u64::MAX
    }

    fn read(&self, _: ArrayId, _: u64, into: &mut [u8]) -> Result<(), Infallible> {
        into.as_chunks_mut().0.fill(3_i32.to_le_bytes());
        Ok(())
    }

    fn bytes_of_rows(&self, _: ArrayId, _: Range<u64>) -> Range<u64> {
        unreachable!("no array has rows")
    }

    fn misfit(&self, _: &Launch) -> Result<Option<(Reason, String)>, Infallible> {
        unreachable!("no kernel is a grid")
    }
}

/// The account of host code that takes two heap arrays, `a` and `b`, and has copied the first to the second.
fn account(rest: &str) -> String {
    let text = format!("function host\nb0(a:int[], b:int[]):\n{COPY}\n{rest}{COPY_KERNEL}");
    let plan = Arc::new(Plan::parse(&text.replace("COPY", COPY)).unwrap());
    let (parameters, arguments) = ([0, 1].map(|id| Some(ArrayId(id))), [Argument { length: 32, home: Home::Heap }; 2]);
    let work = dry_run::Work {
        plan: &plan,
        scalars: &[],
        parameters: &parameters,
        arguments: &arguments,
        surroundings: &Threes,
    };
    let Ok(account) = work.account();
    assert!(plan.kernels.iter().all(|kernel| !kernel.is_generated()) && plan.slowness.get().is_none());
    account.describe(&plan)
}

const COPY: &str = "launch.0 32:i64, 1:i64, 1:i64, 0:i32, a, b";

/// Copies again as many times as `bound` says.
const REPEAT: &str = "
        jump head(bound)
    head(left:i32):
        more:bool = lt 0:i32, left
        branch more, body(), done()
    body():
        COPY
        fewer:i32 = sub left, 1:i32
        jump head(fewer)
    done():
        COPY
        return";

#[track_caller]
fn assert_says(account: &str, words: &str) {
    assert!(account.contains(words), "{words}\nis not in\n{account}");
}

#[test]
fn an_element_that_no_kernel_has_written_is_read_from_the_heap() {
    assert_says(&account(&format!("bound:i32 = load a, 5:i32{REPEAT}")), "in all: 5 launches, 0 waits");
}

#[test]
fn a_loop_on_what_a_kernel_has_written_is_passed_over() {
    let account = account(&format!("bound:i32 = load b, 5:i32{REPEAT}"));
    assert_says(&account, "the launches, if any, of the loops");
    assert_says(&account, "apart from that: 2 launches, 1 wait");
    assert_says(&account, "cannot be captured");
}

#[test]
fn what_host_code_has_stored_since_is_known_until_the_next_kernel() {
    let stored =
        |between: &str| account(&format!("store b, 5:i32, 7:i32\n{between}\nbound:i32 = load b, 5:i32{REPEAT}"));
    assert_says(&stored(""), "in all: 9 launches, 1 wait");
    assert_says(&stored("COPY"), "apart from that: 3 launches, 1 wait");
}

#[test]
fn an_unknown_value_stays_unknown_through_an_array() {
    let rest = format!("x:i32 = load b, 0:i32\nstore a, 1:i32, x\nbound:i32 = load a, 1:i32{REPEAT}");
    assert_says(&account(&rest), "apart from that: 2 launches");
}

#[test]
fn a_branch_that_only_picks_a_value_loses_nothing_else() {
    let diamond = |[yes, no]: [&str; 2]| {
        account(&format!(
            "   x:i32 = load b, 0:i32
                is_small:bool = lt x, 9:i32
                branch is_small, small(), large()
            small():
                jump join(x, {yes})
            large():
                jump join(9:i32, {no})
            join(least:i32, bound:i32):{REPEAT}"
        ))
    };
    assert_says(&diamond(["2:i32", "2:i32"]), "in all: 4 launches, 1 wait");
    assert_says(&diamond(["2:i32", "3:i32"]), "apart from that: 2 launches, 1 wait");
}

#[test]
fn a_loop_that_never_ends_is_cut_short() {
    assert_says(&account("jump again()\nagain():\njump again()"), "in all, more than: 1 launch");
    assert_says(&account(&format!("bound:i32 = add 2000000000:i32, 0:i32{REPEAT}")), "in all, more than: 100,");
}
