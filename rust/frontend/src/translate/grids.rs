//! `Grid.run`, whose body is translated once, as the code of one thread.

use cortado_ir::{Edge, GridOp, Op, Type, Value};

use super::calls::Call;
use super::lanes::{LANE, THIS_LANE};
use super::objects::Identity;
use super::{Obstacle, Result, Stop, Translator};
use crate::MethodName;
use crate::bytecode::Dispatch;
use crate::classfile::Signature;

pub const GRID_LAUNCH: &str = "dev/cortado/GridLaunch";
const TRIPLE: &str = "dev/cortado/GridLaunch$Triple";

impl Translator<'_, '_> {
    /// Writes the code of one thread, after [`GridOp::Begin`].
    pub(super) fn run_grid(&mut self, call: &Call) -> Result<()> {
        if self.grid_depth.is_some() {
            return Err(self.refuse(Obstacle::NestedGrid));
        }
        let sizes = call.arguments[1..].iter().map(|size| self.number(size, Type::I32)).collect::<Result<Vec<_>>>()?;
        let [begin, body, after] = [(); 3].map(|()| self.func.add_block());
        self.ir().jump(begin, &[]);
        self.block = begin;
        let mut ir = self.ir();
        ir.effect(Op::Grid(GridOp::Begin), &sizes);
        let always = ir.bool(true);
        ir.branch(always, Edge::new(body, &[]), Edge::new(after, &[]));
        self.block = body;

        // All threads see the objects made so far, so for now they are as read-only as those made before the work.
        let state = self.state.clone();
        let frozen: Vec<_> = state.heap.keys().filter(|id| self.objects[id.0].identity == Identity::Own).collect();
        frozen.iter().for_each(|id| self.objects[id.0].identity = Identity::MutableInput);
        self.grid_depth = Some(self.activations.len());
        match self.run_thread(call, &sizes) {
            Ok(()) => self.ir().jump(after, &[]),
            Err(Stop::PathEnded) => {}
            Err(stop) => return Err(stop),
        }
        self.grid_depth = None;
        frozen.iter().for_each(|id| self.objects[id.0].identity = Identity::Own);
        (self.block, self.state) = (after, state);
        Ok(())
    }

    fn run_thread(&mut self, call: &Call, sizes: &[Value]) -> Result<()> {
        let mut numbers = sizes.to_vec();
        for (register, &size) in GridOp::registers().zip(sizes) {
            numbers.push(if self.func.int(size) == Some(1) {
                self.int(0)
            } else {
                self.ir().op(register, Type::I32, &[])
            });
        }
        let mut arguments = vec![call.arguments[0].clone(), THIS_LANE];
        for triple in numbers.chunks(3) {
            arguments.push(self.library_object(TRIPLE, triple)?);
        }
        let descriptor = format!("(Ldev/cortado/GridBody;L{LANE};{})V", format!("L{TRIPLE};").repeat(4));
        let signature = &Signature::parse(&descriptor)?;
        let target = &MethodName { class: call.target.class, name: "thread".into(), descriptor: descriptor.into() };
        self.call(Call { dispatch: Dispatch::Static, target, signature, arguments, is_narrowed: false }).map(drop)
    }
}
