"""What the page can ask for. Requests name photos and sets by ids that were handed out, and never by path."""

import json
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ..errors import OptionError, SuperbracketError
from ..options import OutputOptions
from ..report.markup import TEMPLATES
from .disk import check_room
from .guard import OwnOriginOnly
from .jobs import explained
from .photos import Photo
from .sets import PageSet
from .state import describe
from .workspace import Workspace

MAX_FILE_BYTES = 6 * 10**9  # above an uncompressed float TIFF of the largest frame that is read
MAX_SETTINGS_BYTES = 10**6  # enough to leave out every photo
GONE = "That is no longer here: it was removed, or superbracket was started again"
TILE = "{level:int}/{column:int}/{row:int}"


def build_app(workspace: Workspace, port: int) -> Starlette:
    api = Api(workspace)
    set_actions: dict[str, Callable[[PageSet], None]] = {
        "run": lambda page_set: page_set.run(workspace.merging, workspace.root),
        "export": lambda page_set: page_set.export(workspace.exporting),
        "cancel": PageSet.cancel,
        "join": workspace.join,
        "remove": workspace.remove,
    }
    return Starlette(
        routes=[
            Route("/api/state", api.state),
            Route("/api/photos", api.upload, methods=["POST"]),
            Route("/api/photos/{photo}/thumbnail", api.thumbnail),
            Route(f"/api/photos/{{photo}}/{TILE}", api.photo_tile),
            Route("/api/group", api.group, methods=["POST"]),
            Route("/api/sets/{set}", api.change, methods=["PATCH"]),
            *(
                Route(f"/api/sets/{{set}}/{name}", api.doing(act), methods=["POST"])
                for name, act in set_actions.items()
            ),
            Route(f"/api/sets/{{set}}/{{result}}/{TILE}", api.result_tile),
            Route("/api/sets/{set}/download", api.download),
            Route("/theme.css", lambda _: FileResponse(TEMPLATES / "theme.css")),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[Middleware(OwnOriginOnly, port)],
        exception_handlers=dict.fromkeys((SuperbracketError, OSError, MemoryError), api.refusal),
    )


class Api:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    async def state(self, _: Request) -> Response:
        return JSONResponse(describe(self.workspace))

    async def upload(self, request: Request) -> Response:
        """The body is the file itself, which goes straight to disk."""
        name, size = request.query_params.get("name", ""), int(request.headers.get("content-length", 0))
        too_large = HTTPException(413, f"{name} is larger than the {MAX_FILE_BYTES / 1e9:g} GB that a photo may have")
        if size > MAX_FILE_BYTES:
            raise too_large
        check_room(self.workspace.root, size)
        path = self.workspace.place_for(name, request.query_params.get("folder", ""))
        try:
            with path.open("wb") as file:
                async for chunk in capped(request, MAX_FILE_BYTES, too_large):
                    file.write(chunk)
            await run_in_threadpool(self.workspace.admit, name, path)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return Response(status_code=204)

    def group(self, _: Request) -> Response:
        return JSONResponse([self.workspace.in_users_words(problem) for problem in self.workspace.group()])

    async def change(self, request: Request) -> Response:
        chunks = capped(request, MAX_SETTINGS_BYTES, HTTPException(413, "These settings are too long"))
        body = b"".join([chunk async for chunk in chunks])
        try:
            self.page_set(request).change(json.loads(body))
        except (TypeError, ValueError) as error:
            raise OptionError(f"These settings cannot be used: {error}") from error
        return Response(status_code=204)

    def doing(self, act: Callable[[PageSet], None]) -> Callable[[Request], Any]:
        async def endpoint(request: Request) -> Response:
            act(self.page_set(request))
            return Response(status_code=204)

        return endpoint

    def thumbnail(self, request: Request) -> Response:
        return Response(self.photo(request).thumbnail, media_type="image/jpeg")

    def photo_tile(self, request: Request) -> Response:
        return tile_response(request, self.photo(request).tile)

    def result_tile(self, request: Request) -> Response:
        made = self.page_set(request).finished
        if made is None or made[1].id != request.path_params["result"]:
            raise HTTPException(404, GONE)
        look: Any = request.query_params.get("look")
        try:
            options = OutputOptions(look=look, ev=float(request.query_params.get("ev", 0)))
        except ValueError as error:
            raise OptionError(f"This look cannot be shown: {error}") from error
        return tile_response(request, made[1].tile, options)

    async def download(self, request: Request) -> Response:
        if (path := self.page_set(request).download) is None:
            raise HTTPException(404, GONE)
        return FileResponse(path, filename=path.name)

    async def refusal(self, _: Request, error: Exception) -> Response:
        return PlainTextResponse(self.workspace.in_users_words(explained(error)), 400)

    def page_set(self, request: Request) -> PageSet:
        if (found := self.workspace.sets.get(request.path_params["set"])) is None:
            raise HTTPException(404, GONE)
        return found

    def photo(self, request: Request) -> Photo:
        if (found := self.workspace.photos.get(request.path_params["photo"])) is None:
            raise HTTPException(404, GONE)
        return found


def tile_response(request: Request, tile: Callable[..., bytes], *more: object) -> Response:
    place = (request.path_params[name] for name in ("level", "column", "row"))
    try:
        return Response(tile(*place, *more), media_type="image/jpeg")
    except IndexError:
        raise HTTPException(404, "That tile lies outside the picture") from None


async def capped(request: Request, limit: int, too_large: Exception) -> AsyncIterator[bytes]:
    """The body, counted as it comes, since it need not declare its length."""
    try:
        async for chunk in request.stream():
            if (limit := limit - len(chunk)) < 0:
                raise too_large
            yield chunk
    except ClientDisconnect:
        raise HTTPException(400, "The upload was broken off") from None
