"""SASL and TLS, through all three Kafka clients: the consumer, the producer and the administrator."""

import subprocess

import pytest

from live.rig import checkins
from support import run
from tieflow_state.errors import BadInput
from tieflow_stream.live.connection import Connection


def config(directory, settings):
    path = directory / "kafka.properties"
    path.write_text("# a comment\n" + "".join(f"{name} = {value}\n" for name, value in settings.items()))
    return path


def assert_works(rig, address, settings):
    signed_in = ["--kafka-config", config(rig.directory, settings)]
    worker = rig.worker(*signed_in, kafka=address)
    assert run("feed", rig.saved(checkins(300, seed=1)), *rig.flags(address), *signed_in).returncode == 0
    rig.send_raw([(None, b"")])
    rig.assert_exact()
    watched = run("watch", f"{rig.topic}.dead-letters", "--kafka", address, *signed_in, "--once")
    assert "the message is empty" in watched.stdout
    worker.stop()
    assert rig.broker.password not in worker.log


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_sasl_over_tls_with_the_password_in_the_environment(rig, broker, monkeypatch, mechanism):
    monkeypatch.setenv("TIEFLOW_KAFKA_SASL_PASSWORD", broker.password)
    settings = {"sasl.mechanism": mechanism, "sasl.username": broker.username}
    assert_works(rig, broker.secure_address, settings | {"ssl.ca.location": broker.certificate})


def test_a_client_certificate_whose_key_has_a_password(rig, broker):
    key = rig.directory / "key.pem"
    lock = [
        "openssl",
        "pkey",
        "-in",
        broker.key,
        "-out",
        key,
        "-aes256",
        "-passout",
        f"pass:{broker.password}",
    ]
    subprocess.run(lock, check=True)
    settings = dict.fromkeys(["ssl.ca.location", "ssl.certificate.location"], broker.certificate)
    settings |= {"ssl.key.location": key, "ssl.key.password": broker.password}
    assert_works(rig, broker.mutual_address, settings)


def test_a_wrong_password_or_an_untrusted_broker_stops_a_worker_with_the_cause(rig, broker):
    signed_in = ["--kafka-config", config(rig.directory, {"sasl.username": "ann", "sasl.password": "secret"})]
    trust = {"TIEFLOW_KAFKA_SSL_CA_LOCATION": str(broker.certificate)}
    workers = {
        cause: rig.worker(*signed_in, kafka=broker.secure_address, env=env)
        for cause, env in {"password": trust, "certificate": {}}.items()
    }
    for cause, worker in workers.items():
        assert worker.exit_code() == 1
        assert cause in worker.log.splitlines()[-1]
        assert "secret" not in worker.log
        assert "Traceback" not in worker.log


def test_a_password_travels_over_tls_unless_told_otherwise_and_is_never_shown(tmp_path):
    path = config(tmp_path, {"sasl.username": "ann", "sasl.password": "a=secret#"})
    connection = Connection.configured("broker", path)
    assert connection.settings["security.protocol"] == "SASL_SSL"
    assert connection.settings["sasl.password"] == "a=secret#"
    assert "secret" not in repr(connection)
    with pytest.raises(BadInput, match="line 2") as refusal:
        Connection.configured("broker", config(tmp_path, {"sasl.pasword": "a-secret"}))
    assert "a-secret" not in str(refusal.value)
