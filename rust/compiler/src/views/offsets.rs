//! Divides a byte offset by the size of an element, term by term, so that an affine offset gives an affine index.

use cortado_ir::{BinaryOp, Function, Op, Type, UnaryOp, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::sites::Site;
use super::zeros::Zeros;
use crate::loops::{Induction, LoopId, Shape, inductions};

/// How many operations of one offset are taken apart.
const BUDGET: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assume {
    Nothing,
    /// That what the nest does not change is as aligned as is needed, which a guard then tests.
    Alignment,
}

/// A sum of values, each times a constant.
pub type Sum = Vec<(Value, i64)>;

#[derive(Clone)]
pub enum Factor {
    Value(Value),
    /// The number of iterations that a loop has completed.
    Counter(LoopId),
    Quotient(Split),
}

/// An offset as `index << scale`, where `index` is `products + ((rest + constant) >> scale)`.
#[derive(Clone, Default)]
pub struct Split {
    pub scale: u32,
    pub products: Vec<(Vec<Factor>, i64)>,
    pub rest: Sum,
    pub constant: i64,
    /// It holds only if each of these sums, with its constant, has so many low bits clear.
    pub conditions: Vec<(Sum, i64, u32)>,
    /// Arithmetic on ints was taken apart. That may have overflowed, so the index is right only modulo 2^(32 - scale).
    pub may_wrap: bool,
}

pub struct Splitter {
    zeros: Zeros,
    /// Whether a value is the same throughout the outermost loop around it.
    is_fixed: SecondaryMap<Value, bool>,
    inductions: FxHashMap<Value, (LoopId, Induction)>,
    /// The outermost loop around each value.
    roots: SecondaryMap<Value, Option<LoopId>>,
}

/// One offset that is being taken apart.
struct Walk<'a> {
    splitter: &'a Splitter,
    func: &'a Function,
    root: Option<LoopId>,
    assume: Assume,
    budget: u32,
}

impl Splitter {
    pub fn new(func: &Function, shape: &Shape) -> Splitter {
        let mut splitter = Splitter {
            zeros: Zeros::new(func, &shape.cfg),
            is_fixed: SecondaryMap::new(),
            inductions: FxHashMap::default(),
            roots: SecondaryMap::new(),
        };
        for &block in &shape.cfg.order {
            let root = shape.loops.around(block).last();
            for value in func[block].values() {
                let is_fixed =
                    func[value].op.is_pure() && func[value].args.iter().all(|&it| splitter.is_fixed(root, it));
                (splitter.roots[value], splitter.is_fixed[value]) = (root, is_fixed);
            }
        }
        for id in shape.loops.all().map(|it| it.id) {
            splitter.inductions.extend(inductions(func, shape, id).into_iter().map(|it| (it.param, (id, it))));
        }
        splitter
    }

    fn is_fixed(&self, root: Option<LoopId>, value: Value) -> bool {
        self.roots[value].is_none() || self.roots[value] != root || self.is_fixed[value]
    }

    /// The most bytes that an access can move at a time, as a power of two.
    pub fn widest(&self, func: &Function, site: &Site, assume: Assume) -> u32 {
        (1..=site.access.scale()).rev().find(|&scale| self.try_split(func, site, scale, assume).is_some()).unwrap_or(0)
    }

    /// The scale is at most [`Splitter::widest`].
    pub fn split(&self, func: &Function, site: &Site, scale: u32, assume: Assume) -> Split {
        self.try_split(func, site, scale, assume).expect("the offset is so aligned")
    }

    /// Whether its alignment hangs on something that the nest changes, other than by a constant step.
    pub fn is_irregular(&self, func: &Function, site: &Site) -> bool {
        let scale = site.access.scale();
        let split = self.walk(func, site, Assume::Alignment).split(site.offset, scale);
        let is_data =
            |value: Value| !self.is_fixed(self.roots[site.inst], value) && !self.inductions.contains_key(&value);
        u32::from(site.access.zeros) < scale
            && split.rest.iter().any(|&(value, factor)| factor & 1 == 1 && is_data(value))
    }

    /// The terms of an offset that its nest does not change. Accesses that have the same are likely to be close.
    pub fn anchor(&self, site: &Site, split: &Split) -> Sum {
        let single = |(factors, factor): &(Vec<Factor>, i64)| match factors[..] {
            [Factor::Value(value)] => Some((value, *factor)),
            _ => None,
        };
        let terms = split.products.iter().filter_map(single).chain(split.rest.iter().copied());
        terms.filter(|it| self.is_fixed(self.roots[site.inst], it.0)).collect()
    }

    fn walk<'a>(&'a self, func: &'a Function, site: &Site, assume: Assume) -> Walk<'a> {
        let root = self.roots[site.inst];
        Walk {
            splitter: self,
            func,
            root,
            assume: if root.is_some() { assume } else { Assume::Nothing },
            budget: BUDGET,
        }
    }

    fn try_split(&self, func: &Function, site: &Site, scale: u32, assume: Assume) -> Option<Split> {
        let mut walk = self.walk(func, site, assume);
        let mut split = walk.split(site.offset, scale);
        let mut unknown = split.rest.clone();
        unknown.retain(|&(value, factor)| self.zeros.of(func, value) + factor.trailing_zeros() < scale);
        if self.zeros.of(func, site.offset).max(site.access.zeros.into()) >= scale {
            return Some(split);
        }
        if unknown.is_empty() {
            return (split.constant.trailing_zeros() >= scale).then_some(split);
        }
        let can_test = walk.assume == Assume::Alignment && unknown.iter().all(|it| self.is_fixed(walk.root, it.0));
        split.conditions.push((unknown, split.constant, scale));
        can_test.then_some(split)
    }
}

impl Walk<'_> {
    fn split(&mut self, offset: Value, scale: u32) -> Split {
        let mut split = Split { scale, ..Split::default() };
        self.add(&mut split, offset, 1);
        split.rest.sort_unstable();
        split
    }

    fn add(&mut self, split: &mut Split, value: Value, factor: i64) {
        let (func, inst) = (self.func, &self.func[value]);
        if let Some(constant) = func.int(value) {
            split.constant = split.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let is_divisible = factor.trailing_zeros() >= split.scale;
        self.budget = self.budget.saturating_sub(1);
        // Longs are taken apart even where they need not be, which shows the terms that the nest does not change.
        let is_opened = self.budget > 0 && (!is_divisible || inst.ty == Type::I64);
        let terms = if is_opened { linear_terms(func, value) } else { Sum::new() };
        if !terms.is_empty() {
            split.may_wrap |= inst.ty == Type::I32;
            return terms.into_iter().for_each(|(term, by)| self.add(split, term, factor.wrapping_mul(by)));
        }
        if is_divisible {
            return split.products.push((vec![Factor::Value(value)], factor >> split.scale));
        }
        let (product, start) = match (inst.op, self.splitter.inductions.get(&value)) {
            (Op::Binary(BinaryOp::Mul), _) if is_opened => (Some((Ok(inst.args[0]), inst.args[1])), None),
            (_, Some(&(id, induction))) if is_opened => (Some((Err(id), induction.step)), Some(induction.start)),
            _ => (None, None),
        };
        if product.is_some_and(|(first, second)| self.add_product(split, first, second, factor)) {
            split.may_wrap |= inst.ty == Type::I32;
            start.into_iter().for_each(|start| self.add(split, start, factor));
        } else {
            split.rest.push((value, factor));
        }
    }

    /// Shares the division between two factors, the first of which may be a loop's counter. Says whether it could.
    fn add_product(&mut self, split: &mut Split, first: Result<Value, LoopId>, second: Value, factor: i64) -> bool {
        let (splitter, func, root) = (self.splitter, self.func, self.root);
        let needed = split.scale - factor.trailing_zeros();
        let is_fixed = |value: Value| splitter.is_fixed(root, value);
        let (first, second) = match first {
            Ok(first) if is_fixed(first) && !is_fixed(second) => (Ok(second), first),
            _ => (first, second),
        };
        let in_first = first.map_or(0, |it| splitter.zeros.of(func, it).min(needed));
        let in_second = needed - in_first;
        if splitter.zeros.of(func, second) < in_second {
            let is_stride = is_fixed(second) && func.bits(second).is_none() && !first.is_ok_and(is_fixed);
            if !is_stride || self.assume == Assume::Nothing {
                return false;
            }
            split.conditions.push((vec![(second, 1)], 0, in_second));
        }
        let mut quotient = |value: Value, scale: u32| {
            let part = Walk { assume: Assume::Nothing, budget: self.budget / 2, ..*self }.split(value, scale);
            split.may_wrap |= part.may_wrap;
            Factor::Quotient(part)
        };
        let factors =
            vec![first.map_or_else(Factor::Counter, |it| quotient(it, in_first)), quotient(second, in_second)];
        split.products.push((factors, factor >> factor.trailing_zeros()));
        true
    }
}

/// Nothing unless the value is a sum of others, each times a constant.
pub fn linear_terms(func: &Function, value: Value) -> Sum {
    let inst = &func[value];
    let constant = |at: usize| func.int(inst.args[at]);
    match (inst.op, &inst.args[..]) {
        (Op::Binary(BinaryOp::Add), &[x, y]) => vec![(x, 1), (y, 1)],
        (Op::Binary(BinaryOp::Sub), &[x, y]) => vec![(x, 1), (y, -1)],
        (Op::Unary(UnaryOp::Neg), &[x]) => vec![(x, -1)],
        (Op::Binary(BinaryOp::Mul), &[x, _]) if let Some(factor) = constant(1) => vec![(x, factor)],
        (Op::Binary(BinaryOp::Mul), &[_, y]) if let Some(factor) = constant(0) => vec![(y, factor)],
        (Op::Binary(BinaryOp::Shl), &[x, _]) if let Some(count @ 0..31) = constant(1) => vec![(x, 1 << count)],
        (Op::Convert, &[x]) if func.ty(x).is_int() => vec![(x, 1)],
        _ => Sum::new(),
    }
}
