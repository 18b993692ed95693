"""The pytest plugin of a trial: it runs the chosen tests in one process, and has nothing written to the project."""

from __future__ import annotations

import gc
import os
import shutil
import sys
from collections.abc import Generator
from typing import Any

import glassbox_task
import pytest
from glassbox_pytest import name_of
from glassbox_task import SCRATCH

#: By the name under which pytest or a plugin keeps the option.
OPTIONS: dict[str, object] = {
    # Reports
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "allure_report_dir", "pastebin", "debug", "ctrf")),
    **dict.fromkeys(("cucumber_json_path", "benchmark_save", "benchmark_autosave", "benchmark_json", "md_report")),
    "json_report": False,
    "tbstyle": "no",
    "log_file": f"{SCRATCH}/pytest.log",
    "basetemp": f"{SCRATCH}/pytest-tmp",
    "output": f"{SCRATCH}/playwright-output",
    # Snapshots
    **dict.fromkeys(("update_snapshots", "snapshot_update", "force_regen", "regen_all"), False),
    # Which tests run, and where
    **dict.fromkeys(("lf", "failedfirst", "newfirst", "stepwise", "testmon", "usepdb", "trace", "looponfail"), False),
    **dict.fromkeys(("maxfail", "numprocesses", "reruns"), 0),
    "dist": "no",
    "tx": [],
}
HYPOTHESIS = "HYPOTHESIS_STORAGE_DIRECTORY"

sys.dont_write_bytecode = True
# What is loaded stays, so looking for garbage in it, now and at the exit, only costs time.
gc.disable()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    # pytest-cov starts in this very hook.
    early_config.known_args_namespace.cov_source = []
    early_config.known_args_namespace.no_cov = True
    # Hypothesis needs the examples that failed, and would add to them.
    examples = os.path.join(os.environ.get(HYPOTHESIS, ".hypothesis"), "examples")
    os.environ[HYPOTHESIS] = f"{SCRATCH}/hypothesis"
    if os.path.isdir(examples):
        shutil.copytree(examples, f"{SCRATCH}/hypothesis/examples", dirs_exist_ok=True)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    for name, value in OPTIONS.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)
    config._inicache["cache_dir"] = f"{SCRATCH}/pytest-cache"
    if glassbox_task.files:
        config.args, config.option.pyargs = glassbox_task.files, False
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, Any, None]:
    # After the plugins that shuffle them.
    yield
    items[:] = glassbox_task.choose(items, name_of, lambda item: item)
    gc.freeze()
    gc.enable()
