"""The floor: lists each path with gzip, and throws the reply away.

Usage: bare_list.py PORT CA_FILE TOKEN_FILE PATH...
"""

import http.client
import ssl
import sys
from pathlib import Path

port, ca_file, token_file, *paths = sys.argv[1:]
headers = {"Authorization": f"Bearer {Path(token_file).read_text()}", "Accept-Encoding": "gzip"}
context = ssl.create_default_context(cafile=ca_file)
connection = http.client.HTTPSConnection("127.0.0.1", int(port), context=context)
for path in paths:
    connection.request("GET", path, headers=headers)
    reply = connection.getresponse()
    if reply.status != 200:
        sys.exit(f"{path}: HTTP {reply.status}")
    while reply.read(1024**2):
        pass
