"""Train a life model on a site's runs to failure, check it on one more run, and deploy it.

Usage: python examples/train_and_deploy.py RUNS_FOLDER OTHER_RUN USER@HOST [DEPLOY OPTIONS]
"""

import sys

from bearing_export import api

runs, other_run, host, *deploy_options = sys.argv[1:]

checkpoint = api.train("fitted", [runs], "runs/fitted")
bundle = api.export(checkpoint, "runs/fitted-bundle")

for verdict in api.analyze(other_run, models=[bundle]):
    if verdict["state"] == "danger":
        print(f"Danger at {verdict['age_s']:.0f} s of running, with this many left: {verdict['rul_s']}")
        break

api.deploy(host, *deploy_options, models=[bundle])
