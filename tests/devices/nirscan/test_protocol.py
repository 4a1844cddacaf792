import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsbox.devices.nirscan.driver import Spectrometer
from hsbox.devices.nirscan.protocol import Assembler, Command, request_reports, to_reports
from hsbox.errors import DeviceError
from hsbox.sim.clock import VirtualClock

ERASING = {0x25, 0x2A, 0x2F, 0x104, 0x10E, 0x21F, 0x221, 0x227, 0x229, 0x230, 0x232, 0x236, 0x23B, 0x40A, 0x40B}


def test_no_command_erases():
    assert not ERASING & {command.code for command in Command}


def test_a_request_has_its_command_byte_before_its_group():
    assert request_reports(Command.VERSIONS, 0) == [bytes.fromhex("c0 00 02 00 16 02").ljust(64, b"\0")]


def test_missing_parameters_are_never_sent():
    with pytest.raises(ValueError, match="GAIN"):
        request_reports(Command.GAIN, 0, b"\1")


@given(st.binary(max_size=512), st.integers(0, 255))
def test_messages_survive_being_cut_into_reports(body, sequence):
    assembler = Assembler()
    *unfinished, message = map(assembler.feed, to_reports(0xC0, sequence, body))
    assert not any(unfinished)
    assert message == (0xC0, sequence, body)


def test_real_replies_join_into_their_scan(shared):
    capture = (shared / "data/nirscan/usb/scan_replies.bin").read_bytes()
    replies = [capture[at : at + 520] for at in range(0, len(capture), 520)]
    reports = [reply[at : at + 64].ljust(64, b"\0") for reply in replies for at in range(0, len(reply), 64)]
    messages = filter(None, map(Assembler().feed, reports))
    assert b"".join(m.body for m in messages) == (shared / "data/nirscan/usb/scan_reassembled.dat").read_bytes()


class Babbler:
    """Answers each request with the next of some reports, under the request's own sequence number."""

    def __init__(self, answers):
        self.answers, self.pending = iter(answers), b""

    def open(self):
        pass

    close = open

    def write(self, report):
        if any(report):
            flags, length, body = next(self.answers, (0, 0, None))
            self.pending = b"" if body is None else bytes((flags, report[1], *length.to_bytes(2, "little"))) + body

    def read(self, timeout_s):
        report, self.pending = self.pending, b""
        return report


@given(
    st.lists(
        st.tuples(st.sampled_from([0xC0, 0xC0, 0xC0, 0xD0, 0xE0, 0xFF]), st.sampled_from([0, 4, 28, 60, 600]),
                  st.binary(min_size=59, max_size=60) | st.just(bytes(60))),
        max_size=12,
    )
)  # fmt: skip
def test_a_device_that_talks_nonsense_gives_a_clear_error(answers):
    spectrometer = Spectrometer(Babbler(answers), VirtualClock())
    with pytest.raises(DeviceError):
        spectrometer.open()
    spectrometer.close()
