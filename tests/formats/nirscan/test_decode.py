import json

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsbox.formats.nirscan.config import (
    Kind,
    ScanConfig,
    Section,
    check_config,
    encode_config,
    paper_config,
    parse_config,
)
from hsbox.formats.nirscan.dat import decode_dat
from hsbox.formats.nirscan.decode import decode, decode_many, scan_layout, split_blacks
from hsbox.formats.nirscan.patterns import layout_of
from hsbox.formats.nirscan.reference import absorbance
from hsbox.formats.nirscan.scan import (
    SCAN_SIZE,
    Header,
    Scan,
    encode_calibration,
    encode_scan,
    parse_calibration,
    parse_scan,
)
from hsbox.formats.nirscan.tpl import BlobError

COEFFICIENTS = (1760.0, -0.93, -0.00024)
MIXED = ScanConfig(
    "mixed", (Section(Kind.COLUMN, 9, 900, 1100, 20), Section(Kind.HADAMARD, 7, 1100, 1500, 100, 2)), slew=True
)


def random_scan(config, seed=0, scale=1000):
    patterns = layout_of(config.sections, COEFFICIENTS).pattern_count
    length = patterns + patterns // 24
    header = Header("scan", (0,) * 7, 0, 0, 0, 0, 1, (0.0, 0.0, 0.0), COEFFICIENTS, "1", length, 24, 25, 64)
    return Scan(header, config, np.random.default_rng(seed).integers(scale // 2, scale, length, dtype=np.int32))


def describe(config):
    sections = [{"type": s.kind, **msgspec.structs.asdict(s)} for s in config.sections]
    return {
        "scan_type": config.scan_type,
        "index": config.index,
        "serial": config.serial,
        "name": config.name,
        "repeats": config.repeats,
        "sections": [{key: value for key, value in s.items() if key != "kind"} for s in sections],
    }


def assert_matches(scan, expected):
    for key, value in json.loads(json.dumps(scan.header._asdict())).items():
        assert value == expected[key], key
    assert expected["config"].items() <= describe(scan.config).items()
    wavelengths, counts = decode(scan)
    assert wavelengths.tolist() == expected["wavelengths_nm"]
    assert counts.tolist() == expected["intensities"]


def test_every_file_decodes_exactly_as_in_ti_s_library(shared):
    answers = sorted((shared / "data/nirscan").glob("*/*.expected.json"))
    assert len(answers) >= 10
    for answer in answers:
        expected = json.loads(answer.read_text())
        data = answer.with_name(answer.name.replace("expected.json", "dat")).read_bytes()
        spectrum = decode_dat(data)
        assert_matches(spectrum.scan, expected)
        if "reference" in expected:
            assert_matches(parse_scan(data[SCAN_SIZE:]), expected["reference"])
            assert spectrum.reference.tolist() == expected["reference_mapped"], answer.name
        else:
            assert spectrum.reference is None
            assert np.isnan(spectrum.absorbance).all()


def test_configs_and_calibration_match_the_golden_blobs(shared):
    folder = shared / "data/nirscan/config"
    expected = json.loads((folder / "expected.json").read_text())
    blob = (folder / "calibration.bin").read_bytes()
    shift, coefficients = parse_calibration(blob)
    assert expected.pop("calibration") == {"shift_coeffs": list(shift), "wavelength_coeffs": list(coefficients)}
    assert blob.startswith(encode_calibration(shift, coefficients))
    for name, fields in expected.items():
        blob = (folder / f"{name}.bin").read_bytes()
        config = parse_config(blob)
        check_config(config)
        assert describe(config) | {"pattern_count": layout_of(config.sections, coefficients).pattern_count} == fields
        assert encode_config(config) == blob


def test_scans_encode_as_in_ti_s_library(shared):
    for path in (shared / "data/nirscan/synthetic").glob("*.dat"):
        data = path.read_bytes()[:SCAN_SIZE]
        assert encode_scan(parse_scan(data)) == data


def literal_decode(scan):
    samples, blacks = (rows[0].tolist() for rows in split_blacks(scan, scan.adc[None]))
    dark = int(sum(blacks) / len(blacks))
    result = np.zeros(len(scan_layout(scan).wavelengths_nm), int)
    for block in scan_layout(scan).blocks:
        own = [sample - dark for sample in samples[block.patterns]]
        if block.lit is None:
            result[block.points] = own
            continue
        for point, column in enumerate(block.lit.T.tolist()):
            total = 0.0
            for sample, lit in zip(own, column, strict=True):
                total += sample * ((lit - 0.5) / ((len(own) + 1) / 4))
            result[block.points][point] = int(total)
    return result


@settings(max_examples=10)
@given(st.sampled_from([paper_config(), MIXED]), st.integers(0, 2**31), st.sampled_from([4, 1000, 2**23]))
def test_batch_decoding_rounds_as_the_literal_sum(config, seed, scale):
    scans = [random_scan(config, seed + i, scale) for i in range(3)]
    _, rows = decode_many([encode_scan(scan) for scan in scans] * 200)
    assert np.array_equal(rows, [literal_decode(scan) for scan in scans] * 200)


def test_a_batch_refuses_scans_of_another_config():
    with pytest.raises(BlobError, match="different configs"):
        decode_many([encode_scan(random_scan(config)) for config in (paper_config(), MIXED)])


@settings(max_examples=400)
@given(
    st.sampled_from([paper_config(), MIXED]),
    st.lists(st.tuples(st.sampled_from([0, SCAN_SIZE]), st.integers(50, 340), st.integers(0, 255)), max_size=4),
)
def test_damaged_files_decode_or_are_refused(config, damage):
    white = ScanConfig("white", (Section(Kind.COLUMN, 6, 900, 1700, 228),))
    data = bytearray(encode_scan(random_scan(config)) + encode_scan(random_scan(white, scale=8)))
    for half, at, value in damage:
        data[half + at] = value
    try:
        spectrum = decode_dat(bytes(data))
    except BlobError:
        assert damage
    else:
        assert np.isfinite(spectrum.wavelengths_nm).all()
        assert spectrum.intensity.shape == spectrum.absorbance.shape == spectrum.wavelengths_nm.shape


@given(st.integers(0, SCAN_SIZE - 1), st.binary(max_size=300))
def test_short_files_and_junk_are_refused(length, junk):
    for data in (encode_scan(random_scan(MIXED))[:length], junk, b"tpl\0" + junk):
        with pytest.raises(BlobError):
            decode_dat(data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"index": 258}, "low byte"),
        ({"repeats": 0}, "repeats"),
        ({"slew": False}, "only a Slew"),
        ({"sections": (Section(Kind.COLUMN, 53, 900, 1700, 5),)}, "widths"),
        ({"sections": (Section(Kind.COLUMN, 6, 880, 1700, 5),)}, "wavelengths"),
        ({"sections": MIXED.sections * 3}, "sections"),
    ],
)
def test_configs_that_the_firmware_would_mishandle_are_refused(change, message):
    with pytest.raises(BlobError, match=message):
        check_config(msgspec.structs.replace(MIXED, **change))


def test_absorbance_is_undefined_without_light():
    assert np.allclose(absorbance([1, 0, -1, 5], [100, 5, -5, 0]), [2, np.nan, np.nan, np.nan], equal_nan=True)
