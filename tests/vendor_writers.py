"""Small files in the formats of microscopes' makers, with what their own writers cannot make."""

import struct
import uuid
import zlib

import h5py
import imagecodecs
import mrc
import numpy as np
import tifffile

CZI_TYPES = {("uint8", 1): 0, ("uint16", 1): 1, ("float32", 1): 2, ("uint8", 3): 3}
CZI_TYPES |= {("uint16", 3): 4, ("uint8", 4): 9}
CZI_MASK = uuid.UUID("cbe3ea67-5bfc-492b-a16a-ece378031448").bytes_le
JPEG, JPEG_XR = 1, 4


def subblock(data, zoom=1, codec=0, mask=None, part=0, payload=None, sizes=(), **starts):
    """Its entry but for its place, its bytes, its attachment and its file. Colours are RGB."""
    height, width, samples = np.atleast_3d(data).shape
    if payload is None and codec:
        payload = (imagecodecs.jpegxr_encode if codec == JPEG_XR else imagecodecs.jpeg8_encode)(
            np.ascontiguousarray(data), level=1.0 if codec == JPEG_XR else 100
        )
    elif payload is None:
        payload = (data[..., [2, 1, 0, 3][:samples]] if samples > 1 else data).tobytes()
    lengths = {"X": (round(width * zoom), width), "Y": (round(height * zoom), height)} | dict(sizes)
    dimensions = [
        struct.pack("<4siifi", letter.encode(), start, size, 0, stored)
        for letter, start in ({"X": 0, "Y": 0, "C": 0} | starts).items()
        for size, stored in [lengths.get(letter, (1, 1))]
    ]
    kind = struct.pack("<2si", b"DV", CZI_TYPES[data.dtype.name, samples])
    rest = struct.pack("<iiB5xi", part, codec, 2 * (zoom > 1), len(dimensions))
    attachment = b""
    if mask is not None:
        bits = np.packbits(mask, axis=1)
        sides = struct.pack("<5i", 16 + bits.size, width, height, 0, bits.shape[1])
        attachment = CZI_MASK + sides + bits.tobytes()
    return (kind, rest + b"".join(dimensions)), payload, attachment, part


def write_czi(path, subblocks, channels=(), scenes=(), increment=None, times=(), wells=()):
    """With voxels of 2 by 0.5 by 0.25 um."""

    def append(part, name, content):
        file = files.setdefault(part, bytearray(544))
        start, room = len(file), -(-len(content) // 32) * 32
        file += struct.pack("<16sqq", name, room, len(content)) + content.ljust(room, b"\0")
        return start

    files, entries = {0: bytearray(544)}, []
    for (kind, rest), payload, attachment, part in subblocks:
        entries.append(kind + struct.pack("<q", len(files.get(part, bytes(544)))) + rest)
        head = struct.pack("<iiq", 0, len(attachment), len(payload)) + entries[-1]
        append(part, b"ZISRAWSUBBLOCK", head.ljust(256, b"\0") + payload + attachment)
    xml = "<ImageDocument><Metadata><Information><Image><Dimensions><Channels>"
    xml += "".join(f'<Channel Id="Channel:{i}" Name="{it}"/>' for i, it in enumerate(channels))
    xml += "</Channels><S><Scenes>"
    for index, name in enumerate(scenes):
        shape = f'<Shape Name="{wells[index]}"/>' if wells else ""
        xml += f'<Scene Index="{index}" Name="{name}">{shape}</Scene>'
    xml += f"</Scenes></S><T><Positions><Interval><Increment>{increment or 0}</Increment>"
    xml += "</Interval></Positions></T></Dimensions></Image></Information><Scaling><Items>"
    for axis, size in zip("ZYX", [2e-6, 5e-7, 2.5e-7], strict=True):
        xml += f'<Distance Id="{axis}"><Value>{size}</Value></Distance>'
    text = (xml + "</Items></Scaling></Metadata></ImageDocument>").encode()
    metadata = append(0, b"ZISRAWMETADATA", struct.pack("<i252x", len(text)) + text)
    stamps = struct.pack(f"<ii{len(times)}d", 8 + 8 * len(times), len(times), *times)
    entry = struct.pack("<2s10xq20x8s80s", b"A1", len(files[0]), b"CZTIMS", b"TimeStamps")
    append(0, b"ZISRAWATTACH", struct.pack("<i12x128s112x", len(stamps), entry) + stamps)
    attachments = append(0, b"ZISRAWATTDIR", struct.pack("<i252x", 1) + entry)
    listing = struct.pack("<i124x", len(entries)) + b"".join(entries)
    places = append(0, b"ZISRAWDIRECTORY", listing), metadata, 0, attachments
    for part, file in files.items():
        struct.pack_into("<16sqqi44xiqqiq", file, 0, b"ZISRAWFILE", 512, 512, 1, part, *places)
        (path.with_stem(f"{path.stem} ({part})") if part else path).write_bytes(file)


def nd2_values(values):
    """Nikon's binary encoding of a dictionary."""
    encoded = []
    for name, value in values.items():
        start = bytes([len(name) + 1]) + f"{name}\0".encode("utf-16le")
        if isinstance(value, dict):
            inner = nd2_values(value)
            lengths = struct.pack("<IQ", len(value), len(start) + 13 + len(inner))
            encoded.append(b"\x0b" + start + lengths + inner + bytes(8 * len(value)))
        elif isinstance(value, str):
            encoded.append(b"\x08" + start + f"{value}\0".encode("utf-16le"))
        elif isinstance(value, float):
            encoded.append(b"\x06" + start + struct.pack("<d", value))
        else:
            encoded.append(b"\x03" + start + struct.pack("<I", value))
    return b"".join(encoded)


def write_nd2(path, data, loops, is_lossless=False, frames=None, period=2.0, **attributes):
    """The axes are `loops`, of T, P and Z, and then CYXS. Frames are 0.1 s or a period apart."""
    *counts, channels, height, width, samples = data.shape
    plan = {}
    for letter, count in reversed(list(zip(loops, counts, strict=True))):
        points = {f"i{it:010}": {"dPosX": 1.0, "dPosName": f"well {it}"} for it in range(count)}
        kind, own = {
            "T": (1, {"dStart": 0.0, "dPeriod": 2000.0, "dDuration": 0.0}),
            "P": (2, {"Points": points}),
            "Z": (4, {"dZStep": 1.5}),
        }[letter]
        inner = {"ppNextLevelEx": {"i0000000000": plan}} if plan else {}
        plan = {"eType": kind, "uLoopPars": {"uiCount": count, **own}, **inner}
    rows = np.moveaxis(data, -4, -2).reshape(-1, height, width * channels * samples)[:frames]
    rows = rows.view("uint8")
    rows = np.pad(rows, [(0, 0), (0, 0), (0, -rows.shape[2] % 4)])
    attributes = {
        "uiWidth": width,
        "uiWidthBytes": rows.shape[2],
        "uiHeight": height,
        "uiComp": channels * samples,
        "uiBpcInMemory": 8 * data.itemsize,
        "uiBpcSignificant": 8 * data.itemsize,
        "uiSequenceCount": len(rows),
        "uiVirtualComponents": channels * samples,
        "eCompression": 0 if is_lossless else 2,
        "ePixelType": 2 if data.dtype.kind == "f" else 1,
    } | attributes
    planes = {
        f"a{it}": {"uiCompCount": samples, "sDescription": f"dye {it}"} for it in range(channels)
    }
    picture = {"dCalibration": 0.25, "sPicturePlanes": {"uiCount": channels, "sPlaneNew": planes}}
    steps = (
        dict(zip(loops, np.indices(counts).reshape(len(counts), -1), strict=True)) if loops else {}
    )
    times = 1e3 * (
        period * steps.get("T", 0) + 0.1 * steps.get("Z", 0) + np.zeros(np.prod(counts, dtype=int))
    )
    chunks = {
        f"ImageDataSeq|{index}!": bytes(8) + (zlib.compress(it) if is_lossless else it.tobytes())
        for index, it in enumerate(rows)
    } | {
        "ImageAttributesLV!": nd2_values({"SLxImageAttributes": attributes}),
        "ImageMetadataLV!": nd2_values({"SLxExperiment": plan}),
        "ImageMetadataSeqLV|0!": nd2_values({"SLxPictureMetadata": picture}),
        "CustomData|AcqTimesCache!": times.tobytes(),
    }

    def chunk(name, content):
        return struct.pack("<IIQ", 0xABECEDA, len(name), len(content)) + name.encode() + content

    file, index = chunk("ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0")), b""
    for name, content in chunks.items():
        index += name.encode() + struct.pack("<QQ", len(file), len(content))
        file += chunk(name, content)
    index += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(file))
    path.write_bytes(file + chunk("ND2 FILEMAP SIGNATURE NAME 0001!", index))


# Each axis's number, step and unit. L is the wavelength, and M the tile.
LIF_AXES = {
    "X": (1, 2.5e-7, "m"),
    "Y": (2, 5e-7, "m"),
    "Z": (3, -2e-6, "m"),
    "T": (4, 1.5, "s"),
    "L": (5, 1e-8, "m"),
    "M": (10, 1, ""),
}


def write_lif(path, images, dyes=(), padding=0, claimed=()):
    """`images` has the axes and the array for each name. Rows end in `padding` more pixels."""
    elements, blocks = "", b""
    for number, (name, (axes, data)) in enumerate(images.items()):
        stored = data[..., ::-1] if "S" in axes else data
        stored = np.pad(stored, [(0, padding * (axis == "X")) for axis in axes])
        stored = np.ascontiguousarray(stored)
        lengths = dict(zip(axes, data.shape, strict=True)) | dict(claimed)
        strides = dict(zip(axes, stored.strides, strict=True))
        channels = dimensions = ""
        for index, sample in np.ndindex(lengths.get("C", 1), lengths.get("S", 1)):
            start = index * strides.get("C", 0) + sample * data.itemsize
            dye = "".join(
                f"<ChannelProperty><Key>DyeName</Key><Value>Leica/{it}</Value></ChannelProperty>"
                for it in dyes[index : index + 1]
            )
            channels += (
                f'<ChannelDescription DataType="{int(data.dtype.kind == "f")}" Min="0" Max="1" '
                f'ChannelTag="{3 - sample if "S" in axes else 0}" Resolution="{8 * data.itemsize}" '
                f'LUTName="{["Blue", "Green", "Red"][index]}" IsLUTInverted="0" BitInc="0" '
                f'NameOfMeasuredQuantity="" Unit="" '
                f'BytesInc="{start}">{dye}</ChannelDescription>'
            )
        for axis in [it for it in axes[::-1] if it in LIF_AXES]:
            code, step, unit = LIF_AXES[axis]
            dimensions += (
                f'<DimensionDescription DimID="{code}" NumberOfElements="{lengths[axis]}" '
                f'Origin="5e-7" Length="{step * (lengths[axis] - 1)}" Unit="{unit}" BitInc="0" '
                f'BytesInc="{strides[axis]}"/>'
            )
        block = f"MemBlock_{number}"
        elements += (
            f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
            f"<Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
            f'<Memory Size="{stored.nbytes}" MemoryBlockID="{block}"/><Children/></Element>'
        )
        head = 0x70, 14 + 2 * len(block), 0x2A, stored.nbytes, 0x2A, len(block)
        blocks += struct.pack("<IIBQBI", *head) + block.encode("utf-16le") + stored.tobytes()
    xml = f'<Element Name="project"><Data/><Children>{elements}</Children></Element>'
    xml = f'<LMSDataContainerHeader Version="2">{xml}</LMSDataContainerHeader>'
    head = struct.pack("<IIBI", 0x70, 5 + 2 * len(xml), 0x2A, len(xml))
    path.write_bytes(head + xml.encode("utf-16le") + blocks)


def write_oif(path, data):
    """The axes are CZTYX, with voxels of 1.5 by 0.5 by 0.25 um and frames 2.5 s apart."""

    def save(path, sections):
        lines = [[f"[{name}]", *entries] for name, entries in sections.items()]
        path.write_bytes("".join(f"{it}\r\n" for own in lines for it in own).encode("utf-16"))

    sizes = [
        "WidthConvertValue=0.25",
        'WidthUnit="um"',
        "HeightConvertValue=0.5",
        'HeightUnit="um"',
    ]
    settings = {
        "Axis Parameter Common": ['AxisOrder="XYCZT"'],
        "ProfileSaveInfo": ['Name="a.oif"', 'Version="1"'],
    }
    for number, code in enumerate("XYCZT"):
        entries = [f'AxisCode="{code}"', "Interval=1500", 'PixUnit="nm"']
        settings[f"Axis {number} Parameters Common"] = entries
    for channel in range(len(data)):
        entries = [f'CH Name="CH{channel + 1}"', f'DyeName="dye {channel}"']
        settings[f"Channel {channel + 1} Parameters"] = entries
    save(path, settings | {"Reference Image Parameter": sizes})
    folder = path.with_name(f"{path.name}.files")
    folder.mkdir()
    for c, z, t in np.ndindex(data.shape[:3]):
        name = folder / f"s_C{c + 1:03}Z{z + 1:03}T{t + 1:03}.tif"
        tifffile.imwrite(name, data[c, z, t], metadata=None)
        time = {"Axis 4 Parameters": [f"AbsPositionValue={2500 * t}"]}
        save(name.with_suffix(".pty"), {"Image Parameters": sizes} | time)
    tifffile.imwrite(folder / "s_C001-R001.tif", data[0, 0, 0, :4], metadata=None)


def write_oir(path, data):
    """The axes are TZCYX, with voxels of 1.5 by 0.25 by 0.25 um and frames 2.5 s apart."""

    def document(root, inner):
        names = " ".join(f'xmlns:{it}="{it}"' for it in ["a", root.split(":")[0]])
        text = f'<?xml version="1.0"?><{root} {names}>{inner}</{root}>'.encode()
        return struct.pack("<I", len(text)) + text

    def tags(**values):
        return "".join(f"<a:{name}>{value}</a:{name}>" for name, value in values.items())

    times, depth, count, height, width = data.shape
    ids, blocks = [str(uuid.UUID(int=it + 1)) for it in range(count)], []
    for t, z in np.ndindex(times, depth):
        name = f"z{z + 1:03}t{t + 1:03}_0_1"
        sizes = tags(colorType="GlayScale", width=width, height=height, depth=2, bitCounts=12)
        frame = tags(general=tags(name=name), imageDefinition=sizes)
        frame += tags(axisValue=tags(axisType="TIMELAPSE", position=2500 * t))
        frame += tags(axisValue=tags(axisType="ZSTACK", position=1.5 * z))
        blocks.append((1, bytes(36) + document("lsmframe:frameProperties", frame)))
        for channel, plane in zip(ids, data[t, z], strict=True):
            tag = f"{name}_{channel}_0".encode()
            blocks += [
                (3, struct.pack("<3I", 0, plane.nbytes, len(tag)) + tag),
                (4, plane.tobytes()),
            ]
    pixel = tags(length=tags(x=0.25, y=0.25), pixelUnit=tags(x="MICRO_METER"))
    channels = "".join(
        f'<a:channel id="{it}" order="{index + 1}">{tags(name=f"CH{index + 1}")}{pixel}</a:channel>'
        for index, it in enumerate(ids)
    )
    axis = tags(axis="ZSTACK", step=1.5, maxSize=depth)
    properties = tags(imageInfo=tags(phase=tags(group=channels), axis=axis))
    blocks.append((0, bytes(36) + document("lsmimage:imageProperties", properties)))
    body, index = b"", b"\xff" * 4
    for kind, content in blocks:
        index += struct.pack("<Q", 96 + len(body))
        body += struct.pack("<II", len(content), kind) + content
    places = 96 + len(body) + len(index), 96 + len(body), len(blocks), 0, 0, b"FLUOVIEW"
    head = struct.pack("<16s4I5Q24s", b"OLYMPUSRAWFORMAT", 12, 0, 1, 2, *places)
    path.write_bytes(head + body + index)


def write_imaris(path, levels, chunks=(4, 8, 16), **options):
    """Each level's axes are TCZYX. The first has voxels of 2 by 0.5 by 0.25 um."""

    def describe(name, **values):
        for key, value in values.items():
            file.require_group(name).attrs[key] = np.frombuffer(str(value).encode(), "S1")

    with h5py.File(path, "w") as file:
        describe("/", ImarisDataSet="ImarisDataSet", ImarisVersion="5.5.0")
        for level, data in enumerate(levels):
            for t, c in np.ndindex(data.shape[:2]):
                name = f"DataSet/ResolutionLevel {level}/TimePoint {t}/Channel {c}"
                describe(
                    name, **{f"ImageSize{it}": data.shape[2 + i] for i, it in enumerate("ZYX")}
                )
                padded = np.pad(data[t, c], [(0, it) for it in -np.array(data.shape[2:]) % chunks])
                file[name].create_dataset("Data", data=padded, chunks=chunks, **options)
                describe(f"DataSetInfo/Channel {c}", Name=f"dye {c}")
                describe(
                    "DataSetInfo/TimeInfo",
                    **{f"TimePoint{t + 1}": f"2026-01-01 10:00:{5 * t:02}.000"},
                )
        for axis, size in enumerate([250, 500, 2000]):
            ends = {f"ExtMin{axis}": 7, f"ExtMax{axis}": 7 + size * levels[0].shape[-1 - axis]}
            describe("DataSetInfo/Image", Unit="nm", **ends)


def write_deltavision(path, data, axes):
    """With voxels of 0.2 by 0.1 by 0.1 um, and sections half a second apart."""
    fields = {"d": (0.1, 0.1, 0.2), "wave": (435, 525, 0, 0, 0)}
    fields["ImgSequence"] = ["CTZYX", "TZCYX", "TCZYX"].index(axes)
    mrc.save(data.reshape(-1, *data.shape[-2:]), str(path), calcMMM=False, metadata=fields)
    file, records = bytearray(path.read_bytes()), np.zeros((np.prod(data.shape[:-2]), 40), "<f4")
    records[:, 9] = 0.5 * np.arange(len(records))
    for place, axis in [(180, "T"), (196, "C")]:
        struct.pack_into("<h", file, place, data.shape[axes.index(axis)])
    struct.pack_into("<i", file, 92, records.nbytes)
    struct.pack_into("<hh", file, 128, 8, 32)
    path.write_bytes(file[:1024] + records.tobytes() + file[1024:])
