//! The cost of a whole schedule, for a choice between versions that hold several kernels.

use cortado_ir::{Builder, Cfg, Function, Op, Terminator, Type, Value};
use cortado_plan::cost::{Cost, Count, Demand};

use super::demand::{GUESSED_ITERATIONS, Sizes};
use super::sequences::LIKELY;
use super::{Dependent, Host, Parallel, Schedule};
use crate::analysis::Guard;
use crate::edit::{Computed, Importer, Loops, Use, Uses, instructions};
use crate::loops::outline::Gap;
use crate::totals::dependents;

/// For a size that is not known until some of the schedule has run.
const GUESSED_SIZE: f64 = 1024.0;

/// Outweighs the advantage that a choice gives its earlier alternatives.
const HANDICAP: f64 = 1.2;

/// What a load in host code takes, in steps of its interpreter.
const LOAD_STEPS: f64 = 8.0;

/// A value of the chooser's for each parameter, where it can be worked out beforehand.
type Arguments<'a> = &'a [Option<Value>];

/// The sizes of the choice that is being built. The versions of a nest mostly have the same ones.
struct Chooser<'s> {
    own: &'s mut Sizes,
    computed: Computed,
}

impl Schedule {
    /// Builds the sizes that its cost depends on. Of versions behind guards, the first is taken to run, unless
    /// another is [`LIKELY`] to.
    pub fn cost(&self, b: &mut Builder, args: Arguments, sizes: &mut Sizes) -> Cost {
        self.cost_for(b, args, &mut Chooser { own: sizes, computed: Computed::default() })
    }

    fn cost_for(&self, b: &mut Builder, args: Arguments, sizes: &mut Chooser) -> Cost {
        match self {
            Schedule::Host(host) => host.cost_for(b, args, sizes),
            Schedule::FirstLegal(ways) if ways[0].1.may_lack_room() => {
                Cost::First(ways.iter().map(|way| way.1.cost_for(b, args, sizes)).collect())
            }
            Schedule::FirstLegal(ways) => {
                ways.iter().find(|it| it.0 == LIKELY).unwrap_or(&ways[0]).1.cost_for(b, args, sizes)
            }
            Schedule::Cheapest(ways) => Cost::Least(ways.iter().map(|way| way.1.cost_for(b, args, sizes)).collect()),
            Schedule::Noted(notes, body) if notes.is_handicapped => {
                Cost::Repeat(Count::constant(HANDICAP), Box::new(body.cost_for(b, args, sizes)))
            }
            Schedule::Parallel(parallel) => parallel.cost_for(b, args, sizes),
            Schedule::Dependent(dependent) => dependent.cost_for(b, args, sizes),
            Schedule::Finder(finder) => {
                let own = own_sizes(b, &mut importer(&finder.nest.func, args), &finder.sizes, sizes);
                finder.cost.clone().within(&own)
            }
            _ => Cost::Sum(self.children().into_iter().map(|child| child.cost_for(b, args, sizes)).collect()),
        }
    }

    /// Whether its results come from the device.
    fn gives_totals(&self) -> bool {
        match self {
            Schedule::Parallel(parallel) => !parallel.reductions.is_empty() || !parallel.ordered.is_empty(),
            Schedule::Dependent(_) => true,
            _ => self.children().into_iter().any(Schedule::gives_totals),
        }
    }
}

/// Builds the conditions under which a nest's kernels can run. What cannot be told beforehand is taken to hold.
struct Provisos<'a, 'b, 'f, 's> {
    b: &'a mut Builder<'b>,
    importer: Importer<'f>,
    sizes: &'a mut Chooser<'s>,
}

impl Provisos<'_, '_, '_, '_> {
    fn provided(&mut self, cost: Cost, any_of: &[Value]) -> Cost {
        let b = &mut *self.b;
        let each: Option<Vec<_>> =
            any_of.iter().map(|&it| self.importer.import_once(b, it, &mut self.sizes.computed)).collect();
        let holds = each.into_iter().flatten().reduce(|any, it| b.or(any, it)).unwrap_or_else(|| b.bool(true));
        let [yes, no] = [1, 0].map(|it| b.i64(it));
        let flag = self.sizes.computed.op(b, Op::Select, Type::I64, &[holds, yes, no]);
        Cost::Provided(self.sizes.own.pieces(b.func, flag, 1), Box::new(cost))
    }

    fn guarded<'g>(&mut self, cost: Cost, guards: impl IntoIterator<Item = &'g Guard>) -> Cost {
        guards.into_iter().fold(cost, |cost, guard| self.provided(cost, &guard.any_of))
    }
}

impl Parallel {
    /// That of the cheapest legal form of the first legal mapping.
    fn cost_for(&self, b: &mut Builder, args: Arguments, sizes: &mut Chooser) -> Cost {
        let mut importer = importer(&self.nest.func, args);
        let (own, mut ways) = (own_sizes(b, &mut importer, &self.sizes, sizes), Vec::new());
        let mut provisos = Provisos { b, importer, sizes };
        for (mapping, forms) in &self.mappings {
            let least = Cost::Least(
                forms.iter().map(|it| provisos.provided(it.cost.clone().within(&own), &[it.is_legal])).collect(),
            );
            ways.push(
                provisos.guarded(least, mapping.guards.iter().filter(|it| !it.is_about_aliases(&self.nest.func))),
            );
        }
        provisos.guarded(Cost::First(ways), &self.guards)
    }
}

impl Dependent {
    fn cost_for(&self, b: &mut Builder, args: Arguments, sizes: &mut Chooser) -> Cost {
        let mut importer = importer(&self.nest.func, args);
        let own = own_sizes(b, &mut importer, &self.sizes, sizes);
        let least = Cost::Least(self.forms.iter().map(|it| it.cost.clone().within(&own)).collect());
        Provisos { b, importer, sizes }
            .guarded(least, self.guards.iter().filter(|it| !it.is_about_aliases(&self.nest.func)))
    }
}

impl Host {
    /// A loop is represented by its middle iteration.
    fn cost_for(&self, b: &mut Builder, args: Arguments, sizes: &mut Chooser) -> Cost {
        let mut importer = importer(&self.func, args);
        for &(variable, middle) in self.around.iter().flat_map(|it| &it.middles) {
            let middle = importer.import_once(b, middle, &mut sizes.computed);
            importer.give(variable, middle);
        }
        let mut parts = Vec::new();
        for (gap, part) in &self.parts {
            let args: Vec<_> =
                gap.inputs.iter().map(|&input| importer.import_once(b, input, &mut sizes.computed)).collect();
            parts.push(part.cost_for(b, &args, sizes));
        }
        let allocations = instructions(&self.func, &Cfg::new(&self.func).order)
            .map(|it| it.1)
            .filter(|&it| self.func[it].op == Op::NewArray)
            .collect::<Vec<_>>();
        for array in allocations.into_iter().filter(|_| self.around.is_none()) {
            let length = importer
                .import_once(b, self.func[array].args[0], &mut sizes.computed)
                .map(|it| b.op(Op::ZeroExtend, Type::I64, &[it]));
            parts.push(Cost::Scratch(size(length, b.func, sizes, 0.0).scaled(self.func.elem(array).bytes().into())));
        }
        let Some(around) = &self.around else { return Cost::Sum(parts) };
        parts.extend(self.between_parts());
        parts.extend(self.parts.is_empty().then(|| self.interpreting()));
        let count = around.count.and_then(|count| importer.import_once(b, count, &mut sizes.computed));
        let guess = if around.count.is_some() { GUESSED_SIZE } else { GUESSED_ITERATIONS };
        Cost::Repeat(size(count, b.func, sizes, guess), Box::new(Cost::Sum(parts)))
    }

    /// For an iteration of a loop that has no kernels. Its loads wait now and then, for a page of an array.
    fn interpreting(&self) -> Cost {
        let loops = Loops::new(&Cfg::new(&self.func));
        let steps = |op: Op| if op == Op::Load { LOAD_STEPS } else { 1.0 };
        let inside = loops.all().take(1).flat_map(|it| instructions(&self.func, &it.blocks));
        Cost::Interpreting(inside.map(|it| steps(self.func[it.1].op)).sum())
    }

    /// A wait for each total or element that its own code reads from the device, and a launch for each store.
    fn between_parts(&self) -> Vec<Cost> {
        let mut func = self.func.clone();
        for (gap, _) in &self.parts {
            func[gap.preheader].end = gap.exits.last().cloned().map(Terminator::Jump).unwrap_or_default();
        }
        let cfg = Cfg::new(&func);
        let uses = Uses::new(&func, &cfg);
        let is_stored =
            |value, _, usage| matches!(usage, Use::Inst(it) if func[it].op == Op::Store && func[it].args[1] != value);
        let is_read = |gap: &Gap| gap.exits.len() > 1 || dependents(&func, &uses, &gap.results, is_stored).is_none();
        let totals = self.parts.iter().filter(|(gap, part)| part.gives_totals() && is_read(gap)).map(|_| Cost::Wait);
        let is_on_device = |array: Value| self.parts.iter().any(|part| part.0.inputs.contains(&array));
        let accesses = instructions(&func, &cfg.order).filter_map(|(_, inst)| match func[inst].op {
            Op::Load if is_on_device(func[inst].args[0]) => Some(Cost::Wait),
            Op::Store => Some(Demand::idle().into()),
            _ => None,
        });
        totals.chain(accesses).collect()
    }
}

fn importer<'f>(func: &'f Function, args: Arguments) -> Importer<'f> {
    Importer::new(func, func.params().iter().copied().zip(args.iter().copied()))
}

/// Each of a nest's own sizes, as a count of the chooser's.
fn own_sizes(b: &mut Builder, importer: &mut Importer, own: &Sizes, sizes: &mut Chooser) -> Vec<Count> {
    own.0
        .iter()
        .map(|&it| size(importer.import_once(b, it, &mut sizes.computed), b.func, sizes, GUESSED_SIZE))
        .collect()
}

fn size(value: Option<Value>, func: &Function, sizes: &mut Chooser, guess: f64) -> Count {
    value.map_or(Count::constant(guess), |value| sizes.own.pieces(func, value, 1))
}
