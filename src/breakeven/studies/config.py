"""A build's settings, checked. They come in three layers, each laid over the one before:

1. notebooks/<study>/settings.yaml, with the study's experiments under each protocol;
2. config/config.yaml;
3. --config and --configfile.

A block of an experiment's settings changes only those that it names.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, PrivateAttr, create_model
from pydantic.fields import FieldInfo

from breakeven.data import documents
from breakeven.data.documents import Keys, Strict
from breakeven.data.root import project_root
from breakeven.studies.discovery import all_studies
from breakeven.studies.fields import Addresses, Amount, Auto, Count, Whole
from breakeven.studies.study import Settings, Study
from helpers.errors import InputError, suggest
from helpers.formats.files import shown

Protocol = Literal["smoke", "quick", "full"]
PROTOCOLS = get_args(Protocol)


class Config(Strict):
    """The keys that every compendium has. Each study may add its `options`."""

    format: Literal[1, 2] = 1  # of config/config.yaml; the first had no such key
    protocol: Protocol = "quick"
    run: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")] | None = None
    measure: bool = True
    threads: Annotated[Count | None, Auto] = None
    seed: Whole = 100
    cell_limit_s: Annotated[Amount | None, Auto] = None
    cell_limit_gib: Annotated[Amount | None, Auto] = None
    workers: Addresses = []
    protocols: dict[str, dict[str, dict[str, dict[str, Any]]]] = {}  # study, experiment, setting
    _experiments: dict[str, Settings] = PrivateAttr()

    def experiments(self) -> dict[str, Settings]:
        """The chosen protocol's settings, by names such as <study>-<experiment>."""
        return self._experiments


def load(
    overrides: Mapping[str, Any] | None = None, studies: Sequence[Study] | None = None
) -> Config:
    """Every protocol is checked, so that a fault does not wait for the day of a full build."""
    studies = all_studies() if studies is None else studies
    layers = _Layers(overrides or {})
    model = _with_options(studies)
    _check_top_keys(model, layers)
    config = documents.validated(model, layers.together, lambda keys: (layers.place_of(keys), keys))
    for study in studies:
        _shared_fields(study)  # only to check them
    _check_names(config, studies, layers)
    blocks = {study.name: _Blocks(study, layers) for study in studies if study.experiments}
    for protocol in sorted(PROTOCOLS, key=lambda each: each != config.protocol):
        found = {
            f"{study.name}-{name}": blocks[study.name].settings(protocol, name)
            for study in studies
            for name in study.experiments
        }
        if protocol == config.protocol:
            config._experiments = found
    return config


def checked_parameters(study: Study, experiment: str, given: Mapping[str, Any]) -> Settings:
    """A notebook's parameters, held to the same rules as the config that would set them."""
    shared, own = _shared_fields(study), study.settings_of(experiment)
    taken: dict[str, Any] = {key: (shared[key].annotation, shared[key]) for key in own.takes}
    return create_model(own.__name__, __base__=own, **taken).checked(**given)


def _with_options(studies: Sequence[Study]) -> type[Config]:
    bases: Any = (Config, *(study.options for study in studies if study.options))
    return create_model("Config", __base__=bases)


class _Layers:
    """config/config.yaml, and what the command line lays over it."""

    def __init__(self, overrides: Mapping[str, Any]) -> None:
        self.path, self.overrides = project_root() / "config/config.yaml", overrides
        self.file = documents.parse(self.path)
        documents.check_size("--config", overrides)
        self.together = documents.merged(self.file, overrides)

    def place_of(self, keys: Keys) -> str:
        """A key that is missing is blamed on the layer that has its block."""
        if documents.holds(self.overrides, keys) or (
            documents.holds(self.overrides, keys[:-1]) and not documents.holds(self.file, keys[:-1])
        ):
            return f"--config, laid over {shown(self.path)}"
        return documents.place_in(self.path, self.file, keys)


def _shared_fields(study: Study) -> dict[str, FieldInfo]:
    """The keys of the config that its experiments may take. To take any other is an error."""
    offered = _with_options([study]).model_fields
    taken = [key for settings in study.experiments.values() for key in settings.takes]
    if unknown := [key for key in taken if key not in offered]:
        raise InputError(
            f"notebooks/{study.name}/settings.py: 'takes' names {unknown[0]!r}, which is no key of "
            f"the config. {suggest(unknown[0], offered)}"
        )
    return offered


def _check_top_keys(model: type[Config], layers: _Layers) -> None:
    """A study brings keys of its own, so an unknown one may be left from a study that is gone."""
    known = model.model_fields
    unknown = [key for key in layers.together if key not in known]
    faults = [
        f"{layers.place_of([key])}: unknown key {key!r}. {suggest(str(key), known)} "
        "If it belongs to a study that you removed, remove it too."
        for key in unknown[: documents.MAX_FAULTS]
    ]
    if faults:
        raise InputError("\n".join(faults))


def _check_names(config: Config, studies: Sequence[Study], layers: _Layers) -> None:
    experiments = {study.name: dict.fromkeys(study.experiments) for study in studies}
    known = {"protocols": dict.fromkeys(PROTOCOLS, experiments)}
    _refuse_unknown({"protocols": config.protocols}, known, [], layers.place_of)


def _refuse_unknown(given: Any, known: Any, under: list[str], place_of: Any) -> None:
    """`known` is a tree of the allowed keys, with None below an experiment's name."""
    if not isinstance(given, Mapping):
        name = documents.dotted(under)
        raise InputError(f"{place_of(under)}: {name!r} is {given!r:.80}. Give 'key: value' pairs.")
    for key, value in given.items() if known is not None else ():
        keys = [*under, key]
        if key not in known:
            name, fix = documents.dotted(keys), suggest(str(key), known)
            raise InputError(f"{place_of(keys)}: unknown key {name!r}. {fix}")
        _refuse_unknown(value, known[key], keys, place_of)


class _Blocks:
    """One study's settings.yaml, under the layers."""

    def __init__(self, study: Study, layers: _Layers) -> None:
        self._study, self._layers = study, layers
        self._path: Path = study.folder / "settings.yaml"
        self._own = documents.parse(self._path)
        known = dict.fromkeys(PROTOCOLS, dict.fromkeys(study.experiments))
        _refuse_unknown(self._own, known, [], self._own_place)

    def settings(self, protocol: str, experiment: str) -> Settings:
        model, layers = self._study.experiments[experiment], self._layers
        # An experiment that a protocol leaves out keeps its quick settings.
        own_keys = [protocol, experiment]
        if not documents.holds(self._own, own_keys):
            own_keys = ["quick", experiment]
        keys = ["protocols", protocol, self._study.name, experiment]
        own, configured = _block(self._own, own_keys), _block(layers.file, keys)
        if layers.file.get("format", 1) == 1 and _was_whole(model, configured):
            own = {}
        values = documents.merged(own | configured, _block(layers.overrides, keys))

        def locate(inner: Keys) -> tuple[str, Keys]:
            if documents.holds(layers.together, [*keys, *inner[:1]]):
                return layers.place_of([*keys, *inner]), [*keys, *inner]
            return self._own_place([*own_keys, *inner]), [*own_keys, *inner]

        return documents.validated(model, values, locate)

    def _own_place(self, keys: Keys) -> str:
        return documents.place_in(self._path, self._own, keys)


def _was_whole(model: type[Settings], block: Mapping[str, Any]) -> bool:
    """In format 1, a block with every required setting left the others at their defaults."""
    required = {name for name, field in model.model_fields.items() if field.is_required()}
    return bool(required) and required <= set(block)


def _block(document: Any, keys: Keys) -> dict[str, Any]:
    for key in keys:
        document = document.get(key, {})
    return dict(document)
