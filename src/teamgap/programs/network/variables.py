"""The environment variables that send a worker's connections to the proxy. Nothing outside a worker is changed."""

import json
import os
import ssl
from collections.abc import Collection, Sequence
from pathlib import Path

import certifi
from yarl import URL

from teamgap.programs.network.access import USER, Access
from teamgap.programs.network.authority import Authority
from teamgap.programs.network.links import TRUST_VARIABLES, users_trust_files
from teamgap.wire.formats import PROVIDERS
from teamgap.wire.recognition import ADDRESS_VARIABLES, KNOWN_HOSTS, PAID_PATHS, configured_address

_WATCH = Path(__file__).parents[1] / "runtime" / "host" / "watch"


class WorkerVariables:
    def __init__(self, port: int, authority: Authority, folder: Path, direct: Sequence[str]) -> None:
        """`folder` takes the certificates, which are public. The hosts in `direct` are left alone."""
        self._port, self._authority, self._direct = port, authority, list(direct)
        self._bundle = folder / "certificates.pem"
        trusted = [file.read_bytes() for file in (*_default_trust_files(), *users_trust_files())]
        self._bundle.write_bytes(b"\n".join([authority.certificate, *trusted]))

    def of(self, access: Access, own_settings: Collection[str] | None) -> dict[str, str]:
        """`own_settings` are the variables in the `.env` files of a command, and None for a Python function."""
        proxy = f"http://{USER}:{access.token}@127.0.0.1:{self._port}"
        variables = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": ",".join(self._direct)}
        variables |= {name.lower(): value for name, value in variables.items()}
        variables |= dict.fromkeys(TRUST_VARIABLES, str(self._bundle))
        addresses = {} if own_settings is None else self._base_addresses(access, own_settings)
        watch = {
            "port": self._port,
            "login": access.login,
            "authority": self._authority.name,
            "certificate": self._authority.certificate.decode(),
            "report": str(access.report),
            "direct": self._direct,
            "diverts_all": access.gate is not None,
            "hosts": KNOWN_HOSTS.pattern,
            "paths": PAID_PATHS,
            "variables": ADDRESS_VARIABLES,
            "servers": [[url.host, url.port] for url in _addresses()],
            "addresses": {name: [ours, os.environ.get(name)] for name, ours in addresses.items()},
        }
        preload = f"--require {json.dumps(str(_WATCH / 'preload.cjs'), ensure_ascii=False)}"
        return {
            **variables,
            **addresses,
            "TEAMGAP_WATCH": json.dumps(watch),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(_WATCH), os.environ.get("PYTHONPATH")])),
            "NODE_OPTIONS": " ".join(filter(None, [preload, os.environ.get("NODE_OPTIONS")])),
        }

    def _base_addresses(self, access: Access, own_settings: Collection[str]) -> dict[str, str]:
        """Return addresses of ours, for a language whose clients may ignore proxies. Python and Node.js undo them."""
        addresses: dict[str, str] = {}
        for provider in PROVIDERS.values():
            if provider.home and set(provider.variables).isdisjoint(own_settings):
                theirs = configured_address(provider) or URL(provider.home)
                path = f"/{access.token}/{theirs.scheme}/{theirs.host_port_subcomponent}{theirs.path.rstrip('/')}"
                ours = theirs.with_scheme("http").with_host("127.0.0.1").with_port(self._port)
                addresses |= dict.fromkeys(provider.variables, str(ours.with_path(path, keep_query=True)))
        return addresses


def _default_trust_files() -> list[Path]:
    """Return what clients trust if they are told nothing. A connection that is not opened still needs that."""
    if os.environ.get("SSL_CERT_FILE"):
        return []
    return [Path(file) for file in (certifi.where(), ssl.get_default_verify_paths().cafile) if file]


def _addresses() -> list[URL]:
    """Return where each provider's clients call, if the program itself names no address."""
    urls = (configured_address(provider) or URL(provider.home) for provider in PROVIDERS.values())
    return [url for url in urls if url.host]
