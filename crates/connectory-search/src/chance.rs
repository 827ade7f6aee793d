//! The arithmetic of how likely it is that a request needs each tool.

/// Adds an independent reason to a chance.
pub(crate) fn raise(chance: &mut f32, reason: f32) {
    *chance += (1.0 - *chance) * reason;
}

/// Shares a reason among tools, in proportion to their claims.
pub(crate) fn share_out(chances: &mut [f32], reason: f32, claims: &[(usize, f32)]) {
    let total: f32 = claims.iter().map(|(_, claim)| claim).sum();
    if total.is_normal() {
        for &(tool, claim) in claims {
            raise(&mut chances[tool], reason * claim / total);
        }
    }
}

/// Keeps each tool's highest claim.
pub(crate) fn keep_highest(claims: &mut Vec<(usize, f32)>) {
    // Claims come as a few sorted runs, which a stable sort merges in linear time.
    claims.sort_by_key(|&(tool, _)| tool);
    claims.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = kept.1.max(next.1);
        }
        same
    });
}

/// The positions of at most `limit` positive values, highest first and otherwise in order.
pub(crate) fn best(values: &[f32], limit: usize) -> Vec<usize> {
    let order = |a: &usize, b: &usize| values[*b].total_cmp(&values[*a]).then(a.cmp(b));
    let mut best: Vec<_> = (0..values.len()).filter(|&at| values[at] > 0.0).collect();
    if limit < best.len() {
        best.select_nth_unstable_by(limit, order);
        best.truncate(limit);
    }
    best.sort_unstable_by(order);
    best
}
