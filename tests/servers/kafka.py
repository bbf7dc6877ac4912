"""A real Apache Kafka 4 broker: in a container where a Docker engine runs, otherwise on a local JVM."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewTopic

from servers.support import HOST, free_ports, spawn, wait_for

IMAGE = "apache/kafka:4.3.2"
JARS = Path(__file__).parents[2] / ".cache" / "kafka-jars"

_CLIENT_PORTS = ("port", "secure_port", "mutual_port")
_PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{host}:{controller_port}
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=PLAINTEXT
listeners=PLAINTEXT://{bind}:{port},SASL_SSL://{bind}:{secure_port},SSL://{bind}:{mutual_port},\
CONTROLLER://{host}:{controller_port}
advertised.listeners=PLAINTEXT://{host}:{port},SASL_SSL://{host}:{secure_port},SSL://{host}:{mutual_port}
log.dirs={directory}/data
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=\
  org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule \
  required user_{username}="{password}";
ssl.keystore.type=PEM
ssl.keystore.location={directory}/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location={directory}/certificate.pem
listener.name.ssl.ssl.client.auth=required
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=8388608
log.retention.ms=-1
message.max.bytes=16777216
"""


class KafkaBroker:
    """
    `with KafkaBroker() as broker:` serves `broker.address` in plain text, and `broker.secure_address` over
    TLS (trust `broker.certificate`) with SASL PLAIN or SCRAM-SHA-512. `broker.mutual_address` takes that
    certificate and `broker.key` from the client instead. `quick_start=False` gives a JVM tuned for long runs.
    """

    username = "tieflow"
    password = "a-test-password"

    def __init__(self, quick_start=True):
        quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] if quick_start else []
        self._java = ["java", "-Xms256m", "-Xmx1g", *quick, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="tieflow-kafka-"))
        self._ports = dict(zip((*_CLIENT_PORTS, "controller_port"), free_ports(4), strict=True))
        self.address = f"{HOST}:{self._ports['port']}"
        self.secure_address = f"{HOST}:{self._ports['secure_port']}"
        self.mutual_address = f"{HOST}:{self._ports['mutual_port']}"
        self.certificate, self.key = _self_signed_certificate(self.directory)
        bind = "0.0.0.0" if docker_runs() else HOST  # A container's ports are published on loopback only.
        values = {"host": HOST, "bind": bind, "username": self.username, "password": self.password}
        properties = _PROPERTIES.format(directory=self.directory, **values, **self._ports)
        (self.directory / "server.properties").write_text(properties)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)

    def start(self):
        if not docker_runs() and not any(JARS.glob("kafka_*.jar")):
            raise RuntimeError("Kafka's jars are missing; run tests/servers/install.sh")
        java = " ".join([*self._java, "-cp", f"'{'/opt/kafka/libs' if docker_runs() else JARS}/*'"])
        user = f"'SCRAM-SHA-512=[name={self.username},password={self.password}]'"
        new = f"kafka.tools.StorageTool format -t tieflowTestCluster000A -S {user} -c server.properties"
        script = f"[ -d data ] || {java} {new} && exec {java} kafka.Kafka server.properties"
        if docker_runs():
            self._container = self._run_in_container(script)
        else:
            self._process = spawn(["sh", "-c", script], self.directory / "log", cwd=self.directory)
        self.admin = AdminClient(
            {"bootstrap.servers": self.address, "reconnect.backoff.max.ms": 200, "log_level": 0}
        )
        wait_for(self._answers, "Kafka to start", timeout_s=300, ignoring=KafkaException)

    def stop(self):
        """Kills the broker, as a crash would. Its data stays for the next `start`."""
        if docker_runs():
            self._container.stop()
        else:
            self._process.kill()
            self._process.wait()

    def restart(self):
        self.stop()
        self.start()

    def create_topic(self, name, partitions=1, config=None):
        self.admin.create_topics([NewTopic(name, partitions, config=config or {})])[name].result()
        wait_for(lambda: self.partitions(name) == partitions, f"topic {name}")

    def partitions(self, topic):
        """How many partitions of `topic` have a leader."""
        found = self.admin.list_topics(topic, timeout=30).topics[topic]
        return sum(partition.leader >= 0 for partition in found.partitions.values())

    def _answers(self):
        if not docker_runs() and self._process.poll() is not None:
            raise RuntimeError(f"Kafka stopped:\n{(self.directory / 'log').read_text()}")
        return self.admin.list_topics(timeout=1).brokers

    def _run_in_container(self, script):
        from testcontainers.core.container import DockerContainer

        container = DockerContainer(IMAGE).with_volume_mapping(str(self.directory), str(self.directory), "rw")
        for name in _CLIENT_PORTS:
            container.with_bind_ports(self._ports[name], (HOST, self._ports[name]))
        container.with_kwargs(entrypoint=["sh", "-c"], user=os.getuid(), working_dir=str(self.directory))
        return container.with_command([script]).start()


@functools.cache
def docker_runs():
    return (
        bool(shutil.which("docker"))
        and not subprocess.run(["docker", "info"], capture_output=True).returncode
    )


def _self_signed_certificate(directory):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out certificate.pem"
    names = ["-subj", "/CN=test-broker", "-addext", f"subjectAltName=IP:{HOST}"]
    subprocess.run([*command.split(), *names], cwd=directory, check=True, capture_output=True)
    key, certificate = directory / "key.pem", directory / "certificate.pem"
    (directory / "broker.pem").write_text(key.read_text() + certificate.read_text())
    return certificate, key
