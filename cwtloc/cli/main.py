"""The `cwtloc` command. Each subcommand imports what it needs only when it runs."""

import argparse
import importlib
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import cwtloc
from cwtloc.errors import UserError
from cwtloc.install import require_training
from cwtloc.survey.scan import ENOUGH_SCANS, TO_DBM


def _between(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    """An argparse type. pydantic is no option here, since the scanning commands need only Python."""

    def number(text: str) -> float:
        if not least <= (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least:,.10g} to {most:,.10g}")
        return value

    return number


_SCANS, _DURATION = _between(int, 1, 1e9), _between(float, 1e-9, 1e9)


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading files", "A model remembers those that its survey needed.").add_argument
    add(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="NAME=ROLE",
        help="say what a column holds: room, point, x, y, longitude, latitude, floor, building, device, "
        "time, visit, scan, bssid, receiver, rssi, age, ap or ignore",
    )
    add("--exclude", action="append", default=[], metavar="AP", help="leave out APs by name or pattern, as aa:bb:*")
    add("--bluetooth", action="store_true", help="use Bluetooth readings too")
    add("--unit", help="of x and y: m, cm, mm, ft, in or degrees, or a grid's step such as 0.6 or 2ft")
    add(
        "--strengths", choices=TO_DBM, help="positive strengths are Windows' percent, nmcli's, or dBm without the minus"
    )
    add("--rooms-from", choices=("files", "folders", "sheets"), help="take each scan's room from that name")
    add("--receivers-from", choices=("files", "folders", "sheets"), help="take each packet's receiver from that name")
    add("--sheet", action="append", default=[], metavar="NAME", help="read only this sheet of a workbook")
    add("--no-header", action="store_true", help="the first row is a scan; --column then takes a column's number")
    add("--gps", action="store_true", help="take the phone's GPS positions as labels")
    add("--dates", choices=("day-first", "month-first"), help="how to read a date such as 01/02/2025")
    add("--window", type=_DURATION, metavar="SECONDS", help="make a scan of each device's packets in this long")
    add("--encoding", help="of text that is neither Unicode nor Windows' own, such as cp1251")


def _add_scanning_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    scan = command("scan", "print the access points that this computer hears")
    scan.add_argument("--json", action="store_true", help="as one line of a survey")

    record = command("record", "add scans of the room that you are in to a survey")
    record.add_argument("room", nargs="+", metavar="ROOM", help="the room's name")
    record.add_argument(
        "-o", "--output", type=Path, default=Path("survey.jsonl"), help="the survey (default: %(default)s)"
    )
    record.add_argument(
        "--scans", type=_SCANS, metavar="N", help=f"how many (default: {ENOUGH_SCANS}, or fewer if scans are slow)"
    )

    locate = command("locate", "say where this computer is")
    locate.add_argument("model", type=Path, metavar="MODEL.onnx", help="as `cwtloc fit` wrote it")
    locate.add_argument("--watch", action="store_true", help="keep going, with a line for each new scan")
    locate.add_argument("--json", action="store_true", help="print each answer as a line of JSON")

    send = command("send", "keep sending this computer's scans to a server")
    send.add_argument("address", metavar="ADDRESS", help="the scanner's, as `cwtloc address` prints it")
    send.add_argument("--family", default="home", help="the site's name on the server (default: %(default)s)")
    send.add_argument("--room", help=f"label the scans with this room, and stop after {ENOUGH_SCANS}")
    send.add_argument("--scans", type=_SCANS, metavar="N", help="stop after this many")

    for labelling in (record, send):
        labelling.add_argument("--at", type=float, nargs=2, metavar=("X", "Y"), help="where you stand, in metres")
        labelling.add_argument("--floor", help="the room's floor")
        labelling.add_argument("--device", help="what to call this computer (default: its host name)")
    for repeating in (locate, send):
        repeating.add_argument(
            "--every", type=_between(float, 0, 86_400), default=5, metavar="SECONDS", help="between scans (default: 5)"
        )
    for scanning in (scan, record, locate, send):
        scanning.add_argument("--interface", help="the WiFi adapter, on Linux and macOS")


def _from_environment() -> dict[str, object]:
    """The server's options, for a container: CWTLOC_AWAY_AFTER for --away-after. argparse converts their text."""
    names = ("dir", "host", "port", "family", "mqtt", "discovery_prefix", "history_days", "away_after")
    switches = ("receivers", "bluetooth", "open_data")
    given = {name: text for name in (*names, *switches) if (text := os.environ.get(f"CWTLOC_{name.upper()}"))}
    return {
        name: text.lower() in ("1", "true", "yes", "on") if name in switches else text for name, text in given.items()
    }


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cwtloc", description=cwtloc.__doc__)
    parser.add_argument("--version", action="version", version=f"cwtloc {cwtloc.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    _add_scanning_commands(command)

    inspect = command("inspect", "say how a survey is read, and where it needs more scans")
    inspect.add_argument("surveys", nargs="+", type=Path, metavar="SURVEY", help="files or folders")
    inspect.add_argument("--json", action="store_true", help="print the counts as one JSON object")

    fit = command("fit", "turn a survey into a model")
    fit.add_argument("inputs", nargs="+", metavar="SURVEY", help="files or folders, then any KEY=VALUE overrides")
    fit.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.onnx", help="the file to write")
    fit.add_argument("--quick", action="store_true", help="test on one fold and not five, for a rougher estimate")
    fit.add_argument("--walkable", type=Path, metavar="AREA.geojson", help="polygons that tracked positions stay on")
    fit.add_argument(
        "--recent",
        action="append",
        default=[],
        type=Path,
        metavar="SCANS",
        help="unlabelled scans that bring the survey up to date; repeat it, oldest first",
    )

    describe = command("describe", "say what a model knows, and how accurate it is in each room")
    describe.add_argument("model", type=Path, metavar="MODEL.onnx", help="as `cwtloc fit` wrote it")
    describe.add_argument("--json", action="store_true", help="print all its metadata, as an app needs it")

    predict = command("predict", "locate scans, as CSV on standard output")
    predict.add_argument("model", type=Path, metavar="MODEL.onnx", help="as `cwtloc fit` wrote it")
    predict.add_argument("scans", nargs="+", type=Path, metavar="SCANS", help="files or folders")
    predict.add_argument("--track", action="store_true", help="follow each device, using its earlier scans and steps")
    predict.add_argument("--whole-walk", action="store_true", help="use each walk's later scans too")

    evaluate = command("evaluate", "score a model on a labelled survey")
    evaluate.add_argument("model", type=Path, metavar="MODEL.onnx", help="as `cwtloc fit` wrote it")
    evaluate.add_argument("surveys", nargs="+", type=Path, metavar="SURVEY", help="files or folders")
    evaluate.add_argument("--json", action="store_true", help="print the metrics as JSON")

    for showing in (inspect, evaluate):
        showing.add_argument("--report", type=Path, metavar="PAGE.html", help="also write a page, with maps")
    for reader in (inspect, fit, predict, evaluate):
        _add_reading_options(reader)

    serve = command("serve", "locate phones live, speaking FIND3's protocol")
    address = command("address", "print a server's addresses: the owner's, a scanner's and a viewer's")
    address.add_argument("--new", choices=("owner", "scanner", "viewer"), help="replace one; a running server follows")
    backup = command("backup", "copy a server's folder, even while it runs")
    backup.add_argument("target", type=Path, metavar="TARGET", help="a new folder")
    restore = command("restore", "put a backup in place of a stopped server's data")
    restore.add_argument("backup", type=Path, metavar="BACKUP", help="a folder that `cwtloc backup` made")
    for each in (serve, address, backup, restore):
        each.add_argument("--dir", type=Path, help="where scans and models are kept (default: your data folder)")
    serve.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets phones reach it (default: %(default)s)")
    serve.add_argument(
        "--port", type=_between(int, 0, 65_535), default=8003, help="to listen on (default: %(default)s)"
    )
    serve.add_argument("--model", type=Path, metavar="MODEL.onnx", help="start --family from this model")
    serve.add_argument(
        "--import",
        dest="imports",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="add a FIND3 dump or a saved /api/v1/data reply",
    )
    serve.add_argument(
        "--family", help="the family for --model and --receivers, and for --import instead of the file's own"
    )
    serve.add_argument("--mqtt", metavar="URL", help="for Home Assistant: mqtt[s]://[USER@]HOST[:PORT]")
    serve.add_argument("--receivers", action="store_true", help="listen to ESPresense and Theengs on that broker")
    serve.add_argument("--discovery-prefix", default="homeassistant", help="Home Assistant's (default: %(default)s)")
    serve.add_argument("--open-data", action="store_true", help="accept POST /data without the secret, for ESP boards")
    serve.add_argument("--new-secret", action="store_true", help="replace the owner's address")
    serve.add_argument("--bluetooth", action="store_true", help="train on Bluetooth readings too")
    serve.add_argument(
        "--history-days", type=_DURATION, default=7, help="keep tracking this long (default: %(default)s)"
    )
    serve.add_argument(
        "--away-after",
        type=_DURATION,
        default=300,
        metavar="SECONDS",
        help="the silence after which a device is away (default: %(default)s)",
    )
    for each in (serve, address, backup, restore):
        each.set_defaults(**_from_environment())

    command("train", "run an experiment, a sweep or a search; takes Hydra's overrides and flags")
    command("pretrain", "make the matcher's weights; takes Hydra's overrides and flags")

    report = command("report", "write one HTML page, with figures and tables, from finished runs")
    report.add_argument("runs", type=Path, metavar="RUNS_DIR", help="a folder with runs anywhere below it")
    report.add_argument("-o", "--output", metavar="PAGE.html", help="or a folder for it (default: RUNS_DIR)")
    report.add_argument(
        "--compare",
        nargs=2,
        action="append",
        default=[],
        metavar=("A", "B"),
        help="two methods to compare, by a part of their names",
    )

    export = command("export-split", "write a split's training and test scans as CSV, for a method of your own")
    export.add_argument("folder", type=Path, metavar="FOLDER", help="where to write them")
    predictions = command("import-predictions", "score your predictions for an exported split, and store them as runs")
    predictions.add_argument("file", type=Path, metavar="PREDICTIONS.csv", help="a row for each test scan")
    predictions.add_argument("--name", required=True, help="what reports call your method")
    predictions.add_argument("--seconds", type=_between(float, 0, 1e9), help="how long one fit took")
    predictions.add_argument("--encoding", help="of a file that is neither Unicode nor Windows' own")
    for external in (export, predictions):
        external.add_argument("inputs", nargs="*", metavar="KEY=VALUE", help="data, task and split, as for `train`")

    rescore = command("rescore", "score finished runs again from their checkpoints, without training")
    rescore.add_argument("runs", type=Path, metavar="RUNS_DIR", help="a folder with runs anywhere below it")
    return parser


def _dispatch(arguments: list[str]) -> None:
    if arguments[:1] in (["train"], ["pretrain"]):  # Hydra parses their arguments
        require_training(f"`cwtloc {arguments[0]}`")
        importlib.import_module(f"cwtloc.cli.{arguments[0]}").run(arguments[1:])
        return
    parser = build_parser()
    options, left_over = parser.parse_known_args(arguments)
    if hasattr(options, "inputs") and not any(word.startswith("-") for word in left_over):
        options.inputs += left_over  # overrides that follow an option
    elif left_over:
        parser.error(f"unrecognised arguments: {' '.join(left_over)}")
    if options.command == "rescore":
        require_training("`cwtloc rescore`")
    importlib.import_module(f"cwtloc.cli.{options.command.replace('-', '_')}").run(options)


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal cannot show
    notes = logging.getLogger("cwtloc")
    notes.addHandler(handler := logging.StreamHandler())  # to standard error, so that results can be piped
    notes.propagate = False
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except BrokenPipeError:  # as in `cwtloc predict … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
    except MemoryError:
        sys.exit("Error: this computer has too little free memory for that: close other programs, or split the survey.")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        notes.removeHandler(handler)
        notes.propagate = True
