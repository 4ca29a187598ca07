//! Rewrites a loop over `i` that works with `i / width` and `i % width` as a loop over rows around a loop over
//! columns, in which subscripts made of the two are linear.

use cortado_ir::{BinaryOp, Builder, Cond, Edge, Function, Op, Terminator, Type, Value};

use crate::analysis::Nest;
use crate::edit::{ValueMap, block_ending, instructions, map_uses, repeat, substitute};

/// The function ends in `otherwise` unless the loop covers a whole number of rows.
pub fn unflatten(nest: &Nest, otherwise: Terminator) -> Option<Function> {
    let (shape, counted) = (&nest.shape, nest.counted.get(&nest.root).filter(|it| it.is_plain(&nest.func))?);
    let (header, index) =
        (shape.header(nest.root), counted.low.induction.filter(|it| nest.func.int(it.start) == Some(0))?.param);
    let divisor = |inst: Value| match (nest.func[inst].op, &nest.func[inst].args[..]) {
        (Op::Binary(BinaryOp::Div | BinaryOp::Rem), &[x, by]) if x == index && nest.is_invariant(by) => Some(by),
        _ => None,
    };
    let width = nest.instructions().find_map(|(_, inst)| divisor(inst))?;
    let exit = nest.exit_edge(nest.root).clone();
    let only_tests = nest.func[header].insts == nest.func[header].end.operands();
    if !only_tests || counted.cond != Cond::Lt || !exit.args.is_empty() || shape.cfg.preds(exit.block).len() > 1 {
        return None;
    }

    let mut func = nest.func.clone();
    let (params, refuse) = (func[header].params.clone(), block_ending(&mut func, otherwise));
    let first = func[shape.preheader(nest.root)].end.edges()[0].args.clone();
    let mut b = Builder::at(&mut func, shape.preheader(nest.root));
    let (zero, one, total) = (b.i32(0), b.i32(1), counted.high.start);
    let (rows, excess) = (b.binary(BinaryOp::Div, total, width), b.binary(BinaryOp::Rem, total, width));
    let (is_positive, is_whole) = (b.compare(Cond::Lt, zero, width), b.compare(Cond::Eq, excess, zero));
    let suits = b.and(is_positive, is_whole);
    b.continue_if(suits, Edge::new(refuse, &[]));

    b.loc = nest.func[header].loc;
    let last = repeat(&mut b, [zero, rows, one], &first, |b, row, state| {
        let (column, row_done) = (b.func.add_param(header, Type::I32), b.func.add_block());
        b.jump(header, &[state, &[zero]].concat());
        b.block = shape.latch(nest.root);
        let next = b.add(column, one);
        b.func[b.block].end.edges_mut()[0].args.push(next);

        b.block = header;
        let row_start = b.mul(row, width);
        let mut replaced = ValueMap::from_iter([(index, b.add(row_start, column))]);
        for (_, inst) in instructions(&nest.func, nest.blocks()).filter(|it| divisor(it.1) == Some(width)) {
            replaced.insert(inst, if nest.func[inst].op == Op::Binary(BinaryOp::Div) { row } else { column });
        }
        let more = b.compare(Cond::Lt, column, width);
        b.branch(more, nest.body_edge(nest.root).clone(), Edge::new(row_done, &[]));
        let after: Vec<_> = shape.cfg.order.iter().copied().filter(|&it| it != header && it != exit.block).collect();
        substitute(b.func, &after, &replaced);
        b.block = row_done;
        params.iter().map(|&param| if param == index { zero } else { param }).collect()
    });
    let end = b.max(total, zero);
    b.jump(exit.block, &[]);
    let result = |value: Value| {
        params.iter().position(|&it| it == value).map_or(value, |at| if value == index { end } else { last[at] })
    };
    map_uses(&mut func, exit.block, result);
    func[exit.block].end.edges().is_empty().then_some(func)
}
