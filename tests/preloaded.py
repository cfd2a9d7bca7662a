"""What every dbt run of the tests needs, prepared once in the process that they are forked from.

The runs of `fraudhouse build` in the tests have none of this, and neither does a user's.
"""

import ast
import importlib
import tempfile
from contextlib import chdir
from pathlib import Path

import yaml
from dbt.cli.main import dbtRunner
from dbt.events.types import NodeStart
from dbt_common.clients.jinja import MacroFuzzEnvironment, template_cache
from dbt_common.events.base_types import BaseEvent
from dbt_common.events.event_manager import EventManager
from dbt_common.tests import enable_test_caching

from fraudhouse.init.scaffold import write_project
from fraudhouse.paths import shipped

_IMPORTED_ON_FIRST_USE = [
    "dbt.task.build",
    "fraudhouse.audit.validator",
    "fraudhouse.detectors.hybrid",
    "pyarrow.dataset",
    "sklearn.decomposition",
    "sklearn.metrics",
    "torch._dynamo",
    "xgboost",
]
_PARSED_FOLDERS = {"analyses", "macros", "models", "seeds", "snapshots", "tests"}


def manifest_for(directory):
    """The package as parsed once, for a project that would parse to the same."""
    return _MANIFEST if _what_parsing_reads(directory) == _PLAIN else None


def keep_only_problems():
    """dbt makes two protobuf messages of each line that it logs, even of those that it drops."""
    create, fire = BaseEvent.__init__, EventManager.fire_event

    def matters(event):
        is_chatter = any(kind.__name__ == "DebugLevel" for kind in type(event).__mro__)
        return isinstance(event, NodeStart) or not is_chatter

    def create_if_it_matters(event, *arguments, **fields):
        if matters(event):
            create(event, *arguments, **fields)

    def fire_if_it_matters(manager, event, *arguments, **options):
        if matters(event):
            fire(manager, event, *arguments, **options)

    BaseEvent.__init__, EventManager.fire_event = create_if_it_matters, fire_if_it_matters


def _what_parsing_reads(directory):
    """Of the settings, that is only a source that is a model. None if the project is broken."""
    try:
        project = yaml.safe_load((directory / "dbt_project.yml").read_bytes())
        settings = project["vars"].pop("fraudhouse")
        return [
            project,
            isinstance(settings, dict) and "'model'" not in repr(settings),
            (directory / "profiles.yml").read_text(),
            [package.resolve() for package in (directory / "dbt_packages").iterdir()],
            _PARSED_FOLDERS & {path.name for path in directory.iterdir()},
        ]
    except (OSError, KeyError, TypeError, yaml.YAMLError):
        return None


def _import_the_python_models():
    for model in shipped("dbt_project").glob("models/*/*.py"):
        for statement in ast.parse(model.read_text()).body:
            if isinstance(statement, ast.ImportFrom):
                importlib.import_module(statement.module)
    for name in _IMPORTED_ON_FIRST_USE:
        importlib.import_module(name)


def _compile_each_template_once():
    compile_anew, compiled = MacroFuzzEnvironment.compile, {}

    def compile_once(environment, source):
        key = type(environment), source
        if key not in compiled:
            compiled[key] = compile_anew(environment, source)
        return compiled[key]

    MacroFuzzEnvironment.compile = compile_once


_import_the_python_models()
_compile_each_template_once()
enable_test_caching()
with tempfile.TemporaryDirectory() as folder, chdir(folder):
    write_project(Path(folder), {})
    _PLAIN = _what_parsing_reads(Path(folder))
    # The static parser starts threads, which a forked process would wait for in vain.
    _MANIFEST = dbtRunner().invoke(["parse", "--no-static-parser", "--log-level=none"]).result
# A package that does not parse gets its error in the test that builds it.
for macro in _MANIFEST.macros.values() if _MANIFEST else []:
    if macro.package_name == "fraudhouse":
        template_cache.get_node_template(macro)
