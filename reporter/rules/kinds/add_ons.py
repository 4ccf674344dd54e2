"""Flux's optional controllers. Their kinds are watched by default, and judged as declared ones."""

from reporter.rules.context import Context
from reporter.rules.findings import NO_LINKS, Links, key_of
from reporter.rules.kinds.declarations import Declaration
from reporter.rules.kinds.declared import Declared
from reporter.rules.kinds.flux import Reference

GENERATORS = "source.extensions.fluxcd.io"
IMAGES = "image.toolkit.fluxcd.io"
OPERATOR = "fluxcd.controlplane.io"

ARTIFACT_GENERATOR = Declaration(
    GENERATORS,
    "ArtifactGenerator",
    plural="artifactgenerators",
    paused=(f"{GENERATORS}/reconcile=disabled",),
    revision="observedSourcesDigest",
    command="flux get artifacts generators {name}{in_namespace}",
)


def _of_images(kind: str, plural: str, word: str, revision: str | None = None) -> Declaration:
    command = f"flux get images {word} {{name}}{{in_namespace}}"
    return Declaration(
        IMAGES, kind, plural=plural, paused=("spec.suspend",), revision=revision, command=command
    )


# The first two have no revision but an image's tag, which can be any text.
IMAGE_REPOSITORY = _of_images("ImageRepository", "imagerepositories", "repository")
IMAGE_POLICY = _of_images("ImagePolicy", "imagepolicies", "policy")
IMAGE_UPDATE_AUTOMATION = _of_images(
    "ImageUpdateAutomation", "imageupdateautomations", "update", "observedSourceRevision"
)


def _of_operator(kind: str, plural: str, revision: str) -> Declaration:
    paused = (f"{OPERATOR}/reconcile=disabled",)
    return Declaration(OPERATOR, kind, plural=plural, paused=paused, revision=revision)


FLUX_INSTANCE = _of_operator("FluxInstance", "fluxinstances", "lastAttemptedRevision")
RESOURCE_SET = _of_operator("ResourceSet", "resourcesets", "lastAppliedRevision")
INPUT_PROVIDER = _of_operator(
    "ResourceSetInputProvider", "resourcesetinputproviders", "lastExportedRevision"
)


def policy_links(policy: Declared, context: Context) -> Links:
    """A policy has no tags to choose from until its repository has been scanned."""
    repository = context.read_if_deep(policy.spec, Reference, None, at="imageRepositoryRef")
    if repository is None:
        return NO_LINKS
    namespace = repository.namespace or policy.metadata.namespace
    return Links(sources=(key_of(IMAGE_REPOSITORY.kind, namespace, repository.name),))
