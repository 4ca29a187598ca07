//! A plan's kernels: those that were compiled, and after them those that executions have joined.

use std::fmt;
use std::ops::{Deref, Index};
use std::sync::{OnceLock, PoisonError, RwLock};

use cortado_ir::{Geometry, KernelId, Type};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Recipe;
use crate::{Access, LazyKernel};

/// Each takes the driver some milliseconds to load, so work that keeps finding new ones goes without.
const MAX_JOINED: usize = 256;

type Joined = (LazyKernel, Recipe);

/// It dereferences to the compiled ones. An index reaches the others too.
pub struct Kernels {
    compiled: Vec<LazyKernel>,
    /// Empty if none can be joined.
    joined: Box<[OnceLock<Box<Joined>>]>,
    ids: RwLock<FxHashMap<Recipe, KernelId>>,
}

impl From<Vec<LazyKernel>> for Kernels {
    fn from(compiled: Vec<LazyKernel>) -> Kernels {
        let room = if compiled.iter().any(|it| it.joinable.is_some()) { MAX_JOINED } else { 0 };
        Kernels { compiled, joined: (0..room).map(|_| OnceLock::new()).collect(), ids: RwLock::default() }
    }
}

impl Kernels {
    pub(crate) fn can_join(&self) -> bool {
        !self.joined.is_empty()
    }

    fn joined(&self, at: usize) -> Option<&Joined> {
        self.joined[at.checked_sub(self.compiled.len())?].get().map(|it| &**it)
    }

    /// The compiled kernels that a launch of this one runs.
    pub(crate) fn parts(&self, id: KernelId) -> Vec<&LazyKernel> {
        match self.joined(id.index()) {
            Some((_, recipe)) => recipe.parts.iter().map(|part| &self.compiled[part.kernel]).collect(),
            None => vec![&self.compiled[id.index()]],
        }
    }

    /// None if there is no room for another.
    pub(super) fn join(&self, recipe: &Recipe) -> Option<KernelId> {
        if let Some(&known) = self.ids.read().unwrap_or_else(PoisonError::into_inner).get(recipe) {
            return Some(known);
        }
        let mut ids = self.ids.write().unwrap_or_else(PoisonError::into_inner);
        let (slot, id) = (self.joined.get(ids.len())?, KernelId::new(self.compiled.len() + ids.len()));
        Some(*ids.entry(recipe.clone()).or_insert_with(|| {
            slot.get_or_init(|| Box::new((self.kernel(recipe.clone()), recipe.clone())));
            id
        }))
    }

    fn kernel(&self, recipe: Recipe) -> LazyKernel {
        let parts: Vec<_> = recipe.parts.iter().map(|part| self.compiled[part.kernel].clone()).collect();
        let mut name = parts[0].name.clone();
        for (pair, kernel) in recipe.parts.windows(2).zip(&parts[1..]) {
            name =
                format!("{name}_{}_{}", if pair[0].section == pair[1].section { "then" } else { "and" }, kernel.name);
        }
        let sections = recipe.parts.last().map_or(0, |it| it.section + 1);
        let numbers =
            recipe.parts.iter().zip(&parts).map(|(part, it)| part.numbers(it.geometry)).sum::<usize>() + sections;
        let own = parts.iter().flat_map(|it| it.params.iter().copied());
        let params = own.chain((0..numbers).map(|_| (Type::I32, Access::default()))).collect();
        let resident = |it: &LazyKernel| match it.geometry {
            Geometry::Blocks { threads, resident } if threads == recipe.threads => Some(resident),
            _ => None,
        };
        let geometry = Geometry::Blocks {
            threads: recipe.threads,
            resident: parts.iter().filter_map(resident).min().unwrap_or(1),
        };
        let (loc, join) = (parts[0].loc, parts[0].joinable.as_ref().expect("the parts can be joined").join);
        let mut kernel = LazyKernel::new(name, geometry, params, move || join(&recipe, &parts));
        kernel.loc = loc;
        kernel
    }
}

impl Deref for Kernels {
    type Target = [LazyKernel];

    fn deref(&self) -> &[LazyKernel] {
        &self.compiled
    }
}

impl Index<usize> for Kernels {
    type Output = LazyKernel;

    fn index(&self, at: usize) -> &LazyKernel {
        self.joined(at).map_or_else(|| &self.compiled[at], |it| &it.0)
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.compiled.fmt(f)
    }
}
