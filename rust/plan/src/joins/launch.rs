//! Makes the one launch of a group.

use cortado_ir::LaunchShape;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::group::Group;
use super::member::{Member, THREADS, Use};
use super::{Part, Recipe, Role};
use crate::{Launch, LaunchArg, Plan};

type Numbers = SmallVec<[u64; 32]>;

impl Group {
    /// None if the plan has no room for its kernel.
    pub fn launch(&self, plan: &Plan) -> Option<Launch> {
        let mut order: SmallVec<[&Member; 8]> = self.members.iter().collect();
        order.sort_by_key(|it| if self.alone.is_some() { 0 } else { it.section });
        let mut recipe = Recipe { threads: self.alone.unwrap_or(THREADS), parts: SmallVec::new() };
        let (mut numbers, mut sizes) = (Numbers::new(), Numbers::new());
        let own_bytes = order.iter().map(|it| it.launch.shared_bytes).max()?;
        for members in order.chunk_by(|a, b| self.alone.is_some() || a.section == b.section) {
            for member in members {
                let part = self.part(member, members, sizes.len());
                self.add_numbers(plan, member, &part, [recipe.threads, own_bytes], &mut numbers)?;
                recipe.parts.push(part);
            }
            match members[0].role {
                _ if self.alone.is_some() => sizes.push(1),
                Role::Prologue => {}
                _ => sizes.push(members[0].blocks(plan)?),
            }
        }
        let own = order.iter().flat_map(|it| it.launch.args.iter().copied());
        Some(Launch {
            kernel: plan.kernels.join(&recipe)?,
            extent: [sizes.iter().sum(), 1, 1],
            shared_bytes: self.prologue.as_ref().map_or(own_bytes, |it| it.place(own_bytes)[1]),
            args: own.chain(numbers.iter().chain(&sizes).map(|&it| LaunchArg::Word(it))).collect(),
        })
    }

    /// `members` are those of its section.
    fn part(&self, member: &Member, members: &[&Member], section: usize) -> Part {
        let others = || members.iter().filter(|it| !std::ptr::eq(**it, member)).flat_map(|it| &it.uses);
        let positions = |is_wanted: &dyn Fn(&Use) -> bool| {
            member.uses.iter().filter(|it| is_wanted(it)).map(|it| it.param as u16).collect()
        };
        Part {
            kernel: member.launch.kernel.index(),
            section,
            role: if self.alone.is_some() { Role::AllBlocks } else { member.role },
            is_solid: member.launch.extent[1..] != [1, 1],
            changing: positions(&|own| others().any(|it| it.access.writes && it.array == own.array)),
            shared: positions(&|own| self.prologue.as_ref().is_some_and(|it| it.output.array == own.array)),
        }
    }

    /// Appends its [`Part::numbers`]. The parts themselves use `shared_bytes`.
    fn add_numbers(
        &self,
        plan: &Plan,
        member: &Member,
        part: &Part,
        [threads, shared_bytes]: [u32; 2],
        numbers: &mut Numbers,
    ) -> Option<()> {
        match part.role {
            Role::Prologue => numbers.push(self.prologue.as_ref()?.place(shared_bytes)[0].into()),
            Role::Iterations => {
                let ([points, each], [_, iterations]) = (self.points(plan, member.section)?, member.points(plan)?);
                numbers.extend([points, each.min(points)].map(|it| (it * iterations) as u64));
            }
            Role::Block | Role::AllBlocks => {
                let LaunchShape { grid, block } = member.shape(plan, threads)?;
                let count = part.numbers(member.kernel(plan).geometry);
                numbers.extend(grid[..count.div_ceil(2)].iter().chain(&block[..count / 2]).map(|&it| u64::from(it)));
            }
        }
        Some(())
    }
}
