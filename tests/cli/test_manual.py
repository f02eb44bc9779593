"""Everything in the manual's code blocks is run, unless it is listed here. An input that it names needs a stand-in."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from urllib.parse import unquote

import pytest
from manual import PAGES, ROOT, anchors, blocks, commands, page_name, prose
from stand_ins import MAKERS
from typer.main import get_command

from roadwitness.cli.app import app
from roadwitness.models.cache import prepared_model
from roadwitness.perception.detection.stage import DetectorParams
from roadwitness.pipeline.settings import PARAMS_TYPES, from_assignments, from_profile, resolve

# Of these, only the options, targets, extras and files that they name are checked.
NOT_RUN = {
    r"sudo |mkdir -p /opt/|colcon build|cp src/roadwitness/": "sets up a vehicle",
    r"(\w+=\S+ )*docker ": "needs Docker",
    r"ros2 ": "needs ROS's own tools; tests/ros starts the same launch files and programs",
    r"ssh |git clone ": "needs another machine",
    r"roadwitness (live|view) ": "runs until it is stopped; tests/ros runs it",
    r"roadwitness doctor": "needs the devices",
    r"roadwitness train": "takes minutes; tests/cli/test_train.py runs it",
    r"make |pip install |python3? -m venv |\.ci/run": "installs, or runs these tests; see test_installs.py",
    r"python benchmarks/": "is timed, or needs real recordings",
}
SHOWN_ONLY = ("text", "json")
PROGRAM = """#!{python}
from roadwitness.cli.app import main
from roadwitness.models import cache

cache.DEFAULT_MODELS = ({model!r},)  # In place of a download.
main()
"""
each_page = pytest.mark.parametrize("page", PAGES, ids=page_name)
COMMAND = get_command(app)


def plain(command):
    return re.sub(r"^\.?venv/bin/", "", command)


def is_run(command):
    return not any(re.match(pattern, plain(command)) for pattern in NOT_RUN)


def subcommand(words):
    command = COMMAND
    while words and not words[0].startswith("-") and hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


@each_page
def test_every_relative_link_and_anchor_resolves(page):
    broken = []
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = unquote(target).partition("#")
        file = page.parent / path if path else page
        if not file.exists() or (anchor and anchor not in anchors(file)):
            broken.append(target)
    assert not broken


@each_page
def test_the_options_and_parameters_that_the_text_names_exist(page):
    for span in re.findall(r"`([^`]+)`", prose(page)):
        if re.match(r"roadwitness [a-z]", span):
            command, words = subcommand([word for word in span.split()[1:] if word != "..."])
            known = {"--", "--help", *(name for p in command.params for name in (*p.opts, *p.secondary_opts))}
            assert {word for word in words if word.startswith("--")} <= known, span
        elif (named := re.match(r"(?:--set )?(\w+)\.(\w+)(=|$)", span)) and named[1] in PARAMS_TYPES:
            assert named[2] in {*PARAMS_TYPES[named[1]].model_fields, "json", "yaml", "csv", "py", "md"}, span


@each_page
def test_commands_that_are_not_run_name_what_exists(page):
    assert {language for language, _ in blocks(page)} <= {"sh", "python", "yaml", *SHOWN_ONLY}
    for line in (line for language, code in blocks(page) if language == "sh" for line in commands(code)):
        program, *words = shlex.split(plain(line))
        if is_run(line):
            continue
        if program == "roadwitness":
            command, words = subcommand(words)
            list(resolve(from_assignments(command.make_context(program, words).params.get("assignments") or ())))
        elif program == "make":
            assert all(f"\n{word}:" in (ROOT / "Makefile").read_text() for word in words if "=" not in word), line
        elif program == "pip":
            extras = ",".join(re.findall(r"\[(.*?)\]", line)).split(",")
            assert all(f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text() for extra in extras if extra), line
        elif words[:2] == ["launch", "roadwitness"]:
            assert (ROOT / "launch" / words[2]).is_file(), line
        elif words[:2] == ["run", "roadwitness"]:
            known = [*(ROOT / "colcon/roadwitness/executables.txt").read_text().split(), "tracks_on_images"]
            assert words[2] in known, line
        for path in re.findall(r"\b(?:benchmarks|config|docker)/[\w./]+", line):
            assert (ROOT / path).exists(), line


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=page_name)
def test_the_examples_run_in_the_order_of_the_page(page, tmp_path, model):
    prepared, programs = prepared_model(DetectorParams(model=str(model)), (64, 32)), tmp_path / ".venv/bin"
    programs.mkdir(parents=True)
    (programs / "roadwitness").write_text(PROGRAM.format(python=sys.executable, model=str(prepared)))
    (programs / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    for program in programs.iterdir():
        program.chmod(0o755)
    makers = MAKERS | {"model": lambda path: shutil.copytree(prepared, path)}
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def run(command, text):
        inputs = re.sub(r"--out \S+|roadwitness \w+|\w+=(?=[\"'])", "", text)
        for name, make in makers.items():
            if re.search(rf"[\s\"'=]{re.escape(name)}(?![\w.])", inputs) and not (path := tmp_path / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                make(path)
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{text}\n{done.stderr}"

    for language, code in blocks(page):
        if language == "sh":
            for line in filter(is_run, commands(code)):
                run(["bash", "-eo", "pipefail", "-c", line], line)
        elif language == "python":
            run([sys.executable, "-c", code], code)
        elif language == "yaml":
            (tmp_path / "example.yaml").write_text(code)
            if "vehicles:" in code:
                run([programs / "roadwitness", "crash", "example.yaml"], "")
            else:
                assert resolve(from_profile(tmp_path / "example.yaml"))
