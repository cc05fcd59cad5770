//! The README's example: `cargo run -p voxmill --example nuclei`, from the repository's root.

use voxmill::{Device, regionprops_table, segment_nuclei};

fn main() -> voxmill::Result<()> {
    let scan = voxmill::io::read("examples/nuclei.tif")?;
    let image = scan.to_array(&Device::best()?)?;
    let labels = segment_nuclei(&image).spacing(scan.spacing().unwrap_or(&[1.0; 3])).run()?;
    let table = regionprops_table(&labels).run()?;
    println!("{} nuclei on {}", table.len(), image.device());
    Ok(())
}
