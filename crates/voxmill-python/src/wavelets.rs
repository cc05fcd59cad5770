//! What `voxmill.dtcwt` is made from.

use crate::array::PyArray;
use crate::calling::unlocked;
use pyo3::prelude::*;
use voxmill::Array;
use voxmill::dtcwt::{self, Biort, Pyramid, Qshift, Transform};

type Filters = Vec<Vec<f64>>;

#[pyfunction]
pub fn wavelet_filters(py: Python<'_>, name: &str, is_qshift: bool) -> PyResult<Filters> {
    unlocked(py, || match is_qshift {
        true => Ok(Qshift::named(name)?.filters().into()),
        false => Ok(Biort::named(name)?.filters().into()),
    })
}

#[pyfunction]
pub fn filter_columns(
    py: Python<'_>,
    kind: &str,
    x: &PyArray,
    a: Vec<f64>,
    b: Vec<f64>,
) -> PyResult<PyArray> {
    let filtered = || match kind {
        "coldfilt" => dtcwt::coldfilt(&x.0, &a, &b),
        "colifilt" => dtcwt::colifilt(&x.0, &a, &b),
        _ => dtcwt::colfilter(&x.0, &a),
    };
    unlocked(py, filtered).map(PyArray)
}

#[pyclass(name = "WaveletTransform", module = "voxmill._native", frozen)]
pub struct PyTransform(Transform);

#[pymethods]
impl PyTransform {
    #[new]
    fn new(
        py: Python<'_>,
        ndim: usize,
        biort: Filters,
        qshift: Filters,
        ext_mode: usize,
    ) -> PyResult<Self> {
        let plain = Transform::new(ndim).ext_mode(ext_mode);
        unlocked(py, || Ok(Self(plain.biort(Biort::new(biort)?).qshift(Qshift::new(qshift)?))))
    }

    fn forward(
        &self,
        py: Python<'_>,
        x: &PyArray,
        nlevels: usize,
        include_scale: bool,
        discard_level_1: bool,
    ) -> PyResult<(PyArray, Vec<Option<PyArray>>, Vec<PyArray>)> {
        let call = self.0.forward(&x.0).nlevels(nlevels).include_scale(include_scale);
        let Pyramid { lowpass, highpasses, scales, .. } =
            unlocked(py, || call.discard_level_1(discard_level_1).run())?;
        let highpasses = highpasses.into_iter().map(|it| it.map(PyArray)).collect();
        Ok((PyArray(lowpass), highpasses, scales.into_iter().map(PyArray).collect()))
    }

    fn inverse(
        &self,
        py: Python<'_>,
        lowpass: &PyArray,
        highpasses: Vec<Option<PyRef<'_, PyArray>>>,
        shape: Option<Vec<usize>>,
        gain_mask: Option<Vec<f64>>,
    ) -> PyResult<PyArray> {
        let shared = |it: Option<PyRef<'_, PyArray>>| it.map(|it| Array::clone(&it.0));
        let mut pyramid =
            Pyramid::new(lowpass.0.clone(), highpasses.into_iter().map(shared).collect());
        pyramid.shape = shape;
        let call =
            gain_mask.into_iter().fold(self.0.inverse(&pyramid), |call, it| call.gain_mask(it));
        unlocked(py, || call.run()).map(PyArray)
    }
}
