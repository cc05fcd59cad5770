//! Writing labels as TIFF in strips of Deflate, on all threads.
//!
//! ImageJ opens neither tiles nor Zstandard, and PackBits finds no runs in elements of several
//! bytes. The directories follow the strips, whose lengths they list.

use super::head::{HEADER_LEN, Head};
use super::write::{CLASSIC_LIMIT, head, order, page_count, too_large};
use crate::decompress::Stream;
use crate::source::Source;
use crate::{Header, Image};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use voxmill_base::boxes::{
    Region, Strided, index_of, overlap, position_in, shape_of, whole, within,
};
use voxmill_base::{DType, Result, interrupt, lock, threads};

/// A strip has about this many bytes, which fit the cache.
const STRIP_LEN: usize = 256 << 10;
/// That of a very wide image has up to this many, so that tiles do not cut it into crumbs.
const WIDE_STRIP_LEN: usize = 4 << 20;
/// So many bytes of pixels are compressed before they are written.
const BATCH_LEN: usize = 64 << 20;

/// Whether an image counts as labels: by the type that `label` gives, or by its name.
pub(crate) fn holds_labels(image: &Header, name: &str) -> bool {
    image.extent('S') == 1
        && match image.dtype {
            DType::U32 | DType::I32 | DType::U64 | DType::I64 => true,
            DType::U8 | DType::U16 | DType::I16 => name.to_lowercase().ends_with("labels"),
            _ => false,
        }
}

/// How an image with one sample a pixel is cut into strips.
pub(crate) struct Strips {
    image: Header,
    name: String,
    force_ome: bool,
    /// The image's axes that the pages run along, and then Y and X.
    order: Vec<usize>,
    rows: usize,
    /// The number of strips along each of these axes.
    counts: Vec<usize>,
    classic_limit: u64,
}

impl Strips {
    pub fn new(image: &Header, name: &str, force_ome: bool) -> Result<Self> {
        let mut order = order(image)?;
        order.retain(|&axis| Some(axis) != image.axes.find('S'));
        let (height, row_len) = (image.extent('Y'), image.extent('X') * image.dtype.size());
        if u32::try_from(height.max(image.extent('X'))).is_err() {
            return Err(too_large(image));
        }
        let rows = (STRIP_LEN / row_len).max((WIDE_STRIP_LEN / row_len).min(16)).clamp(1, height);
        let mut counts: Vec<_> = order.iter().map(|&axis| image.shape[axis]).collect();
        counts.splice(order.len() - 2.., [height.div_ceil(rows), 1]);
        let (image, name) = (image.clone(), name.to_owned());
        Ok(Self { image, name, force_ome, order, rows, counts, classic_limit: CLASSIC_LIMIT })
    }

    pub fn write(&self, file: &mut BufWriter<File>, image: &Image) -> Result<()> {
        let layout = Strided::dense(&image.shape, image.dtype.size()).permuted(&self.order);
        self.assemble(file, |number| deflate(&layout.cut(&self.region_of(number)), &image.data))
    }

    /// A strip's box, with its axes in the file's order.
    fn region_of(&self, number: usize) -> Vec<Range<usize>> {
        let place = position_in(&whole(&self.counts), number);
        let (page, top) = (&place[..place.len() - 2], place[place.len() - 2] * self.rows);
        let plane = [top..self.image.extent('Y').min(top + self.rows), 0..self.image.extent('X')];
        page.iter().map(|&at| at..at + 1).chain(plane).collect()
    }

    /// Writes the file, given how to get each strip compressed.
    fn assemble(
        &self,
        file: &mut BufWriter<File>,
        strip: impl Fn(usize) -> Result<Vec<u8>> + Sync,
    ) -> Result<()> {
        let (image, count) = (&self.image, self.counts.iter().product());
        let batch = BATCH_LEN.div_ceil(self.rows * image.extent('X') * image.dtype.size());
        let (mut places, mut end) = (Vec::new(), HEADER_LEN);
        file.write_all(&[0; HEADER_LEN as usize])?;
        for first in (0..count).step_by(batch) {
            let numbers = (first..usize::min(first + batch, count)).into_par_iter();
            for bytes in threads::parallel(|| numbers.map(&strip).collect::<Result<Vec<_>>>())?? {
                file.write_all(&bytes)?;
                places.push(end..end + bytes.len() as u64);
                end += bytes.len() as u64;
            }
        }
        let start = end.next_multiple_of(2);
        let encode = |is_big: bool| {
            let head = head(image, &self.name, self.force_ome || is_big);
            let head = Head { rows_per_strip: self.rows, is_deflated: true, is_big, ..head };
            let pages = places.chunks(count / page_count(image));
            Some((head.header(start)?, head.directories(start, pages)?))
        };
        let classic = encode(false).filter(|it| start + it.1.len() as u64 <= self.classic_limit);
        let (header, directories) =
            classic.or_else(|| encode(true)).ok_or_else(|| too_large(image))?;
        file.write_all(&[0][..(start - end) as usize])?;
        file.write_all(&directories)?;
        file.rewind()?;
        Ok(file.write_all(&header)?)
    }
}

/// Compresses the elements that lie at some places in `bytes`.
fn deflate(places: &Strided, bytes: &[u8]) -> Result<Vec<u8>> {
    interrupt::check()?;
    // On labels this level is four times as fast as libdeflate's quickest, and shrinks them twentyfold.
    let (mut encoder, len) =
        (ZlibEncoder::new(Vec::new(), Compression::new(1)), places.len_from(0));
    if places.first_contiguous_axis() == 0 {
        encoder.write_all(&bytes[places.start..][..len])?;
    } else {
        let mut gathered = vec![0; len];
        places.gather(bytes, &mut gathered);
        encoder.write_all(&gathered)?;
    }
    Ok(encoder.finish()?)
}

/// Such a file, which takes its boxes in any order. Until it is finished, each box's share of each
/// strip is kept compressed in a second file.
pub(crate) struct Surface {
    strips: Strips,
    path: PathBuf,
    kept: Mutex<Kept>,
}

struct Kept {
    file: BufWriter<File>,
    len: u64,
    /// Those of each strip, in the order they came.
    pieces: Vec<Vec<Piece>>,
}

struct Piece {
    /// Its rows and columns within its strip.
    region: [Range<usize>; 2],
    stored: Range<u64>,
}

impl Surface {
    pub fn create(path: PathBuf, strips: Strips) -> Result<Self> {
        let file = BufWriter::new(File::create_new(path.with_extension("pieces"))?);
        let pieces = (0..strips.counts.iter().product()).map(|_| Vec::new()).collect();
        Ok(Self { strips, path, kept: Mutex::new(Kept { file, len: 0, pieces }) })
    }

    pub fn put(&self, region: &Region, bytes: &[u8]) -> Result<()> {
        let Strips { image, order, rows, counts, .. } = &self.strips;
        let layout = Strided::dense(&shape_of(region), image.dtype.size()).permuted(order);
        let (region, y) =
            (Vec::from_iter(order.iter().map(|&it| region[it].clone())), order.len() - 2);
        let mut touched = region.clone();
        touched.splice(y.., [region[y].start / rows..region[y].end.div_ceil(*rows), 0..1]);
        let keep = |index| {
            let number = index_of(&position_in(&touched, index), counts);
            let strip = self.strips.region_of(number);
            let part = overlap(&strip, &region);
            let deflated = deflate(&layout.cut(&within(&part, &region)), bytes)?;
            let (own, mut kept) = (within(&part, &strip), lock(&self.kept));
            kept.file.write_all(&deflated)?;
            let stored = kept.len..kept.len + deflated.len() as u64;
            kept.len = stored.end;
            kept.pieces[number]
                .push(Piece { region: [own[y].clone(), own[y + 1].clone()], stored });
            Ok(())
        };
        threads::parallel(|| {
            (0..shape_of(&touched).iter().product()).into_par_iter().try_for_each(keep)
        })?
    }

    pub fn finish(self) -> Result<()> {
        let (Self { strips, path, .. }, size) = (&self, self.strips.image.dtype.size());
        let pieces = {
            let mut kept = lock(&self.kept);
            kept.file.flush()?;
            std::mem::take(&mut kept.pieces)
        };
        let source = Source::open(&path.with_extension("pieces"))?;
        let load = |piece: &Piece| {
            let mut bytes = vec![0; (piece.stored.end - piece.stored.start) as usize];
            source.read_into(piece.stored.start, &mut bytes).map(|()| bytes)
        };
        let mut file = BufWriter::new(File::create_new(path)?);
        strips.assemble(&mut file, |number| {
            let layout = Strided::dense(
                &shape_of(&strips.region_of(number))[strips.order.len() - 2..],
                size,
            );
            if let Some(last) =
                pieces[number].last().filter(|it| shape_of(&it.region) == layout.shape)
            {
                return load(last);
            }
            let mut strip = vec![0; layout.len_from(0)];
            for piece in &pieces[number] {
                let own = Strided::dense(&shape_of(&piece.region), size);
                let mut elements = vec![0; own.len_from(0)];
                Stream::Zlib.decode_exactly(&load(piece)?, &mut elements)?;
                own.copy(&elements, &layout.cut(&piece.region), &mut strip);
            }
            deflate(&layout, &strip)
        })?;
        Ok(file.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use voxmill_base::HostBytes;

    #[test]
    fn labels_that_stay_too_large_are_bigtiff() {
        let data = HostBytes::copy_of(&Vec::from_iter(0..240)).unwrap();
        let image = Image { header: Header::plain(DType::U16, &[4, 5, 6]).unwrap(), data };
        let file = tempfile::NamedTempFile::new().unwrap();
        let strips = Strips { classic_limit: 500, ..Strips::new(&image, "", false).unwrap() };
        strips.write(&mut BufWriter::new(file.reopen().unwrap()), &image).unwrap();
        assert!(std::fs::read(&file).unwrap()[2..4].contains(&43));
        assert_eq!(crate::read(file.path()).unwrap(), image);
    }
}
