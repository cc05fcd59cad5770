//! Compressing a picture's rows on all threads, in bands that join into one zlib stream.

use rayon::prelude::*;
use voxmill_base::{Result, interrupt, threads};

/// A band has about this many bytes, which fit the cache.
const BAND_LEN: usize = 256 << 10;
/// PNG's filter that subtracts the row above.
const UP: u8 = 2;
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];
/// An empty Deflate block that is marked as the last.
const LAST_BLOCK: [u8; 5] = [1, 0, 0, 0xff, 0xff];
const ADLER_MODULUS: u64 = 65521;

/// Deflate blocks that end on a whole byte, of which none is marked as the last.
struct Band {
    blocks: Vec<u8>,
    /// The length and the Adler-32 checksum of what they stand for.
    len: u64,
    checksum: u32,
}

/// The contents of the IDAT chunks.
pub(super) fn compress(pixels: &[u8], row_len: usize) -> Result<Vec<Vec<u8>>> {
    let len = BAND_LEN.next_multiple_of(row_len);
    let band = |(number, rows): (usize, &[u8])| {
        interrupt::check()?;
        let mut filtered = Vec::with_capacity(rows.len() + rows.len() / row_len);
        for (row, start) in rows.chunks(row_len).zip((number * len..).step_by(row_len)) {
            filtered.push(UP);
            match start.checked_sub(row_len).map(|above| &pixels[above..start]) {
                Some(above) => {
                    filtered.extend(row.iter().zip(above).map(|it| it.0.wrapping_sub(*it.1)))
                }
                None => filtered.extend(row),
            }
        }
        Band::of(&filtered)
    };
    let bands: Vec<Band> =
        threads::parallel(|| pixels.par_chunks(len).enumerate().map(band).collect::<Result<_>>())??;
    let (mut sum, mut sums) = (1, 0);
    for Band { len, checksum, .. } in &bands {
        let (own_sum, own_sums) = (u64::from(checksum & 0xffff), u64::from(checksum >> 16));
        let before = sum + ADLER_MODULUS - 1;
        (sum, sums) =
            ((before + own_sum) % ADLER_MODULUS, (sums + own_sums + len * before) % ADLER_MODULUS);
    }
    let end = [&LAST_BLOCK[..], &((sums << 16 | sum) as u32).to_be_bytes()].concat();
    let blocks = bands.into_iter().map(|band| band.blocks);
    Ok([ZLIB_HEADER.to_vec()].into_iter().chain(blocks).chain([end]).collect())
}

impl Band {
    fn of(bytes: &[u8]) -> Result<Self> {
        let mut encoder = fdeflate::Compressor::new(Vec::with_capacity(bytes.len()))?;
        encoder.write_data(bytes)?;
        // The stream is a header, one block that is marked as the last, and the checksum.
        let mut blocks = encoder.finish()?;
        let checksum = blocks.drain(blocks.len() - 4..).fold(0, |all, it| all << 8 | u32::from(it));
        blocks.drain(..ZLIB_HEADER.len());
        blocks[0] &= !1;
        // An empty stored block leads on to a whole byte. Its first three bits are zeros, which the
        // padding may have room for: that starts after the highest 1, since the block's end code
        // ends in one.
        if blocks[blocks.len() - 1].leading_zeros() < 3 {
            blocks.push(0);
        }
        blocks.extend(&LAST_BLOCK[1..]);
        // Noise would grow.
        if blocks.len() > bytes.len() {
            blocks.clear();
            for stored in bytes.chunks(u16::MAX.into()) {
                let len = stored.len() as u16;
                blocks
                    .extend([&[0][..], &len.to_le_bytes(), &(!len).to_le_bytes(), stored].concat());
            }
        }
        Ok(Self { blocks, len: bytes.len() as u64, checksum })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decompress::Stream;

    #[test]
    fn bands_join_whatever_bit_they_end_on() {
        let mut random = fastrand::Rng::with_seed(5);
        let lens = (500..600).map(|len| (len, 4)).chain([(700_000, 4), (700_000, 255)]);
        for (row_len, largest) in lens {
            let pixels: Vec<_> = (0..2 * row_len).map(|_| random.u8(..=largest)).collect();
            let (first, second) = pixels.split_at(row_len);
            let differences = second.iter().zip(first).map(|it| it.0.wrapping_sub(*it.1));
            let wanted = [&[UP], first, &[UP], &Vec::from_iter(differences)].concat();
            let (stream, mut found) =
                (compress(&pixels, row_len).unwrap().concat(), vec![0; wanted.len()]);
            Stream::Zlib.decode_exactly(&stream, &mut found).unwrap();
            assert!(found == wanted);
            assert!(stream.len() < wanted.len() + if largest == 4 { 0 } else { 200 });
        }
    }
}
