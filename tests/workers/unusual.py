"""`mandelbot` with the scripted analyst, an impatient watchdog, and the trait in $UNUSUAL."""

import os

from tests.workers.scripted import ScriptedAnalyst
from workers.runtime import Runtime

Runtime.analyst = ScriptedAnalyst()

if __name__ == "__main__":
    import billiard
    from kombu.transport.virtual import QoS

    from bot.cli.main import main
    from workers import cluster, watchdog

    if (trait := os.getenv("UNUSUAL")) == "spawns":
        billiard.set_start_method("spawn")
        cluster.CAN_FORK = False
    else:
        watchdog.PATIENCE_SECONDS = 2
    if trait == "deaf":
        QoS.can_consume = lambda _: False
    main()
