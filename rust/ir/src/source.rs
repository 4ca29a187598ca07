//! Where code came from, and what each fault and refusal means to the user.

use std::fmt;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::Author;

/// A source line together with the calls that lead to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Loc(u32);
entity_impl!(Loc, "loc");

impl Loc {
    pub const UNKNOWN: Loc = Loc(0);
}

/// A place where a plan can fault or refuse.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId(u32);
entity_impl!(SiteId, "site");

/// One element of a Java stack trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// As `Class.getName` gives it.
    pub class: Arc<str>,
    pub method: Arc<str>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

impl Frame {
    /// `File.java:12`, or as much of it as the class file tells.
    pub fn position(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.to_string(),
            (None, _) => "Unknown Source".to_owned(),
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}({})", self.class, self.method, self.position())
    }
}

/// The most words that a fault records. `Protocol.java` leaves room for them.
pub const MAX_DETAILS: usize = 8;

/// Which exception a fault stands for, and what its details mean.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    Null,
    /// The details are the index and the length.
    Index,
    Division,
    /// The first detail is the size.
    NegativeSize,
    /// A use of a class whose initialiser has failed, by the front end's number for the class. The JVM has the error.
    Initialiser(u32),
    /// An exception of this class. Its message is the pieces with the details between them, in order.
    Thrown {
        class: Arc<str>,
        message: Option<Vec<String>>,
    },
}

/// Mirrors `GpuException.Reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    LoopDependence,
    UncountedLoop,
    Recursion,
    TypeMismatch,
    Unsupported,
    Excluded,
    TooLarge,
    ClassUnavailable,
}

/// Why code cannot run on the device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Refusal {
    pub reason: Reason,
    /// What is wrong, as a clause with no full stop.
    pub problem: String,
    /// What to write instead, as a sentence. In a library's code it is given only if its first words show that the
    /// caller can follow it; `blame.rs` lists those.
    pub advice: String,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Fault(FaultKind, Loc),
    Refusal(Refusal),
}

#[derive(Clone, Debug)]
pub struct SourceMap {
    locs: PrimaryMap<Loc, Option<(Frame, Loc)>>,
    known_locs: FxHashMap<(Frame, Loc), Loc>,
    sites: PrimaryMap<SiteId, Site>,
    known_sites: FxHashMap<Site, SiteId>,
    /// Code that cannot run on a device, and that refuses the work only if it is reached.
    conditional_refusals: Vec<Loc>,
    /// The methods that have become loops, by the lines of those loops.
    recursions: FxHashMap<Loc, String>,
    /// By the names of classes. Any other is the user's.
    authors: FxHashMap<Arc<str>, Author>,
}

impl Default for SourceMap {
    fn default() -> Self {
        let locs = [None].into_iter().collect();
        SourceMap {
            locs,
            known_locs: FxHashMap::default(),
            sites: PrimaryMap::new(),
            known_sites: FxHashMap::default(),
            conditional_refusals: Vec::new(),
            recursions: FxHashMap::default(),
            authors: FxHashMap::default(),
        }
    }
}

impl SourceMap {
    /// The location of `frame` when called from `caller`, which is [`Loc::UNKNOWN`] for the outermost method.
    pub fn loc(&mut self, frame: Frame, caller: Loc) -> Loc {
        *self.known_locs.entry((frame, caller)).or_insert_with_key(|key| self.locs.push(Some(key.clone())))
    }

    /// The stack at a location, innermost frame first.
    pub fn frames(&self, loc: Loc) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.locs[loc].as_ref(), |(_, caller)| self.locs[*caller].as_ref()).map(|link| &link.0)
    }

    /// The innermost call on the way to `loc` that is in the user's code and not in `KernelContext`.
    pub fn user_loc(&self, loc: Loc) -> Loc {
        match self.locs.get(loc) {
            Some(Some((frame, caller))) if is_grid_library(&frame.class) => self.user_loc(*caller),
            Some(_) => loc,
            None => Loc::UNKNOWN,
        }
    }

    /// The innermost call on the way to `loc` whose frame is not hidden, or `loc` itself if all are.
    pub fn outside(&self, loc: Loc, is_hidden: impl Fn(&Frame) -> bool) -> Loc {
        let mut calls = std::iter::successors(Some(loc), |&at| Some(self.locs[at].as_ref()?.1));
        calls.find(|&at| self.locs[at].as_ref().is_some_and(|it| !is_hidden(&it.0))).unwrap_or(loc)
    }

    pub fn position(&self, loc: Loc) -> String {
        self.frames(loc).next().map_or_else(|| "Unknown Source".to_owned(), Frame::position)
    }

    /// The first line of the work.
    pub fn entry(&self) -> Loc {
        let is_own = |loc: &Loc| self.frames(*loc).any(|frame| self.author(frame) == Author::User);
        self.locs.keys().find(is_own).unwrap_or_default()
    }

    pub fn set_author(&mut self, class: Arc<str>, author: Author) {
        if author != Author::User {
            self.authors.insert(class, author);
        }
    }

    pub fn author(&self, frame: &Frame) -> Author {
        self.authors.get(&frame.class).copied().unwrap_or_default()
    }

    pub fn add_site(&mut self, site: Site) -> SiteId {
        *self.known_sites.entry(site).or_insert_with_key(|site| self.sites.push(site.clone()))
    }

    pub fn add_refusal(&mut self, refusal: Refusal) -> SiteId {
        self.add_site(Site::Refusal(refusal))
    }

    /// As [`SourceMap::add_refusal`], for a path that the work's data may or may not take, in a kernel too.
    pub fn add_conditional_refusal(&mut self, refusal: Refusal) -> SiteId {
        self.conditional_refusals.push(refusal.loc);
        self.add_refusal(refusal)
    }

    pub fn conditional_refusals(&self) -> &[Loc] {
        &self.conditional_refusals
    }

    pub fn add_recursion(&mut self, loc: Loc, method: &str) {
        self.recursions.insert(loc, method.to_owned());
    }

    /// The recursive method that a loop stands for.
    pub fn recursion_at(&self, loc: Loc) -> Option<&str> {
        self.recursions.get(&loc).map(String::as_str)
    }

    pub fn site(&self, id: SiteId) -> Option<&Site> {
        self.sites.get(id)
    }
}

/// Whether a class, named as by `Class.getName`, is in the part of Cortado that runs inside a grid.
pub fn is_grid_library(class: &str) -> bool {
    const CLASSES: &[&str] = &[
        "Bounds",
        "Grid",
        "GridLaunch",
        "Half2",
        "HalfFloat",
        "KernelContext",
        "SmallFloats",
        "TensorCores",
        "Warp",
        "internal.compile.GridWork",
    ];
    class.strip_prefix("dev.cortado.").is_some_and(|name| CLASSES.contains(&name))
}
