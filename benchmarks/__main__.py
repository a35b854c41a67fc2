import argparse
from pathlib import Path

from benchmarks import earlier, offline, policies, pressure, reuse, shapes, source, versus
from benchmarks.measure import service

parser = argparse.ArgumentParser("python -m benchmarks", description="See docs/performance.md.")
parser.add_argument(
    "suite",
    nargs="?",
    default="versus",
    choices=["versus", "pressure", "shapes", "source", "earlier", "policies", "offline"],
)
parser.add_argument("--runs", type=int, default=3, help="runs to take the median of")
parser.add_argument("--sizes", type=int, nargs="+", default=list(versus.SCENARIOS), choices=versus.SCENARIOS)
parser.add_argument("--alone", action="store_true", help="versus: leave Terraform out")
parser.add_argument("--only", nargs="+", default=[], metavar="SHAPE", help="shapes: just these")
parser.add_argument("--studio", type=Path, help="shapes, earlier: also this Studio folder")
parser.add_argument("--peer", type=Path, default=Path(".tools/peer"), help="offline: where the peer is")
parser.add_argument("--small", action="store_true", help="offline: small sizes, to check the benchmark")
options = parser.parse_args()

if options.suite == "offline":
    offline.compare(options.peer.resolve(), options.runs, options.small)
    raise SystemExit

with service() as running:
    if options.suite == "versus":
        versus.compare(running, options.sizes, options.runs, not options.alone)
    elif options.suite == "shapes":
        shapes.survey(running, options.only, options.studio)
    elif options.suite == "source":
        source.compare(running, options.runs)
        print()
        reuse.compare(running, options.runs)
    elif options.suite == "earlier":
        earlier.compare(running, options.runs, options.studio)
    elif options.suite == "policies":
        policies.compare(running, options.runs)
    else:
        pressure.start_up(running)
        pressure.blob_state(running, options.runs)
        pressure.rate_limited(running)
