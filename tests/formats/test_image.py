import numpy as np
import pytest
import tifffile
from PIL import Image

from hsbox.errors import InputError
from hsbox.formats.image import read_image, read_picture
from hsbox.formats.numpy_files import write_array
from hsbox.report.picture import plain, save_png

BYTES = np.array([[0, 51, 255, 102], [255, 204, 0, 153], [51, 0, 0, 255]], np.uint8)
VALUES = BYTES / 255


def test_every_format_gives_the_same_picture(tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    np.savetxt(tmp_path / "a.txt", VALUES)
    rows = [",".join(map(str, row)) for row in VALUES.tolist()]
    (tmp_path / "german.csv").write_text("Scan 3\n\n" + "\n".join(rows).replace(",", ";").replace(".", ","))
    (tmp_path / "frame.csv").write_text(",0,1,2,3\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows)))
    (tmp_path / "no_index.csv").write_text("0,1,2,3\n" + "\n".join(rows))
    Image.fromarray(BYTES).save(tmp_path / "grey.PNG")
    Image.fromarray(BYTES).convert("RGB").save(tmp_path / "lzw.tif", compression="tiff_lzw")
    Image.fromarray(BYTES.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([BYTES * 0] * 3 + [255 - BYTES])).save(tmp_path / "transparent.png")
    tifffile.imwrite(tmp_path / "float.tiff", VALUES)
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(read_image(path), VALUES, atol=1e-9, err_msg=path.name)


def test_our_own_pictures_say_what_they_are(tmp_path):
    write_array(tmp_path / "image.npy", VALUES, {"simulated": True, "step_mm": 0.5})
    save_png(tmp_path / "image.png", plain(VALUES), simulated=True, step_mm=0.5)
    for path in tmp_path.iterdir():
        picture = read_picture(path)
        np.testing.assert_allclose(picture.values, VALUES)
        assert (picture.simulated, picture.step_mm, picture.ink_is_dark) == (True, 0.5, False)


def test_what_is_no_picture_is_named(tmp_path):
    np.save(tmp_path / "cube.npy", np.zeros((3, 4, 5)))
    (tmp_path / "text.png").write_text("hello")
    (tmp_path / "words.csv").write_text("0.5,a,0.1\n0.5,b,0.2\n")
    for path in [*tmp_path.iterdir(), tmp_path / "missing.png"]:
        with pytest.raises(InputError, match=path.name):
            read_image(path)
