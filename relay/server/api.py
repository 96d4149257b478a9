"""The relay's HTTPS API: enrolment, and a device's DNS challenge."""

import logging
import time
from datetime import timedelta

from asgiref.sync import sync_to_async
from django.db import DatabaseError
from django.utils import timezone

from flowstate_site.lib.rates import RateLimit
from flowstate_site.lib.refusal import Refusal
from relay.models import Device
from relay.server import registry
from relay.server.exchange import Answer, Request
from relay.server.registry import Caps, Enrolled, Waiting
from relay.server.zone import Zone
from relay.transport import protocol
from relay.transport.protocol import Message

logger = logging.getLogger(__name__)

ENROLMENTS_A_MINUTE, VALUES_AN_HOUR = 10, 20
LEFTOVER = timedelta(hours=1)


class Api:
    def __init__(self, zone: Zone, caps: Caps) -> None:
        self._zone, self._caps = zone, caps
        self._enrolments = RateLimit(ENROLMENTS_A_MINUTE)
        self._changes = {action: RateLimit(VALUES_AN_HOUR, seconds=3600) for action in ("set", "clear")}

    async def answer(self, request: Request | None, network: str) -> Answer:
        if request is None:
            return Answer.error(400, "bad_request")
        if request.target not in (b"/api/enroll", b"/api/dns-challenge"):
            return Answer.error(404, "not_found")
        if request.method != b"POST":
            return Answer.error(405, "method_not_allowed")
        if request.body is None:
            return Answer.error(400, "bad_request")
        try:
            if request.target == b"/api/enroll":
                return await self._enrol(request.body, network)
            return await self._challenge(request.body, request.token)
        except Refusal as refusal:
            logger.error("%s", refusal)
            return Answer.error(502, "dns_failed")
        except DatabaseError:
            logger.exception("The database refused.")
            return Answer.error(503, "busy")

    async def clear_leftovers(self) -> None:
        async for device in Device.objects.filter(challenged_at__lt=timezone.now() - LEFTOVER):
            try:
                await self._clear(device)
            except Refusal as refusal:
                logger.warning("%s", refusal.message)

    async def _enrol(self, body: Message, network: str) -> Answer:
        if wait := self._enrolments.wait(network):
            return Answer.error(429, "rate_limited", wait)
        if body.get("protocol", protocol.VERSION) != protocol.VERSION:
            return Answer.error(400, "upgrade_required")
        code = protocol.text_field(body, "code", protocol.INVITE_CODE)
        result = await sync_to_async(registry.enrol)(code, str(body.get("agent", "")), self._caps)
        if isinstance(result, Enrolled):
            logger.info("Enrolled %s.", result.handle)
            hostname = f"{result.handle}.{self._zone.domain}"
            return Answer(200, {"handle": result.handle, "device_token": result.token, "hostname": hostname})
        self._enrolments.count(network)
        return _waitlisted(result) if result else Answer.error(400, "invalid_code")

    async def _challenge(self, body: Message, token: str) -> Answer:
        device = await sync_to_async(registry.holder_of)(token)
        if device is None:
            return Answer.error(401, "unauthorized")
        action = body.get("action")
        value = protocol.text_field(body, "value", protocol.ACME_DNS_VALUE)
        if body.get("name") != self._name_of(device):
            return Answer.error(403, "not_your_name")
        if action != "clear" and not (action == "set" and value):
            return Answer.error(400, "bad_value")
        if action == "clear" and not device.challenged_at:
            return Answer(200, {"ok": True})
        if wait := self._changes[action].wait(device.handle):
            return Answer.error(429, "rate_limited", wait)
        self._changes[action].count(device.handle)
        if action == "set":
            # Note the time first, so that a value whose publishing is cut off is cleared all the same.
            await Device.objects.filter(pk=device.pk).aupdate(challenged_at=timezone.now())
            await self._zone.publish(self._name_of(device), value)
        else:
            await self._clear(device)
        return Answer(200, {"ok": True})

    async def _clear(self, device: Device) -> None:
        await self._zone.clear(self._name_of(device))
        await Device.objects.filter(pk=device.pk, challenged_at=device.challenged_at).aupdate(challenged_at=None)

    def _name_of(self, device: Device) -> str:
        return protocol.challenge_name(f"{device.handle}.{self._zone.domain}")


def _waitlisted(waiting: Waiting) -> Answer:
    retry_at = int(waiting.retry_at.timestamp())
    message = f"The relay is full for now. You are number {waiting.position} in line, and your code stays valid."
    body = {"error": "waitlisted", "reason": waiting.reason, "retry_after": retry_at, "position": waiting.position}
    return Answer(429, {**body, "message": message}, max(retry_at - int(time.time()), 1))
