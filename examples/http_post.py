"""Publish over HTTP with the standard library, waiting whenever the intake is full.

python examples/http_post.py 'http://127.0.0.1:PORT/#token=TOKEN'    # the link that `rts up` prints
"""

import json
import sys
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

address, token = sys.argv[1].split("#token=")
posts = [
    {"maintext": "A warm, funny and clever book.", "link": "https://blog.example/book", "channel": "http"},
    {"maintext": "The update is slow and buggy.", "date_publish": "2026-03-01", "channel": "http"},
]
headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

while True:
    try:
        with urlopen(Request(f"{address}v1/documents", json.dumps(posts).encode(), headers)) as reply:
            print(reply.read().decode())
        break
    except HTTPError as error:
        if error.code not in (429, 503):
            sys.exit(error.read().decode())
        time.sleep(int(error.headers["Retry-After"]))
