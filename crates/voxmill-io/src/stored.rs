//! An image whose pixels are still in its file.

use crate::calibration::Calibration;
use crate::source::check_fits_memory;
use crate::{Contents, Header, Image, Series};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use voxmill_base::boxes::{Region, Strided, shape_of, whole};
use voxmill_base::{DType, HostBytes, Result, bail, lock, threads};

/// Fills bytes of the right length with a region that lies in the image and is not empty.
type Reader = dyn Fn(&Region, &mut [u8]) -> Result<()> + Send + Sync;

/// One image of a file, at one resolution.
#[derive(Clone)]
pub struct Stored {
    header: Header,
    reader: Arc<Reader>,
    /// Makes the picture that a palette shows, for a file that may have one.
    appearance: Option<Arc<dyn Fn(Self) -> Result<Self> + Send + Sync>>,
    /// The pixel size, which one plane has even if its stack lacks a step and so is uncalibrated.
    stated: Calibration,
    /// Those of its data set, if that has several.
    files: Arc<[PathBuf]>,
    well: Option<Arc<str>>,
}

impl Series {
    #[cfg(feature = "vendor")]
    pub(crate) fn in_well(mut self, well: Option<&str>) -> Self {
        self.levels[0].well = well.map(Arc::from);
        self
    }

    /// The well of a plate, if the file states it apart from the series' name.
    pub fn well(&self) -> Option<&str> {
        self.levels[0].well.as_deref()
    }
}

impl Contents {
    /// Notes the files and folders of a data set that has several, so that a batch which lists
    /// them all works on it once.
    pub fn spanning(mut self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        let files: Arc<[_]> = files.into_iter().collect();
        let images = self.series.iter_mut().flat_map(|series| &mut series.levels);
        images.for_each(|image| image.files = files.clone());
        self
    }

    /// The files and folders of a data set that has several, and otherwise none.
    pub fn files(&self) -> &[PathBuf] {
        &self.series[0].levels[0].files
    }
}

impl Stored {
    /// `reader` fills bytes of the right length with a region that is not empty.
    pub fn new(
        header: Header,
        reader: impl Fn(&Region, &mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            header: header.without_misfits(),
            reader: Arc::new(reader),
            appearance: None,
            stated: Calibration::default(),
            files: Arc::default(),
            well: None,
        }
    }

    pub(crate) fn stating(self, stated: Calibration) -> Self {
        Self { stated: Calibration { z: None, ..stated }, ..self }
    }

    pub(crate) fn appearing(
        self,
        appearance: impl Fn(Self) -> Result<Self> + Send + Sync + 'static,
    ) -> Self {
        Self { appearance: Some(Arc::new(appearance)), ..self }
    }

    /// A palette picture in its greys or colours. Any other image stays as it is, and so does one
    /// whose palette is only a lookup table for its intensities.
    pub fn as_it_looks(mut self) -> Result<Self> {
        let stated = self.stated.clone();
        match self.appearance.take() {
            Some(appearance) => Ok(appearance(self)?.stating(stated)),
            None => Ok(self),
        }
    }

    /// For a format that can only be decoded whole. After a part is read, the whole is kept.
    pub(crate) fn decoded_whole(
        header: Header,
        decode: impl Fn(&mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let (layout, kept) = (Strided::dense(&header.shape, header.dtype.size()), Mutex::new(None));
        Self::new(header, move |region, target| {
            let len = layout.len_from(0);
            if target.len() == len {
                return decode(target);
            }
            let mut kept = lock(&kept);
            let bytes = match kept.take() {
                Some(bytes) => bytes,
                None => {
                    check_fits_memory(len)?;
                    let mut bytes = HostBytes::zeroed(len)?;
                    decode(&mut bytes).map(|()| bytes)?
                }
            };
            layout.cut(region).gather(kept.insert(bytes), target);
            Ok(())
        })
    }

    /// The image with another element type, whose bytes `convert` fills from the stored ones.
    pub(crate) fn converted(
        self,
        dtype: DType,
        convert: impl Fn(&[u8], &mut [u8]) + Send + Sync + 'static,
    ) -> Result<Self> {
        let header = Header { dtype, ..self.header.clone() };
        header.byte_count()?;
        Ok(Self::new(header, move |region, target| {
            let mut stored =
                HostBytes::zeroed(target.len() / dtype.size() * self.header.dtype.size())?;
            (self.reader)(region, &mut stored).map(|()| convert(&stored, target))
        }))
    }

    /// What the pixels are.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The same pixels with other axis letters or another voxel size.
    pub fn described(
        self,
        axes: String,
        spacing: Option<Vec<f64>>,
        unit: Option<String>,
    ) -> Result<Self> {
        let mut header = Header { spacing, unit, ..self.header };
        header.rename_axes(axes);
        header.validate().map(|()| Self { header, ..self })
    }

    /// A part of the image, without the axes whose letters are `dropped`, of which it has one index.
    pub fn cropped(&self, region: Vec<Range<usize>>, dropped: &str) -> Result<Self> {
        let Header { shape, axes, .. } = &self.header;
        let is_kept: Vec<_> = axes.chars().map(|axis| !dropped.contains(axis)).collect();
        let fits = |axis: usize| {
            let range = &region[axis];
            range.start <= range.end
                && range.end <= shape[axis]
                && (is_kept[axis] || range.len() == 1)
        };
        if region.len() != shape.len() || !(0..shape.len()).all(fits) {
            bail!(Index, "the region {region:?} does not lie in the shape {shape:?}");
        }
        let kept = axes.chars().zip(shape_of(&region)).filter(|it| !dropped.contains(it.0));
        let (kept, reader) = (Vec::from_iter(kept), self.reader.clone());
        let mut header = self.header.with_axes(kept.iter().copied());
        if let (None, Some((spacing, unit))) = (&header.spacing, self.stated.for_axes(&kept)) {
            (header.spacing, header.unit) = (Some(spacing), unit);
        }
        let channels = axes.find('C').map_or(0..1, |axis| region[axis].clone());
        header.channels = self.header.channels.as_ref().map(|names| names[channels].to_vec());
        Ok(Self::new(header, move |inner, target| {
            let mut inner = inner.iter();
            let shifted = region.iter().zip(&is_kept).map(|(outer, is_kept)| {
                match is_kept.then(|| inner.next()).flatten() {
                    Some(inner) => outer.start + inner.start..outer.start + inner.end,
                    None => outer.clone(),
                }
            });
            reader(&shifted.collect::<Vec<_>>(), target)
        }))
    }

    /// Reads every pixel.
    pub fn read(&self) -> Result<Image> {
        let mut data = HostBytes::zeroed(self.header.checked_size()?)?;
        self.read_into(&mut data).map(|()| Image { header: self.header.clone(), data })
    }

    /// Reads every pixel into bytes of just their size.
    pub fn read_into(&self, target: &mut [u8]) -> Result<()> {
        if target.len() != self.header.byte_count()? {
            bail!(Value, "{} bytes are not the size of {}", target.len(), self.header);
        }
        if target.is_empty() {
            return Ok(());
        }
        threads::parallel(|| self.read_region(&whole(&self.header.shape), target))?
    }

    pub(crate) fn read_region(&self, region: &Region, target: &mut [u8]) -> Result<()> {
        (self.reader)(region, target)
    }
}
