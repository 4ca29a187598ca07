//! What host code must know of an index array before a library may follow its indices.

use std::sync::Arc;

use cortado_ir::Statistic;

use crate::arrays::Arrays;
use crate::repeats::Repeats;
use crate::views::View;
use crate::{Command, Stop};

/// A statistic of an array's first so many elements, or the stop that must come first.
pub(crate) fn answer(
    statistic: Statistic,
    (view, count): (View, i32),
    row_starts: Option<(View, i32)>,
    arrays: &mut Arrays,
    commands: &mut Vec<Command>,
) -> Result<i32, Stop> {
    if count == 0 {
        return Ok(Survey::default().get(statistic));
    }
    let mut request = SurveyRequest::plain(count);
    if let Some((view, starts)) = row_starts {
        let plain = SurveyRequest::plain(starts);
        let known = arrays.surveys(view, commands).find(&plain, true);
        request = known
            .ok_or(Stop::Survey { array: view.array, offset: view.offset, request: plain })?
            .request_columns(count);
    }
    let known = arrays.surveys(view, commands).find(&request, false);
    Ok(known.ok_or(Stop::Survey { array: view.array, offset: view.offset, request })?.get(statistic))
}

/// Which elements of an `int[]` to survey.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SurveyRequest {
    /// How many, from the first.
    pub count: i32,
    /// Where each of their rows starts, if they are the columns of a sparse matrix. These never fall.
    row_starts: Option<Arc<Vec<i32>>>,
}

impl SurveyRequest {
    fn plain(count: i32) -> SurveyRequest {
        SurveyRequest { count, row_starts: None }
    }

    /// A survey that passes for the answer, and says nothing true of the elements.
    pub(crate) fn placeholder(&self) -> Survey {
        Survey { count: self.count, ..self.resume(None) }
    }

    /// The survey to complete: `known` if it answers this request, and otherwise an empty one.
    pub fn resume(&self, known: Option<Survey>) -> Survey {
        let mut survey = known.filter(|known| known.answers(self)).unwrap_or_default();
        // Equal starts that are also the same allocation compare at no cost the next time.
        survey.request = self.clone();
        survey
    }
}

/// Describes the first elements of an `int[]`.
#[derive(Clone, Debug)]
pub struct Survey {
    request: SurveyRequest,
    count: i32,
    least: i32,
    greatest: i32,
    descent: i32,
    /// The elements up to the first descent, which another request may need as its row starts. Empty for columns.
    rising: Arc<Vec<i32>>,
    repeats: Repeats,
}

impl Default for Survey {
    fn default() -> Survey {
        let (request, rising, repeats) = Default::default();
        Survey { request, count: 0, least: i32::MAX, greatest: i32::MIN, descent: -1, rising, repeats }
    }
}

impl Survey {
    /// How many elements it describes.
    pub fn count(&self) -> i32 {
        self.count
    }

    /// Takes in the elements that come next.
    pub fn extend(&mut self, bytes: &[u8]) {
        let elements: Vec<_> = bytes.as_chunks().0.iter().map(|&element| i32::from_le_bytes(element)).collect();
        if self.descent < 0 {
            // Up to the first descent, the element before is the greatest.
            let mut before = self.greatest;
            let rising = elements.iter().take_while(|&&it| it >= std::mem::replace(&mut before, it)).count();
            if rising < elements.len() {
                self.descent = self.count + rising as i32;
            }
            if self.request.row_starts.is_none() {
                Arc::make_mut(&mut self.rising).extend(&elements[..rising]);
            }
        }
        if let Some(starts) = &self.request.row_starts {
            self.repeats.extend(starts, self.count, &elements);
        }
        self.least = elements.iter().copied().fold(self.least, i32::min);
        self.greatest = elements.iter().copied().fold(self.greatest, i32::max);
        self.count += elements.len() as i32;
        if self.count == self.request.count {
            // A finished survey is kept with its array, and copied for each use.
            self.repeats.release_scratch();
        }
    }

    fn answers(&self, request: &SurveyRequest) -> bool {
        self.count == request.count && self.request == *request
    }

    fn get(&self, statistic: Statistic) -> i32 {
        match statistic {
            Statistic::Least => self.least,
            Statistic::Greatest => self.greatest,
            Statistic::Descent => self.descent,
            Statistic::RepeatedRow => self.repeats.first.map_or(-1, |(row, _)| row),
            Statistic::RepeatedColumn => self.repeats.first.map_or(-1, |(_, column)| column),
        }
    }

    /// The request for `count` columns, whose rows start at the elements that this describes.
    fn request_columns(&self, count: i32) -> SurveyRequest {
        SurveyRequest { count, row_starts: Some(self.rising.clone()) }
    }
}

/// What one execution knows of an array. It may be both the row starts and the columns of one matrix.
#[derive(Debug, Default)]
pub(crate) struct Surveys {
    plain: Option<Box<Survey>>,
    as_columns: Option<Box<Survey>>,
}

impl Surveys {
    /// A survey of columns also answers a plain request, unless its elements are wanted as row starts.
    fn find(&self, request: &SurveyRequest, as_row_starts: bool) -> Option<&Survey> {
        let is_enough = |it: &Survey| !as_row_starts && request.row_starts.is_none() && it.count == request.count;
        let mut known = [&self.plain, &self.as_columns].into_iter().flatten().map(Box::as_ref);
        known.find(|it| it.answers(request) || is_enough(it))
    }

    pub fn insert(&mut self, survey: Survey) {
        let slot = if survey.request.row_starts.is_some() { &mut self.as_columns } else { &mut self.plain };
        *slot = Some(survey.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn surveyed(request: &SurveyRequest, pieces: &[&[i32]]) -> Survey {
        let mut survey = request.resume(None);
        for piece in pieces {
            survey.extend(&piece.iter().flat_map(|element| element.to_le_bytes()).collect::<Vec<_>>());
        }
        survey
    }

    #[test]
    fn the_first_descent_is_found_between_pieces() {
        let survey = surveyed(&SurveyRequest::plain(6), &[&[0, 4, 4], &[3, 9, -2]]);
        assert_eq!([Statistic::Least, Statistic::Greatest, Statistic::Descent].map(|it| survey.get(it)), [-2, 9, 3]);
    }

    #[test]
    fn a_survey_of_columns_holds_only_for_the_same_row_starts() {
        let request = |starts: &[i32]| surveyed(&SurveyRequest::plain(3), &[starts]).request_columns(3);
        let known = surveyed(&request(&[0, 1, 3]), &[&[5], &[7, 7]]);
        assert_eq!([Statistic::RepeatedRow, Statistic::RepeatedColumn].map(|it| known.get(it)), [1, 7]);
        assert_eq!(request(&[0, 1, 3]).resume(Some(known.clone())).count(), 3);
        assert_eq!(request(&[0, 2, 3]).resume(Some(known)).count(), 0);
    }
}
