"""Decides whether the live objects at hand are those of the cluster that an app deploys to."""

from reporter.diff.comparing.scalars import decoded_text
from reporter.diff.objects import Ref
from reporter.diff.paths import text_at
from reporter.diff.reading.api_reader import Cluster, Refused
from reporter.diff.reading.applications import IN_CLUSTER, Application, Destination, address
from reporter.diff.reading.lookup import Lookup
from reporter.plain import is_plain_name


def mark_remote_apps(apps: list[Application], lookup: Lookup) -> None:
    """Give each app that deploys elsewhere the `--context` that it needs."""
    cluster = lookup.cluster
    # A context or an export that the user chose can stand for one destination only.
    is_one = len({app.destination for app in apps}) == 1
    was_chosen = is_one and (cluster is None or cluster.was_chosen)
    urls = cluster.target.servers if cluster else {}
    servers = {name: address(url) for name, url in urls.items()}
    homes = {app.argo_namespace for app in apps if not app.destination.server}
    # Failing its Secret, go by the contexts: `argocd cluster add` names a cluster after one.
    by_name = servers | (_registered_servers(cluster, homes) if cluster else {})
    for app in apps:
        server = app.destination.server or by_name.get(app.destination.name)
        contexts = [name for name in servers if servers[name] == server]
        if server == IN_CLUSTER:
            is_hub = _is_hub(app, lookup)
            is_here = is_one if is_hub is None else is_hub
        elif cluster and contexts:
            is_here = cluster.target.context in contexts
        else:
            is_here = was_chosen and not _is_hub(app, lookup)
        if not is_here:
            app.needed_context = _advice(app.destination.name, contexts)


def _is_hub(app: Application, lookup: Lookup) -> bool | None:
    """Whether the objects come from the cluster that holds the Application, if that can be told."""
    if not app.is_from_file:
        return True
    try:
        stored = next(iter(lookup.find(app.ref)), None) if app.ref.namespace else None
    except Refused:
        return None
    if stored:
        return Destination.of(stored) == app.destination
    # One that was never applied is in no cluster.
    return False if lookup.cluster and app.was_applied else None


def _registered_servers(cluster: Cluster, namespaces: set[str]) -> dict[str, str]:
    """Argo CD keeps the address of each named cluster in a Secret."""
    selector = "argocd.argoproj.io/secret-type=cluster"
    servers = {}
    for namespace in namespaces:
        try:
            secrets = list(cluster.each(Ref("v1", "Secret", namespace, ""), labelSelector=selector))
        except Refused:
            continue
        for secret in secrets:
            name, server = (decoded_text(text_at(secret, "data", k)) for k in ("name", "server"))
            servers[name] = address(server)
    return servers


def _advice(name: str, contexts: list[str]) -> str:
    # The name of a context or a cluster can be its URL, or hold an account id.
    if context := next(filter(is_plain_name, contexts), None):
        return f"--context {context}"
    cluster = f"the cluster '{name}'" if is_plain_name(name) else "its spec.destination"
    return f"the --context of {cluster}"
