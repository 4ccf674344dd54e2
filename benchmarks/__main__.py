import os
import platform
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from sys import executable

import click

from benchmarks import estate
from benchmarks.installation import REPORTER, Installation, succeed
from benchmarks.process import measure, median
from benchmarks.replay import Replay
from tests.support.control_plane import ControlPlane
from tests.support.receiver import PagerDuty, Receiver, SlackApi, SlackWebhook
from tests.support.reporter_account import STATE_URL, ReporterAccount
from tests.support.tools import ROOT, program

BARE, RUN, TABLE = "A bare list", "A quiet `run`", "`kubectl get -A`"


class Bench:
    def __init__(self, stack, size, rounds):
        self.stack, self.size, self.rounds = stack, size, rounds
        self.plane = stack.enter_context(ControlPlane(self.new_folder()))
        self.plane.install_crds()
        self.account = ReporterAccount(self.plane)
        self.account.grant("deep")
        self.objects, self.sources = list(estate.watched(size)), estate.sources()
        self.receivers = [one() for one in (Receiver, SlackWebhook, SlackApi, PagerDuty)]
        self.hook, self.slack, self.bot, self.pager = map(stack.enter_context, self.receivers)

    def new_folder(self):
        return Path(self.stack.enter_context(tempfile.TemporaryDirectory()))

    def replay(self, objects, copies=1):
        return self.stack.enter_context(Replay(self.plane, [*objects, *self.sources], copies))

    def install(self, replay=None, **config):
        folder, server = self.new_folder(), replay and replay.origin
        kubeconfig = self.plane.write_kubeconfig(folder.name, self.account.token, server=server)
        sinks = [
            {"type": "webhook", "url": self.hook.url},
            {"type": "slack", "url": self.slack.url},
        ]
        return Installation(folder, kubeconfig, **{"sinks": sinks} | config)

    def measure(self, command):
        return measure(command, self.plane.servers.values())

    def quiet(self, commands, rounds=None):
        """Commands take turns, so that a slow minute on the machine falls on every one."""
        sent = [len(one.requests) for one in self.receivers]
        runs = [
            {name: self.measure(one) for name, one in commands.items()}
            for _ in range(rounds or self.rounds)
        ]
        assert [len(one.requests) for one in self.receivers] == sent, "a run was not quiet"
        return {name: median(run[name] for run in runs) for name in commands}


def table(heading, rows):
    print(f"| {' | '.join(heading)} |\n|---|{'--:|' * (len(heading) - 1)}")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", end="\n\n", flush=True)


def client_figures(cost):
    return f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.memory:.0f}"


def against_the_floor(bench):
    plane = bench.plane
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(plane.create, bench.sources + bench.objects))
    # The floor and kubectl list whatever a default run is seen to list.
    spy = bench.replay(bench.objects[:5])
    bench.install(spy).call("run")
    paths = spy.listed_paths()
    token = plane.folder / "token"
    token.write_text(bench.account.token)
    bare = [executable, "-S", ROOT / "benchmarks/bare_list.py", plane.port, plane.ca_file, token]
    kinds = ",".join(f"{path.split('/')[4]}.{path.split('/')[2]}" for path in paths)
    kubectl = [program("kubectl"), f"--kubeconfig={bench.account.kubeconfig}"]
    kubectl += [f"--cache-dir={plane.folder / 'cache'}", "get", kinds, "-A"]

    bench.account.empty_state()
    default, deep = bench.install(state=STATE_URL), bench.install(deep=True)
    counts = default.call("run", "-o", "json").json()["counts"]
    deep.call("run")
    commands = {BARE: [*bare, *paths], RUN: default.command("run"), TABLE: kubectl}
    costs = bench.quiet(commands | {"A quiet `run --deep`": deep.command("run")})

    found = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
    print(f"A default run lists {len(paths)} kinds, and finds {found}.\n")
    table(
        ["Process", "Wall, s", "CPU, s", "Peak, MiB", "Server CPU, s"],
        [(name, *client_figures(one), f"{one.server_cpu:.2f}") for name, one in costs.items()],
    )
    run = costs[RUN]
    targets = [
        ("Wall time, of a bare list", 1.25, run.wall / costs[BARE].wall),
        ("Server CPU, of a bare list", 1.1, run.server_cpu / costs[BARE].server_cpu),
        (f"Client CPU, of {TABLE}", 0.6, run.cpu / costs[TABLE].cpu),
        ("Peak memory, MiB", 96, run.memory),
    ]
    table(
        ["A quiet default run", "At most", "Measured", "Target"],
        [
            (name, str(most), f"{measured:.3g}", "met" if measured <= most else "**missed**")
            for name, most, measured in targets
        ],
    )


def channels_silences_and_incidents(bench):
    many = bench.size // 10
    count = many // estate.INCIDENT_SIZE
    ten = bench.replay(estate.troubled(bench.objects, 10))
    # Slack takes four messages a second, so announcing to every channel would take minutes.
    teams = {"type": "slack", "api_url": bench.bot.url, "token": bench.bot.TOKEN}
    teams |= {"channel": "#platform", "channels": ["team-*"], "first_run": "silent"}
    pager = {"type": "pagerduty", "url": bench.pager.url, "routing_key": bench.pager.ROUTING_KEY}
    sinks = [{"type": "webhook", "url": bench.hook.url, "remind_every": "24h"}, teams, pager]

    replays = [ten, bench.replay(estate.troubled(bench.objects, many)), ten, ten]
    installations = [bench.install(replay, sinks=sinks) for replay in replays]
    for one in installations:
        one.call("run")
    *_, silenced, acknowledged = installations
    for n in range(count):
        silenced.call("silence", f"*/incident-{n}-*", "--for", "4h")
        acknowledged.call("ack", f"*/incident-{n}-*", "--for", "4h")

    # Shows that the reporter itself takes them for that many incidents.
    eager = bench.install(ten, sinks=[pager | {"first_run": "announce"}])
    pages = len(eager.call("run", "--dry-run", "-o", "json").json()["previews"])
    print(f"With {many:,} objects failing, a new pager would get {pages:,} pages.\n")

    names = ["10 Slack channels", f"{many:,} Slack channels"]
    names += [f"{count} silences", f"{count} acknowledged incidents"]
    commands = [one.command("run") for one in installations]
    costs = bench.quiet(dict(zip(names, commands, strict=True)))
    table(
        ["A quiet run with", "Wall, s", "CPU, s", "Peak, MiB", "CPU, of the first row"],
        [
            (name, *client_figures(one), f"{one.cpu / costs[names[0]].cpu:.2f}")
            for name, one in costs.items()
        ],
    )


def failures_of_many_ages(bench):
    sinks = [{"type": "slack", "url": bench.slack.url}]
    spreads = {"one hour": 3600, "180 days": 180 * estate.DAY}
    commands = {}
    for words, seconds in spreads.items():
        replay = bench.replay(estate.failing_since(bench.objects, seconds))
        one = bench.install(replay, sinks=sinks)
        one.call("run")
        commands[f"{bench.size // 2:,} failures that began within {words}"] = one.command("run")
    costs = bench.quiet(commands)
    first = next(iter(costs.values()))
    table(
        ["A quiet run with", "Wall, s", "CPU, s", "Peak, MiB", "CPU, of the first row"],
        [(name, *client_figures(one), f"{one.cpu / first.cpu:.2f}") for name, one in costs.items()],
    )


def extremes(bench):
    once, tenfold = (bench.install(bench.replay(bench.objects, copies)) for copies in (1, 10))
    commands = {}
    for one, size in (once, bench.size), (tenfold, bench.size * 10):
        one.call("run")
        commands[f"A quiet run over {size:,} objects"] = one.command("run")
    costs = bench.quiet(commands, rounds=1)

    storm = bench.install(bench.replay(estate.paused(bench.objects)), state=STATE_URL)
    bench.account.empty_state()
    bench.hook.take()
    cost = bench.measure(storm.command("run", minute=0))
    costs[f"Every object blocks: {len(bench.hook.take()):,} webhook events, and Slack"] = cost
    costs |= bench.quiet({"The run after that": storm.command("run")}, rounds=1)

    clusters, states = bench.size // 50, bench.new_folder()
    for n in range(clusters):
        copy = shutil.copy(once.state, states / f"c{n}")
        succeed("state", "rename", f"c{n}", "--state", copy, "--cluster-name", "prod-eu")
    fleet = [REPORTER, "fleet", "--state", states, "--now", estate.timestamp(5), "-o", "text"]
    costs |= bench.quiet({f"`fleet` over {clusters} such clusters": fleet}, rounds=1)
    table(
        ["Process", "Wall, s", "CPU, s", "Peak, MiB"],
        [(name, *client_figures(one)) for name, one in costs.items()],
    )


def version(name):
    return (
        subprocess.check_output([program(name), "--version"], text=True).splitlines()[0].split()[-1]
    )


@click.command()
@click.option("--size", default=10_000, type=click.IntRange(100), help="Objects in the estate.")
@click.option("--rounds", default=15, type=click.IntRange(1), help="Figures are medians of these.")
def main(size, rounds):
    print(
        f"{size:,} objects, medians of {rounds}, on {os.cpu_count()} cores ({platform.machine()}) "
        f"with Python {platform.python_version()}, kube-apiserver {version('kube-apiserver')} "
        f"and etcd {version('etcd')}."
    )
    # The image and the Lambda have bytecode for all that they import. A checkout may have none.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with ExitStack() as stack:
        bench = Bench(stack, size, rounds)
        against_the_floor(bench)
        channels_silences_and_incidents(bench)
        failures_of_many_ages(bench)
        extremes(bench)


main()
