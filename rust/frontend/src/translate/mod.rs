//! The abstract interpreter. [`Translator`] is its whole state, and each file adds one family of instructions.

mod approximate;
mod arithmetic;
mod arrays;
mod back_edges;
mod body;
mod bounds;
mod branches;
mod calls;
mod choices;
mod columnar;
mod copies;
mod estimate;
mod faults;
mod fields;
mod grids;
mod growing;
mod halves;
mod initialisers;
mod inputs;
mod intrinsics;
mod lambdas;
mod lanes;
mod loops;
mod math;
mod merge;
mod method;
mod models;
mod moves;
mod narrowed;
mod object_arrays;
mod objects;
mod outside;
mod placement;
mod ragged;
mod ranges;
mod rectangular;
mod recursion;
mod references;
mod refusals;
mod replaced_rows;
mod results;
mod routines;
mod slot;
mod stack;
mod step;
mod strings;
mod tabled_arrays;
mod tables;
mod unreached;

use std::collections::BTreeSet;
use std::rc::Rc;

use cortado_ir::{Allowance, Block, Builder, Function, Loc, Math, Program, Refusal, SourceMap, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::Classes;
use crate::classfile::Malformed;
use crate::{ClassId, Entry, Failure, InputId, LinkError, Linker, Shape, Translated, Translation};
use method::CallPath;
use refusals::Obstacle;
use slot::State;

/// Why translation does not go on to the next instruction.
enum Stop {
    /// This path has thrown. Other paths go on.
    PathEnded,
    /// A guess was wrong, such as that a loop leaves a variable alone. A hint now says so, for the next attempt.
    Restart,
    Refused(Box<Refusal>),
    /// Becomes a refusal at the current instruction, as does the next.
    Link(LinkError),
    Malformed(Malformed),
}

impl From<LinkError> for Stop {
    fn from(error: LinkError) -> Stop {
        Stop::Link(error)
    }
}

impl From<Malformed> for Stop {
    fn from(malformed: Malformed) -> Stop {
        Stop::Malformed(malformed)
    }
}

type Result<T> = std::result::Result<T, Stop>;

/// The JVM has verified every loaded class, so this means that the file is not the one it loaded.
const UNVERIFIABLE: Malformed = Malformed("its bytecode does not verify");

/// Attempts beyond this many are not worth their time.
const MAX_ATTEMPTS: usize = 400;

/// What holds from one attempt to the next.
struct Knowledge<'l> {
    allowance: Allowance,
    math: Math,
    classes: Classes<'l>,
    bodies: FxHashMap<(ClassId, usize), Rc<body::Body>>,
    answers: inputs::Answers,
    hints: loops::Hints,
    /// The short arrays of rows, by the calls that lead to their creation, that turned out to be filled by a loop.
    looped_rows: FxHashSet<CallPath>,
    /// Likewise those of a grid's thread whose rows turned out to be replaced, and so must be arrays of their own.
    separate_rows: FxHashSet<CallPath>,
    /// Likewise those of any length whose rows must be copied in.
    copied_rows: FxHashSet<CallPath>,
    /// The inputs whose rows turned out to be replaced or swapped.
    reordered_inputs: Vec<InputId>,
    /// The classes whose inputs turned out to be returned after a merge. Their copies say which input they are of.
    returned_classes: FxHashSet<ClassId>,
    /// Those whose inputs turned out to be compared by `==` after a merge, and so are not copied.
    compared_classes: FxHashSet<ClassId>,
    /// The calls of `Math`'s functions whose results turned out to be used only as floats.
    narrowed_calls: FxHashSet<CallPath>,
    writes: outside::Writes,
    tabled: tables::Tabled,
    layouts: columnar::Layouts,
    /// The lists outside the work that it adds to.
    appended_lists: Vec<InputId>,
    recursion: recursion::Findings,
    unreached: unreached::Findings,
}

struct Translator<'k, 'l> {
    known: &'k mut Knowledge<'l>,
    func: Function,
    source: SourceMap,
    /// Where instructions go, and the state at its end.
    block: Block,
    state: State,
    /// The methods being inlined, outermost first.
    activations: Vec<method::Activation>,
    objects: Vec<objects::Object>,
    /// By class, the inputs that a merge or a loop has replaced by a copy of their fields.
    copied_inputs: FxHashMap<ClassId, Vec<InputId>>,
    new_rows: Vec<ragged::NewRows>,
    replaced_rows: replaced_rows::ReplacedRows,
    /// For each array of rows that is held element by element, the calls that lead to its creation.
    short_rows: FxHashMap<slot::ObjectId, CallPath>,
    /// Likewise for any array of objects that is held so.
    short_arrays: FxHashMap<slot::ObjectId, CallPath>,
    /// Likewise for each short array of rows that a grid's thread holds flat, by its data.
    thread_rows: FxHashMap<Value, CallPath>,
    wide_calls: Vec<narrowed::WideCall>,
    recursions: recursion::Recursions,
    unreached: unreached::Unreached,
    /// The doubles that were passed to `Math`, where `FloatMath` has taken the floats that they came from.
    bypassed: FxHashSet<Value>,
    /// What each of the linker's answers stands for.
    inputs: Vec<slot::Slot>,
    /// What the user's code last called each that is an object.
    input_names: FxHashMap<InputId, std::sync::Arc<str>>,
    references: FxHashMap<InputId, tables::References>,
    /// The inputs that are columns of numbers, and are stored to.
    written_columns: BTreeSet<u32>,
    /// The data of the arrays that the work is compiled to find not null.
    present: FxHashSet<Value>,
    /// The columns that hold what has been stored in the place of some references.
    replacements: Vec<(InputId, Vec<Value>)>,
    sharing: columnar::Sharing,
    strides: columnar::Strides,
    growing: Vec<growing::Growing>,
    /// The latest loop at each depth.
    loop_starts: Vec<moves::LoopStart>,
    /// How many of the loops in progress belong to no method.
    own_loops: usize,
    instructions: usize,
    /// How many calls of lambdas are in progress.
    forwarding: usize,
    kernel: String,
    /// Inside a grid, how many methods were being inlined when it began.
    grid_depth: Option<usize>,
    /// Where the outermost method returns.
    exit: Loc,
}

/// Translates a submission, asking `linker` for its classes and arguments.
pub fn translate(linker: &mut dyn Linker, entry: &Entry) -> Translation {
    let mut known = Knowledge {
        allowance: entry.allowance,
        math: entry.math,
        classes: Classes::new(linker),
        bodies: FxHashMap::default(),
        answers: inputs::Answers::default(),
        hints: loops::Hints::default(),
        looped_rows: FxHashSet::default(),
        separate_rows: FxHashSet::default(),
        copied_rows: FxHashSet::default(),
        reordered_inputs: Vec::new(),
        returned_classes: FxHashSet::default(),
        compared_classes: FxHashSet::default(),
        narrowed_calls: FxHashSet::default(),
        writes: outside::Writes::default(),
        tabled: tables::Tabled::default(),
        layouts: columnar::Layouts::default(),
        appended_lists: Vec::new(),
        recursion: recursion::Findings::default(),
        unreached: unreached::Findings::new(entry),
    };
    let mut attempts = 0;
    loop {
        attempts += 1;
        let mut translator = Translator::new(&mut known);
        match translator.attempt(entry) {
            Err(Stop::Restart) if attempts < MAX_ATTEMPTS => {}
            outcome => return translator.finish(outcome),
        }
    }
}

impl<'k, 'l> Translator<'k, 'l> {
    fn new(known: &'k mut Knowledge<'l>) -> Self {
        let mut translator = Translator {
            known,
            func: Function::new(""),
            source: SourceMap::default(),
            block: Function::ENTRY,
            state: State::default(),
            activations: Vec::new(),
            objects: Vec::new(),
            copied_inputs: FxHashMap::default(),
            new_rows: Vec::new(),
            replaced_rows: replaced_rows::ReplacedRows::default(),
            short_rows: FxHashMap::default(),
            short_arrays: FxHashMap::default(),
            thread_rows: FxHashMap::default(),
            wide_calls: Vec::new(),
            recursions: recursion::Recursions::default(),
            unreached: unreached::Unreached::default(),
            bypassed: FxHashSet::default(),
            inputs: Vec::new(),
            input_names: FxHashMap::default(),
            references: FxHashMap::default(),
            written_columns: BTreeSet::new(),
            present: FxHashSet::default(),
            replacements: Vec::new(),
            sharing: columnar::Sharing::default(),
            strides: columnar::Strides::default(),
            growing: Vec::new(),
            loop_starts: Vec::new(),
            own_loops: 0,
            instructions: 0,
            forwarding: 0,
            kernel: String::new(),
            grid_depth: None,
            exit: Loc::UNKNOWN,
        };
        translator.replay_inputs();
        translator
    }

    fn attempt(&mut self, entry: &Entry) -> Result<Shape> {
        let outcome = self.run_entry(entry);
        let shape = self.settle_unreached(outcome)?;
        self.settle_narrowed_calls()?;
        self.settle_recursions()?;
        self.settle_replaced_rows()?;
        self.size_growing_arrays()?;
        self.size_owned_arrays()?;
        self.place_rows()?;
        self.settle_models();
        self.settle_regions()?;
        Ok(shape)
    }

    fn finish(mut self, outcome: Result<Shape>) -> Translation {
        let verified = outcome.and_then(|result| match cortado_ir::verify::verify(&self.func) {
            Ok(()) => Ok(result),
            Err(error) => Err(self.refuse(Obstacle::InvalidIr(error.to_string()))),
        });
        let outcome = match verified.map_err(|stop| self.locate(stop)) {
            Ok(result) => {
                self.func.name = self.kernel.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
                let (cuts, has_flags) = (self.remaining_cuts(), !self.flags_of(|_| true).is_empty());
                Ok(Translated {
                    program: Program { function: self.func, source: self.source },
                    result,
                    cuts,
                    has_flags,
                })
            }
            Err(Stop::Link(_)) => Err(Failure::Aborted),
            Err(stop) => {
                let refusal = match stop {
                    Stop::Refused(refusal) => *refusal,
                    _ => Obstacle::TooManyChanges.at(Loc::UNKNOWN),
                };
                Err(Failure::Refused { reason: refusal.reason, message: self.source.describe(&refusal) })
            }
        };
        Translation { kernel: self.kernel, outcome }
    }

    fn loc(&self) -> Loc {
        self.activations.last().map_or(self.exit, |activation| activation.loc)
    }

    /// Appends to the current block, at the current line.
    fn ir(&mut self) -> Builder<'_> {
        let math = self.activations.last().map_or(Math::Exact, method::Activation::math);
        Builder { loc: self.loc(), math, block: self.block, func: &mut self.func }
    }

    fn int(&mut self, value: i32) -> Value {
        self.func.constant(Type::I32, value as u64)
    }

    fn classes(&mut self) -> &mut Classes<'l> {
        &mut self.known.classes
    }
}
