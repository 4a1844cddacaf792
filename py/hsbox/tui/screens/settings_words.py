"""What the Settings screen calls each key of the config, and what it says about it."""

_RESTART = "It counts once the service has restarted."
_FOUND = "The key `a` finds it for you."

WORDS = {
    "plotter.port": ("Serial port", "Needed only where several serial adapters are attached. Empty is automatic."),
    "plotter.feed_mm_per_min": ("Speed (mm/min)", "How fast the head moves. The plotter's own limit still holds."),
    "plotter.trace_mm_per_min": ("Tracing speed (mm/min)", "Slow enough for you to watch the gap under the head."),
    "plotter.settle_s": ("Settling time (s)", "The wait after each move, for the head to stop shaking."),
    "axes.swap": ("Swap X and Y", f"Whether the machine's X runs down the picture. {_FOUND}"),
    "axes.flip_x": ("Flip X", f"Whether the machine's X runs the other way. {_FOUND}"),
    "axes.flip_y": ("Flip Y", f"Whether the machine's Y runs the other way. {_FOUND}"),
    "axes.backlash_x_mm": ("Backlash across (mm)", f"Slack that is taken up when the head turns round. {_FOUND}"),
    "axes.backlash_y_mm": ("Backlash down (mm)", f"Slack that is taken up when the head turns round. {_FOUND}"),
    "spectrometer.serial": ("Serial number", "Needed only where several units are attached. Empty is automatic."),
    "safety.max_seconds_on_spot": (
        "Longest time on one spot (s)",
        "The lamp is hot, and may rest no longer on a spot.",
    ),
    "safety.max_temperature_c": ("Highest temperature (°C)", "The lamp goes out when the spectrometer gets this warm."),
    "safety.reference_interval_s": (
        "Time between checks (s)",
        "How often a scan goes back to known spots, to find lost steps or a moved sample.",
    ),
    "camera.index": ("Camera number", "Which camera to use, where there are several. The first is 0."),
    "button.pin": ("Button pin (GPIO)", f"The BCM number of the button's pin. {_RESTART}"),
    "button.led_pin": ("LED pin (GPIO)", f"The BCM number of the LED's pin. {_RESTART}"),
    "button.long_press_s": ("Long press (s)", f"How long the button is held for a long press. {_RESTART}"),
    "preset.action": ("The button starts", "What a short press of the button starts."),
    "preset.size_mm": ("Width and height (mm)", "The region that the button scans. The Scan screen can store it too."),
    "preset.origin_mm": ("Top-left corner (mm)", "Where the button's scan begins, from the bed's top-left corner."),
    "preset.step_mm": ("Step (mm)", "The distance between the points of the button's scan."),
    "preset.profile": ("Profile", "How the button's scan measures each point."),
    "station.idle_minutes": ("Idle time (min)", "How long a station that was started on demand keeps the plotter."),
}

PAIR_LABELS = {"size_mm": ("Width (mm)", "Height (mm)"), "origin_mm": ("Left (mm)", "Top (mm)")}
