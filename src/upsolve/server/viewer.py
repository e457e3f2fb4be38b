"""The viewer's routes. Each page is a function in `pages`, and a template of the same name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from fastapi import APIRouter, Request, Response

from upsolve.cache import digest
from upsolve.calibration.paired import paired_test
from upsolve.db.connection import Database
from upsolve.errors import NotFound, UpsolveError
from upsolve.garbage import without_garbage_collection
from upsolve.reports.document import report_of
from upsolve.server.pages import compare, critics, queue, runs, search, solves, studies, study_solves
from upsolve.server.pages.query import Query
from upsolve.server.pages.queue import JobChoices
from upsolve.server.rendering.templating import FOLDER, page, templates
from upsolve.server.report_page import as_html
from upsolve.server.responses import status_for
from upsolve.trace.browsing import PAGE, PageValues
from upsolve.trace.jobs import jobs_needing_a_person
from upsolve.trace.runs import find_run

_STATIC = {path.name: path.read_bytes() for path in sorted((FOLDER / "static").iterdir())}
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# This goes in the static files' addresses, so that a browser may cache them.
_VERSION = digest(*_STATIC.values())[:8]
_LARGEST_KEY = 10**12
_PAGES: dict[str, Callable[..., PageValues]] = {
    "/": runs.runs,
    "/runs/{key:int}": runs.run,
    "/solves/{key:int}": solves.solve,
    "/calls/{key:int}": solves.call,
    "/studies": studies.studies,
    "/studies/{key:int}": studies.study,
    "/studies/{key:int}/solves": study_solves.study_solves,
    "/critics": critics.critics,
    "/diagnoses": critics.diagnoses,
    "/compare": compare.compare,
    "/search": search.search,
    "/queue": queue.queue,
    "/attention": queue.attention,
}


@dataclass(frozen=True)
class Viewer:
    db: Database
    # What a new job may name. None where the pages only read.
    job_choices: Callable[[], JobChoices] | None = None

    def routes(self) -> APIRouter:
        router = APIRouter(include_in_schema=False)
        for path, make in _PAGES.items():
            router.get(path)(self._route_to(make))
        router.get("/runs/{key:int}/report")(self._report)
        router.get("/static/{name}")(self._static)
        return router

    def warm_up(self) -> None:
        """Load the templates and scipy, so that the first visit to each page does not wait for them."""
        for name in templates.list_templates(["html"]):
            templates.get_template(name)
        paired_test(np.ones(1), np.ones(1))

    def error_page(self, request: Request, status: int, message: str) -> Response:
        return self._rendered("error", _query_of(request), {"message": message}, status)

    def _route_to(self, make: Callable[..., PageValues]) -> Callable[[Request], Response]:
        def route(request: Request) -> Response:
            query = _query_of(request)
            try:
                if request.path_params.get("key", 0) > _LARGEST_KEY:
                    raise NotFound("There is no such page.")
                # The collector would walk every row that is loaded, again and again, and free nothing.
                with self.db.snapshot(), without_garbage_collection():
                    values = make(self.db, query, **request.path_params)
            except UpsolveError as error:
                return self.error_page(request, status_for(error), str(error))
            return self._rendered(make.__name__, query, values)

        return route

    def _rendered(self, name: str, query: Query, values: PageValues, status: int = 200) -> Response:
        common = {
            "query": query,
            "trace": self.db.path,
            "version": _VERSION,
            "section": name,
            "per_page": PAGE,
            "job_choices": self.job_choices,
            "needing_a_person": [] if status == 503 else jobs_needing_a_person(self.db),
        }
        return Response(page(name, **common | values).encode(errors="replace"), status, media_type="text/html")

    def _report(self, request: Request, key: int) -> Response:
        try:
            html = as_html(report_of(self.db, find_run(self.db, key)))
        except UpsolveError as error:
            return self.error_page(request, status_for(error), str(error))
        policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}
        return Response(html.encode(errors="replace"), headers=policy, media_type="text/html")

    def _static(self, request: Request, name: str) -> Response:
        if name not in _STATIC:
            return self.error_page(request, 404, "There is no such page.")
        kept = {"Cache-Control": "max-age=86400"}
        return Response(_STATIC[name], headers=kept, media_type=_TYPES[name.rpartition(".")[2]])


def _query_of(request: Request) -> Query:
    return Query(request.scope["path"], dict(request.query_params))
