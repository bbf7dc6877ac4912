"""Generated requests never crash the server, and every answer fits the OpenAPI description."""

import subprocess
import sys
from pathlib import Path

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fuzz(city, folder, known):
    settings = "".join(f'{name} = "{value}"\n' for name, value in known.items())
    (folder / "schemathesis.toml").write_text(f"[parameters]\n{settings}")
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{city.address}/openapi.json"]
    command += ["--checks", CHECKS, "--phases", "examples,fuzzing", "--exclude-path", "/v1/stream"]
    command += [
        "--seed",
        "1",
        "--max-examples",
        "12",
        "--request-timeout",
        "300",
        "--generation-database",
        "none",
    ]
    command += ["--suppress-health-check", "all"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_schemathesis_finds_no_fault(city, tmp_path):
    # Without ids that exist, nearly every request would end at "unknown user".
    known = {"a": city.closest.a, "b": city.closest.b, "user": city.closest.a, "place": "p0"}
    finished = fuzz(city, tmp_path, known)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_every_endpoint_describes_its_answer_and_its_failures(city):
    for path, methods in city.get(f"{city.address}/openapi.json").json()["paths"].items():
        for operation in methods.values():
            assert operation["description"], path
            assert set(operation["responses"]) == {"200", "default"}, path
