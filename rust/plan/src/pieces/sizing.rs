//! Runs the steps of a loop in pieces: chooses how many iterations each piece has, and gives it its windows.

use std::ops::Range;

use cortado_ir::PieceOp;

use super::{Cutting, Window};
use crate::code::{Code, Register};
use crate::execution::Machine;
use crate::ranges::rounded;
use crate::views::View;
use crate::{ArrayId, Command, Stop};

/// A piece counts its iterations in an `int`.
const MAX_ITERATIONS: u64 = 1 << 30;
/// With fewer, one iteration may reach over half of what the loop does and still move with it.
const LEAST_ITERATIONS: u64 = 4;

#[derive(Clone, Debug)]
struct Reach {
    /// `None` unless the array is streamed.
    view: Option<View>,
    /// In bytes of the view's array.
    range: Range<u64>,
}

impl Reach {
    fn bytes(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start)
    }
}

/// The state of the one loop that can be running in pieces.
#[derive(Debug, Default)]
pub(crate) struct Pieces {
    pub cutting: Cutting,
    /// How many have had windows so far, in all loops.
    pub count: u64,
    /// The answer to a [`Stop::Rows`].
    pub rows: Option<Range<u64>>,
    declared: Vec<Reach>,
    running: Vec<Reach>,
    /// The iterations and the reaches that were proposed first, which are those of the whole loop.
    whole: Option<(u64, Vec<Reach>)>,
    /// The numbers of the reaches that hardly shrink with the piece, such as a table's. One window serves every piece.
    shared: Vec<usize>,
    /// Whether the piece in hand has been given another size already.
    is_resized: bool,
    open: Vec<(ArrayId, Window)>,
}

impl Pieces {
    /// A better size for the piece that has been declared, or its own.
    fn size(&mut self, iterations: u64, left: u64) -> u64 {
        let is_whole = self.whole.is_none();
        let (all_iterations, all) = self.whole.get_or_insert_with(|| (iterations, self.declared.clone()));
        if iterations == 1 && *all_iterations >= LEAST_ITERATIONS {
            for (number, (reach, whole)) in self.declared.iter().zip(&*all).enumerate() {
                if 2 * reach.bytes() > whole.bytes() && !self.shared.contains(&number) {
                    self.shared.push(number);
                    self.is_resized = false;
                }
            }
        }
        let own = self.declared.iter().enumerate().filter(|it| !self.shared.contains(&it.0)).map(|it| it.1);
        let bytes = total(&joined(own));
        let fitting = u128::from(iterations) * u128::from(self.cutting.piece) / u128::from(bytes.max(1));
        // Pieces of a round size keep the alignment of the first.
        let fitting = if bytes == 0 { left } else { fitting.min(left.into()) as u64 };
        let fitting = if (1024..left).contains(&fitting) { fitting / 256 * 256 } else { fitting };
        let is_off = bytes / 2 > self.cutting.piece || (bytes < self.cutting.piece / 2 && !self.is_resized);
        let size = if is_off { fitting.max(1) } else { iterations }.min(MAX_ITERATIONS);
        if is_whole && size < iterations {
            // One iteration shows which reaches are shared.
            return 1;
        }
        self.is_resized = size != iterations;
        size
    }

    fn end(&mut self) {
        (self.whole, self.shared, self.is_resized, self.declared) = Default::default();
    }

    /// What the piece that has been declared needs windows for.
    fn needs(&self) -> Vec<(ArrayId, Range<u64>)> {
        let all = self.whole.iter().flat_map(|it| self.shared.iter().map(|&number| &it.1[number]));
        joined(self.declared.iter().chain(all))
    }
}

fn total(ranges: &[(ArrayId, Range<u64>)]) -> u64 {
    ranges.iter().map(|(_, range)| range.end - range.start).sum()
}

/// The ranges of each array, of which no two overlap.
fn joined<'r>(reaches: impl Iterator<Item = &'r Reach>) -> Vec<(ArrayId, Range<u64>)> {
    let used = reaches.filter(|reach| reach.bytes() > 0);
    let mut ranges: Vec<_> = used.filter_map(|reach| Some((reach.view?.array, reach.range.clone()))).collect();
    ranges.sort_unstable_by_key(|(array, range)| (*array, range.start));
    ranges.dedup_by(|(array, next), (first_array, first)| {
        let joins = array == first_array && next.start <= first.end;
        first.end = if joins { first.end.max(next.end) } else { first.end };
        joins
    });
    ranges
}

impl Window {
    fn holds(&self, array: ArrayId, range: &Range<u64>) -> bool {
        self.array == array && self.range.start <= range.start && range.end <= self.range.end
    }

    fn meets(&self, array: ArrayId, range: &Range<u64>) -> bool {
        self.array == array && self.range.start < range.end && range.start < self.range.end
    }
}

impl Machine {
    #[inline(never)]
    pub(crate) fn piece_step(
        &mut self,
        code: &Code,
        (op, operands, result): (PieceOp, [Register; 4], Register),
        commands: &mut Vec<Command>,
    ) -> Result<(), Stop> {
        let [a, b, c, d] = operands.map(|register| self.get(register));
        match op {
            PieceOp::Whole => self.arrays.id(a).into_iter().for_each(|array| self.arrays.stop_streaming(array)),
            PieceOp::Reach => {
                let reach = self.reach(a, [b as i64, c as i64], d != 0)?;
                self.pieces.declared.push(reach);
            }
            PieceOp::Size => {
                let mut size = self.pieces.size(a, b);
                if size == a && c != 0 && total(&self.pieces.needs()) > self.pieces.cutting.most {
                    size = 0;
                    self.pieces.end();
                } else if size == a {
                    self.move_windows(commands);
                }
                self.pieces.running = std::mem::take(&mut self.pieces.declared);
                self.set(result, size);
            }
            PieceOp::Window => match self.window(b) {
                Some((view, _)) => self.set_view(code, result, Some(view)),
                None => self.set(result, a),
            },
            PieceOp::Start => self.set(result, self.window(a).map_or(0, |(_, start)| start)),
            PieceOp::End => self.end_pieces(commands),
        }
        Ok(())
    }

    pub(crate) fn end_pieces(&mut self, commands: &mut Vec<Command>) {
        self.pieces.end();
        self.move_windows(commands);
    }

    fn reach(&mut self, handle: u64, ends: [i64; 2], counts_rows: bool) -> Result<Reach, Stop> {
        let Some(view) = self.arrays.view(handle).filter(|view| self.arrays.is_streamed(view.array)) else {
            return Ok(Reach { view: None, range: 0..0 });
        };
        let range = if counts_rows {
            let [start, end] = [ends[0], ends[1].saturating_add(1)].map(|row| row.max(0) as u64);
            self.pieces.rows.take().ok_or(Stop::Rows { array: view.array, rows: start..end.max(start) })?
        } else {
            view.range_of(ends)
        };
        let width = self.arrays.usage(view.array).elem.bytes().into();
        Ok(Reach { view: Some(view), range: if range.is_empty() { 0..0 } else { rounded(range, width) } })
    }

    /// Keeps the windows that the next piece can use as they are, closes the others, and opens what is missing.
    fn move_windows(&mut self, commands: &mut Vec<Command>) {
        let needs = self.pieces.needs();
        let is_kept = |window: &Window| {
            let mut met = needs.iter().filter(|(array, range)| window.meets(*array, range)).peekable();
            met.peek().is_some() && met.all(|(array, range)| window.holds(*array, range))
        };
        for (id, _) in self.pieces.open.extract_if(.., |(_, window)| !is_kept(window)) {
            self.arrays.close_window(id);
            self.footprints.stop_tracking(id);
            commands.push(Command::Close { array: id });
        }
        self.pieces.count += u64::from(!needs.is_empty());
        for (array, range) in needs {
            if !self.pieces.open.iter().any(|(_, window)| window.holds(array, &range)) {
                let window = Window { array, range, element_bytes: self.arrays.usage(array).elem.bytes().into() };
                let id = self.arrays.open_window(&window);
                self.footprints.track(id);
                self.pieces.open.push((id, window.clone()));
                commands.push(Command::Open { array: id, window });
            }
        }
    }

    /// The part of a reach's view that is in its window, and the index at which that starts.
    fn window(&self, number: u64) -> Option<(View, u64)> {
        let Reach { view, range } = &self.pieces.running[number as usize];
        let view = (*view)?;
        let Some((id, window)) = self.pieces.open.iter().find(|it| !range.is_empty() && it.1.holds(view.array, range))
        else {
            return Some((View { offset: 0, bytes: 0, ..view }, 0));
        };
        let (start, width) = (view.offset.max(window.start()), u64::from(view.elem.bytes()));
        let bytes = ((view.offset + view.bytes).min(window.range.end) - start) / width * width;
        Some((View { array: *id, offset: start - window.start(), bytes, ..view }, (start - view.offset) / width))
    }
}
