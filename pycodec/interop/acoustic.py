"""Compress a speech recogniser's acoustic model, HTK text or a Sphinx folder. See formats/ACOUSTIC.md."""

import lzma
import math
from pathlib import Path
from typing import Any

import construct as c
import numpy as np

from pycodec.codec.quantiser import GAUSSIAN, LAPLACIAN, MAX_BITS, check_bits, pack_columns, unpack_columns
from pycodec.errors import FormatError, LimitError, PycodecError, naming
from pycodec.format.layouts import CHECKSUM_BYTES, sealed
from pycodec.interop import htk, sphinx
from pycodec.interop.common import damage_in, single_precision, write_folder
from pycodec.interop.models import detect_format
from pycodec.model.gmm import Floats
from pycodec.support.files import PathLike, read_model_file, write_atomically
from pycodec.support.limits import MAX_MODEL_FILE_BYTES, check_shape
from pycodec.support.names import check_name

MAGIC = b"PCAM"
VERSION = 1
MAX_MEMBERS = 1024
MAX_PARAMETERS = 1 << 26

DEFAULT_BITS = 6
_BITS = range(1, MAX_BITS + 1)
_FAMILIES = LAPLACIAN, GAUSSIAN
_SPHINX_PARAMETERS = "means", "variances"
_OUTLIER_DEVIATIONS = 5
_OUTLIER_PASSES = 3
_ROUNDING_SHARE = 1e-9  # keeps a constant column's rounding errors from counting as outliers
_LEAST_VARIANCE = 1e-300
_XZ_MEMORY_BYTES = 64 << 20
_EXACT = np.dtype([("index", "<u4"), ("value", "<f4")])

_BYTES = c.Prefixed(c.Int32ul, c.GreedyBytes)
_TABLE = c.Struct(
    "is_variance" / c.Flag,
    "family" / c.OneOf(c.Int8ul, range(len(_FAMILIES))),
    "rows" / c.Int32ul,
    "columns" / c.Int8ul,
    "offsets" / c.Float64l[c.this.columns],
    "spreads" / c.Float64l[c.this.columns],
    "indices" / _BYTES,
    "exact" / _BYTES,
)
_FILE = c.Struct(
    c.Const(MAGIC + bytes([VERSION])),
    "toolkit" / c.Mapping(c.Int8ul, {"htk": 0, "sphinx": 1}),
    "bits" / c.OneOf(c.Int8ul, _BITS),
    "original_bytes" / c.Int32ul,
    "members_bytes" / c.Int32ul,
    "members" / _BYTES,
    "tables" / c.PrefixedArray(c.OneOf(c.Int16ul, range(1, htk.MAX_TABLES + 1)), _TABLE),
    c.Terminated,
)
_MEMBERS = c.PrefixedArray(
    c.OneOf(c.Int16ul, range(1, MAX_MEMBERS + 1)),
    c.Struct("name" / c.PascalString(c.Int8ul, "utf8"), "data" / _BYTES),
)


def is_acoustic_model(path: PathLike) -> bool:
    """Whether this is an HTK text model or a Sphinx folder that holds more than one mixture."""
    source = Path(path)
    try:
        toolkit = detect_format(source)
        if toolkit == "sphinx" and source.is_dir():
            layout = sphinx.Layout.parse(read_model_file(source / "means"))
            return layout.codebooks * len(layout.widths) > 1 or (source / "mdef").exists()
        return toolkit == "htk" and not htk.is_single_mixture(read_model_file(source))
    except PycodecError:
        return False  # reading it as one mixture reports the cause


def encode_acoustic(path: PathLike, *, bits: int) -> bytes:
    """Code each mean and log variance in `bits` bits, and keep all else as it is."""
    check_bits(bits)
    source = Path(path)
    with naming(path):
        toolkit = detect_format(source)
        if toolkit == "htk":
            text = read_model_file(source)
            skeleton, tables = htk.split(text)
            members = {"mmf": skeleton}
            original_bytes = len(text)
        elif toolkit == "sphinx" and source.is_dir():
            members = _read_folder(source)
            original_bytes = sum(map(len, members.values()))
            tables = _take_sphinx_tables(members)
        else:
            raise FormatError("is neither an HTK text model nor the folder of a Sphinx model")
        _check_parameter_count(sum(values.size for _, values in tables))
        archive = _MEMBERS.build([{"name": name, "data": data} for name, data in members.items()])
        _check_archive_size(len(archive))
        body: bytes = _FILE.build(
            {
                "toolkit": toolkit,
                "bits": bits,
                "original_bytes": original_bytes,
                "members_bytes": len(archive),
                "members": lzma.compress(archive),
                "tables": [_pack(values, is_variance, bits) for is_variance, values in tables],
            }
        )
    return sealed(body)


def decode_acoustic(data: bytes, output_path: PathLike) -> None:
    """Write the model back atomically: an HTK file, or a Sphinx folder that must be new or empty."""
    file = _open(data)
    members = _unpack_members(file)
    tables = [_unpack(table, file.bits) for table in file.tables]
    needed = {"mmf"} if file.toolkit == "htk" else set(_SPHINX_PARAMETERS)
    if not needed <= members.keys():
        raise FormatError("damaged: a part of the acoustic model is missing")
    if file.toolkit == "htk":
        write_atomically(output_path, htk.join(members["mmf"], tables))
        return
    layouts = {name: sphinx.Layout.parse(members[name]) for name in _SPHINX_PARAMETERS}
    shapes = [shape for layout in layouts.values() for shape in layout.shapes]
    if [table.shape for table in tables] != shapes:
        raise FormatError("damaged: its tables do not fit its Sphinx headers")
    for name, layout in layouts.items():
        members[name] = layout.join([tables.pop(0) for _ in layout.widths])
    write_folder(output_path, members)


def describe_acoustic(data: bytes) -> dict[str, Any]:
    file = _open(data)
    return {
        "kind": "acoustic model",
        "version": VERSION,
        "toolkit": file.toolkit,
        "bits": file.bits,
        "gaussians": sum(table.rows for table in file.tables if not table.is_variance),
        "parameters": sum(table.rows * table.columns for table in file.tables),
        "exact_parameters": sum(len(table.exact) for table in file.tables) // _EXACT.itemsize,
        "bytes": len(data),
        "parameter_bytes": sum(len(_TABLE.build(table)) for table in file.tables),
        "other_bytes": len(file.members),
        "original_bytes": file.original_bytes,
    }


def _coding_error(values: Floats, restored: Floats) -> float:
    """Summed over the columns, each as a share of its own variance."""
    return float(((restored - values).var(0) / (values.var(0) + _LEAST_VARIANCE)).sum())


def _pack(values: Floats, is_variance: bool, bits: int) -> dict[str, Any]:
    values = single_precision(values).astype(np.float64)
    # A zero variance has no logarithm, and a far outlier would be clipped and would widen every step.
    exact = values <= 0 if is_variance else np.zeros(values.shape, bool)
    coded = np.log(np.where(exact, 1, values)) if is_variance else values
    for _ in range(_OUTLIER_PASSES):
        centres = coded.sum(0, where=~exact) / np.maximum((~exact).sum(0), 1)
        coded = np.where(exact, centres, coded)
        exact |= np.abs(coded - centres) > _OUTLIER_DEVIATIONS * coded.std(0) + _ROUNDING_SHARE * np.abs(
            centres
        )
    coded = np.where(exact, centres, coded)

    packings = [pack_columns(coded, bits, family) for family in _FAMILIES]
    errors = [
        _coding_error(coded, unpack_columns(*packing, len(coded), bits, family))
        for packing, family in zip(packings, _FAMILIES, strict=True)
    ]
    family = int(np.argmin(errors))
    offsets, spreads, indices = packings[family]
    kept = np.empty(exact.sum(), _EXACT)
    kept["index"] = np.flatnonzero(exact)
    kept["value"] = values[exact]
    return {
        "is_variance": is_variance,
        "family": family,
        "rows": values.shape[0],
        "columns": values.shape[1],
        "offsets": offsets.tolist(),
        "spreads": spreads.tolist(),
        "indices": indices,
        "exact": kept.tobytes(),
    }


def _unpack(table: Any, bits: int) -> Floats:
    offsets = np.array(table.offsets)
    spreads = np.array(table.spreads)
    kept = np.frombuffer(table.exact, _EXACT)
    with np.errstate(all="ignore"):
        values = unpack_columns(offsets, spreads, table.indices, table.rows, bits, _FAMILIES[table.family])
        if table.is_variance:
            values = np.exp(values)
        np.put(values, kept["index"], kept["value"])
    return single_precision(values).astype(np.float64)


def _open(data: bytes) -> Any:
    if not data.startswith(MAGIC) or len(data) <= len(MAGIC):
        raise FormatError("is not a compressed acoustic model")
    version = data[len(MAGIC)]
    if version > VERSION:
        raise FormatError(f"is an acoustic model of format version {version}; this pycodec reads {VERSION}")
    body = data[:-CHECKSUM_BYTES]
    if sealed(body) != data:
        raise FormatError("damaged or truncated acoustic model: its checksum is wrong")
    with damage_in("acoustic model", c.ConstructError):
        file = _FILE.parse(body)
    _check_archive_size(file.members_bytes)
    _check_parameter_count(sum(table.rows * table.columns for table in file.tables))
    for table in file.tables:
        check_shape(1, table.columns)
        count = table.rows * table.columns
        index_bytes = math.ceil(count * file.bits / 8)
        if not count or len(table.indices) != index_bytes or len(table.exact) % _EXACT.itemsize:
            raise FormatError("damaged: a table's length does not fit its shape")
        if (np.frombuffer(table.exact, _EXACT)["index"] >= count).any():
            raise FormatError("damaged: an exact value lies outside its table")
    return file


def _unpack_members(file: Any) -> dict[str, bytes]:
    with damage_in("acoustic model", c.ConstructError, lzma.LZMAError):
        unpacker = lzma.LZMADecompressor(lzma.FORMAT_XZ, _XZ_MEMORY_BYTES)
        archive = unpacker.decompress(file.members, file.members_bytes + 1)
        if len(archive) != file.members_bytes or not unpacker.eof:
            raise FormatError("damaged: its files do not have the stated size")
        entries = _MEMBERS.parse(archive)
    _check_member_names([entry.name for entry in entries])
    return {entry.name: entry.data for entry in entries}


def _read_folder(folder: Path) -> dict[str, bytes]:
    paths = {}
    size = 0
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file():
            paths[name] = path
            size += path.stat().st_size
        elif path.is_symlink() or not path.is_dir():
            raise FormatError(f"{name} is neither a file nor a plain folder, so it cannot be kept")
        if len(paths) > MAX_MEMBERS or size > MAX_MODEL_FILE_BYTES:
            raise LimitError(f"a model holds at most {MAX_MEMBERS} files and {MAX_MODEL_FILE_BYTES} bytes")
    _check_member_names(list(paths))
    return {name: read_model_file(paths[name]) for name in sorted(paths)}


def _take_sphinx_tables(members: dict[str, bytes]) -> list[tuple[bool, Floats]]:
    """Leave only their headers of the means and variances in `members`."""
    tables = []
    for name in _SPHINX_PARAMETERS:
        with naming(name):
            if name not in members:
                raise FormatError("is missing")
            layout = sphinx.Layout.parse(members[name])
            tables += [(name == "variances", table) for table in layout.split(members[name])]
            members[name] = layout.prefix
    return tables


def _check_member_names(names: list[str]) -> None:
    """Names stay inside the output folder and apart from each other, on any file system."""
    for name in names:
        check_name(name)
        if "\\" in name or ":" in name or any(not part.strip(". ") for part in name.split("/")):
            raise FormatError(f"the file name {name!r} could leave the model's folder")
    folded = {name.casefold() for name in names}
    folders = {parent.as_posix() for name in folded for parent in Path(name).parents}
    if len(folded) < len(names) or folded & folders:
        raise FormatError("two files of the model have the same name, letter case aside")


def _check_parameter_count(count: int) -> None:
    if count > MAX_PARAMETERS:
        raise LimitError(f"{count} means and variances; the limit is {MAX_PARAMETERS}")


def _check_archive_size(size: int) -> None:
    if size > MAX_MODEL_FILE_BYTES:
        raise LimitError(f"the model's other files take {size} bytes; the limit is {MAX_MODEL_FILE_BYTES}")
