//! Which APIs a request is about.
//!
//! Among hundreds of tools, nearly any word is in some tool's name: "move" in a password manager's,
//! "check" in a spreadsheet's. A request uses few APIs, and several of its words lead to each of
//! those. So a tool gains from the words that fit its neighbours, and a lone match counts for less.

use std::ops::Range;

use crate::chance::share_out;

/// What an API's tools gain as the evidence for it grows by a factor of e.
const EVIDENCE_WEIGHT: f32 = 1.5;
const FAINT_EVIDENCE: f32 = 0.1;
/// An API keeps this power of its share of the strongest API's chances.
const NARROWING: f32 = 0.6;
/// The part of an API's chances that goes to its tools by their fit to the whole request.
const UNNAMED_STEPS: f32 = 0.3;
const UNNAMED_SHARPNESS: f32 = 0.5;

/// The tools of each API, which lie side by side.
pub(crate) struct Focus(Vec<Range<usize>>);

impl Focus {
    pub(crate) fn new(apis: impl Iterator<Item = Range<usize>>) -> Self {
        Self(apis.collect())
    }

    /// Raises the scores of the APIs in which the request's words are most at home. Each word
    /// comes as its matches, in the order of the tools.
    pub(crate) fn favour<'a>(
        &self,
        words: impl Iterator<Item = &'a [(usize, f32)]>,
        scores: &mut [f32],
    ) {
        let mut evidence = vec![0.0; self.0.len()];
        for mut matches in words {
            // The word's best fit in each API, and its mean fit there.
            let fits = Vec::from_iter(self.0.iter().map(|tools| {
                let own;
                (own, matches) = matches.split_at(matches.partition_point(|it| it.0 < tools.end));
                let fits = own.iter().map(|&(_, fit)| fit);
                (fits.clone().fold(0.0, f32::max), fits.sum::<f32>() / tools.len() as f32)
            }));
            let total: f32 = fits.iter().map(|(_, mean)| mean).sum();
            for (evidence, (best, mean)) in evidence.iter_mut().zip(fits) {
                *evidence += best * mean / total.max(f32::MIN_POSITIVE);
            }
        }
        for (tools, evidence) in self.0.iter().zip(evidence) {
            let gain = EVIDENCE_WEIGHT * f32::ln_1p(evidence / FAINT_EVIDENCE);
            scores[tools.clone()].iter_mut().for_each(|score| *score += gain);
        }
    }

    /// Lowers the chances in the APIs that have few.
    pub(crate) fn narrow(&self, chances: &mut [f32]) {
        for (tools, share) in self.0.iter().zip(self.shares(chances)) {
            let kept = share.powf(NARROWING);
            chances[tools.clone()].iter_mut().for_each(|chance| *chance *= kept);
        }
    }

    /// Each API's chances against the strongest one's, from 0 to 1.
    pub(crate) fn shares(&self, chances: &[f32]) -> Vec<f32> {
        let sums = Vec::from_iter(self.0.iter().map(|it| chances[it.clone()].iter().sum::<f32>()));
        let most = sums.iter().copied().fold(0.0, f32::max);
        // A request that is only a name matches no tool, and could be for any API's search.
        sums.iter().map(|sum| if most > 0.0 { sum / most } else { 1.0 }).collect()
    }
}

/// Shares a part of one API's `strength` among those of its tools that a word has matched. Without
/// paths to trace ids by, they are the best guess at the steps that the request leaves unsaid.
pub(crate) fn add_unnamed_steps(chances: &mut [f32], scores: &[f32], strength: f32) {
    let top = scores.iter().copied().fold(0.0, f32::max);
    let claim = |tool: usize| (tool, (UNNAMED_SHARPNESS * (scores[tool] - top)).exp());
    let claims = Vec::from_iter((0..scores.len()).filter(|&tool| chances[tool] > 0.0).map(claim));
    share_out(chances, (UNNAMED_STEPS * strength).min(1.0), &claims);
}
