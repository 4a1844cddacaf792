"""The raster scan: plan, motion, measurement, checks and the record of it all."""
