import subprocess
from contextlib import ExitStack

import kubernetes_validate
import pytest
import yaml

from tests.deploy.containers import DEPLOY, Host, instructions
from tests.support.kafka import TOKEN
from tests.support.processes import free_port, http_client
from tests.support.service import ANGRY

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def objects(tool):
    built = subprocess.check_output([tool("kustomize"), "build", DEPLOY / "kubernetes"])
    return list(yaml.safe_load_all(built))


def of_kind(objects, kind):
    return [found for found in objects if found["kind"] == kind]


def pods(objects):
    return [deployment["spec"]["template"] for deployment in of_kind(objects, "Deployment")]


def test_every_object_fits_the_kubernetes_schema_and_is_in_the_mcp_namespace(objects):
    for found in objects:
        kubernetes_validate.validate(found, kubernetes_validate.latest_version(), strict=True)
    assert {found["metadata"]["namespace"] for found in objects} == {"mcp"}


def test_pods_are_bounded_and_not_root(objects):
    assert instructions("USER") == ["10001:10001"]
    for pod in pods(objects):
        [container] = pod["spec"]["containers"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert pod["spec"]["enableServiceLinks"] is False
        assert container["resources"].keys() == {"requests", "limits"}


def test_the_service_is_sticky_and_reaches_the_bridges_alone(objects):
    [service] = (found["spec"] for found in of_kind(objects, "Service"))
    selector = service["selector"].items()
    [pod] = (pod for pod in pods(objects) if selector <= pod["metadata"]["labels"].items())

    assert service["sessionAffinity"] == "ClientIP"
    assert pod["spec"]["containers"][0]["args"][0] == "serve"


def test_the_pods_commands_pass_their_probes_and_count_a_message(objects, kafka, tmp_path):
    ports = {"8787": free_port(), "9464": free_port()}
    host = Host(tmp_path, {"kafka:9092": kafka.address, **ports})
    [config] = of_kind(objects, "ConfigMap")
    secret = {"SENTIMENT_TOKEN": TOKEN, "SENTIMENT_TOPIC_PREFIX": kafka.prefix}
    sources = {config["metadata"]["name"]: config["data"], "sentiment": secret}
    containers = [container for pod in pods(objects) for container in pod["spec"]["containers"]]

    with ExitStack() as running:
        programs = []
        for container in containers:
            names = [ref["name"] for source in container["envFrom"] for ref in source.values()]
            env = {key: value for name in names for key, value in sources[name].items()}
            programs.append(running.enter_context(host.run_image(container["args"], env)))
        for container, program in zip(containers, programs, strict=True):
            numbers = {port["name"]: port["containerPort"] for port in container["ports"]}
            for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
                probe = container[kind]["httpGet"]
                port = host.localize(numbers[probe["port"]])
                program.wait_for_url(f"http://127.0.0.1:{port}{probe['path']}")

        answer = running.enter_context(http_client(ports["8787"], TOKEN)).post(
            "/v1/messages",
            json={"role": "user", "content": ANGRY},
            headers={"Host": "sentiment.mcp.svc.cluster.local:8787"},
        )
        assert answer.json()["strategy"]["style"] == "concise"
