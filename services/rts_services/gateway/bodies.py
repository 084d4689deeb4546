"""Reading a request's body, up to a limit."""

from fastapi import HTTPException, Request


async def body_of(request: Request, most_bytes: int, too_large: HTTPException) -> bytes:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "the body must not be compressed; send it without Content-Encoding")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise too_large
    return bytes(body)
