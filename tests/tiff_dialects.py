"""Writers of the formats that microscopes build on TIFF. Each returns the file to open."""

import io
import json
import re
import struct

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from file_support import noise

CODES = {"s": 2, "H": 3, "I": 4, "R": 5, "B": 7, "i": 9, "f": 11}
TZCYX = noise((3, 4, 2, 6, 8), "uint16")


def longs(*values):
    return struct.pack(f"<{len(values)}I", *values)


def counted(text):
    return longs(len(text.encode())) + text.encode()


def smooth(height, width):
    y, x = np.mgrid[:height, :width]
    return np.stack([40 + 2 * y, 30 + x, 220 - y - x // 2], -1).astype("uint8")


class RawTiff:
    """Little-endian TIFF with any tags. A `wide` one has NDPI's 64-bit offsets."""

    def __init__(self, path, header=b"", wide=False):
        self.file, self.wide, self.link = path.open("wb"), wide, 4
        self.file.write(b"II*\0" + bytes(8 if wide else 4) + header)

    def put(self, data):
        self.file.write(bytes(self.file.tell() % 2))
        offset = self.file.tell()
        self.file.write(data)
        return offset

    def patch(self, offset, data):
        end = self.file.tell()
        self.file.seek(offset)
        self.file.write(data)
        self.file.seek(end)

    def page(self, shape, bits, offsets, lengths, tags=()):
        """Each tag is its number, its type's letter, its values, and perhaps a false count."""
        basics = [(256, "I", [shape[1]]), (257, "I", [shape[0]]), (258, "H", bits), (259, "H", [1])]
        basics += [(262, "H", [1]), (273, "I", offsets), (277, "H", [len(bits)])]
        entries, highs = [], []
        for tag, kind, values, *count in sorted(
            {it[0]: it for it in [*basics, (279, "I", lengths), *tags]}.values()
        ):
            if kind == "I" and len(values) == 1:
                highs.append(values[0] >> 32)
                entries.append(struct.pack("<HHII", tag, 4, 1, values[0] % 2**32))
                continue
            data = values
            if kind not in "sB":
                data = struct.pack(f"<{len(values)}{kind.replace('R', 'I')}", *values)
            place = self.put(data) if len(data) > 4 else int.from_bytes(data, "little")
            number = count[0] if count else len(values) // (1 + (kind == "R"))
            highs.append(place >> 32)
            entries.append(struct.pack("<HHII", tag, CODES[kind], number, place % 2**32))
        body = struct.pack("<H", len(entries)) + b"".join(entries)
        offset = self.put(body + (bytes(8) + longs(*highs) if self.wide else bytes(4)))
        self.patch(self.link, offset.to_bytes(8 if self.wide else 4, "little"))
        self.link = offset + len(body)
        return offset

    def plane(self, pixels, tags=()):
        start = self.put(pixels.tobytes())
        return start, self.page(pixels.shape, [8 * pixels.itemsize], [start], [pixels.nbytes], tags)


def lsm(folder, positions=(TZCYX,), lzw=False, gap=0):
    """The pixels lie frame by frame, `gap` bytes apart, behind all of the directories."""
    tiff, (frames, slices, channels, height, width) = RawTiff(folder / "a.lsm"), positions[0].shape
    names = counted("Ch1-T1\0") + counted("Ch2-T2\0")
    info = bytearray(464)
    sizes = (width, height, slices, channels, frames)
    struct.pack_into("<8I", info, 0, 0x0400494C, len(info), *sizes, 2)
    struct.pack_into("<3d", info, 40, 2e-7, 3e-7, 1.5e-6)
    struct.pack_into("<H", info, 88, 6)
    info[108:112] = longs(tiff.put(longs(32 + len(names), 2, 2, 24, 32, 0, 0, 0) + names))
    times = np.arange(frames) * 2.5 + 100
    info[132:136] = longs(tiff.put(longs(8 + times.nbytes, frames) + times.tobytes()))
    info[264:268] = longs(len(positions))
    bits, thumbnail = tiff.put(struct.pack("<2H", 16, 16)), tiff.put(bytes(8))
    end, strips, offsets = tiff.file.tell() + 400 + 290 * len(positions) * frames * slices, {}, {}
    for t, p, z, c in np.ndindex(frames, len(positions), slices, channels):
        data = positions[p][t, z, c].tobytes()
        strips[end] = imagecodecs.lzw_encode(data) if lzw else data
        offsets.setdefault((p, t, z), []).append(end % 2**32)
        end += len(strips[end]) + gap
    for index, starts in sorted(offsets.items()):
        tags = [(258, "H", [bits, 0]), (259, "H", [5 if lzw else 1]), (284, "H", [2])]
        tags += [] if any(index) else [(34412, "B", bytes(info))]
        tiff.page((height, width), [16, 16], starts, [2 * height * width] * channels, tags)
        tiff.page((2, 2), [16], [thumbnail], [8], [(254, "I", [1])])
    assert tiff.file.tell() <= min(strips)
    for offset, data in strips.items():
        tiff.patch(offset, data)
    tiff.file.close()
    return folder / "a.lsm"


def stk(folder, step=2, wavelengths=(0, 0, 0, 0)):
    tiff, data = RawTiff(folder / "a.stk"), TZCYX[0, :, 0]
    start, size, unit = (tiff.put(it) for it in [data.tobytes(), longs(1, 4), counted("um\0")])
    planes = [it for z in range(4) for it in (step, 1, 2460000, 1500 * z, 2460000, 0)]
    tags = [(33628, "I", [3, 1, 4, size, 5, size, 6, unit], 4), (33629, "R", planes, 4)]
    tags.append((33630, "R", [it for wavelength in wavelengths for it in (wavelength, 1)]))
    tiff.page(data.shape[1:], [16], [start], [data[0].nbytes], tags)
    tiff.file.close()
    return folder / "a.stk"


def metaseries_text(dye, z=0, time="20240229 23:59:59.000"):
    values = {"_IllumSetting_": dye, "z-position": z, "acquisition-time-local": time}
    sizes = {"state": "on", "x": 0.7, "y": 0.7, "units": "um"}
    values |= {f"spatial-calibration-{key}": value for key, value in sizes.items()}
    props = "".join(f'<prop id="{key}" value="{value}"/>' for key, value in values.items())
    return f"<MetaData><PlaneInfo>{props}</PlaneInfo></MetaData>"


def metaseries(folder):
    times = ["20240229 23:59:58.500", "20240301 00:00:00.500", "20240301 00:00:02.500"]
    with tifffile.TiffWriter(folder / "a.tif") as tiff:
        for t, z, c in np.ndindex(TZCYX.shape[:3]):
            text = metaseries_text(["DAPI", "FITC"][c], 900 - z / 2, times[t])
            tiff.write(TZCYX[t, z, c], description=text, software="MetaSeries", metadata=None)
    return folder / "a.tif"


def scanimage(folder, settings="", pages=None):
    """Unless told otherwise, fast volumes with one frame of flyback, stopped within the fourth."""
    settings = settings or (
        "hStackManager.actualNumSlices = 4,hStackManager.stackMode = 'fast',"
        "hStackManager.numFramesPerVolumeWithFlyback = 5,hStackManager.zs = [0 3 6 9]"
    )
    settings += ",hChannels.channelSave = [1;3],hChannels.channelName = {'Green' 'Far' 'Red'}"
    software = "\n".join(f"SI.{line}" for line in settings.split(","))
    if pages is None:
        pages = np.pad(TZCYX, [(0, 1), (0, 1), (0, 0), (0, 0), (0, 0)]).reshape(-1, 6, 8)[:34]
    size = {"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER", "metadata": None}
    with tifffile.TiffWriter(folder / "a.tif", bigtiff=True) as tiff:
        for number, page in enumerate(pages):
            text = f"frameNumbers = {number // 2 + 1}\nframeTimestamps_sec = {number // 2 / 10}\n"
            tiff.write(page, description=text, software="" if number else software, **size)
    return folder / "a.tif"


def qptiff(folder):
    data = noise((2, 32, 48), "uint8")
    parts = [("FullResolution", data), ("Thumbnail", [smooth(8, 12)])]
    parts += [("ReducedResolution", data[:, ::2, ::2]), ("Overview", data[:1]), ("Label", data[:1])]
    options = {"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER", "metadata": None}
    with tifffile.TiffWriter(folder / "a.qptiff") as tiff:
        for kind, pages in parts:
            for page, marker in zip(pages, ["", "CD3 &amp; CD8"], strict=False):
                text = (
                    '<?xml version="1.0" encoding="utf-16"?><PerkinElmer-QPI-ImageDescription>'
                    f"<ImageType>{kind}</ImageType><ScanProfile><Name>x</Name></ScanProfile><Name>"
                    f"DAPI</Name><Biomarker>{marker}</Biomarker></PerkinElmer-QPI-ImageDescription>"
                )
                tiff.write(page, description=text, tile=(16, 16), **options)
    return folder / "a.qptiff"


def svs(folder, compression=33005):
    """Lossless JPEG 2000. The slide's last tile was not scanned."""
    tiff, slide = RawTiff(folder / "a.svs"), smooth(64, 96)
    if compression == 33003:
        slide = np.asarray(Image.fromarray(slide).convert("YCbCr"))
    text = (270, "s", b"Aperio Image Library v12\r\n96x64 J2K|AppMag = 20|MPP = 0.4990\0")
    for shrink, is_tiled in [(1, True), (4, False), (2, True), (8, False)]:
        level = slide[::shrink, ::shrink]
        tags, chunks = [text, (262, "H", [2])], [level.tobytes()]
        if is_tiled:
            corners = np.ndindex(level.shape[0] // 16, level.shape[1] // 16)
            tiles = (level[16 * y :, 16 * x :][:16, :16].copy() for y, x in corners)
            chunks = [imagecodecs.jpeg2k_encode(it, codecformat="j2k", mct=False) for it in tiles]
            chunks[-1] = b"" if shrink == 1 else chunks[-1]
        offsets, lengths = [tiff.put(it) if it else 0 for it in chunks], [len(it) for it in chunks]
        if is_tiled:
            tags += [(259, "H", [compression]), (322, "H", [16]), (323, "H", [16])]
            tags += [(324, "I", offsets), (325, "I", lengths)]
        tiff.page(level.shape, [8] * 3, offsets[:1], lengths[:1], tags)
    tiff.file.close()
    return folder / "a.svs"


def ndpi_stream(pixels):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "jpeg", subsampling=0, restart_marker_blocks=2)
    return stream.getvalue()


def ndpi(folder, start=0):
    """Two focal planes with two levels each, and an overview, from the offset `start` on."""
    tiff, slide = RawTiff(folder / "a.ndpi", wide=True), smooth(64, 96)
    tiff.file.seek(start, io.SEEK_CUR)
    levels = [(z, 40 / it, slide[::it, ::it] + z) for z in (0, 1) for it in (1, 2)]
    for z, magnification, level in [*levels, (0, -1, slide[:16, :32])]:
        stream = ndpi_stream(level)
        scan = stream.index(b"\xff\xda") + 14
        starts = [scan + it.end() for it in re.finditer(b"\xff[\xd0-\xd7]", stream[scan:])]
        tags = [(259, "H", [7]), (262, "H", [6]), (271, "s", b"Hamamatsu\0"), (296, "H", [3])]
        tags += [(282, "R", [40000, 1]), (283, "R", [40000, 1]), (65420, "H", [1])]
        tags += [(65421, "f", [magnification]), (65424, "i", [1200 * z - 1200])]
        tags.append((65426, "I", [scan, *starts]))
        tiff.page(level.shape, [8] * 3, [tiff.put(stream)], [len(stream)], tags)
    tiff.file.close()
    return folder / "a.ndpi"


def ndtiff(folder, planes=24):
    """One file a frame. Slices are numbered about zero."""
    summary, index, tiffs = counted(json.dumps({"PixelSize_um": 0.5})), b"", []
    for t, z, c in list(np.ndindex(TZCYX.shape[:3]))[:planes]:
        name = f"a_NDTiffStack{f'_{t}' if t else ''}.tif"
        if t == len(tiffs):
            tiffs.append(RawTiff(folder / name, longs(483729, 3, 3, 2355492) + summary))
        about = json.dumps({"ElapsedTime-ms": 1500 * t + z, "ZPosition_um_Intended": 2 * z})
        start, _ = tiffs[t].plane(TZCYX[t, z, c])
        index += counted(json.dumps({"time": t, "z": z - 2, "channel": ["DAPI", "FITC"][c]}))
        index += counted(name)
        index += longs(start, 8, 6, 1, 0, tiffs[t].put(about.encode()), len(about), 0)
    for tiff in tiffs:
        tiff.file.close()
    (folder / "NDTiff.index").write_bytes(index + bytes(40))
    return folder / "a_NDTiffStack_1.tif"


def unclosed_stack(folder):
    """Micro-Manager's, with two positions and no OME-XML."""
    summary = {"z-step_um": -2, "Interval_ms": 1500, "ChNames": ["DAPI", "FITC"]}
    header = longs(54773648, 0, 483765892, 0, 99384722, 0, 2355492) + counted(json.dumps(summary))
    for position in range(2):
        tiff, index = RawTiff(folder / f"a_MMStack_Pos{position}.ome.tif", header), []
        for t, z, c in np.ndindex(TZCYX.shape[:3]):
            about = (51123, "s", b'{"PixelSizeUm": 0.5}\0')
            index += [c, z, t, position, tiff.plane(TZCYX[t, z, c] ^ position, [about])[1]]
        tiff.patch(12, longs(tiff.put(longs(3453623, len(index) // 5, *index))))
        tiff.file.close()
    return folder / "a_MMStack_Pos1.ome.tif"


def ome_xml(*images, uuid=None):
    """Of 6x8 uint16 images, each given as the attributes and the children of its pixels."""
    body = "".join(
        f'<Image ID="Image:{number}"><Pixels ID="Pixels:{number}" DimensionOrder="XYCZT" '
        f'Type="uint16" SizeX="8" SizeY="6" {sizes}>{children}</Pixels></Image>'
        for number, (sizes, children) in enumerate(images)
    )
    own = f' UUID="urn:uuid:{uuid}"' if uuid else ""
    return f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"{own}>{body}</OME>'


def write_pages(path, pages, text, levels=0):
    with tifffile.TiffWriter(path) as tiff:
        for number, page in enumerate(pages):
            tiff.write(page, description=None if number else text, metadata=None, subifds=levels)
            if levels:
                tiff.write(page[::2, ::2], metadata=None, subfiletype=1)


def ome_files(folder, master=None):
    """One file a frame, with a pyramid. The XML is in each, or else in `master` alone."""
    sizes = 'SizeC="2" SizeZ="4" SizeT="3" TimeIncrement="1.5" '
    sizes += 'PhysicalSizeX="0.5" PhysicalSizeY="0.5" PhysicalSizeZ="2"'
    children = '<Channel ID="Channel:0" Name="DAPI"/><Channel ID="Channel:1" Name="FITC"/>'
    for t in range(3):
        children += f'<TiffData FirstT="{t}" IFD="0" PlaneCount="8">'
        children += f'<UUID FileName="t{t}.ome.tif">urn:uuid:t{t}</UUID></TiffData>'
    if master:
        (folder / master).write_text(ome_xml((sizes, children)))
    for t in range(3):
        text = ome_xml((sizes, children), uuid=f"t{t}")
        if master not in (None, f"t{t}.ome.tif"):
            text = ome_xml().replace("</", f'<BinaryOnly MetadataFile="{master}"/></')
        write_pages(folder / f"t{t}.ome.tif", TZCYX[t].reshape(-1, 6, 8), text, levels=1)
    return folder / "t1.ome.tif"
