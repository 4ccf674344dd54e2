"""Client-side apply stores the whole manifest in an annotation, and annotations have a limit."""

import json

from reporter.diff.objects import LAST_APPLIED
from reporter.diff.paths import Object, mapping_at

ANNOTATION_LIMIT_BYTES = 262_144


def size_warning(manifest: Object) -> str | None:
    copy = json.dumps(manifest, separators=(",", ":"), ensure_ascii=False)
    # Go writes each of <, > and & as a six-byte escape.
    size = len(copy.encode(errors="replace")) + 5 * sum(map(copy.count, "<>&"))
    annotations = mapping_at(manifest, "metadata", "annotations")
    size += sum(len(f"{key}{text}".encode(errors="replace")) for key, text in annotations.items())
    size += len(LAST_APPLIED) + len("\n" if annotations else '"annotations":{},\n')
    if size <= ANNOTATION_LIMIT_BYTES:
        return None
    return (
        f"client-side apply needs {size:,} bytes of annotations, over the limit of "
        f"{ANNOTATION_LIMIT_BYTES:,}; use server-side apply (ServerSideApply=true). The switch "
        "causes one large resync and surfaces ownership conflicts"
    )
