"""The addresses, families, and removing data for good."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

import segno
from fastapi import APIRouter
from pydantic import BaseModel

from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live import forgetting
from cwtloc.server.live.state import Live
from cwtloc.server.settings import Refusal
from cwtloc.server.storage import families, history, purging, summary
from cwtloc.server.storage.addresses import ROLES, Addresses, Role
from cwtloc.server.storage.backups import SET_ASIDE
from cwtloc.server.surveying import removing
from cwtloc.server.surveying.learning.learner import Learner
from cwtloc.server.web.routes.bodies import OfDevice, OfFamily, Reply
from cwtloc.text import counted, listed


class Address(BaseModel):
    """`qr` is a picture of it, as a data URL."""

    role: Role
    url: str
    qr: str
    local_only: bool


class Renewal(BaseModel):
    role: Role


class Renewed(Reply):
    path: str


def _is_local(origin: str) -> bool:
    with suppress(ValueError):
        host = urlsplit(origin).hostname or "localhost"
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def routes(live: Live, learner: Learner, addresses: Addresses) -> APIRouter:
    router = APIRouter(prefix="/app", include_in_schema=False)

    def copies() -> str:
        found = [path.name for path in live.settings.folder.glob(f"{SET_ASIDE}*")]
        return f" A restore left older data in the server's folder: delete {listed(found)} too." * bool(found)

    @router.get("/addresses")
    async def every_address(origin: str = "") -> list[Address]:
        """By the name that the browser uses, which may be a proxy's, unless only this computer knows that."""
        if len(origin) > 300:
            raise Refusal("The server's name is past the limit of 300 characters.")
        origin = addresses.origin if _is_local(origin) else origin
        urls = {role: addresses.url(role, origin) for role in ROLES}
        return [
            Address(role=role, url=url, qr=segno.make_qr(url).svg_data_uri(light="white"), local_only=_is_local(origin))
            for role, url in urls.items()
        ]

    @router.post("/new-address")
    async def new_address(body: Renewal) -> Renewed:
        try:
            addresses.renew(body.role)
        except OSError as error:
            raise Refusal(f"The address stays as it was: {error.strerror}.", 507) from error
        return Renewed(
            message=f"The {body.role}'s old address no longer works.", path=urlsplit(addresses.url(body.role)).path
        )

    @router.post("/erase")
    async def erase(body: OfDevice, ask: bool = False) -> Reply:
        family = live.family(body.family)
        number, stay = family.id_of(body.device), "What it recorded for the survey stays, without its name."
        others = [
            each.name for each in live.families.values() if each is not family and clean_name(body.device) in each.ids
        ]
        stay += f" Its name is also in {listed(others)}: erase it there too." * bool(others)
        if ask:
            answers, scans = await live.storage.history.read(history.amounts, number)
            return Reply(
                message=f"Erase its name, {counted(answers, 'answer')} and {counted(scans, 'everyday scan')}. {stay}"
            )
        stay += copies()
        if not await forgetting.erase(live, family, clean_name(body.device)):
            stay += " The MQTT broker is out of reach, and keeps its last answer until the server reaches it again."
        return Reply(message=f"Its history is erased, from the disk too. {stay}")

    @router.post("/purge")
    async def purge(body: OfFamily, ask: bool = False) -> Reply:
        family = live.family(body.family)
        count = counted(await live.storage.survey.read(summary.count_deleted, family.name), "deleted scan")
        if ask:
            return Reply(message=f"Remove {count} for good. The edits and models from before then cannot come back.")
        await removing.purge(live, learner, family, await live.storage.survey.read(purging.last_deletion, family.name))
        return Reply(message=f"Removed {count}, from the disk too. The history keeps its rooms' names.{copies()}")

    @router.post("/add-family")
    async def add_family(body: OfFamily) -> Reply:
        await live.storage.survey.write(families.add, live.family(body.family, create=True).name)
        return Reply()

    @router.post("/remove-family")
    async def remove_family(body: OfFamily) -> Reply:
        await removing.remove_family(live, live.family(body.family))
        return Reply(message="The family is removed.")

    return router
