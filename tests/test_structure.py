"""The layering of the source: no file and no folder depends on itself through others."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from neuralgas._common.registry import CLASSES
from neuralgas._storage.names import FIELDS

ROOT = Path(__file__).parents[1]


def python_imports(package):
    """For each file, the files of the package that it imports, even within a function."""

    def file_of(name):
        path = package.parent.joinpath(*name.split("."))
        return next(
            (f for f in (path.with_suffix(".py"), path / "__init__.py") if f.exists()), None
        )

    def imported(node):
        if isinstance(node, ast.ImportFrom):
            whole = node.module != package.name and file_of(node.module)
            return [file_of(f"{node.module}.{name.name}") or whole for name in node.names]
        return [file_of(name.name) for name in node.names] if isinstance(node, ast.Import) else []

    nodes = {file: ast.walk(ast.parse(file.read_text("utf-8"))) for file in package.rglob("*.py")}
    return {file: {f for node in nodes[file] for f in imported(node) if f} for file in nodes}


def rust_paths(code):
    """Each path into the crate that the code names, with groups in braces spelt out."""
    while match := re.search(r"([\w:]+::)\{([^{}]*)\}", code):
        paths = (match[1] + part.strip() for part in match[2].split(",") if part.strip())
        code = code.replace(match[0], ", ".join(paths))
    return [path.removesuffix("::self").split("::") for path in re.findall(r"\w+(?:::\w+)+", code)]


def rust_imports(source):
    """For each file, the files that define what it uses. Passing a name on is no use of it."""
    files = {
        tuple(
            p for p in file.relative_to(source).with_suffix("").parts if p not in ("mod", "lib")
        ): file
        for file in source.rglob("*.rs")
        if file.stem != "tests"
    }
    codes = {
        m: re.sub(r"//.*", "", f.read_text("utf-8").split("#[cfg(test)]\nmod tests {")[0])
        for m, f in files.items()
    }
    uses = {m: rust_paths(" ".join(re.findall(r"\buse (?!\$)([^;]*);", codes[m]))) for m in codes}

    def owner(module, path):
        for step in path:
            if step in ("crate", "super", "self"):
                module = {"crate": (), "super": module[:-1], "self": module}[step]
            elif (*module, step) in files:
                module = (*module, step)
            else:
                inside = {
                    "crate",
                    "super",
                    "self",
                    *(m[-1] for m in files if m[:-1] == module != m),
                }
                passed_on = [u for u in uses[module] if u[-1] == step and u[0] in inside]
                return owner(module, passed_on[0]) if passed_on else module
        return module

    graph = {}
    for module, file in files.items():
        body = re.sub(r"\bpub(\([^)]*\))? use [^;]*;|\(in crate[^)]*\)", "", codes[module])
        shared = [use for use in uses[module] if re.search(rf"\b{use[-1]}\b", body)]
        graph[file] = {files[owner(module, path)] for path in rust_paths(body) + shared} - {file}
    return graph


def by_folder(graph, root):
    """The same among the root's own files and folders."""
    folders = {}
    for file, others in graph.items():
        own, *used = (path.relative_to(root).parts[0] for path in (file, *others))
        folders.setdefault(own, set()).update({*used} - {own})
    return folders


@pytest.mark.parametrize(
    ("folder", "imports"),
    [
        ("python/neuralgas", python_imports),
        ("src", rust_imports),
        ("python/bindings/src", rust_imports),
    ],
)
def test_there_is_no_import_cycle(folder, imports):
    graph = imports(ROOT / folder)
    assert sum(map(len, graph.values())) > len(graph)
    for level in (graph, by_folder(graph, ROOT / folder)):
        TopologicalSorter(level).prepare()


@pytest.mark.parametrize(
    ("imports", "texts"),
    [
        (
            python_imports,
            {"a.py": "def f():\n    from pkg.b import g", "b.py": "from pkg import a"},
        ),
        (
            rust_imports,
            {"lib.rs": "pub use a::A;", "a.rs": "use crate::b::{B, C};", "b.rs": "use crate::A;"},
        ),
    ],
)
def test_a_cycle_would_be_found(imports, texts, tmp_path):
    (tmp_path / "pkg").mkdir()
    for name, text in texts.items():
        (tmp_path / "pkg" / name).write_text(text)
    with pytest.raises(CycleError):
        TopologicalSorter(imports(tmp_path / "pkg")).prepare()


def test_no_test_imports_another():
    for file in ROOT.glob("tests/*.py"):
        assert not re.search(r"^(from|import) test_", file.read_text("utf-8"), re.MULTILINE)


def test_tasks_and_plots_use_no_private_member_of_a_model():
    for folder in ("_tasks", "plot", "sequences"):
        for file in (ROOT / "python/neuralgas" / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                if isinstance(node, ast.Attribute) and re.match(r"_[a-z]", node.attr):
                    is_own = ast.unparse(node.value) in ("self", "draft", "super()")
                    assert is_own or node.attr == "_replace", f"{file.name}:{node.lineno}"


def test_only_the_metric_module_names_a_metric():
    for file in [*ROOT.glob("src/**/*.rs"), *ROOT.glob("python/bindings/src/*.rs")]:
        if "metric" not in file.parts and file.stem != "tests":
            assert not re.search(
                r"\b(Cosine|Manhattan)\b", re.sub("//.*", "", file.read_text("utf-8"))
            )


def test_the_format_lists_every_class_of_values():
    assert {name for name, kind in CLASSES.items() if not hasattr(kind, "save")} == FIELDS.keys()
