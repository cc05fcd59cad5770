//! The Rust forms of the operations whose result depends on their arguments.

use voxmill::*;

fn on_each_device(test: impl Fn(&Array) -> Result<()>) -> Result<()> {
    let names = std::env::var("VOXMILL_TEST_DEVICES").unwrap_or("cpu,opencl".into());
    names.split(',').try_for_each(|name| {
        test(&Array::from_slice(&Device::select(name)?, &[2, 3], &[4u16, 1, 4, 2, 9, 4])?)
    })
}

#[test]
fn a_reduction_gives_a_scalar_or_along_axes_an_array() -> Result<()> {
    on_each_device(|a| {
        assert_eq!(sum(a).run()?, Scalar::Int(24));
        assert_eq!(mean(a).run()?, Scalar::Float(4.0));
        assert_eq!(sum(a).run_along(0)?.to_vec::<u64>()?, [6, 10, 8]);
        assert_eq!(max(a).run_along([0, 1])?.shape(), [0; 0]);
        assert_eq!(max(a).run_along_keepdims(-1)?.shape(), [2, 1]);
        assert_eq!(argmax(a).run_along(1)?.to_vec::<i64>()?, [0, 1]);
        assert_eq!(var(a).ddof(1.0).run_along(0)?.to_vec::<f32>()?, [2.0, 32.0, 0.0]);
        assert_eq!(cumsum(a).axis(1).run()?.to_vec::<u64>()?, [4, 5, 9, 2, 11, 15]);

        let out = Array::zeros(a.device(), &[3], DType::U16)?;
        min(a).out(&out).run_along(0)?;
        assert_eq!(out.to_vec::<u16>()?, [2, 1, 4]);
        assert_eq!(sum(a).run_along(2).unwrap_err().kind(), ErrorKind::Value);
        Ok(())
    })
}

#[test]
fn percentiles_come_one_at_a_time_or_as_an_array() -> Result<()> {
    on_each_device(|a| {
        assert_eq!(percentile(a, 10.0).run()?, Scalar::Float(1.5));
        let lower = percentile(a, [10.0, 100.0]).method(PercentileMethod::Lower);
        assert_eq!(lower.clone().run_each()?.to_vec::<u16>()?, [1, 9]);
        assert!(lower.run().is_err());
        assert_eq!(median(a).run_along(1)?.to_vec::<f32>()?, [4.0, 4.0]);
        Ok(())
    })
}

#[test]
fn unique_gives_what_its_method_names() -> Result<()> {
    on_each_device(|a| {
        assert_eq!(sort(a).run()?.to_vec::<u16>()?, [1, 4, 4, 2, 4, 9]);
        assert_eq!(unique(a).run()?.to_vec::<u16>()?, [1, 2, 4, 9]);
        assert_eq!(unique(a).run_with_counts()?.1.to_vec::<i64>()?, [1, 1, 3, 1]);
        assert_eq!(unique(a).run_with_index()?.1.to_vec::<i64>()?, [1, 3, 0, 4]);
        assert_eq!(unique(a).run_with_inverse()?.1.to_vec::<i64>()?, [2, 0, 2, 1, 3, 2]);
        Ok(())
    })
}
