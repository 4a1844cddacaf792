import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.devices.grbl import commands
from hsbox.devices.grbl.replies import (
    MAX_LINE_BYTES,
    Alarm,
    Banner,
    Message,
    Ok,
    Rejected,
    ReplyReader,
    Setting,
    Startup,
    Status,
    Unknown,
    parse,
)
from tests.devices.grbl.transcripts import read_transcript

CASES = {
    "ok": Ok(),
    "error:22": Rejected("22"),
    "error: Alarm lock": Rejected("Alarm lock"),
    "ALARM:1": Alarm("1"),
    "ALARM: Soft limit": Alarm("Soft limit"),
    "$100=80.000 (x, step/mm)": Setting(100, 80),
    "$N0=M3S500": Startup("M3S500"),
    ">G54:ok": Startup("G54"),
    ">:error:7": Startup(""),
    "[MSG:ok]": Message("MSG", "ok"),
    "[0.9j.20160726:]": Message("", "0.9j.20160726:"),
    "[MSG:Grbl 1.1 is ready]": Message("MSG", "Grbl 1.1 is ready"),
    "888<<Grbl 0.9j ['$' for help]": Banner("Grbl 0.9j ['$' for help]"),
    "<Hold:1|WPos:1.000,-2.500,0.000,9.000|FS:0,0|WCO:3.000,4.000,0.000>": Status("Hold", 1, None, (1, -2.5), (3, 4)),
    "<Idle,MPos:1.000,2.000,0.000,WPos:3.000,4.000,0.000,Buf:0>": Status("Idle", None, (1, 2), (3, 4)),
    "<Idle|MPos:1.000,2.0*0,0.000>": Unknown("<Idle|MPos:1.000,2.0*0,0.000>"),
    "<Idle|MPos:nan,0.000,0.000>": Unknown("<Idle|MPos:nan,0.000,0.000>"),
    "okok": Unknown("okok"),
}


@pytest.mark.parametrize("line", CASES)
def test_each_kind_of_line(line):
    assert ReplyReader().feed(line.encode() + b"\r\n<Id") == [CASES[line]]


def test_every_recorded_line_is_understood(shared):
    kinds = {"o": Ok, "e": Rejected, "A": Alarm, "G": Banner, "<": Status, "[": Message, ">": Startup, "$": Setting}
    files = sorted((shared / "data/grbl").glob("*.txt"))
    lines = [payload for path in files for _, kind, payload in read_transcript(path) if kind == "<" and payload.strip()]
    assert len(lines) > 500
    for line in lines:
        (reply,) = ReplyReader().feed(line)
        assert isinstance(reply, Startup if line.startswith(b"$N") else kinds[chr(line[0])]), line
        assert not isinstance(reply, Status) or reply.machine or reply.work


def test_lines_from_real_machines(shared):
    kinds = {"banner": Banner, "setting": Setting, "status": Status, "error": Rejected, "corrupt": Unknown}
    with (shared / "data/grbl/real-world-lines.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            assert isinstance(parse(row["line"]), kinds.get(row["kind"], Message | Unknown | Rejected)), row


@given(st.lists(st.sampled_from([f"{line}\r\n".encode() for line in CASES]) | st.binary()), st.integers(1, 9))
def test_grouping_of_bytes_does_not_matter(pieces, size):
    stream, reader = b"".join(pieces), ReplyReader()
    in_chunks = [reply for start in range(0, len(stream), size) for reply in reader.feed(stream[start : start + size])]
    assert in_chunks == ReplyReader().feed(stream)


@given(st.sampled_from([line for line in CASES if line != "ok"]), st.integers(0, 80), st.binary(max_size=1))
def test_a_damaged_byte_never_makes_an_ok(line, index, damage):
    data = line.encode()
    assert Ok() not in ReplyReader().feed(data[:index] + damage.strip() + data[index + 1 :] + b"\r\n")


@given(st.integers(-(10**6), 10**6), st.integers(-(10**6), 10**6), st.sampled_from(["|FS:0,0|Pn:XY", ",Buf:0", ""]))
def test_positions_survive_any_trailing_fields(x, y, tail):
    assert parse(f"<Run|MPos:{x / 1000:.3f},{y / 1000:.3f},0.000{tail}>").machine == (x / 1000, y / 1000)


def test_endless_noise_is_not_kept():
    reader = ReplyReader()
    reader.feed(b"\xfe" * 100_000)
    noise, ok = reader.feed(b"\nok\r\n")
    assert (len(noise.text), ok) == (MAX_LINE_BYTES, Ok())


@pytest.mark.parametrize(
    "line",
    ["M3", "M5 S1", "$32=0", "G4 P0\nM3", commands.move(1, 2, 3) + " M4", commands.move(float("nan"), 0, 1), "$H\n"],
)
def test_only_listed_lines_can_be_sent(line):
    with pytest.raises(commands.ForbiddenCommand):
        commands.encode(line)


def test_startup_lines_that_only_set_modes_are_harmless():
    assert all(map(commands.is_harmless, ["", "G21G90G54", "g20 f100.5", "M5S0"]))
    assert not any(map(commands.is_harmless, ["M3", "S05", "G0X5", "X1", "G92X0", "G28", "M8", "G921"]))
