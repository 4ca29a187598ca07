//! Every refusal of the front end, in the user's words.

use std::sync::Arc;

use cortado_ir::{Departure, Loc, Reason, Refusal};

use super::{Stop, Translator};
use crate::classes::unreadable;
use crate::classfile::simple_name;
use crate::{LinkError, limits};

/// A `String` in a variant is the name of a class or method, as the user would write it.
pub enum Obstacle {
    Recursion(String),
    Excluded(String),
    NoBytecode(String),
    Strings,
    InputOutput(String),
    Random(String),
    Collection(String),
    Strict(String),
    Library(String),
    HostOnly(String),
    Reflection,
    Synchronized,
    Dynamic(Arc<str>),
    RecordMethod(String),
    Irreducible(String),
    ExceptionState(String),
    TooManyDetails,
    InitialiserErrorCaught(String),
    SharedWrite(Arc<str>),
    HiddenField(Arc<str>),
    NestedGrid,
    ContextOutsideGrid,
    CaughtOutsideGrid,
    RowAsTile,
    MixedReference,
    Identity(String),
    WrongType {
        found: String,
        wanted: String,
    },
    ObjectArray(String),
    LinkedElements,
    ElementShared,
    ElementsArray,
    ListTooLong,
    RowsNotInTurn,
    RowReplaced,
    RowResized,
    RowsShared,
    Unreturnable(String),
    TooManyElements,
    TooManyInstructions,
    TooManyLocals(String),
    TooManyHandlers(String),
    LoopsTooDeep(String),
    CallsTooDeep,
    TooManyChanges,
    InvalidIr(String),
    Departs(Departure, String),
    /// A problem and its advice.
    Stated(Reason, String, &'static str),
}

impl Obstacle {
    /// For a call into the JDK that leads to some obstacle or other.
    pub fn library(class: &str, title: String) -> Obstacle {
        let within = |prefixes: &[&str]| prefixes.iter().any(|prefix| class.starts_with(prefix));
        if class.contains("Random") || title.ends_with("Math.random") {
            Obstacle::Random(title)
        } else if within(&["java/io/", "java/nio/file/", "java/net/", "java/util/logging/"]) {
            Obstacle::InputOutput(title)
        } else if within(&["java/util/"])
            && ["List", "Map", "Set", "Deque", "Queue"].iter().any(|kind| class.contains(kind))
        {
            Obstacle::Collection(title)
        } else if class == "java/lang/StrictMath" {
            Obstacle::Strict(title)
        } else {
            Obstacle::Library(title)
        }
    }

    pub fn at(self, loc: Loc) -> Refusal {
        let (problem, advice) = self.words();
        Refusal { reason: self.reason(), problem, advice: advice.to_owned(), loc }
    }

    fn reason(&self) -> Reason {
        use Obstacle::*;
        match self {
            Stated(reason, ..) => *reason,
            Recursion(_) => Reason::Recursion,
            Excluded(_) => Reason::Excluded,
            MixedReference | WrongType { .. } | ObjectArray(_) | Unreturnable(_) => Reason::TypeMismatch,
            TooManyElements | TooManyInstructions | TooManyLocals(_) | TooManyHandlers(_) | LoopsTooDeep(_)
            | CallsTooDeep | TooManyChanges | ListTooLong => Reason::TooLarge,
            InitialiserErrorCaught(_) | InvalidIr(_) => Reason::ClassUnavailable,
            _ => Reason::Unsupported,
        }
    }

    fn words(&self) -> (String, &'static str) {
        use Obstacle::*;
        const CALL_OUTSIDE: &str = "Call it before submitting and pass its result in, or call it on the result.";
        const SPLIT: &str = "Split the work into smaller submissions.";
        match self {
            Recursion(method) => (format!("{method} is recursive"), "Rewrite the recursion as a loop."),
            Stated(_, problem, advice) => (problem.clone(), advice),
            Excluded(method) => (format!("{method} is marked @GpuExclude"), CALL_OUTSIDE),
            NoBytecode(method) => (format!("{method} is a native method"), CALL_OUTSIDE),
            Strings => (
                "a string that is built from data can only be the message of an exception".to_owned(),
                "Work on a char[] or byte[].",
            ),
            InputOutput(what) => (
                format!("{what} does I/O, which the device cannot"),
                "Store the values in an array, and print or write them once the work is done.",
            ),
            Random(method) => (
                format!("{method} cannot make random numbers on the device"),
                "Create a Random in each iteration, seeded from its index, or fill an array beforehand.",
            ),
            Collection(method) => {
                (format!("{method} uses a collection, which the device cannot hold"), "Use an array of primitives.")
            }
            Strict(method) => (
                format!("{method} cannot be reproduced bit for bit on this JDK"),
                "Call the method of the same name in Math.",
            ),
            Library(method) => (format!("{method} cannot run on the device"), CALL_OUTSIDE),
            HostOnly(method) => (
                format!("{method} cannot be called in submitted work"),
                "Use array(), length() or toHost().get() of a GpuArray, and chain stages with thenApplyGpu.",
            ),
            Reflection => ("reflection cannot be used on the device".to_owned(), "Use the class or member directly."),
            Synchronized => (
                "the device cannot lock an object that other threads can see".to_owned(),
                "Remove synchronized: sums and counts in a parallel loop are combined safely without it.",
            ),
            Dynamic(name) => (
                format!("{name} is linked while the program runs, which the device cannot do"),
                "Write it with plain conditions and method calls.",
            ),
            RecordMethod(method) => (
                format!("the generated method {method} cannot run on the device"),
                "Use the record's components, or declare the method in the record.",
            ),
            Irreducible(method) => (
                format!("{method} has a loop with more than one way in"),
                "Compile it without obfuscation, and keep suspending calls out of it.",
            ),
            ExceptionState(class) => (
                format!("this {class} holds values that the device cannot hand back"),
                "Build it where it is thrown, from numbers, strings and enums, and leave it uncaught.",
            ),
            TooManyDetails => (
                format!("this exception is built from more than {} words of computed values", cortado_ir::MAX_DETAILS),
                "Put fewer numbers in it. A long or a double takes two words.",
            ),
            InitialiserErrorCaught(class) => (
                format!(
                    "the static initialiser of {class} has failed, and a handler depends on which error that throws"
                ),
                "Catch Error and leave it unused, or find out before submitting whether the class can be initialised.",
            ),
            SharedWrite(field) => (
                format!("a grid's thread writes the field {field}, which all of its threads share"),
                "Store the value in an element of an array.",
            ),
            NestedGrid => ("a grid is run from inside another".to_owned(), "Run them one after the other."),
            ContextOutsideGrid => (
                "a KernelContext is used that no running grid has made".to_owned(),
                "Use the one that Grid.run passes to its body.",
            ),
            CaughtOutsideGrid => (
                "an exception from one of a grid's threads could be caught outside the grid".to_owned(),
                "Catch it in the thread, or put the try around the submission.",
            ),
            RowAsTile => (
                "a row of an array of arrays is given to the tensor cores or to an asynchronous copy".to_owned(),
                "Use a flat array.",
            ),
            HiddenField(field) => (format!("the field {field} is not kept on the device"), CALL_OUTSIDE),
            MixedReference => (
                "the device cannot keep track of which object this is".to_owned(),
                "Keep what differs between paths or iterations in primitives, arrays, or records that are not linked.",
            ),
            Identity(class) => (
                format!("whether two references to {class} are the same object is not known on the device"),
                "Compare their contents or their indices.",
            ),
            WrongType { found, wanted } => (
                format!("a value of type {found} is used as {wanted}"),
                "Pass a value of the type that the code expects.",
            ),
            ObjectArray(class) => (
                format!("the device cannot keep track of the elements of this {class}"),
                "Copy its elements one by one, or use one array of primitives for each field.",
            ),
            LinkedElements => (
                "the objects that are stored here are linked to each other, or are of too many kinds".to_owned(),
                "Link them by their indices.",
            ),
            ElementShared => (
                "a new object that changes or owns an array must be stored once, in an empty place, by the iteration \
                 that makes it"
                    .to_owned(),
                "Make it a record of numbers, or store a copy of it.",
            ),
            ElementsArray => (
                "an array that is stored with an object must be an input, or be new and have one dimension"
                    .to_owned(),
                "Create the objects before submitting, or keep those arrays as the rows of an array of arrays.",
            ),
            ListTooLong => (
                "this list has outgrown the room that was set aside for it".to_owned(),
                "Fill an array of a length that you choose.",
            ),
            RowsNotInTurn => (
                "room for this row cannot be set aside in advance".to_owned(),
                "Give each row a length that can be computed before the loop.",
            ),
            RowReplaced => (
                "a row of an array of arrays is replaced other than by a new array, or by a swap within a rectangular one"
                    .to_owned(),
                "Copy the elements into the row, or keep the order of the rows in an int[].",
            ),
            RowResized => (
                "a row of a rectangular array of arrays is replaced by one of another length".to_owned(),
                "Create the array without the length of its rows, as in new double[n][].",
            ),
            RowsShared => (
                "copying an array of arrays would share its rows".to_owned(),
                "Create a new one with every dimension given, and copy each row's elements.",
            ),
            Unreturnable(class) => (
                format!("this {class} cannot be returned from the device"),
                "Return a primitive, an array, or a record of those.",
            ),
            TooManyElements => (format!("this array of arrays has more than {} elements", i32::MAX), SPLIT),
            TooManyInstructions => (
                format!(
                    "with every call inlined, the work has more than {} bytecode instructions",
                    limits::INSTRUCTIONS
                ),
                "Call large methods from one place, in a loop, or split the work into smaller submissions.",
            ),
            TooManyLocals(method) => {
                (format!("{method} has more than {} local variables", limits::LOCALS), "Split it into smaller methods.")
            }
            TooManyHandlers(method) => (
                format!("{method} has more than {} exception handlers", limits::HANDLERS),
                "Split it into smaller methods.",
            ),
            LoopsTooDeep(method) => {
                (format!("{method} nests loops more than {} deep", limits::LOOP_DEPTH), "Combine some of the loops.")
            }
            CallsTooDeep => {
                (format!("calls are nested more than {} deep", limits::CALL_DEPTH), "Combine some of the methods.")
            }
            TooManyChanges => ("too many loops change which objects their variables hold".to_owned(), SPLIT),
            Departs(departure @ Departure::DeviceApi, method) => {
                (format!("{method} belongs in submitted work"), departure.advice())
            }
            Departs(departure, method) => (format!("{method} may round differently on the device"), departure.advice()),
            InvalidIr(error) => (
                format!("the bytecode does not make a valid program ({error})"),
                "Rebuild the classes, and restart the JVM if they have changed since they were loaded.",
            ),
        }
    }
}

impl Translator<'_, '_> {
    pub(super) fn refuse(&self, obstacle: Obstacle) -> Stop {
        Stop::Refused(obstacle.at(self.loc()).into())
    }

    /// Refuses a call of `class.name` unless the departure that it makes is allowed.
    pub(super) fn require_allowed(&self, departure: Departure, class: &str, name: &str) -> Result<(), Stop> {
        if self.known.allowance.allows(departure) {
            return Ok(());
        }
        Err(self.refuse(Obstacle::Departs(departure, format!("{}.{name}", simple_name(class)))))
    }

    /// Turns an error that has no place yet into a refusal at the current instruction.
    pub(super) fn locate(&self, stop: Stop) -> Stop {
        match stop {
            Stop::Malformed(malformed) => {
                let class = self.activations.last().map_or("the work", |activation| &activation.body.method.file.name);
                self.locate(unreadable(class, malformed).into())
            }
            Stop::Link(LinkError::Refused { reason, problem, advice }) => {
                Stop::Refused(Refusal { reason, problem, advice, loc: self.loc() }.into())
            }
            other => other,
        }
    }
}
