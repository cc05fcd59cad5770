//! Names for the formats that voxmill does not read, so that an error can say what a file is.

use std::path::Path;

/// Formats that hold a TIFF or JPEG preview, or start as one, which must not pass for the image.
pub(crate) fn disguised(path: &Path, head: &[u8]) -> Option<&'static str> {
    Some(match (&*extension_of(path), head) {
        ("vsi", _) | (_, [b'I', b'I', 42, 0, _, _, _, _, 24, 0, b'I', b'S', ..]) => {
            "an Olympus VSI file"
        }
        ("mrxs", _) => "a 3DHISTECH MIRAX slide",
        ("ims", [b'I', b'I', ..] | [b'M', b'M', ..]) => "an Imaris 3 file",
        _ => return None,
    })
}

/// DICOM's first 128 bytes are free, and often hold a TIFF header.
pub(crate) fn is_dicom(head: &[u8]) -> bool {
    head.get(128..132) == Some(b"DICM")
}

/// For a file that has the signature of no format that is read.
pub(crate) fn named(path: &Path, head: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(usize, &[u8], &str)] = &[
        (0, b"SIS\0", "the pixels of an Olympus VSI file"),
        (0, b"\xff\x4f\xff\x51", "a JPEG 2000 file"),
        (0, b"\xff\x0a", "a JPEG XL file"),
        (4, b"JXL ", "a JPEG XL file"),
        (0, b"II\xbc", "a JPEG XR file"),
        (0, b"GIF8", "a GIF file"),
        (8, b"WEBP", "a WebP file"),
        (8, b"AVI ", "an AVI film"),
        (4, b"ftyp", "an MP4, QuickTime or HEIF file"),
        (0, b"NRRD000", "an NRRD file"),
        (0, b"SIMPLE  =", "a FITS file"),
        (2, b"ics_version", "an ICS file"),
        (0, b"# AmiraMesh", "an Amira file"),
        (0, b"DCIMG", "a Hamamatsu DCIMG file"),
        (0, b"OMAS_BF", "an Imspector file"),
        (0, b"PQTTTR", "a PicoQuant PTU file"),
    ];
    let starts = |at: usize, bytes| head.get(at..).is_some_and(|rest| rest.starts_with(bytes));
    if let Some(known) = SIGNATURES.iter().find(|known| starts(known.0, known.1)) {
        return Some(known.2);
    }
    Some(match &*extension_of(path) {
        "bmp" => "a BMP file",
        "dcm" | "dicom" => "a DICOM file",
        "dm3" | "dm4" => "a Gatan DigitalMicrograph file",
        "isyntax" => "a Philips iSyntax slide",
        "lei" => "a Leica LEI file",
        "mvd2" => "a Volocity file",
        "pic" => "a Bio-Rad PIC file",
        "sdt" => "a Becker & Hickl SDT file",
        "sld" | "sldy" => "a SlideBook file",
        "vms" | "vmu" => "a Hamamatsu VMS or VMU slide",
        "xlef" | "xlif" | "xlcf" | "xllf" => "a Leica XLEF project",
        "zvi" => "a Zeiss ZVI file",
        _ => return None,
    })
}

pub(crate) fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
