//! What a model can ask of the front end. `Translation.java` describes each method.

use cortado_ir::{Author, Cond, Departure, Frame, Math, Op, Reason, Type, UnaryOp, Value};

use crate::MethodName;
use crate::bytecode::{Dispatch, Instruction};
use crate::classfile::{Signature, simple_name};
use crate::translate::calls::Call;
use crate::translate::slot::{Layout, ObjectId, Slot};
use crate::translate::{Obstacle, Result, Stop, Translator};

pub const TRANSLATION: &str = "dev/cortado/internal/models/Translation";

/// What a function may change of that which is older than its call.
struct Effects {
    on_arrays: bool,
    on_fields: bool,
}

impl Translator<'_, '_> {
    pub(super) fn answer_model(&mut self, call: &Call) -> Result<Option<Slot>> {
        let holds = match (&*call.target.name, &call.arguments[..]) {
            ("isInLoop", []) => self.is_in_loop(),
            ("isRegrouping", []) => self.ir().math >= Math::Reassociate,
            ("isSubmitted", []) => self.known.allowance.allows(Departure::DeviceApi),
            ("isInput", [object]) => matches!(object, Slot::Input(_)),
            ("growingArray", []) => return self.growing_array().map(Some),
            ("makeGrowing", [list]) => return self.make_growing(list).map(|()| None),
            ("isConstant", &[Slot::Number(number)]) => self.func.bits(number).is_some(),
            ("seldom", [condition, action]) => return self.seldom(condition, action).map(|()| None),
            ("construct", [class, argument]) => return self.construct(class, argument).map(Some),
            (question @ ("length" | "charAt" | "isLatin1"), [string, rest @ ..]) => {
                return self.ask_string(question, string, rest).map(Some);
            }
            ("thrownBy", [owner, Slot::Text(method), exception @ Slot::Object(id)]) => {
                self.move_origin(*id, owner, &method.pieces[0])?;
                return Ok(Some(exception.clone()));
            }
            ("constant", [number]) => return self.as_constant(number).map(Some),
            ("isRegion", [scope]) => scope.form().is_some_and(|form| form.layout == Layout::Region),
            ("elementSize", [memory]) => {
                let size = memory.form().map_or(0, |form| form.elem.bytes());
                return Ok(Some(Slot::Number(self.int(size as i32))));
            }
            ("load" | "loadLong" | "store" | "storeLong", arguments) => return self.access_memory(arguments),
            ("declares", [object, Slot::Text(method)]) => {
                let class = self.class_of(object)?;
                self.classes().method_like(class, &method.pieces[0])?.is_some()
            }
            ("canRehearse", [function]) => !self.effects_of(function)?.on_arrays,
            ("hasEffect", [function]) => self.effects_of(function).map(|it| it.on_arrays || it.on_fields)?,
            ("rehearse", [count]) => return self.rehearse(count),
            ("unsupported", [Slot::Text(case)]) => {
                let obstacle = self.beyond_model(&case.pieces[0]);
                return Err(self.refuse_this_path(obstacle));
            }
            _ => {
                let obstacle = self.beyond_model("");
                return Err(self.refuse(obstacle));
            }
        };
        Ok(Some(Slot::Number(self.int(holds.into()))))
    }

    fn is_in_loop(&self) -> bool {
        self.grid_depth.is_some() || self.loop_depth() > 0
    }

    fn as_constant(&mut self, number: &Slot) -> Result<Slot> {
        match self.input_of(self.number(number, Type::I32)?) {
            Some(input) => self.specialised(input),
            None => Ok(number.clone()),
        }
    }

    /// On a JDK whose method makes no such exception, the trace starts in the model.
    fn move_origin(&mut self, exception: ObjectId, owner: &Slot, method: &str) -> Result<()> {
        let owner = match owner {
            Slot::Text(name) => self.class_named(&name.pieces[0])?,
            _ => self.class_of(owner)?,
        };
        let Some(method) = self.classes().method_like(owner, method)? else { return Ok(()) };
        let thrown = self.known.classes.info(self.objects[exception.0].class)?.name.clone();
        let body = self.body(&method)?;
        let constructs = |(_, instruction): &&(u32, Instruction)| {
            matches!(instruction, Instruction::Invoke(Dispatch::Special, index)
                if method.file.pool.member(*index).is_ok_and(|member| member.class == thrown))
        };
        let Some(&(pc, _)) = body.flow.instructions.iter().find(constructs) else { return Ok(()) };
        let (class, file) = (body.class_name.clone(), method.file.source_file.clone());
        self.source.set_author(class.clone(), Author::Library);
        let frame = Frame { class, method: method.member().name.clone(), file, line: body.code.line(pc) };
        self.objects[exception.0].origin = Some(self.source.loc(frame, self.loc()));
        Ok(())
    }

    fn seldom(&mut self, condition: &Slot, action: &Slot) -> Result<()> {
        let condition = self.number(condition, Type::I32)?;
        if self.func.int(condition) == Some(0) {
            return Ok(());
        }
        let skips = self.ir().compare_with(Cond::Eq, condition, 0);
        let usually = self.ir().unary(UnaryOp::Usually, skips);
        let rare = self.fork(usually);
        let mut arrivals = vec![self.depart()];
        self.resume(rare);
        let class = self.class_named("java/lang/Runnable")?;
        match self
            .call_virtual(&MethodName { class, name: "run".into(), descriptor: "()V".into() }, vec![action.clone()])
        {
            Ok(_) => arrivals.push(self.depart()),
            Err(Stop::PathEnded) => {}
            Err(stop) => return Err(stop),
        }
        self.merge(arrivals)
    }

    fn construct(&mut self, class: &Slot, argument: &Slot) -> Result<Slot> {
        let class = self.class_value(class)?.ok_or_else(|| self.refuse(Obstacle::Reflection))?;
        let object = self.instantiate(class)?;
        let target = &MethodName { class, name: "<init>".into(), descriptor: "(J)V".into() };
        let (signature, arguments) = (&Signature::parse(&target.descriptor)?, vec![object.clone(), argument.clone()]);
        self.call(Call { dispatch: Dispatch::Special, target, signature, arguments, is_narrowed: false })?;
        Ok(object)
    }

    /// Calls a function, and then forgets what it did to objects. What it did to arrays cannot be forgotten.
    fn rehearse(&mut self, function: &Slot) -> Result<Option<Slot>> {
        let (before, first_new) = (self.state.clone(), self.func.values.len());
        let result = self.call_supplier(function)?;
        if self.writes_older_array(first_new) {
            let obstacle = self.beyond_model("where a stage writes to an array and the stream's length is not known");
            return Err(self.refuse(obstacle));
        }
        self.state = before;
        Ok(result)
    }

    /// Finds out by translating the function on a path that is never taken.
    fn effects_of(&mut self, function: &Slot) -> Result<Effects> {
        let (never, first_new) = (self.ir().bool(false), self.func.values.len());
        let (taken, mut on_fields) = (self.fork(never), false);
        match self.call_supplier(function) {
            Ok(_) => {
                on_fields =
                    taken.state.heap.iter().any(|(id, old)| self.state.heap.get(id).is_some_and(|it| it != old));
                self.ir().jump(taken.block, &[]);
            }
            Err(Stop::PathEnded) => {}
            Err(stop) => return Err(stop),
        }
        self.resume(taken);
        Ok(Effects { on_arrays: self.writes_older_array(first_new), on_fields })
    }

    fn call_supplier(&mut self, function: &Slot) -> Result<Option<Slot>> {
        let class = self.class_named("java/util/function/LongSupplier")?;
        let target = MethodName { class, name: "getAsLong".into(), descriptor: "()J".into() };
        self.call_virtual(&target, vec![function.clone()])
    }

    fn writes_older_array(&self, first_new: usize) -> bool {
        let is_new = |array: Value| self.func[array].op == Op::NewArray && array.as_u32() as usize >= first_new;
        let mut added = self.func.values.values().skip(first_new);
        added.any(|inst| match inst.op {
            Op::Store | Op::StoreAt(_) => !is_new(inst.args[0]),
            op => matches!(op, Op::Atomic(_) | Op::Grid(_) | Op::Library(_)),
        })
    }

    /// Names the method of the JDK that the work called.
    fn beyond_model(&mut self, case: &str) -> Obstacle {
        let models = self.activations.iter().rev().take_while(|activation| activation.body.is_library);
        let title = models.last().map_or_else(String::new, |entered| {
            let method = &entered.body.method;
            let class = simple_name(&method.file.name).replace("Model", "").replace("Pipeline", "Stream");
            let class = class.replace("AbstractMemorySegmentImpl", "MemorySegment");
            format!("{}.{}", class.replace("Object", ""), method.member().name)
        });
        let problem = format!("{title} cannot run on the device {case}").trim_end().to_owned();
        let advice = "Call it before submitting and pass its result in, or call it on the result.";
        Obstacle::Stated(Reason::Unsupported, problem, advice)
    }
}
