//! Reads the text form, so that tests can state IR directly.
//!
//! ```
//! let module = cortado_ir::Module::parse(
//!     "function fill                         // or: kernel NAME [GEOMETRY]
//!      b0(a:int[], n:i32):
//!          jump head(0:i32)
//!      head(i:i32):
//!          more:bool = lt i, n
//!          branch more, body(), done()
//!      body():
//!          store a, i, 7:i32                 // a constant carries its type
//!          next:i32 = add i, 1:i32
//!          jump head(next)
//!      done():
//!          return a",
//! );
//! assert_eq!(module.unwrap().functions[0].params().len(), 2);
//! ```
//!
//! A value is defined above its uses. Kernels are numbered in order, for `launch.N`. A kernel covers its
//! extent unless its geometry is `resident THREADS [WAVES]`, `blocks THREADS RESIDENT` or `exact THREADS`.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::print::PLAIN_OPS;
use crate::verify::verify;
use crate::{AtomicOp, Axis, BinaryOp, Block, Cond, Edge, Elem, Function, Geometry, Inst, Kernel, KernelId, Loc};
use crate::{ChoiceId, Math, Op, Routine, SiteId, Statistic, Terminator, Type, UnaryOp, Value, Values};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    line: usize,
    problem: String,
}

/// The verified functions and kernels of one text.
#[derive(Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
}

impl Module {
    pub fn parse(text: &str) -> Result<Module, ParseError> {
        let code = text.lines().map(|line| line.split("//").next().unwrap_or_default().trim());
        let lines: Vec<_> = (1..).zip(code).filter(|(_, line)| !line.is_empty()).collect();
        let mut module = Module::default();
        for unit in lines.chunk_by(|_, (_, line)| !line.starts_with("function ") && !line.starts_with("kernel ")) {
            let (line, heading) = unit[0];
            let fail = |problem: String| ParseError { line, problem };
            let (name, geometry) = parse_heading(heading).ok_or_else(|| fail(format!("bad heading `{heading}`")))?;
            let mut parser = Parser::new(name);
            for &(line, text) in &unit[1..] {
                parser.line(text).ok_or_else(|| ParseError { line, problem: format!("cannot read `{text}`") })?;
            }
            parser.func.names.extend(parser.values.iter().map(|(&name, &value)| (value, name.into())));
            verify(&parser.func).map_err(|error| fail(error.to_string()))?;
            match geometry {
                Some(geometry) => {
                    module.kernels.push(Kernel { name: name.to_owned(), function: parser.func, geometry })
                }
                None => module.functions.push(parser.func),
            }
        }
        Ok(module)
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect()
}

fn parse_heading(text: &str) -> Option<(&str, Option<Geometry>)> {
    match words(text)[..] {
        ["function", name] => Some((name, None)),
        ["kernel", name] => Some((name, Some(Geometry::Covering))),
        ["kernel", name, "blocks", threads, resident] => {
            Some((name, Some(Geometry::Blocks { threads: threads.parse().ok()?, resident: resident.parse().ok()? })))
        }
        ["kernel", name, "exact", threads] => {
            Some((name, Some(Geometry::Exact { max_threads: threads.parse().ok()? })))
        }
        ["kernel", name, "resident", threads, ref waves @ ..] => {
            let (max_threads, waves) = (threads.parse().ok()?, waves.first().unwrap_or(&"1").parse().ok()?);
            Some((name, Some(Geometry::Resident { max_threads, waves })))
        }
        _ => None,
    }
}

struct Parser<'t> {
    func: Function,
    block: Block,
    blocks: FxHashMap<&'t str, Block>,
    values: FxHashMap<&'t str, Value>,
}

impl<'t> Parser<'t> {
    fn new(name: &str) -> Parser<'t> {
        let func = Function::new(name);
        Parser { func, block: Function::ENTRY, blocks: FxHashMap::default(), values: FxHashMap::default() }
    }

    fn line(&mut self, text: &'t str) -> Option<()> {
        if let Some(label) = text.strip_suffix(':') {
            return self.label(label);
        }
        let (head, rest) = text.split_once(' ').unwrap_or((text, ""));
        let site = |number: &str| number.parse().ok().map(SiteId::new);
        self.func[self.block].end = match head.split_once('.').unwrap_or((head, "")) {
            ("jump", _) => Terminator::Jump(self.edge(rest)?),
            ("branch", _) => {
                let (condition, edges) = rest.split_once(',')?;
                let (first, second) = edges.split_once(')')?;
                Terminator::Branch(self.operand(condition)?, [self.edge(first)?, self.edge(second)?])
            }
            ("return", _) => Terminator::Return(self.operands(&words(rest))?),
            ("throw", number) => Terminator::Throw(site(number)?, self.operands(&words(rest))?[..].into()),
            ("decline", number) => Terminator::Decline(site(number)?),
            ("refuse", number) => Terminator::Refuse(site(number)?),
            _ => return self.instruction(text),
        };
        Some(())
    }

    fn block_named(&mut self, name: &'t str) -> Block {
        let first = self.blocks.is_empty();
        *self.blocks.entry(name).or_insert_with(|| if first { Function::ENTRY } else { self.func.add_block() })
    }

    fn label(&mut self, text: &'t str) -> Option<()> {
        let words = words(text);
        self.block = self.block_named(words.first()?);
        for &word in &words[1..] {
            if word == "vouched" {
                self.func[self.block].vouched = true;
            } else {
                let (name, ty) = word.split_once(':')?;
                let param = self.func.add_param(self.block, parse_type(ty)?);
                self.define(name, param);
            }
        }
        Some(())
    }

    fn define(&mut self, name: &'t str, value: Value) {
        self.values.insert(name, value);
        self.func.names.insert(value, name.into());
    }

    fn instruction(&mut self, text: &'t str) -> Option<()> {
        let (result, text) = text.split_once(" = ").unwrap_or((":void", text));
        let (name, ty) = result.split_once(':')?;
        let (math, text) = Math::ALL.into_iter().rev().find_map(|it| Some((it, text.strip_prefix(it.prefix())?)))?;
        let words = words(text);
        let (op, ty, args) = (parse_op(words.first()?)?, parse_type(ty)?, self.operands(&words[1..])?);
        let value = self.func.values.push(Inst { op, ty, args, loc: Loc::UNKNOWN, math });
        self.func[self.block].insts.push(value);
        self.define(name, value);
        Some(())
    }

    fn edge(&mut self, text: &'t str) -> Option<Edge> {
        let words = words(text);
        Some(Edge { block: self.block_named(words.first()?), args: self.operands(&words[1..])? })
    }

    fn operands(&mut self, words: &[&str]) -> Option<Values> {
        words.iter().map(|word| self.operand(word)).collect()
    }

    fn operand(&mut self, word: &str) -> Option<Value> {
        let Some((text, ty)) = word.split_once(':') else { return self.values.get(word).copied() };
        let ty = parse_type(ty)?;
        let bits = match ty {
            Type::Array(_) => (text == "null").then_some(0)?,
            Type::F32 => text.parse::<f32>().ok()?.to_bits().into(),
            Type::F64 => text.parse::<f64>().ok()?.to_bits(),
            _ => text.parse::<i64>().ok()? as u64,
        };
        Some(self.func.constant(ty, bits))
    }
}

fn parse_type(text: &str) -> Option<Type> {
    let scalars = [Type::Void, Type::Bool, Type::I32, Type::I64, Type::F32, Type::F64];
    let vectors =
        Elem::ALL.into_iter().flat_map(|elem| [2, 4, 8, 16, 32, 64, 128].map(|lanes| Type::Vector(elem, lanes)));
    scalars.into_iter().chain(Elem::ALL.map(Type::Array)).chain(vectors).find(|ty| ty.to_string() == text)
}

fn parse_op(text: &str) -> Option<Op> {
    if let Some(&(op, _)) = PLAIN_OPS.iter().find(|(_, name)| *name == text) {
        return Some(op);
    }
    match text.split_once('.') {
        Some(("check", site)) => Some(Op::Check(SiteId::new(site.parse().ok()?))),
        Some(("thread", axis)) => Axis::named(axis).map(Op::ThreadIndex),
        Some(("block", axis)) => Axis::named(axis).map(Op::BlockIndex),
        Some(("blocksize", axis)) => Axis::named(axis).map(Op::BlockSize),
        Some(("gridsize", axis)) => Axis::named(axis).map(Op::GridSize),
        Some(("grid", op)) => crate::GridOp::named(op).map(Op::Grid),
        Some(("loadat", access)) => crate::ByteAccess::parse(access).map(Op::LoadAt),
        Some(("storeat", access)) => crate::ByteAccess::parse(access).map(Op::StoreAt),
        Some(("lane", lane)) => lane.parse().ok().map(Op::Lane),
        Some(("atomic", op)) => AtomicOp::named(op).map(Op::Atomic),
        Some(("private", capacity)) => capacity.parse().ok().map(Op::PrivateArray),
        Some(("library", routine)) => Routine::named(routine).map(Op::Library),
        Some(("piece", op)) => crate::PieceOp::named(op).map(Op::Piece),
        Some(("survey", statistic)) => Statistic::named(statistic).map(Op::Survey),
        Some(("choose", choice)) => Some(Op::Choose(ChoiceId::new(choice.parse().ok()?))),
        Some(("launch", kernel)) => Some(Op::Launch(KernelId::new(kernel.parse().ok()?))),
        _ => (BinaryOp::named(text).map(Op::Binary))
            .or_else(|| UnaryOp::named(text).map(Op::Unary))
            .or_else(|| Cond::named(text).map(Op::Compare)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCALE: &str = "kernel scale resident 256
b0(v0:float[], v1:f32):
    v2:i32 = thread.x
    v4:bool = ltu v2, 4:i32
    branch v4, b1(v1), b2()
b1(v5:f32):
    v7:f32 = fast mul v5, -1.5:f32
    store v0, v2, v7
    jump b2()
b2():
    return
";

    #[test]
    fn text_survives_a_round_trip() {
        assert_eq!(Module::parse(SCALE).unwrap().kernels[0].to_string(), SCALE);
    }

    #[test]
    fn the_verifier_rejects_wrong_types_and_undominated_uses() {
        let problem = |text: String| Module::parse(&text).unwrap_err().to_string();
        assert_eq!(
            problem(SCALE.replace("v2, v7", "v2, v2")),
            "line 1: scale, b1: v8: Store cannot give void from [Array(Float), I32, I32]"
        );
        assert_eq!(
            problem(SCALE.replace("return", "return v7")),
            "line 1: scale, b2: v7 is used where it is not defined"
        );
    }
}
