from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, BackgroundTasks, Path, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import ValidationError

from linkify.errors import InputError
from linkify.schemas.base import Page
from linkify.schemas.explain import explain
from linkify.schemas.jobs import Job, JobLease, JobOutcome, JobProgress, NewJob, Retraining, WaitingJobs
from linkify.schemas.uploads import ImportOptions
from linkify_api import periodic
from linkify_api.auth import audit_log, idempotency
from linkify_api.auth.permissions import Reader, Worker, Writer
from linkify_api.http.bodies import file_body, spooled
from linkify_api.http.context import Db, PathId
from linkify_api.jobs import files, import_files, leases, retraining, service
from linkify_api.jobs.kinds import KINDS
from linkify_api.problems import ConflictError, ForbiddenError, NotFoundError

router = APIRouter(prefix="/jobs", tags=["jobs"])
Token = Annotated[str, Path(pattern=r"^\w{1,64}$")]


def _start_soon(request: Request, after: BackgroundTasks) -> None:
    """Spares a job that the API runs the wait for the runner's next look."""
    after.add_task(periodic.briefly, request.app.state.job_runner.start_due)


@router.get("")
async def list_jobs(db: Db, caller: Reader, wanted: Annotated[service.JobFilter, Query()]) -> Page[Job]:
    """The caller's jobs, the newest first. An admin sees everyone's."""
    return await db.read(service.listing, caller, wanted)


@router.post("", status_code=202)
async def start_job(db: Db, caller: Reader, new: NewJob, request: Request, after: BackgroundTasks) -> Job:
    """The API runs `export-tags`, `export-vocabulary` and `export-resources`, which a read-only key may start. Any
    other kind, such as `tag`, goes to a worker, which checks its parameters."""
    kind = KINDS.get(new.kind)
    writes = not (kind and kind.reads_only)
    if writes and caller.read_only:
        raise ForbiddenError("The API key is read-only.")
    await idempotency.claim(request)
    if writes:
        await audit_log.note(request, caller)
    if new.kind == "import":
        raise InputError("an import needs its file; post that to /jobs/imports")
    if kind:
        try:
            kind.parameters.model_validate(new.parameters)
        except ValidationError as error:
            raise InputError(explain(error.errors())) from None
        _start_soon(request, after)
    return await db.write(service.create, caller, new, in_api=bool(kind))


@router.post("/imports", status_code=202, openapi_extra=file_body("key,label\nfractions,Fractions\n"))
async def start_import(
    db: Db,
    caller: Writer,
    options: Annotated[ImportOptions, Query()],
    request: Request,
    after: BackgroundTasks,
) -> Job:
    """Store the file in the body, and import it as `POST /imports` does. The job's result is the receipt."""
    await db.read(service.check_may_start, caller)
    async with spooled(request) as file:
        kept, parameters = await anyio.to_thread.run_sync(import_files.to_store, file, options)
        name = await anyio.to_thread.run_sync(files.store, db, kept)
    _start_soon(request, after)
    new = NewJob(kind="import", parameters=parameters.model_dump(mode="json", exclude_defaults=True))
    return await db.write(service.create, caller, new, in_api=True, file=name)


@router.put("/retraining", status_code=204)
async def set_retraining(db: Db, caller: Writer, wanted: Retraining) -> None:
    """Have a `tag` job started with these parameters whenever people have reviewed in the vocabulary and then paused.
    The jobs run as the caller, for as long as this key works. With no taggers, none is started any more."""
    await db.write_alone(retraining.put, caller, wanted)


@router.get("/waiting")
async def list_waiting_jobs(db: Db, caller: Worker) -> WaitingJobs:
    """The jobs that a worker can lease now."""
    return WaitingJobs(ids=await db.read(service.due_ids, in_api=False))


@router.get("/{id}")
async def get_job(db: Db, caller: Reader, id: PathId) -> Job:
    return await db.read(service.get, caller, id)


@router.get("/{id}/file", response_class=StreamingResponse, responses={200: {"content": {"*/*": {}}}})
async def get_job_file(db: Db, caller: Reader, id: PathId) -> StreamingResponse:
    """What a finished export wrote."""
    job = await db.read(service.own_row, caller, id)
    if job["state"] != "done" or not job["file"]:
        raise NotFoundError(f"Job {id} has written no file, or its file is no longer kept.")
    headers = {"Content-Length": str(job["result"]["bytes"]), "Content-Disposition": "attachment"}
    return StreamingResponse(files.chunks(db, job["file"]), 200, headers, job["result"]["media_type"])


@router.post("/{id}/cancel")
async def cancel_job(db: Db, caller: Writer, id: PathId) -> Job:
    """From this moment the job can change nothing more."""
    return await db.write(service.cancel, caller, id)


@router.post("/{id}/retry")
async def retry_job(db: Db, caller: Writer, id: PathId) -> Job:
    """Queue a failed or cancelled job again."""
    return await db.write(service.retry, caller, id)


@router.post("/{id}/leases", status_code=201)
async def take_job_lease(db: Db, caller: Worker, id: PathId) -> JobLease:
    if (lease := await db.write(leases.take_for_worker, id)) is None:
        raise ConflictError("The job has ended, or another process has it.", "leased")
    return lease


@router.put("/{id}/leases/{token}", status_code=204)
async def renew_job_lease(db: Db, caller: Worker, id: PathId, token: Token, said: JobProgress) -> None:
    await db.write(leases.renew, id, token, said.progress)


@router.post("/{id}/leases/{token}/release", status_code=204)
async def release_job_lease(db: Db, caller: Worker, id: PathId, token: Token, outcome: JobOutcome) -> None:
    await db.write(leases.release, id, token, outcome)
