"""Writes archive.json: what release 0.2.0 leaves in the archive. Run it with that release's code.

PYTHONPATH=shared python PATH/TO/capture.py OPENSEARCH_URL
"""

import json
import sys
import time
from pathlib import Path

import msgspec

from rts import Classifier
from rts.archive import entries
from rts.archive.positions import Positions
from rts.archive.store import Archive
from rts.bus.subscriptions import Delivery
from rts.casebase.opensearch import connect

DOCUMENTS = [
    {"id": 1, "text": "The NV kettle is excellent.", "targets": ["Norvane|NV", "Quillo"]},
    {"id": 2, "text": "An awful kettle.", "title": "Kettle", "channel": "shop", "meta": {"n": [1, None]}},
    {"id": 3, "text": "Terrible toaster.", "url": "https://a.example/3", "published": "2024-03-05"},
    {"id": 4, "text": "Die Zimmer waren leider sehr schmutzig, und das Essen war kalt."},
    {"id": 5, "text": f"A lamp {entries.MARK} that is dreadful.", "profile": "paper"},
    {"id": 6, "text": "Ada, Bo and Cy are great.", "targets": ["Ada", "Bo", "Cy"]},
]

archive = Archive(client := connect(sys.argv[1]), "captured")
archive.create()
(positions := Positions(archive)).create()
client.indices.put_settings(index="captured", body={"mapping.nested_objects.limit": 2})  # Refuses the last.
results = list(Classifier().score_many(DOCUMENTS))
deliveries = [Delivery(number, time.time(), result) for number, result in enumerate(results, 1)]
deliveries.append(Delivery(7, time.time(), results[0], "#2"))
archive.keep(deliveries)
positions.record("queue", deliveries)
client.indices.refresh(index="captured-*")
stored = {"results": msgspec.to_builtins(results), "indexes": {}}
for name, index in client.indices.get(index="captured-*").items():
    hits = client.search(index=name, body={"version": True})["hits"]["hits"]
    analysis = index["settings"]["index"].get("analysis", {})
    stored["indexes"][name.removeprefix("captured")] = {
        "definition": {"mappings": index["mappings"], "settings": {"analysis": analysis}},
        "entries": [{"id": hit["_id"], "version": hit["_version"], "body": hit["_source"]} for hit in hits],
    }
client.indices.delete(index="captured-*")
Path(__file__).with_name("archive.json").write_text(json.dumps(stored) + "\n")
