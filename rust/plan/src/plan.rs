//! A plan, and what it may do to each array it is given.

use std::fmt;
use std::sync::{Arc, OnceLock};

use cortado_ir::{
    Cfg, Elem, Function, GridOp, KernelId, Module, Op, Origins, ParseError, SourceMap, Terminator, Value,
};
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::code::{Code, Step};
use crate::cost::Choice;
use crate::joins::Kernels;
use crate::memo::Memo;
use crate::pieces::Twin;
use crate::{LazyKernel, Report, Slowness, Tail};

/// Host code and the kernels it launches. Its arguments are the host function's scalars and its arrays, each in order.
#[derive(Debug)]
pub struct Plan {
    pub name: String,
    pub kernels: Kernels,
    pub choices: Arc<[Choice]>,
    pub arrays: Vec<ArrayParam>,
    pub scalar_count: usize,
    /// For each scalar parameter, whether host code does anything with it but pass it to kernels.
    pub steers_host: Vec<bool>,
    pub source: SourceMap,
    pub host: Function,
    pub tail: Option<Tail>,
    pub loops: Arc<Report>,
    /// The same work in pieces.
    pub twin: Twin,
    pub(crate) code: Code,
    pub(crate) memo: Memo,
    /// Of the first execution that was found to be slow.
    pub slowness: OnceLock<Slowness>,
}

/// What any run of the plan may do to an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayParam {
    pub elem: Elem,
    pub may_read: bool,
    pub may_write: bool,
    pub may_return: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Text(#[from] ParseError),
    #[error("a plan has exactly one function")]
    NotOneFunction,
    #[error("a launch does not match the parameters of kernel {0}")]
    BadLaunch(usize),
    #[error("host code cannot run `{0}`")]
    NotHostCode(Op),
}

impl Plan {
    pub fn new(
        host: Function,
        kernels: Vec<LazyKernel>,
        choices: Arc<[Choice]>,
        source: SourceMap,
        tail: Option<Tail>,
    ) -> Result<Plan, PlanError> {
        let code = Code::new(&host, &kernels)?;
        let (params, returned) = (host.params().iter().zip(accesses(&host, &kernels)), returned(&host));
        let describe = |(param, access): (&Value, Access)| {
            Some(ArrayParam {
                elem: host.ty(*param).elem()?,
                may_read: access.reads,
                may_write: access.writes,
                may_return: returned.contains(param),
            })
        };
        let arrays: Vec<_> = params.filter_map(describe).collect();
        let (scalar_count, steers_host) = (host.params().len() - arrays.len(), steering(&host));
        Ok(Plan {
            name: host.name.clone(),
            kernels: kernels.into(),
            choices,
            arrays,
            scalar_count,
            steers_host,
            source,
            host,
            tail,
            loops: Arc::default(),
            twin: Twin::default(),
            code,
            memo: Memo::default(),
            slowness: OnceLock::new(),
        })
    }

    /// Loop by loop, with source lines: what runs in parallel when these kernels are launched, and why or why not.
    pub fn report(&self, launched: &[KernelId]) -> String {
        let versions: Vec<_> =
            launched.iter().flat_map(|&id| self.kernels.parts(id)).filter_map(|it| it.version).collect();
        self.loops.render(&self.source, &versions)
    }

    /// Has every site at which a job may have stopped, be it in the twin.
    pub fn sites(&self) -> &SourceMap {
        self.twin.if_compiled().map_or(&self.source, |twin| twin.sites())
    }

    /// Whether host code refuses some arguments.
    pub fn may_refuse(&self) -> bool {
        self.code.steps.iter().any(|step| matches!(step, Step::Refuse(_)))
    }

    /// Reads one function and its kernels in the IR's text form.
    pub fn parse(text: &str) -> Result<Plan, PlanError> {
        let module = Module::parse(text)?;
        let [host] = module.functions.try_into().map_err(|_| PlanError::NotOneFunction)?;
        Plan::new(
            host,
            module.kernels.into_iter().map(Into::into).collect(),
            Arc::default(),
            SourceMap::default(),
            None,
        )
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.host)?;
        self.tail.iter().try_for_each(|tail| write!(f, "\n{}", tail.plan.host))?;
        self.kernels.iter().try_for_each(|kernel| write!(f, "\n{}", **kernel))
    }
}

fn steering(host: &Function) -> Vec<bool> {
    let mut is_used = SecondaryMap::<Value, bool>::new();
    for block in Cfg::new(host).order {
        for inst in host[block].insts.iter().map(|&value| &host[value]) {
            let operands = if matches!(inst.op, Op::Launch(_)) { &inst.args[..4] } else { &inst.args[..] };
            operands.iter().for_each(|&operand| is_used[operand] = true);
        }
        host[block].end.uses().for_each(|operand| is_used[operand] = true);
    }
    host.params().iter().filter(|&&param| !host.ty(param).is_array()).map(|&param| is_used[param]).collect()
}

/// The parameters and allocations that a function may return.
fn returned(func: &Function) -> Vec<Value> {
    let cfg = Cfg::new(func);
    let origins = Origins::new(func, &cfg);
    let ends = cfg.order.iter().map(|&block| &func[block].end).filter(|end| matches!(end, Terminator::Return(_)));
    ends.flat_map(Terminator::uses).flat_map(|value| origins.of(value).iter().copied()).collect()
}

/// How a function accesses each of its parameters.
pub(crate) fn accesses(func: &Function, kernels: &[LazyKernel]) -> Vec<Access> {
    let cfg = Cfg::new(func);
    let origins = Origins::new(func, &cfg);
    let mut found = SecondaryMap::<Value, Access>::new();
    let mut note = |array: Value, access: Access| {
        for &origin in origins.of(array) {
            found[origin].reads |= access.reads;
            found[origin].writes |= access.writes;
        }
    };
    for inst in cfg.order.iter().flat_map(|&block| &func[block].insts).map(|&value| &func[value]) {
        if let Op::Launch(kernel) = inst.op {
            let params = kernels.get(kernel.index()).into_iter().flat_map(|it| &it.params);
            inst.args[4..].iter().zip(params).for_each(|(&arg, &(_, access))| note(arg, access));
        } else if let Op::Library(_) | Op::Survey(_) = inst.op {
            for (position, &arg) in inst.args.iter().enumerate().filter(|&(_, &arg)| func.ty(arg).is_array()) {
                note(arg, Access { reads: true, writes: position + 1 == inst.args.len() });
            }
        } else if inst.op.is_load() || inst.op.is_store() {
            let reads = inst.op.is_load() || matches!(inst.op, Op::Atomic(_) | Op::Grid(GridOp::Fetch(_)));
            if inst.op == Op::Grid(GridOp::Copy) {
                note(inst.args[2], Access { reads: true, writes: false });
            }
            note(inst.args[0], Access { reads, writes: inst.op.is_store() });
        }
    }
    func.params().iter().map(|&param| found[param]).collect()
}
