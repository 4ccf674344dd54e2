"""What is left of an object after its deepest parts were cut off."""

import msgspec

from reporter.documents.nesting import CUT_JSON
from reporter.rules.allowed import TooDeep
from reporter.rules.decoder import Item


def stand_in_if_cut(json: bytes) -> Item:
    if CUT_JSON not in json:
        return json
    try:
        return msgspec.json.decode(json, type=TooDeep)
    except ValueError:
        # Its metadata is malformed as well, which makes it unknown anyway.
        return json
