"""Linux: `iw` for root, and NetworkManager for everyone else."""

import os
import re
import shlex
import sys
import time
from contextlib import suppress

from cwtloc.errors import UserError
from cwtloc.scanning.outputs import INVENTED, are_invented, parse_iw, parse_nmcli
from cwtloc.scanning.scanner import NO_ADAPTER, SWEEP_S, BusyError, Reading, Scanner, find_program, run_program

_FIELDS = ("BSSID", "SIGNAL", "FREQ", "SSID")
_KERNEL_CACHE_S = 30
_NOT_RUNNING = 8  # nmcli's exit status


def linux_scanner(interface: str | None) -> Scanner:
    iw, nmcli = find_program("iw"), find_program("nmcli")
    if iw and (os.geteuid() == 0 or not nmcli):
        return Iw(iw, interface)
    if nmcli:
        return NetworkManager(nmcli, iw, interface)
    raise UserError("Scanning needs nmcli or iw, and neither is here: install one, as with `sudo apt install iw`.")


def _as_root() -> str:
    """sudo's own path lacks a virtual environment's commands."""
    return f"`sudo {shlex.quote(sys.executable)} -m cwtloc` in place of `cwtloc`"


class Iw:
    when_stuck = "The adapter gives the same readings every time: switch WiFi off and on."

    def __init__(self, program: str, interface: str | None) -> None:
        self._program, self._interface = program, interface

    def scan(self) -> list[Reading]:
        interface = self._chosen_interface()
        done = run_program(self._program, "dev", interface, "scan")
        if not done.returncode and "scan aborted" not in done.stdout[:100]:
            return parse_iw(done.stdout)[0]
        # It ends its message with the error's number.
        if "(-1)" in done.stderr:
            raise UserError(f"Without NetworkManager only root may scan: run {_as_root()}.")
        if "(-100)" in done.stderr or "(-132)" in done.stderr:
            raise UserError(f"WiFi is off: run `sudo rfkill unblock wifi; sudo ip link set {interface} up`.")
        if "(-19)" in done.stderr:
            raise UserError(f"There is no WiFi adapter {interface!r}: `iw dev` lists the names for --interface.")
        if "(-16)" in done.stderr or not done.returncode:
            raise BusyError(f"{interface} stays busy: stop the other program that scans or connects, and try again.")
        raise UserError(f"{interface} cannot scan ({done.stderr.strip()[:100]}): choose another with --interface.")

    def cache(self) -> list[Reading]:
        """What the kernel heard lately, whoever asked. Anyone may read it."""
        return parse_iw(run_program(self._program, "dev", self._chosen_interface(), "scan", "dump").stdout)[0]

    def _chosen_interface(self) -> str:
        if self._interface is None:
            listed = run_program(self._program, "dev").stdout.split("Interface ")[1:]
            if not listed:
                raise UserError(NO_ADAPTER)
            # One that joins networks, before a hotspot's or a monitor's.
            self._interface = min(listed, key=lambda block: "type managed" not in block).split()[0]
        return self._interface


class NetworkManager:
    """It gives percent, which stops at −40 dBm. Where `iw` is installed too, its cache has the same scan in dBm."""

    def __init__(self, program: str, iw: str | None, interface: str | None) -> None:
        self._program, self._interface = program, interface
        self._iw = Iw(iw, interface) if iw else None
        self._last, self._last_at = list[Reading](), 0.0
        self.when_stuck = f"NetworkManager starts no new scan, as happens over SSH: run {_as_root()}."

    def scan(self) -> list[Reading]:
        chosen = ["ifname", self._interface] if self._interface else []
        command = ["-t", "-f", ",".join(_FIELDS), "dev", "wifi", "list", *chosen, "--rescan", "yes"]
        asked, done = time.monotonic(), run_program(self._program, *command)
        if readings := parse_nmcli(done.stdout, _FIELDS)[0]:
            return self._with_kernel_cache(readings, asked)
        if done.returncode == _NOT_RUNNING or "Could not create NMClient" in done.stderr:
            raise UserError(f"NetworkManager is not running: start it, or install iw and run {_as_root()}.")
        if "not authorized" in done.stderr.lower():
            raise UserError(f"NetworkManager does not let you scan: run {_as_root()}.")
        self._require_adapter()
        if done.returncode:
            raise BusyError(f"nmcli could not scan ({done.stderr.strip()[:100]}): switch WiFi off and on.")
        return []

    def _with_kernel_cache(self, readings: list[Reading], asked: float) -> list[Reading]:
        cached = []
        with suppress(UserError):
            cached = self._iw.cache() if self._iw else []
        now, ages_s = time.monotonic(), sorted(reading.age_s or 0 for reading in cached)
        # The joined AP is always fresh, so it takes a second one to show that a scan was made.
        second_s = ages_s[1] if len(ages_s) > 1 else _KERNEL_CACHE_S
        if cached and (second_s <= max(SWEEP_S, now - asked) or len(readings) == 1):
            self._last, self._last_at = cached, now
            return cached
        if self._last:  # the same scan in percent would pass for a new one
            return [each._replace(age_s=(each.age_s or 0) + now - self._last_at) for each in self._last]
        if are_invented(readings) and not self._iw:
            raise UserError(f"NetworkManager {INVENTED}: install iw, as with `sudo apt install iw`.")
        old = cached if are_invented(readings) else readings
        return [each._replace(age_s=second_s) for each in old] if cached else old

    def _require_adapter(self) -> None:
        """Without a working one, nmcli lists nothing and reports success."""
        devices = run_program(self._program, "-t", "-f", "DEVICE,TYPE,STATE", "dev").stdout
        states = dict(re.findall(r"(?m)^(.+):wifi:(\w+)", devices))
        if not states:
            raise UserError(NO_ADAPTER)
        if self._interface and self._interface not in states:
            raise UserError(f"There is no WiFi adapter {self._interface!r}: choose among {', '.join(states)}.")
        own = {state for name, state in states.items() if self._interface in (None, name)}
        if own == {"unmanaged"}:
            raise UserError(f"NetworkManager does not manage the adapter: install iw and run {_as_root()}.")
        if own <= {"unavailable", "unmanaged"}:
            raise UserError("WiFi is off: run `nmcli radio wifi on`.")
