//! The operations, one folder a family. They validate, pick types and compose primitives, with the
//! same code for every device.

pub mod array;
pub mod color;
pub mod exposure;
pub mod feature;
pub mod filters;
pub mod fourier;
pub mod math;
pub mod measure;
pub mod morphology;
pub mod restoration;
pub mod segmentation;
pub mod stats;
pub mod threshold;
pub mod transform;

pub(crate) mod cle;
pub(crate) mod common;

use crate::registry::Family;

/// In the reference's order.
pub(crate) const FAMILIES: &[Family] = &[
    Family {
        name: "array",
        title: "Arrays",
        summary: "Reshaping, joining, padding, indexing and sorting.",
    },
    Family {
        name: "math",
        title: "Arithmetic",
        summary: "Arithmetic, comparisons and functions of each pixel, and matrix products.",
    },
    Family {
        name: "stats",
        title: "Statistics",
        summary: "Sums, means, extremes, percentiles and histograms, of a whole image or along axes.",
    },
    Family {
        name: "filters",
        title: "Filters",
        summary: "Smoothing, rank filters, edges and ridges.",
    },
    Family {
        name: "morphology",
        title: "Morphology",
        summary: "Erosion and dilation, filling holes, local extremes, distances and skeletons.",
    },
    Family {
        name: "threshold",
        title: "Thresholds",
        summary: "Levels that divide an image into foreground and background.",
    },
    Family {
        name: "segmentation",
        title: "Segmentation",
        summary: "Finding objects, and editing their labels.",
    },
    Family {
        name: "measure",
        title: "Measurement",
        summary: "Tables of objects, colocalisation, and how alike two images are.",
    },
    Family {
        name: "feature",
        title: "Features",
        summary: "Spots, peaks, edges and local orientation.",
    },
    Family {
        name: "transform",
        title: "Geometric transforms",
        summary: "Rotating, shifting, resizing, deskewing and registering.",
    },
    Family {
        name: "fourier",
        title: "Fourier transforms",
        summary: "Spectra, and convolution through them.",
    },
    Family {
        name: "restoration",
        title: "Restoration",
        summary: "Denoising, deconvolution and extended depth of field.",
    },
    Family {
        name: "exposure",
        title: "Contrast",
        summary: "Rescaling intensities, equalising and sharpening.",
    },
    Family {
        name: "color",
        title: "Colour",
        summary: "Colour spaces, grey from colour, and the stains of histology.",
    },
];
