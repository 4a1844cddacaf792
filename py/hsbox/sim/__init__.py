"""The virtual rig: byte-level devices that share one physical world."""
