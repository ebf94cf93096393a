"""A Dask scheduler, its workers and SeaweedFS as S3, each a process of its own on loopback."""
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

HOST = "127.0.0.1"
SCHEDULER = f"tcp://{HOST}:8786"
ENDPOINT = f"http://{HOST}:8333"
KEY, SECRET = "tester", "not-a-secret"
STORAGE = {"key": KEY, "secret": SECRET, "endpoint_url": ENDPOINT}

# Dask and the S3 client look for outside addresses, so they run only where there are none.
assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this by `make test-python`"
for variable in list(os.environ):
    if variable.lower().endswith("_proxy") or variable.startswith(("AWS_", "DASK_", "FSSPEC_")):
        del os.environ[variable]
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID=KEY,
                  AWS_SECRET_ACCESS_KEY=SECRET, AWS_ENDPOINT_URL=ENDPOINT,
                  AWS_DEFAULT_REGION="us-east-1", AWS_CONFIG_FILE=os.devnull,
                  AWS_SHARED_CREDENTIALS_FILE=os.devnull)


def until(condition, what, seconds=240):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"waited in vain for {what}"
        time.sleep(0.05)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = Path(folder), [], {}
        self.unshared = self.folder / "unshared"  # to workers, as on other machines, it is empty
        self.unshared.mkdir()

    def start(self, name, *command):
        with open(self.folder / f"{name}.log", "w") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stdout=log,
                                                   stderr=subprocess.STDOUT))
        return self.processes[-1]

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def start_scheduler(self):
        self.start("scheduler", sys.executable, "-m", "distributed.cli.dask_scheduler", "--host",
                   HOST, "--port", "8786", "--no-dashboard", "--dashboard-address", f"{HOST}:0")

    def start_worker(self, name):
        self.workers[name] = self.start(
            name, "unshare", "--mount", "sh", "-c", 'mount -t tmpfs none unshared && exec "$@"', "",
            sys.executable, "-m", "distributed.cli.dask_worker", SCHEDULER, "--name", name,
            "--host", HOST, "--nthreads", "1", "--no-nanny", "--no-dashboard",
            "--dashboard-address", f"{HOST}:0", "--local-directory", self.folder / name)

    def start_s3(self):
        (self.folder / "s3").mkdir()
        (self.folder / "s3.json").write_text(json.dumps({"identities": [{
            "name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "List", "Write"]}]}))
        self.start("s3", Path(sys.executable).with_name("weed"), "server", "-dir=s3", f"-ip={HOST}",
                   f"-ip.bind={HOST}", "-master.telemetry=false", "-master.volumeSizeLimitMB=64",
                   "-volume.max=64", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
                   "-s3", f"-s3.ip.bind={HOST}", "-s3.port=8333", "-s3.port.iceberg=0",
                   "-s3.config=s3.json", "-s3.localSocket=s3.sock")
