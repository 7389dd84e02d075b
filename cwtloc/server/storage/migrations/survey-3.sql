-- A scan that comes again is known by its device and time.
DROP INDEX scans_by_device;
CREATE INDEX scans_by_device ON scans (device, time_ms);
