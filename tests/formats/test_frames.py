import numpy as np
import pytest
import tifffile
from PIL import Image

from hsbox.errors import InputError
from hsbox.formats.frames import read_frame

COUNTS = np.random.default_rng(0).integers(64, 900, (6, 8)).astype(np.uint16)
COUNTS[1, 2] = 1023
DNG_TAGS = [
    (33421, "H", 2, (2, 2)),
    (33422, "B", 4, (2, 1, 1, 0)),
    (50714, "2I", 4, (64, 1, 120, 2, 60, 1, 62, 1)),
    (50717, "I", 1, 1023),
]
EXPOSURE_TAGS = [(33434, "2I", 1, (1, 50)), (34855, "H", 1, 200)]


def assert_is_the_dng(frame):
    assert (frame.kind, frame.mode.pattern, frame.mode.size) == ("raw", "BGGR", (8, 6))
    assert frame.exposure_s == pytest.approx(0.04)
    np.testing.assert_array_equal(frame.values * 1024, COUNTS - np.tile([[64, 60], [60, 62]], (3, 4)))
    assert np.argwhere(frame.saturated).tolist() == [[1, 2]]


def test_dng_with_the_raw_image_below_a_thumbnail(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.DNG") as file:
        file.write(np.zeros((2, 2, 3), np.uint8), subifds=1, extratags=EXPOSURE_TAGS, metadata=None)
        file.write(COUNTS, photometric="cfa", extratags=DNG_TAGS, metadata=None)
    assert_is_the_dng(read_frame(tmp_path / "a.DNG"))


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_dng_with_packed_samples(tmp_path, bits):
    path = tmp_path / "a.dng"
    packed = np.packbits((COUNTS[..., None] >> np.arange(bits)[::-1] & 1).reshape(6, -1).astype(np.uint8), axis=1)
    tifffile.imwrite(path, packed, photometric="cfa", extratags=DNG_TAGS + EXPOSURE_TAGS, metadata=None)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages.first.tags["ImageWidth"].overwrite(8)
        file.pages.first.tags["BitsPerSample"].overwrite(bits)
    assert_is_the_dng(read_frame(path))


@pytest.mark.parametrize(("name", "options"), [("a.png", {}), ("a.tif", {}), ("a.TIFF", {"compression": "tiff_lzw"})])
@pytest.mark.parametrize("shift", [0, 6])
def test_sixteen_bit_pictures_with_counts_in_the_low_or_high_bits(tmp_path, name, options, shift):
    Image.fromarray(COUNTS << shift).save(tmp_path / name, **options)
    frame = read_frame(tmp_path / name)
    np.testing.assert_array_equal(frame.values * 65536, COUNTS << shift)
    assert np.argwhere(frame.saturated).tolist() == [[1, 2]]


def test_nan_in_an_array_is_a_saturated_pixel(tmp_path):
    np.save(tmp_path / "a.npy", [[1.5, np.nan], [-0.1, 2]])
    frame = read_frame(tmp_path / "a.npy")
    assert frame.saturated.tolist() == [[False, True], [False, False]]
    np.testing.assert_allclose(frame.values, [[1.5, 0], [-0.1, 2]])


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.png", lambda path: Image.new("L", (8, 8)).save(path), "8 bits"),
        ("a.png", lambda path: Image.new("RGB", (8, 8)).save(path), "one value a pixel"),
        ("a.png", lambda path: Image.new("1", (5000, 5000)).save(path), "limit"),
        ("a.jpg", lambda path: Image.new("L", (8, 8)).save(path), "linear frame"),
        ("a.npy", lambda path: np.save(path, np.zeros((4, 4, 31))), "one value a pixel"),
        ("a.png", lambda path: path.write_text("words"), "damaged"),
        ("a.dng", lambda path: path.write_text("words"), "damaged"),
        ("a.dng", lambda path: tifffile.imwrite(path, COUNTS), "no raw image"),
        ("a.dng", lambda path: None, "no file"),
    ],
)
def test_what_is_not_a_linear_frame_is_refused(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        read_frame(tmp_path / name)
