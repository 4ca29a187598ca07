//! What the compiler tells the user when a loop cannot run on the device.

pub mod grid;

use cortado_ir::{Loc, Reason, Refusal};

/// One access, as a message speaks of it.
pub struct Touch<'a> {
    pub array: Option<&'a str>,
    pub writes: bool,
    /// It touches the same elements in every iteration of the outermost loop.
    pub is_fixed: bool,
    pub loc: Loc,
}

fn refusal(reason: Reason, loc: Loc, problem: impl Into<String>, advice: impl Into<String>) -> Refusal {
    Refusal { reason, problem: problem.into(), advice: advice.into(), loc }
}

pub fn quoted(name: Option<&str>, otherwise: &str) -> String {
    name.map_or_else(|| otherwise.to_owned(), |name| format!("`{name}`"))
}

pub fn not_with_these_values(loc: Loc) -> Refusal {
    refusal(Reason::LoopDependence, loc, "with these values its iterations cannot be shown to be independent", "")
}

pub fn offset_overflows(loc: Loc) -> Refusal {
    let problem = "an offset in bytes overflows an int, or lies outside its array";
    refusal(Reason::Unsupported, loc, problem, "Compute the offset in longs.")
}

pub fn too_many_pieces(loc: Loc) -> Refusal {
    let problem = "an array on the heap is accessed as 2^31 or more numbers that are narrower than its elements";
    refusal(Reason::TooLarge, loc, problem, "Use a native segment.")
}

pub fn too_many_terms(loc: Loc) -> Refusal {
    let problem =
        "one iteration adds more than 2^29 terms to a floating-point total, which is too many to keep in order";
    refusal(Reason::TooLarge, loc, problem, "Allow regrouping with @GpuKernel(reassociate = true).")
}

pub fn dependence(store: Touch, other: Touch, same_name: bool, same_access: bool) -> Refusal {
    let array = quoted(store.array, "an array");
    let (problem, advice) = if !same_name {
        let (names, verb) = (store.array.zip(other.array), if other.writes { "writes" } else { "reads" });
        let both = names.map_or_else(|| "two arguments".to_owned(), |(a, b)| format!("`{a}` and `{b}`"));
        (
            format!("{both} are the same array, and one iteration writes an element that another {verb}"),
            "Pass separate arrays.",
        )
    } else if same_access || other.writes {
        let advice = if store.is_fixed {
            "Use a local variable, or allocate a scratch array inside the loop."
        } else {
            "Give each iteration its own elements, or mark the loop variable @Parallel if they never collide."
        };
        (format!("two iterations may write the same element of {array}"), advice)
    } else {
        let advice = "Write the results to a second array, or mark the loop variable @Parallel if they never collide.";
        (format!("one iteration may write an element of {array} that another reads"), advice)
    };
    refusal(Reason::LoopDependence, store.loc, problem, advice)
}

pub fn shared_scratch(store: Touch) -> Refusal {
    let problem = format!("the iterations share {}, which belongs to one thread", quoted(store.array, "an array"));
    refusal(Reason::LoopDependence, store.loc, problem, "Allocate it inside the loop.")
}

pub fn carried(variable: Option<&str>, loc: Loc) -> Refusal {
    let problem = format!("each iteration needs the value of {} from the one before", quoted(variable, "a variable"));
    let advice = "Compute it from the loop variable, or only accumulate into it (+, *, min, max, &, |, ^) and read it after the loop.";
    refusal(Reason::LoopDependence, loc, problem, advice)
}

pub fn uncounted(loc: Loc) -> Refusal {
    let advice = "Compare a counter that moves by a fixed step with a bound that the loop does not change, and leave early with break.";
    refusal(Reason::UncountedLoop, loc, "the number of iterations is not known before the loop starts", advice)
}

pub fn counter_wraps(loc: Loc) -> Refusal {
    let problem = "with these values the loop's counter never reaches its bound, or overflows on the way";
    refusal(Reason::UncountedLoop, loc, problem, "Check the start, the bound and the step.")
}

pub fn too_many_iterations(loc: Loc) -> Refusal {
    refusal(Reason::TooLarge, loc, "the loop has more than 2^47 iterations", "Give it a smaller bound.")
}

pub fn exit_depends_on_stores(store: Touch) -> Refusal {
    let problem =
        format!("whether the loop ends early depends on what it writes to {}", quoted(store.array, "an array"));
    refusal(Reason::LoopDependence, store.loc, problem, "Find where it ends in one loop, and write in a second.")
}

pub fn exit_depends_on(variable: Option<&str>, loc: Loc) -> Refusal {
    let problem = format!(
        "whether the loop ends depends on the value of {} from earlier iterations",
        quoted(variable, "a variable")
    );
    refusal(Reason::LoopDependence, loc, problem, "Leave with break or return on a test of the current element alone.")
}

pub fn private_array_too_large(limit: u32, loc: Loc) -> Refusal {
    let problem = format!("an array allocated inside a parallel loop may have more than {limit} elements");
    let advice =
        "Give it a smaller constant length, or allocate one array before the loop with a part for each iteration.";
    refusal(Reason::TooLarge, loc, problem, advice)
}

pub fn private_array_outlives(loc: Loc) -> Refusal {
    let problem = "an array that one iteration of a parallel loop allocates is still in use in the next";
    refusal(Reason::Unsupported, loc, problem, "Allocate two arrays before the loop, and swap them.")
}

pub fn only_recursion(method: &str, loc: Loc) -> Refusal {
    let problem = format!("{method} is recursive, and no parallel loop is around it or inside it");
    refusal(
        Reason::Recursion,
        loc,
        problem,
        "Call it from a loop over many inputs, or rewrite the recursion as a loop.",
    )
}

pub fn too_deep(method: &str, depth: u32, loc: Loc) -> Refusal {
    let problem = format!("{method} recurses more than {depth} calls deep");
    refusal(Reason::Recursion, loc, problem, "Check that the recursion ends, or rewrite it as a loop.")
}

pub fn pool_is_full(method: &str, bytes: u32, loc: Loc) -> Refusal {
    let problem =
        format!("the calls of {method} that are in progress hold more than {} KiB of new arrays", bytes >> 10);
    refusal(Reason::TooLarge, loc, problem, "Allocate the arrays before the recursion, and pass them down.")
}

pub fn leaves_recursion(method: &str, loc: Loc) -> Refusal {
    let problem = format!("an array that {method} allocates, in a recursion inside a loop, is returned or shared");
    refusal(Reason::Unsupported, loc, problem, "Copy it into an array that is allocated outside the recursion.")
}

pub fn too_many_inputs(limit: usize, loc: Loc) -> Refusal {
    let problem = format!("the loop uses more than {limit} arrays from outside it");
    refusal(Reason::TooLarge, loc, problem, "Split the loop, or make them the rows of an array of arrays.")
}
