// A lock-free union-find forest, as in ECL-CC (Jaiganesh and Burtscher, 2018). A tree's root is its
// lowest node.

// Any parent that a node has had is still an ancestor, so plain loads and stores would do. They keep
// a large tree's root in the cache, but only NVIDIA's are known not to tear.
#if IS_NVIDIA
#define PARENT_OF(node) parents[node]
#define SHORTEN(node, ancestor) parents[node] = ancestor
#else
#define PARENT_OF(node) load_shared(parents + (node))
#define SHORTEN(node, ancestor) atomic_min(parents + (node), ancestor)
#endif

// Halves the path on the way. While others unite, it may give a node that has just stopped being a root.
INLINE uint root_of(uint node, __global uint* parents) {
    uint parent = PARENT_OF(node);
    while (parent != node) {
        const uint grandparent = PARENT_OF(parent);
        if (grandparent != parent) SHORTEN(node, grandparent);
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
        b = min(a, b);
        a = atomic_cmpxchg(parents + later, later, b);
        if (a == later) return;
    }
}

