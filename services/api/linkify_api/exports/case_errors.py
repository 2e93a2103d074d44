"""An error as CASE's `imsx_StatusInfo`."""

from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse

PREFIX = "/ims/case/"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    kind: {
        "description": "An `imsx_StatusInfo`.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
    for kind in ("4XX", "5XX")
}
_MINOR = {
    400: "invalid_selection_field",
    401: "unauthorised_request",
    403: "forbidden",
    404: "unknownobject",
    405: "forbidden",
    429: "server_busy",
    503: "server_busy",
}
_SPELT_IN_1_0 = {"unauthorised_request": "unauthorisedrequest", "invalid_uuid": "invaliduuid"}


def status_info(path: str, problem: dict[str, Any], headers: dict[str, str]) -> Response:
    status = 400 if problem["status"] in (413, 422) else problem["status"]
    minor = _MINOR.get(status, "internal_server_error")
    if problem["type"].endswith(":invalid-uuid"):
        minor = "invalid_uuid"
    if path.startswith(f"{PREFIX}v1p0/"):
        minor = _SPELT_IN_1_0.get(minor, minor)
    field = {"imsx_codeMinorFieldName": "TargetEndSystem", "imsx_codeMinorFieldValue": minor}
    body = {
        "imsx_codeMajor": "failure",
        "imsx_severity": "error",
        "imsx_description": problem["detail"],
        "imsx_codeMinor": {"imsx_codeMinorField": [field]},
    }
    return JSONResponse(body, status, headers)
