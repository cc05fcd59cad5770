//! A sorting network, which sorts many short lines at once with SIMD.

/// The pairs to put in order, one after another: Batcher's odd-even merge sort (1968). Pairs that
/// cannot change any of `ranks` are left out.
pub(super) fn comparators(length: usize, ranks: Option<&[usize]>) -> Vec<[u16; 2]> {
    let mut pairs = Vec::new();
    sort(0, length.next_power_of_two(), &mut pairs);
    let mut matters: Vec<_> =
        (0..length).map(|at| ranks.is_none_or(|ranks| ranks.contains(&at))).collect();
    let mut kept = Vec::new();
    // What lies past the end counts as greater than all, and so never moves.
    for (low, high) in pairs.into_iter().rev().filter(|pair| pair.1 < length) {
        if matters[low] || matters[high] {
            (matters[low], matters[high]) = (true, true);
            kept.push([low as u16, high as u16]);
        }
    }
    kept.reverse();
    kept
}

fn sort(start: usize, length: usize, pairs: &mut Vec<(usize, usize)>) {
    let half = length / 2;
    if half == 0 {
        return;
    }
    sort(start, half, pairs);
    sort(start + half, half, pairs);
    pairs.extend((start..start + half).map(|low| (low, low + half)));
    for gap in (0..half.ilog2()).rev().map(|bit| 1 << bit) {
        let lows = (gap..length - gap).filter(|low| low & gap != 0);
        pairs.extend(lows.map(|low| (start + low, start + low + gap)));
    }
}

#[inline(always)]
pub(super) fn apply<K: Ord + Copy, const N: usize>(comparators: &[[u16; 2]], rows: &mut [[K; N]]) {
    for pair in comparators {
        let [low, high] = pair.map(usize::from);
        let (mut a, mut b) = (rows[low], rows[high]);
        for lane in 0..N {
            (a[lane], b[lane]) = (a[lane].min(b[lane]), a[lane].max(b[lane]));
        }
        (rows[low], rows[high]) = (a, b);
    }
}
