"""The text of the systemd unit and of the udev rule."""

import json
import sys
from pathlib import Path

from bearing_export.deploy.installer.layout import Sensor
from bearing_export.deploy.installer.plan import CLIENT_KEY, CREDENTIALS, Plan
from bearing_export.deploy.installer.ports import Port
from bearing_export.deploy.installer.system import USER

_UNIT = """\
# Written by bearing-edge deploy. To change it, use: systemctl edit {unit}
[Unit]
Description=Bearing monitor {name}
After=network.target systemd-udev-trigger.service
# A sensor may be unplugged for days.
StartLimitIntervalSec=0

[Service]
Type=notify
WorkingDirectory={release}
ExecStartPre={keep_state}
ExecStart={run}{client_key}
EnvironmentFile=-{release}/{credentials}
EnvironmentFile=-{site_credentials}
Restart=always
RestartSec=10
TimeoutStartSec=120
WatchdogSec=60
MemoryMax={memory_mb}M
TasksMax=64
LimitCORE=0
# The state holds a bounded history. Every verdict in the journal as well would wear the SD card.
StandardOutput=null
StandardError=journal

User={user}
SupplementaryGroups={group}
StateDirectory=bearing-edge
UMask=0022
CapabilityBoundingSet={capabilities}
AmbientCapabilities={capabilities}
NoNewPrivileges=yes
# PrivateDevices and ProtectClock would each take the serial port away.
ProtectSystem=strict
ProtectHome=yes
PrivateTmp=yes
ProtectProc=invisible
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectControlGroups=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
LockPersonality=yes
RemoveIPC=yes
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM

[Install]
WantedBy=multi-user.target
"""


def unit_text(sensor: Sensor, release: Path, plan: Plan, port: Port) -> str:
    layout, python = sensor.layout, (sys.executable, "-I")
    client_key = f" --mqtt-cert=${{CREDENTIALS_DIRECTORY}}/key\nLoadCredential=key:{_literal(release / CLIENT_KEY)}"
    return _UNIT.format(
        unit=sensor.unit,
        name=sensor.name,
        release=_literal(release),
        keep_state=_command(*python, release / "keep_state.py", layout.state / plan.state_file, plan.state_format),
        run=_command(
            *python, release, "run", f"--sensor={port.name}", f"--state={layout.state}", *plan.reading, *plan.outputs
        ),
        client_key=client_key if plan.client_key else "",
        credentials=CREDENTIALS,
        site_credentials=_literal(layout.prefix / "etc/bearing-edge/environment"),
        memory_mb=plan.memory_mb,
        user=USER,
        group=port.group or "",
        capabilities="CAP_NET_BIND_SERVICE" if plan.low_port else "",
    )


def rule_text(sensor: Sensor, port: Port) -> str:
    heading = (
        "# Written by bearing-edge deploy: a name that survives replugging, and no AT commands from ModemManager.\n"
    )
    if not port.match:
        return "# Written by bearing-edge deploy. This sensor is not on a USB adapter, so it needs no rule.\n"
    match = "".join(f'ENV{{{key}}}=="{value}", ' for key, value in port.match.items())
    return (
        f'{heading}ACTION!="remove", SUBSYSTEM=="tty", {match}'
        f'SYMLINK+="bearing-edge/{sensor.name}", ENV{{ID_MM_DEVICE_IGNORE}}="1", ENV{{ID_MM_PORT_IGNORE}}="1"\n'
    )


def _literal(text: object) -> str:
    return str(text).replace("%", "%%")


def _command(*words: object) -> str:
    """systemd reads JSON's quotes and escapes, and then expands % and $."""
    return " ".join(json.dumps(_literal(word).replace("$", "$$"), ensure_ascii=False) for word in words)
