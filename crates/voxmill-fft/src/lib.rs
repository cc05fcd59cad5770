//! Plans of `rustfft` and `realfft`. Their generic code is compiled here, once, and not at every
//! change to the primitives.
//!
//! Internal: programs depend on the `voxmill` crate.

pub use num_complex::Complex;
pub use realfft::{ComplexToReal, RealToComplex};
pub use rustfft::Fft;

use realfft::RealFftPlanner;
use rustfft::{FftNum, FftPlanner};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use voxmill_base::lock;

/// The plans that were last made, by size or by another key. A planner's own cache would grow without limit.
pub struct Recent<V, K = usize>(Mutex<VecDeque<(usize, K, V)>>);

impl<V: Clone> Recent<V> {
    /// The plan for `size`, which `make` makes if it is not there.
    pub fn get(&self, size: usize, make: impl FnOnce() -> V) -> V {
        self.get_as(size, size, make)
    }
}

impl<V: Clone, K: PartialEq> Recent<V, K> {
    const MAX_PLANS: usize = 32;
    /// The most that the sizes may add up to.
    const MAX_POINTS: usize = 1 << 22;

    /// With no plans.
    pub const fn empty() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    /// The plan for `key`, whose tables have about `size` points.
    pub fn get_as(&self, key: K, size: usize, make: impl FnOnce() -> V) -> V {
        if let Some((.., plan)) = lock(&self.0).iter().find(|entry| entry.1 == key) {
            return plan.clone();
        }
        let plan = make();
        let mut plans = lock(&self.0);
        plans.push_back((size, key, plan.clone()));
        while plans.len() > Self::MAX_PLANS
            || plans.iter().map(|entry| entry.0).sum::<usize>() > Self::MAX_POINTS
        {
            plans.pop_front();
        }
        plan
    }
}

/// A float type that has transforms. None of them is normalised.
pub trait Plans: FftNum {
    /// The forward transform of `size` complex values.
    fn complex(size: usize) -> Arc<dyn Fft<Self>>;
    /// From `size` real values to the first half of their spectrum.
    fn to_half(size: usize) -> Arc<dyn RealToComplex<Self>>;
    /// The way back.
    fn from_half(size: usize) -> Arc<dyn ComplexToReal<Self>>;
}

macro_rules! plans {
    ($($real:ty),+) => {$(
        impl Plans for $real {
            plans!(@one complex, Fft<$real>, FftPlanner, plan_fft_forward);
            plans!(@one to_half, RealToComplex<$real>, RealFftPlanner, plan_fft_forward);
            plans!(@one from_half, ComplexToReal<$real>, RealFftPlanner, plan_fft_inverse);
        }
    )+};
    (@one $name:ident, $plan:path, $planner:ident, $method:ident) => {
        #[inline(never)]
        fn $name(size: usize) -> Arc<dyn $plan> {
            static RECENT: Recent<Arc<dyn $plan>> = Recent::empty();
            RECENT.get(size, || $planner::new().$method(size))
        }
    };
}

plans!(f32, f64);
