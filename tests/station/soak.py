"""Scans under random faults and kills. `python -m tests.station.soak COUNT` prints how they ended."""

import collections
import multiprocessing
import os
import random
import signal
import sys
import tempfile
from pathlib import Path

from hsbox.errors import HsboxError
from hsbox.layers.scan.recording import JOURNAL_FILE, Recording
from tests.station import kit
from tests.station.faults import FAULTS

KILLS = ("kill -9", "power cut", "corrupted journal")
POINTS = 24 * 14


def clean_levels():
    with tempfile.TemporaryDirectory() as root:
        return kit.levels(kit.scan(kit.make_rig(root))["run_dir"])


def suffer_fault(root, name, point, clean, homing=True):
    """Set off one fault, and return the error that stopped the scan, if any. The run must end up right."""
    happen, repair = FAULTS[name]
    rig = kit.make_rig(root, homing=homing)
    stop = None
    try:
        kit.scan(rig, kit.ScriptedJob({point: lambda: happen(rig.virtual)}))
    except HsboxError as error:
        stop = error
    finally:
        repair(rig.virtual)
    kit.assert_safe(rig)
    if stop is not None:
        assert "hsbox scan --resume" in stop.remedy
        assert rig.runs.find("last").resumable
        if not homing:
            return_to_corner(rig)
        kit.resume(rig)
        kit.assert_safe(rig)
    kit.assert_same_picture(rig.runs.find("last").path, clean)
    return stop


def return_to_corner(rig, corner=(10.0, 10.0)):
    """What the user does by eye when a plotter with no switches has lost its position."""
    stage = rig.stage(kit.ScriptedJob())
    (x, y), (true_x, true_y) = stage.position(), rig.virtual.plotter.carriage_mm()
    stage.move((x + corner[0] - true_x, y + corner[1] - true_y))


def suffer_kill(root, name, point, clean, rng, homing=True):
    victim = multiprocessing.get_context("fork").Process(target=_die_in_scan, args=(root, point, rng.random(), homing))
    victim.start()
    victim.join()
    rig = kit.make_rig(root, homing=homing)
    run = rig.runs.find("last")
    assert victim.exitcode == -signal.SIGKILL
    assert run.state == "interrupted"
    assert Recording(run).points >= point
    journal = Path(run.path / JOURNAL_FILE)
    content = bytearray(journal.read_bytes())
    if name == "power cut":  # the tail is gone, and the file may have grown by zeros
        content = content[: max(len(content) - rng.randrange(3000), 0)] + bytes(rng.choice([0, 512]))
    elif name == "corrupted journal" and content:
        at = rng.randrange(len(content))
        content[at : at + 512] = rng.randbytes(len(content[at : at + 512]))
    journal.write_bytes(content)
    kit.assert_same_picture(kit.resume(rig)["run_dir"], clean)
    kit.assert_safe(rig)


def _die_in_scan(root, point, fraction, homing):
    rig = kit.make_rig(root, homing=homing)
    sleep = rig.clock.sleep

    def arm():
        end = rig.clock.now() + 0.15 * fraction
        rig.clock.sleep = lambda seconds: (
            os.kill(os.getpid(), signal.SIGKILL) if rig.clock.now() >= end else sleep(seconds)
        )

    kit.scan(rig, kit.ScriptedJob({point: arm}))


def soak(seeds):
    clean, outcomes = clean_levels(), collections.Counter()
    for seed in seeds:
        rng = random.Random(seed)
        name, point, homing = rng.choice([*FAULTS, *KILLS, *KILLS]), rng.randrange(POINTS - 1), rng.random() < 0.7
        with tempfile.TemporaryDirectory() as root:
            try:
                if name in KILLS:
                    suffer_kill(root, name, point, clean, rng, homing)
                stopped = name in KILLS or suffer_fault(root, name, point, clean, homing)
                outcomes[name, "resumed" if stopped else "finished"] += 1
            except Exception as error:
                outcomes[name, "WRONG"] += 1
                print(f"Seed {seed}, {name} at point {point}, homing {homing}: {error!r}", file=sys.stderr)
    return outcomes


if __name__ == "__main__":
    results = soak(range(int(sys.argv[1])))
    for (fault, outcome), count in sorted(results.items()):
        print(f"{fault:<24}{outcome:<10}{count}")
    sys.exit(any(outcome == "WRONG" for _, outcome in results))
