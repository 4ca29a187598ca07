//! Rewrites of a nest that keep its meaning, so that how its author happened to write it no longer matters. Each gives
//! new loops to schedule, and decides nothing about threads. One that holds only for most values declines the rest.

pub mod distribute;
pub mod idioms;
pub mod perfect;
pub mod privatise;
pub mod scalar_promotion;
pub mod search;
