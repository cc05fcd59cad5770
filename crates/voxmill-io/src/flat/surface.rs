//! Writing a file in which the elements follow a head in one piece.

use crate::samples::pack_rows;
use crate::{Header, Image};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;
use voxmill_base::boxes::{Region, Strided, index_of, position_in, shape_of};
use voxmill_base::{HostBytes, Result, interrupt, lock};

/// How an image lies in its file.
pub(crate) struct Spread {
    pub head: Vec<u8>,
    /// The image's axes, in the file's order.
    pub order: Vec<usize>,
    /// Whether truth values take a bit each, with every row starting on a new byte.
    pub is_packed: bool,
}

impl Spread {
    /// The place in the file's order from which on the axes make one row.
    fn row_axis(&self, header: &Header) -> usize {
        let x = header.axes.find('X').and_then(|x| self.order.iter().position(|&axis| axis == x));
        x.unwrap_or(self.order.len().saturating_sub(1))
    }

    /// A row's elements, and its bytes.
    pub fn row(&self, header: &Header) -> [usize; 2] {
        let count: usize =
            self.order[self.row_axis(header)..].iter().map(|&axis| header.shape[axis]).product();
        [count, if self.is_packed { count.div_ceil(8) } else { count * header.dtype.size() }]
    }

    /// The bytes after the head.
    pub fn body_len(&self, header: &Header) -> usize {
        let [count, len] = self.row(header);
        header.shape.iter().product::<usize>() / count * len
    }

    /// The elements of a box of this shape in the file's order, unless they already are.
    fn reordered(&self, shape: &[usize], size: usize, bytes: &[u8]) -> Result<Option<HostBytes>> {
        if self.order.is_sorted() {
            return Ok(None);
        }
        let mut reordered = HostBytes::zeroed(bytes.len())?;
        Strided::dense(shape, size).permuted(&self.order).gather(bytes, &mut reordered);
        Ok(Some(reordered))
    }

    pub fn write(&self, file: &mut dyn Write, image: &Image) -> Result<()> {
        let reordered = self.reordered(&image.shape, image.dtype.size(), &image.data)?;
        let pixels = reordered.as_ref().unwrap_or(&image.data);
        let packed = self.is_packed.then(|| pack_rows(pixels, self.row(image)[0])).transpose()?;
        file.write_all(&self.head)?;
        for piece in packed.as_ref().unwrap_or(pixels).chunks(16 << 20) {
            interrupt::check()?;
            file.write_all(piece)?;
        }
        Ok(())
    }
}

/// Such a file, which takes its boxes in any order.
pub(crate) struct Surface {
    file: Mutex<File>,
    header: Header,
    spread: Spread,
}

impl Surface {
    pub fn create(path: &Path, header: &Header, spread: Spread) -> Result<Self> {
        let mut file = File::options().read(true).write(true).create_new(true).open(path)?;
        file.write_all(&spread.head)?;
        file.set_len((spread.head.len() + spread.body_len(header)) as u64)?;
        Ok(Self { file: Mutex::new(file), header: header.clone(), spread })
    }

    pub fn put(&self, region: &Region, bytes: &[u8]) -> Result<()> {
        let Self { header, spread, .. } = self;
        let (size, row_axis) = (header.dtype.size(), spread.row_axis(header));
        let reordered = spread.reordered(&shape_of(region), size, bytes)?;
        let bytes = reordered.as_deref().unwrap_or(bytes);
        let (region, shape): (Vec<_>, Vec<_>) =
            spread.order.iter().map(|&it| (region[it].clone(), header.shape[it])).unzip();
        let (places, mut file) = (Strided::dense(&shape, size).cut(&region), lock(&self.file));
        let at = |offset: usize| SeekFrom::Start((spread.head.len() + offset) as u64);
        if !spread.is_packed && places.first_contiguous_axis() <= row_axis {
            let mut written = Ok(());
            Strided::dense(&places.shape, size).for_each_run(&places, |run, offset| {
                if written.is_ok() {
                    written = file.seek(at(offset)).and_then(|_| file.write_all(&bytes[run]));
                }
            });
            return Ok(written?);
        }
        // The box shares its rows' bytes with others, so each row is read and changed.
        let (mut row, in_row) = (
            vec![0; spread.row(header)[1]],
            Strided::dense(&shape[row_axis..], size).cut(&region[row_axis..]),
        );
        let own = Strided::dense(&in_row.shape, size);
        for (number, elements) in bytes.chunks(own.len_from(0)).enumerate() {
            let offset = index_of(&position_in(&region[..row_axis], number), &shape) * row.len();
            file.seek(at(offset)).and_then(|_| file.read_exact(&mut row))?;
            own.for_each_run(&in_row, |run, first| match spread.is_packed {
                false => row[first..][..run.len()].copy_from_slice(&elements[run]),
                true => (first..).zip(&elements[run]).for_each(|(bit, &on)| {
                    row[bit / 8] =
                        row[bit / 8] & !(0x80 >> (bit % 8)) | u8::from(on != 0) << (7 - bit % 8);
                }),
            });
            file.seek(at(offset)).and_then(|_| file.write_all(&row))?;
        }
        Ok(())
    }
}
