// A lock-free union-find forest, as in ECL-CC (Jaiganesh and Burtscher, 2018). A tree's root is its
// lowest node.

// Halves the path on the way. Parents only ever decrease, so a stale one is still an ancestor.
INLINE uint root_of(uint node, __global uint* parents) {
    uint parent = load_shared(parents + node);
    while (parent != node) {
        const uint grandparent = load_shared(parents + parent);
        if (grandparent != parent) atomic_min(parents + node, grandparent);
        node = parent;
        parent = grandparent;
    }
    return node;
}

INLINE void unite(uint a, uint b, __global uint* parents) {
    while (true) {
        a = root_of(a, parents);
        b = root_of(b, parents);
        if (a == b) return;
        const uint later = max(a, b);
        if (atomic_cmpxchg(parents + later, later, min(a, b)) == later) return;
    }
}

