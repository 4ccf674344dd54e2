"""What the chart renders or refuses, and that the Kustomize base says the same."""

from itertools import product

import pytest
import yaml

from reporter import __version__
from reporter.app.budget import MARK_GRACE_SECONDS
from reporter.config.loading import load_settings
from reporter.config.settings import Settings
from tests.deploy.rendering import (
    CHART,
    by_kind_and_name,
    chart_objects,
    helm,
    kustomized,
    pod_spec,
)
from tests.support.tools import ROOT

CRONJOB = "CronJob", "drift-reporter"
CONFIG = "ConfigMap", "drift-reporter-config"
URL = "https://hooks.example.com/CANARY"
FLEET = {"enabled": True, "states": ["s3://states/fleet/"]}


def settings_in(objects, tmp_path, file="config.yaml"):
    (tmp_path / file).write_text(objects[CONFIG]["data"][file])
    return load_settings(str(tmp_path / file))


def without_labels(value):
    if not isinstance(value, dict):
        return value
    return {key: without_labels(item) for key, item in value.items() if key != "labels"}


def test_the_base_and_the_chart_agree():
    base = kustomized("deploy")
    del base["Namespace", "drift-reporter"]
    chart = chart_objects(existingSecret="drift-reporter")
    # The chart's config also holds what its values said.
    deadlines = [
        yaml.safe_load(one[CONFIG].pop("data")["config.yaml"])["deadline"] for one in (base, chart)
    ]
    assert deadlines[0] == deadlines[1]
    assert without_labels(chart) == without_labels(base)


def granted(objects):
    return {
        (verb, group, resource)
        for (kind, _), role in objects.items()
        if kind == "ClusterRole"
        for rule in role["rules"]
        for verb, group, resource in product(rule["verbs"], rule["apiGroups"], rule["resources"])
    }


def test_three_kinds_and_the_file_for_deep_grant_what_the_chart_does_with_deep():
    least, deep = (
        granted(by_kind_and_name((ROOT / f"deploy/rbac-{name}.yaml").read_text()))
        for name in ("gitops", "deep")
    )
    assert {one[2] for one in least} == {"applications", "kustomizations", "helmreleases"}
    assert least | deep == granted(chart_objects(deep=True))


def test_a_plain_install_needs_only_a_name_and_runs_this_version(tmp_path):
    helm("lint", "--strict", CHART, "--set=cluster=prod-eu")
    objects = chart_objects()
    spec = objects[CRONJOB]["spec"]
    assert (spec["schedule"], spec["concurrencyPolicy"]) == ("*/5 * * * *", "Forbid")
    pod = pod_spec(objects[CRONJOB])
    assert pod["containers"][0]["image"] == f"drift-reporter:{__version__}"
    assert pod["terminationGracePeriodSeconds"] > MARK_GRACE_SECONDS
    assert pod["enableServiceLinks"] is False
    assert settings_in(objects, tmp_path).deadline == Settings().deadline
    assert objects["ConfigMap", "drift-reporter-state"].keys() == {"apiVersion", "kind", "metadata"}
    assert ("ClusterRole", "drift-reporter-deep") not in objects


@pytest.mark.parametrize("deadline", [None, "90s", "1h 30m", "2.5M"])
def test_the_job_outlasts_the_deadline_of_the_run(deadline, tmp_path):
    objects = chart_objects(config={"deadline": deadline})
    job = objects[CRONJOB]["spec"]["jobTemplate"]["spec"]
    assert job["activeDeadlineSeconds"] == settings_in(objects, tmp_path).deadline + 45
    assert job["backoffLimit"] == 0


def test_other_config_keys_pass_through(tmp_path):
    sink = {"type": "alertmanager", "url": "http://alertmanager:9093"}
    config = {"drift_age": 0, "digest": False, "own_clock": False, "sinks": [sink]}
    settings = settings_in(chart_objects(cluster="yes", config=config), tmp_path)
    assert (settings.cluster, settings.drift_age, settings.digest) == ("yes", 0, False)
    assert (settings.own_clock, settings.sinks[0].type) == (False, "alertmanager")


def test_the_fleet_inherits_the_config_but_not_the_heartbeat(tmp_path):
    config = {"heartbeat": {"env": "PING"}, "link": "https://argo.example.com", "deadline": "1m"}
    objects = chart_objects(config=config, fleet=FLEET | {"config": {"deadline": "10m"}})
    fleet = settings_in(objects, tmp_path, "fleet.yaml")
    assert (fleet.link, fleet.heartbeat, fleet.state) == (config["link"], None, None)
    job = objects["CronJob", "drift-reporter-fleet"]["spec"]["jobTemplate"]["spec"]
    assert job["activeDeadlineSeconds"] == 645
    assert settings_in(objects, tmp_path).heartbeat.reference == "PING"


def test_each_account_gets_its_own_annotations():
    objects = chart_objects(
        serviceAccount={"name": "ours", "annotations": {"role": "writer"}},
        fleet=FLEET | {"serviceAccount": {"annotations": {"role": "reader"}}},
    )
    for cronjob, role in [("drift-reporter", "writer"), ("drift-reporter-fleet", "reader")]:
        account = pod_spec(objects["CronJob", cronjob])["serviceAccountName"]
        assert objects["ServiceAccount", account]["metadata"]["annotations"] == {"role": role}
    assert objects["RoleBinding", "drift-reporter-state"]["subjects"][0]["name"] == "ours"


def test_pod_values_reach_the_pod():
    placement = {
        "imagePullSecrets": [{"name": "pull"}],
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "high",
    }
    digest = "sha256:" + "0" * 64
    objects = chart_objects(
        image={"repository": "localhost:5000/reporter", "tag": "1", "digest": digest},
        extraVolumes=[{"name": "ca", "configMap": {"name": "ca"}}],
        extraVolumeMounts=[{"name": "ca", "mountPath": "/ca"}],
        **placement,
    )
    pod = pod_spec(objects[CRONJOB])
    assert {key: pod[key] for key in placement} == placement
    assert pod["containers"][0]["image"] == f"localhost:5000/reporter@{digest}"
    assert pod["volumes"][-1]["name"] == pod["containers"][0]["volumeMounts"][-1]["name"] == "ca"


def test_common_labels_reach_every_object_and_replace_none_of_the_charts():
    common = {"team": "ops", "tier": "1", "app.kubernetes.io/name": "other"}
    objects = chart_objects(
        commonLabels=common,
        podLabels={"tier": "2"},
        mode="Deployment",
        fleet=FLEET,
        serviceMonitor={"enabled": True},
        prometheusRule={"enabled": True},
    )
    pod = objects["Deployment", "drift-reporter"]["spec"]["template"]
    assert ("ConfigMap", "drift-reporter-state") in objects
    for one in [*objects.values(), pod]:
        labels = one["metadata"]["labels"]
        assert (labels["team"], labels["app.kubernetes.io/name"]) == ("ops", "drift-reporter")
        assert labels["tier"] == ("2" if one is pod else "1")


def test_extra_objects_are_rendered_as_templates():
    mapped = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "{{ .Values.cluster }}"}}
    text = "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}-more"
    added = chart_objects(extraObjects=[mapped, text]).keys() - chart_objects().keys()
    assert added == {("Secret", "prod-eu"), ("Service", "drift-reporter-more")}


def test_the_service_monitor_selects_the_service_and_its_port():
    monitor = {"enabled": True, "labels": {"release": "prometheus"}}
    objects = chart_objects(mode="Deployment", serviceMonitor=monitor)
    service, monitor = (objects[kind, "drift-reporter"] for kind in ("Service", "ServiceMonitor"))
    assert monitor["metadata"]["labels"]["release"] == "prometheus"
    assert (
        monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    )
    [endpoint], [port] = monitor["spec"]["endpoints"], service["spec"]["ports"]
    assert (endpoint["port"], endpoint["honorLabels"]) == (port["name"], True)


def test_a_new_slack_url_replaces_the_pod_of_a_deployment():
    first, second = (
        chart_objects(mode="Deployment", slack={"webhookUrl": url})["Deployment", "drift-reporter"]
        for url in (URL, URL + "2")
    )
    assert first["spec"]["template"] != second["spec"]["template"]
    assert "CANARY" not in str(first)


def test_the_longest_release_name_still_fits_a_cronjob():
    names = [name for kind, name in chart_objects("r" * 53, fleet=FLEET) if kind == "CronJob"]
    assert len(names) == 2
    assert max(map(len, names)) <= 52


def test_the_argo_cd_and_flux_examples_hold_values_that_the_chart_takes():
    folder = ROOT / "examples" / "gitops"
    source = yaml.safe_load((folder / "argocd.yaml").read_text())["spec"]["source"]
    flux = by_kind_and_name((folder / "flux.yaml").read_text())["HelmRelease", "drift-reporter"]
    assert ROOT / source["path"] == ROOT / flux["spec"]["chart"]["spec"]["chart"] == CHART
    assert source["helm"]["valuesObject"] == flux["spec"]["values"]
    (container,) = pod_spec(chart_objects(**flux["spec"]["values"])[CRONJOB])["containers"]
    assert container["envFrom"] == [{"secretRef": {"name": "drift-reporter"}}]


def test_the_overlay_example_sets_the_image_and_the_config(tmp_path):
    objects = kustomized("examples/gitops/overlay")
    image = pod_spec(objects[CRONJOB])["containers"][0]["image"]
    assert image == f"registry.example.com/drift-reporter:{__version__}"
    assert settings_in(objects, tmp_path).cluster == "prod-eu"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"cluster": ""}, "cluster is required"),
        ({"clutser": "a"}, "clutser"),
        ({"mode": "DaemonSet"}, "mode"),
        ({"schedule": "5m"}, "schedule"),
        ({"namespaces": ["pay-*"]}, "namespaces"),
        ({"templates": {"alert.txt": "a"}}, "alert.txt"),
        ({"image": {"repository": "reporter:1"}}, "set image.tag"),
        ({"slack": {"webhookUrl": "CANARY"}}, "slack.webhookUrl: not a URL"),
        ({"slack": {"webhookUrl": URL}, "existingSecret": "ours"}, "not both"),
        ({"slack": {"webhookUrl": URL}, "config": {"sinks": [{"type": "stdout"}]}}, "is unused"),
        ({"config": {"deep": True}}, "config.deep: set the chart's own value"),
        ({"config": {"deadline": 240}}, "deadline"),
        ({"config": {"state": "/var/state"}}, "config.state"),
        ({"config": {"sinks": [{"type": "slack", "url": URL}]}}, "sinks[0].url would land in"),
        ({"config": {"heartbeat": URL}}, "config.heartbeat would land in"),
        ({"config": {"proxy": "http://me:CANARY@proxy"}}, "config.proxy would land in"),
        ({"config": {"metrics": {"pushgateway": "http://me:CANARY@a"}}}, "pushgateway would land"),
        ({"serviceMonitor": {"enabled": True}}, "needs mode: Deployment"),
        ({"prometheusRule": {"enabled": True}}, "no metrics to watch"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name is required"),
        ({"fleet": {"enabled": True}}, "fleet.states is required"),
        ({"fleet": {"enabled": True, "contexts": ["a"]}}, "needs fleet.kubeconfigSecret"),
        ({"fleet": FLEET | {"kubeconfigSecret": "a", "config": {"kubeconfig": "b"}}}, "not both"),
        ({"fleet": {"reader": True}, "config": {"state": "s3://a/b"}}, "config.state is in S3"),
        ({"fleet": FLEET | {"states": ["configmap://a/b"]}}, "through fleet.contexts"),
        ({"fleet": FLEET | {"config": {"heartbeat": URL}}}, "fleet.config.heartbeat would"),
    ],
)
def test_a_bad_value_is_refused_by_name(values, cause):
    result = helm("template", CHART, values={"cluster": "prod-eu"} | values, check=False)
    assert result.returncode != 0
    assert cause in result.stderr
    assert "CANARY" not in result.stderr
