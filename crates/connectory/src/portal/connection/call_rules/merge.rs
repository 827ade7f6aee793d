//! Two people's changes to one list of rules. The first rule that matches decides, so a rule's
//! place among its neighbours is part of what it means.

use connectory_namespace::Ruling;

use super::Row;

/// Which rule a row is, however it has been edited or moved.
#[derive(Clone, Copy, PartialEq)]
enum Identity<'a> {
    /// By its place in the base.
    Old(usize),
    New(&'a Row),
}

type Rule<'a> = (Identity<'a>, &'a Row);

/// `theirs`, with whatever `mine` has changed of `base`. A rule is there both ways if both changed
/// the same part of it.
pub(super) fn merged(base: &[Row], mine: &[Row], theirs: &[Row]) -> Vec<Row> {
    let (mine, theirs) = (identified(base, mine), identified(base, theirs));
    let rows = (with_edits(base, &mine, &theirs), with_edits(base, &theirs, &mine));
    let mine = Vec::from_iter(mine.iter().map(|rule| rule.0).zip(&rows.0));
    let mut both = Vec::from_iter(theirs.iter().map(|rule| rule.0).zip(&rows.1));
    let is_untouched = |(id, row): Rule| matches!(id, Identity::Old(old) if base[old] == *row);
    both.retain(|rule| !is_untouched(*rule) || place_of(rule.0, &mine).is_some());

    for (index, &(id, row)) in mine.iter().enumerate() {
        let earlier = &mine[..index];
        let Some(place) = place_of(id, &both) else {
            if !is_untouched((id, row)) {
                both.insert(place_for(row, earlier, &both), (id, row));
            }
            continue;
        };
        if is_untouched(both[place]) {
            both[place].1 = row;
        } else if both[place].1 != row && !is_untouched((id, row)) {
            both.insert(place + 1, (Identity::New(row), row));
        }
        let last = earlier.iter().filter_map(|rule| place_of(rule.0, &both)).max();
        if let Some(last) = last.filter(|last| *last > place && is_overtaken(id, earlier)) {
            both[place..=last].rotate_left(1);
        }
    }
    both.into_iter().map(|(_, row)| row.clone()).collect()
}

/// The rows of `own`, in which each part that was left alone is as `others` have it.
fn with_edits(base: &[Row], own: &[Rule], others: &[Rule]) -> Vec<Row> {
    let edited = |&(id, row): &Rule| {
        let Some((old, place)) = id.old().zip(place_of(id, others)) else { return row.clone() };
        let part = |of: fn(&Row) -> &String| {
            of(if of(row) == of(&base[old]) { others[place].1 } else { row }).clone()
        };
        Row {
            when: part(|it| &it.when),
            then: part(|it| &it.then),
            action: part(|it| &it.action),
            limit: part(|it| &it.limit),
            reason: part(|it| &it.reason),
        }
    };
    own.iter().map(edited).collect()
}

/// A row is an edit of a similar one that has gone from the same place.
fn identified<'a>(base: &[Row], rows: &'a [Row]) -> Vec<Rule<'a>> {
    let mut rules = Vec::from_iter(rows.iter().map(|row| (Identity::New(row), row)));
    let is_free = |old, rules: &[Rule]| place_of(Identity::Old(old), rules).is_none();
    for (index, row) in rows.iter().enumerate() {
        if let Some(old) = (0..base.len()).find(|&old| base[old] == *row && is_free(old, &rules)) {
            rules[index].0 = Identity::Old(old);
        }
    }
    let mut next = 0;
    for (index, row) in rows.iter().enumerate() {
        let mut gone = (next..base.len()).take_while(|&old| is_free(old, &rules));
        let edited = || gone.find(|&old| base[old].when == row.when || base[old].then == row.then);
        if let Some(old) = rules[index].0.old().or_else(edited) {
            (rules[index].0, next) = (Identity::Old(old), old + 1);
        }
    }
    rules
}

/// After its nearest neighbour. Among rules that both added there, one that allows comes last.
fn place_for(row: &Row, earlier: &[Rule], both: &[Rule]) -> usize {
    let neighbour = earlier.iter().rev().find_map(|rule| place_of(rule.0, both));
    let place = neighbour.map_or(0, |neighbour| neighbour + 1);
    let allows = row.then == Ruling::Allow.as_str();
    place + both[place..].iter().take_while(|rule| allows && rule.0.old().is_none()).count()
}

/// Whether a rule that was below this one has been moved above it.
fn is_overtaken(id: Identity, earlier: &[Rule]) -> bool {
    id.old().is_some_and(|old| earlier.iter().any(|rule| rule.0.old() > Some(old)))
}

fn place_of(id: Identity, rules: &[Rule]) -> Option<usize> {
    rules.iter().position(|rule| rule.0 == id)
}

impl Identity<'_> {
    fn old(self) -> Option<usize> {
        match self {
            Self::Old(place) => Some(place),
            Self::New(_) => None,
        }
    }
}
