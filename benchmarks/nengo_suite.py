"""Run the tests in Nengo's own suite that use a simulator, on Nengo's and on ours.

    pip install . "pytest<9" "setuptools<81" pytest-plt pytest-rng pytest-allclose
    python benchmarks/nengo_suite.py [further pytest arguments]

Exits with status 1, and lists them, if there are tests that only Nengo's simulator passes.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree


def passing(simulator: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        command = [sys.executable, "-m", "pytest", "--pyargs", "nengo", "-q", "--tb=short"]
        command += ["-o", f"nengo_simulator={simulator}", "-p", "no:cacheprovider"]
        command += ["--disable-warnings", f"--junitxml={report}", *sys.argv[1:]]
        subprocess.run(command, cwd=folder, check=False)
        return {
            f"{case.get('classname')}::{case.get('name')}"
            for case in ElementTree.parse(report).iter("testcase")
            if not {child.tag for child in case} & {"failure", "error", "skipped"}
        }


if __name__ == "__main__":
    # Any name but "nengo.Simulator" makes Nengo's plugin select the tests that use a simulator.
    stock, ours = passing("nengo.simulator.Simulator"), passing("spikevsa.Simulator")
    print(f"\nnengo.Simulator passes {len(stock)}; sv.Simulator passes {len(stock & ours)} of them")
    print(*sorted(stock - ours), sep="\n")
    sys.exit(not stock or bool(stock - ours))
