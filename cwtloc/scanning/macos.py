"""macOS, through CoreWLAN."""

import time

from cwtloc.errors import UserError
from cwtloc.install import require_package
from cwtloc.scanning.scanner import NO_ADAPTER, BusyError, Reading
from cwtloc.text import tell

ANSWER_S = 60  # for the user to answer macOS's question
_NOT_DETERMINED = 0  # CLAuthorizationStatus


class MacOs:
    when_stuck = "macOS gives the same readings every time: switch WiFi off and on."

    def __init__(self, interface: str | None) -> None:
        for framework in ("CoreLocation", "CoreWLAN"):
            require_package(framework, f"pyobjc-framework-{framework}", "Scanning")
        from CoreLocation import CLLocationManager
        from CoreWLAN import CWWiFiClient
        from Foundation import NSBundle, NSDate, NSRunLoop

        # Asking puts Python on the list in System Settings, where the user can allow it.
        self._location = CLLocationManager.alloc().init()
        self._location.startUpdatingLocation()
        self._is_an_app = NSBundle.mainBundle().bundleIdentifier() is not None
        deadline = time.monotonic() + ANSWER_S
        if self._is_an_app and self._location.authorizationStatus() == _NOT_DETERMINED:
            tell("macOS asks whether Python may use your location: allow it, or it hides the access points.")
        while (
            self._is_an_app and self._location.authorizationStatus() == _NOT_DETERMINED and time.monotonic() < deadline
        ):
            NSRunLoop.currentRunLoop().runUntilDate_(
                NSDate.dateWithTimeIntervalSinceNow_(0.2)
            )  # which delivers the answer
        client = CWWiFiClient.sharedWiFiClient()
        self._interface = client.interfaceWithName_(interface) if interface else client.interface()

    def scan(self) -> list[Reading]:
        if self._interface is None:
            raise UserError(NO_ADAPTER)
        if not self._interface.powerOn():
            raise UserError("WiFi is off: switch it on in the menu bar.")
        networks, error = self._interface.scanForNetworksWithName_error_(None, None)
        if networks is None:
            raise BusyError(f"macOS could not scan ({error.localizedDescription()}): switch WiFi off and on.")
        readings = [Reading(each.bssid(), each.rssiValue(), each.ssid() or "") for each in networks if each.bssid()]
        if len(networks) and not readings:
            allow = "allow Python in System Settings > Privacy & Security > Location Services"
            install = "only a Python that is an app can get that, so install python.org's, and cwtloc with it"
            raise UserError(
                f"macOS hides access points without location access: {allow if self._is_an_app else install}."
            )
        return readings
