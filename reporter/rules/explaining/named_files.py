"""The file that a render error names. Nothing else of the message is given back."""

import re

from reporter.rules.explaining.diagnoses import MAX_CHARS
from reporter.rules.findings import File

_PATH = r"(?P<path>[^\s:\"'()]{1,200})"
_YAML_LINE = r"(?:[\w :]{0,80}?yaml: line (?P<line>[0-9]{1,6}):)?"
_TEMPLATE_LINE = r":(?P<line>[0-9]{1,6})\b"
# The folder into which kustomize-controller unpacks the repository.
_UNPACKED = r"\S{0,200}?/kustomization-[0-9]+"

# Each names a file that the tool has read. A file that is missing is only someone's text.
_WORDINGS = (
    # Argo CD, for a directory of manifests
    rf'Failed to (?:unmarshal|evaluate jsonnet) "{_PATH}":{_YAML_LINE}',
    # kustomize-controller
    rf"failed to decode Kubernetes YAML from {_UNPACKED}/{_PATH}:{_YAML_LINE}",
    # Kustomize
    rf"accumulating resources from '{_PATH}': (?=MalformedYAMLError){_YAML_LINE}",
    # Helm
    rf"(?:execution|parse) error at \({_PATH}{_TEMPLATE_LINE}",
    rf"template: {_PATH}{_TEMPLATE_LINE}",
    # The line in this error is one of the rendered text, and not of the file.
    rf"YAML parse error on {_PATH}:",
)
# No folder has a dot inside its name, which rules out `..` and a host's name.
_PLAIN_PATH = r"(?:\.?\w[-\w]*/)*\w[-\w.]*\.(?:ya?ml|json|jsonnet|libsonnet|tpl|txt)"


def named_file(message: str) -> File | None:
    """Only the first file that the message names, since a template's own words may follow it."""
    matches = filter(None, (re.search(one, message[:MAX_CHARS]) for one in _WORDINGS))
    first = min(matches, key=re.Match.start, default=None)
    if first is None or not re.fullmatch(_PLAIN_PATH, first["path"], re.ASCII):
        return None
    line = first.groupdict().get("line")
    return File(first["path"], int(line) if line else None)
