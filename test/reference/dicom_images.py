"""Makes test/fixtures/dicom: small generated DICOM files, and the picture that pydicom gives for each frame.

Needs pydicom, numpy, pillow, pylibjpeg, pylibjpeg-libjpeg, pylibjpeg-openjpeg and pyjpegls.
With `FROM TO`, it writes the pictures of another folder's DICOM files instead.
"""

import io
import struct
import sys
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut, convert_color_space

SIDE = 32


def window_range(tags):
    """What pydicom's window gives for black and for white."""
    if "VOILUTSequence" in tags:
        return 0, 2 ** tags.VOILUTSequence[0].LUTDescriptor[2] - 1
    return apply_voi_lut(np.array([-1e9, 1e9]), tags)


def shown(tags, frame):
    """From 0 to 1."""
    colours = tags.PhotometricInterpretation
    if colours == "PALETTE COLOR":
        levels = apply_color_lut(frame, tags)
        return levels / np.iinfo(levels.dtype).max
    if not colours.startswith("MONOCHROME"):
        return frame / (2**tags.BitsStored - 1)
    values = apply_modality_lut(frame, tags)
    if tags.get("WindowWidth") or "VOILUTSequence" in tags:
        values, (black, white) = apply_voi_lut(values, tags), window_range(tags)
    else:
        black, white = (0, 255) if tags.BitsStored == 8 else (values.min(), values.max())
    grey = (values.astype(float) - black) / (float(white) - black)
    return 1 - grey if colours == "MONOCHROME1" else grey


def write_pictures(path, folder):
    """One PNG, with the frames one below another."""
    tags = pydicom.dcmread(path)
    if tags.file_meta.get("TransferSyntaxUID") == uid.JPEGBaseline8Bit:
        tags.pixel_array_options(decoding_plugin="pillow")
    frames = tags.pixel_array if int(tags.get("NumberOfFrames") or 1) > 1 else [tags.pixel_array]
    levels = np.rint(255 * np.concatenate([shown(tags, frame) for frame in frames])).astype(np.uint8)
    Image.fromarray(levels).convert("RGB").save(folder / f"{path.stem}.png")


def made(pixels, colours, bits=8, syntax=uid.ExplicitVRLittleEndian, **others):
    tags = Dataset()
    tags.file_meta = FileMetaDataset()
    tags.SOPClassUID, tags.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    tags.PatientName = "Secret^Name"
    tags.set_pixel_data(pixels, colours, bits, generate_instance_uid=False)
    tags.update(others)
    if syntax.is_compressed:
        tags.compress(syntax, generate_instance_uid=False)
    tags.file_meta.TransferSyntaxUID = syntax
    return tags


def holding(tags, syntax, *frames):
    tags.file_meta.TransferSyntaxUID = syntax
    tags.PixelData = encapsulate(list(frames), fragments_per_frame=2)
    tags["PixelData"].VR = "OB"
    return tags


def jpeg(pixels, **settings):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=90, subsampling=0, **settings)
    return stream.getvalue()


def lossless_jpeg(pixels):
    """Each pixel less the one to its left, with a 5-bit code for each length of difference."""
    wide = pixels.astype(int)
    predicted = np.roll(wide, 1, axis=1)
    predicted[:, 0] = np.r_[2**15, wide[:-1, 0]]
    bits = ""
    for difference in map(int, (wide - predicted).flat):
        length = abs(difference).bit_length()
        bits += f"{length:05b}" + (f"{(difference - (difference < 0)) % 2**length:0{length}b}" if length else "")
    bits += "1" * (-len(bits) % 8)
    data = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    segments = {
        0xC3: struct.pack(">BHHB3B", 16, *pixels.shape, 1, 1, 0x11, 0),
        0xC4: bytes([0, 0, 0, 0, 0, 17] + [0] * 11 + list(range(17))),
        0xDA: bytes([1, 1, 0, 1, 0, 0]),
    }
    header = b"".join(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in segments.items())
    return b"\xff\xd8" + header + data + b"\xff\xd9"


def generated():
    y, x = np.mgrid[:SIDE, :SIDE]
    rgb = np.stack([8 * x, 8 * y, 255 - 4 * (x + y)], axis=-1).astype(np.uint8)
    deep = (1 + 100 * x + 31 * y).astype(np.uint16)
    signed = deep.astype(np.int16) - 2048
    window = {"WindowCenter": [40, 500], "WindowWidth": [900, 2000], "RescaleSlope": 0.5, "RescaleIntercept": -100}
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [256, 0, 12])
    table.add_new("LUTData", "US", [level**2 // 16 for level in range(256)])

    palette = made(rgb[..., 0], "PALETTE COLOR")
    for name, gain in {"Red": 257, "Green": 100, "Blue": 30}.items():
        palette.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [200, 16, 16])
        setattr(palette, f"{name}PaletteColorLookupTableData", (gain * np.arange(200, dtype="<u2")).tobytes())
    big_endian = made(deep, "MONOCHROME2", 12, uid.ExplicitVRBigEndian)
    big_endian.PixelData = deep.astype(">u2").tobytes()
    film = np.stack([np.roll(rgb, 5 * frame, axis=1) for frame in range(5)])
    return {
        "planar": made(rgb, "RGB", PlanarConfiguration=1, PixelData=rgb.transpose(2, 0, 1).tobytes()),
        "ybr": made(convert_color_space(rgb, "RGB", "YBR_FULL"), "YBR_FULL"),
        "window": made(signed, "MONOCHROME2", 12, uid.ImplicitVRLittleEndian, **window),
        "sigmoid-inverted": made(deep, "MONOCHROME1", 12, VOILUTFunction="SIGMOID", WindowCenter=2000, WindowWidth=1500),
        "window-table": made(rgb[..., 0], "MONOCHROME2", VOILUTSequence=[table]),
        "palette": palette,
        "big-endian": big_endian,
        "deflated": made(rgb[..., 1] // 2, "MONOCHROME2", 8, uid.DeflatedExplicitVRLittleEndian),
        "rle-slices": made(np.stack([deep, deep.T]), "MONOCHROME2", 12, uid.RLELossless),
        "jpeg-film": holding(made(film, "YBR_FULL", FrameTime=500), uid.JPEGBaseline8Bit, *map(jpeg, film)),
        "jpeg-rgb": holding(made(rgb, "RGB"), uid.JPEGBaseline8Bit, jpeg(rgb, keep_rgb=True)),
        "jpeg-lossless": holding(made(deep, "MONOCHROME2", 16), uid.JPEGLosslessSV1, lossless_jpeg(deep)),
        "jpeg-ls": made(rgb, "RGB", 8, uid.JPEGLSLossless),
        "jpeg-2000": made(signed, "MONOCHROME2", 12, uid.JPEG2000Lossless, **window),
    }


if len(sys.argv) > 1:
    source, folder = map(Path, sys.argv[1:])
    for path in sorted(source.glob("*.dcm")):
        try:
            write_pictures(path, folder)
        except Exception as error:
            print(f"{path.name}: {str(error)[:100]}")
else:
    folder = Path(__file__).parent.parent / "fixtures" / "dicom"
    folder.mkdir(exist_ok=True)
    for name, tags in generated().items():
        pydicom.dcmwrite(folder / f"{name}.dcm", tags, enforce_file_format=True)
        write_pictures(folder / f"{name}.dcm", folder)
