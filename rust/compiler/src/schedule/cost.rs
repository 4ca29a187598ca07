//! The cost of a whole schedule, for a choice between versions that hold several kernels.

use cortado_ir::{Builder, Function, Value};
use cortado_plan::cost::{Cost, Count};

use super::demand::{GUESSED_ITERATIONS, Sizes};
use super::{Host, Schedule};
use crate::edit::Importer;

/// For a size that is not known until some of the schedule has run.
const GUESSED_SIZE: f64 = 1024.0;

/// A value of the chooser's for each parameter, where it can be worked out beforehand.
type Arguments<'a> = &'a [Option<Value>];

impl Schedule {
    /// Builds the sizes that its cost depends on. Of versions behind guards, the first is taken to run.
    pub fn cost(&self, b: &mut Builder, args: Arguments, sizes: &mut Sizes) -> Cost {
        let mut within = |func: &Function, own: &Sizes, cost: Cost| {
            let mut importer = importer(func, args);
            let own = own.0.iter().map(|&it| size(importer.import(b, it), b.func, sizes, GUESSED_SIZE)).collect();
            Cost::Within(own, Box::new(cost))
        };
        match self {
            Schedule::Host(host) => host.cost(b, args, sizes),
            Schedule::FirstLegal(ways) => ways[0].1.cost(b, args, sizes),
            Schedule::Cheapest(ways) => Cost::Least(ways.iter().map(|way| way.1.cost(b, args, sizes)).collect()),
            Schedule::Parallel(parallel) => {
                let forms = parallel.mappings[0].1.iter().map(|form| form.cost.clone()).collect();
                within(&parallel.nest.func, &parallel.sizes, Cost::Least(forms))
            }
            Schedule::Finder(finder) => within(&finder.nest.func, &finder.sizes, finder.cost.clone()),
            _ => Cost::Sum(self.children().into_iter().map(|child| child.cost(b, args, sizes)).collect()),
        }
    }

    /// Whether its results come from the device.
    fn gives_totals(&self) -> bool {
        match self {
            Schedule::Parallel(parallel) => !parallel.reductions.is_empty() || !parallel.ordered.is_empty(),
            _ => self.children().into_iter().any(Schedule::gives_totals),
        }
    }
}

impl Host {
    /// A loop is represented by its middle iteration, and is taken to wait for each total.
    fn cost(&self, b: &mut Builder, args: Arguments, sizes: &mut Sizes) -> Cost {
        let mut importer = importer(&self.func, args);
        for &(variable, middle) in self.around.iter().flat_map(|it| &it.middles) {
            let middle = importer.import(b, middle);
            importer.give(variable, middle);
        }
        let mut parts = Vec::new();
        for (gap, part) in &self.parts {
            let args: Vec<_> = gap.inputs.iter().map(|&input| importer.import(b, input)).collect();
            parts.push(part.cost(b, &args, sizes));
            parts.extend((self.around.is_some() && part.gives_totals()).then_some(Cost::Wait));
        }
        let Some(around) = &self.around else { return Cost::Sum(parts) };
        let count = around.count.and_then(|count| importer.import(b, count));
        let guess = if around.count.is_some() { GUESSED_SIZE } else { GUESSED_ITERATIONS };
        Cost::Repeat(size(count, b.func, sizes, guess), Box::new(Cost::Sum(parts)))
    }
}

fn importer<'f>(func: &'f Function, args: Arguments) -> Importer<'f> {
    Importer::new(func, func.params().iter().copied().zip(args.iter().copied()))
}

fn size(value: Option<Value>, func: &Function, sizes: &mut Sizes, guess: f64) -> Count {
    value.map_or(Count::constant(guess), |value| sizes.pieces(func, value, 1))
}
