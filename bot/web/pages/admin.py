"""The admins' pages, and the API's reference."""

from fastapi import APIRouter, Request, Response

from bot.web.access import LARGEST_ID, Admin, GlobalAdmin, RowId, Visiting
from bot.web.api import admin, review
from bot.web.pages.drawing import go_to, page

router = APIRouter()


@router.get("/health")
def health_page(request: Request, visit: Admin) -> Response:
    return page(request, "health", health=admin.show_health(visit))


@router.get("/models")
def models_page(request: Request, visit: Admin) -> Response:
    return page(request, "models", models=admin.list_models(visit))


@router.get("/actions")
def actions_page(request: Request, visit: Admin, before: admin.Before = LARGEST_ID) -> Response:
    return page(request, "actions", record=admin.list_actions(visit, before))


@router.get("/reference")
def reference_page(request: Request, _: Visiting) -> Response:
    return page(request, "reference", description=request.app.openapi())


@router.post("/pause")
def pause(visit: GlobalAdmin) -> Response:
    admin.pause(visit)
    return go_to("/health", "done")


@router.post("/resume")
def resume(visit: GlobalAdmin) -> Response:
    admin.resume(visit)
    return go_to("/health", "done")


@router.post("/trackers/{tracker:path}/{order}")
def steer_tracker(visit: GlobalAdmin, tracker: str, order: admin.Order) -> Response:
    admin.steer_tracker(visit, tracker, order)
    return go_to("/health", "done")


@router.post("/tickets/{ticket}/retry")
def retry(visit: Admin, ticket: RowId) -> Response:
    review.retry(visit, ticket)
    return go_to("/health", "done")


@router.post("/models/rollback")
def roll_back(visit: GlobalAdmin) -> Response:
    admin.roll_back(visit)
    return go_to("/models", "done")


@router.post("/tickets/{ticket}/feedback/{item}/retract")
def retract(visit: Admin, ticket: RowId, item: RowId) -> Response:
    review.retract(visit, ticket, item)
    return go_to("/models", "done")
