"""Writes test/fixtures/slides: JPEG 2000 tiles from OpenJPEG's own encoder, and feature files from h5py.

Needs numpy, h5py, and opj_compress on the PATH. All the values are synthetic.
"""

import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np

OUT = Path(__file__).parent.parent / "fixtures" / "slides"
SIDE = 32


def write_tile(name, planes, sampling, transform):
    with tempfile.TemporaryDirectory() as scratch:
        raw = Path(scratch) / "tile.raw"
        raw.write_bytes(b"".join(np.rint(plane).astype(np.uint8).tobytes() for plane in planes))
        layout = f"{SIDE},{SIDE},3,8,u@1x1:{sampling}:{sampling}"
        options = ["-F", layout, "-n", "3", "-mct", str(transform)]
        subprocess.run(["opj_compress", "-i", raw, "-o", OUT / name, *options], check=True, capture_output=True)


# Pairs of columns are equal, so that halving the chroma loses nothing. test/slides/support.js has the same formula.
y, x = np.mgrid[:SIDE, :SIDE]
red, green, blue = 120 + 8 * (x // 2), 40 + 5 * y, 220 - 3 * y - 4 * (x // 2)
luma = 0.299 * red + 0.587 * green + 0.114 * blue
cb, cr = 128 + (blue - luma) / 1.772, 128 + (red - luma) / 1.402
write_tile("rgb.j2k", [red, green, blue], "1x1", 1)
write_tile("ycbcr.j2k", [luma, cb, cr], "1x1", 0)
write_tile("ycbcr-422.j2k", [luma, cb[:, ::2], cr[:, ::2]], "2x1", 0)

features = np.arange(12).reshape(3, 4) / 8 - 0.5
corners = np.array([[0, 0], [512, 0], [99840, 70144]])
with h5py.File(OUT / "trident.h5", "w") as file:
    file.create_dataset("features", data=features.astype(np.float32), chunks=(1, 4), maxshape=(None, 4))
    file["features"].attrs["encoder"] = "uni_v1"
    file["coords"] = corners.astype(np.int64)
    file["coords"].attrs.update(patch_size=256, patch_size_level0=512)
with h5py.File(OUT / "stamp.h5", "w") as file:
    file.create_dataset("feats", data=features.astype(np.float16), compression="gzip")
    file["coords"] = (corners * 0.25).astype(np.float32)
    file.attrs.update(extractor="ctranspath", unit="um", tile_size_um=128.0, tile_size_px=224)
