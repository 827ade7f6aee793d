//! Computation that is too long for a thread that serves calls.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::thread;

/// Fewer items than this are not worth a thread.
const LEAST_PORTION: usize = 100;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs heavy computation where it holds up no call.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work).await)
}

/// None of our tasks is ever aborted, so one that did not finish has panicked.
pub(crate) fn joined<T>(outcome: Result<T, tokio::task::JoinError>) -> T {
    outcome.unwrap_or_else(|error| resume_unwind(error.into_panic()))
}

/// Maps a long list in portions, and keeps its order. The threads end with the work, since only
/// then does the allocator give back what they have freed.
pub(crate) fn on_all_cores<I: Sync, O: Send>(items: &[I], map: impl Fn(&I) -> O + Sync) -> Vec<O> {
    let map_all = &|portion: &[I]| Vec::from_iter(portion.iter().map(&map));
    if items.len() < 2 * LEAST_PORTION {
        return map_all(items);
    }
    thread::scope(|scope| {
        let portions = items.chunks(items.len().div_ceil(cores()).max(LEAST_PORTION));
        let running = Vec::from_iter(portions.map(|portion| scope.spawn(move || map_all(portion))));
        running
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_else(|it| resume_unwind(it)))
            .collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_any_length_is_mapped_in_its_order() {
        for length in [0, 1, 199, 200, 1001] {
            let doubled = on_all_cores(&Vec::from_iter(0..length), |number| number * 2);
            assert_eq!(doubled, Vec::from_iter((0..2 * length).step_by(2)));
        }
    }
}
