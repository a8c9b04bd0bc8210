"""A read-only web server in a thread of its own. Browsers ask for the state, so a slow one holds nothing up."""

import asyncio
import ipaddress
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiohttp import web

from deepaoa_ros.errors import InputError
from deepaoa_ros.web.board import Board

STATIC = Path(__file__).with_name("static")
HEADERS = {"Cache-Control": "no-cache", "Content-Security-Policy": "default-src 'self'; img-src data:"}


class Server:
    """Whoever changes `board` holds `lock`."""

    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        if not port.isdecimal() or int(port) > 65_535:
            raise InputError(f"page must be PORT or HOST:PORT, like 8081, not {address!r}.")
        self.board, self.lock, self.asked_at = Board(), threading.Lock(), -1e9
        application = web.Application(middlewares=[self._guard])
        application.add_routes([web.get("/", self._index), web.get("/state.json", self._state)])
        application.add_routes([web.get("/{station:(.*/)?}doa.xml", self._doa), web.static("/static", STATIC)])
        self._loop, self._runner = asyncio.new_event_loop(), web.AppRunner(application, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        try:
            self._loop.run_until_complete(web.TCPSite(self._runner, host or "127.0.0.1", int(port)).start())
        except OSError as error:
            raise InputError(f"The page can't be served on {address} ({error.strerror}): choose another.") from None
        bound, number = self._runner.addresses[0][:2]
        self._is_private, self.url = ipaddress.ip_address(bound).is_loopback, f"http://{host or bound}:{number}/"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        # Otherwise any web site could read the station's position, by pointing a name of its own at this machine.
        if self._is_private and request.url.host not in ("localhost", "::1", self._runner.addresses[0][0]):
            raise web.HTTPForbidden(text="Open this page as localhost or 127.0.0.1.")
        response = await handler(request)
        response.headers.update(HEADERS)
        return response

    async def _index(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def _state(self, _: web.Request) -> web.Response:
        with self.lock:
            self.asked_at, state = time.monotonic(), self.board.as_json()
        return web.json_response(state)

    async def _doa(self, request: web.Request) -> web.Response:
        station = request.match_info["station"].strip("/")
        with self.lock:
            content = self.board.as_doa_xml(f"/{station}" if station else None)
        return web.Response(body=content, content_type="text/xml")
