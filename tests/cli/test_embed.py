import shlex

import numpy as np

from hsbox.layers.embed.cells import text_cells


def test_the_suggested_command_reads_the_pages(hsbox, tmp_path):
    made = hsbox.json("embed", "text", "HI", "--pages", 4, "--out", tmp_path / "my pages.pdf")
    scanned = hsbox.json(*shlex.split(made["sim_command"])[1:])
    cells = np.load(f"{scanned['run_dir']}/image.npy").reshape(11, 2, -1, 2).mean(axis=(1, 3))
    np.testing.assert_array_equal(cells > 0.5, np.pad(text_cells("HI"), 2))


def test_a_code_comes_with_its_warning(hsbox, tmp_path):
    said = hsbox("embed", "qr", "EUREKA", "--pages", 5, "--out", tmp_path / "code.pdf").stdout
    assert "5 of the 5 pages" in said
    assert "not encryption" in said
