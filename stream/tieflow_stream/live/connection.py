"""Where the brokers are and how to sign in, in the form that each Kafka client takes."""

import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tieflow_state.errors import BadInput

# librdkafka's names, so that a file written for kcat or by a Kafka provider works here.
SETTINGS = (
    "bootstrap.servers",
    "client.id",
    "security.protocol",
    "sasl.mechanism",
    "sasl.username",
    "sasl.password",
    "ssl.ca.location",
    "ssl.certificate.location",
    "ssl.key.location",
    "ssl.key.password",
    "session.timeout.ms",
)
_SYNONYMS = {"sasl.mechanisms": "sasl.mechanism"}
_CHOICES = {
    "security.protocol": ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
    "sasl.mechanism": ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"),
}
_DEFAULT_SESSION_TIMEOUT_MS = 15_000


@dataclass(frozen=True)
class Connection:
    settings: Mapping[str, str] = field(repr=False)

    @classmethod
    def configured(cls, servers: str | None, config_file: Path | None = None) -> "Connection":
        """`servers` wins over the environment (`TIEFLOW_KAFKA_SASL_PASSWORD`), and that over the file."""
        settings = _read_file(config_file) if config_file else {}
        for name in SETTINGS:
            if value := os.environ.get("TIEFLOW_KAFKA_" + name.upper().replace(".", "_")):
                settings[name] = value
        settings["bootstrap.servers"] = _addresses(servers or settings.get("bootstrap.servers", ""))
        return cls(_completed(settings))

    @property
    def servers(self) -> str:
        return self.settings["bootstrap.servers"]

    @property
    def session_timeout_ms(self) -> int:
        """How long the group waits for a silent worker before it gives its partitions to another."""
        return int(self.settings.get("session.timeout.ms", _DEFAULT_SESSION_TIMEOUT_MS))

    def for_librdkafka(self) -> dict[str, Any]:
        settings = {name: value for name, value in self.settings.items() if name != "session.timeout.ms"}
        return settings | {"reconnect.backoff.max.ms": 1000}

    def for_python_clients(self) -> dict[str, Any]:
        """Keyword arguments that aiokafka and kafka-python share."""
        protocol = self.settings["security.protocol"]
        arguments: dict[str, Any] = {
            "bootstrap_servers": self.servers.split(","),
            "client_id": self.settings["client.id"],
            "security_protocol": protocol,
        }
        if protocol.endswith("SSL"):
            arguments["ssl_context"] = self._tls_context()
        if protocol.startswith("SASL"):
            arguments["sasl_mechanism"] = self.settings["sasl.mechanism"]
            arguments["sasl_plain_username"] = self.settings["sasl.username"]
            arguments["sasl_plain_password"] = self.settings["sasl.password"]
        return arguments

    def _tls_context(self) -> ssl.SSLContext:
        setting = self.settings.get
        try:
            context = ssl.create_default_context(cafile=setting("ssl.ca.location"))
            if certificate := setting("ssl.certificate.location"):
                context.load_cert_chain(
                    certificate, setting("ssl.key.location"), setting("ssl.key.password", "")
                )
        except OSError as error:
            files = ", ".join(value for name, value in self.settings.items() if name.endswith(".location"))
            raise BadInput(f"cannot use the TLS files ({files}): {error.strerror}") from None
        return context


def _read_file(path: Path) -> dict[str, str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}") from None
    settings = {}
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line and not line.startswith("#"):
            name, equals, value = map(str.strip, line.partition("="))
            name = _SYNONYMS.get(name, name)
            if not equals or name not in SETTINGS:  # The line may hold a password, so it is not quoted.
                raise BadInput(
                    f"{path}, line {number}: expected NAME=VALUE, with one of {', '.join(SETTINGS)}"
                )
            settings[name] = value
    return settings


def _addresses(servers: str) -> str:
    addresses = [address.strip() for address in servers.split(",")]
    if not all(re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?", address) for address in addresses):
        raise BadInput("give Kafka's address as --kafka HOST:PORT, or several with commas between")
    return ",".join(address if re.search(r":\d+$", address) else f"{address}:9092" for address in addresses)


def _completed(given: dict[str, str]) -> dict[str, str]:
    """With defaults filled in. A password travels over TLS unless the protocol is set to say otherwise."""
    kinds = {name.partition(".")[0] for name in given}
    protocol = "SASL_SSL" if "sasl" in kinds else "SSL" if "ssl" in kinds else "PLAINTEXT"
    settings = {"client.id": "tieflow", "security.protocol": protocol, **given}
    if settings["security.protocol"].upper().startswith("SASL"):
        settings.setdefault("sasl.mechanism", "PLAIN")
        if not {"sasl.username", "sasl.password"} <= settings.keys():
            raise BadInput("SASL needs both sasl.username and sasl.password")
    for name in _CHOICES.keys() & settings.keys():
        settings[name] = settings[name].upper()
        if settings[name] not in _CHOICES[name]:
            raise BadInput(f"{name} must be one of {', '.join(_CHOICES[name])}")
    if not re.fullmatch(r"[1-9]\d{0,8}", settings.get("session.timeout.ms", "1")):
        raise BadInput("session.timeout.ms must be a whole number of milliseconds")
    return settings
