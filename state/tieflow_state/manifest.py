"""What a store says about itself: its format, its parameters and the secret behind its digests."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass, field
from functools import cached_property

import numpy as np

from tieflow_state.arrays import Array, joined
from tieflow_state.durations import duration_text
from tieflow_state.errors import StoreRefused
from tieflow_state.parameters import Parameters

FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    parameters: Parameters
    scheme: str
    """How coordinates without a place get one."""
    secret: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    @classmethod
    def unpack(cls, stored: bytes, store_name: str) -> "Manifest":
        fields = json.loads(stored)
        if fields["format"] > FORMAT:
            raise StoreRefused(
                f"{store_name} has format {fields['format']} and this tieflow reads format {FORMAT}; "
                "upgrade tieflow"
            )
        return cls(Parameters(**fields["parameters"]), fields["scheme"], fields["secret"])

    def pack(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()

    @cached_property
    def key(self) -> Array:
        return joined([bytes.fromhex(self.secret)], np.uint64)

    @cached_property
    def store_id(self) -> int:
        return int.from_bytes(hashlib.sha256(self.secret.encode()).digest()[:7], "little")

    def require(self, wanted: dict[str, int], scheme: str | None) -> None:
        """Refuse to write with other parameters than those the store was created with."""
        differences = [("scheme", self.scheme, scheme)] if scheme not in (None, self.scheme) else []
        for name, value in wanted.items():
            stored = getattr(self.parameters, name)
            if stored != value:
                show = duration_text if name.endswith("_ms") else str
                differences.append((name.removesuffix("_ms").replace("_", "-"), show(stored), show(value)))
        if differences:
            listed = "; ".join(f"{name} {stored}, not {given}" for name, stored, given in differences)
            raise StoreRefused(f"the store was created with {listed}; use another store or namespace")
