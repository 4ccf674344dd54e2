import compileall
import os
import platform
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import click
from msgspec.structs import replace

from benchmarks import estate
from benchmarks.process import measure, median
from benchmarks.replay import Replay
from reporter.rules.times import MINUTE
from reporter.state import codec
from reporter.tracking.bookmarks import CONSISTENT_EVERY
from tests.support.control_plane import ControlPlane
from tests.support.receiver import Receiver, SlackWebhook
from tests.support.reporter_account import STATE_URL, ReporterAccount
from tests.support.tools import ROOT, program
from tests.support.world import World

REPORTER = Path(sys.executable).with_name("drift-reporter")
HELP, SMALL = "`--help`", "quiet `run` over 50 objects"
RUN, CACHED, CONSISTENT = "quiet `run`", "quiet `run --cached`", "quiet `run --consistent`"
AFTER_STORM = "the run after the storm"
TABLE, AS_JSON = "`kubectl get -A`", "`kubectl get -A -o json`"
REPLAYED, TENFOLD = (
    "quiet `run`, replayed pages",
    "quiet `run`, replayed pages, ten times the objects",
)
WATCHED = "applications.argoproj.io,kustomizations,helmreleases"


class Bench:
    def __init__(self, folder, stack, rounds):
        self.folder, self.rounds = folder, rounds
        self.plane = stack.enter_context(ControlPlane(folder))
        self.plane.install_crds()
        self.account = ReporterAccount(self.plane)
        self.account.grant("deep")
        self.world = World(folder)
        self.world.config["state"] = STATE_URL
        self.hook = self.world.sink(stack.enter_context(Receiver()))
        self.slack = self.world.sink(stack.enter_context(SlackWebhook()), "slack")
        self.costs = {}

    def load(self, objects):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.plane.create, objects))

    def command(self, *arguments, kubeconfig=None):
        self.world.source_flags = ["--kubeconfig", kubeconfig or self.account.kubeconfig]
        return [REPORTER, *self.world.arguments(*arguments)]

    def measure(self, command):
        return measure(command, self.plane.servers.values())

    def record(self, commands):
        """Rounds take turns, so that a slow minute on the machine falls on every command."""
        runs = [
            {name: self.measure(one) for name, one in commands.items()} for _ in range(self.rounds)
        ]
        for name in commands:
            self.show(name, median(run[name] for run in runs))

    def show(self, name, cost):
        self.costs[name] = cost
        figures = f"{cost.wall:.2f} | {cost.cpu:.2f} | {cost.memory:.0f} | {cost.server_cpu:.2f}"
        print(f"| {name} | {figures} |", flush=True)

    def quiet(self, commands):
        """After a first run, which announces what is stuck. Later ones must have nothing to say."""
        self.account.empty_state()
        self.measure(next(iter(commands.values())))
        told = len(self.hook.requests)
        self.record(commands)
        assert len(self.hook.requests) == told

    def replayed(self, name, copies):
        with Replay(self.plane, copies) as replay:
            token = self.account.token
            kubeconfig = self.plane.write_kubeconfig("replay", token, server=replay.origin)
            self.quiet({name: self.command("run", kubeconfig=kubeconfig)})

    def storm(self, objects):
        def block(one):
            skip = {"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}}
            change = skip if one["kind"] == "Application" else {"spec": {"suspend": True}}
            self.plane.patch(
                one["kind"], one["metadata"]["namespace"], one["metadata"]["name"], change
            )

        with ThreadPoolExecutor(4) as pool:
            count = len(list(pool.map(block, objects)))
        costs = []
        for _ in range(self.rounds):
            self.account.empty_state()
            self.hook.take(), self.slack.take()
            costs.append(self.measure(self.command("run")))
            assert (len(self.hook.take()), len(self.slack.take())) == (count, 1)
        self.show(f"storm: {count:,} webhook events and one Slack message", median(costs))
        self.record({AFTER_STORM: self.command("run")})

    def fleet(self, count):
        self.world.config["state"] = str(self.world.state)
        self.measure(self.command("run"))
        memory, states = self.world.stored(), self.folder / "fleet"
        states.mkdir()
        for n in range(count):
            (states / f"c{n}").write_bytes(codec.encode(replace(memory, cluster=f"c{n}"), 2**20))
        self.world.config["state"] = STATE_URL
        name = f"`fleet` over {count:,} states of {len(memory.episodes)} open episodes"
        self.record({name: [REPORTER, "fleet", "--state", states, "-o", "text"]})


def compare(costs):
    run, table, as_json = (costs[name] for name in (RUN, TABLE, AS_JSON))
    once, tenfold = costs[REPLAYED], costs[TENFOLD]
    print("\n| Figure | Target | Measured | |\n|---|--:|--:|---|")
    for name, target, measured in [
        (f"Wall time, of {TABLE}", 0.3, run.wall / table.wall),
        (f"Server CPU, of {TABLE}", 0.3, run.server_cpu / table.server_cpu),
        (f"CPU, of {TABLE}", 0.5, run.cpu / table.cpu),
        (f"CPU, of {AS_JSON}", 0.05, run.cpu / as_json.cpu),
        ("Peak memory, MiB", 64, run.memory),
        ("Peak memory with every object's episode open, MiB", 80, costs[AFTER_STORM].memory),
        ("Ten times the objects: CPU, times", 11, tenfold.cpu / once.cpu),
        ("Ten times the objects: memory, times", 1.5, tenfold.memory / once.memory),
        ("`--help`: CPU, s", 0.25, costs[HELP].cpu),
        ("`run` over 50 objects: CPU, s", 1, costs[SMALL].cpu),
    ]:
        print(
            f"| {name} | {target} | {measured:.3g} | {'met' if measured <= target else 'MISSED'} |"
        )
    cycle = CONSISTENT_EVERY // (5 * MINUTE)
    average = ((cycle - 1) * run.server_cpu + costs[CONSISTENT].server_cpu) / cycle
    print(
        f"\nEvery five minutes, one run in {cycle} is consistent. "
        f"Server CPU then averages {average / table.server_cpu:.3g} of {TABLE}."
    )


@click.command()
@click.option("--size", default=10_000, show_default=True, help="Objects in the estate.")
@click.option("--rounds", default=3, show_default=True, help="Each figure is a median of these.")
def main(size, rounds):
    print(f"{size:,} objects, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Process | Wall, s | CPU, s | Peak, MiB | Server CPU, s |\n|---|--:|--:|--:|--:|")
    # An installed package has its bytecode; a checkout may not.
    for package in ("reporter", "cron"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        bench = Bench(Path(folder), stack, rounds)
        objects = list(estate.watched(size))
        bench.load(estate.sources() + objects[:50])
        bench.quiet({SMALL: bench.command("run"), HELP: [REPORTER, "--help"]})
        bench.load(objects[50:])
        kubectl = [program("kubectl"), f"--kubeconfig={bench.account.kubeconfig}"]
        kubectl += [f"--cache-dir={folder}/cache", "get", WATCHED, "-A"]
        run = bench.command("run")
        # --cached drops the bookmarks, and --consistent then leaves new ones for the next round.
        runs = {RUN: run, CACHED: [*run, "--cached"], CONSISTENT: [*run, "--consistent"]}
        bench.quiet(runs | {TABLE: kubectl, AS_JSON: [*kubectl, "-ojson"]})
        deep = ["--deep"], ["--deep", "--show", "diagnosis,resources,destination,versions"]
        bench.quiet({f"quiet `run {' '.join(flags)}`": [*run, *flags] for flags in deep})
        bench.replayed(REPLAYED, 1)
        bench.replayed(TENFOLD, 10)
        dump = Path(folder, "estate.json")
        dump.write_text(bench.plane.kubectl("get", WATCHED, "-A", "-ojson").stdout)
        name = f"`scan` of a JSON dump of {dump.stat().st_size / 1024**2:.0f} MiB"
        bench.record({name: [REPORTER, "scan", "--from-file", dump]})
        bench.fleet(1000)
        bench.storm(objects)
        compare(bench.costs)


main()
