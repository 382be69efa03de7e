"""A notebook as JupyterLab has it: in its own folder, with any cell run at any time."""

import ast
import os
import re
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import unquote

import nbformat
import psutil
from bs4 import BeautifulSoup
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager
from nbconvert.filters import markdown2html

from breakeven.build.kernels import LAUNCH

INSTALLED = os.environ.get("BREAKEVEN_INSTALLED")  # an environment that .ci/wheel made
BIN = Path(INSTALLED, "bin") if INSTALLED else Path(sys.executable).parent


class CellError(Exception):
    pass


class Notebook:
    def __init__(self, path, manager, client):
        self.path, self._manager, self._client = path, manager, client
        self.complaints = ""  # all that went to stderr
        cells = nbformat.read(path, as_version=4).cells
        self.prose = [cell.source for cell in cells if cell.cell_type == "markdown"]
        self.cells = [cell.source for cell in cells if cell.cell_type == "code"]
        self._parameters = next(
            cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])
        )

    def run(self, source):
        """What the cell shows, as HTML or text. Nothing may go to stderr, as a warning would."""
        shown, complaints = [], []

        def collect(message):
            content = message["content"]
            if "data" in content:
                shown.append(content["data"].get("text/html") or content["data"]["text/plain"])
            elif message["msg_type"] == "stream":
                (shown if content["name"] == "stdout" else complaints).append(content["text"])

        reply = self._client.execute_interactive(source, output_hook=collect, timeout=900)
        if reply["content"]["status"] != "ok":
            raise CellError("{ename}: {evalue}".format(**reply["content"]) + f"\n\n{source}")
        self.complaints += "".join(complaints)
        assert not [text for text in complaints if "Warning" in text], (complaints, source)
        return "".join(shown)

    def run_all(self, until=None, **edits):
        """Each cell's output, or only those before the first that has the text `until`. `edits`
        are typed at the end of the parameters cell."""
        typed = "".join(f"\n{name} = {value!r}" for name, value in edits.items())
        cells = self.cells[: self.cells.index(self.cell_with(until)) if until else None]
        return [self.run(x + typed if x == self._parameters else x) for x in cells]

    def cell_with(self, text):
        return next(source for source in self.cells if text in source)

    def processes(self):
        """Those that its kernel has started and that still run."""
        kernel = psutil.Process(self._manager.provisioner.pid)
        return [x for x in kernel.children(recursive=True) if x.status() != psutil.STATUS_ZOMBIE]

    def links(self, outputs):
        """The file that each link in its prose and in `outputs` opens."""
        soup = BeautifulSoup("".join([*map(markdown2html, self.prose), *outputs]), "html.parser")
        targets = [link["href"].partition("#")[0] for link in soup.select("a[href]")]
        local = [target for target in targets if target and not re.match(r"\w+:", target)]
        return [(self.path.parent / unquote(target)).resolve() for target in local]


# Between notebooks, a kernel forgets all but the libraries, which take seconds to import.
_FORGET = """
import os, sys
for name, module in list(sys.modules.items()):
    if os.path.dirname(getattr(module, "__dict__", {{}}).get("__file__") or "") == os.getcwd():
        del sys.modules[name]
os.chdir({folder!r})
sys.path_importer_cache.clear()
%reset -f
"""
_END_EXPERIMENTS = "hasattr(globals().get('experiment'), 'save') and experiment.take_back_cores()"
_idle = []  # kernels that can be used again


@contextmanager
def _kernel(folder):
    with tempfile.TemporaryDirectory() as private:

        class Manager(KernelManager):
            kernel_spec = KernelSpec(
                argv=[str(BIN / "python"), "-c", LAUNCH, "-f", "{connection_file}"],
                env={"IPYTHONDIR": private},
            )

        manager = Manager(transport="ipc", ip=f"{private}/k", connection_file=f"{private}/k.json")
        manager.start_kernel(cwd=folder)
        client = manager.client()
        try:
            client.start_channels()
            client.wait_for_ready(timeout=120)
            yield manager, client
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


@contextmanager
def opened(path):
    """In a kernel that an earlier notebook left clean, if there is one. A build's are all new."""
    with ExitStack() as stack:
        if _idle:
            ending, kernel = _idle.pop()
            stack.enter_context(ending)
            (notebook := Notebook(path, *kernel)).run(_FORGET.format(folder=str(path.parent)))
        else:
            kernel = stack.enter_context(_kernel(path.parent))
            notebook = Notebook(path, *kernel)
        yield notebook
        notebook.run(_END_EXPERIMENTS)
        if not notebook.processes():
            _idle.append((stack.pop_all(), kernel))


def end_kernels():
    while _idle:
        _idle.pop()[0].close()


def defined_in(notebook, *names, **given):
    """Those functions and classes of a notebook, with its imports and with `given` as its other
    variables. No other statement of it is run."""
    cells = nbformat.read(Path(__file__).parents[1] / f"notebooks/{notebook}.ipynb", 4).cells
    tree = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    tree.body = [
        node
        for node in tree.body
        if isinstance(node, ast.Import | ast.ImportFrom) or getattr(node, "name", "") in names
    ]
    exec(compile(tree, notebook, "exec"), given)
    return [given[name] for name in names]


def text_of(outputs):
    return " ".join(BeautifulSoup(" ".join(outputs), "html.parser").get_text(" ").split())
